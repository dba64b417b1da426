package proxy_test

import (
	"crypto/tls"
	"database/sql"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-sql-driver/mysql"

	"sqlgloss/internal/testserver"
	"sqlgloss/proxy"
	"sqlgloss/proxy/wire"
)

// The password is longer than a nonce, which the RSA step must repeat.
const password = "correct horse battery staple"

// accounts creates an account for each of the server's plugins, named after it.
func accounts(t *testing.T, s *testserver.Server) []string {
	plugins := map[testserver.Kind][]string{
		testserver.MariaDB: {"mysql_native_password", "ed25519"},
		testserver.MySQL57: {"mysql_native_password", "sha256_password"},
		testserver.MySQL84: {"mysql_native_password", "caching_sha2_password", "sha256_password"},
		testserver.MySQL96: {"caching_sha2_password", "sha256_password"},
	}[s.Kind]
	form := "IDENTIFIED WITH %s BY '%s'"
	if s.Kind == testserver.MariaDB {
		s.Exec(t, "INSTALL PLUGIN IF NOT EXISTS ed25519 SONAME 'auth_ed25519'")
		form = "IDENTIFIED VIA %s USING PASSWORD('%s')"
	}
	for _, plugin := range plugins {
		s.CreateUser(t, plugin, fmt.Sprintf(form, plugin, password))
	}
	return plugins
}

var transports = []string{"clear", "tls", "socket"}

// startRelayOver starts a proxy whose legs use these transports.
func startRelayOver(t *testing.T, s *testserver.Server, front, back string) *relay {
	options, listen := proxy.Options{
		Backend:            s.Addr,
		BackendTLSMode:     proxy.NeverTLS,
		AllowSocketBackend: true,
	}, "127.0.0.1:0"
	options.ClientTLS, _ = generatedTLS(t)
	switch back {
	case "tls":
		options.BackendTLSMode = proxy.AlwaysTLS
	case "socket":
		options.Backend = s.Socket
	}
	if front == "socket" {
		listen = socketPath(t)
	}
	return startRelayOn(t, listen, options)
}

// driverLogin logs in with go-sql-driver, and returns the account or the error's code.
func driverLogin(t *testing.T, addr, transport, user, password string) string {
	config := mysql.NewConfig()
	config.User, config.Passwd, config.Net, config.Addr = user, password, "tcp", addr
	switch transport {
	case "tls":
		config.TLS = &tls.Config{InsecureSkipVerify: true}
	case "socket":
		config.Net = "unix"
	}
	connector, err := mysql.NewConnector(config)
	must(t, err)
	db := sql.OpenDB(connector)
	defer db.Close()
	var account string
	err = db.QueryRow("SELECT CURRENT_USER()").Scan(&account)
	if denial, ok := errors.AsType[*mysql.MySQLError](err); ok {
		return fmt.Sprint("error ", denial.Number)
	}
	must(t, err)
	return account
}

// commandLogin does the same with the server's own command-line client.
func commandLogin(t *testing.T, s *testserver.Server, addr, transport, user, password string, flags ...string) string {
	host, port, _ := net.SplitHostPort(addr)
	args := []string{"--no-defaults", "-NBe", "SELECT CURRENT_USER()", "-u" + user, "-h" + host, "-P" + port}
	if transport == "socket" {
		args = append(args[:4], "-S"+addr)
	}
	switch {
	case s.Kind == testserver.MariaDB:
		args = append(args, fmt.Sprint("--ssl=", transport == "tls"))
	case transport != "tls":
		args = append(args, "--ssl-mode=DISABLED", "--get-server-public-key")
	}
	cmd := exec.Command(s.Kind.Client(t), append(args, flags...)...)
	cmd.Env = append(os.Environ(), "MYSQL_PWD="+password)
	out, err := cmd.CombinedOutput()
	var code int
	if _, scanErr := fmt.Sscanf(string(out), "ERROR %d", &code); err != nil && scanErr == nil {
		return fmt.Sprint("error ", code)
	}
	return strings.TrimSpace(string(out))
}

