package sqlgraph

import (
	"cmp"
	"fmt"
	"runtime/debug"
	"strings"

	"sqlgloss/internal/logtext"
	"sqlgloss/sqlgraph/risk"
	"sqlgloss/sqlgraph/sqlkind"
	"sqlgloss/sqlgraph/sqlsession"
	"sqlgloss/sqlgraph/sqltext"
)

// Options set up a Reader. The zero value masks credentials and card numbers.
type Options struct {
	Masking sqltext.Masking
	// Sensitive names the columns whose use is a risk, as column, table.column or database.table.column.
	Sensitive []string
	// CacheSize is the most bytes that the structure of shapes takes. 0 means 16 MiB.
	CacheSize int64
}

const defaultCacheSize = 16 << 20

// Reader reads statements into Facts. It is safe for concurrent use.
type Reader struct {
	// OnFault, if set before the first Read, is told of each panic that was contained.
	// The cause may quote a statement.
	OnFault func(cause any, stack []byte)

	masker    *sqltext.Masker
	sensitive []sqltext.ColumnName
	cache     *Cache[*structure]
}

// NewReader checks the options and returns a Reader.
func NewReader(o Options) (*Reader, error) {
	masker, err := sqltext.NewMasker(o.Masking)
	if err != nil {
		return nil, err
	}
	sensitive, err := sqltext.ParseColumnNames(o.Sensitive)
	if err != nil {
		return nil, fmt.Errorf("sensitive column: %w", err)
	}
	cache := NewCache[*structure](cmp.Or(o.CacheSize, defaultCacheSize))
	return &Reader{masker: masker, sensitive: sensitive, cache: cache}, nil
}

// Masker returns the masker, for text that is not SQL.
func (r *Reader) Masker() *sqltext.Masker { return r.masker }

// Stats returns the counters of the cache.
func (r *Reader) Stats() CacheStats { return r.cache.Stats() }

// Input is one statement, as it was sent. A Script divides a text that may hold several.
type Input struct {
	// Text is in State.Charset.
	Text  string
	State sqlsession.State
	// Params are the values bound to the ? marks.
	Params []sqltext.Value
	// Cut says that the text went on past its end here.
	Cut bool
	// Question is the English that Text answers, if any. What is masked in it is masked in Text.
	Question string
	// Session, if set, resolves prepared names and variables. Reading does not change it.
	Session *Session
	// Known, if set, tells masking about the schema.
	Known *Known
	// WillWait, if set, is called before a parse, and before the reading of a long text.
	WillWait func()

	// batch is set for a statement of a Script.
	batch *Script
	// several is set for the rest of a Script, read as one.
	several bool
	// isPrepared is set for the text that an EXECUTE runs, which cannot run another.
	isPrepared bool
}

func (in *Input) willWait() {
	if in.WillWait != nil {
		in.WillWait()
	}
}

// Known is what a catalog tells masking.
type Known struct {
	Destinations sqltext.Destinations
	// Aliases gives those of a shape whose values are masked: see sqltext.Masker.SecretAliases.
	Aliases func(*Use) []sqltext.Alias
}

// Read reads one statement. A fault in the reading costs only the facts.
func (r *Reader) Read(in Input) (f *Facts) {
	defer func() {
		if cause := recover(); cause != nil {
			r.fault(cause)
			f = r.Unread(len(in.Text))
			f.state = in.State
		}
	}()
	return r.read(&in)
}

func (r *Reader) fault(cause any) {
	if r.OnFault != nil {
		r.OnFault(cause, debug.Stack())
	}
}

// Unread returns the facts of a statement of that size whose text cannot be had, or cannot be masked.
func (r *Reader) Unread(size int) *Facts {
	f := &Facts{Bytes: size, Kind: sqlkind.Unknown, Doubts: DoubtText, masker: r.masker}
	f.Misread()
	return f
}

