package outline

import (
	"slices"
	"strings"

	"sqlgloss/explain/rules"
	"sqlgloss/sqlgraph/query"
)

// findJoins sets the subject, a relation for each other table, and the filter that is left.
//
// The condition of an inner join is a filter like any other, so all of them are pooled with WHERE, and the tables
// can be told in any order. Those of left joins come after, each with its own conditions.
func (b *block) findJoins() {
	b.filter = slices.Clone(query.Conjuncts(b.Where))
	if len(b.Sources) == 0 {
		return
	}
	b.subject = b.Sources[0]
	b.joinedOn = map[*query.Source][]string{}
	if !canReorder(b.Sources) {
		b.joinAsWritten()
		return
	}
	required := b.Sources[:1:1]
	var optional []*query.Source
	var pooled []*query.Expr
	for _, s := range b.Sources[1:] {
		if s.Join == query.Left {
			optional = append(optional, s)
			continue
		}
		required = append(required, s)
		pooled = append(pooled, b.joinTests(s)...)
	}
	b.filter = withCommonTies(append(pooled, b.filter...))
	b.subject = b.takeOuterRow(required)
	b.isOuterRow = b.subject != nil
	if !b.isOuterRow {
		b.subject = b.chooseSubject(required)
	}
	reached := b.joinRequired(required)
	for _, s := range optional {
		b.relations = append(b.relations, b.joinOn(s, reached))
		reached = append(reached, s)
	}
}

// takeOuterRow finds the table of an EXISTS that is the enclosing row itself, as ORMs write to test a row's
// relations, and takes the equality of their ids from the filter. It returns nil if there is none.
func (b *block) takeOuterRow(required []*query.Source) *query.Source {
	if !b.Probe || !b.isJoin() || b.outer == nil || b.outer.isJoin() || b.Group != nil {
		return nil
	}
	for i, test := range b.filter {
		for _, s := range required {
			own, other := b.equated(test, s)
			if own == nil || fold(own.Name) != "id" || fold(other.Name) != "id" {
				continue
			}
			outer := b.owner(other)
			if b.outer.holds(outer) && s.Table != "" && outer.Table == s.Table && outer.Schema == s.Schema {
				b.filter = slices.Delete(b.filter, i, i+1)
				b.dependOn(outer)
				return s
			}
		}
	}
	return nil
}

// withCommonTies takes out of an OR each equality of two columns that all its branches repeat.
func withCommonTies(filter []*query.Expr) (tests []*query.Expr) {
	for _, test := range filter {
		if test.Kind == query.Logic && test.Op == "or" {
			for _, tie := range query.Conjuncts(test.Args[0]) {
				if rest := withoutTie(test, tie); rest != nil {
					tests = append(tests, tie)
					test = rest
				}
			}
		}
		tests = append(tests, test)
	}
	return tests
}

func equatesColumns(e *query.Expr) bool {
	isEquality := e.Kind == query.Test && e.Op == "=" && !e.Not
	return isEquality && e.Args[0].Kind == query.Column && e.Args[1].Kind == query.Column
}

// withoutTie is nil unless each branch has the tie and more.
func withoutTie(either, tie *query.Expr) *query.Expr {
	if !equatesColumns(tie) {
		return nil
	}
	rest := &query.Expr{Kind: query.Logic, Op: "or"}
	for _, branch := range either.Args {
		all := query.Conjuncts(branch)
		others := slices.DeleteFunc(slices.Clone(all), func(e *query.Expr) bool { return query.Equal(e, tie) })
		if len(others) == len(all) || len(others) == 0 {
			return nil
		}
		rest.Args = append(rest.Args, query.Conjunction(others))
	}
	return rest
}

// mostJoined is the most tables that the servers join. It bounds the search for an order.
const mostJoined = 61

func canReorder(sources []*query.Source) bool {
	if len(sources) > mostJoined {
		return false
	}
	for i, s := range sources {
		if s.Join == query.Right || s.Natural || s.Nested != nil || s.Using != nil && i > 1 {
			return false
		}
	}
	return true
}

func (b *block) joinAsWritten() {
	for i, s := range b.Sources[1:] {
		b.relations = append(b.relations, b.joinOn(s, b.Sources[:i+1]))
	}
}

// joinTests lists all the conditions of a join, as tests.
func (b *block) joinTests(s *query.Source) (tests []*query.Expr) {
	equate := func(own string, other *query.Source, onto string) {
		tests = append(tests, &query.Expr{Kind: query.Test, Op: "=", Args: []*query.Expr{
			{Kind: query.Column, Name: own, Source: s, Qualified: true},
			{Kind: query.Column, Name: onto, Source: other, Qualified: true},
		}})
	}
	if s.Link != nil {
		equate(s.Link.Own, s.Link.To, s.Link.Onto)
	}
	for _, column := range s.Using {
		equate(column, b.Sources[0], column)
	}
	return append(tests, query.Conjuncts(s.On)...)
}

