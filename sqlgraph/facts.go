package sqlgraph

import (
	"sync"
	"sync/atomic"

	"sqlgloss/sqlgraph/risk"
	"sqlgloss/sqlgraph/sqlkind"
	"sqlgloss/sqlgraph/sqlsession"
	"sqlgloss/sqlgraph/sqltext"
)

// Facts are all that is known of a statement before it runs. Every text in them is masked
// UTF-8, but for bytes that are no characters. Their lists are shared, and must not be changed.
type Facts struct {
	// SQL is the text that was sent, and Bytes its size before masking.
	SQL   string
	Bytes int
	// Prepared is the text that SQL runs, where that is an EXECUTE whose text is known.
	// All that follows is then of this text.
	Prepared string
	// Params are the values of the ? marks, and Variables the known user variables that it uses.
	Params    []sqltext.Value
	Variables []Variable

	Digest        string
	Kind          sqlkind.Kind
	Reads, Writes []string
	Risks         risk.Set
	Control       Control
	// Runs has the other kinds of statement that it runs or schedules, as a block or an event does.
	Runs []sqlkind.Kind
	// Use is nil for a statement that can reach nothing. Statements of one shape share it.
	Use *Use
	// Definitions are what it does to the schema, and Tags what its comments claim.
	Definitions []Definition
	Tags        []sqltext.Tag
	// Change is nil for a statement that leaves the session as it was.
	Change *sqlsession.Change

	// IsSeveral is set for several statements that are read as one.
	IsSeveral bool
	// ShowsPlan is set for a write that returns its plan, as under ANALYZE.
	ShowsPlan bool
	// Cut reports that the statement is past a limit of analysis.
	Cut bool
	// IsProse reports that SQL is no statement and has lost words. Digest would let them be guessed.
	IsProse bool
	Doubts  Doubt

	state sqlsession.State
	// dialect is that of the reading which SQL shows.
	dialect   sqltext.Dialect
	hadRivals bool
	effect    *effect
	// mayRunCode is set where a function or a trigger may have run.
	mayRunCode bool
	// maskedArgument is set where a prepared text masks a value that its EXECUTE gives it.
	maskedArgument bool

	masker  *sqltext.Masker
	secrets sqltext.Secrets
	// variableSecrets are those of its secrets that it may have put into user variables.
	variableSecrets sqltext.Secrets
	source          *source
}

// Variable is a user variable, with the @ in its name.
type Variable struct {
	Name  string
	Value sqltext.Value
}

// Doubt is a set of the facts that may be wrong or incomplete.
type Doubt uint8

// The doubts.
const (
	// DoubtTables says that the server may run more than was read. It comes with risk.Unanalysed.
	DoubtTables Doubt = 1 << iota
	// DoubtWrites says that Writes lists every table that may be written, and some are only read.
	DoubtWrites
	// DoubtPrepared says that the text which an EXECUTE runs is not known.
	DoubtPrepared
	// DoubtParams says that a value is not known, or may have been changed by stored code.
	DoubtParams
	// DoubtVariables says that stored code may have changed one of Variables.
	DoubtVariables
	// DoubtBytes says that the text went on past what was read.
	DoubtBytes
	// DoubtText says that SQL is left out, because it could not be masked.
	DoubtText
	// DoubtFlavour says that some comments are code only to MySQL and some only to MariaDB,
	// and that the server is not known. All were read as code, which no server does.
	DoubtFlavour
)

// Has reports whether d holds any of the doubts.
func (d Doubt) Has(doubts Doubt) bool { return d&doubts != 0 }

// Misread notes that the server may run, or has run, more than these facts tell.
func (f *Facts) Misread() {
	f.Doubts |= DoubtTables
	f.Risks |= risk.Unanalysed
	f.Change = &sqlsession.Unread
	f.effect = forgetsAll
}

// HoldsIn reports whether reading the statement in this state would give the same facts.
func (f *Facts) HoldsIn(state sqlsession.State) bool {
	if !f.hadRivals && state.Doubt&^f.state.Doubt == 0 {
		state.Doubt = f.state.Doubt // less doubt changes nothing where none mattered
	}
	return state == f.state
}

// ShortSQL returns SQL with its padding shortened, so that its first size bytes hold the code.
func (f *Facts) ShortSQL(size int) string { return sqltext.Compact(f.SQL, f.dialect, size) }

// MaskError hides the secrets in the error message that the statement drew.
func (f *Facts) MaskError(message string) string {
	return f.masker.MaskError(message, f.SQL, f.secrets)
}

// MaskQuestion hides the secrets in the question that the statement answers.
func (f *Facts) MaskQuestion(question string) string {
	return f.masker.MaskQuestion(question, f.secrets)
}

// Unmasked visits the text that runs and each masked value, as they were sent. They must not be kept or shown.
func (f *Facts) Unmasked(visit func(string)) {
	if f.source != nil {
		visit(f.source.statement.Text)
	}
	f.secrets.Each(visit)
}

// Shape is what two statements share if they differ only in comments and values.
type Shape struct {
	key    []byte
	values []sqltext.Value
}

// Fill appends a text with the statement's values in its slots.
func (s Shape) Fill(out []byte, text string) []byte { return AppendFilled(out, text, s.values) }

// source is the masked tokens behind a statement's facts. Its memory is reused.
type source struct {
	statement sqltext.Statement
	key       []byte
	keys      *Keys
	// reading holds the trees, if the shape was new, until somebody takes them.
	reading atomic.Pointer[Reading]
	kept    atomic.Bool
}

var sources = sync.Pool{New: func() any { return new(source) }}

// maxPooledText keeps one huge statement from holding its memory for good.
const maxPooledText = 64 << 10

func (s *source) release() {
	if s != nil && !s.kept.Load() && len(s.statement.Text) <= maxPooledText {
		s.reading.Store(nil)
		s.keys = nil
		sources.Put(s)
	}
}

// HasSource reports whether Shape and Source can be used: the text was read, and not released.
func (f *Facts) HasSource() bool { return f.source != nil }

// Shape returns the shape of the statement that runs.
func (f *Facts) Shape() Shape { return f.source.shape() }

func (s *source) shape() Shape { return Shape{s.key, s.statement.Values} }

// Source returns the masked tokens of the statement that runs, and a Reading of them that
// is the caller's alone. The first has the trees that were parsed for the facts.
func (f *Facts) Source() (*sqltext.Statement, *Reading) {
	s := &f.source.statement
	r := f.source.reading.Swap(nil)
	if r == nil {
		r = NewReading(s)
	}
	r.keys = f.source.keys
	return s, r
}

// Keep returns a copy whose source outlives Release, for another goroutine.
func (f *Facts) Keep() *Facts {
	f.source.kept.Store(true)
	return new(*f)
}

// Release frees the source, which is many times the size of the text. Calling it is optional.
func (f *Facts) Release() {
	f.source.release()
	f.source = nil
}
