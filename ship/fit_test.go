package ship

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"time"

	"sqlgloss/audit"
	"sqlgloss/review/ocsf"
)

func TestAnyRecordFitsAndStaysJSON(t *testing.T) {
	long := strings.Repeat("é\x01<", 4000)
	records := map[string]*audit.Record{
		"sql":    {SQL: long},
		"params": {Params: []audit.Param{{Kind: audit.ParamBinary, Value: strings.Repeat("ab", 9000)}}},
		"values": {Params: slices.Repeat([]audit.Param{{Kind: audit.ParamNumber, Value: "1"}}, 9000)},
		"tables": {Reads: slices.Repeat([]string{"shop.orders"}, 2000), Writes: []string{long}},
		"detail": {Detail: json.RawMessage(`{"a":"` + strings.Repeat("x", 9000) + `"}`)},
		"all":    {},
	}
	for _, f := range audit.Fields {
		if text, ok := f.In(records["all"]).(*string); ok {
			*text = long
		}
	}
	for name, r := range records {
		r.V = audit.Version
		r.Seq = 7
		r.Time = time.Now()
		r.Event = audit.EventQuery
		r.Hash = strings.Repeat("a", 64)
		line, err := json.Marshal(r)
		must(t, err)
		var event struct{ Unmapped audit.Record }
		text := encodedBy(ocsf.Encode)(line, minOCSFSize/2)
		if json.Unmarshal(text, &event) != nil || len(text) > minOCSFSize/2 || !event.Unmapped.Cut {
			t.Errorf("%s as OCSF: %.2000s", name, text)
		}
		for _, size := range []int{minMessageSize / 2, defaultMessageSize} {
			var got audit.Record
			short := asRecord(line, size)
			err := json.Unmarshal(short, &got)
			if err != nil || len(short) > size || !got.Cut || got.Seq != 7 || got.Hash != r.Hash {
				t.Errorf("%s in %d bytes: %v: %.300s", name, size, err, short)
			}
			if name == "sql" && (len(short) < size-20 || got.SQLBytes != int64(len(long))) {
				t.Errorf("SQL of %d bytes takes only %d of %d", got.SQLBytes, len(short), size)
			}
		}
	}
}

func TestAStreamCanBeOCSF(t *testing.T) {
	dir := t.TempDir()
	var out strings.Builder
	s, err := New(Options{Dir: dir, Stdout: &out, OCSF: ocsf.Encode, Logf: t.Logf})
	must(t, err)
	w, err := audit.Open(dir, audit.Options{})
	must(t, err)
	s.Start()
	must(t, w.Append(&audit.Record{Event: audit.EventConnect, User: "ann"}))
	must(t, w.Close())
	s.Close()
	if !strings.HasPrefix(out.String(), `{"class_uid":3002,`) || strings.Count(out.String(), "\n") != 1 {
		t.Fatal(out.String())
	}
}
