package observer

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"sqlgloss/audit"
	"sqlgloss/proxy"
	"sqlgloss/sqlgraph/sqlkind"
)

const (
	// patience is how long a change waits for the end of a command that may have made it.
	patience = 2 * time.Second
	// schemaDoubt is how long after DDL that went round the proxy a record may rest on the old schema.
	schemaDoubt = 5 * time.Second
	// scheduledFor is how long the list of scheduled events is good.
	scheduledFor = time.Minute
	// maxBatch is how many records go to the log at once.
	maxBatch = 1024
)

// judgePending gives each change that can be judged by now its record, in the order of the binary log.
func (f *follower) judgePending(ctx context.Context, activities []proxy.Activity) error {
	commands := commands{activities: activities}
	for len(f.pending) > 0 && ctx.Err() == nil {
		t := f.pending[0]
		if t.isChange {
			judged, err := f.judge(ctx, t, &commands)
			if !judged {
				return err
			}
			f.logChange(t)
		}
		if t.serverStarted {
			f.evidence.restarted(f.position.Clock.ours(t.committed))
		}
		if t.end.Number() > f.position.Place.Number()+1 {
			f.position.addGap(audit.GapPurged, f.position.Read, t.arrived, 0)
		} else if t.end.Before(f.position.Place) && t.Position.Start <= t.Position.End { // an offset has 32 bits
			f.position.addGap(audit.GapFailover, f.position.Read, t.arrived, 0)
		}
		f.position.Place = t.end
		f.pending[0] = nil
		f.pending = f.pending[1:]
		if len(f.out) >= maxBatch {
			f.flush()
		}
	}
	return ctx.Err()
}

// judge finds out what caused a change. It reports false if that has to wait for another round.
func (f *follower) judge(ctx context.Context, t *transaction, commands *commands) (judged bool, err error) {
	q := newInquiry(f.evidence, t, &f.position.Clock)
	q.serverStarted = microsOf(f.facts.Started)
	if err := f.readAround(q); err != nil {
		return false, err
	}
	if t.Definition != nil {
		f.schemaChanged = t.arrived
	}
	if s := f.evidence.byGTID[t.GTID]; s != nil {
		f.accept(q, match{statement: s, by: audit.MatchedByGTID})
		return true, nil
	}
	running := commands.since(q)
	if len(running) > 0 && time.Since(t.arrived) < patience {
		return false, nil
	}
	q.running = f.stillRunning(running, commands)
	q.trustsReach = t.arrived.Sub(f.changedOutside) > schemaDoubt &&
		micros(f.loadedAt.Load()) > max(0, microsOf(f.changedOutside))
	m := q.cause(t.ServerID != f.facts.ServerID)
	if m.isSure() {
		f.accept(q, m)
		return true, nil
	}
	if f.sessions.listedAt.Before(t.arrived) { // its session may be there
		f.wantsPoll = true
		return false, nil
	}
	return true, f.judgeOutsider(ctx, q, m)
}

// readAround reads the log until it must have the change's statement.
func (f *follower) readAround(q *inquiry) error {
	ev := f.evidence
	until := min(q.to, microsOf(q.change.arrived)) + 2*slack
	for !ev.atEnd && ev.byGTID[q.change.GTID] == nil && (ev.through < until || len(ev.window) < maxWindow/2) {
		if len(ev.window) >= maxWindow {
			oldest := ev.window[0].start
			if ev.forget(until-4*slack) == 0 {
				ev.blindFor(ev.through, until)
				return nil
			}
			// The time is a client's to set on MariaDB, so later changes may yet need what has gone.
			if !q.change.exact {
				ev.blindFor(oldest, until-6*slack)
			}
		}
		if err := ev.read(); err != nil {
			return fmt.Errorf("%w: %w", errLog, err)
		}
	}
	return nil
}

func (f *follower) accept(q *inquiry, m match) {
	q.cite(m)
	f.evidence.forget(min(m.start, q.from) - 2*slack)
}

// judgeOutsider is for a change that is not known to have come through the proxy.
func (f *follower) judgeOutsider(ctx context.Context, q *inquiry, m match) error {
	t, settings := q.change, f.settings.Load()
	if f.scheduledAt.Before(f.schemaChanged) || time.Since(f.scheduledAt) > scheduledFor {
		f.scheduledAt = time.Now()
		if err := f.readScheduled(ctx); err != nil {
			f.messages.Warnf("observer: the scheduled events cannot be read: %v", err)
		}
	}
	if t.Definition != nil && t.Definition.Kind.Has(sqlkind.ChangesSchema) {
		f.changedOutside = t.arrived
	}
	party, listed := f.sessions.outsider(t.Conn)
	listed = listed && t.ServerID == f.facts.ServerID && q.to >= microsOf(f.facts.Started)-second
	if listed {
		t.Party = party
	}
	t.Expected = settings.expectation(t, listed, f.scheduled)
	switch {
	case t.Expected != "":
	case m.statement != nil:
		q.cite(m)
	case f.listsSessions && f.sessions.isOtherServer():
		t.Gap = audit.GapOtherServer
	case t.Gap == audit.GapUnreadable && len(t.Tables)+len(t.Named) == 0: // it may be no change at all
	case t.byServer, q.isBlind(), t.Conn == 0 && f.sessions.anyOutsider(settings.expects):
		t.Gap = audit.GapUncertain
	default:
		t.Bypass = true
	}
	return nil
}

