package report

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"sqlgloss/audit"
	"sqlgloss/review"
	"sqlgloss/review/present"
)

// Changes is what the observer can say of the period. Only the report on a log that has had one has it.
type Changes struct {
	Control string `json:"control"`
	// Accounted is true only if the whole period was read, and has no bypass and no gap.
	Accounted bool   `json:"accounted"`
	Statement string `json:"statement"`
	Bypasses  uint64 `json:"bypasses"`
	// Findings counts the gaps. The bypasses are those of their section.
	Findings uint64             `json:"findings"`
	Gaps     []review.Unwatched `json:"gaps"`
}

// maxUnreported is how far the observer's last record may lie behind before that is a finding.
const maxUnreported = 2 * time.Minute

const allAccounted = "Every change that the server committed in this period is accounted for."

const observedBlindSpot = "What the binary log lacks: reads, the changes of a session that turns sql_log_bin off, " +
	"and on most servers the rows of a cascade. A direct session that lasts under a second may not be listed."

var bypasses = &topic{
	id: "bypasses", title: "Changes that went round the proxy", findings: true,
	about: "Every change in the server's binary log that no proxied statement accounts for, and no setting expects.",
	pick: func(e *event) (string, bool) {
		if e.Event != audit.EventBypass {
			return "", false
		}
		return "It was committed at " + committedAt(e.Entry).In(e.Zone).Format(time.DateTime) + ".", true
	},
}

var directSessions = &topic{
	id: "direct_sessions", title: "Sessions that went round the proxy", findings: true,
	about: "Every session that the server listed, that was not the proxy's, and that no setting expects.",
	pick: plain(func(e *event) bool {
		if e.Event != audit.EventDirectSession {
			return false
		}
		var detail audit.DirectSession
		return json.Unmarshal(e.Detail, &detail) != nil || !detail.Expected
	}),
}

func committedAt(e *review.Entry) time.Time {
	detail := audit.Change{Committed: e.Time}
	_ = json.Unmarshal(e.Detail, &detail) // the record's own time will do
	return detail.Committed
}

// observe adds the observer's part to the report on logs that have one.
func (r *Report) observe(kind *Kind) {
	if !slices.ContainsFunc(r.Chain.Logs, func(p review.Proof) bool { return p.Observed }) {
		return
	}
	r.addObserver(kind)
	for _, p := range r.Chain.Logs {
		if p.Folder == "" && !p.From.IsZero() {
			r.Changes.Gaps = append(r.Changes.Gaps, p.Unwatched(r.Period.Since, r.Period.Until)...)
		}
	}
	slices.SortStableFunc(r.Changes.Gaps, func(a, b review.Unwatched) int { return a.From.Compare(b.From) })
	for _, g := range r.Changes.Gaps {
		if isUnseenTooLong(g) {
			r.Changes.Findings++
		}
	}
}

func isUnseenTooLong(g review.Unwatched) bool {
	return g.Cause != review.UnwatchedNotYet || g.To.Sub(g.From) > maxUnreported
}

func (r *Report) addObserver(kind *Kind) {
	r.Changes = &Changes{Control: kind.coverage, Gaps: []review.Unwatched{}}
	for _, t := range []*topic{directSessions, bypasses} {
		r.Sections = slices.Insert(r.Sections, 0, newSection(part{t, kind.coverage}, r.Period, r.Parameters.Zone))
	}
	r.BlindSpots = slices.Concat([]string{observedBlindSpot}, r.BlindSpots[1:]) // the first is direct connections
}

// readLateBypasses adds those of the period that were found only after it, as when the proxy was down.
func (r *Report) readLateBypasses(
	ctx context.Context, source *review.Source, e *event, offer func([]*Section) error,
) error {
	section := r.Sections[0]
	late := review.Filter{Since: r.Period.Until, Events: []string{string(audit.EventBypass)}}
	for entry, err := range source.Entries(ctx, late) {
		if err != nil {
			return err
		}
		if at := committedAt(entry); at.Before(r.Period.Since) || !at.Before(r.Period.Until) {
			continue
		}
		e.Entry = entry
		if err := offer(r.Sections[:1]); err != nil {
			return err
		}
	}
	r.Changes.conclude(section.Count, r.Chain.Intact && r.Skipped == 0, r.stamp)
	return nil
}

func (c *Changes) conclude(bypasses uint64, intact bool, stamp func(time.Time) string) {
	c.Bypasses = bypasses
	c.Accounted = intact && bypasses == 0 && len(c.Gaps) == 0
	unseen := fmt.Sprintf("The observer could not see everything in %s.", present.Count(uint64(len(c.Gaps)), "span"))
	switch {
	case c.Accounted:
		c.Statement = allAccounted
	case !intact:
		c.Statement = "The log is damaged, so it cannot show that the server's changes are accounted for."
	case bypasses > 0:
		c.Statement = "Not accounted for: " + present.Count(bypasses, "change") + " that the server committed."
		if c.Findings > 0 {
			c.Statement += " " + unseen
		}
	case c.Findings == 0:
		c.Statement = "No change went round the proxy up to " + stamp(c.Gaps[0].From) +
			". The observer has not reported on the rest of the period yet."
	default:
		c.Statement = "No change is known to have gone round the proxy. " + unseen
	}
}

func (s sheet) changes(r *Report) {
	c := r.Changes
	if c == nil {
		return
	}
	for _, g := range c.Gaps {
		text := fmt.Sprintf("Not seen by the observer of %s from %s to %s: %s.",
			g.Proxy, r.stamp(g.From), r.stamp(g.To), g.Text())
		s.note("gap", "changes", c.Control, text)
	}
	s.total("changes", c.Control, c.Findings, uint64(len(c.Gaps)), c.Statement)
}
