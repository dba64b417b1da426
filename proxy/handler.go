package proxy

import (
	"context"
	"fmt"
	"time"

	"sqlgloss/proxy/loop"
	"sqlgloss/proxy/wire"
	"sqlgloss/sqlgraph/sqlsession"
)

// Handler hears of logins. Its methods are called concurrently.
type Handler interface {
	// Connect is called when the server has accepted a login, before the client
	// is told. An error is sent to the client instead, and ends the connection.
	Connect(*Conn, *State) (Session, *Error)

	// LoginFailed is called when the server or the proxy turned a client away.
	// The state holds the name that it tried, if it got that far. A client that
	// leaves without a word, as a health check does, is not reported.
	LoginFailed(*Conn, *State, *Error)
}

// Session hears of one connection's commands. Calls never overlap, and the
// connection waits while one runs. Before and After may run on a loop that serves other
// connections too: see Conn.WillWait.
//
// The *Command and the *Outcome, with its
// Results slice, are reused after the call: copy the structs to keep them.
// Everything else that they point to is never changed, and may be kept. But a large
// text counts against Options.MaxInFlight only until After returns, and any
// substring pins all of it: clone the part to keep.
type Session interface {
	// Before is called before the server sees the command. It returns nil to
	// relay the command, or an Answer that replies in the server's place.
	Before(*Command) Answer

	// Slow is called once for a command that has run for Options.SlowAfter.
	Slow(*Command)

	// SyntaxError is called when the whole reply to a Query is the server's
	// syntax error. It returns nil to relay the error, or an Answer to replace it.
	SyntaxError(*Command) Answer

	// After is called once for every Before, when the reply has ended or the
	// connection broke. The client gets the end of a relayed reply after it.
	After(*Command, *Outcome)

	// Disconnect is the last call. The server rolls back an open transaction.
	Disconnect(state *State, status Status, reason Reason)
}

// Answer replies to a command in the server's place, on a goroutine of its own.
// The context ends with the connection. If it returns an *Error, the client gets
// that; any other error is sent as error 1105. If it returns nil and has sent
// nothing, the client gets an OK.
type Answer func(context.Context, *Takeover) error

// Refuse returns the Answer that sends an error.
func Refuse(err *Error) Answer {
	return func(context.Context, *Takeover) error { return err }
}

// Error is a MySQL error.
type Error struct {
	Code     uint16
	SQLState string // HY000 if empty
	Message  string // from a server, in the session's character_set_results
}

func (e *Error) Error() string { return fmt.Sprintf("error %d: %s", e.Code, e.Message) }

// Conn holds what never changes about a connection.
type Conn struct {
	ID            uint32 // the server's CONNECTION_ID(); 0 if the server was not reached
	Client        string // host:port, or "unix"
	Backend       string // Options.Backend, when it opened
	ClientTLS     bool
	BackendTLS    bool
	ServerVersion string // as VERSION() gives it
	MariaDB       bool   // whatever ServerVersion says
	Interactive   bool   // the client set CLIENT_INTERACTIVE

	// Observed says that Options.TrackGTIDs is set.
	Observed bool

	// VersionUnknown says that MariaDB was started with --version, so ServerVersion is not its real one.
	VersionUnknown bool

	sockets *loop.Pair
}

// WillWait is for a hook of this connection that is about to wait, or to work for over a few tens of
// microseconds. Other connections then go on at once; without it they wait for up to 20 ms.
// It is cheap to repeat, and is best not called under a lock that other connections need.
func (c *Conn) WillWait() {
	if c.sockets != nil {
		c.sockets.Leave()
	}
}

// State is a snapshot of a session. A change makes a new one.
type State struct {
	User    string // the name given at login
	Program string // the program_name attribute
	Driver  string // the _client_name attribute
	// Attributes are the first of all that the client sent at its login.
	Attributes wire.LoginAttributes

	Database        string // empty if none is selected, or it is unknown
	DatabaseUnknown bool

	// Charset is character_set_client and ResultsCharset is
	// character_set_results, such as "utf8mb4" or "latin1"; empty if unknown.
	Charset        string
	ResultsCharset string
	// CharsetAssumed says that init_connect, or text that was not read, may have set another unreported.
	CharsetAssumed bool

	// Fresh says that the server has sent no flags since the login's, which precede init_connect.
	Fresh bool

	// FlagsDoubted says that the flags of sql_mode in Status may be those that stored code left behind.
	FlagsDoubted bool

	// SQLMode is known once the server has reported it, or has accepted a
	// statement that does nothing but set it to a literal. A session starts with
	// it unknown, though Status tells the modes that change how text is split.
	SQLMode      string
	SQLModeKnown bool
}

// Status holds the server's status flags, set right where they show a sql_mode
// that ended with a procedure or a SET STATEMENT.
type Status uint16

// InTransaction reports whether a transaction is open.
func (s Status) InTransaction() bool { return s&0x0001 != 0 }

// Autocommit reports whether autocommit is on.
func (s Status) Autocommit() bool { return s&0x0002 != 0 }

// NoBackslashEscapes reports whether sql_mode has NO_BACKSLASH_ESCAPES.
func (s Status) NoBackslashEscapes() bool { return s&0x0200 != 0 }

