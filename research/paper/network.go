// Package paper repeats the experiments of Xu et al. 2018, "SQL-to-Text
// Generation with Graph-to-Sequence Model". Nothing here is served.
package paper

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"

	"sqlgloss/model"
	"sqlgloss/model/layer"
	"sqlgloss/model/train"
	"sqlgloss/model/weights"
	"sqlgloss/model/words"
)

const (
	width   = words.Width
	dropout = 0.5
)

// Variant is one row of the paper's table. With no hops, the encoder reads the
// SQL as a sequence or as a tree.
type Variant struct {
	Hops       int
	Tree       bool
	SuperNode  bool // the graph's vector is an added node's (NGE), not a max-pool (PGE)
	Undirected bool
	Copies     bool
	Words      bool // the decoder attends to each word of a node, not to the node as one
}

// Variants are the trained systems, by name.
var Variants = map[string]Variant{
	"seq2seq":        {},
	"seq2seq-copy":   {Copies: true},
	"tree2seq":       {Tree: true},
	"nge":            {Hops: 6, SuperNode: true},
	"pge":            {Hops: 6},
	"pge-undirected": {Hops: 6, Undirected: true},
	"pge-1-hop":      {Hops: 1},
	"pge-words":      {Hops: 6, Words: true, Copies: true},
}

// encoder returns what the decoder attends to, [rows, 2·width], where each
// pair's rows are, and one vector for each pair, [pairs, 2·width].
type encoder func(t *layer.Tape, pairs []Pair) (memory *layer.Tensor, spans []layer.Span, wholes *layer.Tensor)

// Network is one variant: its own encoder, and the decoder that all share.
type Network struct {
	variant    Variant
	vocabulary *vocabulary
	params     *layer.Params

	embeddings    *layer.Param
	encode        encoder
	narrow, start layer.Linear
	decoder       layer.LSTM
	attention     layer.Attention
	output        layer.Pointer
}

// New returns an untrained network that knows the frequent words of pairs.
func New(v Variant, pairs []Pair, seed uint64) *Network {
	ps := layer.NewParams(seed)
	n := &Network{variant: v, vocabulary: newVocabulary(pairs), params: ps}
	size := len(n.vocabulary.words)
	n.embeddings = ps.Normal("embeddings", size, width, 1)
	switch {
	case v.Hops > 0:
		n.encode = n.newGraphEncoder()
	case v.Tree:
		n.encode = n.newTreeEncoder()
	default:
		n.encode = n.newSequenceEncoder()
	}
	n.narrow = ps.Linear("narrow", 2*width, width, 1)
	n.start = ps.Linear("start", 2*width, 2*width, 0.3)
	n.decoder = ps.LSTM("decoder", width, width)
	n.attention = ps.Attention("attention", width, 1, 1)
	n.output = ps.Pointer("output", width, size, 1)

	// The output layer starts from the word vectors too: a rare column's name
	// then needs few examples before it can be written.
	outputs := n.output.SymbolWeights()
	for id, word := range n.vocabulary.words {
		row := n.embeddings.Values.Row(id)
		if known := words.Lookup(word); known != 0 {
			clear(row)
			words.AddMean(row, []int32{known})
		}
		for i, v := range row {
			outputs.Row(i)[id] = v * 0.05
		}
	}
	return n
}

func (n *Network) embed(t *layer.Tape, ids []int32) *layer.Tensor {
	return t.Gather(t.Use(n.embeddings), ids)
}

type encoded struct {
	projected, keys, start *layer.Tensor
	spans                  []layer.Span
}

func (n *Network) read(t *layer.Tape, pairs []Pair) encoded {
	memory, spans, wholes := n.encode(t, pairs)
	memory = n.narrow.Apply(t, memory)
	return encoded{n.attention.Project(t, memory), n.output.Keys(t, memory), n.start.Apply(t, wholes), spans}
}

func (n *Network) scope(steps, memory layer.Span) layer.Scope {
	return layer.Scope{
		Queries: steps, Keys: memory, Relations: make([]uint8, steps.Len*memory.Len),
		Closed: slices.Repeat([]bool{!n.variant.Copies}, memory.Len),
	}
}

// decode returns the state after attention, [steps, width], and each sequence's last LSTM state.
func (n *Network) decode(
	t *layer.Tape,
	e encoded,
	fed []int32,
	sequences []layer.Span,
	start *layer.Tensor,
	scopes []layer.Scope,
) (x, last *layer.Tensor) {
	x, last = n.decoder.Run(t, n.embed(t, fed), sequences, start)
	return n.attention.Cross(t, t.Dropout(x, dropout), e.projected, scopes, 0), last
}

func (n *Network) loss(t *layer.Tape, batch []Pair) (*layer.Tensor, int) {
	e := n.read(t, batch)
	var (
		fed, targets []int32
		sequences    []layer.Span
		scopes       []layer.Scope
	)
	for i, pair := range batch {
		steps := layer.Span{Start: len(fed), Len: len(pair.Text) + 1}
		sequences = append(sequences, steps)
		scopes = append(scopes, n.scope(steps, e.spans[i]))
		fed = append(append(fed, end), n.vocabulary.encode(pair.Text)...)
		for _, word := range pair.Text {
			targets = append(targets, n.token(word, pair))
		}
		targets = append(targets, end)
	}
	x, _ := n.decode(t, e, fed, sequences, e.start, scopes)
	return n.output.Loss(t, x, e.keys, scopes, targets), len(targets)
}

// copiable has one word for each row that the decoder attends to.
func (n *Network) copiable(pair Pair) []string {
	if n.variant.Words {
		return slices.Concat(pair.Nodes...)
	}
	return pair.SQL
}

// token copies a word if the variant can and the SQL has it.
func (n *Network) token(word string, pair Pair) int32 {
	if at := slices.Index(n.copiable(pair), word); n.variant.Copies && at >= 0 {
		return int32(len(n.vocabulary.words) + at)
	}
	return n.vocabulary.id(word)
}

func (n *Network) word(token int32, pair Pair) string {
	if at := int(token) - len(n.vocabulary.words); at >= 0 {
		return n.copiable(pair)[at]
	}
	return n.vocabulary.words[token]
}

// Train goes on from the run's checkpoint, if there is one.
func (n *Network) Train(ctx context.Context, run model.Run, pairs []Pair) error {
	order := model.Shuffled(len(pairs), run.Seed)
	return train.Job[Pair]{
		Header: weights.Header{Network: "paper", Config: fmt.Sprint(n.variant, len(n.vocabulary.words))},
		Params: n.params,
		Source: func(index int, _ *rand.Rand) Pair { return pairs[order(index)] },
		Check:  func(Pair) error { return nil },
		Loss:   n.loss,
	}.Run(ctx, run)
}
