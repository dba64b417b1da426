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

func TestASumThatMeansNothingIsRefusedOrOdd(t *testing.T) {
	index := link.NewIndex(shoptest.Schema(t, `CREATE TABLE plots (id INT PRIMARY KEY, rent_per_acre INT);
		CREATE TABLE crops (id INT PRIMARY KEY, plot_id INT REFERENCES plots (id), tonnes INT);
		CREATE TABLE losses (id INT PRIMARY KEY, plot_id INT REFERENCES plots (id), spoilt INT);`))
	links := index.Link(question.Parse("the total"))
	for sql, isRefused := range map[string]bool{
		"SUM(shipped) FROM orders": true,
		`SUM(tonnes - spoilt) FROM plots JOIN crops ON crops.plot_id = plots.id
			JOIN losses ON losses.plot_id = plots.id`: true,
		"SUM(rent_per_acre) FROM plots": false,
	} {
		query, err := gold.Convert(links, "SELECT "+sql, nil)
		if err != nil {
			t.Fatal(err)
		}
		statement, err := render.Query(links, query)
		if (err != nil) != isRefused || !isRefused && statement.Oddness == 0 {
			t.Errorf("%s: %s, %v", sql, statement.SQL, err)
		}
	}
}

func TestTheJoinsAreThoseThatThePairMeant(t *testing.T) {
	index := link.NewIndex(shoptest.Schema(t, `
		CREATE TABLE depots (id INT PRIMARY KEY, name TEXT, flagship_id INT REFERENCES vans (id));
		CREATE TABLE vans (id INT PRIMARY KEY, depot_id INT REFERENCES depots (id));
		CREATE TABLE trips (id INT PRIMARY KEY, depot_id INT REFERENCES depots (id), van_id INT REFERENCES vans (id));
		CREATE TABLE people (id INT PRIMARY KEY, name TEXT, town TEXT);
		CREATE TABLE projects (id INT PRIMARY KEY, name TEXT, town TEXT, owner_id INT REFERENCES people (id));
		CREATE TABLE logs (id INT PRIMARY KEY, day DATE, hours INT,
			project_id INT REFERENCES projects (id), person_id INT REFERENCES people (id));
		CREATE TABLE clubs (id INT PRIMARY KEY, name TEXT, founder_id INT REFERENCES people (id));
		CREATE TABLE memberships (club_id INT REFERENCES clubs (id), person_id INT REFERENCES people (id));`))
	for _, c := range []struct{ text, sql, want string }{
		{
			"number of vans and number of trips for each depot",
			`d.name, COUNT(DISTINCT v.id), COUNT(DISTINCT t.id) FROM depots d
				JOIN vans v ON v.depot_id = d.id JOIN trips t ON t.depot_id = d.id GROUP BY d.id`,
			"LEFT JOIN vans ON vans.depot_id = depots.id LEFT JOIN trips ON trips.depot_id = depots.id",
		},
		{
			"hours that people put into projects",
			`p.name, j.name, SUM(hours) FROM logs l JOIN people p ON l.person_id = p.id
				JOIN projects j ON l.project_id = j.id GROUP BY p.id, j.id`,
			"logs.person_id = people.id",
		},
		{
			"who started the clubs",
			"p.name, c.name FROM clubs c JOIN people p ON c.founder_id = p.id",
			"clubs.founder_id = people.id",
		},
		{
			"projects in the town of their owner",
			"j.name FROM projects j JOIN people p ON j.owner_id = p.id WHERE j.town = p.town",
			"WHERE projects.town = people.town",
		},
	} {
		links := index.Link(question.Parse(c.text))
		query, err := gold.Convert(links, "SELECT "+c.sql, nil)
		if err != nil {
			t.Fatal(err)
		}
		statement, err := render.Query(links, query)
		if err != nil || !strings.Contains(statement.SQL, c.want) {
			t.Errorf("%s: %s, %v", c.text, statement.SQL, err)
		}
	}
}
