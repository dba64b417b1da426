package record

import (
	"time"

	"sqlgloss/audit"
	"sqlgloss/explain"
	"sqlgloss/proxy"
	"sqlgloss/sqlgraph"
	"sqlgloss/sqlgraph/sqlkind"
	"sqlgloss/sqlgraph/sqlsession"
)

// maxKeptBytes bounds the drafts that a command keeps while it runs. A longer batch logs
// a begin record for each statement as it is read, and so holds one at a time.
const maxKeptBytes = 4 << 20

const notRun = "not run: an earlier statement of the same query failed"

// startScript reads a text query.
func (c *Connection) startScript(cmd *proxy.Command) {
	r := c.running
	r.script = r.Maker.Script(cmd.SQL, cmd.Cut)
	r.script.Known = c.schema.forMasking()
	r.script.WillWait = c.willWait
	kept := 0
	c.foresee(cmd, func(s *statement, i int) {
		c.judge(s, i)
		cmd.AddChange(i, s.facts.Change)
		cmd.WantsColumns = i == 0 && r.script.Done() && wantsColumns(s.facts, s.reach, cmd.Start)
		kept += s.draft.Size()
		if r.streamed {
			c.logBegin(s)
		} else if kept > maxKeptBytes && !r.script.Done() {
			c.Begin()
			r.streamed = true
		}
		if r.streamed {
			r.statements = r.statements[:0]
		}
	})
	if r.streamed {
		r.statements = nil
	}
}

// foresee reads each statement of a text query as the server will if those before it succeed.
func (c *Connection) foresee(cmd *proxy.Command, visit func(s *statement, i int)) {
	r := c.running
	first := c.reading(place{cmd.State, cmd.Status})
	state, names := first, &c.names
	for i := 0; !r.script.Done(); i++ {
		s := r.add()
		s.place = r.script.Place()
		f := r.script.Next(state, names)
		c.describe(s, f)
		c.draftBegin(s, i, cmd)
		if i > 0 {
			lookAhead(&s.begin, first, state)
		}
		if !r.script.Done() {
			c.schema.isBehind = c.schema.isBehind || mayRedefine(f, s.reach)
			c.schema.foresee(f.Definitions)
			if i == 0 {
				names = names.Lookahead()
			}
			names.Follow(f, true)
			state = state.After(f.Change)
		}
		visit(s, i)
	}
	c.schema.forecast = nil
}

// lookAhead amends the begin record of a later statement, which those before it may yet affect.
func lookAhead(d *Draft, first, state sqlsession.State) {
	markUnknown(&d.Record, "txn")
	d.DB = state.DB
	if state.Doubt.Has(sqlsession.DoubtDB) {
		markUnknown(&d.Record, "db")
	}
	if state.Dialect != first.Dialect || state.Doubt != first.Doubt {
		d.SQLMode = nil
		markUnknown(&d.Record, "sql_mode")
	}
	if state.Charset != first.Charset {
		d.Charset = ""
		markUnknown(&d.Record, "charset")
	}
}

var unreadBatch = explain.Explanation{
	Text: "Sends several statements. The server cannot read the first, so none of them runs.",
	By:   explain.ByRules, Coverage: explain.Partial,
}

// endScript gives each statement of a text query its own results and its own record.
func (c *Connection) endScript(cmd *proxy.Command, out *proxy.Outcome) {
	at, rest := place{cmd.State, cmd.Status}, wholeReply(out)
	// After a definition, the catalog can say more of the statements that follow.
	source := rereader{c: c, rereads: c.running.streamed || c.schema.isBehind}
	c.schema.isBehind = false
	if source.rereads {
		c.running.script.Seek(sqlgraph.Place{})
	}
	var elapsed time.Duration
	stopped := false
	for i, isLast := 0, false; !isLast; i++ {
		// The server's complaint may quote any later text, so that is masked with it as one.
		asOne := len(rest.results) == 1 && isSyntaxError(rest.failure()) && len(c.running.begins) <= 1
		var s *statement
		s, isLast = source.statement(i, c.reading(at), asOne, stopped)
		f := s.facts
		d := c.ending(s, i, audit.EventQuery, endTime(cmd, out), at.state)
		if stopped {
			d.Outcome = audit.OutcomeError
			d.Error = notRun
			c.log(d)
			continue
		}

		if asOne && f.IsSeveral {
			d.unworded = nil
			c.running.Maker.word(&d.Record, unreadBatch)
		}
		runsCode := f.Kind.Has(sqlkind.RunsCode)
		own := rest.take(isLast, runsCode)
		if len(own.results) > 1 && !runsCode && f.Kind != sqlkind.Execute {
			// The server found more statements, in a way that no reading foresaw.
			f.Misread()
			admitDoubts(&d.Record, f.Doubts)
		}
		last := own.last()
		if last != nil && !isLast {
			d.Time = cmd.Start.Add(last.Elapsed)
			own.duration = last.Elapsed
		}
		own.duration -= elapsed
		elapsed += own.duration
		if !isLast && isSyntaxError(own.failure()) {
			settle(&d.Record, own, cutQuotation)
		} else {
			settle(&d.Record, own, f.MaskError)
		}
		c.follow(s, own, out)
		c.finish(d, f.Doubts)
		if last != nil && last.State != nil {
			at = place{last.State, last.Status}
		}
		stopped = own.failure() != nil
		c.schema.isBehind = stopped || own.unknown // the rest was written for definitions that may not be in force
	}
}

// rereader hands out the statements of a text query that has ended. They are those that were
// read at its start, unless the server then showed another state than was foreseen.
type rereader struct {
	c       *Connection
	rereads bool
	reread  *statement
}

func (r *rereader) statement(i int, state sqlsession.State, asOne, neverRan bool) (s *statement, isLast bool) {
	running := r.c.running
	if !r.rereads {
		s, isLast = &running.statements[i], i == len(running.statements)-1
		if neverRan || s.facts.HoldsIn(state) && (isLast || !asOne) {
			return s, isLast
		}
		r.rereads = true
		running.script.Seek(s.place)
	}
	if r.reread == nil {
		r.reread = new(statement)
	}
	*r.reread = statement{}
	if asOne {
		r.c.describe(r.reread, running.script.Rest(state, &r.c.names))
	} else {
		r.c.describe(r.reread, running.script.Next(state, &r.c.names))
	}
	return r.reread, running.script.Done()
}
