package followup

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"sqlgloss/nl2sql/grammar"
	"sqlgloss/nl2sql/link"
	"sqlgloss/nl2sql/question"
	"sqlgloss/nl2sql/schema"
)

// The edits here change a value, and need no network.

type comparison struct {
	wording *regexp.Regexp
	op      grammar.Symbol
}

var comparisons = []comparison{
	{words(`at least|or more|no (?:less|fewer) than`), grammar.GreaterEqual},
	{words(`at most|or (?:less|fewer)|no more than`), grammar.LessEqual},
	{words(`(?:more|greater|higher|larger) than|over|above|after`), grammar.Greater},
	{words(`(?:less|fewer|lower|smaller) than|under|below|before`), grammar.Less},
	{words(`exactly`), grammar.Equal},
}

var (
	pointerWords = regexp.MustCompile(`(?i)^(?:the ones?|those|these|ones)(?: that| who| which)?(?: have| has| are| is)? `)
	year         = regexp.MustCompile(`\b\d{4}\b`)
)

// withoutComparison returns the comparison that a text words, or End, and the rest of the text.
func (f *fragment) withoutComparison(text string) (grammar.Symbol, *sentence) {
	for _, comparison := range comparisons {
		if comparison.wording.MatchString(text) {
			return comparison.op, read(f.Index, comparison.wording.ReplaceAllString(text, ""))
		}
	}
	return grammar.End, read(f.Index, text)
}

func hasComparison(text string) bool {
	return slices.ContainsFunc(comparisons, func(c comparison) bool { return c.wording.MatchString(text) })
}

var besideValue = slices.Concat(littleWords, strings.Fields("word letter named called one ones do"))

// planValue puts a period, a number or a name in the place of the last query's only one of that kind.
func planValue(c *context, f *fragment) *Edit {
	if f.manner == adding || f.manner == excluding {
		return nil
	}
	op, next := f.withoutComparison(pointerWords.ReplaceAllString(f.text, ""))
	span, isValue := next.onlyName()
	if values := next.values(); len(values) == 1 && (!isValue || next.isOneValue()) {
		span = values[0]
	} else if !isValue || f.manner != swapping {
		return nil
	}
	rivals := testsOf(c.query, func(test *grammar.Expr) bool { return c.isRivalOf(test, next, span) })
	if len(rivals) != 1 || op != grammar.End && op != rivals[0].Op && f.manner != swapping {
		return nil
	}
	// Other words may only say again what is tested.
	tested := &grammar.Query{Select: rivals[0].Args[:1]}
	if !next.saysOnly(span, besideValue, func(i int) bool { return namesPartOf(next.Links, i, tested) }) {
		return nil
	}
	if next.Tokens[span.First].Kind == question.Year && rivals[0].Args[1].Op == grammar.Value {
		next = read(c.Index, inPlaceOf(c.Source(rivals[0].Args[1].Span), next.Links, span))
		span = question.Span{Last: len(next.Tokens) - 1}
	}
	at := slices.Index(testsOf(c.query, nil), rivals[0])
	return byRule(otherValue, next, func(q *grammar.Query, p *probe) bool {
		test := testsOf(q, nil)[at]
		test.Args[1] = p.value(span)
		if op != grammar.End {
			test.Op = op
		}
		return true
	})
}

var nextPeriod = whole(`(?:for |in |do )?the (?:(year|quarter|month) (before|after)(?: that)?|` +
	`(previous|prior|following|next) (year|quarter|month))`)

// planNextPeriod reads "and the year before", after a question about one year.
func planNextPeriod(c *context, f *fragment) *Edit {
	groups := nextPeriod.FindStringSubmatch(strings.ToLower(f.text))
	if groups == nil {
		return nil
	}
	unit := groups[1] + groups[4]
	months := map[string]int{"year": 12, "quarter": 3, "month": 1}[unit]
	var start time.Time
	for _, test := range testsOf(c.query, func(test *grammar.Expr) bool { return test.Op == grammar.Equal }) {
		if value := test.Args[1]; value.Op == grammar.Value {
			period := c.Tokens[value.Span.First].Period
			if period != nil && period.Form == question.Fixed && period.From.AddDate(0, months, 0).Equal(period.To) {
				start = period.From
			}
		}
	}
	if start.IsZero() {
		return unfit(f)
	}
	if way := groups[2] + groups[3]; way == "before" || way == "previous" || way == "prior" {
		months = -months
	}
	start = start.AddDate(0, months, 0)
	text := map[string]string{
		"year": start.Format("2006"), "quarter": fmt.Sprintf("Q%d %d", (start.Month()+2)/3, start.Year()),
		"month": start.Format("January 2006"),
	}[unit]
	return planValue(c, readFragment(c.Index, text))
}

