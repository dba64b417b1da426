package render

import (
	"slices"
	"strings"

	"sqlgloss/nl2sql/grammar"
	"sqlgloss/nl2sql/link"
	"sqlgloss/nl2sql/schema"
)

// repeats reports whether the join can hold one combination of the sources'
// rows more than once within a group. It cannot if those rows, the groups and
// the filters on a key together determine the row of every other source.
func (b *block) repeats(sources ...*source) bool {
	fixed := map[*source]bool{}
	for _, s := range sources {
		fixed[s] = true
	}
	pins := slices.Clone(b.q.Group)
	for _, test := range b.q.Where.Conjuncts() {
		if b.picksOneValue(test) {
			pins = append(pins, test.Args[0])
		}
	}
	for _, e := range pins {
		if e.Op == grammar.Table || e.Op == grammar.Column && b.IsUnique(e.Ref) && !b.Column(e.Ref).Nullable {
			fixed[b.sourceOf(e)] = true
		}
	}
	fixed = b.determinedBy(fixed)
	return slices.ContainsFunc(b.sources, func(s *source) bool { return !fixed[s] })
}

// determinedBy adds the sources whose rows follow, by keys, from the rows of those that are fixed.
func (b *block) determinedBy(fixed map[*source]bool) map[*source]bool {
	for range b.sources {
		for _, s := range b.sources {
			if s.link != nil {
				fixed[s.parent] = fixed[s.parent] || fixed[s.child] && !s.link.ManyToMany
				fixed[s.child] = fixed[s.child] || fixed[s.parent] && s.link.OneToOne
			}
			fixed[s] = fixed[s] || b.isKeyedBy(s, fixed)
		}
	}
	return fixed
}

// picksOneValue reports a test that one value of its column passes, and no other.
func (b *block) picksOneValue(test *grammar.Expr) bool {
	if test.Op != grammar.Equal || len(test.Args) != 2 || test.Negated {
		return false
	}
	subject, value := test.Args[0], test.Args[1]
	if subject.Op != grammar.Column || value.Op != grammar.Value {
		return false
	}
	column := b.Column(subject.Ref)
	if column.Class == schema.Text { // what is not a stored value may be searched for within them
		_, match := b.links.Resolve(value.Span, subject.Ref)
		return match != link.NoMatch && column.Codes == nil
	}
	return column.Class == schema.Number && b.periodOf(value) == nil
}

// isKeyedBy reports whether a source's whole primary key points at fixed sources, as a link table's does.
func (b *block) isKeyedBy(s *source, fixed map[*source]bool) bool {
	key := b.Tables[s.table].PrimaryKey()
	return key != nil && !slices.ContainsFunc(key, func(c int) bool {
		return !slices.ContainsFunc(b.sources, func(other *source) bool {
			return other.child == s && fixed[other.parent] &&
				slices.ContainsFunc(other.link.Pairs, func(k schema.ForeignKey) bool { return k.From.Column == c })
		})
	})
}

// measured returns the sources whose rows an aggregate reads.
// A condition only picks among those rows.
func (b *block) measured(e *grammar.Expr) []*source {
	if e.Op.IsAggregate() && e.Args[0].Op == grammar.When && readsRows(e.Args[0].Args[1]) {
		e = e.Args[0].Args[1]
	}
	return b.sourcesOf(e)
}

func (b *block) sourcesOf(e *grammar.Expr) []*source {
	var sources []*source
	e.Walk(func(e *grammar.Expr) {
		if e.Op == grammar.Column || e.Op == grammar.Table || e.Op == grammar.Some || e.Op == grammar.None {
			sources = append(sources, b.sourceOf(e))
		}
		if e.Op == grammar.Column {
			for _, t := range b.Column(e.Ref).Needs {
				sources = append(sources, b.plainSource(t))
			}
		}
	})
	return sources
}

// finest returns one of the sources whose row determines the rows of all the others, or nil.
func (b *block) finest(sources []*source) *source {
	for _, s := range sources {
		fixed := b.determinedBy(map[*source]bool{s: true})
		if !slices.ContainsFunc(sources, func(other *source) bool { return !fixed[other] }) {
			return s
		}
	}
	return nil
}

// meetInOneRow reports whether a row of some source determines a row of each of these.
func (b *block) meetInOneRow(sources []*source) bool {
	return slices.ContainsFunc(b.sources, func(s *source) bool { return b.finest(append(slices.Clip(sources), s)) != nil })
}

