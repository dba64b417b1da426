package proxy

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"os"
	"time"

	"github.com/go-mysql-org/go-mysql/mysql"

	"sqlgloss/proxy/wire"
)

// abandonedUser is the name in the logins that the proxy ends for clients that left.
const abandonedUser = "sqlgloss_abandoned_login"

// maxGreeting bounds the packets that are read from a server before the pumps start.
const maxGreeting = 64 << 10

// handshake relays the greeting and the client's answer to it, and sets up TLS
// on each leg. It reports whether the login goes on.
func (s *session) handshake(full bool) bool {
	s.loginDeadline = time.Now().Add(s.options.LoginTimeout)
	_ = s.client.conn.SetDeadline(s.loginDeadline)
	refusal := s.admission(full)
	if refusal == nil {
		refusal = s.dial()
	}
	if refusal != nil {
		s.refuseGreeting(refusal)
		return false
	}
	defer context.AfterFunc(s.ctx, func() { s.server.socket.Close() })()
	refusal = s.checkRemoteTLS()
	if refusal != nil {
		s.refuseGreeting(refusal)
		s.dismissServer()
		return false
	}

	interruptible := context.AfterFunc(s.proxy.draining, func() { s.client.socket.Close() })
	var held claim
	defer held.release()
	login, refusal, spoke := s.readLogin(&held)
	interruptible()
	if !spoke {
		s.proxy.abandoned.Add(1)
		s.dismissServer()
		return false
	}
	if refusal == nil {
		refusal = s.checkServerTLS()
	}
	if refusal != nil {
		s.refuseLogin(refusal)
		s.dismissServer()
		return false
	}
	if err := s.sendLogin(login); err != nil {
		s.refuseLogin(s.backendError(err))
		return false
	}
	_ = s.client.conn.SetDeadline(time.Time{})
	_ = s.server.conn.SetDeadline(time.Time{})
	return true
}

func (s *session) admission(full bool) *Error {
	o := s.options
	switch {
	case full:
		return ownError(mysql.ER_CON_COUNT_ERROR, "08004", "too many connections: the proxy's limit is %d", o.MaxConnections)
	case network(o.Backend) != "unix":
		return nil
	case !o.AllowSocketBackend && !s.client.isSameUser():
		return ownError(mysql.ER_HOST_NOT_PRIVILEGED, "HY000",
			"the server is behind a socket, so only the proxy's own OS user may connect")
	case o.separatesRemote() && !isLocalhost(ipOf(s.client.socket.RemoteAddr())):
		return ownError(mysql.ER_HOST_NOT_PRIVILEGED, "HY000",
			"the server is behind a socket, so only localhost may connect, unless allow_remote_as_local is set")
	}
	return nil
}

// refuseGreeting sends an error in the greeting's place, where it has no SQLSTATE.
func (s *session) refuseGreeting(refusal *Error) {
	s.proxy.handler.LoginFailed(&s.info, s.state, refusal)
	_ = s.client.writePacket(0, wire.AppendError(nil, refusal.Code, "", refusal.Message))
}

func (s *session) refuseLogin(refusal *Error) {
	s.proxy.handler.LoginFailed(&s.info, s.state, refusal)
	_ = s.client.conn.SetDeadline(time.Now().Add(linger))
	_ = s.client.writePacket(s.outSeq, refusal.payload())
}

func (s *session) backendError(err error) *Error {
	return ownError(mysql.ER_CONNECT_TO_FOREIGN_DATA_SOURCE, "HY000", "cannot connect to the database server at %s: %v",
		s.options.Backend, err)
}

// dial connects to the server and reads its greeting.
func (s *session) dial() *Error {
	p, err := s.readGreeting()
	if err == nil && len(p.Payload()) > 0 && p.Payload()[0] == wire.MarkError {
		s.proxy.noteGreeting(s.options, false)
		return s.explainDenial(parseError(p.Payload()))
	}
	if err == nil {
		s.greeting, err = wire.ParseGreeting(p.Payload())
	}
	if errors.Is(err, errLoginLimit) || errors.Is(err, wire.ErrMalformed) {
		err = errNotMySQL
	}
	s.proxy.noteGreeting(s.options, err == nil)
	if err != nil {
		s.proxy.dialFailures.Add(1)
		return s.backendError(err)
	}
	s.nonce = s.greeting.Nonce
	s.info.ID = s.greeting.ConnectionID
	mariaDB, version, genuine := s.greeting.Server()
	s.info.MariaDB = mariaDB
	s.info.ServerVersion = version
	s.info.VersionUnknown = !genuine
	s.mariaDB = mariaDB
	return nil
}

func (s *session) readGreeting() (wire.Packet, error) {
	dialer := net.Dialer{Deadline: time.Now().Add(s.options.DialTimeout)}
	socket, err := s.dialServer(dialer)
	if err != nil {
		return nil, err
	}
	s.server = newLeg(&s.sockets.Server, socket)
	defer context.AfterFunc(s.ctx, func() { socket.Close() })()
	_ = socket.SetDeadline(dialer.Deadline)
	if s.options.ProxyProtocol {
		if err := s.server.write(proxyHeader(s.client.socket.RemoteAddr(), s.client.socket.LocalAddr())); err != nil {
			return nil, err
		}
	}
	return s.server.readPacket(maxGreeting)
}

