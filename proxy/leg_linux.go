package proxy

import (
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// isSameUser reports whether the peer of a Unix socket runs as this process's user.
func (l *leg) isSameUser() (same bool) {
	conn, ok := l.socket.Conn.(syscall.Conn)
	if !ok || !l.isSocket() {
		return false
	}
	raw, err := conn.SyscallConn()
	if err != nil {
		return false
	}
	_ = raw.Control(func(fd uintptr) {
		peer, err := unix.GetsockoptUcred(int(fd), unix.SOL_SOCKET, unix.SO_PEERCRED)
		same = err == nil && int(peer.Uid) == os.Geteuid()
	})
	return same
}

// deferPortChoice lets connect choose a bound socket's port. bind would have to find
// one that no connection uses, and they run out while closed ones are in TIME_WAIT.
func deferPortChoice(fd uintptr) {
	_ = unix.SetsockoptInt(int(fd), unix.IPPROTO_IP, unix.IP_BIND_ADDRESS_NO_PORT, 1) // only a saving
}
