package proxy

import (
	"context"
	"errors"
	"fmt"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-mysql-org/go-mysql/mysql"
	"go.uber.org/zap"

	"sqlgloss/proxy/loop"
	"sqlgloss/proxy/wire"
)

// phase says what a session is waiting for.
type phase uint8

const (
	handshaking    phase = iota // the greeting and its answer, before the pumps start
	authenticating              // the end of a login or a change of user
	idle                        // a command
	relaying                    // the end of the server's reply
	uploading                   // the end of the client's file
	answering                   // an Answer
)

// linger is how long a reply may take to end after its client has gone. Waiting
// a little turns most unknown outcomes into known ones.
const linger = time.Second

// session is one client and its server connection. The client's pump starts
// commands, and the server's pump (or an Answer) finishes them.
type session struct {
	proxy   *Server
	options *Options
	ctx     context.Context
	cancel  context.CancelFunc
	workers sync.WaitGroup // the two pumps, and an Answer
	sockets loop.Pair

	// Fixed by the handshake.
	client, server leg
	loginDeadline  time.Time
	info           Conn
	greeting       wire.Greeting
	caps           wire.Caps // the client's; the server's differ only in TLS, compression and tracking
	codec          wire.Codec
	distrust       *Error // if set, the server gets no password, and a login that would give one gets this

	loggedIn atomic.Bool
	reason   atomic.Pointer[Reason]
	slowAt   atomic.Int64  // when the running command becomes slow, from proxy.epoch; or 0
	wake     chan struct{} // tells the client's pump that the phase has changed; made when it first waits

	inbound // belongs to the client's pump

	// These belong to the server's pump.
	fromServerBuffer readBuffer
	rowLeft          int // the bytes of a large row that are still to come

	// delivering is held from deciding what the client gets until it is written.
	// It is taken before mu.
	delivering         loop.Mutex
	outCodec           wire.Codec
	outFrame, outInner byte // under compression, the sequence ids of the next frame and of the next packet in it
	outLeft            int  // under compression, the bytes still to come of a packet that went in part

	// mu guards the rest, and orders the calls to hooks. Past the login, no I/O happens under it.
	mu       loop.Mutex
	hooks    Session
	phase    phase
	waiting  bool // the client's pump waits on wake
	draining bool
	auth     *authRelay
	nonce    []byte // the server's latest
	inFlight inFlight
	reply    wire.Reply
	capture  *capture
	out      []byte // packets of our own for the client
	outSeq   byte   // the sequence id of the next of those
	upSeq    byte   // the sequence id that the server expects next in an upload

	// Frames to the client count on from the one that held its last packet. A
	// pipelined packet counts only once its turn has come.
	routedFrame byte
	newFrame    bool

	tracker
	statements
	preparedMemory preparedMemory
	tlsLogin       claim
}

func newSession(proxy *Server, conn net.Conn) *session {
	s := &session{proxy: proxy, options: proxy.options.Load()}
	s.ctx, s.cancel = context.WithCancel(proxy.alive)
	s.client = newLeg(&s.sockets.Client, conn)
	s.mu.Pair = &s.sockets
	s.delivering.Pair = &s.sockets
	s.info.sockets = &s.sockets
	s.state = &State{}
	s.info.Observed = s.options.TrackGTIDs != nil
	s.info.Backend = s.options.Backend
	s.info.Client = "unix"
	if !s.client.isSocket() {
		s.info.Client = conn.RemoteAddr().String()
	}
	return s
}

// start makes the handshake, and leaves the session to the loops. It calls ended when all is over.
func (s *session) start(full bool, ended func()) {
	relays := false
	defer func() {
		if !relays {
			s.close()
			ended()
		}
	}()
	defer s.recoverPanic()
	if !s.handshake(full) {
		return
	}
	if err := s.proxy.loops.Adopt(&s.sockets); err != nil {
		s.log().Warn("cannot serve a connection", zap.Error(err))
		s.reportEnd()
		return
	}
	relays = true
	const pumps = 2
	s.workers.Add(pumps)
	spareDrain := context.AfterFunc(s.options.backend.draining, s.drain)
	context.AfterFunc(s.ctx, func() {
		defer ended()
		defer spareDrain()
		s.end()
	})
	s.server.socket.Serve(s.serverTurn)
	s.client.socket.Serve(s.clientTurn)
}

