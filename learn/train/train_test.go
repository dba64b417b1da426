package train

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"sqlgloss/internal/shoptest"
	"sqlgloss/model"
	"sqlgloss/nl2sql/engine"
)

func TestFineTuningTeachesATeamsOwnWord(t *testing.T) {
	shop := engine.Prepare(shoptest.Schema(t))
	pair := Pair{Schema: shop, Question: "the squeeze", SQL: "SELECT SUM(discount) FROM products"}
	m, err := engine.LoadShipped()
	if err != nil {
		t.Fatal(err)
	}
	knows := func(m *engine.Model) bool {
		translation, err := m.Translate(shop, engine.Request{Question: pair.Question})
		return err == nil && strings.Contains(translation.Candidates[0].SQL, "SUM(discount)")
	}
	if knows(m) {
		t.Fatal("the shipped model knows the word already")
	}
	run := model.Run{Schedule: Schedule(14), Workers: 1}
	run.Batch = 4
	unlearnable := Pair{Schema: shop, Question: "drop it", SQL: "DROP TABLE orders"}
	if err := Fit(t.Context(), m, run, Set{Weight: 1, Pairs: []Pair{unlearnable, pair}}); err != nil {
		t.Fatal(err)
	}
	path := filepath.Join(t.TempDir(), "weights")
	if err := m.Network.Save(path); err != nil {
		t.Fatal(err)
	}
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	m, err = engine.Load(data)
	if err != nil || !knows(m) {
		t.Fatalf("the word was not learned: %v", err)
	}
	if shipped, _ := engine.Shipped(); knows(shipped) {
		t.Error("training changed the shared model")
	}
}

func TestASetWithNothingToLearnIsAnError(t *testing.T) {
	write := Pair{Schema: engine.Prepare(shoptest.Schema(t)), Question: "drop it", SQL: "DROP TABLE orders"}
	set := Set{Name: "writes", Weight: 1, Pairs: []Pair{write}}
	err := Fit(t.Context(), NewModel(1, set), model.Run{Schedule: Schedule(1)}, set)
	if err == nil || !strings.Contains(err.Error(), "writes has no pair") {
		t.Fatal(err)
	}
}
