package nl2sql

import (
	"context"
	"errors"

	"sqlgloss/nl2sql/about"
	"sqlgloss/nl2sql/guard"
)

const (
	maxExamples = 8
	// exampleConfidence holds even where the asker takes any guess.
	exampleConfidence = 0.7
)

// examplesSQL answers "what can I ask?" with those of the examples that are answered as they are meant.
func (t *Translator) examplesSQL(ctx context.Context, db *database, examples []about.Example) (string, error) {
	var questions []string
	tried := trials{}
	for _, example := range examples {
		if len(questions) == maxExamples {
			break
		}
		translation, err := db.translate(ctx, example.Question, tried)
		if _, refused := errors.AsType[*Refusal](err); refused {
			continue
		}
		if err != nil {
			return "", err
		}
		best := translation.Candidates[0]
		isSure := best.Confidence >= max(exampleConfidence, t.options.MinConfidence)
		if isSure && example.IsReadBy(guard.NeedsOf(best.SQL, db.Index.Database)) {
			questions = append(questions, example.Question)
		}
	}
	return about.ExamplesSQL(questions), nil
}
