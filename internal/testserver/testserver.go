// Package testserver starts real MariaDB and MySQL servers for tests.
//
// A server listens on loopback and keeps its data in a temporary folder. Both
// go when the test process ends, however it ends; no TestMain is needed. The
// account root has no password.
//
//	SQLGLOSS_TEST_MYSQL    installation prefixes, as a list like PATH; searched
//	                       before PATH itself and /opt/mysql-VERSION
//	SQLGLOSS_TEST_REQUIRE  1 makes a missing program a failure instead of a skip
//	SQLGLOSS_TEST_ALL      1 adds MySQL 9.6 and the slow suites
//	SQLGLOSS_TEST_SERVER   one kind of server, in the place of the usual ones
//	SQLGLOSS_TEST_CHDB     a Python that has chdb, whose engine then stands in for ClickHouse
package testserver

import (
	"context"
	"database/sql"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-sql-driver/mysql"
)

// Server is a running database server.
type Server struct {
	Kind   Kind
	Addr   string // 127.0.0.1:port
	Port   string
	Socket string
	Dir    string // holds data/ and the server's log

	// The server offers TLS with this self-signed certificate for localhost and 127.0.0.1.
	CertFile, KeyFile string

	flags    []string
	daemon   *exec.Cmd
	reaper   *exec.Cmd
	lifeline io.Closer // the reaper acts when this closes
}

var (
	sharedMu  sync.Mutex
	shared    = map[Kind]*Server{}
	databases atomic.Int64
)

// Shared returns the test binary's one server of this kind, started on first use.
func Shared(t testing.TB, kind Kind) *Server {
	t.Helper()
	sharedMu.Lock()
	defer sharedMu.Unlock()
	if shared[kind] == nil {
		shared[kind] = start(t, kind, nil)
	}
	return shared[kind]
}

// Each runs a subtest on the shared server of each of Kinds.
func Each(t *testing.T, test func(*testing.T, *Server)) {
	t.Helper()
	for _, kind := range Kinds() {
		t.Run(string(kind), func(t *testing.T) { test(t, Shared(t, kind)) })
	}
}

// Start starts a server for this test alone. The flags override the defaults.
func Start(t testing.TB, kind Kind, flags ...string) *Server {
	t.Helper()
	s := start(t, kind, flags)
	t.Cleanup(func() {
		s.Kill()
		os.RemoveAll(s.Dir)
	})
	return s
}

func start(t testing.TB, kind Kind, flags []string) *Server {
	t.Helper()
	template := kind.template(t)
	//nolint:usetesting // it may outlive the test, and a socket's path must be short
	dir, err := os.MkdirTemp("", "sqlgloss-db")
	must(t, err)
	must(t, os.CopyFS(filepath.Join(dir, "data"), os.DirFS(template)))
	must(t, os.RemoveAll(filepath.Join(dir, "data", "auto.cnf"))) // each MySQL server needs a UUID of its own
	s := &Server{Kind: kind, Dir: dir, Socket: filepath.Join(dir, "s"), flags: flags}
	request := Request{Hosts: []string{"localhost", "127.0.0.1"}, RSA: kind == MySQL57} // whose yaSSL has no other
	s.CertFile, s.KeyFile = Issue(t, request).Write(t, dir)
	for attempt := 1; ; attempt++ { // another process may take the port first
		s.Addr = FreeAddr(t)
		_, s.Port, _ = net.SplitHostPort(s.Addr)
		err := s.run(t)
		if err == nil {
			return s
		}
		if attempt == 3 {
			os.RemoveAll(dir)
			t.Fatal(err)
		}
	}
}

// FreeAddr returns a loopback address on which nothing listens.
func FreeAddr(t testing.TB) string {
	t.Helper()
	l, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer l.Close()
	return l.Addr().String()
}

