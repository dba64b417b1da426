// Package render writes the grammar's tree as SQL that MySQL and MariaDB both
// accept under ONLY_FULL_GROUP_BY. It supplies what the model leaves out: the
// joins, the full grouping, headings, and values in their stored spelling. The
// question's text reaches the SQL only as a number or an escaped literal.
//
// A tree that makes no sense, or whose sums a join would multiply, is an error.
package render

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"sqlgloss/nl2sql/grammar"
	"sqlgloss/nl2sql/layout"
	"sqlgloss/nl2sql/link"
	"sqlgloss/nl2sql/schema"
)

// Statement is a rendered query, with the evidence that it may be the wrong one.
type Statement struct {
	SQL     string
	Body    string   // what decides its rows, where the choice of columns does not; else empty
	Shown   []string // its columns, if it has a Body
	Totals  bool     // it reduces all rows to one
	Reads   []int    // tables
	Absent  int      // values that their column is known not to hold
	Unseen  int      // values that their column's partial sample does not hold
	Loose   int      // values taken for a stored one that is spelt otherwise
	Oddness int      // operations that do not suit their operand's type

	Joins []layout.Edge // the keys that it joins by
	Units []int         // tokens that name a unit which it has converted to or from
	// TakenAsWhole lists the columns in cents that a bare number was compared with, as so many whole units.
	TakenAsWhole []schema.Ref
	Undeleted    []schema.Ref // the marks of deletion by which it leaves rows out, unasked
	ShownAsWhole bool         // cents are shown in whole units, although no word asks for a unit
}

// Covers reports whether s is plainly the other query, perhaps with more columns.
func (s *Statement) Covers(other *Statement) bool {
	lacks := func(column string) bool { return !slices.Contains(s.Shown, column) }
	return s.SQL == other.SQL || s.Body != "" && s.Body == other.Body && !slices.ContainsFunc(other.Shown, lacks)
}

// Query renders q. The result is a copy, so that keeping it does not keep the links.
func Query(links *link.Links, q *grammar.Query) (*Statement, error) {
	r := newRenderer(links)
	if q.Next != nil {
		r.SQL = r.query(q, forReading)
		return new(r.Statement), r.err
	}
	s := r.block(q, forReading)
	r.SQL = s.String()
	if !s.distinct && q.Each == nil {
		for _, c := range s.columns {
			r.Shown = append(r.Shown, c.sql)
		}
		s.columns, s.group = nil, s.keys
		r.Body = s.String()
	}
	r.Totals = q.Group == nil && slices.ContainsFunc(q.Select, r.aggregates)
	return new(r.Statement), r.err
}

// Filter renders q as a condition on the rows of one table, if it does no more than filter them.
func Filter(links *link.Links, q *grammar.Query) (table int, where string, ok bool) {
	if q.Next != nil || q.Group != nil || q.Having != nil || q.Limit != nil {
		return 0, "", false
	}
	table = q.Select[0].Ref.Table
	for _, e := range q.Select {
		if e.Op != grammar.Table && e.Op != grammar.Column || e.Ref.Table != table || e.Via != nil {
			return 0, "", false
		}
	}
	r := newRenderer(links)
	b := &block{renderer: r, q: &grammar.Query{Where: q.Where, Tables: q.Tables, Keys: q.Keys}, qualified: true}
	b.join(table)
	switch {
	case r.err != nil:
	case len(b.sources) > 1:
		where = b.exists()
	case q.Where != nil:
		where = b.condition(q.Where)
	}
	return table, where, r.err == nil
}

// renderer holds what the blocks of one statement share. Its first error sticks.
type renderer struct {
	*layout.Layout
	Statement
	links *link.Links
	err   error
}

func newRenderer(links *link.Links) *renderer {
	return &renderer{Layout: links.Index.Layout, links: links}
}

func (r *renderer) fail(format string, args ...any) string {
	if r.err == nil {
		r.err = fmt.Errorf(format, args...)
	}
	return "NULL"
}

// purpose is what a block's rows are for.
type purpose uint8

const (
	forReading   purpose = iota // people read them: show what they are ranked by
	forCombining                // an arm of a set operation, or a derived table
	forComparing                // one column
	forExcluding                // one column without NULLs, which would empty a NOT IN
	forDeriving                 // one column, headed "value"
)

func (p purpose) isOneColumn() bool { return p >= forComparing }

func (r *renderer) query(q *grammar.Query, p purpose) string {
	if q.Next == nil {
		return r.block(q, p).String()
	}
	second := *q.Next
	if second.Select == nil {
		second.Select = q.Select
	}
	left, right := r.block(q, max(p, forCombining)), r.block(&second, max(p, forCombining))
	if len(left.columns) != len(right.columns) {
		return r.fail("the two sides of %s differ in their columns", q.SetOp)
	}
	return left.arm() + " " + q.SetOp.String() + " " + right.arm()
}

// selection is the text of a SELECT, by clause.
type selection struct {
	distinct            bool
	columns             []output
	from, where, having string
	group, order        []string
	keys                []string // those of group that decide the rows
	limit               string
}

type output struct{ sql, heading string }

func (s *selection) String() string {
	var text strings.Builder
	clause := func(keyword string, parts ...string) {
		if body := strings.Join(parts, ", "); body != "" {
			text.WriteString(keyword + body)
		}
	}
	var columns []string
	for _, c := range s.columns {
		if c.heading != "" {
			c.sql += " AS " + Name(c.heading)
		}
		columns = append(columns, c.sql)
	}
	if s.distinct {
		clause("SELECT DISTINCT ", columns...)
	} else {
		clause("SELECT ", columns...)
	}
	clause(" FROM ", s.from)
	clause(" WHERE ", s.where)
	clause(" GROUP BY ", s.group...)
	clause(" HAVING ", s.having)
	clause(" ORDER BY ", s.order...)
	clause(" LIMIT ", s.limit)
	return text.String()
}

