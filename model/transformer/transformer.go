// Package transformer is an encoder-decoder that reads a set of related items
// and writes symbols and pointers to those items.
//
// The encoder has no positions: all structure comes from the relation between
// each two items (RAT-SQL, Wang et al. 2020). The decoder's attention is
// relation-aware too: it knows how far back its own steps lie, and how each item
// is related to the item that it pointed to last.
//
// A Network is safe for concurrent use, except while it trains.
package transformer

import (
	"context"
	"fmt"
	"math"

	"sqlgloss/model"
	"sqlgloss/model/kernel"
	"sqlgloss/model/layer"
	"sqlgloss/model/train"
	"sqlgloss/model/weights"
	"sqlgloss/model/words"
)

// Config gives a network's sizes.
type Config struct {
	Width, Heads, EncoderLayers, DecoderLayers, FeedForward int
	Dropout                                                 float32
	// WordSlots is how many bags of frozen words an item has, each with its own projection.
	WordSlots int
	Features  int // learned embeddings
	Relations int // at most 250
	Symbols   int // symbol 0 ends an output
}

// Network is the model and its weights.
type Network struct {
	Config Config
	Notes  map[string]string // the owner's, saved with the weights

	params   *layer.Params
	words    layer.Linear
	features *layer.Param
	encoder  []encoderLayer
	encoded  layer.Norm
	used     layer.Linear

	symbols   *layer.Param
	positions *layer.Param
	pointed   layer.Linear
	decoder   []decoderLayer
	pointer   layer.Pointer
}

// New returns an untrained network.
func New(c Config, seed uint64) *Network {
	n := &Network{Config: c, Notes: map[string]string{}}
	n.build(seed)
	return n
}

func (n *Network) build(seed uint64) *layer.Params {
	c := n.Config
	ps := layer.NewParams(seed)
	n.params = ps
	n.words = ps.Linear("words", c.WordSlots*words.Width, c.Width, 0.7)
	n.features = ps.Normal("features", c.Features, c.Width, 0.3)
	for i := range c.EncoderLayers {
		name := fmt.Sprint("encoder.", i)
		n.encoder = append(n.encoder, encoderLayer{
			ps.Attention(name+".attention", c.Width, c.Heads, c.Relations),
			ps.FeedForward(name+".feed_forward", c.Width, c.FeedForward),
		})
	}
	n.encoded = ps.Norm("encoder.norm", c.Width)
	n.used = ps.Linear("used", c.Width, 1, 0.1)

	n.symbols = ps.Normal("symbols", c.Symbols+1, c.Width, 0.5) // the last stands for any pointer
	n.positions = ps.Normal("positions", maxPosition+1, c.Width, 0.1)
	n.pointed = ps.Linear("pointed", c.Width, c.Width, math.Sqrt(0.5))
	for i := range c.DecoderLayers {
		name := fmt.Sprint("decoder.", i)
		n.decoder = append(n.decoder, decoderLayer{
			ps.Attention(name+".self", c.Width, c.Heads, maxStepsBack+1),
			ps.Attention(name+".cross", c.Width, c.Heads, c.Relations+decoderRelations),
			ps.FeedForward(name+".feed_forward", c.Width, c.FeedForward),
		})
	}
	n.pointer = ps.Pointer("pointer", c.Width, c.Symbols, c.Relations+decoderRelations)
	return ps
}

func (n *Network) header() weights.Header {
	return weights.Header{Network: "transformer", Config: &n.Config, Notes: &n.Notes}
}

// Load reads a file that Save wrote, or a checkpoint.
func Load(data []byte) (*Network, error) {
	n := &Network{}
	if err := weights.Load(data, n.header(), func() *layer.Params { return n.build(0) }); err != nil {
		return nil, err
	}
	return n, nil
}

// Save writes the network as float16 safetensors.
func (n *Network) Save(path string) error { return weights.Save(path, n.header(), n.params) }

// MarshalBinary returns what Save writes.
func (n *Network) MarshalBinary() ([]byte, error) { return weights.Encode(n.header(), n.params) }

// MoveToward moves each weight a share of the way to that of another network of the same Config.
func (n *Network) MoveToward(other *Network, share float32) {
	for i, p := range n.params.All {
		kernel.Affine(p.Values.Data, p.Values.Data, 1-share, 0)
		kernel.AddScaled(p.Values.Data, other.params.All[i].Values.Data, share)
	}
}

// Example is an input and its right output.
type Example struct {
	Input
	Target []int32 // each a symbol, or Symbols plus an item's index; the last is 0
	Used   []int8  // for each item 1, 0, or -1 for no loss; may be nil
}

// Train goes on from the present weights, or from the run's checkpoint.
func (n *Network) Train(ctx context.Context, run model.Run, source model.Source[Example]) error {
	job := train.Job[Example]{Header: n.header(), Params: n.params, Source: source, Check: n.checkExample, Loss: n.loss}
	return job.Run(ctx, run)
}

// Loss returns the mean loss per target token.
func (n *Network) Loss(examples []Example) float64 {
	return train.Job[Example]{Loss: n.loss}.MeanLoss(examples)
}

func (n *Network) checkExample(e Example) error {
	if e.Used != nil && len(e.Used) != len(e.Items) {
		return fmt.Errorf("%d labels for %d items", len(e.Used), len(e.Items))
	}
	if err := n.check(e.Input); err != nil {
		return err
	}
	return train.CheckTarget(e.Target, n.Config.Symbols+len(e.Items))
}

// usedWeight sets the loss on "is this item used" against the loss on tokens.
const usedWeight = 0.3

func (n *Network) loss(t *layer.Tape, batch []Example) (*layer.Tensor, int) {
	inputs := make([]Input, len(batch))
	for i, e := range batch {
		inputs[i] = e.Input
	}
	items, spans := n.encode(t, inputs)
	var (
		fed         steps
		self, cross []layer.Scope
		targets     []int32
		labels      []int8
	)
	for i, e := range batch {
		rows := layer.Span{Start: len(targets), Len: len(e.Target)}
		own := layer.Scope{Queries: rows, Keys: rows, Causal: true}
		other := layer.Scope{Queries: rows, Keys: spans[i]}
		for step := range e.Target {
			fed.add(n.Config, e.Target[:step], spans[i])
			own.Relations = appendStepsBack(own.Relations, step, rows.Len)
			other.Relations = n.appendItemRelations(other.Relations, e.Input, e.Target[:step])
		}
		self = append(self, own)
		cross = append(cross, other)
		targets = append(targets, e.Target...)
		for labels = append(labels, e.Used...); len(labels) < spans[i].End(); {
			labels = append(labels, -1)
		}
	}
	x := n.embedSteps(t, fed, items)
	for _, l := range n.decoder {
		x = l.self.Self(t, x, self, n.Config.Dropout)
		x = l.read(t, x, l.cross.Project(t, items), cross, n.Config.Dropout)
	}
	loss := n.pointer.Loss(t, x, n.pointer.Keys(t, items), cross, targets)
	return t.Add(loss, t.BinaryLoss(n.used.Apply(t, items), labels, usedWeight)), len(targets)
}
