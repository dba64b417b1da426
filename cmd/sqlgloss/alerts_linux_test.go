package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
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

	"sqlgloss/audit"
	"sqlgloss/internal/logtest"
	"sqlgloss/policy/alert"
)

const hookSecret = "s3cret-path"

// webhook keeps the alerts that it takes.
type webhook struct {
	url  string
	down atomic.Bool

	mu     sync.Mutex
	alerts []alert.Alert
}

func startWebhook(t *testing.T) *webhook {
	h := new(webhook)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var a alert.Alert
		if h.down.Load() || json.NewDecoder(r.Body).Decode(&a) != nil {
			http.Error(w, r.URL.Path, http.StatusServiceUnavailable)
			return
		}
		t.Logf("after %v: %s %s", time.Since(a.Time).Round(time.Millisecond), a.Summary, a.Reason)
		h.mu.Lock()
		defer h.mu.Unlock()
		h.alerts = append(h.alerts, a)
	}))
	t.Cleanup(server.Close)
	h.url = server.URL + "/" + hookSecret
	return h
}

func (h *webhook) ofKind(kind alert.Kind) []alert.Alert {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(h.alerts), func(a alert.Alert) bool { return a.Kind != kind })
}

func (s *served) awaitAlert(h *webhook, kind alert.Kind) alert.Alert {
	s.Helper()
	s.until("there is an alert of the kind "+string(kind), func() bool { return len(h.ofKind(kind)) > 0 })
	return h.ofKind(kind)[0]
}

func (s *served) metricsText() string {
	_, text := s.get("http://" + s.metrics + "/metrics")
	return text
}

func TestAlertsOutliveAnOutageAndKill9(t *testing.T) {
	hook, dir := startWebhook(t), t.TempDir()
	urlFile := writeSettings(t, filepath.Join(t.TempDir(), "url"), hook.url+"\r\n")
	const rules = "sensitive: {tables: [cards]}\nrules: [{name: wipe, when: {risk: no_where}, then: alert}]\n"
	file := writeSettings(t, filepath.Join(t.TempDir(), "sqlgloss.yaml"), rules)
	s := startServe(t, dir, quickly, "--config", file, "--console-listen=:0")
	if !strings.Contains(s.metricsText(), `sqlgloss_alerts_failures_total{receiver="slack"} 0`) {
		t.Error("a series is missing at the start")
	}
	db := s.server.Database(t, "CREATE TABLE t (id INT)", "CREATE TABLE cards AS SELECT seq AS id FROM seq_1_to_20000")
	run := s.client(s.addr, db)
	page := func(from, to int) {
		for at := from; at < to; at += 500 {
			s.must(run("SELECT id FROM cards WHERE id > %d ORDER BY id LIMIT 500", at))
		}
	}
	s.must(run("UPDATE t SET id = 0 /* before alerts were on */"))
	s.until("that is logged", func() bool { return len(recordsOf(s.records(), audit.EventQuery, "UPDATE")) > 0 })
	writeSettings(t, file, rules+"alerts: {webhook_file: "+urlFile+"}")
	hook.down.Store(true)
	s.signal(syscall.SIGHUP)
	s.awaitMessage("changed settings: [alerts.webhook_file]")
	page(0, 7000)
	s.must(run("DELETE FROM t"))
	said := s.awaitMessage("alerts to webhook: sending fails")
	metrics := s.metricsText()
	if !strings.Contains(metrics, `sqlgloss_alerts_waiting{receiver="webhook"} 1`) {
		t.Error("the backlog does not show")
	}
	s.kill()

	hook.down.Store(false)
	writeSettings(t, file, rules+"alerts: {webhook: "+hook.url+"}")
	s = startServe(t, dir, quickly, "--config", file, "--console-listen=:0")
	console, token, _ := strings.Cut(s.awaitMessage("the console is at "), "?")
	run = s.client(s.addr, db)
	page(7000, 20_000)
	bulk := s.awaitAlert(hook, "bulk_read")
	if bulk.Sum.Rows != 10_000 || !strings.Contains(bulk.SQL, "id > 9500") || !strings.HasPrefix(bulk.Link, console) {
		t.Errorf("got %+v", bulk)
	}
	if !s.shows(console+"?"+token, "/"+strings.TrimPrefix(bulk.Link, console), "9500") {
		t.Errorf("%s does not show the record", bulk.Link)
	}
	if got := hook.ofKind("rule"); len(got) != 1 || got[0].SQL != "DELETE FROM t" || got[0].Summary == "" {
		t.Errorf("got %+v", got)
	}
	records, err := json.Marshal(s.stop())
	s.must(err)
	position, err := os.ReadFile(filepath.Join(dir, "alerts-webhook.position"))
	s.must(err)
	if strings.Contains(said+metrics+string(records)+string(position), hookSecret) {
		t.Error("the URL has leaked")
	}
	daily := exec.Command("sqlgloss", "audit", "report", "daily", "--json", "--config", file, "--audit-dir", dir)
	report, err := daily.Output()
	if err != nil || !strings.Contains(string(report), "comes to 20,000 rows in 40 statements") {
		t.Errorf("the report lacks the finding: %v", err)
	}
}

