package policy

import (
	"cmp"
	"slices"

	"sqlgloss/audit"
	"sqlgloss/sqlgraph"
	"sqlgloss/sqlgraph/risk"
	"sqlgloss/sqlgraph/sqltext"
)

// Replay applies rules to the records of a past log.
type Replay struct {
	rules  *Rules
	reader *sqlgraph.Reader
}

// NewReplay prepares one.
func NewReplay(rules *Rules) (*Replay, error) {
	reader, err := sqlgraph.NewReader(sqlgraph.Options{})
	return &Replay{rules, reader}, err
}

// Apply gives a record the rules and the decision that it would have had.
func (p *Replay) Apply(rec *audit.Record) {
	rec.Rule = nil
	rec.Decision = ""
	var in *Inside
	if rec.IsStatement() && rec.Command != audit.CommandPrepare {
		before := *rec
		in = p.rewind(&before)
		verdict := p.rules.Judge(&before, in)
		rec.Rule = verdict.Matched
		if verdict.Rule != nil {
			rec.Decision = decisions[verdict.Rule.Then]
		}
	}
	p.rules.Mark(rec, in)
}

var decisions = map[Action]audit.Decision{Deny: audit.Denied, Confirm: audit.Held}

// rewind takes from a record what its outcome added, and reads its text again for what it lacks. That
// reading is of masked text and in a guessed mode, so it casts no doubt that the record does not.
func (p *Replay) rewind(rec *audit.Record) *Inside {
	isUnanalysed := slices.Contains(rec.Risks, risk.Unanalysed.Name())
	known := sqlgraph.Facts{Kind: rec.Kind, Reads: rec.Reads, Writes: rec.Writes}
	rec.Risks = slices.DeleteFunc(
		slices.Clone(rec.Risks),
		func(name string) bool { return name == risk.MassChange.Name() },
	)
	if rec.SQL == "" {
		return nil
	}
	in := sqlgraph.Input{Text: cmp.Or(rec.Prepared, rec.SQL)}
	in.State.DB = rec.DB
	in.State.Dialect = sqltext.RecordedDialect(rec.SQLMode)
	f := p.reader.Read(in)
	defer f.Release()
	known.Runs = f.Runs
	known.Use = f.Use
	if isUnanalysed && (rec.Cut || f.Risks.Has(risk.Unanalysed)) { // else only its English fell short
		known.Risks = risk.Unanalysed
	}
	if f.Risks.Has(risk.WholeTable) && !rec.Cut { // a small result has taken it away
		rec.Risks = append(rec.Risks, risk.WholeTable.Name())
	}
	inside := p.rules.Look(rec, &known, nil, false)
	if inside != nil {
		inside.isNarrowed = !rec.Cut && f.IsNarrowed()
	}
	return inside
}
