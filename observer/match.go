package observer

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"sqlgloss/audit"
	"sqlgloss/sqlgraph/sqlkind"
)

// match is the statement that a change is put down to.
type match struct {
	*statement
	by string
	// These rank it, in this order: less is better.
	unsure, far, otherKind, unlike, unexpected bool
	distance                                   micros
	again                                      bool
}

func (m match) isSure() bool { return m.statement != nil && !m.unsure }

func (m match) beats(other match) bool {
	if other.statement == nil {
		return true
	}
	return cmp.Or(
		compareFlags(m.unsure, other.unsure), compareFlags(m.far, other.far),
		compareFlags(m.otherKind, other.otherKind), compareFlags(m.unlike, other.unlike),
		compareFlags(m.unexpected, other.unexpected), cmp.Compare(m.distance, other.distance),
		compareFlags(m.again, other.again),
	) < 0
}

func compareFlags(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return 1
	}
	return -1
}

// inquiry looks for the cause of one change.
type inquiry struct {
	*evidence
	change *transaction
	// The committing statement ran at some time from from to to, and the first one began at began or
	// within a second. All three are by our clock, and may be off by blur.
	from, to, began, blur micros
	// serverStarted is binlog.Facts.Started.
	serverStarted micros
	// isClientsText reports whether the change's text is known to be none of stored code.
	isClientsText func() bool
	// running are the commands in progress that have no begin record.
	running []*statement
	// trustsReach says that the schema has not changed lately, so that a record lists all that it can write.
	trustsReach bool

	best match
}

func newInquiry(ev *evidence, t *transaction, c *clock) *inquiry {
	q := &inquiry{evidence: ev, change: t, from: c.ours(t.committed), began: c.ours(t.began), blur: c.blur()}
	q.isClientsText = sync.OnceValue(func() bool { return !ev.code.mayHold(t.text) })
	q.to = q.from
	if !t.exact {
		q.to += second
	}
	return q
}

// cause finds the best match for a change whose GTID no record has. It has no statement if
// none can have made the change. replicated says that the change began on another server.
func (q *inquiry) cause(replicated bool) match {
	switch {
	case replicated: // its id is one of that server's
	case q.change.Conn == 0:
		q.byText()
	default:
		q.byID(q.blur)
		if !q.best.isSure() {
			q.byID(slack)
		}
	}
	if q.best.statement == nil {
		q.byDisguise()
	}
	return q.best
}

func (q *inquiry) consider(m match) {
	if m.beats(q.best) {
		q.best = m
	}
}

func (q *inquiry) distanceOf(s *statement) micros { return max(0, s.start-q.to, q.from-s.end) }

// isWithin is also true where the binary log's time is one that the session has set.
func (q *inquiry) isWithin(s *statement, within micros) bool {
	return q.distanceOf(s) <= within || s.setsTime && !q.change.exact
}

// since gives those of a list in the log's order that ended at a time or later.
func since(statements []*statement, at micros) []*statement {
	first, _ := slices.BinarySearchFunc(statements, at, func(s *statement, at micros) int {
		return cmp.Compare(s.end, at)
	})
	return statements[first:]
}

// around gives the statements of a connection that ran within a time of the commit.
func (q *inquiry) around(c *conn, within micros) []*statement {
	later := since(c.statements, q.from-within)
	n := 0
	for n < len(later) && later[n].start <= q.to+within {
		n++
	}
	return later[:n]
}

// byID looks among the statements of the connection that the binary log names.
func (q *inquiry) byID(within micros) {
	id := q.change.Conn
	latest := q.latestCommit()
	var floor micros
	var ended []*statement
	if c := q.conns[id]; c != nil {
		floor = c.floor
		ended = q.around(c, within)
		if c.setsTime && !q.change.exact {
			ended = c.statements
		}
	}
	for _, list := range [][]*statement{ended, q.lost[id], q.running} {
		for _, s := range list {
			distance := q.distanceOf(s)
			if s.party.Conn != id || s.start > latest || !q.isWithin(s, within) || !q.fits(s) {
				continue
			}
			q.consider(match{
				statement:  s,
				by:         audit.MatchedByID,
				unsure:     q.isUnlikely(s) || s.claimed && q.change.exact && distance > 0,
				far:        distance > 0 || s.end < floor,
				otherKind:  q.isOfOtherKind(s),
				unlike:     q.likenessOf(s) == different,
				unexpected: !s.expectsChange(),
				distance:   distance,
				again:      s.matched,
			})
		}
	}
}

