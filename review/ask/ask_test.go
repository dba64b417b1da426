package ask

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/cockroachdb/datadriven"

	"sqlgloss/audit"
	"sqlgloss/internal/logtest"
	"sqlgloss/internal/testserver"
	"sqlgloss/review"
)

func answer(t *testing.T, source *review.Source, text string) string {
	search, err := Log(t.Context(), source, text, setting)
	if _, isRefused := errors.AsType[*Refusal](err); isRefused {
		return "refused: " + err.Error()
	}
	logtest.Must(t, err)
	return strings.Join(append([]string{search.String()}, search.Notes...), "\n  ")
}

func TestQuestions(t *testing.T) {
	log := generateLog(t, 300)
	// Clients choose their own names.
	for _, name := range []string{"deleted", "who", "the", "per", "a*", "d,ave", "ev\x1be", "o'neil", "hr"} {
		log.Add(&audit.Record{Time: setting.Now, Event: audit.EventConnect, User: name, Outcome: audit.OutcomeError})
	}
	source := log.Source()
	datadriven.Walk(t, "testdata/questions", func(t *testing.T, path string) {
		datadriven.RunTest(t, path, func(t *testing.T, d *datadriven.TestData) string {
			var out strings.Builder
			for line := range strings.SplitSeq(d.Input, "\n") {
				fmt.Fprintf(&out, "%s\n  %s\n", line, answer(t, source, line))
			}
			return out.String()
		})
	})
	if got := answer(t, source, strings.Repeat("errors ", MaxBytes)); !strings.Contains(got, "at most 1000 bytes") {
		t.Errorf("a long question gives %.200s", got)
	}
}

func TestNamesThatOnlyOldRecordsHave(t *testing.T) {
	log := logtest.New(t, "db-1")
	log.Script("2026-03-01T09:00 Quentin@10.0.0.9 | DELETE FROM old_ledger WHERE id = 1")
	recent := make([]*audit.Record, recentRecords)
	for i := range recent {
		recent[i] = &audit.Record{Time: setting.Now, Event: audit.EventConnect, User: "ann"}
	}
	log.Add(recent...)
	check := func(t *testing.T, source *review.Source) {
		if namesOf(t, source)["user"]["Quentin"] {
			t.Fatal("the name is among the recent ones")
		}
		for text, want := range map[string]string{
			"show deletes by quentin on old_ledger": "--user Quentin --table old_ledger --writes --kind delete",
			"show deletes by quent":                 `refused: "quent": ` + unknownWords,
		} {
			if got := answer(t, source, text); got != want {
				t.Errorf("%s gives %s, want %s", text, got, want)
			}
		}
	}
	t.Run("files", func(t *testing.T) { check(t, log.Source()) })
	t.Run("ClickHouse", func(t *testing.T) { check(t, log.Ship(testserver.StartClickHouse(t).URL)) })
}

func TestLabelsAreFilters(t *testing.T) {
	for label, m := range labels() {
		for _, flag := range append(m.weak, m.flags...) {
			flag.Value = strings.ReplaceAll(flag.Value, workingHours, setting.WorkingHours)
			if _, _, err := (&Search{Flags: []Flag{flag}}).Parse(setting.Now); err != nil {
				t.Errorf("%s: %v", label, err)
			}
		}
	}
}

// In New York the clocks went forward at two on Sunday, 8 March 2026.
func TestHoursAreThoseOfTheClock(t *testing.T) {
	zone, err := time.LoadLocation("America/New_York")
	logtest.Must(t, err)
	q, err := parse("last night")
	logtest.Must(t, err)
	start, end := bounds(q.Tokens[0].Period, time.Date(2026, 3, 8, 9, 0, 0, 0, zone))
	got := fmt.Sprint(spell(start, false), " to ", spell(end, true), ", ", end.Sub(start))
	if got != "2026-03-07 18:00 to 2026-03-08 06:00, 11h0m0s" {
		t.Errorf("last night is %s", got)
	}
}

func FuzzTranslate(f *testing.F) {
	for _, seed := range []string{
		"who deleted from orders last night?", "top 3 users with 5 or more", `rows over 5 containing "a" . _ ann@10.0.0.1`,
		"errors before the", "orders.users and , drops or", "since 30 February, between yesterday and",
	} {
		f.Add(seed)
	}
	names := review.Names{"user": {"ann": true, "app": true}, "table": {"shop.orders": true, "shop.users": true}}
	f.Fuzz(func(t *testing.T, text string) {
		q, err := parse(text)
		if err == nil {
			_, err = translate(q, names, setting)
		}
		if _, isRefused := errors.AsType[*Refusal](err); err != nil && !isRefused {
			t.Fatal(err)
		}
	})
}
