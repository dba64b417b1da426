package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"sqlgloss/audit"
	"sqlgloss/internal/testserver"
)

// quickly leaves out the translator, which each new process would load.
const quickly = "--ask-enabled=false"

func (s *served) newest() *os.Process { return s.family[len(s.family)-1] }

// adopt follows a process that one of ours has started.
func (s *served) adopt(pid string) {
	number, err := strconv.Atoi(pid)
	s.must(err)
	process, err := os.FindProcess(number)
	s.must(err)
	s.family = append(s.family, process)
}

// handOver returns once a new process serves, and gives the old one.
func (s *served) handOver() (old *os.Process) {
	s.Helper()
	old = s.newest()
	s.must(old.Signal(syscall.SIGUSR2))
	pid, _, _ := strings.Cut(s.awaitMessage(" has handed over to "), ",")
	s.adopt(pid)
	return old
}

func (s *served) failToHandOver(cause string) {
	s.Helper()
	s.must(s.newest().Signal(syscall.SIGUSR2))
	if said := s.awaitMessage("handover failed"); !strings.Contains(said, cause) {
		s.Errorf("the cause is %q, want %q", said, cause)
	}
}

func hasEnded(p *os.Process) bool {
	threads, _ := os.ReadDir(fmt.Sprintf("/proc/%d/task", p.Pid))
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", p.Pid))
	return err != nil || len(threads) <= 1 && bytes.Contains(stat, []byte(") Z "))
}

func (s *served) awaitEnd(processes ...*os.Process) {
	s.Helper()
	for _, p := range processes {
		s.until(fmt.Sprint("process ", p.Pid, " has ended"), func() bool { return hasEnded(p) })
	}
}

// stopAll signals only the newest process.
func (s *served) stopAll() []audit.Record {
	s.Helper()
	s.must(s.newest().Signal(syscall.SIGTERM))
	s.awaitEnd(s.family...)
	for _, pattern := range []string{"journal-*", "retired-*"} {
		if left, _ := filepath.Glob(filepath.Join(s.dir, pattern)); len(left) > 0 {
			s.Errorf("left behind: %v", left)
		}
	}
	return s.verified()
}

func (s *served) get(url string) (status int, body string) {
	s.Helper()
	reply, err := http.Get(url)
	s.must(err)
	defer reply.Body.Close()
	text, err := io.ReadAll(reply.Body)
	s.must(err)
	return reply.StatusCode, string(text)
}

// checkCitations wants each record to cite its own connection's first record, and its own transaction's.
func (s *served) checkCitations(records []audit.Record) {
	s.Helper()
	for _, r := range records {
		if r.Client == "" || r.Event == audit.EventDirectSession {
			continue
		}
		if r.Session == 0 || records[r.Session-1].Event != audit.EventConnect || records[r.Session-1].Conn != r.Conn {
			s.Fatalf("a wrong session: %+v", r)
		}
		if r.Txn != 0 && (records[r.Txn-1].SQL != "BEGIN" || records[r.Txn-1].Conn != r.Conn) {
			s.Fatalf("a wrong transaction: %+v", r)
		}
		if r.Begin != 0 && (records[r.Begin-1].Event != audit.EventBegin || records[r.Begin-1].SQL != r.SQL) {
			s.Fatalf("a wrong begin record: %+v", r)
		}
	}
}

// checkFlood wants one record for each row of flood, and no fewer successes than the clients heard of.
func (s *served) checkFlood(records []audit.Record, db string, replies int) {
	s.Helper()
	s.checkCitations(records)
	logged := map[string]bool{}
	succeeded := 0
	for _, r := range records {
		id, isInsert := strings.CutPrefix(r.SQL, "INSERT INTO t VALUES ")
		if !isInsert || r.DB != db {
			continue
		}
		if r.Event == audit.EventQuery && r.Begin == 0 && logged[id] {
			s.Fatalf("a repeat: %+v", r)
		}
		logged[id] = true
		if r.Outcome == audit.OutcomeOK {
			succeeded++
		}
	}
	s.checkNoneLost(db, slices.Collect(maps.Keys(logged)), succeeded, replies)
}

