package outline

import (
	"slices"

	"sqlgloss/explain/rules"
	"sqlgloss/sqlgraph/query"
)

// A table that a statement joins only to choose rows need not be told as a join. It is folded into conditions on the
// subject: "the orders whose customer's country is "FR"", "the customers that have at least one order". The block is
// then told as if it had one table, so it fits in a sentence, or in the place of a subquery.

// link is how a joined table is reached from an earlier one.
type link struct {
	from, to *query.Source
	kind     string        // the concept of its relation
	ties     []*query.Expr // each with the column of to first
	hasRest  bool          // the join has other conditions too
}

// clue is a test on one table, and its graph.
type clue struct {
	test  *query.Expr
	graph *node
}

// fold turns the joins into conditions, if that loses nothing.
func (b *block) fold() {
	if !b.canFold() {
		return
	}
	clues := make([]clue, len(b.filter))
	for i, test := range b.filter {
		clues[i] = clue{test, b.conditions[i]}
	}
	var folded []clue
	isRequired := func(l link) bool { return l.to.Join != query.Left }
	isOptional := func(l link) bool { return !isRequired(l) }
	switch {
	case b.absence >= 0:
		folded = b.onSubject(slices.Delete(slices.Clone(clues), b.absence, b.absence+1), nil)
		if folded != nil || len(clues) == 1 {
			lacking := rules.New("not-has", b.noun(b.subject), b.introduce(b.sources[1], false))
			folded = append(folded, clue{b.filter[b.absence], lacking})
		}
	case !slices.ContainsFunc(b.links, isOptional):
		folded = b.onSubject(clues, b.links)
	case !slices.ContainsFunc(b.links, isRequired) && len(clues) == 1 && b.ignoresRepeats():
		folded = b.eitherRelative(clues[0])
	}
	isRepeated := b.isMultiplied() && !b.ignoresRepeats()
	if folded == nil || isRepeated && !b.fitsSentence(folded) {
		return
	}
	b.isRepeated = isRepeated
	b.isFolded = true
	b.absence = -1
	b.relations = nil
	b.filter = nil
	b.conditions = nil
	for _, c := range folded {
		b.filter = append(b.filter, c.test)
		b.conditions = append(b.conditions, c.graph)
	}
}

// fitsSentence reports a read that is short enough to end in "once for each match". In steps, a join says that better.
func (b *block) fitsSentence(clues []clue) bool {
	const frameWords = 9
	rows := restricted(b.rowsOf(b.subject), graphsOf(clues))
	isPlain := b.outer == nil && b.Order == nil && b.Limit == nil && len(conditionList(graphsOf(clues))) < mostInSentence
	return isPlain && frameWords+len(flattened(b.Items))+rows.Words <= sentenceWords
}

func graphsOf(clues []clue) []*node { return each(clues, func(c clue) *node { return c.graph }) }

// canFold reports whether the other tables do nothing but decide which of the subject's rows count.
func (b *block) canFold() bool {
	isOdd := func(l link) bool {
		return l.ties == nil || l.hasRest || l.to.Table == "" || b.hasTwin(l.to) || l.to.Partitions != nil
	}
	if !b.isJoin() || len(b.links) != len(b.sources)-1 || !canReorder(b.Sources) || b.subject.Table == "" ||
		slices.ContainsFunc(b.links, isOdd) || b.verdict != depends || b.Lock.Mode != "" || b.targets[b.Block] != nil {
		return false
	}
	used := slices.Concat(b.Items, b.Group, []*query.Expr{b.Having})
	for _, key := range b.Order {
		used = append(used, key.Expr)
	}
	for _, a := range b.Sets {
		used = append(used, a.Column, a.Value)
	}
	isOther := func(s *query.Source) bool { return s != b.subject }
	if slices.ContainsFunc(b.ownersOf(used), isOther) || slices.ContainsFunc(b.changed(), isOther) ||
		slices.ContainsFunc(used, hasSubquery) {
		return false
	}
	computes := func(e *query.Expr) bool { return e.Has(query.Aggregate) }
	return !b.isMultiplied() || b.Group == nil && !slices.ContainsFunc(used, computes)
}

