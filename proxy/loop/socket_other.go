//go:build !linux || noepoll

package loop

import (
	"cmp"
	"errors"
	"io"
	"net"
	"syscall"
)

// Group has no loops here. See socket_epoll.go and group_epoll.go for the contracts.
type Group struct{}

// Start returns a Group.
func Start() (*Group, error) { return &Group{}, nil }

// Close does nothing.
func (*Group) Close() {}

// Socket is a net.Conn whose Read does not wait once it is adopted.
type Socket struct {
	net.Conn
	raw syscall.RawConn
}

// Adopt makes the pair ready to Serve.
func (*Group) Adopt(p *Pair) error {
	var clientErr, serverErr error
	p.Client.raw, clientErr = rawOf(p.Client.Conn)
	p.Server.raw, serverErr = rawOf(p.Server.Conn)
	return errors.Join(clientErr, serverErr)
}

// Serve calls turn whenever there is something to read, until it returns false.
func (s *Socket) Serve(turn func() (goesOn bool)) {
	go func() {
		for turn() {
			s.Await()
		}
	}()
}

func (s *Socket) Read(into []byte) (n int, err error) {
	if s.raw == nil {
		return s.Conn.Read(into)
	}
	closed := s.raw.Read(func(fd uintptr) bool {
		n, err = syscall.Read(int(fd), into)
		for errors.Is(err, syscall.EINTR) {
			n, err = syscall.Read(int(fd), into)
		}
		return true
	})
	switch {
	case errors.Is(err, syscall.EAGAIN):
		return 0, ErrEmpty
	case closed != nil, err != nil:
		return 0, cmp.Or(closed, err)
	case n == 0 && len(into) > 0:
		return 0, io.EOF
	}
	return n, nil
}

// Await waits until a Read may give something other than ErrEmpty.
func (s *Socket) Await() {
	_ = s.raw.Read(func(fd uintptr) bool { // a failure is the next Read's to report
		var first [1]byte
		_, _, err := syscall.Recvfrom(int(fd), first[:], syscall.MSG_PEEK)
		return !errors.Is(err, syscall.EAGAIN)
	})
}

// CloseWrite tells the peer that no more will come.
func (s *Socket) CloseWrite() error {
	var failure error
	err := s.raw.Control(func(fd uintptr) { failure = syscall.Shutdown(int(fd), syscall.SHUT_WR) })
	return cmp.Or(err, failure)
}

func (*Socket) handOn() bool { return false }
