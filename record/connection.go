package record

import (
	"cmp"
	"time"

	"sqlgloss/audit"
	"sqlgloss/catalog"
	"sqlgloss/internal/logtext"
	"sqlgloss/policy"
	"sqlgloss/proxy"
	"sqlgloss/sqlgraph"
	"sqlgloss/sqlgraph/sqlcharset"
	"sqlgloss/sqlgraph/sqlsession"
	"sqlgloss/sqlgraph/sqltext"
)

// Style is how the records of one command are made.
type Style struct {
	Maker *Maker
	// Catalog, if set, is shared by all connections to one server.
	Catalog *catalog.Catalog
	// Excludes, if set, says whether a statement is left out of the log when it succeeds.
	Excludes func(*audit.Record) bool
	// Rules, if set, judge each statement before it runs.
	Rules *policy.Rules
	// Hurry says that the log is behind, so that a new shape must not leave its English to it.
	Hurry bool
}

// Connection makes the records of one proxied connection. Its calls must not overlap.
type Connection struct {
	conn *proxy.Conn
	// willWait is conn.WillWait, bound once.
	willWait func()
	// out is given each draft in order. It must copy what it keeps.
	out     func(*Draft)
	opened  time.Time
	session *mark
	known   known
	// person is who the login claimed to be at work.
	person string

	names    sqlgraph.Session
	schema   schema
	txn      transaction
	detached detached
	cursors  []*cursor
	running  *running // nil between commands
}

// known is what follows from a proxy.State, worked out once for each.
type known struct {
	state             *proxy.State
	user, program, db string
	reading           sqlsession.State
}

// place is a connection at one moment.
type place struct {
	state  *proxy.State
	status proxy.Status
}

// Connect records a login. failure is nil if it succeeded.
func Connect(conn *proxy.Conn, state *proxy.State, failure *proxy.Error, m *Maker, out func(*Draft)) *Connection {
	c := &Connection{conn: conn, out: out, opened: time.Now(), session: newMark()}
	c.willWait = conn.WillWait
	d := c.newDraft(audit.EventConnect, c.opened, state)
	d.Outcome = audit.OutcomeOK
	c.addLoginAttributes(&d.Record, state, m)
	if failure != nil {
		fail(&d.Record, failure, state.ResultsCharset, m.maskMessage)
		m.maskTried(&d.Record, &d.User, &d.DB)
	}
	detail := map[string]any{"tls": conn.ClientTLS, "backend_tls": conn.BackendTLS}
	for key, value := range map[string]string{"server": conn.ServerVersion, "driver": state.Driver} {
		if value != "" {
			detail[key] = logtext.Name(value)
		}
	}
	d.Detail = marshal(detail)
	c.log(d)
	return c
}

// Disconnect records the end of the connection.
func (c *Connection) Disconnect(state *proxy.State, reason proxy.Reason) {
	now := time.Now()
	c.closeCursors(now)
	d := c.newDraft(audit.EventDisconnect, now, state)
	d.DurationUS = micros(now.Sub(c.opened))
	d.Detail = marshal(map[string]any{"reason": reason})
	c.loseDetached(d)
	c.txn.abandon(d)
	c.log(d)
	c.names.Reset()
}

// IsShaped is sqlgraph.Session.IsShaped for this connection.
func (c *Connection) IsShaped() bool { return c.names.IsShaped() }

func (c *Connection) see(state *proxy.State) *known {
	if state != c.known.state {
		c.known = known{
			state:   state,
			user:    nameText(state.User, state.Charset),
			program: logtext.Name(state.Program),
			db:      nameText(state.Database, state.Charset),
			reading: readingOf(c.conn, state),
		}
	}
	return &c.known
}

func nameText(name, charset string) string { return logtext.Name(sqlcharset.DecodeName(name, charset)) }

