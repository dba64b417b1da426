package report

import (
	"bufio"
	"context"
	"embed"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"html/template"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"sqlgloss/audit"
	"sqlgloss/review"
	"sqlgloss/review/page"
	"sqlgloss/review/present"
)

var (
	//go:embed *.html
	templates embed.FS
	//go:embed report.css
	style string
)

func (r *Report) writeHTML(w io.Writer, menu template.HTML) error {
	out := bufio.NewWriter(w)
	err := page.Templates(templates, "*.html", r.Parameters.Zone).ExecuteTemplate(out, "report.html", struct {
		*Report
		Style      template.CSS
		Menu       template.HTML
		Conditions [][2]string
	}{r, template.CSS(page.Style + style), menu, r.conditions()})
	if err != nil {
		return err
	}
	return out.Flush()
}

func (r *Report) writeJSON(w io.Writer) error {
	text, err := json.MarshalIndent(r, "", "  ")
	if err == nil {
		_, err = w.Write(append(present.EscapeControls(text), '\n'))
	}
	return err
}

func (r *Report) stamp(t time.Time) string {
	return t.In(r.Parameters.Zone).Format("2006-01-02 15:04:05 MST")
}

// conditions are the names and values of all that it takes to make the report again.
func (r *Report) conditions() [][2]string {
	p := r.Parameters
	exactly := func(t time.Time) string { return t.In(p.Zone).Format("2006-01-02 15:04:05.999999 MST") }
	all := [][2]string{
		{"Period", "from " + exactly(r.Period.Since) + ", and before " + exactly(r.Period.Until)},
		{"Source", r.Source},
		{"Made", r.stamp(r.Generated)},
		{"Time zone", r.Timezone},
		{"Sensitive tables", listOr(p.SensitiveTables, "none named")},
		{"Sensitive columns", listOr(p.SensitiveColumns, "none named")},
		{"Application accounts", listOr(p.ApplicationAccounts, "none named")},
		{"Privileged accounts", listOr(p.PrivilegedAccounts, "none named")},
		{"Working hours", p.WorkingHours.String()},
		{"A large read", present.Count(uint64(p.LargeReadRows), "row") + " or more"},
		{"A burst", present.Count(uint64(p.DenialBurst), "denial") + " within five minutes"},
		{"A bulk read", p.bulkText()},
	}
	if b := r.Baseline; b != nil {
		all = append(all, [2]string{"Baseline", fmt.Sprintf("the %s before the period, which had %s",
			present.Count(uint64(p.BaselineDays), "day"), present.Count(b.Records, "record"))})
	}
	return all
}

// sheet is the CSV form: rows about the report, a row for each event of each section, and then the totals.
type sheet struct {
	*csv.Writer
	report *Report
}

var (
	sheetColumns  = []string{"row", "section", "control", "findings", "count", "note"}
	reviewColumns = []string{"day", "finding", "gravity", "state", "reviewer", "reviewed", "review_note", "unverified"}
	// reviewAt is the place of reviewColumns among an entry's. Those that records gain later come after them.
	reviewAt = slices.Index(present.EntryColumns, "decision") + 1
)

func writeCSV(ctx context.Context, w io.Writer, source *review.Source, q Request) (*Report, error) {
	r, e, err := start(ctx, source, q)
	if err != nil {
		return nil, err
	}
	s := newSheet(w, r)
	q.MaxListed = 0
	if err := r.pass(ctx, source, q, e, s.event); err != nil {
		return nil, err
	}
	return r, s.finish(r)
}

func newSheet(w io.Writer, r *Report) sheet {
	s := sheet{csv.NewWriter(w), r}
	// The writer keeps an error for finish.
	_ = s.Write(slices.Concat(sheetColumns, withReview(present.EntryColumns, reviewColumns)))
	s.note("about", "", "", fmt.Sprintf("%s, format %d. %s", r.Title, r.V, r.Disclaimer))
	for _, c := range r.conditions() {
		s.note("parameter", "", "", c[0]+": "+c[1])
	}
	for _, p := range r.Chain.Logs {
		s.note("chain", "chain", r.Chain.Control, present.Verdict(&p))
		for _, note := range present.Notes(&p, r.Parameters.Zone) {
			s.note("chain", "chain", r.Chain.Control, note)
		}
		if p.Intact() && p.Last > 0 {
			s.note("chain", "chain", r.Chain.Control, "Head: "+p.CurrentHead().String())
		}
	}
	for _, g := range r.Coverage.Gaps {
		whose := ""
		if g.Proxy != "" {
			whose = " by " + g.Proxy
		}
		text := fmt.Sprintf("Not covered%s from %s to %s: %s.", whose, r.stamp(g.From), r.stamp(g.To), g.Cause.Text())
		s.note("gap", "coverage", r.Coverage.Control, text)
	}
	for _, text := range r.BlindSpots {
		s.note("blind_spot", "", "", text)
	}
	return s
}

