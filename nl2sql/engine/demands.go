package engine

import (
	"slices"
	"strings"

	"sqlgloss/nl2sql/grammar"
	"sqlgloss/nl2sql/layout"
	"sqlgloss/nl2sql/link"
	"sqlgloss/nl2sql/question"
	"sqlgloss/nl2sql/schema"
)

// A demand is what a word that says how to query asks of the query. It reports whether a reading meets it.
type demand func(b *beam, r *reading, token int) bool

// demands are by word. They hold where the word is neither a value nor part of a name that the query reads.
var demands = func() map[string]demand {
	byWord := map[string]demand{}
	add := func(words string, d demand) {
		for word := range set(words) {
			byWord[word] = d
		}
	}
	add("count", (*beam).countsOrRemarks)
	add("total", (*beam).totalsWhatFollows)
	add("many sum distinct unique", (*beam).measuresWhatFollows)
	add("number", func(b *beam, r *reading, i int) bool { return !b.opensMeasure(i) || b.measuresWhatFollows(r, i) })
	add("average avg mean", needs(grammar.Avg, grammar.Divide, grammar.Moving, grammar.PeerAvg))
	add("median", needs(grammar.Median))
	add("weighted", needs(grammar.Multiply))
	add("all", (*beam).holdsForAll)
	add("percentile", needs(grammar.Percentile))
	add("cumulative cumulatively accumulated", needs(grammar.Running))
	add("running", before("total totals sum count number tally", needs(grammar.Running)))
	add("moving rolling trailing", before("average avg mean", needs(grammar.Moving)))
	add("previous prior preceding", before("year quarter month week day", (*beam).looksBack))
	add("own", (*beam).comparesWithOwn)
	add("% percent percentage share proportion fraction", (*beam).hasShare)
	add("ratio", needs(grammar.Divide, grammar.Percent, grammar.Share))
	add("difference minus", needs(grammar.Subtract, grammar.Change, grammar.Growth, grammar.Rise,
		grammar.DaysBetween, grammar.MonthsBetween, grammar.YearsBetween,
		grammar.HoursBetween, grammar.MinutesBetween))
	add("growth grew grow grown increase increased decrease decreased change changed", (*beam).hasChange)
	add("duplicate duplicates duplicated", (*beam).findsDuplicates)
	add("each every per", (*beam).holdsForEach)
	add("vs versus", func(_ *beam, r *reading, _ int) bool {
		return r.query.Group != nil || len(r.query.Select) > 1 || uses(r.query, grammar.Subtract, grammar.Rise)
	})
	add("latest earliest newest recent recently", (*beam).ordersByTime)
	add("by", (*beam).sortsByWhatFollows)
	add("first last", (*beam).takesAnEnd)
	add("same", (*beam).comparesColumns)
	add("year yearly annual annually", groupsBy(grammar.Year))
	add("quarter quarterly", groupsBy(grammar.Quarter))
	add("month monthly", groupsBy(grammar.Month, grammar.MonthOfYear))
	add("week weekly", groupsBy(grammar.Week, grammar.Weekday))
	add("day daily", groupsBy(grammar.Day, grammar.Weekday))
	return byWord
}()

// unmetDemands returns the words that say how to query, and that the reading does not follow.
func (b *beam) unmetDemands(r *reading, u usage) (spans []question.Span) {
	l := b.links
	for i, token := range l.Tokens {
		isWord := token.Kind == question.Word || token.Word == "%"
		if u.inValue[i] || !isWord || u.strength(l, i) >= link.InName && !b.opensMeasure(i) {
			continue
		}
		span := question.Span{First: i, Last: i}
		if met := demands[token.Word]; met != nil && !met(b, r, i) || !b.isInUnit(r, i) {
			if noun, ok := b.nounAfter(i); ok && b.opensMeasure(i) {
				span.Last = noun.Last
			}
			spans = append(spans, span)
		}
	}
	for _, i := range slices.Concat(b.unmetLeans(r.query, u), b.unmetNegations(r.query, u)) {
		spans = append(spans, question.Span{First: i, Last: i})
	}
	for _, test := range b.unpromptedInequalities(r.query, u) {
		spans = append(spans, test.Args[1].Span)
	}
	return append(spans, b.comparisonsContradicted(r.query)...)
}

