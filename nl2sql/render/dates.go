package render

import (
	"fmt"
	"slices"
	"strconv"
	"time"

	"sqlgloss/nl2sql/grammar"
	"sqlgloss/nl2sql/question"
	"sqlgloss/nl2sql/schema"
)

var unitNames = [...]string{"MINUTE", "HOUR", "DAY", "WEEK", "MONTH", "QUARTER", "YEAR"}

// unitStarts gives the first day of the current unit. Weeks start on Monday.
// No bracket may follow INTERVAL: the guard's parser would take it for the function.
var unitStarts = map[question.Unit]string{
	question.Days:     "CURDATE()",
	question.Weeks:    "CURDATE() - INTERVAL WEEKDAY(CURDATE()) DAY",
	question.Months:   "CURDATE() - INTERVAL DAYOFMONTH(CURDATE()) - 1 DAY",
	question.Quarters: "CURDATE() - INTERVAL DAYOFYEAR(CURDATE()) - 1 DAY + INTERVAL QUARTER(CURDATE()) - 1 QUARTER",
	question.Years:    "CURDATE() - INTERVAL DAYOFYEAR(CURDATE()) - 1 DAY",
}

func shift(date string, n int, unit question.Unit) string {
	switch {
	case n < 0:
		return fmt.Sprintf("%s - INTERVAL %d %s", date, -n, unitNames[unit])
	case n > 0:
		return fmt.Sprintf("%s + INTERVAL %d %s", date, n, unitNames[unit])
	}
	return date
}

// newYear writes the first day of the year that is n after this one.
func newYear(n int) string {
	year := "YEAR(CURDATE())"
	if n < 0 {
		year += " - " + strconv.Itoa(-n)
	} else if n > 0 {
		year += " + " + strconv.Itoa(n)
	}
	return "CONCAT(" + year + ", '-01-01')"
}

func isRange(p *question.Period) bool {
	return p.Form != question.Recurring && (p.Form != question.Weekdays || p.Latest)
}

// bounds returns the start of a period, and the first moment after it.
func bounds(p *question.Period) (start, end string) {
	start, end = wholeBounds(p)
	if p.End != 0 {
		return later(start, p.Start), later(start, p.End)
	}
	return start, end
}

// later moves a date on by a time on the clock, in the largest unit that fits.
func later(date string, by time.Duration) string {
	switch {
	case by%question.OneDay == 0:
		return shift(date, int(by/question.OneDay), question.Days)
	case by%time.Hour == 0:
		return shift(date, int(by/time.Hour), question.Hours)
	}
	return shift(date, int(by/time.Minute), question.Minutes)
}

// wholeBounds is bounds without the period's own narrowing.
func wholeBounds(p *question.Period) (start, end string) {
	today, tomorrow := "CURDATE()", "CURDATE() + INTERVAL 1 DAY"
	if p.Unit < question.Days {
		today, tomorrow = "NOW()", "NOW() + INTERVAL 1 SECOND"
	}
	switch p.Form {
	case question.Instant:
		return Quote(p.From.Format(time.DateTime)), Quote(p.From.Add(time.Second).Format(time.DateTime))
	case question.Calendar:
		if p.Unit == question.Years {
			return newYear(p.N), newYear(p.N + 1)
		}
		return shift(unitStarts[p.Unit], p.N, p.Unit), shift(unitStarts[p.Unit], p.N+1, p.Unit)
	case question.Weekdays:
		start = "CURDATE() - INTERVAL WEEKDAY(" + shift("CURDATE()", -p.N-1, question.Days) + ") + 1 DAY"
		return start, shift(start, p.Day-p.N+1, question.Days)
	case question.ToDate:
		return unitStarts[p.Unit], tomorrow
	case question.Ago:
		return shift(today, p.N, p.Unit), shift(tomorrow, p.N, p.Unit)
	case question.Rolling:
		return shift(today, min(p.N, 0), p.Unit), shift(tomorrow, max(p.N, 0), p.Unit)
	}
	return Quote(p.From.Format(time.DateOnly)), Quote(p.To.Format(time.DateOnly))
}

// periodOf returns the time that a value names. A month takes its year from
// the same value, as in "March of the year 2021".
func (r *renderer) periodOf(e *grammar.Expr) *question.Period {
	var found *question.Period
	for i := e.Span.First; e.Op == grammar.Value && i <= e.Span.Last; i++ {
		switch p := r.links.Tokens[i].Period; {
		case p == nil:
		case found == nil:
			found = p
		case found.Form == question.Recurring && p.Form == question.Fixed:
			found = found.InYear(p.From.Year())
		default:
			return nil
		}
	}
	return found
}

