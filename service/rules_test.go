package service

import (
	"database/sql"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-mysql-org/go-mysql/client"
	"github.com/go-mysql-org/go-mysql/mysql"
	driver "github.com/go-sql-driver/mysql"
	"github.com/spf13/pflag"

	"sqlgloss/audit"
	"sqlgloss/config"
	"sqlgloss/internal/testserver"
	"sqlgloss/review"
)

const (
	deniedByRule = mysql.ER_SPECIFIC_ACCESS_DENIED_ERROR
	heldByRule   = mysql.ER_SIGNAL_EXCEPTION
)

// withRules sets the rules from YAML.
func withRules(t *testing.T, rules string) func(*config.Config) {
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	config.AddFlags(flags)
	must(t, flags.Set("rules", rules))
	parsed, err := config.LoadPartial(flags, nil)
	must(t, err)
	return func(cfg *config.Config) { cfg.Rules = parsed.Rules }
}

// watchTable returns a check, made on the server itself, that a table is as it is now.
func watchTable(t *testing.T, server *testserver.Server, db, table string) (isUnchanged func(after string)) {
	direct := connect(t, server.Addr, db)
	before := rowsOf(t, direct, "SELECT * FROM "+table)
	return func(after string) {
		t.Helper()
		if now := rowsOf(t, direct, "SELECT * FROM "+table); now != before {
			t.Fatalf("after %.200s, %s has\n%s", after, table, now)
		}
	}
}

func lastRecord(t *testing.T, s *running) audit.Record {
	t.Helper()
	records := s.fresh(t)
	return records[len(records)-1]
}

func TestARuleDeniesHoweverAStatementIsSent(t *testing.T) {
	eachShop(t, nil, func(t *testing.T, s *running, server *testserver.Server, db string) {
		server.Exec(t, "SET GLOBAL log_bin_trust_function_creators = 1")
		c := connect(t, s.Addr(), db)
		runAll(t, c, "CREATE VIEW v AS SELECT * FROM orders",
			"CREATE PROCEDURE purge_all() DELETE FROM orders",
			"CREATE FUNCTION f() RETURNS INT BEGIN DELETE FROM orders; RETURN 1; END",
			"CREATE TABLE inbox (id INT)",
			"CREATE TRIGGER tidy AFTER INSERT ON inbox FOR EACH ROW DELETE FROM orders WHERE id = NEW.id",
			"ALTER TABLE orders ADD FOREIGN KEY (customer_id) REFERENCES customers (id) ON DELETE CASCADE")
		isUnchanged := watchTable(t, server, db, "orders")

		direct := []string{
			"DELETE FROM orders", "delete from `" + db + "`.`orders`", "/*!50000 DELETE FROM orders */",
			"DELETE FROM v", "CALL purge_all()", "SELECT f()",
			"DELETE FROM products WHERE id = 11; DELETE FROM orders",
			"USE mysql; USE " + db + "; DELETE FROM orders",
			"PREPARE s FROM 'DELETE FROM orders'; EXECUTE s",
			"SET @s = REVERSE('sredro MORF ETELED'); PREPARE s FROM @s; EXECUTE s",
			"CREATE VIEW w AS SELECT * FROM orders; DELETE FROM w",
			"CREATE PROCEDURE p() DELETE FROM orders; CALL p()",
			"CREATE EVENT e ON SCHEDULE AT NOW() DO DELETE FROM orders",
			"DELETE FROM orders WHERE 1 OR id IN (0" + strings.Repeat(",0", 20_000) + ")",
			strings.Repeat("DO 1;", 5000) + "DELETE FROM orders",
		}
		if server.Kind == testserver.MariaDB {
			direct = append(direct, "BEGIN NOT ATOMIC IF 1 THEN DELETE FROM orders; END IF; END",
				"EXECUTE IMMEDIATE 'DELETE FROM orders'", "SET STATEMENT max_statement_time = 9 FOR DELETE FROM orders",
				"BEGIN NOT ATOMIC CREATE VIEW x AS SELECT * FROM orders; DELETE FROM x; END", "ANALYZE DELETE FROM orders")
		}
		dependent := []string{"INSERT INTO inbox VALUES (1)", "DELETE FROM customers WHERE id = 1"}
		for when, statements := range map[string][]string{
			"{risk: no_where}":              direct,
			"{kind: delete, table: orders}": slices.Concat(direct, dependent),
			"{table: " + db + ".orders, writes: true}": slices.Concat(direct, dependent,
				[]string{"TRUNCATE orders", "DROP DATABASE " + db, "RENAME TABLE orders TO o"}),
		} {
			must(t, s.reload(withRules(t, "[{name: guard, then: deny, when: "+when+"}]")))
			runAll(t, c, "BEGIN", "INSERT INTO products VALUES (13, 'Cup', 3)")
			for _, text := range statements {
				if err := run(c, text); errorCode(err) != deniedByRule || !strings.Contains(err.Error(), "rule guard") {
					t.Errorf("%s: %.100s: got %v", when, text, err)
				}
				isUnchanged(text)
			}
			if _, err := c.Execute("DELETE FROM orders WHERE ? = ?", 1, 1); errorCode(err) != deniedByRule {
				t.Errorf("%s: a prepared statement got %v", when, err)
			}
			// The transaction has gone on, and no statement of a batch has run.
			wantRows(t, c, "SELECT COUNT(*) FROM products", "3")
			runAll(t, c, "ROLLBACK")
			wantRows(t, c, "SELECT COUNT(*) FROM products", "2")
			isUnchanged("all")
		}
		must(t, s.reload(withRules(t, "[{name: guard, then: deny, when: {table: orders}}]")))
		runAll(t, c, "CREATE TEMPORARY TABLE v (id INT)")
		wantError(t, c, "DROP TEMPORARY TABLE v; DELETE FROM v", deniedByRule, "rule guard")
		if server.Kind == testserver.MariaDB {
			runAll(t, c, "BEGIN NOT ATOMIC DROP TEMPORARY TABLE v; END")
			wantError(t, c, "DELETE FROM v", deniedByRule, "rule guard")
		}
	})
}