func (s *Server) run(t testing.TB) error {
	flags := append(s.Kind.baseFlags(filepath.Join(s.Dir, "data")),
		"--bind-address=127.0.0.1", "--port="+s.Port, "--socket="+s.Socket, "--tmpdir="+s.Dir,
		"--pid-file="+filepath.Join(s.Dir, "pid"), "--skip-log-bin",
		"--local-infile=1", "--max-allowed-packet=64M", "--max-connections=500", "--connect-timeout=300",
		"--character-set-server=utf8mb4", "--performance-schema=OFF", "--ssl-cert="+s.CertFile, "--ssl-key="+s.KeyFile)
	if !slices.ContainsFunc(s.flags, func(flag string) bool { return strings.HasPrefix(flag, "--max-connect-errors") }) {
		// Errors are counted only with names, and no later flag can undo this one.
		flags = append(flags, "--skip-name-resolve")
	}
	if s.Kind != MariaDB && s.Kind != MySQL57 { // these load no X plugin
		flags = append(flags, "--mysqlx=OFF")
	}
	if s.Kind == MySQL57 { // conda-forge's build does not find its messages, and a binary log needs an id
		flags = append(flags, "--lc-messages-dir="+filepath.Join(s.Kind.prefix(), "share", "mysql"), "--server-id=1")
	}
	if s.Kind == MySQL84 {
		flags = append(flags, "--mysql-native-password=ON")
	}
	logPath := filepath.Join(s.Dir, "log")
	log, err := os.Create(logPath)
	must(t, err)
	defer log.Close()
	// The daemon holds one end of a pipe, so that its death shows without a goroutine in Wait.
	alive, held, err := os.Pipe()
	must(t, err)
	defer alive.Close()
	s.daemon = exec.Command(s.Kind.Program(t, s.Kind.daemon()), append(flags, s.flags...)...)
	s.daemon.Stdout = log
	s.daemon.Stderr = log
	s.daemon.ExtraFiles = []*os.File{held}
	must(t, s.daemon.Start())
	held.Close()

	s.reaper = exec.Command("sh", "-c", `trap "" INT TERM HUP; read _; kill -9 "$0"; sleep 1; rm -rf "$1"`,
		strconv.Itoa(s.daemon.Process.Pid), s.Dir)
	s.lifeline, err = s.reaper.StdinPipe()
	must(t, err)
	must(t, s.reaper.Start())

	for deadline := time.Now().Add(3 * time.Minute); time.Now().Before(deadline); {
		if s.exec("DO 1") == nil {
			return s.exec("CREATE USER IF NOT EXISTS root@'127.0.0.1'", "GRANT ALL ON *.* TO root@'127.0.0.1' WITH GRANT OPTION")
		}
		must(t, alive.SetReadDeadline(time.Now().Add(50*time.Millisecond)))
		if _, err := alive.Read(make([]byte, 1)); !os.IsTimeout(err) {
			break
		}
	}
	s.Kill()
	text, _ := os.ReadFile(logPath)
	return fmt.Errorf("%s did not start:\n%s", s.Kind, text)
}

// Kill ends the server as a crash would. Its data stays for Restart.
func (s *Server) Kill() {
	if s.daemon == nil {
		return
	}
	for _, cmd := range []*exec.Cmd{s.reaper, s.daemon} {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	}
	s.daemon = nil
}

// Restart kills the server if it runs, and starts it again at the same address.
func (s *Server) Restart(t testing.TB) {
	t.Helper()
	s.Kill()
	must(t, s.run(t))
}

// DSN returns root's go-sql-driver DSN for a database, which may be empty.
func (s *Server) DSN(database string) string {
	return fmt.Sprintf("root@tcp(%s)/%s", s.Addr, database)
}

// Exec runs statements as root on one new connection. Each may hold several.
func (s *Server) Exec(t testing.TB, statements ...string) {
	t.Helper()
	must(t, s.exec(statements...))
}

func (s *Server) exec(statements ...string) error {
	config := mysql.NewConfig()
	config.User = "root"
	config.Net = "unix"
	config.Addr = s.Socket
	config.MultiStatements = true
	connector, err := mysql.NewConnector(config)
	if err != nil {
		return err
	}
	db := sql.OpenDB(connector)
	defer db.Close()
	conn, err := db.Conn(context.Background())
	if err != nil {
		return err
	}
	defer conn.Close()
	for _, statement := range statements {
		if _, err := conn.ExecContext(context.Background(), statement); err != nil {
			return fmt.Errorf("%.200s: %w", statement, err)
		}
	}
	return nil
}

// Database creates a database with a new name, runs the statements in it, and
// returns the name. It is not dropped: the whole server goes at the end.
func (s *Server) Database(t testing.TB, statements ...string) string {
	t.Helper()
	name := fmt.Sprintf("test%d", databases.Add(1))
	s.Exec(t, append([]string{"CREATE DATABASE " + name, "USE " + name}, statements...)...)
	return name
}

// CreateUser makes an account for TCP and socket clients alike, and gives it
// the grants. For example: CreateUser(t, "ann", "IDENTIFIED BY 'x'", "SELECT ON shop.*").
func (s *Server) CreateUser(t testing.TB, name, options string, grants ...string) {
	t.Helper()
	account := "'" + strings.ReplaceAll(name, "'", "''") + "'@'%'"
	statements := []string{"DROP USER IF EXISTS " + account, "CREATE USER " + account + " " + options}
	for _, grant := range grants {
		statements = append(statements, "GRANT "+grant+" TO "+account)
	}
	s.Exec(t, statements...)
}
