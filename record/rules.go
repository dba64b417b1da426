package record

import (
	"cmp"
	"encoding/json"
	"fmt"
	"hash/maphash"
	"maps"

	"sqlgloss/audit"
	"sqlgloss/internal/logtext"
	"sqlgloss/policy"
	"sqlgloss/proxy"
	"sqlgloss/sqlgraph"
	"sqlgloss/sqlgraph/risk"
	"sqlgloss/sqlgraph/sqlcharset"
)

// Ruling is what the rules make of a command. If they stop one of its statements, none runs.
type Ruling struct {
	policy.Verdict
	// Statement is the index of the one that the verdict is on, and Statements how many there are.
	Statement, Statements int
	// Summary is that statement's headline, masked.
	Summary string
	// AlsoHeld counts the later statements that a rule holds too, and Others has the first few with their numbers.
	AlsoHeld int
	Others   []string
	// Unparsed says that it could not be read in full, whether or not the verdict rests on that.
	Unparsed bool
	// Fingerprint is the same for two commands only if the same rules hold the same statements.
	Fingerprint uint64
}

// Stop says why a command did not go to the server.
type Stop struct {
	Decision audit.Decision
	// Code and Message are those of the client's error. Code is 0 where a person was shown a table instead.
	Code    uint16
	Message string
	// Detail is added to the record's. It is not masked.
	Detail map[string]any
}

// judged is the part of a running command that concerns the rules.
type judged struct {
	ruling Ruling
	// matched has the rules that match, by the index of the statement.
	matched map[int][]string
	stop    *Stop
	// token is set for a command that runs on the client's word.
	token string
	// afterDefiningBlock is set once a statement has defined something that the catalog does not follow.
	afterDefiningBlock bool
}

// Ruling returns the rules' verdict on the command that has been started, or on the answer that is to run.
func (c *Connection) Ruling() *Ruling { return &c.running.ruling }

// Transaction stands for one of a connection's transactions, and can be compared. The zero Transaction is none.
type Transaction struct{ mark *mark }

// Transaction returns the one that is open.
func (c *Connection) Transaction() Transaction { return Transaction{c.txn.mark} }

// Stop says that the command does not go to the server. It may be called again, to say more.
func (c *Connection) Stop(stop Stop) {
	c.running.stop = &stop
	for i := range c.running.statements {
		c.running.statements[i].begin.Decision = stop.Decision
	}
}

// Confirm says that the command goes to the server on the word of a client who gave this token.
func (c *Connection) Confirm(token string) {
	r := c.running
	r.token = token
	for i := range r.statements {
		r.addRuling(&r.statements[i].begin, i)
	}
}

// look finds what the rules need of a statement and its record lacks. The facts must still have their source.
func (c *Connection) look(d *Draft, f *sqlgraph.Facts) {
	r := c.running
	if r.Rules == nil {
		return
	}
	var bound policy.Unmasked
	isCut := false
	if cmd := r.execute; cmd != nil && r.Rules.ReadsEnglish() {
		isCut = cmd.Batch*cmd.Width > len(cmd.Params)
		for _, p := range cmd.Params {
			isCut = isCut || p.Kind == proxy.Unread || p.Size > int64(len(p.Text))
		}
		bound = func(visit func(string)) {
			for _, p := range cmd.Params {
				visit(sqlcharset.Decode(p.Text, cmd.State.Charset))
			}
		}
	}
	d.Inside = r.Rules.Look(&d.Record, f, bound, isCut)
	if r.afterDefiningBlock && f.Use != nil {
		d.Inside = d.Inside.AfterUnseenDefinitions()
	}
	r.afterDefiningBlock = r.afterDefiningBlock || d.Inside.Defines()
}

// judge applies the rules to statement i, whose begin record is complete.
func (c *Connection) judge(s *statement, i int) {
	r := c.running
	if !r.Rules.HasGates() {
		return
	}
	r.ruling.Statements = i + 1
	verdict := r.Rules.Judge(r.forRules(&s.begin), s.begin.Inside)
	if len(verdict.Matched) == 0 {
		return
	}
	if r.matched == nil {
		r.matched = map[int][]string{}
	}
	r.matched[i] = verdict.Matched
	s.begin.Rule = verdict.Matched
	if verdict.Rule == nil {
		return
	}
	r.ruling.Fingerprint = fingerprint(r.ruling.Fingerprint, &s.begin.Record)
	switch {
	case verdict.Outweighs(r.ruling.Verdict):
		r.ruling.Verdict = verdict
		r.ruling.Statement = i
		r.ruling.Unparsed = s.facts != nil && s.facts.Risks.Has(risk.Unanalysed)
		r.ruling.Summary = s.headline()
	case r.ruling.Rule.Then == policy.Confirm:
		r.ruling.AlsoHeld++
		if len(r.ruling.Others) < maxOthers {
			r.ruling.Others = append(r.ruling.Others, fmt.Sprintf("Statement %d: %s", i+1, s.headline()))
		}
	}
}

