package report

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"sqlgloss/audit"
	"sqlgloss/review"
	"sqlgloss/review/page"
)

const (
	// Past these numbers of findings, for one day and gravity and in all, further sorts
	// share one for each day and gravity. So no event is left out, and none sinks below a lesser one.
	maxAlike    = 200
	maxFindings = 10_000

	maxNotes = 3
	maxHosts = 4
	idBytes  = 8
)

// Finding is what a reviewer judges: the events of one sort by one account on one day, in whichever
// sections they stand; or a fault of the log itself. Its ID is the same in every report and store.
type Finding struct {
	ID       string    `json:"id"`
	Day      string    `json:"day"`
	Gravity  Gravity   `json:"gravity"`
	Sections []string  `json:"sections"`
	Count    uint64    `json:"count"`
	First    time.Time `json:"first,omitzero"`
	Last     time.Time `json:"last,omitzero"`
	Hosts    []string  `json:"hosts,omitempty"`
	Notes    []string  `json:"notes,omitempty"`
	// Entry is its gravest event. Text stands for it, or tells what kind of finding this is.
	Entry *review.Entry `json:"record,omitempty"`
	Text  string        `json:"text,omitempty"`
	Standing

	// Titles are those of Sections.
	Titles []string `json:"-"`

	extent review.Extent
	link   string // to its events, where they are not those that Events gives
}

// Link is the address in the console that shows a finding's events.
func (f *Finding) Link() string {
	switch {
	case f.link != "":
		return f.link
	case f.Count == 1:
		return fmt.Sprintf("/record?log=%s&seq=%d", url.QueryEscape(f.Entry.Log.ID), f.Entry.Seq)
	}
	return "/finding?day=" + f.Day + "&id=" + f.ID
}

// About gives a finding in a line.
func (f *Finding) About() string {
	if f.Text != "" {
		return f.Text
	}
	headline, _, _ := strings.Cut(cmp.Or(f.Entry.Summary, f.Entry.Explanation), "\n")
	who := f.Entry.User
	switch {
	case f.Entry.WasStopped():
		who += ", stopped by a rule"
	case f.Entry.IsStatement() && f.Entry.Outcome == audit.OutcomeError:
		who += ", without success"
	case who == "":
		return page.Name(headline)
	}
	return page.Name(who + ": " + headline)
}

func (f *Finding) extend(log string, span review.Span) {
	f.extent[log] = f.extent[log].Join(span)
	all := review.Span{Count: f.Count, First: f.First, Last: f.Last}.Join(span)
	f.Count = all.Count
	f.First = all.First
	f.Last = all.Last
}

func (f *Finding) addSection(id, title string) {
	if !slices.Contains(f.Sections, id) {
		f.Sections = append(f.Sections, id)
		f.Titles = append(f.Titles, title)
	}
}

// addFew adds a text to a short list, unless it is there. A full list ends in "…".
func addFew(list []string, text string, limit int) []string {
	switch {
	case text == "" || len(list) > limit || slices.Contains(list, text):
		return list
	case len(list) == limit:
		return append(list, "…")
	}
	return append(list, text)
}

// pick is an event's place in a section.
type pick struct {
	section *Section
	note    string
	finding *Finding // nil in a section that has none
}

// gatherer groups the events of a report's pass into findings.
type gatherer struct {
	zone   *time.Location
	period Period
	byID   map[string]*Finding
	alike  map[dayAndGravity]int
}

type dayAndGravity struct {
	day     string
	gravity Gravity
}

func newGatherer(period Period, zone *time.Location) *gatherer {
	return &gatherer{zone: zone, period: period, byID: map[string]*Finding{}, alike: map[dayAndGravity]int{}}
}

func (g *gatherer) dayOf(t time.Time) string { return t.In(g.zone).Format(time.DateOnly) }

// idOf must never change for the same words: marks in sealed logs cite it.
func idOf(day string, words ...string) string {
	hash := sha256.New()
	for _, word := range append([]string{day}, words...) {
		fmt.Fprintf(hash, "%d:%s", len(word), word)
	}
	return hex.EncodeToString(hash.Sum(nil)[:idBytes])
}

