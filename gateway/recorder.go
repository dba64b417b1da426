package gateway

import (
	"errors"
	"runtime/debug"
	"slices"
	"time"

	"go.uber.org/zap"

	"sqlgloss/audit"
	"sqlgloss/record"
)

const (
	// chunkItems is how many records are appended before they are flushed, and their room is given back.
	chunkItems = 1024
	// tidyEvery is how often an idle recorder looks whether the journal can be emptied.
	tidyEvery = 100 * time.Millisecond
)

// recorder takes drafts from the queue to the log, on one goroutine.
type recorder struct {
	*Gateway
	pace pace
	log  *audit.Writer // of the chunk in hand
}

func (r *recorder) run() {
	defer close(r.done)
	gather, tidy := time.NewTimer(gatherTime), time.NewTimer(tidyEvery)
	defer gather.Stop()
	defer tidy.Stop()
	var b batch
	for r.queue.take(&b, gather, tidy.C) {
		for chunk := range slices.Chunk(b.items, chunkItems) {
			r.behind.Store(r.pace.isBehind(b.since, time.Now()))
			if r.write(chunk, &b) {
				r.answerSyncs(chunk)
			} else {
				r.send(chunk, &b)
			}
			r.queue.release(chunk)
		}
		r.behind.Store(false) // an idle recorder could not say when it has caught up
		b.reset()
		if !r.journal.Tidy() {
			tidy.Reset(tidyEvery)
		}
	}
}

// write appends items, unless another process has the log.
func (r *recorder) write(items []item, b *batch) (written bool) {
	r.turn.Lock()
	defer r.turn.Unlock()
	r.log = r.outlet.Load().log
	if r.log == nil {
		return false
	}
	for i := range items {
		r.append(&items[i], b)
	}
	r.log.Flush()
	return true
}

// containFault, when deferred, keeps a panic over one record from costing the others.
func (r *recorder) containFault() {
	if cause := recover(); cause != nil {
		r.fault(cause, debug.Stack())
	}
}

// word adds the English that a draft is owed.
func (r *recorder) word(d *record.Draft, b *batch) {
	if !d.OwesEnglish() {
		return
	}
	defer r.containFault()
	started := time.Now()
	hurry := r.pace.isBehind(b.since, started) || r.queue.holdsUpSessions(started.Sub(b.since))
	r.behind.Store(hurry)
	d.Word(hurry)
	if !hurry {
		r.pace.spent(started, time.Now(), len(b.items))
	}
}

func (r *recorder) append(it *item, b *batch) {
	if it.synced != nil {
		return
	}
	d := &it.draft
	defer r.containFault()
	defer func() { it.ticket.Done(d.Seq) }()
	r.word(d, b)
	if it.reloaded != nil {
		r.rules = it.reloaded.Rules
	}
	if !d.Excluded {
		r.rules.Mark(&d.Record, d.Inside)
		if err := d.AppendTo(r.log); err != nil {
			d.Seq = 0
			if !errors.Is(err, audit.ErrDropped) {
				r.hooks.Log.Error("a record was not written", zap.Error(err))
			}
			return
		}
	}
	if r.hooks.Observe != nil {
		r.hooks.Observe(&d.Record)
	}
}

// answerSyncs wakes the sessions that wait for the disk. One sync serves them all.
func (r *recorder) answerSyncs(items []item) {
	var err error
	synced := false
	for i := range items {
		waiter := items[i].synced
		if waiter == nil {
			continue
		}
		if !synced {
			err = r.log.Sync()
			synced = true
		}
		waiter <- err
	}
}
