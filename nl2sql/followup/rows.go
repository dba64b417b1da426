package followup

import (
	"regexp"
	"slices"
	"strings"

	"sqlgloss/nl2sql/grammar"
	"sqlgloss/nl2sql/question"
)

// The edits here change which rows or groups are kept, and need no network.

var besideThreshold = strings.Fields("the those these them ones that who which with of a " +
	"have has had is are show me list")

// planThreshold reads "only those over 500", where each group has one figure.
func planThreshold(c *context, f *fragment) *Edit {
	figures := figuresOf(c.query)
	if c.query.Group == nil || len(figures) != 1 || c.query.Limit != nil || f.manner == adding || f.manner == swapping {
		return nil
	}
	op, next := f.withoutComparison(f.text)
	number := next.number()
	if op == grammar.End || number < 0 || inTime.MatchString(f.text) {
		return nil
	}
	// "Those with a price over 10" may speak of the rows that are averaged. "Months over 80 kg" does not.
	namesGroup := slices.ContainsFunc(indexes(next.Tokens), func(i int) bool { return c.namesGroup(next, i) })
	figure := &grammar.Query{Select: figures}
	isUsed := func(i int) bool {
		mayNameFigure := namesGroup || i > number
		return c.namesGroup(next, i) || mayNameFigure && namesPartOf(next.Links, i, figure)
	}
	if !next.saysOnly(at(number), besideThreshold, isUsed) {
		return nil
	}
	return byRule(otherValue, next, func(q *grammar.Query, p *probe) bool {
		test := &grammar.Expr{Op: op, Args: []*grammar.Expr{figuresOf(q)[0], p.value(at(number))}}
		if f.manner == excluding {
			test = negation(test)
		}
		q.Having = conjoin(q.Having, test, narrowing)
		return true
	})
}

var inTime = words(`before|after`)

func indexes(tokens []token) []int {
	all := make([]int, len(tokens))
	for i := range all {
		all[i] = i
	}
	return all
}

var (
	rest = whole(`(?:` + show + ` )?(?:all )?the (?:rest|others|(?:other|remaining) ones)(?: of ` + them + `)?`)
	// others speaks of the rows that the last query left out, within a longer question.
	others = regexp.MustCompile(`(?i)\b(?:(?:all|the) (?:other|remaining) (\w+)|` +
		`(?:except|other than|besides) ` + them + `)$`)
)

var ofTwoTurns = regexp.MustCompile(`(?i)\b(?:either(?: one)?(?: of ` + them + `)?$|` +
	`the (?:former|latter)(?:$| (?:but|and) ))`)

// asksForOthers reports words for other rows than those of the last answer: "all other books", "in either one".
func (c *context) asksForOthers(f *fragment) bool {
	if ofTwoTurns.MatchString(f.text) && !f.hasValue() {
		return true
	}
	groups := others.FindStringSubmatch(f.text)
	if groups == nil || f.hasValue() || f.hasJoiner(len(f.Tokens)-shortFragment) {
		return false
	}
	return groups[1] == "" || c.Mentions(strings.ToLower(groups[1]))
}

// planRest reads "and the rest?", after a question with one condition on its own rows.
func planRest(c *context, f *fragment) *Edit {
	if c.asksForOthers(f) && !rest.MatchString(f.text) {
		return unfit(f)
	}
	if !rest.MatchString(f.text) {
		return nil
	}
	return byRule(otherValue, f.sentence, func(q *grammar.Query, _ *probe) bool {
		q.Where = negation(q.Where)
		if q.Where == nil || q.Limit != nil || q.Having != nil {
			return false
		}
		return q.Where.Query != nil || slices.Equal(tablesOf(q.Where), []int{c.facts()})
	})
}

var lifting = whole(`(?:back to |for |in |across |over )?(?:all|any|every) (\w+(?: \w+)?)|` +
	`(?:whatever|regardless of|no matter)(?: the)? (\w+(?: \w+)?)`)

// lifted returns the tests of a query that "all years" or "any status" takes away.
func (c *context) lifted(q *grammar.Query, f *fragment) (tests []*grammar.Expr) {
	groups := lifting.FindStringSubmatch(f.text)
	if groups == nil || f.manner == excluding {
		return nil
	}
	name := read(c.Index, groups[1]+groups[2])
	for _, test := range q.Where.Conjuncts() {
		if !test.Op.IsComparison() {
			continue
		}
		value := test.Args[len(test.Args)-1]
		isOfTime := value.Op == grammar.Value && c.Tokens[value.Span.First].Period != nil
		namesSubject := func(i int) bool { return namesExpr(name.Links, i, test.Args[0]) && !name.isTable(i) }
		if isOfTime && anyTime.MatchString(name.text) || name.saysOnly(noSpan, nil, namesSubject) {
			tests = append(tests, test)
		}
	}
	return tests
}

var anyTime = whole(`time|years?|dates?`)

// planLifting takes a condition away.
func planLifting(c *context, f *fragment) *Edit {
	if c.lifted(c.query, f) == nil {
		return nil
	}
	return byRule(otherValue, f.sentence, func(q *grammar.Query, _ *probe) bool {
		gone := c.lifted(q, f)
		q.Where = without(q.Where, func(test *grammar.Expr) bool { return slices.Contains(gone, test) })
		return true
	})
}

// picked returns a test for the rows or groups that the last query's limit or HAVING picks, or nil if no one column
// tells them apart. More can then be asked of them, which in the query itself would come before the limit.
func (c *context) picked() *grammar.Expr {
	inner := c.query.Clone()
	table := c.rows()
	var key *grammar.Expr
	switch {
	case len(inner.Group) > 1, inner.Each != nil, inner.Distinct:
		return nil
	case len(inner.Group) == 1 && inner.Group[0].Op != grammar.Table:
		key = c.query.Clone().Group[0]
	case len(inner.Group) == 1:
		table = inner.Group[0].Ref.Table
	}
	if identity := c.Index.Identity(table); key == nil && len(identity) == 1 {
		key = &grammar.Expr{Op: grammar.Column, Ref: ref{Table: table, Column: identity[0]}}
	}
	if key == nil || key.Op != grammar.Column {
		return nil
	}
	shown := *key
	before := inner.Select
	inner.Select = []*grammar.Expr{&shown}
	keepJoins(inner, before)
	op := grammar.In
	if inner.Limit != nil && inner.Limit.Op == grammar.One {
		op = grammar.Equal
	}
	return &grammar.Expr{Op: op, Args: []*grammar.Expr{key, {Op: grammar.Subquery, Query: inner}}}
}

// pin turns a copy of the last query into a plain list of the rows that it picks, and reports whether it could.
func (c *context) pin(q *grammar.Query) bool {
	test := c.picked()
	if test == nil {
		return false
	}
	order := slices.DeleteFunc(q.Order, func(s grammar.Sort) bool { return isFigure(s.By) })
	*q = grammar.Query{Select: plainOf(q), Where: test, Order: order}
	return true
}

// planLimit reads "make it 6", after a question for the first few.
func planLimit(c *context, f *fragment) *Edit {
	if c.query.Limit == nil || len(f.Tokens) != 1 || f.Tokens[0].Kind != question.Number || f.Tokens[0].Period != nil {
		return nil
	}
	if len(testsOf(c.query, func(test *grammar.Expr) bool { return c.isRivalOf(test, f.sentence, at(0)) })) > 0 {
		return unfit(f) // it could be either number
	}
	return byRule(otherValue, f.sentence, func(q *grammar.Query, p *probe) bool {
		q.Limit = p.value(at(0))
		return true
	})
}
