package gateway

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	"sqlgloss/audit"
	"sqlgloss/catalog/dbconn"
	"sqlgloss/policy"
	"sqlgloss/proxy"
	"sqlgloss/record"
	"sqlgloss/sqlgraph/sqlsession"
)

// maxHeldBytes bounds the texts that wait on one connection. The oldest makes room.
const maxHeldBytes = 256 << 10

// heldCommand is one that a rule holds until CONFIRM. Its text then takes the place of that statement, and goes the
// way of any query: it is read, judged, journalled and relayed. So a batch, a CALL and LOAD DATA need nothing more.
type heldCommand struct {
	token string
	// sql is as the client sent it, with any bound values written in.
	sql string
	// meant is the state in which the text was read.
	meant       sqlsession.State
	fingerprint uint64
	expires     time.Time
	// transaction is the one that it was sent in, if any. Outside that it could not be rolled back with the rest.
	transaction record.Transaction
}

// isSatisfied reports whether confirming the command answers the ruling. It does not if an
// EXECUTE has come to mean something else, or if another rule has come to match.
func (h *heldCommand) isSatisfied(ruling *record.Ruling) bool {
	return ruling.Rule.Then == policy.Confirm && ruling.Fingerprint == h.fingerprint
}

// meaningIn is the part of a session's state that gives a text its meaning.
func meaningIn(conn *proxy.Conn, state *proxy.State, status proxy.Status) sqlsession.State {
	meaning := record.ReadingState(conn, state, status)
	meaning.Doubt &= sqlsession.DoubtDB // the others lift as the server reports more
	return meaning
}

func (c *conversation) find(text string) int {
	token := tokenIn(text)
	return slices.IndexFunc(c.held, func(h heldCommand) bool { return h.token == token })
}

func (c *conversation) add(h heldCommand) {
	c.held = append(c.held, h)
	size := 0
	for i, h := range slices.Backward(c.held) {
		size += len(h.sql)
		if size > maxHeldBytes || len(c.held)-i > maxProposals {
			c.held = slices.Delete(c.held, 0, i+1)
			return
		}
	}
}

// takesConfirm reports whether CONFIRM is the proxy's statement, even if questions are off.
func (s *session) takesConfirm() bool { return s.settings.Rules.Confirms() || len(s.asking.held) > 0 }

// takeConfirmed puts the text that waits for a token in the place of its CONFIRM. It returns an
// answer for a CONFIRM that fails, and nothing for a command that is none of its business.
func (s *session) takeConfirmed(cmd *proxy.Command) (*heldCommand, proxy.Answer) {
	if cmd.Type != proxy.Query || !s.takesConfirm() || len(cmd.SQL) > maxPreparedOwn {
		return nil, nil
	}
	command, rest := ownCommand(cmd.SQL)
	if command != audit.CommandConfirm {
		return nil, nil
	}
	own := ownStatement{command: command, text: rest}
	i := s.asking.find(rest)
	if i < 0 {
		return nil, s.takeOver(cmd, own) // it may be a question's
	}
	held := s.asking.held[i]
	s.asking.held = slices.Delete(s.asking.held, i, i+1)
	switch {
	case cmd.Start.After(held.expires):
		own.refusal = refuse("the token has expired: send the statement again")
	case held.meant != meaningIn(s.conn, cmd.State, cmd.Status):
		own.refusal = refuse("the database, character set or sql_mode has changed since the statement was read: " +
			"send it again")
	case held.transaction != (record.Transaction{}) && held.transaction != s.records.Transaction():
		own.refusal = refuse("the transaction that the statement was sent in has ended: send it again")
	default:
		cmd.Replace(held.sql)
		return &held, nil
	}
	return nil, s.takeOver(cmd, own)
}

// hold keeps a command's text, and returns the answer that asks for confirmation.
func (s *session) hold(cmd *proxy.Command, sql string, ruling record.Ruling) proxy.Answer {
	held := heldCommand{
		token: newToken(), sql: strings.Clone(sql), meant: meaningIn(s.conn, cmd.State, cmd.Status),
		fingerprint: ruling.Fingerprint, expires: cmd.Start.Add(proposalLife), transaction: s.records.Transaction(),
	}
	s.asking.add(held)
	s.records.Stop(holding(&ruling, held.token, nil)) // in case the connection ends while the rows are counted
	isCountable := ruling.Statements == 1 && !ruling.Unparsed && !s.records.IsShaped()
	return func(ctx context.Context, takeover *proxy.Takeover) (err error) {
		defer s.contain(&err)
		l := link{conn: s.conn, takeover: takeover}
		var rows *uint64
		if isCountable {
			rows, err = countRows(ctx, l, held.sql)
		}
		if failure, ok := errors.AsType[*dbconn.ServerError](err); ok {
			s.stop(record.Stop{Decision: audit.Held, Code: failure.Code, Message: failure.Message})
		}
		if err != nil {
			return l.forClient(err)
		}
		return s.offer(l, &ruling, held.token, rows)
	}
}

// holding puts the token before the summary, which a client may cut.
func holding(ruling *record.Ruling, token string, rows *uint64) record.Stop {
	stop := record.Stop{Decision: audit.Held, Code: heldCode, Detail: map[string]any{"token": token}}
	touches := ""
	if rows != nil {
		stop.Detail["would_touch"] = *rows
		touches = "it would touch " + strconv.FormatUint(*rows, 10) + " rows"
		if *rows == 1 {
			touches = "it would touch 1 row"
		}
	}
	stop.Message = "sqlgloss: held by rule " + ruling.Rule.Name + " until you send CONFIRM " + token +
		" on this connection" + remarks(ruling, touches) + ": " + headline(ruling)
	return stop
}

// offer shows a person what waits. A program gets an error, since it would take any result for success.
func (s *session) offer(l link, ruling *record.Ruling, token string, rows *uint64) error {
	stop := holding(ruling, token, rows)
	if !atPrompt(s.conn, l.takeover.State()) {
		s.stop(stop)
		return l.failure(stop.Code, heldState, stop.Message)
	}
	stop.Code = 0
	s.stop(stop)
	count := "not counted"
	if rows != nil {
		count = strconv.FormatUint(*rows, 10)
	}
	row := []string{ruling.Rule.Name, headline(ruling) + remarks(ruling, ""), count, "CONFIRM " + token}
	return l.takeover.Send(l.table([]string{"held_by_rule", "english", "rows", "confirm"}, row))
}
