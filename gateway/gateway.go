// Package gateway is what a session does with each command: it has the command read, keeps
// it in the journal, answers the proxy's own statements, and sends the records to the log.
//
//	session, in each client's turn                          recorder, one goroutine
//	read -> journal -> (server) -> outcome -> journal -> queue -> English, if owed -> append
//
// All that depends on a client's text is done in that client's turn, which leaves the relay's loop
// before anything slow (proxy.Conn.WillWait), so its cost is that client's.
// What reaches the queue is a masked record of bounded size. The recorder adds only
// the model's wording of a new shape, and keeps the model to a share of its time (pace.go).
//
// Rules are applied between the reading and the journal (rules.go). A command that they stop is answered here,
// and one that they hold waits in its session for CONFIRM (rules_confirm.go).
//
// The queue is bounded, and nothing is dropped: a session that has more than its share in a
// full queue waits, and the others go on. Records keep the order of the queue. Whatever is
// in it is also in the journal, so it outlives the process.
package gateway

import (
	"errors"
	"fmt"
	"io/fs"
	"reflect"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-mysql-org/go-mysql/mysql"
	"go.uber.org/zap"

	"sqlgloss/audit"
	"sqlgloss/policy"
	"sqlgloss/proxy"
	"sqlgloss/record"
	"sqlgloss/sqlgraph"
)

// Settings are what a reload can change.
type Settings struct {
	// Server is the address of the server whose schema the catalog follows.
	Server string
	// Strict puts each statement on disk before the server sees it.
	Strict bool
	// ServeOnFailure keeps relaying while the log cannot be written.
	ServeOnFailure bool
	Exclude        []Rule
	Rules          *policy.Rules // nil is none
	Records        record.Options
	Asker          *Asker // nil relays every statement
}

// settings are Settings made ready for use. They are never changed.
type settings struct {
	Settings
	style record.Style
}

// Hooks let the owner of a Gateway follow it. Each may be nil.
type Hooks struct {
	// Observe sees each record, also one that a rule leaves out, whose Seq is 0. It runs
	// on the recorder's goroutine, and the record is reused when it returns.
	Observe func(*audit.Record)
	// Log is told of internal faults. It is given no client's text.
	Log *zap.Logger
}

// Gateway is a proxy.Handler.
type Gateway struct {
	outlet   atomic.Pointer[outlet]
	journal  *audit.Journal
	hooks    Hooks
	settings atomic.Pointer[settings]
	keeper   *keeper
	queue    *queue
	done     chan struct{}

	// turn orders the records of this process and of older ones, and guards the next two.
	turn sync.Mutex
	// rules are those of the last start or reload record, so that a reader of the log knows which ones marked a record.
	rules   *policy.Rules
	history *record.History
	// undelivered is why the courier's last try failed.
	undelivered atomic.Pointer[error]

	// behind is set while the recorder has no time for the model.
	behind atomic.Bool
	// journalFailing spares the operator a message for each statement.
	journalFailing  atomic.Bool
	recovered       int
	refused, faults atomic.Uint64
}

// Stats are a Gateway's counters.
type Stats struct {
	Queued    int    // records that wait for the log
	Recovered int    // records that New found in the journal
	Refused   uint64 // statements and logins turned away because the log failed
	Faults    uint64 // panics that were contained
	Cache     sqlgraph.CacheStats
}

// New logs what an earlier process left in the journal, and starts a gateway that writes
// to log. The caller closes the log after the gateway. living names the journals of processes that still run.
func New(log *audit.Writer, s Settings, hooks Hooks, living ...string) (*Gateway, error) {
	if hooks.Log == nil {
		hooks.Log = zap.NewNop()
	}
	g := &Gateway{journal: audit.NewJournal(log), hooks: hooks, queue: newQueue(), done: make(chan struct{})}
	g.outlet.Store(&outlet{log: log})
	g.rules = s.Rules
	ready, err := g.ready(s, nil)
	if err != nil {
		return nil, err
	}
	g.settings.Store(ready)
	g.recovered, err = g.journal.Recover(log, living, func(e audit.JournalEntry) {
		ready.style.Maker.Recovered(e)
		s.Rules.Mark(e.Record, nil)
	})
	if err != nil && (!s.ServeOnFailure || log.Err() == nil) {
		ready.style.Maker.Explainer.Close()
		return nil, fmt.Errorf("recover the journal: %w", err)
	}
	g.keeper, err = openCatalog(log, ready.style.Maker, s.Server, hooks.Log)
	if err != nil {
		ready.style.Maker.Explainer.Close()
		return nil, err
	}
	ready.style.Catalog = g.Catalog()
	go (&recorder{Gateway: g}).run()
	return g, nil
}

// Check reports whether the settings can be used.
func (s Settings) Check() error { return checkRules(s.Exclude) }

