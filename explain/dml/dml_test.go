package dml

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/cockroachdb/datadriven"

	"sqlgloss/learn/explainer/pairs"
	"sqlgloss/sqlgraph"
	"sqlgloss/sqlgraph/sqltext"
)

func word(t testing.TB, sql string, useModel bool) (string, bool) {
	t.Helper()
	tree, err := sqlgraph.ParseText(sql, sqltext.Dialect{})
	if err != nil {
		t.Fatalf("%s: %v", sql, err)
	}
	worded, err := Word(tree, useModel)
	if err != nil {
		t.Fatalf("%s: %v", sql, err)
	}
	text := worded.Text
	if worded.Summary != text {
		text = worded.Summary + "\n" + text
	}
	return tree.Fill(text), worded.ByModel
}

// Each case shows the rules' wording, with its summary first, and the model's where that differs.
func TestWordings(t *testing.T) {
	datadriven.Walk(t, "testdata", func(t *testing.T, path string) {
		datadriven.RunTest(t, path, func(t *testing.T, d *datadriven.TestData) string {
			byRules, _ := word(t, d.Input, false)
			switch text, byModel := word(t, d.Input, true); {
			case !byModel:
				return "rules only: " + byRules
			case text != byRules:
				return "model: " + text + "\nrules: " + byRules
			}
			return byRules
		})
	})
}

func TestModelWordsMostStatements(t *testing.T) {
	const statements = 200
	rng, tables, worded := rand.New(rand.NewPCG(7, 7)), pairs.InventedTables(), 0
	for range statements {
		if _, byModel := word(t, pairs.Statement(tables, rng), true); byModel {
			worded++
		}
	}
	if worded < statements*85/100 {
		t.Errorf("the model worded %d of %d statements", worded, statements)
	}
}

// formula is a condition on the columns a, b and c, and its value on a row.
type formula struct {
	sql  string
	eval func(row [3]int) truth
}

// truth is ordered so that AND is min and OR is max.
type truth int

const (
	no truth = iota
	unknown
	yes
	null = 0 // as the value of a column; the others are 1, 2 and 3
)

func truthOf(holds bool) truth {
	if holds {
		return yes
	}
	return no
}

func randomTest(rng *rand.Rand) formula {
	column, bound := rng.IntN(3), 1+rng.IntN(2)
	tests := []struct {
		sql   string
		holds func(v int) bool
	}{
		{fmt.Sprint(" = ", bound), func(v int) bool { return v == bound }},
		{fmt.Sprint(" <> ", bound), func(v int) bool { return v != bound }},
		{fmt.Sprint(" > ", bound), func(v int) bool { return v > bound }},
		{fmt.Sprint(" <= ", bound), func(v int) bool { return v <= bound }},
		{" IN (1, 2)", func(v int) bool { return v != 3 }},
		{" IS NULL", nil},
	}
	test := tests[rng.IntN(len(tests))]
	return formula{"abc"[column:column+1] + test.sql, func(row [3]int) truth {
		switch {
		case test.holds == nil:
			return truthOf(row[column] == null)
		case row[column] == null:
			return unknown
		}
		return truthOf(test.holds(row[column]))
	}}
}

// arrangements lists every way to join the tests, in their order, with AND, OR, NOT and brackets.
func arrangements(tests []formula) (all []formula) {
	if len(tests) == 1 {
		all = tests[:1:1]
	}
	for split := 1; split < len(tests); split++ {
		for _, l := range arrangements(tests[:split]) {
			for _, r := range arrangements(tests[split:]) {
				all = append(all,
					formula{"(" + l.sql + ") AND (" + r.sql + ")", func(row [3]int) truth { return min(l.eval(row), r.eval(row)) }},
					formula{"(" + l.sql + ") OR (" + r.sql + ")", func(row [3]int) truth { return max(l.eval(row), r.eval(row)) }})
			}
		}
	}
	for _, f := range all {
		all = append(all, formula{"NOT (" + f.sql + ")", func(row [3]int) truth { return yes - f.eval(row) }})
	}
	return all
}

// Two filters that get the same explanation must keep the same rows, NULLs included.
func TestDifferentFiltersNeverShareAnExplanation(t *testing.T) {
	type filter struct {
		sql  string
		rows uint64
	}
	rng, seen, shared := rand.New(rand.NewPCG(1, 1)), map[string]filter{}, 0
	for round := range 40 {
		for _, f := range arrangements([]formula{randomTest(rng), randomTest(rng), randomTest(rng)}) {
			var rows uint64
			for i := range 64 {
				if f.eval([3]int{i % 4, i / 4 % 4, i / 16}) == yes {
					rows |= 1 << i
				}
			}
			text, _ := word(t, "DELETE FROM things WHERE "+f.sql, round < 2)
			if earlier, ok := seen[text]; ok {
				if shared++; earlier.rows != rows {
					t.Fatalf("%s\n%s\nboth get %q", earlier.sql, f.sql, text)
				}
			}
			seen[text] = filter{f.sql, rows}
		}
	}
	if shared == 0 {
		t.Error("no two filters had the same explanation, so nothing was compared")
	}
}

