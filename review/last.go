package review

import (
	"context"
	"iter"
	"math"
	"slices"

	"sqlgloss/review/store"
)

// heldBytes is how much of one log's last entries is kept in memory. More are read a second time.
const heldBytes = 4 << 20

// Last is Entries for only the last n. It reads from the end.
func (s *Source) Last(ctx context.Context, f Filter, n int) iter.Seq2[*Entry, error] {
	return pushed(func(emit func(*Entry) error) error {
		search := s.newSearch(f)
		chains, err := search.chains(ctx)
		if err != nil {
			return err
		}
		return search.last(ctx, chains, n, nil, emit)
	})
}

// last emits the last n entries. A log that is in ends counts only up to that record.
func (s *search) last(
	ctx context.Context, chains []store.Chain, n int, ends map[Log]uint64, emit func(*Entry) error,
) error {
	beyond, err := s.beyond(ctx)
	if err != nil {
		return err
	}
	streams := []iter.Seq2[*Entry, error]{listed(beyond)}
	total := len(beyond)
	for _, c := range chains {
		end, bounded := ends[c.Log()]
		if !bounded {
			end = math.MaxUint64
		}
		stream, count, err := s.lastOf(ctx, c, n, end)
		if err != nil {
			return err
		}
		streams = append(streams, stream)
		total += count
	}
	for e, err := range window(merge(streams), total-n, total) {
		if err == nil {
			err = emit(e)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// lastOf gives the last n entries of one log up to the record end, and how many they are.
func (s *search) lastOf(ctx context.Context, c store.Chain, n int, end uint64) (iter.Seq2[*Entry, error], int, error) {
	parts, err := c.Parts(ctx)
	if err != nil {
		return nil, 0, err
	}
	var held []*Entry
	var matching []store.Part
	count := 0
	size := 0 // of held, which is given up once this passes heldBytes
	for i := len(parts) - 1; i >= 0 && count < n; i-- {
		var run []*Entry
		before := count
		err := s.scan(ctx, c, parts[i:i+1], func(e *Entry) error {
			if e.Seq > end {
				return nil
			}
			count++
			if size > heldBytes {
				return nil
			}
			run = append(run, e)
			size += len(e.line)
			if count > n {
				size -= len(run[0].line)
				run[0] = nil
				run = run[1:]
			}
			return nil
		})
		if err != nil {
			return nil, 0, err
		}
		held = append(run, held...)
		if count > before {
			matching = append(matching, parts[i])
		}
	}
	if size > heldBytes {
		slices.Reverse(matching)
		return window(s.stream(ctx, c, matching), count-n, count), min(count, n), nil
	}
	return listed(held), len(held), nil
}

// window gives the entries numbered from from on and before until, and any error.
func window(entries iter.Seq2[*Entry, error], from, until int) iter.Seq2[*Entry, error] {
	return func(yield func(*Entry, error) bool) {
		i := 0
		for e, err := range entries {
			if i >= until || (err != nil || i >= from) && !yield(e, err) {
				return
			}
			i++
		}
	}
}
