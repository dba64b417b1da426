package engine

import (
	"regexp"
	"slices"
	"strings"

	"sqlgloss/nl2sql/grammar"
	"sqlgloss/nl2sql/link"
	"sqlgloss/nl2sql/question"
)

// A cue is wording that calls for one of some symbols. It is evidence for the
// ranking, weighed like any other, and never writes a query.
type cue struct {
	wording *regexp.Regexp
	symbols []grammar.Symbol
	needed  bool // the first symbol is rarely right without the wording
}

func newCue(wording string, needed bool, symbols ...grammar.Symbol) cue {
	return cue{regexp.MustCompile(`\b(?:` + wording + `)\b`), symbols, needed}
}

var cues = []cue{
	newCue(`average|avg|mean|typical|typically`, true,
		grammar.Avg, grammar.Divide, grammar.Moving, grammar.PeerAvg, grammar.Median),
	newCue(`how many|count|number of`, false, grammar.Count, grammar.Sum, grammar.Subtract,
		grammar.DaysBetween, grammar.YearsBetween, grammar.MonthsBetween, grammar.HoursBetween, grammar.MinutesBetween),
	newCue(`sum|total|altogether|combined`, false, grammar.Sum, grammar.Count, grammar.Add, grammar.Multiply),
	newCue(`distinct|unique|different|duplicates`, false, grammar.Distinct, grammar.Group, grammar.Union,
		grammar.Intersect, grammar.Except),
	newCue(`percent|percentage|share of|proportion|fraction`, false, grammar.Growth, grammar.Rise,
		grammar.Share, grammar.Percent, grammar.OfTotal,
		grammar.Divide, grammar.Multiply),
	newCue(`difference|minus|gap`, false, grammar.Change, grammar.Growth, grammar.Rise,
		grammar.Subtract, grammar.DaysBetween, grammar.YearsBetween,
		grammar.MonthsBetween),
	newCue(`divided|ratio`, false, grammar.Divide, grammar.Percent),
	newCue(`median|middle`, true, grammar.Median),
	newCue(`running|cumulative\w*|accumulated|so far|builds? up|adds? up`, true, grammar.Running, grammar.Select),
	newCue(`multiplied`, false, grammar.Multiply),
	newCue(`contain|contains|containing|substring|mentions|mentioning`, false, grammar.Contains, grammar.Equal),
	newCue(`(?:start|begin)\w* with`, false, grammar.StartsWith),
	newCue(`end\w* (?:with|in)`, false, grammar.EndsWith, grammar.Equal),
	newCue(`sort|sorted|ordered by|in order|order of|ascending|descending|alphabetical|alphabetically`, false,
		grammar.Order),
	newCue(`max|maximum|min|minimum|[a-z]{3,}est|(?:the|our) (?:most|least)`, false, grammar.Limit, grammar.Max,
		grammar.Min),
	newCue(`round|rounded|decimal|decimals|dp|digits|places`, true, grammar.Round),
	newCue(`both|and|also|but|as well|shared|common`, true, grammar.Intersect, grammar.Select),
	newCue(`both`, false, grammar.Intersect, grammar.And),
	newCue(`between`, false, grammar.Rise,
		grammar.Between, grammar.Subtract, grammar.And, grammar.Equal,
		grammar.DaysBetween, grammar.YearsBetween, grammar.MonthsBetween, grammar.HoursBetween, grammar.MinutesBetween),
	newCue(`or`, true, grammar.Or, grammar.Also, grammar.Union, grammar.LessEqual, grammar.GreaterEqual, grammar.Between),
	newCue(`(?:how many|number of|count|total|sum|average|avg|max|maximum|min|minimum) .*\b(?:each|per)`, false,
		grammar.Group, grammar.Divide),
	newCue(`in (?:seconds|minutes|hours|kb|mb|kilobytes|megabytes)`, false, grammar.Divide, grammar.Multiply,
		grammar.HoursBetween, grammar.MinutesBetween),
	newCue(`(?:by|per|each|every) year|yearly`, false, grammar.Year),
	newCue(`(?:by|per|each|every) month|monthly`, false, grammar.Month, grammar.MonthOfYear),
	newCue(`month of (?:the )?year|number of the month|calendar month`, false, grammar.MonthOfYear),
}

