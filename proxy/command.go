package proxy

import (
	"strconv"
	"time"

	"github.com/go-mysql-org/go-mysql/mysql"

	"sqlgloss/proxy/wire"
)

// inFlight is the command in progress.
type inFlight struct {
	open      bool // hooks have had Before, and are owed After
	slowAt    int64
	command   Command
	outcome   Outcome
	prepared  *prepared
	preparing int64 // memory held for a statement that the server has not yet accepted
	sawReply  bool
	claim     claim // on a large command's memory
}

// keptResults bounds the Results slice that a session keeps for reuse.
const keptResults = 16

// listedResults is how many results any command may list one by one.
const listedResults = 1000

func commandCode(p wire.Packet) byte {
	if len(p.Payload()) == 0 {
		return 0 // servers read an empty packet as COM_SLEEP, and refuse it
	}
	return p.Payload()[0]
}

// begin starts a command, and returns what the server gets for it.
func (s *session) begin(r request) ([]byte, error) {
	p := r.Packet
	s.renumber(p, 0)
	if p.Seq() != 0 {
		// The server would read none of it, and hang up.
		s.outSeq = p.Seq() + 1
		s.send(ownError(mysql.ER_NET_PACKETS_OUT_OF_ORDER, "08S01", "got packets out of order").payload())
		return nil, wire.ErrMalformed
	}
	s.outSeq = r.packets()
	s.tail = tail{expected: r.cut, seq: r.packets()}
	code := commandCode(p)
	switch code {
	case wire.ComQuit:
		s.setReason(ClientQuit)
		return p, errQuit
	case wire.ComLongData, wire.ComCloseStatement:
		if err := s.noteStatementCommand(p); err != nil {
			// The server might answer this one, and its error would be taken for the next command's.
			s.send(ownError(mysql.ER_MALFORMED_PACKET, "HY000", "malformed %s", wire.CommandName(code)).payload())
			return nil, err
		}
		return p, nil
	case wire.ComResetStatement:
		_ = s.noteStatementCommand(p) // the server refuses a malformed one
		fallthrough
	case wire.ComPing, wire.ComSetOption:
		s.reply.Expect(wire.Results, s.caps)
		s.phase = relaying
		return p, nil
	}

	f := &s.inFlight
	f.command = Command{Name: wire.CommandName(code), Start: time.Now(), Cut: r.cut, State: s.state, Status: s.status}
	if code == wire.ComChangeUser {
		return s.beginChangeUser(p), nil
	}
	forward, shape, refusal := s.describe(r)
	if !s.announce(refusal) {
		return nil, nil
	}
	if f.command.Type == Prepare && f.prepared.StandIn != "" {
		forward, _ = wire.AppendPacket(nil, 0, append([]byte{wire.ComPrepare}, f.prepared.StandIn...))
	}
	if f.command.replaced {
		forward, _ = wire.AppendPacket(nil, 0, wire.AppendQuery(nil, s.caps, f.command.SQL))
	}
	s.reply.Expect(shape, s.caps)
	s.phase = relaying
	return forward, nil
}

// announce tells the hooks of the command, and reports whether it goes to the server.
func (s *session) announce(refusal *Error) bool {
	f := &s.inFlight
	f.open = true
	s.reported = 0
	s.gtid = ""
	f.slowAt = int64(f.command.Start.Sub(s.proxy.epoch) + s.options.SlowAfter - s.options.sweepInterval())
	s.slowAt.Store(f.slowAt)
	s.weigh(len(f.command.SQL))
	answer := s.hooks.Before(&f.command)
	if refusal != nil {
		answer = Refuse(refusal)
	}
	if answer == nil {
		s.noteRelayed()
		return true
	}
	s.phase = answering
	answer = s.noteWithheld(answer)
	if s.tail.expected {
		s.tail.answer = answer
	} else {
		s.startAnswer(answer)
	}
	return false
}

