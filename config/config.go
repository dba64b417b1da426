// Package config holds the settings of sqlgloss: one struct, filled from defaults,
// a YAML file, the environment and flags, in rising precedence, and then validated.
//
// Every setting has one name in three spellings:
//
//	audit.segment_size   SQLGLOSS_AUDIT_SEGMENT_SIZE   --audit-segment-size
//
// A field's json tag is its key, and help.go has the flag's help. A restart tag
// keeps a reload from changing it. An unknown key or a bad value is an error that
// names the key and where it was set.
package config

import (
	_ "embed"
	"fmt"
	"net/netip"
	"path/filepath"
	"time"
)

// Example is a commented file that lists every key with its default.
//
//go:embed example.yaml
var Example string

// Config is all the settings. The audit log records them, so only a [DSN] or a [SecretURL] may hold a secret.
type Config struct {
	Listen             []string `json:"listen" restart:"true"`
	Backend            string   `json:"backend"`
	Name               string   `json:"name" restart:"true"`
	AllowSocketBackend bool     `json:"allow_socket_backend"`
	AllowRemoteAsLocal bool     `json:"allow_remote_as_local"`
	ProxyProtocol      bool     `json:"proxy_protocol"`
	AcceptProxyFrom    []string `json:"accept_proxy_from"`
	ShutdownTimeout    Duration `json:"shutdown_timeout"`
	HandoverTimeout    Duration `json:"handover_timeout"`
	ClickHouse         string   `json:"clickhouse" restart:"true"`
	Learned            []string `json:"learned"`

	Rules []PolicyRule `json:"rules"`

	Alerts     Alerts     `json:"alerts"`
	TLS        TLS        `json:"tls"`
	BackendTLS BackendTLS `json:"backend_tls"`
	Audit      Audit      `json:"audit"`
	Mask       Mask       `json:"mask"`
	Sensitive  Sensitive  `json:"sensitive"`
	Explain    Explain    `json:"explain"`
	Ask        Ask        `json:"ask"`
	Observer   Observer   `json:"observer"`
	Limits     Limits     `json:"limits"`
	Metrics    Metrics    `json:"metrics"`
	Report     Report     `json:"report"`
	Console    Console    `json:"console"`
}

// Balancers returns accept_proxy_from, in which an address stands for itself alone.
func (c Config) Balancers() (networks []netip.Prefix, err error) {
	for _, text := range c.AcceptProxyFrom {
		network, err := netip.ParsePrefix(text)
		if address, addressErr := netip.ParseAddr(text); addressErr == nil {
			network, err = address.Unmap().Prefix(address.Unmap().BitLen())
		}
		if err != nil || network.Addr().Is4In6() {
			return nil, fmt.Errorf("has %.80q: want an address or a network, such as 10.0.0.5 or 10.0.0.0/24", text)
		}
		networks = append(networks, network)
	}
	return networks, nil
}

// TLS is for the client leg.
type TLS struct {
	Mode  string   `json:"mode" oneof:"offer require off"`
	Cert  string   `json:"cert"`
	Key   string   `json:"key"`
	Dir   string   `json:"dir"`
	Hosts []string `json:"hosts"`
}

// TLSDir returns tls.dir or its default, which is empty without an audit folder.
func (c Config) TLSDir() string {
	if c.TLS.Dir != "" || c.Audit.Dir == "" {
		return c.TLS.Dir
	}
	return filepath.Join(c.Audit.Dir, "tls")
}

// BackendTLS is for the server leg.
type BackendTLS struct {
	Mode       string `json:"mode" oneof:"mirror always never"`
	CA         string `json:"ca"`
	ServerName string `json:"server_name"`
}

// Audit is for the log.
type Audit struct {
	Dir           string   `json:"dir" restart:"true"`
	Sync          string   `json:"sync" oneof:"interval strict"`
	OnFailure     string   `json:"on_failure" oneof:"refuse serve"`
	SegmentSize   Size     `json:"segment_size" restart:"true" min:"4KiB" max:"16GiB"`
	GroupReadable bool     `json:"group_readable" restart:"true"`
	MaxSQLSize    Size     `json:"max_sql_size" min:"256" max:"16MiB"`
	MaxValueSize  Size     `json:"max_value_size" min:"32" max:"1MiB"`
	SealKey       string   `json:"seal_key" restart:"true"`
	SealInterval  Duration `json:"seal_interval" restart:"true" min:"100ms" max:"24h"`
	RetentionDays int      `json:"retention_days" restart:"true" min:"0" max:"36500"`
	Stdout        bool     `json:"stdout" restart:"true"`
	Syslog        string   `json:"syslog" restart:"true"`
	StreamFormat  string   `json:"stream_format" restart:"true" oneof:"record ocsf"`
	Exclude       []Rule   `json:"exclude"`
	PersonKeys    []string `json:"person_keys"`
}

// Rule leaves out the statements that match both lists. An empty list matches all.
type Rule struct {
	Accounts []string `json:"accounts,omitempty"`
	Kinds    []string `json:"kinds,omitempty"`
}

// Mask says which values stay out of the log. Credentials always do.
type Mask struct {
	Cards     bool     `json:"cards"`
	Columns   []string `json:"columns"`
	AllValues bool     `json:"all_values"`
}

// Sensitive names the data that needs most care.
type Sensitive struct {
	Tables  []string `json:"tables"`
	Columns []string `json:"columns"`

	BulkRows   int      `json:"bulk_rows" min:"0"`
	BulkWithin Duration `json:"bulk_within" min:"1s" max:"744h"`
}

