package proxy

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"syscall"

	"github.com/go-mysql-org/go-mysql/mysql"
)

// A server knows a client by the address that it comes from. When the server is on the proxy's
// host, every client would come from that host, and get its accounts: root@localhost, often with no
// password. So the proxy dials for the clients of other hosts from an address of their own.
//
// The choice is made for each address that is dialled, and not from the text of Options.Backend,
// since a name can lead to this host in many ways, and can change while the proxy runs.

// RemoteSource is where a server on this host sees the clients of other hosts come from. Linux
// lets any address in 127.0.0.0/8 be a source, and servers take only 127.0.0.1 for localhost.
var RemoteSource = netip.AddrFrom4([4]byte{127, 77, 0, 1})

var loopback = netip.AddrFrom4([4]byte{127, 0, 0, 1})

const remoteAsLocalAdvice = "or set proxy_protocol, or allow_remote_as_local if they are meant to have its accounts"

var errOwnIPv6 = errors.New("IPv6 has no spare address, so clients of other hosts would pass for this host: " +
	"use the server's IPv4 address, " + remoteAsLocalAdvice)

// separatesRemote reports whether it falls to the proxy to keep other hosts' clients apart.
func (o *Options) separatesRemote() bool { return !o.ProxyProtocol && !o.AllowRemoteAsLocal }

// ipOf gives the zero address for a socket.
func ipOf(address net.Addr) netip.Addr {
	tcp, ok := address.(*net.TCPAddr)
	if !ok {
		return netip.Addr{}
	}
	return plainIP(tcp.AddrPort().Addr())
}

func plainIP(ip netip.Addr) netip.Addr { return ip.Unmap().WithZone("") }

// isLocalhost reports whether a server would call a client with this address localhost. The rest
// of 127.0.0.0/8 is not, which also keeps a client remote through a second proxy.
func isLocalhost(client netip.Addr) bool {
	return !client.IsValid() || client == loopback || client == netip.IPv6Loopback()
}

func isThisHost(ip netip.Addr) (bool, error) {
	if ip.IsLoopback() || ip.IsUnspecified() {
		return true, nil
	}
	own, err := net.InterfaceAddrs()
	if err != nil {
		return false, fmt.Errorf("cannot tell whether the server is on this host: %w", err)
	}
	return slices.ContainsFunc(own, func(address net.Addr) bool {
		network, ok := address.(*net.IPNet)
		return ok && network.IP.Equal(ip.AsSlice())
	}), nil
}

// dialServer connects to the server on behalf of the session's client.
func (s *session) dialServer(dialer net.Dialer) (net.Conn, error) {
	backend := s.options.Backend
	client := ipOf(s.client.socket.RemoteAddr())
	if network(backend) == "unix" || isLocalhost(client) || !s.options.separatesRemote() {
		return dialer.DialContext(s.ctx, network(backend), backend)
	}
	dialer.Control = func(_, address string, socket syscall.RawConn) error {
		server, err := netip.ParseAddrPort(address)
		if err != nil {
			return err
		}
		return chooseSource(socket, client, plainIP(server.Addr()))
	}
	return dialer.DialContext(s.ctx, "tcp", withHost(backend))
}

// withHost spells out the loopback that an empty or unspecified host stands for.
// From a bound source, the system would take it for that source.
func withHost(backend string) string {
	host, port, err := net.SplitHostPort(backend)
	if err == nil && (host == "" || net.ParseIP(host).IsUnspecified()) {
		return net.JoinHostPort(loopback.String(), port)
	}
	return backend
}

func chooseSource(socket syscall.RawConn, client, server netip.Addr) error {
	if client == server && !server.IsLoopback() {
		return nil // the client is on this host, and the server sees its true address
	}
	own, err := isThisHost(server)
	if err != nil || !own {
		return err
	}
	if server.Is6() {
		return errOwnIPv6
	}
	var bindErr error
	err = socket.Control(func(fd uintptr) {
		deferPortChoice(fd)
		bindErr = syscall.Bind(int(fd), &syscall.SockaddrInet4{Addr: RemoteSource.As4()})
	})
	return errors.Join(err, bindErr)
}

// explainDenial tells a client that came from RemoteSource why its account may no longer match.
func (s *session) explainDenial(denial *Error) *Error {
	codes := []uint16{
		mysql.ER_ACCESS_DENIED_ERROR, mysql.ER_ACCESS_DENIED_NO_PASSWORD_ERROR, mysql.ER_HOST_NOT_PRIVILEGED,
	}
	if ipOf(s.server.socket.LocalAddr()) != RemoteSource || !slices.Contains(codes, denial.Code) {
		return denial
	}
	explained := *denial
	explained.Message += fmt.Sprintf(" (sqlgloss: clients of other hosts come from %s, "+
		"and need an account for that address or for '%%')", RemoteSource)
	return &explained
}

// checkSource fails if clients of this listener could be let in only as this host.
// It is a courtesy at the start: dialServer and admission refuse each such client anyway.
func checkSource(o *Options, listener net.Addr) error {
	onlyLocal := ipOf(listener).IsLoopback() && len(o.Balancers) == 0
	if listener.Network() == "unix" || onlyLocal || !o.separatesRemote() {
		return nil
	}
	cause := sourceProblem(o)
	if cause == nil {
		return nil
	}
	return fmt.Errorf("%s is open to other hosts, and the backend %s is on this one: %w", listener, o.Backend, cause)
}

func sourceProblem(o *Options) error {
	if network(o.Backend) == "unix" {
		return errors.New("over a socket their clients would be localhost: use the server's IPv4 address, " +
			remoteAsLocalAdvice)
	}
	ctx, cancel := context.WithTimeout(context.Background(), o.DialTimeout)
	defer cancel()
	host, _, _ := net.SplitHostPort(withHost(o.Backend))
	servers, _ := net.DefaultResolver.LookupNetIP(ctx, "ip", host) // a name may resolve only later
	var problem error
	for _, server := range servers {
		problem = probeSource(plainIP(server))
		if problem == nil {
			break
		}
	}
	return problem
}

func probeSource(server netip.Addr) error {
	own, err := isThisHost(server)
	if err != nil || !own {
		return err
	}
	if server.Is6() {
		return errOwnIPv6
	}
	probe, err := net.ListenUDP("udp4", &net.UDPAddr{IP: RemoteSource.AsSlice()})
	if err != nil {
		return fmt.Errorf("their clients must come from %s, which this system lacks (%w): "+
			"add it, as with `ifconfig lo0 alias %[1]s`, %[3]s", RemoteSource, err, remoteAsLocalAdvice)
	}
	return probe.Close()
}
