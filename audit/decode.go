package audit

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"
)

// Decode reads one line of a log, without its line end, and does not check its hash.
// The record's strings share the line's memory.
func Decode(line string, r *Record) error {
	*r = Record{}
	d := decoder{line: line}
	if hasControl(line) || !utf8.ValidString(line) || !d.record(r) {
		*r = Record{}
		if json.Unmarshal([]byte(line), r) != nil {
			return errNotRecord
		}
	}
	if r.V > Version {
		return fmt.Errorf("format %d was %w", r.V, errNewer)
	}
	if r.V < 1 || r.Seq == 0 || r.Hash == "" {
		return errNotRecord
	}
	return nil
}

// decoder reads the compact JSON that the writer makes, many times as fast as
// encoding/json. It gives up on all else, such as a field that it does not know, or one out of order.
type decoder struct {
	line   string
	at     int
	failed bool
}

func (d *decoder) rest() string { return d.line[d.at:] }

func (d *decoder) record(r *Record) bool {
	at := -1
	for more := d.take('{'); more && !d.failed; more = d.take(',') {
		at = d.key(at + 1)
		if d.failed {
			return false
		}
		d.field(lineKeys[at].Field, r)
	}
	return !d.failed && r.V != 0 && d.rest() == "}"
}

func (d *decoder) field(f *Field, r *Record) {
	switch f.form {
	case formText:
		*slot[string](f, r) = d.text()
	case formOptionalText:
		*slot[*string](f, r) = new(d.text())
	case formUint:
		*slot[uint64](f, r) = d.number()
	case formOptionalUint:
		*slot[*uint64](f, r) = new(d.number())
	case formInt:
		*slot[int](f, r) = int(d.number())
	case formInt64:
		*slot[int64](f, r) = int64(d.number())
	case formBool:
		d.check(d.word("true"))
		*slot[bool](f, r) = true
	case formTime:
		t, ok := parseTime([]byte(d.bare()))
		d.check(ok)
		*slot[time.Time](f, r) = t
	case formList:
		*slot[[]string](f, r) = list(d, d.text)
	case formParams:
		*slot[[]Param](f, r) = list(d, d.param)
	case formObject:
		*slot[json.RawMessage](f, r) = json.RawMessage(d.object())
	default:
		general := json.NewDecoder(strings.NewReader(d.rest()))
		d.check(general.Decode(f.In(r)) == nil)
		d.at += int(general.InputOffset())
	}
}

func (d *decoder) check(ok bool) { d.failed = d.failed || !ok }

func (d *decoder) take(c byte) bool {
	ok := d.at < len(d.line) && d.line[d.at] == c
	if ok {
		d.at++
	}
	return ok
}

func (d *decoder) word(word string) bool {
	ok := strings.HasPrefix(d.rest(), word)
	if ok {
		d.at += len(word)
	}
	return ok
}

// bare reads a string that has no escapes. Its caller rejects one that does.
func (d *decoder) bare() string {
	d.check(d.take('"'))
	end := strings.IndexByte(d.rest(), '"')
	if end < 0 {
		d.failed = true
		return ""
	}
	text := d.rest()[:end]
	d.at += end + 1
	return text
}

// lineKey is a field's key as a line spells it, with its first eight bytes as a number.
type lineKey struct {
	start, mask uint64
	text        string
	*Field
}

// lineKeys are in the order of a line.
var lineKeys = func() (keys []lineKey) {
	for _, f := range lineOrder {
		k := lineKey{text: `"` + f.Name + `":`, Field: f}
		for i := range min(len(k.text), 8) {
			k.start |= uint64(k.text[i]) << (8 * i)
			k.mask |= 0xff << (8 * i)
		}
		keys = append(keys, k)
	}
	return keys
}()

// key reads one of lineKeys, from a place in them on, and gives its place.
func (d *decoder) key(from int) int {
	if rest := d.rest(); len(rest) >= 8 {
		start := binary.LittleEndian.Uint64([]byte(rest[:8]))
		keys := lineKeys
		for i := from; i < len(keys); i++ {
			k := &keys[i]
			if start&k.mask == k.start && (len(k.text) <= 8 || strings.HasPrefix(rest, k.text)) {
				d.at += len(k.text)
				return i
			}
		}
	}
	d.failed = true
	return 0
}

// ones repeats a byte through a word, by multiplication.
const ones = 0x0101010101010101

// hasControl reports whether text has a byte below the space. It tests eight at a time.
func hasControl(text string) bool {
	var found uint64
	for ; len(text) >= 8; text = text[8:] {
		word := binary.LittleEndian.Uint64([]byte(text[:8]))
		found |= (word - ' '*ones) &^ word
	}
	return found&(0x80*ones) != 0 || strings.ContainsFunc(text, func(r rune) bool { return r < ' ' })
}

