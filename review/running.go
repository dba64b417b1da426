package review

import (
	"context"
	"iter"
	"slices"
	"time"

	"sqlgloss/audit"
	"sqlgloss/review/store"
)

// A record bears the time at which its statement ended, and a store finds it by that. A person who
// names a window also means what was running in it, and one who names a begin record means its statement.
const (
	// longestRun is how far from a window such a statement is looked for.
	longestRun = 24 * time.Hour
	// shortestRun leaves a quick statement to the window in which it ended, and lets a store skip most lines.
	shortestRun = 200 * time.Millisecond
	// nearParts of a log, the one with the window's edge included, are read for that.
	// On a busy server a day would be thousands of times a short window.
	nearParts = 2
)

func firstParts(parts []store.Part) []store.Part { return parts[:min(len(parts), nearParts)] }
func lastParts(parts []store.Part) []store.Part  { return parts[max(0, len(parts)-nearParts):] }

// beyond gives the matches whose records lie outside the filter's times or numbers, oldest first.
func (s *search) beyond(ctx context.Context) ([]*Entry, error) {
	if !s.filter.typed {
		return nil, nil
	}
	if s.filter.Seq != 0 {
		return s.endsOfBegin(ctx)
	}
	earlier, err := s.begunBefore(ctx)
	if err != nil {
		return nil, err
	}
	later, err := s.endedAfter(ctx)
	return append(earlier, later...), err
}

// aside is a further search, which leaves it to the main one to tell of damage.
func (s *search) aside(f Filter) *search {
	f.typed = false
	quiet := Source{store: s.source.store, proofs: s.source.proofs}
	other := quiet.newSearch(f)
	other.skipEffects = s.skipEffects
	return other
}

func (s *search) all(ctx context.Context, wanted func(*Entry) bool) (found []*Entry, err error) {
	for e, err := range s.entries(ctx) {
		if err != nil {
			return nil, err
		}
		if wanted(e) {
			found = append(found, e)
		}
	}
	return found, nil
}

func (s *search) endedAfter(ctx context.Context) ([]*Entry, error) {
	until := s.filter.Until
	if until.IsZero() || until.After(time.Now()) {
		return nil, nil
	}
	f := s.filter
	f.Since = until
	f.Until = until.Add(longestRun)
	f.MinDuration = max(f.MinDuration, shortestRun)
	after := s.aside(f)
	after.narrow = firstParts
	return after.all(ctx, func(e *Entry) bool {
		return e.Time.Add(-time.Duration(e.DurationUS) * time.Microsecond).Before(until)
	})
}

// begunBefore gives the statements that began before the window, and have not ended yet.
func (s *search) begunBefore(ctx context.Context) ([]*Entry, error) {
	f := s.filter
	end := time.Now()
	if !f.Until.IsZero() {
		end = f.Until
	}
	wantsBegins := len(f.Events) == 0 || anyOf(f.Events)(string(audit.EventBegin))
	if !wantsBegins || end.Sub(f.Since) >= longestRun {
		return nil, nil
	}
	f.Until = f.Since
	f.Since = end.Add(-longestRun)
	f.Events = []string{string(audit.EventBegin)}
	before := s.aside(f)
	before.narrow = lastParts
	begun, err := before.all(ctx, func(*Entry) bool { return true })
	if err != nil || len(begun) == 0 {
		return nil, err
	}
	since := slices.MinFunc(begun, func(a, b *Entry) int { return a.Time.Compare(b.Time) }).Time
	runs := Filter{Since: since, Until: f.Until, Events: []string{string(audit.EventStart), string(audit.EventStop)}}
	ends, err := s.aside(runs).all(ctx, func(e *Entry) bool { return !audit.IsHandover(e.Detail) })
	return slices.DeleteFunc(begun, func(e *Entry) bool {
		return slices.ContainsFunc(ends, func(end *Entry) bool { return end.Log == e.Log && end.Seq > e.Seq })
	}), err
}

// endsOfBegin gives, in each log where the filter's number is that of a begin record, the record that cites it.
func (s *search) endsOfBegin(ctx context.Context) (found []*Entry, err error) {
	seq := s.filter.Seq
	chains, err := s.aside(Filter{Logs: s.filter.Logs, Seq: seq}).chains(ctx)
	if err != nil {
		return nil, err
	}
	for _, c := range chains {
		end, err := citing(ctx, c, seq)
		if err != nil {
			return nil, err
		}
		if end == 0 {
			continue
		}
		f := s.filter
		f.Logs = []string{c.Log().ID}
		f.Seq = end
		entries, err := s.aside(f).all(ctx, func(*Entry) bool { return true })
		if err != nil {
			return nil, err
		}
		found = append(found, entries...)
	}
	return found, nil
}

// citing gives the number of the record that cites the begin record seq, or 0.
func citing(ctx context.Context, c store.Chain, seq uint64) (end uint64, err error) {
	parts, err := c.Parts(ctx)
	if err != nil {
		return 0, err
	}
	isBegin := false
	for _, part := range parts {
		err := part(func(h audit.Header, _ []byte) error {
			isBegin = isBegin || h.Seq == seq && h.Event == audit.EventBegin
			return nil
		}, func(error) {})
		if err != nil {
			return 0, err
		}
	}
	if !isBegin {
		return 0, nil
	}
	err = c.References(ctx, seq, func(h audit.Header, _ []byte) error {
		if h.Begin != seq {
			return nil
		}
		end = h.Seq
		return errEnough
	})
	if end != 0 {
		return end, nil
	}
	return 0, err
}

func listed(entries []*Entry) iter.Seq2[*Entry, error] {
	return func(yield func(*Entry, error) bool) {
		for _, e := range entries {
			if !yield(e, nil) {
				return
			}
		}
	}
}
