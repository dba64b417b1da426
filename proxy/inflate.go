package proxy

import (
	"errors"
	"io"

	"sqlgloss/proxy/loop"
	"sqlgloss/proxy/wire"
)

// inflater reads a client's compressed frames, and gives the packets inside. It reads a
// frame only when the one before is used up, so session.inFrame is that of the latest byte.
type inflater struct {
	session *session
	unread  []byte
	claim   claim // on a large frame's memory
}

func (f *inflater) Read(into []byte) (int, error) {
	for {
		n, err := f.readNow(into)
		if errors.Is(err, loop.ErrEmpty) {
			f.session.client.socket.Await()
		} else if n > 0 || err != nil || len(into) == 0 {
			return n, err
		}
	}
}

// readNow gives no more than one frame. It waits for the end of one that has begun.
func (f *inflater) readNow(into []byte) (int, error) {
	if len(f.unread) == 0 {
		if err := f.nextFrame(); err != nil {
			return 0, err
		}
	}
	n := copy(into, f.unread)
	f.unread = f.unread[n:]
	if len(f.unread) == 0 {
		f.unread = nil
		f.claim.release()
	}
	return n, nil
}

func (f *inflater) nextFrame() error {
	header := make([]byte, wire.FrameHeaderSize)
	if err := f.session.client.readIfBegun(header); err != nil {
		return err
	}
	frame, err := f.readFrame(header)
	if err != nil {
		return err
	}
	f.session.inFrame = wire.Packet(header).Seq()
	f.unread, err = f.session.codec.Inflate(nil, frame)
	return err
}

func (f *inflater) readFrame(header []byte) ([]byte, error) {
	size, inflated := wire.FrameSizes(header)
	f.session.weigh(max(size, inflated))
	if max(size, inflated) <= bufferSize {
		frame := append(header, make([]byte, size)...)
		_, err := io.ReadFull(&f.session.client, frame[len(header):])
		return frame, err
	}
	a := f.session.newArrival(f.session.proxy.budgets.frames, size+inflated)
	defer a.close()
	err := a.receive(&prefixed{header, &f.session.client}, len(header)+size)
	if err != nil {
		return nil, err
	}
	var frame []byte
	frame, f.claim, err = a.complete()
	return frame, err
}
