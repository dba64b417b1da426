package observer

import (
	"cmp"
	"encoding/json"
	"errors"
	"math"
	"slices"

	"sqlgloss/audit"
	"sqlgloss/record"
	"sqlgloss/sqlgraph/sqlkind"
)

const (
	// maxWindow bounds the statements in memory. Only an observer that is behind comes near it.
	maxWindow = 200_000
	// slack is how far the two clocks may be off, after the difference between them is taken out.
	slack = second
	// longRun is the duration from which a statement is long.
	longRun = second
	// batchStep is the most time between the end of a statement and the start of the next of the same query.
	batchStep micros = 2
)

// evidence is a window on what the proxy ran.
type evidence struct {
	cursor  audit.Cursor
	leftOut *leftOut
	// withTexts is set for MariaDB.
	withTexts bool
	code      storedCode
	// atEnd says that the last reading reached the log's end, and through is the latest time that was read.
	atEnd   bool
	through micros

	window []*statement // those that ended, in the log's order
	byGTID map[string]*statement
	conns  map[uint64]*conn
	// loose are those of the window that may have committed something without naming its GTID.
	// Those whose end says little of their commit's time are apart.
	loose, looseAnyTime []*statement
	// tracked says that this run of the proxy gets GTIDs.
	tracked bool
	// lost are those that have no end, by their connection.
	lost map[uint64][]*statement

	// blind are the times for which statements are missing, and lastConn the highest id of a proxied session.
	blind    []blindTime
	lastConn uint64
}

// conn is what is known of one connection id.
type conn struct {
	statements []*statement // those of the window
	party      *record.Party
	txn        *proxiedTxn
	// ended is a transaction that the next statement ended before its own work.
	ended                     *proxiedTxn
	tracked, setsTime, setsID bool
	closed                    bool
	// floor is the start of its last statement that had a change. No earlier one can have another.
	floor micros
}

// blindTime is a time in which the proxy may have run statements that the evidence lacks.
type blindTime struct {
	From micros `json:"from_us"`
	To   micros `json:"to_us"`
	// LastConn is the highest id that their sessions can have had.
	LastConn uint64 `json:"last_conn"`
}

func newEvidence(dir string, after uint64, leftOut *leftOut) *evidence {
	return &evidence{
		cursor: audit.Cursor{Dir: dir, Last: after}, leftOut: leftOut,
		byGTID: map[string]*statement{}, conns: map[uint64]*conn{}, lost: map[uint64][]*statement{},
	}
}

var errFull = errors.New("the window is full")

// read fills the window from the log.
func (ev *evidence) read() error {
	last := ev.cursor.Last
	err := ev.cursor.Read(func(h audit.Header, line []byte) error {
		ev.addLeftOut(h.Seq - 1)
		if len(ev.window) >= maxWindow {
			return errFull
		}
		if h.Seq != last+1 { // retention or damage took the records between
			ev.blindFor(ev.through, microsOf(h.Time))
		}
		last = h.Seq
		ev.take(h, line)
		return nil
	})
	ev.atEnd = err == nil
	if ev.atEnd {
		ev.addLeftOut(ev.cursor.Last)
	}
	if from, to := ev.leftOut.takeDropped(); to != 0 {
		ev.blindFor(from, to)
	}
	if errors.Is(err, errFull) {
		return nil
	}
	return err
}

func (ev *evidence) addLeftOut(through uint64) {
	for _, e := range ev.leftOut.take(through) {
		ev.add(e)
	}
}

func (ev *evidence) take(h audit.Header, line []byte) {
	at := microsOf(h.Time)
	switch h.Event {
	case audit.EventStart:
		if !audit.IsHandover(line) {
			ev.loseSessions(at)
		}
	case audit.EventGap, audit.EventQuery, audit.EventBegin, audit.EventAsk, audit.EventCommand,
		audit.EventTransaction, audit.EventConnect, audit.EventChangeUser, audit.EventDisconnect:
		ev.takeRecord(h.Seq, at, line)
	}
	ev.through = max(ev.through, at)
}

