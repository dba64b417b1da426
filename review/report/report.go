// Package report makes the daily review, and evidence for PCI DSS, SOX and HIPAA.
//
//	verify every log, learning the baseline -> one pass over the period -> HTML, JSON
//	                                             \-> CSV, as it goes
//
// A [Kind] is a list of topics, each with the control that it serves. A topic is a
// rule that picks events. Counts are always of all events. HTML and JSON list the
// gravest of each section, and CSV lists all, so memory does not grow with the log.
package report

import (
	"context"
	"errors"
	"io"
	"slices"
	"time"

	"sqlgloss/review"
	"sqlgloss/review/page"
	"sqlgloss/review/present"
	"sqlgloss/sqlgraph/risk"
)

// Version is that of the JSON and CSV forms.
const Version = 1

// DefaultListed is a number of events for each section that still prints well.
const DefaultListed = 200

// Format is a form of a report, and the extension of its file.
type Format string

// The formats.
const (
	HTML Format = "html"
	CSV  Format = "csv"
	JSON Format = "json"
)

// Request says which report to make.
type Request struct {
	Kind     *Kind
	Period   Period
	Settings Settings
	Format   Format
	// MaxListed is the most events of a section that HTML and JSON list.
	MaxListed int
	// Kept are the keys and heads that the logs are checked against.
	Kept review.VerifyOptions
	// Now is the time that the report bears.
	Now time.Time
	// Script, if set, is the address of a script for a page that the console shows. A file has none.
	Script string
}

// Report is the JSON form.
type Report struct {
	V          int       `json:"v"`
	Name       string    `json:"report"`
	Title      string    `json:"title"`
	About      string    `json:"about"`
	Disclaimer string    `json:"disclaimer"`
	Generated  time.Time `json:"generated"`
	Source     string    `json:"source"`
	Period     Period    `json:"period"`
	Timezone   string    `json:"timezone"`
	Parameters Settings  `json:"parameters"`
	Baseline   *Baseline `json:"baseline,omitempty"`

	Records      uint64 `json:"records"` // the entries that a search of the period gives
	Imported     uint64 `json:"imported"`
	Unanalysed   uint64 `json:"unanalysed"`
	UnknownReach uint64 `json:"unknown_reach"`
	Skipped      uint64 `json:"skipped"`
	Findings     uint64 `json:"findings"` // of the chain, the coverage, retention and all sections
	// ShortRetention counts the proxies that were set to keep their logs for less time than the standard asks.
	ShortRetention uint64 `json:"short_retention,omitempty"`

	Chain      Chain          `json:"chain"`
	Coverage   Coverage       `json:"coverage"`
	Changes    *Changes       `json:"changes,omitempty"`
	Caveats    []string       `json:"caveats"`
	BlindSpots []string       `json:"blind_spots"`
	Activity   *page.Timeline `json:"activity"`
	Sections   []*Section     `json:"sections"`

	unseen review.Unseen
}

// Write makes a report from the logs of source, and writes it to w. After an
// error, w may have the start of a CSV report, which then lacks its totals.
func Write(ctx context.Context, w io.Writer, source *review.Source, q Request) (*Report, error) {
	e, err := newEvent(q.Settings)
	if err != nil {
		return nil, err
	}
	r := newReport(q, source.String())
	var survey *review.Survey
	if slices.ContainsFunc(q.Kind.parts, func(p part) bool { return p.needs&needsBaseline != 0 }) {
		survey = e.surveyBaseline(r.Period.Since)
	}
	if err := r.prove(ctx, source, q, survey); err != nil {
		return nil, err
	}
	r.observe(q.Kind)
	own := *source // others may be using it
	own.Damaged = func(error) { r.Skipped++ }
	if survey != nil {
		if err := e.finishBaseline(ctx, &own, survey); err != nil {
			return nil, err
		}
		r.Baseline = &e.baseline.Baseline
	}
	if q.Format == CSV {
		sheet := newSheet(w, r)
		if err := r.read(ctx, &own, e, 0, sheet.event); err != nil {
			return nil, err
		}
		return r, sheet.finish(r)
	}
	if err := r.read(ctx, &own, e, q.MaxListed, nil); err != nil {
		return nil, err
	}
	switch q.Format {
	case HTML:
		return r, r.writeHTML(w, q.Script)
	case JSON:
		return r, r.writeJSON(w)
	}
	return nil, errors.New("the format is none of html, csv and json")
}

func newReport(q Request, source string) *Report {
	period := Period{q.Period.Since.UTC(), q.Period.Until.UTC()}
	zone := q.Settings.Zone
	r := &Report{
		V: Version, Name: q.Kind.Name, Title: q.Kind.Title, About: q.Kind.About, Disclaimer: disclaimer,
		Generated: q.Now.UTC(), Source: source, Period: period, Timezone: zone.String(), Parameters: q.Settings,
		Caveats: []string{}, BlindSpots: blindSpots, Activity: page.NewTimeline(period.Since, period.Until, zone),
	}
	if zone == time.Local {
		r.Timezone = q.Now.In(zone).Format("MST, the system's zone")
	}
	for _, p := range q.Kind.parts {
		r.Sections = append(r.Sections, newSection(p, period, zone))
	}
	return r
}

type eventWriter func(in *Section, e *review.Entry, note string) error

// read is the one pass over the period. each, unless nil, is given every event of every section.
func (r *Report) read(ctx context.Context, source *review.Source, e *event, maxListed int, each eventWriter) error {
	offer := func(s *Section) error {
		if s.topic.findings && e.NotRun() {
			return nil
		}
		note, ok := s.topic.pick(e)
		if !ok {
			return nil
		}
		s.add(e, note, maxListed)
		if each == nil {
			return nil
		}
		return each(s, e.Entry, note)
	}
	for entry, err := range source.Entries(ctx, review.Filter{Since: r.Period.Since, Until: r.Period.Until}) {
		if err != nil {
			return err
		}
		e.Entry = entry
		r.count(e)
		for _, s := range r.Sections {
			if err := offer(s); err != nil {
				return err
			}
		}
	}
	r.Findings = r.Chain.Findings + r.Coverage.Findings + r.ShortRetention
	if r.Changes != nil {
		if err := r.readLateBypasses(ctx, source, e, offer); err != nil {
			return err
		}
		r.Findings += r.Changes.Findings
	}
	for _, s := range r.Sections {
		s.sortAccounts()
		s.sumUpBursts()
		s.warn(e)
		r.Findings += s.Findings
	}
	r.noteRecords()
	return nil
}

func (r *Report) count(e *event) {
	r.Records++
	r.Activity.Add(barOf(e.Entry))
	if e.HasUnknownReach() {
		r.UnknownReach++
		r.unseen.Add(&e.Record)
	}
	if e.Imported != "" {
		r.Imported++
	}
	if e.hasRisk(risk.Unanalysed.Name()) {
		r.Unanalysed++
	}
}

// Summary gives the findings in a line, such as "3 findings: new_accounts 1, new_addresses 2".
func (r *Report) Summary() string {
	var parts []string
	add := func(id string, n uint64) {
		if n > 0 {
			parts = append(parts, id+" "+present.Number(n))
		}
	}
	add("chain", r.Chain.Findings)
	add("coverage", r.Coverage.Findings)
	add("short_retention", r.ShortRetention)
	if r.Changes != nil {
		add("changes", r.Changes.Findings)
	}
	for _, s := range r.Sections {
		add(s.ID, s.Findings)
	}
	if r.Findings == 0 {
		return "no findings"
	}
	return present.Count(r.Findings, "finding") + ": " + listOr(parts, "")
}
