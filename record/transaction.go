package record

import (
	"slices"

	"github.com/go-mysql-org/go-mysql/mysql"

	"sqlgloss/audit"
	"sqlgloss/proxy"
	"sqlgloss/sqlgraph"
	"sqlgloss/sqlgraph/sqlkind"
)

// transaction follows a connection's transaction, as the package's comment describes.
type transaction struct {
	// mark is nil while none is open.
	mark *mark
	// failed is the code of the error since which no flags were seen, or 0.
	failed uint16
	// prepared is set after XA PREPARE, when the transaction outlives its connection.
	prepared bool
	// doubtful is set once stored code has run, which can end a transaction and begin another unseen.
	doubtful bool
}

func (t *transaction) isOpen() bool { return t.mark != nil }

func (t *transaction) open() { *t = transaction{mark: newMark()} }

// join marks a record as part of the open transaction, if there is one.
func (t *transaction) join(d *Draft) {
	if t.isOpen() {
		d.txn = t.mark
	}
}

func (t *transaction) close(d *Draft, how audit.TxnEnd) {
	if t.isOpen() {
		d.txn = t.mark
		d.TxnEnd = how
		if t.doubtful && how != audit.TxnUnknown {
			markUnknown(&d.Record, "txn_end")
		}
	}
	*t = transaction{}
}

// abandon ends the transaction as a disconnect or a reset does.
func (t *transaction) abandon(d *Draft) {
	if t.prepared {
		t.close(d, audit.TxnUnknown)
	} else {
		t.close(d, audit.TxnImplicitRollback)
	}
}

// before reports whether the open transaction ended before the statement did its own work.
func (t *transaction) before(f *sqlgraph.Facts, own reply) audit.TxnEnd {
	if !t.isOpen() || own.unknown || own.failure() != nil || own.last() == nil {
		return ""
	}
	stillOpen := own.last().Status.InTransaction()
	switch {
	case f.Kind == sqlkind.Begin, stillOpen && f.Kind == sqlkind.Lock && f.Control.CommitsFirst:
		return audit.TxnImplicitCommit
	case stillOpen || t.failed == 0 || mayEndTransaction(f):
		return ""
	case t.failed == mysql.ER_LOCK_WAIT_TIMEOUT: // innodb_rollback_on_timeout is on
		return audit.TxnImplicitRollback
	}
	return audit.TxnUnknown
}

// after follows a statement, and marks its record.
func (t *transaction) after(d *Draft, f *sqlgraph.Facts, own reply) {
	t.join(d)
	switch {
	case own.failure() != nil:
		t.afterFailure(d, f, own.failure())
	case own.unknown || own.last() == nil:
		if mayEndTransaction(f) {
			t.close(d, audit.TxnUnknown)
		}
	default:
		t.afterSuccess(d, f, own.last().Status.InTransaction())
	}
}

func (t *transaction) afterFailure(d *Draft, f *sqlgraph.Facts, failure *proxy.Error) {
	t.failed = failure.Code
	if t.isOpen() && hidesItsWork(f) && !isSyntaxError(failure) {
		t.doubtful = true
	}
	if how := endByError(f, int(failure.Code)); how != "" {
		t.close(d, how)
	}
}

func (t *transaction) afterSuccess(d *Draft, f *sqlgraph.Facts, stillOpen bool) {
	t.failed = 0
	switch how := explicitEnd(f); {
	case how != "":
		t.close(d, how)
		if stillOpen { // AND CHAIN
			t.open()
		}
	case stillOpen:
		if !t.isOpen() {
			t.open()
		}
		t.doubtful = t.doubtful || hidesItsWork(f)
		t.prepared = t.prepared || f.Control.Prepares
		t.join(d)
	case !t.isOpen():
	case hidesItsWork(f) || f.Kind == sqlkind.XA || f.Kind.Has(sqlkind.Data|sqlkind.ChangesRows):
		t.close(d, audit.TxnUnknown)
	default:
		t.close(d, audit.TxnImplicitCommit)
	}
}

