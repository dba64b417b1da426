package gateway

import (
	"context"
	"errors"
	"runtime/debug"

	"sqlgloss/audit"
	"sqlgloss/nl2sql"
	"sqlgloss/proxy"
	"sqlgloss/record"
)

// reply is the whole answer to one of the proxy's own statements, before anything has been
// done or sent. It has exactly one of refusal, table and act.
type reply struct {
	// Question is what the record says.
	record.Question
	answer  *nl2sql.Answer // of a question, once it is translated
	page    *proxy.Page    // of a LIMIT after the question
	remarks []string       // for the asker, on how the question was read
	refusal error
	table   *proxy.Table
	// act has an effect, and replies to the client. It may add to the record what it did.
	act func(context.Context, *record.Question) error
}

func (r reply) refused(err error) reply {
	r.refusal = err
	return r
}

func (r reply) showing(table *proxy.Table) reply {
	r.table = table
	return r
}

func refuse(reason string) error { return &nl2sql.Refusal{Reason: reason} }

// answerOwn returns the answer to a command that runs one of the proxy's statements, and else nil.
func (s *session) answerOwn(cmd *proxy.Command) proxy.Answer {
	switch {
	case cmd.Type == proxy.Execute && cmd.Statement != nil && cmd.Statement.StandIn != "":
		return s.executeOwn(cmd)
	case cmd.Type == proxy.Prepare:
		s.standIn(cmd)
	case s.settings.Asker == nil:
	case cmd.Type == proxy.Query:
		if own, ok := s.ownStatement(cmd); ok {
			return s.takeOver(cmd, own)
		}
	}
	return nil
}

// takeOver answers a statement in the server's place. Whatever comes of it, it gets one ask record.
func (s *session) takeOver(cmd *proxy.Command, own ownStatement) proxy.Answer {
	s.records.StartQuestion(cmd, s.style(), own.command)
	person := s.records.Person()
	return func(ctx context.Context, takeover *proxy.Takeover) (err error) {
		defer s.contain(&err)
		a := &asker{
			Asker:        s.settings.Asker,
			conversation: &s.asking,
			link:         link{s.conn, takeover, s.records.IsShaped()},
			maker:        s.settings.style.Maker,
			person:       person,
		}
		return a.forClient(s.carryOut(ctx, cmd, a, a.reply(ctx, own)))
	}
}

// contain, deferred, keeps a panic in an answer from the connection.
func (s *session) contain(err *error) {
	if cause := recover(); cause != nil {
		s.gateway.fault(cause, debug.Stack())
		*err = errors.New("an internal error stopped the answer")
	}
}

func (s *session) carryOut(ctx context.Context, cmd *proxy.Command, a *asker, r reply) error {
	if stopped, err := s.enforceOnAnswer(cmd, a, r); stopped {
		return err
	}
	switch {
	case r.refusal != nil:
		return r.refusal
	case r.table != nil:
		return a.takeover.Send(r.table)
	}
	if refusal := s.secureAnswer(); refusal != nil {
		r.Runs = false
		s.describeAnswer(cmd, r.Question)
		return refusal
	}
	err := r.act(ctx, &r.Question)
	s.describeAnswer(cmd, r.Question)
	return err
}

// describeAnswer gives the record what the command has come to, and returns what the rules make of that.
func (s *session) describeAnswer(cmd *proxy.Command, q record.Question) record.Ruling {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.records.Answer(cmd, q)
	return *s.records.Ruling()
}

func (s *session) secureAnswer() *proxy.Error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.records.HasBegun() {
		s.records.BeginAgain()
	}
	return s.secure()
}

// reply works out the answer to a statement. It reads from the server, but changes and sends nothing.
func (a *asker) reply(ctx context.Context, own ownStatement) reply {
	r := reply{Question: record.Question{Command: own.command, Detail: map[string]any{}}}
	if own.refusal != nil {
		return r.refused(own.refusal)
	}
	switch own.command {
	case audit.CommandShowEnglish:
		return a.showEnglish(r, own)
	case audit.CommandConfirm:
		return a.confirm(r, own.text)
	case audit.CommandTeach:
		return a.teach(r, own)
	case audit.CommandShowTaught:
		return a.showTaught(ctx, r, own.text)
	}
	own.text, r.page = cutLimit(own.text, a.Dialect())
	question, err := own.question(a.Dialect())
	if err != nil {
		return r.refused(err) // with no text: it may hold other statements, and their secrets
	}
	r.Text = cutQuestion(question)
	if own.command == audit.CommandUnteach {
		return a.unteach(r, question)
	}
	return a.ask(ctx, r, question)
}
