package alert

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"sqlgloss/audit"
	"sqlgloss/review"
)

const (
	poll = 200 * time.Millisecond
	// turn is how long reading or sending may go on before the other has its turn.
	turn = 500 * time.Millisecond
	// saveEvery is for a position that has moved with no alert. Nothing is lost with it.
	saveEvery = 5 * time.Second
	// remindEvery is for a log that goes on failing.
	remindEvery = 5 * time.Minute
)

// What can fail.
const (
	readTrouble = "reading the log"
	sendTrouble = "sending"
	saveTrouble = "saving the position"
)

// follower serves one receiver.
type follower struct {
	*Alerter
	receiver string
	counts   *counts
	raised   chan Alert
	cancel   context.CancelFunc
	done     chan struct{}
	saved    atomic.Uint64 // the position in its file

	// The rest is its goroutine's.
	state    *state
	cursor   audit.Cursor
	judge    *judge
	entry    review.Entry
	changed  bool // the groups or the outbox, since the last save
	savedAt  time.Time
	toldAt   time.Time       // of a log that is failing
	troubles map[string]bool // those that the operator has been told of
}

func (a *Alerter) newFollower(receiver string) (*follower, error) {
	s, err := loadState(a.dir, receiver)
	if err != nil {
		return nil, err
	}
	const maxRaised = 64
	f := &follower{
		Alerter: a, receiver: receiver, counts: a.counts[receiver], raised: make(chan Alert, maxRaised),
		done: make(chan struct{}), state: s, cursor: audit.Cursor{Dir: a.dir, Last: s.Seq}, troubles: map[string]bool{},
	}
	f.saved.Store(s.Seq)
	return f, nil
}

// start saves the position first, so that a crash cannot move a new receiver's start.
func (f *follower) start() {
	var ctx context.Context
	ctx, f.cancel = context.WithCancel(f.ctx)
	f.save()
	go f.run(ctx)
}

func (f *follower) run(ctx context.Context) {
	defer close(f.done)
	defer f.save()
	ticker := time.NewTicker(poll)
	defer ticker.Stop()
	for {
		last := false
		select {
		case <-ctx.Done():
			return
		case <-f.closing:
			last = true
			f.state.Outbox.retryNow(time.Now())
		case <-ticker.C:
		}
		for busy := true; busy && ctx.Err() == nil; {
			busy = f.round(ctx)
		}
		if last {
			return
		}
	}
}

// round reports whether there is more to do at once.
func (f *follower) round(ctx context.Context) (busy bool) {
	f.followSettings()
	f.watchLog()
	for len(f.raised) > 0 {
		f.take(new(<-f.raised))
		f.changed = true // no record would bring it back
	}
	behind := f.read()
	if !behind { // else the clock is ahead of the records, which are judged by their own times
		for _, a := range f.state.Groups.due(time.Now()) {
			f.state.Outbox.add(a)
			f.changed = true
		}
	}
	f.count()
	unsent := f.send(ctx)
	isStale := f.cursor.Last != f.saved.Load() || f.troubles[saveTrouble]
	if f.changed || isStale && time.Since(f.savedAt) > saveEvery {
		f.save()
	}
	return unsent || behind && !f.isFull() && !f.troubles[readTrouble]
}

func (f *follower) followSettings() {
	if s := f.settings.Load(); f.judge == nil || f.judge.Settings != s {
		f.judge = newJudge(s, &f.state.Sums)
		f.state.Outbox.retryNow(time.Now()) // the URL may have been mended
	}
}

// watchLog tells what no record can.
func (f *follower) watchLog() {
	err := f.log.Err()
	if err == nil {
		f.toldAt = time.Time{}
	} else if time.Since(f.toldAt) > remindEvery {
		f.toldAt = time.Now()
		f.take(Failing(err))
	}
}

func (f *follower) take(a *Alert) {
	if due := f.state.Groups.add(a); due != nil {
		f.state.Outbox.add(due)
		f.changed = true
	}
}

