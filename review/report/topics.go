package report

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"sqlgloss/audit"
	"sqlgloss/review/page"
	"sqlgloss/review/present"
	"sqlgloss/sqlgraph/sqlkind"
)

// topic is a section, whichever report it is in.
type topic struct {
	id, title string
	about     string // the rule, in words that an auditor can test
	findings  bool   // each of its events is to be accounted for
	summed    bool   // it has too many events to list, except in CSV
	needs     need
	// seesNotRun lets a topic of findings see what was not run.
	seesNotRun bool
	// pick says whether the event belongs here, perhaps with a note on why. It sees every event, in order.
	pick func(e *event) (note string, ok bool)
}

// need is a set of things without which a topic says less than its title does.
type need uint8

const (
	needsSensitive need = 1 << iota
	needsApplications
	needsPrivileged
	needsBaseline
)

func plain(test func(e *event) bool) func(*event) (string, bool) {
	return func(e *event) (string, bool) { return "", test(e) }
}

var newAccounts = &topic{
	id: "new_accounts", title: "New accounts", findings: true, needs: needsBaseline,
	about: "The first successful login or statement of each account that had none in the baseline.",
	pick:  plain(func(e *event) bool { return e.succeeded() && e.baseline.accounts.isNew(e.User, "") }),
}

var newAddresses = &topic{
	id: "new_addresses", title: "New addresses", findings: true, needs: needsBaseline,
	about: "The first use of an account from each address that it did not have in the baseline.",
	pick:  plain((*event).isFromNewAddress),
}

var movedApplications = &topic{
	id: "moved_applications", title: "Application accounts at new addresses", findings: true,
	needs: needsApplications | needsBaseline,
	about: "The first use of an application account from each address that it did not have in the baseline.",
	pick:  plain(func(e *event) bool { return e.hasApplicationName() && e.isFromNewAddress() }),
}

var newShapes = &topic{
	id: "new_shapes", title: "New statement shapes", findings: true, needs: needsBaseline,
	about: "The first run of each statement that differs in more than its values from all in the baseline.",
	pick:  plain(func(e *event) bool { return e.ran() && e.Digest != "" && e.baseline.shapes.isNew(e.Digest, "") }),
}

var unusualReads = &topic{
	id: "unusual_reads", title: "Unusually large reads", findings: true, needs: needsBaseline,
	about: "Large reads that returned over twice the rows that the same account ever got from that shape in the baseline.",
	pick: func(e *event) (string, bool) {
		if !e.isLargeRead() {
			return "", false
		}
		most := e.baseline.reads.get(e.User, e.Digest)
		if most == 0 {
			return "The baseline has no such read by this account.", true
		}
		return "The most in the baseline was " + present.Count(most, "row") + ".", *e.Rows > 2*most
	},
}

var denials = &topic{
	id: "denials", title: "Failed logins and denied statements",
	about: "Every failed login, and every statement that the server refused for want of a privilege.",
	pick:  plain((*event).isDenial),
}

var denialBursts = &topic{
	id: "denial_bursts", title: "Bursts of denials", findings: true,
	about: "Many denials of one address or one account within five minutes. A burst is listed once, " +
		"and ends after five minutes without a denial.",
	pick: func(e *event) (string, bool) {
		if !e.isDenial() {
			return "", false
		}
		whose := e.bursts.add(e.Entry)
		return fmt.Sprintf("This makes %d denials %s within five minutes.", e.DenialBurst, whose), whose != ""
	},
}

var riskyStatements = &topic{
	id: "risky_statements", title: "Risky statements", findings: true,
	about: "Writes with no filter or of very many rows, drops, changes to privileges, credentials or logging, " +
		"use of the server's files, and what looks like injection.",
	pick: plain(func(e *event) bool {
		return e.hasRisk("no_where", "drop", "privilege_change", "credential_change", "logging_change", "server_file",
			"injection", "mass_change")
	}),
}

var stoppedByRules = &topic{
	id: "rule_refusals", title: "Statements that a rule stopped", findings: true, seesNotRun: true,
	about: "Every statement that a rule of the proxy refused, or held for confirmation. The server did not see them.",
	pick:  plain(func(e *event) bool { return e.WasStopped() }),
}

var ruleMatches = &topic{
	id: "rule_matches", title: "Matches of rules", findings: true,
	about: "Every other record that a rule matched: alerts, dry runs, and statements that were confirmed. " +
		"Of a rule that rests on a sum, only those that reach it.",
	pick: (*event).matchesRule,
}

var privilegedActivity = &topic{
	id: "privileged_activity", title: "Privileged activity", needs: needsPrivileged,
	about: "Every login and statement of a privileged account, and any account's statements that administer " +
		"accounts, schema or the server.",
	pick: plain(func(e *event) bool {
		ofAnAccount := e.isLogin() || e.IsStatement() || e.NotRun()
		return ofAnAccount && e.isPrivileged() || e.changesAccounts() || e.changesSchema() || e.administersServer()
	}),
}

