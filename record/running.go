package record

import (
	"iter"
	"slices"
	"sync"
	"time"

	"sqlgloss/audit"
	"sqlgloss/proxy"
	"sqlgloss/proxy/wire"
	"sqlgloss/sqlgraph"
	"sqlgloss/sqlgraph/risk"
)

// running is a command between its reading and its end.
type running struct {
	Style
	key uint64
	// statements have begin records for drafts, until they end.
	statements []statement
	// begins has a mark for each statement, once their begin records are on their way.
	begins []*mark

	script sqlgraph.Script
	// streamed is set for a batch that was too long to keep. It is read again at its end.
	streamed bool
	// owed counts the statements that leave their English to the log.
	owed int
	// question is set where the proxy answers the command itself.
	question   bool
	attributes []wire.Attribute
	// execute is the command, if it has bound values.
	execute *proxy.Command

	judged
}

// statement is one statement of a command, read.
type statement struct {
	facts *sqlgraph.Facts
	place sqlgraph.Place
	reach *reach
	// draft has only what the statement says of itself.
	draft Draft
	// begin is draft as a begin record.
	begin Draft
	// maskError masks the error that the statement may draw.
	maskError func(string) string
	// risks are those of an answer's SQL, which has no facts here.
	risks risk.Set
}

// An idle connection holds none of this memory.
var spareCommands = sync.Pool{New: func() any { return new(running) }}

// statementBits is the room for a statement's index in its key. A command has under 64 MiB.
const statementBits = 26

func (r *running) keyOf(i int) uint64 { return r.key<<statementBits | uint64(i) }

func (r *running) beginOf(i int) *mark {
	if i < len(r.begins) {
		return r.begins[i]
	}
	return nil
}

func (r *running) excludes(d *Draft) bool {
	return r.Excludes != nil && r.Excludes(&d.Record) && !isWanted(d, r.Rules)
}

func (r *running) add() *statement {
	r.statements = append(r.statements, statement{})
	return &r.statements[len(r.statements)-1]
}

func (c *Connection) open(style Style) *running {
	r := spareCommands.Get().(*running)
	r.Style = style
	r.key = lastKey.Add(1)
	c.running = r
	c.schema.open(style)
	return r
}

func (c *Connection) close() {
	const keptStatements = 4
	r := c.running
	c.running = nil
	if cap(r.statements) <= keptStatements {
		clear(r.statements)
		*r = running{statements: r.statements[:0]}
		spareCommands.Put(r)
	}
}

// Start reads a command before the server sees it, and tells the proxy what it does to the session.
func (c *Connection) Start(cmd *proxy.Command, style Style) {
	r := c.open(style)
	r.attributes = cmd.Attributes
	switch cmd.Type {
	case proxy.Query:
		c.startScript(cmd)
	case proxy.Prepare, proxy.Fetch: // they run nothing new
	case proxy.Execute:
		s := r.add()
		r.execute = cmd
		c.readPrepared(s, cmd)
		cmd.AddChange(0, s.facts.Change)
		cmd.WantsColumns = wantsColumns(s.facts, s.reach, cmd.Start)
		c.draftBegin(s, 0, cmd)
		c.judge(s, 0)
	default:
		s := r.add()
		c.describeCommand(&s.draft.Record, cmd)
		s.begin = s.draft
		s.begin.statement = r.keyOf(0)
		c.stamp(&s.begin, audit.EventBegin, cmd.Start, cmd.State)
		c.txn.join(&s.begin)
		c.judge(s, 0)
	}
}

// A command may leave the English of this many statements to the log, each up to this size.
// Past that its own client does the work, by the rules.
const (
	maxOwed      = 16
	maxOwedBytes = 16 << 10
)

// describe fills in what a statement says of itself, and frees its tokens.
func (c *Connection) describe(s *statement, f *sqlgraph.Facts) {
	r, d := c.running, &s.draft
	s.facts = f
	r.Maker.describe(&d.Record, f)
	s.reach = c.schema.add(&d.Record, f)
	if len(r.attributes) > 0 {
		c.addQueryAttributes(&d.Record)
	}
	c.look(d, f)
	if !f.HasSource() {
		return
	}
	defer f.Release()
	if s.reach != nil {
		f.UseKeys(s.reach.keys)
	}
	explainer := r.Maker.Explainer
	if known, ok := explainer.Known(f); ok {
		r.Maker.word(&d.Record, known)
		return
	}
	c.willWait()
	if r.Hurry || r.owed == maxOwed || d.Cut || max(f.Bytes, len(f.Prepared)) > maxOwedBytes {
		r.Maker.word(&d.Record, explainer.Hurry(f))
	} else {
		r.owed++
		d.unworded = f.Keep()
		d.maker = r.Maker
	}
}

