package live

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"sqlgloss/catalog"
	"sqlgloss/catalog/dbconn"
	"sqlgloss/internal/spelling"
	"sqlgloss/nl2sql/schema"
	"sqlgloss/sqlgraph/sqltext"
)

const (
	maxValueLength = 100 // characters; longer texts are prose, which nobody types whole
	maxNumbers     = 32  // of a numeric column, which are only read to tell what it holds

	tableTime   = time.Second            // for one table's sample
	firstTime   = 3 * time.Second        // that one question spends on tables without a sample
	refreshTime = 200 * time.Millisecond // and on tables with an old one

	sampleLife  = 5 * time.Minute // no value stays in memory for longer
	sweepEvery  = 10 * time.Second
	staleAfter  = 3 * time.Minute // from then on, a question that has time takes a new sample
	failureLife = time.Minute
	// A small table that a question names is read again sooner, after this many times
	// what reading it took: a row added a moment ago is then known, at a bounded cost.
	lifePerCost = 500
)

// sample holds values from the first rows of a table.
type sample struct {
	columns []columnSample // nil if the table could not be read
	whole   bool           // of all the table's rows
	codes   [][3]string    // see schema.Table.CodeRows
	taken   time.Time
	cost    time.Duration
}

func (s *sample) isExpired(now time.Time) bool { return now.Sub(s.taken) > sampleLife-sweepEvery }

func (s *sample) isStale(now time.Time, named bool) bool {
	age := now.Sub(s.taken)
	return age > staleAfter || s.columns == nil && age > failureLife || named && s.whole && age >= lifePerCost*s.cost
}

type columnSample struct {
	values    []string
	complete  bool
	distinct  bool
	low, high float64
}

func (s *sample) equal(other *sample) bool {
	if other == nil || !slices.Equal(s.codes, other.codes) {
		return false
	}
	return slices.EqualFunc(s.columns, other.columns, func(a, b columnSample) bool {
		return a.complete == b.complete && a.distinct == b.distinct && a.low == b.low && a.high == b.high &&
			slices.Equal(a.values, b.values)
	})
}

// quota shares a fixed amount of reading and of memory among a database's columns.
type quota struct{ rows, values int }

func quotaFor(tables []catalog.Table) quota {
	const cellsRead, valuesKept = 1_000_000, 200_000
	columns := 1
	for _, t := range tables {
		columns += len(sampledColumns(&t))
	}
	return quota{rows: min(max(cellsRead/columns, 50), 5000), values: min(max(valuesKept/columns, 10), 3000)}
}

// sampledColumns returns the indexes of the columns whose values help to read a question.
func sampledColumns(t *catalog.Table) []int {
	var indexes []int
	for i, c := range t.Columns {
		class := schema.ClassOf(c.Type)
		if (class == schema.Text || class == schema.Flag || class == schema.Number) && !sqltext.IsSecretName(c.Name) {
			indexes = append(indexes, i)
		}
	}
	return indexes
}

func takeSample(ctx context.Context, s dbconn.Session, t *catalog.Table, q quota) (*sample, error) {
	taken := &sample{columns: make([]columnSample, len(t.Columns))}
	indexes := sampledColumns(t)
	if len(indexes) == 0 {
		return taken, nil
	}
	fields := make([]string, len(indexes))
	for i, c := range indexes {
		name := sqltext.QuoteName(t.Columns[c].Name)
		fields[i] = fmt.Sprintf("LEFT(%s, %d)", name, maxValueLength+1)
		if schema.ClassOf(t.Columns[c].Type) != schema.Text {
			fields[i] = name + " + 0" // a BIT would come as bytes
		}
	}
	const maxCells = 100_000
	rows := min(q.rows, maxCells/len(fields))
	sql := fmt.Sprintf("SELECT %s FROM %s", dbconn.InUTF8(fields...), sqltext.QuoteName(t.Name))
	result, err := s.Query(ctx, dbconn.Bound(sql, s.Dialect(), rows+1, tableTime))
	if dbconn.Declined(err) != nil {
		return &sample{}, nil
	}
	if err != nil {
		return nil, err
	}
	taken.whole = len(result.Rows) <= rows
	for i, c := range indexes {
		keep := q.values
		if schema.ClassOf(t.Columns[c].Type) != schema.Text {
			keep = min(keep, maxNumbers)
		}
		taken.columns[c] = summarise(result.Rows, i, keep)
		taken.columns[c].complete = taken.columns[c].complete && taken.whole
	}
	if taken.whole {
		taken.codes = codeRows(t, indexes, result.Rows)
	}
	return taken, nil
}

