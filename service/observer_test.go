package service

import (
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/cookiejar"
	"slices"
	"strings"
	"testing"
	"time"

	"sqlgloss/audit"
	"sqlgloss/config"
	"sqlgloss/internal/testserver"
	"sqlgloss/observer/rows"
	"sqlgloss/review"
	"sqlgloss/sqlgraph/sqltext"
)

var observedSchema = []string{
	"CREATE TABLE orders (id INT PRIMARY KEY, note VARCHAR(40))",
	"CREATE TABLE history (id INT)",
	"CREATE TABLE notes (id INT) ENGINE=MyISAM",
	"CREATE VIEW open_orders AS SELECT * FROM orders",
	"CREATE TRIGGER keep BEFORE DELETE ON orders FOR EACH ROW INSERT INTO history VALUES (OLD.id)",
	"CREATE PROCEDURE place(n INT) INSERT INTO orders VALUES (n, 'placed')",
	"CREATE FUNCTION noted(n INT) RETURNS INT DETERMINISTIC BEGIN INSERT INTO history VALUES (n); RETURN n; END",
}

// One server of each kind serves all of these in turn, since one with a binary log takes long to start.
func TestObserver(t *testing.T) {
	for _, kind := range testserver.Kinds() {
		t.Run(string(kind), func(t *testing.T) {
			t.Parallel()
			server := startLogging(t, kind)
			if kind == testserver.MySQL57 {
				time.Sleep(3 * time.Second) // its log has whole seconds, so a change just after its start is uncertain
			}
			for _, test := range []struct {
				name string
				run  func(*testing.T, *testserver.Server)
			}{
				{"changes cite their records", testChangesCiteTheirRecords},
				{"bypasses", testBypasses},
				{"several commits", testSeveralCommits},
				{"left out", testLeftOut},
				{"expected", testExpected},
				{"unknown outcomes", testUnknownOutcomes},
				{"rows", testRows},
				{"gaps", testGaps},
				{"privileges", testPrivileges},
				{"other settings", testOtherServerSettings},
			} {
				t.Run(test.name, func(t *testing.T) { test.run(t, server) })
			}
		})
	}
}

// story tells each change in a line: the SQL that it cites, and its rows.
func story(t *testing.T, dir, db string) (lines []string) {
	t.Helper()
	sql := map[uint64]string{}
	for _, e := range search(t, dir, review.Filter{}) {
		sql[e.Seq] = e.SQL
		if e.Event != audit.EventChange && e.Event != audit.EventBypass {
			continue
		}
		parts := []string{string(e.Event)}
		for _, seq := range e.change.Records {
			parts = append(parts, sql[seq])
		}
		for _, table := range e.change.Tables {
			name := strings.TrimPrefix(table.Table, db+".")
			parts = append(parts, fmt.Sprintf("%s +%d ~%d -%d", name, table.Inserted, table.Updated, table.Deleted))
		}
		for _, mark := range []string{string(e.change.Gap), e.change.Expected, e.change.XA} {
			if mark != "" {
				parts = append(parts, mark)
			}
		}
		lines = append(lines, strings.Join(parts, " | "))
	}
	return lines
}

