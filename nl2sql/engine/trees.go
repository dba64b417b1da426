package engine

import (
	"slices"
	"strings"

	"sqlgloss/nl2sql/grammar"
	"sqlgloss/nl2sql/schema"
)

func set(list string) map[string]bool {
	members := map[string]bool{}
	for _, word := range strings.Fields(list) {
		members[word] = true
	}
	return members
}

func columnAt(r schema.Ref) *grammar.Expr { return &grammar.Expr{Op: grammar.Column, Ref: r} }

func tableAt(t int) *grammar.Expr { return &grammar.Expr{Op: grammar.Table, Ref: schema.Ref{Table: t}} }

func node(op grammar.Symbol, args ...*grammar.Expr) *grammar.Expr {
	return &grammar.Expr{Op: op, Args: args}
}

// wholeTable is how links refer to a table.
func wholeTable(t int) schema.Ref { return schema.Ref{Table: t, Column: -1} }

// blocksOf lists a query's blocks, the outermost first.
func blocksOf(q *grammar.Query) (blocks []*grammar.Query) {
	for ; q != nil; q = q.Next {
		blocks = append(blocks, q)
		q.Walk(func(e *grammar.Expr) { blocks = append(blocks, blocksOf(e.Query)...) })
	}
	return blocks
}

// find returns the expressions of all blocks that match.
func find(q *grammar.Query, match func(*grammar.Expr) bool) (found []*grammar.Expr) {
	q.WalkAll(func(e *grammar.Expr) {
		if match(e) {
			found = append(found, e)
		}
	})
	return found
}

func uses(q *grammar.Query, ops ...grammar.Symbol) bool {
	return find(q, func(e *grammar.Expr) bool { return slices.Contains(ops, e.Op) }) != nil
}

func holds(e *grammar.Expr, match func(*grammar.Expr) bool) (found bool) {
	e.Walk(func(e *grammar.Expr) { found = found || match(e) })
	return found
}

func isColumn(r schema.Ref) func(*grammar.Expr) bool {
	return func(e *grammar.Expr) bool { return e.Op == grammar.Column && e.Ref == r }
}

// tests reports whether a condition of the query reads the column.
func tests(q *grammar.Query, r schema.Ref) bool {
	return find(q, func(e *grammar.Expr) bool { return e.Op.IsComparison() && holds(e, isColumn(r)) }) != nil
}

func shows(q *grammar.Query, e *grammar.Expr) bool {
	return slices.ContainsFunc(q.Select, func(shown *grammar.Expr) bool { return grammar.Same(e, shown) })
}