func (ev *evidence) takeRecord(seq uint64, at micros, line []byte) {
	var rec audit.Record
	if audit.Decode(string(line), &rec) != nil {
		ev.blindFor(ev.through, at)
		return
	}
	if rec.Event == audit.EventGap {
		var gap audit.Watch // it has the same key for its start
		_ = json.Unmarshal(rec.Detail, &gap)
		ev.blindFor(min(microsOf(gap.From), ev.through), at)
		return
	}
	e := entryOf(&rec, ev.withTexts)
	e.at = seq - 1
	ev.add(e)
}

// maxBlind bounds the blind times. Past it the two oldest become one.
const maxBlind = 16

func (ev *evidence) blindFor(from, to micros) { ev.addBlind(blindTime{from, to, math.MaxUint32}) }

func (ev *evidence) addBlind(b blindTime) {
	if slices.Contains(ev.blind, b) {
		return
	}
	ev.blind = append(ev.blind, b)
	if len(ev.blind) > maxBlind {
		first, next := ev.blind[0], ev.blind[1]
		ev.blind = ev.blind[1:]
		ev.blind[0] = blindTime{min(first.From, next.From), max(first.To, next.To), max(first.LastConn, next.LastConn)}
	}
}

// add follows a session by one record.
func (ev *evidence) add(e *entry) {
	id := e.who.Conn
	c := ev.conns[id]
	if c == nil {
		c = new(conn)
		ev.conns[id] = c
	}
	ev.lastConn = max(ev.lastConn, id)
	c.closed = e.event == audit.EventDisconnect || e.event == audit.EventConnect && e.failed
	switch e.event {
	case audit.EventConnect:
		*c = conn{statements: c.statements, closed: c.closed}
	case audit.EventTransaction:
		c.ended = c.txn
		c.txn = nil
	default:
		ev.addStatement(c, e)
	}
	ev.tidy(id, c)
}

func (ev *evidence) addStatement(c *conn, e *entry) {
	s := c.place(e)
	id := e.who.Conn
	if e.begin != 0 {
		at := slices.IndexFunc(ev.lost[id], func(begun *statement) bool { return begun.seq == e.begin })
		if at >= 0 {
			s.start = ev.lost[id][at].start
			s.claimed = ev.lost[id][at].claimed
			ev.lost[id] = slices.Delete(ev.lost[id], at, at+1)
		}
	}
	if e.event != audit.EventBegin {
		c.follow(e, s)
	}
	if s.isLost() {
		ev.lost[id] = append(ev.lost[id], s)
		return
	}
	ev.window = append(ev.window, s)
	c.statements = append(c.statements, s)
	if s.gtid != "" {
		ev.byGTID[s.gtid] = s
	}
	ev.tracked = ev.tracked || s.gtid != ""
	switch {
	case !ev.withTexts || !s.isLoose(ev.tracked):
	case s.setsTime || s.end-s.start > longRun:
		ev.looseAnyTime = append(ev.looseAnyTime, s)
	default:
		ev.loose = append(ev.loose, s)
	}
}

// place makes a statement of this connection from an entry.
func (c *conn) place(e *entry) *statement {
	s := new(e.statement)
	if e.who.Session == 0 && c.party != nil { // one that is not in the log does not know it
		e.who.Session = c.party.Session
	}
	if c.party == nil || *c.party != e.who {
		c.party = new(e.who)
	}
	s.party = c.party
	s.tracked = c.tracked
	s.setsTime = c.setsTime
	s.setsID = c.setsID
	s.txn = c.txn
	s.ends = e.endsTxn || s.isLost() && !s.kind.Has(sqlkind.InTransaction)
	// The server may hold back the results of one query until its last, so each can have run at any time in it.
	if n := len(c.statements); n > 0 && s.start-c.statements[n-1].end <= batchStep {
		s.start = min(s.start, c.statements[n-1].start)
	}
	return s
}

