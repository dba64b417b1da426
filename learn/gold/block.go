package gold

import (
	"slices"
	"strings"

	"sqlgloss/nl2sql/grammar"
	"sqlgloss/nl2sql/layout"
	"sqlgloss/nl2sql/link"
	"sqlgloss/nl2sql/schema"
	"sqlgloss/sqlgraph/query"
)

// block is one SELECT on its way to the grammar.
type block struct {
	*converter
	*layout.Layout
	q       *grammar.Query
	outer   *block
	sources []*source
	items   []*query.Expr
	subject *source // the outer block's source that this one is correlated with
	aliases int     // how many were expanded
}

func (c *converter) readBlock(given *query.Block, outer *block) *block {
	b := &block{
		converter: c,
		Layout:    c.links.Index.Layout,
		q:         &grammar.Query{Distinct: given.Distinct},
		outer:     outer,
		items:     given.Items,
	}
	c.blocks++
	switch {
	case c.blocks > maxBlocks:
		c.fail("statement: more than %d blocks", maxBlocks)
	case given.Action != query.Select:
		c.fail("statement: not one or two SELECTs")
	case given.Sources == nil:
		c.fail("statement: no FROM")
	case len(given.Sources) == 1 && given.Sources[0].Block != nil:
		b.readDerived(given)
	default:
		b.readClauses(given)
	}
	return b
}

func (b *block) readClauses(given *query.Block) {
	tests := slices.DeleteFunc(b.readFrom(given.Sources, false), b.readJoin)
	for _, test := range query.Conjuncts(given.Where) {
		if b.comparesJoined(test) || !b.readJoin(test) {
			tests = append(tests, test)
		}
	}
	if b.err != nil {
		return
	}
	b.checkSources()
	b.q.Where = b.readWhere(tests, given.Group != nil)
	for _, item := range given.Items {
		b.q.Select = append(b.q.Select, b.readItem(item)...)
	}
	b.readGroups(given.Group)
	b.q.KeepEmpty = b.q.Group != nil && b.countsOptionalRows()
	if given.Having != nil {
		b.q.Having = b.condition(given.Having)
	}
	for _, key := range given.Order {
		if key.Expr.Kind == query.Function && key.Expr.Name == "in_each" && len(key.Expr.Args) == 1 {
			b.q.Each = b.readGroup(key.Expr.Args[0], 1)
			continue
		}
		b.q.Order = append(b.q.Order, grammar.Sort{By: b.expr(key.Expr), Descending: key.Descending})
	}
	if given.Limit != nil {
		b.readLimit(given.Limit, given.Offset)
	}
}

// readDerived takes an aggregate over a derived table or a CTE, the only use of one that the grammar has.
func (b *block) readDerived(given *query.Block) {
	call, derived := given.Items[0], *given.Sources[0].Block
	op, _ := grammar.Called(call.Name)
	isLone := op.IsAggregate() && len(op.Operands()) == 1 && call.Window == nil && len(given.Items) == 1
	if !isLone || given.Where != nil || given.Group != nil || derived.Renamed != nil {
		b.fail("derived table: not a lone aggregate")
		return
	}
	if len(call.Args) > 0 && call.Args[0].Kind == query.Column {
		derived.Items = withFirst(derived.Items, call.Args[0].Name)
	}
	q := b.query(&derived)
	if b.err != nil {
		return
	}
	if op != grammar.Count {
		q.Select = q.Select[:1]
	}
	b.q.Select = []*grammar.Expr{node(op, &grammar.Expr{Op: grammar.Subquery, Query: q})}
}

// withFirst returns the items, with the one of that name in the first place.
func withFirst(items []*query.Expr, name string) []*query.Expr {
	items = slices.Clone(items)
	for i, item := range items {
		if strings.EqualFold(item.Alias, name) || item.Kind == query.Column && strings.EqualFold(item.Name, name) {
			items[0], items[i] = item, items[0]
		}
	}
	return items
}

