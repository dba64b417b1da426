package review

import (
	"context"

	"sqlgloss/audit"
)

// joiner holds each entry until later records have said what became of it. Most often
// the lines that the search reads anyway say so soon. Where they do not, the lookahead reads on.
type joiner struct {
	search    *search
	emit      func(*Entry) error
	lookahead lookahead

	near    *ledger // of the lines since the last that were skipped; nil if they had no reference
	through uint64
	waiting []*Entry
	bytes   int
	limit   int
}

func (j *joiner) take(ctx context.Context, b batch) error {
	for i := range b.items {
		switch it := &b.items[i]; {
		case it.entry != nil:
			j.waiting = append(j.waiting, it.entry)
			j.bytes += len(it.entry.line) + entryBytes
		case it.damage != nil:
			j.search.damaged(it.damage)
		case it.reference != nil:
			if j.near == nil {
				j.near = newLedger()
			}
			j.near.learn(*it.reference)
		case it.resumes != 0 && (i > 0 || it.resumes != j.through+1):
			if err := j.release(ctx, 0); err != nil {
				return err
			}
			j.near = nil
		}
	}
	j.through = b.through
	return j.release(ctx, j.limit)
}

// release emits the entries that need not wait, and more until at most limit bytes do.
func (j *joiner) release(ctx context.Context, limit int) error {
	for len(j.waiting) > 0 {
		e := j.waiting[0]
		l := j.near
		if j.needsLedger(e) && (l == nil || !l.settled(&e.Record) || l.lacksSavepoint(e.Txn)) {
			if j.bytes <= limit {
				return nil
			}
			if err := j.lookahead.settle(ctx, &e.Record); err != nil {
				return err
			}
			l = j.lookahead.ledger
		}
		j.waiting[0] = nil // so that it can be freed
		j.waiting = j.waiting[1:]
		j.bytes -= len(e.line) + entryBytes
		if err := j.search.join(e, l, j.emit); err != nil {
			return err
		}
	}
	return nil
}

func (j *joiner) needsLedger(e *Entry) bool {
	return e.Event == audit.EventBegin || !j.search.skipEffects && e.IsWrite() && !e.WasStopped() &&
		(ownEffect(&e.Record) == "" || wasLost(&e.Record))
}

// join sets the effect, and emits the entry if it is still to be shown. The ledger
// may be nil if the record needs none.
func (s *search) join(e *Entry, l *ledger, emit func(*Entry) error) error {
	if e.Event == audit.EventBegin && l.cited.has(e.Seq) {
		return nil
	}
	if e.NotRun() || e.WasStopped() {
		e.Effect = NotRun
	} else if !s.skipEffects && e.IsWrite() {
		e.Effect = l.effect(&e.Record)
	}
	if !s.matchesEffect(e.Effect) {
		return nil
	}
	e.Unverified = s.source.doubts(e)
	return emit(e)
}
