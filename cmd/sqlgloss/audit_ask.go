package main

import (
	"fmt"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"sqlgloss/config"
	"sqlgloss/review/ask"
	"sqlgloss/review/present"
)

func init() {
	var show, steps bool
	cmd := asReading(&cobra.Command{
		Use:   "ask --audit-dir DIR QUESTION",
		Short: "Answer a question in English about the log",
		Long: `Turn a question into an audit search, print that command on standard error, and
run it. A question that is not understood, or that no search answers, is refused.`,
		Example: `  sqlgloss audit ask --audit-dir ./audit "who deleted from orders last night?"
  sqlgloss audit ask --audit-dir ./audit --show "failed logins per client since Monday"`,
		Args: cobra.MinimumNArgs(1),
	}, nil, func(cmd *cobra.Command, q *query) error { return askLog(cmd, q, show, steps) })
	cmd.Flags().BoolVar(&show, "show", false, "print only the command, on standard output")
	cmd.Flags().BoolVar(&steps, "steps", false, stepsUsage)
	auditCommand.AddCommand(cmd)
}

func askLog(cmd *cobra.Command, q *query, show, steps bool) error {
	cfg, err := config.LoadPartial(q.flags.settings, os.Environ())
	if err != nil {
		return err
	}
	setting := ask.Setting{Now: time.Now().In(q.zone), WorkingHours: cfg.Report.WorkingHours}
	found, err := ask.Log(cmd.Context(), q.source, strings.Join(cmd.Flags().Args(), " "), setting)
	if err != nil {
		return err
	}
	for _, note := range found.Notes {
		cmd.PrintErrln(note)
	}
	whole := ask.Search{Flags: append(repeatedFlags(cmd), found.Flags...)}
	command := present.Line(strings.TrimSpace("sqlgloss audit search " + whole.String()))
	if show {
		_, err := fmt.Fprintln(cmd.OutOrStdout(), command)
		return err
	}
	cmd.PrintErrln(command)
	filter, view, err := found.Parse(setting.Now)
	if err != nil {
		return err
	}
	q.filter = filter
	return search(cmd, q, view, steps)
}

// repeatedFlags are those of this command that the search needs too. ClickHouse's password is left out.
func repeatedFlags(cmd *cobra.Command) (flags []ask.Flag) {
	for _, name := range []string{"config", "audit-dir", "clickhouse", "timezone"} {
		if !cmd.Flags().Changed(name) {
			continue
		}
		value := cmd.Flag(name).Value.String()
		if address, err := url.Parse(value); name == "clickhouse" && err == nil && address.User != nil {
			address.User = url.User(address.User.Username())
			value = address.String()
		}
		flags = append(flags, ask.Flag{Key: name, Value: value})
	}
	return flags
}
