package policy

import (
	"slices"

	"sqlgloss/audit"
	"sqlgloss/sqlgraph"
	"sqlgloss/sqlgraph/risk"
	"sqlgloss/sqlgraph/sqlcharset"
	"sqlgloss/sqlgraph/sqlkind"
)

// Inside is what the reading of a statement shows, and its record does not. It holds
// no text of the client's but names. Most statements have none, and nil stands for that.
type Inside struct {
	// kinds are those of the statements that it runs besides its own, and dropped the databases that it drops.
	kinds   []sqlkind.Kind
	dropped []string
	// words are those of the rules that stand where the record is masked or cut.
	words  []string
	doubts doubt
	// isNarrowed says that its WHERE, though it could not be parsed, is not always true.
	isNarrowed bool
}

// Unmasked yields the texts of a statement as they were sent.
type Unmasked func(visit func(text string))

// Look gives the inside of a statement. rec is its record so far, and bound, which may be nil, yields the values
// that came beside its text. cutValues says that these are not whole.
func (r *Rules) Look(rec *audit.Record, f *sqlgraph.Facts, bound Unmasked, cutValues bool) *Inside {
	in := Inside{kinds: f.Runs, doubts: doubtsOf(f)}
	in.isNarrowed = in.doubts&doubtTree != 0 && f.IsNarrowed()
	if f.Use != nil {
		in.dropped = f.Use.Dropped
	}
	if len(r.words) > 0 {
		in.words = r.hiddenWords(rec, f, bound)
		if cutValues {
			in.doubts |= doubtWords
		}
	}
	if len(in.kinds)+len(in.dropped)+len(in.words) == 0 && in.doubts == 0 {
		return nil
	}
	return new(in)
}

func (r *Rules) hiddenWords(rec *audit.Record, f *sqlgraph.Facts, bound Unmasked) (found []string) {
	visit := func(text string) {
		if text == rec.SQL || text == rec.Prepared {
			return // the record shows it
		}
		hidden := &audit.Record{SQL: text}
		for word, matcher := range r.words {
			if !slices.Contains(found, word) && matcher.Matches(hidden) {
				found = append(found, word)
			}
		}
	}
	f.Unmasked(visit)
	if bound != nil {
		bound(visit)
	}
	return found
}

// AfterUnseenDefinitions marks a statement that follows, in one command, a block that defines what it may use.
func (in *Inside) AfterUnseenDefinitions() *Inside {
	var marked Inside
	if in != nil {
		marked = *in
	}
	marked.doubts |= doubtTables
	return &marked
}

// Defines reports whether the statement runs a definition that can lead a later name to another table.
// The catalog does not follow those of a block.
func (in *Inside) Defines() bool { return in != nil && slices.ContainsFunc(in.kinds, redirects) }

func redirects(kind sqlkind.Kind) bool {
	switch kind {
	case sqlkind.CreateView, sqlkind.AlterView, sqlkind.CreateProcedure, sqlkind.CreateFunction,
		sqlkind.CreateTrigger, sqlkind.CreatePackage:
		return true
	}
	return false
}

func doubtsOf(f *sqlgraph.Facts) (doubts doubt) {
	runs := func(kinds ...sqlkind.Kind) bool {
		return slices.Contains(kinds, f.Kind) ||
			slices.ContainsFunc(f.Runs, func(kind sqlkind.Kind) bool { return slices.Contains(kinds, kind) })
	}
	const unread = sqlgraph.DoubtTables | sqlgraph.DoubtPrepared | sqlgraph.DoubtText | sqlgraph.DoubtFlavour
	if f.Doubts.Has(unread) {
		return doubtAll
	}
	// An event's body runs where no proxy sees it, and its tables are not read.
	if runs(sqlkind.CreateEvent, sqlkind.AlterEvent) && len(f.Runs) > 0 || slices.ContainsFunc(f.Runs, redirects) {
		doubts |= doubtTables
	}
	if !f.Risks.Has(risk.Unanalysed) {
		return doubts
	}
	if runs(sqlkind.Unknown, sqlkind.Execute, sqlkind.Replication) {
		return doubtAll
	}
	isOdd := func(name string) bool { return !sqlcharset.IsASCII(name) } // it may be in another charset
	if slices.ContainsFunc(f.Writes, isOdd) || slices.ContainsFunc(f.Reads, isOdd) {
		doubts |= doubtTables
	}
	return doubts | doubtTree
}
