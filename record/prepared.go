package record

import (
	"fmt"
	"slices"

	"sqlgloss/audit"
	"sqlgloss/explain"
	"sqlgloss/proxy"
	"sqlgloss/sqlgraph"
	"sqlgloss/sqlgraph/sqltext"
)

// readPrepared describes a Prepare or an Execute. Its text means what it meant when it was prepared.
func (c *Connection) readPrepared(s *statement, cmd *proxy.Command) {
	m := c.running.Maker
	s.draft.Command = audit.CommandExecute
	s.draft.Cut = cmd.Cut
	p := cmd.Statement
	if p == nil { // the server refuses an id that it never issued
		c.describe(s, m.Unread(0))
		return
	}
	state := c.reading(place{p.State, p.Status}).RunIn(c.reading(place{cmd.State, cmd.Status}))
	in := sqlgraph.Input{Text: p.SQL, State: state, Cut: p.Cut, Session: &c.names, WillWait: c.willWait}
	in.Known = c.schema.forMasking()
	values := make([]sqltext.Value, len(cmd.Params))
	for i, param := range cmd.Params {
		values[i] = m.boundValue(param, cmd.State.Charset)
		if param.Kind == proxy.Unread {
			markUnknown(&s.draft.Record, "params")
		}
	}
	if cmd.Batch > 1 {
		c.willWait()
		c.readBulk(s, cmd, in, values)
		return
	}
	in.Params = values
	f := m.Read(in)
	params := f.Params
	if f.Prepared == "" {
		f.Params = nil // they are added below, with their sizes
	}
	c.describe(s, f)
	if f.Prepared == "" {
		m.addParams(&s.draft.Record, params, cmd.Params)
	}
}

// maxBulkWork bounds the bytes that are read for the rows of one bulk execute.
const maxBulkWork = 16 << 20

// readBulk describes MariaDB's run of a statement for many rows of values. The English has
// no row's values, since it must be true of all.
func (c *Connection) readBulk(s *statement, cmd *proxy.Command, in sqlgraph.Input, values []sqltext.Value) {
	m, rec := c.running.Maker, &s.draft.Record
	f := m.Read(in)
	var rows []*sqlgraph.Facts
	var params []sqltext.Value
	for row := range slices.Chunk(values, max(cmd.Width, 1)) {
		if len(rows)*len(in.Text) > maxBulkWork {
			break
		}
		in.Params = row
		bound := m.Read(in)
		bound.Release()
		rows = append(rows, bound)
		params = append(params, bound.Params...)
		f.Risks |= bound.Risks
	}
	c.describe(s, f)
	s.draft.Word(true)
	m.addParams(rec, params, cmd.Params)
	rec.Detail = marshal(map[string]any{"batch": cmd.Batch})
	rec.AddedByRules = ""
	repeats := fmt.Sprintf("It runs once for each of %d rows of values.", cmd.Batch)
	if len(rows) < cmd.Batch {
		repeats += fmt.Sprintf(" The record has those of the first %d.", len(rows))
		rec.Cut = true
	}
	english := explain.Explanation{Text: rec.Explanation, Summary: rec.Summary}
	english.Extend(repeats, fmt.Sprintf("first of %d runs", cmd.Batch))
	rec.Explanation = english.Text
	rec.Summary = english.Summary
	rec.ExplainedBy = english.By
	s.maskError = func(message string) string {
		if len(rows) < cmd.Batch {
			return cutQuotation(message) // it may be of a row that was not masked
		}
		for _, row := range rows {
			message = row.MaskError(message)
		}
		return message
	}
}

func (s *statement) errorMasker() func(string) string {
	if s.maskError != nil {
		return s.maskError
	}
	return s.facts.MaskError
}

// endPrepare records a prepare only if it failed: one that succeeds has run nothing, and shows when it is executed.
func (c *Connection) endPrepare(cmd *proxy.Command, out *proxy.Outcome) {
	own := wholeReply(out)
	if own.failure() == nil {
		return
	}
	s := c.running.add()
	c.readPrepared(s, cmd)
	d := c.ending(s, 0, audit.EventQuery, endTime(cmd, out), cmd.State)
	d.Command = audit.CommandPrepare
	settle(&d.Record, own, s.facts.MaskError)
	c.txn.join(d)
	c.log(d)
}

func (c *Connection) endExecute(cmd *proxy.Command, out *proxy.Outcome) {
	if i := c.cursorOf(cmd.Statement); i >= 0 {
		c.closeCursor(i, endTime(cmd, out))
	}
	s, own := &c.running.statements[0], wholeReply(out)
	d := c.ending(s, 0, audit.EventQuery, endTime(cmd, out), cmd.State)
	settle(&d.Record, own, s.errorMasker())
	c.follow(s, own, out)
	if d.Outcome == audit.OutcomeOK && own.last() != nil && own.last().Cursor {
		c.openCursor(s, cmd.Statement)
		return
	}
	c.finish(d, s.facts.Doubts)
}
