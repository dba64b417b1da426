package explainer

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"

	"sqlgloss/explain/network"
	"sqlgloss/model"
	"sqlgloss/model/graph2seq"
)

// Options describe a training run.
type Options struct {
	model.Run
	Data        string // the folder of the public data sets; if empty, only generated statements are used
	From        string // weights to go on from; if empty, the run starts afresh
	Out         string
	Width, Hops int
}

// Defaults returns the options of the shipped model.
func Defaults() Options {
	return Options{Width: 64, Hops: 4, Run: model.Run{Seed: 1, Schedule: model.Schedule{
		Steps: 3600, Batch: 48, Warmup: 100, LearningRate: 0.006, Beta1: 0.9, Beta2: 0.98, WeightDecay: 0.01,
		MaxGradNorm: 1, Muon: true,
	}}}
}

// Train trains a model and saves its weights.
func Train(ctx context.Context, o Options) error {
	if o.Width < 4 || o.Width%4 != 0 || o.Hops < 1 {
		return fmt.Errorf("cannot make a network of width %d with %d hops: "+
			"the width must be a multiple of 4, and both above 0", o.Width, o.Hops)
	}
	if o.Steps < 1 {
		return fmt.Errorf("cannot train for %d steps", o.Steps)
	}
	c, err := loadCorpus(o.Data)
	if err != nil {
		return err
	}
	lessons, err := c.lessons(o)
	if err != nil {
		return err
	}
	m, err := startingModel(o, lessons)
	if err != nil {
		return err
	}
	examples := examplesOf(lessons, m.Network.Config.Vocabulary)
	order := model.Shuffled(len(examples), o.Seed)
	source := func(index int, _ *rand.Rand) graph2seq.Example { return examples[order(index)] }
	if err := m.Network.Train(ctx, o.Run, source); err != nil {
		return err
	}
	return m.Network.Save(o.Out)
}

func startingModel(o Options, lessons []lesson) (*network.Model, error) {
	if o.From == "" {
		return newModel(o, lessons), nil
	}
	weights, err := os.ReadFile(o.From)
	if err != nil {
		return nil, err
	}
	m, err := network.Load(weights)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", o.From, err)
	}
	return m, nil
}
