package proxy

import (
	"context"
	"errors"
	"fmt"
	"net"
	"sync/atomic"
	"time"

	"github.com/go-mysql-org/go-mysql/mysql"
	"golang.org/x/sync/singleflight"

	"sqlgloss/proxy/wire"
)

// reachedFor is how long a greeting shows that the server can be reached.
const reachedFor = time.Second

// backend is one server, for as long as the options name it.
type backend struct {
	// draining ends when its sessions are to close, each once it is idle outside a transaction.
	draining context.Context
	drain    context.CancelFunc

	greetedAt atomic.Int64 // from Server.epoch; 0 after a failure
	probes    singleflight.Group
}

func (s *Server) newBackend() *backend {
	b := new(backend)
	b.draining, b.drain = context.WithCancel(s.draining)
	return b
}

// Reach says why the server cannot be reached, or returns nil. Unless it has just greeted a
// client, it is dialled, and sees a denied login: a bare close would count towards blocking this host.
func (s *Server) Reach() error {
	o := s.options.Load()
	if at := o.backend.greetedAt.Load(); at != 0 && time.Since(s.epoch)-time.Duration(at) < reachedFor {
		return nil
	}
	_, err, _ := o.backend.probes.Do("", func() (any, error) {
		err := probe(o)
		s.noteGreeting(o, err == nil)
		return nil, err
	})
	return err
}

func (s *Server) noteGreeting(o *Options, greeted bool) {
	if greeted {
		o.backend.greetedAt.Store(int64(time.Since(s.epoch)))
	} else {
		o.backend.greetedAt.Store(0)
	}
}

func probe(o *Options) error {
	conn, err := net.DialTimeout(network(o.Backend), o.Backend, o.DialTimeout)
	if err != nil {
		return err
	}
	defer conn.Close()
	_ = conn.SetDeadline(time.Now().Add(o.DialTimeout))
	server := leg{conn: conn}
	if o.ProxyProtocol {
		if err := server.write(proxyHeader(conn.LocalAddr(), conn.RemoteAddr())); err != nil {
			return err
		}
	}
	p, err := server.readPacket(maxGreeting)
	if errors.Is(err, errLoginLimit) {
		return errNotMySQL
	}
	if err != nil {
		return fmt.Errorf("no greeting: %w", err)
	}
	if len(p.Payload()) > 0 && p.Payload()[0] == wire.MarkError {
		refusal := parseError(p.Payload())
		if refusal.Code == mysql.ER_HOST_NOT_PRIVILEGED {
			return nil // clients may come from other addresses
		}
		return refusal
	}
	greeting, err := wire.ParseGreeting(p.Payload())
	if err != nil {
		return errNotMySQL
	}
	server.dismiss(greeting)
	return nil
}
