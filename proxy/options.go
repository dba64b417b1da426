package proxy

import (
	"cmp"
	"crypto/tls"
	"errors"
	"net/netip"
	"strings"
	"time"

	"go.uber.org/zap"

	"sqlgloss/proxy/pin"
)

// BackendTLSMode says when the server leg uses TLS.
type BackendTLSMode uint8

const (
	// MirrorTLS uses TLS for clients that do, so that REQUIRE SSL keeps its meaning, and
	// for a socket's clients of a remote server. If a remote server offers none, neither does the proxy.
	MirrorTLS BackendTLSMode = iota
	// AlwaysTLS uses TLS for every client, and fails if the server offers none.
	AlwaysTLS
	// NeverTLS leaves the server leg clear.
	NeverTLS
)

// Options configures a Server. Only Backend is needed; a zero limit means its default.
type Options struct {
	// Backend is the server's host:port, or the path of its socket (any text with a slash).
	Backend string

	// AllowSocketBackend accepts that a server behind a socket sees the proxy's
	// OS user. Without it, such a server is open only to clients that come by a
	// socket and run as that same user.
	AllowSocketBackend bool

	// AllowRemoteAsLocal accepts that a server on this host sees other hosts' clients come from
	// this host. Without it they come from RemoteSource, or are refused where they cannot.
	AllowRemoteAsLocal bool

	// ProxyProtocol sends the client's address to the server in a PROXY header.
	ProxyProtocol bool

	// Balancers must send a PROXY header, and are believed.
	Balancers []netip.Prefix

	// ClientTLS, if set, offers TLS to clients. See LoadTLS and GenerateTLS.
	ClientTLS *tls.Config
	// RequireTLS turns away TCP clients that do not use TLS.
	RequireTLS bool

	// BackendTLS verifies the server: see VerifyBackend. Without it, Pins
	// says whether a remote server may be given a password.
	Pins           *pin.Store
	BackendTLS     *tls.Config
	BackendTLSMode BackendTLSMode

	MaxConnections int           // 10,000
	DialTimeout    time.Duration // 5 s, to reach the server and read its greeting
	LoginTimeout   time.Duration // 8 s; keep it under the server's connect_timeout
	MaxLoginBytes  int           // 128 KiB from a client that has not logged in
	MaxPrepared    int           // 16,382 open prepared statements on a connection
	MaxValueBytes  int           // 1,024 bytes kept of each bound value
	SlowAfter      time.Duration // 250 ms; Session.Slow comes up to a fifth of that sooner

	// These two are for all clients together, and a Reload does not change them.
	MaxInFlight      int64 // 256 MiB of commands over 128 KiB, from their arrival until Session.After returns
	MaxPreparedBytes int64 // 256 MiB of prepared statements and long data, past each connection's 256 KiB

	// SpoolDir is where a slow sender's command waits while others need the memory. Empty means os.TempDir.
	SpoolDir string

	// TrackGTIDs is set where an observer runs. It says whether a session should ask its server for GTIDs.
	TrackGTIDs func(mariaDB bool) bool

	// Log, if set, is told of faults that no Handler hears of. It is given no client's text.
	Log *zap.Logger

	serverConfig *tls.Config
	backend      *backend
}

func (o Options) withDefaults() (*Options, error) {
	switch {
	case o.Backend == "":
		return nil, errors.New("no backend address")
	case o.RequireTLS && o.ClientTLS == nil:
		return nil, errors.New("TLS is required of clients, but there is no certificate")
	case min(o.MaxConnections, o.MaxLoginBytes, o.MaxPrepared, o.MaxValueBytes) < 0,
		min(o.MaxInFlight, o.MaxPreparedBytes) < 0,
		min(o.DialTimeout, o.LoginTimeout, o.SlowAfter) < 0:
		return nil, errors.New("a limit is negative")
	}
	o.MaxConnections = cmp.Or(o.MaxConnections, 10_000)
	o.DialTimeout = cmp.Or(o.DialTimeout, 5*time.Second)
	o.LoginTimeout = cmp.Or(o.LoginTimeout, 8*time.Second)
	o.MaxLoginBytes = cmp.Or(o.MaxLoginBytes, 128<<10)
	o.MaxPrepared = cmp.Or(o.MaxPrepared, 16_382)
	o.MaxInFlight = cmp.Or(o.MaxInFlight, 256<<20)
	o.MaxPreparedBytes = cmp.Or(o.MaxPreparedBytes, 256<<20)
	o.MaxValueBytes = cmp.Or(o.MaxValueBytes, 1024)
	o.SlowAfter = cmp.Or(o.SlowAfter, 250*time.Millisecond)
	o.Log = cmp.Or(o.Log, zap.NewNop())
	o.serverConfig = o.serverTLS()
	return &o, nil
}

// network tells a socket's path from a host:port.
func network(address string) string {
	if strings.Contains(address, "/") {
		return "unix"
	}
	return "tcp"
}

func (o *Options) sweepInterval() time.Duration { return max(o.SlowAfter/5, time.Millisecond) }
