package review

import (
	"context"
	"encoding/json"
	"fmt"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cockroachdb/datadriven"

	"sqlgloss/audit"
)

// filterOf reads pairs such as "user=ann; since=2h".
func filterOf(pairs string, now time.Time) (f Filter, err error) {
	for pair := range strings.SplitSeq(pairs, ";") {
		key, value, _ := strings.Cut(strings.TrimSpace(pair), "=")
		if err := f.Set(key, value, now); err != nil {
			return f, err
		}
	}
	return f, nil
}

// writeLines makes a log of the records, and returns its folder.
func writeLines(t *testing.T, lines []string) string {
	dir := t.TempDir()
	w, err := audit.Open(dir, audit.Options{SegmentBytes: 1})
	must(t, err)
	for i, line := range lines {
		r := audit.Record{Event: audit.EventQuery, Outcome: audit.OutcomeOK, Time: march.Add(time.Duration(i) * time.Minute)}
		must(t, json.Unmarshal([]byte(line), &r))
		must(t, w.Append(&r))
	}
	must(t, w.Close())
	return dir
}

// TestSearch runs the files in testdata:
//
//	log       writes the records that follow, a minute apart from 2026-03-01 00:00
//	effects   lists every write with its effect
//	say       lists every entry's effect and sentence, and the runs of each shape
//	find      lists the numbers of the records that each line's filter selects
//	time      reads each line as a time, on 2026-03-29 at 15:00 in Paris
func TestSearch(t *testing.T) {
	paris, err := time.LoadLocation("Europe/Paris")
	must(t, err)
	datadriven.Walk(t, "testdata", func(t *testing.T, path string) {
		if filepath.Base(path) == "views" {
			return // another test's
		}
		var source *Source
		datadriven.RunTest(t, path, func(t *testing.T, d *datadriven.TestData) string {
			var out strings.Builder
			lines := strings.Split(d.Input, "\n")
			switch d.Cmd {
			case "log":
				source = openSource(t, writeLines(t, lines))
			case "effects":
				for _, e := range collect(t, source.Entries(t.Context(), Filter{Writes: true})) {
					fmt.Fprintf(&out, "%d %s: %s\n", e.Seq, e.SQL, e.Effect)
					// A search that starts amid the transaction must agree.
					if alone := collect(t, source.Entries(t.Context(), Filter{Seq: e.Seq})); alone[0].Effect != e.Effect {
						t.Errorf("record %d alone is %s", e.Seq, alone[0].Effect)
					}
				}
			case "say":
				for _, e := range collect(t, source.Entries(t.Context(), Filter{})) {
					fmt.Fprintf(&out, "%d [%s] %s\n", e.Seq, e.Effect, e.Sentence())
				}
				shapes, err := source.Shapes(t.Context(), Filter{})
				must(t, err)
				for _, s := range shapes {
					fmt.Fprintf(&out, "shape %s: %d\n", s.Digest, s.Count)
				}
			case "find":
				for _, line := range lines {
					f, err := filterOf(line, march.Add(time.Hour))
					if err != nil {
						fmt.Fprintf(&out, "%s: %.90s\n", line, err)
						continue
					}
					found := numbersOf(collect(t, source.Entries(t.Context(), f)))
					if err := source.WhyEmpty(t.Context(), f); len(found) == 0 && err != nil {
						fmt.Fprintf(&out, "%s: %.90s\n", line, err)
						continue
					}
					fmt.Fprintf(&out, "%s: %v\n", line, found)
				}
			case "time":
				for _, line := range lines {
					start, end, err := ParseTime(line, time.Date(2026, 3, 29, 15, 0, 0, 0, paris))
					if err != nil {
						fmt.Fprintf(&out, "%s: refused\n", line)
						continue
					}
					fmt.Fprintf(&out, "%s: %s, for %v\n", line, start.UTC().Format(time.RFC3339Nano), end.Sub(start))
				}
			default:
				t.Fatalf("unknown command %s", d.Cmd)
			}
			return out.String()
		})
	})
}

