package outline

import (
	"cmp"
	"slices"
	"strings"

	"sqlgloss/explain/prose"
	"sqlgloss/explain/rules"
	"sqlgloss/sqlgraph/query"
)

// detail is how much a summary says besides its conditions.
type detail int

const (
	least detail = iota
	some
	most
)

// mostShown is the most conditions that a summary spells out.
const mostShown = 2

// longestHaving is the most words that it gives to a condition on groups.
const longestHaving = 9

// attempt is one way to make a summary.
type attempt struct {
	level detail
	// shown is how many conditions are spelled out. With none, namesTopics says by what the rows are filtered.
	shown       int
	namesTopics bool
	// namesFigure spares what is worked out, where all else is cut to the least.
	namesFigure bool
	// isTerse leaves only what no summary may hide.
	isTerse bool
}

// attempts go from the most said to the least. What is done matters more than to which rows.
var attempts = []attempt{
	{level: most, shown: mostShown}, {level: most, shown: 1}, {level: some, shown: mostShown}, {level: some, shown: 1},
	{level: most, namesTopics: true}, {level: some, namesTopics: true}, {level: some},
	{level: least, shown: 1, namesFigure: true}, {level: least, namesFigure: true}, {level: least, shown: 1},
	{level: least}, {level: least, isTerse: true},
}

// summary says the most that fits.
func (b *block) summary() *node {
	b = b.behind()
	ranked := b.rankedConditions()
	var shortest *node
	for _, a := range attempts {
		shortest = b.headline(a, ranked[:min(a.shown, len(ranked))])
		if shortest.Words <= prose.SummaryWords {
			break
		}
	}
	return shortest
}

// behind returns the block that a summary is about: the one inside a bare SELECT * FROM (...), or else b.
func (b *block) behind() *block {
	isBare := b.onlyFilters() && b.conditions == nil && !b.Distinct && b.subject.Block != nil &&
		len(b.Items) == 1 && isStar(b.Items[0])
	if !isBare || b.subject.Block.Recursive {
		return b
	}
	return b.blocks[b.subject.Block].behind()
}

func (b *block) essentials() Essentials {
	b = b.behind()
	e := Essentials{Action: b.Action, IsDistinct: b.dropsRepeats(), HidesKey: b.hidesKey()}
	e.IsRanked = b.limit != nil && b.sorting != nil && (b.Action == query.Select || b.verdict != keepsNone)
	if b.verdict == depends {
		for i := range b.conditions {
			e.Conditions = append(e.Conditions, [2]*node{b.conditions[i], b.briefly[i]})
		}
	}
	for _, s := range b.changed() {
		if s.Table != "" {
			e.Changed = append(e.Changed, prose.Table(s))
		}
	}
	return e
}

// rankedConditions gives the places of those that make sense without the steps, the most telling first.
// In a join of every row with every row, a test of one table would pass for a test of the other's own rows.
func (b *block) rankedConditions() (ranked []int) {
	if slices.ContainsFunc(b.relations, func(n *node) bool { return n.Concept == "every" }) {
		return nil
	}
	for i, c := range b.conditions {
		if b.verdict == depends && standsAlone(c) {
			ranked = append(ranked, i)
		}
	}
	slices.SortStableFunc(ranked, func(i, j int) int {
		return cmp.Compare(tellingness(b.filter[j]), tellingness(b.filter[i]))
	})
	return ranked
}

func standsAlone(n *node) bool { return !n.Has(reference) }

// tellingness puts first what picks rows out, and last what only keeps a few out.
func tellingness(test *query.Expr) int {
	switch {
	case test.Not || test.Op == query.IsNull:
		return 0
	case test.Op == "=" && test.Constant() != nil:
		return 3
	case test.Kind == query.Test:
		return 2
	}
	return 1
}

