package followup

import (
	"regexp"
	"slices"
	"strings"

	"sqlgloss/nl2sql/grammar"
	"sqlgloss/nl2sql/link"
	"sqlgloss/nl2sql/question"
	"sqlgloss/nl2sql/schema"
)

var (
	pronouns       = strings.Fields("them they those these he she him")
	possessives    = strings.Fields("their its his her")
	demonstratives = strings.Fields("those these this that")
	qualifiers     = strings.Fields("who whose which that with without where in from having")
	joiners        = strings.Fields(", . ? ; and who that which whose with by where when if")
	prepositions   = strings.Fields("of for in from at to on by about with")
	auxiliaries    = strings.Fields("is are was were do does did has have had")
	beforeOne      = strings.Fields("the which what each those")
)

// pointer finds the words that stand for the rows of the last question: a pronoun with nothing
// before it to stand for, "the ones", or "those" with their name. c is nil if there is no last question.
func (f *fragment) pointer(c *context) (question.Span, bool) {
	span, found := f.earlyPointer(c)
	if found || c == nil {
		return span, found
	}
	for i := range f.Tokens {
		if f.dangles(i) && !f.hasLaterSubject(i) {
			return at(i), true
		}
	}
	return question.Span{}, false
}

var (
	personal    = strings.Fields("he she him his her")
	subjects    = strings.Fields("it they")
	antecedents = strings.Fields(", ; : ( and or each every per who whose which that with without where if")
)

// hasJoiner reports whether a word before a token opens a clause or a list, of which a pronoun could then speak.
func (s *sentence) hasJoiner(token int) bool {
	first := 1
	if slices.Contains(prepositions, s.wordAt(0)) { // "in which town"
		first = 2
	}
	return token > first && slices.ContainsFunc(s.Tokens[first:token], func(t question.Token) bool {
		return slices.Contains(antecedents, t.Word)
	})
}

// dangles reports a word late in a question that nothing before it can explain: "how many rooms does it have".
func (f *fragment) dangles(i int) bool {
	word, before, isLast := f.wordAt(i), f.wordAt(i-1), i == len(f.Tokens)-1
	isAfterValue := slices.ContainsFunc(f.values(), func(value question.Span) bool {
		return value.First <= i && (word != "ones" || value.First < i-1)
	})
	if f.Tokens[i].Kind != question.Word || i == 0 || isAfterValue {
		return false
	}
	isGoverned := slices.Contains(prepositions, before) || slices.Contains(auxiliaries, before) || before == "among"
	// nouns are the tables that it could stand for. A subject does not stand for the noun that its clause describes.
	nouns := slices.DeleteFunc(indexes(f.Tokens[:i]), func(j int) bool {
		isDescribed := slices.Contains(subjects, word) && singular(f.wordAt(j)) == singular(before)
		return !f.isTable(j) || isDescribed
	})
	hasOneThing := slices.ContainsFunc(nouns, func(j int) bool { return singular(f.wordAt(j)) == f.wordAt(j) })
	switch {
	case isLast && isGoverned && (slices.Contains(demonstratives, word) || before == "among" && word == "them"):
		return !slices.ContainsFunc(f.Tokens[1:i], func(t token) bool { return slices.Contains(qualifiers, t.Word) })
	case f.hasJoiner(i):
		return false
	case word == "it":
		return !f.isDummy(i) && !hasOneThing
	case slices.Contains(personal, word):
		return !hasOneThing && !strings.HasPrefix(f.wordAt(0), "who")
	case word == "they":
		return len(nouns) == 0 && f.Strongest(i-1) >= link.Similar
	case word == "there":
		return isLast && !isGoverned && before != "out" && before != "be" && !hasOneThing && !f.isTable(i-1)
	case word == "each":
		return isLast && isGoverned || slices.Contains(auxiliaries, before) && i+2 == len(f.Tokens) && !f.hasNameAt(i+1)
	case word == "one", word == "ones":
		return isLast && f.wordAt(i-2) == "the" && len(nouns) == 0
	}
	return false
}

var dummy = regexp.MustCompile(`(?i)^it (?:takes?|took|(?:costs?|(?:is |was )?\w+) to \w|(?:to|into|through) \w)`)

// isDummy reports an "it" that stands for nothing: "does it take", "did it cost to build", "made it to".
func (s *sentence) isDummy(it int) bool { return dummy.MatchString(s.from(it)) }

// pointsAtOne reports whether a fragment's pointer stands for one thing.
func (f *fragment) pointsAtOne(c *context) bool {
	pointer, found := f.pointer(c)
	word := f.wordAt(pointer.First)
	return found && (slices.Contains(personal, word) || word == "it" || word == "its" || word == "there")
}

