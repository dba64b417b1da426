package sqlgraph

import "runtime"

// A statement is read while its own client waits, so its cost is that client's. Costly
// readings also take turns, across all clients. That bounds their memory, which for a parse is
// hundreds of times the text, and leaves a processor to the ordinary statements, which never wait.
const (
	// smallText is the longest text that is parsed without a turn.
	smallText = 2 << 10
	// largeText is the longest text that is lexed and masked without a turn.
	largeText = 64 << 10
)

// Large texts have turns of their own, so that a report's query does not wait for a dump.
var (
	parseTurns = newTurns()
	largeTurns = newTurns()
)

type turns chan struct{}

func newTurns() turns { return make(turns, max(runtime.GOMAXPROCS(0)/2, 1)) }

// take waits for a turn, and returns the function that ends it.
func (t turns) take() (end func()) {
	t <- struct{}{}
	return func() { <-t }
}
