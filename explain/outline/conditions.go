package outline

import (
	"slices"
	"strings"

	"sqlgloss/explain/prose"
	"sqlgloss/explain/rules"
	"sqlgloss/sqlgraph/query"
)

// mostInSentence is the most conditions that are told without a list.
const mostInSentence = 3

// verdict is what a filter does to every row alike.
type verdict int

const (
	depends verdict = iota
	keepsAll
	keepsNone
)

func verdictOf(e *query.Expr) verdict {
	if e.Kind == query.Test {
		switch truth, known := e.Truth(); {
		case !known:
			return depends
		case truth:
			return keepsAll
		}
		return keepsNone
	}
	seen := map[verdict]bool{}
	for _, part := range e.Args {
		seen[verdictOf(part)] = true
	}
	switch {
	case e.Op == "and" && seen[keepsNone], e.Op == "not" && seen[keepsAll]:
		return keepsNone
	case e.Op == "or" && seen[keepsAll], e.Op == "not" && seen[keepsNone]:
		return keepsAll
	case e.Op == "xor" || len(seen) > 1:
		return depends
	case seen[keepsAll]:
		return keepsAll
	case seen[keepsNone]:
		return keepsNone
	}
	return depends
}

func (b *block) readFilter() {
	if len(b.filter) > 0 {
		b.verdict = verdictOf(&query.Expr{Kind: query.Logic, Op: "and", Args: b.filter})
	}
	var filter []*query.Expr
	for _, test := range b.filter {
		for _, condition := range b.requirement(test) {
			filter = append(filter, test)
			b.conditions = append(b.conditions, condition)
		}
	}
	b.filter = filter
	if b.hasOptionalRelative() {
		b.absence = slices.IndexFunc(b.conditions, func(c *node) bool { return c.Concept == "unmatched" })
	}
	if b.absence >= 0 {
		b.conditions[b.absence] = rules.New("not-has", b.noun(b.subject), b.noun(b.sources[1]))
	}
}

// requirement tells a test that each row must pass, as one condition or several.
func (b *block) requirement(e *query.Expr) []*node {
	if conditions := b.membership(e); conditions != nil {
		return conditions
	}
	if e.Op == query.Exists {
		return []*node{b.existence(e, true)}
	}
	if e.Op == query.IsNull && !e.Not && e.Args[0].Kind == query.Column {
		// The column must be the id or one of the join's, as any other could be NULL in a match.
		at := b.place(e.Args[0])
		joinedOn := b.joinedOn[at.source]
		isID := joinedOn != nil && at.source.Table != "" && at.column == "id"
		if isID || slices.Contains(joinedOn, at.column) {
			return []*node{rules.New("unmatched", b.noun(at.source))}
		}
	}
	return []*node{b.condition(e)}
}

// isInert reports whether the block only reads columns, so that nothing is lost by telling just its verdict.
func (b *block) isInert() bool {
	inert := true
	b.Walk(func(e *query.Expr) {
		inert = inert && e.Kind != query.Function && e.Kind != query.Subquery && e.Kind != query.Variable
	})
	return inert
}

func isLogic(n *node) bool { return n.Concept == "all" || n.Concept == "any" }

// connect joins conditions, with brackets round each that has a conjunction of its own.
func connect(concept string, parts []*node) *node {
	if len(parts) == 1 {
		return parts[0]
	}
	parts = slices.Clone(parts)
	for i, part := range parts {
		isShared := len(part.Args) > 0 && part.Args[0].Has("columns")
		if isLogic(part) || isShared && (part.Concept == "is") == strings.HasPrefix(concept, "all") {
			parts[i] = bracket(part)
		}
	}
	return join(concept, parts)
}

func allOf(parts []*node) *node { return connect("all", parts) }

// condition is a test, or a combination of them, as a clause.
func (b *block) condition(e *query.Expr) *node {
	if e.Kind == query.Test {
		return b.remarked(e, b.test(e))
	}
	parts := each(e.Args, b.condition)
	switch {
	case e.Op == "not":
		return rules.New("false-that", parts[0])
	case e.Op == "and":
		return allOf(parts)
	case e.Op == "or":
		return connect("any", parts)
	case len(parts) == 2:
		return rules.New("one-holds", connect("commas", parts))
	}
	return rules.New("odd-hold", connect("commas", parts))
}

