package review

import (
	"encoding/json"
	"flag"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"sqlgloss/audit"
)

var against = flag.String("against", "", "another sqlgloss `program`, with which BenchmarkDailyReport compares")

const benchRecords = 10_000_000

func benchFolder(b *testing.B) string {
	dir := os.Getenv("SQLGLOSS_BENCH_LOG")
	if dir == "" {
		b.Skip("SQLGLOSS_BENCH_LOG names no folder for the log, which takes up to 6 GB while it is written")
	}
	return dir
}

// BenchmarkMakeLog writes the log of BenchmarkSearch: ten million records over 30 days from 2026-03-01.
func BenchmarkMakeLog(b *testing.B) {
	dir := benchFolder(b)
	if last, _ := audit.LastSeq(dir); last > 0 {
		b.Skip("the log is there")
	}
	g := &traffic{
		t: b, w: openWriter(b, dir, audit.Options{Proxy: "db-1"}), random: rand.New(rand.NewPCG(1, 0)),
		now: march, step: 30 * 24 * time.Hour / (benchRecords + 10),
	}
	g.run(benchRecords)
	must(b, g.w.Sync())
	for plain := []string{"", ""}; len(plain) > 1; time.Sleep(time.Second) {
		plain, _ = filepath.Glob(filepath.Join(dir, "*.jsonl"))
	}
}

// BenchmarkSearch runs the sqlgloss on PATH, and reports its time and its peak memory.
func BenchmarkSearch(b *testing.B) {
	const oneDay = " --timezone America/New_York --since 2026-03-17 --until 2026-03-17"
	for _, c := range [][2]string{
		{"day/writes", "search --table orders --writes" + oneDay},
		{"day/words", "search payments 4711" + oneDay},
		{"day/all-json", "search --json" + oneDay},
		{"day/all-text", "search" + oneDay},
		{"day/all-csv", "search --csv" + oneDay},
		{"day/summary", "summary" + oneDay},
		{"month/last", "search --last 100"},
		{"month/all-json", "search --json"},
		{"month/summary", "summary"},
		{"month/verify", "verify"},
		{"report/daily", "report daily --period 2026-03-17"},
		{"report/pci", "report pci --period 2026-03 --sensitive-tables payments --sensitive-columns customers.name " +
			"--report-application-accounts app"},
	} {
		b.Run(c[0], func(b *testing.B) {
			var peak int64
			for b.Loop() {
				cmd := exec.Command("sqlgloss", append(strings.Fields("audit "+c[1]), "--audit-dir", benchFolder(b))...)
				cmd.Stderr = os.Stderr
				must(b, cmd.Run())
				peak = max(peak, cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)
			}
			b.ReportMetric(float64(peak)*1024/1e6, "peak-MB")
		})
	}
}

// dailyVerdict is what two programs must agree on.
type dailyVerdict struct {
	Records  uint64
	Baseline struct{ Records uint64 }
	Chain    struct {
		Intact bool
		Logs   []struct{ Hash string }
	}
	Sections []struct {
		ID    string
		Count uint64
	}
}

// dailyRuns are those of one program.
type dailyRuns struct {
	program   string
	wall, cpu []float64
	peakMB    float64
}

func (r *dailyRuns) run(b *testing.B) (v dailyVerdict) {
	cmd := exec.Command(r.program, "audit", "report", "daily", "--json", "--timezone", "UTC", "--period", "2026-03-17",
		"--audit-dir", benchFolder(b))
	cmd.Stderr = os.Stderr
	start := time.Now()
	output, err := cmd.Output()
	must(b, err)
	r.wall = append(r.wall, time.Since(start).Seconds())
	r.cpu = append(r.cpu, (cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds())
	r.peakMB = max(r.peakMB, float64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)*1024/1e6)
	must(b, json.Unmarshal(output, &v))
	if !v.Chain.Intact {
		b.Fatalf("%s stopped at damage. An older release cannot verify a newer one's log: make it with the older", r.program)
	}
	return v
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }

// BenchmarkDailyReport runs the sqlgloss on PATH and that of -against in turns, and gives the medians.
func BenchmarkDailyReport(b *testing.B) {
	if *against == "" {
		b.Skip("-against names no program")
	}
	ours := dailyRuns{program: "sqlgloss"}
	theirs := dailyRuns{program: *against}
	for b.Loop() {
		want := theirs.run(b)
		got := ours.run(b)
		for _, section := range want.Sections {
			// Releases differ in where one burst ends and the next begins.
			if !slices.Contains(got.Sections, section) && section.ID != "denial_bursts" {
				b.Errorf("the sections differ: %+v is not in %+v", section, got.Sections)
			}
		}
		got.Sections = want.Sections // a release may add some
		if !reflect.DeepEqual(got, want) {
			b.Errorf("got %+v, and from the other %+v", got, want)
		}
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(median(theirs.wall)/median(ours.wall), "times-as-fast")
	for name, r := range map[string]dailyRuns{"our": ours, "other": theirs} {
		b.ReportMetric(median(r.wall), name+"-s")
		b.ReportMetric(median(r.cpu), name+"-cpu-s")
		b.ReportMetric(r.peakMB, name+"-peak-MB")
	}
}
