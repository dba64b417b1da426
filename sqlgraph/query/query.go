// Package query turns the syntax tree of a SELECT, INSERT, REPLACE, UPDATE or
// DELETE into query blocks, and each block into a directed graph (Xu et al.
// 2018, "SQL-to-Text Generation with Graph-to-Sequence Model").
//
// A block is one SELECT, set operation or write; subqueries are blocks of their
// own. Aliases and ordinals are resolved, and conditions are put in one normal
// form. Hints to the optimiser are dropped.
//
// Read stops there, and serves those who need every part: the translator's
// training, and the mining of terms. Build goes on to condense each block for a
// sentence. It moves joins out of WHERE and names them, merges like tests, and
// gathers columns into lists. Whatever can change a result or an effect is kept,
// apart from the members of long lists of plain values.
//
// Values are placeholders. All that the blocks owe to a value was asked of its
// sqlgraph.Literal, so they hold for any statement that gives the same answers.
package query

import "sqlgloss/sqlgraph"

// MaxListed is the longest list of columns or values that is not summarised.
const MaxListed = 12

// Statement is one read or write.
type Statement struct {
	Blocks []*Block // the main block first; Blocks[i].Number is i
}

// Action is what a block does.
type Action string

// The actions.
const (
	Select    Action = "select"
	Rows      Action = "rows" // VALUES ROW(..), ROW(..)
	Union     Action = "union"
	Intersect Action = "intersect"
	Except    Action = "except"
	Insert    Action = "insert"
	Replace   Action = "replace"
	Update    Action = "update"
	Delete    Action = "delete"
)

// Block is one query block.
type Block struct {
	Action    Action
	Number    int
	Name      string   // of a common table expression
	Renamed   []string // column names given from outside the block
	Recursive bool
	// MayCorrelate is set for a subquery that compares two columns, one of which names
	// no table and so may be the enclosing row's.
	MayCorrelate bool
	Inline       bool // one column or aggregate of one whole table: part of its parent's graph

	Distinct bool // also for a set operation without ALL
	Probe    bool // only asks whether a row exists; Items is empty
	Items    []*Expr
	Sources  []*Source
	Where    *Expr
	Group    []*Expr
	Rollup   bool
	Having   *Expr
	Order    []Key
	Limit    *Expr
	Offset   *Expr
	Operands []*Expr // subqueries: of a set operation, or the input of INSERT .. SELECT

	Lock      Lock
	File      string // INTO OUTFILE
	ToFile    bool
	CountsAll bool // SQL_CALC_FOUND_ROWS

	Targets     []*Source    // of a DELETE over several tables
	Sets        []Assignment // of an UPDATE, or the one row of an INSERT
	Columns     *Expr        // a List: the columns that an INSERT fills, if not in Sets
	Values      *Expr        // a List: the values or rows of an INSERT, if not in Sets
	RowCount    int
	Computed    []*Expr // functions, variables and subqueries among summarised values
	OnDuplicate []Assignment
	Ignore      bool
}

// Lock is the locking clause of a read.
type Lock struct {
	Mode    string // "", "update" or "share"
	Waiting string // "", "nowait", "skip" or a number of seconds
	Tables  []string
}

// Key is one sort key.
type Key struct {
	Expr       *Expr
	Descending bool
}

// Assignment gives a column a value. A summary of many plain assignments has a
// List for its Column and no Value.
type Assignment struct{ Column, Value *Expr }

// Change reports an assignment of the form c = c OP amount.
func (a Assignment) Change() (op string, amount *Expr) {
	v := a.Value
	if v == nil || v.Kind != Arithmetic || !Equal(v.Args[0], a.Column) {
		return "", nil
	}
	switch v.Op {
	case "+", "-", "*", "/":
		return v.Op, v.Args[1]
	}
	return "", nil
}

// Join says how a source is combined with those before it.
type Join string

// The joins. An inner join without a condition is a cross join.
const (
	Inner Join = "inner"
	Left  Join = "left"
	Right Join = "right"
)

