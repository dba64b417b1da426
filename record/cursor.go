package record

import (
	"slices"
	"time"

	"sqlgloss/audit"
	"sqlgloss/policy"
	"sqlgloss/proxy"
	"sqlgloss/sqlgraph/risk"
)

// maxCursors bounds the records that one connection holds back.
const maxCursors = 16

// cursor is a statement whose rows are still being fetched. It has a begin record,
// and gets its own when the rows end, so that the record can count them.
type cursor struct {
	statement *proxy.Statement
	draft     Draft
	rows      uint64
	risks     risk.Set
	maskError func(string) string
	rules     *policy.Rules
}

func (c *Connection) cursorOf(s *proxy.Statement) int {
	return slices.IndexFunc(c.cursors, func(open *cursor) bool { return open.statement == s })
}

func (c *Connection) openCursor(s *statement, prepared *proxy.Statement) {
	s.begin.txn = s.draft.txn // it may have opened one
	c.Begin()
	open := &cursor{statement: prepared, draft: s.draft, risks: s.facts.Risks, maskError: s.errorMasker()}
	open.rules = c.running.Rules
	open.draft.begin = c.running.beginOf(0)
	c.cursors = append(c.cursors, open)
	if len(c.cursors) > maxCursors {
		c.closeCursor(0, s.draft.Time)
	}
}

// fetched adds a fetch to its cursor, and reports whether there was one.
func (c *Connection) fetched(cmd *proxy.Command, out *proxy.Outcome) bool {
	i := c.cursorOf(cmd.Statement)
	if i < 0 {
		return false
	}
	open, own := c.cursors[i], wholeReply(out)
	var fetch audit.Record
	settle(&fetch, own, open.maskError)
	if fetch.Rows != nil {
		open.rows += *fetch.Rows
	}
	open.draft.DurationUS += fetch.DurationUS
	open.draft.Outcome = fetch.Outcome
	open.draft.ErrorCode = fetch.ErrorCode
	open.draft.Error = fetch.Error
	if fetch.Outcome != audit.OutcomeOK || len(own.results) == 0 || !own.results[0].Cursor {
		c.closeCursor(i, endTime(cmd, out))
	}
	return true
}

func (c *Connection) closeCursor(i int, when time.Time) {
	open := c.cursors[i]
	c.cursors = slices.Delete(c.cursors, i, i+1)
	d := &open.draft
	d.Time = when
	d.Rows = &open.rows
	weighRows(&d.Record, open.risks)
	if !d.txn.isUsed() {
		d.txn = nil // no record opened it, and it may be over by now
	}
	// Only a statement that a rule leaves out has no begin record.
	d.Excluded = d.begin == nil && d.Outcome == audit.OutcomeOK && !isWanted(d, open.rules)
	c.log(d)
}

func (c *Connection) closeCursors(when time.Time) {
	for len(c.cursors) > 0 {
		c.closeCursor(0, when)
	}
}