func (b *block) headline(a attempt, shown []int) *node {
	level := a.level
	var clauses []*node
	switch {
	case b.inserts():
		clauses = []*node{b.insertHeadline(level)}
	case b.verdict == keepsNone && b.Action != query.Select:
		return rules.New("brief", rules.New(b.verb()+"-none", b.changedTables()))
	case b.results != nil:
		clauses = []*node{b.combinationHeadline(level)}
	case b.subject == nil:
		clauses = []*node{rules.New("returns", b.gist(level))}
		shown = nil
	case b.Action == query.Select && a.isTerse:
		clauses = []*node{rules.New("reads", b.scope(a, shown))}
	case b.Action == query.Select:
		clauses = b.readHeadline(a, b.scope(a, shown))
	default:
		clauses = []*node{b.changeHeadline(level, b.scope(a, shown))}
	}
	if others := b.otherTables(level, len(shown) == len(b.conditions)); others != nil && !a.isTerse {
		clauses = append(clauses, others)
	}
	canTell := level == most && len(b.having) == 1 && b.measured == nil && b.subject != nil
	if canTell && standsAlone(b.having[0]) && b.having[0].Words <= longestHaving {
		clauses = append(clauses, rules.New("keeping-where", b.having[0]))
	} else if b.having != nil && !a.isTerse || b.subject == nil && b.conditions != nil {
		clauses = append(clauses, rules.New("some-groups"))
	}
	if b.isRepeated && level == most {
		clauses = append(clauses, rules.New("repeated"))
	}
	if b.dropsRepeats() {
		clauses = append(clauses, rules.New("unique"))
	}
	if b.limit != nil && !b.ranksGroups(level) {
		clauses = append(clauses, b.limitClauses(level)...)
	}
	if b.Lock.Mode != "" {
		clauses = append(clauses, rules.New("locking"))
	}
	if b.ToFile {
		clauses = append(clauses, rules.New("exported"))
	}
	switch left := len(b.conditions) - len(shown); {
	case clauses[0].Concept == "adds-some": // it says what is left out
		return rules.New("clauses", clauses...)
	case len(shown) == 0 || left == 0:
	case left == 1:
		clauses = append(clauses, rules.New("more-one"))
	default:
		clauses = append(clauses, rules.New("more", count(left)))
	}
	return rules.New("brief", rules.New("clauses", clauses...))
}

func (b *block) dropsRepeats() bool { return b.Action == query.Select && b.Distinct }

// limitClauses tell a limit, and the sort that decides which rows it keeps.
func (b *block) limitClauses(level detail) (clauses []*node) {
	if b.sorting != nil {
		clauses = append(clauses, b.sortGist(level))
	}
	if b.offset != nil && level > least {
		return append(clauses, rules.New("up-to-after", b.limit, b.offset))
	}
	return append(clauses, rules.New("up-to", b.limit))
}

func (b *block) sortGist(level detail) *node {
	const longest = 9
	key := b.sorting[0]
	if b.measured != nil && query.Alike(b.Order[0].Expr, b.measure) {
		scale := key.Scale
		key = rules.New(key.Concept, closed(b.ofSubject(b.measured)))
		key.Scale = scale
	} else if b.measured != nil && aggregatesIn(b.Order[0].Expr) != nil {
		return rules.New("in-order") // the key refers to a step
	}
	switch {
	case level == least || key.Words > longest || !standsAlone(key):
		return rules.New("in-order")
	case len(b.sorting) > 1:
		return rules.New("sorted-first", key)
	}
	return rules.New("sorted", key)
}

// hidesKey reports a grouping by a value that is not returned, and that does not stand for a table's row.
func (b *block) hidesKey() bool {
	if len(b.Group) == 0 || b.keys[0].Concept == "noun" {
		return false
	}
	items := flattened(b.Items)
	return slices.ContainsFunc(flattened(b.Group), func(key *query.Expr) bool {
		return !slices.ContainsFunc(items, func(item *query.Expr) bool { return query.Alike(item, key) })
	})
}