func (b *beam) wordAt(token int) string {
	if token < 0 || token >= len(b.links.Tokens) {
		return ""
	}
	return b.links.Tokens[token].Word
}

func needs(ops ...grammar.Symbol) demand {
	return func(_ *beam, r *reading, _ int) bool { return uses(r.query, ops...) }
}

func (b *beam) opensMeasure(token int) bool {
	endsName := token > 0 && b.links.Strongest(token-1) >= link.InName && !b.links.IsPhrasing(token-1) // "phone number of"
	return b.wordAt(token) == "many" || b.wordAt(token) == "number" && b.wordAt(token+1) == "of" && !endsName
}

var nounFillers = set("of the all our their different distinct unique individual")

// nounAfter returns the run of words that a word such as "many" applies to, as far as they name things.
func (b *beam) nounAfter(token int) (question.Span, bool) {
	l := b.links
	first := token + 1
	for nounFillers[b.wordAt(first)] {
		first++
	}
	end := first
	for end < len(l.Tokens) && l.Strongest(end) >= link.Similar && (end == first || !isVerb(l, end)) &&
		!b.opensMeasure(end) {
		end++
	}
	return question.Span{First: first, Last: end - 1}, end > first
}

// measuresWhatFollows is met if a figure of the query is about the words after "how many" or "total".
func (b *beam) measuresWhatFollows(r *reading, token int) bool {
	l := b.links
	noun, ok := b.nounAfter(token)
	word := b.wordAt(token)
	isDistinct := word == "distinct" || word == "unique"
	if !ok || word == "many" && b.wordAt(token-1) != "how" || isDistinct && !uses(r.query, grammar.Count) {
		return true
	}
	for _, e := range find(r.query, func(e *grammar.Expr) bool { return e.Op.IsAggregate() || e.Op == grammar.Column }) {
		switch {
		case e.Op == grammar.Column:
			isOfRows := b.opensMeasure(token) && b.tableIn(noun) >= 0 && isOrdinal(l.Index.Column(e.Ref))
			if b.isQuantity(e.Ref) && b.refersTo(noun, e) && !isOfRows {
				return true
			}
		case e.Op == grammar.Sum && e.Args[0].Op == grammar.Column && isOrdinal(l.Index.Column(e.Args[0].Ref)):
		case e.Op == grammar.Count && isDistinct && !e.Distinct && !b.refersTo(noun, e) && b.tableIn(noun) >= 0:
		case e.Op == grammar.Count && e.Args[0].Op == grammar.Table && b.countsPairs(r, noun, e.Args[0].Ref.Table):
		case e.Op == grammar.Share, e.Args[0].Op == grammar.Subquery, e.Args[0].Op == grammar.When, b.refersTo(noun, e):
			return true
		case e.Op == grammar.Count && b.countsFor(r, noun, e):
			return true
		case e.Op == grammar.Sum && (b.refersTo(noun, tableAt(e.Args[0].Ref.Table)) || b.tableIn(noun) < 0):
			return true
		}
	}
	// "How many days" is a difference of dates.
	_, isUnit := l.AskedUnit(noun.First)
	return isUnit
}

// countsPairs reports whether a query's one figure counts a table of pairs, where a noun names one side of them.
func (b *beam) countsPairs(r *reading, noun question.Span, counted int) bool {
	isNamed := b.links.Strength(noun.Last, wholeTable(counted)) == link.IsName
	return r.Totals && b.links.Index.IsPairing(counted) && !isNamed && b.tableIn(noun) >= 0
}

