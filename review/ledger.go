package review

import (
	"bytes"
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/go-mysql-org/go-mysql/mysql"

	"sqlgloss/audit"
	"sqlgloss/sqlgraph/sqlkind"
	"sqlgloss/sqlgraph/sqltext"
)

// seqSet is a set of record numbers, at a bit each where they lie close together.
type seqSet map[uint64]uint64

func (s seqSet) add(n uint64)      { s[n/64] |= 1 << (n % 64) }
func (s seqSet) has(n uint64) bool { return s[n/64]&(1<<(n%64)) != 0 }

// ledger remembers what records of a log say about earlier ones.
type ledger struct {
	cited                        seqSet // begin records
	ended, committed, rolledBack seqSet // transactions
	savepoints                   map[uint64][]savepoint
	undone                       map[uint64][]undo
	restarted                    uint64 // the last start record
	observed                     observed
}

type savepoint struct {
	name string
	seq  uint64
}

// undo is a ROLLBACK TO. Its range starts at 0 if the savepoint was not seen.
type undo struct {
	audit.Range
	effect Effect
}

func newLedger() *ledger {
	return &ledger{
		cited: seqSet{}, ended: seqSet{}, committed: seqSet{}, rolledBack: seqSet{},
		savepoints: map[uint64][]savepoint{}, undone: map[uint64][]undo{},
		observed: observed{confirmed: seqSet{}, lost: map[uint64]time.Time{}},
	}
}

// reference is what one record says about earlier ones.
type reference struct {
	seq, txn, begin uint64
	starts, warned  bool
	doubtful        bool // stored code ran in the transaction, and may have ended it and begun another
	end             audit.TxnEnd
	savepoint       string // the statement that sets, releases or returns to one

	settles        uint64 // see settled.go
	lostAt, readTo time.Time
}

// savepointMark is in every line of a savepoint. It starts at a rare letter, which makes it quick to look for.
var savepointMark = []byte(sqlkind.Savepoint[2:] + `"`)

// referenceOf reads a line's reference, if it has one. Those about transactions take longer, and can be left out.
func referenceOf(h audit.Header, line []byte, transactions bool) (reference, bool) {
	if transactions && (h.Event == audit.EventChange || h.Event == audit.EventObserver) {
		return observerReference(h, line)
	}
	ref := reference{seq: h.Seq, txn: h.Txn, begin: h.Begin}
	ref.starts = h.Event == audit.EventStart && !audit.IsHandover(line)
	if !transactions || h.Txn == 0 || !h.EndsTxn && !bytes.Contains(line, savepointMark) {
		return ref, ref.begin != 0 || ref.starts
	}
	var r audit.Record
	if audit.Decode(string(line), &r) == nil {
		ref.end = audit.TxnEnd(strings.Clone(string(r.TxnEnd)))
		ref.warned = r.Warnings > 0
		ref.doubtful = slices.Contains(r.Unknown, "txn_end")
		if r.TxnEnd == audit.TxnUnknown && wasLost(&r) {
			ref.lostAt = r.Time
		}
		if r.Kind == sqlkind.Savepoint && r.Outcome == audit.OutcomeOK {
			ref.savepoint = strings.Clone(cmp.Or(r.Prepared, r.SQL))
		}
	}
	return ref, true
}

// learn takes the references of a log in order.
func (l *ledger) learn(ref reference) {
	l.observed.learn(ref)
	if ref.begin != 0 {
		l.cited.add(ref.begin)
	}
	if ref.starts {
		l.restarted = ref.seq
		clear(l.savepoints)
	}
	if ref.savepoint != "" {
		l.savepoint(ref)
	}
	if ref.end != "" {
		l.end(ref)
	}
}

func (l *ledger) end(ref reference) {
	l.ended.add(ref.txn)
	delete(l.savepoints, ref.txn)
	if ref.doubtful {
		// The end speaks only for what came after the stored code, and a rule may have left that out of the log.
		delete(l.undone, ref.txn)
		return
	}
	switch ref.end {
	case audit.TxnCommit, audit.TxnImplicitCommit:
		l.committed.add(ref.txn)
	case audit.TxnRollback, audit.TxnImplicitRollback:
		if ref.rollbackEffect() == RolledBack {
			l.rolledBack.add(ref.txn)
		}
	}
}

// rollbackEffect heeds the server's warning that tables without transactions keep their changes.
func (ref reference) rollbackEffect() Effect {
	if ref.warned {
		return EffectUnknown
	}
	return RolledBack
}

