package wire

import (
	"fmt"
	"math"
	"strconv"
)

const (
	typeDecimal    = 0x00
	typeTiny       = 0x01
	typeShort      = 0x02
	typeLong       = 0x03
	typeFloat      = 0x04
	typeDouble     = 0x05
	typeNull       = 0x06
	typeTimestamp  = 0x07
	typeLongLong   = 0x08
	typeInt24      = 0x09
	typeDate       = 0x0a
	typeTime       = 0x0b
	typeDateTime   = 0x0c
	typeYear       = 0x0d
	typeBit        = 0x10
	typeVector     = 0xf2
	typeBool       = 0xf4
	typeNewDecimal = 0xf6
	typeTinyBlob   = 0xf9
	typeMediumBlob = 0xfa
	typeLongBlob   = 0xfb
	typeBlob       = 0xfc
	typeVarString  = 0xfd
	typeGeometry   = 0xff
	flagUnsigned   = 0x8000
)

// Class says what sort of value a Param is.
type Class uint8

// The classes of value.
const (
	ClassNull Class = iota
	ClassNumber
	ClassText
	ClassBinary
	ClassTemporal
	ClassDefault // MariaDB's DEFAULT or IGNORE indicator
	ClassUnread  // past the payload's end
)

// Param is a bound value in its binary form.
type Param struct {
	Class Class
	Size  uint64 // above len(data) if the payload ends within the value
	data  []byte
	typ   uint16
}

func classOf(typ uint16) (class Class, fixedSize uint64) {
	switch byte(typ) {
	case typeNull:
		return ClassNull, 0
	case typeTiny, typeBool:
		return ClassNumber, 1
	case typeShort, typeYear:
		return ClassNumber, 2
	case typeLong, typeInt24, typeFloat:
		return ClassNumber, 4
	case typeLongLong, typeDouble:
		return ClassNumber, 8
	case typeDecimal, typeNewDecimal:
		return ClassNumber, 0
	case typeDate, typeTime, typeDateTime, typeTimestamp:
		return ClassTemporal, 0
	case typeBit, typeVector, typeTinyBlob, typeMediumBlob, typeLongBlob, typeBlob, typeGeometry:
		return ClassBinary, 0
	}
	return ClassText, 0
}

func readParam(c *cursor, typ uint16) Param {
	class, size := classOf(typ)
	if class == ClassNull {
		return Param{}
	}
	if size == 0 {
		size = c.length()
	}
	if c.failed || size > uint64(len(c.rest)) && class != ClassText && class != ClassBinary {
		c.fail()
		return Param{Class: ClassUnread}
	}
	p := Param{Class: class, Size: size, data: c.rest[:min(size, uint64(len(c.rest)))], typ: typ}
	c.take(size)
	return p
}

// AppendText writes a number or a time as SQL would, and at most limit bytes of anything else.
func (p Param) AppendText(dst []byte, limit int) []byte {
	c := cursor{rest: p.data}
	_, fixedSize := classOf(p.typ)
	switch {
	case p.Class == ClassTemporal:
		return appendTemporal(dst, byte(p.typ), c)
	case p.Class != ClassNumber || fixedSize == 0:
		return append(dst, p.data[:min(limit, len(p.data))]...)
	case byte(p.typ) == typeFloat:
		return strconv.AppendFloat(dst, float64(math.Float32frombits(c.uint32())), 'g', -1, 32)
	case byte(p.typ) == typeDouble:
		v, format := math.Float64frombits(c.fixed(8)), byte('g')
		if size := math.Abs(v); size >= 1 && size < 1e15 {
			format = 'f'
		}
		return strconv.AppendFloat(dst, v, format, -1, 64)
	case p.typ&flagUnsigned != 0:
		return strconv.AppendUint(dst, c.fixed(fixedSize), 10)
	}
	spare := 64 - 8*fixedSize
	return strconv.AppendInt(dst, int64(c.fixed(fixedSize)<<spare)>>spare, 10)
}

// appendTemporal relies on the cursor's zeros for the fields that a short form leaves out.
func appendTemporal(dst []byte, typ byte, c cursor) []byte {
	var days uint64
	if typ == typeTime {
		if c.uint8() != 0 {
			dst = append(dst, '-')
		}
		days = c.fixed(4)
	} else {
		dst = fmt.Appendf(dst, "%04d-%02d-%02d", c.uint16(), c.uint8(), c.uint8())
		if typ == typeDate {
			return dst
		}
		dst = append(dst, ' ')
	}
	dst = fmt.Appendf(dst, "%02d:%02d:%02d", 24*days+c.fixed(1), c.uint8(), c.uint8())
	if micros := c.uint32(); micros != 0 {
		dst = fmt.Appendf(dst, ".%06d", micros)
	}
	return dst
}
