package query

import "slices"

// Condensing makes a block short to say. Each rewrite keeps the meaning under SQL's three-valued logic.

// condenseFilter takes a block whose sources and WHERE are built.
func condenseFilter(block *Block) {
	for _, s := range block.AllSources() {
		s.On = share(s.On)
	}
	block.Where.Walk(condenseLookup)
	if block.Where != nil {
		block.Where = share(liftJoins(block.Sources, withoutTruisms(block.Where)))
	}
	tightenJoins(block.Sources, block.Where)
	nameJoins(block.Sources)
}

// condenseResult takes a finished SELECT. named keeps the items' aliases.
func condenseResult(block *Block, named, isMain bool) {
	items := block.Items
	for _, item := range items {
		if !named || item.Kind == Column && sameName(item.Alias, item.Name) {
			item.Alias = ""
		}
	}
	block.Items = gather(items)
	block.Having = share(block.Having)
	isComputed := func(k Key) bool { return k.Expr.Kind != Column }
	if block.Group == nil && slices.ContainsFunc(items, isAggregate) && !slices.ContainsFunc(block.Order, isComputed) {
		block.Order = nil // of one row
	}
	if isMain && len(items) == 1 && block.Limit.Is(One) && block.onlyFilters() && items[0].Spells("1") {
		block.becomeProbe()
	}
}

func isAggregate(e *Expr) bool { return e.Kind == Aggregate && e.Window == nil }

// condenseLookup turns "(SELECT c FROM t WHERE c = .. LIMIT 1) IS NOT NULL", as some ORMs write it, into an EXISTS.
func condenseLookup(test *Expr) {
	if test.Kind != Test || test.Op != IsNull || test.Args[0].Kind != Subquery {
		return
	}
	block := test.Args[0].Block
	if !block.onlyFilters() || !block.Limit.Is(One) || len(block.Items) != 1 || block.Items[0].Kind != Column {
		return
	}
	needsValue := func(e *Expr) bool {
		return e.Kind == Test && e.Op == "=" && Equal(e.Args[0], block.Items[0]) && e.Args[1].Op != "all"
	}
	if slices.ContainsFunc(Conjuncts(block.Where), needsValue) {
		test.Op = Exists
		test.Not = !test.Not
		block.becomeProbe()
	}
}

// condenseExists takes the operand of EXISTS.
func condenseExists(block *Block) {
	if !block.onlyFilters() || len(block.Items) != 1 || block.Limit != nil && !block.Limit.Is(One) {
		return
	}
	if kind := block.Items[0].Kind; kind == Star || kind == Literal || kind == Constant {
		block.becomeProbe()
	}
}

func (b *Block) becomeProbe() {
	b.Probe = true
	b.Items = nil
	b.Limit = nil
}

// fitsInline reports whether a subquery is one column or aggregate of one whole table.
func fitsInline(block *Block) bool {
	if !block.onlyFilters() || block.Where != nil || block.Limit != nil || block.Lock.Mode != "" ||
		len(block.Items) != 1 || len(block.Sources) != 1 {
		return false
	}
	source, item := block.Sources[0], block.Items[0]
	own := func(e *Expr) bool { return e.Kind == Column && e.Source == source }
	summary := item.Kind == Aggregate && item.Window == nil && len(item.Args) == 1 && own(item.Args[0])
	return source.Table != "" && source.Partitions == nil && (own(item) || summary)
}

// onlyFilters reports whether a SELECT has tables, and nothing else that
// decides its rows but WHERE and LIMIT.
func (b *Block) onlyFilters() bool {
	return b.Action == Select && len(b.Sources) > 0 && !b.Distinct && b.Group == nil && b.Having == nil &&
		b.Order == nil && b.Offset == nil && !b.ToFile && !b.CountsAll
}