// plainWords returns the question without what names a table or a column, or is quoted.
func plainWords(l *link.Links) []string {
	words := make([]string, len(l.Tokens))
	for i, token := range l.Tokens {
		words[i] = token.Word
		if token.Kind == question.Quoted || l.Strongest(i) == link.IsName {
			words[i] = "_"
		}
	}
	return words
}

// coverCues counts the cues that a query does not answer, and the symbols that no cue called for.
func (b *beam) coverCues(c *coverage, q *grammar.Query, u usage) {
	words := plainWords(b.links)
	for i := range words {
		if u.inValue[i] && !u.ofOperator[i] && b.links.Tokens[i].Kind == question.Word {
			words[i] = "_"
		}
	}
	text, actions := strings.Join(words, " "), q.Actions()
	for _, cue := range cues {
		switch said := cue.wording.MatchString(text); {
		case said && !writes(actions, cue.symbols...):
			c.features["missed cues"]++
		case !said && cue.needed && !uses(q, grammar.Band) && writes(actions, cue.symbols[0]):
			c.features["unprompted operations"]++
		}
	}
	c.features["contradicted comparisons"] = float64(len(b.comparisonsContradicted(q)))
}

func writes(actions []grammar.Action, symbols ...grammar.Symbol) bool {
	return slices.ContainsFunc(actions, func(a grammar.Action) bool { return slices.Contains(symbols, a.Symbol) })
}

// comparators are the words around a number or a date that fix its comparison, the most specific first.
var comparators = []struct {
	wording *regexp.Regexp // over the words before the value, a "#" for it, and the words after
	op      grammar.Symbol
}{
	{
		regexp.MustCompile(`(?:at least|(?:no|not) (?:less|fewer) than|on or after|since|` +
			`(?:more|greater) than or equal to|>=) #|` +
			`# (?:\w+ )?(?:or|and) (?:more|above|higher|greater|later|over)\b|# \+`),
		grammar.GreaterEqual,
	},
	{
		regexp.MustCompile(`(?:at most|(?:no|not) more than|on or before|up to|less than or equal to|<=) #|` +
			`# (?:\w+ )?(?:or|and) (?:less|fewer|below|lower|earlier|under)\b`),
		grammar.LessEqual,
	},
	{regexp.MustCompile(`\b(?:no|not|never|older|younger|ago)\b`), grammar.End},
	{
		regexp.MustCompile(`(?:(?:more|greater|higher|larger|bigger|longer|later) than|above|after|exceeding|exceeds|>) #|` +
			`(?:above|over) _ #`),
		grammar.Greater,
	},
	{
		regexp.MustCompile(`(?:(?:less|fewer|lower|smaller|shorter|earlier|cheaper) than|below|before|under|<) #|` +
			`(?:below|under) _ #`),
		grammar.Less,
	},
}

// comparisonsContradicted returns the values that are compared otherwise than the words around them say.
func (b *beam) comparisonsContradicted(q *grammar.Query) (contradicted []question.Span) {
	words := plainWords(b.links)
	q.WalkAll(func(e *grammar.Expr) {
		if e.Op < grammar.Equal || e.Op > grammar.GreaterEqual || e.Args[1].Op != grammar.Value {
			return
		}
		span := e.Args[1].Span
		if b.links.Tokens[span.First].Kind == question.Word {
			return
		}
		before := words[max(span.First-6, 0):span.First]
		after := words[span.Last+1 : min(span.Last+4, len(words))]
		if next := span.Last + 3; next < len(words) && b.links.Tokens[next].Number != "" { // "under 1 or over 9"
			after = nil
		}
		around := strings.Join(slices.Concat(before, []string{"#"}, after), " ")
		for _, c := range comparators {
			if c.wording.MatchString(around) {
				if c.op != grammar.End && c.op != e.Op {
					contradicted = append(contradicted, span)
				}
				return
			}
		}
	})
	return contradicted
}