// logChange gives a change that has been judged its record.
func (f *follower) logChange(t *transaction) {
	// A client can set the time that MariaDB logs. The observer's own bounds cannot be moved.
	committed := max(f.position.Clock.ours(t.committed), microsOf(f.position.Read))
	t.Committed = min(committed, microsOf(t.arrived)).time()
	f.position.count(&t.Change)
	f.out = append(f.out, t.Record())
	f.changes.Add(1)
	if t.Bypass {
		f.bypasses.Add(1)
	}
	if t.Gap != "" {
		f.tell(t.Gap, "")
	}
}

// commands are the proxy's sessions at the start of a round.
type commands struct {
	activities []proxy.Activity
	// byConn has those that run a command, and read what was made of each.
	byConn map[uint64]*proxy.Activity
	read   map[*proxy.Activity]*statement
}

// since lists the commands that were already running when a change was committed, and so may have made it.
func (c *commands) since(q *inquiry) (running []*proxy.Activity) {
	if c.byConn == nil {
		c.byConn = map[uint64]*proxy.Activity{}
		c.read = map[*proxy.Activity]*statement{}
		for i := range c.activities {
			if a := &c.activities[i]; !a.Start.IsZero() {
				c.byConn[uint64(a.Conn.ID)] = a
			}
		}
	}
	t := q.change
	add := func(a *proxy.Activity) {
		if a != nil && a.Start.Before(t.arrived) {
			running = append(running, a)
		}
	}
	if t.Conn != 0 {
		add(c.byConn[t.Conn])
		return running
	}
	for _, a := range c.byConn {
		add(a)
	}
	return running
}

// stillRunning gives a statement for each command that has outlasted the patience, and may lack begin records.
func (f *follower) stillRunning(running []*proxy.Activity, commands *commands) (unlogged []*statement) {
	for _, a := range running {
		id, start := uint64(a.Conn.ID), microsOf(a.Start)
		hasBegin := slices.ContainsFunc(f.evidence.lost[id], func(s *statement) bool { return s.start == start })
		if commands.read[a] == nil && (!hasBegin || f.leavesOut.Load()) {
			commands.read[a] = f.readCommand(a)
		}
		if s := commands.read[a]; s != nil {
			unlogged = append(unlogged, s)
		}
	}
	return unlogged
}

func (f *follower) readCommand(a *proxy.Activity) *statement {
	text := a.SQL[:min(len(a.SQL), MaxText)]
	rec := f.proxy.Maker().Replicated(a.State.Database, text, len(text) < len(a.SQL))
	rec.Event = audit.EventBegin
	rec.Time = a.Start
	rec.Conn = uint64(a.Conn.ID)
	e := entryOf(rec, false)
	e.text = textOfStatement(text)
	e.inexact = true
	e.reach = nil // the catalog was not asked
	e.at = f.evidence.cursor.Last
	if strings.Contains(strings.TrimRight(text, "; \t\r\n"), ";") { // it may hold more statements
		e.opaque = true
		e.writes = true
	}
	c := f.evidence.conns[rec.Conn]
	if c == nil {
		c = new(conn)
	}
	if c.party != nil {
		e.who = *c.party
	}
	return c.place(e)
}

// reachMark takes in that each change before the mark has its record.
func (f *follower) reachMark() error {
	m, ev := f.mark, f.evidence
	f.mark = nil
	horizon := microsOf(m.at) - slack
	for {
		if !ev.atEnd {
			if err := ev.read(); err != nil {
				return fmt.Errorf("%w: %w", errLog, err)
			}
		}
		if ev.forget(horizon) == 0 || ev.atEnd {
			break
		}
	}
	ev.forgetLost(func(s *statement) bool {
		if !f.listsSessions {
			return s.lastSeen < horizon-lostFor && !s.running
		}
		_, listed := m.listed[s.party.Conn]
		return s.lastSeen < horizon && !listed
	})
	ev.blind = slices.DeleteFunc(ev.blind, func(b blindTime) bool { return b.To < horizon-lostFor })

	p := &f.position
	p.Read = m.at
	f.readUntil.Store(int64(microsOf(m.at)))
	if f.stalled != "" {
		f.messages.Infof("observer: following the binary log again, at %s", p.Place)
		f.stalled = ""
	}
	isNews := p.Changes > 0 || len(p.Gaps) > 0
	if waited := p.Read.Sub(p.Vouched); waited >= vouchIdleEvery || isNews && waited >= vouchEvery {
		f.vouch()
	}
	return nil
}

// lostFor is how long a statement is taken to run on, where the server cannot be asked.
const lostFor = 24 * 3600 * second
