package review

import (
	"bytes"
	"context"
	"slices"
	"sync/atomic"

	"sqlgloss/audit"
	"sqlgloss/sqlgraph/risk"
)

// Unseen counts the statements that a search passed over, although it might want them if their reach were known.
type Unseen struct {
	Statements uint64
	// Routines counts those of them that run code which is not known. The others use tables that are not.
	Routines uint64
	// More says that counting stopped there.
	More bool
}

// maxUnseen bounds the count, so that it costs little where the catalog knows nothing.
const maxUnseen = 10_000

// Add counts a statement whose reach is unknown.
func (u *Unseen) Add(r *audit.Record) {
	u.Statements++
	if slices.Contains(r.Unknown, audit.UnknownRoutine) {
		u.Routines++
	}
}

// unknownMark is in every line of a statement whose reach is unknown, and in few others.
var unknownMark = []byte(`"` + audit.UnknownReach + `"`)

func mayHaveUnknownReach(line []byte) bool {
	for {
		at := bytes.Index(line, unknownMark[2:]) // from a rarer letter than a quote
		if at < 0 {
			return false
		}
		line = line[at+len(unknownMark)-2:]
		if !bytes.HasPrefix(line, []byte(":")) { // else it is the field's own key
			return true
		}
	}
}

func (f Filter) asksSensitive() bool { return anyOf(f.Risks)(risk.SensitiveColumn.Name()) }

// restsOnReach reports whether a statement's reach can decide if f selects it.
func (f Filter) restsOnReach() bool {
	return len(f.Tables)+len(f.Databases) > 0 || f.Writes || f.asksSensitive() && !slices.Contains(f.Risks, "*")
}

// WatchUnseen returns a source for one search with f, and a function that then counts what that passed over.
func (s *Source) WatchUnseen(f Filter) (*Source, func(context.Context) (Unseen, error)) {
	if !f.restsOnReach() || f.UnknownReach {
		return s, func(context.Context) (Unseen, error) { return Unseen{}, nil }
	}
	watched := *s
	watched.sawUnknown = new(atomic.Bool)
	return &watched, func(ctx context.Context) (Unseen, error) {
		if s.givesAll && !watched.sawUnknown.Load() {
			return Unseen{}, nil // which spares a second reading
		}
		return s.unseen(ctx, f)
	}
}

func (s *Source) unseen(ctx context.Context, f Filter) (u Unseen, err error) {
	wanted := NewMatcher(f)
	onlyWrites := f.onlyWrites()
	f.typed = false
	f.UnknownReach = true
	f.mayWrite = onlyWrites
	f.Writes = false
	f.Tables = nil
	f.Databases = nil
	f.Effects = nil
	if f.asksSensitive() {
		f.Risks = nil
	}
	quiet := Source{store: s.store} // the search has told of the damage
	search := quiet.newSearch(f)
	search.skipEffects = true
	for e, err := range search.entries(ctx) {
		if err != nil {
			return u, err
		}
		if wanted.Matches(&e.Record) {
			continue
		}
		if u.Statements == maxUnseen {
			u.More = true
			break
		}
		u.Add(&e.Record)
	}
	return u, nil
}

// mayWrite is true for a write, and for a statement that runs code which may be one.
func mayWrite(r *audit.Record) bool {
	return r.IsWrite() || slices.Contains(r.Unknown, audit.UnknownRoutine)
}
