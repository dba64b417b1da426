package ship

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"strconv"
	"time"

	"sqlgloss/audit"
)

const (
	priority = 13*8 + 6 // facility "log audit", severity "informational"

	syslogWait   = 10 * time.Second // for a receiver to connect, to read, or to hang up after us
	confirmEvery = 2 * time.Second
	minSilence   = 250 * time.Millisecond
)

// syslog sends RFC 5424 messages, each with a record's line. On a stream they are
// framed by their length (RFC 6587). A local socket gets the older form that it expects.
//
// The protocol confirms nothing, and a write succeeds long before the receiver has read it, or has
// even accepted our certificate. But a receiver hangs up when it reads the end of the stream, and
// the end comes after all else. So a connection lasts only for confirmEvery, and ends like this:
//
//  1. We stay silent for longer than a round trip. A receiver that hangs up now has turned us away, or is gone.
//  2. We end our half of the stream.
//  3. The receiver ends its half, and so has read it all. One that closes with data unread resets the connection.
//
// UDP has only the first step, in which a closed port shows. A local socket has what was written to it.
type syslog struct {
	syslogAddress
	host string
	form form

	conn            net.Conn // nil between connections
	opened, written time.Time
	silence         time.Duration // of step 1
	held, message   []byte
}

func newSyslog(address string) (*syslog, error) {
	parsed, err := parseSyslogAddress(address)
	host, _ := os.Hostname() // a message may do without
	return &syslog{syslogAddress: parsed, host: cmp.Or(host, "-"), form: asRecord}, err
}

func (s *syslog) open(ctx context.Context) (err error) {
	began := time.Now()
	dialer := &net.Dialer{Timeout: syslogWait}
	if s.tls != nil {
		s.conn, err = (&tls.Dialer{NetDialer: dialer, Config: s.tls}).DialContext(ctx, s.network, s.address)
	} else {
		s.conn, err = dialer.DialContext(ctx, s.network, s.address)
	}
	s.opened = time.Now()
	s.silence = minSilence + 2*s.opened.Sub(began) // connecting takes a round trip or more
	return err
}

func (s *syslog) write(ctx context.Context, h audit.Header, line []byte) error {
	if s.conn == nil {
		if err := s.open(ctx); err != nil {
			return err
		}
	}
	s.message = s.appendHeader(s.message[:0], h)
	s.message = append(s.message, s.form(line, s.maxSize-len(s.message))...)
	if !s.isStream() {
		return s.transmit(s.message)
	}
	s.held = strconv.AppendInt(s.held, int64(len(s.message)), 10)
	s.held = append(append(s.held, ' '), s.message...)
	return nil
}

func (s *syslog) appendHeader(dst []byte, h audit.Header) []byte {
	if s.network == "unixgram" {
		return fmt.Appendf(dst, "<%d>sqlgloss[%d]: ", priority, os.Getpid())
	}
	return fmt.Appendf(dst, "<%d>1 %s %.255s sqlgloss %d %.32s - ",
		priority, h.Time.UTC().Format(audit.TimeLayout), s.host, os.Getpid(), cmp.Or(h.Event, "-"))
}

func (s *syslog) transmit(data []byte) error {
	_ = s.conn.SetWriteDeadline(time.Now().Add(syslogWait)) // the write reports a closed connection
	_, err := s.conn.Write(data)
	s.written = time.Now()
	return err
}

func (s *syslog) flush() error {
	if len(s.held) == 0 {
		return nil
	}
	err := s.transmit(s.held)
	s.held = s.held[:0]
	return err
}

func (s *syslog) confirm(urgent bool) (bool, error) {
	if s.network == "unixgram" {
		return true, nil
	}
	if !urgent && time.Since(s.opened) < confirmEvery {
		return false, nil
	}
	defer s.close()
	const glance = 10 * time.Millisecond // a read whose time is already up does not look
	err := s.awaitEnd(max(s.silence-time.Since(s.written), glance))
	if !errors.Is(err, os.ErrDeadlineExceeded) {
		return false, s.turnedAway(err)
	}
	if !s.isStream() {
		return true, nil
	}
	if err := s.closeWrite(); err != nil {
		return false, err
	}
	if err := s.awaitEnd(syslogWait); !errors.Is(err, io.EOF) {
		return false, fmt.Errorf("the receiver did not read to the end: %w", err)
	}
	return true, nil
}

// awaitEnd gives the error that ends reading, which is io.EOF if the receiver hangs up in good order.
func (s *syslog) awaitEnd(wait time.Duration) error {
	_ = s.conn.SetReadDeadline(time.Now().Add(wait)) // the read reports a closed connection
	_, err := io.Copy(io.Discard, s.conn)
	return cmp.Or(err, io.EOF)
}

func (s *syslog) turnedAway(err error) error {
	if s.tls != nil {
		return fmt.Errorf("the receiver hung up (it may want a client certificate, or another): %w", err)
	}
	return fmt.Errorf("the receiver has gone: %w", err)
}

func (s *syslog) closeWrite() error {
	if secure, ok := s.conn.(*tls.Conn); ok {
		return secure.CloseWrite()
	}
	return s.conn.(*net.TCPConn).CloseWrite()
}

func (s *syslog) close() {
	if s.conn != nil {
		_ = s.conn.Close() // what it may have lost is sent again
	}
	s.conn = nil
	s.held = s.held[:0]
}
