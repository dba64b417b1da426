package observer

import (
	"math"
	"slices"
	"strings"
	"time"
	"unique"

	"sqlgloss/audit"
	"sqlgloss/record"
	"sqlgloss/sqlgraph/sqlkind"
)

// micros is a time or a duration in microseconds.
type micros int64

const (
	second micros = 1e6
	// never is the end of a statement whose end the proxy did not see.
	never micros = math.MaxInt64 / 2
)

func microsOf(t time.Time) micros { return micros(t.UnixMicro()) }

func (m micros) time() time.Time { return time.UnixMicro(int64(m)).UTC() }

// statement is something that a proxied session did, and that may have put a change in the binary log.
type statement struct {
	// seq is its record, or 0 if it was left out. at is the log's last record then.
	seq, at uint64
	party   *record.Party
	// start and end are by our clock. lastSeen is the end as far as the proxy saw it.
	start, end, lastSeen micros

	kind sqlkind.Kind
	gtid string
	text *statementText
	// reach lists all the tables that it can write, or is nil if they are not known.
	reach []string
	// txn is the transaction that it ran in, and ends says that it may have ended that.
	txn  *proxiedTxn
	ends bool

	failed bool
	// inexact says that the binary log may have another text for it, such as that of its trigger.
	inexact bool
	// readsOnly says that it is a query on tables, and writes only if something unknown behind them does.
	readsOnly bool
	// writes says that it sets out to write or runs code, and wrote that the server counted rows.
	writes, wrote bool
	// opaque says that it may run other statements, and commit any number of times.
	opaque bool
	// running says that it has no end only because it still runs.
	running bool
	// tracked says that its session's GTIDs are reported. The other two say that its session
	// may have set the time, or an id, that the server logs for it.
	tracked, setsTime, setsID bool
	// suspect says that it may be from before a restart of the server, after which ids are used again.
	suspect bool
	// matched says that it has had a change, and claimed that that was a commit.
	matched, claimed bool
	preparesXA       bool
}

// proxiedTxn is a transaction of a proxied session.
type proxiedTxn struct {
	// number is Record.Txn, and since the log's last record when it began.
	number, since uint64
	// writes are its first statements that can write.
	writes []*statement
	// more says that writes lacks some.
	more          bool
	wrote, opaque bool
}

func (t *proxiedTxn) add(s *statement) {
	t.wrote = t.wrote || s.wrote
	t.opaque = t.opaque || s.opaque
	switch {
	case !s.writes:
	case len(t.writes) < audit.MaxCited:
		t.writes = append(t.writes, s)
	default:
		t.more = true
	}
}

// entry is what is kept of a record.
type entry struct {
	statement
	event audit.Event
	who   record.Party
	// txnNumber, begin and endsTxn are as in the record.
	txnNumber, begin uint64
	endsTxn          bool
}

