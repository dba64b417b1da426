// Package loop serves many sockets from few goroutines. It knows nothing of what they carry.
//
// A relay's cost is in waking threads. So on Linux a loop takes the ready sockets from one epoll,
// and gives each a turn on its own goroutine. An idle socket has no goroutine and no buffer.
//
// # Turns
//
// A turn is ordinary code, and may block. What makes that safe is that a loop is not tied to a
// goroutine. A turn that is about to wait or to work for long calls [Pair.Leave]: a fresh goroutine
// takes the loop over, with the rest of its ready sockets, and the turn goes on where it is, as a
// goroutine like any other. When it ends, its socket is back in the loops' care.
//
//	loop:  | turn a | turn b ... Leave
//	                              |`-- go --> | turn c | turn d | wait | turn b |
//	                              `-- b waits, writes, and returns ----^
//
// Socket.Write, Socket.Await and [Mutex] leave by themselves before they wait. A turn that blocks
// with no warning is found by the overseer within two ticks, which does the same for it. So to
// leave is never needed for a right result, and never does harm. It only spares others a delay.
//
// A socket has one turn at a time. The two of a Pair may have theirs at once.
//
// # How many loops
//
// One, until it is busy. A second loop with time to spare would be woken for sockets that the first
// was about to serve anyway. The overseer adds and ends loops by the load, up to one for each
// processor. All take from the same epoll, so no socket has to move.
//
// # Other systems
//
// There, and under the build tag noepoll, each socket takes its turns on a goroutine of its own.
package loop

import "errors"

// ErrEmpty is the result of reading an adopted Socket that has nothing for now.
// It is a temporary net.Error, after which crypto/tls can go on reading.
var ErrEmpty error = emptyError{}

type emptyError struct{}

func (emptyError) Error() string   { return "nothing to read for now" }
func (emptyError) Timeout() bool   { return true }
func (emptyError) Temporary() bool { return true }

var errNoDescriptor = errors.New("the connection is no socket")