func numbersOf(entries []*Entry) (numbers []uint64) {
	for _, e := range entries {
		numbers = append(numbers, e.Seq)
	}
	return numbers
}

func TestEffectsAreTheTrueOnes(t *testing.T) {
	dir := t.TempDir()
	truth := writeTraffic(t, dir, "db-1", 1)
	source := openSource(t, dir)
	all := collect(t, source.Entries(t.Context(), Filter{Writes: true}))
	kinds := map[Effect]int{}
	for _, effect := range truth {
		kinds[effect]++
	}
	if len(all) != len(truth) || min(kinds[Committed], kinds[RolledBack], kinds[EffectUnknown]) < 5 {
		t.Fatalf("%d writes found, of %v", len(all), kinds)
	}
	for hour := range 70 {
		since := march.Add(time.Duration(hour-24) * time.Hour)
		f := Filter{Writes: true, Since: since, Until: since.Add(time.Hour)}
		want := slices.DeleteFunc(slices.Clone(all), func(e *Entry) bool {
			return e.Time.Before(f.Since) || !e.Time.Before(f.Until)
		})
		got := collect(t, source.Entries(t.Context(), f))
		if !slices.Equal(numbersOf(got), numbersOf(want)) {
			t.Fatalf("hour %d: got %v, want %v", hour, numbersOf(got), numbersOf(want))
		}
		for _, e := range append(got, want...) {
			if e.Effect != truth[e.Seq] {
				t.Fatalf("record %d is %s, want %s", e.Seq, e.Effect, truth[e.Seq])
			}
		}
	}
	for _, n := range []int{0, 1, 300, 9999} {
		got := collect(t, source.Last(t.Context(), Filter{Writes: true}, n))
		if !slices.Equal(numbersOf(got), numbersOf(all[max(0, len(all)-n):])) {
			t.Errorf("the last %d are %v", n, numbersOf(got))
		}
	}
}

func TestSubfoldersAreMergedByTime(t *testing.T) {
	dir := t.TempDir()
	own := openWriter(t, dir, audit.Options{})
	sub, err := audit.OpenSubfolder(dir, "import", audit.Options{})
	must(t, err)
	// An import of an older file lands in a segment with a later day in its name.
	for _, r := range []struct {
		w   *audit.Writer
		day int
	}{{own, 1}, {sub, 2}, {own, 3}, {sub, 4}, {sub, -9}, {sub, 5}} {
		must(t, r.w.Append(&audit.Record{Event: audit.EventQuery, SQL: fmt.Sprint(r.day), Time: march.AddDate(0, 0, r.day)}))
	}
	must(t, own.Close())
	must(t, sub.Close())
	for pairs, want := range map[string]string{
		"since=2026-03-01": "1 import2 3 import4 import5", "until=2026-02-28": "import-9",
	} {
		f, _ := filterOf(pairs, march)
		var got []string
		for _, e := range collect(t, openSource(t, dir).Entries(t.Context(), f)) {
			got = append(got, e.Log.Folder+e.SQL)
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s: got %q", pairs, got)
		}
	}
}

func TestSearchGoesOnPastDamageAndSaysSo(t *testing.T) {
	dir := t.TempDir()
	w := openWriter(t, dir, audit.Options{})
	for range 3 {
		must(t, w.Append(&audit.Record{Event: audit.EventQuery, SQL: "x", Time: march}))
	}
	must(t, w.Close())
	segments, _ := audit.Segments(dir)
	text, err := os.ReadFile(segments[0].Path)
	must(t, err)
	must(t, os.WriteFile(segments[0].Path,
		[]byte("junk\n"+strings.Replace(string(text), `"sql":"x"`, `"sql":x`, 1)+`{"v":1,"se`), 0o600))
	source := openSource(t, dir)
	var told []error
	source.Damaged = func(err error) { told = append(told, err) }
	got := numbersOf(collect(t, source.Entries(t.Context(), Filter{})))
	if !slices.Equal(got, []uint64{3, 4}) || len(told) != 2 {
		t.Fatalf("got %v, and was told of %v", got, told)
	}
}