// describe fills in the command, and says what reply it gets. A command that the
// proxy cannot read is refused, since its record might not be what the server runs.
func (s *session) describe(r request) (forward []byte, shape wire.Shape, refusal *Error) {
	c, p, payload := &s.inFlight.command, r.Packet, r.Payload()
	c.Type = Other
	switch commandCode(p) {
	case wire.ComQuery:
		text, attributes, err := wire.ParseQuery(payload, s.caps)
		c.Attributes = attributes
		c.Type = Query
		c.SQL = r.text(text)
		if err != nil {
			refusal = malformed(c)
		}
	case wire.ComPrepare:
		return p, wire.Prepared, s.describePrepare(r.text(payload[1:]))
	case wire.ComExecute, wire.ComBulkExecute:
		return s.describeExecute(p, payload)
	case wire.ComFetch:
		c.Type = Fetch
		return p, wire.Rows, s.findStatement(payload)
	case wire.ComInitDB:
		c.Type = UseDB
		c.Argument = r.text(payload[1:])
	case wire.ComReset:
		c.Type = Reset
	case wire.ComFieldList:
		c.Type = FieldList
		c.Argument = wire.FieldListTable(payload)
		return p, wire.Rows, nil
	case wire.ComBinlogDump, wire.ComBinlogDumpGTID:
		c.Type = BinlogDump
		c.Argument = wire.BinlogName(payload)
		return p, wire.Rows, nil
	case wire.ComStatistics:
		return p, wire.Text, nil
	case wire.ComProcessKill:
		id, _ := wire.TargetID(payload)
		c.Argument = strconv.FormatUint(uint64(id), 10)
	case wire.ComClone, wire.ComGroupStream:
		refusal = ownError(mysql.ER_UNKNOWN_COM_ERROR, "08S01",
			"%s has a protocol of its own, and needs a direct connection", c.Name)
	}
	return p, wire.Results, refusal
}

func malformed(c *Command) *Error {
	return ownError(mysql.ER_MALFORMED_PACKET, "HY000", "malformed %s", c.Name)
}

func (s *session) beginChangeUser(p wire.Packet) []byte {
	c := &s.inFlight.command
	login, err := wire.ParseChangeUser(p.Payload(), s.caps)
	c.Type = ChangeUser
	c.Argument = login.Account()
	var refusal *Error
	if err != nil || len(p) > bufferSize {
		refusal = malformed(c)
	}
	if !s.announce(refusal) {
		return nil
	}
	plugin := login.Plugin
	s.startAuth(&login, s.options.LoginTimeout)
	if login.Plugin == plugin {
		return p
	}
	forward, _ := wire.AppendPacket(nil, 0, login.AppendChangeUser(nil))
	return forward
}

// addResult notes a result of the command in progress.
func (s *session) addResult(r Result) {
	f := &s.inFlight
	r.Elapsed = time.Since(f.command.Start)
	r.State = s.state
	r.Status = s.status
	r.sentFlags = s.sentFlags
	r.reported = s.latest
	r.GTID = s.gtid
	s.gtid = ""
	// A procedure can send result sets without end. Once there are more than the
	// text has room for statements, they are added up instead of listed.
	results := f.outcome.Results
	if n := len(results); n > listedResults+len(f.command.SQL)/2 && r.Set && results[n-1].Set {
		r.Rows += results[n-1].Rows
		results = results[:n-1]
	}
	f.outcome.Results = append(results, r)
}

// finish ends the command in progress.
func (s *session) finish() {
	f := &s.inFlight
	if f.open {
		s.weigh(len(f.command.SQL))
		f.open = false
		s.slowAt.Store(0)
		o := &f.outcome
		if n := len(o.Results); n > 0 && !o.Unknown {
			o.Duration = o.Results[n-1].Elapsed
		} else {
			o.Duration = time.Since(f.command.Start)
		}
		if !o.Answered {
			s.inferState(&f.command, o.Results)
		}
		o.State = s.state
		o.Status = s.status
		s.hooks.After(&f.command, o)
	}
	f.claim.release()
	s.preparedMemory.free(f.preparing)
	lostTracking := s.mayLoseTracking(&f.command, f.outcome.Results)
	results := f.outcome.Results[:0]
	if cap(results) > keptResults {
		results = nil
	}
	*f = inFlight{outcome: Outcome{Results: results}}
	s.becomeIdle(lostTracking)
}
