package engine

import (
	"cmp"
	"slices"

	"sqlgloss/nl2sql/grammar"
	"sqlgloss/nl2sql/link"
	"sqlgloss/nl2sql/question"
	"sqlgloss/nl2sql/schema"
)

// A completion changes a query so that it may account for a token, and reports whether it did change it.
type completion func(b *beam, r *reading, q *grammar.Query, token int) bool

var completions = []completion{
	(*beam).completeName, (*beam).completeValue, (*beam).completeState, (*beam).completeMeasure, (*beam).completeShare,
	(*beam).completeEach, (*beam).completeDuplicates, (*beam).completeUnit, (*beam).completeColumn,
	(*beam).completeSort, (*beam).completeExtreme, (*beam).completeEquality,
}

// uncompletedShare is the part of its probability that a reading keeps beside its completion.
const uncompletedShare = 0.15

// complete closes the gaps of the likely readings, one at a time, where a word leaves only one thing to do.
// The completed reading takes most of the probability, since the network was right about the rest.
func (b *beam) complete() {
	const maxRounds = 4
	for _, r := range slices.Clone(b.readings[:min(likely, len(b.readings))]) {
		completed := r
		for range maxRounds {
			next := b.closeOneGap(completed)
			if next == nil {
				break
			}
			completed = next
		}
		if completed != r {
			completed.probability = r.probability * (1 - uncompletedShare)
			r.probability *= uncompletedShare
			b.keep(completed)
		}
	}
}

func (b *beam) closeOneGap(r *reading) *reading {
	for _, gap := range r.gaps {
		for token := gap.span.First; token <= gap.span.Last; token++ {
			for _, change := range completions {
				q := r.written.Clone()
				if q.Next != nil || !change(b, r, q, token) {
					continue
				}
				next := b.newReading(q)
				if next != nil && next.openWords() < r.openWords() && next.Oddness <= r.Oddness && next.Absent <= r.Absent {
					return next
				}
			}
		}
	}
	return nil
}

func (r *reading) openWords() (n int) {
	for _, gap := range r.gaps {
		n += gap.span.Last - gap.span.First + 1
	}
	return n
}

// isNegated reports whether a token is negated by its prefix, or by a word close before it.
func (b *beam) isNegated(token int) bool {
	before := token - 1
	for slices.Contains([]string{"been", "be", "yet", "in", "a", "the"}, b.wordAt(before)) {
		before--
	}
	return b.links.Negates(token) || before >= 0 && b.links.Negates(before)
}

// blockFor returns the block in which a test of a table belongs, or nil if that is not plain.
func (b *beam) blockFor(q *grammar.Query, r *reading, table int) *grammar.Query {
	var found []*grammar.Query
	for _, block := range blocksOf(q) {
		if slices.Contains(block.Reads(), table) {
			found = append(found, block)
		}
	}
	switch {
	case uses(q, grammar.Share, grammar.When, grammar.Or): // the test may pick the part, or the whole
		return nil
	case len(found) == 1:
		return found[0]
	case len(blocksOf(q)) == 1 && slices.Contains(r.Reads, table):
		return q
	}
	return nil
}

// replaceTests puts a test in the place of those of the same column that no word asked for, and of
// those that the same token was taken for.
func (b *beam) replaceTests(block *grammar.Query, test *grammar.Expr, token int) bool {
	column := test.Args[0]
	isRival := func(r schema.Ref) bool { return r == column.Ref || slices.Contains(statesNamed(b.links, token), r) }
	var kept []*grammar.Expr
	for _, old := range block.Where.Conjuncts() {
		switch {
		case !holds(old, func(e *grammar.Expr) bool { return e.Op == grammar.Column && isRival(e.Ref) }):
			kept = append(kept, old)
		case holds(old, func(e *grammar.Expr) bool { return e.Op == grammar.Value }):
			return false
		}
	}
	block.Where = grammar.Conjunction(append(kept, test)...)
	// The network shows a column where it suspects that it matters. Now it has one value.
	if len(block.Select) > 1 && (test.Op != grammar.Equal || b.links.Best(column.Ref) < link.IsName) {
		block.Select = slices.DeleteFunc(block.Select, isColumn(column.Ref))
	}
	return true
}