// scope is the rows that a summary is about. It says "all" only where nothing can keep a row out.
func (b *block) scope(a attempt, shown []int) *node {
	rows := b.sourceGist(b.subject)
	conditions := each(shown, func(i int) *node { return b.conditions[i] })
	bare := each(shown, func(i int) *node { return b.briefly[i] })
	if changed := b.changed(); changed != nil && (len(changed) > 1 || changed[0] != b.subject) {
		rows = rules.New("rows-of", b.changedTables())
		bare = conditions
	}
	if sides := b.changedSides(); sides != nil && !a.isTerse {
		rows = rules.New("called", rows, label(prose.Series(sides, "and")))
		bare = conditions
	}
	if b.needsRoles() {
		bare = conditions
	}
	switch {
	case len(shown) > 0 && b.isJoin():
		return rules.New("the", narrowed(rows, conditions, bare))
	case len(shown) > 0:
		return rules.New("the", restricted(rows, conditions))
	case b.verdict == keepsNone:
		return rules.New("no-rows", rows)
	case b.verdict == depends && len(b.conditions) > 0:
		return b.meeting(a, rows)
	case b.isJoin() || b.limit != nil || b.subject.Table == "":
		return rows
	}
	return rules.New("all-rows", rows)
}

// needsRoles reports a read whose subject's table is joined to itself. Its name alone would merge the two sides,
// so each column keeps its owner.
func (b *block) needsRoles() bool {
	return b.Action == query.Select && b.isJoin() && b.subject.Table != "" && b.hasTwin(b.subject)
}

// meeting says what the conditions are about, or else counts them.
func (b *block) meeting(a attempt, rows *node) *node {
	if topics := b.topics(a.level, b.filter...); topics != nil && (a.namesTopics || a.shown > 0) {
		return rules.New("filtered", rows, topics)
	}
	if len(b.conditions) == 1 {
		return rules.New("meeting-one", rows)
	}
	return rules.New("meeting", rows, count(len(b.conditions)))
}

// topics names the first few columns that some expressions use, and the tables of their subqueries. It may be nil.
func (b *block) topics(level detail, list ...*query.Expr) *node {
	var all []string
	for _, e := range list {
		e.Walk(func(e *query.Expr) {
			found := tablesIn([]*query.Block{e.Block})
			if e.Kind == query.Column {
				found = []string{b.topic(e)}
			}
			for _, name := range found {
				isSubject := e.Kind != query.Column && b.subject != nil && name == prose.Table(b.subject)
				if !isSubject && !slices.Contains(all, name) {
					all = append(all, name)
				}
			}
		})
	}
	switch room := int(level) + 1; {
	case all == nil:
		return nil
	case len(all) > room+1:
		return rules.New("and-more", label(strings.Join(all[:room], ", ")))
	}
	return label(prose.Series(all, "and"))
}

// commonNames say little without their table.
var commonNames = []string{"name", "title", "type", "kind", "status", "state", "code", "size"}

// topic names a column, with its row's noun if the name needs it and that is not the subject.
func (b *block) topic(column *query.Expr) string {
	name := prose.Name(b.shortName(column))
	s := b.owner(column)
	if b.needsRoles() && b.holds(s) && s.Table == b.subject.Table {
		return b.noun(s).Text + " " + name
	}
	if s == b.subject || !b.holds(s) || s.Table == "" || !slices.Contains(commonNames, fold(name)) {
		return name
	}
	return b.noun(s).Text + " " + name
}

