package rules

import "strings"

// Node is a node of the graph of one step. A leaf holds a name or a value. Any other node is a
// concept of phrases.txt, or the template of a function, with its operands.
type Node struct {
	Concept string
	Args    []*Node
	// Text is what a leaf shows. It may have slots for values.
	Text string
	// Name is the column that a leaf shows, or that a comparison or a ranking is about.
	Name string
	// Scale is the scale that the operands evidently have, if any.
	Scale Scale
	// Words is the most words that any wording takes, once long texts are shortened.
	Words int
	// Restates is the condition that this node says in another way, if any.
	Restates *Node
	// Heading and Members, if set, say the same as a list, for where one line would be too long.
	Heading *Node
	Members []*Node
}

// Scale is a way to speak of greater and less: a price is "above" 100, and a date "after" another.
type Scale string

// The scales.
const (
	Plain  Scale = ""
	Time   Scale = "time"
	Level  Scale = "level"
	Amount Scale = "amount"
	Age    Scale = "age"
	Text   Scale = "text"
)

// Leaf returns a name or a value. kind says which, and text is not empty.
func Leaf(kind, text string) *Node {
	return &Node{Concept: kind, Text: text, Words: len(strings.Fields(text))}
}

// New returns a concept with its operands. A series of one is that one.
func New(concept string, args ...*Node) *Node {
	if _, isSeries := series[concept]; isSeries && len(args) == 1 {
		return args[0]
	}
	n := &Node{Concept: concept, Args: args}
	for _, form := range Forms(n) {
		n.Words = max(n.Words, form.words)
	}
	for _, arg := range args {
		n.Words += arg.Words
	}
	return n
}

// IsLeaf reports whether n is a name or a value.
func (n *Node) IsLeaf() bool { return n.Text != "" }

// Walk visits n and then all below it, in the order in which a sentence comes to them.
func (n *Node) Walk(visit func(*Node)) {
	visit(n)
	for _, arg := range n.Args {
		arg.Walk(visit)
	}
}

// Has reports whether n or anything below it is the given concept.
func (n *Node) Has(concept string) bool {
	found := false
	n.Walk(func(below *Node) { found = found || below.Concept == concept })
	return found
}

// IsSeries reports whether n takes any number of operands.
func (n *Node) IsSeries() bool {
	_, found := series[n.Concept]
	return found
}
