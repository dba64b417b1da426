package outline

import (
	"slices"
	"strings"

	"sqlgloss/explain/prose"
	"sqlgloss/explain/rules"
	"sqlgloss/internal/spelling"
	"sqlgloss/sqlgraph/query"
)

func (b *block) inserts() bool { return b.Action == query.Insert || b.Action == query.Replace }

// changed lists the tables that a write changes, or may change where a column names none.
func (b *block) changed() []*query.Source {
	switch {
	case b.Targets != nil:
		return b.Targets
	case b.inserts() || b.Action == query.Delete:
		return b.sources
	case b.Action != query.Update:
		return nil
	}
	var columns []*query.Expr
	for _, a := range b.Sets {
		columns = append(columns, a.Column)
	}
	owners := b.ownersOf(columns)
	if slices.Contains(owners, nil) {
		return b.sources
	}
	return owners
}

// changedTables names them, each once. An "or" shows that the statement does not say which.
func (b *block) changedTables() *node {
	var tables []*node
	for _, s := range b.changed() {
		table := b.table(s)
		if !slices.ContainsFunc(tables, func(seen *node) bool { return seen.IsLeaf() && seen.Text == table.Text }) {
			tables = append(tables, table)
		}
	}
	isUnowned := func(a query.Assignment) bool { return b.owner(a.Column) == nil }
	if b.Action == query.Update && slices.ContainsFunc(b.Sets, isUnowned) {
		return rules.New("or", tables...)
	}
	return rules.New("and", tables...)
}

func (b *block) readWrite() {
	if b.inserts() {
		b.sets = each(b.Sets, b.initial)
	} else {
		b.sets = each(b.Sets, b.assignment)
	}
	b.upserts = b.overwriting()
	b.computed = each(b.Computed, b.member)
	switch {
	case b.Values == nil || b.fillsDefaults():
	case b.Values.Count > 0 || isGiven(b.Values) && plain(b.Values).Words <= inlineWords:
		b.given = []*node{b.value(b.Values)}
	default:
		b.given = each(b.Values.Args, b.member)
	}
}

func (b *block) fillsDefaults() bool {
	rows := b.Values.Args
	return len(rows) > 0 && rows[0].Kind == query.Row && len(rows[0].Args) == 0
}

// empties reports a password that is set to the empty text, which must not read like any other new password.
func empties(a query.Assignment) bool {
	return setsPassword(a) && a.Value.IsEmptyText()
}

func setsPassword(a query.Assignment) bool {
	name := strings.ToLower(a.Column.Name)
	return strings.Contains(name, "pass") || strings.Contains(name, "pwd") || name == "authentication_string"
}

func (b *block) initial(a query.Assignment) *node {
	if empties(a) {
		return rules.New("left-empty", b.value(a.Column))
	}
	return rules.New("set-to", b.value(a.Column), b.side(a.Value))
}

var adjustments = map[string]string{"+": "increases", "-": "decreases", "*": "multiplies", "/": "divides"}

func (b *block) assignment(a query.Assignment) *node {
	column := b.value(a.Column)
	op, amount := a.Change()
	switch {
	case a.Value == nil:
		return rules.New("sets-given", column)
	case amount != nil:
		return rules.New(adjustments[op], column, b.side(amount))
	case empties(a):
		return rules.New("empties", column)
	}
	return rules.New("sets", column, b.side(a.Value))
}

// overwriting makes the assignments of an upsert. Each run of c = VALUES(c) is one.
func (b *block) overwriting() (actions []*node) {
	var run []*query.Expr
	flush := func() {
		if len(run) == 1 {
			actions = append(actions, rules.New("overwrites-one", b.column(run, "and")))
		} else if run != nil {
			actions = append(actions, rules.New("overwrites", b.column(run, "and")))
		}
		run = nil
	}
	for _, a := range b.OnDuplicate {
		copies := a.Value != nil && a.Value.Kind == query.Incoming && strings.EqualFold(a.Value.Args[0].Name, a.Column.Name)
		if !copies || len(run) == query.MaxListed {
			flush()
		}
		if copies {
			run = append(run, a.Column)
		} else {
			actions = append(actions, b.assignment(a))
		}
	}
	flush()
	return actions
}