// codeRows returns the rows of a table that begins with a kind, a code and a label, after an id if it has one.
func codeRows(t *catalog.Table, sampled []int, rows [][][]byte) (codes [][3]string) {
	const maxRows, maxColumns = 1000, 7
	first := 0
	if len(t.PrimaryKey) == 1 {
		first = 1
	}
	if len(rows) > maxRows || len(t.Columns) > maxColumns || len(sampled) < first+3 || len(t.ForeignKeys) > 0 {
		return nil
	}
	isText := func(field int) bool { return schema.ClassOf(t.Columns[sampled[field]].Type) == schema.Text }
	if !isText(first) || !isText(first+2) {
		return nil
	}
	for _, row := range rows {
		codes = append(codes, [3]string{string(row[first]), string(row[first+1]), string(row[first+2])})
	}
	return codes
}

// summarise keeps the first distinct values of one field of the rows.
func summarise(rows [][][]byte, field, keep int) columnSample {
	found := columnSample{complete: true, distinct: len(rows) > 1}
	seen := map[string]bool{}
	for _, row := range rows {
		cell := row[field]
		if cell == nil {
			continue
		}
		value := string(cell)
		if seen[value] {
			found.distinct = false
			continue
		}
		number, _ := strconv.ParseFloat(value, 64)
		if math.IsNaN(number) { // the text "NaN"
			number = 0
		}
		if len(seen) == 0 || number < found.low {
			found.low = number
		}
		if len(seen) == 0 || number > found.high {
			found.high = number
		}
		seen[value] = true
		if len(found.values) == keep || utf8.RuneCountInString(value) > maxValueLength {
			found.complete = false
		} else {
			found.values = append(found.values, value)
		}
	}
	return found
}

// samplingOrder lists the tables to sample, those that the question names first, then
// their neighbours; both are in near. A view can be slow or call functions, so it is left alone unless
// the question names it or the account reads nothing else.
func samplingOrder(visible *catalog.Schema, question string) (order []*catalog.Table, near map[string]int) {
	asked := map[string]bool{}
	for _, word := range spelling.Words(question) {
		asked[schema.Singular(word)] = true
	}
	const named, neighbour = 2, 1
	rank := map[string]int{}
	for _, t := range visible.Tables {
		if !slices.ContainsFunc(spelling.Words(t.Name), func(word string) bool { return !asked[schema.Singular(word)] }) {
			rank[t.Name] = named
		}
	}
	for _, t := range visible.Tables {
		for _, key := range t.ForeignKeys {
			if rank[t.Name] == named || rank[key.To] == named {
				rank[t.Name] = max(rank[t.Name], neighbour)
				rank[key.To] = max(rank[key.To], neighbour)
			}
		}
	}
	onlyViews := !slices.ContainsFunc(visible.Tables, func(t catalog.Table) bool { return !t.View })
	for i, t := range visible.Tables {
		if !t.View || onlyViews || rank[t.Name] == named {
			order = append(order, &visible.Tables[i])
		}
	}
	slices.SortStableFunc(order, func(a, b *catalog.Table) int { return rank[b.Name] - rank[a.Name] })
	return order, rank
}

func isSearchable(c *schema.Column) bool {
	return c.Class == schema.Text && c.Formula == "" && c.Codes == nil &&
		!strings.HasPrefix(c.Type, "enum") && !sqltext.IsSecretName(c.Name)
}
