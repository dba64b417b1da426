package review

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"sync/atomic"

	"sqlgloss/review/store"
	"sqlgloss/review/store/clickhouse"
	"sqlgloss/review/store/folder"
)

// Source is a set of logs.
type Source struct {
	// Damaged, if set, is told of each line that a search has to skip.
	Damaged func(error)
	// Unverified, if set, is told of each log that fails in [Source.Verify].
	Unverified func(Proof)

	store  store.Store
	proofs []Proof // see Doubting
	// givesAll says that the store leaves out no line of a period. sawUnknown, if not
	// nil, is set when one of them may be of a statement whose reach is unknown.
	givesAll   bool
	sawUnknown *atomic.Bool
}

// OpenFolder reads the log in dir, and those in its subfolders. They may be in use.
func OpenFolder(dir string) (*Source, error) {
	files, err := folder.Open(dir)
	if err != nil {
		return nil, err
	}
	return &Source{store: files, givesAll: true}, nil
}

// OpenClickHouse reads all the logs that were shipped to a database. [clickhouse.Open] has the URL's form.
func OpenClickHouse(url string) (*Source, error) {
	table, err := clickhouse.Open(url)
	if err != nil {
		return nil, err
	}
	return &Source{store: table}, nil
}

// Doubting gives the same logs, with [Entry.Unverified] set where the proofs found damage.
func (s *Source) Doubting(proofs []Proof) *Source {
	doubting := *s
	doubting.proofs = slices.DeleteFunc(slices.Concat(s.proofs, proofs), func(p Proof) bool { return p.Intact() })
	return &doubting
}

func (s *Source) doubts(e *Entry) bool {
	return slices.ContainsFunc(s.proofs, func(p Proof) bool { return p.Log == e.Log.ID && p.doubts(e.Seq) })
}

// String says where the logs are. It holds no password.
func (s *Source) String() string { return s.store.String() }

// chains lists all the logs.
func (s *Source) chains(ctx context.Context) ([]store.Chain, error) {
	return s.store.Chains(ctx, store.Query{})
}

// Entries gives every entry that f selects, oldest first. An error is the last item.
func (s *Source) Entries(ctx context.Context, f Filter) iter.Seq2[*Entry, error] {
	return func(yield func(*Entry, error) bool) { s.newSearch(f).entries(ctx)(yield) }
}

// Each is Entries for a sum. It is faster, since it sets effects only if f tests them.
// A statement counts where it ended, so that the sums of two periods add up.
func (s *Source) Each(ctx context.Context, f Filter, visit func(*Entry)) error {
	f.typed = false
	search := s.newSearch(f)
	search.skipEffects = len(f.Effects) == 0
	for e, err := range search.entries(ctx) {
		if err != nil {
			return err
		}
		visit(e)
	}
	return nil
}

// WhyEmpty is for after a search with f that found nothing. It gives an error
// if the cause is a mistake: there is no log, or a client is a name that no record has.
func (s *Source) WhyEmpty(ctx context.Context, f Filter) error {
	chains, err := s.chains(ctx)
	if err != nil {
		return err
	}
	if len(chains) == 0 {
		return fmt.Errorf("%s: there is no audit log here", s)
	}
	at := slices.IndexFunc(f.Clients, isHostName)
	if at < 0 {
		return nil
	}
	quiet := Source{store: s.store} // the search has told of the damage
	for _, err := range quiet.Entries(ctx, Filter{Clients: f.Clients[at : at+1]}) {
		return err
	}
	return fmt.Errorf("the client %.80q is no address, and no imported record has that name: "+
		"want an address such as 127.0.0.1, a range, or unix", f.Clients[at])
}

// errEnough ends a reading whose consumer wants no more.
var errEnough = errors.New("enough")

// pushed turns a function that emits entries into a sequence of them.
func pushed(produce func(emit func(*Entry) error) error) iter.Seq2[*Entry, error] {
	return func(yield func(*Entry, error) bool) {
		err := produce(func(e *Entry) error {
			if !yield(e, nil) {
				return errEnough
			}
			return nil
		})
		if err != nil && !errors.Is(err, errEnough) {
			yield(nil, err)
		}
	}
}

func failed(err error) iter.Seq2[*Entry, error] {
	return func(yield func(*Entry, error) bool) { yield(nil, err) }
}
