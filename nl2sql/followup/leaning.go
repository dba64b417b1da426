package followup

import (
	"regexp"
	"slices"
	"strings"

	"sqlgloss/nl2sql/grammar"
	"sqlgloss/nl2sql/link"
)

// Whether a text can stand alone is settled here. A whole question must never pick up the last one's conditions.

var (
	measureWords = words(`how m(?:any|uch)|number of|count|total|sum|average|avg|mean|m(?:ax|in)(?:imum)?|median`)
	asking       = regexp.MustCompile(`(?i)^(?:` + show + `|what|which|who|how|when|where|count)\b`)
	conditional  = regexp.MustCompile(`(?i)^(?:in|for|from|at|on|with|without|since|before|after|during|over|under|` +
		`above|below|(?:more|less|\w+er) than|at (?:least|most)|between|to|whose|not) `)
	ofNoRows = regexp.MustCompile(`(?i)^(?:how many|which) (?:are|is|was|were|have|has|had|do|does|did)(?: \S+){1,8}$`)
	anyOf    = regexp.MustCompile(`(?i)^(?:are there )?any ` +
		`(over|under|above|below|with|without|in|from|since|before|after) `)
	someOnes   = whole(`(?:` + show + ` |count )?(?:the |those )?((?:\S+ ){1,3})ones`)
	versus     = whole(`(?:vs\.?|versus|against|compared? (?:(?:it|that|this) )?(?:to|with))(?: \S+){1,3}`)
	howManyDo  = regexp.MustCompile(`(?i)^how many (?:have|had|has|(?:are|were|do|did) not|(?:are|were) (?:in|from)) `)
	eachOf     = whole(`each \w+(?: \w+)?`)
	byHowMany  = whole(`(?:by|in|at|from|across) (how many(?: different| distinct)? \w+)`)
	theColumns = whole(`(?:` + show + `|what (?:is|are)) the(?: \w+,?){1,5}`)
)

// shortFragment is how many words are too few for a question that also says what it does not want.
const shortFragment = 3

// refined reads a fragment again, knowing the last query, which may be nil.
func (c *context) refined(f *fragment) *fragment {
	if c == nil {
		return f
	}
	// "Customers, not orders" corrects what is counted, where "orders, not cancelled" is a whole question.
	if groups := correcting.FindStringSubmatch(f.text); groups != nil && f.manner == unsaid {
		old := read(c.Index, groups[2])
		if len(old.Tokens) == 1 && !old.hasValue() && namesPartOf(old.Links, 0, &grammar.Query{Select: figuresOf(c.query)}) {
			f = f.reworded(groups[1] + groups[3])
			f.manner = swapping
			f.old = groups[2]
		}
	}
	if groups := amongNamed.FindStringSubmatch(f.text); groups != nil {
		name := f.reworded(groups[1])
		if len(name.Tokens) == 1 && !name.hasValue() && c.isCalled(name, 0) {
			f = f.reworded(groups[2])
			f.isAmong = true
		}
	}
	// "Each town", after one figure for all of them, is a grouping.
	if eachOf.MatchString(f.text) && len(plainOf(c.query)) == 0 && f.endsInColumn() && !f.isTable(1) {
		return f.reworded("for " + f.text)
	}
	// "By weight instead" gives another order to a list that has one, and no groups.
	if f.manner == swapping && c.query.Order != nil && c.query.Group == nil && byOther.MatchString(f.text) {
		return f.reworded(byOther.ReplaceAllString(f.text, "sort by $1"))
	}
	return c.withoutGroupName(f)
}

var (
	correcting = whole(`(\w+(?: \w+){0,2}), not (\w+)( \(.*\))?`)
	amongNamed = whole(`(?:out of|of|among|amongst|from) (?:all )?(?:those|these) (\w+), (.+)`)
	byOther    = whole(`(?:by|based on) (.+)`)
	figureBy   = whole(`(?:what is |what['’]s |` + show + ` )?(?:the )?(average|mean|median|maximum|minimum) ` +
		`((?:by|(?:for|in) each) .+)`)
)

// inSteps divides "the average for each town", which does not say of what, into a figure and a grouping.
func (c *context) inSteps(fragments []*fragment) []*fragment {
	f := fragments[0]
	groups := figureBy.FindStringSubmatch(f.text)
	if c == nil || groups == nil || c.query.Group != nil || c.figure(c.query, grammar.Avg) == nil {
		return fragments
	}
	figure, by := f.reworded(groups[1]), f.reworded(groups[2])
	if figure.Strongest(0) >= link.InName || !by.isGrouping() || by.hasClauses() {
		return fragments
	}
	return slices.Concat([]*fragment{figure, by}, fragments[1:])
}

// leansOn reports whether a fragment cannot stand alone. c is nil if there is no last question.
func (f *fragment) leansOn(c *context) bool {
	_, points := f.pointer(c)
	switch {
	case points, f.isAmong, f.isGrouping(), f.isRanking(), f.isSuperlative(), rest.MatchString(f.text):
		return true
	case sorting.MatchString(f.text), nextPeriod.MatchString(f.text), sinceThen.MatchString(f.text):
		return true
	case once.MatchString(f.text), listing.MatchString(f.text), rounding.MatchString(f.text):
		return true
	case versus.MatchString(f.text), f.asksForNextRows(), asShare.MatchString(f.text), cumulative.MatchString(f.text):
		return true
	case c != nil && (c.isComparedWith(f) || c.asksForOthers(f) || c.lifted(c.query, f) != nil):
		return true
	case f.manner != unsaid:
		return f.joinsByManner(c)
	case c == nil:
		return f.isOpened && f.isOneValue()
	}
	// "Whose pay is over 900" may be a condition, and "whose pay is the highest" is not.
	isCondition := conditional.MatchString(f.text) && (f.wordAt(0) != "whose" || f.hasValue()) || anyOf.MatchString(f.text)
	if isCondition && !measureWords.MatchString(f.text) && !f.hasClauses() && !f.asksLater() {
		return true
	}
	if f.isOneValue() || f.figures() != nil || c.isOrderOf(f) || byHowMany.MatchString(f.text) {
		return true
	}
	_, namesTable := f.subject()
	if namesTable {
		return howManyDo.MatchString(f.text) && !f.hasJoiner(len(f.Tokens))
	}
	isAfterthought := f.isOpened && len(f.Tokens) <= shortFragment && !measureWords.MatchString(f.text)
	return isAfterthought || f.isOnlyWording() || f.goesOn && !f.hasClauses() || c.ownsColumnsOf(f) || c.isTestOfRows(f) ||
		ofNoRows.MatchString(f.text) || someOnes.MatchString(f.text)
}

