// Package nl2sql translates English into SQL that is safe to run for the asker.
//
// [Translator.Translate] takes a question through these stages, and returns an [Answer] or a [Refusal]:
//
//	live      the database as this account may see it: the catalog, samples of values, the glossary
//	interpret that database as a person sees it: short forms, codes, units, undeclared keys
//	followup  "and by month" changes the tree of the last answer
//	taught    an answer that a person gave wins over everything below
//	about     questions about the schema itself are answered by rule
//	question  words, numbers and dates
//	link      what each word may refer to, and so which part of a large schema matters
//	engine    the network writes trees of the grammar, in a beam search
//	render    each tree becomes SQL
//	engine    each word is accounted for, the readings are ranked, and the first gets its confidence
//	guard     the SQL is parsed again, and must be a plain read of what the account may see
//	chat      a larger model, if there is one, gets what would be refused
//	chart     "chart …" adds a column of bars, which passes the guard too
//
// The network is small, so it is given as little as possible to get wrong. It chooses what is asked, as a tree that
// has no joins and no spelling, and it can only point at names and at words of the question. Code knows how SQL says
// it: the path of keys, the grouping that both servers accept, dates, units, and values as they are stored. So a
// question's text reaches SQL only as an escaped literal, and most faults can be fixed without training.
//
// The network's own probability is a poor guide to being right, since it is just as sure when it overlooks a word.
// So each reading is held against the question afterwards, and it is that evidence which ranks the readings and
// decides whether to answer at all. A word that could change the answer, and that the query makes no use of, is a
// refusal whatever the probability. Which words could not, the encoder has learned from right queries.
//
// The guard trusts none of this. Whatever made a statement, be it the network, a person or a larger model, it passes
// the same allow-list and a trial on the server.
//
// All that the package knows of a database it reads on the asker's own [Session], so the server's privileges apply.
// It leaves the session's transaction and settings as they were.
package nl2sql
