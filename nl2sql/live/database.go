package live

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"sqlgloss/catalog"
	"sqlgloss/nl2sql/schema"
)

// signature names a table with its readable columns: what a sample is valid for.
func signature(t *catalog.Table) string {
	parts := []string{t.Name}
	for _, c := range t.Columns {
		parts = append(parts, c.Name, c.Type)
	}
	return strings.Join(parts, "\x00")
}

// newDatabase joins the catalog's facts and the samples. It has no key but the declared ones.
func newDatabase(visible *catalog.Schema, samples map[string]*sample) *schema.Database {
	db := &schema.Database{Name: visible.Name}
	for i := range visible.Tables {
		t := &visible.Tables[i]
		db.Tables = append(db.Tables, newTable(t, samples[signature(t)]))
	}
	group := 0
	for _, t := range visible.Tables {
		for _, key := range t.ForeignKeys {
			group++
			addForeignKey(db, t.Name, key, group)
		}
	}
	return db
}

func newTable(t *catalog.Table, sampled *sample) schema.Table {
	table := schema.Table{Name: t.Name, Natural: schema.Natural(t.Name), Comment: t.Comment, View: t.View, Rows: t.Rows}
	if sampled != nil {
		table.CodeRows = sampled.codes
	}
	// With part of a primary key unreadable, the rest identifies nothing.
	wholeKey := !slices.ContainsFunc(t.PrimaryKey, func(name string) bool {
		return !slices.ContainsFunc(t.Columns, func(c catalog.Column) bool { return c.Name == name })
	})
	for i, c := range t.Columns {
		column := schema.Column{
			Name:     c.Name,
			Natural:  schema.Natural(c.Name),
			Comment:  c.Comment,
			Type:     strings.ToLower(c.Type),
			Class:    schema.ClassOf(c.Type),
			Nullable: c.Nullable,
			Primary:  c.Primary && wholeKey,
			Unique:   c.Unique,
			Indexed:  c.Indexed,
		}
		if members := c.EnumMembers(); members != nil {
			column.Values = members
			column.Complete = true
		} else if sampled != nil && sampled.columns != nil {
			column.Values = sampled.columns[i].values
			column.Complete = sampled.columns[i].complete
			column.Whole = sampled.whole
			column.Distinct = sampled.columns[i].distinct
			column.Low, column.High = sampled.columns[i].low, sampled.columns[i].high
		}
		column.Settle()
		table.Columns = append(table.Columns, column)
	}
	return table
}

// addForeignKey adds a key if its every column is readable, at both ends.
func addForeignKey(db *schema.Database, table string, key catalog.ForeignKey, group int) {
	if len(key.Columns) == 1 {
		group = 0
	}
	var pairs []schema.ForeignKey
	for i, column := range key.Columns {
		from, fromOK := db.Find(table, column)
		to, toOK := db.Find(key.To, key.ToColumns[i])
		if !fromOK || !toOK {
			return
		}
		pairs = append(pairs, schema.ForeignKey{From: from, To: to, Group: group})
	}
	for _, pair := range pairs {
		if !slices.Contains(db.Keys, pair) {
			db.Keys = append(db.Keys, pair)
		}
	}
}

func namesOf(db *schema.Database) [sha256.Size]byte {
	hash := sha256.New()
	for _, table := range db.Tables {
		fmt.Fprintln(hash, table.Name)
		for _, column := range table.Columns {
			fmt.Fprintf(hash, "\t%s\n", column.Name)
		}
	}
	return [sha256.Size]byte(hash.Sum(nil))
}
