package policy

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/goccy/go-yaml"

	"sqlgloss/audit"
)

const (
	baselineVersion = 1
	maxBaselineSize = 16 << 20
)

// BaselineFile lists the shapes of statement that each account has used. People read and edit it.
type BaselineFile struct {
	Version int `yaml:"version"`
	// First and Last are the times of the statements that it was taken from.
	First    time.Time         `yaml:"first,omitempty"`
	Last     time.Time         `yaml:"last,omitempty"`
	Accounts []BaselineAccount `yaml:"accounts"`
}

// BaselineAccount is one account's part of a BaselineFile.
type BaselineAccount struct {
	User   string          `yaml:"user"`
	Shapes []BaselineShape `yaml:"shapes"`
}

// BaselineShape is known by its Digest or, for a protocol command that has none, by its Command.
// The rest is for the reader.
type BaselineShape struct {
	English string   `yaml:"english"`
	SQL     string   `yaml:"sql,omitempty"`
	Risks   []string `yaml:"risks,omitempty,flow"`
	Runs    uint64   `yaml:"runs"`
	Digest  string   `yaml:"digest,omitempty"`
	Command string   `yaml:"command,omitempty"`
}

// use is one account's use of one shape.
type use struct{ user, shape string }

func useIn(rec *audit.Record) use {
	if rec.Digest == "" && rec.SQL == "" && rec.Command != audit.CommandExecute {
		return use{rec.User, rec.Command}
	}
	return use{rec.User, rec.Digest}
}

// baseline is a BaselineFile made ready for use.
type baseline struct {
	uses map[use]bool
	sum  string
}

func (b *baseline) has(rec *audit.Record) bool { return b.uses[useIn(rec)] }

func readBaseline(path string) (*baseline, error) {
	text, err := readBounded(path)
	if err != nil {
		return nil, err
	}
	var file BaselineFile
	err = yaml.UnmarshalWithOptions(text, &file, yaml.DisallowUnknownField())
	switch {
	case file.Version > baselineVersion:
		return nil, fmt.Errorf("it has version %d, which a later release wrote", file.Version)
	case err != nil:
		return nil, errors.New(yaml.FormatError(err, false, false))
	case file.Version != baselineVersion:
		return nil, errors.New("it has no version; sqlgloss rules baseline writes such a file")
	}
	b := &baseline{uses: map[use]bool{}, sum: fmt.Sprintf("%x", sha256.Sum256(text))}
	for _, account := range file.Accounts {
		for i, shape := range account.Shapes {
			if shape.Digest == "" && shape.Command == "" {
				return nil, fmt.Errorf("shape %d of %.80q has no digest", i+1, account.User)
			}
			b.uses[use{account.User, cmp.Or(shape.Digest, shape.Command)}] = true
		}
	}
	return b, nil
}

func readBounded(path string) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	text, err := io.ReadAll(io.LimitReader(f, maxBaselineSize+1))
	if len(text) > maxBaselineSize {
		return nil, errTooLarge
	}
	return text, err
}

var errTooLarge = fmt.Errorf("a baseline may have at most %d MiB; take one for fewer accounts", maxBaselineSize>>20)
