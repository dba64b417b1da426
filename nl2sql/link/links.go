package link

import (
	"slices"
	"strings"
	"unicode"

	"sqlgloss/model/words"
	"sqlgloss/nl2sql/lexicon"
	"sqlgloss/nl2sql/question"
	"sqlgloss/nl2sql/schema"
)

// Strength is how a token refers to a table or a column. Where several apply,
// the highest stands. The numbers are model features.
type Strength uint8

// The strengths.
const (
	Unlinked Strength = iota
	Related           // a word of related meaning
	Typed             // a date, and a column of dates
	InValue           // a word within a stored value
	Similar           // nearly a synonym
	InName            // one word of the name
	IsValue           // a whole stored value
	IsName            // the whole name

	numStrengths = int(IsName) + 1
)

const (
	relatedCosine = 0.42
	similarCosine = 0.58
	maxValueWords = 10
	sameStem      = 2 // above any cosine
)

// Links is a question with what its tokens may refer to.
type Links struct {
	*question.Question
	Index *Index

	terms    []term      // by token, with typing slips corrected
	strength []Strength  // [element*len(Tokens) + token]
	spelt    map[int]int // the schema's short forms that a token spells out: from the term to the token
	found    map[schema.Ref][]string

	strongest, inBaseTables []Strength // by token, once asked for
	linked                  [][]int    // the same: the elements with a link of Similar or above
}

// Size is the number of tables and columns.
func (x *Index) Size() int { return len(x.elements) }

// Link reads a question against the schema.
func (x *Index) Link(q *question.Question) *Links {
	l := &Links{Question: q, Index: x, strength: make([]Strength, len(x.elements)*len(q.Tokens))}
	for _, token := range q.Tokens {
		l.terms = append(l.terms, x.tokenTerm(token))
	}
	if len(q.Tokens) == 0 {
		return l
	}
	l.spellOut()
	l.linkNames()
	l.settleRivals()
	l.settleSiblings()
	l.linkInitials()
	l.linkRoles()
	l.linkValues(x)
	l.linkDerivedValues()
	l.linkDates()
	l.linkUnits()
	return l
}

func (l *Links) row(element int) []Strength {
	return l.strength[element*len(l.Tokens):][:len(l.Tokens)]
}

func (l *Links) raise(element int, s question.Span, to Strength) {
	for i, row := s.First, l.row(element); i <= s.Last; i++ {
		row[i] = max(row[i], to)
	}
}

// Strength returns how a token refers to a column, or to a table if r.Column is -1.
func (l *Links) Strength(token int, r schema.Ref) Strength { return l.row(l.Index.elementOf(r))[token] }

// Best returns the strongest link to a column, or to a table if r.Column is -1.
func (l *Links) Best(r schema.Ref) Strength { return slices.Max(l.row(l.Index.elementOf(r))) }

// Mentions reports whether the question has some form of a word.
func (l *Links) Mentions(word string) bool {
	return !stopWords[word] && slices.ContainsFunc(l.terms, func(said term) bool { return said.stem == stem(word) })
}

// commonWords is how far down the word table a slip may be corrected to a word outside the schema.
const commonWords = 4000

func (x *Index) tokenTerm(token question.Token) term {
	word := question.Fold(token.Word)
	switch {
	case token.Kind == question.Mark:
		return term{word: token.Word, vector: words.Lookup(token.Word), stop: true}
	case token.Kind != question.Word:
		return term{word: word, stem: stem(word)}
	}
	t := newTerm(word)
	if _, named := x.termIDs[word]; named || x.values[word] != nil || x.valueWords[word] != nil {
		return t
	}
	if long, _ := lexicon.Settled(word); long != "" && len(word) > 2 && !strings.Contains(long, " ") {
		return newTerm(long)
	}
	if t, negated := x.negation(t); negated || t.vector != 0 {
		return t
	}
	for _, name := range x.terms {
		if name.stem == t.stem {
			return t
		}
		for _, form := range []string{name.word, name.word + "s", strings.TrimSuffix(name.word, "s")} {
			if isTypo(word, form) {
				return newTerm(form)
			}
		}
	}
	for id := int32(1); id < commonWords && len(word) > 4; id++ {
		if common := words.Word(id); common[0] == word[0] && isTypo(word, common) {
			return newTerm(common)
		}
	}
	return t
}

