package alert

import (
	"slices"
	"time"
)

const (
	// maxWaiting alerts stop the reading of the log.
	maxWaiting = 1000

	minBackoff = 250 * time.Millisecond
	maxBackoff = 5 * time.Second
	// retryShare keeps the tries of many refused alerts to ten a second.
	retryShare = 100 * time.Millisecond
	// maxPassed is how often an alert may be refused while others are taken, as by a firewall that dislikes its SQL.
	maxPassed = 20
)

// outbox has the alerts that a receiver has yet to take.
//
// In an outage all wait, in order. But a 403, a 500 or a hang-up may be the fault of the
// receiver or of the one alert, so that alert is tried again later, and the next goes ahead.
type outbox struct {
	Waiting []*waiting `json:"waiting,omitempty"`

	taken     uint64
	backoff   time.Duration
	downUntil time.Time
}

type waiting struct {
	Alert *Alert `json:"alert"`

	tries   int
	retryAt time.Time
	passed  int    // how many of its refusals came after another alert was taken
	taken   uint64 // the outbox's count at its last try
}

// add merges the counts of one group, which would else pile up in an outage.
func (o *outbox) add(a *Alert) {
	for _, w := range slices.Backward(o.Waiting) {
		if w.Alert.Group != a.Group {
			continue
		}
		if a.Repeat && w.Alert.Repeat && w.tries == 0 {
			a.follow(w.Alert)
			w.Alert = a
			return
		}
		break
	}
	o.Waiting = append(o.Waiting, &waiting{Alert: a})
}

// retryNow ends every wait.
func (o *outbox) retryNow(now time.Time) {
	o.downUntil = time.Time{}
	for _, w := range o.Waiting {
		if !w.retryAt.IsZero() {
			w.retryAt = now
		}
	}
}

// next gives the alert to try now, or nil. Those that were refused go last.
func (o *outbox) next(now time.Time) (next *waiting) {
	if now.Before(o.downUntil) {
		return nil
	}
	for _, w := range o.Waiting {
		if w.retryAt.IsZero() {
			return w
		}
		if next == nil && !now.Before(w.retryAt) {
			next = w
		}
	}
	return next
}

// settle takes the result of a try, and reports whether the alert is given up.
func (o *outbox) settle(w *waiting, f *failure, now time.Time) (givenUp bool) {
	w.tries++
	if f != nil && f.isOutage() {
		o.backoff = min(max(2*o.backoff, minBackoff), maxBackoff)
		o.downUntil = now.Add(max(o.backoff, f.retryAfter))
		return false
	}
	o.backoff = 0
	if !w.retryAt.IsZero() && w.taken != o.taken {
		w.passed++
	}
	w.taken = o.taken
	switch {
	case f == nil:
		o.taken++
	case !f.isFinal() && w.passed < maxPassed:
		wait := min(time.Duration(w.tries)*minBackoff, maxBackoff) + time.Duration(len(o.Waiting))*retryShare
		w.retryAt = now.Add(wait)
		return false
	}
	o.Waiting = slices.DeleteFunc(o.Waiting, func(other *waiting) bool { return other == w })
	return f != nil
}
