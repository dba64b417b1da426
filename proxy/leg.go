package proxy

import (
	"crypto/tls"
	"errors"
	"io"
	"net"

	"sqlgloss/proxy/loop"
	"sqlgloss/proxy/wire"
)

// leg is the connection to a client or to a server. One turn at a time reads it, and one writer at a time writes.
type leg struct {
	conn   net.Conn // the socket, or TLS over it
	socket *loop.Socket
	// putBack is read again before anything else.
	putBack []byte
}

func newLeg(socket *loop.Socket, conn net.Conn) leg {
	socket.Conn = conn
	return leg{conn: socket, socket: socket}
}

func (l *leg) startTLS(conn *tls.Conn) error {
	l.conn = conn
	return conn.Handshake()
}

func (l *leg) isTLS() bool    { return l.conn != l.socket }
func (l *leg) isSocket() bool { return l.socket.LocalAddr().Network() == "unix" }

func (l *leg) write(data []byte) error {
	_, err := l.conn.Write(data)
	return err
}

func (l *leg) writePacket(seq byte, payload []byte) error {
	packet, _ := wire.AppendPacket(nil, seq, payload)
	return l.write(packet)
}

// readPacket reads no byte beyond the packet, since TLS may start there.
func (l *leg) readPacket(limit int) (wire.Packet, error) {
	header, err := l.readHeader()
	if err != nil {
		return nil, err
	}
	if wire.PayloadSize(header) > limit {
		return nil, errLoginLimit
	}
	return l.readPayload(header)
}

func (l *leg) readHeader() (wire.Packet, error) {
	header := make(wire.Packet, wire.HeaderSize)
	_, err := io.ReadFull(l, header)
	return header, err
}

// readPayload returns the whole packet.
func (l *leg) readPayload(header wire.Packet) (wire.Packet, error) {
	p := append(header, make([]byte, wire.PayloadSize(header))...)
	_, err := io.ReadFull(l, p.Payload())
	return p, err
}

// Read waits, off the loop, until there is something.
func (l *leg) Read(into []byte) (int, error) {
	for {
		n, err := l.readOnce(into)
		if !errors.Is(err, loop.ErrEmpty) {
			return n, err
		}
		if n > 0 {
			return n, nil
		}
		l.socket.Await()
	}
}

// readNow reads on, since TLS gives one record at a time.
func (l *leg) readNow(into []byte) (filled int, err error) {
	for filled < len(into) && err == nil {
		var n int
		n, err = l.readOnce(into[filled:])
		filled += n
	}
	return filled, err
}

// readIfBegun fills a header, or gives loop.ErrEmpty if none of it has come.
func (l *leg) readIfBegun(header []byte) error {
	n, err := l.readNow(header)
	if n == 0 {
		return err
	}
	_, err = io.ReadFull(l, header[n:])
	return err
}

func (l *leg) readOnce(into []byte) (int, error) {
	if l.putBack == nil {
		return l.conn.Read(into)
	}
	n := copy(into, l.putBack)
	l.putBack = l.putBack[n:]
	if len(l.putBack) == 0 {
		l.putBack = nil
	}
	return n, nil
}