// isFull leaves room to read in earnest, since a compressed file is read from its start each time.
func (f *follower) isFull() bool { return len(f.state.Outbox.Waiting) > maxWaiting/2 }

var errPause = errors.New("pause")

// read judges new records, and reports whether it left some.
func (f *follower) read() (behind bool) {
	if f.log.Written() == f.cursor.Last {
		return false
	}
	if f.isFull() {
		return true
	}
	var err error
	if f.state.Log == "" {
		f.state.Log, err = audit.LogID(f.dir)
	}
	if err == nil && f.state.Log != "" {
		err = f.cursor.Read(f.visitor())
	}
	if errors.Is(err, errPause) {
		f.report(readTrouble, nil)
		return true
	}
	f.report(readTrouble, err)
	return err != nil
}

func (f *follower) visitor() func(audit.Header, []byte) error {
	const linesAGlance = 1024 // at the clock
	var deadline time.Time
	return func(h audit.Header, line []byte) error {
		if deadline.IsZero() {
			deadline = time.Now().Add(turn)
		}
		if len(f.state.Outbox.Waiting) >= maxWaiting || h.Seq%linesAGlance == 0 && time.Now().After(deadline) {
			return errPause
		}
		f.followSettings()
		if !f.judge.mayAlert(h.Event, line) || audit.Decode(string(line), &f.entry.Record) != nil {
			return nil // a damaged line is for a verification to find
		}
		f.entry.Log.ID = f.state.Log
		for _, a := range f.judge.alerts(&f.entry) {
			f.take(a)
		}
		return nil
	}
}

// send reports whether its turn ended before its work did.
func (f *follower) send(ctx context.Context) (unsent bool) {
	out := &f.state.Outbox
	for deadline := time.Now().Add(turn); time.Now().Before(deadline); f.count() {
		w := out.next(time.Now())
		if w == nil || ctx.Err() != nil {
			return false
		}
		failure := f.post(ctx, w.Alert)
		givenUp := out.settle(w, failure, time.Now())
		switch {
		case failure == nil:
			f.counts.sent.Add(1)
			f.changed = true
			f.report(sendTrouble, nil)
		case givenUp:
			f.counts.failures.Add(1)
			f.counts.rejected.Add(1)
			f.changed = true
			f.logf("alerts to %s: %v, so the alert %s is given up", f.receiver, failure, w.Alert.ID)
		default:
			f.counts.failures.Add(1)
			f.report(sendTrouble, failure)
		}
	}
	return true
}

// post outlasts ctx by a little, since an alert whose answer is not awaited is sent again.
func (f *follower) post(ctx context.Context, a *Alert) *failure {
	lasting, abort := context.WithCancel(context.Background())
	defer abort()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(lastAnswer, abort) })()
	return f.judge.post(lasting, f.receiver, *a)
}

func (f *follower) count() {
	f.counts.waiting.Store(uint64(len(f.state.Outbox.Waiting)))
	f.counts.unread.Store(max(f.log.Written(), f.cursor.Last) - f.cursor.Last)
}

// save may fail, as on a full disk, which is just when alerts must go on.
func (f *follower) save() {
	if f.judge != nil && f.cursor.Last >= f.log.Written() {
		f.judge.expire(time.Now())
	}
	f.state.Seq = f.cursor.Last
	f.changed = false
	f.savedAt = time.Now()
	err := f.state.save(statePath(f.dir, f.receiver))
	f.report(saveTrouble, err)
	if err == nil {
		f.saved.Store(f.state.Seq)
	}
}

// report tells the operator when something starts to fail, and when it works again.
func (f *follower) report(what string, err error) {
	switch failed := f.troubles[what]; {
	case err != nil && !failed:
		f.logf("alerts to %s: %s fails, and is tried until it works: %v", f.receiver, what, err)
	case err == nil && failed:
		f.logf("alerts to %s: %s works again", f.receiver, what)
	}
	f.troubles[what] = err != nil
}
