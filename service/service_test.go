package service

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-mysql-org/go-mysql/mysql"

	"sqlgloss/audit"
	"sqlgloss/config"
	"sqlgloss/internal/testserver"
)

func (s *running) get(t *testing.T, path string) string {
	t.Helper()
	web := http.Client{Transport: &http.Transport{DisableKeepAlives: true}}
	reply, err := web.Get("http://" + s.MetricsAddr() + path)
	must(t, err)
	defer reply.Body.Close()
	body, err := io.ReadAll(reply.Body)
	must(t, err)
	return string(body)
}

func TestMetrics(t *testing.T) {
	cfg := testConfig(t, testserver.Shared(t, testserver.MariaDB).Addr)
	cfg.Metrics.Listen, cfg.Audit.Exclude = ":0", []config.Rule{{Kinds: []string{"do"}}}
	s := start(t, cfg)
	c := connect(t, s.Addr(), "")
	_ = run(c, "SELECT 'a'; SELECT 'b'; SELECT 'c'; DO 1; SELECT nothing")
	_, _ = dial(s.Addr(), "root", "wrong", "")
	s.await(t, audit.EventConnect)
	for _, want := range []string{
		`statements_total{kind="select",outcome="ok"} 3`, `statements_total{kind="select",outcome="error"} 1`,
		`statements_total{kind="do",outcome="ok"} 1`, `statements_excluded_total 1`, `statement_duration_seconds_count 5`,
		`explanations_total{source="rules"} 5`, `logins_total{outcome="ok"} 1`,
		`logins_total{outcome="error"} 1`, `connections 1`, `connections_total 2`, `queue_depth 0`, `audit_writable 1`,
		`statements_total{kind="delete",outcome="error"} 0`, `questions_total{outcome="error"} 0`,
	} {
		eventually(t, "the metrics have "+want,
			func() bool { return strings.Contains(s.get(t, "/metrics"), "\nsqlgloss_"+want+"\n") })
	}
	if strings.Contains(s.get(t, "/metrics"), "\nsqlgloss_explanation_cache_hits_total 0\n") {
		t.Error("no cache hit is counted")
	}
	if got := s.get(t, "/healthz"); got != "ok\n" {
		t.Errorf("health: %q", got)
	}

	manual, err := os.ReadFile("../docs/deployment.md")
	must(t, err)
	for line := range strings.Lines(s.get(t, "/metrics")) {
		if words := strings.Fields(line); strings.HasPrefix(line, "# TYPE sqlgloss_") &&
			!strings.Contains(string(manual), "`"+words[2]) {
			t.Errorf("docs/deployment.md lacks %s", words[2])
		}
	}
}

func TestWatchIsGivenRecordsToKeep(t *testing.T) {
	var watched []audit.Record
	cfg := testConfig(t, testserver.Shared(t, testserver.MariaDB).Addr)
	s, err := Start(cfg, Options{Watch: func(r audit.Record) {
		if r.Event == audit.EventQuery {
			watched = append(watched, r)
		}
	}})
	must(t, err)
	c := connect(t, s.Addr(), "")
	for _, n := range []int{1, 0} {
		_, err := c.Execute("SELECT 1 FROM DUAL WHERE ?", n)
		must(t, err)
	}
	must(t, s.Shutdown(t.Context()))
	if len(watched) != 2 || *watched[0].Rows != 1 || watched[0].Params[0].Value != "1" || *watched[1].Rows != 0 {
		t.Fatalf("got %+v", watched)
	}
}

