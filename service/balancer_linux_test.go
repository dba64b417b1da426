package service

import (
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/go-mysql-org/go-mysql/client"
	"github.com/go-mysql-org/go-mysql/mysql"

	"sqlgloss/audit"
	"sqlgloss/config"
	"sqlgloss/internal/testserver"
)

const (
	balancerIP = "127.0.0.2"
	clientIP   = "127.0.0.9"
)

func dialerFrom(ip string) *net.Dialer {
	return &net.Dialer{LocalAddr: &net.TCPAddr{IP: net.ParseIP(ip)}}
}

// loginFrom logs in from a loopback address of its own, after it has sent header.
func loginFrom(t *testing.T, ip, addr, header, user string) (*client.Conn, error) {
	dial := func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := dialerFrom(ip).DialContext(ctx, network, address)
		if err == nil {
			t.Cleanup(func() { conn.Close() })
			_, err = conn.Write([]byte(header))
		}
		return conn, err
	}
	return client.ConnectWithDialer(t.Context(), "tcp", addr, user, "", "", dial)
}

// startHAProxy returns its address. It checks the proxy's health every 20 ms.
func startHAProxy(t *testing.T, backend, source, option string) string {
	program := testserver.Tool(t, "haproxy")
	l, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer l.Close()
	socket, err := l.(*net.TCPListener).File()
	must(t, err)
	defer socket.Close()
	file := filepath.Join(t.TempDir(), "haproxy.cfg")
	must(t, os.WriteFile(file, fmt.Appendf(nil, `global
  maxconn 100
listen mysql
  bind fd@3
  timeout connect 1m
  timeout check 1m
  timeout client 1m
  timeout server 1m
  server proxy %s source %s check inter 20ms fall 1000 %s
`, backend, source, option), 0o600))
	cmd := exec.Command(program, "-db", "-f", file)
	cmd.ExtraFiles = []*os.File{socket}
	cmd.Stderr = t.Output()
	must(t, cmd.Start())
	t.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	})
	return l.Addr().String()
}

func TestHAProxyGivesTheClientsAddress(t *testing.T) {
	server := testserver.Shared(t, testserver.MariaDB)
	server.CreateUser(t, "balanced", "")
	for _, option := range []string{"send-proxy", "send-proxy-v2", "send-proxy-v2 proxy-v2-options crc32c"} {
		t.Run(option, func(t *testing.T) {
			cfg := testConfig(t, server.Addr)
			cfg.AcceptProxyFrom = []string{"127.0.0.0/30"} // the balancer is localhost, and its client is not
			s := start(t, cfg)
			addr := startHAProxy(t, s.Addr(), "127.0.0.1", option)
			c, err := loginFrom(t, clientIP, addr, "", "balanced")
			must(t, err)
			if got := value(t, c, "SELECT USER()"); got != "balanced@127.77.0.1" {
				t.Errorf("the server sees %s", got)
			}
			must(t, run(c, "DO SLEEP(0.2)")) // for some health checks
			if _, err := loginFrom(t, clientIP, addr, "", "root"); err == nil {
				t.Error("a remote client got an account of localhost")
			}
			records := s.fresh(t)
			for _, r := range records {
				if r.Host() != clientIP || r.Backend != server.Addr {
					t.Errorf("got %+v", r)
				}
			}
			if len(records) < 4 {
				t.Errorf("%d records", len(records))
			}
			if stats := s.proxy.Stats(); stats.Accepted != 2 {
				t.Errorf("the health checks were taken for clients: %+v", stats)
			}
		})
	}
}

func TestOnlyBalancersCanClaimAnAddress(t *testing.T) {
	server := testserver.Shared(t, testserver.MariaDB)
	server.CreateUser(t, "balanced", "")
	cfg := testConfig(t, server.Addr)
	cfg.AcceptProxyFrom = []string{balancerIP}
	s := start(t, cfg)
	const (
		line  = "PROXY TCP4 192.0.2.7 192.0.2.1 4000 3306\r\n"
		block = "\r\n\r\n\x00\r\nQUIT\n\x21\x11\x00\x0c\xc0\x00\x02\x07\xc0\x00\x02\x01\x0f\xa0\x0c\xea"
		local = "\r\n\r\n\x00\r\nQUIT\n\x20\x00\x00\x00"
	)
	for _, tc := range []struct{ from, header, host, refusal string }{
		{balancerIP, line, "192.0.2.7", ""},
		{balancerIP, block, "192.0.2.7", ""},
		{balancerIP, local, balancerIP, ""},
		{balancerIP, "PROXY TCP4 nonsense\r\n", balancerIP, "must send a PROXY header"},
		{clientIP, "", clientIP, ""},
		{clientIP, line, clientIP, "accept_proxy_from does not name"},
		{clientIP, block, clientIP, "accept_proxy_from does not name"},
	} {
		_, err := loginFrom(t, tc.from, s.Addr(), tc.header, "balanced")
		records := s.await(t, audit.EventConnect)
		r := records[len(records)-1]
		refused := err != nil && r.ErrorCode == mysql.ER_HANDSHAKE_ERROR
		if refused != (tc.refusal != "") || r.Host() != tc.host || !strings.Contains(r.Error, tc.refusal) {
			t.Errorf("%q from %s: %v, %+v", tc.header, tc.from, err, r)
		}
	}
}

