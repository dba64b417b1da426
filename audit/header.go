package audit

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"time"
)

// Header is the start of a record: enough to place it, and to join it to others.
type Header struct {
	Seq     uint64
	Time    time.Time
	Event   Event
	Txn     uint64
	EndsTxn bool
	Begin   uint64

	length int // in the line
}

// Peek reads a line's header, which takes a fraction of the time of [Decode].
func Peek(line []byte) (Header, error) {
	var h Header
	if len(line) < hashLen || !bytes.HasPrefix(line[len(line)-hashLen:], []byte(hashOpen)) {
		return h, errNotRecord
	}
	p := peeker(line)
	version := p.number(`{"v":`)
	if version > Version {
		return h, fmt.Errorf("format %d was %w", version, errNewer)
	}
	h.Seq = p.number(`,"seq":`)
	t, ok := p.time()
	if version == 0 || h.Seq == 0 || !ok {
		return h, errNotRecord
	}
	h.Time = t
	switch event := p.text(`,"event":"`); string(event) {
	case string(EventQuery): // the common ones need no memory
		h.Event = EventQuery
	case string(EventBegin):
		h.Event = EventBegin
	default:
		h.Event = Event(event)
	}
	p.text(`,"proxy":"`)
	p.number(`,"conn":`)
	p.number(`,"session":`)
	h.Txn = p.number(`,"txn":`)
	h.EndsTxn = p.text(`,"txn_end":"`) != nil
	h.Begin = p.number(`,"begin":`)
	h.length = len(line) - len(p)
	return h, nil
}

// parseTime reads RFC 3339, and is quick at [TimeLayout].
func parseTime(text []byte) (t time.Time, ok bool) {
	if len(text) == len(TimeLayout) {
		if t, ok := parseOwnTime((*[len(TimeLayout)]byte)(text)); ok {
			return t, true
		}
	}
	err := t.UnmarshalText(text)
	return t, err == nil
}

func parseOwnTime(text *[len(TimeLayout)]byte) (time.Time, bool) {
	a, aOK := timeWords[0].read(text[0:8])
	b, bOK := timeWords[1].read(text[8:16])
	c, cOK := timeWords[2].read(text[16:24])
	d, dOK := timeWords[3].read(text[19:27])
	year := a.at(0)*100 + a.at(2)
	month := a.at(5)
	date := b.at(0)
	hour := b.at(3)
	minute := b.at(6)
	second := c.at(1)
	micros := d.at(1)*10000 + d.at(3)*100 + d.at(5)
	inRange := month >= 1 && month <= 12 && date >= 1 && hour < 24 && minute < 60 && second < 60
	t := time.Date(year, time.Month(month), date, hour, minute, second, micros*1000, time.UTC)
	return t, aOK && bOK && cOK && dOK && inRange && (date <= 28 || t.Day() == date)
}

var timeWords = [...]timeWord{
	newTimeWord("0000-00-"), newTimeWord("00T00:00"), newTimeWord(":00.0000"), newTimeWord(".000000Z"),
}

// timeWord reads eight bytes of a time at once. Adding room to a byte that does not fit sets its top bit.
type timeWord struct{ pattern, room uint64 }

// newTimeWord takes a pattern in which 0 stands for any digit.
func newTimeWord(pattern string) (w timeWord) {
	for i, c := range []byte(pattern) {
		room := uint64(0x7f)
		if c == '0' {
			room -= 9
		}
		w.pattern |= uint64(c) << (8 * i)
		w.room |= room << (8 * i)
	}
	return w
}

func (w timeWord) read(text []byte) (digitPairs, bool) {
	digits := binary.LittleEndian.Uint64(text) ^ w.pattern
	return digitPairs(digits*10 + digits>>8), (digits|(digits+w.room))&(0x80*ones) == 0
}

// digitPairs has in each byte the number of two digits that starts there.
type digitPairs uint64

func (p digitPairs) at(i int) int { return int(byte(p >> (8 * i))) }

// maxDigits is the most that cannot overflow.
const maxDigits = 19

// peeker takes fields from the front of a line. A field that is not next gives a zero value.
type peeker []byte

func (p *peeker) number(key string) (n uint64) {
	rest := *p
	if len(rest) < len(key) || string(rest[:len(key)]) != key {
		return 0
	}
	i := len(key)
	for ; i < len(rest) && isDigit(rest[i]); i++ {
		n = n*10 + uint64(rest[i]-'0')
	}
	*p = rest[i:]
	if i-len(key) > maxDigits {
		return 0
	}
	return n
}

func (p *peeker) time() (time.Time, bool) {
	const key = `,"time":"`
	const end = len(key) + len(TimeLayout)
	if rest := *p; len(rest) > end && string(rest[:len(key)]) == key && rest[end] == '"' {
		if t, ok := parseOwnTime((*[len(TimeLayout)]byte)(rest[len(key):])); ok {
			*p = rest[end+1:]
			return t, true
		}
	}
	return parseTime(p.text(key))
}

// text leaves escapes as they are.
func (p *peeker) text(key string) []byte {
	rest := *p
	if len(rest) < len(key) || string(rest[:len(key)]) != key {
		return nil
	}
	for i := len(key); i < len(rest); i++ {
		switch rest[i] {
		case '\\':
			i++
		case '"':
			*p = rest[i+1:]
			return rest[len(key):i]
		}
	}
	return nil
}
