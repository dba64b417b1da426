package followup

import (
	"slices"
	"strconv"

	"sqlgloss/nl2sql/grammar"
)

// How the conditions of a probe join those of the last query.

// narrow gives q the conditions and the joins of next.
func (c *context) narrow(q, next *grammar.Query, how manner) {
	// "Which have orders" follows "which have none".
	q.Where = without(q.Where, func(old *grammar.Expr) bool {
		return old.Op == grammar.None && old.Query.Where == nil && slices.Contains(next.Tables, old.Ref.Table)
	})
	q.Where = conjoin(q.Where, next.Where, how)
	for _, table := range next.Tables {
		if !slices.Contains(q.Tables, table) {
			q.Tables = append(q.Tables, table)
		}
	}
	for _, test := range next.Where.Conjuncts() {
		// A join with a table in which the rows must have nothing would leave none.
		q.Tables = slices.DeleteFunc(q.Tables, func(table int) bool { return wantsNoneOf(test, table) })
	}
	for _, key := range next.Keys {
		if !slices.Contains(q.Keys, key) {
			q.Keys = append(q.Keys, key)
		}
	}
}

// conjoin joins two conditions. A new test takes the place of an old one of the
// same thing, unless they bound it from both sides. "Also" widens and does not narrow.
func conjoin(old, added *grammar.Expr, how manner) *grammar.Expr {
	switch {
	case added == nil:
		return old
	case old == nil && how == adding:
		return nil
	}
	tests := slices.Clone(old.Conjuncts())
	for _, test := range added.Conjuncts() {
		at := slices.IndexFunc(tests, func(other *grammar.Expr) bool { return isRival(other, test, how) })
		switch {
		case at < 0 && how == adding:
			return &grammar.Expr{Op: grammar.Or, Args: []*grammar.Expr{old, added}}
		case at < 0:
			tests = append(tests, test)
		case how != adding:
			tests[at] = test
		case test.Op == grammar.Equal && tests[at].Op == grammar.Equal && !test.Negated && !tests[at].Negated:
			tests[at].Args = append(tests[at].Args, test.Args[1:]...)
		default:
			tests[at] = &grammar.Expr{Op: grammar.Or, Args: []*grammar.Expr{tests[at], test}}
		}
	}
	return grammar.Conjunction(tests...)
}

// contradicts reports whether two conditions want different values of one column.
func contradicts(old, added *grammar.Expr) bool {
	return slices.ContainsFunc(added.Conjuncts(), func(test *grammar.Expr) bool {
		return test.Op == grammar.Equal && slices.ContainsFunc(old.Conjuncts(), func(other *grammar.Expr) bool {
			return isRival(other, test, unsaid)
		})
	})
}

func isRival(old, test *grammar.Expr, how manner) bool {
	if isRelated := old.Op == grammar.Some || old.Op == grammar.None; isRelated {
		return old.Ref == test.Ref && test.Query != nil && (how == swapping || old.Op != test.Op && old.Query.Where == nil)
	}
	if !old.Op.IsComparison() || !test.Op.IsComparison() || !grammar.Same(old.Args[0], test.Args[0]) {
		return false
	}
	isRepeated := old.Op == test.Op && old.Negated == test.Negated
	canBothHold := old.Op == grammar.NotEqual || old.Op == grammar.Contains || old.Negated && len(old.Args) > 1
	opposite := negation(old)
	isOfOneValue := len(old.Args) == 1 || len(old.Args) == 2 && old.Op == grammar.Equal
	isReversed := isOfOneValue && opposite.Op == test.Op && opposite.Negated == test.Negated && how != excluding
	return how == swapping || how == adding || isRepeated && !canBothHold || isReversed
}

// leavesNothing reports whether the probe has a bound that no number meets along with an old one: under 30, over 40.
func (c *context) leavesNothing(old *grammar.Expr, p *probe) bool {
	oldWay, oldBound := boundOf(old, c.Tokens, 0)
	return slices.ContainsFunc(p.query.Where.Conjuncts(), func(test *grammar.Expr) bool {
		way, bound := boundOf(test, p.Tokens, p.offset)
		return way*oldWay < 0 && way*bound >= way*oldBound && grammar.Same(old.Args[0], test.Args[0])
	})
}

// boundOf returns the number that a test has as a lower bound, where way is 1, or an upper one, where it is -1.
func boundOf(test *grammar.Expr, tokens []token, offset int) (way, bound float64) {
	switch test.Op {
	case grammar.Greater, grammar.GreaterEqual:
		way = 1
	case grammar.Less, grammar.LessEqual:
		way = -1
	}
	if way == 0 || test.Negated || test.Args[1].Op != grammar.Value {
		return 0, 0
	}
	bound, err := strconv.ParseFloat(tokens[test.Args[1].Span.First-offset].Number, 64)
	if err != nil {
		return 0, 0
	}
	return way, bound
}

// exclude takes out of q the rows that the probe picks.
func (c *context) exclude(q *grammar.Query, p *probe, _ *fragment) bool {
	c.useOwnDate(p)
	next := p.query
	next.Where = negation(next.Where)
	if next.Where == nil || next.Next != nil || next.Having != nil || next.Limit != nil {
		return false
	}
	// A row may have many rows in another table, and one that differs does not make up for one that matches.
	for _, table := range tablesOf(next.Where) {
		if next.Where.Query == nil && !slices.Contains(q.Reads(), table) && !c.belongsTo(c.facts(), table) {
			return false
		}
	}
	c.narrow(q, next, excluding)
	return true
}

// belongsTo reports whether each row of a table has a key to a row of another.
func (c *context) belongsTo(child, parent int) bool {
	return slices.ContainsFunc(c.Index.Touching(child), func(i int) bool {
		edge := c.Index.Edges[i]
		return edge.Child == child && edge.Parent == parent
	})
}

var opposites = [][2]grammar.Symbol{
	{grammar.Equal, grammar.NotEqual}, {grammar.Less, grammar.GreaterEqual}, {grammar.Greater, grammar.LessEqual},
	{grammar.IsTrue, grammar.IsFalse}, {grammar.Some, grammar.None},
}

// negation returns the opposite of one test, or nil for any other condition.
func negation(test *grammar.Expr) *grammar.Expr {
	if test == nil || !test.Op.IsComparison() && test.Query == nil {
		return nil
	}
	other := *test
	for _, pair := range opposites {
		if i := slices.Index(pair[:], test.Op); i >= 0 && !test.Negated {
			other.Op = pair[1-i]
			return &other
		}
	}
	other.Negated = !test.Negated
	return &other
}

// without returns a condition less some of its tests.
func without(condition *grammar.Expr, isGone func(test *grammar.Expr) bool) *grammar.Expr {
	return grammar.Conjunction(slices.DeleteFunc(slices.Clone(condition.Conjuncts()), isGone)...)
}

func wantsNoneOf(test *grammar.Expr, table int) bool {
	if test.Op == grammar.In && test.Negated && test.Args[1].Query != nil {
		return slices.Contains(tablesOf(test.Args[1].Query.Select...), table)
	}
	return test.Op == grammar.None && test.Ref.Table == table
}
