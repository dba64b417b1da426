package bench

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"sqlgloss/internal/testserver"
)

func sysbenchArgs(addr string, args ...string) []string {
	host, port, _ := net.SplitHostPort(addr)
	return append([]string{"--mysql-host=" + host, "--mysql-port=" + port, "--mysql-user=root", "--threads=8"}, args...)
}

// startOLTP gives a server with sysbench's tables.
func startOLTP(b *testing.B, flags ...string) *testserver.Server {
	server := startServer(b, flags...)
	output(b, "sysbench", sysbenchArgs(server.Addr, append(oltpTables, "oltp_common", "prepare")...)...)
	return server
}

// tlsFolder is sysbench's working folder, where it wants a certificate of its own for TLS, and those that it trusts.
type tlsFolder string

func newTLSFolder(b *testing.B) tlsFolder {
	dir := tlsFolder(b.TempDir())
	certFile, keyFile := testserver.Issue(b, testserver.Request{CA: true}).Write(b, string(dir))
	must(b, os.Rename(certFile, dir.file("client-cert.pem")))
	must(b, os.Rename(keyFile, dir.file("client-key.pem")))
	return dir
}

func (dir tlsFolder) file(name string) string { return filepath.Join(string(dir), name) }

func (dir tlsFolder) trust(b *testing.B, files ...string) {
	var roots []byte
	for _, file := range files {
		root, err := os.ReadFile(file)
		must(b, err)
		roots = append(roots, root...)
	}
	must(b, os.WriteFile(dir.file("cacert.pem"), roots, 0o600))
}

var oltpTables = []string{"--tables=4", "--table-size=25000", "--rand-type=uniform"}

// load runs one sysbench workload along one path, and adds up its turns.
type load struct {
	b     *testing.B
	addr  string
	proxy *process // nil for a direct connection
	args  []string
	dir   string // sysbench's working folder

	statements int
	cpu        time.Duration
}

func through(b *testing.B, p *process, args ...string) *load {
	return &load{b: b, addr: p.addr, proxy: p, args: args}
}

// turn returns statements a second.
func (l *load) turn() float64 { return l.run(*seconds) }

// run counts the time until the last record is written.
func (l *load) run(seconds int) float64 {
	out, late := l.sysbench(fmt.Sprint("--time=", seconds))
	statements := number(l.b, out, `queries:\s+(\d+)`)
	return statements / (number(l.b, out, `total time:\s+([\d.]+)s`) + late.Seconds())
}

// latency returns the 99th percentile, in milliseconds, of statements that come at random at a mean rate.
func (l *load) latency(rate float64) float64 {
	out, _ := l.sysbench(fmt.Sprint("--time=", *seconds), fmt.Sprintf("--rate=%.0f", rate), "--percentile=99")
	return number(l.b, out, `99th percentile:\s+([\d.]+)`)
}

// sysbench returns its report, and how long after its end the log was still being written.
func (l *load) sysbench(args ...string) (out string, late time.Duration) {
	var before time.Duration
	if l.proxy != nil {
		before = l.proxy.cpu(l.b)
	}
	out = outputIn(l.b, l.dir, "sysbench", sysbenchArgs(l.addr, slices.Concat(l.args, args, []string{"run"})...)...)
	ended := time.Now()
	l.statements += int(number(l.b, out, `queries:\s+(\d+)`))
	if l.proxy != nil {
		l.proxy.settle(l.b)
		l.cpu += l.proxy.cpu(l.b) - before
		late = max(l.proxy.lastWrite(l.b).Sub(ended), 0)
	}
	return out, late
}

// warmUp is a turn that counts only for the records, and returns their number.
func (l *load) warmUp() (statements int) {
	l.run(1)
	statements, l.statements, l.cpu = l.statements, 0, 0
	return statements
}

func (l *load) cpuEach() float64 { return float64(l.cpu.Microseconds()) / float64(l.statements) }

// oltp is a row of BenchmarkSysbench.
type oltp struct {
	work     string
	prepared bool
	threads  int
	tls      bool
}

func (o oltp) String() string {
	name := o.work + "/text"
	if o.prepared {
		name = o.work + "/prepared"
	}
	if o.tls {
		name += "/TLS"
	}
	return fmt.Sprintf("%s/threads=%d", name, o.threads)
}

func (o oltp) args() []string {
	mode := "disable"
	if o.prepared {
		mode = "auto"
	}
	args := append(slices.Clone(oltpTables), "--db-ps-mode="+mode, fmt.Sprint("--threads=", o.threads))
	if o.tls {
		args = append(args, "--mysql-ssl=on")
	}
	return append(args, "oltp_"+o.work)
}

