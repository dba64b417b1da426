package handover

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net"
	"os"
	"os/exec"
	"slices"
	"syscall"
	"time"

	"sqlgloss/audit"
)

const (
	// version changes only if a release can no longer take over from the ones before it.
	version = 1
	// marker is set for a process that is to take over. It has a pipe as pipeFD, and the listeners after that.
	marker = "_SQLGLOSS_HANDOVER"
	pipeFD = 3
	// stepTime is how long the new process may take for each step.
	stepTime = time.Minute
)

// offer is the first message.
type offer struct {
	Version int
	// Fields is how many a record has. A release that knows fewer could not read the parcels.
	Fields    int
	Listeners []offeredListener
	Estate
}

type offeredListener struct{ Name, Path string }

// Estate is what the new process is told of the old one.
type Estate struct {
	PID          int
	Dir          string // the audit folder
	ConsoleToken string
}

// step is each later message. With an error, the new process gives up.
type step struct{ Error string }

// pipe carries lines of JSON.
type pipe struct {
	net.Conn
	in *json.Decoder
}

func newPipe(conn net.Conn) *pipe { return &pipe{conn, json.NewDecoder(conn)} }

func pipeOn(fd int) (*pipe, error) {
	file := os.NewFile(uintptr(fd), "handover")
	defer file.Close()
	conn, err := net.FileConn(file)
	if err != nil {
		return nil, err
	}
	return newPipe(conn), nil
}

func (p *pipe) send(message any) error    { return json.NewEncoder(p.Conn).Encode(message) }
func (p *pipe) receive(message any) error { return p.in.Decode(message) }

// Successor is a new process, as the old one sees it.
type Successor struct {
	pipe      *pipe
	process   *os.Process
	listeners *Listeners
}

// Start runs the program again, as its file is now, and waits until that has read its settings.
func Start(ctx context.Context, listeners *Listeners, estate Estate) (*Successor, error) {
	if err := checkSupervisor(); err != nil {
		return nil, err
	}
	first := offer{Version: version, Fields: len(audit.Fields), Estate: estate}
	var files []*os.File
	for _, name := range slices.Sorted(maps.Keys(listeners.sockets)) {
		first.Listeners = append(first.Listeners, offeredListener{name, listeners.sockets[name].path})
		files = append(files, listeners.sockets[name].file)
	}
	s := &Successor{listeners: listeners}
	if err := s.spawn(files); err != nil {
		return nil, err
	}
	if err := s.exchange(ctx, first); err != nil {
		return nil, err
	}
	return s, nil
}

// checkSupervisor fails where the end of this process would end the new one too.
func checkSupervisor() error {
	switch {
	case os.Getpid() == 1:
		return errors.New("this is the container's first process, whose end would end the new one: replace the container")
	case os.Getenv("SYSTEMD_EXEC_PID") == fmt.Sprint(os.Getpid()) && os.Getenv(notifySocket) == "":
		return errors.New("systemd could not be told of the new process: the unit needs Type=notify and NotifyAccess=all")
	}
	return nil
}

func (s *Successor) spawn(listeners []*os.File) error {
	program, err := exec.LookPath(os.Args[0])
	if err != nil {
		return err
	}
	ours, theirs, err := socketPair()
	if err != nil {
		return err
	}
	defer theirs.Close()
	cmd := exec.Command(program, os.Args[1:]...)
	detached := os.Getenv(notifySocket) != ""
	if detached {
		// systemd notices the death only of its own children, so the new process must not be ours.
		script := fmt.Sprintf(`"$0" "$@" & echo $! >&%d`, pipeFD)
		cmd = exec.Command("/bin/sh", append([]string{"-c", script, program}, os.Args[1:]...)...)
	}
	cmd.Env = append(os.Environ(), marker+"=1")
	cmd.Stdout = os.Stdout
	cmd.Stderr = os.Stderr
	cmd.ExtraFiles = append([]*os.File{theirs}, listeners...)
	if err := cmd.Start(); err != nil {
		ours.Close()
		return err
	}
	s.pipe = ours
	s.process = cmd.Process
	go func() { _ = cmd.Wait() }() // so that it leaves no zombie
	if !detached {
		return nil
	}
	var pid int
	_ = ours.SetDeadline(time.Now().Add(stepTime))
	err = ours.receive(&pid)
	if err == nil {
		s.process, err = os.FindProcess(pid)
	}
	if err != nil {
		ours.Close()
	}
	return err
}

func socketPair() (ours *pipe, theirs *os.File, err error) {
	syscall.ForkLock.RLock()
	fds, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err == nil {
		syscall.CloseOnExec(fds[0])
		syscall.CloseOnExec(fds[1])
	}
	syscall.ForkLock.RUnlock()
	if err != nil {
		return nil, nil, err
	}
	theirs = os.NewFile(uintptr(fds[1]), "handover")
	ours, err = pipeOn(fds[0])
	if err != nil {
		theirs.Close()
	}
	return ours, theirs, err
}

// exchange sends a message and waits for the next step. After an error the process has been killed.
func (s *Successor) exchange(ctx context.Context, message any) error {
	_ = s.pipe.SetDeadline(time.Now().Add(stepTime))
	defer context.AfterFunc(ctx, func() { _ = s.pipe.SetDeadline(time.Now()) })()
	_ = s.pipe.send(message) // one that has given up may still have said why
	var next step
	err := s.pipe.receive(&next)
	switch {
	case err == nil && next.Error == "":
		return nil
	case err == nil:
		err = fmt.Errorf("the new process cannot start: %s", next.Error)
	case ctx.Err() != nil:
		err = errors.New("the proxy is stopping")
	case errors.Is(err, os.ErrDeadlineExceeded):
		err = fmt.Errorf("the new process was not ready within %v", stepTime)
	default:
		err = errors.New("the new process ended before it was ready")
	}
	s.Abort()
	return err
}

// PID is the new process's.
func (s *Successor) PID() int { return s.process.Pid }

// Released says that the folder is free, and waits until the new process is ready to serve.
func (s *Successor) Released(ctx context.Context) error { return s.exchange(ctx, step{}) }

// Abort kills the new process.
func (s *Successor) Abort() {
	_ = s.process.Kill() // it may have ended
	s.pipe.Close()
}

// Commit leaves the clients to the new process. The caller then closes its listeners.
func (s *Successor) Commit() {
	// The new process says so too, but systemd must have heard it before this one can end.
	notify(fmt.Sprintf("MAINPID=%d", s.PID()))
	s.listeners.leave()
	s.pipe.Close()
}
