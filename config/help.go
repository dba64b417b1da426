package config

// flagHelp has a line for each key.
var flagHelp = map[string]string{
	"listen":                "addresses for clients: HOST:PORT, or a socket's path",
	"backend":               "the server: HOST:PORT, or a socket's path",
	"name":                  "this proxy's name in the log (default: the host's name)",
	"allow_socket_backend":  "accept that a server behind a socket sees the proxy's OS user",
	"allow_remote_as_local": "let clients of other hosts have a local server's localhost accounts",
	"proxy_protocol":        "send each client's address to the server in a PROXY header",
	"accept_proxy_from":     "addresses or networks of load balancers, which must send a PROXY header",
	"shutdown_timeout":      "how long statements and transactions may go on after SIGTERM",
	"handover_timeout":      "how long the old process keeps idle sessions after SIGUSR2",
	"clickhouse": "also ship the log to ClickHouse: http://[USER@]HOST:8123[/DATABASE], with " +
		"any password in CLICKHOUSE_PASSWORD",
	"learned": "files that sqlgloss learn wrote, one for each database",
	"rules":   "rules that deny, confirm or alert, in YAML: [{name: no-drop, when: {risk: drop}, then: deny}]",

	"alerts.webhook":           "POST each alert as JSON to this `URL` (default: off)",
	"alerts.webhook_file":      "a file that holds that URL instead",
	"alerts.slack":             "send alerts to the `URL` of this incoming webhook of Slack (default: off)",
	"alerts.slack_file":        "a file that holds that URL instead",
	"alerts.alertmanager":      "send alerts to the Alertmanager at this `URL` (default: off)",
	"alerts.alertmanager_file": "a file that holds that URL instead",
	"alerts.console_url":       "where an alert's link finds the console (default: console.listen, or port 3380)",
	"alerts.verify_interval":   "how often a proxy that sends alerts verifies its log; 0s is never",

	"tls.mode":  "TLS for clients",
	"tls.cert":  "the proxy's certificate chain, in PEM (default: a generated one)",
	"tls.key":   "the key of tls.cert, in PEM",
	"tls.dir":   "the folder of the generated CA and the pins (default: tls in the audit folder)",
	"tls.hosts": "further names and addresses for the generated certificate",

	"backend_tls.mode": "TLS to the server",
	"backend_tls.ca": "verify the server's certificate against this PEM file (default: " +
		"the system's roots, or else a pin)",
	"backend_tls.server_name": "also verify that the server's certificate has this name",

	"audit.dir":            "the folder of the audit log",
	"audit.sync":           "when records reach the disk",
	"audit.on_failure":     "what clients get while the log cannot be written",
	"audit.segment_size":   "the size at which a file of the log is closed",
	"audit.group_readable": "let the owner's group read new files of the log",
	"audit.max_sql_size":   "how much of a statement's text a record keeps",
	"audit.max_value_size": "how much of a bound value a record keeps",
	"audit.person_keys":    "the comment tags and attributes that name the person at work, best first",
	"audit.seal_key": "your own private key, which certifies the keys that seal the log (default: one that is " +
		"never stored)",
	"audit.seal_interval":  "how long a record may wait for its seal",
	"audit.retention_days": "remove files of the log after this many days; 0 keeps all",
	"audit.stdout":         "also write each record to standard output",
	"audit.syslog":         "also send each record to syslog: udp://, tcp:// or tls://HOST:PORT, or unix://PATH",
	"audit.stream_format":  "the form in which standard output and syslog get records",
	"audit.exclude":        "rules that leave statements out, in YAML: [{accounts: [monitor], kinds: [select]}]",

	"mask.cards":      "mask card numbers",
	"mask.columns":    "mask the values of these columns: column, table.column or db.table.column",
	"mask.all_values": "mask every value",

	"sensitive.tables":      "tables whose use the reports list: table or db.table, with * for any text",
	"sensitive.bulk_rows":   "the sensitive rows, read by one account, that make an alert and a finding; 0 is no limit",
	"sensitive.bulk_within": "the time within which those rows add up",
	"sensitive.columns":     "columns whose use is marked as a risk, and that questions cannot read",

	"explain.model":      "word explanations with the model; false uses only the rules",
	"explain.cache_size": "memory for explanations, kept by statement shape",

	"ask.enabled":            "answer ASK, the proxy's other statements and bare English",
	"ask.min_confidence":     "refuse a translation below this confidence; 0 always gives the best guess",
	"ask.max_rows":           "the most rows in an answer",
	"ask.timeout":            "how long a question's SQL may run",
	"ask.follow_ups":         "let a fragment build on the connection's last question; turn it off behind a pool",
	"ask.bare_english_users": "accounts that may type English without ASK from any client",
	"ask.glossary":           "a YAML file of your own terms",
	"ask.writers":            "accounts that may change data by asking, after they confirm",
	"ask.teachers":           "accounts that may TEACH an answer to all who ask",
	"ask.taught":             "the file that keeps what was taught (default: taught.json in the audit folder)",

	"ask.fallback.url": "send questions that would be refused to this OpenAI-compatible API: " +
		"http[s]://HOST:PORT/v1 (default: off)",
	"ask.fallback.model":    "the model's name at ask.fallback.url",
	"ask.fallback.key_file": "a file that holds the API's key, if it wants one",
	"ask.fallback.timeout":  "how long the larger model may take",
	"ask.fallback.values":   "also send the larger model a few stored values",

	"observer.dsn": "an account that reads the schema and the binary log: user@tcp(host:port)/, with any " +
		"password in SQLGLOSS_PASSWORD (default: off)",
	"observer.password_file":     "a file that holds that account's password",
	"observer.expected_accounts": "accounts that may go round the proxy, such as event_scheduler",
	"observer.expected_tables":   "tables that may change without the proxy: table or db.table, with * for any text",
	"observer.expected_servers":  "the server_id of each server whose changes are replicated to this one",

	"limits.connections":   "the most client connections",
	"limits.dial_time":     "how long the server may take to greet",
	"limits.login_time":    "how long a client may take to log in",
	"limits.login_size":    "how much a client may send before it has logged in",
	"limits.prepared":      "the most open prepared statements on a connection",
	"limits.in_flight":     "memory for all clients' commands over 128KiB; past it they wait their turn",
	"limits.prepared_size": "memory for all clients' open prepared statements",

	"metrics.listen": "HOST:PORT for /metrics and /healthz (default: off)",

	"report.application_accounts": "accounts that programs use; all others count as people",
	"report.privileged_accounts":  "administrators' accounts",
	"report.working_hours":        "when people work, such as 'Mon-Fri 08:00-18:00, Sat 09:00-13:00'",
	"report.timezone": "the zone of working hours and of times shown, such as Europe/Paris " +
		"(default: the system's)",
	"report.baseline_days":   "something is new if it is absent from this many days before the period",
	"report.large_read_rows": "the rows from which a read is large",
	"report.denial_burst":    "the denials within five minutes that make a burst",

	"console.listen": "HOST:PORT for the web console, on loopback unless it has sso (default: off)",
	"console.token_file": "a file of the console's tokens, made if it is missing (default: a new token " +
		"at each start, printed)",
	"console.reviewers":         "who may mark findings and sign off days: tokens' holders, signed-on users, group:NAME",
	"console.sso.header":        "the header in which a single sign-on proxy names the user (default: off)",
	"console.sso.groups_header": "the header in which it lists the user's groups",
	"console.sso.from":          "the proxy's addresses or ranges; the headers are believed only from these",
	"console.sso.hosts":         "the names under which people reach the console through the proxy",
	"console.sso.readers":       "the signed-on users and group:NAME who may read (default: all)",
}
