package nl2sql

import (
	"context"
	"crypto/sha256"

	"sqlgloss/nl2sql/engine"
	"sqlgloss/nl2sql/followup"
	"sqlgloss/nl2sql/grammar"
)

// Topic is a question as it was understood, on which a follow-up can build. It holds no stored value.
type Topic struct {
	question string // without the wish for a chart
	hasChart bool

	// reading is nil unless the network gave the answer. It points into the schema that has these names.
	reading    *followup.Reading
	names      [sha256.Size]byte
	confidence float64
	edit       followup.Kind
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

// Edit names the kind of change by which a follow-up came to the topic. It is empty for a question of its own.
func (t *Topic) Edit() string { return string(t.edit) }

// followUp answers a text that builds on a topic.
func (t *Translator) followUp(ctx context.Context, db *database, topic *Topic, asked asking) (*Answer, error) {
	if topic.readingIn(db) == nil {
		// A person's or a larger model's SQL has no tree to change, but its question may take another value.
		whole := followup.WithValue(db.Index, topic.question, asked.plain)
		if whole == "" {
			return nil, modelRefuses("", "%v", followup.ErrUnclear)
		}
		return t.answer(ctx, db, whole, false)
	}
	tried := trials{}
	var answer *Answer
	for step := asked.step; step != nil; step = step.Next(*topic.reading) {
		whole, kinds, err := db.carryOn(ctx, topic, step, tried)
		if err != nil {
			return nil, err
		}
		best, err := t.choose(ctx, db, &engine.Translation{Candidates: whole}, nil, tried)
		if err != nil {
			return nil, err
		}
		answer = t.modelAnswer(db, best.English, best)
		topic = answer.Topic
		topic.edit = kinds[best.Query]
	}
	return answer, nil
}

// carryOn takes a step with each of the likeliest readings of its probe, and says what kind of edit each came to.
func (db *database) carryOn(
	ctx context.Context, topic *Topic, step *followup.Step, tried trials,
) (wholes []engine.Candidate, kinds map[*grammar.Query]followup.Kind, err error) {
	const likely = 4
	edit, err := step.Plan()
	if err != nil {
		return nil, nil, modelRefuses("", "%v", err)
	}
	readings := []engine.Candidate{{Confidence: 1}}
	if edit.Probe != "" {
		translation, err := db.translate(ctx, edit.Probe, tried)
		if err != nil {
			return nil, nil, err
		}
		readings = translation.Candidates
	}
	kinds = map[*grammar.Query]followup.Kind{}
	for _, next := range readings[:min(likely, len(readings))] {
		whole, fits := edit.Apply(followup.Reading{Words: next.Words, Query: next.Query})
		if !fits {
			continue
		}
		c, err := next.As(db.Index, whole.Words, whole.Query)
		if err != nil {
			continue
		}
		// These are not multiplied. The trust was measured with the probes' errors in it, and the asker has seen
		// the last whole question and gone on from it.
		c.Confidence = min(topic.confidence, next.Confidence, whole.Kind.Trust())
		for _, words := range whole.Unused {
			c.Gaps = append(c.Gaps, engine.Gap{Words: words})
			c.Confidence = 0
		}
		wholes = append(wholes, c)
		kinds[c.Query] = whole.Kind
	}
	if len(wholes) == 0 {
		return nil, nil, modelRefuses("", "%v", followup.ErrUnclear)
	}
	return wholes, kinds, nil
}
