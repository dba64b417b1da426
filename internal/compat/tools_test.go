package compat

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/go-mysql-org/go-mysql/mysql"

	"sqlgloss/audit"
	"sqlgloss/internal/testserver"
)

// modeFlags gives the options of a kind's client programs for a mode.
func modeFlags(client testserver.Kind, mode string) []string {
	if client == testserver.MariaDB {
		return []string{fmt.Sprint("--ssl=", mode == "tls"), fmt.Sprint("--compress=", mode == "compressed")}
	}
	if mode == "tls" {
		return []string{"--ssl-mode=REQUIRED"}
	}
	if client == testserver.MySQL57 {
		return []string{"--ssl-mode=DISABLED", fmt.Sprint("--compress=", mode == "compressed")}
	}
	algorithm := map[string]string{"clear": "uncompressed", "compressed": "zlib", "zstd": "zstd,zlib"}[mode]
	return []string{"--ssl-mode=DISABLED", "--get-server-public-key", "--compression-algorithms=" + algorithm}
}

// eachClient pairs each kind's programs with each server. Without All, only with their own.
func eachClient(t *testing.T, test func(t *testing.T, s *testserver.Server, client testserver.Kind)) {
	testserver.Each(t, func(t *testing.T, s *testserver.Server) {
		for _, client := range testserver.Kinds() {
			// MySQL 9's programs lack the plugin for MariaDB's accounts.
			if client == s.Kind || testserver.All() && (client != testserver.MySQL96 || s.Kind != testserver.MariaDB) {
				t.Run("client "+string(client), func(t *testing.T) { test(t, s, client) })
			}
		}
	})
}

func script(t *testing.T, upload string) string {
	return strings.ReplaceAll(testdata(t, "statements.sql"), "\n", ";\n") +
		"LOAD DATA LOCAL INFILE '" + os.DevNull + "' INTO TABLE notes (body);\n" +
		"LOAD DATA LOCAL INFILE '" + upload + "' INTO TABLE notes (body);\n" +
		"SELECT COUNT(*), SUM(CRC32(body)) FROM notes;\nUSE mysql;\nSELECT DATABASE();\n"
}

func TestCommandLine(t *testing.T) {
	input := script(t, uploadFile(t)) + "DELIMITER //\nSELECT 1; SELECT * FROM missing; SELECT 2//\n"
	eachClient(t, func(t *testing.T, s *testserver.Server, client testserver.Kind) {
		modes := allModes
		if client != testserver.MariaDB && s.Kind != testserver.MariaDB && s.Kind != testserver.MySQL57 {
			modes = append(modes, "zstd")
		}
		for _, mode := range modes {
			t.Run(mode, func(t *testing.T) {
				checkStatements(t, sameAsDirect(t, s, func(e endpoint) string {
					flags := append(modeFlags(client, mode), "-vv", "--table", "--column-type-info", "--show-warnings", "--force",
						"--local-infile", "shop")
					return output(program(t, client.Client(t), e.flags(flags...)...), input)
				}, "item 600", "too far", "the end", "5000 rows affected"))
			})
		}
	})
}

func TestDumpAndRestore(t *testing.T) {
	testserver.Each(t, func(t *testing.T, s *testserver.Server) {
		tool := map[bool]string{true: "mariadb-dump", false: "mysqldump"}[s.Kind == testserver.MariaDB]
		options := []string{"--single-transaction", "--routines", "--skip-comments", "shop"}
		if s.Kind != testserver.MariaDB {
			options = append(options, "--set-gtid-purged=OFF") // MySQL 9 has GTIDs on, and each run moves them
		}
		body := "REPEAT('x', 100000)"
		if testserver.All() {
			body = "REPEAT('x', 17000000)" // a row and a statement of two packets
		}
		records := sameAsDirect(t, s, func(e endpoint) string {
			s.Exec(t, "INSERT INTO shop.notes VALUES (1, "+body+")")
			flags := e.flags(
				append(modeFlags(s.Kind, "compressed"), "--max-allowed-packet=64M", "--default-character-set=utf8mb4")...)
			dump := func() string {
				return output(program(t, s.Kind.Program(t, tool), append(flags, options...)...), "")
			}
			first := dump()
			s.Exec(t, "DROP DATABASE shop; CREATE DATABASE shop")
			if complaint := output(program(t, s.Kind.Client(t), append(flags, "shop")...), first); complaint != "" {
				t.Errorf("restore: %s", complaint)
			}
			if dump() != first {
				t.Error("the restored database dumps differently")
			}
			return first
		}, "item 600", "too far", "tidy")
		if count(records, func(r audit.Record) bool {
			return strings.HasPrefix(r.SQL, "INSERT INTO `items`") && r.Rows != nil && *r.Rows == 600
		}) != 1 {
			t.Error("no record of the restored rows")
		}
	})
}

