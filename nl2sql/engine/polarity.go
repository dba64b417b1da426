package engine

import (
	"slices"
	"strings"

	"sqlgloss/nl2sql/grammar"
	"sqlgloss/nl2sql/layout"
	"sqlgloss/nl2sql/link"
	"sqlgloss/nl2sql/question"
)

// A lean is a word of the question that points up (1) or down (-1).
type lean struct {
	way      int
	aboutAge bool
	token    int
}

// A slope is a part of a query that points up or down: a comparison, an order or an extreme.
type slope struct {
	way     int
	subject *grammar.Expr
}

func (b *beam) leans() []lean {
	l := b.links
	var leans, weak []lean
	for i, token := range l.Tokens {
		way := l.Lean(i)
		if way == 0 || l.Strongest(i) == link.IsName {
			continue
		}
		if i > 0 && (l.Tokens[i-1].Word == "at" && (token.Word == "least" || token.Word == "most") || l.Negates(i-1)) {
			way = -way
		}
		if token.Word == "top" || i > 0 && l.Lean(i-1) != 0 { // "top 5 cheapest", "least recent"
			weak = append(weak, lean{way: way, token: i})
		} else {
			leans = append(leans, lean{way, l.IsAboutAge(i), i})
		}
	}
	if leans == nil {
		return weak
	}
	return leans
}

var ways = map[grammar.Symbol]int{
	grammar.Greater: 1, grammar.GreaterEqual: 1, grammar.Max: 1,
	grammar.Less: -1, grammar.LessEqual: -1, grammar.Min: -1,
}

func slopesOf(q *grammar.Query) (slopes []slope) {
	addSorts := func(q *grammar.Query) {
		for ; q != nil; q = q.Next {
			for _, sort := range q.Order {
				way := -1
				if sort.Descending {
					way = 1
				}
				slopes = append(slopes, slope{way, sort.By})
			}
		}
	}
	addSorts(q)
	q.WalkAll(func(e *grammar.Expr) {
		addSorts(e.Query)
		if way, ok := ways[e.Op]; ok {
			slopes = append(slopes, slope{way, e.Args[0]})
		}
	})
	return slopes
}

// agrees allows for the oldest having the lowest date.
func (b *beam) agrees(word lean, part slope) bool {
	isDate := part.subject.Op == grammar.Column && b.links.Index.IsTimely(part.subject.Ref)
	return word.way == part.way != (word.aboutAge && isDate)
}

// opposed returns the slopes that go against every lean, and counts the leans that no slope follows.
func (b *beam) opposed(q *grammar.Query) (opposed []slope, missed int) {
	leans, slopes := b.leans(), slopesOf(q)
	for _, word := range leans {
		if !slices.ContainsFunc(slopes, func(part slope) bool { return b.agrees(word, part) }) {
			missed++
		}
	}
	for _, part := range slopes {
		if missed > 0 && !slices.ContainsFunc(leans, func(word lean) bool { return b.agrees(word, part) }) {
			opposed = append(opposed, part)
		}
	}
	return opposed, missed
}

// unmetLeans returns the words that point up or down, if nothing in the query does.
func (b *beam) unmetLeans(q *grammar.Query, u usage) (tokens []int) {
	if slopesOf(q) != nil || uses(q, grammar.Between, grammar.Subtract, grammar.Some) {
		return nil
	}
	for _, word := range b.leans() {
		isAtLeastOne := b.wordAt(word.token-1) == "at" || b.wordAt(word.token-1) == "or"
		isSpeech := b.wordAt(word.token+1) != "than" && !strings.HasSuffix(b.wordAt(word.token), "st")
		if !u.inValue[word.token] && u.strength(b.links, word.token) < link.InName && !isAtLeastOne && !isSpeech {
			tokens = append(tokens, word.token)
		}
	}
	return tokens
}

// unmetNegations returns the words that negate, if the query has fewer negations.
func (b *beam) unmetNegations(q *grammar.Query, u usage) []int {
	said := b.negations(u)
	_, all := exclusions(q)
	if len(said) <= all-len(b.negatedOfChildren(q)) {
		return nil
	}
	return said
}

