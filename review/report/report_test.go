package report

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"html"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cockroachdb/datadriven"

	"sqlgloss/audit"
	"sqlgloss/internal/logtest"
	"sqlgloss/internal/testserver"
	"sqlgloss/review"
)

var (
	must   = logtest.Must
	monday = time.Date(2026, 3, 9, 4, 0, 0, 0, time.UTC)
)

func request(t testing.TB, name string, format Format) Request {
	kind, err := Find(name)
	must(t, err)
	hours, err := review.ParseHours("Mon-Fri 08:00-18:00")
	must(t, err)
	zone, err := time.LoadLocation("America/New_York")
	must(t, err)
	return Request{
		Kind: kind, Period: Period{monday, monday.Add(24 * time.Hour)}, Format: format, MaxListed: DefaultListed,
		Now: monday.Add(30 * time.Hour),
		Settings: Settings{
			SensitiveTables: []string{"cards"}, SensitiveColumns: []string{"customers.ssn"},
			ApplicationAccounts: []string{"app@10.0.0.0/24"}, PrivilegedAccounts: []string{"root"},
			WorkingHours: hours, BaselineDays: 14, LargeReadRows: 1000, DenialBurst: 3, Zone: zone,
		},
	}
}

func write(t testing.TB, source *review.Source, q Request) (*Report, string) {
	t.Helper()
	var out strings.Builder
	r, err := Write(t.Context(), &out, source, q)
	must(t, err)
	return r, out.String()
}

// "log" starts a log from a script, and "report NAME" lists what that report picks from it.
func TestSections(t *testing.T) {
	var log *logtest.Log
	datadriven.RunTest(t, "testdata/sections", func(_ *testing.T, d *datadriven.TestData) string {
		if d.Cmd == "log" {
			log = logtest.New(t, "db-1")
			log.Script(d.Input)
			return ""
		}
		r, _ := write(t, log.Source(), request(t, d.CmdArgs[0].Key, HTML))
		var out strings.Builder
		fmt.Fprintf(&out, "%d records; %s\n", r.Records, r.Summary())
		for _, g := range r.Coverage.Gaps {
			fmt.Fprintf(&out, "gap %s-%s %s\n", g.From.Format("15:04"), g.To.Format("15:04"), g.Cause)
		}
		for _, text := range r.Caveats {
			fmt.Fprintln(&out, "caveat:", text)
		}
		for _, s := range r.Sections {
			if s.Count > 0 {
				fmt.Fprintln(&out, strings.TrimSpace(fmt.Sprintf("%s: %d %s", s.ID, s.Count, strings.Join(s.Warnings, " "))))
			}
			for _, listed := range s.Events {
				e := listed.Entry
				line := fmt.Sprintln(e.Time.Format("15:04"), e.User, e.Host(), cmp.Or(e.SQL, string(e.Event)), e.Effect,
					listed.Note)
				fmt.Fprintln(&out, " ", strings.Join(strings.Fields(line), " "))
			}
		}
		return out.String()
	})
}

const smallLog = `
2026-03-09T12:00 start
2026-03-09T12:01 ann@10.0.1.5 rows=9 | DELETE FROM cards
2026-03-09T12:02 root@10.0.1.9 error=1045 | login
2026-03-09T13:00 stop`

// The JSON and CSV forms are promises. Ids, hashes and keys differ from log to log, and are blanked.
func TestFormatsMatchTheirSamples(t *testing.T) {
	log := logtest.New(t, "db-1")
	log.Script(smallLog)
	varying := regexp.MustCompile(`[0-9a-f]{64}|[0-9a-f]{16}\b|[\w+/]{43}=`)
	datadriven.RunTest(t, "testdata/v1", func(t *testing.T, d *datadriven.TestData) string {
		q := request(t, "sox", Format(d.Cmd))
		q.Period = Period{monday.Add(8 * time.Hour), monday.Add(8*time.Hour + 3*time.Minute)}
		_, text := write(t, log.Source(), q)
		return varying.ReplaceAllString(strings.ReplaceAll(text, log.Dir, "DIR"), "...")
	})
}

