package outline

import (
	"fmt"
	"slices"
	"strings"

	"sqlgloss/explain/prose"
	"sqlgloss/explain/rules"
	"sqlgloss/sqlgraph/query"
)

// reference is the kind of leaf that points to a note under the steps.
const reference = "reference"

// name is what a subquery's result is called, by what it holds.
type name struct {
	one, many string
	at        int // the place of its note
}

// note explains a name: the block that has it, or else a ready step.
type note struct {
	block *block
	step  step
	// noun is the name, without the number that may tell it from another.
	noun string
}

// addNote returns the note's place, and what its name must end in to differ from the earlier ones.
func (p *planner) addNote(n note) (at int, mark string) {
	namesakes := 0
	for _, other := range p.named {
		if other.noun == n.noun {
			namesakes++
		}
	}
	if namesakes > 0 {
		mark = fmt.Sprintf(" (no. %d)", namesakes+1)
	}
	p.named = append(p.named, n)
	return len(p.named) - 1, mark
}

// refer makes a leaf that points to a note.
func (p *planner) refer(text string, at int) *node {
	leaf := rules.Leaf(reference, text)
	p.references[leaf] = at
	return leaf
}

// withNotes adds what each name stands for, in the order of first mention.
func (p *planner) withNotes(lines []Line) []Line {
	isTold := map[int]bool{}
	tell := func(at int) {
		if !isTold[at] {
			isTold[at] = true
			lines = append(lines, p.named[at].lines()...)
		}
	}
	read := 0
	follow := func() {
		for ; read < len(lines); read++ {
			lines[read].Graph.Walk(func(n *node) {
				if n.Concept == reference {
					tell(p.references[n])
				}
			})
		}
	}
	follow()
	for at := 0; at < len(p.named); at++ { // a block's steps may add more
		if b := p.named[at].block; b == nil || !b.isInPlace {
			tell(at)
			follow()
		}
	}
	return lines
}

func (n note) lines() []Line {
	b := n.block
	if b == nil {
		return layOut([]step{n.step}, "")
	}
	lines := []Line{{Graph: b.heading(), After: ":"}}
	if b.Probe {
		return append(lines, layOut(append(b.findingSteps(), b.effectSteps()...), "  ")...)
	}
	if sentence := b.sentence(); sentence != nil && sentence.Words <= sentenceWords {
		return append(lines, Line{Graph: sentence, Before: "  ", After: "."})
	}
	return append(lines, layOut(b.steps(), "  ")...)
}

// define gives a long value a name.
func (b *block) define(value *node) *node {
	name, at := b.nameValue("calculated value")
	b.named[at].step = say("defines", name, unbracketed(value))
	return name
}

func (b *block) defineChoice(branches []*node) *node {
	name, at := b.nameValue("chosen value")
	b.named[at].step = listed(rules.New("defines-first", name), branches)
	return name
}

func (p *planner) nameValue(noun string) (name *node, at int) {
	at, mark := p.addNote(note{noun: noun})
	return p.refer("the "+noun+mark, at), at
}

// prelude returns the block whose steps come before a read's own: its only source, if nothing else reads that.
func (b *block) prelude() *block {
	if b.Action != query.Select || len(b.sources) != 1 || b.subject.Block == nil {
		return nil
	}
	inner := b.blocks[b.subject.Block]
	if inner.Action == query.Rows || inner.Recursive || inner.Renamed != nil || inner.Probe || inner.isInDoubt() ||
		b.uses[inner.Block] > 1 {
		return nil
	}
	return inner
}

func (b *block) heading() *node {
	what := b.mention(b.name)
	heading := rules.New("to-find", what)
	if b.depends != nil {
		var nouns []string
		for _, s := range b.depends {
			nouns = append(nouns, b.noun(s).Text)
		}
		heading = rules.New("to-find-each", what, label(prose.Series(nouns, "and")))
	} else if b.isInDoubt() {
		heading = rules.New("to-find-maybe", what)
	}
	parts := []*node{heading}
	if b.Renamed != nil {
		parts = append(parts, rules.New("renamed", names(b.Renamed)))
	}
	if b.Recursive {
		parts = append(parts, rules.New("recursive"))
	}
	return rules.New("clauses", parts...)
}

