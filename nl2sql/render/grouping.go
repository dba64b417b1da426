package render

import (
	"slices"

	"sqlgloss/nl2sql/grammar"
)

// groupBy lists the groups, and then every plain value that the block uses:
// MariaDB does not accept a column that merely depends on a grouped key.
func (b *block) groupBy(shown []*grammar.Expr) []string {
	if b.q.Group == nil {
		return nil
	}
	var list []string
	var add func(e *grammar.Expr, besideTotal bool)
	add = func(e *grammar.Expr, besideTotal bool) {
		switch {
		case !b.hasBareColumn(e):
		case e.Op == grammar.Table:
			for _, column := range columnsOf(e, b.rowKey(e.Ref.Table)) {
				add(column, false)
			}
		case nests(e), besideTotal && e.Op == grammar.Column && b.Column(e.Ref).Formula != "":
			b.fail("a server cannot tell that this expression is grouped")
		case e.Op != grammar.Column && (besideTotal || b.aggregates(e)):
			for _, arg := range e.Args {
				add(arg, true)
			}
		default:
			if text := b.expr(e); !slices.Contains(list, text) {
				list = append(list, text)
			}
		}
	}
	for _, e := range b.q.Group {
		if b.aggregates(e) || !readsRows(e) {
			b.fail("a total or a constant is no group")
		}
	}
	for _, e := range slices.Concat(b.q.Group, shown) {
		add(e, false)
	}
	for _, sort := range b.q.Order {
		add(sort.By, false)
	}
	add(b.q.Each, false)
	add(b.q.Having, true)
	return list
}

// nests reports whether e holds a query outside any aggregate.
func nests(e *grammar.Expr) bool {
	return !e.Op.IsAggregate() && (e.Query != nil || e.Op == grammar.PeerAvg || slices.ContainsFunc(e.Args, nests))
}

// followsFromGroups reports whether e is a column of a row that each group stands for.
func (b *block) followsFromGroups(e *grammar.Expr) bool {
	return e.Op == grammar.Column && slices.ContainsFunc(b.q.Group, func(g *grammar.Expr) bool {
		return (g.Op == grammar.Table || g.Op == grammar.Column && b.IsUnique(g.Ref)) && b.sourceOf(g) == b.sourceOf(e)
	})
}

// rowKey returns the columns that best tell a table's rows apart.
func (b *block) rowKey(t int) []int {
	if key := b.Identity(t); key != nil {
		return key
	}
	if labels := b.Labels(t); labels != nil {
		return labels
	}
	return b.storedColumns(t)
}

func (b *block) orderBy(s *selection) []string {
	sorts := b.q.Order
	if sorts == nil {
		for _, e := range b.q.Group {
			if e.Op == grammar.Band && !s.distinct {
				sorts = append(sorts, grammar.Sort{By: &grammar.Expr{Op: grammar.Min, Args: []*grammar.Expr{bandedBy(e)}}})
			}
			if (e.Op.IsDatePart() && e.Op != grammar.Weekday || e.Op == grammar.Step) && !s.distinct {
				sorts = append(sorts, grammar.Sort{By: e})
			}
		}
	}
	var list []string
	for _, sort := range sorts {
		if !readsRows(sort.By) {
			b.fail("a constant is no order")
		}
		if sort.By.Op.IsSeries() && !sort.Descending { // the first period has no change, and so not the lowest
			list = append(list, "("+b.expr(sort.By)+") IS NULL")
		}
		text := b.expr(sort.By)
		if !s.distinct {
			text = b.ordered(sort.By)
		}
		if i := slices.IndexFunc(s.columns, func(c output) bool { return c.sql == text }); i < 0 {
			s.distinct = false
		} else if s.columns[i].heading != "" {
			text = Name(s.columns[i].heading)
		}
		if sort.Descending {
			text += " DESC"
		}
		list = append(list, text)
	}
	return list
}
