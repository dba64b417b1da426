package engine

import (
	"slices"
	"strings"
	"testing"

	"sqlgloss/internal/shoptest"
)

func TestAnOpenWordIsAGapUnlessTheEncoderExcusesIt(t *testing.T) {
	const text, open = "how many fragile products", 2
	b := beamOf(t, Prepare(shoptest.Schema(t)), text, "SELECT COUNT(*) FROM products")
	query := b.readings[0].written
	isOpen, err := OpenWords(b.links, query)
	if want := []bool{false, false, true, false}; err != nil || !slices.Equal(isOpen, want) {
		t.Fatalf("the open words are %v: %v", isOpen, err)
	}
	read := func(matters float32) Candidate {
		b.matters[open] = matters
		b.readings = nil
		b.add(query, 1)
		return b.translation(shippedCalibration()).Candidates[0]
	}
	if c := read(0.9); c.Confidence != 0 || !strings.Contains(c.Doubt(), `"fragile"`) {
		t.Errorf("a word that matters leaves the confidence %v: %s", c.Confidence, c.Doubt())
	}
	c := read(0.01)
	if c.Confidence == 0 || c.Gaps != nil || !strings.Contains(strings.Join(c.Notes, " "), "paraphrase") {
		t.Errorf("an excused word leaves the confidence %v, the gaps %v and the notes %q", c.Confidence, c.Gaps, c.Notes)
	}
}

func TestATunedModelIsTrustedLess(t *testing.T) {
	b := beamOf(t, Prepare(shoptest.Schema(t)), "how many products", "SELECT COUNT(*) FROM products")
	builtIn := b.translation(shippedCalibration()).Candidates[0].Confidence
	b.isTuned = true
	if tuned := b.translation(shippedCalibration()).Candidates[0].Confidence; tuned >= builtIn {
		t.Errorf("the confidence is %v when tuned, and %v when not", tuned, builtIn)
	}
}