// find gives the finding of a sort, which it makes if need be.
func (g *gatherer) find(day string, gravity Gravity, sort ...string) *Finding {
	id := idOf(day, sort...)
	if f := g.byID[id]; f != nil {
		return f
	}
	f := &Finding{ID: id, Day: day, Gravity: gravity, extent: review.Extent{}}
	if class := (dayAndGravity{day, gravity}); g.alike[class] < maxAlike && len(g.byID) < maxFindings {
		g.alike[class]++
	} else {
		f.ID = idOf(day, "further", strconv.Itoa(int(gravity)))
		f.Text = "Further events of the same gravity, in more sorts than can be listed."
	}
	if g.byID[f.ID] == nil {
		g.byID[f.ID] = f
	}
	return g.byID[f.ID]
}

// add takes an event with its picks, and gives each of those its finding.
func (g *gatherer) add(e *event, picks []pick) {
	if e.bursts.continuedBy == e.Entry {
		g.continueBurst(e)
	}
	isPlain := func(p pick) bool { return p.section.topic.findings && p.section.topic != denialBursts }
	var gravity Gravity
	for i, p := range picks {
		if isPlain(p) {
			gravity = max(gravity, e.gravityIn(p.section.topic))
		} else if p.section.topic == denialBursts {
			picks[i].finding = g.startBurst(e, p)
		}
	}
	if gravity == 0 {
		return
	}
	at := e.Time
	if !at.Before(g.period.Until) {
		at = committedAt(e.Entry) // a bypass that was found later
	}
	f := g.find(g.dayOf(at), gravity, e.User, findingSort(e))
	f.addEvent(e, gravity)
	for i, p := range picks {
		if isPlain(p) {
			f.addSection(p.section.ID, p.section.Title)
			f.Notes = addFew(withoutOutdated(f.Notes, p.note), p.note, maxNotes)
			picks[i].finding = f
		}
	}
}

func (f *Finding) addEvent(e *event, gravity Gravity) {
	f.extend(e.Log.ID, review.SpanOf(e.Entry))
	f.Hosts = addFew(f.Hosts, page.Name(e.Host()), maxHosts)
	if f.Entry == nil || gravity > f.Gravity || gravity == f.Gravity && didMore(e.Entry, f.Entry) {
		f.Entry = page.Brief(e.Entry)
		f.Gravity = gravity
	}
}

// didMore prefers what was not undone, and then more rows.
func didMore(e, than *review.Entry) bool {
	if undone := than.Effect == review.RolledBack; undone != (e.Effect == review.RolledBack) {
		return undone
	}
	return e.Rows != nil && than.Rows != nil && *e.Rows > *than.Rows
}

// findingSort is the same for the events that one note can account for. Like idOf, it must not change.
func findingSort(e *event) string {
	if e.ran() && !e.IsWrite() && e.Outcome == audit.OutcomeOK && len(e.Risks)+len(e.Rule) == 0 &&
		!e.changesSchema() && !e.administersServer() && !e.isLargeRead() && !e.isSensitive() {
		return "routine " + string(e.Kind)
	}
	sort := []string{sortOf(e), string(e.Decision), strings.Join(e.Rule, " ")}
	if e.changesAccounts() || e.administersServer() { // the text alone says whom or what they touch
		sort = append(sort, withoutDigits(cmp.Or(e.Prepared, e.SQL)))
	}
	return strings.Join(sort, "\n")
}

// startBurst makes a finding of all the denials in a burst, and not only of the one that made it.
func (g *gatherer) startBurst(e *event, p pick) *Finding {
	burst := e.bursts.current
	day := g.dayOf(e.Time)
	gravity := e.gravityIn(denialBursts)
	f := g.find(day, gravity, "burst", burst.filter, burst.name)
	f.addEvent(e, gravity)
	if g.dayOf(burst.first) == day {
		f.extend(e.Log.ID, review.Span{Count: burst.denials - 1, First: burst.first, Last: burst.first})
	}
	f.addSection(p.section.ID, p.section.Title)
	burst.finding = f
	g.linkBurst(burst)
	return f
}

func (g *gatherer) continueBurst(e *event) {
	burst := e.bursts.current
	if f := burst.finding; f != nil && f.Day == g.dayOf(e.Time) {
		f.addEvent(e, f.Gravity)
		g.linkBurst(burst)
	}
}

