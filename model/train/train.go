// Package train is the training loop. Each step splits a batch among workers,
// adds up their gradients in a fixed order, and takes one AdamW step.
package train

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"sqlgloss/model"
	"sqlgloss/model/kernel"
	"sqlgloss/model/layer"
	"sqlgloss/model/weights"
)

const checkpointEvery = 2 * time.Minute

// Job is a network to train.
type Job[E any] struct {
	Header weights.Header
	Params *layer.Params
	Source model.Source[E]
	Check  func(E) error
	// Loss returns the batch's summed loss, and the number of tokens in it.
	Loss func(t *layer.Tape, batch []E) (*layer.Tensor, int)
}

type worker struct {
	tape   *layer.Tape
	loss   float64
	tokens int
}

// Run trains until the run's last step. When ctx ends first, it saves a
// checkpoint and returns ctx's error.
func (job Job[E]) Run(ctx context.Context, run model.Run) error {
	if run.Steps < 1 || run.Batch < 1 {
		return fmt.Errorf("cannot train %d steps of %d examples", run.Steps, run.Batch)
	}
	if run.Workers < 1 {
		run.Workers = runtime.GOMAXPROCS(0)
	}
	workers := make([]worker, min(run.Workers, run.Batch))
	for i := range workers {
		workers[i].tape = layer.NewTape()
		for _, p := range job.Params.All {
			workers[i].tape.Grad(p) // the first call allocates, which must not happen in parallel
		}
	}
	optimiser := newOptimiser(job.Params, run.Schedule)
	optimiser.muons = make([]muon, len(workers))
	saved := checkpoint{run, job.Header, job.Params}
	step, err := saved.resume()
	if err != nil {
		return err
	}
	report := newProgress(run, step, job.Params.Count(), len(workers))
	for savedAt := time.Now(); step < run.Steps && ctx.Err() == nil; {
		loss, tokens, err := job.gradients(run, step, workers)
		if err != nil {
			return err
		}
		optimiser.step(step, workers[0].tape, tokens)
		step++
		report.add(step, loss, tokens)
		if time.Since(savedAt) > checkpointEvery {
			if err := saved.save(step); err != nil {
				return err
			}
			savedAt = time.Now()
		}
	}
	if err := saved.save(step); err != nil || step == run.Steps {
		return err
	}
	return fmt.Errorf("training stopped at step %d of %d: %w", step, run.Steps, ctx.Err())
}

// gradients leaves the whole batch's gradient on the first worker's tape.
func (job Job[E]) gradients(run model.Run, step int, workers []worker) (loss float64, tokens int, err error) {
	var group errgroup.Group
	for i := range workers {
		group.Go(func() error {
			first := step * run.Batch
			return job.work(&workers[i], run.Seed, first+i*run.Batch/len(workers), first+(i+1)*run.Batch/len(workers))
		})
	}
	if err := group.Wait(); err != nil {
		return 0, 0, err
	}
	for _, w := range workers {
		loss, tokens = loss+w.loss, tokens+w.tokens
	}
	eachParam(job.Params, len(workers), func(_ int, p *layer.Param) {
		for _, w := range workers[1:] {
			kernel.Add(workers[0].tape.Grad(p), w.tape.Grad(p))
			clear(w.tape.Grad(p))
		}
	})
	if math.IsNaN(loss) || math.IsInf(loss, 0) {
		return 0, 0, errors.New("the loss is not a number: lower the learning rate")
	}
	return loss, tokens, nil
}

// eachParam shares the parameters out among some goroutines. The result must not depend on which gets which.
func eachParam(params *layer.Params, workers int, visit func(worker int, p *layer.Param)) {
	var next atomic.Int64
	var group sync.WaitGroup
	for worker := range workers {
		group.Go(func() {
			for i := next.Add(1); i <= int64(len(params.All)); i = next.Add(1) {
				visit(worker, params.All[i-1])
			}
		})
	}
	group.Wait()
}

// passSize is how many examples go through the network at once. More would fall out of the processor's cache.
const passSize = 16

func (job Job[E]) work(w *worker, seed uint64, from, to int) error {
	w.loss, w.tokens = 0, 0
	for ; from < to; from += passSize {
		if err := job.pass(w, seed, from, min(from+passSize, to)); err != nil {
			return err
		}
	}
	return nil
}

func (job Job[E]) pass(w *worker, seed uint64, from, to int) error {
	batch := make([]E, 0, to-from)
	for index := from; index < to; index++ {
		example := job.Source(index, seeded(seed, index))
		if err := job.Check(example); err != nil {
			return fmt.Errorf("example %d: %w", index, err)
		}
		batch = append(batch, example)
	}
	w.tape.Reset(seeded(^seed, from))
	loss, tokens := job.Loss(w.tape, batch)
	w.loss += float64(loss.Data[0])
	w.tokens += tokens
	return w.tape.Backward(loss)
}

// seeded spreads the index over all bits, as near seeds begin near streams.
func seeded(seed uint64, index int) *rand.Rand {
	return rand.New(rand.NewPCG(seed, uint64(index+1)*0x9e3779b97f4a7c15))
}

// MeanLoss returns the loss per token of examples, without learning or dropout.
func (job Job[E]) MeanLoss(examples []E) float64 {
	const batch = 16
	sum, count := 0.0, 0
	for ; len(examples) > 0; examples = examples[min(batch, len(examples)):] {
		loss, tokens := job.Loss(nil, examples[:min(batch, len(examples))])
		sum = sum + float64(loss.Data[0])
		count = count + tokens
	}
	return sum / float64(count)
}

// CheckTarget checks that an output has tokens below choices, and ends with 0.
func CheckTarget(target []int32, choices int) error {
	if len(target) == 0 || slices.Index(target, 0) != len(target)-1 {
		return errors.New("a target must have one 0, at its end")
	}
	if slices.Min(target) < 0 || int(slices.Max(target)) >= choices {
		return fmt.Errorf("a target has a token outside 0..%d", choices-1)
	}
	return nil
}
