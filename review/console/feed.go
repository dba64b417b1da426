package console

import (
	"cmp"
	"net/http"
	"slices"
	"strconv"
	"time"

	"sqlgloss/audit"
	"sqlgloss/review"
	"sqlgloss/review/page"
	"sqlgloss/review/present"
)

const (
	pageRows = 100
	// maxPages bounds memory, since a page is found by holding all that is newer.
	maxPages = 10
	// longPeriod is too long to count minute by minute.
	longPeriod = 31 * 24 * time.Hour
	// shortestChart keeps a few matches from becoming one block.
	shortestChart = 30 * time.Minute
)

// home leads to the last day, or to all of a log that is older.
func (v *visit) home() {
	if v.r.URL.RawQuery != "" {
		v.redirect("/feed?" + v.r.URL.RawQuery)
		return
	}
	target := "/feed"
	for range v.source.Entries(v.r.Context(), review.Filter{Since: v.now.Add(-24 * time.Hour), NoConsole: true}) {
		target += "?since=24h"
		break
	}
	v.redirect(target)
}

type feedPage struct {
	Entries      []*review.Entry // newest first
	Rows         int
	Live         string // the stream's address, if more entries can come
	Newer, Older string
	Deepest      bool // there is more, but no further page
	WhyEmpty     error
}

// position gives the page's number, and the filter that ends with the newest record of the first page.
// That end, top, keeps new records from shifting the pages. Unlike until, it does not outlast them.
func (v *visit) position() (number int, f review.Filter, err error) {
	f = v.filter
	number, err = strconv.Atoi(cmp.Or(v.Get("page"), "1"))
	if err != nil || number < 1 || number > maxPages {
		return 0, f, badRequest("page is %q: want a number from 1 to %d.", v.Get("page"), maxPages)
	}
	if v.Get("top") != "" && f.Until.IsZero() {
		f.Until, err = v.instant("top")
	}
	return number, f, err
}

// instant reads a time that one of the console's own links has.
func (v *visit) instant(key string) (time.Time, error) {
	t, err := time.Parse(time.RFC3339Nano, v.Get(key))
	if err != nil {
		return t, badRequest("%s is %q: want a time such as 2026-03-01T22:00:00Z.", key, v.Get(key))
	}
	return t, nil
}

func (v *visit) checkPage() error {
	_, _, err := v.position()
	return err
}

// feed sends the entries first, since the chart may have far more to read.
func (v *visit) feed() error {
	number, filter, err := v.position()
	if err != nil {
		return err
	}
	p := feedPage{Rows: pageRows}
	source, countUnseen := v.source.WatchUnseen(v.filter)
	for e, err := range source.Last(v.r.Context(), filter, number*pageRows+1) {
		if err != nil {
			return err
		}
		p.Entries = append(p.Entries, page.Brief(e))
	}
	slices.Reverse(p.Entries)
	if more := len(p.Entries) > number*pageRows; more && number < maxPages {
		p.Older = v.olderLink(p.Entries, number+1)
	} else {
		p.Deepest = more
	}
	switch {
	case number == 2:
		p.Newer = v.Search("/feed")
	case number > 2:
		p.Newer = v.Link("/feed", "page", strconv.Itoa(number-1))
	case filter.Until.IsZero():
		// The stream starts a little early, and the page drops what it has.
		p.Live = v.Search("/live", "from", exactly(v.now.Add(-time.Minute)))
	}
	found := len(p.Entries) > 0
	if !found {
		p.WhyEmpty = v.source.WhyEmpty(v.r.Context(), v.filter)
	}
	p.Entries = p.Entries[min((number-1)*pageRows, len(p.Entries)):min(number*pageRows, len(p.Entries))]
	v.show("feed", p)

	var chart struct {
		*page.Timeline
		Error  error
		Unseen string
	}
	unseen, err := countUnseen(v.r.Context())
	chart.Unseen = present.Unseen(unseen)
	chart.Error = err
	if found && err == nil {
		chart.Timeline, chart.Error = v.activity()
	}
	v.show("feed-end", chart)
	return nil
}

