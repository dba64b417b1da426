package main

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"sqlgloss/audit"
	"sqlgloss/catalog"
	"sqlgloss/record"
	"sqlgloss/sqlgraph"
	"sqlgloss/sqlgraph/sqlkind"
	"sqlgloss/sqlgraph/sqlsession"
)

const historyDays = 7

// checkouts are habits of the made-up week only, since live visitors leave the shop's rows as they are.
var checkouts = []habit{
	{website, 2, 1, "INSERT INTO orders (customer_id, staff_id, status, order_date, total) " +
		"VALUES (#, 4, 'pending', CURDATE(), #.50)"},
	{website, 1, 1, "UPDATE orders SET status = 'shipped', shipped_date = CURDATE() WHERE id = #"},
}

var contractor = visitor{user: "contractor", program: "mysql"}

// oddity is a statement of the made-up week that is no habit.
type oddity struct {
	daysAgo, hour, minute int
	who                   visitor
	rows                  uint64
	sql                   string
}

// oddities give a reviewer something to find, and the tour's question its answer.
var oddities = []oddity{
	{4, 16, 5, admin, 0, "ALTER TABLE products ADD INDEX by_category (category)"},
	{3, 11, 20, admin, 60, "UPDATE products SET stock = 100"},
	{1, 10, 12, website, 1, "DELETE FROM orders WHERE id = 1001 AND status = 'pending'"},
	{1, 23, 31, admin, 0, "GRANT ALL ON shop.* TO contractor"},
	{1, 23, 38, contractor, customerCount, "SELECT name, email FROM customers"},
	{1, 23, 41, contractor, 37, "DELETE FROM orders WHERE total > 900"},
}

// pastRun is one statement of the made-up week.
type pastRun struct {
	at time.Time
	habit
}

// makeUpWeek gives the statements of the week before until, oldest first.
func makeUpWeek(until time.Time, random *rand.Rand) []pastRun {
	var week []pastRun
	usual := slices.Concat(habits, checkouts)
	for at := until.AddDate(0, 0, -historyDays); at.Before(until); at = at.Add(pause(at, random)) {
		h := pickHabit(usual, random)
		if h.who == website || isOfficeTime(at) {
			week = append(week, pastRun{at, h})
		}
	}
	year, month, day := until.Date()
	for _, o := range oddities {
		at := time.Date(year, month, day-o.daysAgo, o.hour, o.minute, 0, 0, until.Location())
		week = append(week, pastRun{at, habit{who: o.who, rows: o.rows, sql: o.sql}})
	}
	slices.SortStableFunc(week, func(a, b pastRun) int { return a.at.Compare(b.at) })
	return week
}

func isOfficeTime(at time.Time) bool {
	isWeekend := at.Weekday() == time.Saturday || at.Weekday() == time.Sunday
	return !isWeekend && at.Hour() >= 9 && at.Hour() < 17
}

// writeHistory makes up a week, so that charts have a shape and the daily review has a
// baseline. No proxy saw these statements, so they are marked as imported.
func writeHistory(dir string, until time.Time) error {
	maker, err := record.NewMaker(record.Options{})
	if err != nil {
		return err
	}
	log, err := audit.OpenSubfolder(dir, "history", audit.Options{})
	if err != nil {
		return err
	}
	random := rand.New(rand.NewPCG(5, 6))
	for _, run := range makeUpWeek(until, random) {
		r := maker.Describe(sqlgraph.Input{Text: run.sql, State: sqlsession.State{DB: shopName}})
		r.Event = audit.EventQuery
		r.Time = run.at
		r.Imported = "made_up"
		r.User = run.who.user
		r.Client = "127.0.0.1"
		r.Program = run.who.program
		r.Outcome = audit.OutcomeOK
		r.Rows = &run.rows
		r.DurationUS = int64(float64(len(run.sql)) * (4 + 8*random.ExpFloat64()))
		if len(r.Writes) > 0 && !r.Kind.Has(sqlkind.Permanent) {
			// An imported write has no known effect unless its transaction is seen to end.
			r.Txn = audit.Self
			r.TxnEnd = audit.TxnCommit
		}
		if err := log.Append(&r); err != nil {
			return errors.Join(err, log.Close())
		}
	}
	return log.Close()
}

// writeCatalog does what an import of a schema dump would, since the shop was made past the proxy.
func writeCatalog(dir string) error {
	dump, err := catalog.ReadDump(shopTables+basketsTable, shopName)
	if err != nil {
		return err
	}
	return catalog.New().AddDump(dump, dir)
}

// pause is the time to the next statement: short in the afternoon, and long at night.
func pause(at time.Time, random *rand.Rand) time.Duration {
	hour := float64(at.Hour()) + float64(at.Minute())/60
	perHour := 90 + 70*math.Cos((hour-15)/24*2*math.Pi)
	return time.Duration(random.ExpFloat64() / perHour * float64(time.Hour))
}
