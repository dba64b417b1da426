package engine

import (
	"slices"
	"strings"

	"sqlgloss/nl2sql/grammar"
	"sqlgloss/nl2sql/link"
	"sqlgloss/nl2sql/question"
	"sqlgloss/nl2sql/schema"
)

// likely is how many of the model's first readings have their values looked up.
const likely = 3

// textTests visits the tests of a column against one text of the question.
func textTests(q *grammar.Query, visit func(column, value *grammar.Expr)) {
	q.WalkAll(func(e *grammar.Expr) {
		if e.Op != grammar.Equal && e.Op != grammar.NotEqual {
			return
		}
		column := e.Args[0]
		if column.Op == grammar.FullName {
			column = column.Args[0]
		}
		for _, value := range e.Args[1:] {
			if column.Op == grammar.Column && value.Op == grammar.Value {
				visit(column, value)
			}
		}
	})
}

// valuesToLookUp returns the texts that the likely readings could not find in
// the samples, and the columns that may hold them outside their samples.
func (b *beam) valuesToLookUp() (columns []schema.Ref, texts []string) {
	l := b.links
	addColumn := func(r schema.Ref) {
		if r.Column >= 0 && !slices.Contains(columns, r) {
			if c := l.Index.Column(r); c.Class == schema.Text && !c.Complete && c.Formula == "" {
				columns = append(columns, r)
			}
		}
	}
	addText := func(span question.Span) {
		text := l.Source(span)
		for _, text := range append([]string{text}, strings.Fields(text)...) {
			if !slices.Contains(texts, text) {
				texts = append(texts, text)
			}
		}
	}
	for _, r := range b.readings[:min(likely, len(b.readings))] {
		if r.Unseen+r.Absent+r.Loose == 0 && r.probability > 0.5 {
			return nil, nil
		}
		textTests(r.query, func(column, value *grammar.Expr) {
			_, match := l.Resolve(value.Span, column.Ref)
			if match < link.Folded && l.Index.Column(column.Ref).Class == schema.Text {
				addColumn(column.Ref)
				addText(value.Span)
			}
		})
	}
	for _, r := range b.refs {
		addColumn(r)
	}
	return columns, texts
}
