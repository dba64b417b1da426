package proxy

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"go.uber.org/zap"

	"sqlgloss/proxy/loop"
)

// Server accepts clients and relays them to one backend.
type Server struct {
	handler Handler
	options atomic.Pointer[Options]
	budgets budgets
	spooled atomic.Int64
	epoch   time.Time // origin of sessions' monotonic times

	draining, alive context.Context
	drain, kill     context.CancelFunc
	loops           *loop.Group // set under mu, by the first Serve
	closeLoops      sync.Once
	sweeper, work   sync.WaitGroup

	mu        sync.Mutex
	listeners []net.Listener
	sessions  map[*session]struct{}
	unheaded  int // balancers' connections whose PROXY header is awaited

	accepted, abandoned, dialFailures atomic.Uint64

	warnedOfTLS atomic.Pointer[Options] // so that the warning comes once for each
}

// Stats holds a Server's counters.
type Stats struct {
	Open         int    // connections now, logins in progress included
	Accepted     uint64 // connections ever
	Abandoned    uint64 // clients that left amid the login, such as health checks
	DialFailures uint64

	InFlight int64 // bytes of Options.MaxInFlight that are taken
	Waiting  int64 // commands that wait for some
	Spooled  int64 // bytes of slow senders' commands that wait on disk
	Prepared int64 // bytes of Options.MaxPreparedBytes that are taken
}

// New returns a Server that is ready to Serve.
func New(options Options, handler Handler) (*Server, error) {
	s := &Server{handler: handler, epoch: time.Now(), sessions: map[*session]struct{}{}}
	s.draining, s.drain = context.WithCancel(context.Background())
	s.alive, s.kill = context.WithCancel(context.Background())
	if err := s.Reload(options); err != nil {
		return nil, err
	}
	s.budgets = newBudgets(s.options.Load())
	return s, nil
}

// Listen listens on a host:port, or on a socket's path (any text with a slash).
// Like a server's, the socket is open to all who can reach its folder, and it
// replaces one that a crash left behind.
func Listen(address string) (net.Listener, error) {
	if network(address) == "tcp" {
		return net.Listen("tcp", address)
	}
	if info, err := os.Lstat(address); err == nil && info.Mode().Type() == fs.ModeSocket {
		if conn, err := net.Dial("unix", address); err == nil {
			conn.Close()
		} else if errors.Is(err, syscall.ECONNREFUSED) {
			os.Remove(address)
		}
	}
	l, err := net.Listen("unix", address)
	if err != nil {
		return nil, err
	}
	if err := os.Chmod(address, 0o777); err != nil {
		l.Close()
		return nil, err
	}
	return l, nil
}

// Add checks that the options allow serving clients of this listener, and holds each Reload to
// that too. Serve calls it; a program that calls it first can fail before it says that it is ready.
func (s *Server) Add(l net.Listener) error {
	if err := check(s.options.Load(), l); err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if !slices.Contains(s.listeners, l) {
		s.listeners = append(s.listeners, l)
	}
	return nil
}

func check(o *Options, l net.Listener) error {
	if network(o.Backend) == "unix" && l.Addr().Network() != "unix" && !o.AllowSocketBackend {
		return fmt.Errorf("the backend %s is a socket, so every client of %s could log in as the proxy's OS user: "+
			"use a TCP backend, or set allow_socket_backend", o.Backend, l.Addr())
	}
	return checkSource(o, l.Addr())
}

// Reload applies new options to the connections that open from now on.
// On an error the old ones stay. If the backend changes, the sessions on the old one are drained.
func (s *Server) Reload(options Options) error {
	o, err := options.withDefaults()
	if err != nil {
		return err
	}
	s.mu.Lock()
	listeners := slices.Clone(s.listeners) // a check may wait for DNS, and new clients must not
	s.mu.Unlock()
	for _, l := range listeners {
		if err := check(o, l); err != nil {
			return err
		}
	}
	old := s.options.Load()
	if old != nil && old.Backend == o.Backend {
		o.backend = old.backend
	} else {
		o.backend = s.newBackend()
	}
	s.options.Store(o)
	if old != nil && old.backend != o.backend {
		old.backend.drain()
	}
	return nil
}