func TestADeniedStatementHasATrueRecord(t *testing.T) {
	rules := withRules(t, `[
		{name: no-mass-change, when: {risk: no_where}, then: deny},
		{name: no-kill, when: {kind: kill}, then: deny},
		{name: trial, when: {kind: insert}, then: deny, dry_run: true},
		{name: tell, when: {decision: denied, rule: no-mass-change}, then: alert}]`)
	eachShop(t, rules, func(t *testing.T, s *running, _ *testserver.Server, db string) {
		c := connect(t, s.Addr(), "")
		s.fresh(t)
		const message = "sqlgloss: denied by rule no-mass-change (statement 2 of 3; none was run): " +
			"Deletes every row of orders."
		wantError(t, c, "USE "+db+"; DELETE FROM orders; SELECT 1", deniedByRule, message)
		wantRows(t, c, "SELECT DATABASE() IS NULL", "1")
		var got []string
		for _, r := range s.fresh(t)[:3] {
			got = append(got, fmt.Sprint(r.Kind, r.Writes, r.Rule, r.Decision, " ", r.Outcome, " ", r.ErrorCode))
		}
		want := []string{
			"use[] []denied error 0", "delete[" + db + ".orders] [no-mass-change tell]denied error 1227",
			"select[] []denied error 0",
		}
		if !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
		found := search(t, s.cfg.Audit.Dir, review.Filter{Rules: []string{"no-*"}, Effects: []string{"not_run"}})
		if len(found) != 1 || found[0].Error != message {
			t.Errorf("the search finds %v", found)
		}

		runAll(t, c, "USE "+db, "BEGIN", "INSERT INTO products VALUES (13, 'Cup', 3)")
		insert := lastRecord(t, s)
		if !slices.Equal(insert.Rule, []string{"trial"}) || insert.Decision != "" || insert.Outcome != audit.OutcomeOK {
			t.Errorf("a dry run gives %+v", insert)
		}
		err := run(c, "UPDATE customers SET password = 'hunter2'")
		if denial := lastRecord(t, s); errorCode(err) != deniedByRule || denial.Txn != insert.Txn || denial.TxnEnd != "" {
			t.Errorf("got %v, and %+v", err, denial)
		}
		if strings.Contains(err.Error()+logText(t, s.cfg.Audit.Dir), "hunter2") {
			t.Errorf("the password is in the log, or in %v", err)
		}

		victim := connect(t, s.Addr(), db)
		id := victim.GetConnectionID()
		c.ResetSequence()
		must(t, c.WritePacket([]byte{0, 0, 0, 0, mysql.COM_PROCESS_KILL, byte(id), byte(id >> 8), 0, 0}))
		if _, err := c.ReadOKPacket(); errorCode(err) != deniedByRule || lastRecord(t, s).Command != "process_kill" {
			t.Errorf("a protocol command got %v", err)
		}
		must(t, victim.Ping())
	})
}

