package audit

import (
	"encoding/binary"
	"encoding/json"
	"time"
	"unsafe"
)

// A record in the journal is a run of fields: the field's row in Fields, as one byte, and its value.
// A number is a varint, and a text or a list starts with its length. Each statement is kept twice
// before its client goes on, and this takes a sixth of the time of JSON.

// packedFields are those that a record has before the writer frames it.
var packedFields = func() (packed []packedField) {
	for row, f := range Fields {
		if !f.framing {
			packed = append(packed, packedField{uint16(f.offset), f.form, byte(row), f.zeroIsEmpty})
		}
	}
	return packed
}()

// packedField is small, since packing runs between system calls, when little is left in the processor's cache.
type packedField struct {
	offset      uint16
	form        form
	row         byte
	zeroIsEmpty bool
}

// packedSlot is slot for a packedField.
func packedSlot[T any](f packedField, r *Record) *T {
	return (*T)(unsafe.Add(unsafe.Pointer(r), f.offset))
}

func appendText(out []byte, text string) []byte {
	return append(binary.AppendUvarint(out, uint64(len(text))), text...)
}

func appendList(out []byte, list []string) []byte {
	out = binary.AppendUvarint(out, uint64(len(list)))
	for _, item := range list {
		out = appendText(out, item)
	}
	return out
}

func appendPacked(out []byte, r *Record) []byte {
	for _, f := range packedFields {
		isPlainlyEmpty := f.zeroIsEmpty && *packedSlot[[8]byte](f, r) == [8]byte{}
		if isPlainlyEmpty || f.form == formBool && !*packedSlot[bool](f, r) {
			continue
		}
		out = append(out, f.row)
		switch f.form {
		case formText:
			out = appendText(out, *packedSlot[string](f, r))
		case formUint:
			out = binary.AppendUvarint(out, *packedSlot[uint64](f, r))
		default:
			out = appendPackedValue(out, f, r)
		}
	}
	return out
}

func appendPackedValue(out []byte, f packedField, r *Record) []byte {
	switch f.form {
	case formTime:
		return binary.AppendUvarint(out, uint64(packedSlot[time.Time](f, r).UnixMicro()))
	case formInt64:
		return binary.AppendUvarint(out, uint64(*packedSlot[int64](f, r)))
	case formOptionalUint:
		return binary.AppendUvarint(out, **packedSlot[*uint64](f, r))
	case formOptionalText:
		return appendText(out, **packedSlot[*string](f, r))
	case formList:
		return appendList(out, *packedSlot[[]string](f, r))
	case formReach:
		list := *packedSlot[[]Reach](f, r)
		out = binary.AppendUvarint(out, uint64(len(list)))
		for i := range list {
			reach := &list[i]
			for _, text := range [...]string{reach.Table, reach.Action, reach.Way, reach.Through} {
				out = appendText(out, text)
			}
			out = appendList(out, reach.Columns)
		}
		return out
	case formParams:
		params := *packedSlot[[]Param](f, r)
		out = binary.AppendUvarint(out, uint64(len(params)))
		for _, p := range params {
			out = binary.AppendUvarint(out, uint64(p.Kind))
			out = binary.AppendUvarint(out, uint64(p.Bytes))
			out = appendText(out, p.Value)
		}
		return out
	}
	text, _ := json.Marshal(Fields[f.row].In(r)) // the rare forms; the log is about to encode them too
	return appendText(out, string(text))
}

// unpacker reads what appendPacked wrote. After a failure all reads give zero.
type unpacker struct {
	rest   []byte
	failed bool
}

func (u *unpacker) fail() {
	u.rest = nil
	u.failed = true
}

func (u *unpacker) number() uint64 {
	n, size := binary.Uvarint(u.rest)
	if size <= 0 {
		u.fail()
		return 0
	}
	u.rest = u.rest[size:]
	return n
}

// length reads a count of things that each take at least a byte.
func (u *unpacker) length() int {
	n := u.number()
	if n > uint64(len(u.rest)) {
		u.fail()
		return 0
	}
	return int(n)
}

func (u *unpacker) text() string {
	n := u.length()
	text := string(u.rest[:n])
	u.rest = u.rest[n:]
	return text
}

func (u *unpacker) list() (list []string) {
	for n := u.length(); n > 0 && !u.failed; n-- {
		list = append(list, u.text())
	}
	return list
}

func unpack(data []byte, r *Record) bool {
	u := &unpacker{rest: data}
	for len(u.rest) > 0 {
		row := u.rest[0]
		u.rest = u.rest[1:]
		if int(row) >= len(Fields) || Fields[row].framing {
			return false
		}
		u.field(Fields[row], r)
	}
	return !u.failed
}

func (u *unpacker) field(f *Field, r *Record) {
	switch f.form {
	case formText:
		*slot[string](f, r) = u.text()
	case formUint:
		*slot[uint64](f, r) = u.number()
	case formTime:
		*slot[time.Time](f, r) = time.UnixMicro(int64(u.number())).UTC()
	case formInt64:
		*slot[int64](f, r) = int64(u.number())
	case formOptionalUint:
		*slot[*uint64](f, r) = new(u.number())
	case formOptionalText:
		*slot[*string](f, r) = new(u.text())
	case formList:
		*slot[[]string](f, r) = u.list()
	case formReach:
		list := slot[[]Reach](f, r)
		for n := u.length(); n > 0 && !u.failed; n-- {
			reach := Reach{Table: u.text(), Action: u.text(), Way: u.text(), Through: u.text(), Columns: u.list()}
			*list = append(*list, reach)
		}
	case formParams:
		params := slot[[]Param](f, r)
		for n := u.length(); n > 0 && !u.failed; n-- {
			*params = append(*params, Param{Kind: ParamKind(u.number()), Bytes: int64(u.number()), Value: u.text()})
		}
	default:
		if text := u.text(); text != "" && json.Unmarshal([]byte(text), f.In(r)) != nil {
			u.fail()
		}
	}
}
