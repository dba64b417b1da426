package audit

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

// unframedRecord has every field that a record can have before the writer frames it.
func unframedRecord() *Record {
	r := &Record{
		Time:    time.Date(2026, 3, 1, 9, 0, 0, 123456000, time.UTC),
		SQLMode: new(""),
		Rows:    new(uint64(0)),
		Params:  []Param{{}, {Kind: ParamText, Value: "é", Bytes: 9000}, {Kind: ParamUnknown}},
		Detail:  json.RawMessage(`{"batch":2}`),
	}
	for _, packed := range packedFields {
		f := Fields[packed.row]
		switch v := f.value(r); v.Kind() {
		case reflect.String:
			v.SetString("the " + f.Name)
		case reflect.Uint64:
			v.SetUint(300)
		case reflect.Int, reflect.Int64:
			v.SetInt(1064)
		case reflect.Bool:
			v.SetBool(true)
		case reflect.Slice:
			if f.form == formList {
				v.Set(reflect.ValueOf([]string{"a", ""}))
			}
		}
	}
	return r
}

func TestEveryFieldPassesThroughTheJournal(t *testing.T) {
	for _, want := range []*Record{unframedRecord(), {Time: time.UnixMicro(1).UTC(), Event: EventQuery, Cut: true}} {
		got := new(Record)
		if ok := unpack(appendPacked(nil, want), got); !ok || !cmp.Equal(got, want) {
			t.Errorf("whole: %v\n%s", ok, cmp.Diff(want, got))
		}
	}
}

func journalFiles(dir string) []string {
	paths, _ := filepath.Glob(filepath.Join(dir, journalPrefix+"*"))
	return paths
}

func TestJournalReusesItsFilesAndReplaysNothingOfTheirPast(t *testing.T) {
	dir := t.TempDir()
	w, err := Open(dir, Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer w.Close()
	j := NewJournal(w)
	defer j.Close()
	add := func(size int) (*Record, Ticket) {
		r := &Record{Time: time.Now(), Event: EventQuery, SQL: strings.Repeat("x", size)}
		ticket, err := j.Add(JournalEntry{Record: r})
		if err != nil {
			t.Fatal(err)
		}
		return r, ticket
	}
	for i := range 400 {
		size := 10_000
		if i == 100 {
			size = 2 * journalFileBytes
		}
		r, ticket := add(size)
		if err := w.Append(r); err != nil {
			t.Fatal(err)
		}
		ticket.Done(r.Seq)
		if i%40 == 39 && (w.Sync() != nil || !j.Tidy()) {
			t.Fatal("the journal keeps what the log has")
		}
	}
	add(10_000)
	entries, after, err := readJournal(journalFiles(dir))
	if files := len(journalFiles(dir)); err != nil || len(entries) != 1 || after != 400 || files > 3 || j.Tidy() {
		t.Errorf("%d entries after record %d, in %d files: %v", len(entries), after, files, err)
	}
}

// The sample is the start of a file of format 1, with a login, a write and a statement that had not ended.
const journalSample = "testdata/journal-1"

func TestStoredJournalIsRecovered(t *testing.T) {
	dir := t.TempDir()
	data, err := os.ReadFile(journalSample)
	if err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(filepath.Join(dir, journalPrefix+"1"), data, 0o600); err != nil {
		t.Fatal(err)
	}
	w, err := Open(dir, Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer w.Close()
	if _, err := NewJournal(w).Recover(w, nil, func(JournalEntry) {}); err != nil {
		t.Fatal(err)
	}
	var got []string
	for r := range Records(dir) {
		got = append(got, fmt.Sprint(r.Event, " ", r.User, " ", r.Session, " ", r.SQL, " ", r.Params, r.Writes, r.Outcome))
	}
	want := []string{
		"connect ann 1  [] []ok",
		"query ann 1 DELETE FROM t WHERE id = ? [{1 7 0}] [shop.t]ok",
		"begin ann 1 DROP TABLE t [] [shop.t]",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func FuzzJournal(f *testing.F) {
	f.Add(appendPacked(nil, unframedRecord()))
	sample, _ := os.ReadFile(journalSample)
	f.Add(sample)
	f.Fuzz(func(t *testing.T, data []byte) {
		if len(data) >= firstEntryAt {
			decodeJournal(data)
		}
		var first, second Record
		if unpack(data, &first) && !unpack(appendPacked(nil, &first), &second) {
			t.Fatalf("%+v cannot be read again", first)
		}
	})
}
