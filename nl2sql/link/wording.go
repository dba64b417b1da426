package link

import (
	"slices"
	"strings"

	"sqlgloss/nl2sql/lexicon"
	"sqlgloss/nl2sql/question"
	"sqlgloss/nl2sql/schema"
)

// Word vectors set a word beside its opposite, so the model is also told which way a word points.
var (
	lowWords = set(`less least fewer fewest lower lowest low below under beneath smaller smallest min minimum shorter
		shortest cheaper cheapest lighter lightest slower slowest earlier earliest before prior until younger youngest
		bottom worse worst rarest poorest weakest narrowest thinnest nearest closest quietest coldest cleanest
		safest easiest ascending asc increasing < <=`)
	highWords = set(`more most greater greatest higher highest high above over exceed exceeds exceeding beyond larger
		largest bigger biggest max maximum longer longest pricier priciest costlier costliest heavier heaviest faster
		fastest later latest after since newer newest recent recently older oldest elder eldest top better best richest
		strongest widest deepest farthest furthest taller tallest busiest warmest hottest dearest dirtiest
		descending desc decreasing reverse reversed > >=`)
	ageWords      = set("old older oldest elder eldest young younger youngest")
	negatingWords = set(`no not never none nobody nothing without except excluding exclude outside neither nor lack
		lacks lacking missing non cannot != <> dont doesnt didnt havent hasnt arent isnt`)
	// illWords name what is worse the more there is of it.
	illWords = set(`wait waiting delay lateness latency error failure fail defect loss debt complaint accident downtime
		backlog churn damage pollution mortality`)
	illDegrees = map[string]string{"worst": "highest", "worse": "higher", "best": "lowest", "better": "lower"}
	birthWords = set("birth born birthday birthdate")
)

// Lean is -1 for a word such as "below" or "youngest", 1 for its opposite, and else 0.
func (l *Links) Lean(token int) int {
	switch word := l.gradedWord(token); {
	case lowWords[word]:
		return -1
	case highWords[word]:
		return 1
	}
	return 0
}

// gradedWord reads "most cheap" as "cheapest", in the place of its first word, and "worst delay" as the highest.
func (l *Links) gradedWord(token int) string {
	word := l.terms[token].word
	if (word == "most" || word == "more") && token+1 < len(l.terms) {
		superlative := strings.TrimSuffix(l.terms[token+1].word, "e") + "est"
		if lowWords[superlative] || ageWords[superlative] {
			return superlative
		}
	}
	isIll := func(t term) bool { return illWords[schema.Singular(t.word)] }
	const reach = 4
	if illDegrees[word] != "" && slices.ContainsFunc(l.terms[token:min(token+reach, len(l.terms))], isIll) {
		return illDegrees[word]
	}
	return word
}

// Negates reports whether a token negates something, by itself or by its prefix.
func (l *Links) Negates(token int) bool {
	isSoldOut := l.terms[token].word == "out" &&
		(token > 0 && l.terms[token-1].word == "sold" || token+2 < len(l.terms) && l.terms[token+2].word == "stock")
	return l.terms[token].negated || negatingWords[l.terms[token].word] || isSoldOut
}

// IsAboutAge reports whether a token is a word such as "oldest", whose direction turns round on a date.
func (l *Links) IsAboutAge(token int) bool { return ageWords[l.gradedWord(token)] }

// negation reads "unpaid" as the negation of a flag or a date called paid.
func (x *Index) negation(t term) (term, bool) {
	for _, prefix := range []string{"un", "in", "non", "dis"} {
		if rest, ok := strings.CutPrefix(t.word, prefix); ok && len(rest) > 3 && x.states[stem(rest)] {
			t.stem, t.negated = stem(rest), true
			return t, true
		}
	}
	return t, false
}

// AskedUnit returns the unit that a token wants a figure in, as in "total hours" or "in kg".
// It is not that of a number, as in "3 hours", nor a grouping, as in "by hour".
func (l *Links) AskedUnit(token int) (lexicon.Unit, bool) {
	word, before := l.Tokens[token].Word, question.Token{}
	if token > 0 {
		before = l.Tokens[token-1]
	}
	unit, isUnit := lexicon.UnitOf(word)
	isAsked := before.Word == "in" && word != "min" && word != unit.Name || strings.HasSuffix(word, "s")
	return unit, isUnit && isAsked && before.Number == "" && l.Tokens[token].Kind == question.Word
}
