package store

import (
	"strings"
	"time"
)

// Query is what a store is told of a filter. A record must meet every field that is set.
type Query struct {
	Since, Until            time.Time // from Since on, and before Until
	Conn, Session, Txn, Seq uint64

	NoSeals, NoConsole bool
	OnlyWrites         bool
	OnlyWithEffect     bool  // writes, and SQL that was not run
	MinDurationUS      int64 // of a statement
	MinRows            uint64
	Tests              []Test
	// UnknownReach asks for statements whose reach is unknown, and MayWrite for writes and what runs unknown code.
	UnknownReach, MayWrite bool

	// Words, in lower case, must occur in the line of a query or a begin record. Other events' sentences are in no line.
	Words []string
	// Partial says that the filter asks for more than the fields above, so no sum can be made of them.
	Partial bool
}

// Test holds for a record if it accepts any name of an attribute. It is a function,
// and no pattern, so that it means the same in every store.
type Test struct {
	Attribute Attribute
	Accepts   func(name string) bool
}

// Attribute is a kind of name, of which a record may have none or several.
type Attribute uint8

// The attributes.
const (
	LogID Attribute = iota
	Proxy
	User
	Host
	Event
	Kind   // of SQL that ran
	Digest // likewise
	Outcome
	Risk
	Table
	WrittenTable
	DatabaseOrTable // the current database, and each table as db.table
	Person
	Program
	Rule
	Decision
)

// IsVerbatim is true for text that every encoder of JSON leaves as it is, so that it can be sought in a raw line.
func IsVerbatim(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool {
		return r < ' ' || r > '~' || strings.ContainsRune(`"\<>&`, r)
	})
}
