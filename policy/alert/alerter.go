package alert

import (
	"context"
	"errors"
	"io/fs"
	"net/url"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"sqlgloss/audit"
	"sqlgloss/policy"
	"sqlgloss/review"
)

// Close sends for closeTime, and then waits for one lastAnswer. What is left goes after the next start.
const (
	closeTime  = 2 * time.Second
	lastAnswer = 3 * time.Second
)

// Settings are what a reload can change. They must not change once they are given.
type Settings struct {
	// Receivers has the URL of each that is on.
	Receivers map[string]*url.URL
	// Console is the address under which a link finds the console.
	Console string
	Proxy   string

	// Rules need only their name, action, dry run and sum: a record names those that it matched.
	Rules []policy.Spec
	// SumsReads says that some data is sensitive, so that its reads add up to Bulk.
	SumsReads       bool
	SensitiveTables []string
	Bulk            review.Bulk

	// VerifyInterval is the time between verifications of the folder. 0 is never.
	VerifyInterval time.Duration
}

// Alerter follows the log of one folder. With no receiver it reads nothing.
type Alerter struct {
	dir      string
	logf     func(format string, args ...any)
	log      *audit.Writer
	settings atomic.Pointer[Settings]
	counts   map[string]*counts // by receiver

	ctx       context.Context // ends when Close has waited long enough
	cancel    context.CancelFunc
	closing   chan struct{}
	verifying sync.WaitGroup

	mu        sync.Mutex
	followers map[string]*follower // by receiver
}

type counts struct{ sent, failures, rejected, waiting, unread atomic.Uint64 }

// Stats are of one receiver.
type Stats struct {
	Sent, Failures, Rejected uint64
	// Waiting alerts are in the outbox, and Unread records are not yet judged.
	Waiting, Unread uint64
}

// New neither writes nor connects. Call it before the log is opened: a new receiver starts at the log's present end.
func New(dir string, s *Settings, logf func(format string, args ...any)) (*Alerter, error) {
	a := &Alerter{dir: dir, logf: logf, counts: map[string]*counts{}, closing: make(chan struct{})}
	for _, receiver := range Receivers {
		a.counts[receiver] = new(counts)
	}
	a.settings.Store(s)
	var err error
	a.followers, err = a.newFollowers(s)
	return a, err
}

// newFollowers makes those that s wants, and that are not there yet.
func (a *Alerter) newFollowers(s *Settings) (added map[string]*follower, err error) {
	added = map[string]*follower{}
	for receiver := range s.Receivers {
		if a.followers[receiver] != nil {
			continue
		}
		added[receiver], err = a.newFollower(receiver)
		if err != nil {
			return nil, err
		}
	}
	return added, nil
}

// Start begins to alert, once the folder's writer is open.
func (a *Alerter) Start(log *audit.Writer) {
	a.log = log
	a.ctx, a.cancel = context.WithCancel(context.Background())
	for _, receiver := range Receivers {
		if f := a.followers[receiver]; f != nil {
			f.start()
		} else {
			a.forget(receiver)
		}
	}
	a.verifying.Go(a.verifyInTurn)
}

// forget removes the file of a receiver that is off, which would else be sent all that it missed.
func (a *Alerter) forget(receiver string) {
	a.counts[receiver].waiting.Store(0)
	a.counts[receiver].unread.Store(0)
	if err := os.Remove(statePath(a.dir, receiver)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		a.logf("alerts to %s are off, but its position stays: %v", receiver, err)
	}
}

// Prepare comes before records are marked by the rules of s, and commit puts s in force.
// Neither may overlap with Close.
func (a *Alerter) Prepare(s *Settings) (commit func(), err error) {
	added, err := a.newFollowers(s)
	if err != nil {
		return nil, err
	}
	// Records of the old rules and of the new ones are on their way, so both must be known.
	old := a.settings.Load()
	a.settings.Store(old.knowing(s.Rules))
	return func() {
		for receiver, f := range a.followers {
			if s.Receivers[receiver] == nil {
				f.cancel()
				<-f.done
				a.forget(receiver)
			} else {
				added[receiver] = f
			}
		}
		a.settings.Store(s.knowing(old.Rules))
		for receiver, f := range added {
			if a.followers[receiver] == nil {
				f.start()
			}
		}
		a.mu.Lock()
		defer a.mu.Unlock()
		a.followers = added
	}, nil
}

// knowing adds the rules whose names s lacks.
func (s Settings) knowing(rules []policy.Spec) *Settings {
	s.Rules = slices.Clone(s.Rules)
	for _, rule := range rules {
		if !slices.ContainsFunc(s.Rules, func(own policy.Spec) bool { return own.Name == rule.Name }) {
			s.Rules = append(s.Rules, rule)
		}
	}
	return &s
}

// Raise sends an alert that no record makes. It never waits.
func (a *Alerter) Raise(alert *Alert) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, f := range a.followers {
		select {
		case f.raised <- *alert:
		default: // those before it tell of the same trouble
		}
	}
}

// Needed reports whether a receiver has yet to judge record seq.
func (a *Alerter) Needed(seq uint64) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, f := range a.followers {
		if f.saved.Load() < seq {
			return true
		}
	}
	return false
}

// Stats gives zeros for a receiver that is off.
func (a *Alerter) Stats(receiver string) Stats {
	c := a.counts[receiver]
	return Stats{c.sent.Load(), c.failures.Load(), c.rejected.Load(), c.waiting.Load(), c.unread.Load()}
}

// Close makes a last try, of at most a few seconds. After it no file is written, so another process may go on.
func (a *Alerter) Close() {
	defer time.AfterFunc(closeTime, a.cancel).Stop()
	close(a.closing)
	for _, f := range a.followers {
		<-f.done
	}
	a.cancel()
	a.verifying.Wait()
}
