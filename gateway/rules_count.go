package gateway

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"sqlgloss/catalog/dbconn"
	"sqlgloss/nl2sql/guard"
	"sqlgloss/sqlgraph"
	"sqlgloss/sqlgraph/sqlcharset"
	"sqlgloss/sqlgraph/sqltext"
)

const (
	// countTime is how long the server may count, or wait for a table.
	countTime = 2 * time.Second
	// maxCountedTables bounds the look-ups before a count.
	maxCountedTables = 8
)

// countRows says how many rows a statement would touch, or nil if that cannot be counted without
// effects, or in time. An error says that the client has interrupted, or that the transaction is lost.
func countRows(ctx context.Context, l link, sql string) (rows *uint64, err error) {
	state := l.state()
	sql = sqlcharset.Decode(sql, state.Charset)
	// Where a string ends may rest on the mode, and what follows it has not been checked.
	if !utf8.ValidString(sql) || strings.Contains(sql, `\`) {
		return nil, nil
	}
	count := countOf(sqltext.Scan(sql, state.Dialect))
	if count == "" || guard.Harmless(count, state.Dialect) != nil {
		return nil, nil
	}
	err = dbconn.Aside(ctx, l, func() error {
		isSafe, err := countsSafely(ctx, l, sqlgraph.TablesOf(sqltext.Scan(count, state.Dialect), state.DB))
		if !isSafe {
			return err
		}
		rows, err = number(ctx, l, count)
		return err
	})
	if dbconn.Declined(err) != nil {
		return nil, nil
	}
	return rows, err
}

// countsSafely is false where a read would lock rows, and for a view, which can call any function.
func countsSafely(ctx context.Context, l link, use sqlgraph.TableUse) (bool, error) {
	if use.Incomplete || len(use.Reads) > maxCountedTables {
		return false, nil
	}
	d := l.Dialect()
	isolation := "@@transaction_isolation"
	if d.MariaDB {
		isolation = "@@tx_isolation"
	}
	tests := []string{"1"}
	if open, autocommit := l.Transaction(); open || !autocommit {
		tests = append(tests, isolation+" <> 'SERIALIZABLE'")
	}
	for _, table := range use.Reads {
		const isTable = "EXISTS (SELECT 1 FROM information_schema.tables WHERE table_schema = %s AND table_name = %s " +
			"AND table_type IN ('BASE TABLE', 'SYSTEM VERSIONED'))"
		database, name := sqltext.QuoteString(table.Database, d), sqltext.QuoteString(table.Name, d)
		tests = append(tests, fmt.Sprintf(isTable, database, name))
	}
	holds, err := number(ctx, l, "SELECT "+strings.Join(tests, " AND "))
	return holds != nil && *holds == 1, err
}

func number(ctx context.Context, l link, query string) (*uint64, error) {
	result, err := l.Query(ctx, dbconn.Bound(query, l.Dialect(), 1, countTime))
	if err != nil || len(result.Rows) != 1 {
		return nil, err
	}
	n, err := strconv.ParseUint(strings.ReplaceAll(string(result.Rows[0][0]), "\x00", ""), 10, 64) // UTF-16 has zeros
	if err != nil {
		return nil, nil
	}
	return &n, nil
}

// countOf writes the query that counts the rows of an UPDATE, DELETE, TRUNCATE or DROP of one table, or else "".
func countOf(s *sqltext.Statement) string {
	end := len(s.Tokens)
	start := 1
	for s.IsAny(start, "LOW_PRIORITY", "QUICK", "IGNORE", "TABLE") {
		start++
	}
	tableEnd := end
	switch {
	case s.Is(0, "DELETE") && s.Is(start, "FROM"):
		start++
		tableEnd = s.Find(start, "WHERE", "ORDER", "LIMIT", "RETURNING")
	case s.Is(0, "UPDATE"):
		tableEnd = s.Find(start, "SET")
	case s.Is(0, "DROP", "TABLE", "IF", "EXISTS"):
		start += 2
	case !s.Is(0, "DROP", "TABLE") && !s.Is(0, "TRUNCATE"):
		return ""
	}
	// In a join a row may count twice.
	if s.Cut || !s.IsName(start) || s.Find(start, ",", "JOIN", "STRAIGHT_JOIN", "USING", "FOR") < tableEnd {
		return ""
	}
	rows := spell(s, start, tableEnd)
	if where := s.Find(tableEnd, "WHERE"); where < end {
		rows += " " + spell(s, where, s.Find(where, "ORDER", "LIMIT", "RETURNING"))
	}
	limit := s.Find(tableEnd, "LIMIT")
	switch {
	case limit == end:
		return "SELECT COUNT(*) FROM " + rows
	case s.Kind(limit+1) == sqltext.Number:
		return "SELECT COUNT(*) FROM (SELECT 1 FROM " + rows + " LIMIT " + s.Raw(limit+1) + ") counted"
	}
	return ""
}

// spell writes tokens without their comments. Those that touched still do, as a function and its parenthesis must.
func spell(s *sqltext.Statement, start, end int) string {
	var text strings.Builder
	for i := start; i < end; i++ {
		if i > start && s.Tokens[i].Start > s.Tokens[i-1].End {
			text.WriteByte(' ')
		}
		text.WriteString(s.Raw(i))
	}
	return text.String()
}