func (p *planner) mention(n *name) *node { return rules.New("the", p.refer(n.many, n.at)) }

// nameOf names a block that is used as a table.
func (b *block) nameOf(q *query.Block) *name {
	if inner := b.blocks[q]; inner != nil && inner.name == nil && q.Recursive {
		return inner.christen(inner.rowNouns()) // it reads itself, and is still being outlined
	}
	inner := b.block(q, b)
	return inner.christen(inner.rowNouns())
}

// christen gives the block a name and a note, unless it has them.
func (b *block) christen(one, many string) *name {
	if b.name != nil {
		return b.name
	}
	at, mark := b.addNote(note{block: b, noun: one})
	b.name = &name{one: one + mark, many: many + mark, at: at}
	return b.name
}

// rowNouns says what the rows of a block are.
func (b *block) rowNouns() (one, many string) {
	const shortestTelling = 4
	switch {
	case len(b.Name) >= shortestTelling || b.Recursive:
		return prose.Name(b.Name) + " row", prose.Name(b.Name) + " rows"
	case b.isOuterRow:
		return "match", "matches"
	case b.Operands != nil:
		return "combined row", "combined rows"
	case b.subject == nil || b.subject.Table == "":
		return "derived row", "derived rows"
	}
	one, many = b.nouns(b.subject)
	if b.summarises() && !b.isSet[b.Block] {
		return one + " summary", one + " summaries"
	}
	if b.Probe || b.isSet[b.Block] {
		return "matching " + one, "matching " + many
	}
	return "selected " + one, "selected " + many
}

var figureNouns = map[string]string{"sum": "total", "avg": "average", "min": "lowest", "max": "highest"}

// valueNoun says what the one value of a block is, or returns "".
func (b *block) valueNoun(item *query.Expr) string {
	kind := "value"
	switch {
	case item.Kind == query.Column:
		return b.columnNoun(item)
	case b.Group != nil || !b.summarises():
		return ""
	case item.Kind != query.Aggregate:
	case item.CountsRows() && b.subject != nil && b.subject.Table != "" && !b.isMultiplied():
		_, many := b.nouns(b.subject)
		return "number of matching " + many
	case item.Name == "count":
		return "count"
	case figureNouns[item.Name] != "" && item.Args[0].Kind == query.Column:
		return figureNouns[item.Name] + " " + prose.Name(b.shortName(item.Args[0]))
	case item.Name == "sum" || item.Name == "avg":
		kind = figureNouns[item.Name]
	}
	if topics := b.topics(least, aggregatesIn(item)...); topics != nil && topics.IsLeaf() {
		return kind + " based on " + topics.Text
	}
	return "computed " + kind
}

// columnNoun names a column's values by the rows that they come from: "total of the latest order".
func (b *block) columnNoun(item *query.Expr) string {
	column := prose.Name(b.shortName(item))
	s := b.owner(item)
	if s == nil || s.Table == "" {
		return "selected " + column + " values"
	}
	one, many := b.nouns(s)
	if !b.Limit.Is(query.One) {
		return column + " of the matching " + many
	}
	which := "first matching"
	isByTime := b.Order != nil && b.Offset == nil && prose.IsTime(b.Order[0].Expr)
	switch {
	case b.Offset != nil:
		which = "chosen"
	case isByTime && b.Order[0].Descending:
		which = "latest matching"
	case isByTime:
		which = "earliest matching"
	}
	return column + " of the " + which + " " + one
}

// onlyPicks reports whether a block reads one table, and does nothing to its rows but filter, sort and limit them.
func (b *block) onlyPicks() bool {
	return b.Action == query.Select && b.subject != nil && !b.isJoin() && b.name == nil && b.Group == nil &&
		b.Having == nil && b.Lock.Mode == "" && !b.ToFile && b.Name == "" && !b.isRepeated
}

