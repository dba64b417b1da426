package report

import (
	"maps"
	"time"

	"sqlgloss/review"
	"sqlgloss/review/page"
)

const (
	burstWindow = 5 * time.Minute
	maxWatched  = 10_000 // addresses and accounts with recent denials
)

// bursts finds runs of denials.
type bursts struct {
	size int
	runs map[uint64]*run
	// current is the burst of the last denial that was in one. continuedBy is that denial, unless it started the burst.
	current     *run
	continuedBy *review.Entry
}

type run struct {
	filter, name string // a search's filter, and the address or account
	first        time.Time
	recent       []time.Time // the last denials, at most size of them
	denials      uint64
	isBurst      bool
	finding      *Finding
}

func newBursts(size int) *bursts { return &bursts{size: size, runs: map[uint64]*run{}} }

// add takes a denial. If it is the one that makes a burst, it says whose that is.
// A denial that is part of its address's burst starts none for its account, and the other way round.
func (b *bursts) add(e *review.Entry) (whose string) {
	fromAddress := b.extend("client", e.Host(), e.Time)
	ofAccount := b.extend("user", e.User, e.Time)
	switch {
	case fromAddress.isBurst || ofAccount.isBurst:
		b.current = fromAddress
		if !fromAddress.isBurst {
			b.current = ofAccount
		}
		b.continuedBy = e
		return ""
	case fromAddress.isDense(b.size):
		b.current = fromAddress
		whose = "from this address"
	case ofAccount.isDense(b.size):
		b.current = ofAccount
		whose = "of this account"
	default:
		return ""
	}
	b.current.isBurst = true
	return whose
}

// extend adds a denial to the run of a name. An empty name has none.
func (b *bursts) extend(filter, name string, at time.Time) *run {
	if name == "" {
		return new(run)
	}
	key := hashOf(filter, name)
	r := b.runs[key]
	if r == nil || r.endedBy(at) {
		b.makeRoom(at)
		r = &run{filter: filter, name: page.Name(name), first: at}
		b.runs[key] = r
	}
	r.recent = append(r.recent[max(0, len(r.recent)+1-b.size):], at)
	r.denials++
	return r
}

func (r *run) isDense(size int) bool {
	return len(r.recent) >= size && r.recent[size-1].Sub(r.recent[0]).Abs() <= burstWindow
}

func (r *run) endedBy(at time.Time) bool {
	return at.Sub(r.recent[len(r.recent)-1]).Abs() > burstWindow
}

// makeRoom forgets the runs that have ended, and in a flood of names also the shortest.
func (b *bursts) makeRoom(now time.Time) {
	if len(b.runs) < maxWatched {
		return
	}
	for shortest := 0; len(b.runs) > maxWatched/2; shortest++ {
		maps.DeleteFunc(b.runs, func(_ uint64, r *run) bool { return r.endedBy(now) || len(r.recent) <= shortest })
	}
}
