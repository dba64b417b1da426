package report

import (
	"encoding/csv"
	"encoding/json"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"sqlgloss/audit"
	"sqlgloss/internal/logtest"
	"sqlgloss/internal/testserver"
	"sqlgloss/review"
	"sqlgloss/review/present"
)

func sampleRequest(t *testing.T, format Format) Request {
	q := request(t, "pci", format)
	q.Period = Period{logtest.AfterSample.Add(-61 * time.Second), logtest.AfterSample}
	q.Now = q.Period.Until
	q.Settings.SensitiveColumns = nil
	q.Settings.ApplicationAccounts = nil
	q.Settings.DenialBurst = 5
	q.Settings.Zone = time.UTC
	return q
}

func search(t *testing.T, source *review.Source, format present.Format) string {
	var text strings.Builder
	out := present.NewPrinter(&text, format, time.UTC)
	for e, err := range source.Entries(t.Context(), review.Filter{}) {
		must(t, err)
		must(t, out.Print(e))
	}
	must(t, out.Flush())
	return text.String()
}

func rowsOf(t *testing.T, text string) [][]string {
	rows, err := csv.NewReader(strings.NewReader(text)).ReadAll()
	must(t, err)
	return rows
}

// wantRows fails unless each old row starts a new one, in the same order.
func wantRows(t *testing.T, got, old [][]string) {
	t.Helper()
	for _, row := range old {
		at := slices.IndexFunc(got, func(r []string) bool { return slices.Equal(r[:len(row)], row) })
		if at < 0 {
			t.Fatalf("this row is gone or out of order: %q", row)
		}
		got = got[at+1:]
	}
}

// prose are the keys of a report's JSON whose text is for people, or depends on the run.
var prose = []string{"about", "blind_spots", "caveats", "disclaimer", "generated", "source", "title", "warnings"}

// wantKept fails unless got has all that old has. It may have more keys.
func wantKept(t *testing.T, path string, got, old any) {
	t.Helper()
	switch old := old.(type) {
	case map[string]any:
		object, _ := got.(map[string]any)
		for key, value := range old {
			if _, has := object[key]; !has || !slices.Contains(prose, key) {
				wantKept(t, path+"."+key, object[key], value)
			}
		}
	case []any:
		list, _ := got.([]any)
		if len(list) < len(old) {
			t.Fatalf("%s is %v, and was %v", path, got, old)
		}
		for i, value := range old {
			wantKept(t, fmt.Sprint(path, ".", i), list[i], value)
		}
	default:
		if got != old {
			t.Errorf("%s is %v, and was %v", path, got, old)
		}
	}
}

var newKeys = regexp.MustCompile(`,"sentence":"[^"]*"`)

// A program that read the last release's output finds the same in today's, from its files and from its table.
func TestSampleGivesWhatItGave(t *testing.T) {
	dir := logtest.SampleFolder(t)
	files, err := review.OpenFolder(dir)
	must(t, err)
	server := testserver.StartClickHouse(t)
	logtest.LoadSampleTable(t, server)
	table, err := review.OpenClickHouse(server.URL)
	must(t, err)
	keys, err := audit.ReadPublicKeys(filepath.Join(dir, audit.PublicKeyFile))
	must(t, err)

	for _, source := range []*review.Source{files, table} {
		lines := newKeys.ReplaceAllString(search(t, source, present.JSON), "")
		if lines != logtest.SampleFile(t, "search.jsonl") {
			t.Errorf("%s gives\n%s", source, lines)
		}
		wantRows(t, rowsOf(t, search(t, source, present.CSV)), rowsOf(t, logtest.SampleFile(t, "search.csv")))

		_, text := write(t, source, sampleRequest(t, CSV))
		old := slices.DeleteFunc(rowsOf(t, logtest.SampleFile(t, "report.csv")), func(row []string) bool {
			return row[0] != "row" && row[0] != "event" && row[1] != "all"
		})
		wantRows(t, rowsOf(t, text), old)

		q := sampleRequest(t, JSON)
		q.Kept.Keys = keys
		_, text = write(t, source, q)
		var got, was any
		must(t, json.Unmarshal([]byte(strings.Replace(text, `"trust": "given"`, `"trust": "folder"`, 1)), &got))
		must(t, json.Unmarshal([]byte(logtest.SampleFile(t, "report.json")), &was))
		wantKept(t, "report", got, was)
	}
}
