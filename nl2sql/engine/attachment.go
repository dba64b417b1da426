package engine

import (
	"slices"
	"strings"

	"sqlgloss/nl2sql/grammar"
	"sqlgloss/nl2sql/link"
	"sqlgloss/nl2sql/question"
	"sqlgloss/nl2sql/schema"
)

// refersTo reports whether a token of the span speaks of something in e.
func (b *beam) refersTo(span question.Span, e *grammar.Expr) (found bool) {
	e.Walk(func(e *grammar.Expr) {
		ref := e.Ref
		if e.Op == grammar.Table {
			ref.Column = -1
		} else if e.Op != grammar.Column {
			return
		}
		for i := span.First; i <= span.Last; i++ {
			table := schema.Ref{Table: ref.Table, Column: -1}
			found = found || b.links.Strength(i, ref) >= link.Similar ||
				b.links.Index.IsLabel(ref) && b.links.Strength(i, table) >= link.Similar
		}
	})
	return found
}

// coverAttachments counts the sorts, tables and numbers that apply to something other than their words say.
func (b *beam) coverAttachments(c *coverage, q *grammar.Query) {
	l := b.links
	for i := range l.Tokens {
		if isAlphabetical(l.Tokens[:i+1]) && !b.sortsByText(q.Actions()) {
			c.features["missed cues"]++
		}
	}
	q.WalkAll(func(e *grammar.Expr) {
		const reach = 5
		if e.Op == grammar.Table {
			c.features["unasked tables"] += count(e.Via == nil && l.Best(wholeTable(e.Ref.Table)) < link.Similar)
		}
		if e.Op.IsComparison() && len(e.Args) > 1 && e.Args[1].Op == grammar.Value &&
			l.Tokens[e.Args[1].Span.First].Kind == question.Number {
			at := e.Args[1].Span.First
			around := question.Span{First: max(at-reach, 0), Last: min(at+reach/2, len(l.Tokens)-1)}
			c.features["distant numbers"] += count(!b.refersTo(around, e.Args[0]))
		}
	})
}

func (b *beam) sortsByText(actions []grammar.Action) bool {
	i := slices.IndexFunc(actions, func(a grammar.Action) bool { return a.Symbol == grammar.Order })
	return i >= 0 && slices.ContainsFunc(actions[i:], func(a grammar.Action) bool {
		return a.Symbol == grammar.Column && b.links.Index.Column(a.Ref).Class == schema.Text
	})
}

// isAlphabetical reports whether the tokens end in a call for alphabetical order.
func isAlphabetical(tokens []question.Token) bool {
	n := len(tokens) - 1
	return strings.HasPrefix(tokens[n].Word, "alphabetic") ||
		n > 1 && tokens[n].Word == "z" && (tokens[n-1].Word == "a" || tokens[n-2].Word == "a")
}
