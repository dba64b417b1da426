package question

import (
	"strings"
	"time"
)

// This file reads hours within one day: "last night", "yesterday between 2 and 4pm", "since 9am". A clock time
// without a day stays as it is, since it may be meant for a column of times.

const (
	noon = 12 * time.Hour
	// OneDay is a day on the clock, as the Start and End of a Period count it.
	OneDay = 24 * time.Hour
)

// hours is a stretch of the clock. It passes OneDay where it runs into the next day.
type hours struct{ start, end time.Duration }

var (
	wholeDay   = hours{0, OneDay}
	partsOfDay = map[string]hours{
		"morning":   {0, noon},
		"afternoon": {noon, 18 * time.Hour},
		"evening":   {18 * time.Hour, OneDay},
		"night":     {18 * time.Hour, OneDay + 6*time.Hour},
	}
)

func (p phrase) skip(n int) phrase { return phrase{p.q, p.at + n} }

// withinDay reads a day with some of its hours.
func (p phrase) withinDay() (*Period, int) {
	if day, part, n := p.dayAndPart(); day != nil {
		clock, more := p.skip(n).clockHours(part, p.isBound())
		switch {
		case more > 0:
			return day.narrowed(clock), n + more
		case part != wholeDay:
			return day.narrowed(part), n
		}
		return nil, 0
	}
	clock, n := p.clockHours(wholeDay, p.isBound())
	if n == 0 || p.is(0, "at") {
		return nil, 0
	}
	dayAt := n
	if p.is(n, "on") {
		dayAt++
	}
	if day, part, more := p.skip(dayAt).dayAndPart(); day != nil {
		clock, _ = p.clockHours(part, p.isBound())
		return day.narrowed(clock), dayAt + more
	}
	if p.is(-1, "since") {
		return daysFromToday(0).narrowed(clock), n
	}
	return nil, 0
}

// isBound reports whether the phrase is one end of a period, where a clock time is an instant.
func (p phrase) isBound() bool {
	return p.is(-1, "since", "until", "till", "before", "after", "between", "and", "from", "to")
}

func daysFromToday(n int) *Period { return &Period{Form: Calendar, Unit: Days, N: n} }

// narrowed returns some hours of a period that is one day.
func (p *Period) narrowed(to hours) *Period {
	part := *p
	part.Latest = p.Form == Weekdays
	part.End = p.Start + to.end
	part.Start = p.Start + to.start
	return &part
}

// dayAndPart reads one day, and the part of it that is named.
func (p phrase) dayAndPart() (day *Period, part hours, n int) {
	part, isPart := partsOfDay[p.token(1).Word]
	switch {
	case p.is(0, "tonight"):
		return daysFromToday(0), partsOfDay["night"], 1
	case isPart && p.is(0, "this"):
		return daysFromToday(0), part, 2
	case p.is(0, "last") && p.is(1, "night", "evening") && !p.is(-1, "the", "their", "his", "her"):
		return daysFromToday(-1), part, 2
	}
	day, n = p.wholeUnits()
	if day == nil || !day.isOneDay() || strings.HasSuffix(p.token(0).Word, "days") {
		return nil, part, 0
	}
	if part, isPart := partsOfDay[p.token(n).Word]; isPart {
		return day, part, n + 1
	}
	return day, wholeDay, n
}

func (p *Period) isOneDay() bool {
	switch p.Form {
	case Weekdays:
		return p.N == p.Day
	case Fixed, Calendar, Ago, Recurring:
		return p.Unit == Days || p.End-p.Start == OneDay
	}
	return false
}

// clockHours reads "between 2 and 4pm", "after 18:00" or "at 3pm", within a part of the day. It takes 0 tokens if
// there is no such wording. A lone time is its hour, or its minute, unless an instant is wanted.
func (p phrase) clockHours(part hours, isInstant bool) (hours, int) {
	lead := 0
	if p.is(0, "between", "from", "after", "before", "at") {
		lead = 1
	}
	if p.is(0, "between", "from") {
		return p.clockRange(part)
	}
	at, n := p.clock(lead, "")
	if n == 0 {
		return hours{}, 0
	}
	at = part.place(at)
	switch {
	case p.is(0, "after"):
		return hours{at, max(at, part.end)}, 1 + n
	case p.is(0, "before") && at == 0:
		return part, 1 + n
	case p.is(0, "before"):
		return hours{min(at, part.start), at}, 1 + n
	case isInstant:
		return hours{at, at}, lead + n
	case at%time.Hour == 0:
		return hours{at, at + time.Hour}, lead + n
	}
	return hours{at, at + time.Minute}, lead + n
}

func (p phrase) clockRange(part hours) (hours, int) {
	joint := 2
	if p.is(joint, "am", "pm") {
		joint++
	}
	end, n := p.clock(joint+1, "")
	if n == 0 || !p.is(joint, "and", "to", "until", "till") {
		return hours{}, 0
	}
	start, ok := p.rangeStart(end, p.token(joint+n).Word)
	if !ok {
		return hours{}, 0
	}
	start = part.place(start)
	for end <= start {
		end += OneDay
	}
	return hours{start, end}, joint + 1 + n
}

// rangeStart reads the first time of a range. "2 to 4pm" starts in the afternoon, and "11 to 1pm" in the morning.
func (p phrase) rangeStart(end time.Duration, half string) (time.Duration, bool) {
	start, n := p.clock(1, half)
	if n == 1 && p.token(1).Kind == Number && start >= end {
		start = (start + noon) % OneDay
	}
	return start, n > 0
}

// place puts a time of the early hours into the morning on which a night ends.
func (h hours) place(at time.Duration) time.Duration {
	if h.end > OneDay && at < noon {
		return at + OneDay
	}
	return at
}

// clock reads "14:30", "2pm" or "noon" at i. half is the "am" or "pm" of a time that has none of its own.
func (p phrase) clock(i int, half string) (at time.Duration, n int) {
	switch {
	case p.is(i, "midnight"):
		return 0, 1
	case p.is(i, "noon", "midday"):
		return noon, 1
	}
	n = 1
	if p.is(i+1, "am", "pm") {
		half = p.token(i + 1).Word
		n++
	}
	for _, layout := range []string{"3pm", "3:04pm", "15:04", "15:04:05"} {
		text := p.token(i).Word
		if strings.HasSuffix(layout, "pm") {
			text += half
		}
		if t, err := time.Parse(layout, text); err == nil {
			return t.Sub(t.Truncate(OneDay)), n
		}
	}
	return 0, 0
}
