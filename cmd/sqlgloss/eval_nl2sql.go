package main

import (
	"errors"
	"os"

	"github.com/spf13/cobra"

	"sqlgloss/config"
	"sqlgloss/learn/evaluate"
)

func init() {
	var e evaluate.Options
	var misses string
	cmd := &cobra.Command{
		Use:   "nl2sql --dsn DSN QUESTIONS.jsonl",
		Short: "Measure how many questions are answered with the right rows",
		Long: `Measure how many questions are answered with the right rows.

Each line has db_id, question, query and optionally kind. The server must hold
each db_id as a database. An answer is right when some choice of its columns
gives the query's rows, in order if the query orders them, and exact if it has
no other column. A line without a query is right only if it is refused.
A line with turns, each a question and a query, is a conversation: the turns
after its first are scored.`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			e.Questions = args[0]
			if misses != "" {
				file, createErr := os.Create(misses)
				if createErr != nil {
					return createErr
				}
				defer func() { err = errors.Join(err, file.Close()) }()
				e.Misses = file
			}
			return evaluate.Accuracy(cmd.Context(), e, cmd.OutOrStdout())
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&e.DSN, "dsn", "", "the server: user[:password]@tcp(host:port)/")
	flags.StringVar(&e.Weights, "weights", "", "weights to measure, instead of the built-in ones")
	flags.StringSliceVar(&e.Learned, "learned", nil, "`files` that sqlgloss learn wrote, one for each database")
	flags.Float64Var(&e.MinConfidence, "min-confidence", config.Default().Ask.MinConfidence,
		"refuse a translation below this confidence; 0 always gives the best guess")
	flags.IntVar(&e.Every, "every", 1, "take every Nth line")
	flags.StringVar(&misses, "misses", "", "file to write the missed questions to, with their SQL")
	cobra.CheckErr(cmd.MarkFlagRequired("dsn"))
	evalCommand.AddCommand(cmd)
}
