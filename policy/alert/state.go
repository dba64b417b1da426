package alert

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/google/renameio/v2"

	"sqlgloss/audit"
)

const stateVersion = 1

// state is a follower's file.
type state struct {
	V      int    `json:"v"`
	Log    string `json:"log"` // empty until the log has a record
	Seq    uint64 `json:"seq"` // the last record that was judged
	Sums   sums   `json:"sums"`
	Groups groups `json:"groups"`
	Outbox outbox `json:"outbox"`
}

func statePath(dir, receiver string) string {
	return filepath.Join(dir, "alerts-"+receiver+".position")
}

// loadState gives a state at the log's end if there is no file.
func loadState(dir, receiver string) (*state, error) {
	var last uint64
	id, err := audit.LogID(dir)
	if err == nil {
		last, err = audit.LastSeq(dir)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	path := statePath(dir, receiver)
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return &state{V: stateVersion, Log: id, Seq: last, Groups: groups{}}, nil
	} else if err != nil {
		return nil, err
	}
	s := new(state)
	if json.Unmarshal(text, s) != nil || !s.isWhole() {
		return nil, fmt.Errorf("%s cannot be read by this version; without it, alerts start at the log's end", path)
	}
	if s.Log != id { // the log was begun anew
		s.Log = id
		s.Seq = 0
	}
	// A power cut or a backup can take back records that were judged. Their numbers are used again.
	s.Seq = min(s.Seq, last)
	return s, nil
}

func (s *state) isWhole() bool {
	for _, open := range s.Groups {
		for _, g := range open {
			if g == nil {
				return false
			}
		}
	}
	isEmpty := func(w *waiting) bool { return w == nil || w.Alert == nil }
	return s.V == stateVersion && s.Groups != nil && !slices.ContainsFunc(s.Outbox.Waiting, isEmpty)
}

func (s *state) save(path string) error {
	text, err := json.Marshal(s)
	if err != nil {
		return err
	}
	return renameio.WriteFile(path, append(text, '\n'), 0o600, renameio.WithTempDir(filepath.Dir(path)))
}
