package gateway

import (
	"context"
	"fmt"
	"strings"

	"github.com/go-mysql-org/go-mysql/mysql"

	"sqlgloss/audit"
	"sqlgloss/policy"
	"sqlgloss/proxy"
	"sqlgloss/record"
)

// The errors of the rules. Pools and drivers keep their connection after either, and retry neither.
const (
	deniedCode, deniedState = mysql.ER_SPECIFIC_ACCESS_DENIED_ERROR, "42000"
	heldCode, heldState     = mysql.ER_SIGNAL_EXCEPTION, "45000"
)

// enforce returns the answer to a command that a rule stops, and else nil. confirmed is set if the client
// has just confirmed it: that satisfies the rules that held it, as long as it is still what they held.
func (s *session) enforce(cmd *proxy.Command, confirmed *heldCommand) proxy.Answer {
	ruling := s.records.Ruling()
	if confirmed != nil && (ruling.Rule == nil || confirmed.isSatisfied(ruling)) {
		s.records.Confirm(confirmed.token)
		return nil
	}
	if ruling.Rule == nil {
		return nil
	}
	// The server would have rejected it as SQL, and then it would have been taken for a question.
	if ruling.Unparsed && cmd.Type == proxy.Query && ruling.Statements == 1 && confirmed == nil {
		if answer := s.SyntaxError(cmd); answer != nil {
			return answer
		}
	}
	if ruling.Rule.Then == policy.Deny {
		return s.deny(denial(ruling, ""))
	}
	sql, err := textOf(cmd, s.conn)
	if err != nil {
		return s.deny(denial(ruling, "it needs confirmation, but "+err.Error()))
	}
	return s.hold(cmd, sql, *ruling)
}

func (s *session) deny(stop record.Stop) proxy.Answer {
	s.records.Stop(stop)
	return func(_ context.Context, takeover *proxy.Takeover) error {
		return link{conn: s.conn, takeover: takeover}.failure(stop.Code, deniedState, stop.Message)
	}
}

func denial(ruling *record.Ruling, cause string) record.Stop {
	message := "sqlgloss: denied by rule " + ruling.Rule.Name + remarks(ruling, cause) + ": " + headline(ruling)
	return record.Stop{Decision: audit.Denied, Code: deniedCode, Message: message}
}

// remarks says, in parentheses, what the summary of the statement does not.
func remarks(ruling *record.Ruling, first string) string {
	var all []string
	if first != "" {
		all = append(all, first)
	}
	if ruling.InDoubt {
		all = append(all, "it could not be read in full, and may match")
	}
	if ruling.Rule.Then == policy.Confirm && ruling.AlsoHeld > 0 {
		all = append(all, fmt.Sprintf("%d of its %d statements are held; none was run", ruling.AlsoHeld+1, ruling.Statements))
	} else if ruling.Statements > 1 {
		all = append(all, fmt.Sprintf("statement %d of %d; none was run", ruling.Statement+1, ruling.Statements))
	}
	if len(all) == 0 {
		return ""
	}
	return " (" + strings.Join(all, "; ") + ")"
}

// headline is one line. One token runs all of a batch, so it tells of each statement that is held.
func headline(ruling *record.Ruling) string {
	text := ruling.Summary
	if ruling.Rule.Then == policy.Confirm && ruling.AlsoHeld > 0 {
		text = fmt.Sprintf("Statement %d: %s %s", ruling.Statement+1, text, strings.Join(ruling.Others, " "))
		if untold := ruling.AlsoHeld - len(ruling.Others); untold > 0 {
			text += fmt.Sprintf(" And %d more.", untold)
		}
	}
	return strings.Join(strings.Fields(text), " ")
}

// enforceOnAnswer describes an answer for its record, and replies in its place if a rule stops it.
func (s *session) enforceOnAnswer(cmd *proxy.Command, a *asker, r reply) (stopped bool, err error) {
	// A write is judged when it is proposed, so that nobody is asked to confirm what will be denied.
	if r.Command == audit.CommandPropose && s.settings.Rules.HasGates() {
		meant := record.Question{Command: audit.CommandAsk, Text: r.Text, SQL: r.SQL, Guess: r.Guess, Runs: true}
		if ruling := s.describeAnswer(cmd, meant); ruling.Rule != nil && ruling.Rule.Then == policy.Deny {
			a.proposals = a.proposals[:len(a.proposals)-1]
			return true, s.denyAnswer(a, &ruling)
		}
	}
	ruling := s.describeAnswer(cmd, r.Question)
	switch {
	case ruling.Rule == nil:
		return false, nil
	case ruling.Rule.Then == policy.Deny:
		return true, s.denyAnswer(a, &ruling)
	case r.Command == audit.CommandConfirm:
		s.mu.Lock()
		defer s.mu.Unlock()
		s.records.Confirm(fmt.Sprint(r.Detail["token"]))
		return false, nil
	}
	return true, s.offer(a.link, &ruling, a.keep(r).token, nil)
}

func (s *session) denyAnswer(a *asker, ruling *record.Ruling) error {
	stop := denial(ruling, "")
	s.stop(stop)
	return a.failure(stop.Code, deniedState, stop.Message)
}

// stop is for an Answer, which runs beside the proxy's calls.
func (s *session) stop(stop record.Stop) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.records.Stop(stop)
}