// isOnlyWording reports a fragment with no word for anything but a time or a number: "how many in 2025".
func (f *fragment) isOnlyWording() bool {
	return !ofDatabase.MatchString(f.text) && f.saysOnly(noSpan, nil, func(i int) bool {
		isAmount := slices.ContainsFunc(f.Linked(i, link.Similar), func(r ref) bool {
			return r.Column < 0 || f.Index.IsQuantity(r) || f.Strength(i, r) == link.IsValue
		})
		return f.IsPhrasing(i) && !isAmount || f.Tokens[i].Number != "" || f.Tokens[i].Period != nil
	})
}

var ofDatabase = words(`tables?|data|databases?|db|system|hi|hey|thanks`)

// isTestOfRows reports a few words with a value and no subject, all of which speak of the last query's rows:
// "high priority", "hired after 2020".
func (c *context) isTestOfRows(f *fragment) bool {
	const most = 5
	if len(f.Tokens) > most || !f.hasValue() || asking.MatchString(f.text) || measureWords.MatchString(f.text) {
		return false
	}
	isOfRows := func(i int) bool {
		isOwn := slices.ContainsFunc(f.Linked(i, link.InName), func(r ref) bool {
			isAmount := r.Column >= 0 && c.Index.IsQuantity(r) && !hasComparison(f.text)
			return r.Table == c.facts() && !isAmount // "sales in 2025" asks for them
		})
		return isOwn || f.Tokens[i].Number != "" || f.Tokens[i].Period != nil
	}
	return !f.asksLater() && f.saysOnly(noSpan, besideTest, isOfRows)
}

var besideTest = slices.Concat(littleWords,
	strings.Fields("any is or not after before since over under above below more less than between and > < ="))

// endsInOwnQuestion reports "Only 2025. How many orders were late?", where the first sentence leans on a later one.
func (s *Step) endsInOwnQuestion() bool {
	if len(s.later) == 0 {
		return false
	}
	first := s.fragment
	_, points := first.pointer(s.last)
	if points && (asking.MatchString(first.text) || verbFirst.MatchString(first.text)) {
		return false
	}
	return slices.ContainsFunc(s.later, func(f *fragment) bool { return !f.leansOn(s.last) })
}

// joinsByManner reports whether "only", "also" and the like tie a fragment to the
// last question. They do not in "only employees hired in 2019", or "names and ages too".
func (f *fragment) joinsByManner(c *context) bool {
	subject, namesTable := f.subject()
	switch {
	case f.old != "" && c != nil && !asking.MatchString(f.text) && c.mentions(read(c.Index, f.old)) &&
		!strings.ContainsAny(f.text, ",:;"):
		return true
	case f.hasClauses() && (c == nil || namesTable || f.manner == adding):
		return false
	case f.manner == excluding:
		return !f.asksLater()
	case !namesTable:
		return c != nil || f.old == "" && !measureWords.MatchString(f.text)
	case c == nil:
		return conditional.MatchString(f.text)
	case f.manner == narrowing:
		isOfLast := c.reads(f, subject.Last) || f.isOpened
		return conditional.MatchString(f.text) || isOfLast && !measureWords.MatchString(f.text)
	case f.old != "":
		return c.mentions(read(c.Index, f.old)) || len(f.Tokens) <= shortFragment
	}
	return true
}

// hasClauses reports whether a fragment has a clause after a comma or another mark.
func (f *fragment) hasClauses() bool {
	for i, token := range f.Tokens {
		if token.PartsClauses() && i+1 < len(f.Tokens) && (token.Word != "," || asking.MatchString(f.from(i+1))) {
			return true
		}
	}
	return false
}

// asksLater reports "for Norway list the towns".
func (f *fragment) asksLater() bool {
	return slices.ContainsFunc(f.Tokens[1:], func(t token) bool { return t.Word == "," || asking.MatchString(t.Word) })
}

// ownsColumnsOf reports whether a fragment only asks for columns of the last query's rows: "show the titles", "price?".
func (c *context) ownsColumnsOf(f *fragment) bool {
	isBare := len(f.Tokens) <= shortFragment && !asking.MatchString(f.text)
	if !theColumns.MatchString(f.text) && !isBare || f.hasValue() || measureWords.MatchString(f.text) {
		return false
	}
	if !isFiltered(c.query) && len(c.query.Reads()) == 1 && !isBare {
		return false // there is nothing to carry on
	}
	named := false
	for i, token := range f.Tokens {
		isOwn := slices.ContainsFunc(f.Linked(i, link.InName), func(r ref) bool { return r.Table == c.rows() })
		isFiller := f.IsPhrasing(i) && (!isBare || token.Word == "and" || token.Word == "the") || token.Word == ","
		if !isOwn && !isFiller || f.Lean(i) != 0 || token.Word == "all" {
			return false
		}
		named = named || isOwn
	}
	return named
}
