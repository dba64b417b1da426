package report

import (
	"context"
	"hash/maphash"
	"time"

	"sqlgloss/review"
)

// maxRemembered bounds each memory, at about 9 MB.
const maxRemembered = 200_000

var seed = maphash.MakeSeed()

// memory holds a number for each pair of names. It keeps their hash, so it takes the same room for any names.
type memory struct {
	numbers map[uint64]uint64
	full    bool // a pair was left out
}

func hashOf(a, b string) uint64 { return maphash.Comparable(seed, [2]string{a, b}) }

func (m *memory) get(a, b string) uint64 { return m.numbers[hashOf(a, b)] }

// raise keeps the greater of n and the pair's number, and returns the one before.
func (m *memory) raise(a, b string, n uint64) uint64 { return m.raiseKey(hashOf(a, b), n) }

func (m *memory) merge(other *memory) {
	m.full = m.full || other.full
	for key, n := range other.numbers {
		m.raiseKey(key, n)
	}
}

func (m *memory) raiseKey(key, n uint64) uint64 {
	before, known := m.numbers[key]
	switch {
	case m.numbers == nil:
		m.numbers = map[uint64]uint64{key: n}
	case !known && len(m.numbers) >= maxRemembered:
		m.full = true
	case n > before:
		m.numbers[key] = n
	}
	return before
}

// isNew is true the first time that it is given a pair.
func (m *memory) isNew(a, b string) bool { return m.raise(a, b, 1) == 0 }

// Baseline is the time before a period, against which something is new.
type Baseline struct {
	Period
	Records uint64 `json:"records"`
}

// baseline is what was seen then.
type baseline struct {
	Baseline
	accounts, addresses, shapes memory
	reads                       memory // the most rows, by account and shape
}

// baselineFields are all that learn looks at, also through the methods that it calls.
var baselineFields = []string{
	"user", "client", "command", "digest", "kind", "reads", "writes", "indirect",
	"decision", "outcome", "rows", "imported",
}

func (b *baseline) learn(e *event) {
	b.Records++
	if e.succeeded() && b.addresses.isNew(e.User, e.Host()) {
		b.accounts.isNew(e.User, "")
	}
	if e.ran() {
		b.shapes.isNew(e.Digest, "")
	}
	if e.IsRead() {
		b.reads.raise(e.User, e.Digest, *e.Rows)
	}
}

// newPart is for a [review.Survey].
func (b *baseline) newPart() (add func(*review.Entry), done func()) {
	part := new(baseline)
	e := new(event)
	add = func(entry *review.Entry) {
		e.Entry = entry
		part.learn(e)
	}
	done = func() {
		b.Records += part.Records
		b.accounts.merge(&part.accounts)
		b.addresses.merge(&part.addresses)
		b.shapes.merge(&part.shapes)
		b.reads.merge(&part.reads)
	}
	return add, done
}

// surveyBaseline has the days before since learned while the logs are verified.
func (e *event) surveyBaseline(since time.Time) *review.Survey {
	b := e.baseline
	b.Period = Period{since.In(e.Zone).AddDate(0, 0, -e.BaselineDays).UTC(), since}
	return &review.Survey{Since: b.Since, Until: b.Until, Fields: baselineFields, NewPart: b.newPart}
}

// finishBaseline reads those days again, in order, if the survey met damage or more names than are remembered.
func (e *event) finishBaseline(ctx context.Context, source *review.Source, survey *review.Survey) error {
	b := e.baseline
	if survey.Complete && !b.overflowed() {
		return nil
	}
	*b = baseline{Baseline: Baseline{Period: b.Period}}
	return source.Each(ctx, review.Filter{Since: b.Since, Until: b.Until, NoConsole: true}, func(entry *review.Entry) {
		e.Entry = entry
		b.learn(e)
	})
}

func (b *baseline) overflowed() bool {
	return b.accounts.full || b.addresses.full || b.shapes.full || b.reads.full
}