func (c *Connection) draftBegin(s *statement, i int, cmd *proxy.Command) {
	s.begin = s.draft
	s.begin.statement = c.running.keyOf(i)
	c.stampStatement(&s.begin, audit.EventBegin, cmd.Start, cmd.State)
	if c.conn.Observed {
		markUnknown(&s.begin.Record, audit.UnknownGTID)
	}
	if i == 0 {
		c.txn.join(&s.begin)
	}
}

// getsBegin is false for a statement that a rule leaves out, unless it is in doubt.
func (r *running) getsBegin(s *statement) bool {
	return r.question || s.facts != nil && s.facts.Doubts.Has(sqlgraph.DoubtTables) || !r.excludes(&s.begin)
}

// Pending yields a begin record for each statement of the command that has no record yet.
func (c *Connection) Pending() iter.Seq[*Draft] {
	return func(yield func(*Draft) bool) {
		r := c.running
		if r.begins != nil {
			return
		}
		for i := range r.statements {
			if s := &r.statements[i]; r.getsBegin(s) && !yield(&s.begin) {
				return
			}
		}
	}
}

// HasBegun reports whether the command's begin records are on their way.
func (c *Connection) HasBegun() bool { return c.running != nil && c.running.begins != nil }

// Begin logs the begin records of the command, if there is one that has none yet.
func (c *Connection) Begin() {
	if r := c.running; r != nil && r.begins == nil {
		for i := range r.statements {
			c.logBegin(&r.statements[i])
		}
	}
}

func (c *Connection) logBegin(s *statement) {
	r := c.running
	if r.getsBegin(s) {
		s.begin.own = new(mark)
		c.log(&s.begin)
	}
	r.begins = append(r.begins, s.begin.own)
}

// End records how the command ended.
func (c *Connection) End(cmd *proxy.Command, out *proxy.Outcome) {
	switch {
	case c.running.question:
		c.endQuestion(cmd, out)
	case c.running.stop != nil:
		c.endStopped(cmd, out)
	case cmd.Type == proxy.Query:
		c.endScript(cmd, out)
	case cmd.Type == proxy.Execute:
		c.endExecute(cmd, out)
	case cmd.Type == proxy.Prepare:
		c.endPrepare(cmd, out)
	case cmd.Type == proxy.Fetch && c.fetched(cmd, out):
	default:
		c.endCommand(cmd, out)
	}
	c.close()
}

// ending turns the draft of statement i into the record of its end.
func (c *Connection) ending(s *statement, i int, event audit.Event, when time.Time, state *proxy.State) *Draft {
	d := &s.draft
	d.statement = c.running.keyOf(i)
	d.begin = c.running.beginOf(i)
	c.stampStatement(d, event, when, state)
	c.running.addRuling(d, i)
	return d
}

func endTime(cmd *proxy.Command, out *proxy.Outcome) time.Time { return cmd.Start.Add(out.Duration) }

// follow lets the connection learn from a statement. A refused one never reached the server, and teaches nothing.
func (c *Connection) follow(s *statement, own reply, out *proxy.Outcome) {
	d, f := &s.draft, s.facts
	if out.Answered {
		c.txn.join(d)
		return
	}
	if ended := c.txn.before(f, own); ended != "" {
		end := transactionDraft(d)
		c.txn.close(end, ended)
		if end.txn.isUsed() {
			c.log(end)
		}
	}
	c.txn.after(d, f, own)
	if f.Control.XID != "" && d.Outcome == audit.OutcomeOK {
		c.followXA(d, f)
	}
	if f.ShowsPlan {
		d.Rows = nil // they are the plan's, and the server does not say how many it changed
	}
	if own.last() == nil || !own.last().Cursor { // whose rows are still to come
		weighRows(&d.Record, f.Risks)
	}
	if mayRedefine(f, s.reach) {
		c.willWait()
	}
	c.schema.learn(&d.Record, f, s.reach)
	c.schema.followWrites(d, s.reach)
	if len(out.Columns) > 0 && s.reach != nil {
		c.schema.seeColumns(&d.Record, f, out.Columns, own.charset)
	}
	c.names.Follow(f, d.Outcome == audit.OutcomeOK)
}

// finish logs a record that has its outcome, unless a rule leaves it out.
func (c *Connection) finish(d *Draft, doubts sqlgraph.Doubt) {
	mayExclude := d.Outcome == audit.OutcomeOK && d.begin == nil && !doubts.Has(sqlgraph.DoubtTables)
	d.Excluded = mayExclude && c.running.excludes(d)
	c.log(d)
	if d.Excluded && d.TxnEnd != "" && d.txn.isUsed() {
		end := transactionDraft(d)
		end.txn = d.txn
		end.TxnEnd = d.TxnEnd
		if slices.Contains(d.Unknown, "txn_end") {
			markUnknown(&end.Record, "txn_end")
		}
		c.log(end)
	}
}
