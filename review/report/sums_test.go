package report

import (
	"slices"
	"strings"
	"testing"
	"time"

	"sqlgloss/audit"
	"sqlgloss/internal/logtest"
	"sqlgloss/review"
)

func TestRowsReadInPagesAreOneFinding(t *testing.T) {
	log := logtest.New(t, "db-1")
	var records []*audit.Record
	read := func(from, every time.Duration, pages int, account, sql string, rules ...string) {
		for page := range time.Duration(pages) {
			r := log.Statement(monday.Add(from+page*every), account, sql)
			r.Rows = new(uint64(500))
			r.Rule = rules
			records = append(records, r)
		}
	}
	const cards, columns = "SELECT * FROM cards WHERE id > 1 LIMIT 500", "SELECT ssn FROM customers WHERE id > 1 LIMIT 500"
	read(-10*time.Second, time.Second, 20, "night@10.0.1.5", cards) // half are before the period
	read(time.Hour, time.Second, 40, "ann@10.0.1.5", columns)
	read(2*time.Hour, time.Second, 40, "app@10.0.0.1", cards)
	read(3*time.Hour, time.Second, 7, "bob@10.0.1.5", "SELECT id FROM orders WHERE id > 1 LIMIT 500", "busy")
	read(4*time.Hour, 5*time.Minute, 40, "slow@10.0.1.5", cards)
	log.Add(records...)

	for _, name := range []string{"daily", "pci", "hipaa"} {
		q := request(t, name, JSON)
		q.Settings.BulkRows = 10_000
		q.Settings.BulkSeconds = 3600
		q.Settings.RuleSums = map[string]review.Limit{"busy": {Statements: 5, Within: time.Minute}}
		r, err := Make(t.Context(), log.Source(), q)
		must(t, err)
		var got []string
		for _, f := range r.gatherer.gravestFirst() {
			if slices.Contains(f.Sections, sensitiveInPages.id) || slices.Contains(f.Sections, ruleMatches.id) {
				got = append(got, slices.DeleteFunc(f.Notes, func(n string) bool { return !strings.Contains(n, comesTo) })...)
			}
		}
		slices.Sort(got)
		want := []string{
			"The sum of the account ann since 2026-03-09 01:00:00 comes to 20,000 rows in 40 statements.",
			"The sum of the account night since 2026-03-08 23:59:50 comes to 10,000 rows in 20 statements.",
		}
		if name == "daily" {
			want = slices.Insert(want, 1, "The sum of the account bob since 2026-03-09 03:00:00 comes to 5 statements.")
			at := slices.IndexFunc(r.Sections, func(s *Section) bool { return s.topic == ruleMatches })
			if r.Sections[at].Findings != 1 {
				t.Errorf("a rule's sum gives %d findings", r.Sections[at].Findings)
			}
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s has\n%s", name, strings.Join(got, "\n"))
		}
	}
}