func (r *Reader) read(in *Input) *Facts {
	if in.Cut {
		in.Text = logtext.TrimCut(in.Text)
	}
	first, rivals, all := r.tokenise(in)
	s := &first.statement
	disagreed := disagree(first, rivals)
	var prepared *Facts
	if isExecute(s) {
		if !disagreed {
			prepared = r.resolveExecute(s, in)
		}
		hideArguments(s, prepared)
	}
	f := r.factsOf(first, rivals, in)
	if disagreed {
		f.effect = forgetsAll
		f.Change = sharedChange(append(rivals, first))
	}
	if prepared != nil {
		f = prepared.sentAs(f)
	}
	if in.Cut {
		f.Cut = true
		f.Doubts |= DoubtBytes
	}
	if in.Cut || !all || f.Doubts.Has(DoubtTables) {
		f.Misread()
	}
	return f
}

// tokenise gives the masked tokens of the likeliest reading and of its rivals, and whether those are all.
func (r *Reader) tokenise(in *Input) (first *source, rivals []*source, all bool) {
	if len(in.Text) > smallText {
		in.willWait()
	}
	if len(in.Text) > largeText {
		defer largeTurns.take()()
	}
	state, possible := in.State, isPossible
	if in.several {
		if wider, changes := withChangesInside(in.Text, state); changes {
			state = wider
			possible = isAny // what the first statement rules out may hold for a later one
		}
	}
	likeliest, others, all := readingsOf(in.Text, state, possible)
	first = scan(likeliest, in.Params)
	r.mask(&first.statement, in)
	if !all { // a reading that was not tried may know of a secret
		first.statement.HideValues(0)
	}
	for _, other := range others {
		rival := scan(other, in.Params)
		r.mask(&rival.statement, in)
		if !rival.statement.HasMalformedSecret() {
			rivals = append(rivals, rival)
		}
	}
	return first, rivals, all
}

func scan(as reading, params []sqltext.Value) *source {
	src := sources.Get().(*source)
	src.statement.Reset(as.text, as.dialect)
	src.statement.Bind(params)
	return src
}

// mask masks one reading of a statement from a client or a log. Code that calls the Masker itself
// has no need of the further steps: it masks queries of our own, or text that has passed here already.
func (r *Reader) mask(s *sqltext.Statement, in *Input) {
	// A definition or a block may run later, elsewhere, or after it has changed the table.
	isPlain := !in.several && s.IsAny(0, "INSERT", "REPLACE", "CALL", "SELECT", "UPDATE", "DELETE", "SET", "DO")
	if in.Known != nil && isPlain && !in.State.Doubt.Has(sqlsession.DoubtDB) {
		s.Destinations = in.Known.Destinations
		s.Database = in.State.DB
	}
	r.masker.Mask(s)
	r.maskHeldSQL(s)
	if in.Question != "" {
		r.masker.HideAsked(s, in.Question)
	}
}

// maskAliased masks what only the statement's tables show to be secret, and reports whether there may be any.
func (r *Reader) maskAliased(s *sqltext.Statement, use *Use, in *Input) bool {
	if in.Known == nil || use == nil {
		return false
	}
	aliases := in.Known.Aliases(use)
	if len(aliases) > 0 {
		r.masker.HideAliased(s, aliases)
	}
	return len(aliases) > 0
}

// structure looks up the shape of masked tokens, or works it out.
func (r *Reader) structure(src *source, in *Input) *structure {
	s := &src.statement
	src.key = append(s.AppendShape(src.key[:0]), in.State.DB...)
	if known, ok := r.cache.Get(src.shape()); ok {
		return known
	}
	in.willWait()
	if len(s.Text) > largeText {
		defer largeTurns.take()()
	} else if len(s.Text) > smallText || in.batch.isLong() {
		defer parseTurns.take()()
	}
	values := NewReading(s)
	found := structureOf(s, values, in.State.DB, r.sensitive)
	r.cache.Put(src.shape(), values, found, found.size())
	src.reading.Store(values)
	return found
}

