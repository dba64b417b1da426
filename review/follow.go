package review

import (
	"cmp"
	"context"
	"iter"
	"maps"
	"slices"
	"time"

	"sqlgloss/audit"
	"sqlgloss/review/store"
)

const (
	pollInterval = 200 * time.Millisecond
	pollsPerList = 10   // new logs are looked for less often than new records
	maxJoined    = 4096 // entries that wait to be joined with later ones of the same poll

	// openBytes bounds the writes of one log that are held until their transactions end. More are read again.
	openBytes = 8 << 20
	// openBefore is how far back a follower looks for the writes of transactions that are open when it starts.
	openBefore = time.Hour
)

// News says why [Source.Watch] gives an entry.
type News uint8

// The kinds of news.
const (
	Added     News = iota
	Settled        // it was given with an unknown effect, and has a known one now
	Withdrawn      // likewise, and the filter does not want that one
)

// Follow gives the last backlog entries that f selects, and then each new one, until ctx ends.
// A long statement shows once as its begin record and again when it ends. A write in an open
// transaction shows at once as unknown, or, if f asks for another effect, when it has that.
func (s *Source) Follow(ctx context.Context, f Filter, backlog int) iter.Seq2[*Entry, error] {
	return pushed(func(emit func(*Entry) error) error {
		w := watcher{search: s.newSearch(f), settles: len(f.Effects) > 0}
		w.tell = func(e *Entry, news News) error {
			if news != Added {
				return nil
			}
			return emit(e)
		}
		return w.run(ctx, backlog, f.Since)
	})
}

// Watch is Follow for a reader that can take back what it showed. Its backlog goes no further back than since.
func (s *Source) Watch(
	ctx context.Context, f Filter, backlog int, since time.Time, tell func(*Entry, News) error,
) error {
	w := watcher{search: s.newSearch(f), settles: true, tell: tell}
	return w.run(ctx, backlog, since)
}

type watcher struct {
	*search
	settles bool // it keeps writes until their transactions end
	tell    func(*Entry, News) error
	logs    map[Log]*watched
}

// watched is what a watcher keeps of one log from poll to poll.
type watched struct {
	after  uint64
	feed   store.Feed
	ledger *ledger
	open   map[uint64]*openWrites // by transaction
	bytes  int
}

// openWrites are the matching writes of a transaction that has not ended.
type openWrites struct {
	entries []*Entry
	bytes   int
	partial bool // there are more, which must be read again
}

func (w *watcher) run(ctx context.Context, backlog int, since time.Time) error {
	err := w.follow(ctx, backlog, since)
	if ctx.Err() != nil {
		return nil
	}
	return err
}

func (w *watcher) follow(ctx context.Context, backlog int, since time.Time) error {
	w.logs = map[Log]*watched{}
	chains, err := w.chains(ctx)
	if err != nil {
		return err
	}
	if err := w.start(ctx, chains, backlog, since); err != nil {
		return err
	}
	ticker := time.NewTicker(pollInterval)
	defer ticker.Stop()
	for polls := 1; ; polls++ {
		for _, c := range chains {
			if err := w.poll(ctx, c); err != nil {
				return err
			}
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-ticker.C:
		}
		if polls%pollsPerList == 0 || len(chains) == 0 {
			chains, err = w.chains(ctx)
			if err != nil {
				return err
			}
		}
	}
}

func (w *watcher) of(log Log) *watched {
	if w.logs[log] == nil {
		w.logs[log] = &watched{ledger: newLedger(), open: map[uint64]*openWrites{}}
	}
	return w.logs[log]
}

// start notes where each log ends and which transactions are open, and gives the backlog.
func (w *watcher) start(ctx context.Context, chains []store.Chain, backlog int, since time.Time) (err error) {
	ends := map[Log]uint64{}
	for _, c := range chains {
		ends[c.Log()], err = c.Last(ctx)
		if err != nil {
			return err
		}
		w.of(c.Log()).after = ends[c.Log()]
	}
	if err := w.findOpen(ctx); err != nil {
		return err
	}
	f := w.filter
	f.Since = later(f.Since, since)
	f.typed = f.typed && f.Since.Equal(w.filter.Since)
	recent := w.source.newSearch(f)
	chains, err = recent.chains(ctx)
	if err != nil {
		return err
	}
	return recent.last(ctx, chains, backlog, ends, func(e *Entry) error {
		if restsOnTxn(e) && e.Effect != EffectUnknown {
			delete(w.of(e.Log).open, e.Txn) // it has ended meanwhile
		} else if restsOnTxn(e) && w.settles {
			w.of(e.Log).open[e.Txn] = &openWrites{partial: true}
		}
		return w.tell(e, Added)
	})
}

