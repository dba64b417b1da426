package sqlgraph

import (
	"slices"

	"sqlgloss/sqlgraph/risk"
	"sqlgloss/sqlgraph/sqlkind"
	"sqlgloss/sqlgraph/sqltext"
)

// inherited are the risks of a routine's body that a call of it has too: those of what it does, and not of its text.
const inherited = risk.NoWhere | risk.Drop | risk.PrivilegeChange | risk.CredentialChange | risk.ServerFile |
	risk.LoggingChange

// risksOfBody finds the risks of a routine, given its whole definition. What it does to its own
// temporary tables is none.
func risksOfBody(s *sqltext.Statement, db string, temporary []Table, depth int) (risks risk.Set) {
	values := NewReading(s)
	for step, isStatement := range s.Steps() {
		step, _ = wrapped(step)
		kind := KindOf(step)
		risks |= risksOfCalls(step)
		if !isStatement || writesOnly(step, db, temporary) {
			continue
		}
		risks |= risksOfKind(step, kind)
		switch at := heldText(step, kind); {
		case s.Cut: // values has none for the steps past the cut
		case kind == sqlkind.Update, kind == sqlkind.Delete:
			risks |= new(survey).data(step, values)
			clear(values.parsed) // a tree is hundreds of times the size of its text
		case at > 0 && depth < maxRunDepth:
			inner := sqltext.Scan(step.Values[step.Tokens[at].Value].Text, s.Dialect)
			risks |= risksOfBody(inner, db, temporary, depth+1)
		}
	}
	return risks & inherited
}

func writesOnly(s *sqltext.Statement, db string, tables []Table) bool {
	if len(tables) == 0 {
		return false
	}
	writes := TablesOf(s, db).Writes
	return len(writes) > 0 && !slices.ContainsFunc(writes, func(t Table) bool { return !slices.Contains(tables, t) })
}

// heldText gives the token of the string that a PREPARE or an EXECUTE IMMEDIATE takes, or 0.
func heldText(s *sqltext.Statement, kind sqlkind.Kind) int {
	const preparedText = 3
	switch {
	case runsLiteral(s):
		return immediateText
	case kind == sqlkind.Prepare && len(s.Tokens) == preparedText+1 && s.Kind(preparedText) == sqltext.String:
		return preparedText
	}
	return 0
}
