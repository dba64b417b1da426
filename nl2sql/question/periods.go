package question

import (
	"slices"
	"strconv"
	"strings"
	"time"
)

// Unit is a length of time.
type Unit uint8

// The units.
const (
	Minutes Unit = iota
	Hours
	Days
	Weeks
	Months
	Quarters
	Years
)

// Form says how a Period is anchored. The numbers are model features: append only.
type Form uint8

// The forms of a period.
const (
	Fixed     Form = iota // From up to, but not including, To
	Instant               // From exactly
	Calendar              // the whole Unit that is N after the current one: "last month" is -1
	Rolling               // from now, N Units back (negative) or forward
	Ago                   // the moment N Units from now
	ToDate                // the current Unit so far
	Recurring             // month or quarter N of any year, or day Day of month N
	Weekdays              // days N to Day of any week, Monday being 0

	NumForms = int(Weekdays) + 1
)

// Period is a stretch of time that a question names. Relative periods stay
// relative, so that the server's clock and time zone decide what they cover.
type Period struct {
	Form     Form
	Unit     Unit
	N, Day   int
	From, To time.Time

	// Latest makes Weekdays their last occurrence that began before today.
	Latest bool
	// Start and End, where End is not 0, narrow the period. Both count on the clock from its start.
	Start, End time.Duration
}

// InYear pins a recurring period to a year.
func (p *Period) InYear(year int) *Period {
	switch {
	case p.Form != Recurring:
		return p
	case p.Unit == Quarters:
		return calendar(year, 3*p.N-2, 1, Quarters)
	}
	if pinned := calendar(year, p.N, max(p.Day, 1), p.Unit); pinned != nil {
		pinned.Start = p.Start
		pinned.End = p.End
		return pinned
	}
	return p
}

// calendar returns the unit that starts on the day, or nil if there is no such day.
func calendar(year, month, day int, unit Unit) *Period {
	from := time.Date(year, time.Month(month), day, 0, 0, 0, 0, time.UTC)
	if from.Day() != day || int(from.Month()) != month {
		return nil
	}
	to := from.AddDate(0, 0, 1)
	if months := map[Unit]int{Months: 1, Quarters: 3, Years: 12}[unit]; months > 0 {
		to = from.AddDate(0, months, 0)
	}
	return &Period{Form: Fixed, Unit: unit, From: from, To: to}
}

var units = map[string]Unit{
	"minute": Minutes, "hour": Hours, "day": Days, "week": Weeks, "month": Months, "quarter": Quarters, "year": Years,
	"min": Minutes, "hr": Hours,
}

var namedPeriods = map[string]Period{
	"today": {Form: Calendar, Unit: Days}, "yesterday": {Form: Calendar, Unit: Days, N: -1},
	"tomorrow": {Form: Calendar, Unit: Days, N: 1},
	"ytd":      {Form: ToDate, Unit: Years}, "qtd": {Form: ToDate, Unit: Quarters}, "mtd": {Form: ToDate, Unit: Months},
	"weekend": {Form: Weekdays, N: 5, Day: 6}, "weekends": {Form: Weekdays, N: 5, Day: 6},
	"weekdays": {Form: Weekdays, Day: 4},
}

// readPeriods merges each date phrase into one token.
func (q *Question) readPeriods() {
	var merged []Token
	for i := 0; i < len(q.Tokens); {
		token := q.Tokens[i]
		if token.Kind == Quoted {
			if inner := Parse(token.Word).Tokens; len(inner) == 1 {
				token.Period = inner[0].Period
			}
		} else if period, n := (phrase{q, i}).period(); period != nil {
			token = Token{Kind: Date, Start: token.Start, End: q.Tokens[i+n-1].End, Period: period}
			token.Word = strings.ToLower(q.Text[token.Start:token.End])
			i += n - 1
		}
		merged = append(merged, token)
		i++
	}
	q.Tokens = merged
}

// phrase is a position in a question, from which its methods look around.
type phrase struct {
	q  *Question
	at int
}

func (p phrase) token(i int) Token {
	i += p.at
	if i >= 0 && i < len(p.q.Tokens) && p.q.Tokens[i].Kind != Quoted {
		return p.q.Tokens[i]
	}
	return Token{Kind: Mark}
}

func (p phrase) is(i int, words ...string) bool { return slices.Contains(words, p.token(i).Word) }

func (p phrase) unit(i int) (Unit, bool) {
	unit, ok := units[strings.TrimSuffix(p.token(i).Word, "s")]
	return unit, ok
}

// whole returns the token's value if it is a whole number from 1 to limit, or else 0.
func (p phrase) whole(i, limit int) int {
	if n, err := strconv.Atoi(p.token(i).Number); err == nil && n >= 1 && n <= limit {
		return n
	}
	return 0
}