func TestTenHandoversUnderSysbench(t *testing.T) {
	sysbench := testserver.Tool(t, "sysbench")
	server := testserver.Start(t, testserver.MariaDB, "--log-bin=log", "--binlog-format=ROW", "--server-id=1")
	db := server.Database(t, "CREATE TABLE t (id INT AUTO_INCREMENT PRIMARY KEY)")
	server.CreateUser(t, "watcher", "", "ALL ON *.*")
	stream, err := os.Create(filepath.Join(t.TempDir(), "stdout"))
	if err != nil {
		t.Fatal(err)
	}
	defer stream.Close()
	s := launchServe(t, t.TempDir(), func(cmd *exec.Cmd) { cmd.Stdout = stream }, quickly, "--audit-stdout",
		"--audit-segment-size=256KiB", "--backend", server.Addr, "--observer-dsn", "watcher@tcp("+server.Addr+")/")
	s.server = server

	stopFile := filepath.Join(t.TempDir(), "stop")
	host, port, _ := net.SplitHostPort(s.addr)
	load := exec.CommandContext(t.Context(), sysbench, "testdata/handover.lua", "--threads=4", "--time=0",
		"--mysql-host="+host, "--mysql-port="+port, "--mysql-user=root", "--mysql-db="+db, "run")
	load.Env = append(os.Environ(), "STOP_FILE="+stopFile)
	var report bytes.Buffer
	load.Stdout = &report
	load.Stderr = &report
	s.must(load.Start())
	var held []func(string, ...any) error
	for range 10 {
		s.until("the new process has work", func() bool {
			_, metrics := s.get("http://" + s.metrics + "/metrics")
			_, count, _ := strings.Cut(metrics, "\nsqlgloss_connections_total ")
			return strings.IndexByte(count, '\n') > 1 // two digits
		})
		run := s.client(s.addr, db) // it keeps this process alive, amid a transaction
		s.must(run("BEGIN"))
		s.must(run("INSERT INTO t VALUES (NULL)"))
		held = append(held, run)
		s.handOver()
	}
	for _, run := range held {
		s.must(run("COMMIT"))
	}
	s.must(os.WriteFile(stopFile, nil, 0o600))
	if err := load.Wait(); err != nil {
		t.Fatalf("sysbench: %v\n%s", err, &report)
	}

	records := s.stopAll()
	s.checkCitations(records)
	rows := s.count(db, "SELECT COUNT(*) FROM t")
	t.Logf("%d transactions, %d logins, %d records\n%s",
		rows, len(recordsOf(records, audit.EventConnect, "")), len(records), &report)
	for what, got := range map[string][2]int{
		"BEGINs":          {len(recordsOf(records, audit.EventQuery, "BEGIN")), rows},
		"INSERTs":         {len(recordsOf(records, audit.EventQuery, "INSERT")), rows},
		"COMMITs":         {len(recordsOf(records, audit.EventQuery, "COMMIT")), rows},
		"changes":         {len(recordsOf(records, audit.EventChange, "")), rows},
		"bypasses":        {len(recordsOf(records, audit.EventBypass, "")), 0},
		"direct sessions": {len(recordsOf(records, audit.EventDirectSession, "")), 0},
		"starts":          {len(recordsOf(records, audit.EventStart, "")), 11},
		"stops":           {len(recordsOf(records, audit.EventStop, "")), 11},
	} {
		if got[0] != got[1] {
			t.Errorf("%d %s, want %d", got[0], what, got[1])
		}
	}
	for _, r := range records {
		if r.Outcome != "" && r.Outcome != audit.OutcomeOK || bytes.Contains(r.Detail, []byte(`"gap"`)) {
			t.Fatalf("a failure, or a gap: %+v", r)
		}
	}
	shipped, err := os.ReadFile(stream.Name())
	s.must(err)
	if lines := bytes.Count(shipped, []byte("\n")); lines != len(records) {
		t.Errorf("%d of %d records were shipped", lines, len(records))
	}
	inserts := recordsOf(records, audit.EventQuery, "INSERT")
	s.checkReportHasNoGap(inserts[0].Time, inserts[len(inserts)-1].Time)
}

