package explain_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/cockroachdb/datadriven"

	"sqlgloss/explain"
	"sqlgloss/record"
	"sqlgloss/sqlgraph"
	"sqlgloss/sqlgraph/risk"
	"sqlgloss/sqlgraph/sqlkind"
	"sqlgloss/sqlgraph/sqlsession"
	"sqlgloss/sqlgraph/sqltext"
)

// secret stands for every credential in the tests.
const secret = "hunter2"

// dataFiles hold a statement and its explanation by the rules. Run the tests
// with -rewrite to update them.
var dataFiles = []string{"accounts", "programs", "risks", "schema", "server", "session", "unparsed"}

func argument(d *datadriven.TestData, key string) []string {
	arg, _ := d.Arg(key)
	return arg.Vals
}

func TestStatements(t *testing.T) {
	for _, file := range dataFiles {
		datadriven.RunTest(t, filepath.Join("testdata", file), func(t *testing.T, d *datadriven.TestData) string {
			m := newMaker(t, record.Options{RulesOnly: true, Sensitive: argument(d, "sensitive")})
			one := func(key string) string { return strings.Join(argument(d, key), "") }
			in := text(d.Input)
			in.State = sqlsession.State{DB: one("db"), Dialect: sqltext.NewDialect(one("server"), "")}
			if d.Cmd == "risks" {
				var lines []string
				for in.Text = range strings.SplitSeq(d.Input, "\n") {
					lines = append(lines, fmt.Sprint(m.Describe(in).Risks, " ", in.Text))
				}
				return strings.Join(lines, "\n")
			}
			if prepared := one("prepared"); prepared != "" {
				in.Session = new(sqlgraph.Session)
				prepare := "PREPARE s FROM " + sqltext.QuoteString(prepared, in.State.Dialect)
				in.Session.Follow(m.Read(sqlgraph.Input{Text: prepare, Session: in.Session}), true)
			}
			for _, text := range argument(d, "bind") {
				in.Params = append(in.Params, boundValue(text))
			}
			result := m.Describe(in)
			if all := fmt.Sprintf("%+v", result); strings.Contains(all, secret) {
				t.Errorf("%s: the secret is in %s", d.Pos, all)
			}
			facts := []string{"kind=" + string(result.Kind)}
			lists := map[string][]string{"reads": result.Reads, "writes": result.Writes, "risks": result.Risks}
			for name, list := range lists {
				if list != nil {
					facts = append(facts, name+"="+strings.ReplaceAll(strings.Join(list, ","), "\n", " "))
				}
			}
			slices.Sort(facts)
			return result.Explanation + "\n" + strings.Join(facts, " ")
		})
	}
}

func boundValue(text string) sqltext.Value {
	if _, err := strconv.Atoi(text); err == nil {
		return sqltext.Value{Kind: sqltext.Number, Text: text}
	}
	return sqltext.Value{Kind: sqltext.String, Text: text}
}

// statementsIn lists the statements of a data file, but for those that are invalid on purpose.
func statementsIn(t testing.TB, paths ...string) (statements []string) {
	for _, path := range paths {
		text, err := os.ReadFile(filepath.Join("testdata", path))
		if err != nil {
			t.Fatal(err)
		}
		for block := range strings.SplitSeq(string(text), "\n\n") {
			command, rest, _ := strings.Cut(block, "\n")
			input, _, isCase := strings.Cut(rest, "\n----")
			switch {
			case !isCase || strings.Contains(command, "invalid"):
			case strings.HasPrefix(command, "risks"):
				statements = append(statements, strings.Split(input, "\n")...)
			default:
				statements = append(statements, input)
			}
		}
	}
	return statements
}

