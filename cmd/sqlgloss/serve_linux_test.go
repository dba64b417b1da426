package main

import (
	"bufio"
	"crypto/tls"
	"crypto/x509"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/go-sql-driver/mysql"
	"golang.org/x/sys/unix"

	"sqlgloss/audit"
	"sqlgloss/internal/testserver"
)

// served is a `sqlgloss serve` process in front of MariaDB.
type served struct {
	*testing.T
	process       *exec.Cmd
	family        []*os.Process // that one, and those that it has handed over to
	messages      *bufio.Scanner
	server        *testserver.Server
	dir           string
	addr, metrics string
}

func startServe(t *testing.T, dir string, flags ...string) *served {
	t.Helper()
	return launchServe(t, dir, func(*exec.Cmd) {}, flags...)
}

func launchServe(t *testing.T, dir string, prepare func(*exec.Cmd), flags ...string) *served {
	t.Helper()
	s := &served{T: t, dir: dir, server: testserver.Shared(t, testserver.MariaDB)}
	s.process = exec.Command("sqlgloss", append([]string{
		"serve", "--listen=:0", "--metrics-listen=:0", "--explain-model=false",
		"--backend", s.server.Addr, "--audit-dir", dir,
	}, flags...)...)
	prepare(s.process)
	stderr, err := s.process.StderrPipe()
	s.must(err)
	s.must(s.process.Start())
	s.family = []*os.Process{s.process.Process}
	t.Cleanup(s.kill)
	s.messages = bufio.NewScanner(stderr)
	s.addr = strings.Fields(s.awaitMessage("listening on "))[0]
	s.metrics = s.awaitMessage("/healthz on ")
	return s
}

func (s *served) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

// awaitMessage returns what follows the text in the next message that has it.
func (s *served) awaitMessage(text string) string {
	s.Helper()
	defer time.AfterFunc(time.Minute, s.killFamily).Stop()
	for s.messages.Scan() {
		s.Log(s.messages.Text())
		if _, rest, ok := strings.Cut(s.messages.Text(), text); ok {
			return rest
		}
	}
	s.Fatalf("the proxy never said %q", text)
	return ""
}

func (s *served) signal(signal syscall.Signal) { s.must(s.process.Process.Signal(signal)) }

func (s *served) killFamily() {
	for _, p := range s.family {
		_ = p.Kill()
	}
}

func (s *served) kill() {
	s.killFamily()
	_ = s.process.Wait()
}

func (s *served) stop() []audit.Record {
	s.Helper()
	s.signal(syscall.SIGTERM)
	s.must(s.process.Wait())
	return s.verified()
}

func (s *served) verified() []audit.Record {
	s.Helper()
	_, err := audit.Verify(s.dir)
	s.must(err)
	return s.records()
}

func (s *served) records() (records []audit.Record) {
	s.Helper()
	for r, err := range audit.Records(s.dir) {
		s.must(err)
		records = append(records, r)
	}
	return records
}

func (s *served) until(what string, holds func() bool) {
	s.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			s.Fatalf("waited in vain until %s", what)
		}
	}
}

// recordsOf picks the records of an event whose SQL starts with prefix.
func recordsOf(records []audit.Record, event audit.Event, prefix string) []audit.Record {
	return slices.DeleteFunc(slices.Clone(records),
		func(r audit.Record) bool { return r.Event != event || !strings.HasPrefix(r.SQL, prefix) })
}

func (s *served) dial(addr, db string, secure *tls.Config) (*sql.Conn, error) {
	config := mysql.NewConfig()
	config.User, config.Addr, config.DBName, config.TLS, config.Logger = "root", addr, db, secure, &mysql.NopLogger{}
	connector, err := mysql.NewConnector(config)
	s.must(err)
	pool := sql.OpenDB(connector)
	s.Cleanup(func() { pool.Close() })
	return pool.Conn(s.Context())
}

// client returns a function that runs statements on one new connection.
func (s *served) client(addr, db string) func(format string, args ...any) error {
	s.Helper()
	conn, err := s.dial(addr, db, nil)
	s.must(err)
	return func(format string, args ...any) error {
		_, err := conn.ExecContext(s.Context(), fmt.Sprintf(format, args...))
		return err
	}
}

func (s *served) count(db, query string) (n int) {
	s.Helper()
	conn, err := s.dial(s.server.Addr, db, nil)
	s.must(err)
	s.must(conn.QueryRowContext(s.Context(), query).Scan(&n))
	return n
}

