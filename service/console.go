package service

import (
	"cmp"
	"fmt"
	"net"
	"time"

	"sqlgloss/config"
	"sqlgloss/review"
	"sqlgloss/review/console"
	"sqlgloss/review/report"
)

// ReportSettings gives the settings of the reports, also to commands that run no proxy.
func ReportSettings(cfg config.Config) (s report.Settings, err error) {
	r := cfg.Report
	s = report.Settings{
		SensitiveTables: cfg.Sensitive.Tables, SensitiveColumns: cfg.Sensitive.Columns,
		ApplicationAccounts: r.ApplicationAccounts, PrivilegedAccounts: r.PrivilegedAccounts,
		BaselineDays: r.BaselineDays, LargeReadRows: r.LargeReadRows, DenialBurst: r.DenialBurst,
		BulkRows: cfg.Sensitive.BulkRows, BulkSeconds: int(time.Duration(cfg.Sensitive.BulkWithin) / time.Second),
		RuleSums: ruleSums(cfg),
	}
	s.WorkingHours, err = review.ParseHours(r.WorkingHours)
	if err != nil {
		return s, fmt.Errorf("report.working_hours is %.80q: %w", r.WorkingHours, err)
	}
	s.Zone, err = time.LoadLocation(cmp.Or(r.Timezone, "Local"))
	if err != nil {
		return s, fmt.Errorf("report.timezone is %.80q: want a name such as UTC or Europe/Paris", r.Timezone)
	}
	return s, nil
}

// ConsoleOptions gives the options of a console that records its readings in the audit folder.
func ConsoleOptions(
	cfg config.Config, source *review.Source, reports report.Settings, notify func(error),
) console.Options {
	chain := auditOptions(cfg, notify, nil)
	return console.Options{
		Source: source, Listen: cfg.Console.Listen, TokenFile: cfg.Console.TokenFile, Dir: cfg.Audit.Dir, Log: chain,
		Masking: Masking(cfg), Reports: reports, Reviewers: cfg.Console.Reviewers, SSO: console.SSO(cfg.Console.SSO),
	}
}

// checkConsole refuses settings that the console would not take.
func checkConsole(cfg config.Config) error {
	return console.CheckAccess(console.SSO(cfg.Console.SSO), cfg.Console.Reviewers)
}

// openConsole starts the console, if the settings ask for one.
func (s *Service) openConsole() error {
	reports, err := ReportSettings(s.config)
	if err != nil || s.config.Console.Listen == "" {
		return err
	}
	source, err := review.OpenFolder(s.config.Audit.Dir)
	if err != nil {
		return err
	}
	source.Unverified = s.raiseUnverified
	options := ConsoleOptions(s.config, source, reports, s.notify)
	options.Errors = s.httpLog()
	options.Rows = s.rowReader()
	options.Token = s.consoleToken
	listen := func() (net.Listener, error) { return console.Listen(options) }
	options.Listener, err = s.sockets.Listen("console "+options.Listen, listen)
	if err == nil {
		s.console, err = console.Start(options)
	}
	if err != nil {
		return fmt.Errorf("console: %w", err)
	}
	s.consoleToken = s.console.Token()
	return s.linkAlerts()
}

// reloadConsole gives the console the settings that are now in force.
func (s *Service) reloadConsole(reports report.Settings) {
	if s.console == nil {
		return
	}
	options := ConsoleOptions(s.config, nil, reports, nil)
	options.Rows = s.rowReader()
	if err := s.console.Reload(options); err != nil {
		s.messages.Errorf("the console keeps its old settings: %v", err)
	}
}

// ConsoleURL returns the console's address, with its token if it has no token file, or "" if it is off.
func (s *Service) ConsoleURL() string {
	if s.console == nil {
		return ""
	}
	return s.console.URL()
}
