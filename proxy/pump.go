package proxy

import (
	"io"
	"slices"
	"sync"

	"sqlgloss/proxy/loop"
)

// source is a stream of packets.
type source interface {
	io.Reader
	// readNow does not wait for a first byte. It gives loop.ErrEmpty, with or without bytes, when there are no more.
	readNow(into []byte) (int, error)
}

// consumer takes bytes from the start of data, which it may change but not keep,
// and says how many it took. The rest comes again, with more.
type consumer func(data []byte) (taken int, err error)

const (
	// quickBytes is the most that is read as SQL, or compressed, on a loop.
	quickBytes = 4 << 10
	// quickReads is how often one turn reads on a loop. A stream that has still more goes on by itself.
	quickReads = 2
)

// pump feeds consume all that the source has, and fails if either does.
func (s *session) pump(from source, in *readBuffer, consume consumer) error {
	for reads := 0; ; reads++ {
		if reads == quickReads {
			s.sockets.Leave()
		}
		n, readErr := from.readNow(in.space())
		if err := in.feed(n, consume); err != nil {
			return err
		}
		if readErr == loop.ErrEmpty { //nolint:errorlint // nothing wraps it, and this runs for every packet
			return nil
		}
		if readErr != nil {
			return readErr
		}
	}
}

// weigh leaves the loop before slow work on that many bytes.
func (s *session) weigh(bytes int) {
	if bytes > quickBytes {
		s.sockets.Leave()
	}
}

// prefixed reads start and then rest. Unlike io.MultiReader it lets go of start as soon as that is read.
type prefixed struct {
	start []byte
	rest  io.Reader
}

func (p *prefixed) Read(into []byte) (int, error) {
	if len(p.start) == 0 {
		return p.rest.Read(into)
	}
	n := copy(into, p.start)
	p.start = p.start[n:]
	if len(p.start) == 0 {
		p.start = nil
	}
	return n, nil
}

// bufferSize is what a connection may hold in each direction without asking a budget.
const bufferSize = 128 << 10

var buffers = sync.Pool{New: func() any { return new([bufferSize]byte) }}

// readBuffer holds bytes that are read and not yet consumed. It has a buffer only
// while there are some, and outgrows it only as a long packet really arrives.
type readBuffer struct {
	data   []byte
	pooled *[bufferSize]byte
}

// space returns room to read into.
func (in *readBuffer) space() []byte {
	if in.pooled == nil {
		in.pooled = buffers.Get().(*[bufferSize]byte)
		in.data = in.pooled[:0]
	}
	if len(in.data) == cap(in.data) {
		in.data = slices.Grow(in.data, len(in.data))
	}
	return in.data[len(in.data):cap(in.data)]
}

// feed adds n bytes that were read into space, and offers all that it holds.
func (in *readBuffer) feed(n int, consume consumer) (err error) {
	in.data = in.data[:len(in.data)+n]
	taken := 0
	if n > 0 {
		taken, err = consume(in.data)
	}
	if taken == len(in.data) {
		in.reset()
	} else if taken > 0 {
		in.data = in.data[:copy(in.data, in.data[taken:])]
	}
	return err
}

// drain empties the buffer, and returns what it held.
func (in *readBuffer) drain() []byte {
	unread := slices.Clone(in.data)
	in.reset()
	return unread
}

func (in *readBuffer) reset() {
	if in.pooled != nil {
		buffers.Put(in.pooled)
	}
	*in = readBuffer{}
}
