package render_test

import (
	"database/sql"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"sqlgloss/internal/shoptest"
	"sqlgloss/internal/testserver"
	"sqlgloss/learn/dataset"
	"sqlgloss/nl2sql/grammar"
	"sqlgloss/nl2sql/link"
	"sqlgloss/nl2sql/question"
	"sqlgloss/nl2sql/render"
	"sqlgloss/nl2sql/schema"
)

// parents gives a tree of keys with every trap: a chain, two children of one parent, and a table that pairs two.
var parents = [][]int{{}, {0}, {1}, {1}, {}, {1, 4}}

// The columns of each table, after which come its keys. Names and prices repeat.
const (
	idColumn = iota
	nameColumn
	priceColumn
	firstKey
)

var names = []string{"ann", "bob"}

// world has the rows of each table. A name is an index of names.
type world [][][]int

func newWorld(rng *rand.Rand) (w world, script string) {
	const rows = 6
	for t := range parents {
		script += fmt.Sprintf("CREATE TABLE t%d (id INT PRIMARY KEY, name VARCHAR(9) NOT NULL, price INT NOT NULL", t)
		for _, p := range parents[t] {
			script += fmt.Sprintf(", to%[1]d INT NOT NULL, FOREIGN KEY (to%[1]d) REFERENCES t%[1]d (id)", p)
		}
		script += ");\n"
		w = append(w, nil)
		for id := range rows {
			row := []int{id, id % len(names), 2 + rng.IntN(4)}
			script += fmt.Sprintf("INSERT INTO t%d VALUES (%d, '%s', %d", t, id, names[row[nameColumn]], row[priceColumn])
			for range parents[t] {
				row = append(row, rng.IntN(rows-2)) // so that some parents have no child
				script += ", " + strconv.Itoa(row[len(row)-1])
			}
			script += ");\n"
			w[t] = append(w[t], row)
		}
	}
	return w, script
}

// combinations returns every choice of a row from each table that the keys allow.
func (w world) combinations(tables []int) []map[int][]int {
	all := []map[int][]int{{}}
	for _, t := range tables {
		var longer []map[int][]int
		for _, chosen := range all {
			for _, row := range w[t] {
				next := maps.Clone(chosen)
				next[t] = row
				if isJoined(next) {
					longer = append(longer, next)
				}
			}
		}
		all = longer
	}
	return all
}

func isJoined(chosen map[int][]int) bool {
	for t, row := range chosen {
		for k, p := range parents[t] {
			if chosen[p] != nil && chosen[p][idColumn] != row[firstKey+k] {
				return false
			}
		}
	}
	return true
}

// passes evaluates the tests that randomTotal writes.
func passes(test *grammar.Expr, chosen map[int][]int) bool {
	if test == nil {
		return true
	}
	cell := chosen[test.Args[0].Ref.Table][test.Args[0].Ref.Column]
	if test.Op == grammar.Equal {
		return names[cell] == "ann"
	}
	return cell > 3
}

// evaluate computes a query by brute force: each total takes every row of its own table once in a group.
func (w world) evaluate(q *grammar.Query, tables []int) (lines []string) {
	groups := map[string][]map[int][]int{}
	for _, chosen := range w.combinations(tables) {
		key := ""
		if q.Group != nil {
			g := q.Group[0].Ref
			key = strconv.Itoa(chosen[g.Table][g.Column])
			if g.Column == nameColumn {
				key = names[chosen[g.Table][g.Column]]
			}
		}
		if passes(q.Where, chosen) {
			groups[key] = append(groups[key], chosen)
		}
	}
	for key, members := range groups {
		var cells []string
		if key != "" {
			cells = append(cells, key)
		}
		for _, total := range q.Select {
			cells = append(cells, evaluateTotal(total, members, q.Group != nil))
		}
		lines = append(lines, strings.Join(cells, ", "))
	}
	return lines
}

func evaluateTotal(total *grammar.Expr, members []map[int][]int, isGrouped bool) string {
	var test *grammar.Expr
	measured := total.Args[0]
	if measured.Op == grammar.When {
		test, measured = measured.Args[0], measured.Args[1]
	}
	prices := map[int]int{} // by the row's id
	for _, chosen := range members {
		if row := chosen[measured.Ref.Table]; passes(test, chosen) {
			prices[row[idColumn]] = row[priceColumn]
		}
	}
	sum := 0
	for _, price := range prices {
		sum += price
	}
	switch {
	case total.Op == grammar.Count:
		return strconv.Itoa(len(prices))
	case len(prices) == 0 && (total.Op != grammar.Sum || !isGrouped): // a group with no such rows adds up to 0
		return "NULL"
	case total.Op == grammar.Avg:
		return fmt.Sprintf("%.4f", float64(sum)/float64(len(prices)))
	}
	return strconv.Itoa(sum)
}

