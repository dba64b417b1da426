package proxy

import (
	"errors"
	"unsafe"

	"sqlgloss/proxy/loop"
	"sqlgloss/proxy/wire"
)

// inbound is the state of the client's pump.
type inbound struct {
	commands         source    // nil until the login has ended
	inflater         *inflater // set under compression
	fromClientBuffer readBuffer
	loginBytes       int
	inFrame          byte // the sequence id of the latest compressed frame
	tail             tail
}

// request is a packet from the client.
type request struct {
	wire.Packet
	gathered bool // it has memory of its own, in which the payloads of several packets may be joined
	headOnly bool // the rest of its payload is passed on unread
	cut      bool // more packets of it follow
}

// packets is how many the request came in.
func (r request) packets() byte {
	if r.gathered && r.cut {
		return readPackets
	}
	return byte(len(r.Payload())/wire.MaxPayload + 1)
}

// text returns a part of the payload as a string. Nothing writes to a gathered one, so it needs no copy.
func (r request) text(part []byte) string {
	if r.gathered {
		return unsafe.String(unsafe.SliceData(part), len(part))
	}
	return string(part)
}

// tail says what to do with the bytes that follow those that were routed: the rest of a
// large packet, and the further packets of long data, of a file or of a command that was cut.
type tail struct {
	expected bool      // another packet follows
	seq      byte      // the server's next sequence id
	answer   Answer    // if set, the server gets none of them
	longData *prepared // if set, they add to this statement's param
	param    int
}

// markSemiSyncAck starts what a replica sends while it reads a binlog dump.
const markSemiSyncAck = 0xef

// pumpClient takes what the client has sent since the handshake or its last turn.
func (s *session) pumpClient() error {
	if s.commands == nil {
		err := s.pumpLogin()
		if errors.Is(err, loop.ErrEmpty) {
			return nil
		}
		if err != nil {
			return err
		}
		s.commands = &s.client
		if s.codec != wire.Plain {
			s.inflater = &inflater{session: s}
			s.commands = s.inflater
		}
	}
	for {
		err := s.pump(s.commands, &s.fromClientBuffer, s.fromClient)
		if err == nil || !errors.Is(err, errLargePacket) {
			return err
		}
		s.sockets.Leave()
		// The packet is larger than the buffer, so it takes all that was unread.
		if err := s.largePacket(&prefixed{s.fromClientBuffer.drain(), s.commands}); err != nil {
			return err
		}
	}
}

// pumpLogin relays the client's side of the login, a packet at a time, so that
// a stranger holds no buffer. It returns nil at the first bytes that come after the login.
func (s *session) pumpLogin() error {
	for {
		header := make(wire.Packet, wire.HeaderSize)
		if err := s.client.readIfBegun(header); err != nil {
			return err
		}
		if s.loggedIn.Load() {
			s.client.putBack = header
			return nil
		}
		s.sockets.Leave()
		if header.Seq() == 0 { // a command that did not wait for the end of the login
			s.client.putBack = header
			return s.awaitLogin()
		}
		var held claim
		p, err := s.readLoginPayload(header, &held)
		if err == nil {
			err = s.clientPacket(request{Packet: p})
		}
		held.release()
		if err != nil {
			return err
		}
	}
}

func (s *session) awaitLogin() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	for s.phase == authenticating {
		if !s.awaitPhase() {
			break
		}
	}
	if !s.loggedIn.Load() {
		return errClosed
	}
	return nil
}

func (s *session) fromClient(data []byte) (taken int, err error) {
	s.weigh(len(data))
	for len(data)-taken >= wire.HeaderSize {
		if wire.HeaderSize+wire.PayloadSize(data[taken:]) > bufferSize {
			return taken, errLargePacket
		}
		p := wire.First(data[taken:])
		if p == nil {
			break
		}
		taken += len(p)
		if err := s.clientPacket(request{Packet: p}); err != nil {
			return taken, err
		}
	}
	return taken, nil
}