// Explain is for the explanations.
type Explain struct {
	Model     bool `json:"model"`
	CacheSize Size `json:"cache_size" min:"64KiB" max:"16GiB"`
}

// Ask is for questions in English.
type Ask struct {
	Enabled          bool     `json:"enabled"`
	MinConfidence    float64  `json:"min_confidence" min:"0" max:"1"`
	MaxRows          int      `json:"max_rows" min:"1"`
	Timeout          Duration `json:"timeout" min:"1ms"`
	FollowUps        bool     `json:"follow_ups"`
	BareEnglishUsers []string `json:"bare_english_users"`
	Glossary         string   `json:"glossary"`
	Writers          []string `json:"writers"`
	Teachers         []string `json:"teachers"`
	Taught           string   `json:"taught"`
	Fallback         Fallback `json:"fallback"`
}

// Fallback is a larger model, for the questions that the built-in one would refuse.
type Fallback struct {
	URL     string   `json:"url"`
	Model   string   `json:"model"`
	KeyFile string   `json:"key_file"`
	Timeout Duration `json:"timeout" min:"1ms"`
	Values  bool     `json:"values"`
}

// TaughtFile returns ask.taught or its default, which is empty without an audit folder.
func (c Config) TaughtFile() string {
	if c.Ask.Taught != "" || c.Audit.Dir == "" {
		return c.Ask.Taught
	}
	return filepath.Join(c.Audit.Dir, "taught.json")
}

// Observer is for the account that reads the server's schema and binary log.
type Observer struct {
	DSN              DSN      `json:"dsn" restart:"true"`
	PasswordFile     string   `json:"password_file" restart:"true"`
	ExpectedAccounts []string `json:"expected_accounts"`
	ExpectedTables   []string `json:"expected_tables"`
	ExpectedServers  []string `json:"expected_servers"`
}

// Limits bound what clients can ask of the proxy.
type Limits struct {
	Connections int      `json:"connections" min:"1"`
	DialTime    Duration `json:"dial_time" min:"1ms"`
	LoginTime   Duration `json:"login_time" min:"1ms"`
	LoginSize   Size     `json:"login_size" min:"1KiB" max:"16MiB"`
	Prepared    int      `json:"prepared" min:"1"`

	InFlight     Size `json:"in_flight" restart:"true" min:"1MiB"`
	PreparedSize Size `json:"prepared_size" restart:"true" min:"1MiB"`
}

// Metrics is for monitoring.
type Metrics struct {
	Listen string `json:"listen" restart:"true"`
}

// Report is for the reports, on the command line and in the console.
type Report struct {
	ApplicationAccounts []string `json:"application_accounts"`
	PrivilegedAccounts  []string `json:"privileged_accounts"`
	WorkingHours        string   `json:"working_hours"`
	Timezone            string   `json:"timezone"`
	BaselineDays        int      `json:"baseline_days" min:"1" max:"3660"`
	LargeReadRows       int      `json:"large_read_rows" min:"1"`
	DenialBurst         int      `json:"denial_burst" min:"2" max:"100"`
}

// Console is for the web console.
type Console struct {
	Listen    string     `json:"listen" restart:"true"`
	TokenFile string     `json:"token_file" restart:"true"`
	Reviewers []string   `json:"reviewers"`
	SSO       ConsoleSSO `json:"sso"`
}

// ConsoleSSO describes a single sign-on proxy in front of the console.
type ConsoleSSO struct {
	Header       string   `json:"header"`
	GroupsHeader string   `json:"groups_header"`
	From         []string `json:"from"`
	Hosts        []string `json:"hosts"`
	Readers      []string `json:"readers"`
}

// Default returns the settings that apply when none is given. Backend and
// Audit.Dir have no default.
func Default() Config {
	return Config{
		Listen:          []string{"127.0.0.1:3307"},
		ShutdownTimeout: Duration(20 * time.Second),
		HandoverTimeout: Duration(time.Hour),
		TLS:             TLS{Mode: "offer"},
		BackendTLS:      BackendTLS{Mode: "mirror"},
		Audit: Audit{
			Sync: "interval", OnFailure: "refuse", StreamFormat: "record",
			SegmentSize: 64 << 20, MaxSQLSize: 64 << 10, MaxValueSize: 1 << 10,
			SealInterval: Duration(10 * time.Second),
			PersonKeys:   []string{"end_user", "os_sudouser", "os_user"},
		},
		Alerts:    Alerts{VerifyInterval: Duration(time.Hour)},
		Sensitive: Sensitive{BulkRows: 10_000, BulkWithin: Duration(time.Hour)},
		Mask:      Mask{Cards: true},
		Explain:   Explain{Model: true, CacheSize: 32 << 20},
		Ask: Ask{
			Enabled: true, MinConfidence: 0.7, MaxRows: 10_000, Timeout: Duration(30 * time.Second),
			FollowUps: true, Fallback: Fallback{Timeout: Duration(30 * time.Second)},
		},
		Report: Report{
			PrivilegedAccounts: []string{"root"}, WorkingHours: "Mon-Fri 08:00-18:00",
			BaselineDays: 14, LargeReadRows: 1000, DenialBurst: 5,
		},
		Limits: Limits{
			Connections: 10_000, Prepared: 16_382, LoginSize: 128 << 10,
			InFlight: 256 << 20, PreparedSize: 256 << 20,
			DialTime: Duration(5 * time.Second), LoginTime: Duration(8 * time.Second),
		},
	}
}
