package compat

import (
	"cmp"
	"database/sql"
	"fmt"
	"io"
	"log"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-sql-driver/mysql"

	"sqlgloss/audit"
	"sqlgloss/config"
	"sqlgloss/internal/testserver"
)

var allModes = []string{"clear", "tls", "compressed"}

// eachMode runs a subtest for each server and each way to wrap the connection.
func eachMode(t *testing.T, modes []string, test func(t *testing.T, s *testserver.Server, mode string)) {
	testserver.Each(t, func(t *testing.T, s *testserver.Server) {
		for _, mode := range modes {
			if mode == "tls" && s.Kind == testserver.MySQL57 {
				continue // today's drivers refuse its TLS, so there is no direct run to compare with
			}
			t.Run(mode, func(t *testing.T) { test(t, s, mode) })
		}
	})
}

const uploadRows = 5000

// uploadFile is more than 256 packets for a client that sends 4 KiB at a time.
func uploadFile(t *testing.T) string {
	var text strings.Builder
	for i := range uploadRows {
		fmt.Fprintf(&text, "%0250d\n", i)
	}
	path := filepath.Join(t.TempDir(), "upload")
	must(t, os.WriteFile(path, []byte(text.String()), 0o600))
	return path
}

// checkStatements holds the log against statements.sql.
func checkStatements(t *testing.T, records []audit.Record) {
	t.Helper()
	for line := range strings.Lines(testdata(t, "statements.sql")) {
		text, _, _ := strings.Cut(strings.TrimSpace(line), " /*") // some clients strip comments
		if count(records, func(r audit.Record) bool {
			return r.Event == audit.EventQuery && strings.HasPrefix(r.SQL, text) && r.DB == "shop"
		}) == 0 {
			t.Errorf("no record of %s", text)
		}
	}
	for start, rows := range map[string]uint64{"SELECT * FROM items": 600, "LOAD DATA": uploadRows} {
		if count(records,
			func(r audit.Record) bool { return strings.HasPrefix(r.SQL, start) && r.Rows != nil && *r.Rows == rows }) == 0 {
			t.Errorf("no record of %s with %d rows", start, rows)
		}
	}
}

// testScript runs a client from testdata, which takes a host, a port, a mode and a file to upload.
func testScript(t *testing.T, modes []string, path string, args ...string) {
	upload := uploadFile(t)
	eachMode(t, modes, func(t *testing.T, s *testserver.Server, mode string) {
		checkStatements(t, sameAsDirect(t, s, func(e endpoint) string {
			return output(program(t, path, append(args, e.host, e.port, mode, upload)...), testdata(t, "statements.sql"))
		}, "item 600", "too far", "the end", "finished"))
	})
}

func TestPyMySQL(t *testing.T) {
	for _, python := range []string{"python3", "/usr/bin/python3"} {
		if program(t, python, "-c", "import pymysql, cryptography").Run() == nil {
			testScript(t, []string{"clear", "tls"}, python, "testdata/client.py")
			return
		}
	}
	testserver.Skip(t, "PyMySQL with cryptography is not installed")
}

func TestMySQL2(t *testing.T) {
	slow(t)
	node := testserver.Tool(t, "node")
	if program(t, node, "-e", "require('mysql2')").Run() != nil {
		testserver.Skip(t, "mysql2 is not under NODE_PATH")
	}
	testScript(t, allModes, node, "testdata/client.js")
}

// javaProgram compiles a class in testdata, and gives the arguments with which java runs it.
func javaProgram(t *testing.T, class string) []string {
	jar, classes := cmp.Or(os.Getenv("CLASSPATH"), "/usr/share/java/mariadb-java-client.jar"), t.TempDir()
	if _, err := os.Stat(jar); err != nil {
		testserver.Skip(t, "the MariaDB JDBC driver is not at %s", jar)
	}
	compile := program(t, testserver.Tool(t, "javac"), "-cp", jar, "-d", classes, "testdata/"+class+".java")
	if out := output(compile, ""); out != "" {
		t.Fatal(out)
	}
	return []string{"-XX:TieredStopAtLevel=1", "-cp", jar + string(filepath.ListSeparator) + classes, class}
}

func TestJDBC(t *testing.T) {
	slow(t)
	testScript(t, allModes, testserver.Tool(t, "java"), javaProgram(t, "Client")...)
}

