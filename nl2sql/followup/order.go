package followup

import (
	"slices"
	"strings"

	"sqlgloss/nl2sql/grammar"
)

const (
	high   = `top|high|highest|largest|biggest|greatest|most|best|wins|winning|leads|leading|descending|desc|decreasing`
	low    = `bottom|low|lowest|smallest|least|fewest|worst|ascending|asc|increasing`
	fromTo = `alphabetically|(?:from )?(?:a to z|z to a|a-z|z-a|` +
		`(?:` + high + `|` + low + `) to (?:` + high + `|` + low + `))`
	// extreme takes in "the most popular one".
	extreme = `(?:the )?(?:` + high + `|` + low + `)(?: (?:frequent|common|popular))?` +
		`(?: (?:number|count|amount|total|ones?|order|group))?(?: of ` + them + `)?`
)

var (
	highWords, lowWords = words(high), words(low)
	backwards           = words(`reversed? (?:alphabetical|lexicographic|chronological)\w*|z to a|z-a`)
	isWayWord           = whole(`high|low|a-z|z-a`)
	onlySorts           = words(`(?:a|de)sc(?:ending)?|(?:in|de)creasing`)
	byCount             = words(`number|counts?|popular(?:ity)?|frequen(?:t|cy)|common`)
	byFigure            = words(`numbers?|counts?|totals?|amounts?|popularity|frequency`)

	ranking = whole(`(?:` + show + ` )?(?:the )?(?:(?:top|bottom|first) (\w+)(?: of ` + them + `)?` +
		`(?:,? ` + extreme + ` first)?|` + extreme + ` first)`)
	picking = whole(`(?:(?:which|who|what|the one that)(?: ones?| of ` + them + `)?` +
		`(?: ?['’]s(?: got)?| is| are| has| have| had| was| did| comes?)? |` + show + ` )?` + extreme +
		`(?: among ` + them + `)?`)
	reversing = whole(`reverse(?: the)?(?: order| sort| sorting| ` + results + `)?|` +
		`(?:in )?(?:the )?(?:reverse|opposite) order|the other way (?:a?round)?`)
	sorting = whole(`(?:(?:sort|order|rank|arrange)(?: ` + results + `)?|(?:` + show + `|put) ` + results +
		`(?: sorted| ordered)?|sorted|ordered) ((?:by|in (?:\w+ ){1,3}order|from \w+ to)\b.*|` +
		`(?:` + fromTo + `).*)|(` + fromTo + `)`)
	firstFew   = whole(`(?:` + show + ` )?(?:the )?first \w+(?: of ` + them + `)?`)
	nextRows   = whole(`(?:` + show + ` )?(?:the )?next(?: \w+)?`)
	firstOfAll = whole(`(?:\w+st|most \w+|least \w+) \w+ first`)
)

func (f *fragment) isRanking() bool {
	groups := ranking.FindStringSubmatch(f.text)
	return groups != nil && (groups[1] == "" || f.number() >= 0) || picking.MatchString(f.text) ||
		reversing.MatchString(f.text) || len(f.Tokens) == 2 && f.Lean(0) != 0 && f.Tokens[1].Word == "first"
}

// asksForNextRows reports "the next 10", which no query of the grammar gives.
func (f *fragment) asksForNextRows() bool {
	number := f.number()
	return nextRows.MatchString(f.text) && number >= 0 && f.Tokens[number].Period == nil
}

// withoutGroupName reads "which month is top" as "which is top", if the last query, which may be nil, has a figure
// for each month.
func (c *context) withoutGroupName(f *fragment) *fragment {
	if c == nil || c.query.Group == nil || len(figuresOf(c.query)) != 1 || ownMeasure.MatchString(f.text) {
		return f
	}
	// In "which has the most orders", the last word is no group.
	isGroup := func(i int) bool { return c.namesGroup(f.sentence, i) && f.Lean(i) == 0 }
	first := slices.IndexFunc(indexes(f.Tokens), isGroup)
	if first < 1 || f.Lean(first-1) != 0 {
		return f
	}
	last := first
	for last+1 < len(f.Tokens) && isGroup(last+1) {
		last++
	}
	shorter := f.reworded(strings.TrimSpace(f.text[:f.Tokens[first].Start]) + f.text[f.Tokens[last].End:])
	if !shorter.isRanking() {
		return f
	}
	return shorter
}

// ownMeasure are words by which a whole question can rank: "which city is the largest".
var ownMeasure = words(`largest|biggest|smallest|frequent|common|popular`)