// year reads a year at i, after an optional "of" or comma, and returns the index after it.
func (p phrase) year(i int) (year, next int) {
	if p.is(i, ",", "of", "in") && p.token(i+1).Kind == Year {
		i++
	}
	if p.token(i).Kind == Year {
		return p.whole(i, 9999), i + 1
	}
	return 0, i
}

func (p phrase) month(i int) int {
	word := p.token(i).Word
	for m := time.January; m <= time.December; m++ {
		name := strings.ToLower(m.String())
		if word == name || word == name[:3] || word == "sept" && m == time.September {
			return int(m)
		}
	}
	return 0
}

// period reads a date phrase, and returns how many tokens it takes.
func (p phrase) period() (*Period, int) {
	if period, n := p.withinDay(); period != nil {
		return period, n
	}
	return p.wholeUnits()
}

// wholeUnits reads a date phrase that names no hours of a day.
func (p phrase) wholeUnits() (*Period, int) {
	for _, read := range []func() (*Period, int){
		p.numeric, p.relative, p.looselyPast, p.partOfYear, p.monthAndDay, p.pastWeekdays,
	} {
		if period, n := read(); period != nil {
			return period, n
		}
	}
	return p.named(0), 1
}

// named returns the period that the one word at i names, or nil.
func (p phrase) named(i int) *Period {
	word := p.token(i).Word
	if period, ok := namedPeriods[word]; ok {
		return &period
	}
	for day := range 7 {
		if strings.EqualFold(strings.TrimSuffix(word, "s"), time.Weekday((day+1)%7).String()) {
			return &Period{Form: Weekdays, N: day, Day: day}
		}
	}
	return nil
}

// pastWeekdays reads "last Monday", "since Monday", "over the weekend" and "Monday of last week".
func (p phrase) pastWeekdays() (*Period, int) {
	n := 1
	if p.is(0, "last", "past") {
		n++
	}
	days := p.named(n - 1)
	if days == nil || days.Form != Weekdays || strings.HasSuffix(p.token(n-1).Word, "s") {
		return nil, 0
	}
	weekAt := n
	if p.is(n, "of") {
		weekAt++
	}
	if week, more := p.skip(weekAt).relative(); week != nil && week.Form == Calendar && week.Unit == Weeks {
		week.Start = time.Duration(days.N) * OneDay
		week.End = time.Duration(days.Day+1) * OneDay
		return week, weekAt + more
	}
	isPast := n > 1 || p.is(-1, "since") || p.is(-1, "the") && p.is(-2, "over", "since")
	if !isPast || p.is(n, "of") {
		return nil, 0
	}
	days.Latest = true
	return days, n
}

var shortUnits = map[string]Unit{"m": Minutes, "h": Hours, "d": Days}

// looselyPast reads "last 24h", "past half hour", "last couple of days", "day before yesterday",
// and "start of the month" after "since".
func (p phrase) looselyPast() (*Period, int) {
	if p.is(0, "day") && p.is(1, "before") && p.is(2, "yesterday") && p.is(-1, "the") {
		return daysFromToday(-2), 3
	}
	isStart := p.is(-2, "since") && p.is(0, "start", "beginning") && p.is(1, "of") && p.is(2, "the", "this")
	if unit, ok := p.unit(3); ok && isStart && unit >= Days {
		return &Period{Form: Calendar, Unit: unit}, 4
	}
	if !p.is(0, "last", "past") {
		return nil, 0
	}
	if p.is(1, "half") && p.is(2, "hour") {
		return &Period{Form: Rolling, Unit: Minutes, N: -30}, 3
	}
	if unit, ok := p.unit(3); ok && p.is(1, "couple") && p.is(2, "of") {
		return &Period{Form: Rolling, Unit: unit, N: -2}, 4
	}
	letters := strings.TrimLeft(p.token(1).Word, "0123456789")
	n, err := strconv.ParseUint(strings.TrimSuffix(p.token(1).Word, letters), 10, 16)
	if unit, ok := shortUnits[letters]; ok && err == nil && n > 0 && p.token(1).Kind == Word {
		return &Period{Form: Rolling, Unit: unit, N: -int(n)}, 2
	}
	return nil, 0
}

func (p phrase) numeric() (*Period, int) {
	word := strings.ToUpper(p.token(0).Word)
	if len(word) < 5 || word[0] < '0' || word[0] > '9' {
		return nil, 0
	}
	for _, layout := range []string{"2006-1-2", "2006/1/2", "1/2/2006", "2/1/2006"} {
		if t, err := time.Parse(layout, word); err == nil {
			return calendar(t.Year(), int(t.Month()), t.Day(), Days), 1
		}
	}
	for _, layout := range []string{"2006-1-2 15:04:05", "2006-1-2T15:04:05", "2006-1-2 15:04", "2006/1/2 15:04:05"} {
		if t, err := time.Parse(layout, word); err == nil {
			return &Period{Form: Instant, From: t, To: t}, 1
		}
	}
	if t, err := time.Parse("2006-01", word); err == nil {
		return calendar(t.Year(), int(t.Month()), 1, Months), 1
	}
	if t, err := time.Parse("2006S", word); err == nil && t.Year()%10 == 0 {
		return &Period{Form: Fixed, Unit: Years, From: t, To: t.AddDate(10, 0, 0)}, 1
	}
	return nil, 0
}