// isRow reports the result of a condition that only tells whether a row counts.
func isRow(e *grammar.Expr) bool { return e.Op == grammar.Table || e.Op.IsConstant() }

// countedBy returns the source whose rows a count or a share counts.
func (b *block) countedBy(e *grammar.Expr) *source {
	arg := e.Args[0]
	isGroup := slices.ContainsFunc(b.q.Group, func(g *grammar.Expr) bool { return grammar.Same(g, arg) })
	var counted *source
	switch {
	case arg.Op == grammar.Table && isGroup: // each would count 1, so what is joined to it is meant
		counted = b.finest(b.sources)
		if len(b.sources) == 1 {
			b.Oddness++
		}
	case e.Op == grammar.Share || arg.Op == grammar.When && arg.Args[1].Op.IsConstant():
		// The rows are those that the block lists for no other reason, or else the finest that it reads.
		counted = b.finest(b.sources)
		if len(b.q.Tables) == 1 {
			counted = b.plainSource(b.q.Tables[0])
		}
	default:
		counted = b.finest(b.measured(e))
	}
	if counted == nil {
		b.fail("the join would count rows more than once")
		return b.sources[0]
	}
	return counted
}

// count counts each row of a source once, if it meets the condition, which may be empty.
func (b *block) count(s *source, condition string) string {
	when := func(value string) string {
		if condition == "" {
			return value
		}
		return "CASE WHEN " + condition + " THEN " + value + " END"
	}
	isRepeated := b.derivedName != distinctRows && b.repeats(s)
	switch {
	case !isRepeated && slices.Contains(b.outer, s):
		return "COUNT(" + when(b.read(s, b.joinColumn(s))) + ")"
	case !isRepeated && condition == "":
		return "COUNT(*)"
	case !isRepeated:
		return "COUNT(" + when("1") + ")"
	case b.Identity(s.table) == nil:
		return b.fail("the join repeats rows that no key tells apart")
	}
	var key []string
	for _, c := range b.Identity(s.table) {
		key = append(key, b.read(s, c))
	}
	key[0] = when(key[0])
	return "COUNT(DISTINCT " + strings.Join(key, ", ") + ")"
}

// keepSumsWhole makes the block read distinct rows if a join would multiply a sum or skew an average.
func (b *block) keepSumsWhole() {
	var whole []*source
	var totals []*grammar.Expr
	b.q.Walk(func(e *grammar.Expr) {
		switch {
		case isOverSubquery(e):
		case e.Op == grammar.Sum, e.Op == grammar.Avg, e.Op == grammar.Column && b.Column(e.Ref).Aggregate:
			if sources := b.measured(e); sources != nil && b.repeats(sources...) {
				whole = sources
			}
			totals = append(totals, e)
		case e.Op.IsAggregate():
			totals = append(totals, e)
		}
	})
	if whole == nil {
		return
	}
	// Whatever a total reads becomes a column of the distinct rows, so it must not tell two copies of a row apart.
	fixed := map[*source]bool{}
	for _, s := range whole {
		fixed[s] = true
	}
	fixed = b.determinedBy(fixed)
	for _, e := range totals {
		reads := b.sourcesOf(e)
		isAdditive := e.Op != grammar.Min && e.Op != grammar.Max && !e.Distinct
		if isAdditive && (e.Op == grammar.Count || e.Op == grammar.Share) {
			reads = append(reads, b.countedBy(e))
		}
		own := b.measured(e)
		isCoarser := isAdditive && e.Op != grammar.Share && own != nil && !b.sameGrain(own, whole)
		if isCoarser || slices.ContainsFunc(reads, func(s *source) bool { return !fixed[s] }) {
			b.fail("the join would count rows more than once")
		}
	}
	if slices.ContainsFunc(totals, func(e *grammar.Expr) bool { return e.Op == grammar.Sum }) {
		b.Oddness++ // an order's total by product: the lines' amounts are more likely meant
	}
	b.derived = []output{}
	b.derivedName = distinctRows
	for _, s := range whole {
		key := b.Identity(s.table)
		if key == nil {
			b.fail("the join repeats rows that no key tells apart")
		}
		for _, c := range key {
			b.read(s, c)
		}
	}
}

// sameGrain reports whether the rows of some sources determine those of the others.
func (b *block) sameGrain(sources, others []*source) bool {
	fixed := map[*source]bool{}
	for _, s := range sources {
		fixed[s] = true
	}
	fixed = b.determinedBy(fixed)
	return !slices.ContainsFunc(others, func(s *source) bool { return !fixed[s] })
}
