package paper

import (
	"regexp"
	"slices"
	"strings"
)

// Pair is a query, both as words and as a graph, and its text.
type Pair struct {
	SQL    []string
	Nodes  [][]string
	Edges  [][2]int // from, to
	Text   []string
	Values map[string][]string // the words that each placeholder stands for
	// Phrases are the inner nodes of the syntax tree, each after its children, which are places in SQL and then in
	// Phrases, as one list. Only WikiSQL's pairs have these two.
	Phrases    [][]int
	Conditions int
}

// addPhrase returns the new phrase's place. SQL must be whole.
func (p *Pair) addPhrase(children ...int) int {
	p.Phrases = append(p.Phrases, children)
	return len(p.SQL) + len(p.Phrases) - 1
}

func (p *Pair) addNode(label []string, from ...int) int {
	p.Nodes = append(p.Nodes, label)
	for _, source := range from {
		p.Edges = append(p.Edges, [2]int{source, len(p.Nodes) - 1})
	}
	return len(p.Nodes) - 1
}

// Restore puts the values back in place of a text's placeholders.
func (p *Pair) Restore(text []string) []string {
	var restored []string
	for _, word := range text {
		if value, ok := p.Values[word]; ok {
			restored = append(restored, value...)
		} else {
			restored = append(restored, word)
		}
	}
	return restored
}

var token = regexp.MustCompile(`[\pL\pN]+|\S`)

// tokenise gives lower-case runs of letters and digits, and each other sign alone.
func tokenise(text string) []string { return token.FindAllString(strings.ToLower(text), -1) }

const (
	end = iota
	unknown

	endWord  = "<end>"
	minCount = 3 // in the training texts
)

type vocabulary struct {
	words []string
	ids   map[string]int32
}

// newVocabulary keeps the frequent words of the texts, and the far more frequent of the queries.
func newVocabulary(pairs []Pair) *vocabulary {
	const sqlWeight = 0.25
	counts := map[string]float64{}
	for _, pair := range pairs {
		for _, word := range pair.Text {
			counts[word]++
		}
		for _, word := range pair.SQL {
			counts[word] += sqlWeight
		}
	}
	v := &vocabulary{words: []string{end: endWord, unknown: "<unknown>"}, ids: map[string]int32{}}
	for word, count := range counts {
		if count >= minCount {
			v.words = append(v.words, word)
		}
	}
	slices.Sort(v.words[unknown+1:])
	for id, word := range v.words {
		v.ids[word] = int32(id)
	}
	return v
}

func (v *vocabulary) id(word string) int32 {
	if id, ok := v.ids[word]; ok {
		return id
	}
	return unknown
}

func (v *vocabulary) encode(text []string) []int32 {
	ids := make([]int32, len(text))
	for i, word := range text {
		ids[i] = v.id(word)
	}
	return ids
}
