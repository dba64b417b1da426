// Package taught keeps the pairs that people taught, in one JSON file:
//
//	{"version": 1, "pairs": [
//	  {"database": "shop", "question": "who is late?", "sql": "SELECT ...",
//	   "needs": {"orders": ["due", "shipped"]}, "by": "ann", "time": "2026-03-01T09:00:00Z"}]}
//
// A pair without sql says that the question was untaught, whatever a learned file holds.
// The file is replaced whole, so a crash leaves the old one or the new.
package taught

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/gofrs/flock"
	"github.com/google/renameio/v2"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"sqlgloss/nl2sql/guard"
)

const (
	version = 1
	// MaxSize bounds the file, at some tens of thousands of pairs.
	MaxSize = 16 << 20
)

// Pair is a question and its SQL.
type Pair struct {
	Database string      `json:"database"`
	Question string      `json:"question"`
	SQL      string      `json:"sql,omitempty"`   // as guard.Plain writes it
	Needs    guard.Needs `json:"needs,omitempty"` // what an asker must be able to read
	By       string      `json:"by,omitempty"`
	Time     time.Time   `json:"time,omitzero"`
}

// Set holds the latest pair for each question. It is not changed once it is shared.
type Set map[key]Pair

type key struct{ database, question string }

var quotes = strings.NewReplacer("‘", "'", "’", "'", "“", `"`, "”", `"`)

// keyOf ignores only what cannot change a question's meaning.
func keyOf(database, question string) key {
	words := strings.Fields(quotes.Replace(strings.ToLower(question)))
	return key{database, strings.TrimRight(strings.Join(words, " "), "?!.; ")}
}

// Find returns the pair for a question.
func (s Set) Find(database, question string) (Pair, bool) {
	p, ok := s[keyOf(database, question)]
	return p, ok
}

// With returns the set with more pairs, which replace those for the same questions.
func (s Set) With(pairs ...Pair) Set {
	next := Set{}
	maps.Copy(next, s)
	for _, p := range pairs {
		next[keyOf(p.Database, p.Question)] = p
	}
	return next
}

// Pairs lists them all, by database and question.
func (s Set) Pairs() []Pair {
	return slices.SortedFunc(maps.Values(s), func(a, b Pair) int {
		return strings.Compare(a.Database+"\x00"+a.Question, b.Database+"\x00"+b.Question)
	})
}

// Of lists a database's pairs that have SQL.
func (s Set) Of(database string) []Pair {
	return slices.DeleteFunc(s.Pairs(), func(p Pair) bool { return p.Database != database || p.SQL == "" })
}

type file struct {
	Version int    `json:"version"`
	Pairs   []Pair `json:"pairs"`
}

var errTooLarge = fmt.Errorf("the taught pairs may take at most %d MiB", MaxSize>>20)

// Encode gives the set's file.
func (s Set) Encode() ([]byte, error) {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", " ")
	if err := encoder.Encode(file{version, s.Pairs()}); err != nil {
		return nil, err
	}
	if text.Len() > MaxSize {
		return nil, errTooLarge
	}
	return text.Bytes(), nil
}

// Decode reads what Encode wrote.
func Decode(r io.Reader) (Set, error) {
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(r, unicode.BOMOverride(transform.Nop)), MaxSize+1))
	if err != nil {
		return nil, err
	}
	if len(text) > MaxSize {
		return nil, errTooLarge
	}
	var f file
	if err := json.Unmarshal(text, &f); err != nil {
		return nil, fmt.Errorf("the taught pairs are not JSON as TEACH writes it: %w", err)
	}
	if f.Version != version {
		return nil, fmt.Errorf("the taught pairs have format %d, and this release reads %d", f.Version, version)
	}
	return Set{}.With(f.Pairs...), nil
}

// Store is the file at a path, which need not exist. It is safe for concurrent use.
type Store struct {
	path string

	mu   sync.Mutex
	set  Set
	seen fs.FileInfo // of the file that set was read from
}

// Open reads the file. With an empty path, the store is empty.
func Open(path string) (*Store, error) {
	s := &Store{path: path}
	if _, err := s.Set(); err != nil {
		return nil, fmt.Errorf("%w; mend the file, or move it away to go on without its pairs", err)
	}
	return s, nil
}

// Set returns what the file holds now. With an error it returns what the file held last.
func (s *Store) Set() (Set, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	info, err := os.Stat(s.path)
	switch {
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, syscall.ENOTDIR):
		s.set, s.seen = nil, nil
		return nil, nil
	case err != nil:
		return s.set, err
	case s.seen != nil && os.SameFile(info, s.seen) && info.Size() == s.seen.Size() &&
		info.ModTime().Equal(s.seen.ModTime()):
		return s.set, nil
	}
	f, err := os.Open(s.path)
	if err != nil {
		return s.set, err
	}
	defer f.Close()
	set, err := Decode(f)
	if err != nil {
		return s.set, fmt.Errorf("%s: %w", s.path, err)
	}
	s.set, s.seen = set, info
	return set, nil
}

// Put returns once the pair is on disk. A file that cannot be read is left alone.
func (s *Store) Put(p Pair) error {
	if s.path == "" {
		return errors.New("there is no file for taught pairs")
	}
	// A reload leaves two stores on one file for a moment, and a handover leaves two processes.
	folder := flock.New(filepath.Dir(s.path), flock.SetFlag(os.O_RDONLY))
	if err := folder.Lock(); err != nil {
		return err
	}
	defer folder.Close()
	s.forget() // a new file may get the old one's inode, size and time
	defer s.forget()
	set, err := s.Set()
	if err != nil {
		return err
	}
	text, err := set.With(p).Encode()
	if err != nil {
		return err
	}
	return renameio.WriteFile(s.path, text, 0o600, renameio.WithTempDir(filepath.Dir(s.path)))
}

func (s *Store) forget() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.seen = nil
}
