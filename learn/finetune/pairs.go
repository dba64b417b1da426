package finetune

import (
	"context"
	"hash/crc32"
	"math/rand/v2"
	"slices"
	"time"

	"sqlgloss/learn/synth"
	"sqlgloss/learn/train"
	"sqlgloss/nl2sql/engine"
	"sqlgloss/nl2sql/learned"
	"sqlgloss/nl2sql/render"
	"sqlgloss/nl2sql/taught"
)

const (
	maxGenerated    = 12_000
	maxUnanswerable = 150
	maxHeldBack     = 300 // of each source
	holdEvery       = 8

	// With fewer taught pairs, none is held back: too few would tell nothing.
	leastTaught, holdTaughtEvery = 20, 4
)

// pair is one that the grammar can express.
type pair struct {
	train.Pair
	statement *render.Statement // its SQL as the translator would write it; nil for a question to refuse
}

func newPair(p train.Pair) (pair, bool) {
	lesson, err := p.Lesson()
	if err != nil || lesson.Query == nil {
		return pair{Pair: p}, err == nil
	}
	statement, err := render.Query(lesson.Links, lesson.Query)
	return pair{p, statement}, err == nil
}

// source is the pairs of one origin.
type source struct {
	name              string
	weight            float64 // its share of training, if it has enough pairs
	offered           int
	trained, heldBack []pair
}

// add keeps pairs with the same key on one side, so that what is held back is truly new.
func (s *source) add(p pair, key string) {
	switch {
	case key == "" || crc32.ChecksumIEEE([]byte(key))%holdEvery != 0:
		s.trained = append(s.trained, p)
	case len(s.heldBack) < maxHeldBack:
		s.heldBack = append(s.heldBack, p)
	}
}

func (s *source) size() int { return len(s.trained) + len(s.heldBack) }

func (s *source) forFile() (pairs []learned.Pair) {
	for _, p := range s.trained {
		pairs = append(pairs, learned.Pair{Source: s.name, Question: p.Question})
		if p.statement != nil {
			pairs[len(pairs)-1].SQL = p.statement.SQL
		}
	}
	return pairs
}

// generated makes pairs over the schema, and keeps those whose SQL finds something.
func (r *run) generated(until time.Time) *source {
	const atOnce = 250
	s := &source{name: "generated", weight: 60}
	asked := map[string]bool{}
	finds := map[string]bool{}
	for round, news := uint64(0), atOnce; news > atOnce/10 && s.size() < maxGenerated; round++ {
		news = 0
		for _, candidate := range train.Generate(r.index, atOnce, seed<<16+round) {
			if time.Now().After(until) || r.server.broken != nil {
				return s
			}
			if asked[candidate.Question] {
				continue
			}
			asked[candidate.Question] = true
			news = news + 1
			s.offered = s.offered + 1
			p, ok := newPair(candidate)
			if !ok {
				continue
			}
			if _, tried := finds[p.statement.SQL]; !tried {
				finds[p.statement.SQL] = r.server.finds(p.statement, p.SQL)
			}
			if finds[p.statement.SQL] && len(s.heldBack) < maxHeldBack {
				s.add(p, p.Question)
			} else if finds[p.statement.SQL] {
				s.add(p, "")
			}
		}
		r.tell(false, "checking generated pairs: %d kept of %d", s.size(), s.offered)
	}
	return s
}

// logged words each read as a question. It keeps those for which the translator's own SQL
// gives the same rows, since its grammar drops what it cannot say, such as most outer joins.
func (r *run) logged(reads [][]string, until time.Time) *source {
	s := &source{name: "log", weight: 12}
	for _, texts := range reads {
		for _, sql := range texts {
			if time.Now().After(until) || r.server.broken != nil {
				return s
			}
			agrees := map[string]bool{}
			for _, question := range slices.Compact(reword(r.Explain(sql), r.index.Database)) {
				s.offered++
				p, ok := newPair(train.Pair{Schema: r.index, Question: question, SQL: sql})
				if !ok {
					continue
				}
				if _, tried := agrees[p.statement.SQL]; !tried {
					agrees[p.statement.SQL] = r.server.agrees(p.statement.SQL, sql)
				}
				if agrees[p.statement.SQL] {
					s.add(p, texts[0])
				}
			}
		}
		r.tell(false, "wording the log's reads: %d pairs kept of %d", s.size(), s.offered)
	}
	return s
}