func TestPipelinedAndBulkCommandsAreJudgedOneByOne(t *testing.T) {
	server := testserver.Shared(t, testserver.MariaDB)
	cfg := testConfig(t, server.Addr)
	withRules(t, "[{name: frozen, when: {table: orders, writes: true}, then: deny}]")(&cfg)
	db := server.Database(t, askShop)
	isUnchanged := watchTable(t, server, db, "orders")
	c := connect(t, start(t, cfg).Addr(), db)
	statement, err := c.Prepare("DELETE FROM orders WHERE id = ?")
	must(t, err)
	const comBulkExecute, sendsTypes = 0xfa, 128
	bulk := []byte{comBulkExecute, byte(statement.ID), 0, 0, 0, sendsTypes, 0, mysql.MYSQL_TYPE_TINY, 0, 0, 1, 0, 2}
	commands := [][]byte{[]byte("\x03DO 1"), []byte("\x03DELETE FROM orders"), bulk, []byte("\x03DO 2")}
	var sent []byte
	for _, command := range commands {
		sent = append(append(sent, byte(len(command)), 0, 0, 0), command...)
	}
	_, err = c.Write(sent)
	must(t, err)
	for i, want := range []int{0, deniedByRule, deniedByRule, 0} {
		c.Sequence = 1
		if _, err := c.ReadOKPacket(); errorCode(err) != want || (err == nil) != (want == 0) {
			t.Errorf("command %d got %v", i, err)
		}
	}
	isUnchanged("all")
}

var confirmation = regexp.MustCompile(`CONFIRM [A-Z2-7]{6}`)

// held sends a statement that a rule must hold, and returns what confirms it.
func held(t *testing.T, c *client.Conn, text, part string) string {
	t.Helper()
	err := run(c, text)
	if errorCode(err) != heldByRule || !strings.Contains(err.Error(), part) {
		t.Fatalf("%s: got %v, want %q", text, err, part)
	}
	return confirmation.FindString(err.Error())
}

