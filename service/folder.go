package service

import (
	"errors"
	"os"
	"sync"
	"time"

	"sqlgloss/audit"
	"sqlgloss/service/handover"
	"sqlgloss/ship"
)

const (
	// lockPatience is how long a process waits for the audit folder while that changes hands.
	lockPatience = 10 * time.Second
	lockPoll     = 5 * time.Millisecond
)

// openLog takes the audit folder, unless this process still has it, and starts what follows its log.
// expected says that the lock's holder, if there is one, is about to let go.
func (s *Service) openLog(expected bool) error {
	shipper, err := ship.New(shipOptions(s.config, s.messages.Warnf))
	if err != nil {
		return err
	}
	alerter, err := s.newAlerter()
	if err != nil {
		return err
	}
	if s.log == nil {
		needed := func(seq uint64) bool { return shipper.Needed(seq) || alerter.Needed(seq) }
		s.log, err = awaitLog(s.config.Audit.Dir, auditOptions(s.config, s.notify, needed), expected)
	}
	if err != nil {
		s.alertUnopened(err)
		return err
	}
	alerter.Start(s.log)
	s.alerter.Store(alerter)
	shipper.Start()
	s.shipper.Store(shipper)
	return nil
}

func awaitLog(dir string, options audit.Options, expected bool) (*audit.Writer, error) {
	for deadline := time.Now().Add(lockPatience); ; time.Sleep(lockPoll) {
		log, err := audit.Open(dir, options)
		// A retired process that has no owner takes the lock for a moment at a time.
		mayPass := errors.Is(err, audit.ErrLocked) && (expected || len(handover.Living(dir)) > 0)
		if !mayPass || time.Now().After(deadline) {
			return log, err
		}
	}
}

// closeFollowers stops what openLog started, each after a last try.
func (s *Service) closeFollowers() {
	var closing sync.WaitGroup
	defer closing.Wait()
	if alerter := s.alerter.Swap(nil); alerter != nil {
		closing.Go(alerter.Close)
	}
	if shipper := s.shipper.Swap(nil); shipper != nil {
		shipper.Close()
	}
}

// closeLog frees the audit folder, if this process has it.
func (s *Service) closeLog() error {
	if s.log == nil {
		return nil
	}
	defer func() { s.log = nil }()
	return s.log.Close()
}

// noteStart logs the settings that are in force from now on. seamless says that the proxy has served all the while.
func (s *Service) noteStart(seamless bool) error {
	var addresses []string
	for _, l := range s.listeners {
		addresses = append(addresses, l.Addr().String())
	}
	detail := map[string]any{
		"version": version(), "pid": os.Getpid(), "listening": addresses, "settings": s.config,
		"recovered": s.gateway.Stats().Recovered,
	}
	if seamless {
		detail["handover"] = true
	}
	return s.gateway.Note(note(audit.EventStart, withBaselines(s.gateway.Rules(), detail)))
}

// startDuties serves the retired processes, and starts the observer. It follows the start record.
func (s *Service) startDuties() {
	log := s.log
	ended := func(pid int, killed bool, living []string) error {
		conns, err := s.gateway.Recover(log, living)
		if o := s.observer.Load(); o != nil {
			for _, conn := range conns {
				o.Lost(conn)
			}
		}
		if err != nil || !killed {
			return err
		}
		s.messages.Warnf("the retired process %d was killed; %d records came from its journal", pid, len(conns))
		detail := map[string]any{"handover": true, "pid": pid, "killed": true, "recovered": len(conns)}
		_ = s.gateway.Note(note(audit.EventStop, detail)) // a failing log holds the record, and has said so itself
		return nil
	}
	duties := handover.Duties{Receive: s.gateway.Receive, Ended: ended}
	s.owner.Store(handover.Own(s.config.Audit.Dir, s.gateway.JournalName(), duties))
	s.startObserver()
}

// closeDuties stops the console, the observer and the service to retired processes, as far as they run.
func (s *Service) closeDuties() (err error) {
	if s.console != nil {
		err = s.console.Close()
		s.console = nil
	}
	if o := s.observer.Swap(nil); o != nil {
		o.Leave()
		o.Server().Close()
	}
	if owner := s.owner.Swap(nil); owner != nil {
		owner.Close()
	}
	return err
}