func (w *watcher) findOpen(ctx context.Context) error {
	if !w.settles {
		return nil
	}
	f := w.filter
	f.Since = later(f.Since, time.Now().Add(-openBefore))
	f.Effects = []string{string(EffectUnknown)}
	recent := w.aside(f)
	recent.narrow = lastParts
	_, err := recent.all(ctx, func(e *Entry) bool {
		if log := w.of(e.Log); restsOnTxn(e) && e.Seq <= log.after {
			log.open[e.Txn] = &openWrites{partial: true}
		}
		return false
	})
	return err
}

// restsOnTxn is true for a write whose effect is decided by the end of its transaction.
func restsOnTxn(e *Entry) bool { return e.IsWrite() && ownEffect(&e.Record) == "" }

func (w *watcher) poll(ctx context.Context, c store.Chain) error {
	log := w.of(c.Log())
	if log.feed == nil {
		log.feed = c.Follow(ctx, log.after)
	}
	var held []*Entry
	err := log.feed(func(h audit.Header, line []byte) error {
		log.after = h.Seq
		if ref, ok := referenceOf(h, line, true); ok {
			log.ledger.learn(ref)
		}
		if !w.matchesHeader(&h) {
			return nil
		}
		e := new(Entry)
		if err := e.decode(c.Log(), string(line)); err != nil {
			w.damaged(err)
		} else if w.Matches(&e.Record) {
			held = append(held, e)
		}
		if len(held) < maxJoined {
			return nil
		}
		full := held
		held = nil
		return w.release(ctx, c.Log(), full)
	})
	if err != nil {
		return err
	}
	return w.release(ctx, c.Log(), held)
}

// release gives the writes that the lines so far have settled, and then the new entries.
func (w *watcher) release(ctx context.Context, id Log, entries []*Entry) error {
	log := w.of(id)
	l := log.ledger
	firstNew := log.after + 1
	if len(entries) > 0 {
		firstNew = entries[0].Seq
	}
	if err := w.settle(ctx, id, firstNew); err != nil {
		return err
	}
	for _, e := range entries {
		if err := w.join(e, l, func(e *Entry) error { return w.tell(e, Added) }); err != nil {
			return err
		}
		if w.settles && restsOnTxn(e) && e.Effect == EffectUnknown && l.isOpen(e.Txn) {
			log.keep(e)
		}
	}
	log.ledger = l.ofOpenTransactions()
	return nil
}

func (log *watched) keep(e *Entry) {
	if log.open[e.Txn] == nil {
		log.open[e.Txn] = new(openWrites)
	}
	writes := log.open[e.Txn]
	size := len(e.line) + entryBytes
	writes.partial = writes.partial || log.bytes+size > openBytes
	if !writes.partial {
		kept := *e // the reader has e itself
		writes.entries = append(writes.entries, &kept)
		writes.bytes += size
		log.bytes += size
	}
}

// settle tells what became of the writes before the record firstNew whose transactions have ended.
func (w *watcher) settle(ctx context.Context, id Log, firstNew uint64) error {
	log := w.of(id)
	var settled []*Entry
	for txn, writes := range log.open {
		if log.ledger.isOpen(txn) {
			continue
		}
		delete(log.open, txn)
		log.bytes -= writes.bytes
		if writes.partial || log.ledger.lacksSavepoint(txn) {
			if err := w.settleFromStore(ctx, id, txn, firstNew); err != nil {
				return err
			}
			continue
		}
		settled = append(settled, writes.entries...)
	}
	slices.SortFunc(settled, func(a, b *Entry) int { return cmp.Compare(a.Seq, b.Seq) })
	for _, e := range settled {
		e.Effect = log.ledger.effect(&e.Record)
		if err := w.tellEffect(e); err != nil {
			return err
		}
	}
	return nil
}

func (w *watcher) settleFromStore(ctx context.Context, id Log, txn, firstNew uint64) error {
	f := w.filter
	f.Logs = []string{id.ID}
	f.Txn = txn
	f.Effects = nil
	for e, err := range w.aside(f).entries(ctx) {
		if err != nil || e.Seq >= firstNew {
			return err
		}
		if !restsOnTxn(e) {
			continue
		}
		if err := w.tellEffect(e); err != nil {
			return err
		}
	}
	return nil
}

// tellEffect is for a write that was unknown when it came.
func (w *watcher) tellEffect(e *Entry) error {
	wasGiven := w.matchesEffect(EffectUnknown)
	isWanted := w.matchesEffect(e.Effect)
	switch {
	case e.Effect == EffectUnknown:
		return nil
	case wasGiven && isWanted:
		return w.tell(e, Settled)
	case wasGiven:
		return w.tell(e, Withdrawn)
	case isWanted:
		return w.tell(e, Added)
	}
	return nil
}

func (l *ledger) isOpen(txn uint64) bool { return !l.ended.has(txn) && l.restarted <= txn }

// ofOpenTransactions gives a ledger that has only what later records may still need.
func (l *ledger) ofOpenTransactions() *ledger {
	next := newLedger()
	next.savepoints = l.savepoints
	next.undone = l.undone
	maps.DeleteFunc(next.undone, func(txn uint64, _ []undo) bool { return !l.isOpen(txn) })
	return next
}
