package console

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"sqlgloss/review"
)

const (
	// Each page has a check of its own while one takes less than quickCheck.
	// A longer one serves for checkShare times as long as it took.
	quickCheck = time.Second
	checkShare = 100
	shownGaps  = 100
)

// check is one verification of all logs. Its fields are set when done closes.
type check struct {
	At     time.Time
	Proofs []review.Proof
	Error  error

	stale time.Time
	done  chan struct{}
}

// Intact reports whether every log verified.
func (c *check) Intact() bool {
	return c.Error == nil && !slices.ContainsFunc(c.Proofs, func(p review.Proof) bool { return !p.Intact() })
}

// checker runs one check at a time. A check outlives the request that started it, since a long log takes minutes.
type checker struct {
	mu            sync.Mutex
	last, current *check
}

// start begins a check unless one is under way, and returns it.
func (k *checker) start(ctx context.Context, source *review.Source, kept review.VerifyOptions) *check {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.current != nil {
		return k.current
	}
	c := &check{At: time.Now(), done: make(chan struct{})}
	k.current = c
	go func() {
		defer close(c.done)
		c.Proofs, c.Error = source.Verify(ctx, kept)
		if c.Error == nil && len(c.Proofs) == 0 {
			c.Error = errors.New("there is no audit log here")
		}
		if took := time.Since(c.At); took >= quickCheck {
			c.stale = time.Now().Add(checkShare * took)
		}
		k.mu.Lock()
		defer k.mu.Unlock()
		k.last = c
		k.current = nil
	}()
	return c
}

func (k *checker) state() (last, current *check) {
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.last, k.current
}

func (k *checker) wait() {
	if _, current := k.state(); current != nil {
		<-current.done
	}
}

func (c *Console) startCheck() *check {
	return c.checker.start(c.ctx, c.source, c.reloadable.Load().kept)
}

// Badge gives the last check that ended, or nil. It starts the next if that one is stale, and waits for a quick one.
func (v *visit) Badge() *check {
	if v.checked != nil {
		return v.checked
	}
	if last, _ := v.console.checker.state(); last == nil || time.Now().After(last.stale) {
		next := v.console.startCheck()
		select {
		case <-next.done:
		case <-time.After(time.Until(next.At.Add(quickCheck))):
		}
	}
	v.checked, _ = v.console.checker.state()
	return v.checked
}

// Damaged is true if a log failed its last check, or this visit had to skip lines.
func (v *visit) Damaged() bool {
	last := v.Badge()
	return v.Skipped() > 0 || last != nil && last.Error == nil && !last.Intact()
}

// IsFresh is true if the badge's check was made for this page, and so speaks for what it shows.
func (v *visit) IsFresh() bool { return !v.Badge().At.Before(v.now.Add(-quickCheck)) }

// awaitCheck gives a check that started no earlier than the request.
func (v *visit) awaitCheck() (*check, error) {
	for v.checked == nil || v.checked.At.Before(v.now) {
		next := v.console.startCheck()
		select {
		case <-next.done:
			v.checked = next
		case <-v.r.Context().Done():
			return nil, v.r.Context().Err()
		}
	}
	return v.checked, nil
}

func (v *visit) chain() error {
	c, err := v.awaitCheck()
	if err != nil {
		return err
	}
	if c.Error != nil {
		return c.Error
	}
	gaps := slices.DeleteFunc(review.Uncovered(c.Proofs, time.Time{}, c.At), func(g review.Gap) bool {
		return g.From.IsZero() || g.Cause == review.GapSilent && g.To.Sub(g.From) < time.Minute
	})
	slices.SortStableFunc(gaps, func(a, b review.Gap) int { return b.From.Compare(a.From) })
	v.show("chain", map[string]any{"Check": c, "Gaps": gaps[:min(len(gaps), shownGaps)], "AllGaps": len(gaps)})
	return nil
}
