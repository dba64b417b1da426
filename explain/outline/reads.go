package outline

import (
	"slices"
	"strings"

	"sqlgloss/explain/prose"
	"sqlgloss/explain/rules"
	"sqlgloss/sqlgraph/query"
	"sqlgloss/sqlgraph/sqltext"
)

// longestRepeated is the most words of a grouping key that are said again in later steps.
const longestRepeated = 7

// aggregatesIn lists the aggregates of some expressions, without window functions.
func aggregatesIn(list ...*query.Expr) (found []*query.Expr) {
	for _, e := range list {
		e.Walk(func(e *query.Expr) {
			if e.Kind == query.Aggregate && e.Window == nil {
				found = append(found, e)
			}
		})
	}
	return found
}

// summarises reports whether a block computes over its rows, as a whole or in groups.
func (b *block) summarises() bool { return b.Group != nil || aggregatesIn(b.Items...) != nil }

func (b *block) allAggregates() []*query.Expr {
	used := append(slices.Clone(b.Items), b.Having)
	for _, key := range b.Order {
		used = append(used, key.Expr)
	}
	return aggregatesIn(used...)
}

// onlyMeasure returns the aggregate of a grouped join, if it has just one.
func (b *block) onlyMeasure() *query.Expr {
	all := b.allAggregates()
	differs := func(e *query.Expr) bool { return !query.Alike(e, all[0]) }
	if !b.isJoin() || b.Group == nil || all == nil || slices.ContainsFunc(all, differs) {
		return nil
	}
	return all[0]
}

// readResult makes the graphs of all that follows the filter.
func (b *block) readResult() {
	b.measure = b.onlyMeasure()
	if b.measure != nil {
		b.measured = b.value(b.measure)
	}
	b.keys = b.series(b.Group, func(n *node) *node { return n })
	if len(b.Group) == 1 && b.keys[0].Words > longestRepeated && !b.keys[0].IsLeaf() && b.bareKeys() == nil {
		b.grouped = b.Group[0]
	}
	if columns := b.targets[b.Block]; columns != nil {
		b.copies = b.pairItems(columns)
	} else {
		b.items = b.series(b.Items, definite)
	}
	if len(b.Group) == 1 && b.identifies(b.Group[0]) {
		b.keys = []*node{b.noun(b.owner(b.Group[0]))}
	}
	b.perKey = b.bareKeys()
	b.having = each(query.Conjuncts(b.Having), b.condition)
	b.sorting = each(b.Order, b.sortKey)
	b.feeder = b.findFeeder()
	switch {
	case !b.inserts():
		b.results = each(b.Operands, b.operandInPlace)
	case b.feeder == nil:
		b.results = each(b.Operands, b.subquery)
	}
	if b.Limit != nil {
		b.limit = b.value(b.Limit)
	}
	if b.Offset != nil {
		b.offset = b.value(b.Offset)
	}
}

// operandInPlace is a query of a set operation as a phrase, or else the heading of its steps.
func (b *block) operandInPlace(e *query.Expr) *node {
	if phrase := b.block(e.Block, b).inPlace(); phrase != nil {
		return phrase
	}
	return rules.New("by-steps")
}

// flattened has the members of each short list in its place.
func flattened(list []*query.Expr) (flat []*query.Expr) {
	for _, e := range list {
		if e.Kind == query.List && e.Count == 0 {
			flat = append(flat, e.Args...)
		} else {
			flat = append(flat, e)
		}
	}
	return flat
}

// series makes the members of a select list or a grouping. A run of one table's columns is one member.
func (b *block) series(list []*query.Expr, dress func(*node) *node) (members []*node) {
	flat := flattened(list)
	isPlain := func(e *query.Expr) bool { return e.Kind == query.Column && e.Alias == "" && e.Op == "" }
	for start := 0; start < len(flat); {
		first := flat[start]
		end := start + 1
		for end < min(len(flat), start+query.MaxListed) && isPlain(first) && isPlain(flat[end]) &&
			b.owner(flat[end]) == b.owner(first) {
			end++
		}
		var member *node
		switch {
		case isPlain(first):
			member = dress(b.column(flat[start:end], "and"))
		case len(flat) == 1 && first.Alias == "":
			member = dress(b.value(first))
		default:
			member = dress(b.member(first))
		}
		if first.Alias != "" {
			member = rules.New("called", closed(member), label(prose.Name(first.Alias)))
		}
		b.isFigure[member] = aggregatesIn(first) != nil
		members = append(members, member)
		start = end
	}
	return members
}