// withoutTruisms drops the 1 = 1 and the like with which programs start a filter.
func withoutTruisms(filter *Expr) *Expr {
	return Conjunction(slices.DeleteFunc(Conjuncts(filter), func(e *Expr) bool {
		if e.Kind != Test || e.Not {
			return false
		}
		subject := e.Args[0]
		return e.Op == "=" && subject.Kind == Literal && e.Constant() != nil && sameValue(subject, e.Constant()) ||
			e.Op == Nonzero && (subject.Spells("1") || subject.Kind == Constant && subject.Name == "true")
	}))
}

// share merges the tests of a filter that have something in common: "a > 1 AND
// b > 1" gets one constraint, and "a = 1 OR a = 2" one list.
func share(e *Expr) *Expr {
	if e == nil || e.Kind != Logic {
		return e
	}
	var kept []*Expr
	for _, next := range e.Args {
		next = share(next)
		recent := kept[max(0, len(kept)-MaxListed):]
		if e.Op == "xor" || !slices.ContainsFunc(recent, func(earlier *Expr) bool { return merge(earlier, next, e.Op) }) {
			kept = append(kept, next)
		}
	}
	// Last, "it is false that (..)" cannot seem to cover the tests after it.
	negations := slices.DeleteFunc(slices.Clone(kept), func(part *Expr) bool { return !isNegation(part) })
	kept = append(slices.DeleteFunc(kept, isNegation), negations...)
	e.Args = kept
	if len(kept) == 1 && e.Op != "not" {
		return kept[0]
	}
	return e
}

func isNegation(e *Expr) bool { return e.Kind == Logic && e.Op == "not" }

func merge(into, next *Expr, op string) bool {
	if into.Kind != Test || len(into.Args) != 2 || next.Constant() == nil || next.Args[0].Kind != Column {
		return false
	}
	left, right := into.Args[0], into.Args[1]
	column, value := next.Args[0], next.Args[1]
	if op == "or" && (into.Op == "=" || into.Op == In) && next.Op == "=" && !into.Not && !next.Not &&
		Equal(left, column) &&
		(right.Kind == Literal || right.Kind == List && right.Count == 0 && len(right.Args) < MaxListed) {
		if right.Kind != List {
			into.Op = In
			into.Args[1] = &Expr{Kind: List, Op: "or", Args: []*Expr{right}}
		}
		into.Args[1].Args = append(into.Args[1].Args, value)
		return true
	}
	// A negated constraint is not shared: "both are not 1" can be read in two ways.
	isShareable := into.Op == "=" || opposites[into.Op] != "" || into.Op == Contains && op == "or"
	if right.Kind != Literal || into.Op != next.Op || !isShareable || into.Not || next.Not ||
		!plainColumn(left) && (left.Kind != List || left.Op != op) ||
		!plainColumn(column) || left.Source != column.Source || Equal(left, column) || len(left.Args) >= MaxListed ||
		!sameValue(right, value) {
		return false
	}
	if left.Kind != List {
		left = columnList([]*Expr{left}, false)
		left.Op, into.Args[0] = op, left
	}
	left.Args = append(left.Args, column)
	return true
}

func plainColumn(e *Expr) bool { return e.Kind == Column && e.Alias == "" && e.Op == "" && !e.Outer }

// columnList lists columns of one source.
func columnList(columns []*Expr, summarise bool) *Expr {
	list := &Expr{Kind: List, Op: "and", Args: columns, Source: columns[0].Source, Qualified: columns[0].Qualified}
	if summarise {
		list.Count = len(columns)
	}
	return list
}

// gather turns runs of columns from one source into lists: long runs, and any
// whose source would otherwise be named more than once.
func gather(items []*Expr) (gathered []*Expr) {
	const longRun = 4
	for start := 0; start < len(items); {
		first, end := items[start], start+1
		for end < len(items) && plainColumn(first) && plainColumn(items[end]) && items[end].Source == first.Source {
			end++
		}
		run := items[start:end]
		start = end
		if len(run) >= longRun || len(run) > 1 && first.Qualified {
			run = []*Expr{columnList(run, len(run) >= longRun && len(items) > MaxListed)}
		}
		gathered = append(gathered, run...)
	}
	return gathered
}
