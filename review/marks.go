package review

import (
	"encoding/json"
	"time"

	"sqlgloss/audit"
)

// ConsoleFolder starts the name of each subfolder in which a console keeps its chain.
const ConsoleFolder = "console"

// Verdict is what a reviewer says.
type Verdict string

// The verdicts: two on a finding, and one on a day.
const (
	Expected    Verdict = "expected"
	NeedsAction Verdict = "needs_action"
	SignedOff   Verdict = "signed_off"
)

// Mark is a reviewer's word on a finding or a day: a record with the event review.
type Mark struct {
	Judgement
	Reviewer string    `json:"reviewer"`
	Claimed  bool      `json:"claimed,omitempty"` // the reviewer typed the name, since the token had none
	Time     time.Time `json:"time"`
	Log      string    `json:"log"`
	Seq      uint64    `json:"seq"`
}

// Judgement is the detail of such a record.
type Judgement struct {
	Subject
	Verdict Verdict `json:"verdict"`
	Note    string  `json:"note,omitempty"`
}

// Subject is what a reviewer was shown.
type Subject struct {
	Day     string   `json:"day"`
	Finding string   `json:"finding,omitempty"` // empty for the day itself
	About   string   `json:"about,omitempty"`   // the finding in a few words
	Logs    []string `json:"logs"`              // that were under review
	Seen    Extent   `json:"seen"`
	// Tally is that of a day's findings.
	Tally *Tally `json:"tally,omitempty"`
}

// Tally counts findings by their state.
type Tally struct {
	Open        uint64 `json:"open"` // not marked, or grown since
	Expected    uint64 `json:"expected"`
	NeedsAction uint64 `json:"needs_action"`
}

// Extent says how far a finding or a day goes, in each log. What stands in no log has the empty id.
type Extent map[string]Span

// Span sums up some records of one log.
type Span struct {
	Count   uint64    `json:"count"`
	Through uint64    `json:"through,omitempty"` // the highest of their numbers
	First   time.Time `json:"first,omitzero"`
	Last    time.Time `json:"last,omitzero"`
}

// SpanOf is that of one entry.
func SpanOf(e *Entry) Span { return Span{Count: 1, Through: e.Seq, First: e.Time, Last: e.Time} }

// Join gives the span of both.
func (s Span) Join(other Span) Span {
	if s.Count == 0 {
		return other
	}
	return Span{
		Count: s.Count + other.Count, Through: max(s.Through, other.Through),
		First: either(other.First.Before(s.First), other.First, s.First), Last: later(s.Last, other.Last),
	}
}

// Covers reports whether part goes no further than s in any way. A log only grows, so a
// record that came after s was taken has a higher number, whatever time it bears.
func (s Span) Covers(part Span) bool {
	return part.Count <= s.Count && part.Through <= s.Through && !part.First.Before(s.First) && !part.Last.After(s.Last)
}

// MarkOf reads a record with the event review.
func MarkOf(r *audit.Record, log string) (Mark, bool) {
	m := Mark{Reviewer: r.User, Time: r.Time, Log: log, Seq: r.Seq}
	if r.User == "" {
		m.Reviewer = r.Person
		m.Claimed = true
	}
	return m, r.Event == audit.EventReview && r.Imported == "" && json.Unmarshal(r.Detail, &m.Judgement) == nil
}
