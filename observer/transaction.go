package observer

import (
	"bytes"
	"slices"
	"time"

	"github.com/go-mysql-org/go-mysql/replication"

	"sqlgloss/audit"
	"sqlgloss/internal/logtext"
	"sqlgloss/observer/binlog"
	"sqlgloss/record"
	"sqlgloss/sqlgraph/sqlkind"
)

const (
	// maxTables bounds the tables that a transaction lists.
	maxTables = 1000
	// MaxText is what is read of a statement.
	MaxText = 64 << 10
)

// transaction is a group of events, without their values. One that is not a change only moves the place on.
type transaction struct {
	record.Observed
	isChange bool
	end      binlog.Place
	// arrived is when it was read, by our clock.
	arrived time.Time
	// serverStarted marks the first file after a start of the server.
	serverStarted bool

	// began and committed are by the server's clock. Unless exact, committed is a second in which
	// the committing statement ran.
	began, committed micros
	exact            bool
	// text is that of its first statement, where the binary log has it.
	text *statementText
	// commits says that it ends with the commit of a transactional engine, of which a statement has one.
	commits    bool
	rolledBack bool
	// standalone says that it is one statement, outside any transaction.
	standalone bool
	// byServer says that its text claims to be the server's own doing.
	byServer bool
}

// assembler puts events together into transactions.
type assembler struct {
	maker func() *record.Maker
	// defined is told of each statement that may change the schema.
	defined func(kind sqlkind.Kind, db, statement string)
	emit    func(*transaction) error

	open *transaction
	// begun says that open lasts until a commit, and does not end with its first statement.
	begun  bool
	tables map[string]int // their places in open.Tables
}

func (a *assembler) take(e *binlog.Event) error {
	switch body := e.Body.(type) {
	case *replication.FormatDescriptionEvent:
		if err := a.abandon(); err != nil {
			return err
		}
		started := micros(e.Header.Timestamp) * second
		return a.emit(&transaction{end: e.End, serverStarted: body.CreateTimestamp != 0, committed: started})
	case *replication.GTIDEvent:
		return a.startMySQL(e, body)
	case *replication.GtidTaggedLogEvent:
		return a.startMySQL(e, &body.GTIDEvent)
	case *replication.MariadbGTIDEvent:
		if err := a.start(e); err != nil {
			return err
		}
		a.open.GTID = body.GTID.String()
		a.begun = !body.IsStandalone()
	case *replication.QueryEvent:
		return a.takeQuery(e, body)
	case *replication.MariadbAnnotateRowsEvent:
		a.join(e).noteText(body.Query)
	case *replication.RowsEvent:
		a.takeRows(a.join(e), body)
	case *replication.XIDEvent:
		a.join(e).commits = true
		return a.finish()
	case nil:
		a.join(e).damage()
	default:
		return a.takeOther(e)
	}
	return nil
}

// silent are the events that change nothing, or only serve the next one.
var silent = []replication.EventType{
	replication.TABLE_MAP_EVENT, replication.ROWS_QUERY_EVENT, replication.INTVAR_EVENT, replication.RAND_EVENT,
	replication.USER_VAR_EVENT, replication.BEGIN_LOAD_QUERY_EVENT, replication.APPEND_BLOCK_EVENT,
	replication.DELETE_FILE_EVENT, replication.STOP_EVENT, replication.PREVIOUS_GTIDS_EVENT,
	replication.IGNORABLE_EVENT, replication.VIEW_CHANGE_EVENT, replication.MARIADB_GTID_LIST_EVENT,
	replication.MARIADB_BINLOG_CHECKPOINT_EVENT, replication.MARIADB_START_ENCRYPTION_EVENT,
}

func (a *assembler) takeOther(e *binlog.Event) error {
	switch kind := e.Header.EventType; {
	case kind == replication.XA_PREPARE_LOG_EVENT:
		t := a.join(e)
		body, _ := e.Body.(*replication.GenericEvent)
		t.commits = body != nil && bytes.HasPrefix(body.Data, []byte{1}) // ONE PHASE
		if !t.commits {
			t.XA = audit.XAPrepared
		}
		return a.finish()
	case !slices.Contains(silent, kind): // an incident, by which the server admits to lost events, or a new kind
		a.join(e).damage()
		if !a.begun {
			return a.finish()
		}
	case a.open == nil:
		return a.emit(&transaction{end: e.End})
	}
	return nil
}

func (a *assembler) startMySQL(e *binlog.Event, gtid *replication.GTIDEvent) error {
	if err := a.start(e); err != nil {
		return err
	}
	t := a.open
	if gtid.ImmediateCommitTimestamp != 0 {
		t.committed = micros(gtid.ImmediateCommitTimestamp)
		t.exact = true
	}
	if e.Header.EventType == replication.ANONYMOUS_GTID_EVENT {
		return nil
	}
	if set, err := gtid.GTIDNext(); err == nil {
		t.GTID = set.String()
	}
	return nil
}

