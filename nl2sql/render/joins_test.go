package render_test

import (
	"strings"
	"testing"

	"sqlgloss/internal/shoptest"
	"sqlgloss/learn/gold"
	"sqlgloss/nl2sql/link"
	"sqlgloss/nl2sql/question"
	"sqlgloss/nl2sql/render"
)

func TestEachMeasuredTableJoinsItsGroup(t *testing.T) {
	index := link.NewIndex(shoptest.Schema(t, `CREATE TABLE depots (id INT PRIMARY KEY, name TEXT);
		CREATE TABLE vans (id INT PRIMARY KEY, depot_id INT REFERENCES depots (id));
		CREATE TABLE trips (id INT PRIMARY KEY, depot_id INT REFERENCES depots (id), van_id INT REFERENCES vans (id));`))
	links := index.Link(question.Parse("number of vans and number of trips for each depot"))
	query, err := gold.Convert(links, `SELECT d.name, COUNT(DISTINCT v.id), COUNT(DISTINCT t.id) FROM depots d
		JOIN vans v ON v.depot_id = d.id JOIN trips t ON t.depot_id = d.id GROUP BY d.id`, nil)
	if err != nil {
		t.Fatal(err)
	}
	statement, err := render.Query(links, query)
	if err != nil {
		t.Fatal(err)
	}
	const want = "LEFT JOIN vans ON vans.depot_id = depots.id LEFT JOIN trips ON trips.depot_id = depots.id"
	if !strings.Contains(statement.SQL, want) {
		t.Error(statement.SQL)
	}
}