func TestAHeldStatementRunsOnceOnItsToken(t *testing.T) {
	const careful = "{name: careful, when: {table: orders, writes: true}, then: confirm}"
	change := func(cfg *config.Config) {
		cfg.Ask.Enabled = false
		withRules(t, "["+careful+"]")(cfg)
	}
	eachShop(t, change, func(t *testing.T, s *running, server *testserver.Server, db string) {
		c, other := connect(t, s.Addr(), db), connect(t, s.Addr(), db)
		isUnchanged := watchTable(t, server, db, "orders")
		runAll(t, c, "BEGIN")
		confirm := held(t, c, "DELETE FROM orders WHERE status = 'cancelled'", "(it would touch 2 rows): Deletes")
		if r := lastRecord(t, s); r.Decision != audit.Held || detailOf(t, r)["would_touch"] != 2.0 {
			t.Errorf("the record is %+v", r)
		}
		wantError(t, other, confirm, 1105, "a token works once")
		wantRows(t, c, "SELECT COUNT(*) FROM orders", "4")
		runAll(t, c, strings.ToLower(confirm)+";")
		r := lastRecord(t, s)
		if r.Decision != audit.Confirmed || r.Kind != "delete" || *r.Rows != 2 || r.Txn == 0 || r.Rule[0] != "careful" {
			t.Errorf("the record is %+v", r)
		}
		wantError(t, c, confirm, 1105, "a token works once")
		runAll(t, c, "ROLLBACK")

		// A statement does not outlive its transaction. One that had none may be given one.
		for _, end := range [][]string{{"ROLLBACK"}, {"COMMIT", "BEGIN"}} {
			runAll(t, c, "BEGIN")
			confirm = held(t, c, "DELETE FROM orders", "4 rows")
			runAll(t, c, end...)
			wantError(t, c, confirm, 1105, "has ended")
			runAll(t, c, "ROLLBACK")
		}
		runAll(t, c, "BEGIN", held(t, c, "DELETE FROM orders", "4 rows"), "ROLLBACK")

		// What is confirmed must be what was shown.
		held(t, c, "DO 1; DELETE FROM orders; DROP TABLE orders", "(2 of its 3 statements are held; none was run): "+
			"Statement 2: Deletes every row of orders. Statement 3: Drops the table orders, rows and all.")
		held(t, c, strings.Repeat("DELETE FROM orders;", 12), "(12 of its 12 statements")
		confirm = held(t, c, "DELETE FROM orders", "4 rows")
		runAll(t, c, "USE mysql")
		wantError(t, c, confirm, 1105, "has changed")
		runAll(t, c, "USE "+db, "PREPARE s FROM 'DELETE FROM orders WHERE id = 99'")
		confirm = held(t, c, "EXECUTE s", "99")
		runAll(t, c, "PREPARE s FROM 'DELETE FROM orders WHERE id > 0'")
		confirm = held(t, c, confirm, "greater than 0")

		// A denial wins, also one that came since.
		must(t, s.reload(withRules(t, "["+careful+", {name: no-delete, when: {kind: delete}, then: deny}]")))
		wantError(t, c, confirm, deniedByRule, "no-delete")
		wantError(t, c, "UPDATE orders SET status = ''; DELETE FROM products", deniedByRule, "no-delete")
		isUnchanged("all")

		confirm = held(t, c, "SELECT 1; UPDATE orders SET status = 'x'; SELECT MAX(status) FROM orders", "2 of 3")
		if sets, err := results(c, confirm); err != nil || !slices.Equal(sets, []string{"1", "x"}) {
			t.Errorf("a batch gives %q, %v", sets, err)
		}
	})
}

func TestRowsAreCountedOnlyWithoutEffects(t *testing.T) {
	rules := withRules(t, "[{name: careful, when: {kind: [update, delete, truncate, drop_table]}, then: confirm}]")
	eachShop(t, rules, func(t *testing.T, s *running, server *testserver.Server, db string) {
		server.Exec(t, "SET GLOBAL log_bin_trust_function_creators = 1", "USE "+db, "CREATE TABLE calls (n INT)",
			"CREATE FUNCTION noted() RETURNS INT BEGIN INSERT INTO calls VALUES (1); RETURN 1; END",
			"CREATE VIEW sly AS SELECT * FROM orders WHERE noted()")
		isUnchanged := watchTable(t, server, db, "calls")
		c := connect(t, s.Addr(), db)
		const none = "this connection: "
		for text, want := range map[string]string{
			"UPDATE IGNORE orders o SET status = 'a' WHERE o.id > 1 -- note":                     "3 rows",
			"DELETE FROM orders WHERE id > 1 ORDER BY id LIMIT 2":                                "2 rows",
			"DELETE FROM orders WHERE customer_id IN (SELECT id FROM customers WHERE name='Bo')": "1 row)",
			"TRUNCATE TABLE customers":                                             "3 rows",
			"DROP TABLE IF EXISTS products":                                        "2 rows",
			"DELETE FROM orders WHERE noted()":                                     none,
			"DELETE FROM orders WHERE id IN (SELECT id FROM sly)":                  none,
			"DELETE FROM orders WHERE GET_LOCK('" + db + "', 0)":                   none,
			"DELETE FROM orders WHERE (@n := id)":                                  none,
			"DELETE FROM orders WHERE id IN (SELECT id FROM customers FOR UPDATE)": none,
			"DELETE o FROM orders o JOIN customers c":                              none,
			"DELETE FROM missing":                                                  none,
		} {
			held(t, c, text, want)
			isUnchanged(text)
		}
		wantRows(t, c, "SELECT @n IS NULL AND IS_FREE_LOCK('"+db+"')", "1")

		// A count leaves no transaction open, and no lock in one that is.
		direct := connect(t, server.Addr, db)
		runAll(t, direct, "SET lock_wait_timeout = 5, innodb_lock_wait_timeout = 5")
		runAll(t, c, "SET autocommit = 0")
		held(t, c, "DELETE FROM orders", "4 rows")
		runAll(t, direct, "ALTER TABLE orders ADD a INT")
		runAll(t, c, "BEGIN")
		held(t, c, "DELETE FROM orders", "4 rows")
		runAll(t, direct, "ALTER TABLE orders ADD b INT")
		runAll(t, c, "COMMIT", "SET SESSION TRANSACTION ISOLATION LEVEL SERIALIZABLE", "COMMIT", "BEGIN")
		held(t, c, "DELETE FROM orders", none)
		runAll(t, direct, "UPDATE orders SET a = 1")

		// Nor does it wait for long.
		runAll(t, direct, "LOCK TABLES orders WRITE")
		held(t, connect(t, s.Addr(), db), "DELETE FROM orders", none)
	})
}

