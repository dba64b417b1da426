package service

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"sqlgloss/audit"
	"sqlgloss/config"
	"sqlgloss/policy"
	"sqlgloss/policy/alert"
	"sqlgloss/review"
)

// DefaultConsole is where a console that runs by itself listens.
const DefaultConsole = "127.0.0.1:3380"

// AlertSettings gives the settings of alerts, and reads the files that they name.
func AlertSettings(cfg config.Config) (*alert.Settings, error) {
	console := "http://" + listenAddress(cmp.Or(cfg.Console.Listen, DefaultConsole))
	namesSensitive := len(cfg.Sensitive.Tables)+len(cfg.Sensitive.Columns) > 0
	s := &alert.Settings{
		Receivers: map[string]*url.URL{}, Console: cmp.Or(cfg.Alerts.ConsoleURL, console),
		Proxy: cmp.Or(cfg.Name, hostname()), VerifyInterval: time.Duration(cfg.Alerts.VerifyInterval),
		SumsReads: namesSensitive && cfg.Sensitive.BulkRows > 0, SensitiveTables: cfg.Sensitive.Tables,
		Bulk: review.Bulk{
			Rows: uint64(cfg.Sensitive.BulkRows), Within: time.Duration(cfg.Sensitive.BulkWithin),
			Applications: cfg.Report.ApplicationAccounts,
		},
	}
	for _, r := range cfg.Alerts.Receivers() {
		address, err := receiverURL(r)
		if err != nil {
			return nil, fmt.Errorf("alerts.%s_file: %w", r.Name, err)
		}
		s.Receivers[r.Name] = address
	}
	for _, rule := range cfg.Rules {
		spec := policy.Spec{Name: rule.Name, Then: policy.Action(rule.Then), DryRun: rule.DryRun, Sum: limitOf(rule.Sum)}
		s.Rules = append(s.Rules, spec)
	}
	return s, nil
}

func receiverURL(r config.Receiver) (*url.URL, error) {
	if r.File == "" {
		return r.URL.Parse(), nil // it has been validated
	}
	text, err := readSecret(r.File, "URL")
	if err != nil {
		return nil, err
	}
	address := config.SecretURL(text).Parse()
	if address == nil {
		return nil, fmt.Errorf("%s must hold a URL of the form http://HOST:PORT/PATH, or https", r.File)
	}
	return address, nil
}

func limitOf(sum *config.Sum) *review.Limit {
	if sum == nil {
		return nil
	}
	return &review.Limit{
		Rows: uint64(max(sum.Rows, 0)), Statements: uint64(max(sum.Statements, 0)),
		Within: time.Duration(sum.Within), Per: sum.Per,
	}
}

func ruleSums(cfg config.Config) map[string]review.Limit {
	sums := map[string]review.Limit{}
	for _, rule := range cfg.Rules {
		if limit := limitOf(rule.Sum); limit != nil && limit.Check() == nil {
			sums[rule.Name] = *limit
		}
	}
	return sums
}

func (s *Service) newAlerter() (*alert.Alerter, error) {
	settings, err := AlertSettings(s.config)
	if err != nil {
		return nil, err
	}
	return alert.New(s.config.Audit.Dir, settings, s.messages.Warnf)
}

// prepareAlerts gives the function that puts cfg in force. Its links lead to the port that the console really has.
func (s *Service) prepareAlerts(cfg config.Config) (commit func(), err error) {
	alerter := s.alerter.Load()
	if alerter == nil {
		return func() {}, nil
	}
	settings, err := AlertSettings(cfg)
	if err != nil {
		return nil, err
	}
	if s.console != nil && cfg.Alerts.ConsoleURL == "" {
		settings.Console, _, _ = strings.Cut(s.console.URL(), "?")
	}
	return alerter.Prepare(settings)
}

// linkAlerts follows the start of the console.
func (s *Service) linkAlerts() error {
	commit, err := s.prepareAlerts(s.config)
	if err == nil {
		commit()
	}
	return err
}

func (s *Service) raiseUnverified(p review.Proof) {
	if alerter := s.alerter.Load(); alerter != nil {
		alerter.Raise(alert.Unverified(p))
	}
}

// alertUnopened tells of a log that cannot be opened, and so cannot be followed. A second proxy is no such fault.
func (s *Service) alertUnopened(cause error) {
	if errors.Is(cause, audit.ErrLocked) {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
	defer cancel()
	if err := sendAlert(ctx, s.config, alert.Failing(cause)); err != nil {
		s.messages.Warn(err)
	}
}

func sendAlert(ctx context.Context, cfg config.Config, a *alert.Alert) error {
	settings, err := AlertSettings(cfg)
	if err != nil {
		return fmt.Errorf("no alert was sent: %w", err)
	}
	_, err = alert.Send(ctx, settings, a)
	return err
}

// AlertUnverified gives a [review.Source.Unverified] for a command that runs no proxy. It tells of each damage until
// that has succeeded once. Only damage loads the settings, so who may not read the receivers' files can still verify.
func AlertUnverified(ctx context.Context, load func() (config.Config, error), warn func(error)) func(review.Proof) {
	var told sync.Map
	return func(p review.Proof) {
		if _, known := told.Load(p.Log + p.Damage); known {
			return
		}
		cfg, err := load()
		if err == nil {
			err = sendAlert(ctx, cfg, alert.Unverified(p))
		}
		if err != nil {
			warn(err)
			return
		}
		told.Store(p.Log+p.Damage, true)
	}
}

// addAlertMetrics has the series of every receiver, since a reload can turn one on.
func addAlertMetrics(registry *prometheus.Registry, s *Service) {
	for _, receiver := range alert.Receivers {
		options := func(name, help string) prometheus.Opts {
			labels := prometheus.Labels{"receiver": receiver}
			return prometheus.Opts{Namespace: "sqlgloss", Subsystem: "alerts", Name: name, Help: help, ConstLabels: labels}
		}
		stats := func() (stats alert.Stats) {
			if alerter := s.alerter.Load(); alerter != nil {
				stats = alerter.Stats(receiver)
			}
			return stats
		}
		counter := func(name, help string, read func() float64) {
			registry.MustRegister(prometheus.NewCounterFunc(prometheus.CounterOpts(options(name, help)), read))
		}
		gauge := func(name, help string, read func() float64) {
			registry.MustRegister(prometheus.NewGaugeFunc(prometheus.GaugeOpts(options(name, help)), read))
		}
		counter("sent_total", "Alerts that the receiver took.", func() float64 { return float64(stats().Sent) })
		counter("failures_total", "Tries that failed.", func() float64 { return float64(stats().Failures) })
		counter("rejected_total", "Alerts that were given up.", func() float64 { return float64(stats().Rejected) })
		gauge("waiting", "Alerts that the receiver has yet to take.", func() float64 { return float64(stats().Waiting) })
		gauge("unread_records", "Records that are not yet judged.", func() float64 { return float64(stats().Unread) })
	}
}
