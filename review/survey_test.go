package review

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"sqlgloss/audit"
)

func surveyed(t *testing.T, s *Source, since, until time.Time) (entries map[uint64]string, complete bool) {
	entries = map[uint64]string{}
	survey := &Survey{Since: since, Until: until, Fields: []string{"user", "reads", "params", "outcome"}}
	survey.NewPart = func() (func(*Entry), func()) {
		part := map[uint64]string{}
		add := func(e *Entry) { part[e.Seq] += surveyedText(e) }
		return add, func() { maps.Copy(entries, part) }
	}
	_, err := s.VerifyAndSurvey(t.Context(), VerifyOptions{}, survey)
	must(t, err)
	return entries, survey.Complete
}

func surveyedText(e *Entry) string {
	return fmt.Sprint(e.Log, e.Time, e.Event, e.User, e.Reads, e.Params, e.Outcome)
}

func TestASurveyGetsWhatASearchDoes(t *testing.T) {
	dir := t.TempDir()
	writeTraffic(t, dir, "db-1", 1)
	s := openSource(t, dir)
	// Some periods end between a begin record and the record that cites it.
	bounds := []time.Time{march.Add(time.Hour), march.AddDate(1, 0, 0)}
	for r, err := range audit.Records(dir) {
		must(t, err)
		if r.Begin != 0 && r.Time.After(march) && len(bounds) < 5 {
			bounds = append(bounds, r.Time)
		}
	}
	since := march.Add(-5 * time.Hour)
	for _, until := range bounds {
		want := map[uint64]string{}
		period := Filter{Since: since, Until: until, NoConsole: true}
		must(t, s.Each(t.Context(), period, func(e *Entry) { want[e.Seq] = surveyedText(e) }))
		got, complete := surveyed(t, s, since, until)
		if !complete || !maps.Equal(got, want) || len(want) == 0 {
			t.Errorf("until %v: got %d entries, complete %t, and want %d, or they differ", until, len(got), complete, len(want))
		}
	}
}

func TestASurveyOfADamagedLogIsIncomplete(t *testing.T) {
	dir := t.TempDir()
	live(t, dir, "SELECT 1", 9)
	paths, _ := filepath.Glob(filepath.Join(dir, "*.jsonl"))
	text, err := os.ReadFile(paths[0])
	must(t, err)
	must(t, os.WriteFile(paths[0], []byte(strings.Replace(string(text), "SELECT 1", "SELECT 2", 1)), 0o600))
	if _, complete := surveyed(t, openSource(t, dir), march, time.Now()); complete {
		t.Error("it is complete")
	}
}
