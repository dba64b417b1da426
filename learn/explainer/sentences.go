package explainer

import (
	_ "embed"
	"fmt"
	"slices"
	"strings"

	"sqlgloss/explain/outline"
	"sqlgloss/explain/rules"
	"sqlgloss/internal/spelling"
	"sqlgloss/learn/dataset"
	"sqlgloss/sqlgraph"
)

// sentence is a text that code did not write, as the wording that it has for each node of a graph.
type sentence struct {
	graph *rules.Node
	forms map[*rules.Node]int // places in rules.Forms
}

func (s sentence) tokens() []rules.Token {
	return rules.WordWith(s.graph, func(n *rules.Node) rules.Form { return rules.Forms(n)[s.forms[n]] })
}

//go:embed written.txt
var writtenPairs string

// writtenSentences reads written.txt. It fails for a sentence that says no line or summary of its statement.
func writtenSentences() ([]sentence, error) {
	var sentences []sentence
	var faults []string
	for line := range strings.Lines(writtenPairs) {
		sql, text, isPair := strings.Cut(line, " => ")
		if !isPair {
			continue
		}
		s, found := sentenceOf(sql, text)
		if !found {
			faults = append(faults, line)
		}
		sentences = append(sentences, s)
	}
	if faults != nil {
		return nil, fmt.Errorf("these written sentences no longer fit their statements:\n%s", strings.Join(faults, ""))
	}
	return sentences, nil
}

// openings turn the start of a question or a request into the verbs that the log may have for it.
var openings = []struct{ starts, verbs []string }{
	{
		[]string{"how many", "count the number of", "find the number of", "what is the number of", "count"},
		[]string{"counts"},
	},
	{
		[]string{"what is", "what are", "show me", "show", "find", "list", "give me", "give", "return", "calculate"},
		[]string{"lists", "works out", "finds"},
	},
	{[]string{"delete", "remove"}, []string{"deletes"}},
}

// rewordings turn what people say within a question into what the log says. They choose no wording of the network's.
var rewordings = strings.NewReplacer(" are there", "", " do we have", "", " in total", "",
	"maximum", "highest", "minimum", "lowest", " ordered by ", " sorted by ")

// askedSentences puts people's questions into the log's voice, and keeps those that then say all of their query.
// Most do not: they leave out a table, or call a column by another name.
func askedSentences(questions []dataset.Row) (sentences []sentence) {
	for _, q := range questions {
		for _, text := range inLogsVoice(q.Question) {
			if s, found := sentenceOf(q.Query, text); found {
				sentences = append(sentences, s)
				break
			}
		}
	}
	return sentences
}

func inLogsVoice(question string) (texts []string) {
	question = rewordings.Replace(strings.ToLower(question))
	for _, opening := range openings {
		at := slices.IndexFunc(opening.starts, func(start string) bool { return strings.HasPrefix(question, start+" ") })
		if at < 0 {
			continue
		}
		for _, verb := range opening.verbs {
			texts = append(texts, verb+strings.TrimPrefix(question, opening.starts[at]))
		}
		break
	}
	return texts
}

// sentenceOf finds the line or the summary of a statement that a text says.
func sentenceOf(sql, text string) (sentence, bool) {
	tree, statement, err := build(sql)
	if err != nil {
		return sentence{}, false
	}
	for _, graph := range graphsOf(outline.Of(statement)) {
		r := reader{tree: tree, forms: map[*rules.Node]int{}}
		if rest, ok := r.read(plainWords(text), graph); ok && len(rest) == 0 {
			return sentence{graph, r.forms}, true
		}
	}
	return sentence{}, false
}

// plainWords drops what a writer is free in: case, marks, articles, plurals, and "rows" after a table's name.
func plainWords(text string) (words []string) {
	for _, word := range spelling.Words(text) {
		if !slices.Contains([]string{"the", "all", "rows", "s"}, word) {
			words = append(words, strings.TrimSuffix(word, "s"))
		}
	}
	return words
}

// reader finds which wording a text has for each node of a graph.
type reader struct {
	tree  *sqlgraph.Tree
	forms map[*rules.Node]int
}

func (r reader) read(words []string, n *rules.Node) (rest []string, ok bool) {
	if n.IsLeaf() {
		return without(words, r.tree.Fill(n.Text))
	}
	for i, form := range rules.Forms(n) {
		if !form.Suits(n) {
			continue // the check would reject it
		}
		if rest, ok := r.readForm(words, form, n.Args); ok {
			r.forms[n] = i
			return rest, true
		}
	}
	return nil, false
}

func (r reader) readForm(words []string, form rules.Form, operands []*rules.Node) (rest []string, ok bool) {
	for _, part := range form.Parts {
		if part == rules.Operand {
			words, ok = r.read(words, operands[0])
			operands = operands[1:]
		} else {
			words, ok = without(words, part)
		}
		if !ok {
			return nil, false
		}
	}
	return words, true
}

// without takes a text off the front of some words.
func without(words []string, text string) (rest []string, ok bool) {
	start := plainWords(text)
	if len(words) < len(start) || !slices.Equal(words[:len(start)], start) {
		return nil, false
	}
	return words[len(start):], true
}