// equated returns the columns of a test that equates one of s with one of another table, that of s first.
func (b *block) equated(e *query.Expr, s *query.Source) (own, other *query.Expr) {
	if !equatesColumns(e) {
		return nil, nil
	}
	own, other = e.Args[0], e.Args[1]
	if b.owner(own) != s {
		own, other = other, own
	}
	if s == nil || b.owner(own) != s || b.owner(other) == s || b.owner(other) == nil {
		return nil, nil
	}
	return own, other
}

// chooseSubject finds the table that the statement is about: the one that it changes, or the only one that it
// shows, or else the one that has most of the others as "its".
func (b *block) chooseSubject(required []*query.Source) *query.Source {
	if len(required) == 1 || len(b.filter) == 0 {
		return required[0]
	}
	if s := b.tiedToOuterRow(required); s != nil {
		return s
	}
	about := b.changed()
	if b.Action == query.Select && b.allAggregates() == nil {
		about = b.ownersOf(b.Items)
	}
	if len(about) == 1 && slices.Contains(required, about[0]) {
		return about[0]
	}
	parents := map[*query.Source][]*query.Source{}
	for _, test := range b.filter {
		for _, side := range test.Args[:min(2, len(test.Args))] {
			if own, other := b.equated(test, b.owner(side)); own != nil && own == side && b.refersTo(own, other) {
				parents[b.owner(own)] = append(parents[b.owner(own)], b.owner(other))
			}
		}
	}
	best := required[0]
	most := 0
	for _, s := range required {
		reached := map[*query.Source]bool{}
		reach(s, parents, reached)
		if len(reached) > most {
			best = s
			most = len(reached)
		}
	}
	return best
}

// tiedToOuterRow finds the table by which an EXISTS is tied to the enclosing row, or returns nil.
func (b *block) tiedToOuterRow(required []*query.Source) *query.Source {
	if !b.Probe {
		return nil
	}
	for _, test := range b.filter {
		for _, s := range required {
			if own, other := b.equated(test, s); own != nil && !b.holds(b.owner(other)) {
				return s
			}
		}
	}
	return nil
}

func reach(s *query.Source, parents map[*query.Source][]*query.Source, reached map[*query.Source]bool) {
	reached[s] = true
	for _, parent := range parents[s] {
		if !reached[parent] {
			reach(parent, parents, reached)
		}
	}
}

// ownersOf lists the sources whose columns the expressions use, with nil for any that is not known.
func (b *block) ownersOf(list []*query.Expr) (owners []*query.Source) {
	for _, e := range list {
		e.Walk(func(e *query.Expr) {
			if (e.Kind == query.Column || e.Kind == query.Star) && !slices.Contains(owners, b.owner(e)) {
				owners = append(owners, b.owner(e))
			}
		})
	}
	return owners
}

// joinRequired goes out from the subject along the equalities of the filter, and takes those out of it.
func (b *block) joinRequired(required []*query.Source) []*query.Source {
	reached := []*query.Source{b.subject}
	waiting := slices.DeleteFunc(slices.Clone(required), func(s *query.Source) bool { return s == b.subject })
	same := equalColumns{}
	for len(waiting) > 0 {
		s, from := b.nextJoin(reached, waiting)
		var ties []*query.Expr
		ties, b.filter = b.takeTies(b.filter, s, from)
		for _, tie := range ties {
			same.add(b.place(tie.Args[0]), b.place(tie.Args[1]))
		}
		reached = append(reached, s)
		var loose []*query.Expr
		if ties == nil {
			loose = b.takeLooseTies(s, reached)
		}
		b.relations = append(b.relations, b.relation(s, from, ties, loose))
		waiting = slices.DeleteFunc(waiting, func(other *query.Source) bool { return other == s })
	}
	b.filter = slices.DeleteFunc(b.filter, func(test *query.Expr) bool {
		own, other := b.equated(test, b.owner(test.Args[0]))
		return own != nil && same.find(b.place(own)) == same.find(b.place(other))
	})
	return reached
}

// takeLooseTies takes from the filter what ties s to the reached tables in some other way than by two known columns.
func (b *block) takeLooseTies(s *query.Source, reached []*query.Source) (ties []*query.Expr) {
	isUnreached := func(owner *query.Source) bool { return !slices.Contains(reached, owner) }
	b.filter = slices.DeleteFunc(b.filter, func(test *query.Expr) bool {
		owners := b.ownersOf([]*query.Expr{test})
		isTie := len(owners) > 1 && slices.Contains(owners, s) && !slices.ContainsFunc(owners, isUnreached)
		mayBeTie := equatesColumns(test) && slices.Contains(owners, nil) && len(reached) == len(b.sources)
		if (isTie || mayBeTie) && (test.Kind == query.Test || isEitherTie(test)) {
			ties = append(ties, test)
			return true
		}
		return false
	})
	return ties
}

// isEitherTie reports a choice of equalities between columns, such as a.id = b.sender OR a.id = b.receiver.
func isEitherTie(e *query.Expr) bool {
	isOther := func(branch *query.Expr) bool { return !equatesColumns(branch) }
	return e.Kind == query.Logic && e.Op == "or" && !slices.ContainsFunc(e.Args, isOther)
}