// sourceGist is like rowsOf, but points to no note.
func (b *block) sourceGist(s *query.Source) *node {
	if s.Table != "" {
		return b.rowsOf(s)
	}
	inner := []*query.Block{s.Block}
	if s.Block == nil {
		inner = []*query.Block{b.Block}
	}
	tables := sourcesOf(inner)
	switch { // a count of groups must not pass for a count of the tables' rows
	case tables == nil && s.Block != nil && s.Block.Recursive:
		return rules.New("generated-rows")
	case tables == nil:
		return rules.New("some-rows")
	case s.Block != nil && s.Block.Group != nil:
		return rules.New("groups-from", tablesGist(tables, some))
	case s.Block != nil && s.Block.Distinct && b.summarises(): // what is listed of them may repeat
		return rules.New("results-from", tablesGist(tables, some))
	}
	return rules.New("rows-from", tablesGist(tables, some))
}

// tablesIn names the tables that some blocks read, at any depth, each once.
func tablesIn(blocks []*query.Block) []string { return tablesUnder(blocks, true) }

// sourcesOf is tablesIn without the subqueries that only decide which rows are kept.
func sourcesOf(blocks []*query.Block) []string { return tablesUnder(blocks, false) }

func tablesUnder(blocks []*query.Block, withFilters bool) (tables []string) {
	seen := map[*query.Block]bool{nil: true}
	for i := 0; i < len(blocks); i++ {
		if seen[blocks[i]] {
			continue
		}
		seen[blocks[i]] = true
		for _, s := range blocks[i].AllSources() {
			blocks = append(blocks, s.Block)
			if s.Table != "" && !slices.Contains(tables, prose.Table(s)) {
				tables = append(tables, prose.Table(s))
			}
		}
		filters := map[*query.Expr]bool{}
		if !withFilters {
			blocks[i].Where.Walk(func(e *query.Expr) { filters[e] = true })
			blocks[i].Having.Walk(func(e *query.Expr) { filters[e] = true })
		}
		blocks[i].Walk(func(e *query.Expr) {
			if !filters[e] {
				blocks = append(blocks, e.Block)
			}
		})
	}
	return tables
}

func tablesGist(tables []string, level detail) *node {
	if len(tables) <= max(2, int(level)+1) {
		return rules.Leaf("table", prose.Series(tables, "and"))
	}
	return rules.New("and-tables", rules.Leaf("table", tables[0]), count(len(tables)-1))
}

// otherTables tells what the subject is joined to. A read may leave that to its sign.
// A folded join is among the conditions, and needs no more words if all of those are shown.
func (b *block) otherTables(level detail, showsAll bool) *node {
	if !b.isJoin() && (!b.isFolded || showsAll) {
		return b.consulted(level)
	}
	if b.Action == query.Select && level != most {
		return nil
	}
	named := b.changed()
	if named == nil {
		named = []*query.Source{b.subject}
	}
	var others []*query.Source
	for _, s := range b.sources {
		if !slices.Contains(named, s) {
			others = append(others, s)
		}
	}
	tables := tablesIn([]*query.Block{{Sources: others}})
	switch {
	case others == nil:
		return rules.New("paired")
	case tables == nil && b.Action == query.Select:
		return nil
	case tables == nil:
		return rules.New("matched", rules.New("some-rows"))
	}
	// A left join keeps every row, so "matched" would make a write sound narrower than it is.
	keepsRows := func(n *node) bool { return n.Concept == "optional" || n.Concept == "kept" || n.Concept == "every" }
	if b.isFolded || slices.ContainsFunc(b.relations, keepsRows) {
		return rules.New("consulting", tablesGist(tables, level))
	}
	return rules.New("matched", tablesGist(tables, level))
}

// consulted names the other tables from which the subqueries of a block on one table take values. It may be nil.
func (b *block) consulted(level detail) *node {
	if b.subject == nil || b.inserts() || level == least {
		return nil
	}
	tables := sourcesOf([]*query.Block{{Items: b.Items, Sets: b.Sets}})
	tables = slices.DeleteFunc(tables, func(table string) bool { return table == prose.Table(b.subject) })
	if len(tables) == 0 {
		return nil
	}
	return rules.New("consulting", tablesGist(tables, level))
}