// isOfOtherKind tells apart a connection's statements of one second, which is all the time that MySQL 5.7 logs.
func (q *inquiry) isOfOtherKind(s *statement) bool {
	t := q.change
	switch {
	case t.exact || q.withTexts:
		return false
	case t.Definition != nil:
		return !s.opaque && !s.kind.Has(sqlkind.CommitsFirst)
	case t.XA != "":
		return !s.opaque && (s.kind != sqlkind.XA || s.preparesXA != (t.XA == audit.XAPrepared))
	}
	return t.commits && s.txn != nil && !s.ends // stored code seldom commits its caller's transaction
}

// fits is false for a statement that cannot have made the change.
func (q *inquiry) fits(s *statement) bool {
	t := q.change
	switch {
	case t.commits && (s.isMidTransaction() || s.kind == sqlkind.Rollback || s.kind == ""): // that ends a session
		return false
	case s.kind.Has(sqlkind.Permanent) && s.txn == nil && t.Definition == nil && !s.opaque && t.commits:
		return false // a definition commits no rows but those of an open transaction
	case s.gtid == "":
		return true
	}
	// It named another GTID, so this must be an earlier one of several.
	if t.commits && !s.commitsOften() {
		return false
	}
	ownSource, own := splitGTID(s.gtid)
	source, logged := splitGTID(t.GTID)
	return ownSource != source || own > logged
}

// isUnlikely is true where the id is right, and yet the statement should not have made this change.
// A privileged session can log its changes under another's id.
func (q *inquiry) isUnlikely(s *statement) bool {
	commits := q.change.commits
	switch {
	case s.suspect, !s.mayChange(), q.mayStraddleRestart(s):
		return true
	case s.commitsOften():
		return false
	}
	namedNone := s.tracked && s.gtid == "" && !s.isLost() && !s.expectsChange()
	return commits && (s.claimed || s.failed || namedNone)
}

// mayStraddleRestart is true where the change may be from before the server's last start, and the
// statement from after it, when another session had that id.
func (q *inquiry) mayStraddleRestart(s *statement) bool {
	const roughness = 2 * second // of serverStarted
	isClear := q.change.exact && q.distanceOf(s) == 0
	return !isClear && q.from < q.serverStarted && s.start > q.serverStarted-roughness
}

// likenessOf compares the change's first statement with this one, and with those of the transaction that it ends.
func (q *inquiry) likenessOf(s *statement) likeness {
	best := different
	compare := func(write *statement) {
		if write.readsOnly {
			return
		}
		like := write.text.like(q.change.text)
		if like == different && (write.inexact || !q.trustsReach) && !write.failed {
			like = possible
		}
		if like == possible && len(q.change.Tables) > 0 && !slices.ContainsFunc(q.change.Tables, q.reaches(write)) {
			like = different
		}
		best = max(best, like)
	}
	if s.writes && s.gtid == "" {
		compare(s)
	}
	if s.opaque {
		best = possible
	}
	if s.ends && s.txn != nil {
		for _, write := range s.txn.writes {
			if write != s {
				compare(write)
			}
		}
		if s.txn.more {
			best = max(best, possible)
		}
	}
	return best
}

// reaches gives the test for the tables that a statement can write.
func (q *inquiry) reaches(s *statement) func(audit.TableRows) bool {
	return func(t audit.TableRows) bool {
		return s.reach == nil || !q.trustsReach ||
			slices.ContainsFunc(s.reach, func(table string) bool { return strings.EqualFold(table, t.Table) })
	}
}

// byText looks for the cause of MariaDB's rows, whose events name no connection.
func (q *inquiry) byText() {
	latest := q.latestCommit()
	consider := func(s *statement) {
		if !q.isWithin(s, slack) || s.start > latest || !q.couldHaveWritten(s) {
			return
		}
		like := q.likenessOf(s)
		if like == different {
			return
		}
		m := match{statement: s, by: audit.MatchedByText, far: q.distanceOf(s) > q.blur, distance: s.start}
		m.unsure = like != same || s.failed
		q.consider(m)
	}
	for _, s := range since(q.loose, q.from-2*slack) {
		if s.end > q.to+2*slack+longRun {
			break
		}
		consider(s)
	}
	for _, s := range q.looseAnyTime {
		consider(s)
	}
	for _, statements := range q.lost {
		for _, s := range statements {
			consider(s)
		}
	}
	for _, s := range q.running {
		consider(s)
	}
}