func (b *block) readWhere(tests []*query.Expr, isGrouped bool) *grammar.Expr {
	var conditions []*grammar.Expr
	for _, test := range tests {
		condition := b.readAntiJoin(test, isGrouped)
		if condition == nil {
			condition = b.condition(test)
		}
		conditions = append(conditions, condition)
	}
	return b.combine(grammar.And, conditions...)
}

func rowsOf(s *source) *grammar.Expr {
	return &grammar.Expr{Op: grammar.Table, Ref: schema.Ref{Table: s.table}, Via: s.via}
}

func (b *block) readItem(item *query.Expr) []*grammar.Expr {
	if item.Kind == query.Star {
		var list []*grammar.Expr
		for _, s := range b.sources {
			if item.MayBelongTo(s.given) {
				list = append(list, rowsOf(s))
			}
		}
		if list == nil {
			b.fail("table: unknown before *")
		}
		return list
	}
	e := b.expr(item)
	if e.Op == grammar.FullName {
		last := *e.Args[0]
		last.Ref.Column = b.Labels(last.Ref.Table)[1]
		return []*grammar.Expr{e.Args[0], &last}
	}
	return []*grammar.Expr{e}
}

// grain returns the source that has one row for each row of the join.
func (b *block) grain() *source {
	best, strength := b.sources[0], -1
	for _, s := range b.sources {
		named := int(b.links.Best(schema.Ref{Table: s.table, Column: -1}))
		if !s.parent && named > strength {
			best, strength = s, named
		}
	}
	return best
}

func (b *block) readGroups(keys []*query.Expr) {
	for _, key := range keys {
		e := b.readGroup(key, len(keys))
		if !slices.ContainsFunc(b.q.Group, func(g *grammar.Expr) bool { return grammar.Same(g, e) }) {
			b.q.Group = append(b.q.Group, e)
		}
	}
	whole := slices.Clone(b.q.Group)
	b.q.Group = slices.DeleteFunc(b.q.Group, func(e *grammar.Expr) bool {
		return e.Op == grammar.Column && slices.ContainsFunc(whole, func(g *grammar.Expr) bool {
			return g.Op == grammar.Table && g.Ref.Table == e.Ref.Table && g.Via == e.Via
		})
	})
}

func (b *block) readGroup(key *query.Expr, groups int) *grammar.Expr {
	e := b.expr(key)
	if s := b.identified(e, groups); s != nil {
		return rowsOf(s)
	}
	return e
}

// countsOptionalRows reports whether an outer join keeps the groups that have no rows to count.
func (b *block) countsOptionalRows() bool {
	return slices.ContainsFunc(b.sources, func(s *source) bool { return s.optional && !s.parent })
}

// identified returns the parent source whose rows a grouping column tells apart.
func (b *block) identified(e *grammar.Expr, groups int) *source {
	for _, s := range b.sources {
		if e.Op != grammar.Column || !s.parent {
			continue
		}
		isKey := slices.Equal(b.Identity(s.table), []int{e.Ref.Column})
		isLabel := b.IsLabel(e.Ref) && groups >= len(b.Labels(s.table))
		if s.table == e.Ref.Table && s.via == e.Via && (isKey || isLabel) {
			return s
		}
		if edge, ok := b.EdgeOf(e.Ref); ok && b.Edges[edge].Parent == s.table && !b.Edges[edge].ManyToMany &&
			(s.via == nil || *s.via == e.Ref) && len(b.Edges[edge].Pairs) == 1 {
			return s
		}
	}
	return nil
}

func (b *block) readLimit(limit, offset *query.Expr) {
	b.q.Limit = node(grammar.One)
	if count, _ := literal(limit); count != "1" {
		b.q.Limit = b.number(count)
	}
	if offset != nil {
		skipped, _ := literal(offset)
		b.q.Nth = b.number(successor(skipped))
	}
}

