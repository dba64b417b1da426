package audit

import (
	"bytes"
	"encoding/json"
	"fmt"
	"reflect"
	"testing"
	"unicode/utf8"
)

// FuzzDecode holds the fast decoder to encoding/json, and lets no line make a reader panic.
func FuzzDecode(f *testing.F) {
	for _, dir := range []string{"testdata/v1", sealedSample} {
		for line := range bytes.Lines(plainText(f, dir)) {
			f.Add(string(bytes.TrimSpace(line)))
		}
	}
	f.Add(`{"v":1,"seq":2,"params":[-1.50,0,1e3,null],"later":{"a":[]},"hash":"x"}`)
	f.Add(`{"v":1,"seq":2,"time":"2026-02-29T00:00:00.000000Z","hash":"x"}`)
	f.Add(`{"v":1,"seq":2,"time":"2028-02-29T23:59:59.999999Z","sql":"\\","reads":["a\"]"],"rows":0,"hash":"x"}`)
	f.Add(`{"v":1,"seq":2,"detail":{"a":"b","c":0,"d":10},"hash":"x"}`)
	picker := NewPicker("user", "reads", "writes", "rows", "indirect")
	f.Fuzz(func(t *testing.T, line string) {
		_, _ = Peek([]byte(line))
		_, _ = Verifier{}.Lines("fuzz", func(visit func([]byte) error) error { return visit([]byte(line)) })
		var got, want Record
		err := Decode(line, &got)
		wantErr := json.Unmarshal([]byte(line), &want)
		if err == nil && (wantErr != nil || !reflect.DeepEqual(got, want)) {
			t.Fatalf("got %+v, want %+v, %v", got, want, wantErr)
		}
		var picked Record
		pickErr := picker.Pick([]byte(line), &picked)
		chosen := func(r *Record) string { return fmt.Sprint(r.User, r.Reads, r.Writes, r.Indirect, r.Rows == nil) }
		if err == nil && utf8.ValidString(line) && (pickErr != nil || chosen(&picked) != chosen(&want)) {
			t.Fatalf("picked %+v, %v, want %+v", picked, pickErr, want)
		}
		if err != nil && wantErr == nil && want.V == Version && want.Seq > 0 && want.Hash != "" {
			t.Fatal(err)
		}
	})
}

func TestWhatTheWriterWritesTakesTheFastPath(t *testing.T) {
	for line := range bytes.Lines(append(plainText(t, "testdata/v1"), plainText(t, sealedSample)...)) {
		line = bytes.TrimSpace(line)
		var r Record
		if d := (decoder{line: string(line)}); !d.record(&r) {
			t.Errorf("gave up on %s", line)
		}
		want := Header{r.Seq, r.Time, r.Event, r.Txn, r.TxnEnd != "", r.Begin}
		if h, err := Peek(line); err != nil || h != want {
			t.Errorf("got %+v, %v, want %+v", h, err, want)
		}
	}
}