func (b *block) showsOnlySubject() bool {
	if b.needsRoles() {
		return false
	}
	return len(b.items) == 1 && b.items[0].Concept == "own" && b.withoutOwner(b.items[0], b.subject) != b.items[0]
}

// gist is the items, or a word for them. It is nil where those of a table are too long.
func (b *block) gist(level detail) *node {
	const longest = 9
	if b.Action == query.Rows {
		return b.rowCount()
	}
	items := closed(and(b.items))
	if b.showsOnlySubject() {
		items = definite(b.withoutOwner(items, b.subject))
	}
	switch {
	case level > least && items.Words <= longest && standsAlone(items):
		return items
	case b.subject == nil && len(b.Items) == 1:
		return rules.New("a-value")
	case b.subject == nil:
		return rules.New("several")
	}
	return nil
}

// figureGist is what a summarising block works out, or nil if it has no aggregate.
func (b *block) figureGist(level detail) *node {
	const longest = 11
	var figures []*node
	for _, item := range b.items {
		if b.isFigure[item] {
			figures = append(figures, item)
		}
	}
	if len(figures) == 1 && len(figures[0].Args) == 0 && b.measured != nil {
		figures[0] = b.measured
	} else if b.measured != nil && figures != nil {
		return rules.New("several") // they refer to a step
	}
	figures = each(figures, b.ofSubject)
	switch {
	case figures == nil:
		return nil
	case level > least && and(figures).Words <= longest && standsAlone(and(figures)):
		return closed(and(figures))
	case len(figures) == 1:
		return b.figureFrom(level, figures[0], aggregatesIn(b.Items...))
	}
	return rules.New("figures", count(len(figures)))
}

// ofSubject drops the subject's noun from a figure, as a summary goes on to say over which rows it is.
func (b *block) ofSubject(n *node) *node {
	if b.needsRoles() {
		return n
	}
	return b.ofRow(n, b.subject)
}

// figureFrom tells a long figure by the columns that go into it.
func (b *block) figureFrom(level detail, figure *node, aggregates []*query.Expr) *node {
	figure = unbracketed(figure)
	topics := b.topics(min(level, some), aggregates...)
	switch {
	case figure.Has("joined-list") && topics != nil:
		return rules.New("list-from", topics)
	case figure.Has("checksum"):
		return rules.New("a-checksum")
	case topics == nil || level == least:
		return rules.New("a-figure")
	case figure.Concept == "percent":
		return rules.New("ratio-from", label("percentage"), topics)
	case figure.Concept == "part-where" || figure.Concept == "share-where":
		return rules.New("ratio-from", figure.Args[0], topics)
	case figure.Concept == "sum":
		return rules.New("sum-from", topics)
	}
	return rules.New("figure-from", topics)
}

// keyGist follows "for each".
func (b *block) keyGist(level detail) *node {
	const longest = 9
	key := b.keys[0]
	switch {
	case len(b.keys) == 1 && b.withoutOwner(key, b.subject) != key && level > least && !b.needsRoles():
		return b.withoutOwner(key, b.subject)
	case b.hasBareKeys() && b.perKey.Words <= longest && (level > least || b.perKey.Words <= 2):
		return b.perKey
	}
	isComputed := func(e *query.Expr) bool { return e.Kind != query.Column }
	switch columns := b.topics(level, b.Group...); {
	case level == least || columns == nil || !columns.IsLeaf():
		return rules.New("group")
	case slices.ContainsFunc(b.Group, isComputed):
		return rules.New("group-from", columns)
	default:
		return columns
	}
}

// ranksGroups reports whether the summary reads "the top 5 customers by".
func (b *block) ranksGroups(level detail) bool {
	if b.hidesKey() && b.gist(level) == nil {
		return false
	}
	return level > least && b.measured != nil && b.limit != nil && b.offset == nil && b.Order != nil &&
		b.Order[0].Descending && query.Alike(b.Order[0].Expr, b.measure)
}

