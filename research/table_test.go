package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"sqlgloss/research/paper"
)

const twoQueries = `{"question": "Which city has rank 3?", "header": ["city", "rank"], ` +
	`"sql": {"sel": 0, "agg": 0, "conds": [[1, 0, 3]]}}
{"question": "Which a has b 1, c 2 and d 3?", "header": ["a", "b", "c", "d"], ` +
	`"sql": {"sel": 0, "agg": 0, "conds": [[1, 0, 1], [2, 0, 2], [3, 0, 3]]}}
`

func TestTheTableGoesOnFromItsFolder(t *testing.T) {
	folder := t.TempDir()
	file := filepath.Join(folder, "pairs.jsonl")
	if err := os.WriteFile(file, []byte(twoQueries), 0o600); err != nil {
		t.Fatal(err)
	}
	pairs, err := paper.ReadWikiSQL(file)
	if err != nil {
		t.Fatal(err)
	}
	run := table{folder: folder, budget: time.Nanosecond, timedSteps: 1, train: pairs, test: pairs}
	var first, again strings.Builder
	if err := run.run(t.Context(), &first); err != nil {
		t.Fatal(err)
	}
	path := filepath.Join(folder, "tree2seq.json")
	row, err := readRow(path)
	if err != nil || row.All.Pairs != 2 || row.Many.Pairs != 1 {
		t.Fatalf("%+v, %v", row, err)
	}
	row.All = nil // as if it had been stopped before its scoring
	if err := writeRow(path, row); err != nil {
		t.Fatal(err)
	}
	if err := run.run(t.Context(), &again); err != nil || again.String() != first.String() {
		t.Errorf("%v\n%s\nand then\n%s", err, &first, &again)
	}
	run.budget = time.Minute
	if err := run.run(t.Context(), &again); err == nil {
		t.Error("rows of another budget were taken")
	}
}
