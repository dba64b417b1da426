package main

import (
	"bufio"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"sqlgloss/internal/logtest"
	"sqlgloss/internal/testserver"
)

// shows signs in by the printed address, and reports whether a page has the text.
func (s *served) shows(address, path, text string) bool {
	jar, _ := cookiejar.New(nil)
	base, token, _ := strings.Cut(address, "/?")
	path, query, _ := strings.Cut(path, "?")
	response, err := (&http.Client{Jar: jar}).Get(base + path + "?" + token + "&" + query)
	s.must(err)
	defer response.Body.Close()
	page, err := io.ReadAll(response.Body)
	s.must(err)
	return response.StatusCode == http.StatusOK && strings.Contains(string(page), text)
}

// signOff signs in by the printed address, and signs off today.
func signOff(t *testing.T, address, name string) {
	jar, _ := cookiejar.New(nil)
	client := &http.Client{Jar: jar}
	response, err := client.Get(strings.Replace(address, "/?", "/review?", 1))
	logtest.Must(t, err)
	defer response.Body.Close()
	page, err := io.ReadAll(response.Body)
	logtest.Must(t, err)
	form := url.Values{"verdict": {"signed_off"}, "name": {name}}
	for _, field := range regexp.MustCompile(`name="(subject|seal)" value="([^"]*)"`).FindAllSubmatch(page, -1) {
		form.Set(string(field[1]), string(field[2])) // the last form is the day's
	}
	marked, err := client.PostForm(strings.TrimSuffix(response.Request.URL.String(), "review")+"mark", form)
	logtest.Must(t, err)
	logtest.Must(t, marked.Body.Close())
}

func TestConsolesInServeAndBesideIt(t *testing.T) {
	settings := filepath.Join(t.TempDir(), "sqlgloss.yaml")
	if err := os.WriteFile(settings, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	s := startServe(t, t.TempDir(), "--console-listen=:0", "--config", settings)
	inside := s.awaitMessage("the console is at ")
	s.insert(s.newTable(), 4711, 1)
	s.until("the feed has the insert", func() bool { return s.shows(inside, "/feed", "INSERT INTO t VALUES (4711)") })

	s.must(os.WriteFile(settings, []byte("sensitive: {tables: [reloaded]}\nmask: {columns: [diagnosis]}"), 0o600))
	s.signal(syscall.SIGHUP)
	s.until("the reports have the new settings", func() bool {
		return s.shows(inside, "/reports/pci", "<dd>reloaded</dd>")
	})
	s.shows(inside, "/feed?words="+url.QueryEscape("diagnosis = 'measles'"), "")
	if !s.shows(inside, "/feed?event=console", "words = diagnosis") || s.shows(inside, "/feed?event=console", "measles") {
		t.Error("the record of a search does not follow the new masking")
	}

	beside := exec.Command("sqlgloss", "audit", "console", "--audit-dir", s.dir, "--listen=:0", "--config", settings)
	messages, err := beside.StderrPipe()
	s.must(err)
	printed, err := beside.StdoutPipe()
	s.must(err)
	s.must(beside.Start())
	t.Cleanup(func() { _ = beside.Process.Kill() })
	first, err := bufio.NewReader(printed).ReadString('\n')
	s.must(err)
	address := strings.TrimSpace(strings.TrimPrefix(first, "The console is at"))
	if !s.shows(address, "/reports/pci", "Reads the log in the console.") {
		t.Error("the second console's report lacks the first one's readings")
	}
	signOff(t, inside, "Ann Inside")
	signOff(t, address, "Bob Beside")
	said := bufio.NewReader(messages)
	for _, step := range [][2]string{{"sensitive: {tables: [again]}", "reloaded"}, {"sensitive: {", "reload failed"}} {
		s.must(os.WriteFile(settings, []byte(step[0]), 0o600))
		s.must(beside.Process.Signal(syscall.SIGHUP))
		line, err := said.ReadString('\n')
		if err != nil || !strings.Contains(line, step[1]) || !s.shows(address, "/reports/pci", "<dd>again</dd>") {
			t.Errorf("after %q and SIGHUP the console said %q, %v, or lacks the setting", step[0], line, err)
		}
	}
	s.must(beside.Process.Signal(syscall.SIGTERM))
	s.must(beside.Wait())
	s.stop()

	lines, err := s.audit("verify", "--audit-dir", s.dir, "--public-key", filepath.Join(s.dir, "seal.pub"))
	text := strings.Join(lines, "")
	if err != nil || strings.Count(text, "is intact") != 3 || strings.Contains(text, "Unsealed") {
		t.Errorf("verify: %v\n%s", err, text)
	}
	lines, err = s.audit("report", "pci", "--audit-dir", s.dir, "--json")
	text = strings.Join(lines, "")
	if err != nil || !strings.Contains(text, `: "Ann Inside"`) || !strings.Contains(text, `: "Bob Beside"`) {
		t.Errorf("the report lacks a sign-off: %v", err)
	}
}

// A console that cannot add to the log keeps its marks in a folder of its own.
func TestReportsFindMarksBesideTheLog(t *testing.T) {
	t.Setenv("XDG_CONFIG_HOME", t.TempDir())
	store := testserver.StartClickHouse(t)
	log := logtest.New(t, "db-1")
	log.Add(log.Statement(time.Now(), "ann@10.0.1.5", "DROP TABLE payroll"))
	log.Ship(store.URL)
	for name, flags := range map[string][]string{
		"Ann Over ClickHouse": {"--clickhouse", store.URL},
		"Bob With A Copy":     {"--audit-dir", log.Dir, "--record-dir", t.TempDir()},
	} {
		console := exec.Command("sqlgloss", append([]string{"audit", "console", "--listen=:0"}, flags...)...)
		printed, err := console.StdoutPipe()
		logtest.Must(t, err)
		logtest.Must(t, console.Start())
		t.Cleanup(func() { _ = console.Process.Kill() })
		first, err := bufio.NewReader(printed).ReadString('\n')
		logtest.Must(t, err)
		signOff(t, strings.TrimSpace(strings.TrimPrefix(first, "The console is at")), name)
		logtest.Must(t, console.Process.Signal(syscall.SIGTERM))
		logtest.Must(t, console.Wait())

		sheet, err := exec.Command("sqlgloss", append([]string{"audit", "report", "pci", "--csv"}, flags...)...).Output()
		if err != nil || !strings.Contains(string(sheet), ",signed_off,"+name) {
			t.Errorf("with %q the report is %v:\n%s", flags, err, sheet)
		}
	}
}
