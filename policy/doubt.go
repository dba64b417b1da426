package policy

import (
	"slices"
	"strings"

	"sqlgloss/audit"
	"sqlgloss/sqlgraph/risk"
	"sqlgloss/sqlgraph/sqlkind"
)

// doubt is a set of the things about a statement that are not known.
type doubt uint8

const (
	// doubtAll says that it may be any statement.
	doubtAll doubt = 1 << iota
	// doubtTables says that it may use any table.
	doubtTables
	// doubtDatabase says that the database of a bare name is not known.
	doubtDatabase
	// doubtTree says that its clauses could not be parsed, so the risks that they would show are not known.
	doubtTree
	// doubtWords says that a value was not read to its end.
	doubtWords
	// doubtRoutine says that it calls a routine whose body is not known.
	doubtRoutine
)

// doubtsIn adds those that the record tells to those of the reading.
func doubtsIn(rec *audit.Record, in *Inside) (doubts doubt) {
	if in != nil {
		doubts = in.doubts
	}
	for _, field := range rec.Unknown {
		switch field {
		case "reads", "prepared", "sql":
			doubts |= doubtAll
		case "db":
			doubts |= doubtDatabase
		case audit.UnknownRoutine:
			doubts |= doubtRoutine
		}
	}
	if rec.Kind == sqlkind.Unknown {
		doubts |= doubtAll
	}
	return doubts
}

// mayMatch reports whether the rule would match if each doubt went against the statement.
func (r *Rule) mayMatch(rec *audit.Record, in *Inside, doubts doubt) bool {
	if doubts&doubtRoutine != 0 && r.UnknownRoutines {
		doubts |= doubtAll
	}
	if doubts&^doubtRoutine == 0 {
		return false
	}
	rec = r.withInside(rec, in)
	if doubts&doubtAll != 0 {
		return r.when.findsSender(rec) && !r.isExcused(rec, in, doubts)
	}
	return r.finds(r.worstCase(rec, in, doubts), in) && !r.isExcused(rec, in, doubts)
}

// worstCase writes into a copy of the record what the rule looks for, wherever the truth is not known.
// An item of a filter matches its own text, also if it has a *.
func (r *Rule) worstCase(rec *audit.Record, in *Inside, doubts doubt) *audit.Record {
	worst := *rec
	f := &r.when.filter
	if doubts&doubtTables != 0 {
		tables := slices.Clone(f.Tables)
		for _, database := range f.Databases {
			tables = append(tables, database+".*")
		}
		worst.Reads = slices.Concat(worst.Reads, tables)
		if rec.IsWrite() || rec.Kind.Has(sqlkind.RunsCode) {
			worst.Writes = slices.Concat(worst.Writes, tables)
		}
	}
	if doubts&doubtDatabase != 0 {
		databases := slices.Clone(f.Databases)
		for _, table := range f.Tables {
			if database, _, ok := strings.Cut(table, "."); ok {
				databases = append(databases, database)
			}
		}
		worst.Reads = inAnyOf(databases, worst.Reads)
		worst.Writes = inAnyOf(databases, worst.Writes)
		if len(f.Databases) > 0 {
			worst.DB = f.Databases[0]
		}
	}
	if doubts&doubtTree != 0 {
		hidden := risksOfClauses(rec.Kind)
		if in.isNarrowed {
			hidden &^= risk.NoWhere
		}
		for _, kind := range in.kinds {
			hidden |= risksOfClauses(kind)
		}
		worst.Risks = slices.Concat(worst.Risks, hidden.Names())
	}
	if doubts&doubtWords != 0 {
		worst.Params = withWords(worst.Params, f.Words)
	}
	return &worst
}

// inAnyOf adds each table that has no database as one of each of the databases.
func inAnyOf(databases, tables []string) []string {
	all := slices.Clone(tables)
	for _, table := range tables {
		if strings.Contains(table, ".") && !strings.HasPrefix(table, "`") {
			continue
		}
		for _, database := range databases {
			all = append(all, database+"."+table)
		}
	}
	return all
}

// risksOfClauses are those that only the syntax tree of such a statement can rule out.
func risksOfClauses(kind sqlkind.Kind) risk.Set {
	switch {
	case kind == sqlkind.Update, kind == sqlkind.Delete:
		return risk.NoWhere | risk.Injection
	case kind.Has(sqlkind.Data):
		return risk.WholeTable | risk.Injection
	}
	return 0
}
