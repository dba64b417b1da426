package finetune

import (
	"context"
	"errors"
	"runtime"
	"time"

	"golang.org/x/sync/errgroup"

	"sqlgloss/learn/train"
	"sqlgloss/model"
	"sqlgloss/nl2sql/engine"
)

const (
	batch     = 32
	warmup    = 20
	peakRate  = 3e-4
	maxPasses = 8   // over the generated pairs: a small schema is learned sooner
	typical   = 200 // examples a second, on two cores
)

// train returns the shipped model, trained further until a time. The learning rate falls
// with the clock, so a slow machine ends as smoothly as a fast one, in fewer steps.
func (r *run) train(sources []*source, until time.Time) (tuned *engine.Model, examples int, err error) {
	tuned, err = engine.LoadShipped()
	if err != nil {
		return nil, 0, err
	}
	start := time.Now()
	span := time.Until(until)
	schedule := train.Schedule(maxPasses*len(sources[0].trained)/batch + warmup)
	schedule.Batch = batch
	schedule.Muon = false
	schedule.WeightDecay = 0
	schedule.Rate = func(step int) float64 {
		done := min(1, max(float64(step)/float64(schedule.Steps), float64(time.Since(start))/float64(span)))
		examples += schedule.Batch
		r.tell(false, "training: %.0f%%, %d examples", 100*done, examples)
		r.server.stayConnected()
		return peakRate * min(float64(step+1)/warmup, 1-done)
	}
	ctx, cancel := context.WithDeadline(r.server.ctx, until)
	defer cancel()
	expected := min(schedule.Steps*batch, int(typical*span.Seconds())+1)
	err = train.Fit(ctx, tuned, model.Run{Schedule: schedule, Seed: seed}, sets(sources, expected)...)
	if errors.Is(err, context.DeadlineExceeded) {
		err = r.server.ctx.Err()
	}
	return tuned, examples, err
}

// kept is the share of training's change that stays. Weights between those before and after do better than
// either on wordings that the pairs lack, and are less sure of themselves (Wortsman et al. 2022).
const kept = 0.5

// translate gives the model's first reading of each pair, or nil, until ctx ends.
func translate(ctx context.Context, m *engine.Model, pairs []pair) []*engine.Candidate {
	readings := make([]*engine.Candidate, len(pairs))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, p := range pairs {
		group.Go(func() error {
			if ctx.Err() != nil {
				return nil
			}
			if t, err := m.Translate(p.Schema, engine.Request{Question: p.Question}); err == nil {
				readings[i] = &t.Candidates[0]
			}
			return nil
		})
	}
	_ = group.Wait() // a question without a reading is a miss, not a failure
	return readings
}
