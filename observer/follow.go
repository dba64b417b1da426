package observer

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"sync"
	"time"

	"github.com/go-mysql-org/go-mysql/mysql"

	"sqlgloss/audit"
	"sqlgloss/observer/binlog"
	"sqlgloss/proxy"
	"sqlgloss/record"
	"sqlgloss/sqlgraph/sqlkind"
)

const (
	roundEvery = 200 * time.Millisecond
	pollEvery  = time.Second
	// maxPending bounds the transactions that wait for a round. The server keeps the rest.
	maxPending = 8192
)

// follower does an Observer's work, on one goroutine.
type follower struct {
	*Observer
	proxy Proxy
	// tried is closed when the first attempt has found its place in the binary log, or failed.
	tried     chan struct{}
	markTried func()
	// ownStart is the log's last record before any client of this process.
	ownStart uint64

	position position
	evidence *evidence
	out      []*audit.Record // for the log, at the end of the round

	// These are of the present connection.
	facts         binlog.Facts
	listsSessions bool
	pending       []*transaction
	// mark is the oldest end of the binary log that has not been reached.
	mark *mark

	lastPoll, lastSave time.Time
	wantsPoll          bool
	scheduled          []string
	// schemaChanged is when DDL last arrived, and changedOutside when that was not known to the proxy.
	schemaChanged, changedOutside time.Time
	scheduledAt                   time.Time
	// stalled is why the log cannot be followed, and told has the causes of gaps that the operator has heard of.
	stalled audit.GapCause
	told    map[audit.GapCause]time.Time
}

// mark is the end of the binary log at a time, and the sessions that the server had just before.
type mark struct {
	place  binlog.Place
	at     time.Time
	listed map[uint64]record.Party
}

func newFollower(o *Observer, p Proxy) *follower {
	f := &follower{
		Observer: o, proxy: p, tried: make(chan struct{}), ownStart: o.lastSeq.Load(),
		position: o.saved, told: map[audit.GapCause]time.Time{},
	}
	f.markTried = sync.OnceFunc(func() { close(f.tried) })
	return f
}

var errDrained = errors.New("the observer has stopped")

func (f *follower) run(ctx context.Context) {
	defer f.markTried()
	for {
		err := f.attempt(ctx)
		if errors.Is(err, errDrained) {
			return
		}
		if ctx.Err() == nil {
			f.stall(err)
		}
		f.markTried()
		select {
		case <-f.draining:
		case <-ctx.Done():
		case <-time.After(pollEvery):
			continue
		}
		f.vouch()
		f.flush()
		f.save(f.leavesOut.Load())
		return
	}
}

// attempt follows the server for as long as one connection lasts.
func (f *follower) attempt(ctx context.Context) (err error) {
	defer contain(&err)
	if f.evidence == nil {
		if err := f.resume(ctx); err != nil {
			return err
		}
	}
	if err := f.connect(ctx); err != nil {
		return err
	}
	if err := f.locate(ctx); err != nil {
		f.pollSessions(ctx)
		return err
	}
	f.markTried()
	err = f.follow(ctx)
	if isDenial(err) {
		f.pollSessions(ctx)
	}
	return err
}

var errInternal = errors.New("internal error")

// contain keeps a panic from ending the proxy. It leaves out the panic's value, which may quote a row.
func contain(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("%w (%T)\n%s", errInternal, cause, debug.Stack())
	}
}

// resume takes in what earlier processes logged after the position was saved.
func (f *follower) resume(ctx context.Context) error {
	p := f.saved
	if !p.hasPlace() {
		p.Logged = f.logged
		p.Needed = f.logged
	}
	errDone := errors.New("done")
	cursor := audit.Cursor{Dir: f.dir, Last: p.Needed}
	err := cursor.Read(func(h audit.Header, line []byte) error {
		var rec audit.Record
		if h.Seq >= f.ownStart {
			return errDone
		} else if audit.Decode(string(line), &rec) != nil {
			return nil
		}
		if rec.Session != 0 {
			p.LastConn = max(p.LastConn, rec.Conn)
		}
		if rec.Event == audit.EventBegin || rec.Outcome == audit.OutcomeUnknown {
			f.sessions.noteEnded(rec.Conn, rec.Time) // the server may still run it
		}
		if h.Seq > p.Logged && p.hasPlace() {
			p.replay(&rec)
		}
		return ctx.Err()
	})
	if err != nil && !errors.Is(err, errDone) {
		return fmt.Errorf("%w: %w", errLog, err)
	}
	f.position = p
	f.evidence = newEvidence(f.dir, p.Needed, &f.leftOut)
	f.evidence.blind = p.Blind
	f.evidence.lastConn = p.LastConn
	f.evidence.through = microsOf(p.Read)
	if p.LeavesOut {
		f.evidence.addBlind(blindTime{From: microsOf(p.Read), To: microsOf(time.Now()), LastConn: p.LastConn})
	}
	return nil
}