func (r *Reader) factsOf(src *source, rivals []*source, in *Input) *Facts {
	found := r.structure(src, in)
	if len(rivals) > 0 {
		src, found = r.reconcile(src, found, rivals, in)
	}
	s := &src.statement
	if r.maskAliased(s, found.use, in) {
		src.reading.Store(nil) // its trees have the values that are now masked
		r.structure(src, in)   // and they are part of its shape
	}
	f := &Facts{
		Use:       found.use,
		Tags:      r.masker.Tags(s),
		SQL:       s.MaskedText(),
		Bytes:     len(s.Text),
		Params:    s.Bound(len(in.Params)),
		Digest:    found.digest,
		Kind:      found.kind,
		Runs:      found.runs,
		Reads:     found.reads,
		Writes:    found.writes,
		Risks:     found.risks,
		IsSeveral: found.several,
		ShowsPlan: found.showsPlan,
		Cut:       found.cut,
		Doubts:    found.doubts,
		state:     in.State,
		dialect:   s.Dialect,
		hadRivals: len(rivals) > 0,
		masker:    r.masker,
		secrets:   s.Secrets(),
		source:    src,
	}
	f.mayRunCode = len(f.Reads)+len(f.Writes) > 0 || strings.IndexByte(s.Text, '(') >= 0
	if hasDoubtfulName(f, in) {
		f.Risks |= risk.Unanalysed
	}
	if mixesFlavours(s) {
		f.Doubts |= DoubtFlavour
		f.Risks |= risk.Unanalysed
	}
	if f.Kind == sqlkind.Unknown { // perhaps English that went to the server
		prose := r.masker.MaskText(f.SQL)
		f.IsProse = prose != f.SQL
		f.SQL = prose
	}
	addVariableSecrets(f, in.Session)
	r.addSessionFacts(f, in)
	return f
}

// addVariableSecrets keeps a text that was masked on its way into a user variable out of the errors of
// later statements. Which variable holds it does not matter: it may have been copied, or be read by a procedure.
func addVariableSecrets(f *Facts, session *Session) {
	if session == nil || f.secrets.IsEmpty() && session.secrets.IsEmpty() {
		return // most statements
	}
	s := &f.source.statement
	namesVariable := false
	for i := range s.Tokens {
		namesVariable = namesVariable || isUserVariable(s, i) && !isHost(s, i)
	}
	if namesVariable {
		f.variableSecrets = f.secrets
	}
	if namesVariable || f.Kind.Has(sqlkind.RunsCode) || isExecute(s) {
		f.secrets = f.secrets.Join(session.secrets)
	}
}

// isHost reports whether token i, which reads as a variable, is the host of an account such as 'ann'@'%'.
func isHost(s *sqltext.Statement, i int) bool {
	return s.Kind(i-1) == sqltext.String && s.Tokens[i-1].End == s.Tokens[i].Start
}

// addSessionFacts adds what rests on values or on the session, and so cannot be cached.
func (r *Reader) addSessionFacts(f *Facts, in *Input) {
	s := &f.source.statement
	if f.Kind.Has(sqlkind.Data) && !s.Is(0, "SET") && !in.Session.mayBeNamedIn(s) {
		return // most statements
	}
	if s.Cut { // what it does to the session may lie past the tokens
		f.Change = &sqlsession.Unread
		f.effect = forgetsAll
		f.Control.CommitsFirst = commitsFirst(s, f.Kind)
		return
	}
	run := s.Slice(Unwrap(s), len(s.Tokens))
	f.Control = controlOf(run, f.Kind)
	if f.Kind == sqlkind.Set || f.Kind.Has(sqlkind.ChangesSchema) {
		f.Definitions = definitionsOf(run, f.Kind, in.State.DB)
	}
	f.Change = changeOf(s, run, f.Kind)
	if in.Session == nil {
		return
	}
	f.effect = effectOf(run, f.Kind, in.within(s))
	switch {
	case f.Kind == sqlkind.Set, f.Kind == sqlkind.Prepare:
		f.mayRunCode = false // its effect says
	case f.Kind == sqlkind.Handler:
		in.Session.resolveHandler(f, run)
	case f.Kind.Has(sqlkind.Data):
		r.showVariables(f, s, in)
	}
}