func (s *selection) arm() string {
	if s.order != nil || s.limit != "" {
		return "(" + s.String() + ")"
	}
	return s.String()
}

// The names of a block's derived table.
const distinctRows, sortedRows, numberedRows = "distinct_rows", "sorted", "numbered"

// block is one SELECT on its way to SQL.
type block struct {
	*renderer
	q         *grammar.Query
	sources   []*source // in joining order
	qualified bool      // columns carry their table's name

	// Where a join repeats the rows that are summed, the block reads a derived
	// table of distinct rows, and for a median one of numbered rows. These are its columns.
	derived     []output
	derivedName string
	outer       []*source // those that an outer join may leave without a row
}

func (r *renderer) block(original *grammar.Query, p purpose) *selection {
	b := &block{renderer: r, q: r.normalise(original, p)}
	q := b.q
	if e := q.Select[0]; len(q.Reads()) == 0 && len(q.Select) == 1 && isOverSubquery(e) && q.Where == nil {
		return b.overSubquery(e, p)
	}
	b.join(-1)
	if r.err != nil {
		return &selection{}
	}
	s := &selection{distinct: q.Distinct, limit: b.limit()}
	if root := b.keptWhole(); root != nil {
		s.from, s.where = b.outerJoin(root)
	} else {
		b.keepWholeOfShare()
		s.from, s.where = b.from(b.sources), b.allOf(q.Where.Conjuncts())
	}
	b.keepWithinBands(s)
	switch {
	case b.hasQuantile():
		b.sortRows()
	case b.sumsCopies():
		b.derived = []output{}
		b.derivedName = numberedRows
	default:
		b.keepSumsWhole()
	}
	shown := b.shown(p)
	s.columns = b.outputs(shown, p)
	if q.Having != nil {
		s.having = b.condition(q.Having)
	}
	s.group, s.keys = b.groupBy(shown), b.groupBy(slices.DeleteFunc(slices.Clone(shown), b.followsFromGroups))
	s.order = b.orderBy(s)
	b.listOnce(s, shown, p)
	if q.Each != nil {
		return b.topOfEach(s)
	}
	if b.derived != nil {
		rows := selection{distinct: b.derivedName == distinctRows, columns: b.derived, from: s.from, where: s.where}
		s.from, s.where = "("+rows.String()+") AS "+b.derivedName, ""
	}
	return s
}

func isOverSubquery(e *grammar.Expr) bool {
	return e.Op.IsAggregate() && e.Args[0].Op == grammar.Subquery
}

// overSubquery aggregates the rows of a subquery, as in an average of counts.
func (b *block) overSubquery(e *grammar.Expr, p purpose) *selection {
	if e.Op == grammar.Tally {
		return b.tally(e.Args[0].Query, p)
	}
	column, inner := output{"COUNT(*)", b.heading(e)}, forCombining
	if e.Op != grammar.Count {
		column.sql, inner = e.Op.String()+"(value)", forDeriving
	}
	if p == forDeriving {
		column.heading = "value"
	}
	from := "(" + b.query(e.Args[0].Query, inner) + ") AS found"
	if isQuantile(e) {
		column.sql = b.middle(e, "value", "place", "size")
		from = "(SELECT value, " + placeOf("value", "") + " AS place, " + sizeOf("value", "") + " AS size FROM " + from +
			") AS " + sortedRows
	}
	return &selection{columns: []output{column}, from: from}
}

func (b *block) limit() string {
	if b.q.Limit == nil {
		return ""
	}
	count := func(e *grammar.Expr) int {
		n, err := strconv.Atoi(b.expr(e))
		if err != nil || n < 1 {
			b.fail("a limit is not a whole number")
		}
		return n
	}
	text := strconv.Itoa(count(b.q.Limit))
	if b.q.Nth != nil {
		text += " OFFSET " + strconv.Itoa(count(b.q.Nth)-1)
	}
	return text
}

// listOnce keeps a join that only picks among one table's rows from listing any twice. Two may share a name.
func (b *block) listOnce(s *selection, shown []*grammar.Expr, p purpose) {
	q, first := b.q, b.q.Select[0]
	isOthers := func(e *grammar.Expr) bool {
		return e.Op != grammar.Table && e.Op != grammar.Column || b.sourceOf(e) != b.sourceOf(first)
	}
	if s.distinct || q.Group != nil || q.Order != nil || slices.ContainsFunc(q.Select, isOthers) ||
		slices.ContainsFunc(q.Select, b.aggregates) || !b.repeats(b.sourceOf(first)) {
		return
	}
	isKey := func(e *grammar.Expr) bool { return e.Op == grammar.Table || p == forReading && b.IsUnique(e.Ref) }
	isLabel := func(e *grammar.Expr) bool { return b.IsLabel(e.Ref) }
	switch {
	case slices.ContainsFunc(q.Select, isKey):
		s.distinct = true
	case p == forReading && slices.ContainsFunc(q.Select, isLabel):
		q.Group = columnsOf(first, b.rowKey(first.Ref.Table))
		s.group = b.groupBy(shown)
		s.keys = s.group[:len(q.Group)]
	}
}
