package engine

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/cockroachdb/datadriven"

	"sqlgloss/internal/shoptest"
	"sqlgloss/learn/synth"
	"sqlgloss/nl2sql/schema"
)

func shippedModel(t testing.TB) *Model {
	m, err := Shipped()
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func translate(t testing.TB, s *Schema, r Request) *Translation {
	t.Helper()
	translation, err := shippedModel(t).Translate(s, r)
	if err != nil {
		t.Fatalf("%s: %v", r.Question, err)
	}
	return translation
}

// New weights change these files: read the difference, and keep it only if it is right.
func TestQuestions(t *testing.T) {
	shop := Prepare(shoptest.Schema(t))
	datadriven.Walk(t, "testdata", func(t *testing.T, path string) {
		datadriven.RunTest(t, path, func(t *testing.T, d *datadriven.TestData) string {
			translation, err := shippedModel(t).Translate(shop, Request{Question: d.Input})
			switch {
			case err != nil:
				return "refused: " + err.Error()
			case translation.Candidates[0].Confidence < 0.7: // the proxy's default
				return "refused: " + translation.Candidates[0].Doubt()
			}
			return translation.Candidates[0].SQL
		})
	})
}

// largeShop is the shop among the tables of many other businesses.
func largeShop(t testing.TB, tables int) *schema.Database {
	db := shoptest.Schema(t)
	for seed := uint64(1); len(db.Tables) < tables; seed++ {
		for _, other := range synth.Schemas(seed) {
			if len(db.Tables) >= tables {
				break
			}
			for _, key := range other.Keys {
				key.From.Table, key.To.Table = key.From.Table+len(db.Tables), key.To.Table+len(db.Tables)
				db.Keys = append(db.Keys, key)
			}
			prefix := fmt.Sprintf("%s%d_", other.Name, seed)
			for _, table := range other.Tables {
				table.Name = prefix + table.Name
				db.Tables = append(db.Tables, table)
			}
		}
	}
	return db
}

var plainQuestions = []string{
	"how many customers are in Ireland", "average salary of employees", "number of orders by status",
	"names of products that cost more than 25", "top 2 customers by order total",
}

func TestOtherTablesDoNotChangeTheSQL(t *testing.T) {
	small, large := Prepare(shoptest.Schema(t)), Prepare(largeShop(t, 500))
	for _, text := range plainQuestions {
		want := translate(t, small, Request{Question: text}).Candidates[0]
		got := translate(t, large, Request{Question: text}).Candidates[0]
		if got.SQL != want.SQL {
			t.Errorf("%s:\n%s\nwant\n%s", text, got.SQL, want.SQL)
		}
	}
}

func TestAValueOutsideTheSampleIsLookedUp(t *testing.T) {
	db := shoptest.Schema(t)
	name, _ := db.Find("products", "name")
	db.Column(name).Complete = false
	calls := 0
	lookup := func(columns []schema.Ref, texts []string) (map[schema.Ref][]string, error) {
		if calls++; !slices.Equal(columns, []schema.Ref{name}) || !slices.Contains(texts, "teapot") {
			t.Errorf("looked for %q in %v", texts, columns)
		}
		return map[schema.Ref][]string{name: {"TEAPOT"}}, nil
	}
	shop := Prepare(db)
	translate(t, shop, Request{Question: "price of the product named kettle", Lookup: lookup})
	sql := translate(t, shop, Request{Question: "price of the product named teapot", Lookup: lookup}).Candidates[0].SQL
	if calls != 1 || !strings.HasSuffix(sql, "name = 'TEAPOT'") {
		t.Errorf("%d look-ups gave %s", calls, sql)
	}
}

func TestACandidateThatTheServerRejectsIsDropped(t *testing.T) {
	shop, replaced := Prepare(shoptest.Schema(t)), 0
	for _, text := range plainQuestions {
		first := translate(t, shop, Request{Question: text}).Candidates[0].SQL
		probe := func(sql string) (Outcome, error) {
			if sql == first {
				return Failed, nil
			}
			return Found, nil
		}
		translation, err := shippedModel(t).Translate(shop, Request{Question: text, Probe: probe})
		if err != nil { // it had no other reading
			continue
		}
		if replaced++; slices.ContainsFunc(translation.Candidates, func(c Candidate) bool { return c.SQL == first }) {
			t.Errorf("%s is still offered", first)
		}
	}
	if replaced == 0 {
		t.Error("no question got another answer")
	}
}

func TestAnIgnoredLiteralLeavesNoConfidence(t *testing.T) {
	shop := Prepare(shoptest.Schema(t))
	for text, want := range map[string]string{
		"how many orders over 77": "77", "how many orders last week": "last week", "how many 'rush' orders": "rush",
		"how many orders have at least one line": "",
	} {
		got := beamOf(t, shop, text, "SELECT COUNT(*) FROM orders").translation(shippedCalibration())
		if first := got.Candidates[0]; !strings.Contains(first.Doubt(), want) || (first.Confidence == 0) != (want != "") {
			t.Errorf("%s: %q, confidence %v", text, first.Doubt(), first.Confidence)
		}
	}
}

func TestWeightsForAnotherInputAreRefused(t *testing.T) {
	other := strings.Replace(string(shippedWeights), `\"input\":\"`+InputVersion+`\"`, `\"input\":\"0\"`, 1)
	if _, err := Load([]byte(other)); err == nil || !strings.Contains(err.Error(), "train them again") {
		t.Fatal(err)
	}
}

func FuzzTranslate(f *testing.F) {
	for _, seed := range []string{
		"?", ", skip inactive", "'\xff'", "top 0 orders", "top 99999999999999999999 é",
		"orders 100000 years ago", strings.Repeat("a ", 81),
		"\u0301 '\u0301'",
	} {
		f.Add(seed)
	}
	shop := Prepare(shoptest.Schema(f))
	f.Fuzz(func(t *testing.T, text string) {
		if translation, err := shippedModel(t).Translate(shop, Request{Question: text}); err == nil {
			if c := translation.Candidates[0]; !strings.Contains(c.SQL, "SELECT ") || !(c.Confidence >= 0 && c.Confidence <= 1) {
				t.Fatalf("%+v", c)
			}
		}
	})
}

func BenchmarkTranslate(b *testing.B) {
	for name, db := range map[string]*schema.Database{"6 tables": shoptest.Schema(b), "500 tables": largeShop(b, 500)} {
		s := Prepare(db)
		b.Run(name, func(b *testing.B) {
			for i := 0; b.Loop(); i++ {
				translate(b, s, Request{Question: plainQuestions[i%len(plainQuestions)]})
			}
		})
	}
}

// Questions that are a jumble of the words which code acts on must end in SQL or in a refusal.
func TestAJumbleOfWordsIsReadOrRefused(t *testing.T) {
	pieces := strings.Split("how many|number of|total|median|cumulative|for each|per|by|top 2|latest|duplicate|"+
		", including those with none|, skip inactive|, active included|not|and|,|(|in 2021|in kg|over 3|percent of|"+
		"sorted by|once|customers|orders|products|price|weight|status|Germany|active|name|placed", "|")
	shop := Prepare(shoptest.Schema(t))
	rng := rand.New(rand.NewPCG(3, 3))
	for range 150 {
		var text string
		for range 1 + rng.IntN(6) {
			text += pieces[rng.IntN(len(pieces))] + " "
		}
		translation, err := shippedModel(t).Translate(shop, Request{Question: text})
		if _, noReading := errors.AsType[NoReading](err); noReading {
			continue
		}
		if err != nil || strings.Contains(translation.Candidates[0].English, "%!") {
			t.Errorf("%s: %+v, %v", text, translation, err)
		}
	}
}