func TestFormatsAgreeAndCSVHasEveryEvent(t *testing.T) {
	log := logtest.New(t, "db-1")
	var records []*audit.Record
	for i := range 30 {
		records = append(records,
			log.Statement(monday.Add(time.Duration(i)*time.Minute), fmt.Sprintf("u%d@10.0.0.1", i), "DELETE FROM cards"))
	}
	log.Add(append(records, log.Statement(monday.Add(time.Hour), "app@10.0.0.1", "DELETE FROM cards"))...)
	q := request(t, "pci", JSON)
	q.MaxListed = 7
	r, text := write(t, log.Source(), q)
	people := r.Sections[0]
	if r.Records != 31 || people.Count != 30 || len(people.Events) != 7 || people.NotListed != 23 ||
		!json.Valid([]byte(text)) {
		t.Errorf("%d records, and %+v", r.Records, people)
	}

	q.Format = HTML
	_, text = write(t, log.Source(), q)
	for _, want := range []string{
		"are 7 of 30 events", "20 busiest of 30 accounts", "PCI DSS 10.2.1.1",
		"does not state or certify compliance", "straight to the server",
	} {
		if !strings.Contains(text, want) {
			t.Errorf("the page lacks %q", want)
		}
	}

	q.Format = CSV
	_, text = write(t, log.Source(), q)
	rows, err := csv.NewReader(strings.NewReader(text)).ReadAll()
	must(t, err)
	events := map[string]uint64{}
	for _, row := range rows {
		if row[0] == "event" {
			events[row[1]]++
		}
	}
	for _, s := range r.Sections {
		if events[s.ID] != s.Count {
			t.Errorf("%s has %d events in CSV, and %d in JSON", s.ID, events[s.ID], s.Count)
		}
	}
	if last := rows[len(rows)-1]; last[1] != "all" || last[3] != fmt.Sprint(r.Findings) || last[4] != "31" {
		t.Errorf("the last row is %q", last)
	}
}

func TestWhatWasNotRunIsMarkedAndNoFinding(t *testing.T) {
	log := logtest.New(t, "db-1")
	for _, account := range []string{"root@10.0.1.9", "app@10.0.0.1"} {
		for command, sql := range map[string]string{
			"show_english": "DROP TABLE cards", "show_sql": "SELECT * FROM cards", "propose": "DELETE FROM cards",
		} {
			r := log.Statement(monday.Add(time.Hour), account, sql)
			r.Event = audit.EventAsk
			r.Command = command
			r.Program = "mysql"
			r.Reads = nil
			r.Writes = nil
			r.Risks = nil
			log.Add(r)
		}
	}
	for _, kind := range Kinds {
		r, _ := write(t, log.Source(), request(t, kind.Name, JSON))
		if r.Findings != r.Coverage.Findings+r.Review.Findings {
			t.Errorf("%s: %s", kind.Name, r.Summary())
		}
	}
	for format, mark := range map[Format]string{HTML: ">not run<", CSV: ",not_run,", JSON: `"effect": "not_run"`} {
		_, text := write(t, log.Source(), request(t, "sox", format))
		if strings.Count(text, mark) != 3 || strings.Count(text, "Not run, only ") != 3 ||
			strings.Contains(text, ">succeeded<") {
			t.Errorf("%s does not say of root's three requests that they were not run", format)
		}
	}
}

func TestEmptySettingsAreStated(t *testing.T) {
	log := logtest.New(t, "db-1")
	log.Script(smallLog)
	q := request(t, "hipaa", HTML)
	q.Settings.SensitiveTables = nil
	q.Settings.SensitiveColumns = nil
	r, text := write(t, log.Source(), q)
	if r.Sections[0].Count != 0 || !strings.Contains(text, "No table or column is named as sensitive") {
		t.Error("an empty section passes for a clean one")
	}
}

func TestAnEditedLogIsAFinding(t *testing.T) {
	log := logtest.New(t, "db-1")
	log.Script(smallLog)
	log.Close()
	paths, _ := filepath.Glob(filepath.Join(log.Dir, "*.jsonl"))
	text, err := os.ReadFile(paths[0])
	must(t, err)
	must(t, os.WriteFile(paths[0], bytes.Replace(text, []byte(`"ann"`), []byte(`"bob"`), 1), 0o600))
	for _, format := range []Format{HTML, CSV, JSON} {
		r, text := write(t, log.Source(), request(t, "daily", format))
		if r.Chain.Intact || !strings.Contains(r.Summary(), "chain 1") || !strings.Contains(text, ".jsonl:3") {
			t.Errorf("%s: intact %v, %s", format, r.Chain.Intact, r.Summary())
		}
	}
}

func TestClientsTextStaysText(t *testing.T) {
	log := logtest.New(t, logtest.Markup+logtest.Controls)
	log.Script("2026-03-09T05:00 start\n2026-03-09T06:00 start")
	for range 12 {
		log.Add(logtest.Hostile(monday.Add(3 * time.Hour)))
	}
	for _, kind := range Kinds {
		q := request(t, kind.Name, HTML)
		q.Settings.ApplicationAccounts = []string{"*1+1*"}
		q.Settings.SensitiveTables = append(q.Settings.SensitiveTables, logtest.Markup)
		_, page := write(t, log.Source(), q)
		if strings.Contains(page, "<script") || strings.Contains(page, "<img") ||
			strings.ContainsAny(page, "\x1b\u202e\u009b\r") {
			t.Errorf("%s: the page has a client's markup or controls", kind.Name)
		}
		if !strings.Contains(html.UnescapeString(page), logtest.Markup+`\x1b[2J\u202e\u009b`) {
			t.Errorf("%s: the page lacks the client's text", kind.Name)
		}
		q.Format = CSV
		_, sheet := write(t, log.Source(), q)
		rows, err := csv.NewReader(strings.NewReader(sheet)).ReadAll()
		must(t, err)
		for _, row := range rows {
			for _, cell := range row {
				if strings.HasPrefix(cell, "=") || strings.ContainsAny(cell, "\x1b\u202e\u009b") {
					t.Fatalf("%s: a cell is %q", kind.Name, cell)
				}
			}
		}
		q.Format = JSON
		if _, text := write(t, log.Source(), q); strings.ContainsAny(text, "\x1b\u202e\u009b") || !json.Valid([]byte(text)) {
			t.Errorf("%s: the JSON has raw controls, or is not valid", kind.Name)
		}
	}
}