// maxOthers bounds the statements that one reply tells of.
const maxOthers = 9

// headline words the statement now, so that the client is told what the record says.
func (s *statement) headline() string {
	s.draft.Word(true)
	s.begin.Word(true)
	return cmp.Or(s.draft.Summary, s.draft.Explanation)
}

// forRules gives the record with the English that it may still owe, if the rules read that.
// The draft itself is left for the model.
func (r *running) forRules(d *Draft) *audit.Record {
	if !d.OwesEnglish() || !r.Rules.ReadsEnglish() {
		return &d.Record
	}
	worded := *d
	worded.Word(true)
	return &worded.Record
}

var fingerprintSeed = maphash.MakeSeed()

func fingerprint(earlier uint64, rec *audit.Record) uint64 {
	text := fmt.Sprintf("%d %q %q %q %q", earlier, rec.Rule, rec.Prepared, rec.DB, rec.AllWrites())
	// The command's own text and bound values wait with it. These come from the session, which may change.
	if rec.Prepared != "" {
		text += fmt.Sprint(rec.Params)
	}
	if rec.Command != audit.CommandExecute {
		text += string(rec.Detail)
	}
	return maphash.String(fingerprintSeed, text)
}

// isWanted reports whether a rule matches a statement, so that its record must not be left out.
func isWanted(d *Draft, rules *policy.Rules) bool {
	if len(d.Rule) > 0 || rules == nil {
		return len(d.Rule) > 0
	}
	marked := *d
	if rules.ReadsEnglish() {
		marked.Word(true)
	}
	if marked.Event == audit.EventBegin { // it is journalled if it will match when it succeeds
		marked.Event = audit.EventQuery
		marked.Outcome = audit.OutcomeOK
	}
	rules.Mark(&marked.Record, d.Inside)
	return len(marked.Rule) > 0
}

// addRuling gives the record of statement i what the rules made of it.
func (r *running) addRuling(d *Draft, i int) {
	d.Rule = r.matched[i]
	if r.token != "" && (len(d.Rule) > 0 || !r.question) {
		d.Decision = audit.Confirmed
		addDetail(&d.Record, map[string]any{"token": r.token})
	}
}

const stoppedWithAnother = "not run: a rule stopped another statement of the same query"

// addStop fills in how a statement ended that a rule kept from the server.
func (r *running) addStop(d *Draft, i int, out *proxy.Outcome) {
	d.Decision = r.stop.Decision
	d.Outcome = audit.OutcomeError
	d.Rows = nil
	if i != r.ruling.Statement {
		d.Error = stoppedWithAnother
		return
	}
	d.DurationUS = micros(out.Duration)
	d.ErrorCode = int(r.stop.Code)
	d.Error = logtext.Escape(r.stop.Message)
	addDetail(&d.Record, r.stop.Detail)
}

// endStopped records a command that a rule kept from the server. It has changed nothing that the connection knows.
func (c *Connection) endStopped(cmd *proxy.Command, out *proxy.Outcome) {
	r := c.running
	event := audit.EventCommand
	if cmd.Type == proxy.Query || cmd.Type == proxy.Execute {
		event = audit.EventQuery
	}
	end := func(s *statement, i int) {
		d := s.begin // which has the database and the mode that it would have run in
		d.Event = event
		d.Time = endTime(cmd, out)
		d.begin = r.beginOf(i)
		d.own = nil
		d.Rule = r.matched[i]
		d.Unknown = without(without(d.Unknown, "txn"), audit.UnknownGTID)
		r.addStop(&d, i, out)
		if i == r.ruling.Statement { // counting its rows may have lost the transaction
			c.txn.afterStop(&d, out.Status)
		}
		c.txn.join(&d)
		c.log(&d)
	}
	if !r.streamed {
		for i := range r.statements {
			end(&r.statements[i], i)
		}
		return
	}
	r.script.Seek(sqlgraph.Place{})
	c.foresee(cmd, func(s *statement, i int) {
		end(s, i)
		r.statements = r.statements[:0]
	})
}

func (t *transaction) afterStop(d *Draft, status proxy.Status) {
	if t.isOpen() && !status.InTransaction() {
		t.close(d, audit.TxnImplicitRollback)
	}
}

func addDetail(rec *audit.Record, more map[string]any) {
	if len(more) == 0 {
		return
	}
	var old map[string]json.RawMessage
	_ = json.Unmarshal(rec.Detail, &old) // most have none
	detail := maps.Clone(more)
	for key, value := range old {
		detail[key] = value
	}
	rec.Detail = marshal(detail)
}