// onlyFilters is onlyPicks without a sort or a limit.
func (b *block) onlyFilters() bool { return b.onlyPicks() && b.Order == nil && b.Limit == nil }

// result is the values of a subquery: in place if that is short, and else by name.
func (b *block) result(q *query.Block) *node {
	inner := b.block(q, b)
	if inner.told == nil {
		inner.told = inner.inPlace()
	}
	if inner.told == nil {
		inner.told = inner.byName()
	}
	return inner.told
}

// inPlace is a block's result as a noun phrase, or nil if it has no short one.
func (b *block) inPlace() *node {
	if !b.onlyPicks() || b.items == nil || b.Offset != nil || b.Distinct && (!b.isSet[b.Block] || b.Limit != nil) {
		return nil
	}
	items := closed(and(b.items))
	rows := b.ownedRows()
	var phrase *node
	switch {
	case b.summarises() && (b.Order != nil || b.Limit != nil), b.Order != nil && b.Limit == nil:
		return nil
	case b.wrappedAggregate() != nil:
		phrase = replaced(b.items[0], b.lastAggregate, bracket(among(b.lastAggregate, rows)))
	case b.summarises():
		phrase = among(items, rows)
	case b.Limit == nil:
		phrase = rules.New("of-rows", items, rows)
	case !b.Limit.Is(query.One):
		return nil
	case b.Order == nil:
		phrase = rules.New("of-rows", items, rules.New("any-one", withoutAll(rows)))
	default:
		phrase = rules.New("of-rows", items, b.firstOf(withoutAll(rows)))
	}
	if phrase.Words > placeWords {
		return nil
	}
	return phrase
}

// among is a figure over some rows.
func among(figure, rows *node) *node {
	switch {
	case figure.Concept != "count-rows":
		return rules.New("among-rows", figure, rows)
	case rows.Concept == "the" || rows.Concept == "all-rows":
		return rules.New("count-of", rows.Args[0])
	}
	return rules.New("count-of", rows)
}

// firstOf is the one row that a sort puts first.
func (b *block) firstOf(rows *node) *node {
	switch key := b.sorting[0]; {
	case len(b.sorting) > 1 || key.Scale != rules.Time:
		return rules.New("first-of", rows, join("then", b.sorting))
	case key.Concept == "desc":
		return rules.New("latest-of", rows, key.Args[0])
	default:
		return rules.New("earliest-of", rows, key.Args[0])
	}
}

// ownedRows is like rows, but says "the customer's orders" for the children of an enclosing row.
func (b *block) ownedRows() *node {
	at, owner := b.ownerRow()
	if owner == nil || b.noun(owner).Text == b.noun(b.subject).Text {
		return b.rows()
	}
	return restricted(rules.New("kin", b.noun(owner), b.rowsOf(b.subject)), b.conditionsBut(at))
}

// byName is a block's result under a name, whose steps a note gives.
func (b *block) byName() *node {
	if len(b.Items) != 1 {
		return b.mention(b.christen(b.rowNouns()))
	}
	item := b.Items[0]
	if b.isSet[b.Block] && item.Kind == query.Column && b.name == nil {
		return rules.New("values-of", b.ofRow(b.value(item), b.owner(item)), b.mention(b.christen(b.rowNouns())))
	}
	if aggregate := b.wrappedAggregate(); aggregate != nil { // "0.5 times the total quantity" says more than one name
		whole := b.items[0]
		b.items = []*node{b.lastAggregate}
		noun := b.valueNoun(aggregate)
		return replaced(whole, b.lastAggregate, b.mention(b.christen(noun, noun)))
	}
	if noun := b.valueNoun(item); noun != "" {
		return b.mention(b.christen(noun, noun))
	}
	return b.mention(b.christen(b.rowNouns()))
}

