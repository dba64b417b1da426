package alert

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"time"
)

// Send gives an alert to all receivers at once, for a command that follows no log, and lists those that took it.
func Send(ctx context.Context, s *Settings, a *Alert) (took []string, err error) {
	alone := *a
	alone.Group = groupOf(a, nil)
	failures := make([]*failure, len(Receivers))
	var sending sync.WaitGroup
	for i, receiver := range Receivers {
		if s.Receivers[receiver] != nil {
			sending.Go(func() { failures[i] = s.insist(ctx, receiver, alone) })
		}
	}
	sending.Wait()
	for i, receiver := range Receivers {
		if failures[i] != nil {
			err = errors.Join(err, fmt.Errorf("alerts.%s did not take the alert: %w", receiver, failures[i]))
		} else if s.Receivers[receiver] != nil {
			took = append(took, receiver)
		}
	}
	return took, err
}

// insist makes a few tries, where a failure may pass.
func (s *Settings) insist(ctx context.Context, receiver string, a Alert) *failure {
	const tries = 3
	for try := 1; ; try++ {
		f := s.post(ctx, receiver, a)
		if f == nil || try == tries || !f.isOutage() && f.status < http.StatusInternalServerError {
			return f
		}
		select {
		case <-ctx.Done():
			return f
		case <-time.After(min(max(minBackoff*time.Duration(try), f.retryAfter), maxBackoff)):
		}
	}
}
