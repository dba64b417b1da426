package audit

import (
	"cmp"
	"encoding/binary"
	"encoding/json"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"
	"unsafe"
)

// Fields has a row for each field of [Record]. The log's JSON, the CSV and the ClickHouse table follow from it.
//
// To add a field, give Record a line, and add a row at the end: the CSV's columns are in the order
// of this table, and programs count on their places, as the journal does on the rows' numbers.
// The JSON's keys are in the order of Record.
var Fields = bind([]*Field{
	{Name: "v", framing: true},
	{Name: "time", CSV: true, Column: "time_us"},
	{Name: "proxy", CSV: true, Column: "proxy"},
	{Name: "seq", CSV: true, Column: "seq"},
	{Name: "event", CSV: true, Column: "event"},
	{Name: "conn", CSV: true, Column: "conn"},
	{Name: "session", CSV: true, Column: "session"},
	{Name: "txn", CSV: true, Column: "txn"},
	{Name: "txn_end", Column: "txn_end"},
	{Name: "begin", Column: "begin_seq"},
	{Name: "user", CSV: true, Column: "user"},
	{Name: "client", CSV: true},
	{Name: "program", CSV: true},
	{Name: "db", CSV: true, Column: "db"},
	{Name: "sql_mode"},
	{Name: "charset"},
	{Name: "command"},
	{Name: "kind", CSV: true, Column: "kind"},
	{Name: "reads", CSV: true, Column: "reads"},
	{Name: "writes", CSV: true, Column: "writes"},
	{Name: "risks", CSV: true, Column: "risks"},
	{Name: "outcome", CSV: true, Column: "outcome"},
	{Name: "error_code", CSV: true},
	{Name: "error", CSV: true, Prose: true},
	{Name: "rows", CSV: true, Column: "row_count"},
	{Name: "warnings"},
	{Name: "duration_us", CSV: true, Column: "duration_us"},
	{Name: "explanation", CSV: true, Prose: true},
	{Name: "explained_by", CSV: true},
	{Name: "sql", CSV: true, Prose: true},
	{Name: "prepared", CSV: true, Prose: true},
	{Name: "params", CSV: true},
	{Name: "question", CSV: true, Prose: true},
	{Name: "digest", CSV: true, Column: "digest"},
	{Name: "imported", CSV: true},
	{Name: "escaped"},
	{Name: "sql_bytes"},
	{Name: "unknown"},
	{Name: "detail"},
	{Name: "nonce"},
	{Name: "prev"},
	{Name: "signature", framing: true},
	{Name: "hash", Column: "hash", framing: true},
	{Name: "cut", CSV: true},
	{Name: "indirect", CSV: true},
	{Name: "person", CSV: true, Column: "person"},
	{Name: "tags", CSV: true},
	{Name: "added_by_rules", CSV: true},
	{Name: "no_index_used"},
	{Name: "no_good_index_used"},
	{Name: "gtid"},
	{Name: "summary", CSV: true, Prose: true},
	{Name: "rule", CSV: true},
	{Name: "decision", CSV: true},
	{Name: "backend", CSV: true},
})

// Field says where one field of a [Record] goes.
type Field struct {
	Name   string // its key in JSON, as in Record's tag, and its heading in CSV
	CSV    bool   // it has a column in CSV
	Column string // its column in ClickHouse, if it has one. All fields are in the column line.
	Prose  bool   // it is text of any length, in which a search looks for words

	framing bool // the writer puts it around the other fields, whatever the record holds

	// These come from Record.
	typ         reflect.Type
	form        form
	offset      uintptr
	required    bool // it is written even if it is empty
	zeroIsEmpty bool // it is left out if it starts with eight bytes of zeros
}

// form is how a field lies in memory.
type form uint8

const (
	formOther form = iota // any type will do: encoding/json takes these, slowly
	formText
	formOptionalText
	formUint
	formOptionalUint
	formInt
	formInt64
	formBool
	formTime
	formList
	formParams
	formReach
	formObject
)

