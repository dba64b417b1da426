package review

import (
	"context"
	"iter"
	"slices"

	"sqlgloss/review/store"
)

// search is one run of a filter over a source.
type search struct {
	*Matcher
	source    *Source
	prefilter prefilter
	// skipEffects spares a sum the reading ahead that effects take.
	skipEffects bool
	// sideBySide is the number of logs that are read at once, and share the memory of a search.
	sideBySide int
	// narrow, if set, chooses among the parts of each log.
	narrow func([]store.Part) []store.Part
}

func (s *Source) newSearch(f Filter) *search {
	return &search{Matcher: NewMatcher(f), source: s, prefilter: newPrefilter(f), sideBySide: 1}
}

func (s *search) damaged(err error) {
	if s.source.Damaged != nil {
		s.source.Damaged(err)
	}
}

// chains lists the logs that the filter wants.
func (s *search) chains(ctx context.Context) ([]store.Chain, error) {
	chains, err := s.source.store.Chains(ctx, s.query())
	chains = slices.DeleteFunc(chains, func(c store.Chain) bool { return !s.matchesLog(c.Log()) })
	s.sideBySide = max(len(chains), 1)
	return chains, err
}

func (s *search) entries(ctx context.Context) iter.Seq2[*Entry, error] {
	chains, err := s.chains(ctx)
	if err != nil {
		return failed(err)
	}
	var streams []iter.Seq2[*Entry, error]
	for _, c := range chains {
		parts, err := c.Parts(ctx)
		if err != nil {
			return failed(err)
		}
		if s.narrow != nil {
			parts = s.narrow(parts)
		}
		streams = append(streams, s.stream(ctx, c, parts))
	}
	beyond, err := s.beyond(ctx)
	if err != nil {
		return failed(err)
	}
	if len(beyond) > 0 {
		streams = append(streams, listed(beyond))
	}
	return merge(streams)
}

func (s *search) stream(ctx context.Context, c store.Chain, parts []store.Part) iter.Seq2[*Entry, error] {
	return pushed(func(emit func(*Entry) error) error { return s.scan(ctx, c, parts, emit) })
}

// merge takes the earliest of the streams' next entries, and the first stream's on a tie.
func merge(streams []iter.Seq2[*Entry, error]) iter.Seq2[*Entry, error] {
	if len(streams) == 1 {
		return streams[0]
	}
	return pushed(func(emit func(*Entry) error) error {
		nexts := make([]func() (*Entry, error, bool), len(streams))
		heads := make([]*Entry, len(streams))
		advance := func(i int) (err error) {
			heads[i], err, _ = nexts[i]()
			return err
		}
		for i, stream := range streams {
			next, stop := iter.Pull2(stream)
			defer stop()
			nexts[i] = next
			if err := advance(i); err != nil {
				return err
			}
		}
		for first := earliest(heads); first >= 0; first = earliest(heads) {
			if err := emit(heads[first]); err != nil {
				return err
			}
			if err := advance(first); err != nil {
				return err
			}
		}
		return nil
	})
}

// earliest is -1 if all entries are nil.
func earliest(entries []*Entry) int {
	first := -1
	for i, e := range entries {
		if e != nil && (first < 0 || e.Time.Before(entries[first].Time)) {
			first = i
		}
	}
	return first
}
