package compat

import (
	"io"
	"net"
	"strings"
	"testing"
	"time"

	"sqlgloss/internal/testserver"
	"sqlgloss/proxy/wire"
)

// visit opens a connection, lets act use it after the greeting, and waits for the other end to hang up too.
// It ignores errors: a blocked address shows in the next login.
func visit(t *testing.T, addr string, act func(send func(payload []byte), receive func())) {
	t.Helper()
	conn, err := net.Dial("tcp", addr)
	must(t, err)
	defer conn.Close()
	must(t, conn.SetDeadline(time.Now().Add(patience)))
	var seq byte
	receive := func() {
		header := make([]byte, wire.HeaderSize)
		_, _ = io.ReadFull(conn, header)
		_, _ = io.CopyN(io.Discard, conn, int64(wire.PayloadSize(header)))
		seq = header[3] + 1
	}
	receive()
	act(func(payload []byte) {
		packet, _ := wire.AppendPacket(nil, seq, payload)
		_, _ = conn.Write(packet)
	}, receive)
	_ = conn.(*net.TCPConn).CloseWrite()
	_, _ = io.Copy(io.Discard, conn)
}

// TestHealthChecksDoNotBlockTheProxy needs a namespace, since servers never block loopback.
func TestHealthChecksDoNotBlockTheProxy(t *testing.T) {
	if !inNamespace(t) {
		return
	}
	for _, kind := range testserver.Kinds() {
		t.Run(string(kind), func(t *testing.T) {
			s := testserver.Start(t, kind, "--bind-address="+ownAddress, "--max-connect-errors=2")
			direct := endpoint{ownAddress, s.Port}
			s.CreateUser(t, user, "IDENTIFIED BY '"+password+"'")
			plugins := map[testserver.Kind][]string{
				testserver.MariaDB: {"mysql_native_password", "ed25519"},
				testserver.MySQL57: {"mysql_native_password", "sha256_password"},
				testserver.MySQL84: {"mysql_native_password", "caching_sha2_password", "sha256_password"},
				testserver.MySQL96: {"caching_sha2_password", "sha256_password"},
			}[kind]
			form := " BY 'x'"
			if kind == testserver.MariaDB {
				s.Exec(t, "INSTALL SONAME 'auth_ed25519'")
				form = " USING PASSWORD('x')"
			}

			login := wire.Login{
				Caps:      wire.CapMySQL | wire.CapProtocol41 | wire.CapSecureConnection | wire.CapPluginAuth,
				Collation: 45,
				Plugin:    "another",
			}
			secure := login
			secure.Caps |= wire.CapTLS
			visits := map[string]func(send func([]byte), receive func()){
				"a health check":   func(func([]byte), func()) {},
				"another protocol": func(send func([]byte), _ func()) { send([]byte("GET / HTTP/1.0\r\n\r\n")) },
				"half of TLS":      func(send func([]byte), _ func()) { send(secure.AppendTLSRequest(nil)) },
			}
			for _, plugin := range plugins {
				s.CreateUser(t, plugin, "IDENTIFIED WITH "+plugin+form)
				login.User = plugin
				request := login.Append(nil)
				garbled := login
				garbled.Plugin, garbled.AuthData = plugin, []byte("garbled")
				visits["a garbled login to "+plugin] = func(send func([]byte), receive func()) {
					send(garbled.Append(nil))
					receive()
				}
				visits["leaving before the challenge of "+plugin] = func(send func([]byte), _ func()) { send(request) }
				visits["leaving after the challenge of "+plugin] = func(send func([]byte), receive func()) {
					send(request)
					receive()
				}
				visits["a garbled answer to "+plugin] = func(send func([]byte), receive func()) {
					send(request)
					receive()
					send([]byte("garbled"))
				}
			}

			for name, act := range visits {
				p := startProduct(t, direct.addr())
				for range 4 {
					visit(t, p.addr(), act)
				}
				p.stop() // the server has now seen the end of each
				if got := ask(t, s, direct, "SELECT 1"); got != "1" {
					t.Errorf("after %s: %s", name, got)
					s.Exec(t, "SET GLOBAL host_cache_size=200") // which unblocks it
				}
			}

			for range 4 {
				visit(t, direct.addr(), visits["a health check"])
			}
			if got := ask(t, s, direct, "SELECT 1"); !strings.Contains(got, "is blocked") {
				t.Errorf("the server does not block health checks that come directly: %s", got)
			}
		})
	}
}