func TestEveryPluginOverEveryMixOfLegs(t *testing.T) {
	testserver.Each(t, func(t *testing.T, s *testserver.Server) {
		users := accounts(t, s)
		for _, front := range transports {
			for _, back := range transports {
				t.Run(front+" to "+back, func(t *testing.T) {
					r := startRelayOver(t, s, front, back)
					for _, user := range users {
						s.Exec(t, "FLUSH PRIVILEGES") // empties the cache, which would hide the full exchange
						want(t, "a wrong password", driverLogin(t, r.addr, front, user, "wrong"), "error 1045")
						want(t, "the denied name", r.last("LoginFailed").state.User, user)
						want(t, "cold", driverLogin(t, r.addr, front, user, password), user+"@%")
						want(t, "warm", driverLogin(t, r.addr, front, user, password), user+"@%")
						s.Exec(t, "FLUSH PRIVILEGES")
						want(t, "command line", commandLogin(t, s, r.addr, front, user, password), user+"@%")
						h := r.last("Connect")
						want(t, "user", h.state.User, user)
						want(t, "client TLS", h.conn.ClientTLS, front == "tls")
						want(t, "backend TLS", h.conn.BackendTLS, back == "tls")
						if user == "sha256_password" { // its first packet already holds the password, or asks for the key
							want(t, "default plugin", commandLogin(t, s, r.addr, front, user, password, "--default-auth="+user), user+"@%")
						}
					}
					want(t, "no password", driverLogin(t, r.addr, front, users[0], ""), "error 1045")
				})
			}
		}
	})
}

func TestConnectTellsWhoCame(t *testing.T) {
	testserver.Each(t, func(t *testing.T, s *testserver.Server) {
		r, database := startRelay(t, proxy.Options{Backend: s.Addr}), s.Database(t)
		c := connect(t, r.addr, wire.Login{
			Caps: wire.CapConnectAttrs | wire.CapInteractive, User: "'root'", Database: database, Collation: 8,
			Attributes: []byte("\x0cprogram_name\x04prog\x0c_client_name\x03lib"),
		})
		h := r.last("Connect")
		want(t, "id and version", fmt.Sprint(h.conn.ID, "|", h.conn.ServerVersion),
			c.value("SELECT CONNECTION_ID(), VERSION()"))
		want(t, "client", h.conn.Client, c.conn.LocalAddr().String())
		want(t, "MariaDB", h.conn.MariaDB, s.Kind == testserver.MariaDB)
		want(t, "its version is unknown", h.conn.VersionUnknown, false)
		want(t, "interactive", h.conn.Interactive, true)
		want(t, "state", *h.state, proxy.State{
			User: "root", Program: "prog", Driver: "lib", Database: database, Charset: "latin1", ResultsCharset: "latin1",
			Attributes:     "\x0cprogram_name\x04prog\x0c_client_name\x03lib",
			CharsetAssumed: true, Fresh: true,
		})
		c.send([]byte{wire.ComQuit})
		want(t, "reason", r.last("Disconnect").reason, proxy.ClientQuit)
	})
}

// loginError logs in as root, and returns the refusal.
func loginError(t *testing.T, addr string, login wire.Login) response {
	t.Helper()
	c, r := open(t, addr)
	if r.code != 0 {
		return r
	}
	c.sendLogin(login)
	return c.finishLogin()
}

func TestHandlerCanTurnALoginAway(t *testing.T) {
	r := startRelay(t, proxy.Options{Backend: testserver.Shared(t, testserver.MariaDB).Addr})
	r.set(func() { r.refusal = &proxy.Error{Code: 1026, Message: "the log is full"} })
	want(t, "message", loginError(t, r.addr, wire.Login{}).message, "the log is full")
	r.awaitClosed()
	want(t, "disconnects", len(r.all("Disconnect")), 0)
}

func TestClearClientGetsClearServerLeg(t *testing.T) {
	testserver.Each(t, func(t *testing.T, s *testserver.Server) {
		s.CreateUser(t, "secure", "IDENTIFIED BY 'x' REQUIRE SSL")
		certificate, _ := generatedTLS(t)
		r := startRelay(t, proxy.Options{Backend: s.Addr, ClientTLS: certificate})
		want(t, "clear", driverLogin(t, r.addr, "clear", "secure", "x"), "error 1045")
		want(t, "TLS", driverLogin(t, r.addr, "tls", "secure", "x"), "secure@%")

		must(t, r.Reload(proxy.Options{Backend: s.Addr, ClientTLS: certificate, RequireTLS: true}))
		want(t, "TLS required", driverLogin(t, r.addr, "clear", "root", ""), "error 3159")
		want(t, "the refused name", r.last("LoginFailed").state.User, "root")
		want(t, "TLS given", driverLogin(t, r.addr, "tls", "secure", "x"), "secure@%")
	})
}

