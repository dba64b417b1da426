package service

import (
	"cmp"
	"crypto/tls"
	"fmt"
	"os"
	"strings"

	"github.com/go-sql-driver/mysql"
	"github.com/prometheus/client_golang/prometheus"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"sqlgloss/audit"
	"sqlgloss/config"
	"sqlgloss/observer"
	"sqlgloss/observer/rows"
	"sqlgloss/proxy"
	"sqlgloss/review"
	"sqlgloss/service/handover"
)

// ObserverLogin gives the observer's account. Its password is that of the DSN,
// of observer.password_file or of the variable SQLGLOSS_PASSWORD, in that order.
func ObserverLogin(cfg config.Config) (*mysql.Config, error) {
	login, err := cfg.Observer.DSN.Parse()
	if err != nil {
		return nil, fmt.Errorf("observer.dsn %w", err)
	}
	if login.Passwd == "" && cfg.Observer.PasswordFile != "" {
		login.Passwd, err = readPassword(cfg.Observer.PasswordFile)
		if err != nil {
			return nil, fmt.Errorf("observer.password_file: %w", err)
		}
	}
	login.Passwd = cmp.Or(login.Passwd, os.Getenv("SQLGLOSS_PASSWORD"))
	switch backend := cfg.BackendTLS; {
	case login.TLSConfig != "" || login.Net == "unix":
	case backend.CA != "" || backend.ServerName != "":
		login.TLS, err = proxy.VerifyBackend(backend.CA, backend.ServerName)
	default: // as the mysql client does
		login.TLS = &tls.Config{InsecureSkipVerify: true}
		login.AllowFallbackToPlaintext = backend.Mode != "always"
	}
	if login.TLS != nil {
		login.TLS = proxy.ForAnyServer(login.TLS)
	}
	return login, err
}

func readPassword(path string) (string, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return "", err
	}
	text, _, err := transform.String(unicode.BOMOverride(transform.Nop), string(data))
	password := strings.TrimRight(text, "\r\n")
	if err != nil || password == "" || strings.ContainsAny(password, "\r\n") {
		return "", fmt.Errorf("%s must hold the password and nothing else", path)
	}
	return password, nil
}

func observerSettings(cfg config.Config) observer.Settings {
	o := cfg.Observer
	return observer.Settings{
		Accounts: o.ExpectedAccounts, Tables: o.ExpectedTables, Servers: o.ExpectedServers,
		LeavesOut: len(cfg.Audit.Exclude) > 0,
	}
}

// openObserver makes the observer, if the settings ask for one. The journal is not yet recovered.
func (s *Service) openObserver() error {
	if s.config.Observer.DSN == "" {
		return nil
	}
	login, err := ObserverLogin(s.config)
	if err != nil {
		return err
	}
	o, err := observer.New(observer.Options{
		Login: login, Log: s.log, Dir: s.config.Audit.Dir, Messages: s.messages, Settings: observerSettings(s.config),
	})
	s.observer.Store(o)
	return err
}

func (s *Service) startObserver() {
	if o := s.observer.Load(); o != nil {
		all := &processes{service: s, owner: s.owner.Load()}
		o.Start(observer.Proxy{
			Note: all.note, Activities: all.activities, Maker: s.gateway.Maker, Catalog: s.gateway.Catalog(),
		})
	}
}

// processes shows the observer this process and the retired ones as one proxy.
type processes struct {
	service *Service
	owner   *handover.Owner
	// unlisted is why a list of activities was not whole.
	unlisted error
}

func (p *processes) activities() []proxy.Activity {
	activities := p.service.proxy.Activities()
	sessions, err := p.owner.Sessions()
	p.unlisted = cmp.Or(p.unlisted, err)
	for _, s := range sessions {
		activities = append(activities, proxy.Activity{
			Conn: &proxy.Conn{ID: s.Conn}, State: &proxy.State{Database: s.Database}, Start: s.Start, SQL: string(s.SQL),
		})
	}
	return activities
}

// note fails the wait that follows a list which was not whole, so that nothing is judged by that.
func (p *processes) note(records ...*audit.Record) error {
	if err := p.unlisted; err != nil && len(records) == 0 {
		p.unlisted = nil
		return err
	}
	return p.service.gateway.Note(records...)
}

// rowReader is nil without an observer.
func (s *Service) rowReader() review.RowReader {
	o := s.observer.Load()
	if o == nil {
		return nil
	}
	return rows.Reader(o.Server())
}

func (s *Service) observerStats() observer.Stats {
	if o := s.observer.Load(); o != nil {
		return o.Stats()
	}
	return observer.Stats{}
}

func observerMetrics(stats func() observer.Stats) []prometheus.Collector {
	const prefix = "sqlgloss_observer_"
	counter := func(name, help string, read func(observer.Stats) uint64) prometheus.Collector {
		return prometheus.NewCounterFunc(prometheus.CounterOpts{Name: prefix + name, Help: help},
			func() float64 { return float64(read(stats())) })
	}
	readUntil := prometheus.GaugeOpts{
		Name: prefix + "read_until_seconds", Help: "The Unix time before which each change has its record, or 0.",
	}
	return []prometheus.Collector{
		counter("changes_total", "Transactions read from the binary log, bypasses included.",
			func(s observer.Stats) uint64 { return s.Changes }),
		counter("bypasses_total", "Changes that no proxied statement accounts for.",
			func(s observer.Stats) uint64 { return s.Bypasses }),
		counter("direct_sessions_total", "Sessions that went round the proxy, expected ones included.",
			func(s observer.Stats) uint64 { return s.DirectSessions }),
		counter("gaps_total", "Gaps that the observer recorded.", func(s observer.Stats) uint64 { return s.Gaps }),
		prometheus.NewGaugeFunc(readUntil, func() float64 { return float64(max(0, stats().ReadUntil.Unix())) }),
	}
}
