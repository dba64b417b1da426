package ask

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-mysql-org/go-mysql/mysql"

	"sqlgloss/audit"
	"sqlgloss/internal/logtest"
	"sqlgloss/review"
)

// It is half past three on a Thursday afternoon.
var setting = Setting{Now: time.Date(2026, 3, 12, 15, 30, 0, 0, time.UTC), WorkingHours: "Mon-Fri 08:00-18:00"}

// The names of the generated log. None but root, app and a few everyday tables is in the training pairs.
var (
	users    = strings.Fields("root app ann bob carol migrator report_ro etl")
	people   = []string{"", "", "maria.garcia", "wei", "dmitri"}
	programs = strings.Fields("mysql mysqldump TablePlus storefront Superset")
	clients  = strings.Fields("10.0.0.5 10.0.0.7 10.0.1.20 192.168.1.14 203.0.113.77")
	tables   = strings.Fields(`shop.orders shop.order_lines shop.customers shop.payments shop.products shop.users
		hr.employees hr.salaries billing.invoices billing.cards`)
)

// statements have %s for a table, and may end in a risk that their text alone does not show.
var statements = []string{
	"SELECT id FROM %s WHERE id = 1", "SELECT id FROM %s WHERE id = 2", "SELECT name FROM %s WHERE id > 7 LIMIT 50",
	"SELECT * FROM %s", "SELECT ssn FROM %s WHERE id = 1 | sensitive_column", "SELECT email FROM %s WHERE id = 3",
	"SELECT id FROM %s WHERE name = '' OR 1 = 1 | injection", "SELECT id FROM %s INTO OUTFILE '/tmp/x'",
	"INSERT INTO %s (id) VALUES (1)", "UPDATE %s SET note = 'a' WHERE id = 1", "UPDATE %s SET note = 'a'",
	"UPDATE %s SET price = 2 WHERE id > 0 | mass_change", "DELETE FROM %s WHERE id = 1", "DELETE FROM %s",
	"TRUNCATE %s", "DROP TABLE %s", "CREATE TABLE %s (id INT)", "ALTER TABLE %s ADD note TEXT",
	"GRANT SELECT ON %s TO dave", "REVOKE SELECT ON %s FROM dave",
}

var otherStatements = []string{
	"CREATE USER dave", "DROP USER dave", "ALTER USER dave IDENTIFIED BY 'x'", "SET GLOBAL general_log = OFF",
	"CALL close_day()", "SHOW TABLES",
}

// generateLog writes ten weeks in which every account does everything, so that two searches which differ find
// different records.
func generateLog(t testing.TB, size int) *logtest.Log {
	log := logtest.New(t, "db-1")
	rng := rand.New(rand.NewPCG(1, 2))
	pick := func(list []string) string { return list[rng.IntN(len(list))] }
	described := map[string]*audit.Record{}
	const span = 70 * 24 * time.Hour
	var records []*audit.Record
	for i := range size {
		r := &audit.Record{Event: audit.EventConnect, Outcome: audit.OutcomeOK}
		table := pick(tables)
		switch draw := rng.IntN(20); {
		case draw == 0:
			r.Event = audit.EventDisconnect
		case draw == 1:
			r = describeOnce(log, described, pick(otherStatements))
		case draw > 4:
			r = describeOnce(log, described, fmt.Sprintf(pick(statements), table))
		}
		r.Time = setting.Now.Add(-span / time.Duration(size) * time.Duration(size-i))
		r.User = pick(users)
		r.Person = pick(people)
		r.Program = pick(programs)
		r.Client = pick(clients) + ":50000"
		r.DB, _, _ = strings.Cut(table, ".")
		settle(r, rng)
		records = append(records, r)
	}
	log.Add(records...)
	return log
}

func describeOnce(log *logtest.Log, described map[string]*audit.Record, line string) *audit.Record {
	if described[line] == nil {
		sql, risk, hasRisk := strings.Cut(line, " | ")
		r := log.Statement(time.Time{}, "", sql)
		if hasRisk && !slices.Contains(r.Risks, risk) {
			r.Risks = append(slices.Clone(r.Risks), risk)
		}
		described[line] = r
	}
	return new(*described[line])
}

// settle draws a record's outcome.
func settle(r *audit.Record, rng *rand.Rand) {
	spread := func(digits int) uint64 { return 1 + rng.Uint64N(1<<(1+rng.IntN(digits))) }
	if r.IsStatement() {
		r.DurationUS = int64(spread(28))
	}
	switch draw := rng.IntN(8); {
	case r.Event == audit.EventDisconnect:
	case draw == 0, draw == 1 && !r.IsStatement():
		r.Outcome = audit.OutcomeError
		r.ErrorCode = mysql.ER_ACCESS_DENIED_ERROR
		r.Error = "Access denied"
	case draw == 1:
		r.Outcome = audit.OutcomeError
		r.ErrorCode = mysql.ER_LOCK_DEADLOCK
		r.Error = "Deadlock found"
	case r.IsStatement():
		r.Rows = new(spread(18))
	}
}

func namesOf(t testing.TB, source *review.Source) review.Names {
	names, err := recentNames(t.Context(), source)
	logtest.Must(t, err)
	return names
}