// proxyHeader encodes version 1 of the PROXY protocol.
func proxyHeader(client, listener net.Addr) []byte {
	from, isTCP := client.(*net.TCPAddr)
	to, _ := listener.(*net.TCPAddr)
	if !isTCP || to == nil {
		return []byte("PROXY UNKNOWN\r\n")
	}
	family := "TCP6"
	if from.IP.To4() != nil {
		family = "TCP4"
	}
	return fmt.Appendf(nil, "PROXY %s %s %s %d %d\r\n", family, from.IP, to.IP, from.Port, to.Port)
}

// readLogin greets the client and reads its answer. spoke is false if it left,
// or ran out of time, without one. The answer's memory is claimed in held.
func (s *session) readLogin(held *claim) (login wire.Login, refusal *Error, spoke bool) {
	offer := s.greeting
	offer.Caps &= wire.KnownCaps &^ wire.CapTLS
	if s.offersTLS() {
		offer.Caps |= wire.CapTLS
	}
	if s.client.writePacket(0, offer.Append(nil)) != nil {
		return login, nil, false
	}
	s.outSeq = 2
	p, err := s.readLoginPacket(held)
	if err != nil && !errors.Is(err, errLoginLimit) && !errors.Is(err, errLoginsBusy) && !errors.Is(err, errStrayHeader) {
		return login, nil, false
	}
	if err == nil && wire.IsTLSRequest(p.Payload()) {
		if !s.offersTLS() {
			return login, ownError(mysql.ER_HANDSHAKE_ERROR, "08S01", "the proxy does not offer TLS"), true
		}
		held.release()
		if err := s.startClientTLS(); err != nil {
			return login, ownError(mysql.ER_HANDSHAKE_ERROR, "08S01", "TLS with the client failed: %v", err), true
		}
		s.info.ClientTLS = true
		s.outSeq = 3
		p, err = s.readLoginPacket(held)
	}
	if err == nil {
		login, err = wire.ParseLogin(p.Payload(), offer.Caps)
	}
	if errors.Is(err, os.ErrDeadlineExceeded) {
		err = fmt.Errorf("no login within %v", s.options.LoginTimeout)
	}
	if err != nil {
		return login, ownError(mysql.ER_HANDSHAKE_ERROR, "08S01", "bad handshake: %v", err), true
	}

	s.caps = login.Caps
	s.codec = wire.CodecOf(login.Caps)
	s.info.Interactive = login.Caps.Has(wire.CapInteractive)
	s.state = s.stateOf(login)
	if s.options.RequireTLS && !s.client.isTLS() && !s.client.isSocket() {
		return login, ownError(erSecureTransportRequired, "HY000", "the proxy requires TLS"), true
	}
	return login, nil, true
}

func (s *session) startClientTLS() error {
	var err error
	s.tlsLogin, err = s.claimForLogin(s.proxy.budgets.tlsLogins, tlsLoginCost)
	if err != nil {
		return err
	}
	return s.client.startTLS(tls.Server(s.client.socket, s.clientTLS()))
}

// sendLogin passes the client's answer on, with the capabilities of the server leg.
func (s *session) sendLogin(login wire.Login) error {
	_ = s.server.conn.SetDeadline(time.Now().Add(s.options.DialTimeout))
	login.Caps &^= wire.CapTLS | wire.CapZlib | wire.CapZstd
	login.Caps |= s.greeting.Caps & wire.CapSessionTrack
	if login.Plugin == pluginNative {
		login.AuthData = wellSized(pluginNative, login.AuthData)
	}
	seq := byte(1)
	if s.wantsServerTLS() && s.greeting.Caps.Has(wire.CapTLS) {
		login.Caps |= wire.CapTLS
		if err := s.server.writePacket(seq, login.AppendTLSRequest(nil)); err != nil {
			return err
		}
		if err := s.server.startTLS(tls.Client(s.server.socket, s.options.serverConfig)); err != nil {
			return err
		}
		s.info.BackendTLS = true
		seq++
	}
	s.distrust = s.checkPin()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.startAuth(&login, time.Until(s.loginDeadline))
	return s.server.writePacket(seq, login.Append(nil))
}

// dismissServer ends a login that its client will not. A server counts a
// connection that merely closes against the proxy's address, and blocks the
// address after max_connect_errors of them. It does not count a denied login.
func (s *session) dismissServer() {
	s.client.socket.Close()
	_ = s.server.conn.SetDeadline(time.Now().Add(s.options.DialTimeout))
	s.server.dismiss(s.greeting)
}

func (l *leg) dismiss(greeting wire.Greeting) {
	login := wire.Login{
		Caps:      wire.CapMySQL | wire.CapProtocol41 | wire.CapSecureConnection | greeting.Caps&wire.CapPluginAuth,
		MaxPacket: wire.MaxPayload, Collation: utf8mb4Collation, User: abandonedUser, Plugin: greeting.Plugin,
	}
	seq, payload := byte(1), login.Append(nil)
	for l.writePacket(seq, payload) == nil {
		p, err := l.readPacket(maxGreeting)
		if err != nil || len(p.Payload()) == 0 || p.Payload()[0] == wire.MarkError {
			return
		}
		if p.Payload()[0] == wire.MarkOK { // an anonymous account let it in
			_ = l.writePacket(0, []byte{wire.ComQuit})
			return
		}
		plugin, _ := wire.ParseAuthSwitch(p.Payload())
		seq = p.Seq() + 1
		payload = wellSized(plugin, nil)
	}
}
