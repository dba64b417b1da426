// Package schema describes a database as the translator sees it: names in
// stored and natural spelling, what kind of value each column holds, keys, and
// a sample of values.
//
// A Database is built once, by a loader or from a live catalog, and is
// read-only from then on, so it may be shared between goroutines.
package schema

import (
	"cmp"
	"slices"
	"strings"
)

// Class is the kind of value that a column holds.
type Class uint8

// The classes. Their numbers are model features: append, never reorder.
const (
	Text     Class = iota // CHAR, VARCHAR, TEXT, ENUM, SET
	Number                // integers, DECIMAL, FLOAT, and YEAR
	Date                  // DATE
	DateTime              // DATETIME, TIMESTAMP
	Time                  // TIME
	Flag                  // two-valued: BOOLEAN, BIT(1), 0/1, Y/N; see Column.True
	Other                 // BLOB, JSON, spatial: never compared, left out of default output

	NumClasses = int(Other) + 1
)

func (c Class) String() string {
	return [...]string{"text", "number", "date", "datetime", "time", "flag", "other"}[c]
}

// IsDate reports whether values of the class name a day.
func (c Class) IsDate() bool { return c == Date || c == DateTime }

// Database is one MySQL schema.
type Database struct {
	Name   string
	Tables []Table
	Keys   []ForeignKey
}

// Table is a base table or a view.
type Table struct {
	Name     string   // as stored
	Natural  string   // lower-case words: "order line"
	Comment  string   // the table's COMMENT
	Synonyms []string // a team's own words, from its glossary
	View     bool
	Rows     int64 // an estimate; 0 when unknown
	Columns  []Column
	// CodeRows has all rows of a small table that may explain the codes of other tables: a kind, a code, a label.
	CodeRows [][3]string

	// Package interpret sets the rest.
	Naming
	Lookup bool // it only gives codes their descriptions
	Spare  bool // a backup of another table, or a framework's own
}

// Naming is what people call a table or a column.
type Naming struct {
	Plain   string   // without prefixes and short forms, where that differs: "order date" for ORD_DT
	Aliases []string // other ways to say it
}

// Called returns the table's name as a person says it.
func (t *Table) Called() string { return cmp.Or(t.Plain, Natural(t.Name)) }

// Called returns the column's name as a person says it.
func (c *Column) Called() string { return cmp.Or(c.Plain, Natural(c.Name)) }

// Code is a label, and the stored values that it stands for. Most labels have one.
type Code struct {
	Label  string
	Stored []string
}

// CodeFor returns the stored values that a label stands for, in any case, or nil.
func (c *Column) CodeFor(label string) []string {
	for _, code := range c.Codes {
		if strings.EqualFold(code.Label, label) {
			return code.Stored
		}
	}
	return nil
}

// Column is one column of a table.
type Column struct {
	Name     string   // as stored
	Natural  string   // lower-case words: "unit price"
	Comment  string   // the column's COMMENT
	Synonyms []string // a team's own words, from its glossary
	Type     string   // as declared, in lower case: "decimal(10,2)"
	Class    Class
	Primary  bool // part of the primary key
	Unique   bool // unique on its own
	Indexed  bool // leads an index
	Nullable bool

	// Values is a bounded sample of distinct non-NULL values in their stored
	// spelling. Complete says that the column holds no others.
	Values   []string
	Complete bool

	// Of the rows that were sampled: whether they are all, whether no value
	// repeats, and for a Number the lowest and the highest.
	Whole, Distinct bool
	Low, High       float64

	// Package interpret sets these.
	Naming
	Codes     []Code // with them the Class is Text, and Values are the labels
	Unit      string // as package lexicon names it
	UnixTicks int    // for a DateTime that is stored as a number: how many make a second
	Deletion  bool   // it marks a row as deleted

	// True and False are the stored values of a Flag: "1" and "0", "Y" and "N".
	True, False string

	// A column with a Formula is not stored: it is a glossary's named measure
	// (a Number) or filter (a Flag). The formula is SQL with its columns written
	// `table`.`column`.
	Formula   string
	Needs     []int // the other tables that Formula reads
	Aggregate bool  // Formula holds SUM or the like
	Mined     bool  // it is a guess from a log, not the team's own word
	Overrides bool  // it takes the place of a stored column of its name
}

// IsStored reports whether the server has a column of this name.
func (c *Column) IsStored() bool { return c.Formula == "" || c.Overrides }

// Ref locates a column: Tables[Table].Columns[Column].
type Ref struct{ Table, Column int }

// ForeignKey says that the values of From identify rows by To. The columns of
// a composite key are separate entries that share a non-zero Group.
type ForeignKey struct {
	From, To Ref
	Group    int
	Inferred bool // from names, not declared
	Listed   bool // a glossary gives it
}

// IsUsual reports whether a glossary gives this key, and no other between the same two tables.
func (d *Database) IsUsual(key ForeignKey) bool {
	return key.Listed && !slices.ContainsFunc(d.Keys, func(k ForeignKey) bool {
		return k.Listed && k.From.Table == key.From.Table && k.To.Table == key.To.Table && k.From != key.From
	})
}

// Column returns the column at r.
func (d *Database) Column(r Ref) *Column { return &d.Tables[r.Table].Columns[r.Column] }

// FindTable returns the index of the named table, or -1. Case matters only
// between tables that differ in nothing else.
func (d *Database) FindTable(name string) int {
	found := -1
	for i := range d.Tables {
		if d.Tables[i].Name == name {
			return i
		}
		if found < 0 && strings.EqualFold(d.Tables[i].Name, name) {
			found = i
		}
	}
	return found
}

// FindColumn returns the index of the named column, in any case, or -1.
func (t *Table) FindColumn(name string) int {
	for i := range t.Columns {
		if strings.EqualFold(t.Columns[i].Name, name) {
			return i
		}
	}
	return -1
}

// Find locates table.column.
func (d *Database) Find(table, column string) (Ref, bool) {
	t := d.FindTable(table)
	if t < 0 {
		return Ref{}, false
	}
	c := d.Tables[t].FindColumn(column)
	return Ref{t, c}, c >= 0
}

// PrimaryKey returns the indexes of the primary key's columns.
func (t *Table) PrimaryKey() []int {
	var key []int
	for i := range t.Columns {
		if t.Columns[i].Primary {
			key = append(key, i)
		}
	}
	return key
}

// References returns the column that r points to, if r is a foreign key.
func (d *Database) References(r Ref) (Ref, bool) {
	for _, k := range d.Keys {
		if k.From == r {
			return k.To, true
		}
	}
	return Ref{}, false
}
