package catalog

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/google/renameio/v2"
)

// FileName is the catalog's file in the audit folder. Only the proxy writes it.
const FileName = "catalog.json"

// dumpPrefix starts the name of a file in which an import leaves a dump's objects, for the proxy to take in.
const dumpPrefix = "catalog-dump-"

const fileVersion = 1

// ErrDamaged reports a file that is no catalog.
var ErrDamaged = errors.New("the catalog is damaged")

// Position says which records of the log a saved catalog has learnt from: all
// through Seq, and of the later ones those that ended by Time.
type Position struct {
	Seq  uint64    `json:"seq,omitempty"`
	Time time.Time `json:"time,omitzero"`
}

type file struct {
	Version int    `json:"version"`
	Server  string `json:"server,omitempty"`
	Position
	Full    bool      `json:"full,omitempty"`
	Objects []*Object `json:"objects"`
}

func readFile(path string) (f file, err error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return f, err
	}
	err = json.Unmarshal(data, &f)
	switch {
	case f.Version > fileVersion:
		return f, fmt.Errorf("%s has format %d, which a later release of sqlgloss wrote", path, f.Version)
	case err != nil || f.Version < 1 || slices.ContainsFunc(f.Objects, isMalformed):
		return f, fmt.Errorf("%s: %w", path, ErrDamaged)
	}
	return f, nil
}

func isMalformed(o *Object) bool {
	return o == nil || len(o.Fires) > 0 && o.Body == nil
}

func writeFile(path string, f file) error {
	f.Version = fileVersion
	data, err := json.Marshal(f)
	if err != nil {
		return err
	}
	return renameio.WriteFile(path, append(data, '\n'), 0o600, renameio.WithTempDir(filepath.Dir(path)))
}

// Open reads the catalog of an audit folder. With no file it is empty.
func Open(dir string) (*Catalog, Position, error) {
	f, err := readFile(filepath.Join(dir, FileName))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, Position{}, err
	}
	s := new(Snapshot).draft()
	s.full = f.Full
	for _, o := range f.Objects {
		s.put(o)
	}
	c := holding(s)
	c.server = f.Server
	c.learnt = f.Time
	return c, f.Position, nil
}

// Reread puts what another process has saved in an audit folder in the place of all that is known.
func (c *Catalog) Reread(dir string) error {
	saved, _, err := Open(dir)
	if err != nil {
		return err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.current.Store(saved.Snapshot())
	return nil
}

// Inspect is Open for a program that is not the proxy. It also has the dumps that wait there.
func Inspect(dir string) (*Catalog, error) {
	c, _, err := Open(dir)
	if err != nil {
		return nil, err
	}
	_, err = c.TakeDumps(dir)
	return c, err
}

// Save writes the catalog to an audit folder. It must have learnt from all records through seq.
func (c *Catalog) Save(dir string, seq uint64) error {
	c.mu.Lock()
	s := c.Snapshot()
	f := file{Server: c.server, Position: Position{seq, c.learnt}, Full: s.full}
	c.mu.Unlock()
	f.Objects = s.Objects()
	return writeFile(filepath.Join(dir, FileName), f)
}

func (c *Catalog) adopt(f file) {
	c.change(func(draft *Snapshot) {
		draft.full = draft.full || f.Full
		for _, o := range f.Objects {
			draft.adopt(o)
		}
	})
}

// AddDump takes in what a dump defines. With a dir, it also leaves that in
// the audit folder, where the proxy finds it now or at its next start.
func (c *Catalog) AddDump(dump *Snapshot, dir string) error {
	f := file{Objects: dump.Objects(), Full: dump.full}
	c.adopt(f)
	if dir == "" {
		return nil
	}
	name := dumpPrefix + time.Now().UTC().Format("20060102T150405.000000000") + ".json"
	return writeFile(filepath.Join(dir, name), f)
}

// TakeDumps takes in the dumps that were left in an audit folder, oldest first.
// It returns their files, which may be removed once the catalog is saved.
func (c *Catalog) TakeDumps(dir string) (paths []string, err error) {
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), dumpPrefix) {
			continue
		}
		path := filepath.Join(dir, entry.Name())
		f, readErr := readFile(path)
		if errors.Is(readErr, fs.ErrNotExist) {
			continue // the proxy has just taken it
		}
		if readErr != nil {
			err = errors.Join(err, readErr)
			continue
		}
		c.adopt(f)
		paths = append(paths, path)
	}
	return paths, err
}
