// Package review is what people do with an audit log: search it, sum it up and prove it.
//
//	review                      filters, search, effects, sums and proof: the same code for every store
//	review/store                the seam, with a package for each store: folder and clickhouse
//	review/ask                  a question in English as a search
//	review/present              text, JSON and CSV
//	review/page                 the HTML that the next two share
//	review/report, /console
//
// A [Source] is a set of logs: the one in a folder with those in its subfolders, or
// all that were shipped to ClickHouse. A search goes this way:
//
//	a store's parts of one log, read side by side -> prefilter -> [Matcher] -> joiner -> all logs merged by time
//
// The store and the prefilter only save work: each lets pass at least what the Matcher
// wants. The Matcher alone says what a [Filter] means. It needs nothing but one record,
// so it can also judge one that is in no log yet.
//
// What became of a write, and whether a begin record is ever cited, stand in later records.
// The joiner holds a match until the lines that are read anyway have told its ledger.
// When too much waits, or lines were skipped, a lookahead reads on separately. So memory
// does not grow with the number of matches or the length of a transaction.
//
// Within a log, entries keep the order of its chain. A Source may be used by many goroutines.
package review
