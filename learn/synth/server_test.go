package synth_test

import (
	"cmp"
	"database/sql"
	"fmt"
	"math"
	"math/rand/v2"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"sqlgloss/internal/testserver"
	"sqlgloss/learn/synth"
	"sqlgloss/nl2sql/link"
	"sqlgloss/nl2sql/render"
	"sqlgloss/nl2sql/schema"
	"sqlgloss/sqlgraph/sqltext"
)

// script creates db, and fills it with rows drawn from its sample values.
func script(db *schema.Database) []string {
	const rows = 30
	rng := rand.New(rand.NewPCG(1, 1))
	var statements []string
	for t, table := range db.Tables {
		var columns, key, tuples []string
		for _, c := range table.Columns {
			columns = append(columns, sqltext.QuoteName(c.Name)+" "+c.Type)
			if c.Primary {
				key = append(key, sqltext.QuoteName(c.Name))
			}
		}
		if key != nil {
			columns = append(columns, "PRIMARY KEY ("+strings.Join(key, ", ")+")")
		}
		for row := range rows {
			var cells []string
			for c, column := range table.Columns {
				cell := render.Quote(column.Values[rng.IntN(len(column.Values))])
				switch _, foreign := db.References(schema.Ref{Table: t, Column: c}); {
				case column.Nullable && !foreign && rng.IntN(5) == 0:
					cell = "NULL"
				case foreign:
					cell = strconv.Itoa(1 + rng.IntN(rows))
				case column.Primary:
					cell = strconv.Itoa(row + 1)
				}
				cells = append(cells, cell)
			}
			tuples = append(tuples, "("+strings.Join(cells, ", ")+")")
		}
		statements = append(statements,
			fmt.Sprintf("CREATE TABLE %s (%s) ENGINE=MyISAM; INSERT IGNORE INTO %[1]s VALUES %[3]s",
				sqltext.QuoteName(table.Name), strings.Join(columns, ", "), strings.Join(tuples, ", ")))
	}
	return statements
}

// plainTotal matches the pairs that ask for one number in plain MySQL.
var plainTotal, notPlain = regexp.MustCompile(`^SELECT (COUNT|SUM|AVG|MIN|MAX|ROUND|` +
	`100)[^,]* FROM `), regexp.MustCompile(`PERIOD\(|MEDIAN|PEER_|TRUE|FALSE|GROUP BY|\.\*|[<>=] \(SELECT \x60`)

// TestPairsRun takes pairs the whole way that a model's answer goes: into the
// grammar, back to SQL and to a server. Where a pair asks for one number, its
// own SQL should give the same one; a few cannot, as when a name is not unique.
func TestPairsRun(t *testing.T) {
	server := testserver.Shared(t, testserver.MariaDB)
	var total, compared int
	var unrendered, differing []string
	for i, db := range synth.Schemas(2) {
		if i%25 != 0 && !testserver.All() {
			continue
		}
		conn, err := sql.Open("mysql", server.DSN(server.Database(t, script(db)...)))
		if err != nil {
			t.Fatal(err)
		}
		pairs := synth.Generate(db, 80, uint64(i))
		for _, table := range db.Tables {
			for c := range table.Columns {
				table.Columns[c].Deletion = false // or the renderer would leave out rows that the pairs' own SQL keeps
			}
		}
		index := link.NewIndex(db)
		for _, p := range pairs {
			total++
			statement, err := rendered(index, p)
			if err != nil {
				unrendered = append(unrendered, fmt.Sprintf("%s: %v\n  %s", p.Question, err, p.SQL))
				continue
			}
			if _, err := conn.ExecContext(t.Context(), statement.SQL); err != nil {
				t.Errorf("%s: %v\n  %s", p.Question, err, statement.SQL)
				continue
			}
			if plainTotal.MatchString(p.SQL) && !notPlain.MatchString(p.SQL) {
				compared++
				if !sameValue(scalar(t, conn, p.SQL), scalar(t, conn, statement.SQL)) {
					differing = append(differing, fmt.Sprintf("%s\n  %s\n  %s", p.Question, p.SQL, statement.SQL))
				}
			}
		}
		if err := conn.Close(); err != nil {
			t.Fatal(err)
		}
	}
	t.Logf("of %d pairs, %d do not render; of %d numbers, %d differ", total, len(unrendered), compared, len(differing))
	if len(unrendered) > total/100 {
		t.Errorf("too many pairs do not render:\n%s", strings.Join(unrendered, "\n"))
	}
	if compared < total/10 || len(differing) > compared/50 {
		t.Errorf("too many numbers differ:\n%s", strings.Join(differing, "\n"))
	}
}

func TestWrittenPairsRun(t *testing.T) {
	server := testserver.Shared(t, testserver.MariaDB)
	written := synth.Written()
	for i, db := range synth.PlainSchemas() {
		if i%20 != 0 && !testserver.All() {
			continue
		}
		conn, err := sql.Open("mysql", server.DSN(server.Database(t, script(db)...)))
		if err != nil {
			t.Fatal(err)
		}
		index := link.NewIndex(db)
		for _, p := range written[db.Name] {
			if p.SQL == "" {
				continue
			}
			statement, err := rendered(index, p)
			if err == nil {
				_, err = conn.ExecContext(t.Context(), statement.SQL)
			}
			if err != nil {
				t.Errorf("%s: %v", p.Question, err)
			}
		}
		if err := conn.Close(); err != nil {
			t.Fatal(err)
		}
	}
}

func scalar(t *testing.T, conn *sql.DB, query string) string {
	t.Helper()
	var value sql.NullString
	if err := conn.QueryRowContext(t.Context(), query).Scan(&value); err != nil {
		t.Errorf("%s: %v", query, err)
	}
	return cmp.Or(value.String, "0")
}

func sameValue(a, b string) bool {
	x, errA := strconv.ParseFloat(a, 64)
	y, errB := strconv.ParseFloat(b, 64)
	return a == b || errA == nil && errB == nil && math.Abs(x-y) < .01
}
