package engine

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"sqlgloss/nl2sql/grammar"
	"sqlgloss/nl2sql/link"
	"sqlgloss/nl2sql/question"
	"sqlgloss/nl2sql/render"
)

// A Gap is wording that could change the answer, and that a query does not account for.
// A query with a gap has confidence 0: the network is just as sure when it overlooks a word.
type Gap struct {
	Words   string
	Unknown bool     // nothing in the schema matches the words; else the query makes no use of them
	Nearest []string // for unknown words, the names that come closest
	Column  string   // set if they were taken for a value of this column, which lacks it

	span question.Span
}

func (g Gap) String() string {
	switch {
	case g.Column != "":
		return fmt.Sprintf("%s does not hold %q", g.Column, g.Words)
	case g.Unknown && g.Nearest != nil:
		return fmt.Sprintf("nothing in this database matches %q (nearest: %s)", g.Words, strings.Join(g.Nearest, ", "))
	case g.Unknown:
		return fmt.Sprintf("nothing in this database matches %q", g.Words)
	}
	return fmt.Sprintf("found no use for %q", g.Words)
}

// Rules find the words that a query leaves open, and they find many that do no harm: background, remarks on the
// layout, a paraphrase of a column. So the encoder is taught which words the right query leaves open too. One
// that it is nearly sure of is excused, and only lowers the confidence.
const mostExcused = 0.3 // the probability that the word matters

// OpenWords tells, for each token, whether the rules find that a query leaves it open. For a right query, they are
// the words that the encoder learns to excuse.
func OpenWords(links *link.Links, query *grammar.Query) ([]bool, error) {
	statement, err := render.Query(links, query)
	if err != nil {
		return nil, err
	}
	b := &beam{links: links}
	r := &reading{Statement: statement, written: query, query: query}
	isOpen := make([]bool, len(links.Tokens))
	for _, gap := range b.openWording(r, b.usageOf(r)) {
		for i := gap.span.First; i <= gap.span.Last; i++ {
			isOpen[i] = true
		}
	}
	return isOpen, nil
}

// openWording holds each word of the question against a reading.
func (b *beam) openWording(r *reading, u usage) (open []Gap) {
	l := b.links
	for i, token := range l.Tokens {
		if !b.isAccounted(r, u, i) {
			isUnknown := token.Kind == question.Word && l.Strongest(i) < link.Similar
			open = append(open, Gap{Unknown: isUnknown, span: question.Span{First: i, Last: i}})
		}
	}
	for _, span := range b.unmetDemands(r, u) {
		open = append(open, Gap{span: span})
	}
	return open
}

// account sorts the wording that a reading leaves open into its gaps and its excused words.
func (b *beam) account(r *reading, u usage) {
	for _, gap := range b.openWording(r, u) {
		matters := float64(slices.Max(b.matters[gap.span.First : gap.span.Last+1]))
		if matters > mostExcused {
			r.gaps = joined(r.gaps, gap)
		} else if !slices.Contains(r.excused, gap.span.First) {
			r.excused = append(r.excused, gap.span.First)
			r.features["excused words"]++
			r.features["excused doubt"] -= math.Log(1 - matters)
		}
	}
	slices.SortStableFunc(r.gaps, func(a, b Gap) int { return a.span.First - b.span.First })
	for i := range r.gaps {
		r.gaps[i].Words = b.links.Source(r.gaps[i].span)
	}
}

// joined adds a gap to the others, as part of one of its sort that it touches.
func joined(gaps []Gap, gap Gap) []Gap {
	for i, g := range gaps {
		if g.span.First <= gap.span.Last+1 && gap.span.First <= g.span.Last+1 && g.Unknown == gap.Unknown {
			gaps[i].span = question.Span{First: min(g.span.First, gap.span.First), Last: max(g.span.Last, gap.span.Last)}
			return gaps
		}
	}
	return append(gaps, gap)
}
