// Package rules is the one generator of English for reads and writes. It words the graph of a step from
// the phrases in phrases.txt. Its sentences teach the network, and stand in where the network gives none.
package rules

import (
	_ "embed"
	"fmt"
	"slices"
	"strings"
)

// Operand stands in a form for the node's next operand.
const Operand = "$"

// Form is one wording of a concept.
type Form struct {
	Scale Scale
	Parts []string // words, marks and Operands
	words int
}

// joiner is what stands between the members of a series, and before its last.
type joiner struct{ between, beforeLast []string }

//go:embed phrases.txt
var phrases string

var forms, series = readPhrases()

func readPhrases() (map[string][]Form, map[string]joiner) {
	forms := map[string][]Form{}
	series := map[string]joiner{}
	for line := range strings.Lines(phrases) {
		concept, wordings, found := strings.Cut(line, ": ")
		if !found || strings.HasPrefix(line, "#") {
			continue
		}
		if between, beforeLast, isSeries := strings.Cut(wordings, "..."); isSeries {
			series[concept] = joiner{strings.Fields(between), strings.Fields(beforeLast)}
			continue
		}
		for wording := range strings.SplitSeq(wordings, "|") {
			parts := strings.Fields(wording)
			scale := Plain
			if strings.HasPrefix(parts[0], "[") {
				scale = Scale(strings.Trim(parts[0], "[]"))
				parts = parts[1:]
			}
			forms[concept] = append(forms[concept], newForm(scale, parts))
		}
	}
	return forms, series
}

func newForm(scale Scale, parts []string) Form {
	form := Form{Scale: scale, Parts: parts}
	for _, part := range parts {
		if part != Operand && part != "(" && !closesUp(part) {
			form.words++
		}
	}
	return form
}

// closesUp reports whether a mark follows its word without a space.
func closesUp(mark string) bool {
	return slices.Contains([]string{",", ";", ":", ")", "'s"}, mark)
}

// Forms lists the wordings of a node that is no leaf, the plain one first.
func Forms(n *Node) []Form {
	if known := forms[n.Concept]; known != nil {
		return known
	}
	if join, isSeries := series[n.Concept]; isSeries {
		return []Form{join.form(len(n.Args))}
	}
	if !strings.Contains(n.Concept, " ") {
		panic(fmt.Sprintf("no phrase for the concept %q", n.Concept))
	}
	return []Form{newForm(Plain, strings.Fields(n.Concept))}
}

func (j joiner) form(members int) Form {
	var parts []string
	for i := range members {
		switch i {
		case 0:
		case members - 1:
			parts = append(parts, j.beforeLast...)
		default:
			parts = append(parts, j.between...)
		}
		parts = append(parts, Operand)
	}
	return newForm(Plain, parts)
}

// Suits reports whether one of a node's Forms may word it. What is evidently a time is "earliest", never "lowest",
// and nothing else is.
func (f Form) Suits(n *Node) bool {
	isTime := n.Scale == Time && FormOn(n, Time).Scale == Time
	return isTime == (f.Scale == Time)
}

// Token is a word or a mark of a sentence, or a leaf's text.
type Token struct {
	Text   string
	IsLeaf bool
}

// Word words a graph.
func Word(n *Node) []Token {
	return WordWith(n, func(n *Node) Form { return FormOn(n, n.Scale) })
}

// FormOn returns a node's wording for a scale, or its plain one if it has none.
func FormOn(n *Node, scale Scale) Form {
	choices := Forms(n)
	suited := slices.IndexFunc(choices, func(f Form) bool { return f.Scale == scale })
	return choices[max(suited, 0)]
}

// WordWith is like Word, with the caller's choice among each node's Forms.
func WordWith(n *Node, choose func(*Node) Form) []Token { return appendWords(nil, n, choose) }

func appendWords(tokens []Token, n *Node, choose func(*Node) Form) []Token {
	if n.IsLeaf() {
		return append(tokens, Token{Text: n.Text, IsLeaf: true})
	}
	args := n.Args
	for _, part := range choose(n).Parts {
		if part != Operand {
			tokens = append(tokens, Token{Text: part})
			continue
		}
		tokens = appendWords(tokens, args[0], choose)
		args = args[1:]
	}
	return tokens
}

// Spell joins tokens into a sentence, without its capital and full stop.
func Spell(tokens []Token) string {
	var text strings.Builder
	for i, t := range tokens {
		if i > 0 && (t.IsLeaf || !closesUp(t.Text)) && tokens[i-1] != (Token{Text: "("}) {
			text.WriteByte(' ')
		}
		text.WriteString(t.Text)
	}
	return text.String()
}
