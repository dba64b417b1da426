package paper

import (
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"sqlgloss/model"
)

func wikiPair(t *testing.T, line string) Pair {
	t.Helper()
	var row wikiRow
	if err := json.Unmarshal([]byte(line), &row); err != nil {
		t.Fatal(err)
	}
	return row.pair()
}

const twoConditions = `{"question": "How many firms have assets and sales above 1,000?",
	"header": ["firm", "assets", "sales"],
	"sql": {"sel": 0, "agg": 3, "conds": [[1, 1, "1,000"], [2, 1, "1,000"]]}}`

func TestEqualConstraintsShareANode(t *testing.T) {
	p := wikiPair(t, twoConditions)
	for _, c := range [][2]string{
		{
			fmt.Sprint(p.Nodes, p.Edges),
			"[[select] [firm] [count] [and] [assets] [> val_0] [sales]] [[0 1] [1 2] [0 3] [3 4] [4 5] [3 6] [6 5]]",
		},
		{fmt.Sprint(p.Phrases), "[[0 1 2] [3 4 5 6] [7 8 9 10] [12 13] [11 14]]"},
		{strings.Join(p.Text, " "), "how many firms have assets and sales above val_0 ?"},
		{
			strings.Join(p.Restore(Template(p)), " "),
			"how many firm where assets is more than 1 , 000 and sales is more than 1 , 000 ?",
		},
	} {
		if c[0] != c[1] {
			t.Errorf("got  %s\nwant %s", c[0], c[1])
		}
	}
}

func TestClauseGraphNestsSubqueries(t *testing.T) {
	p := clausePair("SELECT a, b FROM t WHERE a IN (SELECT c FROM u)", "")
	want := "[[query] [select] [a] [b] [from] [t] [where] [a in] [select] [c] [from] [u]] " +
		"[[0 1] [1 2] [1 3] [0 4] [4 5] [0 6] [6 7] [7 8] [8 9] [7 10] [10 11]]"
	if got := fmt.Sprint(p.Nodes, p.Edges); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestBLEU(t *testing.T) {
	text := strings.Fields("a b c d a")
	reference := strings.Fields("a b c d e f")
	// The second "a" is clipped, and five words stand against six.
	got := CorpusBLEU([][]string{text}, [][]string{reference})
	want := 100 * math.Exp(1-6.0/5) * math.Pow(4.0/5*3/4*2/3*1/2, 0.25)
	if math.Abs(got-want) > 1e-9 {
		t.Errorf("corpus BLEU is %v, want %v", got, want)
	}
	got = SentenceBLEU([][]string{text}, [][][]string{{reference, {"x"}}})
	want = 100 * math.Pow(4.0/5*4/5*3/4*2/3, 0.25)
	if math.Abs(got-want) > 1e-9 {
		t.Errorf("sentence BLEU is %v, want %v", got, want)
	}
}

func TestEveryVariantLearnsToTellTwoQueriesApart(t *testing.T) {
	one := `{"question": "Which city has rank 3?", "header": ["city", "rank"], ` +
		`"sql": {"sel": 0, "agg": 0, "conds": [[1, 0, 3]]}}`
	pairs := slices.Repeat([]Pair{wikiPair(t, twoConditions), wikiPair(t, one)}, minCount)
	for name, variant := range Variants {
		n := New(variant, pairs, 1)
		run := model.Run{
			Schedule: model.Schedule{Steps: 30, Batch: 2, LearningRate: 0.0003, Beta1: 0.9, Beta2: 0.999},
			Workers:  1,
		}
		if err := n.Train(t.Context(), run, pairs); err != nil {
			t.Fatal(err)
		}
		for i, got := range n.Write(pairs) {
			if !slices.Equal(got, pairs[i].Text) {
				t.Errorf("%s wrote %q for %q", name, got, pairs[i].Text)
			}
		}
	}
}