// rows is the subject's rows that the whole filter keeps.
func (b *block) rows() *node { return rowsWhere(b.rowsOf(b.subject), b.conditions) }

func rowsWhere(rows *node, conditions []*node) *node {
	if len(conditions) == 0 {
		return rules.New("all-rows", rows)
	}
	return rules.New("the", restricted(rows, conditions))
}

// isTangled reports whether the filter is better read as a list than in a sentence.
func (b *block) isTangled() bool {
	list := conditionList(b.conditions)
	return len(list) > mostInSentence || slices.ContainsFunc(list, func(s step) bool { return s.list != nil })
}

func (b *block) inspectsSchema() bool {
	isOther := func(s *query.Source) bool {
		return !strings.EqualFold(s.Schema, "information_schema") || !slices.Contains(schemaTables, strings.ToLower(s.Table))
	}
	return b.outer == nil && len(b.sources) > 0 && !slices.ContainsFunc(b.sources, isOther)
}

// schemaTables are the tables of information_schema that describe how data is laid out.
var schemaTables = []string{
	"schemata", "tables", "columns", "statistics", "views", "triggers", "routines", "partitions",
	"key_column_usage", "table_constraints", "referential_constraints", "check_constraints",
}

// figures returns the items besides the grouping columns, if a block returns all of those and else only aggregates.
func (b *block) figures() []*query.Expr {
	var figures []*query.Expr
	keys := 0
	for _, item := range flattened(b.Items) {
		isKey := func(key *query.Expr) bool { return query.Alike(key, item) }
		switch {
		case item.Alias != "":
			return nil
		case slices.ContainsFunc(b.Group, isKey):
			keys++
		case aggregatesIn(item) != nil:
			figures = append(figures, item)
		default:
			return nil
		}
	}
	if keys != len(b.Group) {
		return nil
	}
	return figures
}

func hasSubquery(e *query.Expr) bool { return e.Has(query.Subquery) }

func (b *block) hasBareKeys() bool { return b.perKey != nil }

// bareKeys is the grouping as it follows "for each": "country and year of placed". It is nil if it cannot.
func (b *block) bareKeys() *node {
	const longest = 10
	var keys []*node
	for _, key := range b.keys {
		switch {
		case isColumn(key) || key.Concept == "noun":
			keys = append(keys, key)
		case key.Concept == "own" && key.Args[1].Concept == "column":
			keys = append(keys, b.ownedKey(key))
		case key.Concept == "label-of" && (key.Args[1].Concept == "column" || key.Args[1].Concept == "own"):
			keys = append(keys, rules.New("kind-of", key.Args...))
		default:
			return nil
		}
	}
	if keys == nil || len(keys) > 1 && and(keys).Words > longest {
		return nil
	}
	return and(keys)
}

// ownedKey is "supplier name". A column stands alone if it starts with that noun, or is a long one of the subject's.
func (b *block) ownedKey(key *node) *node {
	isOfSubject := b.withoutOwner(key, b.subject) != key
	column := key.Args[1].Text
	if isOfSubject && strings.Contains(column, "_") || strings.HasPrefix(fold(column), fold(key.Args[0].Text)) {
		return key.Args[1]
	}
	return rules.New("span", key.Args...)
}

// hasBriefHaving reports whether the one condition on groups fits in a sentence.
func (b *block) hasBriefHaving() bool {
	return b.Group != nil && len(b.having) == 1 && b.having[0].Words <= longestHaving && !isOpen(b.having[0])
}

// byCount says "the count" for the number of rows, in a sentence that has said "with its count".
func (b *block) byCount(n *node) *node {
	figures := b.figures()
	switch {
	case b.Group == nil || len(figures) != 1 || !figures[0].CountsRows() || !n.Has("count-rows") || n.Has("noted"):
		return n
	case n.Concept == "count-rows":
		return rules.New("the-count")
	}
	return mapped(n, b.byCount)
}