func TestAwaitedHeadersAreLimited(t *testing.T) {
	cfg := testConfig(t, testserver.Shared(t, testserver.MariaDB).Addr)
	cfg.AcceptProxyFrom = []string{"127.0.0.1"}
	cfg.Limits.Connections = 1
	cfg.Limits.LoginTime = config.Duration(time.Hour)
	s := start(t, cfg)
	var last net.Conn
	for range 2 {
		conn, err := net.Dial("tcp", s.Addr())
		if err != nil {
			t.Fatal(err)
		}
		defer conn.Close()
		last = conn
	}
	_ = last.SetDeadline(time.Now().Add(time.Minute))
	if _, err := last.Read(make([]byte, 1)); !errors.Is(err, io.EOF) {
		t.Errorf("a silent connection past the limit got %v", err)
	}
}

func TestReadinessFollowsTheServer(t *testing.T) {
	server := testserver.Start(t, testserver.MariaDB)
	cfg := testConfig(t, server.Addr)
	cfg.Metrics.Listen = ":0"
	s := start(t, cfg)
	says := func(text string) func() bool {
		return func() bool { return strings.HasPrefix(s.get(t, "/readyz"), text) }
	}
	eventually(t, "it is ready", says("ok"))
	server.Kill()
	eventually(t, "it is not ready", says("the server cannot be reached"))
	if got := s.get(t, "/healthz") + s.get(t, "/readyz"); !strings.HasPrefix(got, "ok") || strings.Contains(got, "127.") {
		t.Errorf("it must be healthy, and show no address: %q", got)
	}
	server.Restart(t)
	eventually(t, "it is ready again", says("ok"))
	if records := s.fresh(t); len(records) > 0 {
		t.Errorf("the probes left records: %+v", records)
	}
}

func TestANewBackendDrainsTheOldOne(t *testing.T) {
	server := testserver.Shared(t, testserver.MariaDB)
	db := server.Database(t, "CREATE TABLE t (id INT)")
	s := start(t, testConfig(t, server.Addr))
	idle, busy := connect(t, s.Addr(), db), connect(t, s.Addr(), db)
	must(t, run(busy, "BEGIN"))
	must(t, s.reload(func(cfg *config.Config) { cfg.Mask.AllValues = true }))
	must(t, run(idle, "DO 1"))

	other := "localhost:" + server.Port
	must(t, s.reload(func(cfg *config.Config) { cfg.Backend = other }))
	eventually(t, "the idle session is closed", func() bool { return run(idle, "DO 1") != nil })
	must(t, run(busy, "INSERT INTO t VALUES (1)"))
	must(t, run(busy, "COMMIT"))
	if run(busy, "INSERT INTO t VALUES (2)") == nil {
		t.Error("a session on the old backend outlasts its transaction")
	}
	must(t, run(connect(t, s.Addr(), db), "DELETE FROM t"))
	var got []string
	for _, r := range s.fresh(t) {
		if r.IsWrite() {
			got = append(got, r.Backend)
		}
	}
	if want := server.Addr + " " + other; strings.Join(got, " ") != want {
		t.Errorf("the writes went to %v, want %s", got, want)
	}
}

func TestGeneratedCertificateNamesEachAddress(t *testing.T) {
	cfg := testConfig(t, "")
	cfg.Listen = []string{"0.0.0.0:3307"} // nothing listens
	serving, err := clientTLS(cfg)
	must(t, err)
	leaf, err := x509.ParseCertificate(serving.Certificates[0].Certificate[0])
	must(t, err)
	addresses, err := net.InterfaceAddrs()
	must(t, err)
	for _, address := range addresses {
		if ip := address.(*net.IPNet).IP; !ip.IsLinkLocalUnicast() {
			must(t, leaf.VerifyHostname(ip.String()))
		}
	}
}
