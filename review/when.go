package review

import (
	"errors"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// ParseTime reads a time as people type it, in the zone of now. A month or
// a day is a period, and gives its start and its end. All else is an instant.
func ParseTime(text string, now time.Time) (start, end time.Time, err error) {
	text = strings.ToUpper(strings.Join(strings.Fields(text), " "))
	zone := now.Location()
	for word, days := range map[string]int{"TODAY": 0, "YESTERDAY": -1} {
		if rest, ok := strings.CutPrefix(text, word); ok {
			text = now.AddDate(0, 0, days).Format(time.DateOnly) + rest
		}
	}
	if text == "NOW" {
		return now, now, nil
	}
	if t, err := time.ParseInLocation("2006-01", text, zone); err == nil {
		return t, t.AddDate(0, 1, 0), nil
	}
	if t, err := time.ParseInLocation(time.DateOnly, text, zone); err == nil {
		return t, t.AddDate(0, 0, 1), nil
	}
	for _, day := range []string{"", now.Format(time.DateOnly) + "T"} {
		for _, layout := range []string{"15:04", "15:04:05", "15:04Z07:00", "15:04:05Z07:00"} {
			if t, err := time.ParseInLocation("2006-01-02T"+layout, day+strings.Replace(text, " ", "T", 1), zone); err == nil {
				return t, t, nil
			}
		}
	}
	if t, ok := parseStamp(text, zone); ok {
		return t, t, nil
	}
	ago, err := parseDuration(strings.TrimSuffix(text, "AGO"))
	if err != nil {
		return start, end, errors.New("want a date (2026-03-01), a time (2026-03-01 22:00), today, yesterday, " +
			"or an age such as 2h or 7d")
	}
	return now.Add(-ago), now.Add(-ago), nil
}

// parseStamp reads a time as the console and the reports show it, with the zone's name or offset after a space.
func parseStamp(text string, zone *time.Location) (time.Time, bool) {
	for _, clock := range []string{"2006-01-02 15:04:05 ", "2006-01-02 15:04 "} {
		for _, offset := range []string{"Z07:00", "-0700", "-07"} {
			if t, err := time.ParseInLocation(clock+offset, text, zone); err == nil {
				return t, true
			}
		}
		// A name that the zone lacks would be read as UTC.
		t, err := time.ParseInLocation(clock+"MST", text, zone)
		if err == nil && (t.Location() == zone || t.Location() == time.UTC || strings.HasSuffix(text, " GMT")) {
			return t, true
		}
	}
	return time.Time{}, false
}

var (
	durationPart = regexp.MustCompile(`^(\d+(?:\.\d+)?) *([a-zµ]+) *`)
	units        = map[string]time.Duration{
		"us": time.Microsecond, "µs": time.Microsecond, "ms": time.Millisecond,
		"s": time.Second, "sec": time.Second, "second": time.Second,
		"m": time.Minute, "min": time.Minute, "minute": time.Minute, "h": time.Hour, "hour": time.Hour,
		"d": 24 * time.Hour, "day": 24 * time.Hour, "w": 7 * 24 * time.Hour, "week": 7 * 24 * time.Hour,
	}
)

// parseDuration knows days and weeks too, which time.ParseDuration does not.
func parseDuration(text string) (time.Duration, error) {
	bad := errors.New("want a time with its unit, such as 500ms or 2s")
	var total float64
	for rest := strings.ToLower(text); ; {
		part := durationPart.FindStringSubmatch(rest)
		if part == nil {
			return 0, bad
		}
		unit, ok := units[part[2]]
		if !ok {
			unit, ok = units[strings.TrimSuffix(part[2], "s")]
		}
		n, _ := strconv.ParseFloat(part[1], 64)
		total += n * float64(unit)
		if !ok || total >= math.MaxInt64 {
			return 0, bad
		}
		rest = rest[len(part[0]):]
		if rest == "" {
			return time.Duration(total), nil
		}
	}
}