var sinceThen = whole(`(since|after|before) (?:then|that)`)

// planSinceThen reads "and before that?", after a question about one period.
func planSinceThen(c *context, f *fragment) *Edit {
	if !sinceThen.MatchString(f.text) {
		return nil
	}
	return byRule(otherValue, f.sentence, func(q *grammar.Query, _ *probe) bool {
		tests := testsOf(q, func(test *grammar.Expr) bool {
			value := test.Args[len(test.Args)-1]
			return value.Op == grammar.Value && c.Tokens[value.Span.First].Period != nil
		})
		if len(tests) != 1 || tests[0].Op != grammar.Equal || len(tests[0].Args) != 2 || tests[0].Negated {
			return false
		}
		tests[0].Op = grammar.Greater
		if f.wordAt(0) == "before" {
			tests[0].Op = grammar.Less
		}
		return true
	})
}

// WithValue returns a question with a fragment's one value in the place of its only one of that kind, or
// nothing if there is none. An empty fragment leaves it as it is.
func WithValue(x *link.Index, previous, text string) string {
	if text == "" {
		return previous
	}
	last, next := read(x, previous), readFragment(x, text)
	value, isValue := next.onlyValue()
	if !isValue || next.manner == adding || next.manner == excluding {
		return ""
	}
	rivals := slices.DeleteFunc(last.values(), func(old question.Span) bool {
		a, b := last.Tokens[old.First], next.Tokens[value.First]
		if a.Period != nil || b.Period != nil || a.Number != "" || b.Number != "" {
			return (a.Period == nil) != (b.Period == nil) || a.Period == nil && (a.Number == "") != (b.Number == "")
		}
		return !slices.ContainsFunc(last.holders(old.First), func(r schema.Ref) bool {
			return slices.Contains(next.holders(value.First), r)
		})
	})
	if len(rivals) != 1 {
		return ""
	}
	before, after := previous[:last.Tokens[rivals[0].First].Start], previous[last.Tokens[rivals[0].Last].End:]
	return before + inPlaceOf(last.Source(rivals[0]), next.Links, value) + after
}

// inPlaceOf returns the text of a new value. "And 2026?" after "in March 2025" keeps the month.
func inPlaceOf(old string, next *link.Links, value question.Span) string {
	if next.Tokens[value.First].Kind == question.Year && year.MatchString(old) {
		return year.ReplaceAllString(old, next.Source(value))
	}
	return next.Source(value)
}

// testsOf returns the comparisons of all blocks that pass a filter, which may be nil.
func testsOf(q *grammar.Query, filter func(*grammar.Expr) bool) (tests []*grammar.Expr) {
	q.WalkAll(func(e *grammar.Expr) {
		if e.Op.IsComparison() && (filter == nil || filter(e)) {
			tests = append(tests, e)
		}
	})
	return tests
}

// isRivalOf reports whether a span of another sentence could take the place of a test's value.
func (c *context) isRivalOf(test *grammar.Expr, next *sentence, span question.Span) bool {
	if len(test.Args) != 2 {
		return false
	}
	subject, value := test.Args[0], test.Args[1]
	token := next.Tokens[span.First]
	if value.Op != grammar.Value {
		return value.Op.IsConstant() && token.Number != "" && token.Period == nil
	}
	old := c.Tokens[value.Span.First]
	switch holders := next.holders(span.First); {
	case token.Period != nil || old.Period != nil:
		return token.Period != nil && old.Period != nil
	case token.Number != "" || old.Number != "":
		return token.Number != "" && old.Number != ""
	case token.Kind == question.Quoted && old.Kind == question.Quoted:
		return true
	case holders != nil:
		return subject.Op == grammar.Column && slices.Contains(holders, subject.Ref)
	case subject.Op != grammar.Column:
		return false
	}
	_, match := next.Resolve(span, subject.Ref)
	return match > link.NoMatch || !next.KnowsAllValues(subject.Ref) && next.isWrittenAsValue(span)
}