// closeness gives, for each schema term and each token, their cosine, or sameStem.
func (l *Links) closeness() []float32 {
	n := len(l.terms)
	table := make([]float32, len(l.Index.terms)*n)
	suggested := make([]map[string]bool, n)
	for i, word := range l.terms {
		suggested[i] = hints[word.stem]
	}
	for t, name := range l.Index.terms {
		for i, word := range l.terms {
			switch {
			case word.stem == name.stem && word.stem != "", l.spells(i, t):
				table[t*n+i] = sameStem
			case word.stop || name.stop:
			case suggested[i][name.stem]:
				table[t*n+i] = similarCosine
			case len(name.stem) > 3 && strings.HasPrefix(word.word, name.stem), len(word.stem) > 3 &&
				strings.HasPrefix(name.word, word.stem):
				table[t*n+i] = similarCosine
			case word.vector != 0 && name.vector != 0:
				table[t*n+i] = words.Similarity(word.vector, name.vector)
			}
		}
	}
	return table
}

func (l *Links) linkNames() {
	n, near := len(l.terms), l.closeness()
	for e, element := range l.Index.elements {
		row := l.row(e)
		note := func(terms []int, ceiling Strength) (matched bool) {
			for _, t := range terms {
				for i, cosine := range near[t*n:][:n] {
					s := Unlinked
					switch {
					case cosine == sameStem && !l.terms[i].stop:
						s, matched = InName, true
					case cosine == sameStem:
					case cosine >= similarCosine:
						s, matched = Similar, true
					case cosine >= relatedCosine:
						s = Related
					}
					row[i] = max(row[i], min(s, ceiling))
				}
			}
			return matched
		}
		for _, name := range element.names {
			if note(name, InName) {
				l.linkWholeName(e, name, near)
			}
		}
		note(element.comment, Similar)
	}
}

// linkWholeName finds a name's words side by side, in any order and across
// little words: "date of birth" is the whole of birth_date.
func (l *Links) linkWholeName(element int, name []int, near []float32) {
	n := len(l.terms)
	var joined string
	for _, t := range name {
		joined += l.Index.terms[t].word
	}
	joined = stem(joined)
	for first := range n {
		if l.terms[first].stem == joined && !l.terms[first].stop {
			l.raise(element, question.Span{First: first, Last: first}, IsName)
		}
		if first+1 < n && len(name) == 1 && stem(l.terms[first].word+l.terms[first+1].word) == joined &&
			l.terms[first+1].stem != "" {
			l.raise(element, question.Span{First: first, Last: first + 1}, IsName)
		}
		if l.row(element)[first] < InName {
			continue
		}
		missing := slices.DeleteFunc(slices.Clone(name), func(t int) bool { return littleWords[l.Index.terms[t].word] })
		var matched []int
		for i := first; i < n && i < first+len(name)+3 && len(missing) > 0; i++ {
			if at := slices.IndexFunc(missing, func(t int) bool { return near[t*n+i] == sameStem }); at >= 0 {
				missing, matched = slices.Delete(missing, at, at+1), append(matched, i)
			} else if w := l.terms[i].word; !l.terms[i].stop || w == "and" || w == "," {
				break
			}
		}
		for _, i := range matched {
			if len(missing) == 0 {
				l.row(element)[i] = IsName
			}
		}
	}
}

// Spans calls visit for each run of up to limit tokens that could be a value.
func (l *Links) Spans(limit int, visit func(s question.Span, folded string)) {
	for first, token := range l.Tokens {
		folded := ""
		for last := first; last < min(first+limit, len(l.Tokens)) && token.Kind != question.Mark; last++ {
			if last > first && (token.Kind == question.Quoted || l.Tokens[last].Kind == question.Quoted) {
				break
			}
			folded += question.Fold(l.Text[l.Tokens[last].Start:l.Tokens[last].End])
			if l.Tokens[last].Kind != question.Mark {
				visit(question.Span{First: first, Last: last}, folded)
			}
		}
	}
}

// IsFiller reports whether a span is only little words, and not written as a value.
func (l *Links) IsFiller(s question.Span) bool {
	if text := l.Source(s); s.First > 0 && text != "I" && text == strings.ToUpper(text) {
		return false
	}
	return !slices.ContainsFunc(l.terms[s.First:s.Last+1], func(t term) bool { return !t.stop })
}