// earlyPointer finds a pointer that comes before any clause.
func (f *fragment) earlyPointer(c *context) (question.Span, bool) {
	var hasNoun, hasTable, hasClause bool
	for i, token := range f.Tokens {
		word, before, next := token.Word, f.wordAt(i-1), f.wordAt(i+1)
		isGoverned := slices.Contains(prepositions, before) || slices.Contains(auxiliaries, before)
		isDemonstrative := slices.Contains(demonstratives, word) && (word != "that" || isGoverned)
		// In "what did they buy" and "the sum paid by them", the sentence's own noun is not meant.
		isOther := c != nil && isGoverned && before != "to" && before != "in"
		isFree := !hasClause && (!hasTable || isOther) && !f.hasLaterSubject(i)
		pair := question.Span{First: i, Last: i + 1}
		switch {
		case token.Kind != question.Word:
		case isDemonstrative && c != nil && f.isCounted(i+1) && c.isCalled(f, i+2):
			return question.Span{First: i, Last: i + 2}, !hasClause
		case isDemonstrative && c != nil && next != "" && (c.isCalled(f, i+1) || word == "these" && f.isTable(i+1)):
			endsText := i+2 == len(f.Tokens) && !f.hasValue()
			isPlain := !hasClause || endsText && (word == "these" || before == "of" && f.wordAt(i-2) == "any")
			isSameAgain := f.repeats(i+1) && (word != "this" || !endsText)
			return pair, isPlain && !f.isDefined(i) && !isSameAgain
		case isDemonstrative && next != "" && (f.Strongest(i+1) >= link.Similar && hasNoun || c == nil):
		case isDemonstrative && next != "" && f.isTable(i+1):
		case isDemonstrative && slices.Contains(qualifiers, next) && (c == nil || hasNoun && f.manner == unsaid):
		case isFree && (next == "ones" || next == "one") && slices.Contains(beforeOne, word) && f.wordAt(i+2) != "of":
			return pair, c != nil && !hasTable && f.wordAt(i+2) != "and" || c != nil && word == "each"
		case isFree && word == "each" && next == "" && !hasClause && before == "for":
			return at(i), c != nil
		case isFree && slices.Contains(possessives, word):
			return at(i), !hasNoun && before != "by" && !strings.Contains(f.text[:token.Start], " and ")
		case isFree && word == "it":
			isDummy := f.isDummy(i) || c == nil && i > 2
			return at(i), !isDummy && (!hasNoun || c != nil && isGoverned && before != "has")
		case isFree && slices.Contains(pronouns, word):
			return at(i), true
		}
		hasClause = hasClause || hasNoun && slices.Contains(joiners, word) && (word != "by" || c == nil) ||
			hasNoun && word == "each" && next != "of" && next != "one"
		hasTable = hasTable || f.isTable(i)
		hasNoun = hasNoun || hasTable || !f.IsPhrasing(i) && token.Kind != question.Mark
	}
	return question.Span{}, false
}

// isCounted reports the number in "those two towns".
func (s *sentence) isCounted(token int) bool {
	return token+1 < len(s.Tokens) && s.Tokens[token].Kind == question.Number
}

// isDefined reports "those orders that are late", which says itself what it is about.
func (f *fragment) isDefined(demonstrative int) bool {
	after := demonstrative + 2
	isPlural := f.wordAt(demonstrative) == "those"
	return isPlural && (slices.Contains(qualifiers, f.wordAt(after)) && f.wordAt(after) != "in" || f.hasValue())
}

// isCalled reports whether a token of a fragment is a name for what the last query reads or shows.
func (c *context) isCalled(f *fragment, token int) bool {
	isShown := slices.ContainsFunc(plainOf(c.query), func(e *grammar.Expr) bool {
		return e.Op == grammar.Column && f.Strength(token, e.Ref) >= link.InName
	})
	isRepeated := f.Tokens[token].Period == nil && !f.IsPhrasing(token) && c.Mentions(f.wordAt(token))
	isDatabase := slices.Contains(strings.Fields(schema.Natural(c.Index.Name)), f.wordAt(token)) // "in this shop"
	return c.reads(f, token) || isShown || isRepeated && !isDatabase
}

var ofThem = regexp.MustCompile(`(?i)\b(which|many|each|all|any)(?: one)? of $`)

// withRows returns the fragment with the name of the last question's rows in the place of its pointer.
func (f *fragment) withRows(pointer question.Span, rows string) string {
	before, after := f.text[:f.Tokens[pointer.First].Start], f.text[f.Tokens[pointer.Last].End:]
	first, last := f.wordAt(pointer.First), f.wordAt(pointer.Last)
	switch {
	case slices.Contains(possessives, first) && after != "":
		return before + "the" + after + " of " + rows
	case first == "which" || first == "what":
		return before + "which " + rows + after
	case first == "there":
		return before + "in " + rows
	case first == "one":
		return before + schema.Singular(rows)
	case first == "each":
		return before + "each " + schema.Singular(rows) + after
	case pointer.First != pointer.Last && last != "one" && last != "ones":
		rows = last
	}
	before = ofThem.ReplaceAllString(before, "$1 ")
	if strings.HasSuffix(strings.ToLower(before), "each ") {
		rows = schema.Singular(rows)
	}
	return before + rows + after
}

// hasLaterSubject reports "for the town they live in, list the pupils…".
func (s *sentence) hasLaterSubject(token int) bool {
	isLater := false
	for i := token; i < len(s.Tokens); i++ {
		if isLater && s.isTable(i) {
			return true
		}
		endsClause := (s.wordAt(i) == "," || s.wordAt(i) == ":") && i > token+1
		if endsClause && asking.MatchString(s.wordAt(i+1)) && !asking.MatchString(s.text) {
			return true
		}
		isLater = isLater || endsClause
	}
	return false
}

// repeats reports whether a token's word has come before.
func (s *sentence) repeats(token int) bool {
	return slices.ContainsFunc(s.Tokens[:token], func(t question.Token) bool {
		return schema.Singular(t.Word) == schema.Singular(s.Tokens[token].Word)
	})
}
