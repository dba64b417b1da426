package policy

import (
	"slices"
	"strings"

	"sqlgloss/audit"
	"sqlgloss/sqlgraph"
	"sqlgloss/sqlgraph/sqlkind"
)

// Matches reports whether when finds a record and no exception covers it, as far as the record alone tells.
func (r *Rule) Matches(rec *audit.Record) bool { return r.matches(rec, nil) }

func (r *Rule) matches(rec *audit.Record, in *Inside) bool {
	if r.hasBaseline && !rec.IsStatement() {
		return false // a login is in no baseline
	}
	rec = r.withInside(rec, in)
	return r.finds(rec, in) && !r.isExcused(rec, in, 0)
}

// withInside gives the record as it would be if it named the words that it masks, and the tables of a dropped database.
func (r *Rule) withInside(rec *audit.Record, in *Inside) *audit.Record {
	if in == nil || len(in.words)+len(in.dropped) == 0 {
		return rec
	}
	whole := *rec
	whole.Params = withWords(rec.Params, in.words)
	whole.Writes = slices.Clone(rec.Writes)
	for _, database := range in.dropped {
		whole.Writes = append(whole.Writes, database+".*")
		for _, item := range r.when.filter.Tables {
			_, table, isQualified := strings.Cut(item, ".")
			if isQualified {
				whole.Writes = append(whole.Writes, database+"."+table)
			} else if rec.HasUnknownReach() { // else the catalog has listed its tables
				whole.Writes = append(whole.Writes, database+"."+item)
			}
		}
	}
	return &whole
}

func withWords(params []audit.Param, words []string) []audit.Param {
	params = slices.Clip(params)
	for _, word := range words {
		params = append(params, audit.Param{Kind: audit.ParamText, Value: word})
	}
	return params
}

// finds reports whether when finds the statement, or one that it runs.
func (r *Rule) finds(rec *audit.Record, in *Inside) bool {
	if r.when.finds(rec) {
		return true
	}
	f := &r.when.filter
	return in != nil && len(in.kinds) > 0 && (len(f.Kinds) > 0 || f.Writes) && r.findsKind(rec, in.kinds) ||
		len(rec.Indirect) > 0 && len(f.Kinds) > 0 && r.findsReach(rec)
}

func (r *Rule) findsKind(rec *audit.Record, kinds []sqlkind.Kind) bool {
	step := *rec
	for _, step.Kind = range kinds {
		if r.when.finds(&step) {
			return true
		}
	}
	return false
}

// kindOfAction has the statement that does, by itself, what another does indirectly.
var kindOfAction = map[sqlgraph.Action]sqlkind.Kind{
	sqlgraph.Reads: sqlkind.Select, sqlgraph.Inserts: sqlkind.Insert, sqlgraph.Updates: sqlkind.Update,
	sqlgraph.Deletes: sqlkind.Delete, sqlgraph.Truncates: sqlkind.Truncate,
	sqlgraph.Alters: sqlkind.AlterTable, sqlgraph.Drops: sqlkind.DropTable,
}

func (r *Rule) findsReach(rec *audit.Record) bool {
	step := *rec
	step.Indirect = nil
	for _, reach := range rec.Indirect {
		step.Kind = kindOfAction[sqlgraph.Action(reach.Action)]
		step.Reads = nil
		step.Writes = nil
		switch {
		case reach.IsWrite():
			step.Writes = []string{reach.Table}
		case rec.Kind.Has(sqlkind.RunsCode):
			step.Reads = []string{reach.Table}
		default:
			continue // an UPDATE that reads a view is no more a SELECT than one that reads a table
		}
		if r.when.finds(&step) {
			return true
		}
	}
	return false
}

func (r *Rule) isExcused(rec *audit.Record, in *Inside, doubts doubt) bool {
	for _, exception := range r.unless {
		if exception.isSure(rec, in, doubts) && exception.excuses(rec, r.when) {
			return true
		}
	}
	return false
}

// isSure is false if the search rests on something that is in doubt.
func (s *search) isSure(rec *audit.Record, in *Inside, doubts doubt) bool {
	// A digest says nothing of the part that was not read, or of SQL that stands in a string.
	hidesCode := doubts&doubtTree != 0 && rec.Cut || in != nil && slices.Contains(in.kinds, sqlkind.Execute)
	switch {
	case doubts&doubtAll != 0:
		return !s.readsStatement
	case doubts&(doubtTables|doubtDatabase) != 0 && s.places != nil:
		return false
	}
	return !hidesCode || len(s.filter.Digests)+len(s.baselines) == 0
}

// excuses reports whether an exception finds the statement, and covers each of its tables that when is about.
func (s *search) excuses(rec *audit.Record, when *search) bool {
	if !s.finds(rec) {
		return false
	}
	if s.places == nil {
		return true
	}
	tables := rec.AllWrites()
	if !s.filter.Writes && !when.filter.Writes {
		tables = slices.Concat(tables, rec.AllReads())
	}
	alone := &audit.Record{Reads: make([]string, 1)}
	for _, alone.Reads[0] = range tables {
		if (when.places == nil || when.places.Matches(alone)) && !s.places.Matches(alone) {
			return false
		}
	}
	return true
}