func TestFailedStartFreesWhatItTook(t *testing.T) {
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer taken.Close()
	good := testConfig(t, testserver.FreeAddr(t))
	good.Metrics.Listen = testserver.FreeAddr(t)
	for want, spoil := range map[string]func(*config.Config){
		"address already in use": func(c *config.Config) { c.Listen = []string{":0", taken.Addr().String()} },
		"missing.pem":            func(c *config.Config) { c.BackendTLS.CA = "missing.pem" },
		`unknown kind "selekt"`:  func(c *config.Config) { c.Audit.Exclude = []config.Rule{{Kinds: []string{"selekt"}}} },
		"the proxy's OS user":    func(c *config.Config) { c.Backend = "/nowhere/mysql.sock" },
	} {
		cfg := good
		spoil(&cfg)
		if _, err := Start(cfg, Options{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	start(t, good)
}

func TestReloadIsAllOrNothing(t *testing.T) {
	s := start(t, testConfig(t, testserver.Shared(t, testserver.MariaDB).Addr))
	c := connect(t, s.Addr(), "")
	s.fresh(t)
	if s.reload(func(c *config.Config) { c.Mask.AllValues, c.Backend = true, "/nowhere/mysql.sock" }) == nil {
		t.Fatal("a socket backend was accepted")
	}
	must(t, run(c, "SELECT 'shown'"))
	must(t, s.reload(func(c *config.Config) { c.Mask.AllValues, c.Name = true, "renamed" }))
	must(t, run(c, "SELECT 'hidden'"))
	records := slices.DeleteFunc(s.fresh(t), func(r audit.Record) bool { return r.Event == audit.EventBegin })
	if len(records) != 4 || records[0].Outcome != audit.OutcomeError || records[1].SQL != "SELECT 'shown'" ||
		records[3].SQL != "SELECT '***'" {
		t.Fatalf("got %+v", records)
	}
	for _, want := range []string{`"changed":["mask.all_values"]`, `"needs_restart":["name"]`, `"all_values":true`} {
		if !strings.Contains(string(records[2].Detail), want) {
			t.Errorf("%s lacks %s", records[2].Detail, want)
		}
	}
}

func TestNoRecordIsLostUnder32ClientsRotationAndReloads(t *testing.T) {
	const clients, each = 32, 100
	cfg := testConfig(t, testserver.Shared(t, testserver.MariaDB).Addr)
	cfg.Audit.SegmentSize = 32 << 10
	s := start(t, cfg)
	var group sync.WaitGroup
	for range clients {
		c := connect(t, s.Addr(), "")
		group.Go(func() {
			for i := range each {
				if _, err := c.Execute("SELECT ?", i); err != nil {
					t.Error(err)
				}
			}
		})
	}
	for i := range 6 {
		must(t,
			s.reload(func(c *config.Config) { c.Mask.Cards, c.Audit.Sync = i%2 == 0, []string{"strict", "interval"}[i%2] }))
	}
	group.Wait()
	counts := map[uint64]int{}
	for _, r := range s.fresh(t) {
		if r.Event == audit.EventQuery {
			if r.Params[0].Value != strconv.Itoa(counts[r.Session]) {
				t.Fatalf("record %d has %v, want %d", r.Seq, r.Params, counts[r.Session])
			}
			counts[r.Session]++
		}
	}
	if got := slices.Collect(maps.Values(counts)); !slices.Equal(got, slices.Repeat([]int{each}, clients)) {
		t.Fatalf("records by connection: %v", got)
	}
}

func TestServerRestartAmidAStatement(t *testing.T) {
	server := testserver.Start(t, testserver.MariaDB)
	s := start(t, testConfig(t, server.Addr))
	c, done := connect(t, s.Addr(), ""), make(chan error, 1)
	must(t, run(c, "BEGIN"))
	s.fresh(t)
	go func() { done <- run(c, "SELECT SLEEP(600)") }()
	begin := s.await(t, audit.EventBegin)[0]
	server.Kill()
	if <-done == nil {
		t.Fatal("the statement succeeded")
	}
	records := s.await(t, audit.EventDisconnect)
	if len(records) != 2 || records[0].Outcome != audit.OutcomeUnknown || records[0].Begin != begin.Seq ||
		records[1].TxnEnd != audit.TxnImplicitRollback || detailOf(t, records[1])["reason"] != "server_lost" {
		t.Fatalf("got %+v", records)
	}

	if _, err := dial(s.Addr(), "root", "", ""); errorCode(err) == 0 || !strings.Contains(err.Error(), server.Addr) {
		t.Errorf("while the server is down: %v", err)
	}
	if r := s.await(t, audit.EventConnect)[0]; r.Outcome != audit.OutcomeError {
		t.Errorf("got %+v", r)
	}
	server.Restart(t)
	must(t, run(connect(t, s.Addr(), ""), "SELECT 1"))
}

func TestClientVanishesAmidAResult(t *testing.T) {
	server := testserver.Shared(t, testserver.MariaDB)
	s := start(t, testConfig(t, server.Addr))
	c, enough := connect(t, s.Addr(), "mysql"), errors.New("enough")
	err := c.ExecuteSelectStreaming("SELECT seq, REPEAT('x', 1000) FROM seq_1_to_100000000", new(mysql.Result),
		func([]mysql.FieldValue) error { return enough }, nil)
	if !errors.Is(err, enough) {
		t.Fatal(err)
	}
	c.Close()
	records := s.await(t, audit.EventDisconnect)
	if r := records[len(records)-2]; r.Outcome != audit.OutcomeUnknown || r.Rows == nil || *r.Rows == 0 {
		t.Fatalf("got %+v", r)
	}
	direct := connect(t, server.Addr, "")
	eventually(t, "both legs are closed", func() bool {
		return s.proxy.Stats().Open == 0 &&
			value(t, direct,
				fmt.Sprint("SELECT COUNT(*) FROM information_schema.processlist WHERE id = ", c.GetConnectionID())) == "0"
	})
}

func TestLimitsOnLogins(t *testing.T) {
	s := start(t, testConfig(t, testserver.Shared(t, testserver.MariaDB).Addr))
	// hangsUp sends the bytes after the greeting, and waits for the proxy to close.
	hangsUp := func(sent []byte) {
		t.Helper()
		conn, err := net.Dial("tcp", s.Addr())
		must(t, err)
		defer conn.Close()
		must(t, conn.SetDeadline(time.Now().Add(7*time.Second))) // before the default limit, or the server's, would act
		_, _ = conn.Write(sent)
		if _, err := io.ReadAll(conn); os.IsTimeout(err) {
			t.Fatal("the connection stayed open")
		}
	}
	must(t, s.reload(func(c *config.Config) { c.Limits.LoginTime = config.Duration(100 * time.Millisecond) }))
	hangsUp(nil)
	must(t, s.reload(func(c *config.Config) { c.Limits.LoginSize = 1 << 10 }))
	hangsUp([]byte{0, 8, 0, 1}) // the header of 2 KiB

	eventually(t, "those have gone", func() bool { return s.proxy.Stats().Open == 0 })
	must(t, s.reload(func(c *config.Config) { c.Limits.Connections = 1 }))
	connect(t, s.Addr(), "")
	if _, err := dial(s.Addr(), "root", "", ""); errorCode(err) != mysql.ER_CON_COUNT_ERROR {
		t.Fatalf("a second connection: %v", err)
	}
}
