package paper

import "sqlgloss/model/layer"

// forest is a batch's syntax trees. Each pair has a row for each word, and then one for each phrase.
type forest struct {
	rows   int
	spans  []layer.Span // each pair's rows
	levels []level      // the words, and then the phrases of each height
}

// level is the rows of one height, and what an LSTM reads to make them.
type level struct {
	rows      []int32
	inputs    []int32 // words' ids, or the rows of children
	sequences []layer.Span
}

func (n *Network) plant(pairs []Pair) forest {
	f := forest{levels: make([]level, 1)}
	for _, pair := range pairs {
		words := &f.levels[0]
		words.sequences = append(words.sequences, layer.Span{Start: len(words.inputs), Len: len(pair.SQL)})
		words.inputs = append(words.inputs, n.vocabulary.encode(pair.SQL)...)
		for i := range pair.SQL {
			words.rows = append(words.rows, int32(f.rows+i))
		}
		heights := make([]int, len(pair.SQL))
		for _, children := range pair.Phrases {
			height := 0
			for _, child := range children {
				height = max(height, heights[child]+1)
			}
			if height == len(f.levels) {
				f.levels = append(f.levels, level{})
			}
			l := &f.levels[height]
			l.rows = append(l.rows, int32(f.rows+len(heights)))
			l.sequences = append(l.sequences, layer.Span{Start: len(l.inputs), Len: len(children)})
			for _, child := range children {
				l.inputs = append(l.inputs, int32(f.rows+child))
			}
			heights = append(heights, height)
		}
		f.spans = append(f.spans, layer.Span{Start: f.rows, Len: len(heights)})
		f.rows += len(heights)
	}
	return f
}

// place spreads a level's vectors over all the forest's rows, with zeros in the others.
func (f forest) place(t *layer.Tape, x *layer.Tensor, l level) *layer.Tensor {
	bags := make([][]int32, f.rows)
	for i, row := range l.rows {
		bags[row] = []int32{int32(i)}
	}
	return t.SumRows(x, bags)
}

// newTreeEncoder follows Eriguchi et al. 2016: an LSTM reads the words, each phrase is made from its children,
// bottom up, and the decoder attends to words and phrases alike. A second LSTM reads a phrase's children in their
// order, where theirs is a Tree-LSTM over two.
func (n *Network) newTreeEncoder() encoder {
	words := n.params.LSTM("words", width, width)
	phrases := n.params.LSTM("phrases", width, width)
	widen := n.params.Linear("widen", width, 2*width, 1)
	norm := n.params.Norm("norm", 2*width)
	return func(t *layer.Tape, pairs []Pair) (*layer.Tensor, []layer.Span, *layer.Tensor) {
		f := n.plant(pairs)
		leaves := f.levels[0]
		states, _ := words.Run(t, n.embed(t, leaves.inputs), leaves.sequences, t.Zeros(len(pairs), 2*width))
		all := f.place(t, states, leaves) // [rows, width]
		for _, l := range f.levels[1:] {
			read, _ := phrases.Run(t, t.Gather(all, l.inputs), l.sequences, t.Zeros(len(l.rows), 2*width))
			all = t.Add(all, f.place(t, t.Gather(read, lastRows(l.sequences)), l))
		}
		wholes := t.Concat(t.Gather(states, lastRows(leaves.sequences)), t.Gather(all, lastRows(f.spans)))
		return norm.Apply(t, widen.Apply(t, all)), f.spans, norm.Apply(t, wholes)
	}
}