func withReview(entry, reviewed []string) []string {
	return slices.Concat(entry[:reviewAt], reviewed, entry[reviewAt:])
}

// write takes the cells of sheetColumns and the first of reviewColumns. e may be nil.
func (s sheet) write(own []string, e *review.Entry, reviewed ...string) error {
	reviewed = append(reviewed, make([]string, len(reviewColumns)-len(reviewed))...)
	entry := make([]string, len(present.EntryColumns))
	if e != nil {
		entry = present.EntryCells(e)
	}
	if e != nil && e.Unverified {
		reviewed[len(reviewed)-1] = "true"
	}
	for _, cells := range [][]string{own, reviewed} {
		for i, text := range cells {
			cells[i] = present.Cell(text)
		}
	}
	return s.Write(slices.Concat(own, withReview(entry, reviewed)))
}

func (s sheet) row(own ...string) { _ = s.write(own, nil) }

func (s sheet) note(row, section, control, text string) { s.row(row, section, control, "", "", text) }

func (s sheet) total(section, control string, findings, count uint64, text string) {
	s.row("total", section, control, strconv.FormatUint(findings, 10), strconv.FormatUint(count, 10), text)
}

func (s sheet) event(p pick, e *review.Entry) error {
	f := p.finding
	own := []string{"event", p.section.ID, p.section.Control, oneIf(f != nil), "1", p.note}
	if f == nil {
		return s.write(own, e)
	}
	return s.write(own, e, reviewCells(f.Day, f.ID, "", s.report.Review.standingOfEvent(f, e))...)
}

func oneIf(holds bool) string {
	if holds {
		return "1"
	}
	return "0"
}

// reviewCells show the last mark.
func reviewCells(day, finding, gravity string, s Standing) []string {
	cells := []string{day, finding, gravity, string(s.State)}
	if len(s.Marks) == 0 {
		return cells
	}
	last := s.Marks[len(s.Marks)-1]
	if last.Claimed {
		last.Reviewer += " (as claimed)"
	}
	return append(cells, last.Reviewer, last.Time.UTC().Format(audit.TimeLayout), last.Note)
}

func (s sheet) review(v *Review) {
	for _, f := range v.Groups {
		own := []string{"group", strings.Join(f.Sections, " "), "", "", strconv.FormatUint(f.Count, 10), f.About()}
		_ = s.write(own, nil, reviewCells(f.Day, f.ID, f.Gravity.Level(), f.Standing)...)
	}
	for _, d := range v.Days {
		text := "Not signed off."
		if n := len(d.Marks); n > 0 {
			text = "A reviewer " + present.Said(d.Marks[n-1]) + "."
		}
		own := []string{"day", "unreviewed_days", v.Control, oneIf(d.IsFinding), strconv.FormatUint(d.Records, 10), text}
		_ = s.write(own, nil, reviewCells(d.Day, "", "", d.Standing)...)
	}
	s.total("unreviewed_days", v.Control, v.Findings, uint64(len(v.Days)), "Days in the period that have a log.")
}

func (s sheet) finish(r *Report) error {
	for _, text := range r.Caveats {
		s.note("caveat", "", "", text)
	}
	s.total("chain", r.Chain.Control, r.Chain.Findings, uint64(len(r.Chain.Logs)), "Logs checked.")
	s.total("coverage", r.Coverage.Control, r.Coverage.Findings, uint64(len(r.Coverage.Gaps)), "Times not covered.")
	if r.ShortRetention > 0 {
		s.total("short_retention", r.Chain.Control, r.ShortRetention, r.ShortRetention, "Logs that are removed too soon.")
	}
	s.changes(r)
	for _, section := range r.Sections {
		for _, text := range section.Warnings {
			s.note("caveat", section.ID, section.Control, text)
		}
		s.total(section.ID, section.Control, section.Findings, section.Count, section.Title+". "+section.About)
	}
	s.review(r.Review)
	s.total("all", "", r.Findings, r.Records, "Records in the period. This is the report's last row.")
	s.Flush()
	return s.Error()
}
