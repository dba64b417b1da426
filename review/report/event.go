package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/go-mysql-org/go-mysql/mysql"

	"sqlgloss/audit"
	"sqlgloss/review"
	"sqlgloss/sqlgraph"
	"sqlgloss/sqlgraph/risk"
	"sqlgloss/sqlgraph/sqlkind"
	"sqlgloss/sqlgraph/sqlsession"
	"sqlgloss/sqlgraph/sqltext"
)

// event is the entry in hand, with all that topics judge it by.
type event struct {
	*review.Entry
	Settings
	baseline *baseline
	bursts   *bursts
	sums     sums
	// fromNewAddress is the last entry that was, so that several topics can ask.
	fromNewAddress *review.Entry

	sensitiveTable func(name string) bool
	reader         *sqlgraph.Reader // nil if no column is sensitive
	columnUse      memory           // by shape and database: usesColumn or usesNoColumn
}

const (
	usesColumn = iota + 1
	usesNoColumn
)

func newEvent(s Settings) (*event, error) {
	e := &event{
		Settings: s, baseline: new(baseline), bursts: newBursts(s.DenialBurst),
		sensitiveTable: review.AnyTable(s.SensitiveTables),
	}
	if len(s.SensitiveColumns) > 0 {
		var err error
		e.reader, err = sqlgraph.NewReader(sqlgraph.Options{Sensitive: s.SensitiveColumns, CacheSize: 1 << 20})
		if err != nil {
			return nil, fmt.Errorf("sensitive.columns: %w", err)
		}
	}
	return e, nil
}

func (e *event) isLogin() bool {
	return e.Event == audit.EventConnect || e.Event == audit.EventChangeUser
}

// ran is false for a statement that was only prepared.
func (e *event) ran() bool { return e.IsStatement() && e.Command != audit.CommandPrepare }

// succeeded is true if the entry shows that its account got in. Some imported logs have no outcomes.
func (e *event) succeeded() bool {
	accepted := e.Outcome == audit.OutcomeOK || e.Imported != "" && e.Outcome != audit.OutcomeError
	return e.User != "" && (e.IsStatement() || e.isLogin() && accepted)
}

func (e *event) isFromNewAddress() bool {
	if e.succeeded() && e.Client != "" && e.baseline.addresses.isNew(e.User, e.Host()) {
		e.fromNewAddress = e.Entry
	}
	return e.fromNewAddress == e.Entry
}

func (e *event) isApplication() bool {
	return audit.MatchAccount(e.ApplicationAccounts, e.User, e.Client)
}

// hasApplicationName is true for an application's account also outside the addresses that the settings give it.
func (e *event) hasApplicationName() bool {
	return slices.ContainsFunc(e.ApplicationAccounts, func(pattern string) bool {
		if at := strings.LastIndexByte(pattern, '@'); at >= 0 && pattern[:at] != "*" {
			pattern = pattern[:at] + "@*"
		}
		return audit.MatchAccount([]string{pattern}, e.User, e.Client)
	})
}

func (e *event) isPrivileged() bool {
	return audit.MatchAccount(e.PrivilegedAccounts, e.User, e.Client)
}

func (e *event) hasRisk(names ...string) bool {
	return slices.ContainsFunc(e.Risks, func(risk string) bool { return slices.Contains(names, risk) })
}

// denialCodes are the servers' errors for want of a privilege.
var denialCodes = []int{
	mysql.ER_ACCESS_DENIED_ERROR,
	mysql.ER_ACCESS_DENIED_NO_PASSWORD_ERROR,
	mysql.ER_DBACCESS_DENIED_ERROR,
	mysql.ER_TABLEACCESS_DENIED_ERROR,
	mysql.ER_COLUMNACCESS_DENIED_ERROR,
	mysql.ER_PROCACCESS_DENIED_ERROR,
	mysql.ER_SPECIFIC_ACCESS_DENIED_ERROR,
	mysql.ER_KILL_DENIED_ERROR,
	mysql.ER_CANT_CREATE_USER_WITH_GRANT,
	mysql.ER_PASSWORD_ANONYMOUS_USER,
	mysql.ER_PASSWORD_NOT_ALLOWED,
	mysql.ER_VIEW_NO_EXPLAIN,
	erRoleNotGranted,
	erInvalidRole,
}

const (
	erRoleNotGranted = 3530 // MySQL
	erInvalidRole    = 1959 // MariaDB
)

// outages turn a client away before it has said who it is.
var outages = []int{
	mysql.ER_CON_COUNT_ERROR, mysql.ER_CONNECT_TO_FOREIGN_DATA_SOURCE, mysql.ER_SERVER_SHUTDOWN, mysql.ER_ERROR_ON_WRITE,
}

func (e *event) isDenial() bool {
	isTried := e.isLogin() && (e.User != "" || !slices.Contains(outages, e.ErrorCode))
	return e.Outcome == audit.OutcomeError && (isTried || slices.Contains(denialCodes, e.ErrorCode))
}

func (e *event) isLargeRead() bool { return e.IsRead() && *e.Rows >= uint64(e.LargeReadRows) }

func (e *event) changesAccounts() bool {
	return e.hasRisk("privilege_change", "credential_change") || e.IsWrite() && e.Kind.Has(sqlkind.ChangesAccounts)
}

func (e *event) changesSchema() bool { return e.Kind.Has(sqlkind.ChangesSchema) && e.ran() }

func (e *event) administersServer() bool {
	if e.Kind.Has(sqlkind.Administers) {
		return e.ran()
	}
	return e.hasRisk("logging_change", "server_file")
}

func (e *event) isSensitive() bool {
	if len(e.Reads)+len(e.Writes)+len(e.Indirect) == 0 || !e.ran() {
		return false
	}
	return e.hasRisk("sensitive_column") ||
		slices.ContainsFunc(e.Reads, e.sensitiveTable) || slices.ContainsFunc(e.Writes, e.sensitiveTable) ||
		slices.ContainsFunc(e.Indirect, e.isSensitiveReach) || e.usesSensitiveColumn()
}

func (e *event) isSensitiveReach(r audit.Reach) bool {
	return e.sensitiveTable(r.Table) || e.reader != nil && e.reader.IsSensitive(sqlgraph.ParseTable(r.Table), r.Columns)
}

// usesSensitiveColumn reads the SQL again, since the proxy may have run with other columns named, or none.
func (e *event) usesSensitiveColumn() bool {
	if e.reader == nil {
		return false
	}
	if known := e.columnUse.get(e.Digest, e.DB); known != 0 && e.Digest != "" {
		return known == usesColumn
	}
	in := sqlgraph.Input{Text: cmp.Or(e.Prepared, e.SQL), State: sqlsession.State{DB: e.DB}}
	in.State.Dialect = sqltext.RecordedDialect(e.SQLMode)
	use := uint64(usesNoColumn)
	if e.reader.Read(in).Risks.Has(risk.SensitiveColumn) {
		use = usesColumn
	}
	e.columnUse.raise(e.Digest, e.DB, use)
	return use == usesColumn
}

var (
	commandLineClients = []string{"mysql", "mariadb", "mycli", "mysqlsh"}
	desktopClients     = []string{
		"workbench", "dbeaver", "datagrip", "heidisql", "tableplus", "navicat", "sequel ace", "sequel pro", "phpmyadmin",
	}
)

func isInteractive(program string) bool {
	program = strings.ToLower(program)
	return slices.Contains(commandLineClients, program) ||
		slices.ContainsFunc(desktopClients, func(name string) bool { return strings.Contains(program, name) })
}