// countsFor reports whether counting rows can stand for counting what a noun names. It cannot if that is another
// table, unless each of those rows pairs one of that table with the group, or if the rows are only a list of codes.
func (b *beam) countsFor(r *reading, noun question.Span, count *grammar.Expr) bool {
	x, counted := b.links.Index, count.Args[0].Ref.Table
	named := b.tableIn(noun)
	if named < 0 {
		return !x.Tables[counted].Lookup && b.countColumn(noun) == nil
	}
	return named == counted && (!count.Distinct || len(r.query.Select) == 1) ||
		slices.ContainsFunc(x.Edges, func(e layout.Edge) bool {
			return e.Child == counted && e.Parent == named && !count.Distinct && (r.query.Group != nil || e.OneToOne)
		})
}

// tableIn returns the last table that a run of words names, or -1.
func (b *beam) tableIn(noun question.Span) int {
	for i := noun.Last; i >= noun.First; i-- {
		if t := b.tableNamed(i); t >= 0 {
			return t
		}
	}
	return -1
}

var countWords = set("count number no total")

// countColumn returns a column that holds the number of what a noun names, such as room_count, or nil.
func (b *beam) countColumn(noun question.Span) *grammar.Expr {
	l := b.links
	for _, r := range l.Linked(noun.Last, link.InName) {
		if r.Column < 0 || !b.isQuantity(r) {
			continue
		}
		name := question.Fields(l.Index.Column(r).Called())
		if len(name) > 0 && (countWords[name[0]] || name[len(name)-1] == "count") {
			return columnAt(r)
		}
	}
	return nil
}

// isOrdinal reports a column such as seat_number, which numbers rows and counts nothing.
func isOrdinal(c *schema.Column) bool { return strings.HasSuffix(c.Called(), " number") }

// isQuantity reports whether a column holds amounts, and not keys.
func (b *beam) isQuantity(r schema.Ref) bool { return b.links.Index.IsQuantity(r) }

func (b *beam) hasShare(r *reading, token int) bool {
	if uses(r.query, grammar.Share) {
		return b.sharedQuantity(r, token) == nil
	}
	isAmount := token > 0 && b.links.Tokens[token-1].Number != ""
	isVerb := b.wordAt(token) == "share" && b.wordAt(token+1) != "of"
	return isAmount || isVerb ||
		uses(r.query, grammar.Growth, grammar.Rise, grammar.Percent, grammar.OfTotal, grammar.Divide, grammar.Multiply)
}

// sharedQuantity returns the amount that "percent of" is followed by, or nil: a share of it is no share of rows.
func (b *beam) sharedQuantity(r *reading, token int) *grammar.Expr {
	l := b.links
	if b.wordAt(token+1) != "of" {
		return nil
	}
	head := token + 2
	for nounFillers[b.wordAt(head)] {
		head++
	}
	for ; head < len(l.Tokens) && b.tableNamed(head) < 0 && !l.IsFiller(question.Span{First: head, Last: head}); head++ {
		for _, column := range l.Linked(head, link.Similar) {
			if column.Column >= 0 && b.isQuantity(column) && slices.Contains(r.Reads, column.Table) && !tests(r.query, column) {
				return columnAt(column)
			}
		}
	}
	return nil
}

// hasChange is met by a difference of figures.
func (b *beam) hasChange(r *reading, token int) bool {
	l := b.links
	hasPeriod := slices.ContainsFunc(l.Tokens, func(t question.Token) bool { return t.Period != nil })
	isNoun := !isVerb(l, token) && b.wordAt(token+1) != "order"
	if !uses(r.query, grammar.Sum, grammar.Count, grammar.Avg, grammar.Share) || !hasPeriod && !isNoun {
		return true
	}
	return uses(r.query, grammar.Subtract, grammar.Change, grammar.Growth, grammar.Rise)
}

func (b *beam) findsDuplicates(r *reading, token int) bool {
	isRemoved := slices.Contains([]string{"without", "no", "remove", "removing", "excluding"}, b.wordAt(token-1))
	return isRemoved || slices.ContainsFunc(blocksOf(r.query), func(q *grammar.Query) bool { return q.Having != nil })
}

