package loop

import (
	"net"
	"runtime"
	"sync"
	"syscall"
)

// Pair is the two sockets of a relay. A turn of either may wait for the other.
type Pair struct{ Client, Server Socket }

// Leave hands on any loop that is in a turn of the pair. Any goroutine may call it, at any time.
// It may give up the processor, so it is not for under a lock that other pairs need.
func (p *Pair) Leave() {
	byClient := p.Client.handOn()
	byServer := p.Server.handOn()
	if byClient || byServer {
		runtime.Gosched() // the loop keeps this thread, and the slow work finds another
	}
}

// Mutex is a lock that no loop waits for. It guards something of one Pair.
type Mutex struct {
	Pair *Pair
	mu   sync.Mutex
}

// Lock leaves the loop if it has to wait.
func (m *Mutex) Lock() {
	if !m.mu.TryLock() {
		m.Pair.Leave()
		m.mu.Lock()
	}
}

// Unlock is that of sync.Mutex.
func (m *Mutex) Unlock() { m.mu.Unlock() }

func rawOf(conn net.Conn) (syscall.RawConn, error) {
	socket, ok := conn.(syscall.Conn)
	if !ok {
		return nil, errNoDescriptor
	}
	return socket.SyscallConn()
}