// readSentence is a read in one sentence, or nil where it needs steps.
func (b *block) readSentence() *node {
	if b.verdict == keepsNone && b.subject != nil && (b.Group != nil || b.allAggregates() == nil) && b.isInert() {
		return rules.New("clauses", append([]*node{rules.New("nothing", b.table(b.subject))}, b.effects()...)...)
	}
	if b.isJoin() || b.having != nil && !b.hasBriefHaving() || b.Rollup || b.isTangled() ||
		b.Group != nil && !b.hasBareKeys() {
		return nil
	}
	var clauses []*node
	switch {
	case b.prelude() != nil:
		return nil
	case b.Action == query.Rows:
		clauses = append([]*node{rules.New("returns", b.rowCount())}, b.valueClauses()...)
	case b.results != nil, b.subject != nil && slices.ContainsFunc(b.Items, hasSubquery):
		return nil
	case b.subject == nil && b.conditions != nil:
		clauses = []*node{rules.New("where", rules.New("returns", closed(and(b.items))), allOf(b.conditions))}
	case b.subject == nil:
		clauses = []*node{rules.New("returns", and(b.items))}
	default:
		clauses = []*node{b.reading()}
	}
	if b.having != nil {
		clauses = append(clauses, rules.New("keeping-where", b.byCount(b.having[0])))
	}
	if b.isRepeated {
		clauses = append(clauses, rules.New("repeated"))
	}
	if b.Distinct {
		clauses = append(clauses, rules.New("unique"))
	}
	sentence := rules.New("clauses", slices.Concat(clauses, b.orderClauses(), b.effects())...)
	if b.inspectsSchema() {
		return rules.New("inspects", sentence)
	}
	return sentence
}

// eachRow is one of the subject's rows that the whole filter keeps.
func (b *block) eachRow() *node {
	return restricted(rules.New("row-of", b.table(b.subject)), b.conditions)
}

// reading is the main clause of a read of one table.
func (b *block) reading() *node {
	if b.Probe {
		return rules.New("checks", b.eachRow())
	}
	items := closed(and(b.items))
	figures := b.figures()
	isCount := len(figures) == 1 && figures[0].CountsRows()
	switch {
	case isCount && b.Group == nil:
		return rules.New("counts", b.rows())
	case isCount:
		return rules.New("counts-listed", b.perKey, b.rows())
	case len(b.Items) == 1 && calls(b.Items[0], "sleep", 1) && b.Items[0].Args[0].Kind == query.Literal && b.Group == nil:
		return rules.New("waits-each", plain(b.Items[0].Args[0]), b.eachRow())
	case figures != nil && b.Group != nil:
		measures := slices.DeleteFunc(slices.Clone(b.items), func(n *node) bool { return !b.isFigure[n] })
		return rules.New("computes-per", closed(and(measures)), b.perKey, b.rows())
	case len(b.Group) == 1 && len(b.Items) == 1 && b.Items[0].Alias == "" && query.Alike(b.Items[0], b.Group[0]):
		return rules.New("lists-each", b.perKey, b.rows())
	case b.Group != nil:
		return rules.New("lists-per", items, b.perKey, b.rows())
	case b.summarises():
		return rules.New("computes", items, b.rows())
	}
	return rules.New("lists", items, b.rows())
}

func (b *block) orderClauses() (clauses []*node) {
	if b.sorting != nil {
		clauses = append(clauses, rules.New("sorted", b.byCount(join("then", b.sorting))))
	}
	switch {
	case b.limit == nil:
	case b.offset != nil:
		clauses = append(clauses, rules.New("page", b.limit, b.offset))
	case b.sorting != nil:
		clauses = append(clauses, rules.New("first", b.limit))
	case b.Limit.Is(query.One):
		clauses = append(clauses, rules.New("at-most-one"))
	default:
		clauses = append(clauses, rules.New("at-most", b.limit))
	}
	return clauses
}

