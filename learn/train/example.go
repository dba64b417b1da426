package train

import (
	"math/rand/v2"
	"slices"

	"sqlgloss/model/transformer"
	"sqlgloss/nl2sql/engine"
	"sqlgloss/nl2sql/grammar"
	"sqlgloss/nl2sql/link"
	"sqlgloss/nl2sql/schema"
)

// example shows the network a random part of the schema that holds all that the query needs.
func (l *Lesson) example(vocabulary link.Vocabulary, rng *rand.Rand) transformer.Example {
	var actions []grammar.Action
	if l.Query != nil {
		actions = l.Query.Actions()
	}
	scores := l.Links.Relevance()
	for i := range scores {
		scores[i] += 0.5 * float32(rng.NormFloat64())
	}
	for _, a := range actions {
		if r, ok := link.Target(a); ok {
			l.Links.Require(scores, r)
		}
	}
	limit := 18 + rng.IntN(20)
	if rng.IntN(12) == 0 {
		limit *= 2
	}
	refs := l.Links.Choose(scores, limit)
	noise := link.Noise{Rand: rng, Words: 0.06, Links: 0.05, LowerCase: rng.IntN(4) == 0, NoValues: rng.IntN(15) == 0}
	if rng.Float64() < withheldShare {
		if rest := l.withhold(refs, actions, rng); rest != nil {
			refs, actions = rest, nil
		}
	}
	in := l.Links.Input(refs, vocabulary, noise)
	e := transformer.Example{Input: in.Input, Used: l.wordLabels()}
	refLabel := unused
	if actions == nil {
		refLabel = unlabelled
	}
	e.Used = append(e.Used, slices.Repeat([]int8{refLabel}, len(in.Refs))...)
	for _, a := range actions {
		e.Target = append(e.Target, in.Token(a))
		if r, ok := link.Target(a); ok {
			e.Used[in.Words+slices.Index(in.Refs, r)] = used
			r.Column = -1
			e.Used[in.Words+slices.Index(in.Refs, r)] = used
		}
	}
	e.Target = append(e.Target, int32(grammar.End))
	return e
}

// The labels of an example's items.
const (
	unlabelled int8 = iota - 1
	unused
	used
)

// wordLabels marks as unused the words that even the right query leaves open. Where there is no query, each
// word may be the one that cannot be answered.
func (l *Lesson) wordLabels() []int8 {
	labels := slices.Repeat([]int8{used}, len(l.Links.Tokens))
	if l.Query == nil {
		return labels
	}
	isOpen, err := engine.OpenWords(l.Links, l.Query)
	for i := range labels {
		if err != nil { // under mangled names, a query may not render
			labels[i] = unlabelled
		} else if isOpen[i] {
			labels[i] = unused
		}
	}
	return labels
}

// withheldShare is how often an example loses something that it needs, and must then be declined.
const withheldShare = 0.06

// withhold removes a column that the question names and the query needs, with
// all that the same words could mean instead. It returns nil if there is none.
func (l *Lesson) withhold(refs []schema.Ref, actions []grammar.Action, rng *rand.Rand) []schema.Ref {
	for _, i := range rng.Perm(len(actions)) {
		needed, ok := link.Target(actions[i])
		if !ok || l.Links.Best(needed) != link.IsName || needed.Column >= 0 && l.Links.Index.IsLabel(needed) {
			continue
		}
		named := func(r schema.Ref) bool {
			for token := range l.Links.Tokens {
				if l.Links.Strength(token, needed) == link.IsName && l.Links.Strength(token, r) >= link.InName {
					return true
				}
			}
			return false
		}
		rest := slices.DeleteFunc(slices.Clone(refs), func(r schema.Ref) bool {
			return named(r) || named(schema.Ref{Table: r.Table, Column: -1})
		})
		if len(rest) > len(refs)/3 {
			return rest
		}
	}
	return nil
}
