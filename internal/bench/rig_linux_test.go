package bench

import (
	"flag"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"sqlgloss/audit"
	"sqlgloss/internal/testserver"
)

var (
	rounds  = flag.Int("rounds", 5, "how many turns each path gets")
	seconds = flag.Int("seconds", 2, "the length of a turn")
	binary  = flag.String("binary", "", "the sqlgloss to measure (default: build one)")
	against = flag.String("against", "", "another sqlgloss, for BenchmarkAgainst")
)

var table []string

func TestMain(m *testing.M) {
	m.Run()
	if len(table) > 0 {
		fmt.Printf("\n| work | result | target | detail |\n|---|---|---|---|\n%s\n", strings.Join(table, "\n"))
	}
}

func report(work, result, target string, met bool, detail string) {
	if !met {
		target += " **missed**"
	}
	table = append(table, fmt.Sprintf("| %s | %s | %s | %s |", work, result, target, detail))
}

func must(b *testing.B, err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

func output(b *testing.B, name string, args ...string) string {
	b.Helper()
	return outputIn(b, "", name, args...)
}

func outputIn(b *testing.B, dir, name string, args ...string) string {
	b.Helper()
	cmd := exec.Command(testserver.Tool(b, name), args...)
	cmd.Dir = dir
	out, err := cmd.CombinedOutput()
	if err != nil {
		b.Fatalf("%s: %v\n%s", name, err, out)
	}
	return string(out)
}

// number reads the first group of a pattern in text.
func number(b *testing.B, text, pattern string) float64 {
	b.Helper()
	match := regexp.MustCompile(pattern).FindStringSubmatch(text)
	if match == nil {
		b.Fatalf("no %s in:\n%s", pattern, text)
	}
	n, err := strconv.ParseFloat(match[1], 64)
	must(b, err)
	return n
}

// startServer gives a server that never waits for the disk, which would hide a proxy's cost.
func startServer(b *testing.B, flags ...string) *testserver.Server {
	flags = append(flags, "--innodb-buffer-pool-size=512M", "--innodb-flush-log-at-trx-commit=0",
		"--max-connections=6000", "--back-log=1000")
	server := testserver.Start(b, testserver.MariaDB, flags...)
	server.Exec(b, "CREATE DATABASE sbtest")
	if *binary == "" {
		*binary = filepath.Join(b.TempDir(), "sqlgloss")
		b.Cleanup(func() { *binary = "" })
		output(b, "go", "build", "-o", *binary, "sqlgloss/cmd/sqlgloss")
	}
	return server
}

// process is a proxy.
type process struct {
	addr string
	cmd  *exec.Cmd
	log  string // the audit folder of sqlgloss
}

func (p *process) start(b *testing.B, name string, args ...string) *process {
	var messages strings.Builder
	p.cmd = exec.Command(testserver.Tool(b, name), args...)
	p.cmd.Stderr = &messages
	must(b, p.cmd.Start())
	b.Cleanup(p.kill)
	for range 1000 {
		if conn, err := net.Dial("tcp", p.addr); err == nil {
			conn.Close()
			p.settle(b)
			return p
		}
		time.Sleep(20 * time.Millisecond)
	}
	p.kill()
	b.Fatalf("%s did not start:\n%s", name, &messages)
	return nil
}

func startHAProxy(b *testing.B, backend string) *process {
	p, file := &process{addr: testserver.FreeAddr(b)}, filepath.Join(b.TempDir(), "haproxy.cfg")
	must(b, os.WriteFile(file, fmt.Appendf(nil, `global
  maxconn 200
listen mysql
  mode tcp
  timeout connect 5s
  timeout client 1h
  timeout server 1h
  bind %s
  server only %s
`, p.addr, backend), 0o600))
	return p.start(b, "haproxy", "-db", "-f", file)
}

// startSqlgloss uses the default settings, and ten rules.
func startSqlgloss(b *testing.B, backend string) *process {
	return startBuild(b, *binary, backend, "--config", "testdata/rules.yaml")
}

func startBuild(b *testing.B, build, backend string, flags ...string) *process {
	p := &process{addr: testserver.FreeAddr(b), log: b.TempDir()}
	serve := []string{"serve", "--listen", p.addr, "--backend", backend, "--audit-dir", p.log}
	return p.start(b, build, append(serve, flags...)...)
}

func (p *process) kill() {
	_ = p.cmd.Process.Kill()
	_ = p.cmd.Wait()
}

func (p *process) stop(b *testing.B) {
	must(b, p.cmd.Process.Signal(syscall.SIGTERM))
	must(b, p.cmd.Wait())
}

func (p *process) procFile(b *testing.B, name string) string {
	text, err := os.ReadFile(fmt.Sprintf("/proc/%d/%s", p.cmd.Process.Pid, name))
	must(b, err)
	return string(text)
}

// cpu is the processor time used so far, in user and system mode.
func (p *process) cpu(b *testing.B) time.Duration {
	const tick = 10 * time.Millisecond
	stat := p.procFile(b, "stat")
	return time.Duration(number(b, stat, `\) (?:\S+ ){11}(\d+)`)+number(b, stat, `\) (?:\S+ ){12}(\d+)`)) * tick
}

// settle waits for background work to end, so that it cannot slow another path's turn.
func (p *process) settle(b *testing.B) {
	for before := time.Duration(-1); before != p.cpu(b); time.Sleep(50 * time.Millisecond) {
		before = p.cpu(b)
	}
}

// lastWrite is when the log last grew. It is zero for HAProxy.
func (p *process) lastWrite(b *testing.B) time.Time {
	if p.log == "" {
		return time.Time{}
	}
	segments, err := audit.Segments(p.log)
	must(b, err)
	info, err := os.Stat(segments[len(segments)-1].Path)
	must(b, err)
	return info.ModTime()
}

// megabytes reads VmRSS, or its peak, VmHWM.
func (p *process) megabytes(b *testing.B, field string) float64 {
	return number(b, p.procFile(b, "status"), field+`:\s+(\d+) kB`) * 1024 / 1e6
}

// resetPeak makes VmHWM start again from the present size, and returns that.
func (p *process) resetPeak(b *testing.B) float64 {
	must(b, os.WriteFile(fmt.Sprintf("/proc/%d/clear_refs", p.cmd.Process.Pid), []byte("5"), 0))
	return p.megabytes(b, "VmRSS")
}

// series holds one figure for each round.
type series []float64

// interleave gives each path its turns, in an order that moves on each round.
func interleave(paths ...func() float64) []series {
	all := make([]series, len(paths))
	for round := range *rounds {
		for i := range paths {
			i = (i + round) % len(paths)
			all[i] = append(all[i], paths[i]())
		}
	}
	return all
}

func (s series) over(base series) series {
	ratios := slices.Clone(s)
	for i := range ratios {
		ratios[i] /= base[i]
	}
	return ratios
}

func (s series) median() float64 {
	sorted := slices.Sorted(slices.Values(s))
	return (sorted[len(s)/2] + sorted[(len(s)-1)/2]) / 2
}

func (s series) String() string {
	return fmt.Sprintf("%.2f (%.2f–%.2f)", s.median(), slices.Min(s), slices.Max(s))
}
