package ingest

import (
	"bufio"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

const benchEntries = 200_000

// writeSlowLog writes what MariaDB would for a day of an application with 200 shapes of statement.
func writeSlowLog(b *testing.B, path string) {
	f, err := os.Create(path)
	must(b, err)
	out, random := bufio.NewWriter(f), rand.New(rand.NewPCG(1, 0))
	tables := strings.Fields("orders items customers products payments reviews stock notes")
	columns := strings.Fields("name state total created owner")
	forms := []string{
		"SELECT id, %[2]s FROM %[1]s WHERE id = %[3]d",
		"SELECT %[2]s, COUNT(*) FROM %[1]s\n" +
			"WHERE id BETWEEN %[3]d AND 2000000 GROUP BY %[2]s ORDER BY %[2]s LIMIT 20",
		"SELECT a.%[2]s, u.email FROM %[1]s a JOIN users u ON u.id = a.user_id " +
			"WHERE u.email = 'user%[3]d@example.com'",
		"UPDATE %[1]s SET %[2]s = 'paid' WHERE id = %[3]d",
		"INSERT INTO %[1]s (id, %[2]s) VALUES (%[3]d, 'a note of some length, for the record')",
	}
	for i := range benchEntries {
		when := march.Add(time.Duration(i) * 24 * time.Hour / benchEntries)
		if i%2 == 0 {
			fmt.Fprintf(out, "# Time: %s\n", when.Format("060102 15:04:05"))
		}
		fmt.Fprintf(out, "# User@Host: app[app] @  [10.0.0.%d]\n# Thread_id: %d  Schema: shop  QC_hit: No\n",
			random.IntN(8), random.IntN(500))
		fmt.Fprintf(out, "# Query_time: %.6f  Lock_time: 0.000020  Rows_sent: %d  Rows_examined: %d\n",
			random.ExpFloat64()/100, random.IntN(20), random.IntN(5000))
		fmt.Fprintf(out, "# Rows_affected: 0  Bytes_sent: %d\nSET timestamp=%d;\n", random.IntN(900), when.Unix())
		form := forms[random.IntN(len(forms))] + ";\n"
		fmt.Fprintf(out, form, tables[random.IntN(len(tables))], columns[random.IntN(len(columns))], random.IntN(1e6))
	}
	must(b, out.Flush())
	must(b, f.Close())
}

// timed runs cmd, and adds its seconds to times.
func timed(b *testing.B, cmd *exec.Cmd, times *[]float64) []byte {
	start := time.Now()
	output, err := cmd.Output()
	must(b, err)
	*times = append(*times, time.Since(start).Seconds())
	return output
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }

// BenchmarkSlowLog runs the sqlgloss on PATH and pt-query-digest on one log, in turns, and gives the medians.
// It fails if their counts differ.
func BenchmarkSlowLog(b *testing.B) {
	path := filepath.Join(b.TempDir(), "slow.log")
	writeSlowLog(b, path)
	var model, rules, digest []float64
	for b.Loop() {
		theirs := digestCounts(b, timed(b, digestCommand(b, path), &digest))
		for flag, times := range map[string]*[]float64{"--explain-model=true": &model, "--explain-model=false": &rules} {
			f := newFolder(b)
			timed(b, exec.Command("sqlgloss", "audit", "import", flag, "--audit-dir", f.opts.Dir, path), times)
			if ours := shapeCounts(b, f.source()); !slices.Equal(ours, theirs) {
				b.Fatalf("the shapes ran %v times, and for pt-query-digest %v", ours, theirs)
			}
		}
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(median(digest)/median(model), "times-as-fast")
	b.ReportMetric(benchEntries/median(model), "model-entries/s")
	b.ReportMetric(benchEntries/median(rules), "rules-entries/s")
	b.ReportMetric(benchEntries/median(digest), "pt-entries/s")
}