func (b *block) ranking(level detail, scope *node) *node {
	const longest = 9
	measure := closed(b.ofSubject(b.measured))
	switch {
	case measure.Words > longest || !standsAlone(measure):
		measure = b.figureFrom(level, measure, []*query.Expr{b.measure})
	case measure.Concept == "sum" && !strings.EqualFold(measure.Args[0].Text, "total"):
		measure = rules.New("total", unbracketed(measure.Args[0]))
	}
	ranked := b.keyGist(level)
	switch {
	case b.Limit.Is(query.One) && b.hidesKey():
		return rules.New("top-one-for", b.gist(level), ranked, measure, scope)
	case b.Limit.Is(query.One):
		return rules.New("top-one", ranked, measure, scope)
	case ranked.Concept == "noun":
		_, many := b.nouns(b.owner(b.Group[0]))
		ranked = rules.Leaf("noun", many)
	case ranked.Concept == "span" || ranked.Concept == "column":
		ranked = rules.New("values-noun", ranked)
	default:
		ranked = rules.New("groups-noun")
	}
	if b.hidesKey() {
		return rules.New("top-for", b.gist(level), b.limit, ranked, measure, scope)
	}
	return rules.New("top", b.limit, ranked, measure, scope)
}

func (b *block) readHeadline(a attempt, scope *node) []*node {
	level := a.level
	figures := b.figureGist(level)
	if a.namesFigure {
		figures = b.figureGist(some)
	}
	isCount := len(b.items) == 1 && b.items[0].Concept == "count-rows"
	isMultiplied := b.isMultiplied()
	var main *node
	switch {
	case b.Probe:
		main = rules.New("checks-for", scope)
	case b.ranksGroups(level):
		main = b.ranking(level, scope)
	case b.Group != nil && figures != nil && figures.Concept == "count-rows" && !isMultiplied:
		main = rules.New("counts-per", scope, b.keyGist(level))
	case b.Group != nil && figures != nil:
		main = rules.New("computes-per", figures, b.keyGist(level), scope)
	case b.hidesKey() && b.gist(level) != nil:
		main = rules.New("lists-per", b.gist(level), b.keyGist(level), scope)
	case b.Group != nil && (b.keys[0].Concept != "noun" || b.owner(b.Group[0]) != b.subject):
		main = rules.New("summarises", scope, b.keyGist(level))
	case isCount && isMultiplied:
		main = rules.New("counts-matches", scope)
	case isCount:
		main = rules.New("counts", scope)
	case figures != nil && b.summarises():
		main = rules.New("computes", figures, scope)
	case b.summarises() && b.Group == nil:
		main = rules.New("computes", rules.New("a-figure"), scope)
	case b.gist(level) == nil && b.Distinct && !slices.ContainsFunc(b.Items, isStar): // far fewer than its rows
		main = rules.New("lists-for", rules.New("several"), scope)
	case b.gist(level) == nil:
		main = rules.New("reads", scope)
	case b.isJoin() && !b.showsOnlySubject():
		main = rules.New("lists-for", b.gist(level), scope)
	default:
		main = rules.New("lists", b.gist(level), scope)
	}
	if b.inspectsSchema() {
		main = rules.New("inspects", main)
	}
	return []*node{main}
}

// queriesOf lists the queries that a set operation combines, at any depth and in their order.
// isPure reports whether all are combined by the given action.
func queriesOf(q *query.Block, action query.Action) (queries []*query.Block, isPure bool) {
	if q.Action != query.Union && q.Action != query.Intersect && q.Action != query.Except {
		return []*query.Block{q}, true
	}
	isPure = q.Action == action
	for _, operand := range q.Operands {
		inner, isInnerPure := queriesOf(operand.Block, action)
		queries = append(queries, inner...)
		isPure = isPure && isInnerPure
	}
	return queries, isPure
}