func TestHandoversLoseAndDoubleNoAlert(t *testing.T) {
	hook := startWebhook(t)
	s := startServe(t, t.TempDir(), quickly, "--alerts-webhook", hook.url,
		"--rules", "[{name: inserts, when: {kind: insert}, then: alert}]")
	db := s.newTable()
	var inserted atomic.Uint64
	var enough atomic.Bool
	var clients sync.WaitGroup
	for round := range uint64(3) {
		run := s.client(s.addr, db) // it stays with the process that retires
		clients.Go(func() {
			for id := round; !enough.Load() && run("INSERT INTO t VALUES (%d)", id) == nil; id += 3 {
				inserted.Add(1)
				time.Sleep(5 * time.Millisecond)
			}
		})
		s.awaitAlert(hook, "rule")
		s.handOver()
	}
	enough.Store(true)
	clients.Wait()
	var counted uint64
	s.until("every insert is counted", func() bool {
		counted = 0
		for _, a := range hook.ofKind("rule") {
			counted += a.Count
		}
		return counted >= inserted.Load()
	})
	s.stopAll()
	if alerts := hook.ofKind("rule"); counted != inserted.Load() || len(alerts) > 5 {
		t.Errorf("%d inserts are counted as %d, in %d alerts", inserted.Load(), counted, len(alerts))
	}
}

func TestADenialIsAnAlertAndADryRunIsNone(t *testing.T) {
	hook := startWebhook(t)
	s := startServe(t, t.TempDir(), quickly, "--alerts-webhook", hook.url, "--rules", `[
		{name: draft, when: {kind: delete}, then: deny, dry_run: true}, {name: wipe, when: {risk: no_where}, then: deny},
		{name: guessing, when: {event: connect, outcome: error}, sum: {statements: 3, within: 1h}, then: alert}]`)
	run := s.client(s.addr, s.newTable())
	s.must(run("DELETE FROM t WHERE id = 1"))
	if run("DELETE FROM t") == nil {
		t.Fatal("it was not denied")
	}
	for range 3 {
		if _, err := s.dial(s.addr, "no_such_database", nil); err == nil {
			t.Fatal("the login succeeded")
		}
	}
	if a := s.awaitAlert(hook, "rule"); a.Rule != "guessing" || a.Sum.Statements != 3 {
		t.Errorf("got %+v", a)
	}
	got := hook.ofKind("denied")
	if len(got) != 1 || got[0].Rule != "wipe" || !strings.Contains(got[0].Summary, "Deletes") {
		t.Errorf("got %+v", got)
	}
}

func TestAFullDiskIsAnAlert(t *testing.T) {
	hook := startWebhook(t)
	s := startServe(t, t.TempDir(), quickly, "--alerts-webhook", hook.url)
	run := s.client(s.addr, "")
	s.limitFiles(1)
	_ = run("DO 1") // it may be refused already
	if a := s.awaitAlert(hook, "log_failing"); !strings.Contains(a.Reason, "file too large") {
		t.Errorf("got %+v", a)
	}
	s.limitFiles(1 << 40)
	s.awaitAlert(hook, "log_recovered")
}

func TestCommandsAlertWithoutAProxy(t *testing.T) {
	hook := startWebhook(t)
	log := logtest.New(t, "db1")
	log.Script("2026-03-01T09:00 ann@10.0.0.5 | SELECT 1")
	log.Close()
	settings := fmt.Sprintf("audit: {dir: %q}\nalerts: {webhook: %q}", log.Dir, hook.url)
	file := writeSettings(t, filepath.Join(t.TempDir(), "sqlgloss.yaml"), settings)
	want := func(command string, succeeds bool, text string) {
		t.Helper()
		out, err := exec.Command("sqlgloss", append(strings.Fields(command), "--config", file)...).CombinedOutput()
		if (err == nil) != succeeds || !strings.Contains(string(out), text) || strings.Contains(string(out), hookSecret) {
			t.Errorf("%s: %v\n%.500s", command, err, out)
		}
	}
	want("alerts test", true, "alerts.webhook took the test alert")
	want("alerts test --alerts-slack-file "+file, false, "alerts.slack_file: ")
	want("audit verify", true, "OK")
	want("audit search --ocsf", true, `"class_uid":6005`)

	segments, err := audit.Segments(log.Dir)
	logtest.Must(t, err)
	text, err := os.ReadFile(segments[0].Path)
	logtest.Must(t, err)
	writeSettings(t, segments[0].Path, strings.Replace(string(text), `"ann"`, `"bob"`, 1))
	want("audit verify", false, "does not verify")
	want("audit report daily --json", true, "does not verify")
	want("audit verify --audit-dir "+filepath.Join(log.Dir, "gone"), false, "no such file")
	if len(hook.ofKind("test")) != 1 || len(hook.ofKind("verify_failed")) != 3 {
		t.Errorf("got %+v", hook.ofKind("verify_failed"))
	}
	want("serve --backend 127.0.0.1:1 --listen :0 --audit-seal-key "+log.Dir+" "+quickly, false, "audit folder")
	if len(hook.ofKind("log_failing")) != 1 {
		t.Error("a log that cannot be opened is no alert")
	}
	hook.down.Store(true)
	want("alerts test", false, "alerts.webhook did not take the alert: it answers 503")
}

func TestTheConsolesCheckIsAnAlert(t *testing.T) {
	hook, dir := startWebhook(t), t.TempDir()
	log := logtest.Open(t, filepath.Join(dir, "import"), "db1")
	log.Script("2026-03-01T09:00 ann@10.0.0.5 | SELECT 1")
	log.Close()
	s := startServe(t, dir, quickly, "--alerts-webhook", hook.url, "--alerts-verify-interval=0s", "--console-listen=:0")
	s.shows(s.awaitMessage("the console is at "), "/chain", "")
	s.awaitAlert(hook, "verify_failed") // another folder's key has sealed that log
}
