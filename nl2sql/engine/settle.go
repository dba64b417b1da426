package engine

import (
	"slices"
	"strings"

	"sqlgloss/nl2sql/grammar"
	"sqlgloss/nl2sql/link"
	"sqlgloss/nl2sql/question"
	"sqlgloss/nl2sql/schema"
)

// settle makes the choices in a query that have one right answer, whatever the network thought of them.
func (b *beam) settle(q *grammar.Query) {
	b.useOwnRevenue(q)
	b.useOwnNamesake(q)
	b.countOwnRows(q)
	b.growForward(q)
	b.keepAllPeriods(q)
	b.dropEmptyGroups(q)
	if len(q.Group) == 1 && q.Each != nil && grammar.Same(q.Each, q.Group[0]) { // a group does not compete with itself
		q.Each = nil
	}
}

// dropEmptyGroups leaves out the groups without rows, where the question says to skip them.
func (b *beam) dropEmptyGroups(q *grammar.Query) {
	for i := range b.links.Tokens {
		q.KeepEmpty = q.KeepEmpty && !b.skipsEmptyGroups(i)
	}
}

// countOwnRows counts a table itself, in place of the key to it from a table that nothing else leads to.
func (b *beam) countOwnRows(q *grammar.Query) {
	x := b.links.Index
	for _, count := range find(q, func(e *grammar.Expr) bool { return e.Op == grammar.Count && e.Distinct }) {
		key := count.Args[0]
		edge, isKey := x.EdgeOf(key.Ref)
		if key.Op != grammar.Column || !isKey || len(q.Reads()) < 2 || x.IsAmbiguous(edge) {
			continue
		}
		child, parent := key.Ref.Table, x.Edges[edge].Parent
		needs := find(q, func(e *grammar.Expr) bool { return refersTo(e, child) && !grammar.Same(e, key) })
		if needs == nil && b.isNamedOnlyAs(child, parent) && !x.IsPairing(child) {
			*count = *node(grammar.Count, tableAt(parent))
			q.Tables = slices.DeleteFunc(q.Tables, func(listed int) bool { return listed == child })
		}
	}
}

// refersTo reports whether a node is a table, or one of its columns.
func refersTo(e *grammar.Expr, table int) bool {
	return (e.Op == grammar.Column || e.Op == grammar.Table) && e.Ref.Table == table
}

// isNamedOnlyAs reports whether some words lead to a table, and each of them names another outright.
func (b *beam) isNamedOnlyAs(table, other int) bool {
	l := b.links
	for i := range l.Tokens {
		if l.Strength(i, wholeTable(table)) >= link.Similar && l.Strength(i, wholeTable(other)) < link.IsName {
			return false
		}
	}
	return l.Best(wholeTable(table)) == link.InName
}

// growForward measures growth from the earlier of two periods to the later.
func (b *beam) growForward(q *grammar.Query) {
	for _, rise := range find(q, func(e *grammar.Expr) bool { return e.Op == grammar.Rise }) {
		to, from := b.periodIn(rise.Args[0]), b.periodIn(rise.Args[1])
		if to != nil && from != nil && !to.From.IsZero() && to.From.Before(from.From) {
			slices.Reverse(rise.Args)
		}
	}
}

func (b *beam) periodIn(e *grammar.Expr) (period *question.Period) {
	e.Walk(func(e *grammar.Expr) {
		if e.Op == grammar.Value && period == nil {
			period = b.links.Tokens[e.Span.First].Period
		}
	})
	return period
}

// keepAllPeriods drops the test that "the previous year" was taken for, in a query that compares each with the last.
func (b *beam) keepAllPeriods(q *grammar.Query) {
	if !uses(q, grammar.Change, grammar.Growth) {
		return
	}
	q.Where = grammar.Conjunction(slices.DeleteFunc(slices.Clone(q.Where.Conjuncts()), func(test *grammar.Expr) bool {
		return holds(test, func(e *grammar.Expr) bool { return e.Op == grammar.Value && b.isPeriodBefore(e.Span.First) })
	})...)
}

func (b *beam) isPeriodBefore(token int) bool {
	words := strings.Fields(b.wordAt(token))
	return len(words) > 1 && slices.Contains([]string{"previous", "prior", "preceding"}, words[len(words)-2])
}

// useOwnNamesake reads a column from a table that the query has anyway, in place of its namesake in a
// table that is joined for nothing else. Old schemas repeat a branch or a company in every table.
func (b *beam) useOwnNamesake(q *grammar.Query) {
	x := b.links.Index
	for _, t := range q.Reads() {
		needs := find(q, func(e *grammar.Expr) bool { return refersTo(e, t) })
		if len(needs) == 0 || b.links.Best(wholeTable(t)) >= link.Similar || len(blocksOf(q)) > 1 {
			continue
		}
		first := needs[0].Ref
		isOther := func(e *grammar.Expr) bool { return !isColumn(first)(e) || e.Via != nil }
		if slices.ContainsFunc(needs, isOther) || x.IsLabel(first) || !x.Column(first).Primary || x.IsUnique(first) {
			continue
		}
		for _, other := range q.Reads() {
			if c := x.Tables[other].FindColumn(x.Column(first).Name); other != t && c >= 0 {
				for _, e := range needs {
					e.Ref = schema.Ref{Table: other, Column: c}
				}
				q.Tables = slices.DeleteFunc(q.Tables, func(listed int) bool { return listed == t })
				return
			}
		}
	}
}

// withHolder gives "the cheapest product" its product: a lone extreme of a column
// that no word names becomes the row that has it. It returns nil for other readings.
func (b *beam) withHolder(r *reading) *reading {
	query, extreme := r.written.Clone(), r.query.Select[0]
	if !r.Totals || len(query.Select) > 1 || extreme.Op != grammar.Min && extreme.Op != grammar.Max ||
		extreme.Args[0].Op != grammar.Column {
		return nil
	}
	column := extreme.Args[0]
	if b.links.Best(column.Ref) >= link.InName || b.links.Index.Labels(column.Ref.Table) == nil {
		return nil
	}
	query.Select = []*grammar.Expr{{Op: grammar.Table, Ref: schema.Ref{Table: column.Ref.Table}, Via: column.Via}, extreme}
	return b.newReading(query)
}
