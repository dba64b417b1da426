package render_test

import (
	"slices"
	"testing"

	"sqlgloss/internal/shoptest"
	"sqlgloss/internal/testserver"
	"sqlgloss/learn/gold"
	"sqlgloss/nl2sql/link"
	"sqlgloss/nl2sql/question"
	"sqlgloss/nl2sql/render"
)

// The shop's clock stands at noon on Wednesday, 11 January 2023.
func TestRecentPeriods(t *testing.T) {
	const everyHour = `WITH RECURSIVE orders (placed) AS (SELECT CAST('2023-01-01' AS DATETIME)
		UNION ALL SELECT placed + INTERVAL 1 HOUR FROM orders WHERE placed < '2023-01-13') `
	index := link.NewIndex(shoptest.Schema(t))
	testserver.Each(t, func(t *testing.T, server *testserver.Server) {
		db := shoptest.Open(t, server)
		for phrase, want := range map[string][]string{
			"last night":           {"2023-01-10 18:00:00", "2023-01-11 05:00:00"},
			"this morning":         {"2023-01-11 00:00:00", "2023-01-11 11:00:00"},
			"last Tuesday":         {"2023-01-10 00:00:00", "2023-01-10 23:00:00"},
			"last Wednesday":       {"2023-01-04 00:00:00", "2023-01-04 23:00:00"},
			"Thursday night":       {"2023-01-05 18:00:00", "2023-01-06 05:00:00"},
			"last weekend":         {"2023-01-07 00:00:00", "2023-01-08 23:00:00"},
			"Tuesday of last week": {"2023-01-03 00:00:00", "2023-01-03 23:00:00"},
		} {
			links := index.Link(question.Parse("orders " + phrase))
			for i, end := range []string{"MIN", "MAX"} {
				query, err := gold.Convert(links, "SELECT "+end+"(placed) FROM orders WHERE placed = PERIOD('"+phrase+"')", nil)
				if err != nil {
					t.Fatal(err)
				}
				statement, err := render.Query(links, query)
				if err != nil {
					t.Fatal(err)
				}
				got, err := shoptest.Rows(t, db, everyHour+statement.SQL)
				if err != nil || !slices.Equal(got, want[i:i+1]) {
					t.Errorf("%s gives %v, %v; want %s", statement.SQL, got, err, want[i])
				}
			}
		}
	})
}
