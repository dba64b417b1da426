package audit

import (
	"slices"
	"strings"
	"unsafe"
)

// Picker decodes a few fields of each line, and steps over the others without checking their form.
// It is for one goroutine, and for lines whose hashes are checked.
type Picker struct {
	wanted []bool // by place in lineKeys

	// The memory of the last record's lists and counts.
	texts   []string
	numbers []uint64
}

// NewPicker takes names from [Fields], of those between Begin and Hash.
func NewPicker(names ...string) *Picker {
	p := &Picker{wanted: make([]bool, len(lineKeys))}
	for _, name := range names {
		p.wanted[placeOf(name)] = true
	}
	return p
}

func placeOf(name string) int {
	return slices.IndexFunc(lineKeys, func(k lineKey) bool { return k.Name == name })
}

var headerEnd = placeOf("begin")

// Pick takes a line and what [Peek] gave for it. It fills Seq, Time, Event and the chosen
// fields of r, and perhaps others. They are valid until line changes, or the next call.
func (p *Picker) Pick(h *Header, line []byte, r *Record) error {
	*r = Record{}
	r.Seq = h.Seq
	r.Time = h.Time
	r.Event = h.Event
	p.texts = p.texts[:0]
	p.numbers = p.numbers[:0]
	d := decoder{line: unsafe.String(unsafe.SliceData(line), len(line)), at: h.length}
	end := len(line) - hashLen
	for at := headerEnd; d.at < end && !d.failed && d.take(','); {
		at = d.key(at + 1)
		switch {
		case d.failed:
		case p.wanted[at]:
			p.field(&d, lineKeys[at].Field, r)
		default:
			d.skipValue()
		}
	}
	if d.failed || d.at != end {
		return Decode(d.line, r)
	}
	return nil
}

func (p *Picker) field(d *decoder, f *Field, r *Record) {
	switch f.form {
	case formList:
		start := len(p.texts)
		for more := d.take('['); more && !d.failed; more = d.take(',') {
			p.texts = append(p.texts, d.text())
		}
		d.check(d.take(']'))
		*slot[[]string](f, r) = slices.Clip(p.texts[start:])
	case formOptionalUint:
		p.numbers = append(p.numbers, d.number())
		*slot[*uint64](f, r) = &p.numbers[len(p.numbers)-1]
	default:
		d.field(f, r)
	}
}

// skipValue stops at the comma or the brace that follows a value.
func (d *decoder) skipValue() {
	line := d.line
	at := d.at
	if at < len(line) && line[at] == '"' {
		d.at = min(closingQuote(line, at)+1, len(line))
		return
	}
	for at < len(line) && isDigit(line[at]) {
		at++
	}
	for depth := 0; at < len(line); at++ {
		switch line[at] {
		case '"':
			at = closingQuote(line, at)
		case '[', '{':
			depth++
		case ']', '}':
			if depth == 0 {
				d.at = at
				return
			}
			depth--
		case ',':
			if depth == 0 {
				d.at = at
				return
			}
		}
	}
	d.failed = true
}

// closingQuote finds the end of the string that opens at a place, or else gives the line's length.
func closingQuote(line string, at int) int {
	for {
		next := strings.IndexByte(line[at+1:], '"')
		if next < 0 {
			return len(line)
		}
		at += 1 + next
		backslashes := 0
		for line[at-1-backslashes] == '\\' {
			backslashes++
		}
		if backslashes%2 == 0 {
			return at
		}
	}
}
