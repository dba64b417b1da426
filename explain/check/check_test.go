package check

import (
	"math/rand/v2"
	"slices"
	"testing"

	"sqlgloss/explain/outline"
	"sqlgloss/explain/prose"
	"sqlgloss/explain/rules"
	"sqlgloss/learn/explainer/pairs"
	"sqlgloss/sqlgraph"
	"sqlgloss/sqlgraph/query"
	"sqlgloss/sqlgraph/sqltext"
)

func build(t *testing.T, sql string) *query.Statement {
	t.Helper()
	tree, err := sqlgraph.ParseText(sql, sqltext.Dialect{})
	if err != nil {
		t.Fatalf("%s: %v", sql, err)
	}
	s, err := query.Build(tree)
	if err != nil {
		t.Fatalf("%s: %v", sql, err)
	}
	return s
}

func generated(n int, visit func(sql string, rng *rand.Rand)) {
	rng := rand.New(rand.NewPCG(1, 1))
	tables := pairs.InventedTables()
	for range n {
		visit(pairs.Statement(tables, rng), rng)
	}
}

func TestTheGeneratorsSentencesPassInEveryWording(t *testing.T) {
	generated(3000, func(sql string, rng *rand.Rand) {
		o := outline.Of(build(t, sql))
		anyForm := func(n *rules.Node) rules.Form {
			forms := slices.DeleteFunc(slices.Clone(rules.Forms(n)), func(f rules.Form) bool { return !f.Suits(n) })
			return forms[rng.IntN(len(forms))]
		}
		for _, line := range o.Lines {
			if sentence := rules.WordWith(line.Graph, anyForm); !States(sentence, line.Graph) {
				t.Errorf("%s\nrejected: %s", sql, rules.Spell(sentence))
			}
		}
		summary := rules.WordWith(o.Summary, anyForm)
		if !Summarises(summary, o) || o.Summary.Words > prose.SummaryWords {
			t.Errorf("%s\nbad summary: %s", sql, rules.Spell(summary))
		}
	})
}

func TestASummaryWithOneFactChangedIsRejected(t *testing.T) {
	kinds := map[string]bool{}
	generated(3000, func(sql string, rng *rand.Rand) {
		s := build(t, sql)
		right := outline.Of(s)
		kind := pairs.Mutate(s.Blocks[0], rng)
		wrong := rules.Word(outline.Of(s).Summary)
		if slices.Equal(wrong, rules.Word(right.Summary)) { // the fact is among those left out
			return
		}
		kinds[kind] = true
		if Summarises(wrong, right) {
			t.Errorf("%s\naccepted with a changed %s: %s", sql, kind, rules.Spell(wrong))
		}
	})
	if len(kinds) < 15 {
		t.Errorf("only these kinds of change showed in a summary: %v", kinds)
	}
}

func TestASentenceWithAWordMoreOrLessIsRejected(t *testing.T) {
	generated(300, func(sql string, rng *rand.Rand) {
		graph := outline.Of(build(t, sql)).Lines[0].Graph
		sentence := rules.Word(graph)
		at := rng.IntN(len(sentence))
		for _, wrong := range [][]rules.Token{
			slices.Delete(slices.Clone(sentence), at, at+1),
			slices.Insert(slices.Clone(sentence), at, rules.Token{Text: "not"}),
		} {
			if States(wrong, graph) {
				t.Errorf("%s\naccepted: %s", sql, rules.Spell(wrong))
			}
		}
	})
}

// Each of these summaries is worded rightly from its graph. It is the graph that breaks the rule.
func TestASummaryIsHeldToItsRule(t *testing.T) {
	o := outline.Of(build(t, "DELETE FROM orders WHERE a = 1 AND b = 2 AND c = 3 AND d = 4"))
	orders := rules.Leaf("table", "orders")
	first := o.Essentials.Conditions[0][0]
	summary := func(verb string, table *rules.Node, more string) *rules.Node {
		rows := rules.New(verb, rules.New("the", rules.New("whose", table, first)))
		if more == "" {
			return rows
		}
		return rules.New("brief", rules.New("clauses", rows, rules.New("more", rules.Leaf("number", more))))
	}
	for fault, graph := range map[string]*rules.Node{
		"":              summary("deletes", orders, "3"),
		"other action":  summary("changes", orders, "3"),
		"other table":   summary("deletes", rules.Leaf("table", "users"), "3"),
		"no sign":       summary("deletes", orders, ""),
		"only a count":  summary("deletes", orders, "3").Args[0],
		"wrong count":   summary("deletes", orders, "2"),
		"all, in brief": rules.New("brief", rules.New("deletes", rules.New("all-rows", orders))),
	} {
		o.Summary = graph
		if passes := Summarises(rules.Word(graph), o); passes != (fault == "") {
			t.Errorf("%q: %s: passes is %v", fault, rules.Spell(rules.Word(graph)), passes)
		}
	}
}

func TestASummaryMustKeepWhatDecidesTheResult(t *testing.T) {
	const ranking = " FROM users u JOIN orders o ON o.buyer = u.id GROUP BY o.buyer ORDER BY COUNT(*) DESC LIMIT 1"
	const join = " FROM users u JOIN orders o ON o.user_id = u.id"
	for sql, near := range map[string]string{
		"SELECT DISTINCT u.city" + join:                    "SELECT u.city" + join,
		"SELECT u.city" + join + " ORDER BY u.age LIMIT 3": "SELECT u.city" + join + " LIMIT 3",
		"SELECT u.name" + ranking:                          "SELECT o.buyer" + ranking,
	} {
		o := outline.Of(build(t, sql))
		if !Summarises(rules.Word(o.Summary), o) {
			t.Errorf("%s: its own summary is rejected", sql)
		}
		o.Summary = outline.Of(build(t, near)).Summary
		if sentence := rules.Word(o.Summary); Summarises(sentence, o) {
			t.Errorf("%s\naccepted: %s", sql, rules.Spell(sentence))
		}
	}
}

func TestATimeIsNeverLowest(t *testing.T) {
	graph := outline.Of(build(t, "SELECT id FROM users ORDER BY created_at")).Lines[0].Graph
	sentence := rules.WordWith(graph, func(n *rules.Node) rules.Form { return rules.FormOn(n, rules.Level) })
	if States(sentence, graph) {
		t.Errorf("accepted: %s", rules.Spell(sentence))
	}
}

func TestOnlyAnEvidentTimeIsWordedAsOne(t *testing.T) {
	for sql, isTime := range map[string]bool{
		"SELECT id FROM users ORDER BY nickname":            false,
		"SELECT id FROM users ORDER BY nickname DESC":       false,
		"SELECT MAX(nickname) FROM users":                   false,
		"SELECT id FROM users WHERE joined > 7":             false,
		"SELECT id FROM users WHERE joined > '2026-01-01'":  true,
		"SELECT id FROM users ORDER BY last_login_date ASC": true,
	} {
		graph := outline.Of(build(t, sql)).Lines[0].Graph
		sentence := rules.WordWith(graph, func(n *rules.Node) rules.Form { return rules.FormOn(n, rules.Time) })
		if passes := States(sentence, graph); passes != isTime {
			t.Errorf("%s: passes is %v", rules.Spell(sentence), passes)
		}
	}
}
