package engine

import (
	"regexp"
	"slices"
	"strings"

	"sqlgloss/nl2sql/grammar"
	"sqlgloss/nl2sql/link"
	"sqlgloss/nl2sql/question"
	"sqlgloss/nl2sql/schema"
)

// An aside is wording with one meaning whatever the rest of the question says: "skip the archived ones",
// "0 if none". It is lifted out before the network reads the question, and applied to each query that it writes.
type aside struct {
	text string // as it was typed
	// apply changes a query to suit, and reports whether it could.
	apply func(b *beam, q *grammar.Query) bool
	// isPreface is set for a sentence that was taken to change nothing. The answer says so.
	isPreface bool
}

// A form is one way to word an aside. Its pattern sees the question's words in lower case with a space around each,
// and with every mark that parts clauses, and both ends, as a comma.
type form struct {
	wording *regexp.Regexp // the first group is lifted out
	// read returns the aside's effect, or nil if the words are none after all. It gets the pattern's further groups.
	read func(l *link.Links, groups []question.Span) func(*beam, *grammar.Query) bool
}

// The parts of the patterns.
const (
	skipping = `(?:but |and |please )?(?:skip|skipping|ignore|ignoring|exclude|excluding|excl(?: ,)?|omit|omitting|` +
		`leave out|leaving out|not counting|not including|do not count|do not include|apart from)`
	keeping = `(?:but |and |please )?(?:include|including|incl(?: ,)?)`
	some    = `(?:the |any |all )?`
	state   = `([^ ,]+)(?: ([^ ,]+))?` // a word for a state, and perhaps the rows that are in it
	nothing = `(?:none|zero|zeros|zeroes|0s|0|empty)`
)

func newForm(pattern string, read func(*link.Links, []question.Span) func(*beam, *grammar.Query) bool) form {
	return form{wording: regexp.MustCompile(" " + pattern + " "), read: read}
}

var forms = []form{
	newForm(`, ((?:[^ ,]+ ){1,2}(?:wants|needs) to know) (?:how|what|which|who|when|where)`, always(noChange)),

	newForm(`(`+skipping+` `+some+state+`(?: entirely| throughout)?) ,`, readExclusion),
	newForm(`(leave `+some+state+` out(?: of it)?) ,`, readExclusion),
	newForm(`, (`+state+` (?:are )?(?:excluded|left out|do not count)) ,`, readExclusion),
	newForm(`, ((?:but )?(?:not|no|non) `+some+state+`(?: only)?) ,`, readExclusion),
	newForm(`, (`+state+` out) ,`, readExclusion),
	newForm(`(non ([^ ,]+)) ([^ ,]+)`, readNonDeleted),

	newForm(`, (`+keeping+` `+some+state+`(?: too)?) ,`, readInclusion),
	newForm(`, (`+state+` (?:included|too|or not|as well)) ,`, readInclusion),
	newForm(`, ((?:of |in )?(?:any|whatever|regardless of|no matter) (?:the |their |its )?([^ ,]+)(?: now)?) ,`,
		readAnyValue),

	newForm(`, ((?:in |on |as )?(?:one|a single) (?:row|line)(?: please)?) ,`, always(inOneRow)),

	newForm(`(,? ?(?:`+keeping+`|even)(?: [^ ,]+){0,5} `+nothing+`) ,`, always(keepEmptyGroups)),
	newForm(`(,? ?(?:`+keeping+`|even)(?: [^ ,]+){1,3} (?:with|have|has|had) no [^ ,]+) ,`, always(keepEmptyGroups)),
	newForm(`, ((?:with |show )?`+nothing+` (?:if|where|when|for|too|included)(?: [^ ,]+){0,4}) ,`,
		always(keepEmptyGroups)),
}

func always(
	apply func(*beam, *grammar.Query) bool,
) func(*link.Links, []question.Span) func(*beam, *grammar.Query) bool {
	return func(*link.Links, []question.Span) func(*beam, *grammar.Query) bool { return apply }
}

// liftAsides returns the question without its asides, linked anew, and those.
func liftAsides(l *link.Links) (*link.Links, []aside) {
	var asides []aside
	for preface, found := l.Preface(); found; preface, found = l.Preface() {
		asides = append(asides, aside{text: l.Source(preface), apply: noChange, isPreface: true})
		l = l.Index.Link(l.Without(preface))
	}
	for _, f := range forms {
		for {
			rest, found, ok := f.lift(l)
			if !ok {
				break
			}
			l = l.Index.Link(rest)
			asides = append(asides, found)
		}
	}
	return l, asides
}

func (f form) lift(l *link.Links) (*question.Question, aside, bool) {
	text, starts := clauseText(l.Tokens)
	spanOf := func(from, to int) question.Span {
		first, _ := slices.BinarySearch(starts, from)
		end, _ := slices.BinarySearch(starts, to)
		return question.Span{First: first, Last: end - 1}
	}
	for from := 0; from < len(text); {
		at := f.wording.FindStringSubmatchIndex(text[from:])
		if at == nil {
			break
		}
		var groups []question.Span
		for i := 2; i < len(at) && at[i] >= 0; i += 2 {
			groups = append(groups, spanOf(from+at[i], from+at[i+1]))
		}
		from += at[0] + 1
		lifted := groups[0]
		rest := l.Without(lifted)
		apply := f.read(l, groups[1:])
		if apply == nil || len(rest.Tokens) == 0 {
			continue
		}
		found := aside{text: strings.TrimLeft(l.Source(lifted), ",.;( "), apply: apply}
		return rest, found, true
	}
	return nil, aside{}, false
}

