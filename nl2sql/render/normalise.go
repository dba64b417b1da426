package render

import (
	"slices"

	"sqlgloss/nl2sql/grammar"
	"sqlgloss/nl2sql/schema"
	"sqlgloss/sqlgraph/sqltext"
)

// aggregates reports whether e has one value for a group of rows.
func (r *renderer) aggregates(e *grammar.Expr) bool {
	found := false
	e.Walk(func(e *grammar.Expr) {
		found = found || e.Op.IsAggregate() && !isOverSubquery(e) || e.Op == grammar.Column && r.Column(e.Ref).Aggregate
	})
	return found
}

// normalise returns a block in the form that strict SQL needs, without changing the original.
func (r *renderer) normalise(original *grammar.Query, p purpose) *grammar.Query {
	q := *original
	q.Select, q.Order = slices.Clone(q.Select), slices.Clone(q.Order)
	var where, having []*grammar.Expr
	for _, test := range slices.Concat(q.Where.Conjuncts(), q.Having.Conjuncts()) {
		if r.aggregates(test) {
			having = append(having, test)
		} else {
			where = append(where, test)
		}
	}
	q.Having = grammar.Conjunction(having...)
	r.selectOwnKey(&q, where)
	if q.Group == nil {
		r.implyGroups(&q)
	}
	if q.Distinct && q.Group == nil {
		r.sortDistinctRows(&q)
	}
	skipNulls := func(e *grammar.Expr) {
		test := &grammar.Expr{Op: grammar.IsNull, Negated: true, Args: []*grammar.Expr{e}}
		isThere := slices.ContainsFunc(where, func(other *grammar.Expr) bool { return grammar.Same(other, test) })
		if e.Op == grammar.Column && r.Column(e.Ref).Nullable && !r.Column(e.Ref).Aggregate && !isThere {
			where = append(where, test)
		}
	}
	if p == forExcluding {
		skipNulls(q.Select[0])
	}
	if q.Limit != nil && len(q.Order) > 0 && !q.Order[0].Descending {
		skipNulls(q.Order[0].By) // NULL sorts first, and is nobody's lowest
	}
	if q.Limit != nil && len(q.Group) == 1 && len(q.Order) > 0 && r.aggregates(q.Order[0].By) {
		skipNulls(q.Group[0]) // "no value" is not the commonest value
	}
	for _, group := range q.Group {
		isTested := func(test *grammar.Expr) bool {
			return test.Op.IsComparison() && grammar.Same(test.Args[0], group.Args[0])
		}
		if group.Op.IsDatePart() && !slices.ContainsFunc(where, isTested) {
			skipNulls(group.Args[0]) // what has not happened belongs to no month
		}
	}
	q.Where = grammar.Conjunction(append(where, r.withoutDeleted(&q)...)...)
	r.checkTotals(&q)
	return &q
}

// selectOwnKey reads the key of rows that lack something from their own table:
// a child's copy of it would leave out those with no child at all.
func (r *renderer) selectOwnKey(q *grammar.Query, tests []*grammar.Expr) {
	for i, e := range q.Select {
		edge, foreign := r.EdgeOf(e.Ref)
		if e.Op != grammar.Column || !foreign || e.Via != nil {
			continue
		}
		key := r.Edges[edge].Pairs[0].To
		if slices.ContainsFunc(tests, func(test *grammar.Expr) bool {
			return test.Op == grammar.None && test.Ref.Table == key.Table && key.Table != e.Ref.Table
		}) {
			q.Select[i] = &grammar.Expr{Op: grammar.Column, Ref: key}
		}
	}
}

// hasBareColumn reports whether e reads a column outside any aggregate.
func (r *renderer) hasBareColumn(e *grammar.Expr) bool {
	if e == nil || e.Op.IsAggregate() {
		return false
	}
	return e.Op == grammar.Column && !r.Column(e.Ref).Aggregate || e.Op == grammar.Table || e.Op == grammar.Some ||
		e.Op == grammar.None ||
		slices.ContainsFunc(e.Args, r.hasBareColumn)
}

// holdsForGroups reports whether e has one value for each group: outside its aggregates, it reads only the row that
// a group stands for. So a project's costs can be held against its budget.
func (r *renderer) holdsForGroups(q *grammar.Query, e *grammar.Expr) bool {
	switch {
	case !r.hasBareColumn(e):
		return true
	case e.Op == grammar.Column:
		return e.Via == nil && slices.ContainsFunc(q.Group, func(g *grammar.Expr) bool {
			return g.Op == grammar.Table && g.Via == nil && g.Ref.Table == e.Ref.Table
		})
	}
	return e.Args != nil && !slices.ContainsFunc(e.Args, func(arg *grammar.Expr) bool { return !r.holdsForGroups(q, arg) })
}

