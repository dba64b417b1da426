package main

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"sqlgloss/config"
	"sqlgloss/policy/alert"
	"sqlgloss/review"
	"sqlgloss/service"
)

func init() {
	settings := pflag.NewFlagSet("settings", pflag.ContinueOnError)
	config.AddFlags(settings)
	cmd := &cobra.Command{
		Use:   "test --config FILE",
		Short: "Send a test alert to each receiver",
		Long: `Send a test alert to each receiver that the settings name, and exit with status 1
if one does not take it. It needs no running proxy.`,
		Example: "  sqlgloss alerts test --config /etc/sqlgloss/sqlgloss.yaml",
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return testAlerts(cmd, settings) },
	}
	settings.VisitAll(func(flag *pflag.Flag) {
		if flag.Name == "config" || strings.HasPrefix(flag.Name, "alerts-") && flag.Name != "alerts-verify-interval" {
			cmd.Flags().AddFlag(flag)
		}
	})
	group := newGroupCommand("alerts", "Try the receivers of alerts")
	group.AddCommand(cmd)
	root.AddCommand(group)
}

func testAlerts(cmd *cobra.Command, flags *pflag.FlagSet) error {
	cfg, err := config.LoadPartial(flags, os.Environ())
	if err != nil {
		return err
	}
	settings, err := service.AlertSettings(cfg)
	if err != nil {
		return err
	}
	if len(settings.Receivers) == 0 {
		return errors.New("no receiver is set: give alerts.webhook, alerts.slack or alerts.alertmanager")
	}
	took, err := alert.Send(cmd.Context(), settings, alert.Test())
	for _, receiver := range took {
		fmt.Fprintf(cmd.OutOrStdout(), "alerts.%s took the test alert\n", receiver)
	}
	return err
}

// damageAlert gives the function that tells the settings' receivers of a log that does not verify.
func damageAlert(cmd *cobra.Command, flags *pflag.FlagSet) func(review.Proof) {
	load := func() (config.Config, error) { return config.LoadPartial(flags, os.Environ()) }
	return service.AlertUnverified(cmd.Context(), load, func(err error) { cmd.PrintErrln("sqlgloss:", err) })
}
