package train

import (
	"context"
	"fmt"
	"os"

	"sqlgloss/model"
	"sqlgloss/nl2sql/engine"
)

// Options describes a training run.
type Options struct {
	model.Run
	DataDir   string
	Generated int    // pairs to generate beside the public ones
	From      string // weights to go on from; empty starts from scratch
	Out       string
}

// DefaultOptions returns a run from scratch of 985,600 examples, which takes about three hours on one core.
func DefaultOptions() Options {
	schedule := Schedule(7700)
	schedule.Batch = 128
	schedule.Warmup = 60
	schedule.LearningRate = 0.0022
	return Options{Run: model.Run{Schedule: schedule, Seed: 1}, Generated: 150_000}
}

// Run trains a model on the whole corpus, and saves its weights.
func Run(ctx context.Context, o Options) error {
	corpus, err := LoadCorpus(o.DataDir, o.Generated, o.Seed)
	if err != nil {
		return err
	}
	for _, set := range corpus.Sets {
		if o.Progress != nil {
			fmt.Fprintf(o.Progress, "%s: %d pairs\n", set.Name, len(set.Pairs))
		}
	}
	var m *engine.Model
	if o.From == "" {
		m = NewModel(o.Seed, corpus.Sets...)
	} else if m, err = LoadModel(o.From); err != nil {
		return err
	}
	if err := Fit(ctx, m, o.Run, corpus.Sets...); err != nil {
		return err
	}
	return m.Network.Save(o.Out)
}

// LoadModel reads weights, or returns the shipped ones if path is empty.
func LoadModel(path string) (*engine.Model, error) {
	if path == "" {
		return engine.Shipped()
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	m, err := engine.Load(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return m, nil
}