// actions joins assignments, and says "sets" once if that is all that they do.
func actions(sets []*node) *node {
	if len(sets) == 1 || slices.ContainsFunc(sets, func(n *node) bool { return n.Concept != "sets" }) {
		return and(sets)
	}
	return rules.New("sets-all", and(each(sets, func(n *node) *node { return rules.New("to", n.Args...) })))
}

// softDeletes reports an update of one table that raises a mark such as deleted_at, and else only notes the time.
func (b *block) softDeletes() bool {
	marks := false
	for _, a := range b.Sets {
		words := spelling.Words(a.Column.Name)
		switch v, name := a.Value, strings.Join(words, " "); {
		case v == nil || b.isJoin():
			return false
		case name == "deleted at" || name == "deleted on":
			marks = v.Kind == query.Function && prose.IsTime(v) && len(v.Args) == 0 || v.IsDate()
		case name == "deleted" || name == "is deleted":
			marks = v.Spells("1") || v.Kind == query.Constant && v.Name == "true"
		case name != "updated at":
			return false
		}
	}
	return marks
}

// reach is the rows that a write to one table acts on.
func (b *block) reach() *node {
	table := b.table(b.subject)
	switch {
	case b.limit != nil && b.conditions == nil:
		return rules.New("rows-of", table)
	case b.conditions == nil:
		return rules.New("every-row", table)
	case b.verdict == keepsAll && b.limit == nil && b.isInert():
		return rules.New("despite", rules.New("every-row", table))
	}
	return b.rows()
}

func (b *block) verb() string {
	if b.Action == query.Delete {
		return "deletes"
	}
	return "changes"
}

func (b *block) changeSentence() *node {
	if b.isJoin() || b.Targets != nil && !b.isFolded {
		return nil
	}
	if b.verdict == keepsNone && b.isInert() {
		return rules.New(b.verb()+"-none", b.table(b.subject))
	}
	var main *node
	switch {
	case b.isTangled() && b.verdict != keepsAll, b.sets != nil && isOpen(actions(b.sets)):
		return nil
	case b.Action == query.Delete:
		main = rules.New("deletes", b.reach())
	case b.softDeletes():
		main = rules.New("marks", b.reach(), actions(b.sets))
	default:
		main = rules.New("updates", actions(b.sets), b.reach())
	}
	return rules.New("clauses", slices.Concat([]*node{main}, b.orderClauses(), b.effects())...)
}

// changedSides says which side of a table that is joined to itself a write changes. It is nil for any other write.
func (b *block) changedSides() (sides []string) {
	isUnowned := func(a query.Assignment) bool { return b.owner(a.Column) == nil }
	isTwice := func(s *query.Source) bool { return s.NeedsAlias }
	if !b.isJoin() || !slices.ContainsFunc(b.changed(), isTwice) || slices.ContainsFunc(b.Sets, isUnowned) {
		return nil
	}
	for _, s := range b.changed() {
		one, _ := b.nouns(s)
		sides = append(sides, one)
	}
	return sides
}

// found is the rows that a write finds in later steps.
func (b *block) found() *node {
	switch sides := b.changedSides(); len(sides) {
	case 0:
		return rules.New("found-below", b.changedTables())
	case 1:
		return rules.New("found-one", b.changedTables(), label(sides[0]))
	default:
		return rules.New("found-all", b.changedTables(), label(prose.Series(sides, "and")))
	}
}

