package proxy

import (
	"context"
	"errors"
	"net"

	"sqlgloss/proxy/wire"
)

const (
	// loginAllowance is the largest packet of a login that needs no claim. Ordinary ones are far smaller.
	loginAllowance = 4 << 10

	// tlsLoginCost is what a stranger can make crypto/tls hold: a handshake message of 64 KiB, and its records.
	tlsLoginCost = 128 << 10
)

var errLoginsBusy = errors.New("too many other logins are in progress")

// claimForLogin waits for memory, until the login's time is up.
func (s *session) claimForLogin(from *budget, size int) (claim, error) {
	host, _, _ := net.SplitHostPort(s.info.Client) // empty for a socket
	ctx, cancel := context.WithDeadline(s.ctx, s.loginDeadline)
	defer cancel()
	held := from.claimFor(host)
	if held.take(ctx, int64(size)) != nil {
		return held, errLoginsBusy
	}
	return held, nil
}

// readLoginPacket reads a packet of a client that has not logged in, and claims its memory in held.
func (s *session) readLoginPacket(held *claim) (wire.Packet, error) {
	header, err := s.client.readHeader()
	if err != nil {
		return nil, err
	}
	if wire.StartsProxyHeader(header) {
		return nil, errStrayHeader
	}
	return s.readLoginPayload(header, held)
}

func (s *session) readLoginPayload(header wire.Packet, held *claim) (wire.Packet, error) {
	size := wire.PayloadSize(header)
	s.loginBytes += len(header) + size
	if s.loginBytes > s.options.MaxLoginBytes {
		return nil, errLoginLimit
	}
	if size > loginAllowance {
		var err error
		*held, err = s.claimForLogin(s.proxy.budgets.largeLogins, size)
		if err != nil {
			return nil, err
		}
	}
	return s.client.readPayload(header)
}
