package emulated

import (
	"bufio"
	"database/sql"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	_ "github.com/go-sql-driver/mysql"

	"sqlgloss/audit"
	"sqlgloss/internal/testserver"
)

const shop = `
CREATE TABLE customers (id INT PRIMARY KEY, name VARCHAR(40), city VARCHAR(40));
INSERT INTO customers VALUES (1, 'Ann', 'Oslo'), (2, 'Bo', 'Oslo'), (3, 'Cy', 'Lima')`

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func sqlgloss(t *testing.T, args ...string) *exec.Cmd {
	program := os.Getenv("SQLGLOSS_TEST_ARM64")
	if program == "" {
		t.Skip("SQLGLOSS_TEST_ARM64 names no program; make test-arm64 builds one")
	}
	return exec.CommandContext(t.Context(), testserver.Tool(t, "qemu-aarch64"), append([]string{program}, args...)...)
}

func wantOutput(t *testing.T, want string, args ...string) {
	t.Helper()
	output, err := sqlgloss(t, args...).CombinedOutput()
	if err != nil || !strings.Contains(string(output), want) {
		t.Fatalf("%v: got %s, %v, want %q", args, output, err, want)
	}
}

// serve gives the proxy's address, and a function that stops it in good order.
func serve(t *testing.T, backend, dir string) (addr string, stop func()) {
	process := sqlgloss(t, "serve", "--listen=127.0.0.1:0", "--backend", backend, "--audit-dir", dir)
	stderr, err := process.StderrPipe()
	must(t, err)
	must(t, process.Start())
	messages := bufio.NewScanner(stderr)
	for messages.Scan() {
		t.Log(messages.Text())
		if _, rest, ok := strings.Cut(messages.Text(), "listening on "); ok {
			return strings.Fields(rest)[0], func() {
				must(t, process.Process.Signal(syscall.SIGTERM))
				last, _ := io.ReadAll(stderr)
				t.Logf("%s", last)
				must(t, process.Wait())
			}
		}
	}
	t.Fatalf("the proxy did not start: %v", process.Wait())
	return "", nil
}

func column(t *testing.T, db *sql.DB, query string) (values []string) {
	t.Helper()
	rows, err := db.QueryContext(t.Context(), query)
	must(t, err)
	defer rows.Close()
	for rows.Next() {
		var value string
		must(t, rows.Scan(&value))
		values = append(values, value)
	}
	must(t, rows.Err())
	slices.Sort(values)
	return values
}

func wordedByModel(t *testing.T, dir, statement string) (explanation string) {
	for r, err := range audit.Records(dir) {
		must(t, err)
		if r.SQL == statement && r.ExplainedBy == "graph2seq" {
			return r.Explanation
		}
	}
	return ""
}

func TestTheProxyExplainsAnswersAndSeals(t *testing.T) {
	wantOutput(t, "linux/arm64", "version")
	server := testserver.Shared(t, testserver.MariaDB)
	dir := t.TempDir()
	addr, stop := serve(t, server.Addr, dir)
	db, err := sql.Open("mysql", "root@tcp("+addr+")/"+server.Database(t, shop))
	must(t, err)
	defer db.Close()

	// Where the model is slow, the rules word a shape until it has caught up.
	const statement = "SELECT name FROM customers WHERE city = 'Lima'"
	explanation := ""
	for deadline := time.Now().Add(2 * time.Minute); explanation == "" && time.Now().Before(deadline); {
		if got := column(t, db, statement); !slices.Equal(got, []string{"Cy"}) {
			t.Fatalf("the statement gave %q", got)
		}
		time.Sleep(500 * time.Millisecond)
		explanation = wordedByModel(t, dir, statement)
	}
	if !strings.Contains(explanation, "customers") || !strings.Contains(explanation, "Lima") {
		t.Errorf("the model's explanation is %q", explanation)
	}

	if got := column(t, db, "ASK 'names of the customers in Oslo'"); !slices.Equal(got, []string{"Ann", "Bo"}) {
		t.Errorf("the question gave %q", got)
	}
	must(t, db.Close())
	stop()
	wantOutput(t, "is intact", "audit", "verify", "--audit-dir", dir)
	_, err = audit.Verifier{}.Folder(dir) // and so it is on this processor
	must(t, err)
}
