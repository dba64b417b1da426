package engine

import (
	"math"
	"slices"
	"strings"

	"sqlgloss/nl2sql/grammar"
	"sqlgloss/nl2sql/link"
	"sqlgloss/nl2sql/question"
	"sqlgloss/nl2sql/schema"
)

// coverage is how well a query and the question account for each other.
type coverage struct {
	unused      []string // numbers, dates, quoted values and defined terms that the query ignores
	strange     []int    // tokens that nothing in the schema explains
	unexplained []int    // those, and the tokens that only a loosely related word explains
	guessed     []int    // tokens that are taken for a synonym
	features    Features
}

// usage is what a query takes from the question and the schema.
type usage struct {
	inValue    []bool // or used up otherwise: it includes ofOperator
	ofOperator []bool
	columns    []schema.Ref
	constants  []string
	read       []schema.Ref // the columns, and the tables with Column -1
	keys       []schema.Ref // that it joins by
}

func (b *beam) usageOf(r *reading) usage {
	u := usage{inValue: make([]bool, len(b.links.Tokens))}
	r.query.WalkAll(func(e *grammar.Expr) {
		if e.Via != nil && !slices.Contains(u.columns, *e.Via) {
			u.columns = append(u.columns, *e.Via)
		}
		switch {
		case e.Op == grammar.Value:
			for i := e.Span.First; i <= e.Span.Last; i++ {
				u.inValue[i] = true
			}
		case e.Op == grammar.Column && !slices.Contains(u.columns, e.Ref):
			u.columns = append(u.columns, e.Ref)
		case e.Op.IsConstant():
			u.constants = append(u.constants, e.Op.String())
		case e.Op == grammar.IsTrue:
			u.constants = append(u.constants, "1", "y", "yes", "t", "true")
		case e.Op == grammar.IsFalse, e.Op == grammar.None:
			u.constants = append(u.constants, "0", "n", "no", "f", "false")
		case e.Op == grammar.IsNull:
			u.constants = append(u.constants, "null")
		case e.Op == grammar.Percent, e.Op == grammar.Share:
			u.constants = append(u.constants, "100")
		}
	})
	u.ofOperator = make([]bool, len(u.inValue))
	b.markOperatorWords(r.query, u)
	u.read = slices.Clone(u.columns)
	for _, t := range r.Reads {
		u.read = append(u.read, wholeTable(t))
	}
	for _, edge := range r.Joins {
		u.keys = append(u.keys, edge.Key())
	}
	return u
}

func (b *beam) cover(r *reading, u usage) coverage {
	c := coverage{features: Features{}}
	b.coverTokens(&c, u, u.read)
	b.addColumnFeatures(c.features, u, u.read)
	b.coverCues(&c, r.query, u)
	b.coverPolarity(&c, r.query, u)
	b.coverAttachments(&c, r.query)
	b.coverUnasked(c.features, r)
	c.features["unused literals"], c.features["strange words"] = float64(len(c.unused)), float64(len(c.strange))
	c.features["synonyms"] = float64(len(c.guessed))
	c.features["steps"] = float64(len(r.query.Actions())) / 10
	return c
}

// coverTokens finds the tokens that the query leaves unexplained. A run of them counts once.
func (b *beam) coverTokens(c *coverage, u usage, read []schema.Ref) {
	l, previous := b.links, ""
	for i, token := range l.Tokens {
		var inQuery link.Strength
		for _, ref := range read {
			if strength := l.Strength(i, ref); strength != link.IsValue && strength != link.InValue {
				inQuery = max(inQuery, strength)
			}
		}
		inSchema, missed := l.Strongest(i), ""
		switch {
		case u.inValue[i], token.Kind == question.Mark, inQuery >= link.InName:
		case token.Kind != question.Word || token.Period != nil:
			if b.mustBeUsed(i, u) {
				c.unused = append(c.unused, l.Text[token.Start:token.End])
			}
		case inSchema == link.IsName && b.namesOwnMeasure(i):
			c.unused = append(c.unused, l.Text[token.Start:token.End])
		case inSchema == link.IsValue && !l.IsPhrasing(i):
			missed = "missed values"
		case inSchema == link.IsName || inSchema == link.InName:
			missed = b.missedName(i, inQuery)
		case !l.IsPhrasing(i) && inQuery < link.Related:
			c.strange, c.unexplained = append(c.strange, i), append(c.unexplained, i)
		case !l.IsPhrasing(i) && inQuery < link.Similar:
			c.unexplained = append(c.unexplained, i)
		case !l.IsPhrasing(i):
			c.guessed = append(c.guessed, i)
		}
		if missed != "" && missed != previous {
			c.features[missed]++
		}
		previous = missed
	}
}

