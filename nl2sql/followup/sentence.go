package followup

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"sqlgloss/nl2sql/link"
	"sqlgloss/nl2sql/question"
	"sqlgloss/nl2sql/schema"
)

// sentence is a question or a fragment, with its links.
type sentence struct {
	*link.Links
	text string
}

type (
	token = question.Token
	ref   = schema.Ref
)

func singular(word string) string { return schema.Singular(word) }

func read(x *link.Index, text string) *sentence { return &sentence{x.Link(question.Parse(text)), text} }

func at(token int) question.Span { return question.Span{First: token, Last: token} }

// from returns the text from a token on.
func (s *sentence) from(token int) string { return s.text[s.Tokens[token].Start:] }

// wordAt returns a token's word, or nothing outside the sentence.
func (s *sentence) wordAt(token int) string {
	if token < 0 || token >= len(s.Tokens) {
		return ""
	}
	return s.Tokens[token].Word
}

// names reports whether a token names a table.
func (s *sentence) names(token, table int) bool {
	r := wholeTable(table)
	return s.Strength(token, r) == link.IsName || s.IsSynonym(token, r) && s.Strongest(token) < link.InName
}

func (s *sentence) isTable(token int) bool {
	return slices.ContainsFunc(s.Linked(token, link.Similar), func(r schema.Ref) bool {
		return r.Column < 0 && s.names(token, r.Table)
	})
}

// subject returns the first name of a table, with the values and states before it: "active German customers".
func (s *sentence) subject() (question.Span, bool) {
	for i := range s.Tokens {
		if !s.isTable(i) || s.IsPhrasing(i) && s.Strongest(i) != link.IsName {
			continue
		}
		span := at(i)
		for span.First > 0 && !s.IsPhrasing(span.First-1) && s.Tokens[span.First-1].Kind == question.Word {
			span.First--
		}
		return span, true
	}
	return question.Span{}, false
}

// values returns the runs of tokens that are a period, a number, a quoted text or a stored value.
func (s *sentence) values() (spans []question.Span) {
	for i := 0; i < len(s.Tokens); i++ {
		if token := s.Tokens[i]; token.Period != nil || token.Number != "" || token.Kind == question.Quoted {
			spans = append(spans, at(i))
		} else if holders := s.holders(i); holders != nil {
			span, _ := s.ValueAround(at(i), holders[0])
			spans = append(spans, span)
			i = span.Last
		}
	}
	return spans
}

func (s *sentence) holders(token int) (columns []schema.Ref) {
	for _, r := range s.Linked(token, link.IsValue) {
		if s.Strength(token, r) == link.IsValue && !s.isTable(token) {
			columns = append(columns, r)
		}
	}
	return columns
}

func (s *sentence) hasValue() bool { return s.values() != nil }

func (s *sentence) hasState() bool {
	for i := range s.Tokens {
		if slices.ContainsFunc(s.Linked(i, link.IsName), func(r schema.Ref) bool {
			return r.Column >= 0 && (s.Index.Column(r).Class == schema.Flag || s.Index.Column(r).Class.IsDate())
		}) {
			return true
		}
	}
	return false
}

var littleWords = strings.Fields("the a an in for from at on with of during")

// onlyValue returns the sentence's one value, if it has besides only little words.
func (s *sentence) onlyValue() (question.Span, bool) {
	values := s.values()
	if len(values) != 1 {
		return question.Span{}, false
	}
	for i, token := range s.Tokens {
		if (i < values[0].First || i > values[0].Last) && !slices.Contains(littleWords, token.Word) {
			return question.Span{}, false
		}
	}
	return values[0], true
}

func (s *sentence) isOneValue() bool {
	_, found := s.onlyValue()
	return found
}

// onlyName returns the sentence's words after the little ones, if they are few and name no table or column.
func (s *sentence) onlyName() (question.Span, bool) {
	const maxName = 3
	span := question.Span{Last: len(s.Tokens) - 1}
	for slices.Contains(littleWords, s.wordAt(span.First)) {
		span.First++
	}
	for i := span.First; i <= span.Last; i++ {
		if s.Tokens[i].Kind != question.Quoted && (s.IsPhrasing(i) || s.Strongest(i) == link.IsName) {
			return span, false
		}
	}
	return span, span.First <= span.Last && span.Last-span.First < maxName
}

func (s *sentence) isWrittenAsValue(span question.Span) bool {
	first, _ := utf8.DecodeRuneInString(s.Source(span))
	return s.Tokens[span.First].Kind == question.Quoted || unicode.IsUpper(first)
}

// number returns the first token that is one, or -1.
func (s *sentence) number() int {
	return slices.IndexFunc(s.Tokens, func(t token) bool { return t.Number != "" })
}

// connective is the word that makes the sentence a condition on some rows.
func (s *sentence) connective() string {
	if slices.ContainsFunc(s.Linked(0, link.InName), func(r schema.Ref) bool {
		return r.Column >= 0 && s.Strength(0, r) != link.IsValue && s.Index.Column(r).Class != schema.Flag
	}) {
		return "with"
	}
	return "that are"
}

// onlyColumns returns the columns that each of the sentence's words, but for "the", is in the name of.
func (s *sentence) onlyColumns() []schema.Ref {
	last := len(s.Tokens) - 1
	if last < 0 {
		return nil
	}
	return slices.DeleteFunc(s.Linked(last, link.InName), func(r schema.Ref) bool {
		for i, token := range s.Tokens {
			if strength := s.Strength(i, r); token.Word != "the" && strength != link.InName && strength != link.IsName {
				return true
			}
		}
		return r.Column < 0
	})
}

func (s *sentence) hasWholeName(r schema.Ref) bool {
	for i := range s.Tokens {
		if s.Strength(i, r) == link.IsName {
			return true
		}
	}
	return false
}

func (s *sentence) hasName() bool { return slices.ContainsFunc(indexes(s.Tokens), s.hasNameAt) }

func (s *sentence) hasNameAt(token int) bool {
	return s.Strongest(token) >= link.InName && !s.IsPhrasing(token)
}

// weakestLink is how well all of a sentence's words name a table or a column.
func (s *sentence) weakestLink(r schema.Ref) link.Strength {
	if len(s.Tokens) == 0 {
		return link.Unlinked
	}
	weakest := link.IsName
	for i := range s.Tokens {
		weakest = min(weakest, s.Strength(i, r))
	}
	return weakest
}

// endsInColumn reports whether the last word is in the name of a column.
func (s *sentence) endsInColumn() bool {
	last := len(s.Tokens) - 1
	return last >= 0 && slices.ContainsFunc(s.Linked(last, link.IsName), func(r schema.Ref) bool {
		return r.Column >= 0 && s.Index.Column(r).Class != schema.Flag
	})
}

func (s *sentence) hasLean() bool {
	return slices.ContainsFunc(indexes(s.Tokens), func(i int) bool { return s.Lean(i) != 0 })
}

func (s *sentence) hasColumn() bool {
	return slices.ContainsFunc(indexes(s.Tokens), func(i int) bool { return s.Strongest(i) >= link.InName })
}
