package console

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"sqlgloss/sqlgraph/query"
)

// sqlWords has what a person would write for the words that a graph has for the network.
var sqlWords = map[string]string{
	// Of an action.
	"probe": "any row", "rows": "values", "outfile": "into a file", "counts-all": "SQL_CALC_FOUND_ROWS",
	"lock-update": "for update", "lock-share": "for share", "skip": "skip locked",
	// Of a clause.
	"targets": "from", "computed": "values", "group": "group by", "rollup": "with rollup", "order": "order by",
	"duplicate": "on duplicate key update",
}

var testWords = map[string]string{
	query.Starts: "starts with", query.Ends: "ends with", query.IsNull: "null", query.IsTrue: "true",
	query.IsFalse: "false", query.Nonzero: "true",
}

// labelOf names a node in the words of SQL. value gives the text of a literal.
func labelOf(n query.Node, b *query.Block, value func(*query.Expr) string) string {
	switch n.Role {
	case query.TableNode:
		return tableLabel(n.Source)
	case query.KeptNode:
		return "every row of " + tableLabel(n.Source)
	case query.OwnerNode:
		return ownerLabel(n)
	case query.JoinNode:
		return joinLabel(n.Source)
	case query.ConstraintNode:
		return testLabel(n.Expr, value)
	case query.ExprNode:
		return exprLabel(n.Expr, value)
	case query.AliasNode, query.CountNode:
		return n.Label(b, value)
	}
	words := slices.Clone(n.Words)
	for i, word := range words {
		words[i] = cmp.Or(sqlWords[word], word)
	}
	return strings.Join(words, " ")
}

func tableLabel(s *query.Source) string {
	name := strings.TrimPrefix(s.Schema+"."+s.Table, ".")
	if s.Block != nil {
		return cmp.Or(s.Alias, s.Block.Name, "a subquery")
	}
	if s.NeedsAlias {
		name += " as " + s.Alias
	}
	return name
}

func ownerLabel(n query.Node) string {
	switch {
	case n.Of != nil:
		return "to " + tableLabel(n.Source)
	case n.Expr != nil:
		return "of " + tableLabel(n.Source)
	}
	return tableLabel(n.Source)
}

func joinLabel(s *query.Source) string {
	label := "join"
	if s.Join != query.Inner && s.Join != "" {
		label = string(s.Join) + " join"
	}
	switch {
	case s.Natural:
		return "natural " + label
	case s.Link != nil:
		return label + " on " + s.Link.Own + " = " + s.Link.Onto
	case s.Using != nil:
		return label + " using " + strings.Join(s.Using, ", ")
	}
	return label
}

func testLabel(e *query.Expr, value func(*query.Expr) string) string {
	label := cmp.Or(testWords[e.Op], e.Op)
	if e.Not {
		label = "not " + label
	}
	if slices.Contains([]string{query.IsNull, query.IsTrue, query.IsFalse, query.Nonzero}, e.Op) {
		label = "is " + label
	}
	if label == "not =" {
		label = "<>"
	}
	if constant := e.Constant(); constant != nil {
		label += " " + value(constant)
	}
	return label
}

func exprLabel(e *query.Expr, value func(*query.Expr) string) string {
	switch e.Kind {
	case query.Literal:
		return value(e)
	case query.Star:
		return "*"
	case query.Function, query.Called:
		return e.Name + "()"
	case query.Aggregate:
		return aggregateLabel(e)
	case query.Variable:
		return "variable " + e.Name
	case query.Interval:
		return "interval in " + e.Name + "s"
	case query.Incoming:
		return "new value of"
	case query.List:
		return fmt.Sprint("list of ", max(e.Count, len(e.Args)))
	case query.Subquery:
		return strings.TrimSpace(e.Op + " subquery")
	case query.Column, query.Constant, query.Keyword:
		return e.Name
	}
	return cmp.Or(e.Op, string(e.Kind))
}

func aggregateLabel(e *query.Expr) string {
	switch {
	case e.CountsRows():
		return "count(*)"
	case e.Distinct:
		return e.Name + "(distinct)"
	}
	return e.Name + "()"
}
