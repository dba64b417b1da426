// Package record is the only code that makes the record of a statement, a command or a login.
//
//	sqlgraph.Facts + outcome + explain --> audit.Record
//
// A [Maker] fills in what a statement says of itself, and serves the proxy, import and
// `explain --json` alike. A [Connection] adds what only the proxy sees: who sent the
// statement, how it ended, and in which transaction. Every text comes from Facts or passes
// their masker, so a record is safe to store as soon as it exists.
//
//	maker.go        facts and English to fields
//	risks.go        what the count of rows adds to the risks
//	params.go       bound values
//	command.go      protocol commands, which carry no SQL
//	question.go     ASK, and the proxy's other statements
//	imported.go     an entry of a server's own log
//	connection.go   logins, and the life of a command
//	script.go       a text query: each statement gets its own results
//	prepared.go     prepared statements; cursor.go for their cursors
//	transaction.go  transactions; xa.go for detached ones
//	reach.go        what the catalog says that a statement can reach; reach_english.go words it
//	learn.go        what the catalog learns from a statement; history.go from a log
//	rules.go        the rules' verdict on a command, and the record of one that they stop
//	claims.go       tags, attributes and the person
//	recover.go      what an earlier process left in the journal
//
// # Drafts
//
// A Connection works while its client waits, ahead of the log. So it makes a [Draft], which
// may lack two things: the English of a new shape, since the model takes milliseconds, and the
// numbers of the records that it cites, since those may not be in the log yet. It cites them by
// marks, which learn their numbers when the log takes the first record that has them.
//
// # Transactions
//
// The status flags of each result say whether a transaction is open, and nothing more. They do
// not say how one ended, nor that one ended and another began, as after BEGIN or COMMIT AND CHAIN.
// An error has no flags at all, although a deadlock rolls back, and a failed CREATE TABLE has
// already committed. So the flags, the statement's sqlgraph.Control and the error's code are read
// together. Where they do not settle it, as after a procedure, the end is "unknown": a record
// never claims a commit or a rollback that may not have happened.
//
// A record in a transaction cites its first record, and the last one says how it ended. If a
// transaction ends before a statement does its work, or at one that is left out of the log, a
// "transaction" record says so. A server's own log has no flags, so import goes by kinds and
// codes alone, and calls more ends unknown.
package record
