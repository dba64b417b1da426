package train

import (
	"cmp"
	"hash/crc32"
	"maps"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"sqlgloss/learn/dataset"
	"sqlgloss/learn/synth"
	"sqlgloss/nl2sql/engine"
	"sqlgloss/nl2sql/schema"
)

const (
	inventedWeight, borrowedWeight, applicationWeight = 18, 5, 1
	generatedWeight                                   = inventedWeight + borrowedWeight + applicationWeight
	unanswerableWeight                                = 1

	pairsEach = 60 // from one spelling of a schema
	// Unanswerable questions are slow to make, so only one spelling in so many gives some.
	unanswerableEvery, unanswerableEach = 8, 10
)

// Generate returns about n of the generator's pairs for a schema.
func Generate(s *engine.Schema, n int, seed uint64) []Pair {
	var pairs []Pair
	for _, p := range synth.Generate(s.Database, n, seed) {
		pairs = append(pairs, Pair{Schema: s, Question: p.Question, SQL: p.SQL, Spoken: p.Values})
	}
	return pairs
}

// Unanswerable returns about n questions that ask a schema for what it does not hold.
func Unanswerable(s *engine.Schema, n int, seed uint64) []Pair {
	var pairs []Pair
	for _, text := range synth.Unanswerable(s.Database, n, seed) {
		pairs = append(pairs, Pair{Schema: s, Question: text})
	}
	return pairs
}

func nameHash(name string) uint32 { return crc32.ChecksumIEEE([]byte(name)) }

func (l *loader) addGenerated(n int) error {
	applications, err := dataset.Applications(l.dataDir)
	if err != nil {
		return err
	}
	for _, db := range applications {
		Prepare(db)
		speakPlainly(db)
	}
	borrowed := slices.SortedFunc(maps.Keys(l.public), func(a, b *schema.Database) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Tables[0].Name, b.Tables[0].Name))
	})
	var invented []*schema.Database
	for round := uint64(0); len(invented)*pairsEach <= n*inventedWeight/generatedWeight; round++ {
		invented = append(invented, synth.Schemas(l.seed<<16+round)...)
	}
	unanswerable := Set{Name: "unanswerable", Weight: unanswerableWeight}
	l.generate(Set{Name: "generated over invented schemas", Weight: inventedWeight}, &unanswerable, invented, n)
	l.generate(Set{Name: "generated over public schemas", Weight: borrowedWeight}, &unanswerable, borrowed, n)
	l.generate(Set{Name: "generated over applications", Weight: applicationWeight}, &unanswerable, applications, n)
	l.Sets = append(l.Sets, unanswerable)
	return nil
}

// speakPlainly lets questions use the names that package interpret has found.
func speakPlainly(db *schema.Database) {
	for t := range db.Tables {
		table := &db.Tables[t]
		table.Natural = table.Called()
		for c := range table.Columns {
			table.Columns[c].Natural = table.Columns[c].Called()
		}
	}
}

// generate gives a set its share of all pairs, on all cores. It goes round the databases, and mangles two in five.
func (l *loader) generate(set Set, unanswerable *Set, databases []*schema.Database, all int) {
	if databases == nil {
		return
	}
	spellings := all*int(set.Weight)/generatedWeight/pairsEach + 1
	pairs := make([][]Pair, spellings)
	declined := make([][]Pair, spellings)
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i := range spellings {
		group.Go(func() error {
			seed := l.seed<<40 + uint64(set.Weight)<<32 + uint64(i)
			short := l.short
			if (i+i/len(databases))%5 >= 2 {
				short = nil
			}
			s := engine.Prepare(synth.Mangled(databases[i%len(databases)], short, seed))
			pairs[i] = Generate(s, pairsEach, seed)
			if i%unanswerableEvery == 0 {
				declined[i] = Unanswerable(s, unanswerableEach, seed)
			}
			return nil
		})
	}
	_ = group.Wait() // none fails
	set.Pairs = slices.Concat(pairs...)
	unanswerable.Pairs = append(unanswerable.Pairs, slices.Concat(declined...)...)
	l.Sets = append(l.Sets, set)
}
