package explain_test

import (
	"database/sql"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/go-sql-driver/mysql"

	"sqlgloss/audit"
	"sqlgloss/internal/testserver"
	"sqlgloss/sqlgraph"
	"sqlgloss/sqlgraph/sqlsession"
	"sqlgloss/sqlgraph/sqltext"
)

func connect(t *testing.T, server *testserver.Server, setUp ...string) (*sql.DB, sqltext.Dialect) {
	db, err := sql.Open("mysql", server.DSN(server.Database(t, setUp...)))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { db.Close() })
	var version, mode string
	if err := db.QueryRow("SELECT VERSION(), @@sql_mode").Scan(&version, &mode); err != nil {
		t.Fatal(err)
	}
	return db, sqltext.NewDialect(version, mode)
}

// prepare has the server read a statement without running it.
func prepare(t *testing.T, db *sql.DB, text string) (message string, isSyntaxError bool) {
	statement, err := db.Prepare(text)
	if err == nil {
		statement.Close()
		return "", false
	}
	failure, ok := errors.AsType[*mysql.MySQLError](err)
	if !ok {
		t.Fatal(err)
	}
	return failure.Message, failure.Number == 1064
}

func TestWordedStatementsAreRealSQL(t *testing.T) {
	rejected := statementsIn(t, dataFiles...)
	for _, kind := range testserver.Kinds() {
		db, _ := connect(t, testserver.Shared(t, kind))
		isAccepted := func(text string) bool {
			_, isSyntaxError := prepare(t, db, text)
			return !isSyntaxError
		}
		rejected = slices.DeleteFunc(rejected, isAccepted)
		if kind == testserver.MariaDB {
			db.SetMaxOpenConns(1)
			if _, err := db.Exec("SET sql_mode = ORACLE"); err != nil {
				t.Fatal(err)
			}
			rejected = slices.DeleteFunc(rejected, isAccepted)
		}
	}
	for _, text := range rejected {
		t.Errorf("no server accepts %s", text)
	}
}

func TestMaskingAgainstServers(t *testing.T) {
	e := newMaker(t, rulesOnly)
	testserver.Each(t, func(t *testing.T, server *testserver.Server) {
		db, dialect := connect(t, server,
			"CREATE TABLE logins (password VARCHAR(20), card BIGINT, api_key INT, UNIQUE (password(5)), UNIQUE (card))",
			"INSERT INTO logins VALUES ('hunter2', 4111111111111111, 1)")
		quoting := 0
		check := func(text, message string) audit.Record {
			in := sqlgraph.Input{Text: text, State: sqlsession.State{Dialect: dialect}}
			result := e.Describe(in)
			leaks := func(s string) bool { return strings.Contains(s, secret[:5]) || strings.Contains(s, "41111111") }
			if leaks(message) {
				quoting++
			}
			if all := show(result) + e.Read(in).MaskError(message); leaks(all) {
				t.Errorf("%s leaks in: %s", text, all)
			}
			return result
		}
		for _, text := range statementsIn(t, "../../sqlgraph/sqltext/testdata/credentials") {
			message, wasInvalid := prepare(t, db, text)
			masked := check(text, message).SQL
			if _, isInvalid := prepare(t, db, masked); isInvalid && !wasInvalid && !strings.Contains(masked, "=***") {
				t.Errorf("masking hid more than values in %s: %s", text, masked)
			}
		}
		for _, text := range []string{
			"INSERT INTO logins (password) VALUES ('hunter2')",
			"INSERT INTO logins (card) SELECT card FROM logins",
			"UPDATE logins SET api_key = 'hunter2'",
			"UPDATE logins SET card = 1 WHERE api_key = 'hunter2' + 1",
			"UPDATE logins SET api_key = password",
			`UPDATE logins SET card = 1 WHERE password = "x" AND AES_DECRYPT(card, 'hunter2') FROM`,
			"PREPARE s FROM 'CREATE USR a IDENTIFIED BY \"hunter2\"'",
		} {
			_, err := db.Exec(text)
			if err == nil {
				t.Fatalf("%s drew no error", text)
			}
			check(text, err.Error())
		}
		if quoting < 20 {
			t.Errorf("only %d of the server's messages quoted a secret", quoting)
		}
	})
}

// The server adds up the terms that it runs, and each is a different power of two.
func TestCommentsMeanWhatTheyMeanToTheServer(t *testing.T) {
	testserver.Each(t, func(t *testing.T, server *testserver.Server) {
		db, dialect := connect(t, server)
		for _, text := range []string{
			"SELECT 0 /*! +1 */ /*!40101 +2 */ /*!50700 +4 */ /*!80000 +8 */ /*!99999 +16 */ /*!080100 +32 */ " +
				"/*!100100 +64 */ /*!999999 +128 */",
			"SELECT 0 /*M! +1 */ /*M!50700 +2 */ /*M!100100 +4 */ /*M!999999 +8 */ /*m! +16 */ /*T! +32 */ /* ! +64 */",
			"SELECT 0 /*!99999 +1 /* +2 */ +4 */ +8 /* +16 /* +32 */ +64 /*! +128 /* +256 */ +512 */",
			"SELECT 0 -- +1\n +2 # +4\r +8\n +16 --\t+32\n --64",
		} {
			var want, got int
			if err := db.QueryRow(text).Scan(&want); err != nil {
				t.Fatal(err)
			}
			var code []string
			s := sqltext.Scan(text, dialect)
			for i := range s.Tokens {
				code = append(code, s.Raw(i))
			}
			if err := db.QueryRow(strings.Join(code, " ")).Scan(&got); err != nil || got != want {
				t.Errorf("%q gives %d, but its tokens %d (%v)", text, want, got, err)
			}
		}
	})
}
