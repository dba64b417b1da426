package service

import (
	"context"
	"os/exec"
	"runtime"
	"runtime/debug"
	"strings"
	"testing"
	"time"

	"sqlgloss/internal/testserver"
)

type observedBenchmark func(b *testing.B, server *testserver.Server, db string, start func() *Service)

func eachObserved(b *testing.B, measure observedBenchmark) {
	for _, kind := range testserver.Kinds() {
		b.Run(string(kind), func(b *testing.B) {
			server := startLogging(b, kind)
			measure(b, server, server.Database(b), func() *Service {
				s, err := Start(observedConfig(b, server), Options{})
				must(b, err)
				b.Cleanup(func() { must(b, s.Shutdown(context.Background())) })
				return s
			})
		})
	}
}

// watchObserver calls sample until work has ended, and the observer has read all that it changed.
func watchObserver(s *Service, work, sample func()) {
	ended := make(chan time.Time, 1)
	go func() {
		defer func() { ended <- time.Now() }()
		work()
	}()
	var end time.Time
	for end.IsZero() || s.observer.Load().Stats().ReadUntil.Before(end) {
		sample()
		select {
		case end = <-ended:
		case <-time.After(10 * time.Millisecond):
		}
	}
}

// BenchmarkObserverUnderSysbench gives the most by which the time that is accounted for lay behind the clock.
// The server is asked once a second, so an observer that keeps up has one to two seconds.
func BenchmarkObserverUnderSysbench(b *testing.B) {
	if _, err := exec.LookPath("sysbench"); err != nil {
		testserver.Skip(b, "there is no sysbench")
	}
	eachObserved(b, func(b *testing.B, server *testserver.Server, db string, start func() *Service) {
		sysbench := func(addr, command string) {
			host, port, _ := strings.Cut(addr, ":")
			out, err := exec.Command("sysbench", "oltp_read_write", "--mysql-host="+host, "--mysql-port="+port,
				"--mysql-user=root", "--mysql-db="+db, "--table-size=10000", "--threads=8", "--time=10", command,
			).CombinedOutput()
			if err != nil {
				b.Errorf("%v: %s", err, out)
			}
		}
		sysbench(server.Addr, "prepare")
		s := start()
		var lag time.Duration
		began := time.Now()
		for b.Loop() {
			watchObserver(s, func() { sysbench(s.Addr(), "run") }, func() {
				lag = max(lag, min(time.Since(s.observer.Load().Stats().ReadUntil), time.Since(began)))
			})
		}
		stats := s.observer.Load().Stats()
		b.ReportMetric(float64(stats.Changes)/float64(10*b.N), "changes/s")
		b.ReportMetric(lag.Seconds(), "max-lag-s")
		if stats.Bypasses+stats.Gaps > 0 {
			b.Errorf("not all is accounted for: %+v", stats)
		}
	})
}

// BenchmarkObserverOnAMillionRows gives the most memory that the whole process held.
func BenchmarkObserverOnAMillionRows(b *testing.B) {
	const digits = "(SELECT 0 n UNION SELECT 1 UNION SELECT 2 UNION SELECT 3 UNION SELECT 4 " +
		"UNION SELECT 5 UNION SELECT 6 UNION SELECT 7 UNION SELECT 8 UNION SELECT 9)"
	eachObserved(b, func(b *testing.B, server *testserver.Server, db string, start func() *Service) {
		server.Exec(b, "USE "+db, "CREATE TABLE wide (id INT AUTO_INCREMENT PRIMARY KEY, pad CHAR(120))",
			"CREATE TABLE thousand SELECT a.n FROM "+digits+" a, "+digits+" b, "+digits+" c")
		s := start()
		c, err := dial(s.Addr(), "root", "", db)
		must(b, err)
		defer c.Close()
		debug.FreeOSMemory()
		var memory runtime.MemStats
		var peak uint64
		for b.Loop() {
			watchObserver(s, func() {
				if err := run(c, "INSERT INTO wide (pad) SELECT REPEAT('x', 120) FROM thousand a, thousand b"); err != nil {
					b.Error(err)
				}
			}, func() {
				runtime.ReadMemStats(&memory)
				peak = max(peak, memory.Sys-memory.HeapReleased)
			})
		}
		b.ReportMetric(float64(peak)/1e6, "peak-MB")
		if stats := s.observer.Load().Stats(); stats.Changes != uint64(b.N) || stats.Bypasses+stats.Gaps > 0 {
			b.Errorf("not all is accounted for: %+v", stats)
		}
	})
}
