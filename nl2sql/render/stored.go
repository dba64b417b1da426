package render

import (
	"fmt"
	"slices"
	"strings"

	"sqlgloss/nl2sql/grammar"
	"sqlgloss/nl2sql/link"
	"sqlgloss/nl2sql/schema"
)

// This file turns what package interpret made of a column back into what the column stores.

// Stored writes one of a column's codes as a literal.
func Stored(column *schema.Column, code string) string {
	if schema.ClassOf(column.Type) == schema.Text {
		return Quote(code)
	}
	return code
}

// codesOf returns the literals for the label that a value names, or nil.
func (b *block) codesOf(subject, operand *grammar.Expr) (literals []string) {
	if subject.Op != grammar.Column || operand.Op != grammar.Value || b.Column(subject.Ref).Codes == nil {
		return nil
	}
	column := b.Column(subject.Ref)
	for _, code := range column.Codes {
		if len(code.Stored) == 1 && strings.EqualFold(code.Stored[0], b.links.Source(operand.Span)) {
			return []string{Stored(column, code.Stored[0])}
		}
	}
	label, match := b.links.Resolve(operand.Span, subject.Ref)
	if match == link.NoMatch {
		return nil
	}
	b.noteMatch(subject.Ref, match)
	for _, code := range column.CodeFor(label) {
		literals = append(literals, Stored(column, code))
	}
	return literals
}

// labelOf writes the label of a code that is shown or grouped by name, or nothing.
func (b *block) labelOf(e *grammar.Expr) string {
	isIt := func(other *grammar.Expr) bool { return grammar.Same(e, other) }
	if e.Op != grammar.Column || !slices.ContainsFunc(slices.Concat(b.q.Select, b.q.Group), isIt) {
		return ""
	}
	column := b.Column(e.Ref)
	if column.Codes != nil {
		text := "CASE " + b.expr(e)
		for _, code := range column.Codes {
			if len(code.Stored) == 1 {
				text += " WHEN " + Stored(column, code.Stored[0]) + " THEN " + Quote(code.Label)
			}
		}
		return text + " END"
	}
	edge, isKey := b.EdgeOf(e.Ref)
	if !isKey || b.links.Mentions("code") || b.links.Mentions("id") || b.derived != nil {
		return ""
	}
	to := b.Edges[edge].Pairs[0].To
	isRead := slices.ContainsFunc(b.sources, func(s *source) bool { return s.table == to.Table })
	// "Which suppliers…" is not answered by their numbers alone.
	isNamed := b.links.Best(schema.Ref{Table: to.Table, Column: -1}) >= link.InName && !b.links.Mentions("number")
	if !b.Tables[to.Table].Lookup && !isNamed || len(b.Labels(to.Table)) != 1 || !b.IsUnique(to) || isRead {
		return ""
	}
	label := schema.Ref{Table: to.Table, Column: b.Labels(to.Table)[0]}
	return fmt.Sprintf("(SELECT %s FROM %s WHERE %s = %s.%s)", Qualified(b.Database, label),
		Name(b.Tables[to.Table].Name), Qualified(b.Database, to), Name(b.sourceOf(e).name), Name(column.Name))
}

// UnixTime writes a moment as a count of ticks, of which so many make a second.
func UnixTime(moment string, ticks int) string {
	if ticks == 1 {
		return "UNIX_TIMESTAMP(" + moment + ")"
	}
	return fmt.Sprintf("UNIX_TIMESTAMP(%s) * %d", moment, ticks)
}

// fromUnixTime reads a column as a moment, if it holds Unix times.
func fromUnixTime(column *schema.Column, text string) string {
	if column.UnixTicks == 0 {
		return text
	}
	if hasZero(column) {
		text = "NULLIF(" + text + ", 0)"
	}
	if column.UnixTicks != 1 {
		text += fmt.Sprintf(" DIV %d", column.UnixTicks)
	}
	return "FROM_UNIXTIME(" + text + ")"
}

// hasZero reports whether a column of Unix times has 0 for no time.
func hasZero(column *schema.Column) bool { return column.Low == 0 }
