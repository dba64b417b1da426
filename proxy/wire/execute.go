package wire

import "slices"

// Bindings remembers what the protocol sends only once, or ahead, for a
// prepared statement: the parameters' types, and long data.
type Bindings struct {
	Params int // the number of placeholders

	types    []byte // as sent: two bytes each, and a name if named
	named    bool
	longData map[int]Param
}

// AddLongData notes a piece of a parameter, and keeps the first limit bytes of the whole.
func (b *Bindings) AddLongData(param int, data []byte, limit int) {
	if param >= b.Params {
		return
	}
	if b.longData == nil {
		b.longData = map[int]Param{}
	}
	p := b.longData[param]
	p.Size += uint64(len(data))
	p.data = append(p.data, data[:min(len(data), max(0, limit-len(p.data)))]...)
	b.longData[param] = p
}

// HasLongData reports whether the server holds long data for the next execute.
func (b *Bindings) HasLongData() bool { return b.longData != nil }

// DropLongData forgets long data, as the server does at an execute or a reset.
func (b *Bindings) DropLongData() { b.longData = nil }

// Execution is what an execute command says besides its values.
type Execution struct {
	Cursor    bool // the client asks for a cursor
	SentTypes bool
	Batch     int // rows in a bulk execute

	typesFlagAt int
	typesFlag   byte
	typesAt     int
}

// Decode reads a COM_STMT_EXECUTE or COM_STMT_BULK_EXECUTE, and appends one value
// for each placeholder to dst. Those that it cannot read are ClassUnread.
func (b *Bindings) Decode(dst []Param, payload []byte, caps Caps) ([]Param, Execution) {
	c := cursor{rest: payload}
	command, end := c.uint8(), len(dst)+b.Params
	c.take(4)
	var e Execution
	if command == ComBulkExecute {
		dst, e = b.decodeBulk(dst, &c)
	} else {
		dst, e = b.decodeOne(dst, &c, caps)
	}
	for len(dst) < end {
		dst = append(dst, Param{Class: ClassUnread})
	}
	return dst, e
}

func (b *Bindings) decodeOne(dst []Param, c *cursor, caps Caps) ([]Param, Execution) {
	const anyCursor, headSize = 0x07, 5
	size := headSize + len(c.rest)
	e := Execution{Cursor: c.uint8()&anyCursor != 0, typesFlag: 1}
	c.take(4) // iterations, always 1
	if b.Params == 0 {
		return dst, e
	}
	count, named := uint64(b.Params), caps.Has(CapQueryAttributes)
	if named {
		count = max(count, c.length()) // query attributes follow the parameters
	}
	nulls := c.take((count-1)/8 + 1)
	e.typesFlagAt = size - len(c.rest)
	e.typesAt = e.typesFlagAt + 1
	if e.SentTypes = c.uint8() != 0; e.SentTypes {
		b.types, b.named = append(b.types[:0], readTypes(c, count, named)...), named
	}
	if c.failed {
		return dst, Execution{Cursor: e.Cursor}
	}
	types := cursor{rest: b.types}
	for i := 0; i < b.Params && types.more(); i++ {
		typ := readType(&types, b.named)
		p, long := b.longData[i]
		switch {
		case long:
			if p.Class, _ = classOf(typ); p.Class != ClassBinary {
				p.Class = ClassText
			}
		case !isNull(nulls, i):
			p = readParam(c, typ)
		}
		dst = append(dst, p)
	}
	return dst, e
}

func (b *Bindings) decodeBulk(dst []Param, c *cursor) ([]Param, Execution) {
	const sendsTypes = 128
	e := Execution{SentTypes: c.uint16()&sendsTypes != 0, typesFlagAt: 5, typesFlag: sendsTypes, typesAt: 7}
	if e.SentTypes {
		b.types, b.named = append(b.types[:0], readTypes(c, uint64(b.Params), false)...), false
	}
	if c.failed {
		return dst, Execution{}
	}
	for ; c.more() && len(b.types) > 0; e.Batch++ {
		types := cursor{rest: b.types}
		for i := 0; i < b.Params && c.more(); i++ {
			p := Param{Class: ClassDefault}
			switch typ := readType(&types, b.named); c.uint8() {
			case 0:
				p = readParam(c, typ)
			case 1:
				p = Param{}
			}
			if e.Batch == 0 {
				dst = append(dst, p)
			}
		}
	}
	return dst, e
}

// WithTypes returns a copy of an execute's payload that carries the remembered
// types, for when the execute that first sent them never reached the server.
func (b *Bindings) WithTypes(payload []byte, e Execution) []byte {
	if e.SentTypes || e.typesAt == 0 {
		return slices.Clone(payload)
	}
	payload = slices.Concat(payload[:e.typesAt], b.types, payload[e.typesAt:])
	payload[e.typesFlagAt] |= e.typesFlag
	return payload
}

// readTypes returns the bytes of count types.
func readTypes(c *cursor, count uint64, named bool) []byte {
	start := c.rest
	for ; count > 0 && !c.failed; count-- {
		readType(c, named)
	}
	if c.failed {
		return nil
	}
	return start[:len(start)-len(c.rest)]
}

func readType(c *cursor, named bool) uint16 {
	typ := c.uint16()
	if named {
		c.counted()
	}
	return typ
}

func isNull(bitmap []byte, i int) bool { return i/8 < len(bitmap) && bitmap[i/8]&(1<<(i%8)) != 0 }