func exactly(t time.Time) string { return t.UTC().Format(time.RFC3339Nano) }

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}

func (v *visit) olderLink(entries []*review.Entry, number int) string {
	return v.Link("/feed", "page", strconv.Itoa(number), "top", cmp.Or(v.Get("top"), after(entries)))
}

func after(entries []*review.Entry) string {
	newest := slices.MaxFunc(entries, func(a, b *review.Entry) int { return a.Time.Compare(b.Time) })
	return exactly(newest.Time.Add(time.Microsecond))
}

// activity draws the filter's period, or else the time that its entries span.
func (v *visit) activity() (*page.Timeline, error) {
	first, err := v.firstTime()
	if err != nil {
		return nil, err
	}
	// Every zone's hours start on a quarter of an hour, so those fit in the bars of a long period.
	if v.end().Sub(first) > longPeriod {
		return v.activityBy(v.filter, 15*time.Minute)
	}
	return v.activityBy(v.filter, time.Minute)
}

// end is that of the filter's period, or now.
func (v *visit) end() time.Time {
	if until := v.filter.Until; !until.IsZero() && until.Before(v.now) {
		return until
	}
	return v.now
}

func (v *visit) activityBy(f review.Filter, step time.Duration) (*page.Timeline, error) {
	steps, err := v.source.Activity(v.r.Context(), f, step)
	if err != nil || len(steps) == 0 {
		return nil, err
	}
	last := steps[len(steps)-1].Start
	since := steps[0].Start
	until := last.Add(step)
	if !v.filter.Since.IsZero() {
		since = v.filter.Since
		until = later(v.end(), last.Add(time.Second))
	}
	if v.filter.Since.IsZero() && until.Sub(since) < shortestChart {
		since = until.Add(-shortestChart)
	}
	if step > time.Minute && until.Sub(since) < 24*time.Hour {
		// The matches lie so close that bars are shorter than the step.
		f.Since = since
		if f.Until.IsZero() || until.Before(f.Until) {
			f.Until = until
		}
		return v.activityBy(f, time.Minute)
	}
	t := page.NewTimeline(since, until, v.settings.Zone)
	t.Link = func(since, until time.Time) string {
		const layout = "2006-01-02 15:04:05Z07:00"
		return v.Search("/feed", "since", since.Format(layout), "until", until.Add(time.Second-1).Format(layout))
	}
	for _, a := range steps {
		t.Add(page.Bar{Start: a.Start, Records: a.Entries, Writes: a.Writes, Errors: a.Errors})
	}
	return t, nil
}

func (v *visit) firstTime() (time.Time, error) {
	for e, err := range v.source.Entries(v.r.Context(), review.Filter{Since: v.filter.Since}) {
		if err != nil {
			return time.Time{}, err
		}
		return e.Time, nil
	}
	return v.now, nil
}

// export gives every match, as audit search does.
func (v *visit) export() error {
	format := v.downloadRows("records")
	out := present.NewPrinter(v.w, format, v.settings.Zone)
	for e, err := range v.source.Entries(v.r.Context(), v.filter) {
		if err == nil {
			err = out.Print(e)
		}
		if err != nil {
			return err
		}
	}
	if v.isIncomplete() {
		return errIncomplete
	}
	return out.Flush()
}

// record shows the last entry that the filters select.
func (v *visit) record() error {
	for e, err := range v.source.Last(v.r.Context(), v.filter, 1) {
		if err != nil {
			return err
		}
		v.show("record", struct {
			*review.Entry
			Graph   *picture
			JSON    string
			Drawn   bool // the entry is of a kind that has a graph
			Changes *changes
		}{e, pictureOf(e), string(e.AppendJSON(nil)), e.SQL != "" && e.Event != audit.EventCommand, v.changesOf(e)})
		return nil
	}
	return problem{http.StatusNotFound, "No record matches. It may be in another log, or older than this one reaches."}
}