func hasWindow(e *grammar.Expr) bool {
	return e != nil && (e.Op == grammar.OfTotal || e.Op.IsSeries() || slices.ContainsFunc(e.Args, hasWindow))
}

// checkTotals rejects the mixtures of totals and single rows that no grouping mends.
func (r *renderer) checkTotals(q *grammar.Query) {
	results := slices.Clone(q.Select)
	for _, sort := range q.Order {
		results = append(results, sort.By)
	}
	reduced := q.Group == nil && (q.Having != nil || slices.ContainsFunc(results, r.aggregates))
	if !r.holdsForGroups(q, q.Having) ||
		reduced && (slices.ContainsFunc(results, r.hasBareColumn) || !slices.ContainsFunc(q.Select, r.aggregates)) {
		r.fail("a total is mixed with single rows")
	}
	misplaced := hasWindow(q.Where) || hasWindow(q.Having) || slices.ContainsFunc(q.Group, hasWindow)
	q.Walk(func(e *grammar.Expr) {
		misplaced = misplaced || (e.Op.IsAggregate() || e.Op == grammar.OfTotal) && hasWindow(e.Args[0])
	})
	if misplaced {
		r.fail("a share of the total can only be shown")
	}
}

// implyGroups settles a block that mixes aggregates with plain values and has no grouping.
func (r *renderer) implyGroups(q *grammar.Query) {
	var plain, totals []*grammar.Expr
	for _, e := range q.Select {
		if r.aggregates(e) {
			totals = append(totals, e)
		} else if readsRows(e) {
			plain = append(plain, e)
		}
	}
	ranked := slices.ContainsFunc(q.Order, func(s grammar.Sort) bool { return r.aggregates(s.By) })
	switch {
	case plain == nil && totals != nil && q.Limit != nil && q.Limit.Op != grammar.One:
		r.fail("a total cannot be limited to some rows")
	case plain == nil && totals != nil:
		q.Order, q.Limit, q.Nth = nil, nil, nil
	case len(totals) == 1 && (totals[0].Op == grammar.Min || totals[0].Op == grammar.Max) && q.Order == nil &&
		q.Having == nil:
		// A name beside a maximum is the name of the row that has it.
		measure := totals[0].Args[0]
		q.Select[slices.Index(q.Select, totals[0])] = measure
		q.Order = []grammar.Sort{{By: measure, Descending: totals[0].Op == grammar.Max}}
		q.Limit = &grammar.Expr{Op: grammar.One}
	case totals != nil || ranked || q.Having != nil:
		q.Group = plain
	}
}

// sortDistinctRows lets distinct rows be sorted by what they do not show, which MySQL forbids.
func (r *renderer) sortDistinctRows(q *grammar.Query) {
	for i, sort := range q.Order {
		if slices.ContainsFunc(q.Select, func(e *grammar.Expr) bool { return grammar.Same(e, sort.By) }) {
			continue
		}
		q.Distinct = false
		if q.Limit != nil && q.Limit.Op == grammar.One && q.Nth == nil {
			return
		}
		extreme := grammar.Min
		if sort.Descending {
			extreme = grammar.Max
		}
		q.Group, q.Order[i].By = q.Select, &grammar.Expr{Op: extreme, Args: []*grammar.Expr{sort.By}}
	}
}

func readsRows(e *grammar.Expr) bool {
	found := false
	e.Walk(func(e *grammar.Expr) { found = found || e.Op == grammar.Column || e.Op == grammar.Table })
	return found
}

// storedColumns lists the columns of a table that can be shown.
func (r *renderer) storedColumns(t int) []int {
	var columns []int
	for c, column := range r.Tables[t].Columns {
		if column.Class != schema.Other && column.Formula == "" && !sqltext.IsSecretName(column.Name) {
			columns = append(columns, c)
		}
	}
	return columns
}

// columnsOf reads columns from the same source as e.
func columnsOf(e *grammar.Expr, columns []int) []*grammar.Expr {
	list := make([]*grammar.Expr, len(columns))
	for i, c := range columns {
		list[i] = &grammar.Expr{Op: grammar.Column, Ref: schema.Ref{Table: e.Ref.Table, Column: c}, Via: e.Via}
	}
	return list
}
