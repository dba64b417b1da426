//go:build linux && !noepoll

package loop

import (
	"math"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// tick is how often the overseer looks for a turn that is stuck. Each look wakes a thread.
	tick = 10 * time.Millisecond
	// period is how often it weighs the load.
	period = 100 * time.Millisecond

	// A loop is added when each is busy for more than highLoad of the time. Loops are ended
	// if the rest would then be under lowLoad.
	highLoad = 0.85
	lowLoad  = 0.7
)

// Group is a number of loops, and their overseer.
type Group struct {
	poller  *poller
	runners []runner
	wanted  atomic.Int32 // the loops with an index below this run
	epoch   time.Time

	asleep         atomic.Bool // the overseer is, or is about to be
	rouse, closing chan struct{}
	overseer, work sync.WaitGroup
}

// Start starts the first loop.
func Start() (*Group, error) {
	p, err := newPoller()
	if err != nil {
		return nil, err
	}
	g := &Group{
		poller:  p,
		runners: make([]runner, runtime.GOMAXPROCS(0)),
		epoch:   time.Now(),
		rouse:   make(chan struct{}, 1),
		closing: make(chan struct{}),
	}
	for i := range g.runners {
		g.runners[i].group = g
		g.runners[i].index = int32(i)
	}
	g.setLoops(1)
	g.overseer.Go(g.oversee)
	return g, nil
}

// Adopt makes a pair ready to Serve. Neither socket may be in use, or have bytes in a buffer of its Conn.
// After an error they can only be closed.
func (g *Group) Adopt(p *Pair) error {
	if err := p.Client.adopt(g, p); err != nil {
		return err
	}
	return p.Server.adopt(g, p)
}

func (g *Group) loops() int { return int(g.wanted.Load()) }

// Close ends the loops. All sockets must be closed before.
func (g *Group) Close() {
	close(g.closing)
	g.overseer.Wait()
	g.setLoops(0)
	g.poller.interrupt()
	g.work.Wait()
	g.poller.close()
}

func (g *Group) now() time.Duration { return time.Since(g.epoch) }

// setLoops starts those that are missing. The others end by themselves.
func (g *Group) setLoops(count int) {
	g.wanted.Store(int32(count))
	for i := range count {
		if r := &g.runners[i]; r.running.CompareAndSwap(false, true) {
			r.start()
		}
	}
}

func (g *Group) rouseOverseer() {
	if g.asleep.Load() && g.asleep.CompareAndSwap(true, false) {
		wake(g.rouse)
	}
}

// oversee costs an idle proxy nothing: it sleeps from a period with no turn until the next.
func (g *Group) oversee() {
	before := g.sample()
	for {
		time.Sleep(tick)
		g.rescueStuck()
		select {
		case <-g.closing:
			return
		default:
		}
		if g.now()-before.time < period {
			continue
		}
		after := g.sample()
		g.setLoops(loopsFor(after.loadSince(before), g.loops(), len(g.runners)))
		if after.turns == before.turns && g.loops() == 1 {
			g.sleep()
			after = g.sample()
		}
		before = after
	}
}

// sleep looks at the loops after it has set asleep, and they look at that after they have set current.
func (g *Group) sleep() {
	g.asleep.Store(true)
	for i := range g.runners {
		if g.runners[i].current.Load() != nil {
			return
		}
	}
	select {
	case <-g.rouse:
	case <-g.closing:
	}
}

// rescueStuck hands on each loop that is in the same turn as a tick ago.
func (g *Group) rescueStuck() {
	for i := range g.runners {
		r := &g.runners[i]
		s := r.current.Load()
		turns := r.turns.Load()
		if s != nil && turns == r.seenTurns && r.current.CompareAndSwap(s, nil) {
			go r.rescue()
		}
		r.seenTurns = turns
	}
}

// usage has totals since the start.
type usage struct {
	time, worked, cpu time.Duration
	turns             uint64
}

func (g *Group) sample() usage {
	var process unix.Rusage
	_ = unix.Getrusage(unix.RUSAGE_SELF, &process) // it cannot fail
	u := usage{time: g.now(), cpu: time.Duration(process.Utime.Nano() + process.Stime.Nano())}
	for i := range g.runners {
		u.worked += time.Duration(g.runners[i].worked.Load())
		u.turns += g.runners[i].turns.Load()
	}
	return u
}

// loadSince gives the processors that the loops have used. On a machine that others keep busy a loop is
// seldom seen waiting, but only because it was not running. A further one would not run either.
func (u usage) loadSince(before usage) float64 {
	return float64(min(u.worked-before.worked, u.cpu-before.cpu)) / float64(u.time-before.time)
}

func loopsFor(load float64, loops, most int) int {
	if load > highLoad*float64(loops) {
		return min(loops+(loops+1)/2, most)
	}
	return min(max(int(math.Ceil(load/lowLoad)), 1), loops)
}