func BenchmarkSysbench(b *testing.B) {
	dir := newTLSFolder(b)
	server := startOLTP(b, "--ssl-ca="+dir.file("client-cert.pem"))
	haproxy := startHAProxy(b, server.Addr)
	for _, row := range []oltp{
		{work: "point_select", threads: 8}, {work: "point_select", threads: 8, prepared: true},
		{work: "read_only", threads: 8}, {work: "read_only", threads: 8, prepared: true},
		{work: "read_write", threads: 8}, {work: "read_write", threads: 8, prepared: true},
		{work: "point_select", threads: 1}, {work: "point_select", threads: 64},
		{work: "point_select", threads: 8, tls: true},
	} {
		b.Run(row.String(), func(b *testing.B) {
			direct := &load{b: b, addr: server.Addr, args: row.args()}
			peer := through(b, haproxy, row.args()...)
			ours := through(b, startSqlgloss(b, server.Addr), row.args()...)
			dir.trust(b, server.CertFile, filepath.Join(ours.proxy.log, "tls", "ca.pem"))
			for _, path := range []*load{direct, peer, ours} {
				path.dir = string(dir)
			}
			early := ours.warmUp()
			rates := interleave(direct.turn, peer.turn, ours.turn)
			logged := ours.proxy.stopAndCount(b, early+ours.statements)
			ratio := rates[2].over(rates[1])
			target := 1.0
			if row.tls {
				target = 0.8
			}
			if row.tls != (logged.withTLS > 0) {
				b.Fatalf("%d logins had TLS on both legs", logged.withTLS)
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(ratio.median(), "of-haproxy")
			report(row.String(), ratio.String()+" of HAProxy", fmt.Sprintf("%.1f", target), ratio.median() >= target,
				fmt.Sprintf("direct, HAProxy, sqlgloss: %.0f, %.0f, %.0f a second; CPU each %.1f µs, HAProxy's %.1f; %s",
					rates[0].median(), rates[1].median(), rates[2].median(), ours.cpuEach(), peer.cpuEach(), logged))
		})
	}
}

// BenchmarkLatency offers all paths the same load: half of HAProxy's top rate.
func BenchmarkLatency(b *testing.B) {
	server := startOLTP(b)
	args := oltp{work: "point_select", threads: 8}.args()
	direct := &load{b: b, addr: server.Addr, args: args}
	peer := through(b, startHAProxy(b, server.Addr), args...)
	ours := through(b, startSqlgloss(b, server.Addr), args...)
	early := ours.warmUp()
	rate := series{peer.turn(), peer.turn(), peer.turn()}.median() / 2
	offer := func(l *load) func() float64 {
		return func() float64 { return l.latency(rate) }
	}
	times := interleave(offer(direct), offer(peer), offer(ours))
	ours.proxy.stopAndCount(b, early+ours.statements)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(times[2].median(), "p99-ms")
	report("99th-percentile latency", times[2].String()+" ms", "HAProxy's", times[2].median() <= times[1].median(),
		fmt.Sprintf("at %.0f point selects a second; HAProxy %s, direct %s", rate, times[1], times[0]))
}

// BenchmarkAgainst compares the rate with that of another build, such as the last release. Neither has rules.
func BenchmarkAgainst(b *testing.B) {
	if *against == "" {
		b.Skip("-against names no other build")
	}
	server := startOLTP(b)
	for _, work := range []string{"point_select", "read_write"} {
		for _, protocol := range [][2]string{{"text", "disable"}, {"prepared", "auto"}} {
			b.Run(work+"/"+protocol[0], func(b *testing.B) {
				args := slices.Concat(oltpTables, []string{"--db-ps-mode=" + protocol[1], "oltp_" + work})
				theirs := through(b, startBuild(b, *against, server.Addr), args...)
				ours := through(b, startBuild(b, *binary, server.Addr), args...)
				theirs.warmUp()
				ours.warmUp()
				rates := interleave(theirs.turn, ours.turn)
				ratio := rates[1].over(rates[0])
				b.ReportMetric(0, "ns/op")
				b.ReportMetric(ratio.median(), "of-other")
				report(work+", "+protocol[0], ratio.String()+" of the other build", "1", ratio.median() >= 1,
					fmt.Sprintf("CPU each %.1f µs, the other's %.1f", ours.cpuEach(), theirs.cpuEach()))
			})
		}
	}
}

// The usual rate is that of the same statement with one alias, through another sqlgloss.
func BenchmarkNewShapes(b *testing.B) {
	server := startOLTP(b)
	usual := through(b, startSqlgloss(b, server.Addr), "testdata/shapes.lua")
	flood := through(b, startSqlgloss(b, server.Addr), "testdata/shapes.lua", "--new-shapes=on")
	usual.warmUp()
	const enough = 100_000 // twice what the cache holds
	for flood.statements < enough {
		flood.run(5)
	}
	first, filled := flood.statements, flood.proxy.megabytes(b, "VmHWM")
	rates := interleave(usual.turn, flood.turn)
	for flood.statements < 2*first {
		flood.run(5)
	}
	peak, ratio := flood.proxy.megabytes(b, "VmHWM"), rates[1].over(rates[0])
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(ratio.median(), "of-usual")
	detail := fmt.Sprintf("%.0f a second; CPU each %.1f µs; peak %.0f MB after %d shapes, %.0f MB after %d; %s",
		rates[1].median(), flood.cpuEach(), filled, first, peak, flood.statements,
		flood.proxy.stopAndCount(b, flood.statements))
	report("every statement a new shape", ratio.String()+" of the usual rate", "0.5, flat memory",
		ratio.median() >= 0.5 && peak < 1.2*filled, detail)
}
