package service

import (
	"errors"
	"os"
	"strings"

	"sqlgloss/audit"
	"sqlgloss/config"
)

// Reload puts in force the settings that load gives, and reads the files that they
// name again. If any of it fails, nothing changes. Either way the log records it.
func (s *Service) Reload(load func() (config.Config, error)) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.stopping.Load() {
		return errors.New("the proxy has stopped")
	}
	if s.handedOver.Load() {
		s.messages.Warnf("process %d has handed over, so it is the new one that takes SIGHUP", os.Getpid())
		return errors.New("the proxy has handed over")
	}
	wanted, err := load()
	if err == nil {
		err = s.apply(wanted)
	}
	if err != nil {
		s.messages.Errorf("reload failed, so the settings stay as they were: %v", err)
		// A failing log holds the record, and has said so itself.
		_ = s.gateway.Note(&audit.Record{Event: audit.EventReload, Outcome: audit.OutcomeError, Error: err.Error()})
	}
	return err
}

func (s *Service) apply(wanted config.Config) error {
	cfg := config.Reloaded(s.config, wanted)
	if err := cfg.Validate(); err != nil {
		return err
	}
	settings, err := gatewaySettings(cfg, s.messages.Warnf)
	if err != nil {
		return err
	}
	relay, err := s.proxyOptions(cfg)
	if err != nil {
		return err
	}
	reports, err := ReportSettings(cfg)
	if err != nil {
		return err
	}
	if err := checkConsole(cfg); err != nil {
		return err
	}
	reloadAlerts, err := s.prepareAlerts(cfg)
	if err != nil {
		return err
	}
	changed, waiting := config.Changed(s.config, cfg), config.Changed(cfg, wanted)
	detail := withBaselines(settings.Rules, map[string]any{"settings": cfg})
	if len(changed) > 0 {
		detail["changed"] = changed
	}
	if len(waiting) > 0 {
		detail["needs_restart"] = waiting
	}
	announcement := note(audit.EventReload, detail)
	announcement.Outcome = audit.OutcomeOK
	if err := s.gateway.Reload(settings, announcement, func() error { return s.proxy.Reload(relay) }); err != nil {
		return err
	}
	s.config = cfg
	reloadAlerts()
	if o := s.observer.Load(); o != nil {
		o.Reload(observerSettings(cfg))
	}
	if owner := s.owner.Load(); owner != nil {
		owner.Reload(cfg.Backend)
	}
	s.reloadConsole(reports)
	s.messages.Infof("reloaded; changed settings: %v", changed)
	if len(waiting) > 0 {
		s.messages.Warnf("only a restart changes %s", strings.Join(waiting, ", "))
	}
	return nil
}