// completeName reads the column that a token names in the place of its look-alike.
func (b *beam) completeName(r *reading, q *grammar.Query, token int) bool {
	u := b.usageOf(r)
	better, old := b.betterColumn(r, u, token), b.lookAlike(u, token)
	if better == nil || better.Table != old.Table {
		return false
	}
	for _, e := range find(q, isColumn(*old)) {
		e.Ref = *better
	}
	return true
}

// completeValue tests the one column of the query's tables that holds a value.
func (b *beam) completeValue(r *reading, q *grammar.Query, token int) bool {
	l := b.links
	holders := slices.DeleteFunc(l.Linked(token, link.IsValue), func(column schema.Ref) bool {
		return l.Strength(token, column) != link.IsValue || !slices.Contains(r.Reads, column.Table)
	})
	if len(holders) != 1 {
		return false
	}
	block := b.blockFor(q, r, holders[0].Table)
	span, _ := l.ValueAround(question.Span{First: token, Last: token}, holders[0])
	test := node(grammar.Equal, columnAt(holders[0]), &grammar.Expr{Op: grammar.Value, Span: span})
	if span.First > 0 && b.isNegated(span.First) {
		test.Op = grammar.NotEqual
	}
	isGrouped := slices.ContainsFunc(q.Group, isColumn(holders[0]))
	return block != nil && !isGrouped && b.replaceTests(block, test, token)
}

// completeState tests the one flag, or date that may be missing, that a token names.
func (b *beam) completeState(r *reading, q *grammar.Query, token int) bool {
	states := slices.DeleteFunc(statesNamed(b.links, token), func(state schema.Ref) bool {
		return !slices.Contains(r.Reads, state.Table)
	})
	isElsewhere := func(state schema.Ref) bool { return state.Table != states[0].Table }
	if len(states) == 0 || slices.ContainsFunc(states, isElsewhere) || b.wordAt(token-1) == "by" {
		return false
	}
	test := node(grammar.IsTrue, columnAt(states[0]))
	if b.isNegated(token) {
		test.Op = grammar.IsFalse
	}
	block := b.blockFor(q, r, states[0].Table)
	return block != nil && b.replaceTests(block, test, token)
}

// completeMeasure counts what "how many" is followed by.
func (b *beam) completeMeasure(r *reading, q *grammar.Query, token int) bool {
	word := b.wordAt(token)
	noun, ok := b.nounAfter(token)
	if !ok || !b.opensMeasure(token) && word != "total" && word != "distinct" && word != "unique" {
		return false
	}
	counts := find(q, func(e *grammar.Expr) bool { return e.Op == grammar.Count && e.Args[0].Op == grammar.Table })
	isUnasked := len(counts) > 0 &&
		(!b.isCountedByName(counts[0].Args[0].Ref.Table) || b.countsPairs(r, noun, counts[0].Args[0].Ref.Table))
	measure := b.measureOf(r, noun)
	switch {
	case measure == nil:
		return false
	case isUnasked:
		for _, count := range counts {
			if old := count.Args[0].Ref.Table; !slices.Contains(q.Tables, old) && b.links.Best(wholeTable(old)) >= link.Similar {
				q.Tables = append(q.Tables, old)
			}
			*count = *measure
		}
		return true
	case r.Totals && len(q.Select) == 1 && !slices.ContainsFunc(b.links.Tokens, joinsTwo):
		q.Select[0] = measure
		return b.opensMeasure(token)
	case slices.ContainsFunc(q.Select, hasAggregate):
		q.Select = append(q.Select, b.byKey(r, measure))
		return true
	}
	return false
}

func joinsTwo(t question.Token) bool { return t.Word == "and" || t.Word == "," }

// byKey counts a table that a reading does not join by the one key to it, since a join would lose rows without one.
func (b *beam) byKey(r *reading, count *grammar.Expr) *grammar.Expr {
	var keys []schema.Ref
	for _, e := range b.links.Index.Edges {
		if grammar.Same(count, node(grammar.Count, tableAt(e.Parent))) && len(e.Pairs) == 1 &&
			slices.Contains(r.Reads, e.Child) && !slices.Contains(r.Reads, e.Parent) {
			keys = append(keys, e.Key())
		}
	}
	if len(keys) != 1 {
		return count
	}
	return &grammar.Expr{Op: grammar.Count, Distinct: true, Args: []*grammar.Expr{columnAt(keys[0])}}
}