func TestClientsVerifyTheGeneratedCA(t *testing.T) {
	testserver.Each(t, func(t *testing.T, s *testserver.Server) {
		s.CreateUser(t, "ann", "IDENTIFIED BY 'x'")
		_, caFile := generatedTLS(t)
		_, otherCA := generatedTLS(t)
		restarted, err := proxy.GenerateTLS(filepath.Dir(caFile), []string{"db.example"})
		must(t, err)
		r := startRelay(t, proxy.Options{Backend: s.Addr, ClientTLS: restarted})
		modes := []string{"--ssl-mode=VERIFY_CA", "--ssl-mode=VERIFY_IDENTITY"}
		if s.Kind == testserver.MariaDB {
			modes = []string{"--ssl-verify-server-cert"}
		}
		for _, mode := range modes {
			want(t, mode, commandLogin(t, s, r.addr, "tls", "ann", "x", mode, "--ssl-ca="+caFile), "ann@%")
			want(t, mode+" with another CA", commandLogin(t, s, r.addr, "tls", "ann", "x", mode, "--ssl-ca="+otherCA),
				"error 2026")
		}
		key, err := os.Stat(filepath.Join(filepath.Dir(caFile), "ca-key.pem"))
		must(t, err)
		want(t, "the key's mode", key.Mode().Perm(), 0o600)
	})
}

func TestServerIsVerified(t *testing.T) {
	s := testserver.Shared(t, testserver.MariaDB)
	own, err := proxy.LoadTLS(s.CertFile, s.KeyFile)
	must(t, err)
	_, otherCA := generatedTLS(t)
	for _, test := range []struct{ ca, name, complaint string }{
		{s.CertFile, "", ""},
		{s.CertFile, "localhost", ""},
		{s.CertFile, "db.example", "not db.example"},
		{otherCA, "", "unknown authority"},
	} {
		verified, err := proxy.VerifyBackend(test.ca, test.name)
		must(t, err)
		r := startRelay(t, proxy.Options{Backend: s.Addr, ClientTLS: own, BackendTLS: verified})
		got := loginError(t, r.addr, wire.Login{Caps: wire.CapTLS}).message
		if !strings.Contains(got, test.complaint) || test.complaint == "" && got != "" {
			t.Errorf("%+v: %q", test, got)
		}
	}
}

func TestServerWithoutTLS(t *testing.T) {
	// A proxy without a certificate stands for such a server.
	clearOnly := startRelay(t, proxy.Options{Backend: testserver.Shared(t, testserver.MariaDB).Addr})
	certificate, caFile := generatedTLS(t)
	verified, err := proxy.VerifyBackend(caFile, "")
	must(t, err)
	for _, test := range []struct {
		options proxy.Options
		code    uint16
	}{
		{proxy.Options{}, 0},
		{proxy.Options{BackendTLSMode: proxy.AlwaysTLS}, 1429},
		{proxy.Options{BackendTLS: verified}, 1429},
	} {
		test.options.Backend, test.options.ClientTLS = clearOnly.addr, certificate
		want(t, "code", loginError(t, startRelay(t, test.options).addr, wire.Login{Caps: wire.CapTLS}).code, test.code)
	}
}

func TestSocketBackendNeedsConsentForTCPClients(t *testing.T) {
	s := testserver.Shared(t, testserver.MariaDB)
	server, err := proxy.New(proxy.Options{Backend: s.Socket}, &relay{})
	must(t, err)
	l, err := proxy.Listen("127.0.0.1:0")
	must(t, err)
	if err := server.Serve(l); err == nil || !strings.Contains(err.Error(), "OS user") {
		t.Errorf("Serve: %v", err)
	}
	r := startRelay(t, proxy.Options{Backend: s.Addr})
	connect(t, r.addr, wire.Login{})
	if r.Reload(proxy.Options{Backend: s.Socket}) == nil {
		t.Error("a reload got round the check")
	}
}

func TestSocketLeftByACrashIsReplaced(t *testing.T) {
	path := socketPath(t)
	l, err := proxy.Listen(path)
	must(t, err)
	if _, err := proxy.Listen(path); err == nil {
		t.Fatal("took a socket that is in use")
	}
	l.(*net.UnixListener).SetUnlinkOnClose(false)
	must(t, l.Close())
	l, err = proxy.Listen(path)
	must(t, err)
	must(t, l.Close())
}