func TestPastTheLimitsKindAndTablesRemain(t *testing.T) {
	e := newMaker(t, rulesOnly)
	rows := func(n int) string { return "INSERT INTO t (a, b) VALUES (1, 'x')" + strings.Repeat(", (1, 'x')", n-1) }
	for _, c := range []struct {
		sql, start, tables string
		cut                bool
	}{
		{rows(5000), "Adds 5000 rows to t, with values for a and b.", "[] [t]", false},
		{rows(5000) + " RETURNING `t`.`id`", "Adds 5000 rows to t, with values for a and b.\nIt returns", "[] [t]", false},
		{rows(100_000), "Adds at least 41665 rows", "[] [t]", true},
		{rows(5000) + ", (1, (SELECT b FROM u))", "Adds rows to t, and reads from u.", "[u] [t]", true},
		{"DELETE FROM t WHERE " + strings.Repeat("(", 100) + "a" + strings.Repeat(")", 100), "Deletes rows of t.",
			"[] [t]", true},
		{"SELECT a FROM t WHERE a IN (1" + strings.Repeat(",1", 20_000) + ")", "Reads from t.", "[t] []", true},
		{"SELECT " + strings.Repeat("(", 1<<20), "Sends a statement of the kind select that is too long", "[] []", true},
		{strings.Repeat("BEGIN NOT ATOMIC ", 100) + "DROP TABLE t;" + strings.Repeat("END;", 100), "Runs a block of code",
			"[] [t]", true},
	} {
		r := e.Describe(text(c.sql))
		if !strings.HasPrefix(r.Explanation, c.start) || fmt.Sprint(r.Reads, r.Writes) != c.tables || r.Cut != c.cut ||
			slices.Contains(r.Risks, "unanalysed") != c.cut {
			t.Errorf(
				"%.40s: got %.100q, tables %v %v, cut %v, risks %v",
				c.sql,
				r.Explanation,
				r.Reads,
				r.Writes,
				r.Cut,
				r.Risks,
			)
		}
	}
}

func TestVoice(t *testing.T) {
	e := newMaker(t, record.Options{})
	for _, c := range []struct{ sql, want, by string }{
		{
			"SELECT c.name, SUM(o.total) s FROM customers c JOIN orders o ON o.customer_id=c.id WHERE o.placed>='2026-" +
				"01-01' GROUP BY c.id ORDER BY s DESC LIMIT 5",
			"1. Takes each order with its customer.\n" +
				"2. Keeps those where the order was placed on or after 2026-01-01.\n" +
				"3. Adds up the order's total for each customer.\n" +
				"4. Sorts them by the sum (highest first).\n" +
				"5. Keeps the first 5.\n" +
				"6. Returns the customer's name and the sum.",
			explain.ByModel,
		},
		{"UPDATE products SET price=price*1.1 WHERE stock<10",
			"Multiplies price by 1.1 in the products whose stock is below 10.", explain.ByModel},
		{"DELETE FROM orders", "Deletes every row of orders.", explain.ByModel},
		{"GRANT SELECT ON shop.* TO 'report'@'%'", "Lets the account report, from any host, read every table in shop.",
			explain.ByRules},
	} {
		if got := e.Describe(text(c.sql)); got.Explanation != c.want || got.ExplainedBy != c.by {
			t.Errorf("%s\ngot %q by %s", c.sql, got.Explanation, got.ExplainedBy)
		}
	}
}

func TestWhatAQuestionHidesStaysHidden(t *testing.T) {
	e := newMaker(t, rulesOnly)
	for _, question := range []string{"the password for bob is Hunter2", "staff named bob with Hunter2 password",
		"bob with Hunter2 as his password"} {
		in := text("SELECT id FROM staff WHERE login = 'bob' AND name LIKE '%hunter2%'")
		in.Question = question
		r := e.Describe(in)
		all := strings.ToLower(show(r) + e.Read(in).MaskQuestion(question))
		if strings.Contains(all, secret) || !strings.Contains(r.SQL, "'bob'") {
			t.Errorf("%s: got %s", question, all)
		}
	}
}

func TestSwapFollowsTheMode(t *testing.T) {
	e := newMaker(t, rulesOnly)
	for mode, want := range map[string]string{"": "y to the new x in", "SIMULTANEOUS_ASSIGNMENT": "y to x in"} {
		request := text("UPDATE points SET x = y, y = x")
		request.State.Dialect = sqltext.NewDialect("10.11.6-MariaDB", mode)
		if got := e.Describe(request).Explanation; !strings.Contains(got, want) {
			t.Errorf("with sql_mode %q: %s", mode, got)
		}
	}
}

func TestDifferentStatementsReadDifferently(t *testing.T) {
	e := newMaker(t, rulesOnly)
	seen := map[string]string{}
	for _, sql := range statementsIn(t, "accounts", "programs", "schema", "server") {
		english := e.Describe(text(sql)).Explanation
		if other, taken := seen[english]; taken {
			t.Errorf("%q and %q both read %q", sql, other, english)
		}
		seen[english] = sql
	}
}

func TestDocsListEveryKindAndRisk(t *testing.T) {
	page, err := os.ReadFile("../docs/explanations.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range slices.Concat(sqlkind.Names(), risk.All.Names()) {
		if !strings.Contains(string(page), "`"+name+"`") {
			t.Errorf("docs/explanations.md lacks %s", name)
		}
	}
}