// Serve accepts clients until Shutdown or the listener's Close, and then returns nil. It closes the
// listener. Several listeners may be served at once.
func (s *Server) Serve(l net.Listener) error {
	defer l.Close()
	if err := s.Add(l); err != nil {
		return err
	}
	if serves, err := s.start(); !serves {
		return err
	}
	for {
		conn, err := l.Accept()
		switch {
		case err == nil:
			s.receive(conn)
		case errors.Is(err, net.ErrClosed):
			return nil
		default: // such as running out of files, which passes
			s.options.Load().Log.Warn("cannot accept a connection", zap.Error(err))
			time.Sleep(100 * time.Millisecond)
		}
	}
}

// start starts the loops and the sweeper, once. It reports false if that fails, or Shutdown has begun.
func (s *Server) start() (serves bool, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.draining.Err() != nil {
		return false, nil
	}
	if s.loops != nil {
		return true, nil
	}
	s.loops, err = loop.Start()
	if err != nil {
		return false, err
	}
	s.sweeper.Go(s.sweep)
	return true, nil
}

func (s *Server) admit(conn net.Conn) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.draining.Err() != nil {
		conn.Close()
		return
	}
	s.accepted.Add(1)
	session := newSession(s, conn)
	full := len(s.sessions) >= session.options.MaxConnections
	if !full {
		s.sessions[session] = struct{}{}
	}
	s.work.Add(1)
	go session.start(full, func() {
		defer s.work.Done()
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.sessions, session)
	})
}

// sweep finds slow commands, which spares each command a timer of its own.
func (s *Server) sweep() {
	for {
		select {
		case <-s.alive.Done():
			return
		case <-time.After(s.options.Load().sweepInterval()):
		}
		now := int64(time.Since(s.epoch))
		s.mu.Lock()
		for session := range s.sessions {
			at := session.slowAt.Load()
			if at != 0 && at <= now && session.slowAt.CompareAndSwap(at, 0) {
				s.sweeper.Go(func() { session.reportSlow(at) })
			}
		}
		s.mu.Unlock()
	}
}

// Drain closes each connection as soon as it is idle outside a transaction, and admits no more.
func (s *Server) Drain() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.drain()
}

// Wait returns when no connection is left. Call it once every Serve has returned.
func (s *Server) Wait() { s.work.Wait() }

// Shutdown stops accepting, and closes each connection as soon as it is idle outside
// a transaction. When ctx ends it closes the rest, whose outcomes are then
// unknown, and returns the context's error. Either way it returns only after the
// last call to a Session has.
func (s *Server) Shutdown(ctx context.Context) error {
	s.mu.Lock()
	s.drain()
	for _, l := range s.listeners {
		l.Close()
	}
	s.mu.Unlock()

	spare := context.AfterFunc(ctx, s.kill)
	s.work.Wait()
	inTime := spare()
	s.kill()
	s.sweeper.Wait()
	if s.loops != nil {
		s.closeLoops.Do(s.loops.Close)
	}
	if !inTime {
		return ctx.Err()
	}
	return nil
}

// Stats returns the counters.
func (s *Server) Stats() Stats {
	s.mu.Lock()
	defer s.mu.Unlock()
	stats := Stats{
		Open: len(s.sessions), Accepted: s.accepted.Load(), Abandoned: s.abandoned.Load(),
		DialFailures: s.dialFailures.Load(), Spooled: s.spooled.Load(), Prepared: s.budgets.prepared.held.Load(),
	}
	for _, b := range []*budget{s.budgets.large, s.budgets.medium, s.budgets.frames} {
		stats.InFlight += b.held.Load()
		stats.Waiting += b.waiting.Load()
	}
	return stats
}