// holdsForEach is not met by one figure for all rows, nor by one limit for all of them.
func (b *beam) holdsForEach(r *reading, token int) bool {
	q := r.query
	if b.eachOf(r, token) != nil && q.Limit != nil {
		return q.Each != nil
	}
	if b.splitsGroups(q) != nil || b.lacksHolder(q) {
		return false
	}
	_, isNamed := b.nounAfter(token)
	isNamed = isNamed || b.wordAt(token-1) == "by" || b.wordAt(token-1) == "for"
	return !isNamed || !r.Totals || uses(q, grammar.Divide, grammar.Subquery, grammar.None) || b.wordAt(token) == "per"
}

// splitsGroups returns the total, if any, beside which a query shows another column of
// the very rows that it reduces. Grouping by that column as well leaves nothing reduced.
func (b *beam) splitsGroups(q *grammar.Query) *grammar.Expr {
	x := b.links.Index
	for _, total := range q.Select {
		if !total.Op.IsAggregate() || total.Op == grammar.Share || q.Group == nil {
			continue
		}
		t := total.Args[0].Ref.Table
		isByRow := slices.ContainsFunc(q.Group, func(g *grammar.Expr) bool {
			return g.Ref.Table == t && (g.Op == grammar.Table || g.Op == grammar.Column)
		})
		splits := slices.ContainsFunc(q.Select, func(e *grammar.Expr) bool {
			return e.Op == grammar.Column && e.Ref.Table == t && (x.IsLabel(e.Ref) || x.IsUnique(e.Ref) || b.isQuantity(e.Ref))
		})
		if splits && !isByRow && (total.Args[0].Op == grammar.Column || total.Args[0].Op == grammar.Table) {
			return total
		}
	}
	return nil
}

// lacksHolder reports whether a query gives each group's extreme, where the
// question asks for the row that has it and names no column: "the cheapest product in each category".
func (b *beam) lacksHolder(q *grammar.Query) bool {
	l := b.links
	return len(q.Group) == 1 && slices.ContainsFunc(q.Select, func(e *grammar.Expr) bool {
		if e.Op != grammar.Max && e.Op != grammar.Min || e.Args[0].Op != grammar.Column {
			return false
		}
		column := e.Args[0].Ref
		isRanked := false
		for i := 1; i < len(l.Tokens); i++ {
			isRanked = isRanked || l.Strength(i, wholeTable(column.Table)) == link.IsName &&
				(l.Lean(i-1) != 0 || i > 1 && l.Lean(i-2) != 0)
		}
		return isRanked && l.Best(column) < link.InName && !l.Index.IsTimely(column)
	})
}

// ordersByTime is met if what the query orders by, or takes an extreme of, is a time.
func (b *beam) ordersByTime(r *reading, _ int) bool {
	slopes := slopesOf(r.query)
	return slopes == nil || slices.ContainsFunc(slopes, func(s slope) bool {
		return holds(s.subject, func(e *grammar.Expr) bool { return e.Op == grammar.Column && b.links.Index.IsTimely(e.Ref) })
	})
}

var sortWords = set("sort sorted order ordered")

// sortedColumn returns the column of a reading's tables that "sorted by" is followed by, or nil.
func (b *beam) sortedColumn(r *reading, by int) (*grammar.Expr, question.Span) {
	l := b.links
	noun, ok := b.nounAfter(by)
	if !ok || b.wordAt(by) != "by" || !sortWords[b.wordAt(by-1)] || r.query.Order == nil {
		return nil, noun
	}
	namesAll := func(column schema.Ref) bool {
		return l.Strength(noun.First, column) >= link.InName && l.Strength(noun.First, column) != link.IsValue
	}
	columns := slices.DeleteFunc(l.Linked(noun.Last, link.InName), func(column schema.Ref) bool {
		return column.Column < 0 || !slices.Contains(r.Reads, column.Table) || !namesAll(column)
	})
	if i := slices.IndexFunc(columns, func(c schema.Ref) bool { return shows(r.query, columnAt(c)) }); i >= 0 {
		return columnAt(columns[i]), noun
	}
	if len(columns) != 1 || r.query.Group != nil {
		return nil, noun
	}
	return columnAt(columns[0]), noun
}

