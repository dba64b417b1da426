package followup

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/cockroachdb/datadriven"

	"sqlgloss/internal/shoptest"
	"sqlgloss/nl2sql/engine"
	"sqlgloss/nl2sql/grammar"
	"sqlgloss/nl2sql/link"
	"sqlgloss/nl2sql/question"
	"sqlgloss/nl2sql/schema"
)

// talk is a conversation with the shipped network.
type talk struct {
	shop  *link.Index
	model *engine.Model
	last  *Reading
}

func newTalk(t testing.TB) talk {
	model, err := engine.Shipped()
	if err != nil {
		t.Fatal(err)
	}
	return talk{shop: link.NewIndex(shoptest.Schema(t)), model: model}
}

func (c *talk) translate(text string) (engine.Candidate, error) {
	translation, err := c.model.Translate(c.shop, engine.Request{Question: text})
	if err != nil {
		return engine.Candidate{}, err
	}
	return translation.Candidates[0], nil
}

// say returns the whole question that a follow-up comes to, and nothing for a text that stands alone.
func (c *talk) say(text string) (string, error) {
	step := Read(c.shop, c.last, text)
	if step == nil {
		c.last = nil
		if best, err := c.translate(text); err == nil {
			c.last = &Reading{best.Words, best.Query}
		}
		return "", nil
	}
	var whole engine.Candidate
	for ; step != nil; step = step.Next(Reading{whole.Words, whole.Query}) {
		var err error
		whole, err = c.take(step)
		if err != nil {
			return "", err
		}
	}
	c.last = &Reading{whole.Words, whole.Query}
	return whole.English, nil
}

func (c *talk) take(step *Step) (engine.Candidate, error) {
	var next engine.Candidate
	edit, err := step.Plan()
	if err == nil && edit.Probe != "" {
		next, err = c.translate(edit.Probe)
	}
	if err != nil {
		return next, err
	}
	whole, fits := edit.Apply(Reading{next.Words, next.Query})
	if !fits {
		return next, ErrUnclear
	}
	if whole.Unused != nil {
		return next, fmt.Errorf("no use for %q", whole.Unused)
	}
	return next.As(c.shop, whole.Words, whole.Query)
}

// Each line of a case is a turn.
func TestConversations(t *testing.T) {
	start := newTalk(t)
	datadriven.RunTest(t, "testdata/conversations", func(_ *testing.T, d *datadriven.TestData) string {
		c := start
		var out []string
		for text := range strings.SplitSeq(d.Input, "\n") {
			switch whole, err := c.say(text); {
			case err != nil:
				out = append(out, "refused: "+err.Error())
			case whole == "":
				out = append(out, "(stands alone)")
			default:
				out = append(out, whole)
			}
		}
		return strings.Join(out, "\n")
	})
}

// The network's reading is written out here, so that the test holds for any weights.
func TestAWordThatTheMergeLosesIsReported(t *testing.T) {
	c := newTalk(t)
	if _, err := c.say("names of products"); err != nil {
		t.Fatal(err)
	}
	edit, err := Read(c.shop, c.last, "sort them by price, only in Germany").Plan()
	if err != nil {
		t.Fatal(err)
	}
	column := func(table, name string) *grammar.Expr {
		r := schema.Ref{Table: c.shop.FindTable(table)}
		r.Column = slices.IndexFunc(c.shop.Tables[r.Table].Columns, func(c schema.Column) bool { return c.Name == name })
		return &grammar.Expr{Op: grammar.Column, Ref: r}
	}
	words := question.Parse(edit.Probe)
	germany := &grammar.Expr{Op: grammar.Value, Span: at(len(words.Tokens) - 1)}
	whole, fits := edit.Apply(Reading{words, &grammar.Query{
		Select: []*grammar.Expr{column("products", "name")},
		Where:  &grammar.Expr{Op: grammar.Equal, Args: []*grammar.Expr{column("customers", "country"), germany}},
		Order:  []grammar.Sort{{By: column("products", "price")}},
	}})
	if !fits || !slices.Equal(whole.Unused, []string{"Germany"}) {
		t.Errorf("fits: %v, unused: %q", fits, whole.Unused)
	}
}

func TestWithValue(t *testing.T) {
	shop := link.NewIndex(shoptest.Schema(t))
	for text, want := range map[string]string{
		"and 2022?":          "big spenders of Portugal in March 2022",
		"what about Germany": "big spenders of Germany in March 2021",
		"only delivered":     "",
		"Germany too":        "",
	} {
		if got := WithValue(shop, "big spenders of Portugal in March 2021", text); got != want {
			t.Errorf("%s: got %q, want %q", text, got, want)
		}
	}
}

func FuzzFollowUp(f *testing.F) {
	for _, first := range []string{"orders in 2021 by status", "the highest price", "names of customers", "3 plus 4"} {
		for _, text := range []string{
			"?", "and ,", "how many of them", "only ,", "by ,", "what about 'x", "those", ", only", "top 3", "which ones",
			"more than that", "the year before", "each", "sort them by", "their",
			"in 2021", "leave out ,", "any", "the rest", "over 5", "Thanks! And? Just the name.", "all years",
			"of x", "the 3 most",
		} {
			f.Add(first, text)
		}
	}
	start := newTalk(f)
	f.Fuzz(func(t *testing.T, first, text string) {
		c := start
		_, _ = c.say(first)
		if c.last == nil {
			return
		}
		last := *c.last
		before := last.Query.Clone()
		_, _ = c.say(text)
		if !slices.Equal(before.Actions(), last.Query.Actions()) {
			t.Errorf("%q changed the reading that it built on", text)
		}
	})
}