// nextJoin prefers a table that a reached one refers to, and goes on from the latest, so that a chain is told in
// one piece. from is nil if nothing ties the tables that are left.
func (b *block) nextJoin(reached, waiting []*query.Source) (next, from *query.Source) {
	next = waiting[0]
	for _, s := range slices.Backward(reached) {
		for _, test := range b.filter {
			own, other := b.equated(test, s)
			switch {
			case own == nil || !slices.Contains(waiting, b.owner(other)):
			case b.refersTo(own, other):
				return b.owner(other), s
			case from == nil:
				next = b.owner(other)
				from = s
			}
		}
	}
	return next, from
}

// takeTies parts the equalities between two tables from the other tests.
func (b *block) takeTies(tests []*query.Expr, s, from *query.Source) (ties, rest []*query.Expr) {
	for _, test := range tests {
		if own, other := b.equated(test, s); own != nil && b.owner(other) == from {
			ties = append(ties, &query.Expr{Kind: query.Test, Op: "=", Args: []*query.Expr{own, other}})
		} else {
			rest = append(rest, test)
		}
	}
	return ties, rest
}

// joinOn tells a join by its own conditions.
func (b *block) joinOn(s *query.Source, earlier []*query.Source) *node {
	var relation *node
	switch {
	case s.Natural:
		relation = rules.New("natural", b.introduce(s, false))
	case s.Using != nil && (len(earlier) > 1 || s.Nested != nil || earlier[0].Nested != nil):
		relation = rules.New("same", b.introduce(s, false), names(s.Using))
	default:
		tests := b.joinTests(s)
		var from *query.Source
		for _, test := range tests {
			if own, other := b.equated(test, s); own != nil && from == nil && slices.Contains(earlier, b.owner(other)) {
				from = b.owner(other)
			}
		}
		ties, rest := b.takeTies(tests, s, from)
		for _, tie := range ties {
			if s.Join == query.Left && canReorder(b.Sources) {
				b.joinedOn[s] = append(b.joinedOn[s], strings.ToLower(tie.Args[0].Name))
			}
		}
		relation = b.relation(s, from, ties, rest)
	}
	switch s.Join {
	case query.Left:
		return rules.New("optional", relation)
	case query.Right:
		return rules.New("kept", relation)
	}
	return relation
}

// relation tells how s is reached from an earlier table. Each tie has the column of s first.
func (b *block) relation(s, from *query.Source, ties, rest []*query.Expr) *node {
	possessive := func() *node {
		if from == b.subject && len(b.sources) == 2 {
			return rules.New("its")
		}
		return rules.New("thats", b.noun(from))
	}
	var shared []string
	for _, tie := range ties {
		if name := b.shortName(tie.Args[0]); strings.EqualFold(name, b.shortName(tie.Args[1])) {
			shared = append(shared, name)
		}
	}
	var relation *node
	switch {
	case ties == nil && rest == nil:
		return rules.New("every", b.introduce(s, false))
	case len(ties) == 1 && b.refersTo(ties[0].Args[1], ties[0].Args[0]):
		relation = rules.New("parent", possessive(), b.introduceParent(s, from))
	case len(ties) == 1 && b.refersTo(ties[0].Args[0], ties[0].Args[1]):
		relation = rules.New("children", possessive(), b.introduce(s, true))
	case ties != nil && len(shared) == len(ties) && len(b.sources) == 2:
		relation = rules.New("same", b.introduce(s, false), names(shared))
	case ties != nil && len(shared) == len(ties):
		relation = rules.New("same-as", b.introduce(s, false), names(shared), b.noun(from))
	case len(ties) == 1 && b.takeRole(s, ties[0]):
		unaliased := *s
		unaliased.NeedsAlias = false
		column := b.ofRow(b.value(ties[0].Args[1]), from)
		relation = rules.New("role", possessive(), b.noun(s), b.introduce(&unaliased, false), column)
	default:
		relation = rules.New("each", b.introduce(s, false))
	}
	b.links = append(b.links, link{from: from, to: s, kind: relation.Concept, ties: ties, hasRest: rest != nil})
	if relation.Concept == "each" {
		rest = slices.Concat(ties, rest)
	}
	if rest == nil {
		return relation
	}
	conditions := each(rest, b.condition)
	return narrowed(relation, conditions, each(conditions, func(c *node) *node { return b.withoutOwner(c, s) }))
}

// place is a column of a source.
type place struct {
	source *query.Source
	column string
}

func (b *block) place(e *query.Expr) place { return place{b.owner(e), strings.ToLower(e.Name)} }

// equalColumns holds the sets of columns that the joins make equal, as a union-find forest.
type equalColumns map[place]place

func (same equalColumns) find(p place) place {
	for {
		next, found := same[p]
		if !found {
			return p
		}
		p = next
	}
}

func (same equalColumns) add(a, b place) {
	a = same.find(a)
	b = same.find(b)
	if a != b {
		same[a] = b
	}
}
