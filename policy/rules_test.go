package policy_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/cockroachdb/datadriven"
	"github.com/spf13/pflag"

	"sqlgloss/audit"
	"sqlgloss/config"
	"sqlgloss/policy"
	"sqlgloss/record"
	"sqlgloss/sqlgraph"
	"sqlgloss/sqlgraph/sqltext"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func rulesOf(text string) (*policy.Rules, error) {
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	config.AddFlags(flags)
	cfg, err := config.LoadPartial(flags, []string{"SQLGLOSS_RULES=" + text})
	if err != nil {
		return nil, err
	}
	var specs []policy.Spec
	for _, r := range cfg.Rules {
		specs = append(specs, policy.Spec{
			Name: r.Name, When: r.When, Unless: r.Unless, Then: policy.Action(r.Then),
			DryRun: r.DryRun, UnknownRoutines: r.UnknownRoutines,
		})
	}
	paris := time.FixedZone("Paris", 3600)
	return policy.New(specs, policy.Site{Proxy: "east", Zone: paris, WorkingHours: cfg.Report.WorkingHours})
}

func newMaker(t testing.TB) *record.Maker {
	maker, err := record.NewMaker(record.Options{RulesOnly: true})
	must(t, err)
	return maker
}

// read gives a statement as ann sends it in shop on a Monday, at 17:30 in Paris.
func read(maker *record.Maker, rules *policy.Rules, sql, db string) (*audit.Record, *policy.Inside) {
	in := sqlgraph.Input{Text: sql, Session: new(sqlgraph.Session)}
	in.State.DB = db
	in.State.Dialect = sqltext.NewDialect("10.11.6-MariaDB", "")
	f := maker.Read(in)
	rec := &audit.Record{
		Event: audit.EventQuery, User: "ann", Client: "10.0.0.7:51000", Program: "shop-api", DB: db,
		Time: time.Date(2026, 3, 2, 16, 30, 0, 0, time.UTC), Unknown: []string{"sql_mode"},
	}
	maker.Statement(rec, f)
	if db == "" {
		rec.Unknown = append(rec.Unknown, "db")
	}
	if f.Use != nil && len(f.Use.Calls) > 0 {
		rec.Unknown = append(rec.Unknown, audit.UnknownReach, audit.UnknownRoutine) // there is no catalog
	}
	return rec, rules.Look(rec, f, nil, false)
}

// "rules" takes the settings. "judge" takes a statement on each line, and a replay of its record must agree.
func TestRules(t *testing.T) {
	maker := newMaker(t)
	var rules *policy.Rules
	datadriven.RunTest(t, "testdata/rules", func(t *testing.T, d *datadriven.TestData) string {
		if d.Cmd == "rules" {
			var err error
			rules, err = rulesOf(d.Input)
			if err != nil {
				return err.Error()
			}
			return "ok"
		}
		replay, err := policy.NewReplay(rules)
		must(t, err)
		db := "shop"
		if d.HasArg("unknown-db") {
			db = ""
		}
		var out strings.Builder
		for sql := range strings.Lines(d.Input) {
			sql = strings.TrimSpace(sql)
			rec, in := read(maker, rules, sql, db)
			verdict := rules.Judge(rec, in)
			said := "runs"
			if verdict.Rule != nil {
				said = string(verdict.Rule.Then)
			}
			if verdict.InDoubt {
				said += " in doubt"
			}
			fmt.Fprintln(&out, said, verdict.Matched, sql)
			if replay.Apply(rec); fmt.Sprint(rec.Rule) != fmt.Sprint(verdict.Matched) {
				fmt.Fprintln(&out, "  but a replay gives", rec.Rule)
			}
		}
		return out.String()
	})
}

func TestABaselineKeepsAnyName(t *testing.T) {
	survey := policy.Survey{Describe: func(rec *audit.Record) (string, string) { return rec.User, rec.User }}
	users := []string{"", "007", "null", "- a: b # c", "it's \"x\"\\", "a\nversion: 2", "Zoë\u202e\x1b\x7f", " ann ", "*x"}
	recordOf := func(user string) *audit.Record {
		return &audit.Record{Event: audit.EventQuery, User: user, SQL: "DO 1", Digest: "00000e12", Outcome: audit.OutcomeOK}
	}
	for _, user := range users {
		survey.Add(recordOf(user))
	}
	text, err := survey.File()
	must(t, err)
	path := filepath.Join(t.TempDir(), "baseline.yaml")
	must(t, os.WriteFile(path, text, 0o600))
	rules, err := rulesOf("[{name: new, unless: {baseline: " + path + "}, then: deny}]")
	must(t, err)
	for _, user := range append(users, "ann") {
		if isDenied := rules.Judge(recordOf(user), nil).Rule != nil; isDenied != (user == "ann") {
			t.Errorf("%q: denied is %v, with\n%s", user, isDenied, text)
		}
	}
}

// BenchmarkTenRules is what a known shape costs that no rule matches, so that each is tried.
func BenchmarkTenRules(b *testing.B) {
	rules, err := rulesOf(`
- {name: a, when: {risk: no_where}, unless: {user: migrator}, then: deny}
- {name: b, when: {risk: server_file}, then: deny}
- {name: c, when: {risk: drop}, unless: {user: migrator}, then: confirm}
- {name: d, when: {table: shop.ledger, writes: true}, then: deny}
- {name: e, when: {table: [payroll, hr_*]}, unless: {user: hr}, then: deny}
- {name: f, when: {client: 192.168.0.0/16, kind: [update, delete]}, then: confirm}
- {name: g, when: {user: ann}, unless: {baseline: testdata/baseline-v1/baseline.yaml}, then: deny}
- {name: h, when: {user: ann, outside-hours: working}, then: deny}
- {name: i, when: {risk: [privilege_change, credential_change]}, then: alert}
- {name: j, when: {table: customers, min-rows: 1000}, then: alert}`)
	must(b, err)
	maker := newMaker(b)
	const sql = "SELECT name FROM customers WHERE id = 7"
	rec, _ := read(maker, rules, sql, "shop")
	f := maker.Read(sqlgraph.Input{Text: sql})
	b.ReportAllocs()
	for b.Loop() {
		in := rules.Look(rec, f, nil, false)
		verdict := rules.Judge(rec, in)
		rules.Mark(rec, in)
		if len(verdict.Matched)+len(rec.Rule) > 0 {
			b.Fatal(verdict.Matched, rec.Rule)
		}
	}
}