var (
	superlative = whole(`(?:` + show + ` )?(?:the )?(?:(\w+) )?(\w+st|(?:most|least) \w+)(?: ones?| (\w+))?`)
	// antonyms rank by the same thing.
	antonyms = [][2]string{
		{"highest", "lowest"}, {"largest", "smallest"}, {"biggest", "smallest"}, {"longest", "shortest"},
		{"tallest", "shortest"}, {"oldest", "youngest"}, {"oldest", "newest"}, {"latest", "earliest"}, {"last", "first"},
		{"recent", "first"}, {"recent", "earliest"}, {"recent", "oldest"}, {"fastest", "slowest"}, {"best", "worst"},
		{"warmest", "coldest"}, {"hottest", "coldest"}, {"heaviest", "lightest"}, {"busiest", "quietest"},
		{"expensive", "cheapest"}, {"priciest", "cheapest"}, {"most", "least"}, {"most", "fewest"},
	}
)

// isSuperlative reports "the oldest" and "the three shortest".
func (f *fragment) isSuperlative() bool {
	groups := superlative.FindStringSubmatch(f.text)
	if groups == nil || groups[1] != "" && groups[3] != "" || groups[1]+groups[3] != "" && f.number() < 0 {
		return false
	}
	return slices.ContainsFunc(indexes(f.Tokens), func(i int) bool {
		return f.Lean(i) != 0 || f.wordAt(i) == "first" || f.wordAt(i) == "last"
	}) && !slices.ContainsFunc(indexes(f.Tokens), f.isTable)
}

// planOpposite reads "and the coldest", after a question for the warmest.
func planOpposite(c *context, f *fragment) *Edit {
	groups := superlative.FindStringSubmatch(strings.ToLower(f.text))
	if groups == nil || groups[1]+groups[3] != "" || f.manner == excluding || f.manner == adding {
		return nil
	}
	word, said := strings.TrimPrefix(groups[2], "most "), ""
	for _, token := range c.Tokens {
		if slices.ContainsFunc(antonyms, func(pair [2]string) bool { return slices.Contains(pair[:], token.Word) }) {
			said = token.Word
		}
	}
	if !slices.Contains(antonyms, [2]string{said, word}) && !slices.Contains(antonyms, [2]string{word, said}) {
		return nil
	}
	return byRule(otherOrder, f.sentence, func(q *grammar.Query, _ *probe) bool {
		switch extreme := q.Select[len(q.Select)-1]; {
		case q.Order != nil:
			q.Order[0].Descending = !q.Order[0].Descending
		case extreme.Op == grammar.Max:
			extreme.Op = grammar.Min
		case extreme.Op == grammar.Min:
			extreme.Op = grammar.Max
		default:
			return false
		}
		return true
	})
}

// isOrderOf reports "oldest member first", about the rows of the last query.
func (c *context) isOrderOf(f *fragment) bool {
	subject, found := f.subject()
	return found && c.reads(f, subject.Last) && firstOfAll.MatchString(f.text)
}

// direction is 1 for the highest first, -1 for the lowest, and 0 if the text does not say. The first word decides.
func direction(text string) int {
	if backwards.MatchString(text) {
		return 1
	}
	up, down := highWords.FindStringIndex(text), lowWords.FindStringIndex(text)
	switch {
	case up != nil && (down == nil || up[0] < down[0]):
		return 1
	case down != nil:
		return -1
	}
	return 0
}

// measure returns what a query's rows are ranked by where no word names it, or nil. It may group them to count them.
func (c *context) measure(q *grammar.Query, text string) *grammar.Expr {
	numbers := figuresOf(q)
	if len(numbers) == 0 {
		numbers = slices.DeleteFunc(plainOf(q), func(e *grammar.Expr) bool { return !c.isQuantity(e) })
	}
	switch {
	case q.Limit != nil && q.Order != nil:
		return q.Order[0].By
	case q.Group == nil && q.Select[0].Op == grammar.Column && len(q.Select) == 1 && byCount.MatchString(text):
		q.Group = slices.Clone(q.Select)
		q.Distinct = false
		return c.figure(q, grammar.Count)
	case len(numbers) == 1 && (q.Group != nil || isPlain(numbers[0])):
		return numbers[0]
	case q.Order != nil:
		return q.Order[0].By
	}
	return nil
}

