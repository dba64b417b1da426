//go:build linux && !noepoll

package loop

import (
	"runtime"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// maxReady is how many sockets a loop takes at once. What it leaves is for the other loops.
	maxReady = 64

	// slice is how long a loop keeps its processor before it lets other goroutines have it. It
	// must stay under the 10 ms after which the runtime takes it away, which costs far more.
	slice = 7 * time.Millisecond
	// maxBlock bounds one wait in the system.
	maxBlock = 4 * time.Millisecond

	// courtesy is how long a loop that was handed on parks for each wait, since the turn that left needs a processor.
	courtesy = 2 * time.Millisecond
)

// runner is one loop. The goroutine that runs it changes.
type runner struct {
	group *Group
	index int32

	// current is the socket whose turn is on the loop. Whoever swaps it for nil owns the loop.
	current atomic.Pointer[Socket]
	turns   atomic.Uint64
	worked  atomic.Int64 // nanoseconds between waits
	running atomic.Bool

	// These belong to the owner.
	room          [maxReady]unix.EpollEvent
	sockets       [maxReady]*Socket
	ready         []*Socket     // those of sockets that are still to have their turn
	woke, yielded time.Duration // on the group's clock
	politeUntil   time.Duration
	idled         bool // the last wait brought nothing

	seenTurns uint64 // belongs to the overseer
}

func (r *runner) start() {
	r.woke = r.group.now()
	r.group.work.Add(1)
	go r.run()
}

func (r *runner) run() {
	for r.serveReady() {
		if r.index >= r.group.wanted.Load() {
			r.running.Store(false)
			r.group.work.Done()
			return
		}
		r.ready = r.group.poller.sort(r.sockets[:0], r.wait())
	}
}

// takeOver goes on from a turn that has left.
func (r *runner) takeOver() {
	r.politeUntil = r.group.now() + courtesy
	r.run()
}

// rescue goes on from a turn that got stuck. What holds that one may hold the
// others too, so each gets a goroutine, and they do not cost a tick apiece.
func (r *runner) rescue() {
	for len(r.ready) > 0 {
		if s := r.next(); s.signal() {
			go s.takeTurns()
		}
	}
	r.takeOver()
}

func (r *runner) next() *Socket {
	s := r.ready[0]
	r.ready[0] = nil
	r.ready = r.ready[1:]
	return s
}

// serveReady gives the ready sockets their turns, and reports whether this goroutine still owns the loop.
func (r *runner) serveReady() bool {
	for len(r.ready) > 0 {
		s := r.next()
		if !s.signal() {
			continue
		}
		s.runner.Store(r)
		r.turns.Add(1)
		r.current.Store(s)
		r.group.rouseOverseer()
		goesOn := s.turn()
		// Before the socket rests, or the loop's next owner could be in a turn of the same one.
		owns := r.current.CompareAndSwap(s, nil)
		again := goesOn && !s.rest()
		if !owns {
			if again {
				s.takeTurns()
			}
			return false
		}
		if again {
			go s.takeTurns()
		}
	}
	return true
}

func (r *runner) wait() []unix.EpollEvent {
	g := r.group
	now := g.now()
	r.worked.Add(int64(now - r.woke))
	var events []unix.EpollEvent
	if now < r.politeUntil || now-r.yielded > slice || r.idled {
		events = r.yield()
		r.woke = g.now()
		r.yielded = r.woke
	} else {
		events = g.poller.block(r.room[:], maxBlock)
		r.woke = g.now()
	}
	r.idled = len(events) == 0
	return events
}

// yield gives other goroutines the processor. Only a lone loop parks: beside others it would be woken in vain.
func (r *runner) yield() []unix.EpollEvent {
	g := r.group
	events := g.poller.block(r.room[:], 0)
	if len(events) == 0 && r.index == 0 && g.wanted.Load() == 1 {
		return g.poller.park(r.room[:])
	}
	runtime.Gosched()
	if len(events) == 0 {
		return g.poller.block(r.room[:], maxBlock)
	}
	return events
}