func (g *gatherer) linkBurst(burst *run) {
	f := burst.finding
	query := between(f.First, f.Last)
	query.Set("outcome", string(audit.OutcomeError))
	if f.Text == "" { // else it has many bursts
		query.Set(burst.filter, burst.name)
	}
	f.link = "/feed?" + query.Encode()
}

// between is a search for the records from first to last, both included.
func between(first, last time.Time) url.Values {
	return url.Values{
		"since": {first.UTC().Truncate(time.Second).Format(time.RFC3339)},
		"until": {last.UTC().Truncate(time.Second).Add(time.Second).Format(time.RFC3339)},
	}
}

// fault is a finding on the log itself.
type fault struct {
	section, title, text, link string
	gravity                    Gravity
}

func (g *gatherer) addFault(day string, what fault, span review.Span) {
	f := g.find(day, what.gravity, what.section, what.text)
	f.Text = cmp.Or(f.Text, what.text)
	f.link = what.link
	f.addSection(what.section, what.title)
	f.extend("", span)
}

// addToLastDay is for a fault that has no time.
func (g *gatherer) addToLastDay(what fault) {
	g.addFault(g.dayOf(g.period.Until.Add(-time.Nanosecond)), what, review.Span{Count: 1})
}

// addGap gives each day its part of a time in which something was not seen.
func (g *gatherer) addGap(what fault, from, to time.Time) {
	for from.Before(to) {
		end := startOfDay(from.In(g.zone), 1)
		if to.Before(end) {
			end = to
		}
		g.addFault(g.dayOf(from), what, review.Span{Count: 1, First: from.UTC(), Last: end.UTC()})
		from = end
	}
}

// startOfDay gives the first instant of the day that is so many after t's, in t's zone.
func startOfDay(t time.Time, days int) time.Time {
	year, month, day := t.Date()
	noon := time.Date(year, month, day+days, 12, 0, 0, 0, t.Location())
	start := time.Date(year, month, day+days, 0, 0, 0, 0, t.Location())
	if start.Day() != noon.Day() { // the clock skipped midnight
		start, _ = noon.ZoneBounds()
	}
	return start
}

// addFaults takes what the report found wrong with the log itself.
func (g *gatherer) addFaults(r *Report) {
	for _, p := range r.Chain.Logs {
		if !p.Intact() {
			text := fmt.Sprintf("The log %s was changed or damaged.", p.Log)
			if p.DoubtedFrom > 0 {
				text += fmt.Sprintf(" Nothing vouches for its records from number %d on.", p.DoubtedFrom)
			}
			g.addToLastDay(fault{"chain", "Integrity of the log", text, "/chain", damagedLog})
		}
	}
	for _, gap := range r.Coverage.Gaps {
		if !isFinding(gap) {
			continue
		}
		what := fault{"coverage", "Times not covered", notSeenBy(gap.Proxy, gap.Cause.Text()), "/chain", uncoveredTime}
		from := gap.From
		if gap.Cause == review.GapBeforeLog { // the days before a log starts have nothing to review
			what.gravity = newLog
			from = later(from, startOfDay(gap.To.Add(-time.Nanosecond).In(g.zone), 0))
		}
		g.addGap(what, from, gap.To)
	}
	for _, text := range r.shortRetentions {
		g.addToLastDay(fault{"short_retention", "Retention", text, "/feed?event=start,reload", uncoveredTime})
	}
	if r.Changes == nil {
		return
	}
	for _, gap := range r.Changes.Gaps {
		if isUnseenTooLong(gap) {
			text := notSeenBy(gap.Proxy, gap.Text())
			g.addGap(fault{"changes", "The server's changes", text, "/feed?event=observer", uncoveredTime}, gap.From, gap.To)
		}
	}
}

func notSeenBy(proxy, why string) string {
	if proxy == "" {
		return "Not seen: " + why + "."
	}
	return "Not seen by " + proxy + ": " + why + "."
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}

// gravestFirst gives the findings in the order in which to read them.
func (g *gatherer) gravestFirst() []Finding {
	all := make([]Finding, 0, len(g.byID))
	for _, f := range g.byID {
		all = append(all, *f)
	}
	slices.SortFunc(all, func(a, b Finding) int {
		return cmp.Or(cmp.Compare(b.Gravity, a.Gravity), cmp.Compare(a.Text, b.Text), a.First.Compare(b.First),
			cmp.Compare(a.ID, b.ID))
	})
	return all
}
