// Command reproduce repeats the two published experiments that sqlgloss's models
// are compared with. It is no part of the sqlgloss binary.
package main

import (
	"context"
	"os"
	"os/signal"
	"runtime"
	"syscall"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"sqlgloss/model"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop)
	root := &cobra.Command{Use: "reproduce", SilenceUsage: true}
	root.AddCommand(wikiSQLCommand(), tableCommand(), stackOverflowCommand())
	root.AddCommand(splitCommand(), transformerCommand(), scoreCommand())
	if root.ExecuteContext(ctx) != nil {
		os.Exit(1)
	}
}

func addRunFlags(cmd *cobra.Command, run *model.Run) {
	run.Seed, run.Progress = 1, os.Stderr
	cmd.Flags().IntVar(&run.Steps, "steps", run.Steps, "optimiser steps")
	cmd.Flags().IntVar(&run.Workers, "workers", 0, "cores to train on (0: all)")
	cmd.Flags().StringVar(&run.Checkpoint, "checkpoint", "", "file to save progress in, and to resume from")
}

// mapAll applies f to every item, on all cores.
func mapAll[In, Out any](items []In, f func(In) Out) []Out {
	results := make([]Out, len(items))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, item := range items {
		group.Go(func() error {
			results[i] = f(item)
			return nil
		})
	}
	_ = group.Wait() // no task fails
	return results
}
