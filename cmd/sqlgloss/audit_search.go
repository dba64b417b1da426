package main

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"sqlgloss/review"
	"sqlgloss/review/present"
)

const stepsUsage = "print the whole explanation under each summary"

func init() {
	var view review.View
	var steps, asOCSF bool
	cmd := asQuery(&cobra.Command{
		Use:   "search --audit-dir DIR [filters] [WORD...]",
		Short: "Print the records that match, oldest first",
		Long: `Print every record that matches all the filters, oldest first. Each write is
marked as committed, rolled back or unknown. With --session, --conn or --txn the
records are told as a story. With --group-by or --count they are summed up.

Names ignore case and take * for any text. Several, with commas between, mean any of them.`,
		Example: `  sqlgloss audit search --audit-dir ./audit --table orders --writes --since "yesterday 18:00"
  sqlgloss audit search --audit-dir ./audit --risk '*' --since 2h --json
  sqlgloss audit search --audit-dir ./audit --writes --since 7d --group-by user --sort rows --top 5
  sqlgloss audit search --audit-dir ./audit --txn 1207`,
	}, func(cmd *cobra.Command, q *query) error {
		if asOCSF {
			q.format = present.OCSF
		}
		return search(cmd, q, view, steps)
	})
	for _, key := range review.ViewKeys {
		set := func(value string) error { return view.Set(key.Name, value) }
		if key.Value == "" {
			cmd.Flags().BoolFunc(key.Name, key.Help, set)
		} else {
			cmd.Flags().Var(viewFlag{key.Value, set}, key.Name, key.Help)
		}
	}
	cmd.Flags().BoolVar(&steps, "steps", false, stepsUsage)
	cmd.Flags().BoolVar(&asOCSF, "ocsf", false, "print JSON Lines of OCSF events")
	for _, other := range []string{"json", "csv", "group-by", "count"} {
		cmd.MarkFlagsMutuallyExclusive("ocsf", other)
	}
	auditCommand.AddCommand(cmd)
}

type viewFlag struct {
	placeholder string
	set         func(string) error
}

func (f viewFlag) String() string         { return "" }
func (f viewFlag) Type() string           { return f.placeholder }
func (f viewFlag) Set(value string) error { return f.set(value) }

func search(cmd *cobra.Command, q *query, view review.View, steps bool) error {
	if err := view.Check(); err != nil {
		return err
	}
	if view.Sums() {
		return sumUp(cmd, q, view)
	}
	source, countUnseen := q.source.WatchUnseen(q.filter)
	entries := source.Pick(cmd.Context(), q.filter, view)
	out := present.NewPrinter(cmd.OutOrStdout(), q.format, q.zone)
	out.Steps = steps
	found := false
	for e, err := range entries {
		if err != nil {
			return errors.Join(err, out.Flush())
		}
		if err := out.Print(e); err != nil {
			return err
		}
		found = true
	}
	if !found {
		if err := q.source.WhyEmpty(cmd.Context(), q.filter); err != nil {
			return err
		}
		if q.format == present.Text || q.format == present.Story {
			cmd.PrintErrln("No record matches.")
		}
	}
	if err := out.Flush(); err != nil {
		return err
	}
	return warnOfUnseen(cmd, countUnseen)
}

func sumUp(cmd *cobra.Command, q *query, view review.View) error {
	source, countUnseen := q.source.WatchUnseen(q.filter)
	grouping, err := source.Groups(cmd.Context(), q.filter, view, q.zone)
	if err == nil && grouping.Total.Count == 0 {
		err = q.source.WhyEmpty(cmd.Context(), q.filter)
	}
	if err != nil {
		return err
	}
	if err := present.Groups(cmd.OutOrStdout(), grouping, q.format, q.zone); err != nil {
		return err
	}
	return warnOfUnseen(cmd, countUnseen)
}

// warnOfUnseen says how many statements a search could not judge.
func warnOfUnseen(cmd *cobra.Command, count func(context.Context) (review.Unseen, error)) error {
	unseen, err := count(cmd.Context())
	if unseen.Statements > 0 {
		cmd.PrintErrln(present.Unseen(unseen), "They were passed over, and may belong here.")
		cmd.PrintErrln("--unknown-reach lists them. audit import of a schema dump, or --observer-dsn, fills the catalog.")
	}
	return err
}