func TestNearMissesNeverShareAnExplanation(t *testing.T) {
	var statements []string
	for _, join := range []string{"JOIN", "LEFT JOIN", "RIGHT JOIN"} {
		for _, rest := range []string{
			"ON o.user_id = u.id", "ON u.order_id = o.id", "ON o.id = u.id", "ON o.buyer_id = u.id", "ON o.user_id <> u.id",
			"ON o.user_id = u.id AND o.paid IS NULL", "ON o.user_id = u.id WHERE o.paid IS NULL",
			"ON o.user_id = u.id WHERE u.paid IS NULL",
			"ON o.user_id = u.id WHERE o.user_id IS NULL",
		} {
			if join == "JOIN" && strings.Contains(rest, " AND ") { // means the same as with WHERE
				continue
			}
			statements = append(statements, "SELECT u.name FROM users u "+join+" orders o "+rest)
		}
	}
	for _, item := range []string{"city", "DISTINCT city", "COUNT(*)", "COUNT(city)", "COUNT(DISTINCT city)",
		"MAX(city)", "DISTINCT COUNT(city)"} {
		for _, rest := range []string{
			"", "LIMIT 1", "LIMIT 2", "LIMIT 1, 2", "LIMIT 2, 1", "ORDER BY age", "ORDER BY age DESC",
			"ORDER BY age LIMIT 1", "ORDER BY age DESC LIMIT 1",
			"ORDER BY age, id", "ORDER BY id, age", "GROUP BY city", "WHERE age > 2 GROUP BY city",
			"GROUP BY city HAVING age > 2", "FOR UPDATE",
		} {
			isOneRow := strings.HasSuffix(item, ")")
			if !isOneRow || !strings.HasPrefix(rest, "ORDER") { // one row has no order
				statements = append(statements, "SELECT "+item+" FROM users "+rest)
			}
		}
	}
	for _, item := range []string{"a - b - c", "a - (b - c)", "a - b * c", "(a - b) * c", "SUM(a) - b", "SUM(a - b)",
		"ABS(a) - b", "ABS(a - b)",
		"CONCAT(a, b), c", "CONCAT(a, b, c)", "a, CONCAT(b, c)", "a = zero", "NOT a", "a = 1", "a = '1'", "a IS NULL",
		"a = NULL", "a = 'NULL'", "a <=> NULL"} {
		statements = append(statements, "SELECT "+item+" FROM t")
	}
	for _, filter := range []string{
		"IN (SELECT user_id FROM orders)", "NOT IN (SELECT user_id FROM orders)", "IN (SELECT id FROM orders)",
		"IN (SELECT user_id FROM orders WHERE paid = 1)", "IN (SELECT user_id FROM orders) AND paid = 1",
		"IN (SELECT user_id FROM orders o JOIN shops s ON s.id = o.shop_id)",
		"IN (SELECT user_id FROM orders o JOIN shops s ON s.id = o.shop_id WHERE s.paid = 1)",
		"IN (SELECT o.user_id FROM orders o JOIN shops s ON s.id = o.shop_id WHERE o.paid = 1)",
		"IN (SELECT o.user_id FROM orders o JOIN shops s ON s.order_id = o.id WHERE s.paid = 1)",
		"IN (SELECT o.user_id FROM orders o JOIN shops s ON s.order_id = o.id WHERE o.paid = 1)",
		"> 0 AND NOT EXISTS (SELECT 1 FROM orders WHERE user_id = u.id)",
	} {
		statements = append(statements, "SELECT name FROM users u WHERE id "+filter)
	}
	for _, sides := range []string{"e.boss = m.id", "m.boss = e.id"} {
		statements = append(
			statements,
			"SELECT e.name FROM staff e JOIN staff m ON "+sides,
			"SELECT m.name FROM staff e JOIN staff m ON "+sides,
		)
	}
	for _, useModel := range []bool{false, true} {
		seen := map[string]string{}
		for _, sql := range statements {
			text, _ := word(t, sql, useModel)
			if earlier, ok := seen[text]; ok {
				t.Errorf("%s\n%s\nboth get %q", earlier, sql, text)
			}
			seen[text] = sql
		}
	}
}

func FuzzWord(f *testing.F) {
	rng, tables := rand.New(rand.NewPCG(3, 3)), pairs.InventedTables()
	for range 20 {
		f.Add(pairs.Statement(tables, rng))
	}
	f.Add(
		"WITH RECURSIVE n AS (SELECT 1 i UNION ALL SELECT i + 1 FROM n) SELECT LAG(i, 2) OVER w, GROUP_CONCAT(i " +
			"ORDER BY 1) FROM n WINDOW w AS (ORDER BY i)",
	)
	f.Fuzz(func(t *testing.T, sql string) {
		tree, err := sqlgraph.ParseText(sql, sqltext.Dialect{})
		if err != nil {
			return
		}
		for _, useModel := range []bool{false, true} {
			if worded, err := Word(tree, useModel); err == nil && (worded.Text == "" || worded.Summary == "") {
				t.Errorf("%s: %+v", sql, worded)
			}
		}
		_, _ = DOT(tree)
	})
}

func BenchmarkNewShape(b *testing.B) {
	for name, sql := range map[string]string{
		"lookup": "SELECT * FROM users WHERE email = 'a@example.com' AND deleted_at IS NULL ORDER BY id LIMIT 1",
		"report": "SELECT c.name, SUM(o.total) FROM customers c LEFT JOIN orders o ON o.customer_id = c.id WHERE " +
			"o.total > 5 GROUP BY c.name HAVING COUNT(*) > 2",
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				word(b, sql, true)
			}
		})
	}
}
