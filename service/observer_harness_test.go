package service

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"sqlgloss/audit"
	"sqlgloss/config"
	"sqlgloss/internal/testserver"
	"sqlgloss/review"
	"sqlgloss/review/report"
)

const observerPassword = "obs3rver-pw"

var (
	mariaDBRows  = []string{"--log-bin=binlog", "--binlog-format=ROW"}
	mariaDBMixed = []string{"--log-bin=binlog"}
	mySQLDefault = []string{"--log-bin=binlog", "--sync-binlog=0"}
)

// startLogging starts a server that keeps a binary log of rows, and has an account for the observer.
func startLogging(t testing.TB, kind testserver.Kind, flags ...string) *testserver.Server {
	t.Helper()
	switch {
	case flags != nil:
	case kind == testserver.MariaDB:
		flags = mariaDBRows
	default:
		flags = mySQLDefault
	}
	server := testserver.Start(t, kind, flags...)
	server.CreateUser(t, "observer", "IDENTIFIED BY '"+observerPassword+"'",
		"REPLICATION SLAVE, REPLICATION CLIENT, PROCESS, SELECT, SHOW VIEW, TRIGGER, EVENT ON *.*")
	return server
}

func observedConfig(t testing.TB, server *testserver.Server) config.Config {
	cfg := config.Default()
	cfg.Listen = []string{":0"}
	cfg.Backend = server.Addr
	cfg.Audit.Dir = t.TempDir()
	cfg.Explain.Model = false
	cfg.Ask.Enabled = false
	cfg.Observer.DSN = config.DSN("observer:" + observerPassword + "@tcp(" + server.Addr + ")/")
	return cfg
}

// catchUp waits until each change so far has its record.
func (s *running) catchUp(t *testing.T) {
	t.Helper()
	now := time.Now()
	eventually(t, "the observer has caught up", func() bool { return s.observer.Load().Stats().ReadUntil.After(now) })
}

func (s *running) stop(t *testing.T) {
	t.Helper()
	must(t, s.Shutdown(context.Background()))
}

// found is an entry, with its detail if that is the observer's.
type found struct {
	*review.Entry
	change audit.Change
	watch  audit.Watch
}

func (f found) String() string { return string(f.AppendJSON(nil)) + "\n" }

func search(t *testing.T, dir string, f review.Filter) (entries []found) {
	t.Helper()
	source, err := review.OpenFolder(dir)
	must(t, err)
	for e, err := range source.Entries(t.Context(), f) {
		must(t, err)
		entry := found{Entry: e}
		switch e.Event {
		case audit.EventChange, audit.EventBypass:
			must(t, json.Unmarshal(e.Detail, &entry.change))
		case audit.EventObserver:
			must(t, json.Unmarshal(e.Detail, &entry.watch))
		}
		entries = append(entries, entry)
	}
	return entries
}

func events(t *testing.T, dir string, names ...string) []found {
	t.Helper()
	return search(t, dir, review.Filter{Events: names})
}

// causes lists those of the observer's records with one action, each once.
func causes(t *testing.T, dir, action string) (all []audit.GapCause) {
	t.Helper()
	for _, e := range events(t, dir, "observer") {
		if e.watch.Action == action && !slices.Contains(all, e.watch.Cause) {
			all = append(all, e.watch.Cause)
		}
	}
	return all
}

// reportOn gives what the daily report says of the server's changes, and its page.
func reportOn(t *testing.T, cfg config.Config, since, until time.Time) (*report.Changes, string) {
	t.Helper()
	source, err := review.OpenFolder(cfg.Audit.Dir)
	must(t, err)
	settings, err := ReportSettings(cfg)
	must(t, err)
	var page strings.Builder
	r, err := report.Write(t.Context(), &page, source, report.Request{
		Kind: report.Kinds[0], Period: report.Period{Since: since, Until: until}, Settings: settings,
		Format: report.HTML, MaxListed: report.DefaultListed, Now: time.Now(),
	})
	must(t, err)
	return r.Changes, page.String()
}

// folderHolds reports whether any file of the audit folder has the text.
func folderHolds(t *testing.T, dir, text string) bool {
	t.Helper()
	files, err := os.ReadDir(dir)
	must(t, err)
	return slices.ContainsFunc(files, func(f os.DirEntry) bool {
		data, _ := os.ReadFile(dir + "/" + f.Name()) // a subfolder gives none
		return bytes.Contains(data, []byte(text))
	})
}

// messages collects what the operator is told.
type messages struct {
	mu   sync.Mutex
	text strings.Builder
}

func (m *messages) Write(p []byte) (int, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.text.Write(p)
}

func (m *messages) String() string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.text.String()
}

// childSettings, in the environment, makes the test binary a proxy that can be killed.
const childSettings = "OBSERVED_PROXY_SETTINGS"

func init() {
	settings := os.Getenv(childSettings)
	if settings == "" {
		return
	}
	var cfg config.Config
	var s *Service
	err := json.Unmarshal([]byte(settings), &cfg)
	if err == nil {
		s, err = Start(cfg, Options{Log: os.Stderr})
	}
	if err == nil {
		fmt.Println()
		_, _ = io.Copy(io.Discard, os.Stdin) // until the test closes it, or ends
		err = s.Shutdown(context.Background())
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	os.Exit(0)
}

// child is a proxy in a process of its own.
type child struct {
	cmd   *exec.Cmd
	input io.Closer
}

func startChild(t *testing.T, cfg config.Config) *child {
	t.Helper()
	settings, err := json.Marshal(cfg)
	must(t, err)
	c := &child{cmd: exec.Command(os.Args[0])}
	c.cmd.Env = append(os.Environ(), childSettings+"="+string(settings), "SQLGLOSS_PASSWORD="+observerPassword)
	c.cmd.Stderr = t.Output()
	c.input, err = c.cmd.StdinPipe()
	must(t, err)
	ready, err := c.cmd.StdoutPipe()
	must(t, err)
	must(t, c.cmd.Start())
	t.Cleanup(c.kill)
	_, err = ready.Read(make([]byte, 1))
	must(t, err)
	return c
}

func (c *child) kill() {
	_ = c.cmd.Process.Kill()
	_ = c.cmd.Wait()
}

func (c *child) stop(t *testing.T) {
	t.Helper()
	must(t, c.input.Close())
	must(t, c.cmd.Wait())
}