func TestFollowAcrossRotationRestartAndANewSubfolder(t *testing.T) {
	dir := t.TempDir()
	w := openWriter(t, dir, audit.Options{SegmentBytes: 1000})
	write := func(from, to int) {
		for i := from; i < to; i++ {
			must(t, w.Append(&audit.Record{Event: audit.EventQuery, SQL: fmt.Sprint(i)}))
		}
		must(t, w.Sync())
	}
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	next, stop := iter.Pull2(openSource(t, dir).Follow(ctx, Filter{}, 3))
	defer stop()
	expect := func(from, to int) {
		t.Helper()
		for i := from; i < to; i++ {
			if e, err, _ := next(); e == nil || e.SQL != fmt.Sprint(i) {
				t.Fatalf("got %+v, %v, want %d", e, err, i)
			}
		}
	}
	write(0, 10)
	expect(7, 10)
	write(10, 50)
	expect(10, 30)
	must(t, w.Close())
	w = openWriter(t, dir, audit.Options{SegmentBytes: 1000})
	write(50, 70)
	expect(30, 70)
	w, err := audit.OpenSubfolder(dir, "console", audit.Options{})
	must(t, err)
	defer w.Close()
	write(70, 72)
	expect(70, 72)
	cancel()
	if e, err, more := next(); more {
		t.Fatalf("after the end: %v, %v", e, err)
	}
}

func TestLastPastWhatIsHeldInMemory(t *testing.T) {
	dir := t.TempDir()
	w := openWriter(t, dir, audit.Options{SegmentBytes: 1 << 20})
	for i := range 100 {
		must(t, w.Append(&audit.Record{Event: audit.EventQuery, Conn: uint64(i), SQL: strings.Repeat("x", heldBytes/40)}))
	}
	must(t, w.Close())
	for _, n := range []int{0, 30, 55, 100, 200} {
		got := collect(t, openSource(t, dir).Last(t.Context(), Filter{}, n))
		for i, e := range got {
			if int(e.Conn) != 100-len(got)+i {
				t.Fatalf("of the last %d, number %d is %d", n, i, e.Conn)
			}
		}
		if len(got) != min(n, 100) {
			t.Errorf("got %d of the last %d", len(got), n)
		}
	}
}

// Reading many logs side by side leaves each so little memory that the lookahead has to settle most writes.
func TestShortcutsChangeNoAnswer(t *testing.T) {
	dir := t.TempDir()
	writeTraffic(t, dir, "db", 5)
	source := openSource(t, dir)
	for _, pairs := range []string{
		"", "since=2026-03-01 03:00; until=2026-03-01 20:00; effect=rolled_back", `user=ANN, o'brien\, ZOË`,
		"table=Shop.ORD*s; writes=true",
		"client=10.0.1.3", "risk=*", "outcome=unknown", "min-duration=2ms; min-rows=15", `words=GRÖßE "from PRODUCTS" <>`,
	} {
		f, err := filterOf(pairs, march)
		must(t, err)
		slow := source.newSearch(f)
		chains, err := slow.chains(t.Context())
		must(t, err)
		slow.prefilter = prefilter{}
		slow.sideBySide = waitingBytes
		parts, err := chains[0].Parts(t.Context())
		must(t, err)
		want := collect(t, slow.stream(t.Context(), chains[0], parts))
		got := collect(t, source.Entries(t.Context(), f))
		if len(want) == 0 || !slices.EqualFunc(got, want,
			func(a, b *Entry) bool { return a.Seq == b.Seq && a.Effect == b.Effect }) {
			t.Errorf("%s: got %d entries, want %d, or other effects", pairs, len(got), len(want))
		}
	}
}
