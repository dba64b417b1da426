package network

import (
	"strconv"

	"sqlgloss/explain/rules"
	"sqlgloss/internal/spelling"
	"sqlgloss/model/graph2seq"
)

// Input is the graph of a step as the network reads it. A node has its concept, its place under its parent, and
// for a column the words of its name. A comparison or a ranking of what is evidently a time is marked, as the check
// leaves no choice there. No value reaches it, nor any other scale that the rules would choose.
type Input struct {
	graph2seq.Graph
	Refs  []*rules.Node // what each node stands for
	Words []string      // all but those of names
}

// nameWords is how many words of a name are read, from its end.
const nameWords = 3

const timeMark = "<is-time>"

// NewInput describes a step to the network.
func NewInput(graph *rules.Node) Input {
	var in Input
	in.add(graph, "root")
	return in
}

func (in *Input) add(n *rules.Node, place string) {
	at := int32(len(in.Nodes))
	var words []string
	if n.IsLeaf() {
		words = spelling.Words(n.Name)
		words = words[max(0, len(words)-nameWords):]
	}
	if n.Scale == rules.Time {
		words = append(words, timeMark)
		in.Words = append(in.Words, timeMark)
	}
	// The marks keep a concept from being read as the English word that it is named with.
	concept := "<" + n.Concept + ">"
	in.Words = append(in.Words, concept, place)
	in.Refs = append(in.Refs, n)
	in.Nodes = append(in.Nodes, graph2seq.Node{Words: append(words, concept, place), Copyable: n.IsLeaf()})
	for i, arg := range n.Args {
		in.Edges = append(in.Edges, [2]int32{at, int32(len(in.Nodes))})
		in.add(arg, concept+placeOf(n, i))
	}
}

func placeOf(parent *rules.Node, i int) string {
	switch {
	case !parent.IsSeries() || i == 0:
		return strconv.Itoa(i)
	case i == len(parent.Args)-1:
		return "last"
	}
	return "middle"
}
