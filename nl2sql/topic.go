package nl2sql

import (
	"context"
	"crypto/sha256"

	"sqlgloss/nl2sql/engine"
	"sqlgloss/nl2sql/followup"
)

// Topic is a question as it was understood, on which a follow-up can build. It holds no stored value.
type Topic struct {
	question string // without the wish for a chart
	hasChart bool

	// reading is nil unless the network gave the answer. It points into the schema that has these names.
	reading    *followup.Reading
	names      [sha256.Size]byte
	confidence float64
}

func topicOf(db *database, question string, c *engine.Candidate) *Topic {
	return &Topic{
		question: question, reading: &followup.Reading{Words: c.Words, Query: c.Query},
		names: db.Names, confidence: c.Confidence,
	}
}

// readingIn returns the topic's reading, if there is one and it still fits the database.
func (t *Topic) readingIn(db *database) *followup.Reading {
	if t == nil || t.names != db.Names {
		return nil
	}
	return t.reading
}

// followUp answers a text that builds on a topic. An empty text asks the same again.
func (t *Translator) followUp(ctx context.Context, db *database, topic *Topic, text string) (*Answer, error) {
	last := topic.readingIn(db)
	if last == nil {
		// A person's or a larger model's SQL has no tree to change, but its question may take another value.
		whole := followup.WithValue(db.Index, topic.question, text)
		if whole == "" {
			return nil, modelRefuses("", "%v", followup.ErrUnclear)
		}
		return t.answer(ctx, db, whole, false)
	}
	tried := trials{}
	readings := []engine.Candidate{{Confidence: 1}}
	edit, err := followup.Plan(db.Index, *last, text)
	if err != nil {
		return nil, modelRefuses("", "%v", err)
	}
	if edit.Probe != "" {
		translation, err := db.translate(ctx, edit.Probe, tried)
		if err != nil {
			return nil, err
		}
		readings = translation.Candidates
	}
	whole := carryOn(db, topic, edit, readings)
	if len(whole) == 0 {
		return nil, modelRefuses("", "%v", followup.ErrUnclear)
	}
	best, err := t.choose(ctx, db, &engine.Translation{Candidates: whole}, nil, tried)
	if err != nil {
		return nil, err
	}
	return t.modelAnswer(db, best.English, best), nil
}

// carryOn applies an edit with each of the likeliest readings of its probe.
func carryOn(db *database, topic *Topic, edit *followup.Edit, readings []engine.Candidate) (whole []engine.Candidate) {
	const likely = 4
	for _, next := range readings[:min(likely, len(readings))] {
		merged, fits := edit.Apply(followup.Reading{Words: next.Words, Query: next.Query})
		if !fits {
			continue
		}
		c, err := next.As(db.Index, merged.Words, merged.Query)
		if err != nil {
			continue
		}
		c.Confidence = min(topic.confidence, next.Confidence) * edit.Trust
		whole = append(whole, c)
	}
	return whole
}
