package explain

import (
	"slices"
	"sync"

	"sqlgloss/sqlgraph/sqltext"
)

// maxVariants is the most wordings that one shape keeps, for different values.
const maxVariants = 16

// shapeOverhead is about what a shape costs besides its key and wordings.
const shapeOverhead = 160

// cache keeps wordings by shape, in two generations. When the young one has
// filled half the budget, the old one is dropped. A hit moves its shape to the
// young one, so a flood of new shapes does not push out those in use.
type cache struct {
	mu           sync.Mutex
	budget       int64
	young, old   generation
	hits, misses uint64
}

type generation struct {
	shapes map[string][]*wording
	bytes  int64
}

func newCache(budget int64) *cache {
	return &cache{budget: budget, young: generation{shapes: map[string][]*wording{}}}
}

func (c *cache) get(key []byte, values []sqltext.Value) *wording {
	c.mu.Lock()
	defer c.mu.Unlock()
	variants, isYoung := c.young.shapes[string(key)]
	if !isYoung {
		if variants = c.old.take(key); variants != nil {
			c.store(key, variants)
		}
	}
	for _, w := range variants {
		if w.fits(values) {
			c.hits++
			return w
		}
	}
	c.misses++
	return nil
}

// put keeps a wording, in the place of any other that fits these values.
func (c *cache) put(key []byte, values []sqltext.Value, w *wording) {
	if w.failed || shapeSize(key, []*wording{w}) > c.budget/32 {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	variants := slices.Concat([]*wording{w}, c.young.take(key), c.old.take(key))
	variants = slices.DeleteFunc(variants, func(other *wording) bool { return other != w && other.fits(values) })
	c.store(key, slices.Delete(variants, min(len(variants), maxVariants), len(variants)))
}

func (c *cache) store(key []byte, variants []*wording) {
	size := shapeSize(key, variants)
	if c.young.bytes+size > c.budget/2 {
		c.old, c.young = c.young, generation{shapes: map[string][]*wording{}}
	}
	c.young.shapes[string(key)] = variants
	c.young.bytes += size
}

// take removes a shape, and returns its wordings.
func (g *generation) take(key []byte) []*wording {
	variants, ok := g.shapes[string(key)]
	if ok {
		delete(g.shapes, string(key))
		g.bytes -= shapeSize(key, variants)
	}
	return variants
}

func shapeSize(key []byte, variants []*wording) int64 {
	size := shapeOverhead + len(key)
	for _, w := range variants {
		size += w.size()
	}
	return int64(size)
}

func (c *cache) stats() Stats {
	c.mu.Lock()
	defer c.mu.Unlock()
	return Stats{Hits: c.hits, Misses: c.misses, Bytes: c.young.bytes + c.old.bytes}
}
