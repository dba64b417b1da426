package link

import (
	"slices"
	"strings"

	"sqlgloss/model/words"
	"sqlgloss/nl2sql/question"
	"sqlgloss/nl2sql/schema"
)

// Match is how closely a text gives a stored value.
type Match uint8

// The matches, from none to the closest.
const (
	NoMatch   Match = iota
	Meaning         // a word of nearly the same meaning
	Shortened       // "F" for female, "NY" for New York
	Part            // some of the value's words
	Misspelt
	Inflected // a plural, or a country for its people
	Folded    // but for case, accents and punctuation
	Verbatim
)

const sameMeaningCosine = 0.62

// Phrase is a text that is to be compared with many values.
type Phrase struct {
	text, folded, stem, initials string
	fields, places               []string
	vector                       int32
}

// NewPhrase prepares text.
func NewPhrase(text string) Phrase {
	p := Phrase{text: text, fields: question.Fields(text)}
	p.folded = strings.Join(p.fields, "")
	p.stem, p.places, p.vector = stem(p.folded), placeNames(p.folded), vectorOf(p.folded)
	for _, field := range p.fields {
		if field != "of" && field != "and" && field != "the" {
			p.initials += field[:1]
		}
	}
	return p
}

// Match compares the phrase with a value. The rank orders equal matches.
func (p Phrase) Match(value Phrase) (m Match, rank float32) {
	switch {
	case p.text == value.text:
		return Verbatim, 0
	case p.folded == "" || value.folded == "":
		return NoMatch, 0
	case strings.EqualFold(p.text, value.text):
		return Folded, 1
	case p.folded == value.folded:
		return Folded, 0
	case p.stem == value.stem || slices.Contains(p.places, value.folded):
		return Inflected, 0
	case isDerived(p.stem, p.vector, value.stem, value.vector):
		return Inflected, -1
	case isRare(p.vector) && isTypo(p.folded, value.folded):
		return Misspelt, 0
	case len(p.folded) > 2 && containsRun(value.fields, p.fields):
		return Part, -float32(len(value.folded))
	case strings.ContainsAny(p.folded+value.folded, "0123456789"):
		return NoMatch, 0
	case p.initials == value.folded, len(p.folded) > 1 && p.folded == value.initials:
		return Shortened, 1
	case len(value.folded) > 1 && len(value.folded) <= 4 && strings.HasPrefix(p.folded, value.folded):
		return Shortened, 0
	case p.vector != 0 && value.vector != 0 && (p.places == nil || value.places == nil):
		if cosine := words.Similarity(p.vector, value.vector); cosine >= sameMeaningCosine {
			return Meaning, cosine
		}
	}
	return NoMatch, 0
}

// isDerived reports whether two words have one root, by their stems and their meaning: "wooden" and "wood".
func isDerived(a string, aVector int32, b string, bVector int32) bool {
	const leastRoot = 4
	if len(a) > len(b) {
		a, b = b, a
	}
	suffix, hasRoot := strings.CutPrefix(b, a)
	return hasRoot && len(a) >= leastRoot && derivingSuffixes[suffix] && aVector != 0 && bVector != 0 &&
		words.Similarity(aVector, bVector) >= relatedCosine
}

var derivingSuffixes = set("en ion ation lation ment ement al ur ful fully")

func containsRun(fields, run []string) bool {
	for i := 0; i+len(run) <= len(fields); i++ {
		if slices.Equal(fields[i:i+len(run)], run) {
			return true
		}
	}
	return false
}

// storedValues returns the known values of a column, ready to be compared.
func (l *Links) storedValues(r schema.Ref) []Phrase {
	sample := l.Index.phrases[l.Index.elementOf(r)]()
	if l.found[r] == nil {
		return sample
	}
	return append(newPhrases(l.found[r]), sample...)
}

func newPhrases(values []string) []Phrase {
	var phrases []Phrase
	for _, value := range values {
		if len(value) <= 2*maxValueBytes {
			phrases = append(phrases, NewPhrase(value))
		}
	}
	return phrases
}

