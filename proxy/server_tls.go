package proxy

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net"

	"github.com/go-mysql-org/go-mysql/mysql"
	"go.uber.org/zap"

	"sqlgloss/proxy/wire"
)

// serverSuites are Go's own, and those with RSA key exchange, which Go leaves out by default.
// They are all that MySQL 5.7 shares with it. Go puts them last whatever the order here.
func serverSuites() []uint16 {
	suites := []uint16{
		tls.TLS_RSA_WITH_AES_128_GCM_SHA256, tls.TLS_RSA_WITH_AES_256_GCM_SHA384,
		tls.TLS_RSA_WITH_AES_128_CBC_SHA, tls.TLS_RSA_WITH_AES_256_CBC_SHA,
	}
	for _, suite := range tls.CipherSuites() {
		suites = append(suites, suite.ID)
	}
	return suites
}

// serverTLS completes Options.BackendTLS.
func (o *Options) serverTLS() *tls.Config {
	config := o.BackendTLS.Clone()
	if config == nil {
		host, _, _ := net.SplitHostPort(o.Backend)
		config = &tls.Config{InsecureSkipVerify: true, ServerName: host} // checkPin judges a remote server
	}
	return ForAnyServer(config)
}

// ForAnyServer lets a client's configuration reach the oldest servers that are supported, and returns it.
func ForAnyServer(config *tls.Config) *tls.Config {
	config.CipherSuites = serverSuites()
	// The newest that MySQL's own builds have up to 5.7.27. The handshake shows if a newer server was talked down.
	config.MinVersion = tls.VersionTLS11
	return config
}

// serverIsRemote reports whether the server leg may cross a network.
func (s *session) serverIsRemote() bool {
	ip := ipOf(s.server.socket.RemoteAddr())
	return ip.IsValid() && !ip.IsLoopback()
}

// remoteLacksTLS reports whether a client's TLS would end at the proxy, and its
// bytes cross a network in the clear, without the operator having asked for that.
func (s *session) remoteLacksTLS() bool {
	return !s.greeting.Caps.Has(wire.CapTLS) && s.options.BackendTLSMode != NeverTLS && s.serverIsRemote()
}

func (s *session) offersTLS() bool { return s.options.ClientTLS != nil && !s.remoteLacksTLS() }

func (s *session) wantsServerTLS() bool {
	// A client takes a socket for secure, and sends its password over it as it would over TLS.
	secure := s.client.isTLS() || s.client.isSocket() && s.serverIsRemote()
	mode := s.options.BackendTLSMode
	return mode == AlwaysTLS || mode == MirrorTLS && secure
}

func (o *Options) insistsOnServerTLS() bool {
	return o.BackendTLSMode == AlwaysTLS || o.BackendTLS != nil
}

var errNoServerTLS = errors.New("it does not offer TLS: turn that on there, " +
	"or set backend_tls.mode to never if the way to it is safe")

// checkRemoteTLS comes before the greeting. Where the settings want TLS, a greeting
// without it would have the clients that only prefer it go on in the clear.
func (s *session) checkRemoteTLS() *Error {
	if !s.remoteLacksTLS() {
		return nil
	}
	if s.options.insistsOnServerTLS() || s.options.RequireTLS {
		return s.backendError(errNoServerTLS)
	}
	if s.options.ClientTLS != nil && s.proxy.warnedOfTLS.Swap(s.options) != s.options {
		s.options.Log.Warn("clients are offered no TLS because of the server", zap.Error(errNoServerTLS))
	}
	return nil
}

// checkServerTLS comes once the client has chosen.
func (s *session) checkServerTLS() *Error {
	if s.wantsServerTLS() && s.options.insistsOnServerTLS() && !s.greeting.Caps.Has(wire.CapTLS) {
		return s.backendError(errNoServerTLS)
	}
	return nil
}

// checkPin returns the refusal for logins that would give this server a password, or nil if it may have one.
func (s *session) checkPin() *Error {
	if s.options.Pins == nil || s.options.BackendTLS != nil || !s.serverIsRemote() {
		return nil
	}
	var chain []*x509.Certificate
	if conn, ok := s.server.conn.(*tls.Conn); ok {
		chain = conn.ConnectionState().PeerCertificates
	} else if !s.remoteLacksTLS() {
		return nil // the client or the operator chose a clear leg, which proves nothing either way
	}
	if err := s.options.Pins.Check(s.options.Backend, chain); err != nil {
		return ownError(mysql.ER_CONNECT_TO_FOREIGN_DATA_SOURCE, "HY000",
			"this login would give its password to the server at %s, but %v", s.options.Backend, err)
	}
	return nil
}