func (b *block) combinationHeadline(level detail) *node {
	if b.Action == query.Except && len(b.Operands) == 2 {
		kept, keepsAll := queriesOf(b.Operands[0].Block, query.Union)
		removed, removesAll := queriesOf(b.Operands[1].Block, query.Union)
		if keepsAll && removesAll && level > least {
			return rules.New("subtracts", queriesGist(kept, level), queriesGist(removed, level))
		}
	}
	queries, isPure := queriesOf(b.Block, b.Action)
	concept := "mixes"
	switch {
	case isPure && b.Action == query.Union:
		concept = "combines"
	case isPure && b.Action == query.Intersect:
		concept = "intersects"
	}
	return onTables(rules.New(concept, count(len(queries))), queries, level)
}

func queriesGist(queries []*query.Block, level detail) *node {
	if len(queries) == 1 {
		return onTables(rules.New("a-query"), queries, level)
	}
	return onTables(rules.New("n-queries", count(len(queries))), queries, level)
}

func onTables(n *node, queries []*query.Block, level detail) *node {
	if tables := tablesIn(queries); tables != nil {
		return rules.New("from", n, tablesGist(tables, level))
	}
	return n
}

func (b *block) changeHeadline(level detail, scope *node) *node {
	const longest = 9
	if b.Action == query.Delete {
		return rules.New("deletes", scope)
	}
	if b.softDeletes() {
		return rules.New("marks-brief", scope)
	}
	all := closed(actions(b.sets))
	if b.isJoin() && slices.Equal(b.changed(), []*query.Source{b.subject}) {
		all = b.ofSubject(all)
	}
	if level > least && all.Words <= longest && standsAlone(all) && all.Concept != "bracket" {
		return rules.New("updates", all, scope)
	}
	var columns []string
	total := 0
	for _, a := range b.Sets {
		columns = append(columns, prose.Name(a.Column.Name))
		total += max(1, a.Column.Count)
	}
	if total == len(columns) && total <= 2*int(level)+1 {
		return rules.New("changes-in", rules.Leaf("columns", prose.Series(columns, "and")), scope)
	}
	lead := b.Sets[max(0, slices.IndexFunc(b.Sets, setsPassword))].Column
	if lead.Kind != query.Column || total < 3 {
		return rules.New("changes-in", rules.New("n-columns", count(total)), scope)
	}
	first := rules.Leaf("column", prose.Name(lead.Name))
	return rules.New("changes-in", rules.New("and-columns", first, count(total-1)), scope)
}

func (b *block) insertHeadline(level detail) *node {
	rows := rules.New("some-rows")
	if b.Operands == nil {
		rows = b.rowCount()
	} else if tables := sourcesOf([]*query.Block{b.Operands[0].Block}); tables != nil {
		rows = rules.New("rows-from", tablesGist(tables, level))
		if source := b.Operands[0].Block; source.Group == nil && aggregatesIn(source.Items...) != nil {
			rows = rules.New("row-from", tablesGist(tables, level)) // one row, and no copy of theirs
		}
	}
	table := b.table(b.subject)
	switch {
	case b.Action == query.Replace:
		return rules.New("swaps", rows, table)
	case b.upserts != nil && level == most && len(b.sets) > 1 && standsAlone(b.sets[0]):
		return rules.New("merges-some", rows, table, closed(b.sets[0]))
	case b.upserts != nil:
		return rules.New("merges", rows, table)
	case b.Ignore:
		return rules.New("clauses", rules.New("adds", rows, table), rules.New("ignoring"))
	}
	if level == most && len(b.sets) > mostShown {
		first := and(b.sets[:mostShown])
		if standsAlone(first) {
			return rules.New("adds-some", rows, table, closed(join("commas", b.sets[:mostShown])))
		}
	}
	return rules.New("adds", rows, table)
}

func isStar(e *query.Expr) bool { return e.Kind == query.Star }
