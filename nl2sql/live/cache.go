// Package live prepares a database for questions, from its catalog and from samples of its values. It reads through
// the asker's own session, so that the server's privileges decide what a question can know.
//
// Names are read again for every question: a change of schema or of privileges counts at once. Only sampled values
// are cached, for one account with one set of roles. A table's sample is dropped when its readable columns change,
// and after five minutes at the latest, whether or not anyone asks again.
package live

import (
	"context"
	"crypto/sha256"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"sqlgloss/catalog"
	"sqlgloss/catalog/dbconn"
	"sqlgloss/nl2sql/glossary"
	"sqlgloss/nl2sql/interpret"
	"sqlgloss/nl2sql/link"
)

// maxViewers bounds the cache, at about 30 MB each for the largest.
const maxViewers = 64

// Snapshot is a database as one account sees it. It is immutable.
type Snapshot struct {
	Index *link.Index
	// Hidden lists, by lower-case table name, the columns that were left out.
	Hidden map[string][]string
	// UnusedTerms are the glossary's entries that name nothing here.
	UnusedTerms []string
	// Names is a hash of the tables and columns. A tree of one snapshot fits another with the same.
	Names [sha256.Size]byte
}

// Cache keeps the samples of each viewer. It is safe for concurrent use.
type Cache struct {
	terms func(database string) glossary.Layers
	now   func() time.Time

	mu      sync.Mutex
	entries *simplelru.LRU[catalog.Viewer, entry]
	sweeper *time.Timer // runs while any entry has a sample
}

// entry is immutable.
type entry struct {
	samples  map[string]*sample // by the table's signature
	snapshot *Snapshot          // nil once one of its samples has expired
	digest   [sha256.Size]byte  // of the catalog that the snapshot was made from
}

// NewCache returns an empty cache. Terms gives what a team adds to a database, and takes out of it.
func NewCache(terms func(database string) glossary.Layers) *Cache {
	entries, _ := simplelru.NewLRU[catalog.Viewer, entry](maxViewers, nil) // fails only for a size below 1
	return &Cache{terms: terms, entries: entries, now: time.Now}
}

// Read returns the session's current database. Where time does not allow a sample
// of every table, the question decides which come first, and later ones take the rest.
func (c *Cache) Read(ctx context.Context, s dbconn.Session, question string) (*Snapshot, error) {
	inTransaction, _ := s.Transaction() // before a read of ours can open one
	viewer, err := catalog.ReadViewer(ctx, s)
	if err != nil {
		return nil, err
	}
	listed, err := catalog.Read(ctx, s, viewer)
	if err != nil {
		return nil, err
	}
	terms := c.terms(viewer.Database)
	visible, hidden := listed.Keep(func(table string, column catalog.Column) bool {
		return column.Readable && !terms.Hides(viewer.Database, table, column.Name)
	})

	old := c.get(viewer)
	next := entry{samples: map[string]*sample{}, snapshot: old.snapshot, digest: listed.Digest()}
	for i := range visible.Tables {
		if key := signature(&visible.Tables[i]); old.samples[key] != nil {
			next.samples[key] = old.samples[key]
		}
	}
	changed, err := c.resample(ctx, s, visible, question, inTransaction, next.samples)
	if err != nil {
		return nil, err
	}
	if changed || next.snapshot == nil || next.digest != old.digest {
		db := newDatabase(visible, next.samples)
		unused := terms.Apply(db)
		interpret.Schema(db)
		next.snapshot = &Snapshot{Index: link.NewIndex(db), Hidden: hidden, UnusedTerms: unused, Names: namesOf(db)}
	}
	c.put(viewer, next)
	return next.snapshot, nil
}

// resample takes the samples that are missing or stale, for as long as time allows.
func (c *Cache) resample(
	ctx context.Context, s dbconn.Session, visible *catalog.Schema, question string, inTransaction bool,
	samples map[string]*sample,
) (changed bool, err error) {
	locks, err := dbconn.ReadsLock(ctx, s)
	if locks || err != nil {
		return false, err
	}
	start := c.now()
	quota := quotaFor(visible.Tables)
	order, near := samplingOrder(visible, question)
	// A transaction that has written keeps its metadata locks despite the savepoint of
	// Aside. It is not to hold up DDL on tables that have nothing to do with the question.
	if inTransaction {
		order = slices.DeleteFunc(order, func(t *catalog.Table) bool { return near[t.Name] == 0 })
	}
	for _, t := range order {
		now := c.now()
		spent := now.Sub(start)
		old := samples[signature(t)]
		if spent > firstTime || old != nil && (spent > refreshTime || !old.isStale(now, near[t.Name] > 0)) {
			continue
		}
		fresh, err := takeSample(ctx, s, t, quota)
		if err != nil {
			return false, err
		}
		fresh.taken = now
		fresh.cost = c.now().Sub(now)
		samples[signature(t)] = fresh
		changed = changed || !fresh.equal(old)
	}
	return changed, nil
}

func (c *Cache) get(viewer catalog.Viewer) entry {
	c.mu.Lock()
	defer c.mu.Unlock()
	e, _ := c.entries.Get(viewer)
	return e.withoutExpired(c.now())
}

func (c *Cache) put(viewer catalog.Viewer, e entry) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.entries.Add(viewer, e)
	if c.sweeper == nil {
		c.sweeper = time.AfterFunc(sweepEvery, c.sweep)
	}
}

// sweep drops the samples that have expired, also those of viewers who ask no more.
func (c *Cache) sweep() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, viewer := range c.entries.Keys() { // oldest first, so that adding them again keeps their order
		e, _ := c.entries.Peek(viewer)
		e = e.withoutExpired(c.now())
		if len(e.samples) == 0 {
			c.entries.Remove(viewer)
		} else {
			c.entries.Add(viewer, e)
		}
	}
	c.sweeper = nil
	if c.entries.Len() > 0 {
		c.sweeper = time.AfterFunc(sweepEvery, c.sweep)
	}
}

func (e entry) withoutExpired(now time.Time) entry {
	kept := maps.Clone(e.samples)
	maps.DeleteFunc(kept, func(_ string, s *sample) bool { return s.isExpired(now) })
	if len(kept) == len(e.samples) {
		return e
	}
	return entry{samples: kept} // the snapshot holds the values too
}