func (s *session) clientPacket(r request) error {
	forward, isAuth, err := s.route(r)
	if isAuth {
		s.sockets.Leave() // a change of user may need RSA
		return s.deliver(func() ([]byte, error) {
			s.authFromClient(r.Packet)
			return nil, nil
		})
	}
	if len(forward) > 0 && s.writeServer(r, forward) != nil && err == nil {
		return errClosed
	}
	return err
}

// writeServer sends what route gave for a request, and parts again the payloads that were joined.
func (s *session) writeServer(r request, forward wire.Packet) error {
	if !forward.Continues() || !r.gathered {
		return s.server.write(forward)
	}
	rest := forward.Payload()
	for seq := range r.packets() {
		size := min(len(rest), wire.MaxPayload)
		if err := s.server.write(wire.AppendHeader(nil, seq, size)); err != nil {
			return err
		}
		if err := s.server.write(rest[:size]); err != nil {
			return err
		}
		rest = rest[size:]
	}
	return nil
}

// route decides what a client's packet is, and returns what the server gets for it.
func (s *session) route(r request) (forward []byte, isAuth bool, err error) {
	p := r.Packet
	s.mu.Lock()
	defer func() {
		s.noteFrame()
		s.mu.Unlock()
	}()
	if s.tail.expected {
		return s.continueTail(p), false, nil
	}
	for {
		switch {
		case s.isDrained(), s.phase == handshaking:
			return nil, false, errClosed
		case s.phase == idle && r.headOnly && commandCode(p) != wire.ComLongData:
			// The server has just given up on a file. It would run this piece as a command that nobody read.
			return nil, false, wire.ErrMalformed
		case s.phase == idle:
			forward, err = s.begin(r)
			return forward, false, err
		case s.phase == authenticating && p.Seq() != 0:
			return nil, true, nil
		case s.phase == uploading:
			return s.upload(p), false, nil
		case s.phase == relaying && s.inFlight.command.Type == BinlogDump:
			// Anything else waits, or the server could run it unrecorded when the dump ends.
			switch commandCode(p) {
			case markSemiSyncAck:
				return p, false, nil
			case wire.ComQuit:
				return p, false, errQuit
			}
		}
		if !s.awaitPhase() {
			return nil, false, errClosed
		}
	}
}

// noteFrame makes the frames to the client count on from the latest one that it sent.
func (s *session) noteFrame() {
	s.routedFrame = s.inFrame
	s.newFrame = s.loggedIn.Load()
}

// awaitPhase gives up mu until the phase changes, and reports whether the session goes on.
func (s *session) awaitPhase() bool {
	if s.wake == nil {
		s.wake = make(chan struct{}, 1)
	}
	s.waiting = true
	s.mu.Unlock()
	s.sockets.Leave()
	defer s.mu.Lock()
	select {
	case <-s.wake:
		return true
	case <-s.ctx.Done():
		return false
	}
}

// renumber gives a packet the sequence id that the server expects. Under
// compression, clients number frames and are careless with the packets inside.
func (s *session) renumber(p wire.Packet, seq byte) {
	if s.codec != wire.Plain {
		p.SetSeq(seq)
	}
}

// upload passes on a piece of a LOAD DATA LOCAL file. An empty one ends it.
func (s *session) upload(p wire.Packet) []byte {
	s.renumber(p, s.upSeq)
	s.upSeq++
	s.tail = tail{expected: p.Continues(), seq: s.upSeq}
	if len(p.Payload()) == 0 {
		s.setPhase(relaying)
	}
	return p
}

// continueTail takes a further packet, or the head of a large one.
func (s *session) continueTail(p wire.Packet) []byte {
	t := &s.tail
	s.renumber(p, t.seq)
	t.expected = p.Continues()
	t.seq++
	s.outSeq = t.seq
	s.upSeq = t.seq
	if !s.tailBytes(p.Payload(), len(p.Payload()) == wire.PayloadSize(p)) {
		return nil
	}
	return p
}

// tailBytes follows a part of the tail, and reports whether the server gets it.
func (s *session) tailBytes(data []byte, endsPacket bool) bool {
	t := &s.tail
	if t.longData != nil {
		s.addLongData(t.longData, t.param, data)
	}
	if t.answer == nil {
		return true
	}
	if endsPacket && !t.expected {
		s.startAnswer(t.answer)
	}
	return false
}
