package outline

import (
	"slices"
	"strings"

	"sqlgloss/explain/rules"
	"sqlgloss/sqlgraph/query"
)

// findFeeder outlines the SELECT of an INSERT if each of its items can be told beside the column that it fills.
func (b *block) findFeeder() *block {
	if !b.inserts() || b.Operands == nil || b.Columns == nil {
		return nil
	}
	q := b.Operands[0].Block
	columns := flattened([]*query.Expr{b.Columns})
	items := flattened(q.Items)
	isOpaque := func(e *query.Expr) bool { return e.Kind == query.Star || e.Kind == query.List || e.Alias != "" }
	isPlain := q.Action == query.Select && q.Sources != nil && !q.Distinct && !q.Probe && q.Name == ""
	if !isPlain || len(items) != len(columns) || slices.ContainsFunc(slices.Concat(items, columns), isOpaque) {
		return nil
	}
	b.targets[q] = columns
	return b.block(q, b)
}

// pairItems says what each column is filled with. Those that keep their names come first, as one.
func (b *block) pairItems(columns []*query.Expr) (pairs []*node) {
	var same, unset []*query.Expr
	for i, item := range flattened(b.Items) {
		column := b.outer.value(columns[i])
		switch {
		case item.Kind != query.Column && empties(query.Assignment{Column: columns[i], Value: item}):
			pairs = append(pairs, rules.New("left-empty", column))
		case item.Kind == query.Constant && item.Name == "null":
			unset = append(unset, columns[i])
		case item.Kind != query.Column:
			pairs = append(pairs, rules.New("set-to", column, b.side(item)))
		case !b.isJoin() && item.Op == "" && strings.EqualFold(item.Name, columns[i].Name):
			same = append(same, item)
		default:
			pairs = append(pairs, rules.New("copied", column, b.value(item)))
		}
	}
	if unset != nil {
		pairs = append(pairs, rules.New("unset", b.outer.column(unset, "and")))
	}
	if same != nil {
		pairs = slices.Insert(pairs, 0, rules.New("the-same", b.column(same, "and")))
	}
	return pairs
}

// isSimpleFeeder reports whether the rows can follow "for each".
func (b *block) isSimpleFeeder() bool {
	return b.onlyFilters() && !b.summarises() && !b.isTangled()
}

func (b *block) addsCopy() *node {
	return rules.New("adds-with", rules.New("a-row"), b.table(b.subject), and(b.feeder.copies))
}

// copySteps find the rows, and then say what is added for each.
func (b *block) copySteps() []step {
	f := b.feeder
	adding := inlineOrListed("adds-with", and(f.copies), f.copies, rules.New("a-row"), b.table(b.subject))
	switch {
	case f.Group != nil:
		adding.graph = rules.New("for-each", rules.New("group"), adding.graph)
	case !f.summarises():
		adding.graph = rules.New("for-each", rules.New("of-them"), adding.graph)
	}
	return slices.Concat(f.findingSteps(), f.groupSteps(), f.orderSteps(), f.effectSteps(), []step{adding})
}