// This driver sends a prepare and its execute together, and lets MariaDB leave out the columns' definitions.
func TestJDBCAsks(t *testing.T) {
	slow(t)
	java := javaProgram(t, "Asker")
	testserver.Each(t, func(t *testing.T, s *testserver.Server) {
		resetShop(t, s)
		p := startProduct(t, s.Addr, func(cfg *config.Config) { cfg.Ask.MinConfidence = 0 })
		for _, options := range []string{"", "useServerPrepStmts=true", "useServerPrepStmts=true&useCompression=true"} {
			args := slices.Concat(java, []string{p.host, p.port, options})
			got := output(program(t, testserver.Tool(t, "java"), args...), "")
			if !strings.HasPrefix(got, "BIGINT 600\nBIGINT 10\nsqlgloss: The whole question: number of items") {
				t.Errorf("with %q: %s", options, got)
			}
		}
	})
}

func TestGoSQLDriver(t *testing.T) {
	upload := uploadFile(t)
	eachMode(t, allModes, func(t *testing.T, s *testserver.Server, mode string) {
		records := sameAsDirect(t, s, func(e endpoint) string { return goWork(t, s, e, mode, upload) }, "item 600", "too far",
			"the end", "17825792")
		checkStatements(t, records)
		if count(records, func(r audit.Record) bool {
			return r.Event == audit.EventQuery && len(r.Params) == 1 && r.Params[0].Bytes == 17<<20
		}) != 1 {
			t.Error("no record says that the 17 MB value was cut")
		}
	})
}

func goWork(t *testing.T, s *testserver.Server, e endpoint, mode, upload string) string {
	config, err := mysql.ParseDSN(
		fmt.Sprintf("%s:%s@tcp(%s)/shop?multiStatements=true&allowAllFiles=true&%s", user, password, e.addr(),
			map[string]string{"clear": "tls=false", "tls": "tls=skip-verify", "compressed": "compress=true"}[mode]),
	)
	must(t, err)
	var out strings.Builder
	config.Logger = log.New(&out, "", 0)
	if e.port == s.Port {
		config.Logger = &mysql.NopLogger{} // the servers' own compression draws warnings, and ours must not
	}
	connector, err := mysql.NewConnector(config)
	must(t, err)
	db := sql.OpenDB(connector)
	defer db.Close()
	db.SetMaxOpenConns(1)
	show := func(rows *sql.Rows, err error) {
		if err == nil {
			err = printRows(&out, rows)
		}
		if _, fromServer := err.(*mysql.MySQLError); !fromServer { //nolint:errorlint // never wrapped
			must(t, err)
		}
		fmt.Fprintln(&out, "end:", err)
	}
	for line := range strings.Lines(testdata(t, "statements.sql")) {
		show(db.Query(strings.TrimSpace(line)))
		statement, err := db.Prepare(strings.TrimSpace(line))
		if fmt.Fprintln(&out, "prepare:", err); err == nil {
			show(statement.Query())
			must(t, statement.Close())
		}
	}
	show(
		db.Query("SELECT ?, ?, ?, ?, ?", nil, -1, uint64(math.MaxUint64), []byte{0, 0xff},
			time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC)),
	)
	show(db.Query("SELECT LENGTH(?)", strings.Repeat("x", 17<<20)))
	show(db.Query("SELECT 1; SELECT * FROM missing; SELECT 2"))
	show(db.Query("LOAD DATA LOCAL INFILE '" + upload + "' INTO TABLE notes (body)"))
	show(db.Query("SELECT COUNT(*), SUM(CRC32(body)) FROM notes"))
	return out.String()
}

func printRows(out io.Writer, rows *sql.Rows) error {
	defer rows.Close()
	for more := true; more; more = rows.NextResultSet() {
		columns, _ := rows.ColumnTypes() // an error comes again from Err
		cells := make([]any, len(columns))
		for i, column := range columns {
			cells[i] = new(sql.NullString)
			nullable, _ := column.Nullable()
			precision, scale, _ := column.DecimalSize()
			fmt.Fprintln(out, column.Name(), column.DatabaseTypeName(), nullable, precision, scale)
		}
		for rows.Next() {
			if err := rows.Scan(cells...); err != nil {
				return err
			}
			fmt.Fprintln(out, cells...)
		}
	}
	return rows.Err()
}