// afterCommand follows a command that cannot commit, by the flags alone.
func (t *transaction) afterCommand(d *Draft, status proxy.Status) {
	switch {
	case d.Outcome == audit.OutcomeError && slices.Contains(rollingBack, d.ErrorCode):
		t.close(d, audit.TxnImplicitRollback)
	case d.Outcome != audit.OutcomeOK:
	case !status.InTransaction():
		t.close(d, audit.TxnUnknown)
	case !t.isOpen() && d.Event == audit.EventAsk:
		t.open()
	}
	t.join(d)
}

func explicitEnd(f *sqlgraph.Facts) audit.TxnEnd {
	switch {
	case f.Control.Commits:
		return audit.TxnCommit
	case f.Control.RollsBack:
		return audit.TxnRollback
	}
	return ""
}

// hidesItsWork is true for a statement that may commit or roll back without saying so.
func hidesItsWork(f *sqlgraph.Facts) bool {
	return f.Doubts.Has(sqlgraph.DoubtTables) || f.Kind.Has(sqlkind.RunsCode) ||
		f.Kind == sqlkind.Execute || f.Kind == sqlkind.Unknown
}

func mayEndTransaction(f *sqlgraph.Facts) bool {
	return explicitEnd(f) != "" || hidesItsWork(f) || f.Control.CommitsFirst || f.Control.SetsAutocommit ||
		f.Kind == sqlkind.XA || f.Kind == sqlkind.Unlock
}

// erTransactionRollbackDuringCommit is MySQL's, for a conflict under group replication.
const erTransactionRollbackDuringCommit = 3101

var (
	// rollingBack are the errors after which the server has rolled the whole transaction back.
	rollingBack = []int{
		mysql.ER_LOCK_DEADLOCK, mysql.ER_LOCK_TABLE_FULL, mysql.ER_XA_RBROLLBACK, mysql.ER_XA_RBTIMEOUT,
		mysql.ER_XA_RBDEADLOCK, erTransactionRollbackDuringCommit,
	}
	// beforeCommit come while a statement is read, or because of the transaction itself.
	beforeCommit = []int{
		mysql.ER_PARSE_ERROR, mysql.ER_SYNTAX_ERROR, mysql.ER_NO_DB_ERROR, mysql.ER_EMPTY_QUERY,
		mysql.ER_XAER_RMFAIL, mysql.ER_CANT_EXECUTE_IN_READ_ONLY_TRANSACTION,
	}
	// afterCommit come from running a statement, which is after its implicit commit.
	afterCommit = []int{
		mysql.ER_DB_CREATE_EXISTS, mysql.ER_DB_DROP_EXISTS, mysql.ER_TABLE_EXISTS_ERROR, mysql.ER_BAD_TABLE_ERROR,
		mysql.ER_DUP_FIELDNAME, mysql.ER_DUP_KEYNAME, mysql.ER_DUP_ENTRY, mysql.ER_CANT_DROP_FIELD_OR_KEY,
		mysql.ER_NONEXISTING_GRANT, mysql.ER_NO_SUCH_TABLE, mysql.ER_LOCK_WAIT_TIMEOUT, mysql.ER_LOCK_DEADLOCK,
		mysql.ER_SP_ALREADY_EXISTS, mysql.ER_SP_DOES_NOT_EXIST, mysql.ER_CANNOT_USER,
	}
)

// endByError says how a statement that failed ended the open transaction, if it did.
func endByError(f *sqlgraph.Facts, code int) audit.TxnEnd {
	rollsBack := slices.Contains(rollingBack, code)
	switch {
	case slices.Contains(beforeCommit, code):
		return ""
	case f.Control.CommitsFirst && slices.Contains(afterCommit, code):
		return audit.TxnImplicitCommit
	case f.Control.CommitsFirst:
		return audit.TxnUnknown
	case rollsBack && !hidesItsWork(f):
		return audit.TxnImplicitRollback
	case rollsBack, explicitEnd(f) != "" && f.Kind != sqlkind.XA:
		return audit.TxnUnknown
	}
	return ""
}

// transactionDraft starts the record of a transaction's end, where the statement of like is no part of it.
func transactionDraft(like *Draft) *Draft {
	return &Draft{
		Record: audit.Record{
			Event: audit.EventTransaction, Time: like.Time, Conn: like.Conn, Backend: like.Backend,
			User: like.User, Client: like.Client, Program: like.Program, Person: like.Person, DB: like.DB,
		},
		session: like.session,
	}
}
