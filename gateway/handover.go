package gateway

import (
	"errors"
	"time"

	"go.uber.org/zap"

	"sqlgloss/audit"
	"sqlgloss/record"
)

// resendPause is the time between two tries to deliver a parcel.
const resendPause = 20 * time.Millisecond

// Courier makes one try to get a parcel into the log. audit.ErrLocked says that the log is
// changing hands, and audit.ErrClosed that there will be no more tries. Other errors are the disk's.
type Courier func(*audit.Parcel) (audit.Receipt, error)

// outlet is where the records go: to the log, or once another process has that, to a courier.
type outlet struct {
	log     *audit.Writer
	courier Courier
}

// Release stops all writing to the audit folder, so that the caller can close the log.
// The sessions go on, and their records go to the courier. After an error nothing has changed.
func (g *Gateway) Release(courier Courier) error {
	if err := g.sync(); err != nil {
		return err
	}
	g.turn.Lock()
	defer g.turn.Unlock()
	if err := g.outlet.Load().log.Sync(); err != nil {
		return err
	}
	g.keeper.use(nil)
	g.outlet.Store(&outlet{courier: courier})
	return nil
}

// Resume undoes Release. The caller then ends the courier's try, with audit.ErrLocked.
func (g *Gateway) Resume(log *audit.Writer) {
	g.journal.Follow(log)
	g.keeper.use(log)
	g.outlet.Store(&outlet{log: log})
}

// JournalName tells this gateway's journal from those of other processes.
func (g *Gateway) JournalName() string { return g.journal.Name() }

// LogErr says why records cannot be written now, or is nil. It is cheap.
func (g *Gateway) LogErr() error {
	if log := g.outlet.Load().log; log != nil {
		return log.Err()
	}
	if err := g.undelivered.Load(); err != nil {
		return *err
	}
	return nil
}

// Receive logs the parcel of an older process, and learns from it as from its own sessions.
func (g *Gateway) Receive(p *audit.Parcel) (audit.Receipt, error) {
	return g.receive(g.outlet.Load().log, p, true)
}

// Deliver logs one of the gateway's own parcels, for a courier that finds nobody else with the log.
func (g *Gateway) Deliver(log *audit.Writer, p *audit.Parcel) (audit.Receipt, error) {
	return g.receive(log, p, false)
}

func (g *Gateway) receive(log *audit.Writer, p *audit.Parcel, foreign bool) (audit.Receipt, error) {
	if err := log.Err(); err != nil {
		return audit.Receipt{}, err
	}
	return log.Receive(p, func(rec *audit.Record, excluded bool) error {
		g.turn.Lock()
		defer g.turn.Unlock()
		if !excluded {
			g.rules.Mark(rec, nil)
			err := log.Append(rec)
			if errors.Is(err, audit.ErrClosed) || errors.Is(err, audit.ErrDropped) {
				return err
			}
			if err != nil { // it would fail again
				rec.Seq = 0
				g.hooks.Log.Error("a record was not written", zap.Error(err))
				return nil
			}
		}
		if foreign {
			g.learn(rec)
		}
		if g.hooks.Observe != nil {
			g.hooks.Observe(rec)
		}
		return nil
	})
}

// learn teaches the catalog a definition that another process relayed. It needs the turn.
func (g *Gateway) learn(rec *audit.Record) {
	if g.history == nil {
		g.history = record.NewHistory(g.Maker(), g.Catalog())
	}
	g.history.Learn(rec)
}

// Recover logs what dead processes left in their journals, and returns the connection of each record.
// living names the journals to leave alone.
func (g *Gateway) Recover(log *audit.Writer, living []string) (conns []uint64, err error) {
	_, err = g.journal.Recover(log, living, func(e audit.JournalEntry) {
		g.Maker().Recovered(e)
		conns = append(conns, e.Record.Conn)
		g.turn.Lock()
		defer g.turn.Unlock()
		g.rules.Mark(e.Record, nil)
		g.learn(e.Record)
	})
	return conns, err
}

// send takes the place of append once the log is another's. It returns when the items are on disk.
func (r *recorder) send(items []item, b *batch) {
	parcel := &audit.Parcel{After: r.journal.Written()}
	var sent []*item
	for i := range items {
		it := &items[i]
		if it.reloaded != nil {
			r.turn.Lock()
			r.rules = it.reloaded.Rules
			r.turn.Unlock()
		}
		if it.synced != nil || it.reloaded != nil { // the log's owner has recorded its own reload
			continue
		}
		r.word(&it.draft, b)
		r.markFromInside(&it.draft)
		entry := audit.JournalEntry{Record: &it.draft.Record}
		if !it.draft.Excluded {
			entry = it.draft.Entry()
		}
		parcel.Add(entry, it.draft.Excluded)
		sent = append(sent, it)
	}
	receipt, err := r.deliver(parcel)
	if err == nil { // or else the journal keeps them for the next start
		for i, it := range sent {
			it.draft.Numbered(receipt.Numbers[i])
			it.ticket.Done(receipt.Numbers[i].Seq)
		}
		r.journal.Delivered(receipt.Through)
	}
	for i := range items {
		if waiter := items[i].synced; waiter != nil {
			waiter <- err
		}
	}
}

// markFromInside names the rules that match on more than the record, which is all that the log's owner gets.
func (r *recorder) markFromInside(d *record.Draft) {
	defer r.containFault()
	if d.Inside != nil {
		r.rules.Mark(&d.Record, d.Inside)
	}
}

func (r *recorder) deliver(parcel *audit.Parcel) (receipt audit.Receipt, err error) {
	for {
		if out := r.outlet.Load(); out.log != nil {
			receipt, err = r.Deliver(out.log, parcel)
			if errors.Is(err, audit.ErrClosed) {
				err = audit.ErrLocked // it has been released again
			}
		} else {
			receipt, err = out.courier(parcel)
		}
		switch {
		case err == nil:
			r.undelivered.Store(nil)
			return receipt, nil
		case errors.Is(err, audit.ErrLocked):
		case r.undelivered.Swap(new(err)) == nil:
			r.hooks.Log.Error("records wait in the journal, since the log cannot take them", zap.Error(err))
		}
		if errors.Is(err, audit.ErrClosed) {
			return receipt, err
		}
		parcel.Again = true
		time.Sleep(resendPause)
	}
}
