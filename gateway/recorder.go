package gateway

import (
	"errors"
	"runtime/debug"
	"slices"
	"time"

	"go.uber.org/zap"

	"sqlgloss/audit"
	"sqlgloss/policy"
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
	// rules are those of the last start or reload record, so that a reader of the log knows which ones marked a record.
	rules *policy.Rules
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
			for i := range chunk {
				r.append(&chunk[i], &b)
			}
			r.log.Flush()
			r.answerSyncs(chunk)
			r.queue.release(chunk)
		}
		r.behind.Store(false) // an idle recorder could not say when it has caught up
		b.reset()
		if !r.journal.Tidy() {
			tidy.Reset(tidyEvery)
		}
	}
}

func (r *recorder) append(it *item, b *batch) {
	if it.synced != nil {
		return
	}
	d := &it.draft
	defer func() {
		it.ticket.Done(d.Seq)
		if cause := recover(); cause != nil {
			r.fault(cause, debug.Stack())
		}
	}()
	if d.OwesEnglish() {
		started := time.Now()
		hurry := r.pace.isBehind(b.since, started) || r.queue.holdsUpSessions(started.Sub(b.since))
		r.behind.Store(hurry)
		d.Word(hurry)
		if !hurry {
			r.pace.spent(started, time.Now(), len(b.items))
		}
	}
	if it.reloaded != nil {
		r.rules = it.reloaded.Rules
	}
	if !d.Excluded {
		r.rules.Mark(&d.Record)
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
