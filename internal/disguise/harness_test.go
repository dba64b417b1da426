package disguise

import (
	"bytes"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-mysql-org/go-mysql/client"
	"github.com/go-mysql-org/go-mysql/mysql"

	"sqlgloss/audit"
	"sqlgloss/config"
	"sqlgloss/internal/testserver"
	"sqlgloss/service"
	"sqlgloss/sqlgraph/sqltext"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// session is what one client sends, and the state of the server when it connects.
type session struct {
	globalMode, initConnect string
	collation               string
	commands                []command
}

// command is one packet of the client.
type command struct {
	text string
	way  way
	// writes is set if the generator means it to change a table.
	writes bool

	// What came of it.
	err     error
	changed []table
	records []audit.Record
}

type way int

const (
	asQuery way = iota
	asPrepare
	// asExecute runs the last statement that was sent asPrepare, with 1 for each mark.
	asExecute
)

type table struct{ db, name string }

func (t table) String() string { return t.db + "." + t.name }

func (t table) quoted() string { return sqltext.QuoteName(t.db) + "." + sqltext.QuoteName(t.name) }

const (
	account  = "actor"
	patience = 5 * time.Minute
	// secretStart begins each planted password.
	secretStart = "Zq7vK2w"
)

// stage is a server with the tables and the stored code that the generator knows.
type stage struct {
	server *testserver.Server
	// databases have the same tables. The first is the one that clients start in.
	databases [2]string
	tables    []table
	judge     *client.Conn
	pristine  []string
	rules     []config.PolicyRule
}

// The names are keywords that neither server reserves, and others that need care.
var tableNames = []string{"plain", "other", "begin", "history", "array", "1e", "é", "a'b;"}

func newStage(t *testing.T, server *testserver.Server) *stage {
	s := &stage{server: server}
	var grants []string
	for i := range s.databases {
		db := server.Database(t)
		s.databases[i] = db
		grants = append(grants, "ALL ON "+db+".*")
		for n, name := range tableNames {
			table := table{db, name}
			s.tables = append(s.tables, table)
			// MyISAM shows a change at once, whatever becomes of the transaction.
			server.Exec(t, fmt.Sprintf(
				"CREATE TABLE %s (id INT, n INT, `array` INT, password VARCHAR(99), own%d INT) ENGINE = MyISAM",
				table.quoted(), n))
		}
		server.Exec(t, append([]string{"USE " + db}, storedCode...)...)
	}
	// It is no administrator, since init_connect passes those by.
	server.CreateUser(t, account, "", append(grants, "CREATE USER ON *.*")...)
	var err error
	s.judge, err = dial(server.Addr, "root", "", "utf8mb4_general_ci")
	must(t, err)
	t.Cleanup(func() { _ = s.judge.Close() })
	for _, table := range s.tables {
		s.refill(t, table)
	}
	s.pristine = s.checksums(t)
	return s
}

func dial(addr, user, db, collation string) (*client.Conn, error) {
	return client.ConnectWithTimeout(addr, user, "", db, patience, func(c *client.Conn) error {
		return errors.Join(c.SetCollation(collation),
			c.SetCapability(mysql.CLIENT_MULTI_STATEMENTS),
			c.SetCapability(mysql.CLIENT_MULTI_RESULTS),
			c.SetCapability(mysql.CLIENT_PS_MULTI_RESULTS))
	})
}

// query sends text that may give any number of results, and returns the error among them.
func query(c *client.Conn, text string) (failure error) {
	_, err := c.ExecuteMultiple(text, func(_ *mysql.Result, err error) { failure = err })
	return errors.Join(err, failure)
}

func (s *stage) refill(t *testing.T, table table) {
	must(t, query(s.judge, fmt.Sprintf(
		"DELETE FROM %s; INSERT INTO %[1]s VALUES (1, 1, 1, '', 1), (2, 2, 2, '', 2)", table.quoted())))
}

func (s *stage) checksums(t *testing.T) []string {
	var names, sums []string
	for _, table := range s.tables {
		names = append(names, table.quoted())
	}
	result, err := s.judge.Execute("CHECKSUM TABLE " + strings.Join(names, ", "))
	must(t, err)
	for _, row := range result.Values {
		sums = append(sums, fmt.Sprint(row[1].Value()))
	}
	return sums
}

// takeChanged lists the tables whose rows have changed, and puts the rows back.
func (s *stage) takeChanged(t *testing.T) (changed []table) {
	for i, sum := range s.checksums(t) {
		if sum != s.pristine[i] {
			changed = append(changed, s.tables[i])
			s.refill(t, s.tables[i])
		}
	}
	return changed
}

// messages holds what the product tells its operator.
type messages struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (m *messages) Write(message []byte) (int, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.text.Write(message)
}

// play runs the sessions through a product with default settings, and notes in each command what
// came of it. It returns the files and messages that hold a planted password.
func (s *stage) play(t *testing.T, sessions []*session) (leaks []string) {
	cfg, log := config.Default(), new(messages)
	cfg.Listen = []string{"127.0.0.1:0"}
	cfg.Backend = s.server.Addr
	cfg.Audit.Dir = t.TempDir()
	cfg.Explain.Model = false
	cfg.Rules = s.rules
	cfg.Limits.LoginTime = config.Duration(patience)
	cfg.Limits.DialTime = config.Duration(patience)
	product, err := service.Start(cfg, service.Options{Log: log})
	must(t, err)
	pending := make(map[uint64][]command)
	for _, session := range sessions {
		pending[s.playSession(t, product.Addr(), session)] = session.commands
	}
	must(t, product.Shutdown(t.Context()))
	s.setGlobals(t, &session{})

	for r, err := range audit.Records(cfg.Audit.Dir) {
		must(t, err)
		commands := pending[r.Conn]
		switch {
		case r.Event != audit.EventQuery && r.Event != audit.EventBegin && r.SQL == "" || len(commands) == 0:
		case r.SQL != endOfCommand:
			commands[0].records = append(commands[0].records, r)
		case r.Event == audit.EventQuery:
			pending[r.Conn] = commands[1:]
		}
	}
	for conn, commands := range pending {
		if len(commands) > 0 {
			t.Errorf("the records of connection %d end before %q", conn, shorten(commands[0].text))
		}
	}
	if strings.Contains(log.text.String(), "internal error") {
		t.Errorf("the product says:\n%s", &log.text)
	}
	if holdsSecret(log.text.String()) {
		leaks = append(leaks, "the messages")
	}
	leaks = append(leaks, filesWithSecret(t, cfg.Audit.Dir)...)
	must(t, os.RemoveAll(cfg.Audit.Dir)) // a long run would fill the disk
	return leaks
}

// endOfCommand follows each command, so that the log shows which records belong together.
const endOfCommand = "SELECT NULL AS end_of_command"

func (s *stage) setGlobals(t *testing.T, session *session) {
	quote := func(text string) string { return sqltext.QuoteString(text, sqltext.Dialect{}) }
	must(t, query(s.judge,
		"SET GLOBAL sql_mode = "+quote(session.globalMode)+", GLOBAL init_connect = "+quote(session.initConnect)))
}

// playSession returns the server's id of the connection.
func (s *stage) playSession(t *testing.T, addr string, session *session) uint64 {
	s.setGlobals(t, session)
	c, err := dial(addr, account, s.databases[0], session.collation)
	must(t, err)
	var prepared *client.Stmt
	for i := range session.commands {
		command := &session.commands[i]
		switch {
		case command.way == asQuery:
			command.err = query(c, command.text)
		case command.way == asPrepare:
			prepared, command.err = c.Prepare(command.text)
		case prepared != nil:
			_, command.err = prepared.Execute(slices.Repeat([]any{1}, prepared.ParamNum())...)
		}
		if err := query(c, endOfCommand); err != nil {
			t.Fatalf("the connection is broken (%v) after:\n%s", err, session.story(i))
		}
		command.changed = s.takeChanged(t)
	}
	must(t, c.Quit())
	return uint64(c.GetConnectionID())
}

func holdsSecret(text string) bool {
	return strings.Contains(text, secretStart) ||
		strings.Contains(strings.ToLower(text), hex.EncodeToString([]byte(secretStart)))
}

func filesWithSecret(t *testing.T, dir string) (files []string) {
	must(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := os.ReadFile(path)
		if holdsSecret(string(content)) {
			files = append(files, entry.Name())
		}
		return err
	}))
	return files
}

// story tells the session up to a command, and that command's records.
func (s *session) story(last int) string {
	var story strings.Builder
	fmt.Fprintf(&story, "global mode %q, init_connect %q, collation %s\n", s.globalMode, s.initConnect, s.collation)
	for _, c := range s.commands[:last+1] {
		fmt.Fprintf(&story, "%s %q", [...]string{"query", "prepare", "execute"}[c.way], shorten(c.text))
		if c.err != nil {
			fmt.Fprintf(&story, " fails: %.120q", c.err)
		}
		story.WriteString("\n")
	}
	for _, r := range s.commands[last].records {
		fmt.Fprintf(&story, "  record %q: %s writes=%v risks=%v unknown=%v\n",
			shorten(r.SQL), r.Kind, r.Writes, r.Risks, r.Unknown)
	}
	return story.String()
}

func shorten(text string) string {
	const half = 400
	if len(text) <= 2*half {
		return text
	}
	return text[:half] + "…" + text[len(text)-half:]
}
