package main

import (
	"errors"
	"fmt"
	"log"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"sqlgloss/observer/binlog"
	"sqlgloss/observer/rows"
	"sqlgloss/review/console"
	"sqlgloss/service"
)

type consoleCommand struct {
	reviewFlags
	listen   string
	observed *binlog.Server // nil without observer.dsn
}

func init() {
	var c consoleCommand
	cmd := &cobra.Command{
		Use:   "console --audit-dir DIR [--listen HOST:PORT]",
		Short: "Serve the web console",
		Long: `Serve a web console on loopback: a live feed, search, shapes, query graphs, the
daily review, the reports and the chain's state. It prints its address with a new token.

Each reading and each reviewer's mark is recorded in a sealed chain of its own,
in the subfolder console. SIGHUP reloads the settings and the public keys.
The token file needs no reload.`,
		Example: `  sqlgloss audit console --audit-dir ./audit
  sqlgloss audit console --clickhouse http://127.0.0.1:8123 --config sqlgloss.yaml`,
		Args: cobra.NoArgs,
		RunE: c.run,
	}
	flags := cmd.Flags()
	flags.StringVar(&c.listen, "listen", service.DefaultConsole,
		"the `address`, on loopback unless there is single sign-on; port 0 takes a free one")
	flags.StringVar(&c.recordDir, "record-dir", "",
		"record readings and marks under this `folder` instead, for a log that you cannot add to")
	c.add(cmd)
	c.settings.VisitAll(func(flag *pflag.Flag) {
		if strings.HasPrefix(flag.Name, "console-") && flag.Name != "console-listen" {
			flags.AddFlag(flag)
		}
	})
	flags.AddFlag(c.settings.Lookup("audit-seal-key"))
	flags.AddFlag(c.settings.Lookup("observer-dsn"))
	flags.AddFlag(c.settings.Lookup("observer-password-file"))
	auditCommand.AddCommand(cmd)
}

func (c *consoleCommand) run(cmd *cobra.Command, _ []string) error {
	reload := make(chan os.Signal, 1)
	signal.Notify(reload, syscall.SIGHUP)
	defer signal.Stop(reload)

	messages := log.New(cmd.ErrOrStderr(), "sqlgloss: ", 0)
	options, err := c.options(messages)
	if err != nil {
		return err
	}
	options.Source.Unverified = damageAlert(cmd, &c.settings)
	running, err := console.Start(options)
	if errors.Is(err, console.ErrUnrecorded) {
		return fmt.Errorf("%w\nTo record them in a folder of your own, give --record-dir", err)
	} else if err != nil {
		return err
	}
	fmt.Fprintln(cmd.OutOrStdout(), "The console is at", running.URL())
	if options.TokenFile != "" {
		fmt.Fprintln(cmd.OutOrStdout(), "Its tokens are in", options.TokenFile)
	}
	fmt.Fprintln(cmd.OutOrStdout(), "Readings are recorded in", running.RecordsIn())
	for {
		select {
		case <-reload:
			c.reload(running, options, messages)
		case <-cmd.Context().Done():
			return running.Close()
		}
	}
}

func (c *consoleCommand) reload(running *console.Console, started console.Options, messages *log.Logger) {
	options, err := c.options(messages)
	if err == nil {
		err = running.Reload(options)
	}
	if err != nil {
		messages.Printf("reload failed, so the settings stay as they were: %v", err)
		return
	}
	messages.Print("reloaded")
	if options.TokenFile != started.TokenFile {
		messages.Print("only a restart changes console.token_file")
	}
}

// options reads the settings, and the files that they name.
func (c *consoleCommand) options(messages *log.Logger) (console.Options, error) {
	in, err := c.open()
	if err != nil {
		return console.Options{}, err
	}
	cfg := in.config
	if c.recordDir != "" || cfg.Audit.Dir == "" {
		cfg.Audit.Dir, err = c.ownFolder()
		if err != nil {
			return console.Options{}, err
		}
		cfg.Audit.SealKey = "" // that folder has a key of its own
	}
	cfg.Console.Listen = c.listen
	options := service.ConsoleOptions(cfg, in.source, in.reports, func(trouble error) {
		if trouble != nil {
			messages.Printf("record of readings: %v", trouble)
		}
	})
	options.Kept = in.kept
	options.Errors = messages
	if c.observed == nil && cfg.Observer.DSN != "" {
		c.observed, err = openObserved(cfg)
		if err != nil {
			return console.Options{}, err
		}
	}
	if c.observed != nil {
		options.Rows = rows.Reader(c.observed)
	}
	return options, nil
}
