package engine

import (
	"cmp"
	"fmt"
	"strings"

	"sqlgloss/nl2sql/grammar"
	"sqlgloss/nl2sql/link"
	"sqlgloss/nl2sql/question"
	"sqlgloss/nl2sql/render"
	"sqlgloss/nl2sql/restate"
)

// NoReading is the error that says why no query fits a question at all.
type NoReading string

func (e NoReading) Error() string { return string(e) }

// Translate reads a question. An error is a NoReading, or comes from one of the request's functions.
func (m *Model) Translate(s *Schema, r Request) (*Translation, error) {
	q := question.Parse(r.Question)
	switch n := len(q.Tokens); {
	case n == 0:
		return nil, NoReading("the question has no words")
	case n > MaxWords:
		return nil, NoReading(fmt.Sprintf("the question has %d words, and may have at most %d", n, MaxWords))
	case len(s.Tables) == 0:
		return nil, NoReading("the database has no tables")
	}
	links, asides := liftAsides(s.Link(q))
	b, err := m.search(links, asides, r.BeamWidth)
	if err != nil {
		return nil, err
	}

	// A value that no sample holds may still be stored, and would change what the network reads.
	if columns, texts := b.valuesToLookUp(); r.Lookup != nil && columns != nil && texts != nil {
		found, err := r.Lookup(columns, texts)
		if err != nil {
			return nil, err
		}
		if len(found) > 0 {
			links.AddValues(found)
			b, err = m.search(links, asides, r.BeamWidth)
		}
		if err != nil {
			return nil, err
		}
	}

	if r.Probe != nil {
		if err := b.probe(r.Probe); err != nil {
			return nil, err
		}
	}
	if len(b.readings) == 0 {
		nothing := &reading{Statement: &render.Statement{}, query: &grammar.Query{}}
		var unknown []Gap
		for i, token := range links.Tokens {
			span := question.Span{First: i, Last: i}
			if token.Kind == question.Word && links.Strongest(i) < link.Similar &&
				!b.isAccounted(nothing, b.usageOf(nothing), i) {
				unknown = append(unknown, Gap{Words: links.Source(span), Unknown: true, span: span})
			}
		}
		doubt := describe(b.withNearest(unknown))
		return nil, NoReading("no query fits the question: " +
			cmp.Or(doubt, "try naming the tables and columns that you mean"))
	}
	return b.translation(cmp.Or(r.Calibration, shippedCalibration())), nil
}

// translation ranks the readings, and gives each its confidence.
func (b *beam) translation(c *Calibration) *Translation {
	t := &Translation{}
	for i, r := range b.rank(c) {
		candidate := Candidate{
			Statement:          r.Statement,
			Confidence:         c.Chance(r.evidence),
			RankingFeatures:    r.rankingFeatures(),
			ConfidenceFeatures: r.evidence,
			Gaps:               b.withNearest(r.gaps),
			English:            restate.Query(b.links, r.query),
			Notes:              b.notes(r.reading),
			Query:              r.query,
			Words:              b.links.Question,
			doubts:             b.withNearest(b.doubts(r.reading)),
		}
		if len(r.Reads) > 0 {
			candidate.Simpler = restate.Count(b.links, r.Reads[0])
		}
		if i > 0 {
			candidate.Confidence = min(candidate.Confidence, t.Candidates[i-1].Confidence)
		}
		if r.gaps != nil {
			candidate.Confidence = 0
		}
		if table, where, ok := render.Filter(b.links, r.query); ok {
			candidate.Rows = &Rows{table, where}
		}
		t.Candidates = append(t.Candidates, candidate)
	}
	return t
}

// As returns a candidate for another query, such as the whole of which c is a follow-up. c's doubts stay.
func (c Candidate) As(s *Schema, words *question.Question, query *grammar.Query) (Candidate, error) {
	b := &beam{links: s.Link(words)}
	statement, err := render.Query(b.links, query)
	if err != nil {
		return c, err
	}
	c.Statement = statement
	c.Query = query
	c.Words = words
	c.Rows = nil
	c.English = restate.Query(b.links, query)
	if strings.Contains(words.Text, "deleted") && !strings.Contains(c.English, "deleted") {
		c.English += ", including deleted"
	}
	c.Notes = b.notes(&reading{Statement: statement, written: query, query: query})
	return c, nil
}

func (b *beam) withNearest(gaps []Gap) []Gap {
	const names = 2
	for i, g := range gaps {
		if g.Unknown {
			gaps[i].Nearest = b.links.Nearest(g.span.Last, names)
		}
	}
	return gaps
}
