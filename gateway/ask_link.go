package gateway

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/go-mysql-org/go-mysql/mysql"

	"sqlgloss/internal/logtext"
	"sqlgloss/nl2sql"
	"sqlgloss/proxy"
	"sqlgloss/record"
	"sqlgloss/sqlgraph/sqlcharset"
	"sqlgloss/sqlgraph/sqlsession"
	"sqlgloss/sqlgraph/sqltext"
)

// link is the client's connection while the proxy answers on it. It is the nl2sql.Session,
// and converts between UTF-8 and the connection's charsets.
type link struct {
	conn     *proxy.Conn
	takeover *proxy.Takeover
	// shaped is sqlgraph.Session.IsShaped.
	shaped bool
}

func (l link) state() sqlsession.State {
	return record.ReadingState(l.conn, l.takeover.State(), l.takeover.Status())
}

func (l link) Dialect() sqltext.Dialect { return l.state().Dialect }

func (l link) Transaction() (open, autocommit bool) {
	status := l.takeover.Status()
	return status.InTransaction() || l.shaped && !status.Autocommit(), status.Autocommit()
}

func (l link) Query(_ context.Context, sql string) (nl2sql.Result, error) {
	sql, err := l.encode(sql)
	if err != nil {
		return nl2sql.Result{}, err
	}
	table, err := l.takeover.Query(sql, 0)
	if e, ok := errors.AsType[*proxy.Error](err); ok {
		message := sqlcharset.Decode(e.Message, l.errorCharset())
		err = &nl2sql.ServerError{Code: e.Code, SQLState: e.SQLState, Message: message}
	}
	if err != nil {
		return nl2sql.Result{}, err
	}
	return nl2sql.Result{Rows: table.Rows, Affected: table.Affected}, nil
}

// encode writes SQL in the connection's charset. A string with other than ASCII goes
// in hexadecimal, so that no charset can lack a character of it or misread its end.
func (l link) encode(sql string) (string, error) {
	charset := l.takeover.State().Charset
	if charset == "utf8mb4" || sqlcharset.IsASCII(sql) {
		return sql, nil
	}
	var out strings.Builder
	s, end := sqltext.Scan(sql, l.Dialect()), 0
	for i, token := range s.Tokens {
		raw := s.Raw(i)
		if sqlcharset.IsASCII(raw) {
			continue
		}
		encoded, ok := sqlcharset.Encode(raw, charset)
		if token.Kind == sqltext.String {
			encoded = fmt.Sprintf("_utf8mb4 X'%X'", s.Values[token.Value].Text)
		} else if !ok || strings.Count(encoded, "`") != strings.Count(raw, "`") {
			const message = "sqlgloss: the connection's character set %s cannot spell a name in the answer: " +
				"run SET NAMES utf8mb4"
			return "", &nl2sql.ServerError{Code: mysql.ER_INVALID_CHARACTER_STRING, Message: fmt.Sprintf(message, charset)}
		}
		out.WriteString(sql[end:token.Start] + encoded)
		end = token.End
	}
	return out.String() + sql[end:], nil
}

// table makes a result in the charset of the connection's results.
func (l link) table(columns []string, rows ...[]string) *proxy.Table {
	table := &proxy.Table{Columns: columns}
	for _, row := range rows {
		table.Rows = append(table.Rows, l.cells(row))
	}
	return table
}

func (l link) cells(row []string) [][]byte {
	charset := l.takeover.State().ResultsCharset
	cells := make([][]byte, len(row))
	for i, text := range row {
		encoded, _ := sqlcharset.Encode(text, charset)
		cells[i] = append([]byte{}, encoded...)
	}
	return cells
}

// errorCharset is that of the results, unless a client could not read an error in it.
func (l link) errorCharset() string {
	charset := l.takeover.State().ResultsCharset
	if probe, _ := sqlcharset.Encode("a", charset); probe != "a" {
		return "utf8mb4"
	}
	return charset
}

// forClient turns an error into the MySQL error that the client gets.
func (l link) forClient(err error) error {
	if _, ready := errors.AsType[*proxy.Error](err); ready || err == nil {
		return err
	}
	// A refusal is never a parse error, which clients would take for their own.
	e := &proxy.Error{Code: mysql.ER_UNKNOWN_ERROR, Message: "sqlgloss: " + err.Error()}
	if server, ok := errors.AsType[*nl2sql.ServerError](err); ok {
		e = &proxy.Error{Code: server.Code, SQLState: server.SQLState, Message: server.Message}
	} else if errors.Is(err, nl2sql.ErrNoDatabase) {
		e.Code = mysql.ER_NO_DB_ERROR
		e.SQLState = "3D000"
	}
	return l.failure(e.Code, e.SQLState, e.Message)
}

// failure makes an error that fits a client's buffer, in the charset that it reads.
func (l link) failure(code uint16, sqlState, message string) error {
	e := &proxy.Error{Code: code, SQLState: sqlState, Message: message}
	const clientBuffer = 511
	if len(e.Message) > clientBuffer {
		e.Message = logtext.TrimCut(logtext.Cut(e.Message, clientBuffer-3)) + "..."
	}
	e.Message, _ = sqlcharset.Encode(e.Message, l.errorCharset())
	return e
}
