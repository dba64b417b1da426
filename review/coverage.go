package review

import (
	"encoding/json"
	"time"

	"sqlgloss/audit"
)

// GapCause says why a log does not cover a time.
type GapCause string

// The causes of a gap.
const (
	GapBeforeLog  GapCause = "before_log"  // the log, or what retention left of it, starts later
	GapStopped    GapCause = "stopped"     // the proxy was stopped in good order
	GapCrashed    GapCause = "crashed"     // it died at some time in the gap
	GapDiskFailed GapCause = "disk_failed" // it ran, but could not write
	GapSilent     GapCause = "silent"      // nothing since the last record: it is idle, or it died
	GapUnverified GapCause = "unverified"  // the log is damaged from here on
)

// Text says the cause in words.
func (c GapCause) Text() string {
	return map[GapCause]string{
		GapBeforeLog:  "the proxy's log does not reach back to this time",
		GapStopped:    "the proxy was stopped",
		GapCrashed:    "the proxy ended without a stop record at some time in this range",
		GapDiskFailed: "the proxy could not write its log",
		GapSilent:     "no record since: the proxy is idle, or no longer running",
		GapUnverified: "the log does not verify from here on",
	}[c]
}

// Gap is a time that a proxy's log does not cover.
type Gap struct {
	From    time.Time `json:"from"`
	To      time.Time `json:"to"`
	Cause   GapCause  `json:"cause"`
	Proxy   string    `json:"proxy,omitempty"`
	Lost    uint64    `json:"lost,omitempty"`    // records dropped while the disk failed
	Refused uint64    `json:"refused,omitempty"` // statements and logins turned away then
}

// cover takes the verified records in order.
func (p *Proof) cover(h audit.Header, line []byte) {
	var r audit.Record
	unnamed := p.Proxy == "" && h.Event != audit.EventSeal && p.From.IsZero() && p.Folder == ""
	if unnamed || h.Event == audit.EventStart || h.Event == audit.EventReload || h.Event == audit.EventGap {
		if audit.Decode(string(line), &r) == nil {
			p.Proxy = r.Proxy
		}
	}
	switch {
	case p.Folder != "", r.Imported != "":
		return
	case h.Event == audit.EventSeal, h.Event == audit.EventRecovery, h.Event == audit.EventRetention:
		return // a writer makes these before the proxy serves, or after
	case p.From.IsZero():
		p.From = h.Time
	case h.Event == audit.EventStart && audit.IsHandover(line):
	case h.Event == audit.EventStart && p.Stopped:
		p.Gaps = append(p.Gaps, Gap{From: p.To, To: h.Time, Cause: GapStopped, Proxy: p.Proxy})
	case h.Event == audit.EventStart:
		p.Gaps = append(p.Gaps, Gap{From: p.To, To: h.Time, Cause: GapCrashed, Proxy: p.Proxy})
	}
	switch h.Event {
	case audit.EventStart, audit.EventStop:
		if h.Event == audit.EventStart || !audit.IsHandover(line) {
			p.Stopped = h.Event == audit.EventStop
		}
	case audit.EventChange, audit.EventBypass, audit.EventDirectSession:
		p.Observed = true
	case audit.EventObserver:
		p.watch(line)
	case audit.EventGap:
		gap := Gap{From: h.Time}
		_ = json.Unmarshal(r.Detail, &gap) // without its detail the gap is still one
		gap.To = h.Time
		gap.Cause = GapDiskFailed
		gap.Proxy = p.Proxy
		p.Gaps = append(p.Gaps, gap)
	}
	if (h.Event == audit.EventStart || h.Event == audit.EventReload) && r.Detail != nil {
		p.Setups = append(p.Setups, r)
	}
	p.coverUntil(h.Time)
}

// coverUntil takes the time of a record that verified.
func (p *Proof) coverUntil(t time.Time) {
	if !p.From.IsZero() && t.After(p.To) {
		p.To = t
	}
}

// Uncovered lists, proxy by proxy, the times from since to until that its log does
// not cover. Imported records cover nothing.
func Uncovered(proofs []Proof, since, until time.Time) []Gap {
	var gaps []Gap
	add := func(g Gap) {
		if g.From.Before(since) {
			g.From = since
		}
		if g.To.After(until) {
			g.To = until
		}
		if g.From.Before(g.To) {
			gaps = append(gaps, g)
		}
	}
	proxies := 0
	for _, p := range proofs {
		if p.Folder != "" || p.From.IsZero() && p.Intact() {
			continue
		}
		proxies++
		add(Gap{From: since, To: p.From, Cause: GapBeforeLog, Proxy: p.Proxy})
		for _, g := range p.Gaps {
			add(g)
		}
		rest := Gap{From: p.To, To: until, Cause: GapSilent, Proxy: p.Proxy}
		if !p.Intact() {
			rest.Cause = GapUnverified
		} else if p.Stopped {
			rest.Cause = GapStopped
		}
		add(rest)
	}
	if proxies == 0 {
		add(Gap{From: since, To: until, Cause: GapBeforeLog})
	}
	return gaps
}
