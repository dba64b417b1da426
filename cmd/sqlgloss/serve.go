package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"sqlgloss/config"
	"sqlgloss/service"
	"sqlgloss/service/handover"
)

func init() {
	var printExample bool
	cmd := &cobra.Command{
		Use:   "serve --listen HOST:PORT --backend HOST:PORT --audit-dir DIR",
		Short: "Relay clients to a server, and log each statement with its explanation",
		Long: `Relay clients to a MySQL or MariaDB server, log each statement with its
explanation, and answer questions in English. It needs no database password.

Each flag is also a key of the --config file and a variable:
--audit-dir, audit.dir, SQLGLOSS_AUDIT_DIR. SIGHUP reloads the file and those
that it names. SIGUSR2 hands over to a new process, without refusing a login.
SIGTERM lets statements and transactions end, and writes every record.`,
		Example: "  sqlgloss serve --listen 127.0.0.1:3307 --backend 127.0.0.1:3306 --audit-dir ./audit",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if printExample {
				_, err := fmt.Fprint(cmd.OutOrStdout(), config.Example)
				return err
			}
			return serve(cmd)
		},
	}
	config.AddFlags(cmd.Flags())
	cmd.Flags().BoolVar(&printExample, "example-config", false, "print a commented file with every key, and exit")
	cmd.Flags().SortFlags = false
	root.AddCommand(cmd)
}

func serve(cmd *cobra.Command) error {
	reload, handOver := make(chan os.Signal, 1), make(chan os.Signal, 1)
	signal.Notify(reload, syscall.SIGHUP)
	defer signal.Stop(reload)
	signal.Notify(handOver, syscall.SIGUSR2)
	defer signal.Stop(handOver)
	// A reader of our messages that goes away must not take the connections with it.
	signal.Ignore(syscall.SIGPIPE)

	load := func() (config.Config, error) { return config.Load(cmd.Flags(), os.Environ()) }
	svc, err := startService(load, cmd.ErrOrStderr())
	if err != nil {
		return err
	}
	handover.NotifyReady()
	ctx := cmd.Context()
	for {
		// A reload and a handover report their own failures, after which all is as it was.
		select {
		case <-reload:
			_ = svc.Reload(load)
		case <-handOver:
			_ = svc.Handover(ctx, load)
		case <-svc.Done():
			return svc.Shutdown(context.WithoutCancel(ctx))
		case <-ctx.Done():
			return svc.Shutdown(context.WithoutCancel(ctx))
		}
	}
}

func startService(load func() (config.Config, error), messages io.Writer) (svc *service.Service, err error) {
	old, err := handover.Inherit()
	if err != nil {
		return nil, err
	}
	cfg, err := load()
	if err == nil {
		svc, err = service.Start(cfg, service.Options{Log: messages, Predecessor: old})
	}
	if err != nil && old != nil {
		old.Fail(err)
	}
	return svc, err
}
