# Settings for `sqlgloss serve --config FILE`. Every key is here with its default;
# only backend and audit.dir must be given. A variable (SQLGLOSS_AUDIT_DIR) overrides
# this file, and a flag (--audit-dir) overrides both.
# SIGHUP reloads all but the keys marked "restart".

# Where clients connect: HOST:PORT, or a socket's path. An empty host means
# loopback; use 0.0.0.0:3307 for every interface. (restart)
listen: [127.0.0.1:3307]

# The MySQL or MariaDB server: HOST:PORT, or a socket's path.
backend: 127.0.0.1:3306

# This proxy's name in each record. Empty means the host's name. (restart)
name: ""

# A server behind a socket sees the proxy's OS user, so a unix_socket or auth_socket
# account would let any client in. true accepts that risk.
allow_socket_backend: false

# A server on this host sees clients of other hosts come from 127.77.0.1, so that
# they get no localhost account. true lets them have those accounts.
allow_remote_as_local: false

# Send each client's address in a PROXY header, so that user@host grants keep their
# meaning. The server must list the proxy in proxy_protocol_networks.
proxy_protocol: false

# Addresses or networks of load balancers. Each must send a PROXY header, of version
# 1 or 2, which gives the client's real address. Nobody else may send one.
accept_proxy_from: []

# How long running statements and open transactions may go on after SIGTERM.
shutdown_timeout: 20s

# How long the old process keeps its sessions after SIGUSR2. Past that it closes each
# when it is idle outside a transaction.
handover_timeout: 1h

# Also ship the log to ClickHouse: http://[USER@]HOST:8123[/DATABASE]. A password
# goes in the variable CLICKHOUSE_PASSWORD. (restart)
clickhouse: ""

# Files that `sqlgloss learn` wrote, one for each database.
learned: []

# A rule is a search: when and unless take the filters of `sqlgloss audit search`.
# then is deny, confirm or alert, and dry_run only records that the rule matched.
# Try a draft on your own log with `sqlgloss rules replay`. For a sound first set,
# remove the [] and the # before each line below.
rules: []
#  - name: no-mass-change       # UPDATE or DELETE of every row
#    when: {risk: no_where}
#    unless: {user: migrator}
#    then: deny
#  - name: no-server-files      # INTO OUTFILE, LOAD_FILE() and the like
#    when: {risk: server_file}
#    unless: {user: migrator}
#    then: deny
#  - name: confirm-drop         # DROP and TRUNCATE; restore dumps as migrator
#    when: {risk: drop}
#    unless: {user: migrator}
#    then: confirm
#  - name: injection
#    when: {risk: injection}
#    then: deny
#    dry_run: true
#  - name: access-change
#    when: {risk: [privilege_change, credential_change, logging_change]}
#    then: alert
#  - name: sensitive-after-hours
#    when: {risk: sensitive_column, outside-hours: working}
#    then: alert

# Where alerts go. Try them with `sqlgloss alerts test`. A URL is a secret: the log
# never has it, and the key with _file names a file that holds it instead.
alerts:
  # A JSON POST for each alert, such as http://127.0.0.1:9000/hook.
  webhook: ""
  webhook_file: ""
  # An incoming webhook of Slack.
  slack: ""
  slack_file: ""
  # Alertmanager, such as http://127.0.0.1:9093.
  alertmanager: ""
  alertmanager_file: ""
  # Where an alert's link finds the console. Empty means console.listen, or else
  # http://127.0.0.1:3380, where `sqlgloss audit console` listens.
  console_url: ""
  # With a receiver, verify the log at the start and then this often. 0s is never.
  verify_interval: 1h

# TLS between clients and the proxy.
tls:
  # offer, require or off.
  mode: offer
  # Your certificate chain and its key, in PEM. Without them the proxy makes a CA.
  cert: ""
  key: ""
  # Where that CA and the servers' pins are kept; give clients its ca.pem.
  # Empty means tls in audit.dir.
  dir: ""
  # Further names and addresses for the generated certificate.
  hosts: []

# TLS between the proxy and the server.
backend_tls:
  # mirror uses TLS for the clients that do, so REQUIRE SSL keeps its meaning.
  # Or always, or never.
  mode: mirror
  # Verify the server's certificate against this PEM file. Without it, a remote server
  # is verified by the system's roots, or else pinned at first use.
  ca: ""
  # Also verify that it was issued for this name, by that CA or the system's roots.
  server_name: ""

