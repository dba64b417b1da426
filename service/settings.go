package service

import (
	"cmp"
	"crypto/tls"
	"fmt"
	"net"
	"os"
	"slices"
	"strings"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"sqlgloss/audit"
	"sqlgloss/config"
	"sqlgloss/gateway"
	"sqlgloss/nl2sql"
	"sqlgloss/proxy"
	"sqlgloss/proxy/pin"
	"sqlgloss/record"
	"sqlgloss/review/ocsf"
	"sqlgloss/ship"
	"sqlgloss/sqlgraph/sqltext"
)

func gatewaySettings(cfg config.Config, logf func(string, ...any)) (gateway.Settings, error) {
	s := gateway.Settings{
		Server:         cfg.Backend,
		Strict:         cfg.Audit.Sync == "strict",
		ServeOnFailure: cfg.Audit.OnFailure == "serve",
		Records:        RecordOptions(cfg),
	}
	for _, rule := range cfg.Audit.Exclude {
		s.Exclude = append(s.Exclude, gateway.Rule(rule))
	}
	var err error
	s.Rules, err = Rules(cfg)
	if err != nil {
		return s, err
	}
	if cfg.Ask.Enabled {
		s.Asker, err = newAsker(cfg, logf)
		if err != nil {
			return s, fmt.Errorf("ask: %w", err)
		}
	}
	return s, s.Check()
}

func newAsker(cfg config.Config, logf func(string, ...any)) (*gateway.Asker, error) {
	s := gateway.AskSettings{
		Options: nl2sql.Options{
			MinConfidence: cfg.Ask.MinConfidence,
			MaxRows:       cfg.Ask.MaxRows,
			Timeout:       time.Duration(cfg.Ask.Timeout),
			Glossary:      cfg.Ask.Glossary,
			Hidden:        cfg.Sensitive.Columns,
			Learned:       cfg.Learned,
			Taught:        cfg.TaughtFile(),
		},
		FollowUps:        cfg.Ask.FollowUps,
		BareEnglishUsers: cfg.Ask.BareEnglishUsers,
		Writers:          cfg.Ask.Writers,
		Teachers:         cfg.Ask.Teachers,
		Warn:             func(warning string) { logf("%s", warning) },
	}
	var err error
	s.Fallback, err = Fallback(cfg, logf)
	if err != nil {
		return nil, err
	}
	return gateway.NewAsker(s)
}

// Fallback gives the larger model of the proxy and of `sqlgloss ask`, or nil if there is none.
func Fallback(cfg config.Config, logf func(string, ...any)) (*nl2sql.Fallback, error) {
	f := cfg.Ask.Fallback
	if f.URL == "" {
		return nil, nil
	}
	key, err := readSecret(f.KeyFile, "key")
	if err != nil {
		return nil, fmt.Errorf("fallback.key_file: %w", err)
	}
	return &nl2sql.Fallback{
		URL: f.URL, Model: f.Model, Key: key, Timeout: time.Duration(f.Timeout),
		Values: f.Values, Masking: Masking(cfg),
		Failed: func(err error) { logf("%v", err) },
	}, nil
}

// readSecret reads a file that holds one word. The noun is what an error calls that word.
func readSecret(path, noun string) (string, error) {
	if path == "" {
		return "", nil
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return "", err
	}
	text, _, err := transform.String(unicode.BOMOverride(transform.Nop), string(data))
	if words := strings.Fields(text); err == nil && len(words) == 1 {
		return words[0], nil
	}
	return "", fmt.Errorf("%s must hold the %s and nothing else", path, noun)
}

func auditOptions(cfg config.Config, notify func(error), needed func(uint64) bool) audit.Options {
	o := audit.Options{Proxy: cmp.Or(cfg.Name, hostname()), SegmentBytes: int64(cfg.Audit.SegmentSize), Notify: notify}
	o.Seal = true
	o.SealKey = cfg.Audit.SealKey
	o.SealInterval = time.Duration(cfg.Audit.SealInterval)
	o.RetentionDays = cfg.Audit.RetentionDays
	o.Needed = needed
	if cfg.Audit.GroupReadable {
		o.Mode = 0o640
	}
	return o
}

func shipOptions(cfg config.Config, logf func(string, ...any)) ship.Options {
	o := ship.Options{Dir: cfg.Audit.Dir, ClickHouse: cfg.ClickHouse, Syslog: cfg.Audit.Syslog, Logf: logf}
	if cfg.Audit.StreamFormat == "ocsf" {
		o.OCSF = ocsf.Encode
	}
	if cfg.Audit.Stdout {
		o.Stdout = os.Stdout
	}
	return o
}