func (s *served) checkReportHasNoGap(since, until time.Time) {
	s.Helper()
	text, err := exec.Command("sqlgloss", "audit", "report", "daily", "--audit-dir", s.dir, "--json",
		"--since", since.Format(time.RFC3339Nano), "--until", until.Format(time.RFC3339Nano)).Output()
	s.must(err)
	var report struct {
		Coverage, Changes struct {
			Accounted bool
			Gaps      []any
		}
	}
	s.must(json.Unmarshal(text, &report))
	if len(report.Coverage.Gaps) > 0 || !report.Changes.Accounted {
		s.Errorf("the report has a gap: %+v", report)
	}
}

func writeSettings(t *testing.T, file, text string) string {
	t.Helper()
	if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return file
}

func TestHandoverKeepsEveryListener(t *testing.T) {
	short, err := os.MkdirTemp("", "sock") //nolint:usetesting // a socket's path must be short
	if err != nil {
		t.Fatal(err)
	}
	defer os.RemoveAll(short)
	socket := filepath.Join(short, "s")
	deep := filepath.Join(t.TempDir(), strings.Repeat("long", 30))
	s := startServe(t, deep, quickly, "--listen", socket, "--console-listen=127.0.0.1:0")
	console := s.awaitMessage("the console is at ")
	s.awaitEnd(s.handOver())

	s.must(s.client(s.addr, "")("DO 1"))
	conn, err := net.Dial("unix", socket)
	s.must(err)
	_, err = conn.Read(make([]byte, 1))
	s.must(err)
	conn.Close()
	if status, _ := s.get("http://" + s.metrics + "/readyz"); status != http.StatusOK {
		t.Errorf("/readyz gives %d", status)
	}
	address, token, _ := strings.Cut(console, "?token=")
	request, err := http.NewRequest(http.MethodGet, address, nil)
	s.must(err)
	request.Header.Set("Authorization", "Bearer "+token)
	reply, err := http.DefaultClient.Do(request)
	s.must(err)
	reply.Body.Close()
	if reply.StatusCode != http.StatusOK {
		t.Errorf("the console gives %d for the old token", reply.StatusCode)
	}
	s.stopAll()
	if _, err := os.Stat(socket); err == nil {
		t.Error("the socket stays after the stop")
	}
}

func TestRetiredProcessClosesSessionsPastItsDeadline(t *testing.T) {
	s := startServe(t, t.TempDir(), quickly, "--handover-timeout=1ms", "--shutdown-timeout=1ms")
	idle, busy := s.client(s.addr, ""), s.client(s.addr, s.newTable())
	s.must(busy("BEGIN"))
	release, done := s.block()
	old := s.handOver()
	s.until("the idle session is closed", func() bool { return idle("DO 1") != nil })
	s.must(busy("INSERT INTO t VALUES (1)"))
	s.must(busy("COMMIT"))
	release()
	s.must(<-done)
	s.awaitEnd(old)
	s.checkCitations(s.stopAll())
}