func (b *block) hasTwin(s *query.Source) bool {
	return slices.ContainsFunc(b.sources, func(other *query.Source) bool { return other != s && other.Table == s.Table })
}

// isMultiplied reports whether the joins can give a row of the subject more than once.
func (b *block) isMultiplied() bool {
	repeats := func(relation *node) bool { return relation.Concept != "parent" }
	return b.absence < 0 && slices.ContainsFunc(b.relations, repeats)
}

// ignoresRepeats reports whether it is all the same how often a row matches.
func (b *block) ignoresRepeats() bool {
	return b.Action != query.Select || b.Probe || b.Distinct || b.isSet[b.Block] && b.Limit == nil
}

// holder returns the one table of the block that a test is about, or nil.
func (b *block) holder(test *query.Expr) *query.Source {
	owners := slices.DeleteFunc(b.ownersOf([]*query.Expr{test}), func(s *query.Source) bool {
		return s != nil && !b.holds(s)
	})
	if test.Has(query.Subquery) {
		owners = append(owners, b.usedBy(test)...)
	}
	if len(owners) == 0 || slices.ContainsFunc(owners, func(s *query.Source) bool { return s != owners[0] }) {
		return nil
	}
	return owners[0]
}

// usedBy lists the tables of the block that the subqueries of a test refer to, with nil where that is not known.
func (b *block) usedBy(test *query.Expr) (used []*query.Source) {
	test.Walk(func(e *query.Expr) {
		inner := b.blocks[e.Block]
		if inner == nil {
			return
		}
		if inner.MayCorrelate && !inner.isPrefixed {
			used = append(used, nil)
		}
		for _, s := range inner.depends {
			if b.holds(s) {
				used = append(used, s)
			}
		}
	})
	return used
}

// onSubject tells some tests, and the links that lead to their tables, as conditions on the subject. It may be nil.
func (b *block) onSubject(clues []clue, links []link) []clue {
	if slices.ContainsFunc(clues, func(c clue) bool { return b.holder(c.test) == nil }) {
		return nil
	}
	folded, ok := b.about(b.subject, clues, links)
	if !ok {
		return nil
	}
	return folded
}

// about lists what must hold of a row of s: its own tests, then its parents', and last what it must have.
func (b *block) about(s *query.Source, clues []clue, links []link) (folded []clue, ok bool) {
	for _, c := range clues {
		if b.holder(c.test) == s {
			folded = append(folded, clue{c.test, b.ofRow(c.graph, s)})
		}
	}
	var owned []clue
	for _, l := range links {
		if l.from != s {
			continue
		}
		beyond, ok := b.about(l.to, clues, links)
		if !ok {
			return nil, false
		}
		if l.kind != "parent" {
			owned = append(owned, b.owning(l, beyond))
			continue
		}
		inherited, ok := b.throughParent(l, beyond)
		if !ok {
			return nil, false
		}
		folded = append(folded, inherited...)
	}
	return append(folded, owned...), true
}

// throughParent turns "country is "FR"" into "the customer's country is "FR"".
func (b *block) throughParent(l link, clues []clue) (inherited []clue, ok bool) {
	parent := b.noun(l.to)
	if clues == nil {
		return []clue{{l.ties[0], rules.New("present", rules.New("the", parent))}}, true
	}
	for _, c := range clues {
		if !isOwn(c.graph) || slices.ContainsFunc(c.graph.Args[1:], hasColumn) {
			return nil, false
		}
		owned := rules.New("kin", parent, withoutArticle(c.graph.Args[0]))
		inherited = append(inherited, clue{c.test, withFirst(c.graph, owned)})
	}
	return inherited, true
}

func hasColumn(n *node) bool { return n.Has("column") || n.Has("columns") }

// owning is "the customer has at least one order whose total is above 5".
func (b *block) owning(l link, clues []clue) clue {
	var conditions []*node
	var tests []*query.Expr
	if l.kind != "children" {
		for _, tie := range l.ties {
			other := rules.New("kin", b.noun(l.from), b.ofRow(b.value(tie.Args[1]), l.from))
			conditions = append(conditions, rules.New("is", b.ofRow(b.value(tie.Args[0]), l.to), rules.New("equal", other)))
		}
	}
	for _, c := range clues {
		conditions = append(conditions, c.graph)
		tests = append(tests, c.test)
	}
	if tests == nil {
		tests = l.ties
	}
	return clue{query.Conjunction(tests), possession("has", b.noun(l.from), b.introduce(l.to, false), conditions)}
}

