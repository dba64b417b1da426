package link

import (
	"slices"

	"sqlgloss/nl2sql/question"
)

var (
	// asking words begin a request, or a sentence that is part of one.
	askingWords = set(`how what which who whom whose when where list show give find count get return display tell pull
		put can could would please is are do does did for per by in among of from take use group rank sort`)
	// narrowingWords may pick rows, with no word of the schema: "only the big ones matter".
	narrowingWords = set(`only just except excluding exclude ignore skip leave omit include including ones those these
		them count counts mean means define defined assume zero zeros`)
)

// Preface returns a first sentence that only says why a question is asked: "I am writing the annual report."
// It states no value, picks no rows, and names nothing that the rest does not name too.
func (l *Links) Preface() (question.Span, bool) {
	const leastWords, leastRest = 3, 3
	end := slices.IndexFunc(l.Tokens, func(t question.Token) bool { return t.Word == "." || t.Word == "?" })
	if end < leastWords || end+leastRest >= len(l.Tokens) || l.Tokens[end].Word != "." || askingWords[l.Tokens[0].Word] {
		return question.Span{}, false
	}
	rest := l.terms[end+1:]
	for i, token := range l.Tokens[:end] {
		isRepeated := slices.ContainsFunc(rest, func(later term) bool { return later.stem == l.terms[i].stem })
		isValue := token.Kind != question.Word && token.Kind != question.Mark || token.Period != nil
		isName := l.Strongest(i) >= InName && !l.IsPhrasing(i)
		if narrowingWords[token.Word] || l.Lean(i) != 0 || (isValue || isName) && !isRepeated {
			return question.Span{}, false
		}
	}
	asks := slices.ContainsFunc(rest, func(t term) bool { return askingWords[t.word] || t.word == "?" })
	return question.Span{Last: end}, asks
}