func TestRetiredProcessFollowsSettingsAndSchema(t *testing.T) {
	file := writeSettings(t, filepath.Join(t.TempDir(), "sqlgloss.yaml"), "")
	s := startServe(t, t.TempDir(), quickly, "--config", file)
	db := s.newTable()
	onOld := s.client(s.addr, db)
	s.handOver()
	onNew := s.client(s.addr, db)
	reaches := func(run func(string, ...any) error, view string) func() bool {
		return func() bool {
			s.must(run("SELECT * FROM %s", view))
			return slices.ContainsFunc(recordsOf(s.records(), audit.EventQuery, "SELECT * FROM "+view),
				func(r audit.Record) bool { return slices.Contains(r.AllReads(), db+".t") })
		}
	}
	s.must(onOld("CREATE VIEW by_old AS SELECT id FROM t"))
	s.until("the new process knows the view", reaches(onNew, "by_old"))
	s.must(onNew("CREATE VIEW by_new AS SELECT id FROM t"))
	s.until("the old process knows the view", reaches(onOld, "by_new"))

	writeSettings(t, file, "mask: {all_values: true}")
	s.must(s.newest().Signal(syscall.SIGHUP))
	s.until("the old process masks", func() bool {
		s.must(onOld("DO 'private'"))
		return len(recordsOf(s.records(), audit.EventQuery, "DO '***'")) > 0
	})
	if reloads := recordsOf(s.stopAll(), audit.EventReload, ""); len(reloads) != 1 {
		t.Errorf("%d reload records", len(reloads))
	}
}

func TestFailedHandoverChangesNothing(t *testing.T) {
	file := writeSettings(t, filepath.Join(t.TempDir(), "sqlgloss.yaml"), "")
	s := startServe(t, t.TempDir(), quickly, "--config", file)
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	s.must(err)
	defer taken.Close()
	db := s.newTable()
	wait := s.flood(db)
	for range 2 { // the second time, a retired process has the flood
		writeSettings(t, file, "no_such_key: 1")
		s.failToHandOver("no_such_key")
		writeSettings(t, file, "console: {listen: '"+taken.Addr().String()+"'}") // found only once it has the folder
		s.failToHandOver("address already in use")
		s.must(s.client(s.addr, "")("DO 1"))
		writeSettings(t, file, "")
		s.handOver()
	}
	records := s.stopAll()
	replies := wait()
	s.checkFlood(records, db, replies)
	if rows := s.count(db, "SELECT COUNT(*) FROM t"); rows != replies {
		t.Errorf("%d rows for %d replies", rows, replies)
	}
}

func TestKilledRetiredProcessLosesNothing(t *testing.T) {
	s := startServe(t, t.TempDir(), quickly)
	db := s.newTable()
	wait := s.flood(db)
	old := s.handOver()
	run := s.client(s.addr, "")
	before := len(s.records())
	s.until("its parcels arrive", func() bool { return len(s.records()) > before+100 })
	s.must(old.Kill())
	s.awaitMessage("was killed")
	s.must(run("DO 1"))
	s.checkFlood(s.stopAll(), db, wait())
}

func TestRetiredProcessOutlivesItsOwner(t *testing.T) {
	s := startServe(t, t.TempDir(), quickly)
	oldDB, newDB := s.newTable(), s.newTable()
	waitOld := s.flood(oldDB)
	old := s.handOver()
	waitNew := s.flood(newDB)
	s.must(s.newest().Kill())
	newReplies := waitNew()
	s.awaitEnd(s.newest())
	before := len(s.records())
	s.until("the retired process writes the log", func() bool { return len(s.records()) > before+1000 })

	again := startServe(t, s.dir, quickly)
	again.family = append([]*os.Process{old}, again.family...)
	records := again.stopAll()
	s.checkFlood(records, oldDB, waitOld())
	s.checkFlood(records, newDB, newReplies)
}

// The old process is killed later and later into the handover, until the new one has had time to finish.
func TestOldProcessIsKilledAmidTheHandover(t *testing.T) {
	dir := t.TempDir()
	for delay, finished := time.Duration(0), false; !finished; delay = 2*delay + 10*time.Millisecond {
		s := startServe(t, dir, quickly)
		db := s.newTable()
		wait := s.flood(db)
		s.signal(syscall.SIGUSR2)
		s.adopt(s.awaitChild())
		time.Sleep(delay)
		s.signal(syscall.SIGKILL)
		replies := wait()
		// It takes over if it had its offer, and ends if it had not.
		serves := false
		for !serves && s.messages.Scan() {
			finished = finished || strings.Contains(s.messages.Text(), "has handed over")
			serves = strings.Contains(s.messages.Text(), "listening on")
		}
		if !serves {
			s = startServe(t, dir, quickly)
		}
		s.must(s.client(s.addr, "")("DO 1"))
		s.checkFlood(s.stopAll(), db, replies)
	}
}