// splitGTID parts a GTID of either server from its number, which rises in the order of the binary log.
func splitGTID(gtid string) (source string, number uint64) {
	source = strings.TrimRight(gtid, "0123456789")
	number, _ = strconv.ParseUint(gtid[len(source):], 10, 64)
	return source, number
}

// latestCommit bounds the commit by the end of a statement that is known to have committed after it.
func (q *inquiry) latestCommit() micros {
	const tried = 32
	source, number := splitGTID(q.change.GTID)
	for i := uint64(1); source != "" && i <= tried; i++ {
		if s := q.byGTID[source+strconv.FormatUint(number+i, 10)]; s != nil {
			return s.end
		}
	}
	return never
}

func (q *inquiry) couldHaveWritten(s *statement) bool {
	switch {
	case !s.mayChange(), !q.fits(s):
		return false
	case !s.opaque:
		// A lost statement may run on, but it has begun.
		return (!s.claimed || !q.change.commits) && (q.began <= s.lastSeen+slack || s.setsTime)
	case s.txn != nil: // it may have committed what others wrote
		return true
	}
	if s.kind == sqlkind.Call && s.reach != nil && q.trustsReach && q.isClientsText() {
		return false
	}
	reaches := q.reaches(s)
	return !slices.ContainsFunc(q.change.Tables, func(t audit.TableRows) bool { return !reaches(t) })
}

// byDisguise looks among the sessions that may log under another id, as a replay of a binary log does.
func (q *inquiry) byDisguise() {
	consider := func(statements []*statement) {
		for _, s := range statements {
			if s.setsID && s.mayChange() && q.fits(s) {
				q.consider(match{statement: s, unsure: true, distance: q.distanceOf(s)})
			}
		}
	}
	for _, c := range q.conns {
		if c.setsID {
			consider(c.statements)
		}
	}
	for _, statements := range q.lost {
		consider(statements)
	}
}

// isBlind reports whether the change's statement may be missing from the evidence.
func (q *inquiry) isBlind() bool {
	return slices.ContainsFunc(q.blind, func(b blindTime) bool {
		return q.to >= b.From-slack && q.began <= b.To+slack && q.change.Conn <= b.LastConn
	})
}

// cite puts a match into the change.
func (q *inquiry) cite(m match) {
	t, s := q.change, m.statement
	t.Excluded = s.seq == 0 && (!s.isLost() || s.running)
	ofTxn := s.txn != nil && !t.standalone && (s.ends || s.opaque && t.commits || s.kind == sqlkind.XA)
	if ofTxn {
		for _, write := range s.txn.writes {
			if write != s && write.seq != 0 && write.at <= s.at && (!write.failed || write.opaque) {
				t.Records = append(t.Records, write.seq)
			}
		}
	}
	if s.seq != 0 {
		t.Records = append(t.Records, s.seq)
	}
	if m.unsure {
		t.MatchedBy = audit.MatchedByTime
		t.Gap = audit.GapUncertain
		return
	}
	t.Party = *s.party
	t.MatchedBy = m.by
	if s.txn != nil {
		t.Txn = s.txn.number
	}
	s.matched = true
	s.claimed = s.claimed || t.commits
	if c := q.conns[s.party.Conn]; c != nil {
		c.floor = s.start
	}
	if q.settles(s) {
		t.Settles = s.seq
		t.EndsTxn = ofTxn && s.kind == sqlkind.Commit && !s.txn.opaque
	}
}

// settles reports whether the change shows that a statement with an unknown outcome did all of its work.
func (q *inquiry) settles(s *statement) bool {
	t := q.change
	if !s.isLost() || s.running || s.opaque || s.seq == 0 || t.rolledBack || t.XA != "" {
		return false
	}
	if s.kind.Has(sqlkind.CommitsFirst) {
		return t.Definition != nil && !s.kind.Has(sqlkind.FailsHalfway)
	}
	return t.commits
}