// follow lets the connection learn from a statement that is over.
func (c *conn) follow(e *entry, s *statement) {
	c.tracked = c.tracked || s.gtid != ""
	c.setsTime = c.setsTime || e.setsTime
	c.setsID = c.setsID || e.setsID
	ended := c.ended
	c.ended = nil
	if c.txn == nil && e.txnNumber != 0 {
		c.txn = &proxiedTxn{since: e.at}
	} else if e.txnNumber == 0 && !s.isLost() {
		c.txn = nil
	}
	if c.txn != nil {
		if e.seq != 0 {
			c.txn.number = cmp.Or(c.txn.number, e.txnNumber)
		}
		c.txn.add(s)
	}
	s.txn = c.txn
	if e.endsTxn {
		c.txn = nil
	}
	if ended != nil {
		s.txn = ended
		s.ends = true
	}
}

// isLoose is true for a statement that may have committed something whose GTID it does not have.
// tracked says that sessions get their GTIDs as a rule.
func (s *statement) isLoose(tracked bool) bool {
	switch {
	case !s.mayChange():
		return false
	case s.gtid != "":
		return s.commitsOften()
	case s.opaque:
		return !s.tracked || s.failed || s.wrote
	}
	return !s.isMidTransaction() && (!tracked || s.failed || s.expectsChange())
}

// loseSessions takes in a start of the proxy. The transactions that were open have ended unseen.
func (ev *evidence) loseSessions(at micros) {
	ev.tracked = false
	for _, statements := range ev.lost {
		for _, s := range statements {
			s.running = false
		}
	}
	for id, c := range ev.conns {
		if c.txn != nil && len(c.txn.writes) > 0 {
			last := c.txn.writes[len(c.txn.writes)-1]
			end := &statement{at: last.at, party: c.party, start: last.start, end: never, lastSeen: at, txn: c.txn}
			end.ends = true
			ev.lost[id] = append(ev.lost[id], end)
		}
		c.txn = nil
		c.closed = true
		ev.tidy(id, c)
	}
}

func (ev *evidence) tidy(id uint64, c *conn) {
	if c.closed && len(c.statements) == 0 {
		delete(ev.conns, id)
	}
	if len(ev.lost[id]) == 0 {
		delete(ev.lost, id)
	}
}

// forget drops the statements that ended before a time, and returns their number.
func (ev *evidence) forget(before micros) (n int) {
	for ; n < len(ev.window) && ev.window[n].end < before; n++ {
		s := ev.window[n]
		if ev.byGTID[s.gtid] == s {
			delete(ev.byGTID, s.gtid)
		}
		if len(ev.loose) > 0 && ev.loose[0] == s {
			ev.loose = dropFirst(ev.loose)
		}
		if len(ev.looseAnyTime) > 0 && ev.looseAnyTime[0] == s {
			ev.looseAnyTime = dropFirst(ev.looseAnyTime)
		}
		c := ev.conns[s.party.Conn]
		c.statements = dropFirst(c.statements)
		ev.tidy(s.party.Conn, c)
	}
	clear(ev.window[:n])
	ev.window = ev.window[n:]
	return n
}

func dropFirst(list []*statement) []*statement {
	list[0] = nil
	return list[1:]
}

// forgetLost drops the statements without an end that can have no more changes.
func (ev *evidence) forgetLost(isOver func(*statement) bool) {
	for id, statements := range ev.lost {
		ev.lost[id] = slices.DeleteFunc(statements, isOver)
		if len(ev.lost[id]) == 0 {
			delete(ev.lost, id)
		}
	}
}

// restarted takes in that the server started within the second from this time. It ran none of the earlier
// statements after that.
func (ev *evidence) restarted(at micros) {
	ev.forget(at)
	ev.forgetLost(func(s *statement) bool {
		s.suspect = s.start < at+second
		return s.start < at
	})
}

// needed gives the record after which a restart has to read the log again.
func (ev *evidence) needed() uint64 {
	after := ev.cursor.Last
	need := func(s *statement) {
		after = min(after, s.at)
		if s.txn != nil {
			after = min(after, s.txn.since)
		}
	}
	for _, s := range ev.window {
		need(s)
	}
	for _, statements := range ev.lost {
		for _, s := range statements {
			need(s)
		}
	}
	for _, c := range ev.conns {
		if c.txn != nil && len(c.txn.writes) > 0 {
			after = min(after, c.txn.since)
		}
	}
	return after
}
