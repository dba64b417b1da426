package handover

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"time"

	"sqlgloss/audit"
)

const (
	socketPrefix = "retired-"
	socketSuffix = ".sock"
	// maxSocketPath is what every system takes.
	maxSocketPath = 100
	// ownerGrace is how long a retired process waits for the next owner, before it does without.
	ownerGrace = time.Second
)

// request opens each connection to a retired process.
type request struct {
	Wants   string
	Backend string `json:",omitempty"` // with wantsReload
}

const (
	wantsRecords  = "records"
	wantsSessions = "sessions"
	wantsReload   = "reload"
	wantsStop     = "stop"
)

// answer is the owner's, to a parcel.
type answer struct {
	audit.Receipt
	Error string `json:",omitempty"`
}

// Session is what one session of a retired process is doing.
type Session struct {
	Conn     uint32
	Database string
	// Start and SQL are those of the command in progress, if there is one.
	Start time.Time `json:",omitzero"`
	SQL   []byte    `json:",omitempty"`
}

// Orders are what the folder's owner can ask of a retired process.
type Orders struct {
	// Sessions lists them, and returns once the log has the records of all commands that are not in the list.
	Sessions func() ([]Session, error)
	Reload   func(backend string)
	Stop     func()
}

// ErrNoOwner says that no owner of the folder is asking for records.
var ErrNoOwner = errors.New("no process has the audit folder")

// Retired is this process's socket in a folder that it no longer owns.
type Retired struct {
	path     string
	listener net.Listener
	owners   chan *pipe
	ctx      context.Context
	cancel   context.CancelFunc

	// These belong to Send.
	owner  *pipe
	lostAt time.Time
}

func socketPath(dir, name string) string { return filepath.Join(dir, socketPrefix+name+socketSuffix) }

// atShortPath calls use with a path for the same file that fits a socket's address.
func atShortPath(path string, use func(short string) error) error {
	if len(path) <= maxSocketPath {
		return use(path)
	}
	dir, err := os.Open(filepath.Dir(path))
	if err != nil {
		return err
	}
	defer dir.Close()
	return use(fmt.Sprintf("/proc/self/fd/%d/%s", dir.Fd(), filepath.Base(path)))
}

// Retire opens the socket. Call it while the folder's lock is still held. name is that of the journal.
func Retire(dir, name string, orders Orders) (*Retired, error) {
	r := &Retired{path: socketPath(dir, name), owners: make(chan *pipe), lostAt: time.Now()}
	err := atShortPath(r.path, func(short string) error {
		l, err := net.ListenUnix("unix", &net.UnixAddr{Name: short})
		if err == nil {
			l.SetUnlinkOnClose(false)
			r.listener = l
		}
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("listen on %s: %w", r.path, err)
	}
	r.ctx, r.cancel = context.WithCancel(context.Background())
	if err := os.Chmod(r.path, 0o600); err != nil {
		r.Close()
		return nil, err
	}
	go r.accept(orders)
	return r, nil
}

func (r *Retired) accept(orders Orders) {
	for r.ctx.Err() == nil {
		if conn, err := r.listener.Accept(); err == nil {
			go r.obey(newPipe(conn), orders)
		} else {
			time.Sleep(redialPause) // such as running out of files, which passes
		}
	}
}

func (r *Retired) obey(p *pipe, orders Orders) {
	spare := context.AfterFunc(r.ctx, func() { p.Close() })
	var asked request
	_ = p.receive(&asked) // one that only looks whether this process lives asks for nothing
	switch asked.Wants {
	case wantsRecords:
		select {
		case r.owners <- p:
			return
		case <-r.ctx.Done():
		}
	case wantsSessions:
		if sessions, err := orders.Sessions(); err == nil {
			_ = p.send(sessions)
		}
	case wantsReload:
		orders.Reload(asked.Backend)
	case wantsStop:
		orders.Stop()
	}
	spare()
	p.Close()
}

// Send makes one try to get a parcel to the folder's owner. It gives audit.ErrLocked if that
// is changing, and ErrNoOwner if there has been none for a while. Calls must not overlap.
func (r *Retired) Send(parcel *audit.Parcel) (audit.Receipt, error) {
	if r.owner == nil {
		select {
		case r.owner = <-r.owners:
		case <-r.ctx.Done():
			return audit.Receipt{}, audit.ErrLocked
		case <-time.After(max(time.Until(r.lostAt.Add(ownerGrace)), time.Millisecond)):
			return audit.Receipt{}, ErrNoOwner
		}
	}
	var reply answer
	if r.owner.send(parcel) != nil || r.owner.receive(&reply) != nil {
		r.owner.Close()
		r.owner = nil
		r.lostAt = time.Now()
		return audit.Receipt{}, audit.ErrLocked
	}
	if reply.Error != "" {
		return audit.Receipt{}, errors.New(reply.Error)
	}
	return reply.Receipt, nil
}

// Close removes the socket, and ends a Send. The owner then recovers whatever the journal still has.
func (r *Retired) Close() {
	_ = os.Remove(r.path) // one that stays is taken for a killed process's
	r.cancel()
	r.listener.Close()
}
