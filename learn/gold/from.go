package gold

import (
	"slices"

	"sqlgloss/nl2sql/grammar"
	"sqlgloss/nl2sql/schema"
	"sqlgloss/sqlgraph/query"
)

// source is one table of a FROM clause.
type source struct {
	given    *query.Source
	table    int
	via      *schema.Ref // the key that reaches it, where that has to be said
	parent   bool        // joined as the "one" side
	joins    int
	partner  *source // leads to the root of those that it is joined to
	optional bool    // the right side of a LEFT JOIN
}

// readFrom gathers the sources, and returns the conjuncts of their ON clauses.
func (b *block) readFrom(from []*query.Source, firstIsOptional bool) (tests []*query.Expr) {
	for i, given := range from {
		optional := given.Join == query.Left || i == 0 && firstIsOptional
		table := b.FindTable(given.Table)
		switch {
		case given.Nested != nil:
			tests = append(tests, b.readFrom(given.Nested, optional)...)
		case given.Block != nil || table < 0:
			b.fail("table: derived or unknown")
		default:
			b.sources = append(b.sources, &source{given: given, table: table, optional: optional})
		}
		tests = append(tests, query.Conjuncts(given.On)...)
	}
	return tests
}

// find resolves a column among the block's own sources. b may be nil.
func (b *block) find(e *query.Expr) (*source, schema.Ref) {
	e = bare(e)
	if b == nil || e.Kind != query.Column {
		return nil, schema.Ref{}
	}
	for _, s := range b.sources {
		if c := b.Tables[s.table].FindColumn(e.Name); c >= 0 && e.MayBelongTo(s.given) {
			return s, schema.Ref{Table: s.table, Column: c}
		}
	}
	return nil, schema.Ref{}
}

// edgeBetween finds the edge by which one column references another.
func (b *block) edgeBetween(from, to schema.Ref) (int, bool) {
	for _, i := range b.Touching(from.Table) {
		if slices.ContainsFunc(b.Edges[i].Pairs, func(k schema.ForeignKey) bool { return k.From == from && k.To == to }) {
			return i, true
		}
	}
	return 0, false
}

// readJoin reports whether a conjunct only joins two sources, or ties the block to the one around it.
func (b *block) readJoin(test *query.Expr) bool {
	if test.Kind != query.Test || test.Op != "=" || test.Not {
		return false
	}
	left, right := test.Args[0], test.Args[1]
	return b.readCorrelation(left, right) || b.readCorrelation(right, left) ||
		b.readKeyJoin(left, right) || b.readKeyJoin(right, left) ||
		b.readOtherJoin(left, right)
}

// comparesJoined reports whether a test is of two sources that are joined already, and so picks rows:
// a sender's city that is the recipient's.
func (b *block) comparesJoined(test *query.Expr) bool {
	if test.Kind != query.Test || test.Op != "=" {
		return false
	}
	left, _ := b.find(test.Args[0])
	right, _ := b.find(test.Args[1])
	return left != nil && right != nil && left.root() == right.root()
}

// root is the same for all sources that are joined.
func (s *source) root() *source {
	for s.partner != nil {
		s = s.partner
	}
	return s
}

func (s *source) joinTo(other *source) {
	if root := s.root(); root != other.root() {
		root.partner = other
	}
}

func (b *block) readCorrelation(own, other *query.Expr) bool {
	child, from := b.find(own)
	sibling, _ := b.find(other)
	subject, to := b.outer.find(other)
	if child == nil || sibling != nil || subject == nil {
		return false
	}
	if edge, ok := b.edgeBetween(from, to); ok && b.IsAmbiguous(edge) && from.Table != to.Table {
		b.q.Keys = append(b.q.Keys, from)
	}
	b.subject = subject
	return true
}

func (b *block) readKeyJoin(foreign, primary *query.Expr) bool {
	child, from := b.find(foreign)
	parent, to := b.find(primary)
	if child == nil || parent == nil || child == parent {
		return false
	}
	edge, ok := b.edgeBetween(from, to)
	if !ok {
		return false
	}
	child.joinTo(parent)
	child.joins++
	parent.joins++
	parent.parent = true
	if b.IsAmbiguous(edge) {
		parent.via = new(b.Edges[edge].Key())
	}
	return true
}

func (b *block) readOtherJoin(x, y *query.Expr) bool {
	left, leftColumn := b.find(x)
	right, rightColumn := b.find(y)
	if left == nil || right == nil || left == right {
		return false
	}
	// No key promises a partner, so the join filters, and neither side is idle.
	left.joinTo(right)
	left.joins += 2
	right.joins += 2
	if b.IsUnique(leftColumn) {
		left.parent = true
	} else if b.IsUnique(rightColumn) {
		right.parent = true
	}
	return true
}

// readAntiJoin reads "a LEFT JOIN b WHERE b.x IS NULL" as NONE, and drops b. It returns nil for any other test,
// such as one that picks the rows to count in each group.
func (b *block) readAntiJoin(test *query.Expr, isGrouped bool) *grammar.Expr {
	if test.Kind != query.Test || test.Op != query.IsNull || test.Not || len(b.sources) != 2 {
		return nil
	}
	kept := b.sources[0]
	missing, column := b.find(test.Args[0])
	if missing == nil || !missing.optional || missing.table == kept.table || isGrouped && b.Column(column).Nullable {
		return nil
	}
	b.sources = b.sources[:1]
	return &grammar.Expr{
		Op:    grammar.None,
		Ref:   schema.Ref{Table: kept.table},
		Query: &grammar.Query{Tables: []int{missing.table}},
	}
}

func (b *block) checkSources() {
	for i, s := range b.sources {
		isTwin := func(other *source) bool { return other.table == s.table && other.via == nil && s.via == nil }
		if slices.ContainsFunc(b.sources[:i], isTwin) {
			b.fail("table: joined twice, and not by two keys")
		}
	}
}