// end follows the end of the context.
func (s *session) end() {
	defer s.close()
	defer s.recoverPanic()
	// A close under TLS may wait for its peer to read, so each has its own goroutine.
	var closing sync.WaitGroup
	closing.Go(func() { s.client.conn.Close() })
	s.server.conn.Close()
	closing.Wait()
	s.workers.Wait()
	s.reportEnd()
}

// serverTurn runs the server's pump for what has come, and reports whether the pump goes on.
func (s *session) serverTurn() (goesOn bool) {
	defer s.endTurn(&goesOn)
	defer s.recoverPanic()
	err := s.pump(&s.server, &s.fromServerBuffer, s.fromServer)
	if err == nil {
		return true
	}
	if errors.Is(err, wire.ErrMalformed) {
		s.sockets.Leave()
		s.log().Warn("the server sent a packet that the proxy cannot follow")
		s.stop(ProtocolError)
	}
	s.stop(ServerLost)
	return false
}

// clientTurn is the same for the client's pump.
func (s *session) clientTurn() (goesOn bool) {
	defer s.endTurn(&goesOn)
	defer s.recoverPanic()
	err := s.pumpClient()
	if err == nil {
		return true
	}
	s.sockets.Leave()
	s.windDown(err)
	return false
}

func (s *session) endTurn(goesOn *bool) {
	if !*goesOn {
		s.workers.Done()
	}
}

func (s *session) close() {
	s.cancel()
	s.client.socket.Close()
	if s.server.socket != nil {
		s.server.socket.Close()
	}
	s.fromClientBuffer.reset()
	s.fromServerBuffer.reset()
	if s.inflater != nil {
		s.inflater.claim.release()
	}
	s.tlsLogin.release()
	s.inFlight.claim.release()
	s.preparedMemory.claim.release()
}

// account names the owner of what the session claims.
func (s *session) account() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.state.User
}

func (s *session) log() *zap.Logger { return s.options.Log.With(zap.Uint32("conn", s.info.ID)) }

// recoverPanic keeps a panic from ending more than its own connection. It logs the
// panic's type and stack, and never its value, which may quote a statement.
func (s *session) recoverPanic() {
	if fault := recover(); fault != nil {
		log := s.log().WithOptions(zap.AddStacktrace(zap.ErrorLevel))
		log.Error("internal error; its connection ends", zap.String("type", fmt.Sprintf("%T", fault)))
		s.stop(ProtocolError)
	}
}

// setReason records why the session ends. The first reason stands.
func (s *session) setReason(reason Reason) {
	if s.proxy.alive.Err() != nil {
		reason = ShutDown
	}
	s.reason.CompareAndSwap(nil, &reason)
}

func (s *session) stop(reason Reason) {
	s.setReason(reason)
	s.cancel()
}

// windDown ends the session after the client's pump has stopped with err.
func (s *session) windDown(err error) {
	switch {
	case errors.Is(err, errQuit):
		s.setReason(ClientQuit)
	case errors.Is(err, wire.ErrMalformed), errors.Is(err, errLoginLimit):
		s.setReason(ProtocolError)
	case !errors.Is(err, errClosed):
		s.setReason(ClientLost)
	}

	patience := linger
	if !s.loggedIn.Load() {
		patience = s.options.LoginTimeout
	}
	defer time.AfterFunc(patience, func() { s.stop(ServerLost) }).Stop()
	over := false
	_ = s.deliver(func() ([]byte, error) {
		switch {
		case s.phase == authenticating:
			s.abandonAuth()
		case errors.Is(err, errClosed): // the server's last words may still come
		case s.phase == relaying, s.phase == uploading:
			// The server sees the hang-up as it would without a proxy.
			_ = s.server.socket.CloseWrite()
		default:
			over = true
		}
		return nil, nil
	})
	if over { // only now, or the close could overtake an error of our own
		s.cancel()
	}
	<-s.ctx.Done()
}