// wrappedAggregate finds the aggregate of a block that returns just that, worked on with values. It may be nil.
func (b *block) wrappedAggregate() *query.Expr {
	all := b.allAggregates()
	if b.Group != nil || b.name != nil || len(b.Items) != 1 || len(all) != 1 || all[0] == b.Items[0] {
		return nil
	}
	isOther := func(e *query.Expr) bool { return e != all[0] && !isGiven(e) }
	isSaid := func(n *node) bool { return unbracketed(n) == b.lastAggregate }
	if slices.ContainsFunc(b.Items[0].Args, isOther) || !slices.ContainsFunc(b.items[0].Args, isSaid) {
		return nil
	}
	return all[0]
}

func (b *block) subquery(e *query.Expr) *node {
	values := b.result(e.Block)
	switch e.Op {
	case "any":
		return rules.New("some-of", values)
	case "all":
		return rules.New("every-of", values)
	}
	return values
}

// existence is an EXISTS: "the customer has no order whose total is above 5". It may take a list if mayList is set.
func (b *block) existence(e *query.Expr, mayList bool) *node {
	inner := b.block(e.Args[0].Block, b)
	if inner.Probe && inner.onlyFilters() {
		test := inner.existenceInPlace(e)
		if test != nil && (test.Words <= valueWords || mayList && isListable(test) && !inner.isInDoubt()) {
			return test
		}
	}
	called := inner.christen(inner.rowNouns())
	return rules.New(negated(e, "exists"), b.refer(called.one, called.at))
}

func isListable(test *node) bool { return test.Heading != nil || isLogic(test) }

// existenceInPlace may be nil.
func (b *block) existenceInPlace(e *query.Expr) *node {
	if b.isOuterRow {
		return b.ofOuterRow(e)
	}
	if sibling := b.sibling(); sibling != nil {
		return rules.New(negated(e, "exists"), sibling)
	}
	row := b.introduce(b.subject, false)
	if at, owner := b.ownerRow(); owner != nil {
		return possession(negated(e, "has"), b.outer.noun(owner), row, b.conditionsBut(at))
	}
	test := rules.New(negated(e, "exists"), restricted(row, b.conditions))
	if len(b.conditions) > 0 {
		test.Heading = rules.New(negated(e, "exists-these"), row)
		test.Members = b.conditions
	}
	return test
}

// ofOuterRow tells an EXISTS that finds the enclosing row again, by what it asks of that row. It may be nil.
func (b *block) ofOuterRow(e *query.Expr) *node {
	switch first := b.conditions[0]; {
	case !e.Not:
		return allOf(b.conditions)
	case len(b.conditions) == 1 && first.Concept == "has" && first.Heading != nil:
		return possession("not-has", first.Args[0], first.Heading.Args[1], first.Members)
	case len(b.conditions) == 1 && first.Concept == "has":
		return rules.New("not-has", first.Args...)
	}
	return nil
}

// sibling tells a row that agrees with the enclosing row of its own table in some columns and differs in one:
// "other seat with the same flight but a different class". It returns nil for any other filter.
func (b *block) sibling() *node {
	var same, different []*query.Expr
	var rest []*node
	for i, test := range b.filter {
		switch column := b.sharedColumn(test); {
		case column == nil:
			rest = append(rest, b.conditions[i])
		case test.Not:
			different = append(different, column)
		default:
			same = append(same, column)
		}
	}
	if same == nil || len(different) != 1 {
		return nil
	}
	concept := "another"
	if rest != nil {
		concept = "another-such"
	}
	row := restricted(b.introduce(b.subject, false), rest)
	return rules.New(concept, row, b.column(same, "and"), b.column(different, "and"))
}

// sharedColumn returns the subject's column that a test compares, by = or <>, with the same column of the enclosing
// block's only row of that table. It returns nil for any other test.
func (b *block) sharedColumn(test *query.Expr) *query.Expr {
	equality := *test
	equality.Not = false
	own, other := b.equated(&equality, b.subject)
	if own == nil || !strings.EqualFold(own.Name, other.Name) || b.subject.Table == "" {
		return nil
	}
	var twins []*query.Source
	for _, s := range b.outer.sources {
		if s.Table == b.subject.Table && s.Schema == b.subject.Schema {
			twins = append(twins, s)
		}
	}
	if len(twins) != 1 || twins[0] != b.owner(other) {
		return nil
	}
	return own
}
