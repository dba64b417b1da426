package audit

import (
	"bytes"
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
	ok := text[4] == '-' && text[7] == '-' && text[10] == 'T' && text[13] == ':' && text[16] == ':' &&
		text[19] == '.' && text[26] == 'Z'
	pair := func(at int) int {
		tens := text[at] - '0'
		ones := text[at+1] - '0'
		ok = ok && max(tens, ones) <= 9
		return int(tens)*10 + int(ones)
	}
	year := pair(0)*100 + pair(2)
	month := pair(5)
	date := pair(8)
	hour := pair(11)
	minute := pair(14)
	second := pair(17)
	micros := pair(20)*10000 + pair(22)*100 + pair(24)
	ok = ok && month >= 1 && month <= 12 && date >= 1 && hour < 24 && minute < 60 && second < 60
	t := time.Date(year, time.Month(month), date, hour, minute, second, micros*1000, time.UTC)
	return t, ok && (date <= 28 || t.Day() == date)
}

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