func TestMycli(t *testing.T) {
	slow(t)
	mycli, upload := testserver.Tool(t, "mycli"), uploadFile(t)
	testserver.Each(t, func(t *testing.T, s *testserver.Server) {
		// mycli stops at the first error, so one of those comes last and the rest are left out.
		failing := regexp.MustCompile(`(?m)^.*(upto|SELEC |missing|again).*\n`)
		input := failing.ReplaceAllString(script(t, upload), "") + "SELECT * FROM missing;\n"
		records := sameAsDirect(t, s, func(e endpoint) string {
			return output(program(t, mycli, "-h", e.host, "-P", e.port, "-u", user, "--local-infile", "1", "--no-warn", "shop"),
				input)
		}, "item 600", "the end", "1146")
		if count(records,
			func(r audit.Record) bool { return r.Program == "mycli" && r.ErrorCode == mysql.ER_NO_SUCH_TABLE }) != 1 {
			t.Error("no record of the last statement")
		}
	})
}

func TestSysbench(t *testing.T) {
	slow(t)
	sysbench := testserver.Tool(t, "sysbench")
	counts := regexp.MustCompile(`(?m)^\s*(read|write|other|ignored errors|reconnects):\s+\d+|FATAL.*`)
	const events, statementsEach = 50, 20
	eachMode(t, []string{"text", "prepared"}, func(t *testing.T, s *testserver.Server, mode string) {
		records := sameAsDirect(t, s, func(e endpoint) (report string) {
			for _, verb := range []string{"prepare", "run"} {
				out := output(
					program(t, sysbench, "oltp_read_write", "--mysql-host="+e.host, "--mysql-port="+e.port, "--mysql-user="+user,
						"--mysql-password="+password, "--mysql-db=shop", "--table-size=1000", "--time=0", fmt.Sprint("--events=", events),
						"--db-ps-mode="+map[string]string{"text": "disable", "prepared": "auto"}[mode], verb),
					"",
				)
				report += strings.Join(counts.FindAllString(out, -1), "\n")
			}
			return report + output(
				program(t, s.Kind.Client(t), e.flags("-e", "SELECT COUNT(*), SUM(LENGTH(c)) FROM shop.sbtest1")...),
				"",
			)
		}, " 700\n", "\n1000\t")
		if n := count(records,
			func(r audit.Record) bool { return r.Event == audit.EventQuery && r.Txn != 0 }); n != events*statementsEach {
			t.Errorf("%d records in transactions, want %d", n, events*statementsEach)
		}
	})
}

func TestControlC(t *testing.T) {
	testserver.Each(t, func(t *testing.T, s *testserver.Server) {
		const endless = "SELECT id FROM items WHERE SLEEP(1000)"
		resetShop(t, s)
		p := startProduct(t, s.Addr)
		cmd := program(t, s.Kind.Client(t), p.flags("shop", "-e", endless)...)
		must(t, cmd.Start())
		eventually(t, "the statement to run", func() bool {
			return ask(t, s, endpointOf(s.Addr),
				"SELECT info FROM information_schema.processlist WHERE state='User sleep'") == endless
		})
		must(t, cmd.Process.Signal(os.Interrupt))
		_ = cmd.Wait() // it reports the interruption
		records := p.records()
		if count(records,
			func(r audit.Record) bool { return r.SQL == endless && r.ErrorCode == mysql.ER_QUERY_INTERRUPTED }) != 1 ||
			count(records, func(r audit.Record) bool {
				return strings.HasPrefix(r.SQL, "KILL") && r.Outcome == audit.OutcomeOK
			}) != 1 {
			t.Error("the log lacks the KILL, or the statement that it ended")
		}
	})
}

// ask returns what the server's command-line client prints for a statement.
func ask(t *testing.T, s *testserver.Server, e endpoint, sql string) string {
	return strings.TrimSpace(output(program(t, s.Kind.Client(t), e.flags("-NBe", sql)...), ""))
}
