package main

import (
	"github.com/spf13/cobra"

	"sqlgloss/learn/evaluate"
)

func init() {
	var c evaluate.Calibration
	cmd := &cobra.Command{
		Use:   "confidence --data DIR --dsn DSN --out FILE [QUESTIONS.jsonl...]",
		Short: "Fit the English-to-SQL model's ranking and confidence, on held-back databases",
		RunE: func(cmd *cobra.Command, args []string) error {
			c.Questions = args
			return evaluate.Calibrate(cmd.Context(), c, cmd.OutOrStdout())
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&c.DataDir, "data", "", "folder that holds the public data sets")
	flags.StringVar(&c.DSN, "dsn", "", "a server that holds the databases: user[:password]@tcp(host:port)/")
	flags.StringVar(&c.Weights, "weights", "", "weights to fit to, instead of the built-in ones")
	flags.StringSliceVar(&c.Learned, "learned", nil, "`files` that sqlgloss learn wrote for some of the databases")
	flags.StringVar(&c.Out, "out", "", "file to write the calibration to")
	for _, name := range []string{"data", "dsn", "out"} {
		cobra.CheckErr(cmd.MarkFlagRequired(name))
	}
	trainCommand.AddCommand(cmd)
}
