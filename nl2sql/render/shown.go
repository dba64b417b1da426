package render

import (
	"slices"

	"sqlgloss/nl2sql/grammar"
	"sqlgloss/nl2sql/question"
	"sqlgloss/nl2sql/schema"
)

// shown lists the expressions of the result, a table's columns in its place.
func (b *block) shown(p purpose) []*grammar.Expr {
	var list []*grammar.Expr
	add := func(exprs ...*grammar.Expr) {
		for _, e := range exprs {
			for _, e := range b.expand(e, p) {
				if p != forReading || !slices.ContainsFunc(list, func(other *grammar.Expr) bool { return grammar.Same(e, other) }) {
					list = append(list, e)
				}
			}
		}
	}
	explain := p == forReading && !b.q.Distinct
	if explain && !slices.ContainsFunc(b.q.Select, func(e *grammar.Expr) bool { return !b.aggregates(e) }) {
		add(b.q.Group...) // figures without what they are figures of say nothing
	}
	if b.q.Each != nil && !slices.ContainsFunc(b.q.Select, b.isBesideEach) {
		add(b.q.Each)
	}
	add(b.q.Select...)
	explain = explain && !b.namesItsColumns()
	for _, sort := range b.q.Order {
		if explain && b.aggregates(sort.By) {
			add(sort.By)
		}
	}
	for _, test := range b.q.Having.Conjuncts() {
		if explain && test.Op.IsComparison() && b.aggregates(test.Args[0]) {
			add(test.Args[0])
		}
	}
	if len(list) == 0 || p.isOneColumn() && len(list) > 1 {
		b.fail("a subquery must give one column")
	}
	return list
}

// expand gives the columns that stand for a table's rows.
func (b *block) expand(e *grammar.Expr, p purpose) []*grammar.Expr {
	if e.Op != grammar.Table {
		return []*grammar.Expr{e}
	}
	t := e.Ref.Table
	switch labels := b.Labels(t); {
	case p.isOneColumn():
		return columnsOf(e, b.Identity(t))
	case e == b.q.Each && len(labels) == 0:
		return columnsOf(e, b.rowKey(t))
	case len(labels) == 0:
	case b.q.Group != nil, e == b.q.Each, slices.ContainsFunc(b.q.Select, isBeside(e)):
		return columnsOf(e, b.identifiers(t))
	case b.asksWhich() && (len(b.Identity(t)) == 1 || b.isToldByLabel(t)):
		return columnsOf(e, b.identifiers(t))
	}
	return columnsOf(e, b.storedColumns(t))
}

// isBeside reports whether an expression shows more than the table's own columns.
func isBeside(table *grammar.Expr) func(*grammar.Expr) bool {
	return func(e *grammar.Expr) bool {
		return e != table && (e.Op != grammar.Column || e.Ref.Table != table.Ref.Table || e.Via != nil)
	}
}

// identifiers returns a table's labels, after its key unless they are known to tell its rows apart.
func (b *block) identifiers(t int) []int {
	labels, key := b.Labels(t), b.Identity(t)
	if len(key) != 1 || slices.Contains(labels, key[0]) || b.isToldByLabel(t) && !b.saysAny("id", "ids") {
		return labels
	}
	return slices.Concat(key, labels)
}

func (b *block) isToldByLabel(t int) bool {
	return slices.ContainsFunc(b.Labels(t), func(c int) bool {
		label := b.Column(schema.Ref{Table: t, Column: c})
		return label.Unique || label.Whole && label.Distinct
	})
}

func (r *renderer) saysAny(words ...string) bool {
	return slices.ContainsFunc(r.links.Tokens, func(t question.Token) bool { return slices.Contains(words, t.Word) })
}

// asksWhich reports a question that wants to know which rows they are, and not all about them.
func (r *renderer) asksWhich() bool {
	return r.saysAny("which", "who", "what") &&
		!r.saysAny("details", "information", "info", "everything", "records", "rows", "data", "columns")
}

// namesItsColumns reports a question that says what to show, and asks for no figure beside that.
func (b *block) namesItsColumns() bool {
	for i, token := range b.links.Tokens {
		isRanked := i > 0 && b.links.Lean(i-1) != 0 // "the largest number of"
		if token.Word == "number" && !isRanked {
			return false
		}
	}
	return !slices.ContainsFunc(b.q.Select, func(e *grammar.Expr) bool { return e.Op != grammar.Column }) &&
		b.saysAny("name", "names", "id", "ids", "code", "codes") &&
		!b.saysAny("many", "much", "count", "counts", "total", "totals", "sum", "average", "by", "top")
}
