package render

import (
	"fmt"
	"strings"

	"sqlgloss/nl2sql/grammar"
	"sqlgloss/nl2sql/schema"
)

// bandedBy returns what a band's first test compares.
func bandedBy(band *grammar.Expr) *grammar.Expr {
	test := band.Args[0]
	for !test.Op.IsComparison() && test.Args != nil {
		test = test.Args[0]
	}
	if test.Args == nil {
		return test
	}
	return test.Args[0]
}

var boundLabels = map[grammar.Symbol]string{
	grammar.Equal:        "%s",
	grammar.Less:         "under %s",
	grammar.LessEqual:    "up to %s",
	grammar.Greater:      "over %s",
	grammar.GreaterEqual: "%s or more",
	grammar.Between:      "%s to %s",
}

// band labels a row with the first of the tests that it passes.
func (b *block) band(e *grammar.Expr) string {
	if e.Args[0].Op != grammar.Or {
		return b.fail("there must be two bands or more")
	}
	text := "CASE"
	for _, test := range e.Args[0].Args {
		var labels []string
		for _, bound := range test.Conjuncts() {
			label := boundLabels[bound.Op]
			if label == "" || bound.Negated || len(bound.Args) != 1+len(bound.Op.Operands()) ||
				!grammar.Same(bound.Args[0], bandedBy(e)) {
				return b.fail("bands must be ranges of one value")
			}
			var ends []any
			for _, end := range bound.Args[1:] {
				ends = append(ends, b.expr(end))
			}
			labels = append(labels, fmt.Sprintf(label, ends...))
		}
		text += " WHEN " + b.condition(test) + " THEN " + Quote(strings.Join(labels, ", "))
	}
	return text + " END"
}

// keepWithinBands leaves out the rows that are in none of the bands that the block groups by.
func (b *block) keepWithinBands(s *selection) {
	for _, group := range b.q.Group {
		if group.Op != grammar.Band {
			continue
		}
		if s.where != "" {
			s.where = "(" + s.where + ") AND "
		}
		s.where += "(" + b.condition(group.Args[0]) + ")"
	}
}

// tally counts the rows of a subquery by their value, as in "customers by their number of orders".
func (b *block) tally(values *grammar.Query, p purpose) *selection {
	if p != forReading || len(values.Group) != 1 {
		b.fail("a tally can only be shown, and is of one value for each group")
		return &selection{}
	}
	counted := output{"COUNT(*)", "number_of_" + b.heading(values.Group[0])}
	return &selection{
		columns: []output{{"value", unusedHeading(b.heading(values.Select[0]), []output{counted})}, counted},
		from:    "(" + b.query(values, forDeriving) + ") AS found",
		group:   []string{"value"},
		order:   []string{"value"},
	}
}

// peerAverage averages a column over all rows of its table that share this row's value of another column.
func (b *block) peerAverage(e *grammar.Expr) string {
	value, shared := e.Args[0], e.Args[1]
	isStored := func(e *grammar.Expr) bool { return e.Op == grammar.Column && b.Column(e.Ref).Formula == "" }
	if !isStored(value) || !isStored(shared) || b.sourceOf(value) != b.sourceOf(shared) || value.Ref == shared.Ref ||
		b.derived != nil {
		return b.fail("an average of peers needs two columns of one table")
	}
	b.expectQuantity(value)
	own := b.sourceOf(value)
	peer := Name(own.name + "_peer")
	key := Name(b.Column(shared.Ref).Name)
	alike := fmt.Sprintf("%[1]s.%[2]s = %[3]s.%[2]s", peer, key, Name(own.name))
	for _, test := range b.q.Where.Conjuncts() {
		if b.isSaidTwice(test) && b.sourceOf(test.Args[0]) == own {
			alike += fmt.Sprintf(" AND %[1]s.%[2]s = %[3]s.%[2]s", peer, Name(b.Column(test.Args[0].Ref).Name), Name(own.name))
		}
	}
	for _, mark := range b.Undeleted {
		if mark.Table == own.table {
			alike += fmt.Sprintf(" AND %[1]s.%[2]s <=> %[3]s.%[2]s", peer, Name(b.Column(mark).Name), Name(own.name))
		}
	}
	return fmt.Sprintf("(SELECT AVG(%[1]s.%[2]s) FROM %[3]s AS %[1]s WHERE %[4]s)",
		peer, Name(b.Column(value.Ref).Name), Name(b.Tables[own.table].Name), alike)
}

// isSaidTwice reports a test for a value that the question gives for the peers too:
// "paid bills above their customer's average paid bill".
func (b *block) isSaidTwice(test *grammar.Expr) bool {
	if test.Op != grammar.Equal || test.Negated || len(test.Args) != 2 || test.Args[1].Op != grammar.Value ||
		test.Args[0].Op != grammar.Column || b.Column(test.Args[0].Ref).Class != schema.Text {
		return false
	}
	return strings.Count(strings.ToLower(b.links.Text), strings.ToLower(b.links.Source(test.Args[1].Span))) > 1
}