func TestADriverConfirmsAPreparedStatement(t *testing.T) {
	rules := withRules(t, "[{name: careful, when: {kind: update}, then: confirm}]")
	eachShop(t, rules, func(t *testing.T, s *running, server *testserver.Server, db string) {
		pool, err := sql.Open("mysql", "root@tcp("+s.Addr()+")/"+db)
		must(t, err)
		defer pool.Close()
		conn, err := pool.Conn(t.Context())
		must(t, err)
		defer conn.Close()
		must(t, conn.PingContext(t.Context()))
		for _, name := range []string{`it's \' OR 1 -- ?`, "Zoë", `{"password":"hunter2","a":"\n"}`} {
			_, err := conn.ExecContext(t.Context(), "UPDATE customers SET name = ?, ssn = ? WHERE id = 0-? /* ? */",
				name, nil, -2)
			failure, ok := errors.AsType[*driver.MySQLError](err)
			if !ok || failure.Number != heldByRule {
				t.Fatalf("%s: got %v", name, err)
			}
			result, err := conn.ExecContext(t.Context(), confirmation.FindString(failure.Message))
			must(t, err)
			changed, _ := result.RowsAffected()
			stored := value(t, connect(t, server.Addr, db), "SELECT name FROM customers WHERE id = 2")
			if changed != 1 || stored != name {
				t.Errorf("%s: %d rows changed, to %s", name, changed, stored)
			}
		}
		_, err = conn.ExecContext(t.Context(), "UPDATE customers SET name = LEFT(?, 9)", strings.Repeat("x", 5000))
		if err == nil || !strings.Contains(err.Error(), "only if it is sent as plain SQL") {
			t.Errorf("a value that was not read whole gives %v", err)
		}
		if s.fresh(t); strings.Contains(logText(t, s.cfg.Audit.Dir), "hunter2") {
			t.Error("the password is in the log")
		}
	})
}

func TestAPersonIsShownWhatWaits(t *testing.T) {
	rules := withRules(t, "[{name: careful, when: {risk: no_where}, then: confirm}]")
	eachShop(t, rules, func(t *testing.T, s *running, server *testserver.Server, db string) {
		isUnchanged := watchTable(t, server, db, "orders")
		port := s.Addr()[strings.LastIndexByte(s.Addr(), ':')+1:]
		line := server.Kind.Client(t) + " --no-defaults -uroot -h127.0.0.1 -P" + port + " " + db
		atPrompt := exec.Command(testserver.Tool(t, "script"), "-qec", line, os.DevNull)
		atPrompt.Env = append(os.Environ(), "MYSQL_HISTFILE="+os.DevNull, "TERM=dumb")
		atPrompt.Stdin = strings.NewReader("DELETE FROM orders;\nquit\n")
		out, err := atPrompt.CombinedOutput()
		row := regexp.MustCompile(`\| careful +\| Deletes every row of orders\. \| 4 +\| CONFIRM \w{6} \|`)
		if err != nil || !row.Match(out) {
			t.Errorf("at a prompt: %v\n%s", err, out)
		}
		words := strings.Fields(line)
		out, err = exec.Command(words[0], append(words[1:], "-e", "DELETE FROM orders")...).CombinedOutput()
		if err == nil || !confirmation.Match(out) {
			t.Errorf("in a script: %v\n%s", err, out)
		}
		isUnchanged("both")
	})
}

