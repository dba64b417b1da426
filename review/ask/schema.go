package ask

import (
	"slices"
	"strings"

	"sqlgloss/nl2sql/grammar"
	"sqlgloss/nl2sql/schema"
)

// column is one of the table that the translator takes the log for. learn/synth/data/schemas/log.txt has its like.
type column struct {
	name     string
	declared string
	key      string // what a search groups by, to give one row for each value
	words    string // that name it
}

const (
	actionColumn   = "action"
	rowsColumn     = "rows"
	durationColumn = "duration_seconds"
	timeColumn     = "occurred_at"
	textColumn     = "sql_text"

	nameType = "varchar(30)"
)

var columns = []column{
	{name: "id", declared: "int"},
	{"user", nameType, "user", "user account username"},
	{"person", nameType, "person", "person people human individual"},
	{"program", nameType, "program", "program application app tool software"},
	{"client", nameType, "client", "client ip address host machine source"},
	{"database", nameType, "db", "database db schema"},
	{"table", nameType, "table", "table"},
	{actionColumn, nameType, "kind", "action kind type"},
	{"risk", nameType, "risk", "risk"},
	{"outcome", nameType, "outcome", "outcome status"},
	{"effect", nameType, "effect", "effect"},
	{name: rowsColumn, declared: "int"},
	{name: durationColumn, declared: "decimal(10,2)"},
	{name: timeColumn, declared: "datetime"},
	{name: textColumn, declared: "text"},
}

// timeKey is a grouping by a part of the time.
type timeKey struct {
	op         grammar.Symbol
	key, words string
}

var timeKeys = []timeKey{
	{grammar.Hour, "hour", "hour hourly"},
	{grammar.Day, "day", "day daily date"},
	{grammar.Week, "week", "week weekly"},
	{grammar.Month, "month", "month monthly"},
	{grammar.Weekday, "weekday", "weekday"},
}

func columnNamed(name string) column {
	return columns[slices.IndexFunc(columns, func(c column) bool { return c.name == name })]
}

func columnWithKey(key string) column {
	return columns[slices.IndexFunc(columns, func(c column) bool { return c.key == key })]
}

// describe gives the schema for one question. Its values are those that the question mentions, in the question's
// own words: the log's other names could only mislead, and would cost time.
func describe(mentions []mention) *schema.Database {
	table := schema.Table{
		Name: "statements", Natural: "statements", Synonyms: []string{"queries", "events", "activity", "commands"},
	}
	for _, c := range columns {
		described := schema.Column{
			Name: c.name, Natural: schema.Natural(c.name), Type: c.declared, Class: schema.ClassOf(c.declared),
			Synonyms: strings.Fields(c.words), Complete: c.key != "",
		}
		for _, m := range mentions {
			if m.meaningIn(c.name) != nil {
				described.Values = append(described.Values, m.text)
			}
		}
		switch c.name {
		case "id":
			described.Primary = true
			described.Unique = true
			described.Indexed = true
		case durationColumn:
			described.Unit = "second"
		}
		table.Columns = append(table.Columns, described)
	}
	return &schema.Database{Name: "query_log", Tables: []schema.Table{table}}
}
