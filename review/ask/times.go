package ask

import (
	"fmt"
	"strings"
	"time"

	"sqlgloss/nl2sql/question"
)

// bounds gives the start of a period, and the first moment after it, on the clock of now.
// A log knows only the past, so "Monday" and "March" are the latest ones.
func bounds(p *question.Period, now time.Time) (start, end time.Time) {
	start, end = wholeBounds(p, now)
	if p.End == 0 {
		return start, end
	}
	onClock := func(offset time.Duration) time.Time {
		return time.Date(start.Year(), start.Month(), start.Day(), 0, 0, int(offset.Seconds()), 0, now.Location())
	}
	return onClock(p.Start), onClock(p.End)
}

func wholeBounds(p *question.Period, now time.Time) (start, end time.Time) {
	today := startOf(question.Days, now)
	switch p.Form {
	case question.Calendar:
		start = shift(startOf(p.Unit, now), p.N, p.Unit)
		return start, shift(start, 1, p.Unit)
	case question.ToDate:
		return startOf(p.Unit, now), now
	case question.Rolling:
		return shift(now, min(p.N, 0), p.Unit), shift(now, max(p.N, 0), p.Unit)
	case question.Ago:
		start = shift(now, p.N, p.Unit)
		if p.Unit < question.Days {
			return start, start
		}
		start = startOf(question.Days, start)
		return start, start.AddDate(0, 0, 1)
	case question.Weekdays:
		back := (weekday(today) - p.N + daysInWeek) % daysInWeek
		if back == 0 && p.Latest {
			back = daysInWeek
		}
		start = today.AddDate(0, 0, -back)
		return start, start.AddDate(0, 0, p.Day-p.N+1)
	case question.Recurring:
		return latestOf(p, now)
	}
	return inZone(p.From, now), inZone(p.To, now)
}

// latestOf finds the last year in which a month, a quarter or a date has begun. 29 February can be eight years back.
func latestOf(p *question.Period, now time.Time) (start, end time.Time) {
	const lookBack = 8
	for year := now.Year(); year >= now.Year()-lookBack; year-- {
		if pinned := p.InYear(year); pinned.Form == question.Fixed && !inZone(pinned.From, now).After(now) {
			return inZone(pinned.From, now), inZone(pinned.To, now)
		}
	}
	return time.Time{}, time.Time{}
}

func inZone(t, now time.Time) time.Time {
	return time.Date(t.Year(), t.Month(), t.Day(), t.Hour(), t.Minute(), t.Second(), 0, now.Location())
}

const daysInWeek = 7

// weekday is 0 on a Monday.
func weekday(t time.Time) int { return (int(t.Weekday()) + daysInWeek - 1) % daysInWeek }

func startOf(unit question.Unit, now time.Time) time.Time {
	year, month, day := now.Date()
	switch unit {
	case question.Weeks:
		day -= weekday(now)
	case question.Months:
		day = 1
	case question.Quarters:
		day = 1
		month -= (month - 1) % 3
	case question.Years:
		day = 1
		month = time.January
	}
	return time.Date(year, month, day, 0, 0, 0, 0, now.Location())
}

func shift(t time.Time, n int, unit question.Unit) time.Time {
	switch unit {
	case question.Minutes:
		return t.Add(time.Duration(n) * time.Minute)
	case question.Hours:
		return t.Add(time.Duration(n) * time.Hour)
	case question.Days:
		return t.AddDate(0, 0, n)
	case question.Weeks:
		return t.AddDate(0, 0, daysInWeek*n)
	case question.Months:
		return t.AddDate(0, n, 0)
	case question.Quarters:
		return t.AddDate(0, 3*n, 0)
	}
	return t.AddDate(n, 0, 0)
}

var ageUnits = map[question.Unit]string{
	question.Minutes: "m", question.Hours: "h", question.Days: "d", question.Weeks: "w",
}

// age spells the start of "the last 2 hours" as a filter takes it. It is empty for other periods.
func age(p *question.Period) string {
	if p.Form != question.Rolling || p.N >= 0 || ageUnits[p.Unit] == "" {
		return ""
	}
	return fmt.Sprint(-p.N, ageUnits[p.Unit])
}

// spell writes a bound as a filter reads it. There a date as the upper bound means the end of that day.
func spell(t time.Time, isUpper bool) string {
	switch {
	case !t.Equal(startOf(question.Days, t)):
		return strings.TrimSuffix(t.Format(time.DateTime), ":00")
	case isUpper:
		return t.AddDate(0, 0, -1).Format(time.DateOnly)
	}
	return t.Format(time.DateOnly)
}

// everyWeek spells "on Mondays" or "weekend logins" as hours of the week. It is empty for a single stretch of time.
func everyWeek(token question.Token, before string) string {
	p := token.Period
	isGeneral := strings.HasSuffix(token.Word, "s") || before == "a" ||
		token.Word == "weekend" && !oneOf(before, "the this")
	if p.Form != question.Weekdays || p.Latest || !isGeneral {
		return ""
	}
	name := func(day int) string { return time.Weekday((day + 1) % daysInWeek).String()[:3] }
	if p.N == p.Day {
		return name(p.N) + " 00:00-24:00"
	}
	return name(p.N) + "-" + name(p.Day) + " 00:00-24:00"
}