// ReadingState says how the server reads a session's text.
func ReadingState(conn *proxy.Conn, state *proxy.State, status proxy.Status) sqlsession.State {
	return withStatus(readingOf(conn, state), conn, status)
}

func (c *Connection) reading(at place) sqlsession.State {
	return withStatus(c.see(at.state).reading, c.conn, at.status)
}

func readingOf(conn *proxy.Conn, state *proxy.State) sqlsession.State {
	version := conn.ServerVersion
	if conn.VersionUnknown {
		version = ""
	}
	s := sqlsession.State{
		DB:      nameText(state.Database, state.Charset),
		Charset: state.Charset,
		Dialect: sqltext.ServerDialect(conn.MariaDB, version, state.SQLMode).WithCharset(state.Charset),
	}
	if state.DatabaseUnknown {
		s.Doubt |= sqlsession.DoubtDB
	}
	if state.Charset == "" || state.CharsetAssumed {
		s.Doubt |= sqlsession.DoubtCharset
	}
	switch {
	case state.Fresh, state.FlagsDoubted:
		s.Doubt |= sqlsession.DoubtMode
	case state.SQLModeKnown:
	case conn.MariaDB:
		s.Doubt |= sqlsession.DoubtGrammar
	default:
		s.Doubt |= sqlsession.DoubtQuotes
	}
	return s
}

// withStatus adds the modes that the status flags give, which are known even when sql_mode is not.
func withStatus(s sqlsession.State, conn *proxy.Conn, status proxy.Status) sqlsession.State {
	s.Dialect.NoBackslashEscapes = status.NoBackslashEscapes()
	s.Dialect.ANSIQuotes = s.Dialect.ANSIQuotes || conn.MariaDB && status.ANSIQuotes()
	return s
}

func (c *Connection) newDraft(event audit.Event, when time.Time, state *proxy.State) *Draft {
	d := new(Draft)
	c.stamp(d, event, when, state)
	return d
}

// stamp fills in who, where and when.
func (c *Connection) stamp(d *Draft, event audit.Event, when time.Time, state *proxy.State) {
	k := c.see(state)
	d.Event = event
	d.Time = when
	d.Conn = uint64(c.conn.ID)
	d.Client = c.conn.Client
	d.Backend = c.conn.Backend
	d.User = k.user
	d.Program = k.program
	d.Person = cmp.Or(d.Person, c.person)
	d.DB = k.db
	d.session = c.session
	if state.DatabaseUnknown {
		markUnknown(&d.Record, "db")
	}
}

var unknownMode = []string{"sql_mode"}

// stampStatement is stamp for a record that has SQL, whose meaning rests on the session's mode.
func (c *Connection) stampStatement(d *Draft, event audit.Event, when time.Time, state *proxy.State) {
	c.stamp(d, event, when, state)
	switch {
	case state.SQLModeKnown:
		d.SQLMode = &state.SQLMode
	case d.Unknown == nil:
		d.Unknown = unknownMode // most records
	case len(d.Unknown) == 1 && d.Unknown[0] == audit.UnknownReach:
		d.Unknown = unknownReachAndMode
	default:
		markUnknown(&d.Record, "sql_mode")
	}
	if state.Charset == "" {
		markUnknown(&d.Record, "charset")
	} else if !sqlcharset.IsUTF8(state.Charset) {
		d.Charset = state.Charset
	}
}

// log sends a draft on its way.
func (c *Connection) log(d *Draft) {
	if d.Excluded && d.txn != nil {
		d.Txn = audit.Self // it gets no number, and an observer must know that it is in one
	}
	if c.conn.Observed && d.Outcome == audit.OutcomeUnknown {
		markUnknown(&d.Record, audit.UnknownGTID)
	}
	if d.txn != nil && !d.Excluded {
		d.txn.used = true
	}
	c.out(d)
}

// micros is never 0, which a record would leave out.
func micros(d time.Duration) int64 { return max(d.Microseconds(), 1) }
