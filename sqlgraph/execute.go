package sqlgraph

import (
	"slices"
	"strings"

	"sqlgloss/internal/logtext"
	"sqlgloss/sqlgraph/risk"
	"sqlgloss/sqlgraph/sqlkind"
	"sqlgloss/sqlgraph/sqlsession"
	"sqlgloss/sqlgraph/sqltext"
)

// maxArgument is how much of a variable's value a statement that uses it shows.
const maxArgument = 64 << 10

func isExecute(s *sqltext.Statement) bool {
	return s.IsAny(0, "EXECUTE", "SET") && s.Is(Unwrap(s), "EXECUTE")
}

// resolveExecute reads the text that an SQL-level EXECUTE runs. It returns nil if that is not known.
func (r *Reader) resolveExecute(s *sqltext.Statement, in *Input) *Facts {
	if in.Session == nil || in.isPrepared {
		return nil
	}
	execute := s.Slice(Unwrap(s), len(s.Tokens))
	using := execute.Find(2, "USING")
	values := in.within(s).evaluator()
	var source named
	var known bool
	if execute.Is(1, "IMMEDIATE") && using > 2 {
		source, known = values.source(execute.Slice(2, using))
	} else {
		source, known = in.Session.lookup(nameIn(execute, 1, statements))
	}
	if !known || !values.spend(len(source.value.Text)) {
		return nil
	}

	converted := source.converted || values.converts(source.value.Text)
	later := values.state
	if converted {
		later.Doubt |= sqlsession.DoubtCharset
	}
	later.Charset = source.state.Charset // the text has been decoded
	inner := Input{
		Text: source.value.Text, State: source.state.RunIn(later),
		Session: in.Session, Known: in.Known, WillWait: in.WillWait, batch: in.batch, isPrepared: true,
	}
	var doubts Doubt
	cut := false
	for _, argument := range execute.Slice(using+1, len(execute.Tokens)).List(",") {
		v, ok := values.evaluate(argument, 0)
		if !ok {
			v.value = sqltext.Value{Kind: sqltext.Param}
		}
		if !ok || v.stale {
			doubts |= DoubtParams
		}
		cut = cut || len(v.value.Text) > maxArgument
		inner.Params = append(inner.Params, shownValue(v.value, argument.Name(0)))
	}
	f := r.read(&inner)
	f.Doubts |= doubts
	if converted {
		f.Misread()
	}
	f.Cut = f.Cut || cut
	f.maskedArgument = !slices.Equal(f.Params, inner.Params)
	return f
}

// within returns the input as it is for the text that a statement prepares or runs.
func (in *Input) within(s *sqltext.Statement) *Input {
	if !hasOwnMode(s) {
		return in
	}
	inner := *in
	inner.State.Doubt |= sqlsession.DoubtMode
	return &inner
}

// shownValue prepares the value of a variable to be bound, and then masked by its place.
func shownValue(v sqltext.Value, variable string) sqltext.Value {
	if len(v.Text) > maxArgument {
		v.Text = strings.Clone(logtext.TrimCut(v.Text[:maxArgument]))
	}
	v.Masked = v.Kind != sqltext.Param && v.Kind != sqltext.Null && sqltext.IsSecretName(variable)
	return v
}

// hideArguments masks what follows USING, unless the prepared text shows all of it to be harmless.
func hideArguments(s *sqltext.Statement, prepared *Facts) {
	start := Unwrap(s)
	hasOwnText := s.Is(start+1, "IMMEDIATE") && s.Kind(start+2) == sqltext.String // masking has followed it
	if prepared == nil && !hasOwnText || prepared != nil && prepared.maskedArgument {
		s.HideValues(s.Find(start, "USING"))
	}
}

// sentAs turns the facts of a prepared text into those of the EXECUTE that runs it.
func (f *Facts) sentAs(execute *Facts) *Facts {
	f.Prepared = f.SQL
	f.SQL = execute.SQL
	f.Bytes = execute.Bytes
	f.Reads = union(f.Reads, execute.Reads)
	f.Tags = append(f.Tags, execute.Tags...)
	f.Risks |= execute.Risks &^ risk.Unanalysed
	f.secrets = f.secrets.Join(execute.secrets)
	f.variableSecrets = f.variableSecrets.Join(execute.variableSecrets)
	f.state = execute.state
	f.dialect = execute.dialect
	f.hadRivals = f.hadRivals || execute.hadRivals
	f.mayRunCode = f.mayRunCode || execute.mayRunCode
	if f.Kind.Has(sqlkind.RunsCode) || execute.assignsVariables() {
		f.effect = forgetsAll // a variable may be an OUT parameter
	}
	if execute.Change != nil && execute.Change.OwnMode {
		f.Change = execute.Change
	}
	f.Doubts |= execute.Doubts & DoubtTables
	execute.Release()
	return f
}

func (f *Facts) assignsVariables() bool { return has(&f.source.statement, ":=") }

// maxShownVariables bounds the variables of one statement.
const maxShownVariables = 100

// showVariables lists the known variables that a read or write stores in a column, or compares
// with one. Their SET hid them, since it did not show where they would go. Each is masked as
// a bound value in its place would be.
func (r *Reader) showVariables(f *Facts, s *sqltext.Statement, in *Input) {
	if len(in.Params) > 0 || len(s.Text) > largeText {
		return
	}
	values := in.evaluator()
	var text strings.Builder
	var params []sqltext.Value
	done := 0
	for i, token := range s.Tokens {
		if !isUserVariable(s, i) || !meetsColumn(s, i) || len(params) == maxShownVariables {
			continue
		}
		v, ok := values.evaluate(s.Slice(i, i+1), 0)
		if !ok {
			continue
		}
		if v.stale {
			f.Doubts |= DoubtVariables
		}
		text.WriteString(s.Text[done:token.Start] + "?")
		done = token.End
		params = append(params, shownValue(v.value, s.Name(i)))
		f.Variables = append(f.Variables, Variable{Name: "@" + strings.ToLower(s.Name(i))})
	}
	if len(params) == 0 {
		return
	}
	bound := scan(reading{text.String() + s.Text[done:], s.Dialect}, params)
	defer bound.release()
	r.mask(&bound.statement, in)
	r.maskAliased(&bound.statement, f.Use, in)
	for i, value := range bound.statement.Bound(len(params)) {
		f.Variables[i].Value = value
	}
	f.secrets = f.secrets.Join(bound.statement.Secrets())
}

// meetsColumn reports whether token i is compared with a column, assigned to one, or a whole
// item of a list of values.
func meetsColumn(s *sqltext.Statement, i int) bool {
	if s.IsAny(i-1, "=", "<>", "!=", "<", "<=", ">", ">=", "<=>", "LIKE", "BETWEEN") {
		return s.IsName(i - 2)
	}
	if !s.IsAny(i+1, ",", ")") {
		return false
	}
	const longestList = 200
	for steps := 0; steps < longestList && s.Is(i-1, ","); steps++ {
		i -= 2
	}
	return s.Is(i-1, "(") && s.IsAny(i-2, "IN", "VALUES", "VALUE")
}