// Source is a table, the result of another block, or a parenthesised join.
type Source struct {
	Schema, Table string
	Block         *Block
	Nested        []*Source
	Partitions    []string
	Alias         string
	NeedsAlias    bool           // the same table is in view twice
	Keys          []sqlgraph.Key // declared, if a catalog knows them

	Join    Join
	Natural bool
	Link    *Link    // if set, On holds only the conditions besides it
	Using   []string // also for an equality between same-named columns of the first two sources
	On      *Expr
}

// Kept returns the one source whose unmatched rows the join of sources[i] keeps.
// It is nil for an inner join, and for a left join that has a join on its left.
func Kept(sources []*Source, i int) *Source {
	switch {
	case sources[i].Join == Right:
		return sources[i]
	case sources[i].Join == Left && i == 1:
		return sources[0]
	}
	return nil
}

// Link is a join on a column that is named after the other table, such as
// orders.customer_id = customers.id.
type Link struct {
	To        *Source // the earlier source
	Child     bool    // the joined source holds the column named after To
	Own, Onto string  // the columns of the joined source and of To
}

// Kind is the kind of an expression.
type Kind string

// The kinds of expression, with the fields that each uses.
const (
	Column     Kind = "column"     // Name, Source, Qualified, Outer; Op is a qualifier that names no source
	Star       Kind = "star"       // Source, Qualified
	Literal    Kind = "value"      // Value, Not for a leading minus
	Constant   Kind = "constant"   // Name: null, true, false, default; Op: stored, if it is all of an assigned value
	Variable   Kind = "variable"   // Name; Op: user, system, global, session, local, parameter; Args: the value assigned
	Keyword    Kind = "keyword"    // Name: a unit, type, character set or the like
	Incoming   Kind = "incoming"   // the new value of the column Args[0]: VALUES(c), or one that the UPDATE has just set
	List       Kind = "list"       // Args, Op: and, or; Count, if summarised; Source and Qualified, if of columns
	Row        Kind = "row"        // Args
	Arithmetic Kind = "arithmetic" // Op, two Args
	Interval   Kind = "interval"   // Args[0], Name: the unit
	Function   Kind = "function"   // Name, Args; Op: the schema of a stored function
	Called     Kind = "called"     // Name, Op: a function among summarised values, without its arguments
	Aggregate  Kind = "aggregate"  // Name, Args (none for COUNT(*)), Distinct, Order, Window
	Case       Kind = "case"       // Args: condition, result, ..., and the ELSE if their number is odd
	Subquery   Kind = "subquery"   // Block; Op: any, all
	Test       Kind = "test"       // Op, Not, Args
	Logic      Kind = "logic"      // Op: and, or, xor, not; Args
)

// The operators of a Test, besides =, <, <=, >, >= and <=>.
const (
	In       = "in" // a List or a Subquery
	Between  = "between"
	Starts   = "starts"
	Ends     = "ends"
	Contains = "contains"
	Like     = "like" // Name is the escape character, if one is given
	Regexp   = "regexp"
	IsNull   = "null"
	IsTrue   = "true"
	IsFalse  = "false"
	Nonzero  = "nonzero" // a value used as a condition
	Exists   = "exists"
)

// Expr is a value or a condition. The first operand of a Test is a List where
// several columns share one constraint.
type Expr struct {
	Kind      Kind
	Op        string
	Name      string
	Args      []*Expr
	Not       bool
	Distinct  bool
	Qualified bool // a reader must be told the source
	Outer     bool // the source belongs to an enclosing block
	Count     int
	Alias     string // of an item; Build keeps it only where another block can refer to it
	Source    *Source
	Value     *Value
	Block     *Block
	Order     []Key
	Window    *Window
}

// Window is an OVER clause.
type Window struct {
	Partition  []*Expr
	Order      []Key
	Frame      string // "", "rows", "range" or "groups"
	Start, End Bound
}