// connect learns what the server is, and what the account may do.
func (f *follower) connect(ctx context.Context) (err error) {
	f.facts, err = f.server.Facts(ctx)
	if err != nil {
		return err
	}
	f.known.Store(new(f.facts))
	f.evidence.withTexts = f.facts.MariaDB
	if f.facts.MariaDB && f.facts.Logs {
		f.evidence.code.read(ctx, f.server)
	}
	f.sessions.serverStarted(f.facts.Started)
	// Without the privilege the list of sessions is merely short. This fails.
	_, err = f.server.Rows(ctx, "SHOW ENGINE INNODB MUTEX")
	f.listsSessions = binlog.ErrorCode(err) != mysql.ER_SPECIFIC_ACCESS_DENIED_ERROR
	return nil
}

// locate checks that the server still has the observer's place, and else moves on across a gap.
func (f *follower) locate(ctx context.Context) error {
	if !f.facts.Logs {
		return binlog.ErrNoLog
	}
	now := time.Now()
	head, _, err := f.server.Head(ctx, f.facts)
	if err != nil {
		return err
	}
	files, err := f.server.Files(ctx)
	if err != nil {
		return err
	}
	p := &f.position
	at := slices.IndexFunc(files, func(file binlog.File) bool { return file.Name == p.Place.File })
	switch {
	case !p.hasPlace():
		p.Place = head
		p.vouchedUntil(now)
		f.messages.Infof("observer: following the binary log from %s", head)
	case p.Server != f.facts.Identity:
		f.skipTo(head, now, audit.GapFailover)
	case at < 0 && len(files) > 0 && p.Place.Before(files[0].Start()):
		f.skipTo(files[0].Start(), now, audit.GapPurged)
	case at < 0 || files[at].Size < uint64(p.Place.Offset):
		f.skipTo(head, now, audit.GapFailover)
	}
	p.Server = f.facts.Identity
	f.flush()
	f.save(f.leavesOut.Load())
	if f.facts.Format != "ROW" {
		f.tell(audit.GapStatements, "binlog_format is "+f.facts.Format+", and should be ROW")
	}
	return nil
}

// skipTo goes on from another place, and records that the time until now has a gap.
func (f *follower) skipTo(place binlog.Place, now time.Time, cause audit.GapCause) {
	p := &f.position
	f.messages.Errorf("observer: %s; going on from %s in place of %s", cause.Text(), place, p.Place)
	f.vouch()
	f.gaps.Add(1)
	f.out = append(f.out, record.Watch(audit.Watch{Action: audit.WatchGap, Cause: cause, From: p.Read, To: now}))
	p.Place = place
	if cause == audit.GapFailover {
		p.Clock = clock{}
		f.evidence.forgetLost(func(s *statement) bool { return s.start < microsOf(f.facts.Started) })
	}
}

// follow reads the binary log on a goroutine of its own, and judges what that finds in rounds.
func (f *follower) follow(ctx context.Context) error {
	streaming, stop := context.WithCancel(ctx)
	arrivals, ended := make(chan *transaction, maxPending), make(chan error, 1)
	var reader sync.WaitGroup
	defer reader.Wait()
	defer stop()
	request := binlog.Request{Facts: f.facts, From: f.position.Place}
	reader.Go(func() { ended <- f.stream(streaming, request, arrivals) })

	f.pending = nil
	f.mark = nil
	f.wantsPoll = true
	var drainFrom time.Time
	draining := f.draining
	for {
		if err := f.round(ctx, arrivals); err != nil {
			return err
		}
		rest := roundEvery
		if len(arrivals) == cap(arrivals) && len(f.pending) < maxPending {
			rest = 0
		}
		if draining == nil {
			if f.position.Read.After(drainFrom) && len(f.sessions.unjudged) == 0 {
				return f.drained()
			}
			f.wantsPoll = true
			rest = min(rest, roundEvery/20)
		}
		select {
		case <-time.After(rest):
		case <-draining:
			drainFrom = time.Now()
			draining = nil
			f.wantsPoll = true
		case err := <-ended:
			return f.streamEnded(ctx, err, arrivals)
		}
	}
}