// remarked adds what a reader would not expect of a test.
func (b *block) remarked(e *query.Expr, test *node) *node {
	switch outcome := verdictOf(e); {
	case outcome == keepsAll:
		return rules.New("always", test)
	case outcome == keepsNone, prose.NeverHolds(e) && e.Op == query.In:
		return rules.New("never", test)
	case prose.NeverHolds(e):
		return rules.New("undecided", test)
	case prose.ListsNull(e):
		return rules.New("lists-null", test)
	}
	return test
}

func negated(e *query.Expr, concept string) string {
	if e.Not {
		return "not-" + concept
	}
	return concept
}

// side is one side of a test. A long one gets a name.
func (b *block) side(e *query.Expr) *node {
	n := b.member(e)
	if n.Words > valueWords && !n.IsLeaf() {
		return b.define(n)
	}
	return n
}

func (b *block) test(e *query.Expr) *node {
	left := e.Args[0]
	if e.Op == query.Exists {
		return b.existence(e, false)
	}
	clause, isClause := strings.CutPrefix(prose.Template(left), "whether ")
	if isClause && e.Op == query.Nonzero && left.Kind == query.Function {
		if e.Not {
			return rules.New("false-that", template(clause, b.operands(left)))
		}
		return template(clause, b.operands(left))
	}
	subject := closed(b.side(left))
	switch e.Op {
	case query.IsNull, query.IsTrue, query.IsFalse, query.Nonzero:
		return rules.New(negated(e, e.Op), subject)
	case query.Starts, query.Ends, query.Contains, query.Like, query.Regexp:
		pattern := b.side(e.Args[1])
		if e.Name != "" {
			pattern = rules.New("escaped", pattern, label(prose.Name(e.Name)))
		}
		return rules.New(negated(e, e.Op), subject, pattern)
	}
	bound := b.bound(e)
	if subject.Words+bound.Words > sentenceWords && !subject.IsLeaf() {
		subject = b.define(subject)
	}
	switch {
	case left.Kind == query.List && left.Op == "and" && len(left.Args) == 2:
		return rules.New("both", subject, bound)
	case left.Kind == query.List && left.Op == "and":
		return rules.New("all-are", subject, bound)
	case subject.Concept == "own" && bound.Scale == rules.Time && prose.IsParticiple(subject.Args[1].Text):
		return rules.New("happened", subject.Args[0], subject.Args[1], bound)
	}
	return rules.New("is", subject, bound)
}

// bound is what follows "is".
func (b *block) bound(e *query.Expr) *node {
	right := e.Args[1]
	if e.Op == query.In && right.Kind == query.Subquery {
		b.isSet[right.Block] = true
		values := b.subquery(right)
		if values.Concept == "of-rows" && len(values.Args[0].Args) == 1 && isDefinite(values.Args[0]) {
			values = rules.New("values-of", values.Args[0].Args[0], values.Args[1])
		}
		if values.Concept == "values-of" && !e.Not {
			return rules.New("one-of", values.Args[0], withoutAll(values.Args[1]))
		}
		return rules.New(negated(e, "in"), values)
	}
	value := b.side(right)
	isStated := right.Kind == query.List || isGiven(right) && !prose.NeverHolds(e)
	switch {
	case e.Op == query.Between:
		return rules.New(negated(e, e.Op), closed(value), b.side(e.Args[2]))
	case e.Op == "<=>":
		return rules.New(negated(e, e.Op), value)
	case e.Op != "=" && e.Op != query.In:
		return about(e.Args[0], prose.ComparesTimes(e), rules.New(e.Op, value))
	case isStated && e.Not && right.Kind == query.List && isGiven(right):
		return rules.New("none-of", plain(&query.Expr{Kind: query.List, Op: "and", Args: right.Args}))
	case isStated && e.Not:
		return rules.New("not", value)
	case isStated:
		return value
	case e.Not:
		return rules.New("unequal", value)
	}
	return rules.New("equal", value)
}

// withoutAll turns "all users" into "the users".
func withoutAll(rows *node) *node {
	if rows.Concept == "all-rows" {
		return rules.New("the", rows.Args[0])
	}
	return rows
}

// isOwn reports whether a test starts with a column of the row itself, so that it can follow "whose".
func isOwn(test *node) bool {
	switch test.Concept {
	case "never", "always", "undecided", "lists-null":
		return false
	}
	return !isLogic(test) && len(test.Args) > 0 && rules.Forms(test)[0].Parts[0] == rules.Operand &&
		(isColumn(test.Args[0]) || test.Args[0].Concept == "kin" || test.Concept == "present")
}