// Bound is one end of a window frame.
type Bound struct {
	Side     string // preceding, following or current
	Distance *Expr  // nil if unbounded
}

// Is reports whether e is a literal with the given trait and no minus sign.
func (e *Expr) Is(trait Trait) bool {
	return e != nil && e.Kind == Literal && !e.Not && e.Value.Trait == trait
}

// MayBelongTo reports whether a column or star names the source s, or names none.
// In the second case only the schema can tell whose column it is.
func (e *Expr) MayBelongTo(s *Source) bool {
	return e.Op == "" && (e.Source == s || !e.Qualified)
}

// CountsRows reports whether e is COUNT(*).
func (e *Expr) CountsRows() bool {
	return e.Kind == Aggregate && e.Name == "count" && len(e.Args) == 0 && e.Window == nil
}

// Equal reports whether two expressions are certainly the same. Separate
// literals never are, so that the answer holds for any values.
func Equal(a, b *Expr) bool { return equal(a, b, func(a, b *Expr) bool { return a.Value == b.Value }) }

// Alike is like Equal, but asks whether separate literals have the same value.
func Alike(a, b *Expr) bool {
	return equal(a, b, func(a, b *Expr) bool { return a.Kind != Literal || sameValue(a, b) })
}

func equal(a, b *Expr, haveSameValue func(a, b *Expr) bool) bool {
	if a.Kind != b.Kind || a.Op != b.Op || a.Not != b.Not || a.Distinct != b.Distinct || a.Count != b.Count ||
		a.Source != b.Source || a.Block != b.Block || a.Window != b.Window ||
		len(a.Order)+len(b.Order) > 0 || len(a.Args) != len(b.Args) || !sameName(a.Name, b.Name) {
		return false
	}
	for i := range a.Args {
		if !equal(a.Args[i], b.Args[i], haveSameValue) {
			return false
		}
	}
	return haveSameValue(a, b)
}

// Walk visits e and all below it, but does not enter other blocks. e may be nil.
func (e *Expr) Walk(visit func(*Expr)) {
	if e == nil {
		return
	}
	visit(e)
	walkAll(e.Args, e.Order, visit)
	if w := e.Window; w != nil {
		walkAll(w.Partition, w.Order, visit)
		w.Start.Distance.Walk(visit)
		w.End.Distance.Walk(visit)
	}
}

// Has reports whether e or anything below it is of the given kind.
func (e *Expr) Has(kind Kind) (found bool) {
	e.Walk(func(x *Expr) { found = found || x.Kind == kind })
	return found
}

// Walk visits every expression of the block.
func (b *Block) Walk(visit func(*Expr)) {
	walkAll(b.Operands, nil, visit)
	walkAll(b.Items, nil, visit)
	walkSets(b.Sets, visit)
	for _, s := range flatten(b.Sources) {
		s.On.Walk(visit)
	}
	walkAll([]*Expr{b.Columns, b.Values, b.Where}, nil, visit)
	walkAll(b.Computed, nil, visit)
	walkAll(b.Group, nil, visit)
	walkAll([]*Expr{b.Having, b.Offset, b.Limit}, b.Order, visit)
	walkSets(b.OnDuplicate, visit)
}

func walkAll(list []*Expr, keys []Key, visit func(*Expr)) {
	for _, e := range list {
		e.Walk(visit)
	}
	for _, k := range keys {
		k.Expr.Walk(visit)
	}
}

func walkSets(sets []Assignment, visit func(*Expr)) {
	for _, a := range sets {
		a.Column.Walk(visit)
		a.Value.Walk(visit)
	}
}

// AllSources lists the block's sources, with the members of parenthesised joins.
func (b *Block) AllSources() []*Source { return flatten(b.Sources) }

// flatten lists the sources and, after each parenthesised join, its members.
func flatten(sources []*Source) []*Source {
	var all []*Source
	for _, s := range sources {
		all = append(append(all, s), flatten(s.Nested)...)
	}
	return all
}