var forms = map[reflect.Type]form{
	reflect.TypeFor[*string]():         formOptionalText,
	reflect.TypeFor[uint64]():          formUint,
	reflect.TypeFor[*uint64]():         formOptionalUint,
	reflect.TypeFor[int]():             formInt,
	reflect.TypeFor[int64]():           formInt64,
	reflect.TypeFor[bool]():            formBool,
	reflect.TypeFor[time.Time]():       formTime,
	reflect.TypeFor[[]string]():        formList,
	reflect.TypeFor[[]Param]():         formParams,
	reflect.TypeFor[[]Reach]():         formReach,
	reflect.TypeFor[json.RawMessage](): formObject,
}

// lineOrder has the fields in the order in which a line has them.
var lineOrder = slices.SortedFunc(slices.Values(Fields), func(a, b *Field) int {
	return cmp.Compare(a.offset, b.offset)
})

// bind finds each row's field in Record. It panics unless rows and fields pair off.
func bind(rows []*Field) []*Field {
	record := reflect.TypeFor[Record]()
	for field := range record.Fields() {
		name, options, _ := strings.Cut(field.Tag.Get("json"), ",")
		at := slices.IndexFunc(rows, func(f *Field) bool { return f.Name == name })
		if at < 0 {
			panic("audit.Fields has no row for Record." + field.Name)
		}
		f := rows[at]
		f.typ = field.Type
		f.offset = field.Offset
		f.required = options == ""
		f.form = forms[field.Type]
		if field.Type.Kind() == reflect.String {
			f.form = formText
		}
		isKnown := f.form != formOther || field.Type.Kind() == reflect.Map
		f.zeroIsEmpty = !f.required && isKnown && f.form != formTime
	}
	if len(rows) != record.NumField() {
		panic("audit.Fields has a row that is no field of Record")
	}
	return rows
}

// slot points to f in r. T must be the type of f's form.
// Reflection would cost each record several nanoseconds for each field that it lacks.
func slot[T any](f *Field, r *Record) *T { return (*T)(unsafe.Add(unsafe.Pointer(r), f.offset)) }

func (f *Field) value(r *Record) reflect.Value {
	return reflect.NewAt(f.typ, unsafe.Pointer(slot[byte](f, r))).Elem()
}

// In points to the field in r. A named string type, such as [Event], gives a *string.
func (f *Field) In(r *Record) any {
	switch f.form {
	case formText:
		return slot[string](f, r)
	case formUint:
		return slot[uint64](f, r)
	case formList:
		return slot[[]string](f, r)
	}
	return f.value(r).Addr().Interface()
}

// isPlainlyEmpty is a quick test that finds most fields that a line leaves out, and all such numbers of 64 bits.
// Eight bytes of zeros start with a 0, a false or a nil pointer. They lie within r, which ends with a string.
func (f *Field) isPlainlyEmpty(r *Record) bool {
	return binary.NativeEndian.Uint64(slot[[8]byte](f, r)[:]) == 0 && f.zeroIsEmpty
}

// isEmpty reports whether a line leaves the field out.
func (f *Field) isEmpty(r *Record) bool {
	v := f.value(r)
	if v.Kind() == reflect.Slice || v.Kind() == reflect.Map {
		return v.Len() == 0
	}
	return v.IsZero()
}

// Text gives the field of r as one text, or "" if r lacks it.
// A list has spaces between its items, and what has more structure is JSON.
func (f *Field) Text(r *Record) string {
	switch {
	case f.form == formText:
		return *slot[string](f, r)
	case f.form == formTime:
		return slot[time.Time](f, r).UTC().Format(TimeLayout)
	case f.isEmpty(r):
		return ""
	}
	switch value := f.In(r).(type) {
	case **string:
		return **value
	case *uint64:
		return strconv.FormatUint(*value, 10)
	case **uint64:
		return strconv.FormatUint(**value, 10)
	case *int64:
		return strconv.FormatInt(*value, 10)
	case *[]string:
		return strings.Join(*value, " ")
	default:
		text, _ := json.Marshal(value) // it stood in a line, or is about to
		return string(text)
	}
}
