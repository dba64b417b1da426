package serverlog

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"strings"
)

// maxEntry is the most bytes that are kept of a line, and of an entry of many lines.
const maxEntry = 16 << 20

type line struct {
	text   string // without its end
	number int
	cut    bool
	last   bool // the input ends amid it
}

func (l line) isBlank() bool { return strings.TrimSpace(l.text) == "" }

// lines reads lines, and can take some back.
type lines struct {
	in      *bufio.Reader
	back    []line // the next one is last
	count   int
	ended   bool
	stopped bool // nobody wants more
	err     error
}

// rest yields the lines that are left. The loop's body may read on, and take lines back.
func (r *lines) rest() iter.Seq[line] {
	return func(yield func(line) bool) {
		for {
			next, ok := r.next()
			if !ok || !yield(next) {
				return
			}
		}
	}
}

func (r *lines) next() (line, bool) {
	if r.stopped {
		return line{}, false
	}
	if n := len(r.back); n > 0 {
		next := r.back[n-1]
		r.back = r.back[:n-1]
		return next, true
	}
	if r.ended {
		return line{}, false
	}
	r.count++
	text, cut, err := r.readLine()
	r.ended = err != nil
	if r.ended && err != io.EOF { //nolint:errorlint // a reader returns EOF as it is
		r.err = fmt.Errorf("line %d: reading stops here: %w", r.count, err)
		return line{}, false
	}
	end := len(text)
	for end > 0 && (text[end-1] == '\n' || text[end-1] == '\r') {
		end--
	}
	return line{text: string(text[:end]), number: r.count, cut: cut, last: r.ended}, len(text) > 0
}

// readLine's text is valid until the next call.
func (r *lines) readLine() (text []byte, cut bool, err error) {
	text, err = r.in.ReadSlice('\n')
	if errors.Is(err, bufio.ErrBufferFull) {
		text = slices.Clone(text)
	}
	for errors.Is(err, bufio.ErrBufferFull) {
		var more []byte
		more, err = r.in.ReadSlice('\n')
		cut = len(text) > maxEntry
		if !cut {
			text = append(text, more...)
		}
	}
	return text, cut, err
}

func (r *lines) unread(lines ...line) {
	for _, line := range slices.Backward(lines) {
		r.back = append(r.back, line)
	}
}

func (r *lines) peek() (line, bool) {
	next, ok := r.next()
	if ok {
		r.unread(next)
	}
	return next, ok
}

// broken reports whether an error came in place of the next line, which may have been part of this entry.
func (r *lines) broken() bool { return r.err != nil && len(r.back) == 0 }

// block is text of many lines, of a bounded size.
type block struct {
	text  strings.Builder
	lines int
	cut   bool
}

func (b *block) add(next line) {
	b.cut = b.cut || b.text.Len() > maxEntry
	if b.cut {
		return
	}
	if b.lines > 0 {
		b.text.WriteByte('\n')
	}
	b.lines++
	b.text.WriteString(next.text)
	b.cut = next.cut
}