// block starts a statement that runs until release, and waits for its begin record.
func (s *served) block() (release func(), done chan error) {
	holder, waiter := s.client(s.server.Addr, ""), s.client(s.addr, "")
	s.must(holder("DO GET_LOCK('%s', 0)", s.Name()))
	done = make(chan error, 1)
	go func() { done <- waiter("DO GET_LOCK('%s', 600)", s.Name()) }()
	s.until("the statement has a begin record",
		func() bool { return len(recordsOf(s.records(), audit.EventBegin, "DO GET_LOCK")) == 1 })
	return func() { s.must(holder("DO RELEASE_LOCK('%s')", s.Name())) }, done
}

// flood inserts rows from four connections until they break. The result waits for that, and counts the successes.
func (s *served) flood(db string) (wait func() int) {
	var clients sync.WaitGroup
	var next, succeeded atomic.Int64
	for range 4 {
		run := s.client(s.addr, db)
		clients.Go(func() {
			for run("INSERT INTO t VALUES (%d)", next.Add(1)) == nil {
				succeeded.Add(1)
			}
		})
	}
	s.until("the clients are at work", func() bool { return succeeded.Load() > 200 })
	return func() int { clients.Wait(); return int(succeeded.Load()) }
}

func (s *served) newTable() string {
	return s.server.Database(s, "CREATE TABLE t (id INT PRIMARY KEY)")
}

func (s *served) health() int {
	reply, err := http.Get("http://" + s.metrics + "/healthz")
	s.must(err)
	defer reply.Body.Close()
	return reply.StatusCode
}

// limitFiles makes the system fail the proxy's writes past this size, as a full disk would.
func (s *served) limitFiles(size uint64) {
	s.must(unix.Prlimit(s.process.Process.Pid, unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: size, Max: unix.RLIM_INFINITY}, nil))
}

func TestServeDrainsOnSIGTERM(t *testing.T) {
	s := startServe(t, t.TempDir(), "--shutdown-timeout=10m")
	db := s.newTable()
	release, done := s.block()
	wait := s.flood(db)
	s.signal(syscall.SIGTERM)
	succeeded := wait()
	if conn, err := net.Dial("tcp", s.addr); err == nil {
		conn.Close()
		t.Error("it still accepts")
	}
	if status := s.health(); status != http.StatusServiceUnavailable {
		t.Errorf("health is %d", status)
	}
	release()
	s.must(<-done)
	s.must(s.process.Wait())

	records := s.verified()
	if logged, rows := len(recordsOf(records, audit.EventQuery, "INSERT")), s.count(
		db,
		"SELECT COUNT(*) FROM t",
	); logged != rows ||
		succeeded != rows {
		t.Errorf("%d rows, %d records, %d replies", rows, logged, succeeded)
	}
	if got := recordsOf(records, audit.EventQuery, "DO GET_LOCK"); len(got) != 1 || got[0].Outcome != audit.OutcomeOK {
		t.Errorf("got %+v", got)
	}
	if stop := recordsOf(records, audit.EventStop, ""); len(stop) != 1 ||
		len(recordsOf(records[:stop[0].Seq], audit.EventDisconnect, "")) != 5 {
		t.Errorf("the stop record must follow five disconnects: %+v", stop)
	}
}

func TestServeWaitsForTransactionsOnSIGTERM(t *testing.T) {
	s := startServe(t, t.TempDir(), "--shutdown-timeout=10m")
	db := s.newTable()
	idle, busy := s.client(s.addr, db), s.client(s.addr, db)
	s.must(busy("BEGIN"))
	s.signal(syscall.SIGTERM)
	s.until("the idle session is closed", func() bool { return idle("DO 1") != nil })
	s.must(busy("INSERT INTO t VALUES (1)"))
	s.must(busy("COMMIT"))
	s.must(s.process.Wait())
	if rows := s.count(db, "SELECT COUNT(*) FROM t"); rows != 1 {
		t.Errorf("%d rows", rows)
	}
}

func TestServeCutsStatementsAtTheDeadline(t *testing.T) {
	s := startServe(t, t.TempDir(), "--shutdown-timeout=50ms")
	_, done := s.block()
	records := s.stop()
	if got := recordsOf(records, audit.EventQuery, "DO"); <-done == nil || len(got) != 1 ||
		got[0].Outcome != audit.OutcomeUnknown {
		t.Errorf("got %+v", got)
	}
	if stop := recordsOf(records, audit.EventStop, ""); len(stop) != 1 || string(stop[0].Detail) != `{"drained":false}` {
		t.Errorf("got %+v", stop)
	}
}

