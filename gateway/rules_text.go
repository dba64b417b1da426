package gateway

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"

	"sqlgloss/proxy"
	"sqlgloss/record"
	"sqlgloss/sqlgraph/sqlcharset"
	"sqlgloss/sqlgraph/sqlsession"
	"sqlgloss/sqlgraph/sqltext"
)

var (
	errTooLongToHold = fmt.Errorf("a statement of over %d KiB cannot wait for that", maxHeldBytes>>10)
	errNotText       = errors.New("this can wait for that only if it is sent as plain SQL")
)

// textOf gives the query that does what the command does. A driver closes a prepared statement
// when it fails, so what waits for CONFIRM cannot be the command itself.
func textOf(cmd *proxy.Command, conn *proxy.Conn) (sql string, err error) {
	switch {
	case cmd.Cut || len(cmd.SQL) > maxHeldBytes:
		return "", errTooLongToHold
	case cmd.Type == proxy.Query:
		return cmd.SQL, nil
	case cmd.Type != proxy.Execute || cmd.Statement == nil || cmd.Batch > 1:
		return "", errNotText
	}
	p := cmd.Statement
	if meaningIn(conn, p.State, p.Status) != meaningIn(conn, cmd.State, cmd.Status) {
		return "", errNotText // its names and quotes keep the meaning that they had
	}
	now := record.ReadingState(conn, cmd.State, cmd.Status)
	s := sqltext.Scan(sqlcharset.Shield(p.SQL, now.Charset), now.Dialect)
	var text strings.Builder
	values, end := cmd.Params, 0
	for _, token := range s.Tokens {
		if token.Kind != sqltext.Param {
			continue
		}
		if len(values) == 0 {
			return "", errNotText
		}
		literal, ok := literalOf(values[0], now)
		if !ok {
			return "", errNotText
		}
		text.WriteString(p.SQL[end:token.Start] + " " + literal + " ")
		values = values[1:]
		end = token.End
	}
	text.WriteString(p.SQL[end:])
	switch {
	case len(values) > 0:
		return "", errNotText
	case text.Len() > maxHeldBytes:
		return "", errTooLongToHold
	}
	return text.String(), nil
}

// A decimal comes as any text that the client likes.
var numberForm = regexp.MustCompile(`^-?\d+(\.\d+)?(e[-+]?\d+)?$`)

// literalOf writes a bound value as SQL. It never uses hexadecimal, in which masking would not know a secret.
func literalOf(v proxy.Value, state sqlsession.State) (literal string, ok bool) {
	switch {
	case v.Kind == proxy.Null:
		return "NULL", true
	case v.Kind == proxy.Default, v.Kind == proxy.Unread, v.Size > int64(len(v.Text)):
		return "", false
	case v.Kind == proxy.Number:
		return v.Text, numberForm.MatchString(v.Text)
	}
	literal = strings.ReplaceAll(v.Text, "'", "''")
	if strings.Contains(literal, `\`) {
		// Its meaning rests on the mode, and in some charsets it may be the second half of a character.
		mayBeHalf := state.Doubt.Has(sqlsession.DoubtCharset) || sqlcharset.HidesASCII(state.Charset)
		if state.Doubt.Has(sqlsession.DoubtEscapes) || mayBeHalf && !sqlcharset.IsASCII(literal) {
			return "", false
		}
		if !state.Dialect.NoBackslashEscapes {
			literal = strings.ReplaceAll(literal, `\`, `\\`)
		}
	}
	if v.Kind == proxy.Binary || sqlcharset.IsUTF8(state.Charset) && !utf8.ValidString(literal) {
		return "_binary '" + literal + "'", true
	}
	return "'" + literal + "'", true
}
