package ingest

import (
	"context"
	"errors"
	"sync"

	"sqlgloss/audit"
	"sqlgloss/ingest/serverlog"
	"sqlgloss/record"
)

const (
	batchItems = 256
	batchBytes = 1 << 20
)

var spareItems = sync.Pool{New: func() any { return new([batchItems]item) }}

// batch is a run of entries, and the state of the log after them.
type batch struct {
	items     []item
	bytes     int
	described chan struct{}

	format    serverlog.Format
	hasBanner bool
	// script is the whole text of a file of statements, in its last batch.
	script string
	notes  serverlog.Notes
	last   bool
	err    error
	// interrupted is set if describing ended early, and items holds only those before that.
	interrupted error
}

// item is an entry with its record, or damage.
type item struct {
	damage *serverlog.Damage
	entry  *serverlog.Entry
	record audit.Record
	id     uint64
	gist   record.Gist
}

func newBatch() *batch {
	return &batch{items: spareItems.Get().(*[batchItems]item)[:0], described: make(chan struct{})}
}

func (b *batch) recycle() {
	clear(b.items[:batchItems])
	spareItems.Put((*[batchItems]item)(b.items[:batchItems]))
}

func (b *batch) add(entry *serverlog.Entry, damage *serverlog.Damage) (full bool) {
	b.items = b.items[:len(b.items)+1] // an item is large, and already zero
	it := &b.items[len(b.items)-1]
	it.entry = entry
	it.damage = damage
	if entry != nil {
		b.bytes += len(entry.Text)
	}
	return len(b.items) == batchItems || b.bytes >= batchBytes
}

// read sends the log's batches in order. Each is described meanwhile.
func (im *Importer) read(ctx context.Context, files []serverlog.Input, batches chan<- *batch) {
	log, err := serverlog.Open(im.opts.Zone, files[0], files[1:]...)
	send := func(b *batch) bool {
		if log != nil {
			b.format = log.Format
			b.hasBanner = log.HasBanner
			b.notes = log.Notes
		}
		go im.describer.describeAll(ctx, b)
		select {
		case batches <- b:
			return true
		case <-ctx.Done():
			return false
		}
	}
	b := newBatch()
	if err == nil {
		for entry, entryErr := range log.Entries() {
			damage, isDamage := errors.AsType[*serverlog.Damage](entryErr)
			if entryErr != nil && !isDamage {
				err = entryErr
				break
			}
			if !b.add(entry, damage) {
				continue
			}
			if !send(b) {
				return
			}
			b = newBatch()
		}
	}
	if log != nil {
		b.script = log.Script
	}
	b.last = true
	b.err = err
	send(b)
}