func (a *assembler) start(e *binlog.Event) error {
	err := a.abandon()
	a.join(e)
	return err
}

// abandon ends a transaction that lacks its end, as a crash of the server can leave it.
func (a *assembler) abandon() error {
	if a.open == nil {
		return nil
	}
	a.open.damage()
	return a.finish()
}

// join adds an event to the open transaction, which it begins if there is none.
func (a *assembler) join(e *binlog.Event) *transaction {
	at := micros(e.Header.Timestamp) * second
	if a.open == nil {
		a.open = &transaction{began: at}
		a.open.Position = audit.Position{File: e.End.File, Start: e.End.Offset - e.Header.EventSize, Opened: e.End.Opened}
		a.open.ServerID = e.Header.ServerID
	}
	t := a.open
	t.end = e.End
	t.Position.End = e.End.Offset
	t.began = min(t.began, at)
	if !t.exact {
		t.committed = max(t.committed, at)
	}
	return t
}

func (a *assembler) finish() error {
	t := a.open
	a.open = nil
	a.begun = false
	a.tables = nil
	return a.emit(t)
}

func (t *transaction) damage() {
	t.isChange = true
	t.Partial = true
	t.Gap = audit.GapUnreadable
}

func (t *transaction) noteText(text []byte) {
	if t.text == nil {
		t.text = textOfStatement(string(text[:min(len(text), MaxText)]))
	}
}

func (a *assembler) takeRows(t *transaction, e *replication.RowsEvent) {
	name := logtext.Name(string(e.Table.Schema)) + "." + logtext.Name(string(e.Table.Table))
	t.isChange = true
	t.Uncounted = t.Uncounted || e.Rows == nil
	at, known := a.tables[name]
	if !known && len(t.Tables) == maxTables {
		t.Partial = true
		return
	}
	if !known {
		if a.tables == nil {
			a.tables = map[string]int{}
		}
		at = len(t.Tables)
		a.tables[name] = at
		t.Tables = append(t.Tables, audit.TableRows{Table: name})
	}
	switch rows := uint64(len(e.Rows)); e.Type() {
	case replication.EnumRowsEventTypeInsert:
		t.Tables[at].Inserted += rows
	case replication.EnumRowsEventTypeDelete:
		t.Tables[at].Deleted += rows
	default:
		t.Tables[at].Updated += rows / 2 // before and after
	}
}

// takeQuery knows the statements that the server writes itself by their exact spelling.
func (a *assembler) takeQuery(e *binlog.Event, q *replication.QueryEvent) error {
	t := a.join(e)
	t.Conn = uint64(q.SlaveProxyID)
	begins := func(prefix string) bool { return bytes.HasPrefix(q.Query, []byte(prefix)) }
	switch {
	case string(q.Query) == "BEGIN", begins("XA START "):
		a.begun = true
	case string(q.Query) == "COMMIT":
		return a.finish()
	case string(q.Query) == "ROLLBACK": // logged for what it could not undo
		t.rolledBack = true
		t.Uncounted = true
		return a.finish()
	case begins("XA COMMIT "):
		return a.finishXA(audit.XACommitted)
	case begins("XA ROLLBACK "):
		return a.finishXA(audit.XARolledBack)
	case begins("ROLLBACK TO "): // the rows that it undid are still in the log
		t.Uncounted = true
	case begins("SAVEPOINT "), begins("XA END "):
	case begins("DROP TEMPORARY TABLE "), begins("DROP /*!40005 TEMPORARY */ TABLE "): // also when a session ends
	default:
		a.takeStatement(t, q)
	}
	if !a.begun {
		t.standalone = true
		return a.finish()
	}
	return nil
}

func (a *assembler) finishXA(how string) error {
	a.open.isChange = true
	a.open.standalone = true
	a.open.XA = how
	return a.finish()
}

// emptiedByServer is in the statement that a server logs when it first opens a MEMORY table after a start.
var emptiedByServer = []byte("implicitly emptying in-memory table")

func (a *assembler) takeStatement(t *transaction, q *replication.QueryEvent) {
	db, text := string(q.Schema), string(q.Query[:min(len(q.Query), MaxText)])
	rec := a.maker().Replicated(db, text, len(q.Query) > MaxText)
	t.isChange = true
	t.byServer = bytes.Contains(q.Query, emptiedByServer)
	t.noteText(q.Query)
	for _, table := range rec.Writes {
		if len(t.Named) < maxTables && !slices.Contains(t.Named, table) {
			t.Named = append(t.Named, table)
		}
	}
	if rec.Kind.Has(sqlkind.CommitsFirst) {
		t.Definition = rec
		a.defined(rec.Kind, db, string(q.Query))
		return
	}
	t.Partial = true
	if t.Gap == "" {
		t.Gap = audit.GapStatements
	}
}
