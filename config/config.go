// Package config holds the settings of sqlgloss: one struct, filled from defaults,
// a YAML file, the environment and flags, in rising precedence, and then validated.
//
// Every setting has one name in three spellings:
//
//	audit.segment_size   SQLGLOSS_AUDIT_SEGMENT_SIZE   --audit-segment-size
//
// A field's json tag is its key, and its help tag is the flag's help. A restart tag
// keeps a reload from changing it. An unknown key or a bad value is an error that
// names the key and where it was set.
package config

import (
	_ "embed"
	"path/filepath"
	"time"
)

// Example is a commented file that lists every key with its default.
//
//go:embed example.yaml
var Example string

// Config is all the settings. None is a secret, so the audit log records them whole.
type Config struct {
	Listen             []string `json:"listen" restart:"true" help:"addresses for clients: HOST:PORT, or a socket's path"`
	Backend            string   `json:"backend" help:"the server: HOST:PORT, or a socket's path"`
	Name               string   `json:"name" restart:"true" help:"this proxy's name in the log (default: the host's name)"`
	AllowSocketBackend bool     `json:"allow_socket_backend" help:"accept that a server behind a socket sees the proxy's OS user"`
	ProxyProtocol      bool     `json:"proxy_protocol" help:"send each client's address to the server in a PROXY header"`
	ShutdownTimeout    Duration `json:"shutdown_timeout" help:"how long running statements may go on after SIGTERM"`
	ClickHouse         string   `json:"clickhouse" restart:"true" help:"also ship the log to ClickHouse: http://[USER@]HOST:8123[/DATABASE], with any password in CLICKHOUSE_PASSWORD"`
	Learned            []string `json:"learned" help:"files that sqlgloss learn wrote, one for each database"`

	TLS        TLS        `json:"tls"`
	BackendTLS BackendTLS `json:"backend_tls"`
	Audit      Audit      `json:"audit"`
	Mask       Mask       `json:"mask"`
	Sensitive  Sensitive  `json:"sensitive"`
	Explain    Explain    `json:"explain"`
	Ask        Ask        `json:"ask"`
	Limits     Limits     `json:"limits"`
	Metrics    Metrics    `json:"metrics"`
	Report     Report     `json:"report"`
	Console    Console    `json:"console"`
}

// TLS is for the client leg.
type TLS struct {
	Mode  string   `json:"mode" oneof:"offer require off" help:"TLS for clients"`
	Cert  string   `json:"cert" help:"the proxy's certificate chain, in PEM (default: a generated one)"`
	Key   string   `json:"key" help:"the key of tls.cert, in PEM"`
	Dir   string   `json:"dir" help:"where the generated CA is kept (default: tls in the audit folder)"`
	Hosts []string `json:"hosts" help:"further names and addresses for the generated certificate"`
}

// BackendTLS is for the server leg.
type BackendTLS struct {
	Mode       string `json:"mode" oneof:"mirror always never" help:"TLS to the server"`
	CA         string `json:"ca" help:"verify the server's certificate against this PEM file"`
	ServerName string `json:"server_name" help:"also verify that the server's certificate has this name"`
}

// Audit is for the log.
type Audit struct {
	Dir           string   `json:"dir" restart:"true" help:"the folder of the audit log"`
	Sync          string   `json:"sync" oneof:"interval strict" help:"when records reach the disk"`
	OnFailure     string   `json:"on_failure" oneof:"refuse serve" help:"what clients get while the log cannot be written"`
	SegmentSize   Size     `json:"segment_size" restart:"true" min:"4KiB" max:"16GiB" help:"the size at which a file of the log is closed"`
	GroupReadable bool     `json:"group_readable" restart:"true" help:"let the owner's group read new files of the log"`
	MaxSQLSize    Size     `json:"max_sql_size" min:"256" max:"16MiB" help:"how much of a statement's text a record keeps"`
	MaxValueSize  Size     `json:"max_value_size" min:"32" max:"1MiB" help:"how much of a bound value a record keeps"`
	SealKey       string   `json:"seal_key" restart:"true" help:"the private key that seals the log, made if it is missing (default: seal.key in the audit folder)"`
	SealInterval  Duration `json:"seal_interval" restart:"true" min:"100ms" max:"24h" help:"how long a record may wait for its seal"`
	RetentionDays int      `json:"retention_days" restart:"true" min:"0" max:"36500" help:"remove files of the log after this many days; 0 keeps all"`
	Stdout        bool     `json:"stdout" restart:"true" help:"also write each record to standard output"`
	Syslog        string   `json:"syslog" restart:"true" help:"also send each record to syslog: udp://, tcp:// or tls://HOST:PORT, or unix://PATH"`
	Exclude       []Rule   `json:"exclude" help:"rules that leave statements out, in YAML: [{accounts: [monitor], kinds: [select]}]"`
}

// Rule leaves out the statements that match both lists. An empty list matches all.
type Rule struct {
	Accounts []string `json:"accounts,omitempty"`
	Kinds    []string `json:"kinds,omitempty"`
}

// Mask says which values stay out of the log. Credentials always do.
type Mask struct {
	Cards     bool     `json:"cards" help:"mask card numbers"`
	Columns   []string `json:"columns" help:"mask the values of these columns: column, table.column or db.table.column"`
	AllValues bool     `json:"all_values" help:"mask every value"`
}

// Sensitive names the data that needs most care.
type Sensitive struct {
	Tables  []string `json:"tables" help:"tables whose use the reports list: table or db.table, with * for any text"`
	Columns []string `json:"columns" help:"columns whose use is marked as a risk, and that questions cannot read"`
}

