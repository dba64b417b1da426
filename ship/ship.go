// Package ship sends the logs in a folder on, to ClickHouse, syslog and standard output.
//
// It reads what is already on the disk, so the proxy never waits for a sink, and a
// sink never has a record that a power cut could take back. Each sink has its own
// goroutine, and after any failure goes back to the last record that was confirmed.
package ship

import (
	"context"
	"fmt"
	"io"
	"sync"
	"time"

	"sqlgloss/audit"
)

// closeTime is how long Close gives the sinks. What is left goes after the next start.
const closeTime = 5 * time.Second

// Options name the folder and the sinks. Any number of sinks may be set.
type Options struct {
	Dir        string
	ClickHouse string    // a URL
	Syslog     string    // udp://, tcp:// or tls://HOST:PORT, or unix://PATH
	Stdout     io.Writer // gets each line as it stands in the log
	// OCSF, if set, makes the event that Syslog and Stdout get in the place of each record.
	OCSF func(*audit.Record) []byte
	// Logf is told when a sink starts to fail, and when it works again.
	Logf func(format string, args ...any)
}

// source is one log in the folder.
type source struct{ id, folder, dir string }

// sink is a place that records go to. A record is sent, then flushed, and then confirmed.
type sink interface {
	// resume gives the record after which log is to be sent.
	resume(ctx context.Context, log source) (after uint64, err error)
	send(ctx context.Context, log source, h audit.Header, line []byte) error
	// flush hands on what was sent, which ends at record last of log.
	flush(ctx context.Context, log source, last uint64) error
	// confirm finds out whether all that was flushed was taken. Unless it is urgent, it may leave that for later.
	confirm(ctx context.Context, urgent bool) error
	// taken is the last record of log that is confirmed.
	taken(log source) uint64
	// close drops all that is not confirmed. The sink can then be resumed.
	close()
}

// Shipper runs the sinks.
type Shipper struct {
	pumps   []*pump
	closing chan struct{}
	cancel  context.CancelFunc
	running sync.WaitGroup
}

// New checks the options, and neither writes nor connects. Call it before the log is
// opened: a stream that is used for the first time starts at the log's present end.
func New(o Options) (*Shipper, error) {
	s := &Shipper{closing: make(chan struct{})}
	add := func(name string, interval time.Duration, to sink) {
		s.pumps = append(s.pumps, &pump{name: name, interval: interval, sink: to, dir: o.Dir, logf: o.Logf})
	}
	if o.ClickHouse != "" {
		table, err := newTableSink(o.ClickHouse, o.Logf)
		if err != nil {
			return nil, err
		}
		add("ClickHouse", time.Second, table) // it prefers few, large inserts
	}
	streams := map[string]transport{}
	form := asRecord
	if o.OCSF != nil {
		form = encodedBy(o.OCSF)
	}
	if o.Stdout != nil {
		streams["stdout"] = &lineWriter{w: o.Stdout, form: form}
	}
	if o.Syslog != "" {
		syslog, err := newSyslog(o.Syslog)
		if err != nil {
			return nil, err
		}
		if o.OCSF != nil && syslog.maxSize < minOCSFSize {
			return nil, fmt.Errorf("syslog: OCSF events need a max_size of at least %d", minOCSFSize)
		}
		syslog.form = form
		streams["syslog"] = syslog
	}
	for name, out := range streams {
		stream, err := newStreamSink(o.Dir, name, out)
		if err != nil {
			return nil, err
		}
		add(name, 200*time.Millisecond, stream)
	}
	return s, nil
}

// Start begins to ship, once the folder's writer is open.
func (s *Shipper) Start() {
	ctx, cancel := context.WithCancel(context.Background())
	s.cancel = cancel
	for _, p := range s.pumps {
		s.running.Go(func() { p.run(ctx, s.closing) })
	}
}

// Needed reports whether a sink still lacks record seq of the folder's own log.
func (s *Shipper) Needed(seq uint64) bool {
	for _, p := range s.pumps {
		if p.shipped.Load() < seq {
			return true
		}
	}
	return false
}

// Failing is the number of sinks whose last try failed.
func (s *Shipper) Failing() (n int) {
	for _, p := range s.pumps {
		if p.failing.Load() {
			n++
		}
	}
	return n
}

// Close makes a last try, after the writer has closed. It takes at most a few seconds.
func (s *Shipper) Close() {
	defer s.cancel()
	close(s.closing)
	done := make(chan struct{})
	go func() {
		s.running.Wait()
		close(done)
	}()
	select {
	case <-done:
	case <-time.After(closeTime): // a write to a full pipe cannot be cancelled
	}
}
