package ship

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"math"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"

	"sqlgloss/audit"
)

// transport takes lines, and cannot say which it already has.
type transport interface {
	write(ctx context.Context, h audit.Header, line []byte) error
	flush() error
	// confirm reports whether all that was flushed is known to be taken. If it is urgent, it finds out.
	confirm(urgent bool) (taken bool, err error)
	// close drops what was not flushed. The next write starts afresh.
	close()
}

const positionVersion = 1

// position is the file in which a stream keeps the last record that was taken of each log.
type position struct {
	V    int               `json:"v"`
	Logs map[string]uint64 `json:"logs"`
}

// streamSink delivers at least once: after a failure or a crash it repeats what was not confirmed.
type streamSink struct {
	out      transport
	path     string
	position position
	flushed  map[string]uint64 // by log: where the position moves when that is confirmed
}

func newStreamSink(dir, name string, out transport) (*streamSink, error) {
	s := &streamSink{
		out:      out,
		path:     filepath.Join(dir, name+".position"),
		position: position{positionVersion, map[string]uint64{}},
		flushed:  map[string]uint64{},
	}
	text, err := os.ReadFile(s.path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return s, s.startAtEnd(dir)
	case err != nil:
		return nil, err
	}
	err = json.Unmarshal(text, &s.position)
	if err != nil || s.position.V != positionVersion || s.position.Logs == nil {
		return nil, fmt.Errorf("%s cannot be read by this version; without it, %s starts at the log's end", s.path, name)
	}
	return s, nil
}

func (s *streamSink) startAtEnd(dir string) error {
	folders, err := foldersIn(dir)
	for _, folder := range folders {
		log, err := sourceAt(dir, folder)
		if err == nil && log.id != "" {
			s.position.Logs[log.id], err = audit.LastSeq(log.dir)
		}
		if err != nil {
			return err
		}
	}
	return err
}

func (s *streamSink) resume(_ context.Context, log source) (uint64, error) {
	last, err := audit.LastSeq(log.dir)
	if err != nil {
		return 0, err
	}
	// A log that was restored from a backup ends before the position.
	s.position.Logs[log.id] = min(s.position.Logs[log.id], last)
	// The position is saved now, so that a receiver that is down from the start misses nothing.
	return s.position.Logs[log.id], s.save()
}

func (s *streamSink) send(ctx context.Context, _ source, h audit.Header, line []byte) error {
	return s.out.write(ctx, h, line)
}

func (s *streamSink) flush(_ context.Context, log source, last uint64) error {
	s.flushed[log.id] = last
	return s.out.flush()
}

func (s *streamSink) confirm(_ context.Context, urgent bool) error {
	if len(s.flushed) == 0 {
		return nil
	}
	taken, err := s.out.confirm(urgent)
	if err != nil || !taken {
		return err
	}
	maps.Copy(s.position.Logs, s.flushed)
	clear(s.flushed)
	return s.save()
}

func (s *streamSink) taken(log source) uint64 { return s.position.Logs[log.id] }

func (s *streamSink) close() {
	clear(s.flushed)
	s.out.close()
}

func (s *streamSink) save() error {
	text, _ := json.Marshal(s.position) // numbers always encode
	return renameio.WriteFile(s.path, append(text, '\n'), 0o600, renameio.WithTempDir(filepath.Dir(s.path)))
}

// lineWriter writes whole lines.
type lineWriter struct {
	w    io.Writer
	form form
	held []byte
}

func (l *lineWriter) write(_ context.Context, _ audit.Header, line []byte) error {
	l.held = append(append(l.held, l.form(line, math.MaxInt)...), '\n')
	return nil
}

func (l *lineWriter) flush() error {
	_, err := l.w.Write(l.held)
	l.held = l.held[:0]
	return err
}

func (*lineWriter) confirm(bool) (bool, error) { return true, nil }

func (l *lineWriter) close() { l.held = nil }