// Explain is for the explanations.
type Explain struct {
	Model     bool `json:"model" help:"word explanations with the model; false uses only the rules"`
	CacheSize Size `json:"cache_size" min:"64KiB" max:"16GiB" help:"memory for explanations, kept by statement shape"`
}

// Ask is for questions in English.
type Ask struct {
	Enabled          bool     `json:"enabled" help:"answer ASK, the proxy's other statements and bare English"`
	MinConfidence    float64  `json:"min_confidence" min:"0" max:"1" help:"refuse a translation below this confidence; 0 always gives the best guess"`
	MaxRows          int      `json:"max_rows" min:"1" help:"the most rows in an answer"`
	Timeout          Duration `json:"timeout" min:"1ms" help:"how long a question's SQL may run"`
	BareEnglishUsers []string `json:"bare_english_users" help:"accounts that may type English without ASK from any client"`
	Glossary         string   `json:"glossary" help:"a YAML file of your own terms"`
	Writers          []string `json:"writers" help:"accounts that may change data by asking, after they confirm"`
	Teachers         []string `json:"teachers" help:"accounts that may TEACH an answer to all who ask"`
	Taught           string   `json:"taught" help:"the file that keeps what was taught (default: taught.json in the audit folder)"`
	Fallback         Fallback `json:"fallback"`
}

// Fallback is a larger model, for the questions that the built-in one would refuse.
type Fallback struct {
	URL     string   `json:"url" help:"send questions that would be refused to this OpenAI-compatible API: http[s]://HOST:PORT/v1 (default: off)"`
	Model   string   `json:"model" help:"the model's name at ask.fallback.url"`
	KeyFile string   `json:"key_file" help:"a file that holds the API's key, if it wants one"`
	Timeout Duration `json:"timeout" min:"1ms" help:"how long the larger model may take"`
	Values  bool     `json:"values" help:"also send the larger model a few stored values"`
}

// TaughtFile returns ask.taught or its default, which is empty without an audit folder.
func (c Config) TaughtFile() string {
	if c.Ask.Taught != "" || c.Audit.Dir == "" {
		return c.Ask.Taught
	}
	return filepath.Join(c.Audit.Dir, "taught.json")
}

// Limits bound what clients can ask of the proxy.
type Limits struct {
	Connections int      `json:"connections" min:"1" help:"the most client connections"`
	DialTime    Duration `json:"dial_time" min:"1ms" help:"how long the server may take to greet"`
	LoginTime   Duration `json:"login_time" min:"1ms" help:"how long a client may take to log in"`
	LoginSize   Size     `json:"login_size" min:"1KiB" max:"16MiB" help:"how much a client may send before it has logged in"`
	Prepared    int      `json:"prepared" min:"1" help:"the most open prepared statements on a connection"`
}

// Metrics is for monitoring.
type Metrics struct {
	Listen string `json:"listen" restart:"true" help:"HOST:PORT for /metrics and /healthz (default: off)"`
}

// Report is for the reports, on the command line and in the console.
type Report struct {
	ApplicationAccounts []string `json:"application_accounts" help:"accounts that programs use; all others count as people"`
	PrivilegedAccounts  []string `json:"privileged_accounts" help:"administrators' accounts"`
	WorkingHours        string   `json:"working_hours" help:"when people work, such as 'Mon-Fri 08:00-18:00, Sat 09:00-13:00'"`
	Timezone            string   `json:"timezone" help:"the zone of working hours and of times shown, such as Europe/Paris (default: the system's)"`
	BaselineDays        int      `json:"baseline_days" min:"1" max:"3660" help:"something is new if it is absent from this many days before the period"`
	LargeReadRows       int      `json:"large_read_rows" min:"1" help:"the rows from which a read is large"`
	DenialBurst         int      `json:"denial_burst" min:"2" max:"100" help:"the denials within five minutes that make a burst"`
}

// Console is for the web console.
type Console struct {
	Listen    string `json:"listen" restart:"true" help:"a loopback HOST:PORT for the web console (default: off)"`
	TokenFile string `json:"token_file" restart:"true" help:"a file of the console's tokens, made if it is missing (default: a new token at each start, printed)"`
}

// Default returns the settings that apply when none is given. Backend and
// Audit.Dir have no default.
func Default() Config {
	return Config{
		Listen:          []string{"127.0.0.1:3307"},
		ShutdownTimeout: Duration(20 * time.Second),
		TLS:             TLS{Mode: "offer"},
		BackendTLS:      BackendTLS{Mode: "mirror"},
		Audit: Audit{
			Sync: "interval", OnFailure: "refuse",
			SegmentSize: 64 << 20, MaxSQLSize: 64 << 10, MaxValueSize: 1 << 10,
			SealInterval: Duration(10 * time.Second),
		},
		Mask:    Mask{Cards: true},
		Explain: Explain{Model: true, CacheSize: 32 << 20},
		Ask: Ask{
			Enabled: true, MinConfidence: 0.6, MaxRows: 10_000, Timeout: Duration(30 * time.Second),
			Fallback: Fallback{Timeout: Duration(30 * time.Second)},
		},
		Report: Report{
			PrivilegedAccounts: []string{"root"}, WorkingHours: "Mon-Fri 08:00-18:00",
			BaselineDays: 14, LargeReadRows: 1000, DenialBurst: 5,
		},
		Limits: Limits{
			Connections: 10_000, Prepared: 16_382, LoginSize: 128 << 10,
			DialTime: Duration(5 * time.Second), LoginTime: Duration(8 * time.Second),
		},
	}
}
