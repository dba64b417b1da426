package engine

import (
	"slices"

	"sqlgloss/nl2sql/grammar"
	"sqlgloss/nl2sql/link"
	"sqlgloss/nl2sql/schema"
)

// This file is the converse of accounting: it finds the parts of a query that no word asks for.

// coverUnasked counts them by the harm that they do. A needless column does little; a needless test changes the rows.
func (b *beam) coverUnasked(features Features, r *reading) {
	l := b.links
	isUnnamed := func(e *grammar.Expr) bool { return e.Op == grammar.Column && l.Best(e.Ref) < link.Similar }
	features["unasked tests"] = float64(len(b.unaskedTests(r.query)))
	r.query.WalkAll(func(e *grammar.Expr) {
		if e.Op.IsAggregate() && e.Op != grammar.Count && e.Op != grammar.Share {
			features["unasked measures"] += count(holds(e, func(e *grammar.Expr) bool {
				return isUnnamed(e) && b.isQuantity(e.Ref)
			}))
		}
		if e.Op.IsComparison() && isUnnamed(e.Args[0]) && b.isQuantity(e.Args[0].Ref) {
			features["unasked measures"]++
		}
		if e.Op.IsSeries() {
			features["unasked series"] += count(!b.saysAny(operatorWords[e.Op]))
		}
	})
	for _, q := range blocksOf(r.query) {
		for _, sort := range q.Order {
			features["unasked sorts"] += count(q.Limit != nil && isUnnamed(sort.By) && b.hasRival(sort.By.Ref))
		}
		for _, group := range q.Group {
			features["unasked groups"] += count(isUnnamed(group) && l.Best(wholeTable(group.Ref.Table)) < link.Similar)
		}
	}
	for _, t := range r.Reads {
		features["unasked joins"] += count(!b.isSpokenOf(r, t))
	}
}

func (b *beam) saysAny(words map[string]bool) bool {
	for i := range b.links.Tokens {
		if words[b.wordAt(i)] {
			return true
		}
	}
	return false
}

// hasRival reports whether a column's table has another of its class that could be sorted by.
func (b *beam) hasRival(r schema.Ref) bool {
	x := b.links.Index
	for c, column := range x.Tables[r.Table].Columns {
		other := schema.Ref{Table: r.Table, Column: c}
		if other != r && column.Class == x.Column(r).Class && (column.Class.IsDate() || x.IsQuantity(other)) {
			return true
		}
	}
	return false
}

// isSpokenOf reports whether a word leads to a table, or the table only joins two others.
func (b *beam) isSpokenOf(r *reading, table int) bool {
	l := b.links
	isNamed := func(e *grammar.Expr) bool {
		return e.Op == grammar.Column && e.Ref.Table == table && l.Best(e.Ref) >= link.Similar
	}
	isRead := slices.ContainsFunc(blocksOf(r.query), func(q *grammar.Query) bool {
		return slices.Contains(q.Reads(), table)
	})
	return !isRead || l.Best(wholeTable(table)) >= link.Similar || find(r.query, isNamed) != nil
}

// unaskedTests returns the tests of a flag, or for a missing value, whose column no word resembles.
func (b *beam) unaskedTests(q *grammar.Query) []*grammar.Expr {
	return find(q, func(e *grammar.Expr) bool {
		hasNoValue := e.Op == grammar.IsTrue || e.Op == grammar.IsFalse || e.Op == grammar.IsNull
		return hasNoValue && e.Args[0].Op == grammar.Column && b.links.Best(e.Args[0].Ref) < link.InValue
	})
}
