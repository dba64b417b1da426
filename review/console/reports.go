package console

import (
	"cmp"
	"fmt"
	"html/template"
	"slices"
	"strings"
	"time"

	"sqlgloss/review/report"
)

// reportPolicy lets a report have its style sheet within it, and still no script but ours.
const reportPolicy = "default-src 'none'; style-src 'self' 'unsafe-inline'; script-src 'self'; img-src data:; " +
	"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

// The form offers so many months and quarters, from the present one back.
const offeredMonths, offeredQuarters = 4, 5

// reports shows the form, with what was wrong with it if anything.
func (v *visit) reports(trouble string) {
	v.show("reports", map[string]any{"Kinds": report.Kinds, "Settings": v.settings, "Problem": trouble})
}

// WholePeriods are the form's choices, as a value and its words.
func (v *visit) WholePeriods() [][2]string {
	choices := [][2]string{{"today", "Today"}, {"yesterday", "Yesterday"}}
	year, month, _ := v.now.Date()
	for back := range time.Month(offeredMonths) {
		t := time.Date(year, month-back, 1, 0, 0, 0, 0, time.UTC)
		choices = append(choices, [2]string{t.Format("2006-01"), t.Format("January 2006")})
	}
	for back := range time.Month(offeredQuarters) {
		t := time.Date(year, month-3*back, 1, 0, 0, 0, 0, time.UTC)
		quarter := int(t.Month()+2) / 3
		choices = append(choices,
			[2]string{fmt.Sprintf("%d-Q%d", t.Year(), quarter), fmt.Sprintf("Quarter %d of %d", quarter, t.Year())})
	}
	return choices
}

// InputType is date, unless the query has a time for key that a date picker would drop.
func (v *visit) InputType(key string) string {
	if _, err := time.Parse(time.DateOnly, v.Get(key)); err != nil && v.Get(key) != "" {
		return "text"
	}
	return "date"
}

func (v *visit) checkReport(kind *report.Kind) error {
	if _, err := v.period(kind); err != nil {
		return badRequest("%v.", err)
	}
	return v.checkFormat("html", "csv", "json", "")
}

func (v *visit) period(kind *report.Kind) (report.Period, error) {
	return kind.Period(v.Get("period"), v.Get("since"), v.Get("until"), v.now)
}

func (v *visit) request(kind *report.Kind, period report.Period) report.Request {
	return report.Request{
		Kind: kind, Period: period, Settings: v.settings, Kept: v.kept, Now: v.now, Reviews: v.console.ownFolder,
	}
}

// report shows a report, or with a format gives it as a file.
func (v *visit) report(kind *report.Kind) error {
	period, err := v.period(kind)
	if err != nil {
		return err
	}
	q := v.request(kind, period)
	q.Format = report.Format(cmp.Or(v.Get("format"), "html"))
	q.MaxListed = report.DefaultListed
	v.w.Header().Set("Content-Security-Policy", reportPolicy)
	if v.Get("format") == "" {
		v.w.Header().Set("Content-Type", "text/html; charset=utf-8")
		// The downloads name the period exactly, so that they agree with a page whose period ends now.
		exact := v.Link(v.r.URL.Path, "period", "", "since", exactly(period.Since), "until", exactly(period.Until))
		q.Menu = template.HTML(v.render("report-menu", exact))
	} else {
		v.download(kind.Name+v.periodName(period.Since, period.Until), string(q.Format))
	}
	_, err = report.Write(v.r.Context(), v.w, v.source, q)
	return err
}

// periodName is the part of a file's name that tells its period. since may be zero.
func (v *visit) periodName(since, until time.Time) string {
	since = since.In(v.settings.Zone)
	until = until.In(v.settings.Zone)
	layout := "2006-01-02T150405"
	if (since.IsZero() || report.DayOf(since).Since.Equal(since)) && report.DayOf(until).Since.Equal(until) {
		layout = time.DateOnly
		until = until.Add(-time.Nanosecond)
	}
	ends := []string{"", since.Format(layout), "to", until.Format(layout)}
	switch {
	case since.IsZero():
		ends = slices.Delete(ends, 1, 2)
	case ends[1] == ends[3]:
		ends = ends[:2]
	}
	return strings.Join(ends, "-")
}
