package explain

import (
	"slices"

	"sqlgloss/sqlgraph/sqltext"
)

// mixesFlavours reports a statement for an unknown server that has comments that
// only MySQL runs, and others that only MariaDB runs. It was read with both as
// code, which no server does.
func mixesFlavours(s *sqltext.Statement) bool {
	if !s.Executable || s.Dialect.Version != 0 {
		return false
	}
	skipsSome := func(mariaDB bool, version int) bool {
		d := s.Dialect
		d.MariaDB, d.Version = mariaDB, version
		return len(sqltext.Scan(s.Text, d).Tokens) < len(s.Tokens)
	}
	// The highest versions that a comment can ask of each: all nines means never.
	return skipsSome(false, 99998) && skipsSome(true, 999998)
}

// admitMixedFlavours amends a result, since a cached wording knows nothing of comments.
func (r *Result) admitMixedFlavours() {
	r.Explanation += "\nSome of this is in comments that only MySQL runs, and some in comments that only MariaDB runs: which part applies could not be analysed."
	if r.Coverage == Full {
		r.Coverage, r.Risks = Partial, append(slices.Clip(r.Risks), RiskUnanalysed)
	}
}
