package record

import (
	"cmp"
	"sync/atomic"

	"sqlgloss/audit"
	"sqlgloss/explain"
	"sqlgloss/policy"
	"sqlgloss/sqlgraph"
)

// Draft is a masked record on its way to the log. It may be copied, and handed to another goroutine.
type Draft struct {
	audit.Record
	// Excluded is set where a rule leaves it out of the log. It is still counted.
	Excluded bool
	// Inside is what the rules know of the statement beyond its record.
	Inside *policy.Inside

	session, txn *mark
	// begin is that of the statement's begin record, and own is set on that record.
	begin, own *mark
	// statement is the same for all drafts of one statement.
	statement uint64

	// unworded is set while the English is owed.
	unworded *sqlgraph.Facts
	maker    *Maker
}

// mark stands for the number of a record that may not be in the log yet.
type mark struct {
	seq atomic.Uint64
	key uint64
	// used is set once a draft that has it is on its way. It belongs to the Connection.
	used bool
}

var lastKey atomic.Uint64

func newMark() *mark { return &mark{key: lastKey.Add(1)} }

func (m *mark) number() uint64 {
	if m == nil {
		return 0
	}
	return m.seq.Load()
}

func (m *mark) isUsed() bool { return m != nil && m.used }

// OwesEnglish reports whether Word has work to do.
func (d *Draft) OwesEnglish() bool { return d.unworded != nil }

// Word adds the English that is owed. In a hurry it does not wait for the model.
func (d *Draft) Word(hurry bool) {
	f := d.unworded
	if f == nil {
		return
	}
	var explanation explain.Explanation
	if hurry {
		explanation = d.maker.Explainer.Hurry(f)
	} else {
		explanation = d.maker.Explainer.Explain(f)
	}
	d.maker.word(&d.Record, explanation)
	d.unworded = nil
}

// Size is about the memory that the draft holds.
func (d *Draft) Size() int {
	const fixed, perParam, perParsedByte = 1 << 10, 32, 100
	size := fixed + len(d.SQL) + len(d.Prepared) + len(d.Question) + len(d.Detail)
	size += len(d.Summary) + len(d.Explanation)
	for i := range d.Params {
		size += perParam + len(d.Params[i].Value)
	}
	const perReach = 256
	size += len(d.Tags)*(maxTagKey+maxTagValue) + len(d.Indirect)*perReach
	if d.unworded != nil {
		size += perParsedByte * max(d.unworded.Bytes, len(d.unworded.Prepared))
	}
	return size
}

// Entry returns the draft as the journal keeps it, with the numbers that are known by now.
func (d *Draft) Entry() audit.JournalEntry {
	d.Session = d.session.number()
	d.Txn = d.txn.number()
	d.Begin = d.begin.number()
	entry := audit.JournalEntry{Record: &d.Record, Statement: d.statement}
	if d.session != nil {
		entry.Session = d.session.key
	}
	if d.txn != nil {
		entry.Txn = d.txn.key
	}
	return entry
}

// AppendTo adds the draft to the log. Drafts of a Connection must come in the order in which it made them.
func (d *Draft) AppendTo(log *audit.Writer) error {
	if d.session != nil {
		d.Session = cmp.Or(d.session.number(), audit.Self)
	}
	if d.txn != nil {
		d.Txn = cmp.Or(d.txn.number(), audit.Self)
	}
	d.Begin = d.begin.number()
	if err := log.Append(&d.Record); err != nil {
		return err
	}
	d.session.learn(d.Session)
	d.txn.learn(d.Txn)
	d.own.learn(d.Seq)
	return nil
}

// Numbered takes the place of AppendTo for a draft that another process has put in the log.
func (d *Draft) Numbered(n audit.Numbers) {
	if n.Seq != 0 {
		d.session.learn(n.Session)
		d.txn.learn(n.Txn)
		d.own.learn(n.Seq)
	}
}

func (m *mark) learn(seq uint64) {
	if m != nil && m.seq.Load() != seq {
		m.seq.Store(seq)
	}
}
