package record

import (
	"strings"

	"sqlgloss/audit"
	"sqlgloss/explain"
	"sqlgloss/proxy"
	"sqlgloss/sqlgraph"
	"sqlgloss/sqlgraph/sqlkind"
	"sqlgloss/sqlgraph/sqlsession"
	"sqlgloss/sqlgraph/sqltext"
)

// commands words the protocol's commands, by the name that a record gives them.
// Where sql is set and the argument is known, they are explained as that statement.
var commands = map[string]struct {
	kind        sqlkind.Kind
	explanation string
	sql         func(argument string) string
}{
	"init_db": {sqlkind.Use, "Changes to a database that the log does not name.",
		func(db string) string { return "USE " + sqltext.QuoteName(db) }},
	"field_list": {sqlkind.Show, "Lists the columns of a table that the log does not name.",
		func(table string) string { return "SHOW COLUMNS FROM " + sqltext.QuoteName(table) }},
	"process_kill": {sqlkind.Kill, "Ends another connection.",
		func(id string) string { return "KILL " + id }},

	"process_info":   {kind: sqlkind.Show, explanation: "Lists the server's connections."},
	"shutdown":       {kind: sqlkind.Shutdown, explanation: "Shuts the server down."},
	"statistics":     {kind: sqlkind.Show, explanation: "Shows the server's uptime and counters."},
	"refresh":        {kind: sqlkind.Flush, explanation: "Flushes some of the server's caches, tables or logs."},
	"debug":          {kind: sqlkind.Show, explanation: "Makes the server write debugging details to its error log."},
	"register_slave": {kind: sqlkind.Replication, explanation: "Registers the client as a replica."},
	"binlog_dump": {kind: sqlkind.Replication,
		explanation: "Streams the binary log, which holds every change to the server's data."},
	"reset_connection": {kind: sqlkind.Reset, explanation: "Resets the session: rolls back any open transaction, " +
		"and drops its variables, temporary tables and prepared statements."},
	"stmt_fetch": {kind: sqlkind.Select, explanation: "Fetches more rows from a cursor."},

	// Only a server's own log shows these.
	"quit":       {explanation: "Ends the connection."},
	"ping":       {explanation: "Checks that the server answers."},
	"prepare":    {kind: sqlkind.Prepare, explanation: "Prepares a statement, and runs nothing."},
	"execute":    {kind: sqlkind.Execute, explanation: "Runs a prepared statement that the log does not show."},
	"close_stmt": {kind: sqlkind.Deallocate, explanation: "Frees a prepared statement."},
}

// command fills the record of a command that carries no SQL, and reports whether it is a known one.
func (m *Maker) command(rec *audit.Record, name, argument string, state sqlsession.State) bool {
	known, isKnown := commands[strings.TrimSuffix(name, "_gtid")]
	rec.Command = name
	if known.sql != nil && argument != "" {
		state = sqlsession.State{DB: state.DB, Dialect: state.Dialect}
		f := m.Read(sqlgraph.Input{Text: known.sql(argument), State: state})
		defer f.Release()
		m.Statement(rec, f)
		rec.SQL = "" // the client sent none
		rec.Escaped = false
		return true
	}
	rec.Kind = known.kind
	rec.Explanation = known.explanation
	rec.ExplainedBy = explain.ByRules
	switch {
	case !isKnown:
		rec.Explanation = "Sends the protocol command " + sqltext.ShowName(name) + "."
	case known.kind == sqlkind.Replication && argument != "":
		rec.Explanation = strings.TrimSuffix(rec.Explanation, ".") + ", starting in " + sqltext.ShowString(argument) + "."
	}
	return isKnown
}

func (c *Connection) describeCommand(rec *audit.Record, cmd *proxy.Command) {
	m := c.running.Maker
	name := strings.ToLower(strings.TrimPrefix(cmd.Name, "COM_"))
	argument := nameText(cmd.Argument, cmd.State.Charset)
	if cmd.Type == proxy.ChangeUser {
		m.maskTried(rec, &argument)
		rec.Command = name
		rec.Detail = marshal(map[string]any{"from": c.see(cmd.State).user, "to": argument})
		return
	}
	if !m.command(rec, name, argument, c.reading(place{cmd.State, cmd.Status})) {
		rec.Kind = sqlkind.Unknown
	}
}

func (c *Connection) endCommand(cmd *proxy.Command, out *proxy.Outcome) {
	r, own := c.running, wholeReply(out)
	if cmd.Type == proxy.Fetch { // of a cursor that is not followed
		c.describeCommand(&r.add().draft.Record, cmd)
	}
	// A server resets the session before it checks the new user's password.
	resets := !out.Answered && (cmd.Type == proxy.ChangeUser || cmd.Type == proxy.Reset && own.failure() == nil)
	if resets {
		c.closeCursors(endTime(cmd, out))
	}
	d := &r.statements[0].draft
	d.statement = r.keyOf(0)
	d.begin = r.beginOf(0)
	r.addRuling(d, 0)
	settle(&d.Record, own, r.Maker.maskMessage)
	if cmd.Type == proxy.ChangeUser {
		c.stamp(d, audit.EventChangeUser, endTime(cmd, out), out.State)
		r.Maker.maskTried(&d.Record, new(nameText(cmd.Argument, cmd.State.Charset)))
		d.Command = ""
		if own.failure() == nil {
			c.addLoginAttributes(&d.Record, out.State, r.Maker)
		}
	} else {
		c.stamp(d, audit.EventCommand, endTime(cmd, out), cmd.State)
	}
	if resets {
		c.txn.abandon(d)
		c.names.Reset()
		c.schema.temporary.Reset()
	} else {
		c.txn.afterCommand(d, out.Status)
	}
	if d.Event == audit.EventChangeUser || d.TxnEnd != "" {
		c.log(d) // no rule leaves these out
		return
	}
	c.finish(d, 0)
}
