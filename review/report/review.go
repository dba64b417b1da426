package report

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"sqlgloss/audit"
	"sqlgloss/review"
	"sqlgloss/review/present"
)

// Review is a report's findings, grouped, and what reviewers have said of them and of its days.
type Review struct {
	Control string `json:"control"`
	// Findings counts the days that were not signed off in full, in a report whose standard asks for that.
	Findings uint64 `json:"findings"`
	Days     []Day  `json:"days"`
	review.Tally
	Groups    []Finding `json:"groups"` // gravest first
	NotListed uint64    `json:"not_listed"`

	logs  []string                    // under review
	marks map[[2]string][]review.Mark // by day and finding, oldest first
}

// Day is one day of a period, from the first for which there is a log.
type Day struct {
	Day       string `json:"day"`
	Records   uint64 `json:"records"` // without the console's own
	IsOver    bool   `json:"over"`
	IsFinding bool   `json:"finding"`
	Standing

	extent review.Extent
}

// Standing is where the review of a finding or a day stands.
type Standing struct {
	State State         `json:"state"`
	Marks []review.Mark `json:"marks,omitempty"` // oldest first
}

// State is a [review.Verdict] that holds, or one of these.
type State string

// The states that are no verdict.
const (
	Open  State = "open"  // it has no mark
	Grown State = "grown" // it has events that its last mark's reviewer was not shown
)

// IsOpen is true while a reviewer still has to look.
func (s State) IsOpen() bool { return s == Open || s == Grown }

var stateWords = map[State]struct{ text, tone string }{
	Open:                      {"not reviewed", "plain"},
	Grown:                     {"grew after review", "warn"},
	State(review.Expected):    {"expected", "good"},
	State(review.NeedsAction): {"needs action", "bad"},
	State(review.SignedOff):   {"signed off", "good"},
}

// Text says the state in words.
func (s State) Text() string { return stateWords[s].text }

// Tone is the class of the style sheet for a state.
func (s State) Tone() string { return stateWords[s].tone }

// standingOf judges each log's part of an extent by the last mark whose reviewer had that log.
// So proxies that are reviewed each in its own console add up in a report on all.
func standingOf(extent review.Extent, marks []review.Mark) Standing {
	if len(marks) == 0 {
		return Standing{State: Open}
	}
	verdict := marks[len(marks)-1].Verdict
	for log, span := range extent {
		var last review.Mark
		for _, m := range marks {
			if log == "" || slices.Contains(m.Logs, log) {
				last = m
			}
		}
		if !last.Seen[log].Covers(span) {
			return Standing{Grown, marks}
		}
		if last.Verdict == review.NeedsAction {
			verdict = review.NeedsAction
		}
	}
	return Standing{State(verdict), marks}
}

// readMarks takes the marks that verified, in the logs themselves and in a console's folder beside them.
func (r *Report) readMarks(ctx context.Context, beside *review.Source) error {
	v := r.Review
	have := map[string]review.Proof{}
	var marks []review.Mark
	for _, p := range r.Chain.Logs {
		have[p.Log] = p
		marks = append(marks, p.Marks...)
		if !p.IsOfConsole() {
			v.logs = append(v.logs, p.Log)
		}
	}
	if beside != nil {
		proofs, err := beside.VerifyConsoles(ctx)
		if err != nil {
			return err
		}
		for _, p := range proofs {
			marks = append(marks, r.marksBeside(p, have, beside)...)
		}
	}
	slices.SortStableFunc(marks, func(a, b review.Mark) int { return a.Time.Compare(b.Time) })
	for _, m := range marks {
		v.addMark(m)
	}
	return nil
}

// marksBeside gives those of a console's marks that have not reached the store.
func (r *Report) marksBeside(p review.Proof, have map[string]review.Proof, beside *review.Source) []review.Mark {
	stored := have[p.Log]
	if !stored.Intact() {
		return nil
	}
	if !p.Intact() {
		r.caveat("Reviews may be missing from %s. %s", beside, present.Verdict(&p))
	}
	marks := slices.DeleteFunc(p.Marks, func(m review.Mark) bool { return m.Seq <= stored.Last || !r.Review.concerns(m) })
	if len(marks) > 0 && stored.Log == "" {
		r.caveat("Reviews were read from %s, which was checked against its own key.", beside)
	}
	return marks
}

func (v *Review) concerns(m review.Mark) bool {
	return slices.ContainsFunc(m.Logs, func(log string) bool { return slices.Contains(v.logs, log) })
}

func (v *Review) addMark(m review.Mark) {
	if v.concerns(m) {
		key := [2]string{m.Day, m.Finding}
		v.marks[key] = append(slices.Clip(v.marks[key]), m)
	}
}

// countDay takes each entry of the period.
func (r *Report) countDay(e *review.Entry) {
	if e.Event == audit.EventConsole || e.Event == audit.EventReview {
		return
	}
	if d := &r.today; e.Time.Before(d.Since) || !e.Time.Before(d.Until) {
		at := e.Time.In(r.Parameters.Zone)
		d.Period = Period{startOfDay(at, 0), startOfDay(at, 1)}
		name := r.gatherer.dayOf(at)
		if r.days[name] == nil {
			r.days[name] = review.Extent{}
		}
		d.extent = r.days[name]
		if r.firstDay.IsZero() || d.Since.Before(r.firstDay) {
			r.firstDay = d.Since
		}
	}
	r.today.extent[e.Log.ID] = r.today.extent[e.Log.ID].Join(review.SpanOf(e))
}

