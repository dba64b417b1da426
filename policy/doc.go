// Package policy holds the rules that deny a statement, ask for confirmation, or alert.
//
// A rule is a search. Its filters are a review.Filter, and a review.Matcher alone says what they
// mean. This package decides which records the matcher is shown, and when.
//
//	gates   deny and confirm   Rules.Judge, on the record of a statement that is about to run
//	alerts  alert              Rules.Mark, on any finished record, before it is chained
//
// A search may miss a statement and say so. A gate cannot: what it misses runs. So a rule differs
// from a search in three ways, and each only makes it match more.
//
// It looks inside. A block or a routine is also shown to the matcher as each kind of statement that
// it runs, and masked text as the words that it holds (inside.go, match.go).
//
// An exception must cover the whole. To a search, a statement that uses an excepted table and a guarded one
// is on the excepted table. To a rule it is not (search.excuses).
//
// For a gate, doubt counts against the statement. Where a fact cannot be read, when is taken
// to hold as far as it rests on that fact, and unless is taken not to (doubt.go).
//
// A baseline is the one filter that a search lacks, since it names a file (baseline.go).
package policy
