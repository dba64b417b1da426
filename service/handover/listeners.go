package handover

import (
	"net"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// Listeners keeps a copy of each listening socket, by a name that the next process will ask for too.
// A socket queues clients until both its copy and its listener are closed. The zero value is empty.
type Listeners struct{ sockets map[string]*socket }

type socket struct {
	file *os.File
	// path is that of a Unix socket.
	path string
	// inherited is set while the process that it came from may still need it, and used once it is asked for.
	inherited, used bool
}

// Listen returns a listener on the socket of that name. If there is none, open makes it.
func (ls *Listeners) Listen(name string, open func() (net.Listener, error)) (net.Listener, error) {
	if s := ls.sockets[name]; s != nil {
		s.used = true
		return net.FileListener(s.file)
	}
	l, err := open()
	if err != nil {
		return nil, err
	}
	file, err := duplicate(l.(syscall.Conn))
	if err != nil {
		l.Close()
		return nil, err
	}
	s := &socket{file: file, used: true}
	if onPath, ok := l.(*net.UnixListener); ok {
		onPath.SetUnlinkOnClose(false)
		s.path = l.Addr().String()
	}
	ls.add(name, s)
	return l, nil
}

func (ls *Listeners) add(name string, s *socket) {
	if ls.sockets == nil {
		ls.sockets = map[string]*socket{}
	}
	ls.sockets[name] = s
}

// duplicate is used in place of the listener's File, which would make the socket block once it is passed on.
func duplicate(l syscall.Conn) (*os.File, error) {
	raw, err := l.SyscallConn()
	if err != nil {
		return nil, err
	}
	var copied int
	var copyErr error
	if err := raw.Control(func(fd uintptr) { copied, copyErr = unix.FcntlInt(fd, unix.F_DUPFD_CLOEXEC, 0) }); err != nil {
		return nil, err
	}
	if copyErr != nil {
		return nil, copyErr
	}
	return os.NewFile(uintptr(copied), "listener"), nil
}

// adopt makes the inherited sockets this process's own, and closes those that its settings no longer name.
func (ls *Listeners) adopt() {
	for name, s := range ls.sockets {
		s.inherited = false
		if !s.used {
			s.close()
			delete(ls.sockets, name)
		}
	}
}

func (s *socket) close() {
	s.file.Close()
	if s.path != "" && !s.inherited {
		_ = os.Remove(s.path) // the next start replaces one that stays
	}
}

// Close closes the copies, and removes the files of the Unix sockets that no other process has.
func (ls *Listeners) Close() {
	for _, s := range ls.sockets {
		s.close()
	}
	ls.sockets = nil
}

// leave closes the copies of sockets that another process has taken over.
func (ls *Listeners) leave() {
	for _, s := range ls.sockets {
		s.file.Close()
	}
	ls.sockets = nil
}
