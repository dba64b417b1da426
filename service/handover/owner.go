package handover

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"sqlgloss/audit"
)

const (
	redialPause = 20 * time.Millisecond
	// answerTime is how long a retired process may take to list its sessions.
	answerTime = 10 * time.Second
)

// listRetired names the sockets in a folder.
func listRetired(dir string) (names []string) {
	entries, _ := os.ReadDir(dir) // opening the log says what is wrong with the folder
	for _, entry := range entries {
		rest, starts := strings.CutPrefix(entry.Name(), socketPrefix)
		name, ends := strings.CutSuffix(rest, socketSuffix)
		if starts && ends && entry.Type() == fs.ModeSocket {
			names = append(names, name)
		}
	}
	return names
}

func dial(dir, name string, asked request) (p *pipe, err error) {
	err = atShortPath(socketPath(dir, name), func(short string) error {
		conn, err := net.Dial("unix", short)
		if err == nil {
			p = newPipe(conn)
			_ = p.send(asked) // the next read fails too
		}
		return err
	})
	return p, err
}

func wasKilled(dialErr error) bool { return errors.Is(dialErr, syscall.ECONNREFUSED) }
func hasEnded(dialErr error) bool  { return wasKilled(dialErr) || errors.Is(dialErr, fs.ErrNotExist) }

// Living names the retired processes of a folder that still run. While the caller holds its lock, none is added.
func Living(dir string) []string {
	return slices.DeleteFunc(listRetired(dir), func(name string) bool {
		p, err := dial(dir, name, request{})
		if err == nil {
			p.Close()
		}
		return hasEnded(err)
	})
}

// Duties are what the folder's owner does for retired processes.
type Duties struct {
	Receive func(*audit.Parcel) (audit.Receipt, error)
	// Ended recovers the journals of all but the living. It is called again until it succeeds.
	Ended func(pid int, killed bool, living []string) error
}

// Owner serves the retired processes of the folder whose lock this process holds.
type Owner struct {
	dir     string
	duties  Duties
	cancel  context.CancelFunc
	serving sync.WaitGroup
	ending  sync.Mutex // calls of Ended take turns

	mu sync.Mutex
	// retired has a channel for each process, which is closed when the log has all its records.
	retired map[string]chan struct{}
}

// Own serves each retired process until that ends, or until Close. own names this process, which is left out.
func Own(dir, own string, duties Duties) *Owner {
	ctx, cancel := context.WithCancel(context.Background())
	o := &Owner{dir: dir, duties: duties, cancel: cancel, retired: map[string]chan struct{}{}}
	for _, name := range listRetired(dir) {
		if name != own {
			o.retired[name] = make(chan struct{})
		}
	}
	for name := range o.list() {
		o.serving.Go(func() { o.serve(ctx, name) })
	}
	return o
}

func (o *Owner) list() map[string]chan struct{} {
	o.mu.Lock()
	defer o.mu.Unlock()
	return maps.Clone(o.retired)
}

// Count is the number of retired processes.
func (o *Owner) Count() int { return len(o.list()) }

func (o *Owner) serve(ctx context.Context, name string) {
	for ctx.Err() == nil {
		p, err := dial(o.dir, name, request{Wants: wantsRecords})
		if err == nil {
			o.takeParcels(ctx, p)
		} else if hasEnded(err) && o.forget(name, wasKilled(err)) == nil {
			return
		}
		time.Sleep(redialPause)
	}
}

func (o *Owner) takeParcels(ctx context.Context, p *pipe) {
	defer p.Close()
	defer context.AfterFunc(ctx, func() { p.Close() })()
	for {
		var parcel audit.Parcel
		if p.receive(&parcel) != nil {
			return
		}
		receipt, err := o.duties.Receive(&parcel)
		reply := answer{Receipt: receipt}
		if inPath, ok := errors.AsType[*fs.PathError](err); ok {
			err = inPath.Err // clients are shown it, and have no need of the path
		}
		if err != nil {
			reply.Error = err.Error()
		}
		if p.send(reply) != nil {
			return
		}
	}
}

func (o *Owner) forget(name string, killed bool) error {
	o.ending.Lock()
	defer o.ending.Unlock()
	others := o.list()
	delete(others, name)
	digits, _, _ := strings.Cut(name, "-")
	pid, _ := strconv.Atoi(digits) // it is only reported
	if err := o.duties.Ended(pid, killed, slices.Collect(maps.Keys(others))); err != nil {
		return err
	}
	_ = os.Remove(socketPath(o.dir, name)) // one that ended in good order has removed it
	o.mu.Lock()
	defer o.mu.Unlock()
	close(o.retired[name])
	delete(o.retired, name)
	return nil
}

// Sessions lists those of all retired processes. The log has the records of their other commands.
func (o *Owner) Sessions() (all []Session, err error) {
	for name, ended := range o.list() {
		deadline := time.Now().Add(answerTime)
		sessions, err := o.sessionsOf(name, deadline)
		if err == nil {
			all = append(all, sessions...)
			continue
		}
		select {
		case <-ended:
		case <-time.After(time.Until(deadline)):
			return nil, fmt.Errorf("the retired process %s does not list its sessions: %w", name, err)
		}
	}
	return all, nil
}

func (o *Owner) sessionsOf(name string, deadline time.Time) (sessions []Session, err error) {
	p, err := dial(o.dir, name, request{Wants: wantsSessions})
	if err != nil {
		return nil, err
	}
	defer p.Close()
	_ = p.SetDeadline(deadline)
	err = p.receive(&sessions)
	return sessions, err
}

func (o *Owner) tell(order request) {
	for name := range o.list() {
		if p, err := dial(o.dir, name, order); err == nil {
			p.Close()
		}
	}
}

// Reload has each retired process read its settings again, and drain its sessions if they are on another backend.
func (o *Owner) Reload(backend string) { o.tell(request{Wants: wantsReload, Backend: backend}) }

// Stop has each retired process stop, as SIGTERM would.
func (o *Owner) Stop() { o.tell(request{Wants: wantsStop}) }

// Wait reports whether all retired processes have ended before ctx did.
func (o *Owner) Wait(ctx context.Context) bool {
	for _, ended := range o.list() {
		select {
		case <-ended:
		case <-ctx.Done():
			return false
		}
	}
	return true
}

// Close leaves the retired processes to the next owner. No duty is under way when it returns.
func (o *Owner) Close() {
	o.cancel()
	o.serving.Wait()
}