// KnowsAllValues reports whether a value that Resolve does not find is surely not in the column.
func (l *Links) KnowsAllValues(r schema.Ref) bool {
	column := l.Index.Column(r)
	return column.Complete && len(column.Values) > 0
}

// Resolve returns the stored spelling of what a span says of a column. If no
// known value is close enough, it returns the span's own text and NoMatch.
func (l *Links) Resolve(s question.Span, r schema.Ref) (string, Match) {
	// Tokens leave out the signs that tell "O-" from "O+", and "C#" from "C".
	rest := l.Text[l.Tokens[s.Last].End:]
	if signs := rest[:len(rest)-len(strings.TrimLeft(rest, "+-#"))]; signs != "" {
		signed := l.Source(s) + signs
		value, _ := l.ResolveText(signed, r)
		if strings.EqualFold(value, signed) && slices.Contains(l.Index.Column(r).Values, value) {
			return value, Folded
		}
	}
	value, m := l.ResolveText(l.Source(s), r)
	if m == Meaning && l.Tokens[s.First].Kind == question.Quoted {
		return l.Source(s), NoMatch
	}
	return value, m
}

// ResolveText is Resolve for any text.
func (l *Links) ResolveText(text string, r schema.Ref) (string, Match) {
	column, phrase := l.Index.Column(r), NewPhrase(text)
	best, bestMatch, bestRank, parts := text, NoMatch, float32(0), 0
	for _, value := range l.storedValues(r) {
		m, rank := phrase.Match(value)
		if m == Part {
			parts++
		}
		if m > bestMatch || m == bestMatch && m != NoMatch && rank > bestRank {
			best, bestMatch, bestRank = value.text, m, rank
		}
	}
	// A loose match is only safe among a few values that are all known, and for
	// words in lower case: "Paris" must not turn into its neighbour "London".
	few := column.Complete && len(column.Values) <= 30
	isName := phrase.places != nil || text != strings.ToLower(text) || l.Index.values[phrase.folded] != nil
	switch {
	case bestMatch == Part && (parts > 1 || !column.Complete),
		bestMatch == Shortened && !column.Complete,
		bestMatch == Meaning && (!few || isName || phrase.hasRival(best, bestRank, l.storedValues(r))):
		return text, NoMatch
	}
	return best, bestMatch
}

// hasRival reports whether another value is nearly as close in meaning as the closest. The values of one column are
// of one sort, and so all near each other: by its vector, "iphone" is no nearer to "ios" than to "android".
func (p Phrase) hasRival(closest string, cosine float32, values []Phrase) bool {
	const leastLead = 0.1
	return slices.ContainsFunc(values, func(value Phrase) bool {
		return value.text != closest && value.vector != 0 && words.Similarity(p.vector, value.vector) > cosine-leastLead
	})
}

// IsPartOfValue reports whether a span's words stand within some stored value of the column.
func (l *Links) IsPartOfValue(s question.Span, r schema.Ref) bool {
	phrase := NewPhrase(l.Source(s))
	return len(phrase.folded) > 2 && slices.ContainsFunc(l.storedValues(r), func(value Phrase) bool {
		return containsRun(value.fields, phrase.fields)
	})
}

// Fragment returns the text to search a column for, and whether a known value
// holds it. That is the span's own, unless only its singular is found.
func (l *Links) Fragment(s question.Span, r schema.Ref) (string, bool) {
	text := l.Source(s)
	forms := []string{text}
	if l.Tokens[s.First].Kind != question.Quoted {
		forms = append(forms, schema.Singular(text))
	}
	for _, form := range forms {
		lower := strings.ToLower(form)
		holds := func(value string) bool { return strings.Contains(strings.ToLower(value), lower) }
		if slices.ContainsFunc(l.Index.Column(r).Values, holds) {
			return form, true
		}
	}
	return text, false
}