func (b *beam) sortsByWhatFollows(r *reading, token int) bool {
	column, noun := b.sortedColumn(r, token)
	return column == nil || slices.ContainsFunc(r.query.Order, func(s grammar.Sort) bool {
		isRowCount := s.By.Op == grammar.Count && s.By.Args[0].Op == grammar.Table
		return !isRowCount && b.refersTo(noun, s.By)
	})
}

// eachOf returns what "in each" or "for each" is followed by, if that is a table or a column, or nil.
func (b *beam) eachOf(r *reading, token int) *grammar.Expr {
	l := b.links
	noun, ok := b.nounAfter(token)
	if !ok || b.wordAt(token) == "per" && uses(r.query, grammar.Divide, grammar.Avg) {
		return nil
	}
	for i := noun.First; i <= noun.Last; i++ {
		if t := b.tableNamed(i); t >= 0 && (i == noun.Last || !l.IsQualifiedAnywhere(i+1)) {
			return tableAt(t)
		}
		for _, column := range l.Linked(i, link.IsName) {
			if column.Column >= 0 && slices.Contains(r.Reads, column.Table) {
				return columnAt(column)
			}
		}
	}
	return nil
}

// takesAnEnd is met if "first" or "last" before a table's name picks some of its rows by an order.
func (b *beam) takesAnEnd(r *reading, token int) bool {
	noun, ok := b.nounAfter(token)
	isLimited := slices.ContainsFunc(blocksOf(r.query), func(q *grammar.Query) bool { return q.Limit != nil })
	return !ok || b.tableNamed(noun.First) < 0 || isLimited || uses(r.query, grammar.Min, grammar.Max)
}

// holdsForAll is the demand of "have all of them …", which one such row does not meet.
func (b *beam) holdsForAll(r *reading, token int) bool {
	isOwned := slices.Contains([]string{"have", "has", "had", "whose", "with"}, b.wordAt(token-1))
	isUniversal := isOwned && slices.Contains([]string{"of", "their", "its"}, b.wordAt(token+1))
	return !isUniversal || r.query.Having != nil || r.query.Next != nil || uses(r.query, grammar.None, grammar.Subquery)
}

func (b *beam) comparesColumns(r *reading, _ int) bool {
	return r.query.Group != nil || find(r.query, func(e *grammar.Expr) bool {
		return e.Op.IsComparison() && len(e.Args) > 1 && e.Args[1].Op != grammar.Value
	}) != nil
}

// groupsBy is the demand of a unit of time after "by", or with "-ly".
func groupsBy(ops ...grammar.Symbol) demand {
	return func(b *beam, r *reading, token int) bool {
		word := b.wordAt(token)
		isGrouping := slices.Contains([]string{"by", "per", "each", "every"}, b.wordAt(token-1)) || word[len(word)-2:] == "ly"
		if word == "month" && b.wordAt(token+1) == "number" {
			return !uses(r.query, grammar.Month)
		}
		isFigure := uses(r.query, grammar.Sum, grammar.Count)
		return !isGrouping || !isFigure || uses(r.query, ops...) || uses(r.query, grammar.Divide)
	}
}

// timeDifferences gives the difference of two dates that is in each unit.
var timeDifferences = map[string]grammar.Symbol{
	"minute": grammar.MinutesBetween, "hour": grammar.HoursBetween, "day": grammar.DaysBetween,
	"month": grammar.MonthsBetween, "year": grammar.YearsBetween,
}

func isTimeDifference(e *grammar.Expr) bool {
	return e.Op.IsDateDifference()
}

// isInUnit is false if a token asks for a unit, and a figure that the query shows is known to be in another.
func (b *beam) isInUnit(r *reading, token int) bool {
	said, isAsked := b.links.AskedUnit(token)
	if !isAsked || slices.Contains(r.Units, token) || uses(r.query, grammar.Divide, grammar.Multiply) {
		return true
	}
	differences := find(r.query, isTimeDifference)
	isOther := func(e *grammar.Expr) bool { return e.Op != timeDifferences[said.Name] }
	isTime := said.Kind == "time" || said.Kind == "calendar"
	return !isTime || differences == nil ||
		slices.ContainsFunc(differences, func(e *grammar.Expr) bool { return !isOther(e) })
}