// planRanking reads "top 3", "lowest first", "which has the most" and "the other way round".
func planRanking(c *context, f *fragment) *Edit {
	isPick, isReversed := picking.MatchString(f.text), reversing.MatchString(f.text)
	isPlain := isPick || isReversed || ranking.MatchString(f.text)
	if f.manner == excluding && f.isRanking() {
		return unfit(f)
	}
	if f.asksForNextRows() {
		return unfit(f)
	}
	if number := f.number(); number >= 0 && firstFew.MatchString(f.text) {
		return byRule(otherOrder, f.sentence, func(q *grammar.Query, p *probe) bool {
			q.Limit = p.value(at(number))
			return q.Group != nil || len(plainOf(q)) > 0
		})
	}
	if !isPlain || !f.isRanking() || c.measure(pickHolder(c.query.Clone()), f.text) == nil {
		return nil
	}
	return byRule(otherOrder, f.sentence, func(q *grammar.Query, p *probe) bool {
		isHolderAsked := isPick && ofOther.MatchString(f.text) && q.Group == nil && len(plainOf(q)) == 0
		pickHolder(q)
		if isHolderAsked {
			q.Select = append([]*grammar.Expr{{Op: grammar.Table, Ref: ref{Table: c.facts()}}}, q.Select...)
		}
		way := direction(f.text)
		// "The top 3" of rows that are sorted by something else are the first 3.
		keepsOrder := q.Order != nil && q.Group == nil && strings.Contains(strings.ToLower(f.text), "top")
		switch {
		case isReversed:
			for i := range q.Order {
				q.Order[i].Descending = !q.Order[i].Descending
			}
		case way != 0 && !keepsOrder:
			q.Order = []grammar.Sort{{By: c.measure(q, f.text), Descending: way > 0}}
		}
		switch number := f.number(); {
		case isPick && q.Limit == nil && !onlySorts.MatchString(f.text):
			q.Limit = &grammar.Expr{Op: grammar.One}
		case !isPick && number >= 0:
			q.Limit = p.value(at(number))
		}
		return q.Order != nil
	})
}

// planSorting gives the last query another order.
func planSorting(c *context, f *fragment) *Edit {
	how := f.text
	switch groups := sorting.FindStringSubmatch(f.text); {
	case groups != nil:
		how = "sorted " + groups[1] + groups[2]
	case c.isOrderOf(f):
		how = f.Tokens[0].Word + " first"
	case !f.isRanking() || picking.MatchString(f.text):
		return nil
	}
	// Another order would pick other rows, and one row has none.
	isSwap := f.manner == swapping && c.query.Order != nil
	fits := (c.query.Limit == nil || isSwap) && (c.query.Group != nil || len(plainOf(c.query)) > 0)
	keepsWay := isSwap && !f.hasLean()
	if !f.isRanking() && !c.isOrderOf(f) && c.ownKey(c.query.Clone(), how) != nil {
		return byRule(otherOrder, f.sentence, func(q *grammar.Query, _ *probe) bool {
			q.Order = []grammar.Sort{{By: c.ownKey(q, how), Descending: direction(how) > 0}}
			if keepsWay {
				q.Order[0].Descending = c.query.Order[0].Descending
			}
			return fits
		})
	}
	text := "list the " + c.noun(c.rows()) + ", " + how
	if word, isFirst := strings.CutSuffix(how, " first"); isFirst && !strings.Contains(word, " ") {
		text = "the " + word + " " + c.noun(c.rows()) // "first" may be in a column's name
	}
	return &Edit{Probe: text, kind: otherOrder, apply: func(q *grammar.Query, p *probe) bool {
		q.Order = p.query.Order
		if keepsWay && q.Order != nil {
			q.Order[0].Descending = c.query.Order[0].Descending
		}
		if f.number() >= 0 {
			q.Limit = p.query.Limit
		}
		if q.Group == nil {
			q.Group = p.query.Group
		}
		return q.Order != nil && fits
	}}
}

// ownKey returns the part of a query that some words say to sort by, or nil if they name something else.
func (c *context) ownKey(q *grammar.Query, how string) *grammar.Expr {
	words := read(c.Index, how)
	isUsed := func(i int) bool {
		isWording := words.IsPhrasing(i) && !words.Negates(i) && words.Tokens[i].Number == ""
		saysWay := isWayWord.MatchString(words.wordAt(i)) || words.Lean(i) != 0
		return isWording || saysWay || byFigure.MatchString(words.wordAt(i)) || namesPartOf(words.Links, i, q)
	}
	if !words.saysOnly(noSpan, nil, isUsed) {
		return nil
	}
	if byFigure.MatchString(how) && (len(figuresOf(q)) > 0 || !words.hasName() || q.Distinct) {
		if by := c.measure(q, how); by != nil && isFigure(by) {
			return by
		}
	}
	named := slices.DeleteFunc(plainOf(q), func(e *grammar.Expr) bool {
		return e.Op != grammar.Column || !words.hasWholeName(e.Ref)
	})
	switch {
	case len(named) == 1 && !strings.Contains(how, " and "):
		return named[0]
	case words.hasName() || strings.Contains(how, " by "):
		return nil
	case len(q.Select) == 1 && q.Select[0].Op == grammar.Column:
		return q.Select[0]
	}
	return c.measure(q, how)
}
