package proxy

import (
	"context"
	"errors"
	"io"
	"net"
	"net/netip"
	"slices"
	"syscall"
	"time"

	"github.com/go-mysql-org/go-mysql/mysql"

	"sqlgloss/proxy/wire"
)

// A MySQL server speaks first, so nothing tells a balancer that is late with its PROXY header from a
// client that waits for the greeting. Those in Options.Balancers must send one, and nobody else may.

// checkPatience is how long a balancer's own connection gets to hang up, before the server is dialled for it.
const checkPatience = 100 * time.Millisecond

var errStrayHeader = errors.New("a PROXY header came from an address that accept_proxy_from does not name")

// balanced is a connection with the ends that its PROXY header gave.
type balanced struct {
	*net.TCPConn
	ends wire.ProxyHeader
}

func (c balanced) RemoteAddr() net.Addr { return net.TCPAddrFromAddrPort(c.ends.Client) }
func (c balanced) LocalAddr() net.Addr  { return net.TCPAddrFromAddrPort(c.ends.Listener) }

// receive admits a connection, after its PROXY header if it is a balancer's.
func (s *Server) receive(conn net.Conn) {
	o := s.options.Load()
	peer := ipOf(conn.RemoteAddr())
	tcp, isTCP := conn.(*net.TCPConn)
	if !isTCP || !slices.ContainsFunc(o.Balancers, func(p netip.Prefix) bool { return p.Contains(peer) }) {
		s.admit(conn)
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.draining.Err() != nil || s.unheaded >= o.MaxConnections {
		conn.Close()
		return
	}
	s.unheaded++
	s.work.Go(func() {
		client := s.readProxyHeader(tcp, o)
		s.mu.Lock()
		s.unheaded--
		s.mu.Unlock()
		if client != nil {
			s.admit(client)
		} else {
			conn.Close()
		}
	})
}

// readProxyHeader returns the connection to serve, or nil.
func (s *Server) readProxyHeader(conn *net.TCPConn, o *Options) net.Conn {
	defer context.AfterFunc(s.draining, func() { conn.Close() })()
	_ = conn.SetDeadline(time.Now().Add(o.LoginTimeout))
	ends, err := wire.ReadProxyHeader(conn)
	if errors.Is(err, io.EOF) || errors.Is(err, syscall.ECONNRESET) || errors.Is(err, net.ErrClosed) {
		return nil // a health check
	}
	if err != nil {
		s.refuseBalancer(conn, o, err)
		return nil
	}
	if !ends.Client.IsValid() || ends.Client.String() == conn.RemoteAddr().String() {
		if hangsUp(conn) {
			return nil // a health check, of which the server need not hear
		}
		return conn
	}
	// Another host's loopback is not ours. Its client is on that host, and must not pass for localhost.
	if peer := ipOf(conn.RemoteAddr()); ends.Client.Addr().IsLoopback() && !peer.IsLoopback() {
		ends.Client = netip.AddrPortFrom(peer, ends.Client.Port())
	}
	return balanced{conn, ends}
}

func (s *Server) refuseBalancer(conn net.Conn, o *Options, cause error) {
	if !errors.Is(cause, wire.ErrProxyHeader) {
		cause = errors.New("none came in time")
	}
	refusal := ownError(mysql.ER_HANDSHAKE_ERROR, "",
		"accept_proxy_from names %s, so it must send a PROXY header: %v", ipOf(conn.RemoteAddr()), cause)
	s.handler.LoginFailed(&Conn{Client: conn.RemoteAddr().String(), Backend: o.Backend}, &State{}, refusal)
	packet, _ := wire.AppendPacket(nil, 0, wire.AppendError(nil, refusal.Code, "", refusal.Message))
	_ = conn.SetDeadline(time.Now().Add(linger))
	_, _ = conn.Write(packet)
}

// hangsUp reports whether the peer closes at once. It takes none of its bytes.
func hangsUp(conn *net.TCPConn) (closed bool) {
	raw, err := conn.SyscallConn()
	if err != nil {
		return true
	}
	_ = conn.SetReadDeadline(time.Now().Add(checkPatience))
	_ = raw.Read(func(fd uintptr) (done bool) {
		n, _, err := syscall.Recvfrom(int(fd), make([]byte, 1), syscall.MSG_PEEK)
		if errors.Is(err, syscall.EAGAIN) {
			return false
		}
		closed = n <= 0
		return true
	})
	return closed
}