// ANSIQuotes reports whether sql_mode has ANSI_QUOTES. Only MariaDB sets it.
func (s Status) ANSIQuotes() bool { return s&0x8000 != 0 }

// CommandType says what a client asked for. Pings, and the closing, resetting
// and long data of prepared statements, are relayed without a call.
type CommandType uint8

// The types of command.
const (
	Query      CommandType = iota + 1 // SQL holds one or more statements
	Prepare                           // SQL holds the text; nothing runs
	Execute                           // SQL holds the prepared text, and Params the values
	Fetch                             // rows from the cursor that an Execute opened
	UseDB                             // Argument is the database
	ChangeUser                        // Argument is the new user; success ends any transaction
	Reset                             // success ends any transaction and drops prepared statements
	FieldList                         // Argument is the table
	BinlogDump                        // runs until the connection ends; Argument is the log's name
	Other                             // see Name; for COM_PROCESS_KILL, Argument is the id
)

// Command is a client's request.
type Command struct {
	Type     CommandType
	Name     string // the protocol's name for it, such as COM_QUERY
	Start    time.Time
	SQL      string // as sent, in State.Charset; at most 64 MiB
	Cut      bool   // the command went on past 64 MiB, so SQL or Params lack their end
	Argument string

	// Statement is set for Prepare, Execute and Fetch, unless the client gave an
	// id that the server never issued.
	Statement *Statement

	// Params holds Width values for each row, one row after another. Only a MariaDB bulk
	// execute has several. Batch counts all of its rows, and Params holds as many whole
	// ones as fit in wire.MaxBulkValues, and always the first.
	Params []Value
	Width  int
	Batch  int

	// Attributes are the first of MySQL's query attributes.
	Attributes []wire.Attribute
	// WantsColumns may be set by Session.Before, to get Outcome.Columns.
	WantsColumns bool

	State  *State // before the command
	Status Status // before the command

	replaced bool
	changes  []change
	unlisted sqlsession.Change // of the statements past maxChanges
}

// Replace, called by Session.Before for a Query of one packet, has the server run other text of one packet.
// The client gets that text's reply.
func (c *Command) Replace(sql string) {
	c.SQL = sql
	c.replaced = true
}

// Statement is a prepared statement.
type Statement struct {
	SQL    string
	Cut    bool
	State  *State // at the prepare, which is when names and quotes are resolved
	Status Status

	// StandIn may be set by the Before of its Prepare, if SQL fits one packet. The server then
	// prepares this text in the place of SQL, and an Answer is to take each Execute.
	StandIn string
}

// MaxStandInValue is how many bytes are kept of each value that is bound to a statement with a StandIn.
const MaxStandInValue = 64 << 10

// Outcome is how a command ended.
type Outcome struct {
	// Results has one entry for each result that the server completed, and ends
	// at the first error: later statements never ran. Each statement gives one
	// result, except that a CALL or a compound statement gives any number of
	// result sets and then one result that is not a set.
	Results []Result

	// Unknown says that the connection broke before the reply ended: the
	// statement after the last result may or may not have taken effect.
	Unknown     bool
	PartialRows uint64 // rows of the unfinished result

	// Columns has the results' columns that are a table's own, if the command wants them.
	Columns []Column

	Answered bool // an Answer replied; Results is what it sent
	Duration time.Duration
	State    *State // after the command
	Status   Status // after the command
}

// Column has the real names behind a column of a result, in State.ResultsCharset.
type Column struct{ Database, Table, Name string }

// Result is one OK, result set or error.
type Result struct {
	Set      bool   // a result set, which may have ended in Err
	Rows     uint64 // rows of a set, or else rows affected
	Cursor   bool   // a cursor is open: further rows come by Fetch
	Warnings uint16
	Err      *Error
	Elapsed  time.Duration // from the command's start to this result's end
	State    *State        // after this result
	GTID     string        // of what it committed last, if the server said

	// These are the server's flags for a scan of a whole table, and for a poor index.
	NoIndexUsed, NoGoodIndexUsed bool

	// Status is as after this result. An error carries no flags, so it has the
	// earlier ones, less the transaction if the error was a deadlock.
	Status Status

	reported setting
	// sentFlags are the flags of sql_mode as the server last sent them.
	sentFlags Status
}

// Reason says why a connection ended.
type Reason string

// The reasons for a disconnect.
const (
	ClientQuit    Reason = "quit"
	ClientLost    Reason = "client_lost"
	ServerLost    Reason = "server_lost"
	ShutDown      Reason = "shutdown"
	ProtocolError Reason = "protocol_error"
)

// ValueKind says how to read a Value's text.
type ValueKind uint8

// The kinds of value.
const (
	Null     ValueKind = iota
	Number             // -12, 18446744073709551615, 1.5, 1e+20, or a decimal as sent
	Text               // bytes in State.Charset, which drivers also use for binary data
	Binary             // bytes that were sent as a BLOB, BIT or GEOMETRY
	Temporal           // 2026-01-02, 2026-01-02 03:04:05.000006 or -27:04:05
	Default            // MariaDB's DEFAULT or IGNORE indicator
	Unread             // beyond the part of the command that was read, or malformed
)

// Value is a bound parameter.
type Value struct {
	Kind ValueKind
	Text string // at most Options.MaxValueBytes
	Size int64  // bytes in the whole value; above len(Text) if it was cut
}