// isCountedByName reports whether some "how many" or "most" of the question is about the table.
func (b *beam) isCountedByName(table int) bool {
	for i, token := range b.links.Tokens {
		noun, ok := b.nounAfter(i)
		if ok && (b.opensMeasure(i) || token.Word == "count" || token.Word == "most") && b.refersTo(noun, tableAt(table)) {
			return true
		}
	}
	return false
}

// measureOf returns the figure that counts what a noun names, or nil.
func (b *beam) measureOf(r *reading, noun question.Span) *grammar.Expr {
	x := b.links.Index
	if t := b.tableIn(noun); t >= 0 {
		return node(grammar.Count, tableAt(t))
	}
	if column := b.countColumn(noun); column != nil {
		return node(grammar.Sum, column)
	}
	// A code's label stands for the rows that have the code.
	var users []int
	for _, e := range x.Edges {
		if x.Tables[e.Parent].Lookup && slices.Contains(r.Reads, e.Parent) {
			users = append(users, e.Child)
		}
	}
	if len(users) != 1 {
		return nil
	}
	return node(grammar.Count, tableAt(users[0]))
}

// completeShare makes a share of rows one of the amount that was named.
func (b *beam) completeShare(r *reading, q *grammar.Query, token int) bool {
	amount := b.sharedQuantity(r, token)
	shares := find(q, func(e *grammar.Expr) bool { return e.Op == grammar.Share })
	if amount == nil || len(shares) != 1 {
		return false
	}
	part := node(grammar.Sum, node(grammar.When, shares[0].Args[0], amount))
	*shares[0] = *node(grammar.Percent, part, node(grammar.Sum, amount))
	return true
}

// completeEach lets a limit hold for each of something.
func (b *beam) completeEach(r *reading, q *grammar.Query, token int) bool {
	if word := b.wordAt(token); word != "each" && word != "every" && word != "per" || q.Limit == nil {
		return false
	}
	q.Each = b.eachOf(r, token)
	if q.Each == nil {
		return false
	}
	if q.Group == nil {
		return true
	}
	// What competes within each must be a group too.
	rivals := slices.DeleteFunc(slices.Concat(q.Group, q.Select), func(e *grammar.Expr) bool {
		isEach := grammar.Same(e, q.Each) || q.Each.Op == grammar.Table && e.Ref.Table == q.Each.Ref.Table
		return hasAggregate(e) || isEach
	})
	if len(rivals) == 0 {
		return false
	}
	rival := rivals[0]
	if rival.Op == grammar.Column && b.links.Index.IsLabel(rival.Ref) { // two may share a name
		rival = &grammar.Expr{Op: grammar.Table, Ref: schema.Ref{Table: rival.Ref.Table}, Via: rival.Via}
	}
	q.Group = []*grammar.Expr{q.Each, rival}
	return true
}

func (b *beam) completeDuplicates(_ *reading, q *grammar.Query, token int) bool {
	isPlain := !slices.ContainsFunc(q.Select, func(e *grammar.Expr) bool { return e.Op != grammar.Column })
	if word := b.wordAt(token); !set("duplicate duplicates duplicated")[word] || !isPlain || q.Group != nil {
		return false
	}
	q.Distinct = false
	q.Group = slices.Clone(q.Select)
	q.Having = node(grammar.Greater, node(grammar.Count, tableAt(q.Select[0].Ref.Table)), node(grammar.One))
	for _, e := range q.Select {
		if b.links.Index.Column(e.Ref).Nullable {
			q.Filter(&grammar.Expr{Op: grammar.IsNull, Negated: true, Args: []*grammar.Expr{e}})
		}
	}
	return true
}

// completeUnit gives a month, or a difference of dates, in the unit that is asked for.
func (b *beam) completeUnit(_ *reading, q *grammar.Query, token int) bool {
	if b.wordAt(token) == "month" && b.wordAt(token+1) == "number" {
		for _, e := range find(q, func(e *grammar.Expr) bool { return e.Op == grammar.Month }) {
			e.Op = grammar.MonthOfYear
		}
		return true
	}
	said, isAsked := b.links.AskedUnit(token)
	op, isKnown := timeDifferences[said.Name]
	if !isAsked || !isKnown {
		return false
	}
	for _, e := range find(q, isTimeDifference) {
		e.Op = op
	}
	return true
}

