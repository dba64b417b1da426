package ship

import (
	"bytes"
	"encoding/json"
	"reflect"
	"sort"
	"strings"

	"sqlgloss/audit"
)

const (
	// shortText bytes of every text are kept, which leaves a record's hash, kind and the like whole.
	shortText = 64
	// itemBytes is what an item of a list is taken to need.
	itemBytes = 32
	// minOCSFSize leaves a record some room beside what each event must have.
	minOCSFSize = 2048
)

// form gives what a stream sends for a line of the log, in at most size bytes.
type form func(line []byte, size int) []byte

func asRecord(line []byte, size int) []byte {
	var r audit.Record
	if len(line) <= size || audit.Decode(string(line), &r) != nil {
		return line[:min(len(line), size)] // if that cuts it, it was no JSON before
	}
	return fit(r, size, encodeRecord)
}

func encodedBy(encode func(*audit.Record) []byte) form {
	return func(line []byte, size int) []byte {
		var r audit.Record
		if audit.Decode(string(line), &r) != nil {
			h, _ := audit.Peek(line) // the cursor has done so too
			r = audit.Record{Seq: h.Seq, Time: h.Time, Event: "damaged"}
		}
		if event := encode(&r); len(event) <= size {
			return event
		}
		return fit(r, size, encode)
	}
}

// fit makes a record take at most size bytes and stay JSON. It shortens the longest
// fields, by no more than it must, and sets cut. The hash stays that of the whole record.
func fit(r audit.Record, size int, encode func(*audit.Record) []byte) []byte {
	tooLong := sort.Search(size, func(limit int) bool { return len(encode(shortened(r, limit))) > size })
	if tooLong > 0 {
		return encode(shortened(r, tooLong-1))
	}
	bare := audit.Record{V: r.V, Seq: r.Seq, Time: r.Time, Event: r.Event, Outcome: r.Outcome, Hash: r.Hash}
	return encode(shortened(bare, 0))
}

// shortened gives r with about limit bytes of each field.
func shortened(r audit.Record, limit int) *audit.Record {
	whole := len(r.SQL)
	for _, f := range audit.Fields {
		switch value := f.In(&r).(type) {
		case *string:
			*value = cut(*value, limit)
		case *[]string:
			*value = (*value)[:min(len(*value), limit/itemBytes)]
		case *[]audit.Param:
			*value = cutParams(*value, limit)
		default:
			if len(f.Text(&r)) > max(limit, shortText) {
				reflect.ValueOf(value).Elem().SetZero()
			}
		}
	}
	r.Cut = true
	if r.SQLBytes == 0 && len(r.SQL) < whole {
		r.SQLBytes = int64(whole)
	}
	return &r
}

func encodeRecord(r *audit.Record) []byte {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(r) // it was decoded from JSON
	return bytes.TrimSpace(text.Bytes())
}

func cut(text string, limit int) string {
	return strings.ToValidUTF8(text[:min(len(text), max(limit, shortText))], "")
}

func cutParams(params []audit.Param, limit int) (kept []audit.Param) {
	for _, p := range params {
		if limit < itemBytes {
			break
		}
		if short := cut(p.Value, limit&^1); short != p.Value { // an even limit keeps hexadecimal whole
			p.Bytes = max(p.Bytes, valueBytes(p))
			p.Value = short
		}
		kept = append(kept, p)
		limit -= max(len(p.Value), itemBytes)
	}
	return kept
}

func valueBytes(p audit.Param) int64 {
	if p.Kind == audit.ParamBinary {
		return int64(len(p.Value) / 2)
	}
	return int64(len(p.Value))
}