// entryOf shares no memory with the record. Texts cost a scan, and only MariaDB's log needs them.
func entryOf(rec *audit.Record, withText bool) *entry {
	e := &entry{
		event: audit.Event(intern(string(rec.Event))), txnNumber: rec.Txn, begin: rec.Begin, endsTxn: rec.TxnEnd != "",
		who: record.Party{
			Conn: rec.Conn, Session: rec.Session, User: intern(rec.User), Client: intern(rec.Client),
			Program: intern(rec.Program), Person: intern(rec.Person), DB: intern(rec.DB),
		},
	}
	s := &e.statement
	s.seq = rec.Seq
	s.kind = sqlkind.Kind(intern(string(rec.Kind)))
	s.gtid = strings.Clone(rec.GTID)
	s.lastSeen = microsOf(rec.Time)
	s.end = s.lastSeen
	s.start = s.end
	if rec.Event != audit.EventDisconnect { // whose duration is the session's
		s.start -= micros(rec.DurationUS)
	}
	if rec.Event == audit.EventBegin || rec.Outcome == audit.OutcomeUnknown {
		s.end = never
	}
	s.failed = rec.Outcome == audit.OutcomeError
	s.running = rec.Event == audit.EventBegin
	s.preparesXA = rec.Kind == sqlkind.XA && mentions(rec.SQL, "prepare")
	if rec.Kind == sqlkind.Set {
		s.setsTime = mentions(rec.SQL, "timestamp")
		s.setsID = mentions(rec.SQL, "pseudo_thread_id") || mentions(rec.SQL, "server_id")
	}
	if rec.WasStopped() {
		return e // it can account for no change
	}
	unread := slices.Contains(rec.Unknown, "reads")
	s.opaque = unread || rec.Kind.Has(sqlkind.RunsCode) || rec.Kind == sqlkind.Execute || rec.Kind == sqlkind.Unknown
	s.writes = rec.IsWrite() || s.opaque || rec.HasUnknownReach()
	s.readsOnly = !rec.IsWrite() && !s.opaque && len(rec.Reads) > 0
	s.wrote = s.writes && !s.readsOnly && rec.Rows != nil && *rec.Rows > 0
	if s.writes && !s.readsOnly && (s.gtid == "" || s.opaque) {
		s.keepTraces(rec, withText)
	}
	return e
}

// keepTraces keeps what it takes to know the statement's change without a GTID.
func (s *statement) keepTraces(rec *audit.Record, withText bool) {
	isWhole := !rec.HasUnknownReach() && !slices.Contains(rec.Unknown, "reads")
	if isWhole {
		for _, table := range rec.AllWrites() {
			s.reach = append(s.reach, intern(table))
		}
	}
	if s.opaque || !withText {
		return
	}
	s.text = textOfRecord(rec)
	s.inexact = !isWhole || slices.ContainsFunc(rec.Indirect, audit.Reach.IsWrite) || rec.Charset != "" ||
		!rec.Kind.Has(sqlkind.Data) || slices.ContainsFunc(rec.Params, isRespelled)
}

// isRespelled is true for a bound value that the server may log in another form than a record has it.
func isRespelled(p audit.Param) bool {
	if p.Kind == audit.ParamNumber {
		return strings.Trim(p.Value, "0123456789") != ""
	}
	isOdd := func(r rune) bool { return r < ' ' || r > '~' || strings.ContainsRune(`\:-*`, r) }
	return p.Kind != audit.ParamText || p.Bytes > 0 || strings.ContainsFunc(p.Value, isOdd)
}

func intern(text string) string { return unique.Make(text).Value() }

func mentions(sql, variable string) bool { return strings.Contains(strings.ToLower(sql), variable) }

// isLost is true for a statement whose end the proxy has not seen.
func (s *statement) isLost() bool { return s.end == never }

// commitsOften is true for a statement that can put several commits in the binary log.
func (s *statement) commitsOften() bool { return s.opaque || s.kind.Has(sqlkind.CommitsFirst) }

// isMidTransaction is true for a statement that left its transaction open, and so committed nothing.
func (s *statement) isMidTransaction() bool {
	return s.txn != nil && !s.ends && !s.opaque && s.kind.Has(sqlkind.InTransaction)
}

// expectsChange is true for a statement that most likely committed something.
func (s *statement) expectsChange() bool {
	if s.ends && s.txn != nil && s.txn.wrote {
		return true
	}
	return s.opaque || s.kind.Has(sqlkind.Permanent) || s.kind == sqlkind.XA || s.wrote && !s.isMidTransaction()
}

// mayChange is false for a statement that, by all that is known of it, puts nothing in the binary log.
func (s *statement) mayChange() bool {
	if s.ends && s.txn != nil && len(s.txn.writes) > 0 {
		return true
	}
	return s.writes || s.kind.Has(sqlkind.CommitsFirst) && s.kind != sqlkind.Begin || s.kind == sqlkind.XA
}
