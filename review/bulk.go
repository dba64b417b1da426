package review

import (
	"slices"
	"time"

	"sqlgloss/audit"
	"sqlgloss/sqlgraph/risk"
	"sqlgloss/sqlgraph/sqlkind"
)

// IsRead is true for a statement whose rows went to the client, also if it can write through a routine.
func (e *Entry) IsRead() bool {
	ran := e.IsStatement() && e.Command != audit.CommandPrepare
	mayReturnRows := e.Kind == sqlkind.Select || e.Kind == sqlkind.Call && len(e.AllReads()) > 0
	return e.Rows != nil && ran && (mayReturnRows || !e.IsWrite())
}

// Bulk says how much sensitive data is too much to read, in however small pages.
type Bulk struct {
	Rows   uint64 // 0 is no limit
	Within time.Duration
	// Applications are patterns for [audit.MatchAccount].
	Applications []string
}

// Limit gives the limit under which an entry on sensitive data counts, if it does. A person is only a claim,
// so all that an account reads adds up. But an application reads for many, and counts only where it names one.
func (b Bulk) Limit(e *Entry) (l Limit, counts bool) {
	l = Limit{Rows: b.Rows, Within: b.Within, Per: PerUser}
	if b.Rows == 0 || !e.IsRead() {
		return l, false
	}
	if !audit.MatchAccount(b.Applications, e.User, e.Client) {
		return l, true
	}
	l.Per = PerPerson
	return l, e.Person != ""
}

// SensitiveReads finds the records that read the sensitive data, in a log that is followed. It is for one goroutine.
type SensitiveReads struct {
	table     func(name string) bool
	prefilter prefilter
	folded    []byte
}

// NewSensitiveReads takes tables as [Filter.Tables] does. The records themselves tell of sensitive columns.
func NewSensitiveReads(tables []string) *SensitiveReads {
	s := &SensitiveReads{table: AnyTable(tables), prefilter: prefilter{rows: 1}}
	s.prefilter.require(append(slices.Clone(tables), risk.SensitiveColumn.Name())...)
	return s
}

// MayBe rules most other lines out, without decoding them. It needs a line only from its first list on.
func (s *SensitiveReads) MayBe(event audit.Event, line []byte) bool {
	return s.prefilter.passes(event, line, &s.folded)
}

// Is reports whether the record uses a sensitive column, or reads a sensitive table.
func (s *SensitiveReads) Is(r *audit.Record) bool {
	return slices.Contains(r.Risks, risk.SensitiveColumn.Name()) || slices.ContainsFunc(r.AllReads(), s.table)
}
