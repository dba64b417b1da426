// Package report makes the daily review, and evidence for PCI DSS, SOX and HIPAA.
//
//	verify every log, learning the baseline -> one pass over the period -> HTML, JSON
//	                                             \-> CSV, as it goes
//
// A [Kind] is a list of topics, each with the control that it serves. A topic is a
// rule that picks events. Counts are always of all events. HTML and JSON list the
// gravest of each section, and CSV lists all, so memory does not grow with the log.
//
// # Review
//
// The events that are findings are also grouped, by day, account and sort, into a [Finding]. Its ID
// follows from those three alone, so a mark that is made on it once shows in every report. A mark holds
// how far the finding went in each log when its reviewer saw it. One that now goes further has grown,
// and is not reviewed. A day's sign-off works in the same way, over all the day's records. Marks are
// read by the verification, so none counts that does not verify.
package report

import (
	"context"
	"errors"
	"html/template"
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
	// Reviews, if set, is a folder in which a console has recorded marks that the logs' own store may lack.
	Reviews *review.Source
	// Menu, if set, tops a page that the console shows, and that links into it. A file has none.
	Menu template.HTML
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
	Findings     uint64 `json:"findings"` // of the chain, the coverage, retention, the days and all sections
	// ShortRetention counts the proxies that were set to keep their logs for less time than the standard asks.
	ShortRetention uint64 `json:"short_retention,omitempty"`

	Chain      Chain          `json:"chain"`
	Coverage   Coverage       `json:"coverage"`
	Changes    *Changes       `json:"changes,omitempty"`
	Caveats    []string       `json:"caveats"`
	BlindSpots []string       `json:"blind_spots"`
	Activity   *page.Timeline `json:"activity"`
	Sections   []*Section     `json:"sections"`
	Review     *Review        `json:"review"`

	unseen          review.Unseen
	shortRetentions []string
	gatherer        *gatherer
	days            map[string]review.Extent
	firstDay        time.Time
	// today is the day of the last entry.
	today struct {
		Period
		extent review.Extent
	}
}

// Write makes a report from the logs of source, and writes it to w. After an
// error, w may have the start of a CSV report, which then lacks its totals.
func Write(ctx context.Context, w io.Writer, source *review.Source, q Request) (*Report, error) {
	if q.Format == CSV {
		return writeCSV(ctx, w, source, q)
	}
	r, err := Make(ctx, source, q)
	if err != nil {
		return nil, err
	}
	r.Review.shorten(q.MaxListed)
	switch q.Format {
	case HTML:
		return r, r.writeHTML(w, q.Menu)
	case JSON:
		return r, r.writeJSON(w)
	}
	return nil, errors.New("the format is none of html, csv and json")
}

// Make makes a report that has all its groups of findings. It ignores the request's format.
func Make(ctx context.Context, source *review.Source, q Request) (*Report, error) {
	r, e, err := start(ctx, source, q)
	if err != nil {
		return nil, err
	}
	return r, r.pass(ctx, source, q, e, nil)
}

// start gives a report that has all but what takes the pass over the period, and the event for that pass.
func start(ctx context.Context, source *review.Source, q Request) (*Report, *event, error) {
	e, err := newEvent(q.Settings)
	if err != nil {
		return nil, nil, err
	}
	r := newReport(q, source.String())
	var survey *review.Survey
	if slices.ContainsFunc(q.Kind.parts, func(p part) bool { return p.needs&needsBaseline != 0 }) {
		survey = e.surveyBaseline(r.Period.Since)
	}
	if err := r.prove(ctx, source, q, survey); err != nil {
		return nil, nil, err
	}
	r.observe(q.Kind)
	if survey != nil {
		if err := e.finishBaseline(ctx, r.counting(source), survey); err != nil {
			return nil, nil, err
		}
		r.Baseline = &e.baseline.Baseline
	}
	return r, e, r.readMarks(ctx, q.Reviews)
}

func newReport(q Request, source string) *Report {
	period := Period{q.Period.Since.UTC(), q.Period.Until.UTC()}
	zone := q.Settings.Zone
	r := &Report{
		V: Version, Name: q.Kind.Name, Title: q.Kind.Title, About: q.Kind.About, Disclaimer: disclaimer,
		Generated: q.Now.UTC(), Source: source, Period: period, Timezone: zone.String(), Parameters: q.Settings,
		Caveats: []string{}, BlindSpots: blindSpots, Activity: page.NewTimeline(period.Since, period.Until, zone),
		Review:   &Review{Control: q.Kind.review, Days: []Day{}, marks: map[[2]string][]review.Mark{}},
		gatherer: newGatherer(period, zone), days: map[string]review.Extent{},
	}
	if zone == time.Local {
		r.Timezone = q.Now.In(zone).Format("MST, the system's zone")
	}
	for _, p := range q.Kind.parts {
		r.Sections = append(r.Sections, newSection(p, period, zone))
	}
	return r
}

type eventWriter func(p pick, e *review.Entry) error

// counting gives the source through which the report reads, since others may be using the one that it was given.
func (r *Report) counting(source *review.Source) *review.Source {
	own := source.Doubting(r.Chain.Logs)
	own.Damaged = func(error) { r.Skipped++ }
	return own
}

// offer puts the entry in hand into those of the sections that pick it.
func (r *Report) offer(e *event, sections []*Section, maxListed int, each eventWriter) error {
	var picks []pick
	for _, s := range sections {
		if s.topic.findings && !s.topic.seesNotRun && e.NotRun() {
			continue
		}
		if note, ok := s.topic.pick(e); ok {
			picks = append(picks, pick{section: s, note: note})
		}
	}
	r.gatherer.add(e, picks)
	for _, p := range picks {
		listed := Event{Note: p.note}
		if p.finding != nil {
			listed.Finding = p.finding.ID
			listed.State = r.Review.standingOfEvent(p.finding, e.Entry).State
		}
		p.section.add(e, listed, maxListed)
		if each == nil {
			continue
		}
		if err := each(p, e.Entry); err != nil {
			return err
		}
	}
	return nil
}

// pass reads the period once. each, unless nil, is given every event of every section.
func (r *Report) pass(ctx context.Context, source *review.Source, q Request, e *event, each eventWriter) error {
	if err := e.startSums(ctx, source, q.Kind, r.Period.Since); err != nil {
		return err
	}
	source = r.counting(source)
	offer := func(sections []*Section) error { return r.offer(e, sections, q.MaxListed, each) }
	for entry, err := range source.Entries(ctx, review.Filter{Since: r.Period.Since, Until: r.Period.Until}) {
		if err != nil {
			return err
		}
		e.Entry = entry
		r.count(e)
		if err := offer(r.Sections); err != nil {
			return err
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
	r.concludeReview(q.Kind)
	return nil
}

func (r *Report) count(e *event) {
	r.Records++
	r.countDay(e.Entry)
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
	add("unreviewed_days", r.Review.Findings)
	if r.Findings == 0 {
		return "no findings"
	}
	return present.Count(r.Findings, "finding") + ": " + listOr(parts, "")
}
