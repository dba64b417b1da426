package gateway

import (
	"runtime/debug"
	"strings"
	"sync"

	"github.com/go-mysql-org/go-mysql/mysql"

	"sqlgloss/audit"
	"sqlgloss/proxy"
	"sqlgloss/record"
	"sqlgloss/sqlgraph/sqltext"
)

// session is a proxy.Session. It runs while its client waits.
type session struct {
	gateway *Gateway
	conn    *proxy.Conn
	share   share
	asking  conversation

	// mu is needed only beside an Answer, which runs while the proxy may call Slow.
	mu      sync.Mutex
	records *record.Connection
	// settings are those of the command in progress. They are nil for one that
	// was turned away, and gets no record because the log cannot take it.
	settings *settings
	// pending has the journal's entries for the statements that have no record yet.
	pending []audit.Ticket
}

// Connect implements proxy.Handler.
func (g *Gateway) Connect(conn *proxy.Conn, state *proxy.State) (proxy.Session, *proxy.Error) {
	current := g.settings.Load()
	if err := g.admit(current); err != nil {
		return nil, err
	}
	s := &session{gateway: g, conn: conn, share: share{willWait: conn.WillWait}}
	s.records = record.Connect(conn, state, nil, current.style.Maker, s.send)
	return s, nil
}

// LoginFailed implements proxy.Handler.
func (g *Gateway) LoginFailed(conn *proxy.Conn, state *proxy.State, cause *proxy.Error) {
	if cause.Code == mysql.ER_ERROR_ON_WRITE && g.LogErr() != nil {
		return // turned away by Connect, and counted in the gap
	}
	if state == nil {
		state = &proxy.State{}
	}
	// It has no share: a flood of failed logins waits for room.
	s := &session{gateway: g, share: share{queued: ownBytes}}
	record.Connect(conn, state, cause, g.settings.Load().style.Maker, s.send)
}

// send takes a draft from the record.Connection.
func (s *session) send(d *record.Draft) {
	var ticket audit.Ticket
	if !d.Excluded {
		ticket, _ = s.gateway.keep(d.Entry()) // without one it still reaches the log, and has a begin record
	}
	s.gateway.queue.push(d, ticket, &s.share)
}

func (s *session) style() record.Style {
	style := s.settings.style
	style.Hurry = s.gateway.behind.Load()
	return style
}

func (s *session) Before(cmd *proxy.Command) proxy.Answer {
	current := s.gateway.settings.Load()
	// A client that is refused everything else must still be able to free its locks.
	if current.Strict || !isRollback(cmd) {
		if err := s.gateway.admit(current); err != nil {
			return proxy.Refuse(err)
		}
	}
	s.settings = current
	warnings := s.asking.takeWarnings(cmd)
	confirmed, answer := s.takeConfirmed(cmd)
	if answer == nil && confirmed == nil {
		answer = s.answerOwn(cmd)
	}
	if answer != nil {
		return answer
	}
	s.records.Start(cmd, s.style())
	if answer := s.enforce(cmd, confirmed); answer != nil {
		return answer
	}
	if err := s.secure(); err != nil {
		return proxy.Refuse(err)
	}
	if warnings != nil {
		return s.showWarnings(warnings)
	}
	return nil
}

func isRollback(cmd *proxy.Command) bool {
	if cmd.Type != proxy.Query || !cmd.Status.InTransaction() {
		return false
	}
	rest, ok := sqltext.CutOpening(cmd.SQL, sqltext.Dialect{}, "ROLLBACK")
	return ok && strings.Trim(rest, "; \r\n") == ""
}

// secure sees to it that the command's statements will have records whatever happens to
// the process, or in strict mode to the machine. After an error they must not be run.
func (s *session) secure() *proxy.Error {
	strict := s.settings.Strict
	if !strict && s.journal() {
		return nil
	}
	s.begin()
	if !s.records.HasBegun() {
		return nil // it runs nothing new
	}
	s.conn.WillWait()
	if err := s.gateway.sync(); err != nil && (strict || !s.settings.ServeOnFailure) {
		return s.gateway.refusal(err)
	}
	return nil
}

// journal keeps the statements that have no record yet, and reports whether it could.
func (s *session) journal() bool {
	for d := range s.records.Pending() {
		entry := d.Entry()
		entry.Pending = true
		ticket, ok := s.gateway.keep(entry)
		if !ok {
			return false
		}
		s.pending = append(s.pending, ticket)
	}
	return !s.gateway.journalFailing.Load() || !s.records.HasBegun()
}

// begin gives the command its begin records, which take the place of the pending entries.
func (s *session) begin() {
	s.records.Begin()
	s.releasePending()
}

func (s *session) releasePending() {
	const keptTickets = 4
	for _, ticket := range s.pending {
		ticket.Done(0)
	}
	s.pending = s.pending[:0]
	if cap(s.pending) > keptTickets {
		s.pending = nil
	}
}

func (s *session) Slow(*proxy.Command) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.begin()
}

func (s *session) SyntaxError(cmd *proxy.Command) proxy.Answer {
	if s.settings == nil || s.settings.Asker == nil {
		return nil
	}
	if own, ok := s.bareEnglish(cmd, true); ok {
		return s.takeOver(cmd, own)
	}
	return nil
}

func (s *session) After(cmd *proxy.Command, out *proxy.Outcome) {
	if s.settings == nil {
		return
	}
	defer func() {
		if cause := recover(); cause != nil {
			s.gateway.fault(cause, debug.Stack())
			s.records.Begin() // so that the statement is not lost with its outcome
		}
		s.releasePending()
		s.settings = nil
	}()
	s.records.End(cmd, out)
	if cmd.Type == proxy.ChangeUser || cmd.Type == proxy.Reset {
		s.asking = conversation{}
	}
}

func (s *session) Disconnect(state *proxy.State, _ proxy.Status, reason proxy.Reason) {
	s.records.Disconnect(state, reason)
}
