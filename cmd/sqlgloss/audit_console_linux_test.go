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
func (s *served) signOff(address, name string) {
	jar, _ := cookiejar.New(nil)
	client := &http.Client{Jar: jar}
	response, err := client.Get(strings.Replace(address, "/?", "/review?", 1))
	s.must(err)
	defer response.Body.Close()
	page, err := io.ReadAll(response.Body)
	s.must(err)
	form := url.Values{"verdict": {"signed_off"}, "name": {name}}
	for _, field := range regexp.MustCompile(`name="(subject|seal)" value="([^"]*)"`).FindAllSubmatch(page, -1) {
		form.Set(string(field[1]), string(field[2])) // the last form is the day's
	}
	marked, err := client.PostForm(strings.TrimSuffix(response.Request.URL.String(), "review")+"mark", form)
	s.must(err)
	s.must(marked.Body.Close())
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
	s.signOff(inside, "Ann Inside")
	s.signOff(address, "Bob Beside")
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