// isDrained says that a draining session has nothing left to lose. It needs mu.
func (s *session) isDrained() bool { return s.draining && s.phase == idle && !s.status.InTransaction() }

// drain ends the session once it is idle outside a transaction.
func (s *session) drain() {
	defer s.recoverPanic()
	_ = s.deliver(func() ([]byte, error) {
		s.draining = true
		if s.phase == relaying && s.inFlight.command.Type == BinlogDump {
			s.stop(ShutDown)
		}
		return nil, nil
	})
}

// deliver runs step under mu, and then sends the client what step put in s.out
// followed by what it returns.
func (s *session) deliver(step func() ([]byte, error)) error {
	s.delivering.Lock()
	defer s.delivering.Unlock()
	var own []byte
	var drained, midLogin bool
	relayed, err := func() ([]byte, error) {
		s.mu.Lock()
		defer s.mu.Unlock()
		if s.newFrame {
			s.outFrame = s.routedFrame + 1
			s.outInner = s.routedFrame + 1
			s.newFrame = false
		}
		relayed, err := step()
		own = s.out
		s.out = nil
		drained = s.isDrained()
		midLogin = s.phase == authenticating
		return relayed, err
	}()

	failure := s.writeClient(own)
	if s.loggedIn.Load() {
		s.outCodec = s.codec // compression starts after the login's OK
	}
	if failure == nil {
		failure = s.writeClient(relayed)
	}
	// Amid a login the client's pump sees the loss too, and has work to do with the server.
	if failure != nil && !midLogin {
		s.stop(ClientLost)
		return errClosed
	}
	if drained {
		s.stop(ShutDown)
	}
	return err
}

func (s *session) writeClient(data []byte) error {
	if len(data) == 0 {
		return nil
	}
	if s.outCodec != wire.Plain {
		s.weigh(len(data))
		at := s.outLeft
		for at < len(data) {
			wire.Packet(data[at:]).SetSeq(s.outInner) // go-sql-driver warns of any other
			s.outInner++
			at += wire.HeaderSize + wire.PayloadSize(data[at:])
		}
		s.outLeft = at - len(data)
		data, s.outFrame = s.outCodec.AppendFrames(nil, s.outFrame, data)
	}
	return s.client.write(data)
}

// send queues a packet of our own for the client.
func (s *session) send(payload []byte) { s.out, s.outSeq = wire.AppendPacket(s.out, s.outSeq, payload) }

func (s *session) setPhase(next phase) {
	s.phase = next
	if s.waiting {
		s.waiting = false
		s.wake <- struct{}{}
	}
}

// reportEnd makes the last calls to the hooks, once nothing else runs.
func (s *session) reportEnd() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.setReason(ServerLost)
	if s.auth != nil {
		s.auth.discard()
		if s.hooks == nil {
			cause := ownError(mysql.ER_HANDSHAKE_ERROR, "08S01", "the connection ended amid the login")
			s.proxy.handler.LoginFailed(&s.info, s.auth.state, cause)
		}
		s.auth = nil
	}
	if s.hooks == nil {
		return
	}
	if s.inFlight.open {
		s.inFlight.outcome.Unknown = true
		if s.reply.InSet() {
			s.inFlight.outcome.PartialRows = s.reply.RowCount
		}
		s.finish()
	}
	s.hooks.Disconnect(s.state, s.status, *s.reason.Load())
}

func (s *session) reportSlow(at int64) {
	defer s.recoverPanic()
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.inFlight.open && s.inFlight.slowAt == at {
		s.hooks.Slow(&s.inFlight.command)
	}
}
