// Package train trains the translator's network on pairs of question and SQL:
// from scratch, or further from weights that exist.
package train

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"

	"sqlgloss/learn/gold"
	"sqlgloss/model"
	"sqlgloss/model/transformer"
	"sqlgloss/nl2sql/engine"
	"sqlgloss/nl2sql/grammar"
	"sqlgloss/nl2sql/link"
	"sqlgloss/nl2sql/question"
	"sqlgloss/nl2sql/render"
)

// Pair is a question about a schema, and its SQL.
type Pair struct {
	Schema        *engine.Schema
	Question, SQL string            // an empty SQL says that the schema cannot answer
	Spoken        map[string]string // the question's words for literals that it spells otherwise; may be nil
	// Mangled are the schema under other names, any of which the network may be shown instead.
	Mangled []*engine.Schema
}

// Set is a list of pairs, and the share of training that it gets beside other sets.
type Set struct {
	Name   string
	Weight float64
	Pairs  []Pair
}

// Schedule returns the settings for a run of any length.
func Schedule(steps int) model.Schedule {
	return model.Schedule{
		Steps: steps, Batch: 64, Warmup: min(40, steps/10+1), LearningRate: 0.002, Beta1: 0.9, Beta2: 0.98,
		WeightDecay: 0.08, MaxGradNorm: 5, Muon: true,
	}
}

// NewModel returns an untrained model. Only words that are used of many
// databases get an embedding of their own, so that it cannot memorise schemas.
func NewModel(seed uint64, sets ...Set) *engine.Model {
	const size, minDatabases, mostPairs = 1400, 20, 60_000
	databases := map[string]map[string]bool{}
	for _, set := range sets {
		for _, pair := range set.Pairs[:min(mostPairs, len(set.Pairs))] {
			for _, token := range question.Parse(pair.Question).Tokens {
				if token.Kind != question.Word && token.Kind != question.Mark {
					continue
				}
				if databases[token.Word] == nil {
					databases[token.Word] = map[string]bool{}
				}
				databases[token.Word][pair.Schema.Name] = true
			}
		}
	}
	maps.DeleteFunc(databases, func(_ string, users map[string]bool) bool { return len(users) < minDatabases })
	words := slices.SortedFunc(maps.Keys(databases), func(a, b string) int {
		return cmp.Or(len(databases[b])-len(databases[a]), cmp.Compare(a, b))
	})
	return untrained(words[:min(size, len(words))], seed)
}

// untrained returns a model of the shipped architecture.
func untrained(commonWords []string, seed uint64) *engine.Model {
	vocabulary := link.NewVocabulary(commonWords)
	network := transformer.New(transformer.Config{
		Width: 192, Heads: 6, EncoderLayers: 4, DecoderLayers: 2, FeedForward: 576, Dropout: 0.1,
		WordSlots: link.WordSlots, Features: vocabulary.NumFeatures(), Relations: link.NumRelations,
		Symbols: int(grammar.NumSymbols),
	}, seed)
	return engine.NewModel(network, commonWords)
}

// Lesson is a pair in the grammar's terms.
type Lesson struct {
	Links *link.Links
	Query *grammar.Query // nil if the schema cannot answer
}

// Lesson converts the pair, or says why the model cannot learn from it.
func (p Pair) Lesson() (*Lesson, error) {
	q := question.Parse(p.Question)
	if n := len(q.Tokens); n == 0 || n > engine.MaxWords {
		return nil, fmt.Errorf("question: %d words", n)
	}
	links := p.Schema.Link(q)
	if p.SQL == "" {
		return &Lesson{Links: links}, nil
	}
	query, err := gold.Convert(links, p.SQL, p.Spoken)
	if err != nil {
		return nil, err
	}
	if n := len(query.Actions()); n > engine.MaxActions {
		return nil, fmt.Errorf("query: %d steps", n)
	}
	if _, err := render.Query(links, query); err != nil {
		return nil, fmt.Errorf("render: %w", err)
	}
	return &Lesson{links, query}, nil
}

// Fit trains m in place. Pairs that the grammar cannot express are passed over.
func Fit(ctx context.Context, m *engine.Model, run model.Run, sets ...Set) error {
	var decks []*deck
	total := 0.0
	for i, set := range sets {
		d := &deck{pairs: set.Pairs, order: model.Shuffled(len(set.Pairs), run.Seed+uint64(i))}
		if !slices.ContainsFunc(set.Pairs, isLearnable) {
			return fmt.Errorf("%s has no pair that can be learned from", set.Name)
		}
		decks = append(decks, d)
		total = total + set.Weight
	}
	// Slots deal the sets out in proportion, so that each is read in whole passes.
	const slots = 200
	var plan []slot
	for i, d := range decks {
		d.slots = max(1, int(slots*sets[i].Weight/total+0.5))
		for n := range d.slots {
			plan = append(plan, slot{d, n})
		}
	}
	rand.New(rand.NewPCG(run.Seed, 0)).Shuffle(len(plan), func(i, j int) { plan[i], plan[j] = plan[j], plan[i] })
	return m.Network.Train(ctx, run, func(index int, rng *rand.Rand) transformer.Example {
		s := plan[index%len(plan)]
		return s.draw(index/len(plan)*s.slots+s.n, rng).example(m.Vocabulary, rng)
	})
}

type slot struct {
	*deck
	n int
}

func isLearnable(p Pair) bool {
	_, err := p.Lesson()
	return err == nil
}

// deck converts a pair each time that it is drawn: that costs little beside learning from it.
type deck struct {
	pairs []Pair
	order func(int) int
	slots int
}

// mangledShare is how often a pair that has mangled schemas is shown with one.
const mangledShare = 0.35

func (d *deck) draw(n int, rng *rand.Rand) *Lesson {
	pair := d.pairs[d.order(n)]
	lesson, err := pair.Lesson()
	for err != nil {
		pair = d.pairs[rng.IntN(len(d.pairs))]
		lesson, err = pair.Lesson()
	}
	if pair.Mangled != nil && rng.Float64() < mangledShare {
		lesson.Links = pair.Mangled[rng.IntN(len(pair.Mangled))].Link(question.Parse(pair.Question))
	}
	return lesson
}
