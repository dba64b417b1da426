package explainer

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"

	"sqlgloss/explain/network"
	"sqlgloss/explain/outline"
	"sqlgloss/explain/rules"
	"sqlgloss/model/graph2seq"
)

// lesson is the graph of a step or a summary, and a right sentence for it.
type lesson struct {
	input    network.Input
	sentence []rules.Token
}

const (
	// examplesPerStatement sets how many statements are drawn for a run of a given length.
	examplesPerStatement = 5
	// mostAlike is how many lessons may have the same graph but for its names, so that rare forms get their turn.
	mostAlike = 25
	// mostAlikeOnScales is that number where the names decide the words.
	mostAlikeOnScales = 400
	// turnsOfWritten is how often each written sentence is among the lessons.
	turnsOfWritten = 4
)

// lessons gives the sentences that code did not write, and the steps of random statements worded in their manner.
func (c *corpus) lessons(o Options) ([]lesson, error) {
	written, err := writtenSentences()
	if err != nil {
		return nil, err
	}
	asked := askedSentences(c.questions)
	manner := studyManner(slices.Concat(written, asked), studyUsage(c.questions))
	var lessons []lesson
	for _, s := range slices.Concat(slices.Repeat(written, turnsOfWritten), asked) {
		lessons = append(lessons, lesson{network.NewInput(s.graph), s.tokens()})
	}
	rng := rand.New(rand.NewPCG(o.Seed, 0))
	alike := map[string]int{}
	for range o.Steps*o.Batch/examplesPerStatement + 1 {
		_, s, err := build(c.statement(rng))
		if err != nil {
			continue
		}
		for _, graph := range graphsOf(outline.Of(s)) {
			input := network.NewInput(graph)
			form := strings.Join(input.Words, "")
			most := mostAlike
			if slices.ContainsFunc(input.Refs, dependsOnName) {
				most = mostAlikeOnScales
			}
			if alike[form] < most && len(input.Nodes) <= network.MaxStepNodes {
				alike[form]++
				lessons = append(lessons, lesson{input, manner.word(graph)})
			}
		}
	}
	if o.Progress != nil {
		fmt.Fprintf(o.Progress, "%d written sentences, %d from people's questions, and %d lessons in all\n",
			len(written), len(asked), len(lessons))
	}
	return withRareRepeated(lessons), nil
}

// withRareRepeated gives more turns to each lesson that has a seldom seen concept.
func withRareRepeated(lessons []lesson) []lesson {
	const enough, mostTurns = 150, 6
	seen := map[string]int{}
	for _, l := range lessons {
		for _, word := range l.input.Words {
			seen[word]++
		}
	}
	for _, l := range lessons {
		rarest := enough
		for _, word := range l.input.Words {
			rarest = min(rarest, seen[word])
		}
		for range min(enough/rarest, mostTurns) - 1 {
			lessons = append(lessons, l)
		}
	}
	return lessons
}

func graphsOf(o *outline.Outline) (graphs []*rules.Node) {
	for _, line := range o.Lines {
		graphs = append(graphs, line.Graph)
	}
	if o.Summary != graphs[0] {
		graphs = append(graphs, o.Summary)
	}
	return graphs
}

// newModel returns an untrained model for a run, with the words that its lessons use.
func newModel(o Options, lessons []lesson) *network.Model {
	nodeWords := map[string]bool{}
	vocabulary := map[string]bool{"": true}
	for _, l := range lessons {
		for _, word := range l.input.Words {
			nodeWords[word] = true
		}
		for _, token := range l.sentence {
			if !token.IsLeaf {
				vocabulary[token.Text] = true
			}
		}
	}
	// No dropout: a run sees each lesson about twice, so there is little to overfit.
	return network.New(graph2seq.Config{
		Width:      o.Width,
		Hops:       o.Hops,
		NodeWords:  slices.Sorted(maps.Keys(nodeWords)),
		Vocabulary: slices.Sorted(maps.Keys(vocabulary)),
	}, o.Seed)
}

// examplesOf passes over the lessons that have a word outside the vocabulary.
func examplesOf(lessons []lesson, vocabulary []string) (examples []graph2seq.Example) {
	for _, l := range lessons {
		if example, ok := l.example(vocabulary); ok {
			examples = append(examples, example)
		}
	}
	return examples
}

func (l lesson) example(vocabulary []string) (graph2seq.Example, bool) {
	example := graph2seq.Example{Graph: l.input.Graph}
	next := 0 // a sentence comes to the leaves in their order
	for _, token := range l.sentence {
		id, found := slices.BinarySearch(vocabulary, token.Text)
		if token.IsLeaf {
			next += slices.IndexFunc(l.input.Refs[next:], (*rules.Node).IsLeaf)
			id = len(vocabulary) + next
			next++
		} else if !found {
			return example, false
		}
		example.Target = append(example.Target, int32(id))
	}
	example.Target = append(example.Target, 0)
	return example, true
}