var backendTLSModes = map[string]proxy.BackendTLSMode{
	"mirror": proxy.MirrorTLS, "always": proxy.AlwaysTLS, "never": proxy.NeverTLS,
}

func (s *Service) proxyOptions(cfg config.Config) (o proxy.Options, err error) {
	o = proxy.Options{
		Backend:            cfg.Backend,
		AllowSocketBackend: cfg.AllowSocketBackend,
		AllowRemoteAsLocal: cfg.AllowRemoteAsLocal,
		ProxyProtocol:      cfg.ProxyProtocol,
		RequireTLS:         cfg.TLS.Mode == "require",
		BackendTLSMode:     backendTLSModes[cfg.BackendTLS.Mode],
		MaxConnections:     cfg.Limits.Connections,
		DialTimeout:        time.Duration(cfg.Limits.DialTime),
		LoginTimeout:       time.Duration(cfg.Limits.LoginTime),
		MaxLoginBytes:      int(cfg.Limits.LoginSize),
		MaxPrepared:        cfg.Limits.Prepared,
		MaxInFlight:        int64(cfg.Limits.InFlight),
		MaxPreparedBytes:   int64(cfg.Limits.PreparedSize),
		SpoolDir:           cfg.Audit.Dir,
		MaxValueBytes:      int(cfg.Audit.MaxValueSize),
		Log:                s.messages.Desugar(),
	}
	o.Balancers, err = cfg.Balancers()
	if err != nil {
		return o, err
	}
	if observer := s.observer.Load(); observer != nil {
		o.TrackGTIDs = observer.WantsGTIDs
	}
	o.ClientTLS, err = clientTLS(cfg)
	if err != nil {
		return o, fmt.Errorf("tls: %w", err)
	}
	if cfg.BackendTLS.CA != "" || cfg.BackendTLS.ServerName != "" {
		o.BackendTLS, err = proxy.VerifyBackend(cfg.BackendTLS.CA, cfg.BackendTLS.ServerName)
		if err != nil {
			return o, fmt.Errorf("backend_tls.ca: %w", err)
		}
		return o, nil
	}
	dir := cfg.TLSDir()
	o.Pins = &pin.Store{Dir: dir, Notify: func(e pin.Event) { s.noteCertificate(dir, e) }}
	_, err = pin.Read(dir) // a damaged file is better found now than at a login
	return o, err
}

func clientTLS(cfg config.Config) (*tls.Config, error) {
	switch {
	case cfg.TLS.Mode == "off":
		return nil, nil
	case cfg.TLS.Cert != "":
		return proxy.LoadTLS(cfg.TLS.Cert, cfg.TLS.Key)
	}
	hosts := append(slices.Clone(cfg.TLS.Hosts), hostname())
	for _, address := range cfg.Listen {
		host, _, _ := net.SplitHostPort(address) // empty for a socket
		if net.ParseIP(host).IsUnspecified() {
			hosts = append(hosts, ownAddresses()...)
		} else {
			hosts = append(hosts, host)
		}
	}
	return proxy.GenerateTLS(cfg.TLSDir(), hosts)
}

// ownAddresses lists those by which a client can reach a listener on every interface.
func ownAddresses() (hosts []string) {
	addresses, _ := net.InterfaceAddrs() // tls.hosts can make up for them
	for _, address := range addresses {
		if network, ok := address.(*net.IPNet); ok && network.IP.IsGlobalUnicast() {
			hosts = append(hosts, network.IP.String())
		}
	}
	return hosts
}

// listenAddress gives an empty host the meaning of loopback, where Go would take every interface.
func listenAddress(address string) string {
	if strings.HasPrefix(address, ":") {
		return "127.0.0.1" + address
	}
	return address
}

func hostname() string {
	name, _ := os.Hostname() // a record may do without
	return name
}

// Masking gives the mask settings in the form that the other packages take.
func Masking(cfg config.Config) sqltext.Masking {
	return sqltext.Masking{KeepCards: !cfg.Mask.Cards, AllValues: cfg.Mask.AllValues, Columns: cfg.Mask.Columns}
}

// RecordOptions gives the settings by which the proxy and import make records.
func RecordOptions(cfg config.Config) record.Options {
	masking := Masking(cfg)
	masking.UnknownDestinations = true
	return record.Options{
		Masking:    masking,
		Sensitive:  cfg.Sensitive.Columns,
		PersonKeys: cfg.Audit.PersonKeys,
		RulesOnly:  !cfg.Explain.Model,
		CacheSize:  int64(cfg.Explain.CacheSize),
		MaxText:    int(cfg.Audit.MaxSQLSize),
	}
}
