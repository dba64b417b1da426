package bench

import (
	"database/sql"
	"fmt"
	"net"
	"os/exec"
	"testing"
	"time"

	_ "github.com/go-sql-driver/mysql"

	"sqlgloss/internal/testserver"
)

func BenchmarkMillionRows(b *testing.B) {
	server := startServer(b)
	server.Exec(b, "USE sbtest",
		"CREATE TABLE wide (id INT PRIMARY KEY) SELECT seq AS id, seq % 1000 AS k, SHA2(seq, 384) AS c FROM seq_1_to_1000000")
	haproxy, ours := startHAProxy(b, server.Addr), startSqlgloss(b, server.Addr)
	client, sent := testserver.MariaDB.Client(b), 0
	read := func(addr, query string) float64 {
		host, port, _ := net.SplitHostPort(addr)
		start := time.Now()
		cmd := exec.Command(client, "--no-defaults", "--skip-ssl", "--quick", "--raw",
			"-uroot", "-h"+host, "-P"+port, "-e", query, "sbtest")
		must(b, cmd.Run())
		if addr == ours.addr {
			sent++
		}
		return 1e6 / time.Since(start).Seconds()
	}
	from := func(addr string) func() float64 {
		return func() float64 { return read(addr, "SELECT id, k, c FROM wide") }
	}
	read(ours.addr, "SELECT id, k, c FROM wide LIMIT 1")
	ours.settle(b)
	before := ours.resetPeak(b)
	rates := interleave(from(server.Addr), from(haproxy.addr), from(ours.addr))
	grown, ratio := ours.megabytes(b, "VmHWM")-before, rates[2].over(rates[0])
	ours.stopAndCount(b, sent)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(ratio.median(), "of-direct")
	report("1M-row result", fmt.Sprintf("%s of direct, %.1f MB more", ratio, grown), "0.95, 20 MB",
		ratio.median() >= 0.95 && grown < 20,
		fmt.Sprintf("%.0f rows a second; HAProxy %s of direct", rates[2].median(), rates[1].over(rates[0])))
}

// Each connection runs a statement first, so that it has had its buffers. The proxy has worked
// before, so that the room which Go's collector keeps for any work is not put down to the connections.
func BenchmarkIdleConnections(b *testing.B) {
	const connections, earlyStatements = 5000, 40_000
	server := startServer(b)
	for _, leg := range []struct {
		name, tls string
		target    float64 // KB
	}{{"clear", "false", 8}, {"TLS", "skip-verify", 40}} {
		b.Run(leg.name, func(b *testing.B) {
			ours := startSqlgloss(b, server.Addr)
			pool, err := sql.Open("mysql", fmt.Sprintf("root@tcp(%s)/sbtest?tls=%s", ours.addr, leg.tls))
			must(b, err)
			defer pool.Close()
			for range earlyStatements {
				_, err = pool.ExecContext(b.Context(), "SELECT 1")
				must(b, err)
			}
			ours.settle(b)
			before := ours.resetPeak(b)
			for range connections {
				conn, err := pool.Conn(b.Context())
				must(b, err)
				defer conn.Close()
				_, err = conn.ExecContext(b.Context(), "SELECT 1")
				must(b, err)
			}
			ours.settle(b)
			grown := ours.megabytes(b, "VmHWM") - before
			ours.stopAndCount(b, earlyStatements+connections)
			b.ReportMetric(0, "ns/op")
			each := grown * 1000 / connections
			b.ReportMetric(each, "KB/conn")
			report("an idle connection, "+leg.name, fmt.Sprintf("%.1f KB", each), fmt.Sprint(leg.target, " KB"),
				each <= leg.target, fmt.Sprintf("%.0f MB with none, %.0f MB more with %d", before, grown, connections))
		})
	}
}
