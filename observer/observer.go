package observer

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-sql-driver/mysql"
	"go.uber.org/zap"

	"sqlgloss/audit"
	"sqlgloss/catalog"
	"sqlgloss/observer/binlog"
	"sqlgloss/proxy"
	"sqlgloss/record"
)

// Options set up an Observer.
type Options struct {
	Login *mysql.Config
	// Log is the audit log, as it is before the journal is recovered, and Dir its folder.
	Log *audit.Writer
	Dir string
	// Messages are for the operator. They hold no password, and no value of a row.
	Messages *zap.SugaredLogger
	Settings Settings
}

// Proxy is the running proxy, as an observer needs it.
type Proxy struct {
	// Note logs records after all that wait for the log, and returns when all are on disk.
	Note       func(...*audit.Record) error
	Activities func() []proxy.Activity
	Maker      func() *record.Maker
	Catalog    *catalog.Catalog
}

// Observer follows one server.
type Observer struct {
	log      *audit.Writer
	dir      string
	messages *zap.SugaredLogger
	server   *binlog.Server
	settings atomic.Pointer[Settings]
	sessions *sessions
	leftOut  leftOut
	// saved is the position at the start, and logged the log's last record then.
	saved  position
	logged uint64

	// lastSeq is the last record that Observe has seen.
	lastSeq atomic.Uint64
	// leavesOut is set once a rule is in force. known is nil until the server has answered.
	leavesOut atomic.Bool
	known     atomic.Pointer[binlog.Facts]
	// loadedAt is when the catalog was last loaded, and readUntil is Stats.ReadUntil. Both are in micros.
	loadedAt                                atomic.Int64
	readUntil                               atomic.Int64
	changes, bypasses, directSessions, gaps atomic.Uint64

	stop     context.CancelFunc
	draining chan struct{}
	work     sync.WaitGroup
	followed chan struct{}
}

// New reads the stored position. It does not connect yet.
func New(o Options) (*Observer, error) {
	saved, err := loadPosition(o.Dir)
	if errors.Is(err, errDamagedPosition) {
		o.Messages.Warnf("observer: %v, so the binary log is read from its present end", err)
	} else if err != nil {
		return nil, err
	}
	logged, err := audit.LastSeq(o.Dir)
	if err != nil {
		return nil, err
	}
	if saved.Logged > logged { // the log is a new one
		saved = position{}
	}
	sessions := newSessions()
	server, err := binlog.Open(o.Login, sessions.noteOwn)
	if err != nil {
		return nil, err
	}
	observer := &Observer{
		log: o.Log, dir: o.Dir, messages: o.Messages, server: server, sessions: sessions, saved: saved, logged: logged,
	}
	observer.Reload(o.Settings)
	return observer, nil
}

// Reload changes the settings.
func (o *Observer) Reload(s Settings) {
	o.settings.Store(&s)
	if s.LeavesOut {
		o.leavesOut.Store(true)
	}
}

// Server gives the observer's way to its server. The observer's owner closes it.
func (o *Observer) Server() *binlog.Server { return o.server }

// Observe must be given each record of the gateway in order, also one that a rule leaves out. It never waits.
func (o *Observer) Observe(r *audit.Record) {
	if r.Seq == 0 {
		facts := o.known.Load()
		e := entryOf(r, facts == nil || facts.MariaDB)
		e.at = o.lastSeq.Load()
		o.leftOut.add(e)
		return
	}
	o.lastSeq.Store(r.Seq)
	if r.Event == audit.EventDisconnect || r.Event == audit.EventConnect && r.Outcome != audit.OutcomeOK {
		o.sessions.noteEnded(r.Conn, r.Time)
	}
}

// WantsGTIDs reports whether a new session should ask its server for them.
func (o *Observer) WantsGTIDs(mariaDB bool) bool {
	if facts := o.known.Load(); facts != nil {
		return facts.Logs && facts.GTIDs
	}
	return mariaDB
}

// firstWait is how long Start waits for the server, so that the first client's change is not missed.
const firstWait = 2 * time.Second

// Start follows the server until Stop. Call it when the start record is in the log, and before clients are served.
func (o *Observer) Start(p Proxy) {
	ctx, stop := context.WithCancel(context.Background())
	o.stop = stop
	o.draining = make(chan struct{})
	o.followed = make(chan struct{})
	f := newFollower(o, p)
	loaded := make(chan struct{})
	o.work.Go(func() {
		defer close(o.followed)
		f.run(ctx)
	})
	o.work.Go(func() { o.followSchema(ctx, p.Catalog, o.schemaReporter(loaded)) })

	waiting, cancel := context.WithTimeout(ctx, firstWait)
	defer cancel()
	for _, ready := range []chan struct{}{f.tried, loaded} {
		select {
		case <-ready:
		case <-waiting.Done():
		}
	}
}

// followSchema keeps the catalog up with the server. Any account can write a definition, so one that
// cannot be read must not end the proxy.
func (o *Observer) followSchema(ctx context.Context, c *catalog.Catalog, report func(error)) {
	follow := func() (err error) {
		defer contain(&err)
		c.Follow(ctx, o.server.DB, report)
		return nil
	}
	for err := follow(); err != nil; err = follow() {
		report(err)
		select {
		case <-ctx.Done():
			return
		case <-time.After(time.Minute):
		}
	}
}

// schemaReporter closes tried after the first load, and tells the operator of each run of failures once.
func (o *Observer) schemaReporter(tried chan struct{}) func(error) {
	signal := sync.OnceFunc(func() { close(tried) })
	failing := false
	return func(err error) {
		if err != nil && !failing {
			o.messages.Warnf("observer: the schema cannot be read: %v", err)
		}
		failing = err != nil
		if !failing {
			o.loadedAt.Store(int64(microsOf(time.Now())))
		}
		signal()
	}
}

// drainWait is how long Stop reads on to reach the end of the binary log.
const drainWait = 5 * time.Second

// Stop reads what the binary log has by now, and saves the position. No session of the proxy may be left.
func (o *Observer) Stop() {
	close(o.draining)
	select {
	case <-o.followed:
	case <-time.After(drainWait):
	}
	o.Leave()
}

// Leave saves the position at once, for the process that takes over. Sessions may go on.
func (o *Observer) Leave() {
	if o.stop != nil { // it was started
		o.stop()
	}
	o.work.Wait()
}

// Lost says that a session ended with its process. The server may still be at work for it.
func (o *Observer) Lost(conn uint64) { o.sessions.noteEnded(conn, time.Now()) }

// Stats are an Observer's counters.
type Stats struct {
	Changes, Bypasses, DirectSessions, Gaps uint64
	// ReadUntil is the time before which each change has its record. It is zero until the log has been read.
	ReadUntil time.Time
}

// Stats returns the counters.
func (o *Observer) Stats() Stats {
	s := Stats{
		Changes: o.changes.Load(), Bypasses: o.bypasses.Load(),
		DirectSessions: o.directSessions.Load(), Gaps: o.gaps.Load(),
	}
	if at := o.readUntil.Load(); at != 0 {
		s.ReadUntil = micros(at).time()
	}
	return s
}