// A report that kept the lines of its listed events would hold 10 MB here.
func TestListedEventsAreSmall(t *testing.T) {
	log := logtest.New(t, "db-1")
	for i := range 40 {
		r := log.Statement(monday, fmt.Sprintf("u%d@10.0.0.1", i), "DELETE FROM cards")
		r.SQL += strings.Repeat(" ", 1<<18)
		log.Add(r)
	}
	log.Close()
	heap := func() int64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	before := heap()
	r, err := Write(t.Context(), io.Discard, log.Source(), request(t, "sox", JSON))
	must(t, err)
	if grown := heap() - before; grown > 3<<20 || len(r.Sections[2].Events) != 40 {
		t.Errorf("%d events hold %d bytes", len(r.Sections[2].Events), grown)
	}
	runtime.KeepAlive(r)
}

func TestRoutineEventsCrowdOutNoOther(t *testing.T) {
	var script strings.Builder
	script.WriteString("2026-03-09T12:00 start\n")
	for i := range DefaultListed + 10 {
		fmt.Fprintf(&script, "2026-03-09T12:01 ann@10.0.1.5 | DROP TABLE scratch_%d\n", i)
	}
	script.WriteString("2026-03-09T12:02 ann@10.0.1.5 | DROP TABLE payroll\n")
	script.WriteString("2026-03-09T12:03 ann@10.0.1.5 | DELETE FROM staff\n")
	log := logtest.New(t, "db-1")
	log.Script(script.String())
	r, _ := write(t, log.Source(), request(t, "daily", JSON))
	s := r.Sections[slices.IndexFunc(r.Sections, func(s *Section) bool { return s.ID == "risky_statements" })]
	var got []string
	for _, i := range []int{0, DefaultListed - 2, DefaultListed - 1} {
		got = append(got, s.Events[i].Entry.SQL)
	}
	want := []string{"DROP TABLE scratch_0", "DROP TABLE payroll", "DELETE FROM staff"}
	if !slices.Equal(got, want) || s.NotListed != 12 {
		t.Errorf("got %q, and %d not listed", got, s.NotListed)
	}
}

func TestAFloodOfNamesIsBounded(t *testing.T) {
	var m memory
	b := newBursts(3)
	found := 0
	for i := range maxRemembered + 10 {
		m.isNew(fmt.Sprint(i), "")
		b.add(&review.Entry{Record: audit.Record{User: fmt.Sprint(i), Time: monday}})
		if i%1000 == 0 && b.add(&review.Entry{Record: audit.Record{Client: "10.6.6.6", Time: monday}}) != "" {
			found++
		}
	}
	if len(m.numbers) > maxRemembered || !m.full || len(b.runs) > maxWatched || found != 1 {
		t.Errorf("%d names, full %v, %d runs, %d bursts", len(m.numbers), m.full, len(b.runs), found)
	}
}

func TestClickHouseGivesTheSameReports(t *testing.T) {
	server := testserver.StartClickHouse(t)
	script, err := os.ReadFile("testdata/sections")
	must(t, err)
	log := logtest.New(t, "db-1")
	log.Script(regexp.MustCompile(`(?s)\nlog\n(.*?)\n----`).FindStringSubmatch(string(script))[1])
	log.Add(logtest.Hostile(monday.Add(time.Hour)))
	log.Close()
	files := log.Source()
	table := log.Ship(server.URL)
	keys, err := audit.ReadPublicKeys(filepath.Join(log.Dir, audit.PublicKeyFile))
	must(t, err)
	for _, kind := range Kinds {
		for _, format := range []Format{HTML, CSV, JSON} {
			q := request(t, kind.Name, format)
			q.Kept.Keys = keys
			_, want := write(t, files, q)
			if _, got := write(t, table, q); strings.Replace(got, table.String(), files.String(), 1) != want {
				t.Errorf("%s as %s differs", kind.Name, format)
			}
		}
	}

	second := logtest.New(t, "db-2")
	second.Script(smallLog)
	before, _ := write(t, table, request(t, "daily", JSON))
	both, _ := write(t, second.Ship(server.URL), request(t, "daily", JSON))
	if len(both.Chain.Logs) != 2 || both.Records != before.Records+4 ||
		len(both.Coverage.Gaps) != len(before.Coverage.Gaps)+2 {
		t.Errorf("two proxies give %d logs, %d records and %d gaps", len(both.Chain.Logs), both.Records,
			len(both.Coverage.Gaps))
	}
}