// finish lists in FROM the sources that nothing else implies.
func (b *block) finish(subject ...int) *grammar.Query {
	q := b.q
	if b.err != nil {
		return q
	}
	var wanted []int
	for _, s := range b.sources {
		spoken := false
		q.Walk(func(e *grammar.Expr) { spoken = spoken || e.Via != nil && e.Via == s.via })
		idle := s.parent && s.joins == 1 && !spoken // each child has its parent, so the join changes nothing
		if s.via != nil && !spoken && !idle {
			q.Keys = append(q.Keys, *s.via)
		}
		if !idle {
			wanted = append(wanted, s.table)
		}
	}
	for {
		missing := b.unreached(append(q.Reads(), subject...), wanted)
		if len(missing) == 0 {
			return q
		}
		q.Tables = append(q.Tables, slices.MinFunc(missing, func(x, y int) int {
			left := func(t int) int { return len(b.unreached(append(append(q.Reads(), subject...), t), wanted)) }
			return left(x) - left(y)
		}))
	}
}

// unreached returns the wanted tables that joining the named ones leaves out.
func (b *block) unreached(named, wanted []int) []int {
	path := b.Connect(named, nil)
	return slices.DeleteFunc(slices.Clone(wanted), func(t int) bool {
		return slices.Contains(named, t) || slices.ContainsFunc(path, func(s layout.Step) bool { return s.Table == t })
	})
}

// isPlain reports whether the block only filters rows.
func (b *block) isPlain() bool {
	return b.err == nil && b.q.Group == nil && b.q.Having == nil && b.q.Order == nil && b.q.Limit == nil
}

// related writes the block as a test of whether the subject has rows in it.
func (b *block) related(subject int, negated bool) *grammar.Expr {
	b.q.Select = nil
	b.q.Distinct = false
	e := &grammar.Expr{Op: grammar.Some, Ref: schema.Ref{Table: subject}, Query: b.finish(subject)}
	if negated {
		e.Op = grammar.None
	}
	return e
}

// yieldsKeysOf reports whether the block selects, from rows related to a table, that table's key.
func (b *block) yieldsKeysOf(key schema.Ref) bool {
	if !b.isPlain() || len(b.q.Select) != 1 || b.q.Select[0].Op != grammar.Column || b.q.Select[0].Via != nil {
		return false
	}
	selected := b.q.Select[0].Ref
	if edge, ok := b.edgeBetween(selected, key); ok {
		return !b.IsAmbiguous(edge)
	}
	return selected == key && len(b.sources) > 1 && (b.IsUnique(key) || b.IsLabel(key))
}

// absorbExcept rewrites "rows of a table, except those with related rows" as NONE.
func (b *block) absorbExcept(second *block) bool {
	if !b.isPlain() || !second.isPlain() || len(b.sources) != 1 || b.q.Select[0].Op != grammar.Column {
		return false
	}
	identifies := slices.ContainsFunc(b.q.Select, func(e *grammar.Expr) bool {
		return e.Op == grammar.Column && (b.IsUnique(e.Ref) || b.IsLabel(e.Ref))
	})
	repeated := identifies && len(second.sources) > 1 && slices.EqualFunc(b.q.Select, second.q.Select, grammar.Same)
	if !repeated && (len(b.q.Select) > 1 || !second.yieldsKeysOf(b.q.Select[0].Ref)) {
		return false
	}
	b.q.Where = b.combine(grammar.And, b.q.Where, second.related(b.sources[0].table, true))
	return true
}

// isNamed reports whether a token is the name of a table or a column of the block.
func (b *block) isNamed(token int) bool {
	for _, s := range b.sources {
		for c := -1; c < len(b.Tables[s.table].Columns); c++ {
			if b.links.Strength(token, schema.Ref{Table: s.table, Column: c}) == link.IsName {
				return true
			}
		}
	}
	return false
}
