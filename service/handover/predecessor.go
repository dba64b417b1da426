package handover

import (
	"errors"
	"fmt"
	"os"
	"syscall"

	"sqlgloss/audit"
)

// Predecessor is the old process, as the new one sees it.
type Predecessor struct {
	Estate
	// Listeners are the old process's.
	Listeners *Listeners
	pipe      *pipe
}

// Inherit returns the process that has started this one to take its place, or nil.
func Inherit() (*Predecessor, error) {
	if os.Getenv(marker) == "" {
		return nil, nil
	}
	if err := os.Unsetenv(marker); err != nil {
		return nil, err
	}
	pipe, err := pipeOn(pipeFD)
	if err != nil {
		return nil, fmt.Errorf("take over: %w", err)
	}
	var first offer
	if err := pipe.receive(&first); err != nil {
		return nil, fmt.Errorf("take over: the old process has ended: %w", err)
	}
	p := &Predecessor{Estate: first.Estate, Listeners: new(Listeners), pipe: pipe}
	if first.Version != version || first.Fields > len(audit.Fields) {
		err := errors.New("this release cannot read the records of the running one: stop that, and start this one")
		p.Fail(err)
		return nil, err
	}
	for i, l := range first.Listeners {
		fd := pipeFD + 1 + i
		syscall.CloseOnExec(fd)
		p.Listeners.add(l.Name, &socket{file: os.NewFile(uintptr(fd), l.Name), path: l.Path, inherited: true})
	}
	return p, nil
}

// Prepared waits until the old process has let go of the audit folder. It reports false if that one died instead.
func (p *Predecessor) Prepared() (released bool) {
	return p.pipe.send(step{}) == nil && p.pipe.receive(new(step)) == nil
}

// Ready waits until the old process can no longer change its mind. The listeners are then this one's.
func (p *Predecessor) Ready() {
	_ = p.pipe.send(step{})
	_ = p.pipe.receive(new(step)) // it hangs up, whether it is done or dead
	p.pipe.Close()
	p.Listeners.adopt()
}

// Fail tells the old process why this one cannot start.
func (p *Predecessor) Fail(cause error) {
	_ = p.pipe.send(step{cause.Error()}) // it goes on without being told, too
	p.pipe.Close()
}
