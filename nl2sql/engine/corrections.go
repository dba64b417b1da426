package engine

import (
	"sqlgloss/nl2sql/grammar"
	"sqlgloss/nl2sql/link"
	"sqlgloss/nl2sql/schema"
)

// countRowsWithCode makes a count of one entry in a list of codes, which can only be 1, a count of the rows that
// have the code: "how many refunds" is not asked of the table of payment types.
func (b *beam) countRowsWithCode(q *grammar.Query) {
	x, tables := b.links.Index, q.Reads()
	if len(tables) != 1 || !x.Tables[tables[0]].Lookup || b.links.Best(wholeTable(tables[0])) >= link.InName {
		return
	}
	count, test := q.Select[0], q.Where
	picksEntry := test != nil && test.Op == grammar.Equal && test.Args[0].Op == grammar.Column &&
		x.IsLabel(test.Args[0].Ref)
	if !picksEntry || !grammar.Same(count, node(grammar.Count, tableAt(tables[0]))) {
		return
	}
	if keys := x.Touching(tables[0]); len(keys) == 1 { // a list of codes has no keys of its own
		count.Args[0] = tableAt(x.Edges[keys[0]].Child)
	}
}

// withHolder gives "the cheapest product" its product: a lone extreme of a column
// that no word names becomes the row that has it. It returns nil for other readings.
func (b *beam) withHolder(r *reading) *reading {
	query, extreme := r.written.Clone(), r.query.Select[0]
	if !r.Totals || len(query.Select) > 1 || extreme.Op != grammar.Min && extreme.Op != grammar.Max ||
		extreme.Args[0].Op != grammar.Column {
		return nil
	}
	column := extreme.Args[0]
	if b.links.Best(column.Ref) >= link.InName || b.links.Index.Labels(column.Ref.Table) == nil {
		return nil
	}
	query.Select = []*grammar.Expr{{Op: grammar.Table, Ref: schema.Ref{Table: column.Ref.Table}, Via: column.Via}, extreme}
	return b.newReading(query)
}