// effects are what a block does besides finding its rows.
func (b *block) effects() (clauses []*node) {
	if b.countsPastLimit() {
		clauses = append(clauses, rules.New("tallied"))
	}
	if b.Lock.Mode != "" {
		clauses = append(clauses, rules.New("lock-"+b.Lock.Mode))
	}
	if b.Lock.Tables != nil {
		clauses = append(clauses, rules.New("lock-only", names(b.Lock.Tables)))
	}
	switch b.Lock.Waiting {
	case "":
	case "nowait", "skip":
		clauses = append(clauses, rules.New(b.Lock.Waiting))
	default:
		clauses = append(clauses, rules.New("wait", label(b.Lock.Waiting)))
	}
	if b.ToFile {
		clauses = append(clauses, rules.New("to-file", label(sqltext.ShowString(b.File))))
	}
	if b.Ignore && b.Action == query.Delete { // it has no key to duplicate
		clauses = append(clauses, rules.New("overlooking"))
	} else if b.Ignore {
		clauses = append(clauses, rules.New("ignoring"))
	}
	return clauses
}

// countsPastLimit reports an SQL_CALC_FOUND_ROWS that has a limit to look past. A set operation's first query holds it.
func (b *block) countsPastLimit() bool {
	isAsked := b.CountsAll || !b.inserts() && b.Operands != nil && b.Operands[0].Block.CountsAll
	return isAsked && b.Limit != nil
}

func (b *block) effectSteps() (steps []step) {
	var sentences [][]*node
	for _, effect := range b.effects() {
		switch last := len(sentences) - 1; effect.Concept {
		case "lock-only", "nowait", "skip", "wait":
			sentences[last] = append(sentences[last], effect)
		default:
			sentences = append(sentences, []*node{rules.New(effect.Concept+"-step", effect.Args...)})
		}
	}
	for _, clauses := range sentences {
		steps = append(steps, say("clauses", clauses...))
	}
	return steps
}

// onlyMerges reports a grouping that computes nothing, and so just keeps one row for each key.
func (b *block) onlyMerges() bool {
	return b.hasBareKeys() && !b.Rollup && b.allAggregates() == nil
}

func (b *block) readSteps() []step {
	switch {
	case b.Action == query.Rows:
		return slices.Concat([]step{say("returns", b.rowCount())}, b.valueSteps(), b.orderSteps(), b.effectSteps())
	case b.results != nil:
		return slices.Concat([]step{b.combining()}, b.orderSteps(), b.effectSteps())
	}
	steps := slices.Concat(b.findingSteps(), b.groupSteps())
	if b.isRepeated {
		steps = append(steps, say("repeats-each"))
	}
	if b.returnsAsItIs() {
		return slices.Concat(steps, b.orderSteps(), b.effectSteps())
	}
	if b.Distinct { // duplicates go before the limit counts
		steps = append(steps, b.returning(), say("drops-repeats"))
		return slices.Concat(steps, b.orderSteps(), b.effectSteps())
	}
	return slices.Concat(steps, b.orderSteps(), []step{b.returning()}, b.effectSteps())
}

// returnsAsItIs reports a block that is read by another, and hands on every column of its rows.
func (b *block) returnsAsItIs() bool {
	return b.isInPlace && !b.Distinct && b.Group == nil && len(b.items) == 1 && b.items[0].Concept == "everything"
}

func (b *block) combining() step {
	duplicates := rules.New("repeats")
	if b.Distinct {
		duplicates = rules.New("unique")
	}
	combined := listed(rules.New(string(b.Action)+"-these", duplicates), b.results)
	for i, result := range b.results {
		if result.Concept == "by-steps" {
			combined.list[i].list = b.blocks[b.Operands[i].Block].steps()
		}
	}
	return combined
}