// withoutArticle makes "the customer's name" fit to follow "whose".
func withoutArticle(n *node) *node {
	switch n.Concept {
	case "kin":
		return rules.New("kin-bare", n.Args...)
	case "the":
		return n.Args[0]
	}
	return n
}

// withFirst is a test with another subject.
func withFirst(test, subject *node) *node {
	if subject == test.Args[0] {
		return test
	}
	changed := rules.New(test.Concept, append([]*node{subject}, test.Args[1:]...)...)
	changed.Restates = test
	return changed
}

// relativeClauses holds the concepts for "that has" and for "that have".
var relativeClauses = map[string][2]string{"has": {"has-one", "having-one"}, "not-has": {"has-none", "having-none"}}

// possessing is restricted where the last condition is that the row has another, or has none. It may be nil.
func possessing(noun *node, conditions []*node) *node {
	last := conditions[len(conditions)-1]
	rest := conditions[:len(conditions)-1]
	concepts, found := relativeClauses[last.Concept]
	if !found || noun.Concept == reference ||
		slices.ContainsFunc(rest, func(c *node) bool { return !isOwn(c) || isOpen(c) }) {
		return nil
	}
	concept := concepts[1]
	if noun.Concept == "noun" || noun.Concept == "row-of" {
		concept = concepts[0]
	}
	if len(rest) > 0 {
		noun = rules.New("also", restricted(noun, rest))
	}
	phrase := rules.New(concept, noun, last.Args[1])
	phrase.Restates = last
	return phrase
}

// restricted narrows a noun by conditions: "customers whose a is 1 and whose b is 2".
func restricted(noun *node, conditions []*node) *node {
	if len(conditions) == 0 {
		return noun
	}
	if phrase := possessing(noun, conditions); phrase != nil {
		return phrase
	}
	tests, conjunction := conditions, "all-whose"
	if len(conditions) == 1 && conditions[0].Concept == "any" {
		tests, conjunction = conditions[0].Args, "any-whose"
	}
	isOther := func(test *node) bool { return !isOwn(test) || len(tests) > 1 && test.Has("columns") }
	if slices.ContainsFunc(tests, isOther) {
		return rules.New("where", noun, allOf(conditions))
	}
	tests = each(tests, func(test *node) *node { return withFirst(test, withoutArticle(test.Args[0])) })
	return rules.New("whose", noun, join(conjunction, tests))
}

// narrowed is restricted for a table of a join. bare holds the conditions without that table's noun, and
// "whose" is true only if each of them had it.
func narrowed(noun *node, conditions, bare []*node) *node {
	for i := range conditions {
		if conditions[i] == bare[i] {
			return rules.New("where", noun, allOf(conditions))
		}
	}
	return restricted(noun, bare)
}

// conditionList gives each condition a line, and its parts lines of their own where it is long or nested.
func conditionList(conditions []*node) (list []step) {
	for _, c := range conditions {
		c = unbracketed(c)
		isNested := slices.ContainsFunc(c.Args, func(part *node) bool { return isLogic(unbracketed(part)) })
		switch isLong := c.Words > inlineWords || len(c.Args) > mostInSentence; {
		case c.Heading != nil && (isLong || len(c.Members) >= mostInSentence):
			list = append(list, step{c.Heading, conditionList(c.Members)})
		case c.Concept == "any" && (isLong || isNested):
			list = append(list, step{rules.New("any-holds"), conditionList(c.Args)})
		case c.Concept == "all" && (isLong || isNested):
			list = append(list, step{rules.New("all-hold"), conditionList(c.Args)})
		case c.Concept == "false-that" && isLong:
			list = append(list, step{rules.New("not-holds"), conditionList(c.Args)})
		default:
			list = append(list, step{graph: c})
		}
	}
	return list
}

// keeping is the step that applies conditions.
func keeping(concept string, conditions []*node) step {
	list := conditionList(conditions)
	if len(list) == 1 && list[0].list == nil {
		return say(concept, list[0].graph)
	}
	if len(list) == 1 && list[0].graph.Concept == "any-holds" {
		return step{rules.New(concept + "-any"), list[0].list}
	}
	return step{rules.New(concept + "-these"), list}
}