// concludeReview follows the pass.
func (r *Report) concludeReview(kind *Kind) {
	r.gatherer.addFaults(r)
	v := r.Review
	v.Groups = r.gatherer.gravestFirst()
	first := cmp.Or(r.firstDay, r.Period.Until)
	for _, p := range r.Chain.Logs {
		if !p.From.IsZero() && p.From.Before(first) {
			first = later(p.From, r.Period.Since)
		}
	}
	for at := first.In(r.Parameters.Zone); at.Before(r.Period.Until); at = startOfDay(at, 1) {
		name := r.gatherer.dayOf(at)
		d := Day{Day: name, IsOver: !startOfDay(at, 1).After(r.Generated), extent: r.days[name]}
		for _, span := range d.extent {
			d.Records += span.Count
		}
		v.Days = append(v.Days, d)
	}
	v.judge()
	for i := range v.Days {
		if d := &v.Days[i]; kind.reviewedDaily && d.IsOver && d.State.IsOpen() {
			d.IsFinding = true
			v.Findings++
		}
	}
	r.Findings += v.Findings
}

func (v *Review) judge() {
	v.Tally = review.Tally{}
	for i := range v.Groups {
		f := &v.Groups[i]
		f.Standing = standingOf(f.extent, v.marks[[2]string{f.Day, f.ID}])
		switch f.State {
		case State(review.Expected):
			v.Expected++
		case State(review.NeedsAction):
			v.NeedsAction++
		default:
			v.Open++
		}
	}
	for i := range v.Days {
		d := &v.Days[i]
		d.Standing = standingOf(d.extent, v.marks[[2]string{d.Day, ""}])
	}
}

// standingOfEvent says whether one event of a finding was before its reviewer's eyes.
func (v *Review) standingOfEvent(f *Finding, e *review.Entry) Standing {
	return standingOf(review.Extent{e.Log.ID: review.SpanOf(e)}, v.marks[[2]string{f.Day, f.ID}])
}

// shorten keeps the gravest groups, and all that have a mark.
func (v *Review) shorten(listed int) {
	all := len(v.Groups)
	listed = min(listed, all)
	marked := slices.DeleteFunc(v.Groups[listed:], func(f Finding) bool { return f.State == Open })
	v.Groups = v.Groups[:listed+len(marked)]
	v.NotListed = uint64(all - len(v.Groups))
}

// With gives a copy of the report that has one more mark.
func (r *Report) With(m review.Mark) *Report {
	v := *r.Review
	v.Groups = slices.Clone(v.Groups)
	v.Days = slices.Clone(v.Days)
	v.marks = maps.Clone(v.marks)
	v.addMark(m)
	v.judge()
	marked := *r
	marked.Review = &v
	return &marked
}

// SubjectOfFinding is what a mark on f, as it is now, says that its reviewer saw.
func (v *Review) SubjectOfFinding(f *Finding) review.Subject {
	return review.Subject{Day: f.Day, Finding: f.ID, About: f.About(), Logs: v.logs, Seen: f.extent}
}

// SubjectOfDay is the same for a sign-off.
func (v *Review) SubjectOfDay(d *Day) review.Subject {
	return review.Subject{Day: d.Day, Logs: v.logs, Seen: d.extent, Tally: new(v.Tally)}
}

// SignedOff counts the days that are signed off in full.
func (v *Review) SignedOff() (days int) {
	for _, d := range v.Days {
		if !d.State.IsOpen() {
			days++
		}
	}
	return days
}

// DayRun is a day, or several in a row that nobody has signed off.
type DayRun struct {
	Day
	Through string
	Days    uint64
}

// Runs gives the days for a page.
func (v *Review) Runs() (runs []DayRun) {
	for _, d := range v.Days {
		if n := len(runs); n > 0 && d.State == Open && runs[n-1].State == Open && d.IsOver {
			runs[n-1].Through = d.Day
			runs[n-1].Days++
			runs[n-1].Records += d.Records
			continue
		}
		runs = append(runs, DayRun{Day: d, Days: 1})
	}
	return runs
}

// Whole has the sections of findings of all the reports, so that one review of a day serves them all.
var Whole = func() *Kind {
	whole := &Kind{Name: "review", Title: "Review", Days: 1}
	for _, kind := range Kinds {
		for _, p := range kind.parts {
			if p.findings && !slices.ContainsFunc(whole.parts, func(have part) bool { return have.topic == p.topic }) {
				whole.parts = append(whole.parts, p)
			}
		}
	}
	return whole
}()

// DayOf gives the period of the day in which t lies, in t's zone.
func DayOf(t time.Time) Period { return Period{startOfDay(t, 0), startOfDay(t, 1)} }

// Events visits the events of one finding, oldest first, and returns the finding, or nil. It verifies nothing.
func Events(ctx context.Context, source *review.Source, q Request, id string, visit func(*review.Entry)) (
	*Finding, error,
) {
	e, err := newEvent(q.Settings)
	if err != nil {
		return nil, err
	}
	r := newReport(q, source.String())
	r.addObserver(q.Kind)
	if err := e.finishBaseline(ctx, source, e.surveyBaseline(r.Period.Since)); err != nil {
		return nil, err
	}
	var last *review.Entry
	err = r.pass(ctx, source, q, e, func(p pick, entry *review.Entry) error {
		if p.finding != nil && p.finding.ID == id && entry != last {
			last = entry
			visit(entry)
		}
		return nil
	})
	return r.gatherer.byID[id], err
}