func wantStory(t *testing.T, dir, db string, want ...string) {
	t.Helper()
	if got := story(t, dir, db); !slices.Equal(got, want) {
		t.Errorf("got\n%s\nwant\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

func testChangesCiteTheirRecords(t *testing.T, server *testserver.Server) {
	db := server.Database(t, observedSchema...)
	cfg := observedConfig(t, server)
	s := start(t, cfg)
	since := time.Now()
	c := connect(t, s.Addr(), db)
	runAll(t, c,
		"INSERT INTO orders VALUES (1, 'a'), (2, 'b'), (3, 'c')",
		"UPDATE orders SET note = note",
		"DELETE FROM open_orders WHERE id < 3",
		"BEGIN", "UPDATE orders SET note = 'x'", "SELECT 1", "CALL place(4)", "COMMIT",
		"BEGIN", "DELETE FROM orders", "ROLLBACK",
		"INSERT INTO notes VALUES (1); CALL place(5); CALL place(6)",
		"SELECT noted(7)", "DO 1",
		"BEGIN", "INSERT INTO history VALUES (8)", "CREATE TABLE later (id INT)",
		"XA START 'x'", "INSERT INTO history VALUES (9)", "XA END 'x'", "XA PREPARE 'x'", "XA COMMIT 'x'",
		"SET session_track_system_variables = 'autocommit'", "INSERT INTO history VALUES (10)",
	)
	_, err := c.Execute("INSERT INTO history VALUES (?)", 11)
	must(t, err)
	s.catchUp(t)
	until := time.Now()
	s.stop(t)

	wantStory(t, cfg.Audit.Dir, db,
		"change | INSERT INTO orders VALUES (1, 'a'), (2, 'b'), (3, 'c') | orders +3 ~0 -0",
		"change | DELETE FROM open_orders WHERE id < 3 | history +2 ~0 -0 | orders +0 ~0 -2",
		"change | UPDATE orders SET note = 'x' | CALL place(4) | COMMIT | orders +1 ~1 -0",
		"change | INSERT INTO notes VALUES (1) | notes +1 ~0 -0",
		"change | CALL place(5) | orders +1 ~0 -0",
		"change | CALL place(6) | orders +1 ~0 -0",
		"change | SELECT noted(7) | history +1 ~0 -0",
		"change | INSERT INTO history VALUES (8) | CREATE TABLE later (id INT) | history +1 ~0 -0",
		"change | CREATE TABLE later (id INT)",
		"change | INSERT INTO history VALUES (9) | XA PREPARE 'x' | history +1 ~0 -0 | prepared",
		"change | XA COMMIT 'x' | committed",
		"change | INSERT INTO history VALUES (10) | history +1 ~0 -0",
		"change | INSERT INTO history VALUES (?) | history +1 ~0 -0",
	)
	want := audit.MatchedByGTID
	if server.Kind == testserver.MySQL84 || server.Kind == testserver.MySQL57 { // which have none unless told to
		want = audit.MatchedByID
	}
	all := events(t, cfg.Audit.Dir, "change")
	for _, e := range []found{all[0], all[len(all)-1]} {
		if e.change.MatchedBy != want || e.User != "root" || e.Session == 0 {
			t.Errorf("want a match by %s, with its session: %v", want, e)
		}
	}
	if direct := events(t, cfg.Audit.Dir, "direct_session"); direct != nil {
		t.Errorf("sessions of the proxy or the observer pass for direct: %v", direct)
	}
	const allClear = "Every change that the server committed in this period is accounted for"
	if changes, page := reportOn(t, cfg, since, until); !changes.Accounted || !strings.Contains(page, allClear) {
		t.Errorf("no all-clear: %+v", changes)
	}
	for _, period := range [][2]time.Time{{since.Add(-time.Hour), until}, {since, until.Add(time.Hour)}} {
		if changes, page := reportOn(t, cfg, period[0], period[1]); changes.Accounted || strings.Contains(page, allClear) {
			t.Errorf("an all-clear for a time that was not read: %+v", changes)
		}
	}
	if folderHolds(t, cfg.Audit.Dir, observerPassword) {
		t.Error("the password is in the audit folder")
	}
}

func testBypasses(t *testing.T, server *testserver.Server) {
	db := server.Database(t, observedSchema...)
	cfg := observedConfig(t, server)
	s := start(t, cfg)
	since := time.Now()
	proxied, direct := connect(t, s.Addr(), db), connect(t, server.Addr, db)
	runAll(t, proxied, "INSERT INTO orders VALUES (1, 'a')")
	runAll(t, direct, "INSERT INTO orders VALUES (2, 'canary')", "DELETE FROM orders WHERE id = 1")
	runAll(t, proxied, "DELETE FROM orders WHERE id = 1") // the same text, and no row
	runAll(t, direct, "CREATE USER "+db+" IDENTIFIED BY 'canary'", "CREATE VIEW unseen AS SELECT * FROM history")
	s.catchUp(t)
	eventually(t, "the catalog knows the view", func() bool {
		for _, o := range s.gateway.Catalog().Snapshot().Objects() {
			if o.Name.Database == db && o.Name.Name == "unseen" {
				return true
			}
		}
		return false
	})
	s.stop(t)
	runAll(t, direct, "UPDATE orders SET note = 'while it was down'")
	until := time.Now()
	start(t, cfg).stop(t)

	wantStory(t, cfg.Audit.Dir, db,
		"change | INSERT INTO orders VALUES (1, 'a') | orders +1 ~0 -0",
		"bypass | orders +1 ~0 -0",
		"bypass | history +1 ~0 -0 | orders +0 ~0 -1",
		"bypass",
		"bypass",
		"bypass | orders +0 ~1 -0",
	)
	sessions := events(t, cfg.Audit.Dir, "direct_session")
	if len(sessions) == 0 || slices.ContainsFunc(sessions, func(e found) bool {
		return e.Conn != uint64(direct.GetConnectionID()) || e.User != "root"
	}) {
		t.Errorf("want only the direct session: %v", sessions)
	}
	writes := search(t, cfg.Audit.Dir, review.Filter{Tables: []string{"orders"}, Writes: true, Events: []string{"bypass"}})
	if len(writes) != 3 || *writes[0].Rows != 1 || writes[0].Effect != review.Committed {
		t.Errorf("a search for writes finds %v", writes)
	}
	// The last was recorded only after the period.
	if changes, _ := reportOn(t, cfg, since, until); changes.Accounted || changes.Bypasses != 5 || len(changes.Gaps) > 0 {
		t.Errorf("want 5 bypasses and no gap: %+v", changes)
	}
	if folderHolds(t, cfg.Audit.Dir, "canary") {
		t.Error("a row's value or a password is in the audit folder")
	}
}

func testSeveralCommits(t *testing.T, server *testserver.Server) {
	db := server.Database(t, slices.Concat(observedSchema, []string{`CREATE PROCEDURE busy(n INT) BEGIN
		INSERT INTO orders VALUES (n, 'it''s'); INSERT /* plain */ INTO orders VALUES (-2, "b"), (3, NULL);
		DELETE FROM open_orders WHERE id = 3; SET @n = noted(n); UPDATE orders SET note = 'c'; END`})...)
	cfg := observedConfig(t, server)
	s := start(t, cfg)
	runAll(t, connect(t, s.Addr(), db), "CALL busy(1)")
	s.stop(t)
	lines := story(t, cfg.Audit.Dir, db)
	for i, line := range lines {
		isUncertain := server.Kind == testserver.MariaDB && i < len(lines)-1
		if !strings.HasPrefix(line, "change | CALL busy(1) | ") || strings.HasSuffix(line, "uncertain") != isUncertain {
			t.Errorf("change %d is %s", i, line)
		}
	}
	if len(lines) != 5 {
		t.Errorf("want 5 changes: %q", lines)
	}

	// This commits its first row and then fails, and an error names no GTID.
	cfg = observedConfig(t, server)
	s = start(t, cfg)
	c := connect(t, s.Addr(), db)
	if run(c, "CALL busy(7)") == nil {
		t.Fatal("the second call does not fail")
	}
	runAll(t, c, "DO 1")
	s.stop(t)
	if lines := story(t, cfg.Audit.Dir, db); len(lines) != 1 || !strings.HasPrefix(lines[0], "change | CALL busy(7) | ") {
		t.Errorf("got %q", lines)
	}
}

func testLeftOut(t *testing.T, server *testserver.Server) {
	db := server.Database(t, observedSchema...)
	cfg := observedConfig(t, server)
	cfg.Listen = []string{testserver.FreeAddr(t)}
	cfg.Audit.Exclude = []config.Rule{{Accounts: []string{"root"}}}
	s := start(t, cfg)
	runAll(t, connect(t, s.Addr(), db),
		"INSERT INTO orders VALUES (1, 'a')", "BEGIN", "CALL place(2)", "DO SLEEP(1.3)", "COMMIT")
	s.stop(t)
	server.Exec(t, "INSERT INTO "+db+".history VALUES (1)")
	start(t, cfg).stop(t)
	want := []string{"change | orders +1 ~0 -0", "change | orders +1 ~0 -0", "bypass | history +1 ~0 -0"}
	wantStory(t, cfg.Audit.Dir, db, want...)

	// A kill takes with it all that was known of these.
	killed := startChild(t, cfg)
	c := connect(t, cfg.Listen[0], db)
	for i := range 20 {
		runAll(t, c, fmt.Sprintf("CALL place(%d)", 10+i))
	}
	killed.kill()
	start(t, cfg).stop(t)
	got := story(t, cfg.Audit.Dir, db)[len(want):]
	if len(got) != 20 || slices.ContainsFunc(got, func(line string) bool { return !strings.HasPrefix(line, "change") }) {
		t.Errorf("want 20 changes and no bypass: %q", got)
	}
}

func testExpected(t *testing.T, server *testserver.Server) {
	db := server.Database(t, slices.Concat(observedSchema, []string{
		"CREATE TABLE heartbeat (id INT)",
		"CREATE EVENT sweep ON SCHEDULE EVERY 1 SECOND DISABLE DO DELETE FROM open_orders",
		"INSERT INTO orders VALUES (1, 'a')",
	})...)
	server.CreateUser(t, "batch", "", "ALL ON "+db+".*")
	cfg := observedConfig(t, server)
	cfg.Observer.ExpectedTables = []string{"heart*"}
	cfg.Observer.ExpectedAccounts = []string{"event_scheduler", "batch"}
	s := start(t, cfg)
	proxied := connect(t, s.Addr(), db)
	runAll(t, proxied, "SET GLOBAL event_scheduler = ON", "ALTER EVENT sweep ENABLE")
	defer server.Exec(t, "SET GLOBAL event_scheduler = OFF")
	eventually(t, "the event has run", func() bool { return value(t, proxied, "SELECT COUNT(*) FROM orders") == "0" })
	server.Exec(t, "USE "+db, "INSERT INTO heartbeat VALUES (1)", "INSERT INTO notes VALUES (1)")
	s.catchUp(t)
	batch, err := dial(server.Addr, "batch", "", db)
	must(t, err)
	defer batch.Close()
	runAll(t, batch, "INSERT INTO notes VALUES (2)")
	s.stop(t)
	wantStory(t, cfg.Audit.Dir, db,
		"change | ALTER EVENT sweep ENABLE",
		"change | history +1 ~0 -0 | orders +0 ~0 -1 | observer.expected_accounts",
		"change | heartbeat +1 ~0 -0 | observer.expected_tables",
		"bypass | notes +1 ~0 -0",
		"change | notes +1 ~0 -0 | observer.expected_accounts",
	)
}

func testUnknownOutcomes(t *testing.T, server *testserver.Server) {
	db := server.Database(t, slices.Concat(observedSchema, []string{"INSERT INTO orders VALUES (1, 'a'), (2, 'b')"})...)
	cfg := observedConfig(t, server)
	cfg.Listen = []string{testserver.FreeAddr(t)}
	killed := startChild(t, cfg)
	blocker := connect(t, server.Addr, db)
	runAll(t, blocker, "BEGIN", "SELECT * FROM orders WHERE id = 1 FOR UPDATE")

	// The first waits for the lock, and commits when the proxy is gone. The second never commits.
	waiting, open := connect(t, cfg.Listen[0], db), connect(t, cfg.Listen[0], db)
	runAll(t, open, "BEGIN", "UPDATE orders SET note = 'never' WHERE id = 2")
	ended := make(chan error)
	go func() { ended <- run(waiting, "UPDATE orders SET note = 'late' WHERE id = 1") }()
	eventually(t, "the update runs", func() bool {
		return value(t, blocker, "SELECT COUNT(*) FROM information_schema.PROCESSLIST WHERE INFO LIKE 'UP%late%'") == "1"
	})
	killed.kill()
	if <-ended == nil {
		t.Fatal("the update ended before the kill")
	}
	runAll(t, blocker, "COMMIT")
	eventually(t, "the update has committed", func() bool {
		return value(t, blocker, "SELECT note FROM orders WHERE id = 1") == "late"
	})
	start(t, cfg).stop(t)

	wantStory(t, cfg.Audit.Dir, db, "change | UPDATE orders SET note = 'late' WHERE id = 1 | orders +0 ~1 -0")
	effects := map[string]review.Effect{}
	for _, e := range search(t, cfg.Audit.Dir, review.Filter{Writes: true}) {
		effects[strings.Split(e.SQL, "'")[1]] = e.Effect
	}
	want := map[string]review.Effect{"late": review.Committed, "never": review.EffectUnknown}
	if !maps.Equal(effects, want) {
		t.Errorf("got %v, want %v", effects, want)
	}
}

func readRows(t *testing.T, s *running, sql string, m sqltext.Masking) *rows.Change {
	t.Helper()
	s.catchUp(t)
	source, err := review.OpenFolder(s.cfg.Audit.Dir)
	must(t, err)
	statement := search(t, s.cfg.Audit.Dir, review.Filter{Words: []string{sql}, Events: []string{"query"}})[0].Entry
	changes, err := source.ChangesOf(t.Context(), statement)
	must(t, err)
	if len(changes) != 1 {
		t.Fatalf("%s has %d changes", sql, len(changes))
	}
	m, err = source.MaskingAt(t.Context(), statement, m)
	must(t, err)
	change, err := rows.Read(t.Context(), s.observer.Load().Server(), &changes[0].Record, m, 100)
	must(t, err)
	return change
}

func testRows(t *testing.T, server *testserver.Server) {
	const awkward = `(1, 4294967295, 16777215, -5, 12.50, 0.1, 'it''s \\ é\n', 'é', x'00ff00', x'ab', 'b', 'x,z',
		b'101', '2026-03-01 10:00:00.25', '2026-03-01 10:00:00', '-01:02:03', 2026, '{"a": [1, {"b": 2.5}]}', DEFAULT)`
	db := server.Database(t, "SET NAMES utf8mb4",
		`CREATE TABLE kinds (id INT PRIMARY KEY, u INT UNSIGNED, m MEDIUMINT UNSIGNED, n TINYINT, d DECIMAL(6,2), f FLOAT,
			s VARCHAR(20), l VARCHAR(5) CHARSET latin1, b BLOB, p BINARY(3), e ENUM('a','b'), z SET('x','y','z'), bits BIT(3),
			dt DATETIME(2), ts TIMESTAMP NULL, tm TIME, y YEAR, j JSON, g INT AS (n + 1) STORED)`,
		"INSERT INTO kinds VALUES "+awkward, "INSERT INTO kinds (id) VALUES (2), (3)",
		"CREATE TABLE keyless (name VARCHAR(5))", "INSERT INTO keyless VALUES ('A'), ('b')",
		"CREATE TABLE users (id INT PRIMARY KEY, password TEXT, diagnosis TEXT, about TEXT, name TEXT)",
		"INSERT INTO users VALUES (1, 'hunter2', 'gout', 'card 4111 1111 1111 1111 here', '<b>ann')",
		"CREATE TABLE options (option_name TEXT, option_value TEXT)",
		"INSERT INTO options VALUES ('mailserver_pass', 'hunter2')")
	cfg := observedConfig(t, server)
	cfg.Mask.Columns = []string{"diagnosis"}
	cfg.Console.Listen = "127.0.0.1:0"
	s := start(t, cfg)
	c := connect(t, s.Addr(), db)
	content := func() (all []string) {
		for _, table := range []string{"kinds", "keyless"} {
			result, err := c.Execute("SELECT * FROM " + table + " ORDER BY 1")
			must(t, err)
			for _, row := range result.RowDatas {
				all = append(all, string(row))
			}
		}
		return all
	}
	before := content()
	runAll(t, c, "BEGIN", "DELETE FROM kinds WHERE id = 1", "UPDATE kinds SET id = 4, s = 'new', f = 2.5 WHERE id = 2",
		"INSERT INTO kinds (id) VALUES (5)", "INSERT INTO keyless VALUES ('a')",
		"UPDATE keyless SET name = 'c' WHERE name = 'b'", "COMMIT",
		"BEGIN", "DELETE FROM users", "DELETE FROM options", "COMMIT")
	undo, err := readRows(t, s, "DELETE FROM kinds", sqltext.Masking{}).Undo()
	must(t, err)
	runAll(t, connect(t, s.Addr(), db), rows.UndoPreface+strings.Join(undo, "\n"))
	if after := content(); !slices.Equal(after, before) {
		t.Errorf("after\n%s\nthe tables have\n%q\nand had\n%q", strings.Join(undo, "\n"), after, before)
	}

	secrets := readRows(t, s, "DELETE FROM users", sqltext.Masking{})
	shown := fmt.Sprint(secrets.Rows)
	if _, err := secrets.Undo(); err == nil || !strings.Contains(shown, "'<b>ann'") {
		t.Errorf("want the name, and no SQL to undo masked values: %v, %s", err, shown)
	}
	page := recordPage(t, s, secrets.Records[0])
	if !strings.Contains(page, "&lt;b&gt;ann") {
		t.Errorf("the record's page lacks its rows:\n%s", page)
	}
	runAll(t, c, "ALTER TABLE users ADD extra INT FIRST")
	altered := fmt.Sprint(readRows(t, s, "DELETE FROM users", sqltext.Masking{}).Rows)
	for _, secret := range []string{"hunter2", "gout", "4111 1111"} {
		if strings.Contains(shown+page+altered, secret) {
			t.Errorf("%s is shown:\n%s\n%s", secret, shown, altered)
		}
	}
}

func recordPage(t *testing.T, s *running, seq uint64) string {
	t.Helper()
	jar, err := cookiejar.New(nil)
	must(t, err)
	browser := &http.Client{Jar: jar}
	defer browser.CloseIdleConnections()
	address, token, _ := strings.Cut(s.ConsoleURL(), "/?token=")
	request, err := http.NewRequest(http.MethodGet, fmt.Sprintf("%s/record?seq=%d", address, seq), nil)
	must(t, err)
	request.Header.Set("Authorization", "Bearer "+token)
	response, err := browser.Do(request)
	must(t, err)
	defer response.Body.Close()
	page, err := io.ReadAll(response.Body)
	must(t, err)
	return string(page)
}

func testGaps(t *testing.T, server *testserver.Server) {
	db := server.Database(t, observedSchema...)
	insert := "INSERT INTO " + db + ".history VALUES (1)"
	reset := "RESET BINARY LOGS AND GTIDS"
	if server.Kind == testserver.MariaDB || server.Kind == testserver.MySQL57 {
		reset = "RESET MASTER"
	}
	purge := func() {
		server.Exec(t, insert, "FLUSH BINARY LOGS")
		c := connect(t, server.Addr, db)
		defer c.Close()
		eventually(t, "the old files are purged", func() bool {
			files, err := c.Execute("SHOW BINARY LOGS")
			must(t, err)
			last, _ := files.GetString(files.RowNumber()-1, 0)
			runAll(t, c, "PURGE BINARY LOGS TO '"+last+"'")
			return files.RowNumber() == 1
		})
	}
	for cause, whileDown := range map[audit.GapCause]func(){
		audit.GapPurged:     purge,
		audit.GapFailover:   func() { server.Exec(t, insert, reset) },
		audit.GapStatements: nil,
	} {
		cfg := observedConfig(t, server)
		s := start(t, cfg)
		since := time.Now()
		if whileDown == nil {
			runAll(t, connect(t, s.Addr(), db), "SET binlog_format = STATEMENT", insert)
		} else {
			s.stop(t)
			whileDown()
			s = start(t, cfg)
		}
		until := time.Now()
		runAll(t, connect(t, s.Addr(), db), insert)
		s.stop(t)
		if got := causes(t, cfg.Audit.Dir, audit.WatchGap); !slices.Equal(got, []audit.GapCause{cause}) {
			t.Errorf("want a gap for %s, got %v", cause, got)
		}
		if changes, _ := reportOn(t, cfg, since, until); changes.Accounted || changes.Findings == 0 || changes.Bypasses > 0 {
			t.Errorf("%s: want a gap in the report: %+v", cause, changes)
		}
		if lines := story(t, cfg.Audit.Dir, db); lines[len(lines)-1] != "change | "+insert+" | history +1 ~0 -0" {
			t.Errorf("%s: the observer does not go on: %q", cause, lines)
		}
	}
}

func testPrivileges(t *testing.T, server *testserver.Server) {
	db := server.Database(t, observedSchema...)
	for grants, cause := range map[string]audit.GapCause{
		"PROCESS":                               audit.GapDenied,
		"PROCESS, REPLICATION CLIENT":           audit.GapDenied,
		"REPLICATION SLAVE, REPLICATION CLIENT": audit.GapNoSessions,
	} {
		server.CreateUser(t, "weak", "IDENTIFIED BY '"+observerPassword+"'", grants+" ON *.*")
		cfg := observedConfig(t, server)
		cfg.Observer.DSN = config.DSN(strings.Replace(string(cfg.Observer.DSN), "observer:", "weak:", 1))
		var told messages
		service, err := Start(cfg, Options{Log: &told})
		must(t, err)
		s := &running{Service: service}
		since := time.Now()
		runAll(t, connect(t, s.Addr(), db), "INSERT INTO history VALUES (1)")
		eventually(t, "the operator is told", func() bool { return strings.Contains(told.String(), "PROCESS") })
		until := time.Now()
		s.stop(t)
		changes, _ := reportOn(t, cfg, since, until)
		hasCause := func(g review.Unwatched) bool { return g.Cause == cause }
		if changes.Accounted || !slices.ContainsFunc(changes.Gaps, hasCause) {
			t.Errorf("with %s, want a gap for %s: %+v", grants, cause, changes)
		}
		if strings.Contains(told.String(), observerPassword) {
			t.Errorf("the password is in a message: %s", &told)
		}
	}
}

// It leaves the server with other settings, so it comes last.
func testOtherServerSettings(t *testing.T, server *testserver.Server) {
	db := server.Database(t, observedSchema...)
	if server.Kind == testserver.MySQL57 {
		t.Skip("it has none of these settings")
	}
	server.Exec(t, "SET GLOBAL binlog_row_metadata = FULL")
	if server.Kind == testserver.MariaDB {
		server.Exec(t, "SET GLOBAL log_bin_compress = ON, log_bin_compress_min_len = 10")
	} else {
		server.Exec(t, "SET GLOBAL binlog_transaction_compression = ON")
	}
	if server.Kind == testserver.MySQL84 {
		server.Exec(t, "SET GLOBAL enforce_gtid_consistency = ON",
			"SET GLOBAL gtid_mode = OFF_PERMISSIVE", "SET GLOBAL gtid_mode = ON_PERMISSIVE", "SET GLOBAL gtid_mode = ON")
	}
	cfg := observedConfig(t, server)
	s := start(t, cfg)
	c, direct := connect(t, s.Addr(), db), connect(t, server.Addr, db)
	long := strings.Repeat("to go ", 6)
	insert := "INSERT INTO orders (id, note) VALUES (1, '" + long + "'), (2, '" + long + "'), (3, '" + long + "')"
	runAll(t, c, insert, "CREATE TABLE later (id INT)")
	if got := readRows(t, s, insert, sqltext.Masking{}).Rows; len(got) != 3 || got[2].After[1] != "'"+long+"'" {
		t.Errorf("compressed rows read as %v", got)
	}
	// A session that logs under the id of a proxied one gains nothing by it.
	runAll(t, direct, fmt.Sprint("SET pseudo_thread_id = ", c.GetConnectionID()))
	runAll(t, c, "DELETE FROM orders WHERE id = 1")
	runAll(t, direct, "UPDATE orders SET note = 'forged'")
	s.stop(t)
	wantStory(t, cfg.Audit.Dir, db,
		"change | "+insert+" | orders +3 ~0 -0",
		"change | CREATE TABLE later (id INT)",
		"change | DELETE FROM orders WHERE id = 1 | history +1 ~0 -0 | orders +0 ~0 -1",
		"bypass | orders +0 ~2 -0",
	)
	for _, e := range events(t, cfg.Audit.Dir, "change") {
		if e.change.MatchedBy != audit.MatchedByGTID {
			t.Errorf("want a match by GTID: %v", e)
		}
	}
}

func TestObserverWithoutABinaryLog(t *testing.T) {
	server := testserver.Shared(t, testserver.MariaDB)
	cfg := observedConfig(t, server)
	cfg.Observer.DSN = config.DSN(server.DSN(""))
	s := start(t, cfg)
	since := time.Now()
	direct := connect(t, server.Addr, "")
	runAll(t, connect(t, s.Addr(), ""), "SELECT 1")
	eventually(t, "the direct session has its record", func() bool {
		return len(search(t, cfg.Audit.Dir, review.Filter{Conn: uint64(direct.GetConnectionID())})) == 1
	})
	s.stop(t)
	changes, _ := reportOn(t, cfg, since, time.Now())
	if len(changes.Gaps) != 1 || changes.Gaps[0].Cause != audit.GapNoBinlog || changes.Findings != 1 {
		t.Errorf("want one gap, for the binary log: %+v", changes)
	}
}
