package proxy

import (
	"github.com/go-mysql-org/go-mysql/mysql"

	"sqlgloss/proxy/wire"
)

// fromServer follows the server's packets, and passes them on in one write.
func (s *session) fromServer(data []byte) (taken int, err error) {
	err = s.deliver(func() ([]byte, error) {
		start := 0 // the client gets data[start:taken]
		taken = min(s.rowLeft, len(data))
		s.rowLeft -= taken
		for {
			if s.phase == relaying {
				taken += s.reply.SkipRows(data[taken:])
			}
			p := wire.First(data[taken:])
			if p == nil {
				taken += s.startLargeRow(data[taken:])
				return data[start:taken], nil
			}
			kept, err := s.serverPacket(p)
			if err != nil {
				return data[start:taken], err
			}
			if gap := len(p) - len(kept); gap > 0 {
				copy(data[start+gap:], data[start:taken+len(kept)])
				start += gap
			}
			taken += len(p)
		}
	})
	return taken, err
}

// startLargeRow takes the start of a row that would outgrow the buffer, so that it passes piece by piece.
func (s *session) startLargeRow(start []byte) (taken int) {
	if s.phase != relaying || len(start) < wire.HeaderSize {
		return 0
	}
	size := wire.HeaderSize + wire.PayloadSize(start)
	if size <= bufferSize || !s.reply.StartRow(start) {
		return 0
	}
	s.rowLeft = size - len(start)
	return len(start)
}

// serverPacket returns the start of p that the client gets: all, less or none of it.
func (s *session) serverPacket(p wire.Packet) (kept wire.Packet, err error) {
	switch {
	case s.phase == authenticating:
		s.sockets.Leave()
		return nil, s.authFromServer(p)
	case s.capture != nil:
		return nil, s.capturePacket(p)
	case s.phase == relaying, s.phase == uploading:
		return s.replyPacket(p)
	case commandCode(p) == wire.MarkError: // unasked, before the server hangs up
		return p, nil
	}
	return nil, wire.ErrMalformed
}

func (s *session) replyPacket(p wire.Packet) (wire.Packet, error) {
	f := &s.inFlight
	inSet := s.reply.InSet()
	first := !f.sawReply
	f.sawReply = true
	kind, err := s.reply.Next(p.Payload())
	if err != nil {
		return nil, err
	}
	switch kind {
	case wire.KindOK, wire.KindEnd:
		p = s.hideTracking(s.reply.OK, p)
		s.noteSuccess(kind == wire.KindEnd)
	case wire.KindColumn:
		if f.command.WantsColumns {
			s.noteColumn(p.Payload())
		}
	case wire.KindColumnsEnd:
		p = s.hideTracking(s.reply.OK, p)
	case wire.KindError:
		failure := parseError(p.Payload())
		if first && failure.Code == mysql.ER_PARSE_ERROR && f.command.Type == Query && !f.command.Cut {
			s.sockets.Leave()
			if answer := s.hooks.SyntaxError(&f.command); answer != nil {
				s.phase = answering
				s.startAnswer(answer)
				return nil, nil
			}
		}
		s.noteError(failure)
		result := Result{Set: inSet, Err: failure}
		if inSet {
			result.Rows = s.reply.RowCount
		}
		s.addResult(result)
	case wire.KindUpload:
		s.upSeq = p.Seq() + 1
		s.setPhase(uploading)
	case wire.KindPrepared:
		s.notePrepared()
		s.addResult(Result{})
	case wire.KindText:
		s.addResult(Result{})
	}
	if s.reply.Done() {
		s.finish()
	}
	return p, nil
}

// Limits of Outcome.Columns. No server has a longer name.
const (
	maxColumns   = 4096
	maxNameBytes = 256
)

func (s *session) noteColumn(definition []byte) {
	o := &s.inFlight.outcome
	database, table, name := wire.ColumnOrigin(definition)
	isReal := min(len(database), len(table), len(name)) > 0 && max(len(database), len(table), len(name)) <= maxNameBytes
	if isReal && len(o.Columns) < maxColumns {
		o.Columns = append(o.Columns, Column{string(database), string(table), string(name)})
	}
}

func (s *session) noteSuccess(isSet bool) {
	ok, c := s.reply.OK, &s.inFlight.command
	switch c.Type {
	case Reset:
		s.dropStatements()
		s.restart(s.stateAfterReset(), ok)
	case UseDB:
		s.change(func(state *State) { state.Database, state.DatabaseUnknown = c.Argument, false })
		fallthrough
	default:
		s.observe(ok)
	}
	if !s.inFlight.open {
		return
	}
	result := Result{Set: isSet, Rows: ok.Affected, Warnings: ok.Warnings}
	result.NoIndexUsed = ok.Status&wire.StatusNoIndexUsed != 0
	result.NoGoodIndexUsed = ok.Status&wire.StatusNoGoodIndexUsed != 0
	if isSet {
		result.Rows = s.reply.RowCount
		result.Cursor = ok.Status&wire.StatusCursorExists != 0 && c.Statement != nil && s.reply.Done()
	}
	s.addResult(result)
}

// hideTracking removes session tracking from a packet unless the client asked for
// it. The packet's changes stay readable until it is moved.
func (s *session) hideTracking(ok wire.OK, p wire.Packet) wire.Packet {
	if ok.Status&wire.StatusStateChanged == 0 || s.caps.Has(wire.CapSessionTrack) {
		return p
	}
	return ok.StripTracking(p)
}