func (f *follower) stream(ctx context.Context, r binlog.Request, arrivals chan<- *transaction) error {
	a := assembler{maker: f.proxy.Maker, defined: f.takeDefinition}
	a.emit = func(t *transaction) error {
		t.arrived = time.Now()
		select {
		case arrivals <- t:
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return f.server.Stream(ctx, r, func(e *binlog.Event) (err error) {
		defer contain(&err)
		return a.take(e)
	})
}

var definesCode = []sqlkind.Kind{
	sqlkind.CreateProcedure, sqlkind.CreateFunction, sqlkind.CreateTrigger, sqlkind.CreatePackage,
}

// takeDefinition runs on the goroutine that reads the binary log.
func (f *follower) takeDefinition(kind sqlkind.Kind, db, statement string) {
	var err error
	defer func() {
		if err != nil {
			f.messages.Errorf("observer: a definition cannot be read: %v", err)
		}
	}()
	defer contain(&err)
	if f.facts.MariaDB && slices.Contains(definesCode, kind) {
		f.evidence.code.add(statement)
	}
	f.proxy.Catalog.Changed(db, statement)
}

// drained ends a stop in good order. No statement that was left out can have a change after this.
func (f *follower) drained() error {
	f.vouch()
	f.flush()
	f.save(false)
	return errDrained
}

// streamEnded moves on past a place from which the server cannot go on.
func (f *follower) streamEnded(ctx context.Context, cause error, arrivals chan *transaction) error {
	isOther := errors.Is(cause, binlog.ErrOtherFile)
	if !isOther && !errors.Is(cause, binlog.ErrUnreadable) {
		return cause
	}
	if len(arrivals) > 0 || len(f.pending) > 0 || f.stalled != audit.GapUnreadable && !isOther {
		// A server that shuts down or purges says the same, so it is asked again, from as far on as can be.
		return errors.Join(cause, f.round(ctx, arrivals))
	}
	now := time.Now()
	head, _, err := f.server.Head(ctx, f.facts)
	if err != nil {
		return err
	}
	switch {
	case isOther:
		f.skipTo(head, now, audit.GapFailover)
	case f.position.Place.Before(head):
		f.skipTo(f.nextFile(ctx, head), now, audit.GapUnreadable)
	}
	f.flush()
	f.save(f.leavesOut.Load())
	return cause
}

// nextFile gives the start of the file after the present one, or else head.
func (f *follower) nextFile(ctx context.Context, head binlog.Place) binlog.Place {
	files, _ := f.server.Files(ctx) // without them, more is skipped
	for _, file := range files {
		if next := file.Start(); next.Number() > f.position.Place.Number() {
			return next
		}
	}
	return head
}

// round judges the changes that have arrived. The package's comment says why its steps are in this order.
func (f *follower) round(ctx context.Context, arrivals <-chan *transaction) error {
	polls := f.wantsPoll || time.Since(f.lastPoll) >= pollEvery
	var before []proxy.Activity
	if polls {
		before = f.proxy.Activities()
		if err := f.poll(ctx); err != nil {
			return err
		}
	}
	for len(f.pending) < maxPending && len(arrivals) > 0 {
		f.pending = append(f.pending, <-arrivals)
	}
	if !polls && len(f.pending) == 0 {
		return nil
	}
	activities := f.proxy.Activities()
	if err := f.proxy.Note(); err != nil {
		return fmt.Errorf("%w: %w", errLog, err)
	}
	if polls {
		f.judgeSessions(before, activities)
	}
	f.evidence.atEnd = false
	err := f.judgePending(ctx, activities)
	if err == nil && f.mark != nil && !f.position.Place.Before(f.mark.place) {
		err = f.reachMark()
	}
	if f.flush() || time.Since(f.lastSave) >= vouchEvery {
		f.saveInTime()
	}
	return err
}

// poll asks the server for its sessions, its time and the end of its log, in that order.
func (f *follower) poll(ctx context.Context) error {
	f.lastPoll = time.Now()
	f.wantsPoll = false
	if err := f.sessions.list(ctx, f.server); err != nil {
		return err
	}
	stepped, err := f.position.Clock.measure(ctx, f.server)
	if err != nil {
		return err
	}
	now := time.Now()
	if stepped {
		f.evidence.blindFor(0, microsOf(now))
	}
	head, filtered, err := f.server.Head(ctx, f.facts)
	if err != nil {
		return err
	}
	if head.Before(f.position.Place) || f.mark != nil && head.Before(f.mark.place) {
		return binlog.ErrOtherFile
	}
	if f.mark == nil {
		f.mark = &mark{place: head, at: now, listed: f.sessions.listed}
	}
	for cause, holds := range map[audit.GapCause]bool{
		audit.GapFiltered:    filtered,
		audit.GapNoSessions:  !f.listsSessions,
		audit.GapOtherServer: f.listsSessions && f.sessions.isOtherServer(),
	} {
		if holds {
			f.position.addGap(cause, f.position.Read, now, 0)
			f.tell(cause, "")
		}
	}
	return nil
}

// pollSessions is a round for a server whose binary log cannot be read.
func (f *follower) pollSessions(ctx context.Context) {
	before := f.proxy.Activities()
	if f.sessions.list(ctx, f.server) != nil {
		return // the next attempt will say why
	}
	after := f.proxy.Activities()
	if f.proxy.Note() == nil {
		f.judgeSessions(before, after)
		f.flush()
	}
}

func (f *follower) isDraining() bool {
	select {
	case <-f.draining:
		return true
	default:
		return false
	}
}

func (f *follower) judgeSessions(before, after []proxy.Activity) {
	for _, p := range f.sessions.judge(before, after, f.server.User(), f.isDraining()) {
		f.directSessions.Add(1)
		f.out = append(f.out, record.DirectSession(p, f.settings.Load().expects(p)))
	}
}
