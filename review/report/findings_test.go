package report

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"sqlgloss/audit"
	"sqlgloss/internal/logtest"
	"sqlgloss/review"
)

func TestFindingsAreGroupedAndTheGravestComeFirst(t *testing.T) {
	var script strings.Builder
	script.WriteString("2026-03-09T04:00 start\n")
	for i := range 2 * maxAlike {
		fmt.Fprintf(&script, "2026-03-09T12:01 u%d@10.0.1.5 | DELETE FROM scratch\n", i)
		fmt.Fprintf(&script, "2026-03-09T12:01 ann@10.0.1.5 | DROP TABLE scratch_%d\n", i)
	}
	script.WriteString(strings.Repeat("2026-03-09T13:00 eve@10.9.9.9 error=1045 | login\n", 6))
	script.WriteString("2026-03-09T14:00 ann@10.0.1.5 | DROP TABLE cards\n")
	log := logtest.New(t, "db-1")
	log.Script(script.String())
	stopped := log.Statement(monday.Add(23*time.Hour+30*time.Minute), "ann@10.0.1.5", "DELETE FROM orders")
	stopped.Rule = []string{"no-mass-change"}
	stopped.Decision = audit.Denied
	stopped.Outcome = audit.OutcomeError
	log.Add(stopped)

	whole := request(t, "daily", JSON)
	whole.Kind = Whole
	r, err := Make(t.Context(), log.Source(), whole)
	must(t, err)
	groups := r.Review.Groups
	var got []string
	for _, f := range groups {
		got = append(got, fmt.Sprint(f.Gravity.Level(), " ", f.Count, " ", f.Sections[len(f.Sections)-1]))
	}
	got = slices.Compact(got)
	want := []string{
		"high 1 schema_changes", "high 400 schema_changes", "high 1 data_changes_by_people",
		"high 200 data_changes_by_people", "medium 6 denial_bursts", "medium 1 rule_refusals",
	}
	if !slices.Equal(got, want) || len(groups) != maxAlike+5 {
		t.Errorf("%d groups, with %q", len(groups), got)
	}

	// Marks in sealed logs cite this number.
	const dropOfCards = "b0cf667f5e242c34"
	for _, name := range []string{"daily", "pci", "sox"} {
		q := request(t, name, JSON)
		q.Period.Since = monday.AddDate(0, 0, -3)
		if r, _ := write(t, log.Source(), q); r.Review.Groups[0].ID != dropOfCards || groups[0].ID != dropOfCards {
			t.Errorf("the gravest finding of %s is %s", name, r.Review.Groups[0].ID)
		}
	}
}

// The detail is one that a console wrote, with the ids put in.
const storedSignOff = `{"day":"2026-03-09","logs":["%s"],"seen":{"%[1]s":{"count":2,"through":%d,` +
	`"first":"2026-03-09T12:00:00Z","last":"2026-03-09T13:00:00Z"}},` +
	`"tally":{"open":1,"expected":0,"needs_action":0},"verdict":"signed_off","note":"quiet"}`

func TestADayThatNobodyReviewedIsAFindingForPCI(t *testing.T) {
	log := logtest.New(t, "db-1")
	log.Script("2026-03-08T12:00 start")
	last := &audit.Record{Time: monday.Add(9 * time.Hour), Event: audit.EventReload}
	log.Add(&audit.Record{Time: monday.Add(8 * time.Hour), Event: audit.EventReload}, last)
	id, err := audit.LogID(log.Dir)
	must(t, err)
	marks, err := audit.OpenSubfolder(log.Dir, review.ConsoleFolder, audit.Options{
		SealKey: log.Dir + "/" + audit.PrivateKeyFile,
	})
	must(t, err)
	for _, detail := range []string{
		fmt.Sprintf(storedSignOff, id, last.Seq),
		strings.Replace(fmt.Sprintf(storedSignOff, "of another log", last.Seq), "03-09", "03-10", 1),
	} {
		must(t, marks.Append(&audit.Record{Event: audit.EventReview, User: "Ann", Detail: []byte(detail)}))
	}
	must(t, marks.Close())

	for name, want := range map[string]string{
		"pci":   "2: 03-08 open true, 03-09 signed_off false, 03-10 open true, 03-11 open false, ",
		"daily": "0: 03-08 open false, 03-09 signed_off false, 03-10 open false, 03-11 open false, ",
	} {
		q := request(t, name, HTML)
		q.Now = monday.Add(60 * time.Hour)
		q.Period = Period{monday.AddDate(0, 0, -30), q.Now}
		r, page := write(t, log.Source(), q)
		got := fmt.Sprint(r.Review.Findings, ": ")
		for _, d := range r.Review.Days {
			got += fmt.Sprintf("%s %s %v, ", d.Day[5:], d.State, d.IsFinding)
		}
		if got != want || !strings.Contains(page, "signed off with 1 finding not reviewed") {
			t.Errorf("%s: got %s", name, got)
		}
	}
}

func TestADayMayStartAfterMidnight(t *testing.T) {
	zone, err := time.LoadLocation("America/Santiago")
	must(t, err)
	day := DayOf(time.Date(2026, 9, 5, 12, 0, 0, 0, zone))
	if got := day.Until.Format(time.DateTime); got != "2026-09-06 01:00:00" {
		t.Errorf("the day before the clocks go forward ends at %s", got)
	}
}
