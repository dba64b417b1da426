package review

import (
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

const minutesInDay = 24 * 60

// Hours are the times of the week at which people work.
type Hours struct {
	text  string
	spans []hoursSpan
}

// hoursSpan is in minutes from the start of a Sunday. It may run into the next week.
type hoursSpan struct{ from, to int }

var (
	hoursForm = regexp.MustCompile(`^(?:([a-z]+)(?: *[-–] *([a-z]+))? +)?(\d\d?):([0-5]\d) *[-–] *(\d\d?):([0-5]\d)$`)
	errHours  = errors.New("want days and times, such as Mon-Fri 08:00-18:00, Sat 09:00-13:00")
)

// ParseHours reads spans such as "Mon-Fri 08:00-18:00", with commas between. A span with
// no days is for every day, and one that ends before it starts ends on the next day.
func ParseHours(text string) (Hours, error) {
	h := Hours{text: text}
	for part := range strings.SplitSeq(strings.ToLower(text), ",") {
		m := hoursForm.FindStringSubmatch(strings.TrimSpace(part))
		if m == nil {
			return h, errHours
		}
		first := 0
		last := 6
		if m[1] != "" {
			first = weekday(m[1])
			last = weekday(m[1])
		}
		if m[2] != "" {
			last = weekday(m[2])
		}
		from := minutes(m[3], m[4])
		to := minutes(m[5], m[6])
		if first < 0 || last < 0 || from >= minutesInDay || to > minutesInDay || from == to {
			return h, errHours
		}
		if to < from {
			to += minutesInDay
		}
		for i := range (last-first+7)%7 + 1 {
			start := (first + i) % 7 * minutesInDay
			h.spans = append(h.spans, hoursSpan{start + from, start + to})
		}
	}
	return h, nil
}

// weekday is -1 for a name that is none.
func weekday(name string) int {
	for day := range time.Weekday(7) {
		if len(name) >= 3 && strings.HasPrefix(strings.ToLower(day.String()), name) {
			return int(day)
		}
	}
	return -1
}

func minutes(hour, minute string) int {
	h, _ := strconv.Atoi(hour) // both are digits
	m, _ := strconv.Atoi(minute)
	return 60*h + m
}

func (h Hours) isSet() bool { return len(h.spans) > 0 }

func (h Hours) String() string { return h.text }

// MarshalText gives the hours as they were written.
func (h Hours) MarshalText() ([]byte, error) { return []byte(h.text), nil }

// Include reads t on the clock of its own zone.
func (h Hours) Include(t time.Time) bool {
	const sundayToEpoch = 4 * minutesInDay // 1970 began on a Thursday
	_, offset := t.Zone()
	at := int(((t.Unix()+int64(offset))/60 + sundayToEpoch) % (7 * minutesInDay))
	return slices.ContainsFunc(h.spans, func(s hoursSpan) bool {
		return s.from <= at && at < s.to || at+7*minutesInDay < s.to
	})
}
