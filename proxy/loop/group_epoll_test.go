//go:build linux && !noepoll

package loop

import (
	"runtime"
	"testing"
	"time"
)

func TestLoopsFollowTheLoad(t *testing.T) {
	for _, c := range []struct {
		load        float64
		loops, want int
	}{{0, 1, 1}, {0.8, 1, 1}, {0.9, 1, 2}, {0.9, 2, 2}, {0.6, 2, 1}, {3.9, 4, 6}, {7.9, 8, 8}, {1, 8, 2}} {
		if got := loopsFor(c.load, c.loops, 8); got != c.want {
			t.Errorf("a load of %v on %d loops gives %d, want %d", c.load, c.loops, got, c.want)
		}
	}
}

func TestSeveralLoopsComeAndGo(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(4))
	g := start(t)
	for range 2 {
		g.setLoops(4)
		converse(t, g)
		for deadline := time.Now().Add(patience); g.runners[1].running.Load(); time.Sleep(time.Millisecond) {
			if time.Now().After(deadline) {
				t.Fatal("a second loop runs with nothing to do")
			}
		}
	}
}

func TestIdleSocketsHaveNoGoroutine(t *testing.T) {
	const pairs = 50
	g := start(t)
	before := runtime.NumGoroutine()
	for range pairs {
		p, client, server := adopted(t, g)
		forward(p, p.Leave)
		passes(t, client, server, []byte("once"))
	}
	for deadline := time.Now().Add(patience); runtime.NumGoroutine() > before; time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("%d goroutines more than before", runtime.NumGoroutine()-before)
		}
	}
}