func (l *ledger) savepoint(ref reference) {
	s := sqltext.Scan(strings.TrimRight(ref.savepoint, "; \t\r\n"), sqltext.Dialect{})
	if len(s.Tokens) == 0 {
		return
	}
	name := strings.ToLower(s.Name(len(s.Tokens) - 1))
	held := l.savepoints[ref.txn]
	at := slices.IndexFunc(held, func(p savepoint) bool { return p.name == name })
	switch {
	case s.Is(0, "SAVEPOINT"):
		if at >= 0 {
			held = slices.Delete(held, at, at+1)
		}
		l.savepoints[ref.txn] = append(held, savepoint{strings.Clone(name), ref.seq})
	case s.Is(0, "RELEASE"):
		if at >= 0 {
			l.savepoints[ref.txn] = held[:at]
		}
	case at >= 0:
		l.savepoints[ref.txn] = held[:at+1]
		undone := audit.Range{From: held[at].seq, Through: ref.seq}
		l.undone[ref.txn] = append(l.undone[ref.txn], undo{undone, ref.rollbackEffect()})
	default:
		l.undone[ref.txn] = append(l.undone[ref.txn], undo{audit.Range{Through: ref.seq}, EffectUnknown})
	}
}

// settled reports whether no later record can change how r is shown.
func (l *ledger) settled(r *audit.Record) bool {
	switch {
	case r.Event == audit.EventBegin && l.cited.has(r.Seq):
		return true
	case l.observed.awaits(r):
		return false
	case r.Event == audit.EventBegin:
		return l.restarted > r.Seq
	}
	return ownEffect(r) != "" || l.ended.has(r.Txn) || l.restarted > r.Seq
}

// lacksSavepoint reports whether a ROLLBACK TO in the transaction named a savepoint that was not seen.
func (l *ledger) lacksSavepoint(txn uint64) bool {
	return slices.ContainsFunc(l.undone[txn], func(u undo) bool { return u.From == 0 })
}

// effect says what became of a write.
func (l *ledger) effect(r *audit.Record) Effect {
	if wasLost(r) && l.observed.confirmed.has(r.Seq) {
		return Committed
	}
	effect := l.effectWithTransactions(r)
	wasRefused := r.Outcome == audit.OutcomeError && slices.Contains(refusals, r.ErrorCode)
	if effect == RolledBack && !wasRefused && slices.Contains(r.Unknown, audit.UnknownRollback) {
		return EffectUnknown
	}
	return effect
}

// effectWithTransactions is the effect if the tables can be rolled back.
func (l *ledger) effectWithTransactions(r *audit.Record) Effect {
	if own := ownEffect(r); own != "" {
		return own
	}
	effect := EffectUnknown
	if l.rolledBack.has(r.Txn) {
		effect = RolledBack
	} else if l.committed.has(r.Txn) {
		effect = Committed
	}
	for _, u := range l.undone[r.Txn] {
		covers := u.From < r.Seq && r.Seq < u.Through
		if covers && (u.From != 0 || effect != RolledBack) {
			return u.effect
		}
	}
	return effect
}

// ownEffect is the effect of a write that its record alone tells, or "" if its transaction decides.
func ownEffect(r *audit.Record) Effect {
	switch {
	case r.Outcome == audit.OutcomeError && (slices.Contains(refusals, r.ErrorCode) || !r.Kind.Has(sqlkind.FailsHalfway)):
		return RolledBack
	case r.Outcome != audit.OutcomeOK:
		return EffectUnknown
	case r.Kind.Has(sqlkind.Permanent):
		return Committed
	case slices.Contains(r.Unknown, "txn") || r.Imported != "" && r.Txn == 0:
		return EffectUnknown
	case r.Txn == 0:
		return Committed
	}
	return ""
}

// refusals are the errors that come before any work.
var refusals = []int{
	0, // the statement never ran
	mysql.ER_PARSE_ERROR,
	mysql.ER_SYNTAX_ERROR,
	mysql.ER_NO_DB_ERROR,
	mysql.ER_ACCESS_DENIED_ERROR,
	mysql.ER_DBACCESS_DENIED_ERROR,
	mysql.ER_TABLEACCESS_DENIED_ERROR,
	mysql.ER_COLUMNACCESS_DENIED_ERROR,
	mysql.ER_PROCACCESS_DENIED_ERROR,
	mysql.ER_SPECIFIC_ACCESS_DENIED_ERROR,
	mysql.ER_OPTION_PREVENTS_STATEMENT,
	mysql.ER_CANT_EXECUTE_IN_READ_ONLY_TRANSACTION,
}