func TestChangeUser(t *testing.T) {
	testserver.Each(t, func(t *testing.T, s *testserver.Server) {
		first, second := s.Database(t), s.Database(t)
		s.CreateUser(t, "bob", "IDENTIFIED BY 'right'", "ALL ON "+second+".*")
		for _, back := range []string{"clear", "tls"} {
			s.Exec(t, "FLUSH PRIVILEGES")
			r := startRelayOver(t, s, "tls", back)
			c := connect(t, r.addr, wire.Login{Caps: wire.CapTLS, Database: first})
			id := c.prepare("SELECT 1").id
			c.value("BEGIN")
			want(t, "right password", c.changeUser("bob", "right", second).code, 0)
			h := r.last("After")
			want(t, "change", fmt.Sprint(h.command.State.User, ">", h.state.User, " ", h.state.Database), "root>bob "+second)
			want(t, "transaction", h.outcome.Status.InTransaction(), false)
			want(t, "old statement", c.execute(id, false).code, 1243)
			want(t, "its text", r.last("After").command.SQL, "")

			if back == "clear" { // once, since MariaDB sleeps a second
				want(t, "wrong password", c.changeUser("root", "wrong", first).code, 1045)
				h = r.last("After")
				want(t, "after the denial", fmt.Sprint(h.command.Argument, " ", h.results(), " ", h.state.User),
					"root error 1045 bob")
			}
		}
	})
}

func TestProxyHeaderGivesTheServerTheClientsAddress(t *testing.T) {
	s := testserver.Start(t, testserver.MariaDB, "--proxy-protocol-networks=127.0.0.1")
	s.Exec(t, "CREATE USER far@'127.0.0.2'")
	for header, code := range map[bool]uint16{true: 0, false: 1130} {
		r := startRelay(t, proxy.Options{Backend: s.Addr, ProxyProtocol: header})
		conn, err := (&net.Dialer{LocalAddr: &net.TCPAddr{IP: net.IPv4(127, 0, 0, 2)}}).Dial("tcp", r.addr)
		if err != nil {
			t.Skipf("loopback has only one address: %v", err)
		}
		c, reply := greet(t, conn)
		if reply.code == 0 {
			c.sendLogin(wire.Login{User: "far"})
			reply = c.finishLogin()
		}
		want(t, "code", reply.code, code)
	}
	bySocket := startRelayOn(t, socketPath(t), proxy.Options{Backend: s.Addr, ProxyProtocol: true})
	want(t, "a client with no address", connect(t, bySocket.addr, wire.Login{}).value("SELECT USER()"), "root@127.0.0.1")
}

func TestMariaDBIsKnownUnderAnyVersion(t *testing.T) {
	for _, version := range []string{"5.7.12", "10.3.1-MariaDB"} {
		s := testserver.Start(t, testserver.MariaDB, "--version="+version)
		r := startRelay(t, proxy.Options{Backend: s.Addr})
		connect(t, r.addr, wire.Login{})
		conn := r.last("Connect").conn
		want(t, "MariaDB", conn.MariaDB, true)
		want(t, "version", conn.ServerVersion, version)
		want(t, "its version is unknown", conn.VersionUnknown, true)
	}
}

// TestServerWithOnlyRSAKeyExchange has a server that offers what MySQL 5.7 does.
func TestServerWithOnlyRSAKeyExchange(t *testing.T) {
	certFile, keyFile := testserver.Issue(t, testserver.Request{RSA: true}).Write(t, t.TempDir())
	s := testserver.Start(t, testserver.MariaDB,
		"--ssl-cert="+certFile, "--ssl-key="+keyFile, "--tls-version=TLSv1.1", "--ssl-cipher=AES256-SHA:@SECLEVEL=0")
	verified, err := proxy.VerifyBackend(certFile, "")
	must(t, err)
	for _, config := range []*tls.Config{nil, verified} {
		r := startRelay(t, proxy.Options{Backend: s.Addr, BackendTLSMode: proxy.AlwaysTLS, BackendTLS: config})
		want(t, "cipher", connect(t, r.addr, wire.Login{}).value("SHOW STATUS LIKE 'Ssl_cipher'"), "Ssl_cipher|AES256-SHA")
	}
}