// keepEarlier adds the pairs that an earlier log gave, if the schema still has all that they name.
func (r *run) keepEarlier(s *source, until time.Time) {
	known := map[string]bool{}
	for _, p := range slices.Concat(s.trained, s.heldBack) {
		known[p.Question] = true
	}
	for _, earlier := range r.Earlier {
		if earlier.Source != s.name || known[earlier.Question] || s.size() >= maxGenerated || time.Now().After(until) {
			continue
		}
		s.offered++
		if p, ok := newPair(train.Pair{Schema: r.index, Question: earlier.Question, SQL: earlier.SQL}); ok {
			s.add(p, "")
		}
	}
}

// taught holds some back, as the only measure of what users will see. Their own wording is answered all the same.
func (r *run) taught(pairs []taught.Pair, until time.Time) *source {
	s := &source{name: "taught", weight: 8, offered: len(pairs)}
	for _, t := range pairs {
		if time.Now().After(until) {
			break
		}
		p, ok := newPair(train.Pair{Schema: r.index, Question: t.Question, SQL: t.SQL})
		if ok && t.Needs.AreMet(r.index.Database) && r.server.agrees(p.statement.SQL, t.SQL) {
			s.add(p, "")
		}
	}
	if len(s.trained) < leastTaught {
		return s
	}
	all := s.trained
	s.trained = nil
	for i, p := range all {
		if i%holdTaughtEvery == 0 && len(s.heldBack) < maxHeldBack {
			s.heldBack = append(s.heldBack, p)
		} else {
			s.trained = append(s.trained, p)
		}
	}
	return s
}

// unanswerable keeps the model able to decline.
func unanswerable(ctx context.Context, index *engine.Schema) *source {
	const atOnce = 10
	s := &source{name: "unanswerable", weight: 2}
	for round := uint64(0); round < maxUnanswerable/atOnce && ctx.Err() == nil; round++ {
		for _, p := range train.Unanswerable(index, atOnce, seed<<16+round) {
			s.offered++
			s.add(pair{Pair: p}, "")
		}
	}
	return s
}

// general takes some of the pairs that were written for the generator's own schemas. Without them the model
// would forget how people write, since this schema's pairs are nearly all generated.
func general(ctx context.Context) *source {
	const pairsEach = 8
	rng := rand.New(rand.NewPCG(seed, 0))
	s := &source{name: "general", weight: 40}
	written := synth.Written()
	for _, db := range synth.PlainSchemas() {
		if ctx.Err() != nil {
			return s
		}
		index := train.Prepare(db)
		pairs := slices.DeleteFunc(written[db.Name], func(w synth.Pair) bool { return w.SQL == "" })
		rng.Shuffle(len(pairs), func(i, j int) { pairs[i], pairs[j] = pairs[j], pairs[i] })
		for n, w := range pairs[:min(pairsEach, len(pairs))] {
			s.offered++
			p, ok := newPair(train.Pair{Schema: index, Question: w.Question, SQL: w.SQL, Spoken: w.Values})
			if ok && n == 0 && len(s.heldBack) < maxHeldBack {
				s.heldBack = append(s.heldBack, p)
			} else if ok {
				s.add(p, "")
			}
		}
	}
	return s
}

// sets gives a source with few pairs a smaller share, or the model would learn them by heart.
func sets(sources []*source, examples int) (sets []train.Set) {
	const maxPasses = 12
	for _, s := range slices.DeleteFunc(slices.Clone(sources), func(s *source) bool { return len(s.trained) == 0 }) {
		set := train.Set{Name: s.name, Weight: min(s.weight, 100*maxPasses*float64(len(s.trained))/float64(examples))}
		for _, p := range s.trained {
			set.Pairs = append(set.Pairs, p.Pair)
		}
		sets = append(sets, set)
	}
	return sets
}
