package audit

import (
	"encoding/json"
	"math"
	"time"

	"sqlgloss/sqlgraph/sqlkind"
)

// Version is the format of the records that this package writes.
const Version = 1

// Self, in Record.Session or Record.Txn, stands for the record's own number,
// which is not known before it is appended.
const Self = math.MaxUint64

// Event says what a record is about.
type Event string

// The events.
const (
	EventQuery       Event = "query"       // a statement ended
	EventBegin       Event = "begin"       // a statement started; a later record cites it
	EventAsk         Event = "ask"         // a question, or another statement that the proxy answers itself
	EventCommand     Event = "command"     // a protocol command that carries no SQL
	EventTransaction Event = "transaction" // a transaction ended, and no other record can say so
	EventConnect     Event = "connect"     // a login, good or failed
	EventChangeUser  Event = "change_user" // a second login on a connection, good or failed
	EventDisconnect  Event = "disconnect"  // a logged-in connection ended
	EventStart       Event = "start"       // the proxy started, with these settings
	EventReload      Event = "reload"      // the settings were read again
	EventStop        Event = "stop"        // the proxy stopped in good order
	EventGap         Event = "gap"         // the log could not be written for a while
	EventRecovery    Event = "recovery"    // a torn tail was set aside, or the live file was put back
	EventSeal        Event = "seal"        // a signature over all records before it
	EventRetention   Event = "retention"   // the oldest segments are about to be removed
	EventCertificate Event = "certificate" // a remote server's certificate was pinned, found changed, or accepted
	EventConsole     Event = "console"     // the log was read in the console, or that was refused
	EventReview      Event = "review"      // a reviewer marked a finding, or signed off a day

	EventChange        Event = "change"         // what the binary log shows for a transaction that is accounted for
	EventBypass        Event = "bypass"         // a change in the binary log that no proxied statement accounts for
	EventDirectSession Event = "direct_session" // a session that went round the proxy
	EventObserver      Event = "observer"       // a time for which the observer vouches, or in which it could not see
)

// Events lists the name of every event.
func Events() (names []string) {
	for _, event := range [...]Event{
		EventQuery, EventBegin, EventAsk, EventCommand, EventTransaction,
		EventConnect, EventChangeUser, EventDisconnect,
		EventStart, EventReload, EventStop, EventGap, EventRecovery, EventSeal, EventRetention, EventConsole,
		EventCertificate, EventChange, EventBypass, EventDirectSession, EventObserver, EventReview,
	} {
		names = append(names, string(event))
	}
	return names
}

// Outcome says how a statement or a login ended.
type Outcome string

// The outcomes.
const (
	OutcomeOK      Outcome = "ok"
	OutcomeError   Outcome = "error"
	OutcomeUnknown Outcome = "unknown"
)

// Decision says what a rule did to a statement.
type Decision string

// The decisions.
const (
	Denied    Decision = "denied"    // the server never saw it
	Held      Decision = "held"      // nor this one, but the client may confirm it
	Confirmed Decision = "confirmed" // it was held, and went to the server on the client's word
)

// TxnEnd says how a transaction ended.
type TxnEnd string

// The ends of a transaction.
const (
	TxnCommit           TxnEnd = "commit"
	TxnRollback         TxnEnd = "rollback"
	TxnImplicitCommit   TxnEnd = "implicit_commit"
	TxnImplicitRollback TxnEnd = "implicit_rollback"
	TxnUnknown          TxnEnd = "unknown"
)

// UnknownRollback, in Record.Unknown, marks a write to a table that has no transactions:
// an error or a rollback may not have undone it.
const UnknownRollback = "rollback"

