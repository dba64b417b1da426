package explainer

import (
	"testing"

	"sqlgloss/explain/check"
	"sqlgloss/explain/outline"
	"sqlgloss/explain/rules"
	"sqlgloss/learn/dataset"
)

func TestEachWrittenSentencePassesTheCheck(t *testing.T) {
	written, err := writtenSentences()
	if err != nil {
		t.Fatal(err)
	}
	for _, s := range written {
		if !check.States(s.tokens(), s.graph) {
			t.Errorf("rejected: %s", rules.Spell(s.tokens()))
		}
	}
}

func TestAQuestionIsKeptOnlyIfItSaysAllOfItsQuery(t *testing.T) {
	const question = "What is the average wing span of all kites?"
	asked := askedSentences([]dataset.Row{
		{Question: question, Query: "SELECT AVG(wing_span) FROM kite"},
		{Question: question, Query: "SELECT AVG(wing_span) FROM kite WHERE sold = 1"},
		{Question: question, Query: "SELECT MAX(wing_span) FROM kite"},
	})
	if len(asked) != 1 {
		t.Fatalf("%d questions were kept", len(asked))
	}
	_, s, err := build("SELECT AVG(depth) FROM lakes")
	if err != nil {
		t.Fatal(err)
	}
	got := rules.Spell(studyManner(asked, nil).word(outline.Of(s).Summary))
	if want := "works out the average depth of all lakes"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
