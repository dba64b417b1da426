package followup

import (
	"slices"

	"sqlgloss/nl2sql/grammar"
	"sqlgloss/nl2sql/link"
	"sqlgloss/nl2sql/question"
)

// Each word of a follow-up is accounted for by the change that it makes.

// usedBy says of each word of the probe whether it is a value of a query, or names something that the query reads.
func (p *probe) usedBy(q *grammar.Query) []bool {
	used := make([]bool, len(p.Tokens))
	q.WalkAll(func(e *grammar.Expr) {
		for i := max(e.Span.First, p.offset); e.Op == grammar.Value && i <= e.Span.Last; i++ {
			used[i-p.offset] = true
		}
	})
	for i := range used {
		used[i] = used[i] || !p.IsPhrasing(i) && namesPartOf(p.Links, i, q)
	}
	return used
}

// lostWords returns the fragment's words that the probe's query used, and that the whole query does not.
func (p *probe) lostWords(f *fragment, usedByProbe []bool, whole *grammar.Query) (lost []string) {
	for i, isKept := range p.usedBy(whole) {
		wasTyped := slices.ContainsFunc(f.Tokens, func(t token) bool { return t.Word == p.Tokens[i].Word })
		if usedByProbe[i] && !isKept && wasTyped {
			lost = append(lost, p.Source(at(i)))
		}
	}
	return lost
}

// namesPartOf reports whether a token names a column or a table of a query.
func namesPartOf(l *link.Links, token int, q *grammar.Query) bool {
	tables := slices.Clone(q.Tables)
	found := false
	q.WalkAll(func(e *grammar.Expr) {
		tables = append(tables, tablesOf(e)...)
		found = found || namesExpr(l, token, e)
	})
	return found || slices.ContainsFunc(q.Keys, func(key ref) bool { return isNamed(l, token, key) }) ||
		slices.ContainsFunc(tables, func(t int) bool { return isNamed(l, token, wholeTable(t)) })
}

// namesExpr reports whether a token names a column, a table or a part of a date.
func namesExpr(l *link.Links, token int, e *grammar.Expr) bool {
	switch {
	case e.Via != nil && isNamed(l, token, *e.Via):
		return true
	case e.Op == grammar.Column:
		return isNamed(l, token, e.Ref)
	case e.Op == grammar.Table:
		return isNamed(l, token, wholeTable(e.Ref.Table))
	}
	return e.Op.IsDatePart() && e.Op == dateParts[singular(l.Tokens[token].Word)]
}

var dateParts = map[string]grammar.Symbol{
	"year": grammar.Year, "quarter": grammar.Quarter, "month": grammar.Month, "week": grammar.Week, "day": grammar.Day,
	"weekday": grammar.Weekday, "hour": grammar.Hour,
}

func isNamed(l *link.Links, token int, r ref) bool {
	strength := l.Strength(token, r)
	return strength >= link.Similar && strength != link.IsValue
}

// saysOnly reports whether each token outside a span is a mark, one of some words, or passes a test.
func (s *sentence) saysOnly(span question.Span, words []string, isUsed func(token int) bool) bool {
	for i, token := range s.Tokens {
		isInSpan := span.First <= i && i <= span.Last
		if !isInSpan && !token.PartsClauses() && !slices.Contains(words, token.Word) && !isUsed(i) {
			return false
		}
	}
	return true
}

var noSpan = question.Span{First: -1, Last: -1}