// negations returns the words that negate something, outside the query's values.
func (b *beam) negations(u usage) (tokens []int) {
	l := b.links
	for i, token := range l.Tokens {
		next := l.Tokens[min(i+1, len(l.Tokens)-1)]
		isBound := i+1 < len(l.Tokens) && l.Lean(i+1) != 0 // "no more than"
		isWording := token.Word == "no" && next.Word == "of" || strings.HasPrefix(next.Word, "dup") ||
			strings.HasPrefix(next.Word, "repe")
		negates := l.Negates(i) || b.skips(i) || token.Word == "other" && next.Word == "than"
		if negates && !u.inValue[i] && !isBound && !isWording {
			tokens = append(tokens, i)
		}
	}
	return tokens
}

// exclusions counts the parts of a query that leave rows out for what they have, and all parts that deny.
func exclusions(q *grammar.Query) (strong, all int) {
	if q.SetOp == grammar.Except {
		strong++
	}
	q.WalkAll(func(e *grammar.Expr) {
		switch {
		case e.Op == grammar.None, e.Negated && e.Op != grammar.IsNull:
			strong++
		case e.Op == grammar.NotEqual, e.Op == grammar.IsFalse, e.Op == grammar.IsNull && !e.Negated, e.Op == grammar.Equal &&
			e.Args[1].Op == grammar.Zero:
			all++
		}
	})
	return strong, strong + all
}

// negatedOfChildren finds the tests that turn "has not bought a kettle" into "has bought
// something else": an inequality on rows of which the query's subject has many.
func (b *beam) negatedOfChildren(q *grammar.Query) (tests []*grammar.Expr) {
	x, shown := b.links.Index, (&grammar.Query{Select: q.Select, Group: q.Group}).Reads()
	isException := func(t question.Token) bool {
		return slices.Contains([]string{"other", "but", "except", "excluding", "outside", "non"}, t.Word)
	}
	if shown == nil || slices.ContainsFunc(b.links.Tokens, isException) {
		return nil
	}
	descends := func(step layout.Step) bool {
		return step.Edge >= 0 && x.Edges[step.Edge].Child == step.Table && !x.Edges[step.Edge].OneToOne
	}
	q.Where.Walk(func(e *grammar.Expr) {
		if e.Op != grammar.NotEqual || e.Args[0].Op != grammar.Column || e.Args[0].Via != nil {
			return
		}
		t := e.Args[0].Ref.Table
		if !slices.Contains(shown, t) && slices.ContainsFunc(x.Connect([]int{shown[0], t}, nil), descends) {
			tests = append(tests, e)
		}
	})
	return tests
}

// mayExclude reports whether the question has any word that could leave rows out.
func (b *beam) mayExclude() bool {
	for i, token := range b.links.Tokens {
		if b.links.Negates(i) || b.skips(i) ||
			token.Number == "0" || token.Kind == question.Word && strings.HasPrefix(token.Word, "un") ||
			slices.Contains([]string{"only", "but", "other", "yet", "inactive", "empty", "null", "blank"}, token.Word) {
			return true
		}
	}
	return false
}

func (b *beam) coverPolarity(c *coverage, q *grammar.Query, u usage) {
	features := c.features
	opposed, missed := b.opposed(q)
	strong, all := exclusions(q)
	all -= len(b.negatedOfChildren(q))
	features["opposed directions"], features["missed directions"] = float64(len(opposed)), float64(missed)
	features["missed negations"] = float64(max(0, len(b.negations(u))-all))
	features["unprompted exclusions"] = float64(strong) * count(!b.mayExclude())
}

// exceptionWords set a value apart without negating it.
var exceptionWords = set("other but besides apart aside different differ differs else rather instead drop away only")

// unpromptedInequalities returns the tests that shun a value, in a question with no word that could ask for it.
func (b *beam) unpromptedInequalities(q *grammar.Query, u usage) []*grammar.Expr {
	isException := func(t question.Token) bool { return exceptionWords[t.Word] || strings.HasPrefix(t.Word, "un") }
	if b.negations(u) != nil || slices.ContainsFunc(b.links.Tokens, isException) {
		return nil
	}
	return find(q, func(e *grammar.Expr) bool {
		return e.Op == grammar.NotEqual && !e.Negated && e.Args[1].Op == grammar.Value
	})
}