func (g *Gateway) ready(s Settings, old *settings) (*settings, error) {
	if err := s.Check(); err != nil {
		return nil, err
	}
	ready := &settings{Settings: s}
	ready.style.Rules = s.Rules
	if old != nil {
		ready.style.Catalog = old.style.Catalog
	}
	if len(s.Exclude) > 0 {
		ready.style.Excludes = func(rec *audit.Record) bool { return excluded(s.Exclude, rec) }
	}
	if old != nil && reflect.DeepEqual(s.Records, old.Records) {
		ready.style.Maker = old.style.Maker // with its caches
		return ready, nil
	}
	maker, err := record.NewMaker(s.Records)
	if err != nil {
		return nil, err
	}
	maker.OnFault = g.fault
	maker.Explainer.OnFault = g.fault
	// Loading the model now keeps that wait from the first client's statement.
	maker.Describe(sqlgraph.Input{Text: "SELECT name FROM warm_up"})
	ready.style.Maker = maker
	return ready, nil
}

// Reload changes the settings for the commands that start after the record that announces it.
// The owner's own part of the change, with, runs once nothing else can fail; if it fails,
// nothing changes. Calls must not overlap each other or Close.
func (g *Gateway) Reload(s Settings, announcement *audit.Record, with func() error) error {
	old := g.settings.Load()
	ready, err := g.ready(s, old)
	if err != nil {
		return err
	}
	if err := with(); err != nil {
		return err
	}
	g.queue.pushReload(noteDraft(announcement), ready)
	g.Catalog().SetServer(s.Server)
	g.settings.Store(ready)
	if old.style.Maker != ready.style.Maker {
		old.style.Maker.Explainer.Close()
	}
	return nil
}

// Note logs records of the owner's after all earlier ones, and waits until all are on disk.
func (g *Gateway) Note(records ...*audit.Record) error {
	for _, r := range records {
		g.queue.push(noteDraft(r), audit.Ticket{}, nil)
	}
	return g.sync()
}

// Maker returns the one that now makes the records.
func (g *Gateway) Maker() *record.Maker { return g.settings.Load().style.Maker }

// Rules returns those that are now in force.
func (g *Gateway) Rules() *policy.Rules { return g.settings.Load().Rules }

func noteDraft(r *audit.Record) *record.Draft {
	d := &record.Draft{Record: *r}
	d.Time = time.Now()
	return d
}

// sync waits until all that is queued is on disk.
func (g *Gateway) sync() error {
	synced := make(chan error, 1)
	if !g.queue.pushSync(synced) {
		return audit.ErrClosed
	}
	return <-synced
}

// Close records what is queued, and stops. No session may be left.
func (g *Gateway) Close() {
	g.queue.close()
	<-g.done
	g.settings.Load().style.Maker.Explainer.Close()
	if log := g.outlet.Load().log; log != nil {
		_ = log.Sync() // if it fails, the journal keeps the records for the next start
	}
	g.journal.Close()
	g.keeper.close()
}

// Stats returns the counters.
func (g *Gateway) Stats() Stats {
	return Stats{
		Queued:    g.queue.depth(),
		Recovered: g.recovered,
		Refused:   g.refused.Load(),
		Faults:    g.faults.Load(),
		Cache:     g.settings.Load().style.Maker.Explainer.Stats(),
	}
}

// Refusing reports whether work is turned away because the log cannot be written.
func (g *Gateway) Refusing() bool { return !g.settings.Load().ServeOnFailure && g.LogErr() != nil }

// admit turns work away while the log cannot be written.
func (g *Gateway) admit(s *settings) *proxy.Error {
	if s.ServeOnFailure {
		return nil
	}
	err := g.LogErr()
	if log := g.outlet.Load().log; err != nil && log != nil {
		err = log.Admit()
	}
	if err != nil {
		return g.refusal(err)
	}
	return nil
}

func (g *Gateway) refusal(cause error) *proxy.Error {
	g.refused.Add(1)
	// Clients have no need of the folder's path.
	if inPath, ok := errors.AsType[*fs.PathError](cause); ok {
		cause = inPath.Err
	}
	const message = "sqlgloss: the audit log cannot be written (%v), so nothing is sent to the server until it can"
	return &proxy.Error{Code: mysql.ER_ERROR_ON_WRITE, Message: fmt.Sprintf(message, cause)}
}

// keep adds an entry to the journal, and reports whether it could.
func (g *Gateway) keep(e audit.JournalEntry) (audit.Ticket, bool) {
	ticket, err := g.journal.Add(e)
	failing := err != nil
	if g.journalFailing.Load() != failing && g.journalFailing.Swap(failing) != failing && failing {
		g.hooks.Log.Warn("statements go to the log itself before they run, until the journal works again", zap.Error(err))
	}
	return ticket, !failing
}

// fault reports a contained panic by its type and stack: its value may quote a statement.
func (g *Gateway) fault(cause any, stack []byte) {
	g.faults.Add(1)
	g.hooks.Log.Error(fmt.Sprintf("internal error (%T); the connection and the log go on\n%s", cause, stack))
}