// findingSteps join the tables and apply the filter.
func (b *block) findingSteps() (steps []step) {
	conditions := b.conditions
	switch inner := b.prelude(); {
	case inner != nil:
		inner.isInPlace = true
		steps = inner.steps()
	case b.absence >= 0:
		lacking := rules.New("having-none", b.rowsOf(b.subject), b.introduce(b.sources[1], false))
		steps = []step{say("takes", rules.New("the", lacking))}
		conditions = slices.Delete(slices.Clone(conditions), b.absence, b.absence+1)
	case b.relations != nil:
		steps = []step{b.joining()}
	case b.subject == nil:
	case len(b.conditions) > 1 || b.isTangled() || b.rows().Words > sentenceWords:
		list := conditionList(b.conditions)
		if len(list) == 1 && list[0].graph.Concept == "any-holds" {
			return []step{{rules.New("takes-any", b.rowsOf(b.subject)), list[0].list}}
		}
		return []step{{rules.New("takes-where", b.rowsOf(b.subject)), list}}
	default:
		return []step{say("takes", b.rows())}
	}
	if len(conditions) > 0 {
		steps = append(steps, keeping("keeps", conditions))
	}
	return steps
}

// joining gives each link of a chain its own line.
func (b *block) joining() step {
	const mostInLine, longestPair = 2, 11
	concept := "takes-with"
	if b.isOuterRow {
		concept = "takes-that"
	}
	subject := b.introduce(b.subject, false)
	isHeavyPair := len(b.relations) == mostInLine &&
		(slices.ContainsFunc(b.relations, isOpen) || and(b.relations).Words > longestPair)
	if len(b.relations) > mostInLine || isHeavyPair {
		return listed(rules.New(concept+"-these", subject), b.relations)
	}
	return inlineOrListed(concept, join("and", b.relations), b.relations, subject)
}

// hasOptionalRelative reports whether the only join is a left join to the subject's parent or children.
func (b *block) hasOptionalRelative() bool {
	if len(b.sources) != 2 || b.isOuterRow || len(b.relations) != 1 || b.relations[0].Concept != "optional" {
		return false
	}
	link := b.relations[0].Args[0].Concept
	return link == "parent" || link == "children"
}

func (b *block) groupSteps() (steps []step) {
	per := rules.New("group")
	if b.measured != nil && b.hasBareKeys() {
		per = b.perKey
	} else if b.onlyMerges() {
		steps = append(steps, say("one-each", b.perKey))
	} else if b.keys != nil {
		steps = append(steps, inlineOrListed("groups", and(b.keys), b.keys))
	}
	switch {
	case b.measured == nil:
	case b.measured.Concept == "sum":
		steps = append(steps, say("adds-up", unbracketed(b.measured.Args[0]), per))
	case b.measured.Concept == "count-rows":
		steps = append(steps, say("counts-each", per))
	default:
		steps = append(steps, say("works-out", closed(b.measured), per))
	}
	if b.Rollup {
		steps = append(steps, say("rollup"))
	}
	switch {
	case b.having == nil:
	case b.Group != nil:
		steps = append(steps, keeping("keeps-groups", b.having))
	default:
		steps = append(steps, keeping("keeps", b.having))
	}
	return steps
}

func (b *block) orderSteps() (steps []step) {
	if b.sorting != nil {
		steps = append(steps, inlineOrListed("sorts", join("then", b.sorting), b.sorting))
	}
	switch {
	case b.limit == nil:
	case b.offset != nil:
		steps = append(steps, say("keeps-page", b.offset, b.limit))
	case b.sorting != nil:
		steps = append(steps, say("keeps-first", b.limit))
	default:
		steps = append(steps, say("keeps-some", b.limit))
	}
	return steps
}

func (b *block) returning() step {
	verb := "returns"
	if b.isInPlace {
		verb = "goes-on"
	}
	switch {
	case b.Probe:
		return say("answers")
	case b.Group == nil && !b.isInPlace && len(b.items) == 1 && b.items[0].Concept == "count-rows":
		return say("counts-them")
	case b.Group != nil && !b.onlyMerges() && (b.isInPlace || b.measured == nil || !b.hasBareKeys()):
		return inlineOrListed(verb+"-each", and(b.items), b.items)
	}
	if b.subject != nil && !b.isJoin() && slices.ContainsFunc(b.Items, hasSubquery) && !b.summarises() && !b.isInPlace {
		return inlineOrListed("returns-for", and(b.items), b.items, b.noun(b.subject))
	}
	return inlineOrListed(verb, and(b.items), b.items)
}