var interactiveApplications = &topic{
	id: "interactive_applications", title: "Application accounts used by hand", findings: true, needs: needsApplications,
	about: "Logins and statements of an application account from a command-line or desktop client. " +
		"A client names itself, and can give a false name.",
	pick: func(e *event) (string, bool) {
		if !e.isLogin() && !e.IsStatement() || !e.hasApplicationName() || !isInteractive(e.Program) {
			return "", false
		}
		return "The client is " + page.Name(e.Program) + ".", true
	},
}

var accountChanges = &topic{
	id: "account_changes", title: "Changes to accounts, credentials and privileges", findings: true,
	about: "Every statement that creates, alters or drops an account or a role, grants or revokes, " +
		"or writes to the grant tables. Failed attempts are included.",
	pick: plain((*event).changesAccounts),
}

var schemaChanges = &topic{
	id: "schema_changes", title: "Changes to schema and system objects", findings: true,
	about: "Every statement that creates, alters, renames or drops a database, table, index, view, " +
		"stored program or plugin. Failed attempts are included.",
	pick: plain((*event).changesSchema),
}

var dataChangesByPeople = &topic{
	id: "data_changes_by_people", title: "Data changed by people", findings: true, needs: needsApplications,
	about: "Every write to rows, and every call of a procedure, by an account that is not an application's. " +
		"Each write is marked with what became of it.",
	pick: plain(func(e *event) bool {
		mayWrite := e.IsWrite() || e.ran() && e.Kind.Has(sqlkind.RunsCode)
		return mayWrite && !e.WasStopped() && !e.isApplication() && !e.changesSchema() && !e.changesAccounts()
	}),
}

var sensitiveByPeople = &topic{
	id: "sensitive_by_people", title: "Sensitive data used by people", needs: needsSensitive | needsApplications,
	about: "Every statement on a sensitive table or column by an account that is not an application's.",
	pick:  plain(func(e *event) bool { return e.isSensitive() && !e.isApplication() }),
}

var sensitiveByApplications = &topic{
	id: "sensitive_by_applications", title: "Sensitive data used by applications", summed: true,
	needs: needsSensitive | needsApplications,
	about: "Every statement on a sensitive table or column by an application, summed up by account. " +
		"The CSV form of this report lists each statement.",
	pick: plain(func(e *event) bool { return e.isSensitive() && e.isApplication() }),
}

var sensitiveByPrivileged = &topic{
	id: "sensitive_by_privileged", title: "Sensitive data used with privileges", findings: true,
	needs: needsSensitive | needsPrivileged,
	about: "Every statement on a sensitive table or column by a privileged account.",
	pick:  plain(func(e *event) bool { return e.isSensitive() && e.isPrivileged() }),
}

var sensitiveInBulk = &topic{
	id: "sensitive_in_bulk", title: "Sensitive data read in bulk", findings: true, needs: needsSensitive,
	about: "Any account's statements on a sensitive table or column that are large reads, read a whole table, " +
		"or use a file on the server.",
	pick: plain(func(e *event) bool {
		return e.isSensitive() && (e.isLargeRead() || e.hasRisk("whole_table") || !e.IsWrite() && e.hasRisk("server_file"))
	}),
}

var sensitiveAfterHours = &topic{
	id: "sensitive_after_hours", title: "Sensitive data used after hours", findings: true,
	needs: needsSensitive | needsApplications,
	about: "Every statement on a sensitive table or column outside working hours, " +
		"by an account that is not an application's.",
	pick: func(e *event) (string, bool) {
		at := e.Time.In(e.Zone)
		if !e.isSensitive() || e.isApplication() || e.WorkingHours.Include(at) {
			return "", false
		}
		return at.Format("On a Monday at 15:04."), true
	},
}

var logAccess = &topic{
	id: "log_access", title: "Access to the logs",
	about: "Each reading of this log in the console, each refused sign-in there, and each statement on the " +
		"server's log tables. Reading the files or ClickHouse by other means leaves no record.",
	pick: plain(func(e *event) bool {
		return e.Event == audit.EventConsole || slices.ContainsFunc(e.AllReads(), isLogTable) ||
			slices.ContainsFunc(e.AllWrites(), isLogTable)
	}),
}

func isLogTable(name string) bool {
	return strings.EqualFold(name, "mysql.general_log") || strings.EqualFold(name, "mysql.slow_log")
}

var loggingChanges = &topic{
	id: "logging_changes", title: "Changes to the server's own logs", findings: true,
	about: "Every statement that changes, flushes or purges the server's general, slow, binary or audit log.",
	pick:  plain(func(e *event) bool { return e.hasRisk("logging_change") }),
}

var logEvents = &topic{
	id: "log_events", title: "Starts, stops and failures of the log",
	about: "Each start, stop and reload of the proxy, each failure to write, each recovery from a crash, " +
		"and each removal by retention.",
	pick: func(e *event) (string, bool) {
		switch e.Event {
		case audit.EventStart, audit.EventStop, audit.EventGap, audit.EventRecovery, audit.EventRetention:
			return "", true
		case audit.EventCertificate:
			return "", true
		case audit.EventReload:
			var detail struct{ Changed []string }
			if json.Unmarshal(e.Detail, &detail) == nil && len(detail.Changed) > 0 {
				return "Changed: " + strings.Join(detail.Changed, ", ") + ".", true
			}
			return "", true
		}
		return "", false
	},
}
