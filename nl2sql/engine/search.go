package engine

import (
	"cmp"
	"math"
	"slices"

	"sqlgloss/model"
	"sqlgloss/model/transformer"
	"sqlgloss/nl2sql/grammar"
	"sqlgloss/nl2sql/link"
	"sqlgloss/nl2sql/render"
	"sqlgloss/nl2sql/schema"
)

const (
	// The network first reads a wide part of a large schema, to say which narrow part matters.
	wideItems, narrowItems = 80, 40

	defaultBeamWidth = 6
	margin           = 5 // in log probability: less likely queries than this are not followed
)

// MaxActions is the length of the longest query that the model writes.
const MaxActions = 70

// beam is the readings that a search has found, and what the encoder made of the question.
type beam struct {
	readings []*reading
	links    *link.Links
	asides   []aside
	refs     []schema.Ref           // the part of the schema that was considered, the most relevant first
	use      map[schema.Ref]float64 // the encoder's probability that the query needs each of refs
	matters  []float32              // by token, the encoder's probability that the right query accounts for it
	refusal  float64                // the model's probability that the schema cannot answer
	isTuned  bool                   // as the Model
}

// reading is one query that the question may mean.
type reading struct {
	*render.Statement
	written     *grammar.Query // by the network
	query       *grammar.Query // that, with the question's asides
	gaps        []Gap
	excused     []int   // open tokens that the encoder expects the right query to leave open too
	probability float64 // the model's, given that the schema can answer
	outcome     Outcome
	coverage
}

func (m *Model) search(links *link.Links, asides []aside, width int) (*beam, error) {
	scores := links.Relevance()
	in, encoding, err := m.read(links, scores, wideItems)
	if err != nil {
		return nil, err
	}
	b := &beam{links: links, asides: asides, use: map[schema.Ref]float64{}, isTuned: m.IsTuned}
	b.noteUse(in, encoding)
	if len(in.Refs) > narrowItems+narrowItems/5 {
		for i, r := range in.Refs {
			links.Favour(scores, r, 20+2*float32(math.Log(float64(encoding.Used[in.Words+i])+1e-4)))
		}
		in, encoding, err = m.read(links, scores, narrowItems)
		if err != nil {
			return nil, err
		}
		b.noteUse(in, encoding)
	}
	width = cmp.Or(width, defaultBeamWidth)
	b.decode(encoding, model.Beam{Width: width, MaxLength: MaxActions, Margin: margin, Grammar: &prefix{in: in}})
	if len(b.readings) == 0 {
		b.decode(encoding, model.Beam{Width: width, MaxLength: MaxActions, Grammar: &prefix{in: in}})
	}
	return b, nil
}

func (b *beam) decode(encoding *transformer.Encoding, search model.Beam) {
	in := search.Grammar.(*prefix).in
	for _, c := range encoding.Search(search) {
		// A query begins with SELECT, and the only other beginning declines the question.
		b.refusal = 1 - math.Exp(float64(c.LogProbs[0]))
		actions := make([]grammar.Action, len(c.Tokens))
		for i, token := range c.Tokens {
			actions[i] = in.Action(token)
		}
		if query, err := grammar.Parse(actions); err == nil {
			b.useOwnRevenue(query)
			b.countRowsWithCode(query)
			b.add(query, math.Exp(float64(c.Score-c.LogProbs[0])))
		}
	}
}

func (m *Model) read(links *link.Links, scores link.Relevance, limit int) (*link.Input, *transformer.Encoding, error) {
	in := links.Input(links.Choose(scores, limit), m.Vocabulary, link.Noise{})
	encoding, err := m.Network.Encode(in.Input)
	return in, encoding, err
}

func (b *beam) noteUse(in *link.Input, encoding *transformer.Encoding) {
	b.matters = encoding.Used[:in.Words]
	for i, r := range in.Refs {
		if _, noted := b.use[r]; !noted {
			b.refs = append(b.refs, r)
		}
		b.use[r] = float64(encoding.Used[in.Words+i])
	}
	slices.SortStableFunc(b.refs, func(x, y schema.Ref) int { return cmp.Compare(b.use[y], b.use[x]) })
}

// add keeps a query if it can be rendered. Trees that give the same SQL are one reading.
func (b *beam) add(query *grammar.Query, probability float64) {
	r := b.newReading(query)
	if r == nil {
		return
	}
	if i := slices.IndexFunc(b.readings, func(other *reading) bool { return other.SQL == r.SQL }); i >= 0 {
		b.readings[i].probability += probability
		return
	}
	r.probability = probability
	b.readings = append(b.readings, r)
}

// newReading renders a query and holds it against the question. It returns nil for one that makes no sense.
func (b *beam) newReading(written *grammar.Query) *reading {
	statement, err := render.Query(b.links, written)
	if err != nil {
		return nil
	}
	r := &reading{Statement: statement, written: written, query: written}
	u := b.usageOf(r)
	r.coverage = b.cover(r, u)
	b.account(r, u)
	for _, a := range b.asides {
		query := r.query.Clone()
		if a.apply(b, query) {
			if statement, err := render.Query(b.links, query); err == nil {
				r.Statement, r.query = statement, query
				continue
			}
		}
		r.gaps = append(r.gaps, Gap{Words: a.text})
		r.features["unused literals"]++
	}
	return r
}

// prefix lets the search write only what the grammar can finish.
type prefix struct {
	in      *link.Input
	actions []grammar.Action
}

func (p *prefix) Next(token int32) model.Grammar {
	actions := append(slices.Clip(p.actions), p.in.Action(token))
	if !grammar.Viable(actions) {
		return nil
	}
	return &prefix{p.in, actions}
}
