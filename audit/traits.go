package audit

import (
	"slices"
	"strings"

	"sqlgloss/sqlgraph/sqlkind"
)

// IsStatement is true for a record of SQL or a protocol command that went to the server, or was on its way.
func (r *Record) IsStatement() bool {
	switch r.Event {
	case EventQuery, EventBegin, EventAsk, EventCommand:
		return !r.NotRun()
	}
	return false
}

// NotRun is true where the proxy only explained, showed, proposed or was taught SQL, or refused a question.
// Such a record may have SQL with its kind and explanation, but has no tables and no rows.
func (r *Record) NotRun() bool {
	switch r.Command {
	case CommandShowSQL, CommandShowEnglish, CommandPropose, CommandTeach, CommandUnteach:
		return r.Event == EventBegin || r.Event == EventAsk
	}
	return r.Event == EventAsk && len(r.Reads)+len(r.Writes) == 0 && r.Rows == nil
}

// WasStopped is true for a statement that a rule kept from the server. Its record says what it set out to do.
func (r *Record) WasStopped() bool { return r.Decision == Denied || r.Decision == Held }

// Ran gives the kind and the digest of what went to the server. SQL that was not run has neither.
func (r *Record) Ran() (kind sqlkind.Kind, digest string) {
	if r.NotRun() {
		return "", ""
	}
	return r.Kind, r.Digest
}

// IsWrite is true for a statement that sets out to change rows, schema or accounts, and for a bypass.
func (r *Record) IsWrite() bool {
	if r.Event == EventBypass {
		return true
	}
	if !r.IsStatement() || r.Command == CommandPrepare {
		return false
	}
	if r.Event == EventAsk || r.Command == CommandAsk || r.Command == CommandConfirm {
		return len(r.Writes) > 0 // until it runs, a question's SQL has a kind, but no tables
	}
	return r.Kind.Has(sqlkind.Writes) || len(r.Writes) > 0 && !r.Kind.Has(sqlkind.OnlyNames) ||
		slices.ContainsFunc(r.Indirect, Reach.IsWrite)
}

// English is the explanation, under its summary if it has one.
func (r *Record) English() string {
	if r.Summary == "" {
		return r.Explanation
	}
	return r.Summary + "\n" + r.Explanation
}

// Host is the client's address without its port.
func (r *Record) Host() string {
	if bracketed, ok := strings.CutPrefix(r.Client, "["); ok {
		host, _, _ := strings.Cut(bracketed, "]")
		return host
	}
	if host, port, ok := strings.Cut(r.Client, ":"); ok && strings.Trim(port, "0123456789") == "" {
		return host
	}
	return r.Client
}