// completeColumn shows a column that stands in a list of those wanted: "name, city and phone".
func (b *beam) completeColumn(r *reading, q *grammar.Query, token int) bool {
	l := b.links
	named := slices.DeleteFunc(l.Linked(token, link.InName), func(column schema.Ref) bool {
		return column.Column < 0 || l.Strength(token, column) == link.IsValue || !slices.Contains(r.Reads, column.Table)
	})
	if r.Totals || len(named) == 0 || isVerb(l, token) {
		return false
	}
	best := slices.MaxFunc(named, func(x, y schema.Ref) int {
		return cmp.Or(cmp.Compare(l.Strength(token, x), l.Strength(token, y)), cmp.Compare(b.use[x], b.use[y]))
	})
	first, last := token, token
	for first > 0 && (l.Strongest(first-1) >= link.InName || nounOpeners[b.wordAt(first-1)] && b.wordAt(first-1) != "by") {
		first--
	}
	for last+1 < len(l.Tokens) && l.Strength(last+1, best) >= link.InName {
		last++
	}
	isListed := func(i int) bool { return b.wordAt(i) == "and" || b.wordAt(i) == "," }
	hasValue := last+1 < len(l.Tokens) &&
		(l.Tokens[last+1].Kind != question.Word && l.Tokens[last+1].Kind != question.Mark || l.Lean(last+1) != 0)
	q.Select = append(q.Select, columnAt(best))
	return (isListed(first-1) || isListed(last+1)) && !hasValue &&
		(q.Group == nil || !b.isQuantity(best) || q.Group[0].Op == grammar.Table)
}

// completeSort sorts by the column that "sorted by" is followed by.
func (b *beam) completeSort(r *reading, q *grammar.Query, token int) bool {
	column, _ := b.sortedColumn(r, token)
	if column == nil || len(q.Order) != 1 {
		return false
	}
	isDescending := slices.ContainsFunc(b.leans(), func(word lean) bool { return word.way > 0 })
	q.Order[0] = grammar.Sort{By: column, Descending: isDescending}
	return true
}

// completeExtreme turns a maximum into the row that has it, for each group if there are any.
// For "the latest price" that is the row with the last date, and not the one with the highest price.
func (b *beam) completeExtreme(r *reading, q *grammar.Query, token int) bool {
	totals := slices.DeleteFunc(slices.Clone(q.Select), func(e *grammar.Expr) bool { return !hasAggregate(e) })
	if len(totals) != 1 || len(q.Group) > 1 || q.Having != nil || q.Limit != nil {
		return false
	}
	extreme := totals[0]
	if extreme.Op != grammar.Max && extreme.Op != grammar.Min || extreme.Args[0].Op != grammar.Column {
		return false
	}
	column := extreme.Args[0]
	sort := grammar.Sort{By: column, Descending: extreme.Op == grammar.Max}
	if !b.ordersByTime(r, token) && b.links.Lean(token) != 0 {
		date := slices.IndexFunc(b.refs, func(r schema.Ref) bool {
			return r.Table == column.Ref.Table && r.Column >= 0 && b.links.Index.Column(r).Class.IsDate()
		})
		if date < 0 {
			return false
		}
		sort = grammar.Sort{By: columnAt(b.refs[date]), Descending: b.links.Lean(token) > 0}
	} else if b.splitsGroups(q) == nil {
		if !b.lacksHolder(q) {
			return false
		}
		q.Select = append(q.Select, tableAt(column.Ref.Table))
	}
	*extreme = *column
	q.Order, q.Limit = []grammar.Sort{sort}, node(grammar.One)
	if q.Group != nil {
		q.Each, q.Group = q.Group[0], nil
	}
	return true
}

// completeEquality looks for a value that the query shuns although nothing asks it to.
func (b *beam) completeEquality(r *reading, q *grammar.Query, _ int) bool {
	tests := b.unpromptedInequalities(q, b.usageOf(r))
	for _, test := range tests {
		test.Op = grammar.Equal
	}
	return tests != nil
}
