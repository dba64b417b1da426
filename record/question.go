package record

import (
	"sqlgloss/audit"
	"sqlgloss/proxy"
	"sqlgloss/sqlgraph"
	"sqlgloss/sqlgraph/sqlsession"
)

// Question is what the proxy made of a statement of its own, such as ASK. Its texts are UTF-8, and not masked.
type Question struct {
	// Command is one of the audit.Command values, such as audit.CommandAsk.
	Command string
	// Text is the question in English, if there is one.
	Text string
	// SQL was shown to the client or, if Runs is set, goes to the server.
	SQL  string
	Runs bool
	// Guess is SQL that was passed over. It is not recorded, but its secrets are masked in Text.
	Guess string
	// Rows is how many rows the SQL returned or changed.
	Rows *uint64
	// Detail is not masked: it takes numbers and flags, and no user's text.
	Detail map[string]any
}

// question fills the fields of an ask record, and says what masks the text of its error.
func (c *Connection) question(s *statement, q Question, state sqlsession.State) {
	m, known := c.running.Maker, &c.schema
	rec := &s.draft.Record
	state = sqlsession.State{DB: state.DB, Dialect: state.Dialect} // our own SQL is in no doubt
	text := q.Text
	if q.Guess != "" {
		text = m.Read(sqlgraph.Input{Text: q.Guess, State: state}).MaskQuestion(text)
	}
	if q.SQL == "" {
		text = m.Masker().MaskUnanswered(text)
		s.maskError = m.Masker().MaskText
	} else {
		f := m.Read(sqlgraph.Input{Text: q.SQL, State: state, Question: q.Text, Known: known.forMasking()})
		defer f.Release()
		m.Statement(rec, f)
		if q.Runs {
			known.add(rec, f)
			c.look(&s.draft, f)
		}
		s.risks = f.Risks
		text = f.MaskQuestion(text)
		s.maskError = func(message string) string { return f.MaskQuestion(f.MaskError(message)) }
	}
	rec.Command = q.Command
	rec.Question = m.fit(rec, text)
	rec.Detail = marshal(q.Detail)
	if !q.Runs {
		// A search for who touched a table must not find SQL that was only shown.
		rec.Reads = nil
		rec.Writes = nil
		rec.Risks = nil
	}
	if text != q.Text {
		s.maskError = func(string) string { return "the reason is left out: it may quote a masked part of the question" }
	}
}

// StartQuestion is Start for a command that the proxy answers itself, also once the server has
// rejected it. Its text is left out until Answer: only the SQL can show which words are secrets.
func (c *Connection) StartQuestion(cmd *proxy.Command, style Style, command string) {
	if c.running == nil {
		c.open(style)
	}
	c.running.question = true
	c.running.judged = judged{}
	s := c.replaceStatement()
	s.draft.Command = command
	s.maskError = style.Maker.Masker().MaskText
	markUnknown(&s.draft.Record, "question")
	c.addQuestionClaims(&s.draft.Record, cmd)
	c.draftBegin(s, 0, cmd)
}

// Answer says what the command has come to. It may be called again once the SQL has run.
func (c *Connection) Answer(cmd *proxy.Command, q Question) {
	s := c.replaceStatement()
	c.question(s, q, c.reading(place{cmd.State, cmd.Status}))
	c.addQuestionClaims(&s.draft.Record, cmd)
	c.draftBegin(s, 0, cmd)
	s.draft.Rows = q.Rows
	c.running.ruling = Ruling{}
	c.running.matched = nil
	if q.Runs {
		c.judge(s, 0)
		c.running.addRuling(&s.begin, 0)
	}
}

// BeginAgain is Begin for an answer that is about to act. If the command has a begin record
// from before its SQL was known, the new one cites that.
func (c *Connection) BeginAgain() {
	r := c.running
	r.statements[0].begin.begin = r.beginOf(0)
	r.begins = nil
	c.Begin()
}

func (c *Connection) replaceStatement() *statement {
	r := c.running
	clear(r.statements)
	r.statements = r.statements[:0]
	return r.add()
}

func (c *Connection) endQuestion(cmd *proxy.Command, out *proxy.Outcome) {
	s := &c.running.statements[0]
	d := c.ending(s, 0, audit.EventAsk, endTime(cmd, out), cmd.State)
	rows := d.Rows // the reply also has the proxy's own rows
	settle(&d.Record, wholeReply(out), s.maskError)
	d.Rows = rows
	if c.running.stop != nil {
		c.running.addStop(d, 0, out)
	}
	weighRows(&d.Record, s.risks)
	c.txn.afterCommand(d, out.Status)
	c.log(d)
}