// changeSteps lead with the effect and its reach.
func (b *block) changeSteps() (steps []step) {
	switch {
	case b.isJoin() || b.Targets != nil && !b.isFolded || b.limit != nil:
		steps = []step{say(b.verb(), b.found())}
		steps = slices.Concat(steps, b.findingSteps(), b.orderSteps())
	case len(b.conditions) > 1 || b.isTangled() || b.reach().Words > sentenceWords:
		steps = []step{{rules.New(b.verb()+"-where", b.rowsOf(b.subject)), conditionList(b.conditions)}}
		steps = append(steps, b.orderSteps()...)
	default:
		steps = append([]step{say(b.verb(), b.reach())}, b.orderSteps()...)
	}
	if len(b.sets) == 1 {
		steps = append(steps, say("in-each-does", b.sets[0]))
	} else if b.sets != nil {
		steps = append(steps, listed(rules.New("in-each"), b.sets))
	}
	return append(steps, b.effectSteps()...)
}

func (b *block) rowCount() *node {
	switch {
	case b.results != nil:
		return closed(b.results[0])
	case b.RowCount == 1:
		return rules.New("a-row")
	}
	return rules.New("n-rows", count(b.RowCount))
}

func (b *block) valueClauses() (clauses []*node) {
	if b.Columns != nil {
		clauses = append(clauses, rules.New("filling", b.value(b.Columns)))
	}
	switch {
	case b.Values == nil:
	case b.fillsDefaults():
		clauses = append(clauses, rules.New("defaults"))
	case b.Values.Count > 0:
		clauses = append(clauses, rules.New("given", b.given[0]))
	case len(b.Values.Args) == 1:
		clauses = append(clauses, rules.New("one-value", b.given[0]))
	default:
		clauses = append(clauses, rules.New("valued", and(b.given)))
	}
	if b.computed != nil {
		clauses = append(clauses, rules.New("using", and(b.computed)))
	}
	return clauses
}

func (b *block) valueSteps() (steps []step) {
	if b.Columns != nil {
		steps = append(steps, say("fills", b.value(b.Columns)))
	}
	if b.given != nil {
		steps = append(steps, inlineOrListed("uses", and(b.given), b.given))
	}
	if b.computed != nil {
		steps = append(steps, say("uses-computed", and(b.computed)))
	}
	return steps
}

func (b *block) insertSentence() *node {
	var clauses []*node
	switch {
	case b.upserts != nil && isOpen(actions(b.upserts)), b.feeder != nil && !b.feeder.isSimpleFeeder():
		return nil
	case b.feeder != nil:
		clauses = []*node{rules.New("for-each", b.feeder.eachRow(), b.addsCopy())}
	case b.sets != nil:
		clauses = []*node{rules.New("adds-with", b.rowCount(), b.table(b.subject), and(b.sets))}
	default:
		clauses = append([]*node{rules.New("adds", b.rowCount(), b.table(b.subject))}, b.valueClauses()...)
	}
	if b.Action == query.Replace {
		clauses = append(clauses, rules.New("replacing"))
	}
	sentence := rules.New("clauses", append(clauses, b.effects()...)...)
	if b.upserts != nil {
		return rules.New("upsert", sentence, actions(b.upserts))
	}
	return sentence
}

func (b *block) insertSteps() (steps []step) {
	switch {
	case b.feeder != nil:
		steps = b.copySteps()
	case b.sets != nil:
		steps = []step{inlineOrListed("adds-with", and(b.sets), b.sets, b.rowCount(), b.table(b.subject))}
	default:
		steps = append([]step{say("adds", b.rowCount(), b.table(b.subject))}, b.valueSteps()...)
	}
	if b.Action == query.Replace {
		steps = append(steps, say("replaces"))
	}
	if len(b.upserts) == 1 && b.upserts[0].Words <= inlineWords {
		steps = append(steps, say("otherwise-does", closed(b.upserts[0])))
	} else if b.upserts != nil {
		steps = append(steps, listed(rules.New("otherwise"), b.upserts))
	}
	return append(steps, b.effectSteps()...)
}
