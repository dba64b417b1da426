package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"sqlgloss/research/paper"
)

// tableSystems are the trained rows of the paper's table.
var tableSystems = []string{"seq2seq-copy", "tree2seq", "nge", "pge"}

// manyConditions is the number of conditions from which the paper finds graphs ahead.
const manyConditions = 3

// table trains each system for the same CPU time. Its folder keeps each one's checkpoint and row, so that a run
// which is stopped goes on where it was.
type table struct {
	folder      string
	budget      time.Duration
	timedSteps  int
	train, test []paper.Pair
	progress    io.Writer
}

// tableRow is what is known of a system so far.
type tableRow struct {
	Budget         time.Duration
	Pairs          int // in the test
	StepsPerMinute float64
	Steps          int
	All, Many      *scores // nil until it is scored
}

type scores struct {
	Pairs            int
	Corpus, Sentence float64
}

func tableCommand() *cobra.Command {
	t := table{budget: 90 * time.Minute, timedSteps: 40, progress: os.Stderr}
	pairs := 0
	cmd := &cobra.Command{
		Use:   "table WIKISQL_DIR WORK_DIR",
		Short: "Train the Graph2Seq paper's systems for the same CPU time each, and print their table",
		Args:  cobra.ExactArgs(2),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			t.folder = args[1]
			t.train, err = paper.ReadWikiSQL(filepath.Join(args[0], "train.jsonl"))
			if err != nil {
				return err
			}
			t.test, err = paper.ReadWikiSQL(filepath.Join(args[0], "test.jsonl"))
			if err != nil {
				return err
			}
			if pairs > 0 {
				t.test = t.test[:min(pairs, len(t.test))]
			}
			return t.run(cmd.Context(), cmd.OutOrStdout())
		},
	}
	cmd.Flags().DurationVar(&t.budget, "budget", t.budget, "CPU time for each system's training")
	cmd.Flags().IntVar(&t.timedSteps, "timed-steps", t.timedSteps, "steps that are timed to fix each system's number")
	cmd.Flags().IntVar(&pairs, "pairs", 0, "score only the first so many test pairs (0: all)")
	return cmd
}

func (t table) run(ctx context.Context, w io.Writer) error {
	if err := os.MkdirAll(t.folder, 0o750); err != nil {
		return err
	}
	out := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(out, "system\tsteps a CPU-minute\tsteps\tpairs\tBLEU-4\tsentence BLEU\t"+
		"with 3+ conditions\tBLEU-4\tsentence BLEU")
	for _, system := range tableSystems {
		row, err := t.row(ctx, system)
		if err != nil {
			return fmt.Errorf("%s: %w", system, err)
		}
		fmt.Fprintf(out, "%s\t%.0f\t%d\t%v\t%v\n", system, row.StepsPerMinute, row.Steps, row.All, row.Many)
	}
	return out.Flush()
}

func (s *scores) String() string {
	if s.Pairs == 0 {
		return "0\t-\t-"
	}
	return fmt.Sprintf("%d\t%.2f\t%.2f", s.Pairs, s.Corpus, s.Sentence)
}

// row does what is left to do for one system.
func (t table) row(ctx context.Context, system string) (tableRow, error) {
	path := filepath.Join(t.folder, system+".json")
	row, err := readRow(path)
	if errors.Is(err, fs.ErrNotExist) {
		row, err = t.plan(ctx, system)
		if err == nil {
			err = writeRow(path, row)
		}
	}
	switch {
	case err != nil:
		return row, err
	case row.Budget != t.budget:
		return row, fmt.Errorf("%s is of a run with the budget %v: name another folder", path, row.Budget)
	case row.All != nil && row.Pairs == len(t.test):
		return row, nil
	}
	run := paperRun(row.Steps)
	run.Seed = 1
	run.Workers = 1
	run.Progress = t.progress
	run.Checkpoint = filepath.Join(t.folder, system+".checkpoint")
	network := paper.New(paper.Variants[system], t.train, run.Seed)
	if err := network.Train(ctx, run, t.train); err != nil {
		return row, err
	}
	texts := network.Write(t.test)
	row.Pairs = len(t.test)
	row.All = score(texts, t.test, 0)
	row.Many = score(texts, t.test, manyConditions)
	return row, writeRow(path, row)
}

// plan times a few steps. The learning rate falls to zero at the last step, so their number must be known first.
func (t table) plan(ctx context.Context, system string) (tableRow, error) {
	run := paperRun(t.timedSteps)
	run.Workers = 1
	network := paper.New(paper.Variants[system], t.train, 1)
	before, err := cpuTime()
	if err != nil {
		return tableRow{}, err
	}
	if err := network.Train(ctx, run, t.train); err != nil {
		return tableRow{}, err
	}
	after, err := cpuTime()
	rate := float64(t.timedSteps) / max(after-before, time.Millisecond).Minutes()
	return tableRow{Budget: t.budget, StepsPerMinute: rate, Steps: max(1, int(rate*t.budget.Minutes()))}, err
}

func cpuTime() (time.Duration, error) {
	var usage syscall.Rusage
	err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano()), err
}

// score judges the texts of the pairs that have at least so many conditions.
func score(texts [][]string, pairs []paper.Pair, conditions int) *scores {
	var written, references [][]string
	var choices [][][]string
	for i, pair := range pairs {
		if pair.Conditions >= conditions {
			written = append(written, texts[i])
			references = append(references, pair.Text)
			choices = append(choices, [][]string{pair.Text})
		}
	}
	if written == nil {
		return &scores{}
	}
	return &scores{len(written), paper.CorpusBLEU(written, references), paper.SentenceBLEU(written, choices)}
}

func readRow(path string) (row tableRow, err error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return row, err
	}
	err = json.Unmarshal(data, &row)
	return row, err
}

func writeRow(path string, row tableRow) error {
	data, err := json.Marshal(row)
	if err != nil {
		return err
	}
	if err := os.WriteFile(path+".new", data, 0o600); err != nil {
		return err
	}
	return os.Rename(path+".new", path)
}