// possession says that a row has, or lacks, another that meets some conditions.
func possession(concept string, owner, row *node, conditions []*node) *node {
	n := rules.New(concept, owner, restricted(row, conditions))
	if len(conditions) > 0 {
		n.Heading = rules.New(concept+"-these", owner, row)
		n.Members = conditions
	}
	return n
}

// eitherRelative folds a search over left joins, as in "a.name = 1 OR b.name = 1". Each branch needs only the joins
// that lead to its own table.
func (b *block) eitherRelative(either clue) []clue {
	if either.test.Kind != query.Logic || either.test.Op != "or" || len(either.graph.Args) != len(either.test.Args) {
		return nil
	}
	var branches []*node
	for i, test := range either.test.Args {
		s := b.holder(test)
		if s == nil || s != b.subject && !query.NeedsRow(test, []*query.Source{s}) {
			return nil
		}
		folded := b.onSubject([]clue{{test, unbracketed(either.graph.Args[i])}}, b.linksTo(s))
		if folded == nil {
			return nil
		}
		branches = append(branches, allOf(graphsOf(folded)))
	}
	return []clue{{either.test, connect("any", branches)}}
}

// linksTo lists the links between the subject and s.
func (b *block) linksTo(s *query.Source) (path []link) {
	for _, l := range slices.Backward(b.links) {
		if l.to == s {
			path = append(path, l)
			s = l.from
		}
	}
	return path
}

// ofRow drops the noun of s wherever a graph has it before a column.
func (b *block) ofRow(n *node, s *query.Source) *node {
	switch {
	case n.Concept == "own":
		return b.withoutOwner(n, s)
	case n.Concept == "happened" && n.Args[0].Text == b.noun(s).Text:
		return rules.New("is", n.Args[1], n.Args[2])
	case !n.Has("own") && !n.Has("happened"):
		return n
	}
	return mapped(n, func(arg *node) *node { return b.ofRow(arg, s) })
}

// membership tells "x IN (SELECT ..)" by what it says of the row, or returns nil. It is only for a test that a row
// must pass, where a missing value is as good as no match.
func (b *block) membership(test *query.Expr) []*node {
	if test.Op != query.In || test.Not || test.Args[0].Kind != query.Column || test.Args[1].Kind != query.Subquery {
		return nil
	}
	own := test.Args[0]
	s := b.owner(own)
	q := test.Args[1].Block
	b.isSet[q] = true
	inner := b.block(q, b)
	if !b.holds(s) || s.Table == "" || !inner.onlyFilters() || len(q.Items) != 1 || inner.isInDoubt() {
		return nil
	}
	item := q.Items[0]
	if item.Kind != query.Column || inner.owner(item) != inner.subject || inner.owner(own) != s ||
		inner.subject.Table == "" {
		return nil
	}
	isSameTable := inner.subject.Table == s.Table && inner.subject.Schema == s.Schema && inner.subject.Partitions == nil
	switch {
	case isSameTable && fold(own.Name) == "id" && fold(item.Name) == "id" && !b.isJoin() && inner.depends == nil:
		return inner.conditions
	case !isSameTable && inner.refersTo(item, own):
		return []*node{possession("has", b.noun(s), inner.introduce(inner.subject, false), inner.conditions)}
	}
	return nil
}

// isInDoubt reports a subquery that compares a column which may be the enclosing row's.
func (b *block) isInDoubt() bool { return b.MayCorrelate && !b.isPrefixed }

// ownerRow finds the test by which the subject's rows are the children of an enclosing block's row.
func (b *block) ownerRow() (at int, owner *query.Source) {
	for i, test := range b.filter {
		own, other := b.equated(test, b.subject)
		if own != nil && b.outer != nil && b.outer.holds(b.owner(other)) && b.refersTo(own, other) {
			return i, b.owner(other)
		}
	}
	return -1, nil
}

// conditionsBut lists the conditions without one of them.
func (b *block) conditionsBut(at int) []*node {
	return slices.Delete(slices.Clone(b.conditions), at, at+1)
}
