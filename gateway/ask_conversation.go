package gateway

import (
	"context"
	"strconv"

	"github.com/go-mysql-org/go-mysql/mysql"

	"sqlgloss/nl2sql"
	"sqlgloss/proxy"
	"sqlgloss/sqlgraph/sqltext"
)

// conversation is what a connection remembers between questions.
type conversation struct {
	proposals []proposal
	held      []heldCommand
	questions nl2sql.Conversation
	setting   setting
	// warnings are the remarks on the last answer, until another command runs.
	warnings []string
}

// setting is what must stay the same for a question to be followed up.
type setting struct {
	database, person string
}

func (a *asker) translate(ctx context.Context, question string) (*nl2sql.Answer, error) {
	now := setting{database: a.takeover.State().Database, person: a.person}
	if now != a.setting || !a.FollowUps {
		a.questions = nl2sql.Conversation{}
	}
	a.setting = now
	request := nl2sql.Request{Text: question, MayWrite: a.isAmong(a.Writers)}
	return a.questions.Translate(ctx, a.translator, a.link, request)
}

// showWhole gives the record the whole question, if what was typed is a follow-up.
func (r *reply) showWhole(whole string) {
	if nl2sql.IsFollowUp(r.Text, whole) {
		r.Text = whole
		r.Detail["follow_up"] = true
	}
}

// remarksOn says how a question was read.
func remarksOn(answer *nl2sql.Answer, typed string) (remarks []string) {
	if nl2sql.IsFollowUp(typed, answer.Question) {
		remarks = append(remarks, "The whole question: "+answer.Question)
	}
	return append(remarks, answer.Notes...)
}

// withWarnings makes the remarks the warnings of a result.
func (a *asker) withWarnings(table *proxy.Table, remarks []string) *proxy.Table {
	a.warnings = remarks
	table.Warnings = uint16(len(remarks))
	return table
}

// takeWarnings returns the last answer's warnings if the command asks for them. Any other command ends them.
func (c *conversation) takeWarnings(cmd *proxy.Command) []string {
	if len(c.warnings) == 0 {
		return nil
	}
	rest, isShow := sqltext.CutOpening(cmd.SQL, sqltext.Dialect{}, "SHOW", "WARNINGS")
	switch {
	case !isShow || trimStatement(rest) != "" || cmd.Cut:
		c.warnings = nil
	case cmd.Type == proxy.Prepare:
		return nil
	}
	return c.warnings
}

// showWarnings answers SHOW WARNINGS with the server's and then ours. They cannot
// be raised on the server: MySQL keeps one SIGNAL at a time, of 128 characters.
func (s *session) showWarnings(warnings []string) proxy.Answer {
	return func(_ context.Context, takeover *proxy.Takeover) error {
		table, err := takeover.Query("SHOW WARNINGS", 0)
		if err != nil {
			return err
		}
		l := link{conn: s.conn, takeover: takeover}
		for _, warning := range warnings {
			row := []string{"Warning", strconv.Itoa(mysql.ER_SIGNAL_WARN), "sqlgloss: " + warning}
			table.Rows = append(table.Rows, l.cells(row))
		}
		return takeover.Send(table)
	}
}
