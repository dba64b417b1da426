// Package question splits an English question into tokens. A quoted text, a
// number and a date phrase are one token each, with their typed value, so that
// the model points at a value and never has to spell one.
package question

import (
	"math/big"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// Kind is the sort of a token. The numbers are model features: append only.
type Kind uint8

// The kinds of token.
const (
	Word Kind = iota
	Number
	Year // a whole number that could be a year
	Ordinal
	Date
	Quoted
	Mark // punctuation or an operator

	NumKinds = int(Mark) + 1
)

// Token is one unit of a question.
type Token struct {
	Kind       Kind
	Start, End int     // byte offsets; those of a quoted text exclude the quotes
	Word       string  // the text in lower case
	Number     string  // the value in decimal, if the token is a number
	Percent    bool    // the number is followed by a percent sign
	Period     *Period // set if the token can name a time
}

// Question is a text with its tokens.
type Question struct {
	Text   string
	Tokens []Token
}

// Span is a run of tokens, both ends included.
type Span struct{ First, Last int }

// Source returns the text that s covers, as it was typed.
func (q *Question) Source(s Span) string {
	return q.Text[q.Tokens[s.First].Start:q.Tokens[s.Last].End]
}

// PartsClauses reports whether a token is a mark that ends a clause, or opens one.
func (t Token) PartsClauses() bool { return t.Kind == Mark && strings.Contains(",;:.?()", t.Word) }

// Sentences returns, for each token, the sentence that it is part of.
func (q *Question) Sentences() []Span {
	var sentences []Span
	for i, t := range q.Tokens {
		if i == len(q.Tokens)-1 || t.Kind == Mark && strings.Contains(".?", t.Word) {
			sentence := Span{First: len(sentences), Last: i}
			sentences = append(sentences, slices.Repeat([]Span{sentence}, i+1-sentence.First)...)
		}
	}
	return sentences
}

// Without returns the question less some tokens.
func (q *Question) Without(s Span) *Question {
	rest := slices.Clone(q.Tokens)
	rest = slices.Delete(rest, s.First, s.Last+1)
	// The marks that stood around them go too.
	for s.First > 0 && rest[s.First-1].PartsClauses() && (s.First == len(rest) || rest[s.First].PartsClauses()) {
		s.First--
		rest = slices.Delete(rest, s.First, s.First+1)
	}
	for len(rest) > 1 && rest[len(rest)-1].PartsClauses() {
		rest = rest[:len(rest)-1]
	}
	return &Question{q.Text, rest}
}

var (
	numeral = regexp.MustCompile(`^-?(?:\d{1,3}(?:,\d{3})+|\d+|\B)(?:\.\d+)?`)
	// Addresses, times and numeric dates hold punctuation and are still one token.
	compound = regexp.MustCompile(`^(?:[\w.+-]+@[\w-]+(?:\.[\w-]+)+|https?://\S*[\w/]|` +
		`\d{1,3}(?:\.\d{1,3}){3}(?:/\d\d?)?\b|` +
		`\d{4}[-/]\d\d?[-/]\d\d?(?:[ T]\d\d?:\d\d(?::\d\d)?)?|\d\d?/\d\d?/\d{4}|\d{4}-(?:0\d|1[0-2])\b|` +
		`\d\d?:\d\d(?::\d\d)?)`)
	percentile = regexp.MustCompile(`^[pP](?:10|25|50|75|90|95|99)\b`)
	operator   = regexp.MustCompile(`^(?:[<>!]=|<>|[<>=,;:.?%*/+()&])`)
)

var closingQuotes = map[rune]string{'"': `"”`, '“': `”"`, '”': `”`, '\'': `'’`, '‘': `’'`, '`': "`'"}

// Parse tokenises text. Time is linear in its length, but for unclosed quotes.
func Parse(text string) *Question {
	q := &Question{Text: text}
	for at := 0; at < len(text); {
		at = q.scan(at)
	}
	for n := len(q.Tokens); n > 0 && q.Tokens[n-1].Kind == Mark && strings.Contains(".?;", q.Tokens[n-1].Word); n-- {
		q.Tokens = q.Tokens[:n-1]
	}
	q.readNumberWords()
	q.readPeriods()
	return q
}

func (q *Question) add(kind Kind, start, end int) *Token {
	q.Tokens = append(q.Tokens, Token{Kind: kind, Start: start, End: end, Word: strings.ToLower(q.Text[start:end])})
	return &q.Tokens[len(q.Tokens)-1]
}

// scan reads what starts at the offset, and returns the offset after it.
func (q *Question) scan(at int) int {
	rest := q.Text[at:]
	r, size := utf8.DecodeRuneInString(rest)
	before, _ := utf8.DecodeLastRuneInString(q.Text[:at])
	if unicode.IsSpace(r) {
		return at + size
	}
	if closers, ok := closingQuotes[r]; ok {
		if !inWord(before) {
			if end, ok := q.scanQuoted(at+size, closers); ok {
				return end
			}
		}
		if n := wordLength(rest[size:]); strings.EqualFold(rest[size:size+n], "s") {
			q.add(Mark, at, at+size+n).Word = "'s"
			return at + size + n
		}
		return at + size
	}
	if m := compound.FindString(rest); m != "" && inWord(r) {
		q.add(Word, at, at+len(m))
		return at + len(m)
	}
	if m := numeral.FindString(rest); m != "" && m != "-" && (unicode.IsDigit(r) || !inWord(before)) {
		if end, ok := q.scanNumber(at, m); ok {
			return end
		}
	}
	if percentile.MatchString(rest) { // its number is a token of its own
		q.add(Word, at, at+1)
		return at + 1
	}
	if n := wordLength(rest); n > 0 {
		return q.scanWord(at, at+n)
	}
	if m := operator.FindString(rest); m != "" {
		q.add(Mark, at, at+len(m))
		return at + len(m)
	}
	return at + size
}

func (q *Question) scanWord(start, end int) int {
	rest := q.Text[end:]
	for _, suffix := range []string{"'t", "’t"} {
		if strings.HasPrefix(rest, suffix) && wordLength(rest[len(suffix):]) == 0 && q.Text[end-1] == 'n' {
			q.add(Word, start, end-1)
			q.add(Word, end-1, end+len(suffix)).Word = "not"
			return end + len(suffix)
		}
	}
	q.add(Word, start, end)
	return end
}

func (q *Question) scanQuoted(start int, closers string) (next int, ok bool) {
	for i, r := range q.Text[start:] {
		next = start + i + utf8.RuneLen(r)
		if !strings.ContainsRune(closers, r) || wordLength(q.Text[next:]) > 0 {
			continue
		}
		inner := q.Text[start : start+i]
		trimmed := strings.TrimSpace(inner)
		if trimmed == "" {
			return 0, false
		}
		start += strings.Index(inner, trimmed)
		token := q.add(Quoted, start, start+len(trimmed))
		if numeral.FindString(trimmed) == trimmed && trimmed != "-" {
			token.Number = strings.ReplaceAll(trimmed, ",", "")
		}
		return next, true
	}
	return 0, false
}

var magnitudes = map[string]int64{
	"k": 1e3, "hundred": 100, "thousand": 1e3, "million": 1e6, "millions": 1e6, "billion": 1e9, "bn": 1e9,
}

func (q *Question) scanNumber(start int, digits string) (next int, ok bool) {
	end := start + len(digits)
	value := strings.ReplaceAll(digits, ",", "")
	suffix := q.Text[end : end+wordLength(q.Text[end:])]
	switch lower := strings.ToLower(suffix); {
	case suffix == "":
		token := q.add(Number, start, end)
		token.Number, token.Percent = value, strings.HasPrefix(strings.TrimLeft(q.Text[end:], " "), "%")
		if year, err := strconv.Atoi(digits); err == nil && year >= 1700 && year <= 2100 {
			token.Kind, token.Period = Year, calendar(year, 1, 1, Years)
		}
	case lower == "st" || lower == "nd" || lower == "rd" || lower == "th":
		q.add(Ordinal, start, end+len(suffix)).Number = value
	case magnitudes[lower] != 0:
		q.add(Number, start, end+len(suffix)).Number = multiply(value, magnitudes[lower])
	case suffix == "M":
		q.add(Number, start, end+1).Number = multiply(value, 1e6)
	case strings.Contains(" kg km cm mm mb gb kb ms min mins lb lbs ft mph am pm x ", " "+lower+" "):
		q.add(Number, start, end).Number = value
		return end, true
	default:
		return 0, false
	}
	return end + len(suffix), true
}

func multiply(decimal string, by int64) string {
	value, ok := new(big.Rat).SetString(decimal)
	if !ok {
		return decimal
	}
	value.Mul(value, big.NewRat(by, 1))
	digits, _ := value.FloatPrec()
	return value.FloatString(digits)
}

var numberWords, ordinalWords = func() (numbers, ordinals map[string]int) {
	numbers, ordinals = map[string]int{"once": 1, "twice": 2, "dozen": 12, "hundred": 100}, map[string]int{}
	for i, word := range strings.Fields("zero one two three four five six seven eight nine ten eleven twelve " +
		"thirteen fourteen fifteen sixteen seventeen eighteen nineteen") {
		numbers[word] = i
	}
	for i, word := range strings.Fields("twenty thirty forty fifty sixty seventy eighty ninety") {
		numbers[word] = 20 + 10*i
	}
	for i, word := range strings.Fields("second third fourth fifth sixth seventh eighth ninth tenth") {
		ordinals[word] = 2 + i
	}
	return numbers, ordinals
}()

// readNumberWords gives values to "five", "twenty five" and "2 million".
func (q *Question) readNumberWords() {
	kept := q.Tokens[:0]
	for _, token := range q.Tokens {
		var previous *Token
		if n := len(kept); n > 0 && kept[n-1].Kind == Number && token.Kind == Word {
			previous = &kept[n-1]
		}
		value, isNumber := numberWords[token.Word]
		switch {
		case token.Kind != Word:
		case previous != nil && magnitudes[token.Word] != 0:
			previous.Number, previous.End = multiply(previous.Number, magnitudes[token.Word]), token.End
			continue
		case previous != nil && isNumber && value < 10 && strings.HasSuffix(previous.Word, "ty"):
			previous.Number, previous.End = strconv.Itoa(numberWords[previous.Word]+value), token.End
			continue
		case isNumber:
			token.Kind, token.Number = Number, strconv.Itoa(value)
		case magnitudes[token.Word] != 0 && len(kept) > 0 && kept[len(kept)-1].Word == "a":
			token.Kind, token.Number = Number, strconv.FormatInt(magnitudes[token.Word], 10)
		case ordinalWords[token.Word] != 0:
			token.Kind, token.Number = Ordinal, strconv.Itoa(ordinalWords[token.Word])
		}
		kept = append(kept, token)
	}
	q.Tokens = kept
}

func inWord(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r) }

func wordLength(s string) int {
	if i := strings.IndexFunc(s, func(r rune) bool { return !inWord(r) }); i >= 0 {
		return i
	}
	return len(s)
}

// Fields returns the words of text in lower case, without accents.
func Fields(text string) []string {
	plain := strings.Map(func(r rune) rune {
		if unicode.Is(unicode.Mn, r) {
			return -1
		}
		return unicode.ToLower(r)
	}, norm.NFD.String(text))
	return strings.FieldsFunc(plain, func(r rune) bool { return !inWord(r) })
}

// Fold reduces text to its letters and digits, so that "sci fi" meets "Sci-Fi".
func Fold(text string) string { return strings.Join(Fields(text), "") }
