package layout

import (
	"strings"

	"sqlgloss/internal/spelling"
	"sqlgloss/nl2sql/schema"
)

// guessKeys finds last-resort keys between tables that no others connect: a
// column with the bare name of a table, as in flights.airline, or with the name
// of one table's key.
func guessKeys(db *schema.Database) []schema.ForeignKey {
	part := make([]int, len(db.Tables))
	for t := range part {
		part[t] = t
	}
	find := func(t int) int {
		for part[t] != t {
			part[t], t = part[part[t]], part[t]
		}
		return t
	}
	taken := map[schema.Ref]bool{}
	for _, key := range db.Keys {
		part[find(key.From.Table)], taken[key.From] = find(key.To.Table), true
	}
	targets := map[string][]schema.Ref{}
	for t, table := range db.Tables {
		if key := table.PrimaryKey(); len(key) == 1 && !table.View {
			to, entity := schema.Ref{Table: t, Column: key[0]}, squash(table.Name)
			targets[entity] = append(targets[entity], to)
			if name := squash(db.Column(to).Name); name != entity && len(name) > 2 && name != "code" && name != "name" {
				targets[name] = append(targets[name], to)
			}
		}
	}
	var keys []schema.ForeignKey
	for t, table := range db.Tables {
		for c, column := range table.Columns {
			from, to := schema.Ref{Table: t, Column: c}, targets[squash(column.Name)]
			if len(to) == 1 && !taken[from] && column.Formula == "" && find(t) != find(to[0].Table) &&
				db.MayJoin(from, to[0]) {
				keys = append(keys, schema.ForeignKey{From: from, To: to[0], Inferred: true})
			}
		}
	}
	return keys
}

func squash(name string) string { return schema.Singular(strings.Join(spelling.Words(name), "")) }