// clauseText spells tokens for the patterns of forms, and gives the offset at which each starts.
func clauseText(tokens []question.Token) (text string, starts []int) {
	text = " , "
	for _, token := range tokens {
		starts = append(starts, len(text))
		switch {
		case token.PartsClauses():
			text += ", "
		case token.Kind == question.Quoted || strings.Contains(token.Word, " "):
			text += "_ "
		default:
			text += token.Word + " "
		}
	}
	return text + ", ", starts
}

// statesNamed returns the flags, and the dates that may be missing, that a token names. Flags come first.
func statesNamed(l *link.Links, token int) []schema.Ref {
	var flags, dates []schema.Ref
	for _, r := range l.Linked(token, link.IsName) {
		switch {
		case r.Column < 0:
		case l.Index.Column(r).Class == schema.Flag:
			flags = append(flags, r)
		case l.Index.Column(r).Class.IsDate() && l.Index.Column(r).Nullable:
			dates = append(dates, r)
		}
	}
	return append(flags, dates...)
}

// narrowToRows keeps the columns of the table that the word after a state names. Any other word leaves none.
func narrowToRows(l *link.Links, columns []schema.Ref, groups []question.Span) []schema.Ref {
	if len(groups) < 2 || slices.Contains([]string{"ones", "rows", "records"}, l.Tokens[groups[1].First].Word) {
		return columns
	}
	strength := func(r schema.Ref) link.Strength { return l.Strength(groups[1].First, wholeTable(r.Table)) }
	best := link.Similar
	for _, r := range columns {
		best = max(best, strength(r))
	}
	return slices.DeleteFunc(columns, func(r schema.Ref) bool { return strength(r) < best })
}

func readExclusion(l *link.Links, groups []question.Span) func(*beam, *grammar.Query) bool {
	token := groups[0].First
	columns := narrowToRows(l, statesNamed(l, token), groups)
	if len(columns) == 0 {
		return nil
	}
	op := grammar.IsFalse
	if l.Negates(token) { // "skip the inactive ones"
		op = grammar.IsTrue
	}
	return func(b *beam, q *grammar.Query) bool { return b.filterByState(q, columns, op) }
}

// readNonDeleted takes "non-deleted" out of a noun phrase. Other states there may be one side of a comparison.
func readNonDeleted(l *link.Links, groups []question.Span) func(*beam, *grammar.Query) bool {
	isDeletion := func(r schema.Ref) bool { return l.Index.Column(r).Deletion }
	if !slices.ContainsFunc(statesNamed(l, groups[0].First), isDeletion) {
		return nil
	}
	return readExclusion(l, groups)
}

// filterByState tests the first of the columns whose table a query reads, in the block that reads it.
func (b *beam) filterByState(q *grammar.Query, columns []schema.Ref, op grammar.Symbol) bool {
	if q.Next != nil {
		return false
	}
	test := func(r schema.Ref) *grammar.Expr { return &grammar.Expr{Op: op, Args: []*grammar.Expr{columnAt(r)}} }
	for _, block := range blocksOf(q) {
		for _, t := range block.Reads() {
			if i := slices.IndexFunc(columns, func(r schema.Ref) bool { return r.Table == t }); i >= 0 {
				block.Filter(test(columns[i]))
				return true
			}
		}
	}
	// The table may lie on the path between those that are named.
	for _, step := range b.links.Index.Connect(q.Reads(), nil) {
		if i := slices.IndexFunc(columns, func(r schema.Ref) bool { return r.Table == step.Table }); i >= 0 {
			q.Filter(test(columns[i]))
			return true
		}
	}
	return false
}

// readInclusion reads "including the archived ones", which only asks that nothing be left out.
func readInclusion(l *link.Links, groups []question.Span) func(*beam, *grammar.Query) bool {
	token := groups[0].First
	columns := statesNamed(l, token)
	for _, r := range l.Linked(token, link.IsValue) {
		if l.Strength(token, r) == link.IsValue {
			columns = append(columns, r)
		}
	}
	// "the name, email included" asks for a column.
	if len(columns) == 0 || l.Strongest(token) == link.IsName && statesNamed(l, token) == nil {
		return nil
	}
	return leavesAlone(narrowToRows(l, columns, groups))
}

func readAnyValue(l *link.Links, groups []question.Span) func(*beam, *grammar.Query) bool {
	return leavesAlone(l.Linked(groups[0].First, link.IsName))
}

// leavesAlone is met by a query that tests none of the columns.
func leavesAlone(columns []schema.Ref) func(*beam, *grammar.Query) bool {
	if len(columns) == 0 {
		return nil
	}
	return func(_ *beam, q *grammar.Query) bool {
		return !slices.ContainsFunc(columns, func(r schema.Ref) bool { return tests(q, r) })
	}
}

func noChange(*beam, *grammar.Query) bool { return true }

// inOneRow puts the counts of bands side by side.
func inOneRow(_ *beam, q *grammar.Query) bool {
	counts := find(q, func(e *grammar.Expr) bool { return e.Op == grammar.Count && e.Args[0].Op == grammar.Table })
	if len(q.Group) != 1 || q.Group[0].Op != grammar.Band || len(counts) == 0 {
		return q.Group == nil
	}
	q.Select = nil
	for _, band := range q.Group[0].Args[0].Args {
		q.Select = append(q.Select, node(grammar.Count, node(grammar.When, band, counts[0].Args[0])))
	}
	q.Group, q.Order = nil, nil
	return true
}

func keepEmptyGroups(_ *beam, q *grammar.Query) bool {
	q.KeepEmpty = true
	return q.Group != nil && q.Next == nil
}