func TestRulesHoldForAnswers(t *testing.T) {
	change := func(cfg *config.Config) {
		cfg.Ask.Writers = []string{"root"}
		cfg.Ask.BareEnglishUsers = []string{"root"}
		withRules(t, `[{name: private, when: {table: customers}, then: deny},
			{name: careful, when: {table: products}, then: confirm},
			{name: mass, when: {risk: no_where}, then: deny}]`)(cfg)
	}
	eachShop(t, change, func(t *testing.T, s *running, server *testserver.Server, db string) {
		c := connect(t, s.Addr(), db)
		isUnchanged := watchTable(t, server, db, "customers")
		for _, question := range []string{"how many customers are there", "delete customers in Oslo"} {
			wantError(t, c, "ASK '"+question+"'", deniedByRule, "rule private")
			if r := lastRecord(t, s); r.Event != audit.EventAsk || r.Decision != audit.Denied || r.Rule[0] != "private" {
				t.Errorf("%s: the record is %+v", question, r)
			}
		}
		isUnchanged("both")
		// English that starts like SQL is still a question, though as SQL it would be denied.
		if proposal := rowsOf(t, c, "delete the orders that are cancelled"); !confirmation.MatchString(proposal) {
			t.Errorf("bare English gives %s", proposal)
		}
		wantRows(t, c, held(t, c, "ASK 'how many products are there'", "rule careful"), "2")
		if r := lastRecord(t, s); r.Decision != audit.Confirmed || r.Rule[0] != "careful" {
			t.Errorf("the record is %+v", r)
		}
	})
}

func TestNeitherMaskingNorExclusionHidesAMatch(t *testing.T) {
	server := testserver.Shared(t, testserver.MariaDB)
	cfg := testConfig(t, server.Addr)
	cfg.Mask.AllValues = true
	cfg.Metrics.Listen = ":0"
	cfg.Audit.Exclude = []config.Rule{{Kinds: []string{"select"}}}
	withRules(t, `[{name: no-oslo, when: {words: oslo}, then: deny},
		{name: ann, when: {words: ann, kind: select}, then: alert},
		{name: many, when: {min-rows: 4}, then: alert},
		{name: unused, when: {user: nobody}, then: alert}]`)(&cfg)
	s := start(t, cfg)
	c := connect(t, s.Addr(), server.Database(t, askShop))
	s.fresh(t)
	for _, text := range []string{
		"DELETE FROM customers WHERE city = 'Oslo'", "SELECT '" + strings.Repeat("x", 100<<10) + "', 'Oslo'",
	} {
		if err := run(c, text); errorCode(err) != deniedByRule || strings.Contains(err.Error(), "Oslo") {
			t.Errorf("%.50s: got %v", text, err)
		}
	}
	for _, city := range []string{"Oslo", strings.Repeat(" ", 2000) + "Oslo"} {
		if _, err := c.Execute("DELETE FROM customers WHERE city = TRIM(?)", city); errorCode(err) != deniedByRule {
			t.Errorf("a bound value of %d bytes: got %v", len(city), err)
		}
	}
	s.fresh(t)
	runAll(t, c, "SELECT id FROM customers WHERE name = 'Bo'", "SELECT id FROM customers WHERE name = 'Ann'",
		"SELECT id FROM orders")
	var got []string
	for _, r := range s.fresh(t) {
		got = append(got, fmt.Sprint(r.Rule))
	}
	if want := []string{"[ann]", "[many]"}; !slices.Equal(got, want) {
		t.Errorf("the log has records with %v, want %v", got, want)
	}
	metrics := s.get(t, "/metrics")
	for _, want := range []string{
		`rule_matches_total{rule="no-oslo"} 4`, `rule_matches_total{rule="many"} 1`, `rule_matches_total{rule="unused"} 0`,
		`risks_total{risk="drop"} 0`,
	} {
		if !strings.Contains(metrics, "sqlgloss_"+want) {
			t.Errorf("the metrics lack %s", want)
		}
	}
}