func TestServeGoesOnAfterKill9(t *testing.T) {
	s := startServe(t, t.TempDir(), "--audit-segment-size=64KiB")
	s.block()
	wait := s.flood(s.newTable())
	s.until("the flood is in the log", func() bool { return len(s.records()) > 200 })
	s.kill()
	wait()
	before := s.verified()

	s = startServe(t, s.dir)
	s.must(s.client(s.addr, "")("DO 'again'"))
	records := s.stop()
	if last := before[len(before)-1]; records[last.Seq-1].Hash != last.Hash ||
		len(recordsOf(records, audit.EventQuery, "DO 'again'")) != 1 {
		t.Error("the chain did not go on from its last record")
	}
	if len(recordsOf(records, audit.EventBegin, "DO GET_LOCK")) != 1 ||
		len(recordsOf(records, audit.EventQuery, "DO GET_LOCK")) != 0 {
		t.Error("the running statement must have a lone begin record")
	}
}

// checkNoneLost wants each row of flood among the logged ids, and no fewer successes than the clients heard of.
func (s *served) checkNoneLost(db string, logged []string, succeeded, replies int) {
	s.Helper()
	unlogged := s.count(db, "SELECT COUNT(*) FROM t WHERE id NOT IN ("+strings.Join(logged, ",")+")")
	if unlogged > 0 || succeeded < replies {
		s.Fatalf("%d rows have no record, and %d of %d replies are in the log", unlogged, succeeded, replies)
	}
}

func TestServeLosesNothingToKill9(t *testing.T) {
	dir := t.TempDir()
	for range 3 {
		s := startServe(t, dir)
		db := s.newTable()
		wait := s.flood(db)
		s.kill()
		replies := wait()

		s = startServe(t, dir)
		logged := map[string]audit.Outcome{}
		succeeded := 0
		for _, r := range s.stop() {
			id, isInsert := strings.CutPrefix(r.SQL, "INSERT INTO t VALUES ")
			if !isInsert || r.DB != db {
				continue
			}
			if logged[id] != "" || r.Explanation == "" || r.Session == 0 {
				t.Errorf("a repeat, or not whole: %+v", r)
			}
			logged[id] = r.Outcome
			if r.Outcome == audit.OutcomeOK {
				succeeded++
			}
		}
		s.checkNoneLost(db, slices.Collect(maps.Keys(logged)), succeeded, replies)
	}
}

func TestServeStrictLosesNothingToKill9(t *testing.T) {
	s := startServe(t, t.TempDir(), "--audit-sync=strict")
	db := s.newTable()
	wait := s.flood(db)
	s.kill()
	wait()
	var logged []string
	for _, r := range recordsOf(s.verified(), audit.EventBegin, "INSERT") {
		logged = append(logged, strings.TrimPrefix(r.SQL, "INSERT INTO t VALUES "))
	}
	if unlogged := s.count(db, "SELECT COUNT(*) FROM t WHERE id NOT IN ("+strings.Join(logged, ",")+")"); unlogged > 0 {
		t.Fatalf("the server ran %d statements that are not in the log", unlogged)
	}
}

func isDiskRefusal(err error) bool {
	failure, ok := errors.AsType[*mysql.MySQLError](err)
	return ok && failure.Number == 1026 &&
		strings.Contains(failure.Message, "the audit log cannot be written (file too large)")
}

func (s *served) gap(records []audit.Record) (gap struct{ Lost, Refused int }) {
	s.Helper()
	gaps := recordsOf(records, audit.EventGap, "")
	if len(gaps) != 1 {
		s.Fatalf("%d gap records", len(gaps))
	}
	s.must(json.Unmarshal(gaps[0].Detail, &gap))
	return gap
}

