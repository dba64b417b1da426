package report

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"sqlgloss/review"
	"sqlgloss/review/page"
	"sqlgloss/review/present"
)

// A topic of a sum picks each statement that reaches the limit anew. So its finding grows while
// the reading goes on, and one that a reviewer has marked comes back.
var sensitiveInPages = &topic{
	id: "sensitive_in_pages", title: "Sensitive rows that add up", findings: true, needs: needsSensitive,
	about: "Each statement by which an account's reads of sensitive tables or columns add up to a bulk read, " +
		"or to another. An application's reads add up only for each person that it names.",
	pick: func(e *event) (string, bool) {
		limit, counts := e.bulk().Limit(e.Entry)
		if !counts || !e.isSensitive() {
			return "", false
		}
		return e.addUp(&e.sums.bulk, limit)
	},
}

// sums are the windows of one pass.
type sums struct {
	bulk  review.Tallies
	rules map[string]*review.Tallies
}

func (s Settings) bulk() review.Bulk {
	within := time.Duration(s.BulkSeconds) * time.Second
	return review.Bulk{Rows: uint64(s.BulkRows), Within: within, Applications: s.ApplicationAccounts}
}

func (s Settings) bulkText() string {
	if s.BulkRows == 0 {
		return "no limit"
	}
	return fmt.Sprintf("%s of sensitive data within %v", present.Count(uint64(s.BulkRows), "row"), s.bulk().Within)
}

// matchesRule takes a rule that has a sum for matched only where that is reached.
func (e *event) matchesRule() (note string, matches bool) {
	if e.sums.rules == nil {
		e.sums.rules = map[string]*review.Tallies{}
		for name := range e.RuleSums {
			e.sums.rules[name] = new(review.Tallies)
		}
	}
	for _, name := range e.Rule {
		if e.sums.rules[name] == nil {
			matches = matches || !e.WasStopped()
		} else if text, reached := e.addUp(e.sums.rules[name], e.RuleSums[name]); reached {
			note = text
			matches = true
		}
	}
	return note, matches
}

// comesTo divides a note into the run that it is about, and its amount so far.
const comesTo = " comes to "

func (e *event) addUp(tallies *review.Tallies, limit review.Limit) (note string, reached bool) {
	run := tallies.Add(limit, &e.Record)
	if run == nil {
		return "", false
	}
	since := run.From.In(e.Zone).Format(time.DateTime)
	whose := page.Name(limit.Whose(&e.Record))
	return "The sum of " + whose + " since " + since + comesTo + present.Amount(limit, *run, e.Entry) + ".", true
}

// withoutOutdated drops the note that told a smaller amount of the same run.
func withoutOutdated(notes []string, note string) []string {
	at := strings.LastIndex(note, comesTo)
	if at < 0 {
		return notes
	}
	return slices.DeleteFunc(notes, func(old string) bool { return strings.HasPrefix(old, note[:at+len(comesTo)]) })
}

// startSums counts the window before the period, so that a reading across midnight is not lost between two reports.
func (e *event) startSums(ctx context.Context, source *review.Source, kind *Kind, since time.Time) error {
	count := func(t *topic, f review.Filter, within time.Duration) error {
		if within == 0 || !slices.ContainsFunc(kind.parts, func(p part) bool { return p.topic == t }) {
			return nil
		}
		f.Since = since.Add(-within)
		f.Until = since
		for entry, err := range source.Entries(ctx, f) {
			if err != nil {
				return err
			}
			e.Entry = entry
			if entry.Time.Before(since) { // a search also gives what was still running then
				t.pick(e)
			}
		}
		return nil
	}
	var longest time.Duration
	for _, limit := range e.RuleSums {
		longest = max(longest, limit.Within)
	}
	if err := count(ruleMatches, review.Filter{Rules: slices.Collect(maps.Keys(e.RuleSums))}, longest); err != nil {
		return err
	}
	if e.BulkRows == 0 || len(e.SensitiveTables)+len(e.SensitiveColumns) == 0 {
		return nil
	}
	return count(sensitiveInPages, review.Filter{MinRows: 1}, e.bulk().Within)
}
