package clickhouse

import (
	"context"
	"fmt"
	"strings"
	"time"

	"sqlgloss/audit"
	"sqlgloss/review/store"
)

// maxNames is the most names in one term of a condition.
const maxNames = 1000

// attributeArrays gives each attribute's names as an array. It may use only firstColumns.
// The test of an attribute that is not here narrows nothing down.
var attributeArrays = map[store.Attribute]string{
	store.LogID:           "[log]",
	store.Proxy:           "[proxy]",
	store.User:            "[user]",
	store.Host:            "[host]",
	store.Event:           "[event]",
	store.Kind:            "[kind]",
	store.Digest:          "[digest]",
	store.Outcome:         "[outcome]",
	store.Risk:            "risks",
	store.Table:           "arrayConcat(reads, writes)",
	store.WrittenTable:    "writes",
	store.DatabaseOrTable: "arrayConcat([db], reads, writes)",
}

// condition holds for every record that a query wants.
type condition struct {
	terms []string
	loose bool // and for others
}

func (c *condition) String() string { return strings.Join(c.terms, " AND ") }

func (c *condition) addIf(applies bool, format string, args ...any) {
	if applies {
		c.terms = append(c.terms, fmt.Sprintf(format, args...))
	}
}

// where puts q in SQL.
func (s *Store) where(ctx context.Context, q store.Query) (*condition, error) {
	c := &condition{terms: []string{"1"}, loose: q.Partial || len(q.Words) > 0}
	c.addIf(!q.Since.IsZero(), "day >= %s AND time_us >= %d", dayLiteral(q.Since), ceilMicros(q.Since))
	c.addIf(!q.Until.IsZero(), "day <= %s AND time_us < %d", dayLiteral(q.Until), ceilMicros(q.Until))
	period := c.String()
	c.addIf(q.NoSeals, "event != 'seal'")
	c.addIf(q.NoConsole, "event != 'console'")
	c.addIf(q.Conn != 0, "conn = %d", q.Conn)
	c.addIf(q.Session != 0, "session = %d", q.Session)
	c.addIf(q.Txn != 0, "txn = %d", q.Txn)
	c.addIf(q.Seq != 0, "seq = %d", q.Seq)
	c.addIf(q.OnlyWrites, "is_write = 1")
	c.addIf(q.OnlyWithEffect, "(is_write = 1 OR is_statement = 0 AND event IN ('ask', 'begin') OR "+
		"position(line, %s) > 0)", quote(`"decision":"`))
	c.addIf(q.MinDurationUS > 0, "is_statement = 1 AND duration_us >= %d", q.MinDurationUS)
	c.addIf(q.UnknownReach, "position(line, %s) > 0", quote(`"`+audit.UnknownReach+`"`))
	c.addIf(q.MayWrite, "(is_write = 1 OR position(line, %s) > 0)", quote(`"`+audit.UnknownRoutine+`"`))
	c.addIf(q.MinRows > 0, "row_count >= %d", q.MinRows)
	for _, word := range q.Words {
		c.addIf(store.IsVerbatim(word), "(event NOT IN ('query', 'begin') OR position(lower(line), %s) > 0)", quote(word))
	}
	for _, test := range q.Tests {
		if err := s.addTest(ctx, c, test, period); err != nil {
			return nil, err
		}
	}
	return c, nil
}

// addTest runs the test here, on the names that occur in the period, and asks for those that pass.
func (s *Store) addTest(ctx context.Context, c *condition, test store.Test, period string) error {
	array, known := attributeArrays[test.Attribute]
	if !known {
		c.loose = true
		return nil
	}
	query := fmt.Sprintf("SELECT hex(name) FROM (SELECT DISTINCT arrayJoin(%s) AS name FROM %s WHERE %s)",
		array, s.table(), period)
	var names []string
	err := s.rows(ctx, query, 1, func(fields [][]byte) error {
		if name := unhex(fields[0]); test.Accepts(name) {
			names = append(names, quote(name))
		}
		return nil
	})
	if len(names) > maxNames {
		c.loose = true
		return err
	}
	c.addIf(len(names) == 0, "seq = 0")
	c.addIf(len(names) > 0, "hasAny(%s, [%s])", array, strings.Join(names, ", "))
	return err
}

// ceilMicros rounds a bound up, since records have whole microseconds.
func ceilMicros(t time.Time) int64 { return t.Add(time.Microsecond - 1).UnixMicro() }

func dayLiteral(t time.Time) string { return dayOf(t).Format("toDate('2006-01-02')") }
