package testserver

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

// Kind names a server and the client programs that come with it.
type Kind string

// The kinds of server.
const (
	MariaDB Kind = "mariadb"
	MySQL57 Kind = "mysql-5.7"
	MySQL84 Kind = "mysql-8.4"
	MySQL96 Kind = "mysql-9.6"
)

// All reports whether SQLGLOSS_TEST_ALL=1 asks for the slow and the optional suites.
func All() bool { return os.Getenv("SQLGLOSS_TEST_ALL") == "1" }

// Kinds lists the servers that tests should cover: MySQL 9.6 only under All.
// SQLGLOSS_TEST_SERVER names one in their place, which is how MySQL 5.7 gets the suites that suit it.
func Kinds() []Kind {
	if only := os.Getenv("SQLGLOSS_TEST_SERVER"); only != "" {
		return []Kind{Kind(only)}
	}
	if All() {
		return []Kind{MariaDB, MySQL84, MySQL96}
	}
	return []Kind{MariaDB, MySQL84}
}

// Skip skips a test for want of a program, or fails it under SQLGLOSS_TEST_REQUIRE=1.
func Skip(t testing.TB, format string, args ...any) {
	t.Helper()
	reason := fmt.Sprintf(format, args...)
	if os.Getenv("SQLGLOSS_TEST_REQUIRE") == "1" {
		t.Fatalf("%s, and SQLGLOSS_TEST_REQUIRE=1", reason)
	}
	t.Skip(reason)
}

var homes sync.Map

// Tool returns the path of a program on PATH, or skips the test.
func Tool(t testing.TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		Skip(t, "%s is not installed", name)
	}
	return path
}

// Program returns the path of one of the kind's programs, such as "mysqldump"
// or "mariadb-dump", or skips the test.
func (k Kind) Program(t testing.TB, name string) string {
	t.Helper()
	prefix := k.prefix()
	if prefix == "" {
		Skip(t, "%s is not installed (searched SQLGLOSS_TEST_MYSQL, PATH and /opt/%[1]s)", k)
	}
	path := findUnder(prefix, name)
	if path == "" {
		Skip(t, "%s has no %s under %s", k, name, prefix)
	}
	return path
}

// Client returns the path of the kind's command-line client, or skips the test.
func (k Kind) Client(t testing.TB) string {
	t.Helper()
	if k == MariaDB {
		return k.Program(t, "mariadb")
	}
	return k.Program(t, "mysql")
}

func (k Kind) daemon() string {
	if k == MariaDB {
		return "mariadbd"
	}
	return "mysqld"
}

// prefix finds the installation whose server has this kind's version.
func (k Kind) prefix() string {
	if prefix, ok := homes.Load(k); ok {
		return prefix.(string)
	}
	prefixes := filepath.SplitList(os.Getenv("SQLGLOSS_TEST_MYSQL"))
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		prefixes = append(prefixes, filepath.Dir(dir))
	}
	found := ""
	for _, prefix := range append(prefixes, "/usr", "/opt/"+string(k)) {
		if path := findUnder(prefix, k.daemon()); path != "" && k.matches(path) {
			found = prefix
			break
		}
	}
	homes.Store(k, found)
	return found
}

func (k Kind) matches(daemon string) bool {
	if k == MariaDB {
		return true
	}
	out, _ := exec.Command(daemon, "--version").Output()
	return strings.Contains(string(out), "Ver "+strings.TrimPrefix(string(k), "mysql-")+".")
}

func findUnder(prefix, name string) string {
	for _, dir := range []string{"bin", "sbin", "scripts"} {
		if path, err := exec.LookPath(filepath.Join(prefix, dir, name)); err == nil {
			return path
		}
	}
	return ""
}
