package synth

import (
	"math/rand/v2"
	"slices"
	"strings"

	"sqlgloss/internal/spelling"
	"sqlgloss/nl2sql/schema"
	"sqlgloss/sqlgraph/sqltext"
)

// Unanswerable returns up to n questions that db holds no answer to. Most are
// near misses: questions about db's own tables that need one column or one
// table more. The rest are about another business, or about no data at all.
func Unanswerable(db *schema.Database, n int, seed uint64) []string {
	g := newGenerator(db, seed)
	known := vocabulary(g.entities)
	donors := newDesigner(seed, false)
	var questions []string
	for attempt := 0; len(questions) < n && attempt < 4*n; attempt++ {
		var candidates []string
		g.try(func() {
			donor := donors.build(pick(g, outlines()))
			switch g.weighted(5, 2, 3, .7) {
			case 0:
				larger, added := graft(g.rng, db, donor, known)
				candidates = needing(Generate(larger, 20, g.rng.Uint64()), added)
			case 1:
				strange := those(donor.Tables, func(t schema.Table) bool { return isStrange(schema.Singular(t.Natural), known) })
				added := map[string]string{}
				for _, t := range strange {
					added[t.Name] = schema.Singular(t.Natural)
				}
				candidates = needing(Generate(donor, 5, g.rng.Uint64()), added)
			case 2:
				candidates = []string{g.typed(g.missingColumn(known))}
			default:
				candidates = []string{g.typed(g.beyondData())}
			}
			brief := func(question string) float64 { return 1 / float64(len(question)*len(question)) }
			if question := favouring(g, candidates, brief); !slices.Contains(questions, question) {
				questions = append(questions, question)
			}
		})
	}
	return questions
}

// vocabulary is every word that could name a table, a column or a category.
func vocabulary(entities []*entity) map[string]bool {
	known := map[string]bool{}
	note := func(phrases ...string) {
		for _, word := range spelling.Words(strings.Join(phrases, " ")) {
			known[schema.Singular(word)] = true
		}
	}
	note("revenue sales spend total amount value count number name age profit duration") // a query can work these out
	for _, e := range entities {
		note(e.noun)
		note(e.synonyms...)
		for _, c := range e.Columns {
			note(c.Natural)
		}
		for _, f := range e.plain {
			note(f.words["also"]...)
			if f.Complete && len(f.values) < 30 {
				note(f.values...)
			}
		}
	}
	return known
}

// isStrange reports whether a name and its synonyms share no word with known.
func isStrange(name string, known map[string]bool) bool {
	names := slices.Concat([]string{name}, tableLexicon().find(name).words["also"],
		columnLexicon().find(name).words["also"])
	return !slices.ContainsFunc(spelling.Words(strings.Join(names, " ")), func(word string) bool {
		return known[schema.Singular(word)]
	})
}

// graft returns db with some of donor's columns and one of its tables, and the
// words for each stored name that it added.
func graft(rng *rand.Rand, db, donor *schema.Database, known map[string]bool) (*schema.Database, map[string]string) {
	need(len(db.Tables) > 0)
	larger := &schema.Database{Name: db.Name, Tables: slices.Clone(db.Tables), Keys: slices.Clone(db.Keys)}
	added := map[string]string{}
	for _, e := range profile(donor) {
		host := rng.IntN(len(db.Tables))
		table := &larger.Tables[host]
		for _, f := range those(e.plain, func(f *field) bool { return !f.is("incidental") }) {
			name := strings.TrimSuffix(f.short, " date")
			if f != e.first && f != e.last && isStrange(name, known) && table.FindColumn(f.Name) < 0 {
				table.Columns = append(slices.Clone(table.Columns), *f.Column)
				added[f.Name] = name
			}
		}
		key := table.PrimaryKey()
		if len(key) == 1 && len(larger.Tables) == len(db.Tables) && !e.bridge && isStrange(e.noun, known) {
			child := schema.Table{Name: e.Name, Natural: e.Natural}
			child.Columns = []schema.Column{{
				Name:    "owner",
				Natural: schema.Singular(table.Natural) + " id",
				Class:   schema.Number,
			}}
			for _, f := range e.plain {
				child.Columns = append(child.Columns, *f.Column)
			}
			larger.Keys = append(larger.Keys, schema.ForeignKey{
				From: schema.Ref{Table: len(db.Tables)},
				To:   schema.Ref{Table: host, Column: key[0]},
			})
			larger.Tables = append(larger.Tables, child)
			added[e.Name] = e.noun
		}
	}
	return larger, added
}

// needing returns the questions that both need and speak of one of the names.
func needing(pairs []Pair, words map[string]string) []string {
	var questions []string
	for _, p := range pairs {
		for name, word := range words {
			if strings.Contains(p.SQL, sqltext.QuoteName(name)) && strings.Contains(strings.ToLower(p.Question), word) {
				questions = append(questions, p.Question)
				break
			}
		}
	}
	return questions
}

// missingColumn asks plainly for a column that the lexicon knows and the schema lacks.
func (g *generator) missingColumn(known map[string]bool) string {
	e := g.subject()
	name := persist(g, func() string {
		name := pick(g, columnNames())
		need(isStrange(name, known))
		return name
	})
	if s := columnLexicon().find(name); s.words["high"] != nil && !s.is("birth") || s.is("money") {
		return g.say("{{average|avg|total|highest} $1 {of|for} $3|{average|total} $2 $1|top {5|10} $3 by $1|"+
			"$3 with $1 {over|under} {10|50|300}|which $2 has the {highest|lowest} $1}",
			name, g.noun(e), g.nouns(e))
	}
	if g.chance(.5) {
		return g.say("{{|what is the} $1 {of|for} $2|{|what is} $2's $1}", name, g.someone(e))
	}
	return g.say("{$2 {by|per} $1|{list|show|} $2 {and|with} their $1|$2 with no $1|how many $2 have a $1}", name,
		g.nouns(e))
}

// beyondData asks for a cause, a forecast, advice or small talk.
func (g *generator) beyondData() string {
	if g.chance(.3) {
		return g.say("{hi there|thanks|good morning|who are you|what can you do|write a poem about {autumn|databases}|" +
			"what time is it in {Lima|Perth}|" +
			"will it {rain|snow} {tomorrow|on friday}|translate this into {French|Korean}|" +
			"how do i {reset my password|boil an egg|get a raise}|" +
			"who won the {election|cup final}|what is the {square root of 81|speed of light}|book me a {taxi|meeting room}|" +
			"qwerty uiop}")
	}
	return g.say("{why {did|do} $1 {drop|go down|leave|vary so much} {|last month|in 2021}|"+
		"{forecast|predict|estimate} {next year's|future} $1|"+
		"how {can|do} we {get more|improve our|keep our} $1|"+
		"which $1 {should we {drop|focus on}|are likely to {fail|leave|grow}}|"+
		"what do {people|our rivals|the press} {think|say} about our $1|"+
		"are our $1 {happy|any good|better than the competition's}}", g.nouns(g.subject()))
}