// linkValues links the values that an index holds.
func (l *Links) linkValues(x *Index) {
	l.Spans(maxValueWords, func(s question.Span, folded string) {
		if l.IsFiller(s) {
			return
		}
		keys := append([]string{folded}, placeNames(folded)...)
		if l.Tokens[s.Last].Kind == question.Word && len(folded) > 3 {
			keys = append(keys, schema.Singular(folded), schema.Plural(folded))
		}
		if !slices.ContainsFunc(keys, func(key string) bool { return x.values[key] != nil }) && folded != "" &&
			l.mayBeMisspelt(s) {
			for value := range x.values {
				if value[0] == folded[0] && isTypo(folded, value) {
					keys = append(keys, value)
				}
			}
		}
		for _, key := range keys {
			for _, element := range x.values[key] {
				if key != folded && x.values[folded] != nil && !slices.Contains(x.values[folded], element) {
					l.raise(int(element), s, InValue) // another column holds the very words
				} else {
					l.raise(int(element), s, l.valueStrength(s, int(element)))
				}
			}
		}
		if s.First == s.Last {
			for _, element := range x.numbers[l.Tokens[s.First].Number] {
				l.raise(int(element), s, InValue)
			}
			for _, word := range question.Fields(l.Tokens[s.First].Word) {
				for _, element := range x.valueWords[word] {
					l.raise(int(element), s, InValue)
				}
			}
		}
	})
}

// linkDerivedValues links a word that names nothing else to a category of the same root: "rejections" to rejected.
func (l *Links) linkDerivedValues() {
	for i, said := range l.terms {
		if l.Tokens[i].Kind != question.Word || said.vector == 0 || l.IsPhrasing(i) {
			continue
		}
		root := stem(said.word) // said.stem may lack a negating prefix
		var holders []int32
		for _, category := range l.Index.categories {
			if isDerived(root, said.vector, category.stem, category.vector) {
				holders = append(holders, l.Index.values[category.word]...)
			}
		}
		if holders == nil || l.namesAnything(i) {
			continue
		}
		for _, element := range holders {
			l.raise(int(element), question.Span{First: i, Last: i}, IsValue)
		}
	}
}

func (l *Links) namesAnything(token int) bool {
	for e := range l.Index.elements {
		if l.row(e)[token] >= InName {
			return true
		}
	}
	return false
}

// valueStrength discounts an everyday word that happens to be one of very many titles or names.
func (l *Links) valueStrength(s question.Span, element int) Strength {
	const few, many, everyday = 30, 300, 1500
	values, word := len(l.Index.Column(l.Index.elements[element].ref).Values), l.terms[s.First]
	isPlain := s.First == s.Last && l.Tokens[s.First].Kind == question.Word && (s.First == 0 || l.Source(s) == word.word)
	if isPlain && (values > few && phrasing[word.word] || values > many && word.vector != 0 && word.vector < everyday) {
		return Related
	}
	return IsValue
}

// mayBeMisspelt reports whether a short span of words has one that is rare or unknown.
func (l *Links) mayBeMisspelt(s question.Span) bool {
	terms := l.terms[s.First : s.Last+1]
	return len(terms) <= 3 && !terms[0].stop && !terms[len(terms)-1].stop &&
		slices.ContainsFunc(terms, func(t term) bool {
			return len(t.word) > 3 && isRare(t.vector) && !unicode.IsDigit(rune(t.word[0]))
		})
}

func isRare(vector int32) bool { return vector == 0 || vector > 25_000 }

func (l *Links) linkDates() {
	for i, token := range l.Tokens {
		for e := 0; token.Period != nil && e < len(l.Index.elements); e++ {
			if l.Index.isTimely(e) {
				l.raise(e, question.Span{First: i, Last: i}, Typed)
			}
		}
	}
}

// linkUnits ties "hours" to a column that holds seconds.
func (l *Links) linkUnits() {
	for i, token := range l.Tokens {
		said, isUnit := lexicon.UnitOf(token.Word)
		if token.Word == "time" {
			said, isUnit = lexicon.UnitOf("second")
		}
		isUnit = isUnit && token.Word != "min" && token.Kind == question.Word
		for e := 0; isUnit && e < len(l.Index.elements); e++ {
			element := l.Index.elements[e]
			if element.isTable() {
				continue
			}
			if stored, _ := lexicon.UnitOf(l.Index.Column(element.ref).Unit); stored.Kind == said.Kind {
				l.raise(e, question.Span{First: i, Last: i}, Similar)
			}
		}
	}
}

// AddValues links values that were looked up for this question alone.
func (l *Links) AddValues(found map[schema.Ref][]string) {
	l.found = found
	l.strongest, l.inBaseTables, l.linked = nil, nil, nil
	extra := &Index{values: map[string][]int32{}, valueWords: map[string][]int32{}}
	for ref, values := range found {
		extra.addValues(int32(l.Index.elementOf(ref)), values)
	}
	l.linkValues(extra)
}
