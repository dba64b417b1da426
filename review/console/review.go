package console

import (
	"cmp"
	"net/http"
	"slices"
	"strconv"
	"time"

	"sqlgloss/review"
	"sqlgloss/review/page"
	"sqlgloss/review/report"
)

const (
	// A review that took slowReview to make is kept for keepReview, and shown again after each mark.
	slowReview = 2 * time.Second
	keepReview = 30 * time.Minute
)

// keptReview is the last review that was slow to make, with the marks since.
type keptReview struct {
	day    string
	report *report.Report
}

type reviewPage struct {
	*report.Report
	Start          time.Time
	Name           string
	Earlier, Later string
	Days           []chip
	Findings       []findingCard
	Day            *report.Day // nil if there was no log yet
	SignOff        markForm
	Warnings       []string
	Kept           bool
}

type findingCard struct {
	*report.Finding
	Form markForm
}

// dayRequest asks for the day that the query names, which is today if it names none.
func (v *visit) dayRequest() (report.Request, error) {
	day := cmp.Or(v.Get("day"), "today")
	period, err := report.Whole.Period(day, "", "", v.now)
	whole := report.DayOf(period.Since.In(v.settings.Zone))
	if err != nil || period.Until.After(whole.Until) || period.Until.Before(whole.Until) && v.now.After(whole.Until) {
		return report.Request{}, badRequest("day is %q: want one that has begun, such as 2026-03-01 or yesterday.", day)
	}
	return v.request(report.Whole, period), nil
}

func (v *visit) checkDay() error {
	_, err := v.dayRequest()
	return err
}

// review shows the findings of a day, with the forms to mark them and to sign off.
func (v *visit) review() error {
	q, err := v.dayRequest()
	if err != nil {
		return err
	}
	p := reviewPage{Start: q.Period.Since.In(v.settings.Zone)}
	p.Name = p.Start.Format(time.DateOnly)
	if kept := v.console.keptFor(p.Name); kept != nil && v.Get("kept") != "" {
		p.Report = kept.report
		p.Kept = true
	} else {
		p.Report, err = report.Make(v.r.Context(), v.source, q)
		if err != nil {
			return err
		}
		if time.Since(v.now) > slowReview {
			v.console.kept.Store(&keptReview{p.Name, p.Report})
		}
	}
	v.fillReview(&p)
	v.show("review", p)
	return nil
}

func (c *Console) keptFor(day string) *keptReview {
	kept := c.kept.Load()
	if kept == nil || kept.day != day || time.Since(kept.report.Generated) > keepReview {
		return nil
	}
	return kept
}

// keepMark adds a mark to the kept review, and reports whether there is one of its day.
func (c *Console) keepMark(m review.Mark) bool {
	for {
		kept := c.keptFor(m.Day)
		if kept == nil {
			return false
		}
		if c.kept.CompareAndSwap(kept, &keptReview{kept.day, kept.report.With(m)}) {
			return true
		}
	}
}

func (v *visit) fillReview(p *reviewPage) {
	after := func(t time.Time, days int) string {
		year, month, day := t.Date()
		return time.Date(year, month, day+days, 0, 0, 0, 0, time.UTC).Format(time.DateOnly)
	}
	p.Earlier = after(p.Start, -1)
	if p.Name != after(v.now, 0) {
		p.Later = after(p.Start, 1)
	}
	for i, text := range []string{"Yesterday", "Today"} {
		day := after(v.now, i-1)
		p.Days = append(p.Days, chip{text, "/review?day=" + day, day == p.Name})
	}
	for i := range p.Review.Groups {
		f := &p.Review.Groups[i]
		p.Findings = append(p.Findings, findingCard{f, v.markForm(p.Review.SubjectOfFinding(f))})
	}
	if len(p.Review.Days) > 0 {
		p.Day = &p.Review.Days[0]
		p.SignOff = v.markForm(p.Review.SubjectOfDay(p.Day))
	}
	for _, s := range p.Sections {
		for _, text := range s.Warnings {
			if !slices.Contains(p.Warnings, text) {
				p.Warnings = append(p.Warnings, text)
			}
		}
	}
}

type findingPage struct {
	*report.Finding
	Entries        []*review.Entry
	Earlier, Later string
}

// finding lists the events of one finding.
func (v *visit) finding() error {
	q, err := v.dayRequest()
	if err != nil {
		return err
	}
	number, err := strconv.ParseUint(cmp.Or(v.Get("page"), "1"), 10, 32)
	if err != nil || number < 1 {
		return badRequest("page is %q: want a number from 1 on.", v.Get("page"))
	}
	var p findingPage
	var seen uint64
	p.Finding, err = report.Events(v.r.Context(), v.source, q, v.Get("id"), func(e *review.Entry) {
		if seen/pageRows == number-1 {
			p.Entries = append(p.Entries, page.Brief(e))
		}
		seen++
	})
	if err != nil {
		return err
	}
	if p.Finding == nil {
		return problem{http.StatusNotFound, "This day has no such finding. The settings may have changed since."}
	}
	if number > 1 {
		p.Earlier = v.Link("/finding", "page", strconv.FormatUint(number-1, 10))
	}
	if seen > number*pageRows {
		p.Later = v.Link("/finding", "page", strconv.FormatUint(number+1, 10))
	}
	v.show("finding", p)
	return nil
}