func TestAReloadReadsRulesAndBaselines(t *testing.T) {
	server := testserver.Shared(t, testserver.MariaDB)
	s := start(t, testConfig(t, server.Addr))
	c := connect(t, s.Addr(), server.Database(t, askShop))
	runAll(t, c, "SELECT name FROM customers WHERE id = 1")
	path := filepath.Join(t.TempDir(), "baseline.yaml")
	text := "{version: 1, accounts: [{user: root, shapes: [{digest: '" + lastRecord(t, s).Digest + "'}]}]}"
	must(t, os.WriteFile(path, []byte(text), 0o600))
	runAll(t, c, "BEGIN")
	must(t, s.reload(withRules(t, "[{name: known, when: {user: root}, unless: {baseline: "+path+"}, then: deny}]")))
	if detail := string(lastRecord(t, s).Detail); !strings.Contains(detail, `"name":"known"`) ||
		!regexp.MustCompile(`"baselines":\{"[^"]+":"[0-9a-f]{64}"`).MatchString(detail) {
		t.Errorf("the reload's record has %s", detail)
	}
	err := s.reload(withRules(t, "[{name: late, when: {min-rows: 5}, then: deny}]"))
	if err == nil || !strings.Contains(err.Error(), `rule "late"`) {
		t.Errorf("a bad rule gives %v", err)
	}
	wantRows(t, c, "select name from customers where id = 2", "Bo")
	wantError(t, c, "SELECT name FROM customers WHERE id = 1 OR 1", deniedByRule, "rule known")
	runAll(t, c, "ROLLBACK")

	day := func(days int) string { return time.Now().AddDate(0, 0, days).Format("Mon") + " 00:00-24:00" }
	around := day(-1) + ", " + day(0) + ", " + day(1)
	must(t, s.reload(withRules(t, "[{name: night, when: {outside-hours: '"+around+"'}, then: deny}]")))
	runAll(t, c, "DO 1")
	must(t, s.reload(withRules(t, "[{name: night, when: {outside-hours: '"+day(3)+"'}, then: deny}]")))
	wantError(t, c, "DO 1", deniedByRule, "rule night")
}

func TestTheExampleRulesAreSound(t *testing.T) {
	example := strings.ReplaceAll(strings.Replace(config.Example, "rules: []", "rules:", 1), "\n#  ", "\n  ")
	path := filepath.Join(t.TempDir(), "sqlgloss.yaml")
	must(t, os.WriteFile(path, []byte(example), 0o600))
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	config.AddFlags(flags)
	loaded, err := config.Load(flags, []string{"SQLGLOSS_CONFIG=" + path})
	must(t, err)
	eachShop(t, func(cfg *config.Config) { cfg.Rules = loaded.Rules }, func(
		t *testing.T, s *running, server *testserver.Server, db string,
	) {
		c := connect(t, s.Addr(), db)
		wantError(t, c, "DELETE FROM orders", deniedByRule, "no-mass-change")
		held(t, c, "DROP TABLE orders", "4 rows")
		runAll(t, c, "DELETE FROM orders WHERE id IN (0"+strings.Repeat(",0", 20_000)+")")
		runAll(t, c, "UPDATE orders SET status = 'open' WHERE id = 1", "SELECT * FROM orders",
			"CREATE PROCEDURE p() BEGIN CREATE TEMPORARY TABLE t (a INT); DELETE FROM t; DROP TABLE t; END; CALL p()")
		program := map[bool]string{true: "mariadb-dump", false: "mysqldump"}[server.Kind == testserver.MariaDB]
		port := s.Addr()[strings.LastIndexByte(s.Addr(), ':')+1:]
		dump := exec.Command(server.Kind.Program(t, program), "--no-defaults", "-uroot", "-h127.0.0.1", "-P"+port, "-R", db)
		s.fresh(t)
		out, err := dump.CombinedOutput()
		if err != nil || slices.ContainsFunc(s.fresh(t), func(r audit.Record) bool { return r.WasStopped() }) {
			t.Errorf("a dump is hindered: %v\n%s", err, out)
		}
	})
}