func TestNewProcessIsKilledAmidTheHandover(t *testing.T) {
	s := startServe(t, t.TempDir(), quickly)
	db := s.newTable()
	wait := s.flood(db)
	first := s.newest()
	for delay, finished := time.Duration(0), false; !finished; delay = 2*delay + 10*time.Millisecond {
		s.must(first.Signal(syscall.SIGUSR2))
		s.adopt(s.awaitChild())
		time.Sleep(delay)
		s.must(s.newest().Kill())
		for !finished && s.messages.Scan() && !strings.Contains(s.messages.Text(), "handover failed") {
			finished = strings.Contains(s.messages.Text(), "has handed over")
		}
		s.until("the killed process is reaped", func() bool { return s.child() == "" })
	}
	s.family = append(s.family, first)
	s.checkFlood(s.stopAll(), db, wait())
}

// child gives the id of the first process's child, or "".
func (s *served) child() string {
	parent := fmt.Appendf(nil, "\nPPid:\t%d\n", s.process.Process.Pid)
	files, _ := filepath.Glob("/proc/[0-9]*/status")
	for _, file := range files {
		if status, _ := os.ReadFile(file); bytes.Contains(status, parent) {
			return filepath.Base(filepath.Dir(file))
		}
	}
	return ""
}

func (s *served) awaitChild() (pid string) {
	s.until("there is a new process", func() bool {
		pid = s.child()
		marked, _ := os.ReadFile("/proc/" + pid + "/environ") // Go forks once to test the system
		return pid != "" && bytes.Contains(marked, []byte("_SQLGLOSS_HANDOVER"))
	})
	return pid
}

func TestFirstProcessOfAContainerGoesOn(t *testing.T) {
	namespaces := &syscall.SysProcAttr{
		Cloneflags:  syscall.CLONE_NEWUSER | syscall.CLONE_NEWPID,
		UidMappings: []syscall.SysProcIDMap{{ContainerID: os.Getuid(), HostID: os.Getuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{ContainerID: os.Getgid(), HostID: os.Getgid(), Size: 1}},
	}
	probe := exec.Command("true")
	probe.SysProcAttr = namespaces
	if err := probe.Run(); err != nil {
		t.Skipf("this system allows no namespaces: %v", err)
	}
	s := launchServe(t, t.TempDir(), func(cmd *exec.Cmd) { cmd.SysProcAttr = namespaces }, quickly)
	s.failToHandOver("container's first process")
	s.must(s.client(s.addr, "")("DO 1"))
	s.stop()
}

func TestSystemdLearnsTheNewProcess(t *testing.T) {
	name := fmt.Sprintf("@sqlgloss-test-%d", os.Getpid())
	systemd, err := net.ListenPacket("unixgram", name)
	if err != nil {
		t.Fatal(err)
	}
	defer systemd.Close()
	notifying := func(cmd *exec.Cmd) { cmd.Env = append(os.Environ(), "NOTIFY_SOCKET="+name) }
	s := launchServe(t, t.TempDir(), notifying, quickly)
	expect := func(format string) {
		t.Helper()
		message := make([]byte, 100)
		s.must(systemd.SetDeadline(time.Now().Add(time.Minute)))
		n, _, err := systemd.ReadFrom(message)
		if want := fmt.Sprintf(format, s.newest().Pid); err != nil || string(message[:n]) != want {
			t.Fatalf("got %q, %v; want %q", message[:n], err, want)
		}
	}
	expect("MAINPID=%d\nREADY=1")
	run := s.client(s.addr, "")
	s.handOver()
	expect("MAINPID=%d")
	expect("MAINPID=%d\nREADY=1")
	s.until("the new process is not the old one's child", func() bool { return s.child() == "" })
	s.must(run("DO 1"))
	s.stopAll()
}