// missedName names the feature for a token that names something which the query does not read.
func (b *beam) missedName(token int, inQuery link.Strength) string {
	isTable := func(r schema.Ref) bool { return r.Column < 0 && b.links.Strength(token, r) == link.IsName }
	isQualified := func(r schema.Ref) bool { return b.links.IsQualified(token, r) }
	switch word := b.links.Tokens[token].Word; {
	case word != "number" && word != "count" && slices.ContainsFunc(b.refs, isQualified): // "the total of each order"
		return "missed columns"
	case b.links.IsPhrasing(token), inQuery == link.Similar, b.links.Strongest(token) == link.InName:
		return "missed hints"
	case slices.ContainsFunc(b.refs, isTable):
		return "missed tables"
	}
	return "missed columns"
}

// addColumnFeatures compares what the query reads with the links, and with what the encoder expects it to read.
func (b *beam) addColumnFeatures(features Features, u usage, read []schema.Ref) {
	const least = 0.01
	l := b.links
	for _, ref := range u.columns {
		identifies := l.Index.IsLabel(ref) || l.Index.Column(ref).Primary
		features["unasked columns"] += count(l.Best(ref) == link.Unlinked && !identifies)
	}
	for _, ref := range b.refs {
		if !slices.Contains(read, ref) {
			features["expected and unread"] -= math.Log(max(1-b.use[ref], least))
		}
	}
}

// mustBeUsed reports whether a number, a date or a quoted text that no value
// covers is more than a manner of speech, as in "at least one".
func (b *beam) mustBeUsed(i int, u usage) bool {
	tokens := b.links.Tokens
	token := tokens[i]
	if slices.Contains(u.constants, token.Number) || slices.Contains(u.constants, token.Word) {
		return false
	}
	for j, other := range tokens {
		if u.inValue[j] && other.Word == token.Word {
			return false
		}
	}
	before := b.links.Text[:token.Start]
	switch {
	case token.Kind == question.Quoted:
		return b.links.Strongest(i) != link.IsName
	case token.Word == "second" || token.Word == "two":
		return !strings.HasSuffix(before, "per ") && !strings.HasSuffix(before, "the ") ||
			token.Word == "second" && strings.HasSuffix(before, "the ")
	case token.Number == "1":
		atLeast := strings.HasSuffix(before, "least ") || strings.HasPrefix(b.links.Text[token.End:], " or more")
		isBound := slices.Contains([]string{"than", "only", "exactly"}, b.wordAt(i-1))
		return !atLeast && (token.Word == "1" || isBound)
	}
	return true
}

// doubts lists the words that a reading without gaps only guesses at, and the values that their column lacks.
func (b *beam) doubts(r *reading) (doubts []Gap) {
	l := b.links
	textTests(r.query, func(column, value *grammar.Expr) {
		_, match := l.Resolve(value.Span, column.Ref)
		if r.Absent > 0 && match == link.NoMatch && l.Index.Column(column.Ref).Class == schema.Text {
			doubts = append(doubts, Gap{Words: l.Source(value.Span), Column: b.nameOf(column.Ref)})
		}
	})
	for _, i := range r.unexplained {
		span := question.Span{First: i, Last: i}
		if r.gaps == nil && !manners[l.Tokens[i].Word] {
			doubts = append(doubts, Gap{Words: l.Source(span), Unknown: true, span: span})
		}
	}
	return doubts
}
