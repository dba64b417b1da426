package synth_test

import (
	"testing"

	"sqlgloss/learn/gold"
	"sqlgloss/learn/synth"
	"sqlgloss/nl2sql/link"
	"sqlgloss/nl2sql/question"
	"sqlgloss/nl2sql/render"
)

// rendered takes a pair into the grammar, and back to SQL.
func rendered(index *link.Index, p synth.Pair) (*render.Statement, error) {
	links := index.Link(question.Parse(p.Question))
	tree, err := gold.Convert(links, p.SQL, p.Values)
	if err != nil {
		return nil, err
	}
	return render.Query(links, tree)
}

func TestWrittenPairsRender(t *testing.T) {
	written := synth.Written()
	for _, db := range synth.PlainSchemas() {
		index := link.NewIndex(db)
		for _, p := range written[db.Name] {
			if p.SQL == "" {
				continue
			}
			_, err := rendered(index, p)
			if err != nil {
				t.Errorf("%s: %v\n  %s", p.Question, err, p.SQL)
			}
		}
		delete(written, db.Name)
	}
	for name := range written {
		t.Errorf("there is no schema %s", name)
	}
}
