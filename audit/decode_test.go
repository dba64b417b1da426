package audit

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"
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
	f.Add(`{"v":1,"seq":2,"time":"2028-02-29T23:59:59.999999Z","sql":"\\","reads":["a\"]"],"rows":0` +
		hashOpen + strings.Repeat("0", 64) + hashClose)
	f.Add(`{"v":1,"seq":2,"detail":{"a":"b","c":0,"d":10},"hash":"x"}`)
	picker := NewPicker("user", "reads", "writes", "rows", "indirect")
	f.Fuzz(func(t *testing.T, line string) {
		h, peekErr := Peek([]byte(line))
		_, _ = Verifier{}.Lines("fuzz", func(visit func([]byte) error) error { return visit([]byte(line)) })
		var got, want Record
		err := Decode(line, &got)
		wantErr := json.Unmarshal([]byte(line), &want)
		if err == nil && (wantErr != nil || !reflect.DeepEqual(got, want)) {
			t.Fatalf("got %+v, want %+v, %v", got, want, wantErr)
		}
		picked := want
		var pickErr error
		if peekErr == nil {
			pickErr = picker.Pick(&h, []byte(line), &picked)
		}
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
		h, err := Peek(line)
		want := Header{r.Seq, r.Time, r.Event, r.Txn, r.TxnEnd != "", r.Begin, h.length}
		if err != nil || h != want {
			t.Errorf("got %+v, %v, want %+v", h, err, want)
		}
	}
}

// eachChange gives text with each byte set to each value.
func eachChange(text string, try func(changed []byte)) {
	for at := range len(text) {
		changed := []byte(text)
		for c := range 256 {
			changed[at] = byte(c)
			try(changed)
		}
	}
}

func TestTimesAreReadAsTheLibraryDoes(t *testing.T) {
	for _, text := range []string{"2024-02-29T23:59:59.987654Z", "1970-10-31T10:00:00.000000Z"} {
		eachChange(text, func(changed []byte) {
			var want time.Time
			err := want.UnmarshalText(changed)
			if got, ok := parseTime(changed); ok != (err == nil) || ok && !got.Equal(want) {
				t.Errorf("%q: got %v, %t, want %v, %v", changed, got, ok, want, err)
			}
		})
	}
}

func TestAHashHasOneSpelling(t *testing.T) {
	eachChange(strings.Repeat("0123456789abcdef", 4), func(digits []byte) {
		want, err := hex.DecodeString(string(digits))
		isValid := err == nil && !bytes.ContainsAny(digits, "ABCDEF")
		_, got, ok := cutHash([]byte(hashOpen + string(digits) + hashClose))
		if ok != isValid || ok && !bytes.Equal(got[:], want) {
			t.Errorf("%q: got %x, %t", digits, got, ok)
		}
	})
}
