package gateway

import (
	"strings"

	"sqlgloss/audit"
	"sqlgloss/proxy"
	"sqlgloss/record"
	"sqlgloss/sqlgraph/sqlcharset"
	"sqlgloss/sqlgraph/sqltext"
)

// maxPreparedOwn is the longest statement of the proxy's that can be prepared.
const maxPreparedOwn = 64 << 10

// standIn has the server prepare a statement that does nothing, in the place of one of the
// proxy's. That gives the client an id that the server knows, with the right count of parameters.
func (s *session) standIn(cmd *proxy.Command) {
	if s.settings.Asker == nil && !s.takesConfirm() {
		return
	}
	command, rest := ownCommand(cmd.SQL)
	isOurs := command == audit.CommandConfirm || command != "" && s.settings.Asker != nil
	if isOurs && len(cmd.SQL) <= maxPreparedOwn {
		text := sqlcharset.Decode(rest, cmd.State.Charset)
		cmd.Statement.StandIn = "DO 0" + strings.Repeat(", ?", len(placeholders(text, s.dialect(cmd))))
	}
}

func (s *session) dialect(cmd *proxy.Command) sqltext.Dialect {
	return record.ReadingState(s.conn, cmd.State, cmd.Status).Dialect
}

// placeholders gives the places of the parameters: the question, and the numbers of a LIMIT after it.
// Any other question mark is punctuation, or belongs to the SQL that is to be explained or taught.
func placeholders(text string, d sqltext.Dialect) (places []int) {
	d.ANSIQuotes = false
	s := sqltext.Scan(text, d)
	isQuoted := s.Kind(0) == sqltext.Param || s.Kind(0) == sqltext.String
	for i, token := range s.Tokens {
		if token.Kind == sqltext.Param && (i == 0 || isQuoted && s.Is(1, "LIMIT")) {
			places = append(places, token.Start)
		}
	}
	return places
}

// executeOwn answers the run of a prepared statement of the proxy's.
func (s *session) executeOwn(cmd *proxy.Command) proxy.Answer {
	command, rest := ownCommand(cmd.SQL)
	own := ownStatement{command: command}
	own.text, own.refusal = bind(sqlcharset.Decode(rest, cmd.Statement.State.Charset), cmd, s.dialect(cmd))
	if command == audit.CommandConfirm && s.asking.find(own.text) >= 0 {
		own.refusal = refuse("send CONFIRM for this token as plain text, and not as a prepared statement")
	} else if s.settings.Asker == nil && command != audit.CommandConfirm {
		own.refusal = refuse("the proxy no longer takes questions: ask.enabled is false")
	}
	return s.takeOver(cmd, own)
}

// bind writes the parameters into the text. What it gives is read by the proxy alone.
func bind(text string, cmd *proxy.Command, d sqltext.Dialect) (string, error) {
	places := placeholders(text, d)
	if cmd.Batch > 1 || len(cmd.Params) != len(places) {
		return "", refuse("this statement takes one row of parameters")
	}
	var bound strings.Builder
	end := 0
	for i, value := range cmd.Params {
		literal := sqlcharset.Decode(value.Text, cmd.State.Charset)
		switch {
		case int64(len(value.Text)) < value.Size:
			return "", refuse("a parameter may have at most 64 KiB")
		case i == 0 && strings.TrimSpace(text[:places[0]]) == "", strings.Trim(literal, "0123456789") != "":
			literal = sqltext.QuoteString(literal, d)
		}
		bound.WriteString(text[end:places[i]] + literal)
		end = places[i] + 1
	}
	return bound.String() + text[end:], nil
}