audit:
  # The log's folder. One proxy writes to it. (restart)
  dir: /var/lib/sqlgloss/audit
  # interval syncs every 100 ms. strict puts each statement on disk before the
  # server sees it.
  sync: interval
  # While the log cannot be written: refuse statements, or serve them and record the gap.
  on_failure: refuse
  # A file is closed and compressed at this size, and when the UTC day changes. (restart)
  segment_size: 64MiB
  # Let the owner's group read new files. (restart)
  group_readable: false
  # How much of a statement's text, and of each bound value, a record keeps.
  max_sql_size: 64KiB
  max_value_size: 1KiB
  # The comment tags and attributes that name the person at work, best first.
  person_keys: [end_user, os_sudouser, os_user]
  # Your own private key for the log, made if it is new. It certifies the working keys,
  # and may go offline after a start. Empty means a key that is never stored. (restart)
  seal_key: ""
  # How long a record may wait for its seal. (restart)
  seal_interval: 10s
  # Remove files of the log after this many days. 0 keeps all. (restart)
  retention_days: 0
  # Also write each record to standard output. (restart)
  stdout: false
  # Also send each record to syslog: udp://HOST:PORT, tcp://HOST:PORT,
  # tls://HOST:PORT?ca=FILE&cert=FILE&key=FILE or unix:///dev/log. A message has
  # at most 8,000 bytes, unless the option max_size=BYTES says more. (restart)
  syslog: ""
  # What those two streams get: each record as it stands, or ocsf. (restart)
  stream_format: record
  # Leave out the successful statements that match both lists of a rule:
  #   - accounts: [monitor, "app_*@10.0.0.0/8"]
  #     kinds: [select, show]
  exclude: []

# Passwords and keys are always masked.
mask:
  # Card numbers.
  cards: true
  # The values of these columns: column, table.column or db.table.column.
  columns: []
  # Every value.
  all_values: false

sensitive:
  # The reports list each use of these tables: table or db.table, with * for any text.
  tables: []
  # Using one of these columns is marked as a risk, and questions cannot read them.
  columns: []
  # To read this many of their rows within this time, in however small pages, is an
  # alert and a finding. 0 is no limit.
  bulk_rows: 10000
  bulk_within: 1h

explain:
  # false words every explanation by the rules.
  model: true
  # Memory for explanations, kept by statement shape.
  cache_size: 32MiB

ask:
  # false relays ASK, the proxy's other statements and bare English to the server.
  enabled: true
  # Refuse a translation below this confidence. 0 always gives the best guess.
  min_confidence: 0.7
  # The most rows in an answer, and how long its SQL may run.
  max_rows: 10000
  timeout: 30s
  # Let "and by month" build on the connection's last question. Turn it off where people share pooled connections.
  follow_ups: true
  # Accounts that may type English without ASK from any client. At a prompt all may.
  bare_english_users: []
  # A YAML file of your own terms.
  glossary: ""
  # Accounts that may change data by asking, after they confirm.
  writers: []
  # Accounts that may TEACH an answer to all who ask.
  teachers: []
  # The file that keeps what was taught. Empty means taught.json in the audit folder.
  taught: ""
  # A larger model, for the questions that the built-in one would refuse.
  fallback:
    # An OpenAI-compatible API, as http://HOST:PORT/v1. It gets the masked question and part of the schema. Empty is off.
    url: ""
    # The model's name there, and a file that holds the API's key if it wants one.
    model: ""
    key_file: ""
    timeout: 30s
    # Also send a few stored values.
    values: false

observer:
  # An account that reads the server's schema and binary log, as user@tcp(host:port)/.
  # Its password may be in SQLGLOSS_PASSWORD. Empty is off. (restart)
  dsn: ""
  # A file that holds the password. (restart)
  password_file: ""
  # What may go round the proxy: accounts, such as event_scheduler or "*@10.0.0.7" for
  # another proxy; tables; and the server_id of each server that this one replicates.
  expected_accounts: []
  expected_tables: []
  expected_servers: []

limits:
  # Client connections, logins in progress included.
  connections: 10000
  # How long the server may take to greet.
  dial_time: 5s
  # How long a client may take to log in. Keep it under the server's connect_timeout.
  login_time: 8s
  # How much a client may send before it has logged in.
  login_size: 128KiB
  # Open prepared statements on one connection.
  prepared: 16382
  # Memory for all clients' commands over 128KiB. Past it they wait their turn. (restart)
  in_flight: 256MiB
  # Memory for all clients' open prepared statements, past 256KiB a connection. (restart)
  prepared_size: 256MiB

metrics:
  # HOST:PORT for /metrics and /healthz. Empty turns them off. (restart)
  listen: ""

# For `sqlgloss audit report` and the console.
report:
  # Accounts that programs use, such as "app_*@10.0.0.0/8". All others count as people.
  application_accounts: []
  # Administrators' accounts.
  privileged_accounts: [root]
  # When people work. Separate several spans with commas.
  working_hours: Mon-Fri 08:00-18:00
  # The zone of those hours, and of times shown, such as Europe/Paris. Empty means the system's.
  timezone: ""
  # Something is new if it is absent from this many days before the period.
  baseline_days: 14
  # The rows from which a read is large.
  large_read_rows: 1000
  # The denials within five minutes that make a burst.
  denial_burst: 5

console:
  # A loopback HOST:PORT for the web console. Empty turns it off. (restart)
  listen: ""
  # A file of tokens, made if it is missing. Empty prints a new token at each start. (restart)
  token_file: ""
  # Who may mark findings and sign off days: tokens' holders and signed-on users by name, and "group:NAME".
  reviewers: []
  # A single sign-on proxy in front of the console. With one, listen may be any address.
  sso:
    # The headers in which it names the user, such as X-Forwarded-User, and lists their groups.
    header: ""
    groups_header: ""
    # Its addresses or ranges. The headers are believed only from these.
    from: []
    # The names under which people reach it.
    hosts: []
    # Who may read, in the form of reviewers. Empty means all whom it names.
    readers: []