// randomTotal draws one or two totals, perhaps filtered and grouped. Its values are those of the question "ann 3".
func randomTotal(rng *rand.Rand) *grammar.Query {
	node := func(op grammar.Symbol, args ...*grammar.Expr) *grammar.Expr { return &grammar.Expr{Op: op, Args: args} }
	column := func(c int) *grammar.Expr {
		return &grammar.Expr{Op: grammar.Column, Ref: schema.Ref{Table: rng.IntN(len(parents)), Column: c}}
	}
	test := func() *grammar.Expr {
		if rng.IntN(2) == 0 {
			return node(grammar.Equal, column(nameColumn), &grammar.Expr{Op: grammar.Value})
		}
		return node(grammar.Greater, column(priceColumn),
			&grammar.Expr{Op: grammar.Value, Span: question.Span{First: 1, Last: 1}})
	}
	q := &grammar.Query{}
	for range 1 + rng.IntN(4)/3 {
		op := []grammar.Symbol{grammar.Sum, grammar.Avg, grammar.Count}[rng.IntN(3)]
		measured := column(priceColumn)
		if op == grammar.Count && rng.IntN(2) == 0 {
			measured = &grammar.Expr{Op: grammar.Table, Ref: schema.Ref{Table: measured.Ref.Table}}
		}
		if rng.IntN(4) == 0 {
			measured = node(grammar.When, test(), measured)
		}
		if total := node(op, measured); q.Select == nil || !grammar.Same(total, q.Select[0]) {
			q.Select = append(q.Select, total)
		}
	}
	if rng.IntN(3) > 0 {
		q.Where = test()
	}
	if rng.IntN(2) == 0 {
		q.Group = append(q.Group, column(rng.IntN(firstKey)))
	}
	return q
}

func TestNoJoinMultipliesASumOrACount(t *testing.T) {
	const queries = 1500
	testserver.Each(t, func(t *testing.T, server *testserver.Server) {
		rng := rand.New(rand.NewPCG(7, 7))
		w, script := newWorld(rng)
		described, err := dataset.FromSQL("world", script)
		if err != nil {
			t.Fatal(err)
		}
		links := link.NewIndex(described).Link(question.Parse("ann 3"))
		db, err := sql.Open("mysql", server.DSN(server.Database(t, script))+"?sql_mode='ONLY_FULL_GROUP_BY'")
		if err != nil {
			t.Fatal(err)
		}
		defer db.Close()
		compared := 0
		for range queries {
			q := randomTotal(rng)
			statement, err := render.Query(links, q)
			if err != nil {
				if len(q.Select) == 1 && q.Select[0].Args[0].Op != grammar.When {
					t.Errorf("a plain total is refused: %v", err)
				}
				continue
			}
			want := w.evaluate(q, statement.Reads)
			if want == nil || strings.Contains(statement.SQL, "LEFT JOIN") { // those have their own test
				continue
			}
			got, err := shoptest.Rows(t, db, statement.SQL)
			slices.Sort(got)
			slices.Sort(want)
			if err != nil || !slices.Equal(got, want) {
				t.Fatalf("%s\ngot %q, %v\nwant %q", statement.SQL, got, err, want)
			}
			compared++
		}
		if compared < queries/2 {
			t.Errorf("only %d queries were compared", compared)
		}
	})
}

// Counts from two tables, side by side, are what each would be alone, and 0 where it would have no row.
func TestCountsSideBySideAreWhatEachIsAlone(t *testing.T) {
	testserver.Each(t, func(t *testing.T, server *testserver.Server) {
		w, script := newWorld(rand.New(rand.NewPCG(8, 8)))
		described, err := dataset.FromSQL("world", script)
		if err != nil {
			t.Fatal(err)
		}
		links := link.NewIndex(described).Link(question.Parse("ann 3"))
		db, err := sql.Open("mysql", server.DSN(server.Database(t, script))+"?sql_mode='ONLY_FULL_GROUP_BY'")
		if err != nil {
			t.Fatal(err)
		}
		defer db.Close()
		count := func(t int) *grammar.Expr {
			return &grammar.Expr{Op: grammar.Count, Args: []*grammar.Expr{{Op: grammar.Table, Ref: schema.Ref{Table: t}}}}
		}
		paths := map[int][]int{2: {1, 2}, 3: {1, 3}, 4: {1, 5, 4}, 5: {1, 5}}
		for _, counted := range [][]int{{2, 3}, {2, 5}, {3, 4}, {2, 3, 4}} {
			q := &grammar.Query{Group: []*grammar.Expr{{Op: grammar.Column, Ref: schema.Ref{Table: 1}}}}
			var want []string
			for id := range w[1] {
				want = append(want, strconv.Itoa(id))
			}
			for _, table := range counted {
				q.Select = append(q.Select, count(table))
				for id := range want {
					members := slices.DeleteFunc(w.combinations(paths[table]), func(c map[int][]int) bool {
						return c[1][idColumn] != id
					})
					want[id] += ", " + evaluateTotal(count(table), members, true)
				}
			}
			statement, err := render.Query(links, q)
			if err != nil {
				t.Fatal(err)
			}
			got, err := shoptest.Rows(t, db, statement.SQL)
			slices.Sort(got)
			if err != nil || !slices.Equal(got, want) {
				t.Errorf("%s\ngot %q, %v\nwant %q", statement.SQL, got, err, want)
			}
		}
	})
}
