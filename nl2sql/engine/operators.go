package engine

import (
	"slices"
	"strings"

	"sqlgloss/nl2sql/grammar"
	"sqlgloss/nl2sql/link"
	"sqlgloss/nl2sql/question"
	"sqlgloss/nl2sql/schema"
)

const (
	digits      = "0123456789"
	changeWords = `change changed changes growth grow grew grown increase increased decrease decreased rise rose jump
		gain drop dropped fall fell decline delta compared compare comparison against up down`
	seriesWords = changeWords + " previous prior preceding before over next mom yoy qoq absolute"
	bandWords   = `band bands bucket buckets bracket brackets bin bins range ranges tier tiers groups steps intervals
		histogram distribution low medium high small large short long middle`
)

// operatorWords are the words that an operator accounts for, wherever a query has it.
var operatorWords = map[grammar.Symbol]map[string]bool{
	grammar.Median:     set("median middle"),
	grammar.Percentile: set("percentile p"),
	grammar.Running:    set("running cumulative cumulatively accumulated tally builds add adds up over"),
	grammar.Moving:     set("moving rolling trailing smooth smoothed over window"),
	grammar.Change:     set(seriesWords),
	grammar.Growth:     set(seriesWords + " rate"),
	grammar.Rise:       set(changeWords + " rate over"),
	grammar.Subtract:   set("compared against net"),
	grammar.Share:      set("rate portion fraction"),
	grammar.Percent:    set("rate portion fraction"),
	grammar.Band:       set(bandWords),
	grammar.Step:       set(bandWords + " decade decades"),
	grammar.Tally:      set("distribution histogram cohort cohorts sizes"),
	grammar.Month:      set("yyyy mm format"),
}

var (
	keepingWords = set("including include included includes incl even keep keeping also too if where when drop skip leave")
	emptyWords   = set("none no not without zero zeros zeroes 0 0s empty nothing never drop skip leave out")
)

// markOperatorWords counts the words of a query's operators as used, unless they name something in the schema.
func (b *beam) markOperatorWords(q *grammar.Query, u usage) {
	l := b.links
	mark := func(isMeant func(token int) bool) {
		for i := range l.Tokens {
			isName := l.Strongest(i) >= link.IsValue && !l.IsPhrasing(i) && b.wordAt(i) != "rate"
			if isMeant(i) && !isName && !u.inValue[i] {
				u.inValue[i] = true
				u.ofOperator[i] = true
			}
		}
	}
	q.WalkAll(func(e *grammar.Expr) {
		if words := operatorWords[e.Op]; words != nil {
			mark(func(i int) bool { return words[b.wordAt(i)] })
		}
		if e.Op == grammar.Change || e.Op == grammar.Growth {
			mark(b.isPeriodBefore)
		}
	})
	keepsEmpty := slices.ContainsFunc(blocksOf(q), func(block *grammar.Query) bool { return block.KeepEmpty })
	if keepsEmpty {
		mark(func(i int) bool { return emptyWords[b.wordAt(i)] && b.clauseHas(i, keepingWords) })
		mark(func(i int) bool { return l.Tokens[i].Number == "0" })
	}
	isForEach := !keepsEmpty && (q.Group != nil || q.Each != nil) && len(q.Reads()) > 1
	if isForEach { // its join already skips "those with none"
		mark(func(i int) bool { return (b.wordAt(i) == "none" || b.skips(i)) && b.skipsEmptyGroups(i) })
	}
	if uses(q, grammar.Band) { // the asker's names for them
		mark(func(i int) bool {
			return l.Tokens[i].Kind == question.Quoted && !strings.ContainsAny(b.wordAt(i), digits)
		})
	}
	mark(func(i int) bool { // "in two columns", "three bands"
		isLayout := len(q.Select) > 1 && b.clauseHas(i, set("columns")) && (b.wordAt(i-1) == "as" || b.wordAt(i-1) == "in")
		isBands := uses(q, grammar.Band) && operatorWords[grammar.Band][b.wordAt(i+1)]
		return (isLayout || isBands) && len(l.Tokens[i].Number) == 1
	})
	if uses(q, grammar.Tally) { // "how many have 1, 2, 3"
		mark(func(i int) bool {
			isListed := b.wordAt(i-1) == "," || b.wordAt(i+1) == ","
			return isListed && len(l.Tokens[i].Number) == 1 && l.Tokens[i].Number != "0"
		})
	}
}

// clauseHas reports whether one of some words stands in the same clause as a token.
func (b *beam) clauseHas(token int, words map[string]bool) bool {
	tokens := b.links.Tokens
	for _, step := range []int{-1, 1} {
		for i := token; i >= 0 && i < len(tokens) && !tokens[i].PartsClauses(); i += step {
			if words[tokens[i].Word] {
				return true
			}
		}
	}
	return false
}

// before makes a demand hold only where its word is followed by one of some others.
func before(words string, d demand) demand {
	return func(b *beam, r *reading, token int) bool {
		return !slices.Contains(strings.Fields(words), b.wordAt(token+1)) || d(b, r, token)
	}
}

// comparesWithOwn is the demand of "own" in a question about an average.
func (b *beam) comparesWithOwn(r *reading, _ int) bool {
	return !uses(r.query, grammar.Subquery) || !uses(r.query, grammar.Avg)
}

// looksBack is the demand of "the previous month": one period's total cannot meet it.
func (b *beam) looksBack(r *reading, _ int) bool {
	return r.query.Group == nil || uses(r.query, grammar.Change, grammar.Growth, grammar.Rise, grammar.Subtract)
}

var (
	remarkWords   = set("too well not")
	skippingWords = set("ignore ignoring ignored skip skipping omit omitting excluded")
)

// countsOrRemarks is the demand of "count", which is no figure in "count those too" and "they do not count".
func (b *beam) countsOrRemarks(r *reading, token int) bool {
	isLater := slices.ContainsFunc(b.links.Tokens[:token], question.Token.PartsClauses)
	isRemark := isLater && b.wordAt(token+1) != "of" && b.clauseHas(token, remarkWords)
	return isRemark || b.measuresWhatFollows(r, token)
}

// skips reports whether a token leaves rows out without negating: "ignore", "leave out".
func (b *beam) skips(token int) bool {
	isLeft := b.wordAt(token) == "out" && b.clauseHas(token, set("leave leaving left filter"))
	return isLeft || skippingWords[b.wordAt(token)] && b.links.Strongest(token) < link.InName
}

func (b *beam) skipsEmptyGroups(token int) bool {
	return b.clauseHas(token, set("none")) && b.clauseHas(token, set("skip ignore omit leave"))
}

// totalsWhatFollows is the demand of "total". The "total of" rows that are amounts, such as refunds, is no count.
func (b *beam) totalsWhatFollows(r *reading, token int) bool {
	noun, ok := b.nounAfter(token)
	if ok && b.wordAt(token+1) == "of" && b.tableIn(noun) >= 0 && !uses(r.query, grammar.Sum) {
		isAmount := func(c schema.Column) bool { return c.Class == schema.Number && strings.HasSuffix(c.Called(), "amount") }
		if slices.ContainsFunc(b.links.Index.Tables[b.tableIn(noun)].Columns, isAmount) {
			return false
		}
	}
	return b.measuresWhatFollows(r, token)
}

func (b *beam) isPeriodBefore(token int) bool {
	words := strings.Fields(b.wordAt(token))
	return len(words) > 1 && slices.Contains([]string{"previous", "prior", "preceding"}, words[len(words)-2])
}