func TestServeRefusesWhileTheDiskIsFull(t *testing.T) {
	s := startServe(t, t.TempDir())
	db := s.newTable()
	run, inTransaction := s.client(s.addr, db), s.client(s.addr, db)
	s.must(inTransaction("BEGIN"))
	s.limitFiles(1)
	if err := run("INSERT INTO t VALUES (1)"); !isDiskRefusal(err) {
		s.must(err) // it ran before the failure showed, and its record is held
	}
	s.awaitMessage("file too large")
	if err := run("INSERT INTO t VALUES (2)"); !isDiskRefusal(err) {
		t.Errorf("a statement got %v", err)
	}
	if _, err := s.dial(s.addr, "", nil); !isDiskRefusal(err) {
		t.Errorf("a login got %v", err)
	}
	s.must(inTransaction("ROLLBACK"))
	if status := s.health(); status != http.StatusServiceUnavailable {
		t.Errorf("health is %d", status)
	}

	s.limitFiles(unix.RLIM_INFINITY)
	s.awaitMessage("can be written again")
	s.must(run("INSERT INTO t VALUES (3)"))
	records := s.stop()
	if logged, rows := len(recordsOf(records, audit.EventQuery, "INSERT")), s.count(
		db,
		"SELECT COUNT(*) FROM t WHERE id <> 2",
	); logged != rows ||
		s.count(db, "SELECT COUNT(*) FROM t") != rows ||
		s.gap(records).Refused != 4-rows {
		t.Errorf("%d rows, %d records, gap %+v", rows, logged, s.gap(records))
	}
}

func TestServeStrictRunsNothingOnAFullDisk(t *testing.T) {
	s := startServe(t, t.TempDir(), "--audit-sync=strict")
	db := s.newTable()
	run := s.client(s.addr, db)
	s.must(run("DO 1"))
	s.limitFiles(1)
	if err := run("INSERT INTO t VALUES (1)"); !isDiskRefusal(err) || s.count(db, "SELECT COUNT(*) FROM t") != 0 {
		t.Errorf("got %v", err)
	}
	s.signal(syscall.SIGTERM)
	s.awaitMessage("audit records are lost")
	if s.process.Wait() == nil {
		t.Error("the exit status hides the loss")
	}
}

func TestServeCanGoOnWhileTheDiskIsFull(t *testing.T) {
	s := startServe(t, t.TempDir(), "--audit-on-failure=serve")
	s.limitFiles(1)
	s.must(s.client(s.addr, "")("DO 1"))
	s.awaitMessage("file too large")
	s.must(s.client(s.addr, "")("DO 2"))
	if status := s.health(); status != http.StatusOK {
		t.Errorf("health is %d", status)
	}
	s.limitFiles(unix.RLIM_INFINITY)
	records := s.stop()
	if got := recordsOf(records, audit.EventQuery, "DO"); len(got) != 2 || s.gap(records).Refused != 0 {
		t.Errorf("got %+v", got)
	}
}

func TestServeRefusesASecondProxyOnItsFolder(t *testing.T) {
	s := startServe(t, t.TempDir())
	out, err := exec.Command("sqlgloss", "serve", "--listen=:0", "--backend", s.server.Addr, "--audit-dir", s.dir).
		CombinedOutput()
	if err == nil || !strings.Contains(string(out), s.dir+": another process is writing to it") {
		t.Errorf("got %v: %s", err, out)
	}
	if starts := recordsOf(s.stop(), audit.EventStart, ""); len(starts) != 1 {
		t.Errorf("%d start records", len(starts))
	}
}

func TestServeReloadsOnSIGHUP(t *testing.T) {
	file := filepath.Join(t.TempDir(), "sqlgloss.yaml")
	if err := os.WriteFile(file, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	s := startServe(t, t.TempDir(), "--config", file)
	reload := func(text, message string) {
		s.must(os.WriteFile(file, []byte(text), 0o600))
		s.signal(syscall.SIGHUP)
		s.awaitMessage(message)
	}
	ca, err := os.ReadFile(filepath.Join(s.dir, "tls", "ca.pem"))
	s.must(err)
	verify := &tls.Config{RootCAs: x509.NewCertPool(), ServerName: "db.example"}
	verify.RootCAs.AppendCertsFromPEM(ca)
	if _, err := s.dial(s.addr, "", verify); err == nil {
		t.Fatal("the first certificate already has the name")
	}
	run := s.client(s.addr, "")

	reload("tls: {hosts: [db.example], mode: require}\nmask: {all_values: true}", "reloaded")
	reload("mask: {all_valeus: false}", "did you mean mask.all_values?")
	_, err = s.dial(s.addr, "", verify)
	s.must(err)
	if _, err := s.dial(s.addr, "", nil); err == nil {
		t.Error("a clear client got in")
	}
	s.must(run("DO 'private'"))
	records := s.stop()
	reloads := recordsOf(records, audit.EventReload, "")
	if len(recordsOf(records, audit.EventQuery, "DO '***'")) != 1 || len(reloads) != 2 ||
		reloads[1].Outcome != audit.OutcomeError {
		t.Errorf("got %+v", records)
	}
}
