package followup

import (
	"regexp"
	"slices"
	"strings"

	"sqlgloss/nl2sql/grammar"
	"sqlgloss/nl2sql/link"
	"sqlgloss/nl2sql/question"
	"sqlgloss/nl2sql/schema"
)

// context is the last reading, linked to the schema as it is now.
type context struct {
	*link.Links
	query *grammar.Query
}

func newContext(x *link.Index, last Reading) *context {
	q := last.Query.Clone()
	// The number of distinct customer ids of orders tells of customers.
	if count := q.Select[0]; len(q.Select) == 1 && q.Group == nil && count.Op == grammar.Count && count.Distinct {
		key := count.Args[0]
		if edge, isKey := x.EdgeOf(key.Ref); key.Op == grammar.Column && key.Via == nil && isKey && !x.IsAmbiguous(edge) {
			count.Args[0] = &grammar.Expr{Op: grammar.Table, Ref: schema.Ref{Table: x.Edges[edge].Parent}}
			count.Distinct = false
			q.Tables = append(q.Tables, key.Ref.Table)
		}
	}
	return &context{Links: x.Link(last.Words), query: q}
}

// probe is a reading of an Edit's probe. Its values point into the joined words, and its links do not.
type probe struct {
	*link.Links
	query  *grammar.Query
	offset int
}

func newProbe(x *link.Index, r Reading, offset int) *probe {
	p := &probe{Links: x.Link(r.Words), query: r.Query.Clone(), offset: offset}
	p.query.WalkAll(func(value *grammar.Expr) {
		if value.Op == grammar.Value {
			value.Span = p.shift(value.Span)
		}
	})
	return p
}

func (p *probe) shift(s question.Span) question.Span {
	return question.Span{First: s.First + p.offset, Last: s.Last + p.offset}
}

func (p *probe) value(s question.Span) *grammar.Expr {
	return &grammar.Expr{Op: grammar.Value, Span: p.shift(s)}
}

func tablesOf(list ...*grammar.Expr) []int { return (&grammar.Query{Select: list}).Reads() }

func holds(e *grammar.Expr, test func(*grammar.Expr) bool) (found bool) {
	e.Walk(func(part *grammar.Expr) { found = found || test(part) })
	return found
}

func isFigure(e *grammar.Expr) bool {
	return holds(e, func(part *grammar.Expr) bool { return part.Op.IsAggregate() })
}

func isPlain(e *grammar.Expr) bool { return !isFigure(e) }

func figuresOf(q *grammar.Query) []*grammar.Expr {
	return slices.DeleteFunc(slices.Clone(q.Select), isPlain)
}
func plainOf(q *grammar.Query) []*grammar.Expr {
	return slices.DeleteFunc(slices.Clone(q.Select), isFigure)
}

// facts is the table whose rows are listed, counted or added up. It is -1 if the query names none.
func (c *context) facts() int {
	return slices.Concat(tablesOf(figuresOf(c.query)...), tablesOf(c.query.Select...), c.query.Reads(), []int{-1})[0]
}

// rows is the table of which each row of the answer tells.
func (c *context) rows() int { return append(tablesOf(plainOf(c.query)...), c.facts())[0] }

// noun names a table's rows for a probe, in words that link to that table and are no value.
func (c *context) noun(table int) string {
	called := c.InAskersWords(c.Index.Tables[table].Called())
	plain := strings.TrimSpace(digits.ReplaceAllString(called, ""))
	best, bestLink := schema.Plural(called), link.Unlinked
	for _, name := range []string{plain, c.askersName(table), link.Unjoined(plain)} {
		name = schema.Plural(name)
		if strength := read(c.Index, name).weakestLink(wholeTable(table)); strength > bestLink {
			best, bestLink = name, strength
		}
		if bestLink == link.IsName {
			break
		}
	}
	return best
}

var digits = regexp.MustCompile(` ?\b\d+\b`)

// askersName returns the first run of words by which the earlier turns named a table, or nothing.
func (c *context) askersName(table int) string {
	var name []string
	for i, token := range c.Tokens {
		if c.Strength(i, wholeTable(table)) >= link.InName && token.Kind == question.Word {
			name = append(name, token.Word)
		} else if name != nil {
			break
		}
	}
	return strings.Join(name, " ")
}

// namesGroup reports whether a token names what the last query has a row for each of.
func (c *context) namesGroup(s *sentence, token int) bool {
	return slices.ContainsFunc(c.query.Group, func(key *grammar.Expr) bool {
		isOfRows := key.Op == grammar.Column && c.Index.IsLabel(key.Ref)
		return namesExpr(s.Links, token, key) || isOfRows && s.names(token, key.Ref.Table)
	})
}

// reads reports whether a token of a fragment names a table of the last query.
func (c *context) reads(f *fragment, token int) bool {
	return slices.ContainsFunc(c.query.Reads(), func(t int) bool { return f.names(token, t) })
}

// mentions reports whether some word of a sentence was in the last question, or names what its query reads.
func (c *context) mentions(s *sentence) bool {
	for i, token := range s.Tokens {
		isRead := slices.ContainsFunc(s.Linked(i, link.Similar), func(r schema.Ref) bool {
			return slices.Contains(c.query.Reads(), r.Table)
		})
		if isRead || c.Mentions(token.Word) && (!s.IsPhrasing(i) || measureWords.MatchString(token.Word)) {
			return true
		}
	}
	return false
}

// them is the name for the answer's rows. Those of a list of distinct values, or of groups, are such values.
func (c *context) them(f *fragment) string {
	if table, found := c.singledOut(); found && f.pointsAtOne(c) {
		return c.noun(table)
	}
	shown := plainOf(c.query)
	if len(shown) == 1 && shown[0].Op == grammar.Column {
		// An id stands for its row.
		edge, isKey := c.Index.EdgeOf(shown[0].Ref)
		if isKey && !c.Index.IsAmbiguous(edge) {
			return c.noun(c.Index.Edges[edge].Parent)
		}
		if slices.Equal(c.Index.Identity(shown[0].Ref.Table), []int{shown[0].Ref.Column}) {
			return c.noun(shown[0].Ref.Table)
		}
	}
	isOfValues := c.query.Distinct || c.query.Group != nil || eachWords.MatchString(f.text)
	if len(shown) == 1 && shown[0].Op == grammar.Column && isOfValues && !c.Index.IsLabel(shown[0].Ref) {
		return schema.Plural(c.InAskersWords(c.Index.Column(shown[0].Ref).Called()))
	}
	return c.noun(c.rows())
}

// singledOut returns the table of which the last query names one row, as "orders of Ann Lee" does of the customers.
func (c *context) singledOut() (int, bool) {
	for _, test := range c.query.Where.Conjuncts() {
		if test.Op != grammar.Equal || test.Negated || test.Args[0].Op != grammar.Column || c.query.Limit != nil {
			continue
		}
		if column := test.Args[0].Ref; c.Index.IsLabel(column) {
			return column.Table, true
		}
	}
	return 0, false
}

func (c *context) isQuantity(e *grammar.Expr) bool {
	return e.Op == grammar.Column && c.Index.IsQuantity(e.Ref)
}
