package review

import (
	"context"
	"fmt"
	"runtime"
	"sync"

	"golang.org/x/sync/semaphore"

	"sqlgloss/audit"
	"sqlgloss/review/store"
)

// The memory of a search, which all its logs share.
const (
	aheadBytes   = 32 << 20 // read, and not yet taken in order
	waitingBytes = 8 << 20  // matches that wait for the end of a transaction
	batchBytes   = 128 << 10
	entryBytes   = 700 // what an entry takes besides its line
	itemBytes    = 128
	maxReaders   = 4
)

// item is what a reader hands on of a line. One of its fields is set, or none for a line that did not match.
type item struct {
	line      string // becomes an entry, or damage
	entry     *Entry
	reference *reference
	damage    error
	// resumes is the number of a line that does not follow the part's line before it.
	resumes uint64
}

// batch is a run of items.
type batch struct {
	items   []item
	bytes   int64
	through uint64 // the last line that was read
	decoded chan struct{}
}

func (b *batch) add(it item, size int) {
	b.items = append(b.items, it)
	b.bytes += int64(size + itemBytes)
}

// decode takes most of the time of a search that wants many lines, so each batch does it on its own goroutine.
func (b batch) decode(log Log, m *Matcher) {
	defer close(b.decoded)
	spare := new(Entry)
	for i := range b.items {
		it := &b.items[i]
		if it.line == "" {
			continue
		}
		it.damage = spare.decode(log, it.line)
		it.line = ""
		if it.damage == nil && m.Matches(&spare.Record) {
			it.entry = spare
			spare = new(Entry)
		}
	}
}

// decode fills e from a line of log.
func (e *Entry) decode(log Log, line string) error {
	e.Log = log
	e.line = line
	if err := audit.Decode(line, &e.Record); err != nil {
		h, _ := audit.Peek([]byte(line))
		return &audit.Damage{Path: fmt.Sprintf("log %s, record %d", log.ID, h.Seq), Err: err}
	}
	if e.Event == audit.EventBegin {
		e.Outcome = audit.OutcomeUnknown
	}
	return nil
}

// scan emits the entries of the parts in order. It reads several parts at a time.
func (s *search) scan(ctx context.Context, c store.Chain, parts []store.Part, emit func(*Entry) error) error {
	var running sync.WaitGroup
	defer running.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	j := joiner{search: s, emit: emit, lookahead: lookahead{chain: c}, limit: waitingBytes / s.sideBySide}
	defer j.lookahead.close()

	width := max(1, min(runtime.GOMAXPROCS(0), maxReaders)/s.sideBySide)
	limit := int64(max(aheadBytes/width/s.sideBySide, batchBytes))
	var readers []*partReader
	for len(parts)+len(readers) > 0 {
		for ; len(parts) > 0 && len(readers) < width; parts = parts[1:] {
			r := newPartReader(s, c.Log(), parts[0], limit)
			running.Go(func() { r.run(ctx) })
			readers = append(readers, r)
		}
		r := readers[0]
		readers = readers[1:]
		for b := range r.batches {
			<-b.decoded
			if err := j.take(ctx, b); err != nil {
				return err
			}
			r.room.Release(b.bytes)
		}
		if r.err != nil {
			return r.err
		}
	}
	return j.release(ctx, 0)
}

// partReader turns one part into batches, and keeps at most limit bytes ahead of their taker.
type partReader struct {
	search *search
	log    Log
	part   store.Part
	limit  int64

	batches chan batch
	room    *semaphore.Weighted
	err     error // set before batches closes

	filling batch
	folded  []byte // the prefilter's memory
}

func newPartReader(s *search, log Log, part store.Part, limit int64) *partReader {
	return &partReader{
		search: s, log: log, part: part, limit: limit,
		batches: make(chan batch, limit/batchBytes), room: semaphore.NewWeighted(limit),
	}
}

func (r *partReader) run(ctx context.Context) {
	defer close(r.batches)
	visit := func(h audit.Header, line []byte) error {
		r.add(h, line)
		return r.sendIfFull(ctx)
	}
	damaged := func(err error) {
		r.filling.add(item{damage: err}, 0)
		_ = r.sendIfFull(ctx) // the next line, or the end, finds the same error
	}
	r.err = r.part(visit, damaged)
	if err := r.send(ctx); r.err == nil {
		r.err = err
	}
}

func (r *partReader) add(h audit.Header, line []byte) {
	b := &r.filling
	if h.Seq != b.through+1 {
		b.add(item{resumes: h.Seq}, 0)
	}
	b.through = h.Seq
	if ref, ok := referenceOf(h, line, !r.search.skipEffects); ok {
		b.add(item{reference: new(ref)}, len(ref.savepoint))
	}
	if !r.search.matchesHeader(&h) {
		return
	}
	if saw := r.search.source.sawUnknown; saw != nil && !saw.Load() && mayHaveUnknownReach(line) {
		saw.Store(true)
	}
	if r.search.prefilter.passes(h.Event, line, &r.folded) {
		b.add(item{line: string(line)}, len(line)+entryBytes)
	}
}

func (r *partReader) sendIfFull(ctx context.Context) error {
	if r.filling.bytes < batchBytes {
		return ctx.Err()
	}
	return r.send(ctx)
}

func (r *partReader) send(ctx context.Context) error {
	b := r.filling
	b.bytes = min(b.bytes, r.limit)
	if err := r.room.Acquire(ctx, b.bytes); err != nil {
		return err
	}
	r.filling = batch{items: make([]item, 0, len(b.items)), through: b.through}
	b.decoded = make(chan struct{})
	go b.decode(r.log, r.search.Matcher)
	select {
	case r.batches <- b:
	case <-ctx.Done():
	}
	return ctx.Err()
}
