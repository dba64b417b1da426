package service

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"sqlgloss/audit"
	"sqlgloss/config"
	"sqlgloss/observer"
	"sqlgloss/service/handover"
)

const (
	// heartbeat is how often a quiet retired process learns where the log ends. That keeps
	// short the part of the log with which its journal would have to be compared.
	heartbeat = 5 * time.Second
	// lockRest is how long a retired process that has no owner leaves the lock to others.
	lockRest = 4 * lockPoll
)

// Handover runs the program anew, and leaves the listeners and the audit folder to that process. This one
// serves its sessions until they end, and then closes Done. After an error it goes on as before, and the log
// records why. load gives the settings at each later reload.
func (s *Service) Handover(ctx context.Context, load func() (config.Config, error)) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.stopping.Load() || s.handedOver.Load() {
		s.messages.Warnf("process %d no longer has the listeners, so it cannot hand over", os.Getpid())
		return errors.New("the proxy has stopped listening")
	}
	err := s.handOver(ctx, load)
	if err != nil {
		s.messages.Errorf("handover failed, so this process goes on: %v", err)
		// A failing log holds the record, and has said so itself.
		failure := &audit.Record{Event: audit.EventReload, Outcome: audit.OutcomeError, Error: "handover: " + err.Error()}
		_ = s.gateway.Note(failure)
	}
	return err
}

func (s *Service) handOver(ctx context.Context, load func() (config.Config, error)) error {
	if err := s.gateway.LogErr(); err != nil {
		return fmt.Errorf("the audit log cannot be written: %w", err)
	}
	estate := handover.Estate{PID: os.Getpid(), Dir: s.config.Audit.Dir, ConsoleToken: s.consoleToken}
	next, err := handover.Start(ctx, s.sockets, estate)
	if err != nil {
		return err
	}
	err = s.releaseFolder(load)
	if err == nil {
		err = next.Released(ctx)
	} else {
		next.Abort()
	}
	if err != nil {
		return errors.Join(err, s.retakeFolder())
	}

	for _, l := range s.listeners {
		l.Close()
	}
	if s.monitor != nil {
		s.monitor.leave()
	}
	s.handedOver.Store(true)
	next.Commit()
	s.messages.Infof("process %d has handed over to %d, and serves its %d connections until they end",
		os.Getpid(), next.PID(), s.proxy.Stats().Open)
	patience := time.Duration(s.config.HandoverTimeout)
	s.retiring.Go(func() { s.awaitSessions(patience) })
	s.retiring.Go(s.beat)
	return nil
}

// releaseFolder ends all that only the folder's owner may do. From then on records go by the courier.
func (s *Service) releaseFolder(load func() (config.Config, error)) error {
	if s.log == nil {
		return nil // it could not be taken back after an earlier try
	}
	retired, err := handover.Retire(s.config.Audit.Dir, s.gateway.JournalName(), handover.Orders{
		Sessions: s.listSessions,
		Reload:   func(backend string) { s.followReload(load, backend) },
		Stop:     s.finish,
	})
	if err != nil {
		return err
	}
	s.retired = retired
	if err := s.closeDuties(); err != nil {
		s.messages.Errorf("console: %v", err)
	}
	s.closeFollowers() // before the log, since a sink may take seconds
	if err := s.gateway.Release(courier{s, retired, s.config}.deliver); err != nil {
		return fmt.Errorf("the audit log cannot be written: %w", err)
	}
	return s.closeLog()
}

// retakeFolder undoes releaseFolder, however far that got. If the log cannot be opened, the courier goes on trying.
func (s *Service) retakeFolder() error {
	if s.retired == nil {
		return nil
	}
	if err := s.openLog(true); err != nil {
		return fmt.Errorf("nor can the audit folder be taken back: %w", err)
	}
	s.gateway.Resume(s.log)
	s.retired.Close()
	s.retired = nil
	observerErr := s.openObserver()
	consoleErr := s.openConsole()
	_, journalErr := s.gateway.Recover(s.log, handover.Living(s.config.Audit.Dir))
	_ = s.noteStart(true) // the other process may have logged its own settings
	s.startDuties()
	return errors.Join(observerErr, consoleErr, journalErr)
}

// courier gets a retired process's records into the log.
type courier struct {
	service *Service
	retired *handover.Retired
	config  config.Config
}

func (c courier) deliver(parcel *audit.Parcel) (audit.Receipt, error) {
	if c.service.gaveUp.Load() {
		return audit.Receipt{}, audit.ErrClosed
	}
	receipt, err := c.retired.Send(parcel)
	if !errors.Is(err, handover.ErrNoOwner) {
		return receipt, err
	}
	options := auditOptions(c.config, nil, nil)
	options.RetentionDays = 0 // only the owner knows what the sinks still need
	log, err := audit.Open(c.config.Audit.Dir, options)
	if err != nil {
		return receipt, err
	}
	defer time.Sleep(lockRest)
	_, err = c.service.gateway.Recover(log, handover.Living(c.config.Audit.Dir))
	if err == nil {
		receipt, err = c.service.gateway.Deliver(log, parcel)
	}
	return receipt, errors.Join(err, log.Close())
}

func (s *Service) listSessions() (sessions []handover.Session, err error) {
	for _, a := range s.proxy.Activities() {
		text := a.SQL[:min(len(a.SQL), observer.MaxText+1)] // one more shows that it was cut
		session := handover.Session{Conn: a.Conn.ID, Database: a.State.Database, Start: a.Start, SQL: []byte(text)}
		sessions = append(sessions, session)
	}
	return sessions, s.gateway.Note()
}

// followReload gives the sessions of a retired process the masking and the rules that new ones have.
func (s *Service) followReload(load func() (config.Config, error), backend string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.stopping.Load() || !s.handedOver.Load() {
		return
	}
	if backend != s.config.Backend {
		s.proxy.Drain()
	}
	wanted, err := load()
	if err == nil {
		wanted = config.Reloaded(s.config, wanted)
		wanted.Backend = s.config.Backend
		if len(config.Changed(s.config, wanted)) == 0 {
			return
		}
		err = s.apply(wanted)
	}
	if err != nil {
		s.messages.Warnf("the retired process %d keeps its old settings: %v", os.Getpid(), err)
	}
}

// awaitSessions closes Done when the last session has ended.
func (s *Service) awaitSessions(patience time.Duration) {
	defer time.AfterFunc(patience, s.proxy.Drain).Stop()
	s.serving.Wait()
	s.proxy.Wait()
	s.finish()
}

func (s *Service) beat() {
	for {
		select {
		case <-s.done:
			return
		case <-time.After(heartbeat):
			_ = s.gateway.Note() // the gateway reports a failure
		}
	}
}

// Done is closed when a process that has handed over has nothing more to do, or is told to stop. Call Shutdown then.
func (s *Service) Done() <-chan struct{} { return s.done }
