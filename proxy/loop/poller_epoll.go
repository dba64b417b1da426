//go:build linux && !noepoll

package loop

import (
	"os"
	"sync"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

const (
	readEvents   = unix.EPOLLIN | unix.EPOLLRDHUP | unix.EPOLLET
	brokenEvents = unix.EPOLLHUP | unix.EPOLLERR
)

// poller is an epoll, and the sockets in it.
//
// A loop can wait for it in two ways. To block in the system call is the cheap one, but keeps a
// processor from all other goroutines. To park leaves the wait to Go's poller, which watches the
// gate: a second epoll, with only the first in it. The gate is shut between parks, or each
// packet would wake Go's poller as well.
type poller struct {
	fd, gateFD int
	gateFile   *os.File
	gate       syscall.RawConn

	mu      sync.RWMutex
	sockets []*Socket // by descriptor
}

func newPoller() (*poller, error) {
	fd, err := unix.EpollCreate1(unix.EPOLL_CLOEXEC)
	if err != nil {
		return nil, os.NewSyscallError("epoll_create1", err)
	}
	p := &poller{fd: fd}
	if err := p.makeGate(); err != nil {
		p.gateFile.Close()
		unix.Close(fd)
		return nil, os.NewSyscallError("epoll", err)
	}
	return p, nil
}

func (p *poller) makeGate() (err error) {
	p.gateFD, err = unix.EpollCreate1(unix.EPOLL_CLOEXEC)
	if err != nil {
		return err
	}
	_ = unix.SetNonblock(p.gateFD, true) // which has NewFile give it to Go's poller
	p.gateFile = os.NewFile(uintptr(p.gateFD), "epoll")
	if err := p.gateFile.SetReadDeadline(time.Time{}); err != nil { // fails if that would not take it
		return err
	}
	p.gate, err = p.gateFile.SyscallConn()
	if err != nil {
		return err
	}
	return unix.EpollCtl(p.gateFD, unix.EPOLL_CTL_ADD, p.fd, &unix.EpollEvent{})
}

func (p *poller) close() {
	p.gateFile.Close()
	unix.Close(p.fd)
}

func (p *poller) add(s *Socket) error {
	p.set(s.fd, s)
	err := unix.EpollCtl(p.fd, unix.EPOLL_CTL_ADD, s.fd, &unix.EpollEvent{Events: readEvents, Fd: int32(s.fd)})
	if err != nil {
		p.set(s.fd, nil)
	}
	return os.NewSyscallError("epoll_ctl", err)
}

func (p *poller) watch(fd int, events uint32) error {
	return unix.EpollCtl(p.fd, unix.EPOLL_CTL_MOD, fd, &unix.EpollEvent{Events: events, Fd: int32(fd)})
}

// remove does not leave it to close, since a child that is being started holds the socket too.
func (p *poller) remove(fd int) {
	_ = unix.EpollCtl(p.fd, unix.EPOLL_CTL_DEL, fd, nil)
	p.set(fd, nil)
}

func (p *poller) set(fd int, s *Socket) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if missing := fd + 1 - len(p.sockets); missing > 0 {
		p.sockets = append(p.sockets, make([]*Socket, missing)...)
	}
	p.sockets[fd] = s
}

// block waits in the system, and returns the events that came. It does not tell the scheduler, which would
// take the processor away only to give it back. The collector's signal ends the wait at once.
func (p *poller) block(room []unix.EpollEvent, patience time.Duration) []unix.EpollEvent {
	start := unsafe.Pointer(unsafe.SliceData(room))
	n, _, errno := unix.RawSyscall6(unix.SYS_EPOLL_PWAIT,
		uintptr(p.fd), uintptr(start), uintptr(len(room)), uintptr(patience.Milliseconds()), 0, 0)
	if errno != 0 { // only a signal makes it fail
		return nil
	}
	return room[:n]
}

// park waits as a goroutine does, until there are events or interrupt was called. It is for one loop at a time.
func (p *poller) park(room []unix.EpollEvent) (events []unix.EpollEvent) {
	p.setGate(unix.EPOLLIN)
	defer p.setGate(0)
	_ = p.gate.Read(func(uintptr) bool {
		events = p.block(room, 0)
		return len(events) > 0
	})
	return events
}

func (p *poller) setGate(events uint32) {
	_ = unix.EpollCtl(p.gateFD, unix.EPOLL_CTL_MOD, p.fd, &unix.EpollEvent{Events: events}) // both are open
}

// interrupt ends this park and all later ones.
func (p *poller) interrupt() { _ = p.gateFile.SetReadDeadline(time.Now()) }

// sort wakes the writers that have room, and appends the sockets that have something to read. An event
// may be that of a closed socket whose number was given out again. It then costs a read that finds nothing.
func (p *poller) sort(ready []*Socket, events []unix.EpollEvent) []*Socket {
	p.mu.RLock()
	defer p.mu.RUnlock()
	for _, event := range events {
		s := p.sockets[event.Fd]
		if s == nil {
			continue
		}
		if event.Events&(unix.EPOLLOUT|brokenEvents) != 0 {
			s.writable.ring()
		}
		if event.Events&(unix.EPOLLRDHUP|brokenEvents) != 0 {
			s.state.Or(hungUp)
		}
		if event.Events != unix.EPOLLOUT {
			ready = append(ready, s)
		}
	}
	return ready
}
