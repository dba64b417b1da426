package audit

import (
	"bytes"
	"cmp"
	"context"
	"encoding/hex"
	"iter"
	"runtime"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"sqlgloss/audit/shabatch"
)

// Nearly all of a log is routine: a record that has the next number and the right hash, and that
// says nothing about the log itself. To see that takes only the line before it. So segments are
// skimmed side by side, and each run of routine records shrinks to its two ends. Every other line,
// and so every fault, goes whole to the one check that follows the chain in order, and gives the verdict.

const (
	// maxSkimmers bounds the memory of a check. Each takes about 5 MB.
	maxSkimmers = 16
	// What a skimmed segment may hold until the check gets to it.
	heldBytes  = 2 << 20
	heldPieces = 2048
	// hashedAtOnce is a number of bytes that stay in the first-level cache.
	hashedAtOnce = 16 << 10
)

// Skimmer sees one stretch of a log, such as a segment, perhaps while others see theirs.
type Skimmer struct {
	// Line is given each line in order, on the stretch's own goroutine, before anything vouches for it.
	// It says whether the Verifier's Visit needs that line, which is valid only during the call.
	Line func(h Header, line []byte) (visit bool)
	// Passed stands in for Visit on a run of records that verified, and is given the latest of their times.
	Passed func(latest time.Time)
	// Done follows a stretch that was checked to its end. Stretches are done in order, on Visit's goroutine.
	Done func()
}

// skimmer gives the one for the next stretch.
func (v Verifier) skimmer() Skimmer {
	if v.Skim != nil {
		return v.Skim()
	}
	return Skimmer{
		Line:   func(Header, []byte) bool { return v.Visit != nil },
		Passed: func(time.Time) {},
		Done:   func() {},
	}
}

// position places a record.
type position struct {
	seq  uint64
	time time.Time
	line int
}

// queued is a record that waits to be hashed.
type queued struct {
	position
	stated digest
}

// routine is a run of routine records, which follow one another, and the line before them.
type routine struct {
	last     uint64 // 0 if there is none
	head     digest
	earliest position
	latest   time.Time
}

func (r *routine) add(q *queued) {
	if r.last == 0 || q.time.Before(r.earliest.time) {
		r.earliest = q.position
	}
	if r.last == 0 || q.time.After(r.latest) {
		r.latest = q.time
	}
	r.last = q.seq
	r.head = q.stated
}

// piece is a run, or else a whole line and its number.
type piece struct {
	run    routine
	line   []byte
	number int
}

func (p *piece) size() int64 { return int64(min(len(p.line), heldBytes)) }

// skim is the reading of one segment.
type skim struct {
	Segment
	Skimmer
	pieces chan piece
	room   *semaphore.Weighted
	err    error // set before pieces closes

	end     time.Time // of the segment's day
	seq     uint64    // as the line before states it
	head    digest    // likewise
	follows bool      // a run may follow that line
	sealed  uint64    // the last seal is no earlier than this
	queue   []queued
	hashes  shabatch.Batch // of the queue
	run     routine
}

// skimAll gives the segments in order, and reads ahead on all cores.
func (v Verifier) skimAll(segments []Segment) iter.Seq[*skim] {
	return func(yield func(*skim) bool) {
		width := min(cmp.Or(v.Cores, runtime.GOMAXPROCS(0)), maxSkimmers)
		var running errgroup.Group
		defer running.Wait() //nolint:errcheck // each skim keeps its own
		ctx, cancel := context.WithCancel(context.Background())
		defer cancel()
		started := make(chan *skim, width)
		running.SetLimit(1 + width)
		running.Go(func() error {
			defer close(started)
			for _, segment := range segments {
				s := v.newSkim(segment)
				running.Go(func() error { return s.read(ctx) })
				select {
				case started <- s:
				case <-ctx.Done():
					return nil
				}
			}
			return nil
		})
		for s := range started {
			if !yield(s) {
				return
			}
		}
	}
}