// Record is one line of the log. Empty fields are left out of it.
// The writer fills V, Seq, Nonce, Prev, Signature and Hash.
//
// Each field has a row in [Fields]. A line has them in this order, and a new one goes
// between Begin and Nonce: [Peek] reads a line's start by place, and the chain its end.
type Record struct {
	V     int       `json:"v"`
	Seq   uint64    `json:"seq"`
	Time  time.Time `json:"time"`
	Event Event     `json:"event"`
	Proxy string    `json:"proxy,omitempty"`

	Conn    uint64 `json:"conn,omitempty"`    // the server's connection id
	Session uint64 `json:"session,omitempty"` // Seq of the connection's first record
	Txn     uint64 `json:"txn,omitempty"`     // Seq of the transaction's first record
	TxnEnd  TxnEnd `json:"txn_end,omitempty"`
	Begin   uint64 `json:"begin,omitempty"` // Seq of this statement's begin record

	User    string  `json:"user,omitempty"`
	Client  string  `json:"client,omitempty"`
	Backend string  `json:"backend,omitempty"` // the server that the connection was relayed to
	Program string  `json:"program,omitempty"`
	Person  string  `json:"person,omitempty"` // who the client says is at work
	DB      string  `json:"db,omitempty"`
	SQLMode *string `json:"sql_mode,omitempty"` // a pointer, because "" is a mode
	Charset string  `json:"charset,omitempty"`

	// Tags are what the client says of itself: a login's attributes, or a statement's and its comments' tags.
	Tags map[string]string `json:"tags,omitempty"`

	Command  string  `json:"command,omitempty"`
	SQL      string  `json:"sql,omitempty"`
	Prepared string  `json:"prepared,omitempty"` // the text that an SQL-level EXECUTE ran
	Params   []Param `json:"params,omitempty"`
	Question string  `json:"question,omitempty"`
	Escaped  bool    `json:"escaped,omitempty"` // SQL has \xNN for bytes that are not text, and \\ for \
	Cut      bool    `json:"cut,omitempty"`
	SQLBytes int64   `json:"sql_bytes,omitempty"` // the full size of a statement that was cut

	Digest       string       `json:"digest,omitempty"`
	Kind         sqlkind.Kind `json:"kind,omitempty"`
	Reads        []string     `json:"reads,omitempty"`
	Writes       []string     `json:"writes,omitempty"`
	Indirect     []Reach      `json:"indirect,omitempty"`
	Summary      string       `json:"summary,omitempty"` // a headline, where Explanation is long
	Explanation  string       `json:"explanation,omitempty"`
	ExplainedBy  string       `json:"explained_by,omitempty"`
	AddedByRules string       `json:"added_by_rules,omitempty"` // the end of Explanation that is not the model's
	Risks        []string     `json:"risks,omitempty"`

	// Rule names the rules that matched, and Decision says what they did to the statement, if anything.
	Rule     []string `json:"rule,omitempty"`
	Decision Decision `json:"decision,omitempty"`

	Outcome    Outcome `json:"outcome,omitempty"`
	ErrorCode  int     `json:"error_code,omitempty"`
	Error      string  `json:"error,omitempty"`
	Rows       *uint64 `json:"rows,omitempty"` // a pointer, because 0 is a count
	Warnings   int     `json:"warnings,omitempty"`
	DurationUS int64   `json:"duration_us,omitempty"`

	// These are the server's own flags.
	NoIndexUsed     bool `json:"no_index_used,omitempty"`
	NoGoodIndexUsed bool `json:"no_good_index_used,omitempty"`

	// GTID names the last transaction that the statement committed, where the server said so.
	GTID string `json:"gtid,omitempty"`

	// Imported names the kind of log that the record was read from. The proxy did not see it.
	Imported string `json:"imported,omitempty"`
	// Unknown names the fields whose true value could not be known.
	Unknown []string `json:"unknown,omitempty"`
	// Detail is a JSON object, on one line, with what is particular to the event.
	Detail json.RawMessage `json:"detail,omitempty"`

	Nonce     string `json:"nonce,omitempty"` // in record 1 of a sealed log, so that no two logs have the same id
	Prev      string `json:"prev,omitempty"`
	Signature string `json:"signature,omitempty"` // only in a seal
	Hash      string `json:"hash,omitempty"`
}
