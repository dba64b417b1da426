package audit

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"io"
	"os"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
)

// sampleRecords are those of testdata/v1, which is never rewritten. The second has every field.
func sampleRecords() []Record {
	first := time.Date(2026, 3, 1, 23, 59, 58, 1000, time.UTC)
	return []Record{
		{Event: EventConnect, Time: first, Proxy: "db-1", Conn: 8, Session: 1, User: "ann", Outcome: OutcomeOK},
		{
			Event:    EventQuery,
			Time:     first.Add(time.Second),
			Proxy:    "db-1",
			Conn:     8,
			Session:  1,
			Txn:      2,
			TxnEnd:   TxnCommit,
			Begin:    1,
			User:     "ann",
			Client:   "10.0.0.7:51000",
			Program:  "mysql",
			DB:       "shop",
			SQLMode:  new(""),
			Charset:  "latin1",
			Command:  "execute",
			SQL:      "EXECUTE s -- \"é\" <\n\\xFF",
			Prepared: "UPDATE t SET a = ?",
			Question: "how many?",
			Params: []Param{
				{}, {Kind: ParamNumber, Value: "18446744073709551615"}, {Kind: ParamText, Value: "a<b"},
				{Kind: ParamText, Value: "lo", Bytes: 9000}, {Kind: ParamBinary, Value: "00ff"}, {Kind: ParamUnknown},
			},
			Escaped:  true,
			Cut:      true,
			SQLBytes: 70000,
			Digest:   "0123abcd",
			Kind:     "update",
			Reads: []string{
				"shop.u",
			},
			Writes:      []string{"shop.t"},
			Explanation: "Sets a.",
			ExplainedBy: "rules",
			Risks:       []string{"no_where"},
			Outcome:     OutcomeError,
			ErrorCode:   1062,
			Error:       "Duplicate",
			Rows:        new(uint64(0)),
			Warnings:    2,
			DurationUS:  150,
			Unknown:     []string{"db"},
			Detail:      json.RawMessage(`{"batch":3}`),
		},
		{Event: EventStop, Time: first.Add(2 * time.Second), Proxy: "db-1"},
	}
}

var filledByWriter = cmpopts.IgnoreFields(Record{}, "V", "Seq", "Nonce", "Prev", "Signature", "Hash")

func plainText(t testing.TB, dir string) []byte {
	t.Helper()
	segments, err := Segments(dir)
	must(t, err)
	var text bytes.Buffer
	for _, s := range segments {
		f, err := s.Open()
		must(t, err)
		_, err = io.Copy(&text, f)
		must(t, err)
		must(t, f.Close())
	}
	return text.Bytes()
}

func TestSampleOpensAndItsChainGoesOn(t *testing.T) {
	if diff := cmp.Diff(sampleRecords(), verified(t, "testdata/v1"), filledByWriter); diff != "" {
		t.Fatal(diff)
	}
	dir := t.TempDir()
	must(t, os.CopyFS(dir, os.DirFS("testdata/v1")))
	w := open(t, dir, Options{})
	appendSQL(t, w, "later")
	must(t, w.Close())
	if records := verified(t, dir); len(records) != 4 || records[3].SQL != "later" {
		t.Fatalf("got %q", story(records))
	}
}

func TestWriterStillWritesTheSample(t *testing.T) {
	dir := t.TempDir()
	w := open(t, dir, Options{})
	for _, r := range sampleRecords() {
		must(t, w.Append(&r))
	}
	must(t, w.Close())
	if diff := cmp.Diff(string(plainText(t, "testdata/v1")), string(plainText(t, dir))); diff != "" {
		t.Fatal(diff)
	}
}

// The package comment's formula, worked without the package's code.
func TestHashIsAsDocumented(t *testing.T) {
	var head [32]byte
	for line := range bytes.Lines(plainText(t, "testdata/v1")) {
		at := bytes.LastIndex(line, []byte(`,"hash":"`))
		head = sha256.Sum256(append(head[:], line[:at]...))
		if got, want := string(line[at:]), `,"hash":"`+hex.EncodeToString(head[:])+"\"}\n"; got != want {
			t.Fatalf("got %s, want %s", got, want)
		}
	}
}

func TestEveryFieldIsWritten(t *testing.T) {
	r := fullRecord(t)
	dir := t.TempDir()
	w := open(t, dir, Options{})
	must(t, w.Append(r))
	must(t, w.Close())
	if diff := cmp.Diff(*r, verified(t, dir)[0], filledByWriter); diff != "" {
		t.Fatal(diff)
	}
}

func FuzzTextStaysOneValidLine(f *testing.F) {
	for _, seed := range []string{"a\nb", `","hash":"`, "\xff\x00", "NaN", "-0.5e3", "007", "1,2", "\u2028"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		params := []Param{
			{Kind: ParamNumber, Value: text},
			{Kind: ParamText, Value: text},
			{Kind: ParamText, Value: text, Bytes: 9},
		}
		buf, err := newEncoder().encode(&Record{V: Version, Seq: 1, SQL: text, Params: params})
		must(t, err)
		line := bytes.TrimSuffix(new(chain).appendLine(nil, buf.Bytes()[:buf.Len()-1]), []byte("\n"))
		r, err := decode(line)
		if err != nil || bytes.ContainsAny(line, "\n\x00") || !utf8.Valid(line) {
			t.Fatalf("%q: %v", line, err)
		}
		if utf8.ValidString(text) &&
			(r.SQL != text || r.Params[0].Value != text || r.Params[1] != params[1] || r.Params[2] != params[2]) {
			t.Fatalf("%q came back from %s", text, line)
		}
	})
}

func BenchmarkAppend(b *testing.B) {
	b.Run("unsealed", func(b *testing.B) { benchmarkAppend(b, "") })
	b.Run("sealed", func(b *testing.B) { benchmarkAppend(b, b.TempDir()+"/key") })
}

func benchmarkAppend(b *testing.B, key string) {
	w := open(b, b.TempDir(), Options{Proxy: "db-1", SealKey: key})
	r := Record{
		Event: EventQuery, Conn: 8, Session: 2, User: "app", Client: "10.0.0.7:51000", DB: "shop", Command: "execute",
		SQL: "SELECT c FROM sbtest1 WHERE id=?", Params: []Param{{Kind: ParamNumber, Value: "5017"}},
		Digest: "0123456789abcdef", Kind: "select", Reads: []string{"shop.sbtest1"}, ExplainedBy: "graph2seq",
		Explanation: "Returns c of sbtest1 whose id is 5017.", Outcome: OutcomeOK, Rows: new(uint64(1)), DurationUS: 85,
	}
	b.ReportAllocs()
	for b.Loop() {
		if err := w.Append(&r); err != nil {
			b.Fatal(err)
		}
	}
}
