package present

import (
	"bufio"
	"database/sql"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"sqlgloss/audit"
	"sqlgloss/internal/tabular"
	"sqlgloss/review"
)

// Groups writes a grouping. In JSON and CSV, one without keys is a single row.
func Groups(w io.Writer, g *review.Grouping, format Format, zone *time.Location) error {
	groups := g.Groups
	if len(g.Keys) == 0 {
		groups = []*review.Group{{Sum: g.Total}}
	}
	out := bufio.NewWriter(w) // it keeps the first error for Flush
	switch format {
	case JSON:
		for _, group := range groups {
			_, _ = out.Write(append(EscapeControls(groupJSON(g.Keys, group)), '\n'))
		}
	case CSV:
		table := csv.NewWriter(out)
		_ = table.Write(slices.Concat(g.Keys, sumColumns))
		for _, group := range groups {
			_ = table.Write(cells(slices.Concat(group.Values, sumCells(group.Sum))...))
		}
	default:
		if len(g.Groups) > 0 {
			_ = groupTable(g, zone).WriteText(out)
		}
		fmt.Fprintln(out, GroupTotals(g))
	}
	return out.Flush()
}

// GroupTotals says what all matches add up to, and what the groups leave out.
func GroupTotals(g *review.Grouping) string {
	text := fmt.Sprintf("%s in all, with %s and %s, taking %s.", Count(g.Total.Count, "record"),
		Count(g.Total.Errors, "error"), Count(g.Total.Rows, "row"), Duration(g.Total.TotalUS))
	if len(g.Keys) == 0 {
		return text
	}
	found := Count(uint64(g.Found), "group")
	if len(g.Groups) < g.Found {
		found = fmt.Sprintf("The first %s of %s", Number(uint64(len(g.Groups))), found)
	}
	text = found + ". " + text
	if g.Keyless > 0 {
		text += fmt.Sprintf(" In no group, for lack of a value for %s: %s.", strings.Join(g.Keys, " or "), Number(g.Keyless))
	}
	return text
}

func groupJSON(keys []string, group *review.Group) []byte {
	text := []byte("{")
	for i, key := range keys {
		value, _ := json.Marshal(group.Values[i])
		text = fmt.Appendf(text, "%q:%s,", key, value)
	}
	sum, _ := json.Marshal(group.Sum)
	return append(text, sum[1:]...)
}

// sumColumns are the headings of sumCells.
var sumColumns = []string{"count", "errors", "rows", "total_us", "first_seen", "last_seen"}

func sumCells(s review.Sum) []string {
	count := func(n uint64) string { return strconv.FormatUint(n, 10) }
	row := []string{count(s.Count), count(s.Errors), count(s.Rows), strconv.FormatInt(s.TotalUS, 10)}
	if s.Count == 0 {
		return append(row, "", "")
	}
	return append(row, s.First.UTC().Format(audit.TimeLayout), s.Last.UTC().Format(audit.TimeLayout))
}

func groupTable(g *review.Grouping, zone *time.Location) *tabular.Table {
	table := &tabular.Table{}
	for _, key := range g.Keys {
		table.Columns = append(table.Columns, tabular.Column{Name: key})
	}
	for _, name := range []string{"records", "errors", "rows", "time"} {
		table.Columns = append(table.Columns, tabular.Column{Name: name, Numeric: true})
	}
	table.Columns = append(table.Columns, tabular.Column{Name: "first"}, tabular.Column{Name: "last"})
	for _, group := range g.Groups {
		sums := []string{
			Number(group.Count), Number(group.Errors), Number(group.Rows), Duration(group.TotalUS),
			stamp(group.First, zone), stamp(group.Last, zone),
		}
		var row []sql.NullString
		for _, text := range slices.Concat(group.Values, sums) {
			row = append(row, sql.NullString{String: Line(text), Valid: true})
		}
		table.Rows = append(table.Rows, row)
	}
	return table
}
