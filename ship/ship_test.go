package ship

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"sqlgloss/audit"
	"sqlgloss/internal/testserver"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("waited in vain until %s", what)
		}
	}
}

// proxy is a writer with its shipper.
type proxy struct {
	*testing.T
	*Shipper
	w    *audit.Writer
	last uint64
}

func start(t *testing.T, o Options) *proxy {
	t.Helper()
	o.Logf = t.Logf
	s, err := New(o)
	must(t, err)
	w, err := audit.Open(o.Dir, audit.Options{})
	must(t, err)
	s.Start()
	p := &proxy{T: t, Shipper: s, w: w}
	t.Cleanup(p.stop)
	return p
}

func (p *proxy) stop() {
	if p.w.Close() == nil {
		p.Close()
	}
}

func (p *proxy) write(statements ...string) {
	for _, sql := range statements {
		r := audit.Record{Event: audit.EventQuery, SQL: sql}
		must(p, p.w.Append(&r))
		p.last = r.Seq
	}
	must(p, p.w.Sync())
}

func (p *proxy) awaitShipped() {
	p.Helper()
	eventually(p.T, "all is shipped", func() bool { return !p.Needed(p.last) })
}

func (p *proxy) awaitFailure() {
	p.Helper()
	eventually(p.T, "the sink fails", func() bool { return p.Failing() == 1 })
}

func TestClickHouseGetsEachRecordOnce(t *testing.T) {
	t.Parallel()
	server := testserver.StartClickHouse(t)
	target, _ := url.Parse(server.URL)
	var loseAnswer atomic.Bool
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Query().Has("query") && loseAnswer.Swap(false) {
			defer w.WriteHeader(http.StatusGatewayTimeout)
			httputil.NewSingleHostReverseProxy(target).ServeHTTP(httptest.NewRecorder(), r)
			return
		}
		httputil.NewSingleHostReverseProxy(target).ServeHTTP(w, r)
	}))
	t.Cleanup(front.Close)
	o := Options{Dir: t.TempDir(), ClickHouse: front.URL}
	p := start(t, o)
	server.Query(t, "SYSTEM STOP MERGES")
	expect := func(rows int) {
		t.Helper()
		p.awaitShipped()
		got := server.Query(t, "SELECT count(), uniqExact(seq), max(seq) FROM sqlgloss_audit_v1")
		if want := fmt.Sprintf("%d\t%d\t%[2]d", rows, p.last); got != want {
			t.Fatalf("got %q, want %q", got, want)
		}
	}
	p.write("a", "b")
	expect(2)

	loseAnswer.Store(true)
	p.write("the insert works, and its answer is lost")
	expect(3)

	server.Kill()
	p.write("in the outage")
	p.awaitFailure()
	if !p.Needed(p.last) {
		t.Fatal("retention could remove a record that is not shipped")
	}
	p.stop()
	p = start(t, o)
	p.write("after a restart in the outage")
	server.Restart(t)
	expect(5)

	// ClickHouse does not sync its inserts, so a power cut can take any of them.
	server.Query(t, "RENAME TABLE sqlgloss_audit_v1 TO before")
	server.Query(t, "CREATE TABLE sqlgloss_audit_v1 AS before")
	server.Query(t, "INSERT INTO sqlgloss_audit_v1 SELECT * FROM before WHERE seq != 2")
	server.Restart(t)
	eventually(t, "the hole is filled, although no insert failed", func() bool {
		return server.Query(t, "SELECT count() FROM sqlgloss_audit_v1 WHERE seq = 2") == "1"
	})
	p.write("after the power cut")
	p.awaitShipped()
	server.Query(t, "SYSTEM START MERGES")
	server.Query(t, "OPTIMIZE TABLE sqlgloss_audit_v1 FINAL")
	expect(6)

	server.Query(t, "DROP TABLE sqlgloss_audit_v1")
	p.write("to a new server")
	expect(7)
}

