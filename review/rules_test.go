package review

import (
	"fmt"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"sqlgloss/audit"
	"sqlgloss/internal/testserver"
)

func TestFiltersOnRulesAndHoursInBothStores(t *testing.T) {
	dir := t.TempDir()
	w := openWriter(t, dir, audit.Options{Proxy: "db"})
	monday := time.Date(2026, 3, 2, 0, 0, 0, 0, time.UTC)
	for i, r := range []audit.Record{
		{Kind: "delete", Rule: []string{"no-mass", "tell"}, Decision: audit.Denied, Outcome: audit.OutcomeError},
		{Kind: "select", Rule: []string{"careful"}, Decision: audit.Held, Outcome: audit.OutcomeError},
		{Kind: "delete", Rule: []string{"careful"}, Decision: audit.Confirmed, Outcome: audit.OutcomeOK},
		{Kind: "select", SQL: `SELECT 'careful', '"decision":"denied"'`, Outcome: audit.OutcomeOK},
	} {
		r.Event = audit.EventQuery
		r.Digest = "d"
		r.Time = monday.Add(time.Duration(6*i) * time.Hour)
		must(t, w.Append(&r))
	}
	must(t, w.Close())
	server := testserver.StartClickHouse(t)
	shipAll(t, dir, server.URL+"/audit")
	remote, err := OpenClickHouse(server.URL + "/audit")
	must(t, err)
	files := &Source{store: &bothFolders{dirs: []string{dir}}}
	for pairs, want := range map[string]string{
		"rule=*":                        "[0 6 12]",
		"rule=CAREFUL":                  "[6 12]",
		"rule=tell,other":               "[0]",
		"decision=denied":               "[0]",
		"decision=held,confirmed":       "[6 12]",
		"effect=not_run":                "[0 6]",
		"effect=rolled_back,committed":  "[12]",
		"hours=Mon 06:00-18:00":         "[6 12]",
		"outside-hours=Mon 06:00-18:00": "[0 18]",
	} {
		f, err := filterOf(pairs, monday)
		must(t, err)
		var hours []int
		for _, e := range collect(t, files.Entries(t.Context(), f)) {
			hours = append(hours, e.Time.UTC().Hour())
		}
		if fmt.Sprint(hours) != want {
			t.Errorf("%s finds the records of the hours %v, want %s", pairs, hours, want)
		}
		if diff := cmp.Diff(answers(t, files, f), answers(t, remote, f)); diff != "" {
			t.Errorf("%s: ClickHouse differs:\n%s", pairs, diff)
		}
	}
}
