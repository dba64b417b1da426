package review

import (
	"context"
	"errors"
	"strings"

	"sqlgloss/audit"
	"sqlgloss/review/store"
)

const (
	// maxNames bounds the names of one kind, since clients can make them up.
	maxNames     = 20_000
	maxNameBytes = 200
	// maxSoughtLines bounds a search for a word that many statements hold.
	maxSoughtLines = 100_000
)

// NameKeys are the filters whose values are a log's own.
var NameKeys = []string{"user", "person", "program", "client", "db", "table"}

// Names holds some of the names that occur in a log, by their key among [NameKeys].
type Names map[string]map[string]bool

// Add takes the names of an entry.
func (n Names) Add(e *Entry) {
	for _, key := range NameKeys {
		for _, name := range (groupKeys{}).values(e, key) {
			n.add(key, name)
		}
	}
}

func (n Names) add(key, name string) {
	if n[key] == nil {
		n[key] = map[string]bool{}
	}
	if name != "" && !n[key][name] && len(name) <= maxNameBytes && len(n[key]) < maxNames {
		n[key][strings.Clone(name)] = true
	}
}

// NamesWith reads the whole log for names that hold a word, in any case.
// It passes over damage, of which a search tells.
func (s *Source) NamesWith(ctx context.Context, word string) (Names, error) {
	word = strings.ToLower(word)
	chains, err := s.store.Chains(ctx, store.Query{NoSeals: true, Words: []string{word}})
	if err != nil {
		return nil, err
	}
	var lines prefilter
	lines.require(word)
	var folded []byte
	names := Names{}
	decoded := 0
	visit := func(h audit.Header, line []byte) error {
		if !lines.passes(h.Event, line, &folded) {
			return ctx.Err()
		}
		var e Entry
		if audit.Decode(string(line), &e.Record) == nil {
			names.addWith(&e, word)
		}
		decoded++
		if decoded == maxSoughtLines {
			return errEnough
		}
		return nil
	}
	err = visitAll(ctx, chains, visit)
	if errors.Is(err, errEnough) {
		return names, nil
	}
	return names, err
}

func (n Names) addWith(e *Entry, word string) {
	for _, key := range NameKeys {
		for _, name := range (groupKeys{}).values(e, key) {
			if containsLower(name, word) {
				n.add(key, name)
			}
		}
	}
}

func visitAll(ctx context.Context, chains []store.Chain, visit store.Visitor) error {
	for _, c := range chains {
		parts, err := c.Parts(ctx)
		if err != nil {
			return err
		}
		for _, part := range parts {
			if err := part(visit, func(error) {}); err != nil {
				return err
			}
		}
	}
	return nil
}