func (v Verifier) newSkim(s Segment) *skim {
	return &skim{
		Segment: s, Skimmer: v.skimmer(), end: s.Day.Add(day),
		pieces: make(chan piece, heldPieces), room: semaphore.NewWeighted(heldBytes),
	}
}

func (s *skim) read(ctx context.Context) error {
	defer close(s.pieces)
	s.err = s.EachLine(func(number int, line []byte) error {
		h, err := Peek(line)
		isWanted := err != nil || s.Line(h, line) || isAboutTheLog(h.Event)
		switch {
		case isWanted || !s.enqueue(&h, line, number):
			return s.sendWhole(ctx, &h, line, number)
		case s.hashes.Size() >= hashedAtOnce:
			return s.settle(ctx)
		}
		return nil
	})
	if err := s.flush(ctx); err != nil {
		s.err = err
	}
	return s.err
}

func isAboutTheLog(event Event) bool {
	return event == EventSeal || event == EventStop || event == EventRetention || event == EventRecovery
}

// enqueue takes a record that is routine if its hash fits.
func (s *skim) enqueue(h *Header, line []byte, number int) bool {
	if !s.follows || h.Seq != s.seq+1 || h.Seq-s.sealed > maxUnsealed || !h.Time.Before(s.end) {
		return false
	}
	body, stated, ok := cutHash(line)
	if _, opens := statedPrev(body); opens || !ok {
		return false
	}
	s.hashes.Add(s.head[:], body)
	s.queue = append(s.queue, queued{position{h.Seq, h.Time, number}, stated})
	s.seq = h.Seq
	s.head = stated
	return true
}

// settle hashes the queue, and adds to the run what fits.
func (s *skim) settle(ctx context.Context) error {
	queue := s.queue
	s.queue = queue[:0]
	defer s.hashes.Reset()
	for i, sum := range s.hashes.Sums() {
		q := &queue[i]
		if sum == q.stated {
			s.run.add(q)
			continue
		}
		if err := s.sendRun(ctx); err != nil {
			return err
		}
		line := append(bytes.Clone(s.hashes.Message(i)[len(digest{}):]), hashOpen...)
		line = append(hex.AppendEncode(line, q.stated[:]), hashClose...)
		if err := s.send(ctx, piece{line: line, number: q.line}); err != nil {
			return err
		}
	}
	return nil
}

// sendWhole leaves a line to the check, and goes on from what the line says. If that is false, the check ends there.
func (s *skim) sendWhole(ctx context.Context, h *Header, line []byte, number int) error {
	if err := s.flush(ctx); err != nil {
		return err
	}
	l, err := parseLink(line)
	_, opens := statedPrev(l.body)
	// The check keeps the place of the first record after a seal or a hole, so that goes whole too.
	s.follows = err == nil && h.Event != EventSeal && number > 1 && l.seq == s.seq+1
	s.seq = l.seq
	s.head = l.hash
	if h.Event == EventSeal {
		s.sealed = l.seq
	} else if opens {
		s.sealed = l.seq - 1 // else the check ends here, or demands no seals
	}
	return s.send(ctx, piece{line: bytes.Clone(line), number: number})
}

// flush sends all that was read.
func (s *skim) flush(ctx context.Context) error {
	if err := s.settle(ctx); err != nil {
		return err
	}
	return s.sendRun(ctx)
}

func (s *skim) sendRun(ctx context.Context) error {
	if s.run.last == 0 {
		return nil
	}
	p := piece{run: s.run}
	s.run = routine{}
	return s.send(ctx, p)
}

func (s *skim) send(ctx context.Context, p piece) error {
	if err := s.room.Acquire(ctx, p.size()); err != nil {
		return err
	}
	select {
	case s.pieces <- p:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// each gives the pieces in order, and then what ended the reading.
func (s *skim) each(take func(p *piece) error) error {
	for p := range s.pieces {
		if err := take(&p); err != nil {
			return err
		}
		s.room.Release(p.size())
	}
	return s.err
}
