package gateway

import (
	"slices"
	"sync"
	"time"

	"sqlgloss/audit"
	"sqlgloss/record"
)

const (
	// Past maxQueuedBytes, a session waits unless it has less than ownBytes in the queue.
	// So the one that floods it waits, and an ordinary one goes on.
	maxQueuedBytes = 16 << 20
	ownBytes       = 16 << 10
	// gatherTime spares the recorder a wake-up for each record, which would cost more than the record.
	gatherTime = 20 * time.Millisecond
	// fullBatch is the size at which a batch no longer waits for more.
	fullBatch = 1 << 20
)

// item is a record for the log, or a request to sync it.
type item struct {
	draft  record.Draft
	ticket audit.Ticket
	// synced, if set, gets the result of a sync that covers the items before it.
	synced chan error
	// reloaded, if set, are the settings that the record announces.
	reloaded *settings

	share *share
	size  int
}

// share is what one session has in the queue. The queue's lock guards it.
type share struct {
	queued int
	// willWait, if set, is called before the session waits for room.
	willWait func()
}

// batch is a run of items.
type batch struct {
	items []item
	// since is when the first was queued.
	since  time.Time
	bytes  int
	urgent bool
}

// queue passes items from many sessions to one recorder. Sessions fill one batch
// while the recorder works through the other.
type queue struct {
	first, hurry chan struct{} // the batch has an item; it should not wait for more

	mu      sync.Mutex
	room    sync.Cond
	filling batch
	// items and bytes count both batches.
	items, bytes int
	syncs        int
	closed       bool
}

func newQueue() *queue {
	q := &queue{first: make(chan struct{}, 1), hurry: make(chan struct{}, 1)}
	q.room.L = &q.mu
	return q
}

// push copies a draft, waiting for room. With no share it never waits. It fails only after close.
func (q *queue) push(d *record.Draft, ticket audit.Ticket, from *share) bool {
	return q.add(from, d.Size(), func(it *item) {
		it.draft = *d
		it.ticket = ticket
	})
}

// pushReload adds the record from which on new settings are in force.
func (q *queue) pushReload(d *record.Draft, s *settings) {
	q.add(nil, d.Size(), func(it *item) {
		it.draft = *d
		it.reloaded = s
	})
}

// pushSync asks for a sync of all that is queued, whose result goes to synced.
func (q *queue) pushSync(synced chan error) bool {
	return q.add(nil, 0, func(it *item) { it.synced = synced })
}

// add fills an item in its place, which spares a copy.
func (q *queue) add(from *share, size int, fill func(*item)) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.isFullFor(from) && from.willWait != nil {
		q.mu.Unlock()
		from.willWait()
		q.mu.Lock()
	}
	for q.isFullFor(from) {
		q.room.Wait()
	}
	if q.closed {
		return false
	}
	b := &q.filling
	b.items = slices.Grow(b.items, 1)[:len(b.items)+1] // reset has cleared it
	it := &b.items[len(b.items)-1]
	fill(it)
	it.share = from
	it.size = size
	if from != nil {
		from.queued += it.size
	}
	if it.synced != nil {
		q.syncs++
	}
	q.items++
	q.bytes += it.size
	b.bytes += it.size
	if len(b.items) == 1 {
		b.since = time.Now()
		wake(q.first)
	}
	if !b.urgent && (it.synced != nil || it.draft.Event == audit.EventBegin || b.bytes >= fullBatch) {
		b.urgent = true
		wake(q.hurry)
	}
	return true
}

func (q *queue) isFullFor(from *share) bool {
	return !q.closed && q.bytes >= maxQueuedBytes && from != nil && from.queued >= ownBytes
}

// take waits for items and swaps them for b, which is empty. If none come before idle fires,
// b stays empty. It returns false when the queue is closed and empty.
func (q *queue) take(b *batch, gather *time.Timer, idle <-chan time.Time) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	for len(q.filling.items) == 0 {
		if q.closed {
			return false
		}
		if !q.await(q.first, idle) {
			return true
		}
	}
	if wait := gatherTime - time.Since(q.filling.since); wait > 0 && !q.filling.urgent && !q.closed {
		gather.Reset(wait)
		q.await(q.hurry, gather.C)
	}
	*b, q.filling = q.filling, *b
	return true
}

// await gives up the lock until there is a signal or the time has come, and reports whether it was a signal.
func (q *queue) await(signal <-chan struct{}, timeout <-chan time.Time) bool {
	q.mu.Unlock()
	defer q.mu.Lock()
	select {
	case <-signal:
		return true
	case <-timeout:
		return false
	}
}

// holdsUpSessions reports whether a session waits for room, or for a sync behind records that are this old.
func (q *queue) holdsUpSessions(age time.Duration) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.bytes >= maxQueuedBytes || q.syncs > 0 && age > awaitedAge
}

// release makes room for items that the recorder is done with.
func (q *queue) release(items []item) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for i := range items {
		it := &items[i]
		if it.share != nil {
			it.share.queued -= it.size
		}
		if it.synced != nil {
			q.syncs--
		}
		q.bytes -= it.size
	}
	q.items -= len(items)
	q.room.Broadcast()
}

// reset keeps the memory of a large batch for as long as large ones come, since to grow one holds up all sessions.
func (b *batch) reset() {
	const keptItems, shrinkFactor = 2048, 8
	clear(b.items)
	isOversized := cap(b.items) > max(keptItems, shrinkFactor*len(b.items))
	*b = batch{items: b.items[:0]}
	if isOversized {
		b.items = nil
	}
}

func (q *queue) depth() int {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.items
}

func (q *queue) close() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.closed = true
	q.room.Broadcast()
	wake(q.first)
	wake(q.hurry)
}

func wake(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