// compareDates writes a comparison whose operands are all periods.
func (b *block) compareDates(e *grammar.Expr) (string, bool) {
	var periods []*question.Period
	for _, operand := range e.Args[1:] {
		periods = append(periods, b.periodOf(operand))
	}
	if slices.Contains(periods, nil) {
		return "", false
	}
	for i := len(periods) - 2; i >= 0; i-- { // "from March to May 2021"
		if next := periods[i+1]; next.Form == question.Fixed {
			periods[i] = periods[i].InYear(next.From.Year())
		}
	}
	subject := e.Args[0]
	if subject.Op >= grammar.Year && subject.Op <= grammar.Weekday && b.classOf(subject.Args[0]).IsDate() {
		subject = subject.Args[0]
	}
	test := b.againstPeriod
	class := b.classOf(subject)
	isWords := func(e *grammar.Expr) bool { return b.numberToken(e.Span) < 0 }
	if class == schema.Number && slices.ContainsFunc(e.Args[1:], isWords) {
		test = b.againstDatePart
	} else if !class.IsDate() {
		return "", false
	}
	switch e.Op {
	case grammar.Between:
		return test(subject, grammar.GreaterEqual, periods[0]) + " AND " + test(subject, grammar.LessEqual, periods[1]), true
	case grammar.Equal, grammar.NotEqual:
		var tests []string
		for _, p := range periods {
			tests = append(tests, test(subject, grammar.Equal, p))
		}
		return negate(anyOf(tests), e.Op == grammar.NotEqual), true
	}
	return test(subject, e.Op, periods[0]), true
}

// againstPeriod compares with the period's bounds, so that an index on the column can serve.
func (b *block) againstPeriod(subject *grammar.Expr, op grammar.Symbol, p *question.Period) string {
	date, sign := b.expr(subject), " "+op.String()+" "
	hasHours := p.Start%question.OneDay != 0 || p.End%question.OneDay != 0
	switch {
	case hasHours && b.classOf(subject) == schema.Date:
		return b.fail("a date without a time is compared with hours")
	case p.End != 0 && !isRange(p):
		return b.fail("hours are given of a day without its year")
	case isRange(p):
	case p.Form == question.Weekdays && op == grammar.Equal && p.N != p.Day:
		return fmt.Sprintf("WEEKDAY(%s) BETWEEN %d AND %d", date, p.N, p.Day)
	case p.Form == question.Weekdays:
		return "WEEKDAY(" + date + ")" + sign + strconv.Itoa(p.N)
	case p.Form == question.Recurring && p.Day > 0:
		return fmt.Sprintf("DATE_FORMAT(%s, '%%m-%%d')%s'%02d-%02d'", date, sign, p.N, p.Day)
	case p.Form == question.Recurring:
		return unitNames[p.Unit] + "(" + date + ")" + sign + strconv.Itoa(p.N)
	}
	start, end := bounds(p)
	if subject.Op == grammar.Column && b.Column(subject.Ref).UnixTicks != 0 && !hasZero(b.Column(subject.Ref)) {
		ticks := b.Column(subject.Ref).UnixTicks
		date = b.read(b.sourceOf(subject), subject.Ref.Column)
		start, end = UnixTime(start, ticks), UnixTime(end, ticks)
	}
	switch {
	case op == grammar.Equal && p.Form == question.Fixed && p.Unit == question.Days && b.classOf(subject) == schema.Date:
		return date + " = " + start
	case op == grammar.Equal:
		return date + " >= " + start + " AND " + date + " < " + end
	case op == grammar.Less:
		return date + " < " + start
	case op == grammar.LessEqual:
		return date + " < " + end
	case op == grammar.GreaterEqual, p.Form == question.Rolling && p.N < 0:
		return date + " >= " + start
	}
	return date + " >= " + end
}

// againstDatePart compares a column that holds a year or a month as a number.
func (b *block) againstDatePart(subject *grammar.Expr, op grammar.Symbol, p *question.Period) string {
	part := b.expr(subject)
	switch {
	case p.Form == question.Recurring && p.Day == 0:
		return fmt.Sprintf("%s %s %d", part, op, p.N)
	case p.Unit != question.Years || !isRange(p):
		return b.fail("a number is compared with a date")
	}
	first, last := strconv.Itoa(p.From.Year()), strconv.Itoa(p.To.Year()-1)
	if p.Form != question.Fixed {
		first, last = "YEAR("+shift("CURDATE()", p.N, p.Unit)+")", "YEAR(CURDATE())"
		if p.Form != question.Rolling {
			last = first
		} else if p.N > 0 {
			first, last = last, first
		}
	}
	switch {
	case op == grammar.Equal && first != last:
		return part + " BETWEEN " + first + " AND " + last
	case op == grammar.LessEqual, op == grammar.Greater && p.Form != question.Rolling:
		return part + " " + op.String() + " " + last
	}
	return part + " " + op.String() + " " + first
}