func (d *decoder) text() string {
	whole := d.rest()
	text := d.bare()
	if d.failed || strings.IndexByte(text, '\\') < 0 {
		return text
	}
	return d.unescape(whole)
}

// unescape reads the string at the start of whole. It leaves the rare escapes to encoding/json.
func (d *decoder) unescape(whole string) string {
	end := 1
	simple := true
	for ; end < len(whole) && whole[end] != '"'; end++ {
		if whole[end] == '\\' && end+1 < len(whole) {
			end++
			simple = simple && unescaped[whole[end]] != 0
		}
	}
	if end >= len(whole) {
		d.failed = true
		return ""
	}
	d.at = len(d.line) - len(whole) + end + 1
	if !simple {
		var general string
		d.check(json.Unmarshal([]byte(whole[:end+1]), &general) == nil)
		return general
	}
	var out strings.Builder
	out.Grow(end)
	for rest := whole[1:end]; ; {
		at := strings.IndexByte(rest, '\\')
		if at < 0 {
			out.WriteString(rest)
			return out.String()
		}
		out.WriteString(rest[:at])
		out.WriteByte(unescaped[rest[at+1]])
		rest = rest[at+2:]
	}
}

var unescaped = [256]byte{'"': '"', '\\': '\\', 'n': '\n', 'r': '\r', 't': '\t'}

func (d *decoder) digits() string {
	digits := d.anyDigits()
	n := len(digits)
	d.check(n == 1 || n > 1 && digits[0] != '0')
	return digits
}

func (d *decoder) anyDigits() string {
	rest := d.rest()
	n := 0
	for n < len(rest) && isDigit(rest[n]) {
		n++
	}
	d.at += n
	return rest[:n]
}

// number reads one that fits every integer field.
func (d *decoder) number() uint64 {
	n, err := strconv.ParseUint(d.digits(), 10, 63)
	d.check(err == nil)
	return n
}

func (d *decoder) object() string {
	start := d.rest()
	if n := flatObjectLen(start); n > 0 {
		d.at += n
		return start[:n]
	}
	var raw json.RawMessage
	if !strings.HasPrefix(start, "{") || json.NewDecoder(strings.NewReader(start)).Decode(&raw) != nil {
		d.failed = true
		return ""
	}
	d.at += len(raw)
	return start[:len(raw)]
}

// flatObjectLen measures an object of strings without escapes and of whole numbers, as
// every imported record has one. It gives 0 if text starts with anything else.
func flatObjectLen[T string | json.RawMessage](text T) int {
	if len(text) == 0 || text[0] != '{' {
		return 0
	}
	for at := 1; ; at++ {
		at = plainStringEnd(text, at)
		if at+1 >= len(text) || text[at] != ':' {
			return 0
		}
		at++
		switch first := text[at]; {
		case first == '0':
			at++
		case isDigit(first):
			for at < len(text) && isDigit(text[at]) {
				at++
			}
		default:
			at = plainStringEnd(text, at)
		}
		switch {
		case at >= len(text):
			return 0
		case text[at] == '}':
			return at + 1
		case text[at] != ',':
			return 0
		}
	}
}

// plainStringEnd gives the place after a string without escapes, or else the length of text.
func plainStringEnd[T string | json.RawMessage](text T, at int) int {
	if at >= len(text) || text[at] != '"' {
		return len(text)
	}
	for at++; at < len(text) && text[at] >= ' ' && text[at] != '\\'; at++ {
		if text[at] == '"' {
			return at + 1
		}
	}
	return len(text)
}

func isFlatObject(text json.RawMessage) bool {
	return len(text) > 0 && flatObjectLen(text) == len(text)
}

func (d *decoder) param() Param {
	switch start := d.rest(); {
	case d.word("null"):
		return Param{}
	case strings.HasPrefix(start, `"`):
		return Param{Kind: ParamText, Value: d.text()}
	case strings.HasPrefix(start, "{"):
		p := new(Param)
		d.check(p.UnmarshalJSON([]byte(d.object())) == nil)
		return *p
	default:
		d.take('-')
		d.digits()
		if d.take('.') {
			d.check(d.anyDigits() != "")
		}
		return Param{Kind: ParamNumber, Value: start[:len(start)-len(d.rest())]}
	}
}

func list[T any](d *decoder, item func() T) (items []T) {
	for more := d.take('['); more && !d.failed; more = d.take(',') {
		items = append(items, item())
	}
	d.check(len(items) > 0 && d.take(']'))
	return items
}
