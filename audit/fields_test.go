package audit

import (
	"encoding/json"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

// fullRecord has a value in every field.
func fullRecord(t *testing.T) *Record {
	r := new(Record)
	for _, f := range Fields {
		switch p := f.In(r).(type) {
		case *time.Time:
			*p = time.Unix(5, 123456000).UTC()
		case *json.RawMessage:
			*p = json.RawMessage(`{"a":1}`)
		case *[]Param:
			*p = []Param{{Kind: ParamNumber, Value: "7"}}
		default:
			fillValue(t, f.value(r))
		}
	}
	r.V = Version
	return r
}

func fillValue(t *testing.T, v reflect.Value) {
	switch kind := v.Kind(); {
	case kind == reflect.String:
		v.SetString("x")
	case kind == reflect.Bool:
		v.SetBool(true)
	case v.CanInt():
		v.SetInt(7)
	case v.CanUint():
		v.SetUint(7)
	case kind == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
	case kind == reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		fillValue(t, v.Index(0))
	case kind == reflect.Map:
		v.Set(reflect.MakeMap(v.Type()))
		v.SetMapIndex(reflect.Zero(v.Type().Key()), reflect.Zero(v.Type().Elem()))
	case kind == reflect.Struct:
		for _, field := range v.Fields() {
			fillValue(t, field)
		}
	default:
		t.Fatalf("cannot fill a %s", v.Type())
	}
}

// checkRoundTrip holds the encoder to encoding/json, and the fast decoder and Peek to the record.
func checkRoundTrip(t *testing.T, r *Record) {
	t.Helper()
	r.Signature = ""
	r.Hash = ""
	want, err := json.Marshal(r)
	must(t, err)
	buf, err := newEncoder().encode(r)
	must(t, err)
	if buf.String() != string(want) {
		t.Fatalf("got  %s\nwant %s", buf, want)
	}

	var got Record
	d := decoder{line: buf.String()}
	if !d.record(&got) {
		t.Fatalf("the fast decoder gave up at %s", d.rest())
	}
	if diff := cmp.Diff(r, &got); diff != "" {
		t.Fatal(diff)
	}

	line := new(chain).appendLine(nil, buf.Bytes()[:buf.Len()-1])
	h, err := Peek(line[:len(line)-1])
	must(t, err)
	if h != (Header{r.Seq, r.Time, r.Event, r.Txn, true, r.Begin, h.length}) {
		t.Fatalf("the header is %+v", h)
	}
}

func TestEveryFieldComesBack(t *testing.T) { checkRoundTrip(t, fullRecord(t)) }

// A field of a type that has no form of its own must need nothing but its row.
func TestAnyTypeCanBeAField(t *testing.T) {
	r := fullRecord(t)
	all := slices.Clone(Fields)
	for i := range bodyFields {
		all = append(all, &bodyFields[i])
	}
	for _, f := range all {
		own := f.form
		t.Cleanup(func() { f.form = own })
		f.form = formOther
	}
	checkRoundTrip(t, r)
}

func TestFieldsAsText(t *testing.T) {
	want := map[string]string{
		"time": "1970-01-01T00:00:05.123456Z", "user": "x", "seq": "7", "rows": "0", "error_code": "7",
		"duration_us": "7", "cut": "true", "reads": "a b", "detail": `{"a":1}`,
	}
	r := fullRecord(t)
	r.Reads = []string{"a", "b"}
	for _, f := range Fields {
		if text, listed := want[f.Name]; listed && f.Text(r) != text {
			t.Errorf("%s is %q, want %q", f.Name, f.Text(r), text)
		}
		if text := f.Text(new(Record)); text != "" && f.Name != "time" {
			t.Errorf("an empty %s is %q", f.Name, text)
		}
	}
}

func BenchmarkEncode(b *testing.B) {
	e := newEncoder()
	r := Record{
		V: Version, Seq: 1207, Time: time.Now(), Event: EventQuery, Proxy: "db-1", Conn: 8, Session: 2,
		User: "app", Client: "10.0.0.7:51000", DB: "shop", SQL: "SELECT c FROM sbtest1 WHERE id=5017",
		Digest: "0123456789abcdef0123456789abcdef", Kind: "select", Reads: []string{"shop.sbtest1"},
		Explanation: "Returns c of sbtest1 whose id is 5017.", ExplainedBy: "graph2seq",
		Outcome: OutcomeOK, Rows: new(uint64(1)), DurationUS: 85,
	}
	prepared := r
	prepared.Command = "execute"
	prepared.Params = []Param{{Kind: ParamNumber, Value: "5017"}}
	for name, r := range map[string]*Record{"text": &r, "prepared": &prepared} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				buf, _ := e.encode(r)
				buf.Free()
			}
		})
	}
}
