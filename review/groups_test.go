package review_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/cockroachdb/datadriven"

	"sqlgloss/internal/logtest"
	"sqlgloss/internal/testserver"
	"sqlgloss/review"
	"sqlgloss/review/present"
)

const groupedLog = `
2026-03-08T22:00 ann@10.0.0.5 program=mysql | login
2026-03-08T23:30 ann@10.0.0.5 rows=7 | DELETE FROM orders WHERE id IN (SELECT id FROM hr.leavers)
2026-03-09T08:00 bob@10.0.0.6 rows=40 | SELECT 1 FROM orders JOIN customers USING (id)
2026-03-09T08:10 bob@10.0.0.6 rows=2 txn=5 | UPDATE orders SET paid = 1
2026-03-09T08:11 bob@10.0.0.6 txn=5 end=rollback | ROLLBACK
2026-03-10T09:00 =eve@10.9.9.9 error=1045 | login
2026-03-10T09:05 ann@10.0.0.5 rows=40 | SELECT 1 FROM customers WHERE id > 1`

// Each line of a case is a key and its value. Times are those of Paris.
func TestViews(t *testing.T) {
	log := logtest.New(t, "db-1")
	log.Script(groupedLog)
	zone, err := time.LoadLocation("Europe/Paris")
	logtest.Must(t, err)
	run := func(t *testing.T, source *review.Source) {
		datadriven.RunTest(t, "testdata/views", func(t *testing.T, d *datadriven.TestData) string {
			out, err := show(t, source, d, zone)
			if err != nil {
				return "error: " + err.Error()
			}
			return out
		})
	}
	t.Run("files", func(t *testing.T) { run(t, log.Source()) })
	t.Run("ClickHouse", func(t *testing.T) { run(t, log.Ship(testserver.StartClickHouse(t).URL)) })
}

func show(t *testing.T, source *review.Source, d *datadriven.TestData, zone *time.Location) (string, error) {
	var f review.Filter
	var v review.View
	for line := range strings.Lines(d.Input) {
		key, value, _ := strings.Cut(line, " ")
		if !review.IsViewKey(key) {
			logtest.Must(t, f.Set(key, value, time.Now().In(zone)))
		} else if err := v.Set(key, strings.TrimSpace(value)); err != nil {
			return "", err
		}
	}
	if err := v.Check(); err != nil {
		return "", err
	}
	var out strings.Builder
	if v.Sums() {
		g, err := source.Groups(t.Context(), f, v, zone)
		logtest.Must(t, err)
		err = present.Groups(&out, g, map[string]present.Format{"csv": present.CSV, "json": present.JSON}[d.Cmd], zone)
		return out.String(), err
	}
	for e, err := range source.Pick(t.Context(), f, v) {
		logtest.Must(t, err)
		fmt.Fprintln(&out, e.User, e.Event, e.Kind)
	}
	return out.String(), nil
}
