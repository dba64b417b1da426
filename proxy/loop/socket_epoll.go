//go:build linux && !noepoll

package loop

import (
	"cmp"
	"io"
	"net"
	"os"
	"sync"
	"sync/atomic"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Socket is a plain net.Conn until its Pair is adopted. From then on only its turns read it, Read
// gives ErrEmpty where it would wait, and of the deadlines only SetWriteDeadline has an effect.
type Socket struct {
	net.Conn

	// guard is read-locked around each use of fd, none of which blocks. Without it a
	// write could go to another client, who has got the number since this one was closed.
	guard  sync.RWMutex
	fd     int
	closed bool

	group  atomic.Pointer[Group] // set by the adoption
	state  atomic.Uint32
	runner atomic.Pointer[runner] // the loop that gave the latest turn
	turn   func() bool
	unread bool // the last read may have left something; it belongs to the turn

	writing            Mutex
	writeBy            atomic.Pointer[time.Time]
	readable, writable bell
}

// The bits of Socket.state. epoll reports only changes, so they must never be lost.
const (
	inTurn    = 1 << iota // it stays set after the last turn
	signalled             // something has come since the last read began
	hungUp                // so a short read is not the last
)

func (s *Socket) adopt(g *Group, p *Pair) error {
	s.guard.Lock()
	defer s.guard.Unlock()
	raw, err := rawOf(s.Conn)
	if err != nil {
		return err
	}
	// While Go's poller has the socket too, each packet would wake a second thread.
	var failure error
	err = raw.Control(func(fd uintptr) { s.fd, failure = unix.FcntlInt(fd, unix.F_DUPFD_CLOEXEC, 0) })
	if err != nil || failure != nil {
		return cmp.Or(err, failure)
	}
	s.writing.Pair = p
	s.state.Store(inTurn | signalled)
	if err := g.poller.add(s); err != nil {
		unix.Close(s.fd)
		return err
	}
	s.Conn.Close()
	s.group.Store(g)
	return nil
}

// Serve calls turn at once, and then whenever there may be something to read, until it returns
// false. A turn that returns true must have read up to ErrEmpty. A closed socket gets a turn too.
func (s *Socket) Serve(turn func() (goesOn bool)) {
	s.turn = turn
	go s.takeTurns()
}

// takeTurns runs off the loop.
func (s *Socket) takeTurns() {
	for s.turn() {
		if s.rest() {
			return
		}
	}
}

// signal notes that there may be something to read, and reports whether the caller must give a turn.
func (s *Socket) signal() (mine bool) {
	if s.state.Or(inTurn|signalled)&inTurn == 0 {
		return true
	}
	s.readable.ring()
	return false
}

// rest ends a turn, unless something has come meanwhile.
func (s *Socket) rest() bool {
	for {
		state := s.state.Load()
		if state&signalled != 0 {
			return false
		}
		if s.state.CompareAndSwap(state, state&^inTurn) {
			return true
		}
	}
}

func (s *Socket) handOn() bool {
	r := s.runner.Load()
	if r == nil || !r.current.CompareAndSwap(s, nil) {
		return false
	}
	go r.takeOver()
	return true
}

// Read makes one system call for a message, where a net.Conn needs a second to learn that it must wait.
func (s *Socket) Read(into []byte) (int, error) {
	if s.group.Load() == nil {
		return s.Conn.Read(into)
	}
	if len(into) == 0 {
		return 0, nil
	}
	state := s.state.Load()
	if state&signalled != 0 {
		state = s.state.And(^uint32(signalled))
	} else if !s.unread {
		return 0, ErrEmpty
	}
	n, errno := s.transfer(unix.SYS_RECVFROM, into)
	if errno == unix.EAGAIN {
		s.unread = false
		return 0, ErrEmpty
	}
	s.unread = n == 0 || n == len(into) || state&hungUp != 0
	switch {
	case errno != 0:
		return 0, errorOf(errno)
	case n == 0:
		return 0, io.EOF
	}
	return n, nil
}

// Await leaves the loop, and waits until a Read may give something other than ErrEmpty.
func (s *Socket) Await() {
	s.writing.Pair.Leave()
	rung := s.readable.listen()
	for s.state.Load()&signalled == 0 {
		<-rung
	}
}

// Write leaves the loop if the peer has no room. Writes that overlap do not mix.
func (s *Socket) Write(data []byte) (int, error) {
	if s.group.Load() == nil {
		return s.Conn.Write(data)
	}
	s.writing.Lock()
	defer s.writing.Unlock()
	sent := 0
	for sent < len(data) {
		n, errno := s.transfer(unix.SYS_SENDTO, data[sent:])
		sent += n
		err := errorOf(errno)
		if errno == unix.EAGAIN {
			err = s.awaitRoom()
		}
		if err != nil {
			return sent, err
		}
	}
	return sent, nil
}

func (s *Socket) awaitRoom() error {
	s.writing.Pair.Leave()
	poller := s.group.Load().poller
	rung := s.writable.listen()
	// A Unix socket reports room at each read of its peer, so that is asked for only now.
	if err := s.control(func(fd int) error { return poller.watch(fd, readEvents|unix.EPOLLOUT) }); err != nil {
		return err
	}
	var late <-chan time.Time
	if deadline := s.writeBy.Load(); deadline != nil && !deadline.IsZero() {
		late = time.After(time.Until(*deadline))
	}
	select {
	case <-rung:
		return s.control(func(fd int) error { return poller.watch(fd, readEvents) })
	case <-late:
		return os.ErrDeadlineExceeded
	}
}

// transfer never blocks, so it skips the scheduler's bookkeeping.
func (s *Socket) transfer(call uintptr, data []byte) (int, unix.Errno) {
	s.guard.RLock()
	defer s.guard.RUnlock()
	if s.closed {
		return 0, unix.EBADF
	}
	start := unsafe.Pointer(unsafe.SliceData(data))
	for {
		n, _, errno := unix.RawSyscall6(call, uintptr(s.fd), uintptr(start), uintptr(len(data)), unix.MSG_NOSIGNAL, 0, 0)
		if errno == 0 {
			return int(n), 0
		}
		if errno != unix.EINTR {
			return 0, errno
		}
	}
}

func errorOf(errno unix.Errno) error {
	switch errno {
	case 0:
		return nil
	case unix.EBADF:
		return net.ErrClosed
	}
	return errno
}

func (s *Socket) control(use func(fd int) error) error {
	s.guard.RLock()
	defer s.guard.RUnlock()
	if s.closed {
		return net.ErrClosed
	}
	return use(s.fd)
}

// SetWriteDeadline bounds the waits that begin after it.
func (s *Socket) SetWriteDeadline(deadline time.Time) error {
	if s.group.Load() == nil {
		return s.Conn.SetWriteDeadline(deadline)
	}
	s.writeBy.Store(&deadline)
	return nil
}

// CloseWrite tells the peer of an adopted socket that no more will come.
func (s *Socket) CloseWrite() error {
	return s.control(func(fd int) error { return unix.Shutdown(fd, unix.SHUT_WR) })
}

// Close ends all waits for the socket.
func (s *Socket) Close() error {
	s.guard.Lock()
	defer s.guard.Unlock()
	g := s.group.Load()
	if g == nil {
		return s.Conn.Close()
	}
	if s.closed {
		return net.ErrClosed
	}
	s.closed = true
	g.poller.remove(s.fd)
	s.writable.ring()
	if s.signal() {
		go s.takeTurns()
	}
	return unix.Close(s.fd)
}

// bell wakes one goroutine that waits off the loop. Most sockets never have one, and are spared a channel.
type bell struct{ rung atomic.Pointer[chan struct{}] }

// listen must come before the look at what is awaited, since an earlier ring is lost.
func (b *bell) listen() <-chan struct{} {
	if b.rung.Load() == nil {
		b.rung.Store(new(make(chan struct{}, 1)))
	}
	return *b.rung.Load()
}

func (b *bell) ring() {
	if rung := b.rung.Load(); rung != nil {
		wake(*rung)
	}
}

func wake(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