func TestStandardOutputStartsAtTheEndAndThenMissesNothing(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	var out bytes.Buffer
	for i, to := range []io.Writer{nil, &out, nil, &out} {
		p := start(t, Options{Dir: dir, Stdout: to})
		p.write(fmt.Sprint("run ", i))
		p.stop()
	}
	var want bytes.Buffer
	must(t, (&audit.Cursor{Dir: dir, Last: 1}).Read(func(_ audit.Header, line []byte) error {
		_, err := fmt.Fprintf(&want, "%s\n", line)
		return err
	}))
	if out.String() != want.String() || strings.Count(out.String(), "\n") != 3 {
		t.Fatalf("got\n%swant\n%s", &out, &want)
	}
}

func TestStuckReaderHoldsUpNeitherWritesNorShutdown(t *testing.T) {
	t.Parallel()
	reader, pipe := io.Pipe()
	p := start(t, Options{Dir: t.TempDir(), Stdout: pipe})
	p.write("a", "b")
	p.stop()
	if !p.Needed(1) {
		t.Fatal("a record counts as shipped that nobody read")
	}
	must(t, reader.Close())
	p.running.Wait()
}

func TestANewerPositionIsRefused(t *testing.T) {
	dir := t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, "stdout.position"), []byte(`{"v":2,"logs":{}}`), 0o600))
	if _, err := New(Options{Dir: dir, Stdout: io.Discard}); err == nil {
		t.Fatal("a newer format was taken")
	}
}

func TestBadAddressesAreRefusedAtOnce(t *testing.T) {
	for _, o := range []Options{
		{ClickHouse: "127.0.0.1:8123"}, {ClickHouse: "tcp://u:hunter2@127.0.0.1:9000"},
		{ClickHouse: "http://127.0.0.1:8123/a`b"},
		{ClickHouse: "http://127.0.0.1:8123/?password=hunter2"},
		{Syslog: "127.0.0.1:514"}, {Syslog: "udp://127.0.0.1"}, {Syslog: "http://127.0.0.1:514"},
		{Syslog: "tls://127.0.0.1:6514?ca=missing.pem"}, {Syslog: "tls://127.0.0.1:6514?cert=missing.pem"},
		{Syslog: "tls://127.0.0.1:6514?crt=a.pem"}, {Syslog: "tcp://127.0.0.1:514?cert=a.pem"},
		{Syslog: "tcp://127.0.0.1:514?max_size=100"}, {Syslog: "udp://127.0.0.1:514?max_size=70000"},
	} {
		if _, err := New(o); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%+v: got %v", o, err)
		}
	}
}

// unconfirmed is a transport that confirms only when it must.
type unconfirmed struct{ lineWriter }

func (*unconfirmed) confirm(urgent bool) (bool, error) { return urgent, nil }

func TestANewSubfolderRepeatsNothingAndConfirmsNothing(t *testing.T) {
	dir := t.TempDir()
	var out strings.Builder
	stream, err := newStreamSink(dir, "test", &unconfirmed{lineWriter{w: &out, form: asRecord}})
	must(t, err)
	p := pump{sink: stream, dir: dir}
	taken := func() (n uint64) {
		for _, last := range stream.position.Logs {
			n += last
		}
		return n
	}
	for _, name := range []string{"import", "console"} {
		w, err := audit.OpenSubfolder(dir, name, audit.Options{})
		must(t, err)
		must(t, w.Append(&audit.Record{Event: audit.EventQuery}))
		must(t, w.Close())
		must(t, p.round(t.Context(), false))
	}
	before := taken()
	must(t, p.round(t.Context(), true))
	sent := out.String()
	if before != 0 || int(taken()) != strings.Count(sent, "\n") || strings.Count(sent, `"event":"query"`) != 2 {
		t.Fatalf("%d and then %d are taken, of\n%s", before, taken(), sent)
	}
}