func (p phrase) relative() (*Period, int) {
	const limit = 100000
	direction := 0
	switch {
	case p.is(0, "last", "past", "previous", "prior", "preceding", "trailing"):
		direction = -1
	case p.is(0, "next", "coming", "upcoming"):
		direction = 1
	}
	if unit, ok := p.unit(2); ok && direction != 0 && p.whole(1, limit) > 0 {
		return &Period{Form: Rolling, Unit: unit, N: direction * p.whole(1, limit)}, 3
	}
	if unit, ok := p.unit(1); ok {
		switch {
		case p.is(2, "ago") && (p.is(0, "a", "an") || p.whole(0, limit) > 0):
			return &Period{Form: Ago, Unit: unit, N: -max(p.whole(0, limit), 1)}, 3
		case strings.HasSuffix(p.token(1).Word, "s"), p.is(2, "of") && p.is(-1, "the"):
		case direction != 0 && (unit < Days || p.is(0, "past", "trailing") ||
			p.is(-1, "the") && p.is(0, "last", "next", "coming")):
			return &Period{Form: Rolling, Unit: unit, N: direction}, 2
		case unit >= Days && (direction != 0 || p.is(0, "this", "current")):
			return &Period{Form: Calendar, Unit: unit, N: direction}, 2
		}
	}
	if unit, ok := p.unit(0); ok && unit > Days && p.is(1, "to") && p.is(2, "date") {
		return &Period{Form: ToDate, Unit: unit}, 3
	}
	return nil, 0
}

// partOfYear reads quarters and halves: "Q1 2023", "2023 Q1", "second half of 2020".
func (p phrase) partOfYear() (*Period, int) {
	quarters := []string{"q1", "q2", "q3", "q4"}
	if n := slices.Index(quarters, p.token(1).Word); n >= 0 && p.token(0).Kind == Year {
		return calendar(p.whole(0, 9999), 3*n+1, 1, Quarters), 2
	}
	n, next, half := slices.Index(quarters, p.token(0).Word)+1, 1, p.is(0, "h1", "h2")
	switch {
	case half:
		n = int(p.token(0).Word[1] - '0')
	case p.is(1, "quarter", "half"):
		next, half = 2, p.is(1, "half")
		if p.token(0).Kind == Ordinal {
			n = p.whole(0, 4)
		} else if p.is(0, "first") {
			n = 1
		} else if p.is(0, "last", "final") && p.is(2, "of") {
			n = 4
		}
	}
	year, next := p.year(next)
	switch {
	case n == 0 || half && year == 0:
		return nil, 0
	case half:
		period := calendar(year, 6*min(n, 2)-5, 1, Months)
		period.To = period.From.AddDate(0, 6, 0)
		return period, next
	case year == 0:
		return &Period{Form: Recurring, Unit: Quarters, N: n}, next
	}
	return calendar(year, 3*n-2, 1, Quarters), next
}

// monthAndDay reads "March", "March 2021", "March 5th, 2021" and "5 March 2021".
func (p phrase) monthAndDay() (*Period, int) {
	month, day, next := p.month(0), 0, 1
	switch {
	case month > 0 && p.whole(1, 31) > 0 && p.token(1).Word[0] <= '9':
		day, next = p.whole(1, 31), 2
	case month > 0:
	case p.whole(0, 31) > 0 && !p.is(-1, "top", "bottom", "first", "last"):
		if p.is(1, "of") && p.token(0).Kind == Ordinal {
			next++
		}
		month, day, next = p.month(next), p.whole(0, 31), next+1
	}
	if month == 0 {
		return nil, 0
	}
	period := &Period{Form: Recurring, Unit: Months, N: month, Day: day}
	if day > 0 {
		period.Unit = Days
	}
	if year, end := p.year(next); year > 0 {
		return calendar(year, month, max(day, 1), period.Unit), end
	}
	// Alone, "may" is a verb and "Jan" or "April" a name, unless a preposition leads.
	if day == 0 && !p.is(-1, "in", "during", "since", "before", "after", "until", "between", "from", "for", "through",
		"till") &&
		(!p.is(-1, "and", "to", "or", "of", ",") || p.is(0, "may", "jan") && p.month(-2) == 0) {
		return nil, 0
	}
	return period, next
}
