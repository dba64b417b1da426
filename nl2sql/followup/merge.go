package followup

import (
	"regexp"
	"slices"

	"sqlgloss/nl2sql/grammar"
	"sqlgloss/nl2sql/link"
	"sqlgloss/nl2sql/schema"
)

// merge changes q, the last query, in each clause of which the probe speaks.
func (c *context) merge(q *grammar.Query, p *probe, f *fragment) bool {
	next := p.query
	if next.Next != nil {
		return false
	}
	c.useOwnDate(p)
	asked := c.askedOf(p, f)
	if asked == nil && !isFiltered(next) && next.Order == nil || !c.startFrom(q, p, f, asked) {
		return false
	}
	switch {
	case asked == nil:
		c.keepColumns(q, next, f)
	case f.adds(next):
		c.addColumns(q, next, asked)
	case !c.replaceColumns(q, next, f):
		return false
	}
	q.Distinct = q.Distinct || next.Distinct && distinctWords.MatchString(f.text)
	c.narrow(q, next, f.manner)
	if next.Order != nil && (next.Limit != nil || next.Group == nil || q.Order == nil) {
		q.Order = next.Order
	}
	// "The tallest", after "the 5 longest", are 5 too.
	keepsLimit := q.Limit != nil && f.isSuperlative() && f.number() < 0 && (f.manner == swapping || f.isOpened)
	if next.Limit != nil && !keepsLimit {
		q.Limit, q.Nth, q.Each = next.Limit, next.Nth, next.Each
	}
	c.orderByOwnFigure(q)
	if next.Having != nil && f.manner == swapping {
		q.Having = nil
	}
	q.Having = conjoin(q.Having, next.Having, f.manner)
	return f.isShownBy(q)
}

func picksRows(q *grammar.Query) bool  { return q.Limit != nil || q.Having != nil }
func isFiltered(q *grammar.Query) bool { return q.Where != nil || q.Tables != nil || picksRows(q) }

// adds reports whether the columns of a fragment's probe go beside those that are shown.
func (f *fragment) adds(next *grammar.Query) bool {
	return f.manner == adding || f.wordAt(0) == "with" && !isFiltered(next)
}

// askedOf returns what a fragment asks to be shown, or nil if it only says which rows.
func (c *context) askedOf(p *probe, f *fragment) []*grammar.Expr {
	next := p.query
	if someOnes.MatchString(f.text) || anyOf.MatchString(f.text) || f.isSuperlative() {
		return nil
	}
	if totalWords.MatchString(f.text) && len(next.Select) == 1 && c.isQuantity(next.Select[0]) && next.Group == nil {
		next.Select[0] = &grammar.Expr{Op: grammar.Sum, Args: []*grammar.Expr{next.Select[0]}}
	}
	asked := p.asked(f)
	if asked == nil && next.Where == nil && !picksRows(next) && next.Order == nil && c.asksForShown(next, f) {
		asked = next.Select // it says nothing else
	}
	_, points := f.pointer(c)
	saysWhich := f.manner == narrowing && (isFiltered(next) || points)
	if saysWhich && len(figuresOf(c.query)) > 0 && !slices.ContainsFunc(asked, isPlain) {
		return nil // "count only the late ones"
	}
	return asked
}

// startFrom leaves in q the rows that a fragment speaks of, and reports whether that is plain.
func (c *context) startFrom(q *grammar.Query, p *probe, f *fragment, asked []*grammar.Expr) bool {
	next := p.query
	_, points := f.pointer(c)
	// "What about those in Lyon" leaves "those in Porto", whichever columns the two test.
	subject, namesTable := f.subject()
	isRestated := points || namesTable && c.reads(f, subject.Last) && !conditional.MatchString(f.text)
	if f.manner == swapping && isRestated && next.Where != nil && len(q.Where.Conjuncts()) <= 1 {
		q.Where = nil
		q.Tables = nil
	}
	isDisplaced := func(old *grammar.Expr) bool { return f.manner != adding && c.leavesNothing(old, p) }
	clashes := slices.ContainsFunc(q.Where.Conjuncts(), isDisplaced) || contradicts(q.Where, next.Where)
	if clashes && f.manner == unsaid && alsoWords.MatchString(f.text) {
		return false // "which of these towns also have…" speaks of two rows
	}
	q.Where = without(q.Where, isDisplaced)
	if f.manner == unsaid && !f.isOpened && points && asked == nil && contradicts(q.Where, next.Where) {
		return false
	}
	if c.asksForPeers(f) {
		shown := q.Select[0]
		inner := &grammar.Expr{Op: grammar.Subquery, Query: c.query.Clone()}
		*q = grammar.Query{Select: q.Select, Where: &grammar.Expr{Op: grammar.In, Args: []*grammar.Expr{shown, inner}}}
		return true
	}
	asksFigure := slices.ContainsFunc(asked, isFigure)
	if points && asked != nil && !asksFigure {
		pickHolder(q)
	}
	// "Which of them are late" comes after the limit, and "only Germany" before it.
	speaksOfPicked := (points || f.isAmong) && !picksRows(next)
	narrowsPicked := q.Limit != nil && next.Where != nil && f.manner != swapping && speaksOfPicked
	listsChildren := q.Limit != nil && !f.adds(next) && !picksRows(next) &&
		slices.ContainsFunc(tablesOf(asked...), func(t int) bool { return t != c.facts() && c.belongsTo(t, c.rows()) })
	sumsPicked := asksFigure && (q.Limit != nil || q.Having != nil && next.Group == nil && f.manner == unsaid)
	if !narrowsPicked && !listsChildren && !sumsPicked {
		return true
	}
	return (points || f.isAmong) && f.manner == unsaid && (!narrowsPicked || q.Group == nil) && c.pin(q)
}

// asksForPeers reports "all the staff in those towns", after a question for the towns of some of the staff.
func (c *context) asksForPeers(f *fragment) bool {
	pointer, points := f.pointer(c)
	shown := c.query.Select[0]
	if !points || pointer.First == pointer.Last || len(c.query.Select) > 1 || shown.Op != grammar.Column ||
		c.query.Where == nil || c.Index.IsUnique(shown.Ref) || c.Index.IsLabel(shown.Ref) {
		return false
	}
	namesRows := slices.ContainsFunc(indexes(f.Tokens[:pointer.First]), func(i int) bool {
		return f.names(i, shown.Ref.Table)
	})
	return namesRows && isNamed(f.Links, pointer.Last, shown.Ref) && !f.names(pointer.Last, shown.Ref.Table)
}

// isShownBy reports whether a query shows the rows that a fragment opens by asking for, as in "which towns…".
func (f *fragment) isShownBy(q *grammar.Query) bool {
	if f.wordAt(0) != "which" && f.wordAt(0) != "what" || len(f.Tokens) < 2 || !f.isTable(1) {
		return true
	}
	return namesPartOf(f.Links, 1, &grammar.Query{Select: slices.Concat(q.Select, q.Group)})
}

var (
	distinctWords = words(`distinct|different|unique`)
	alsoWords     = words(`also|both`)
	totalWords    = words(`altogether|all together|in total|combined`)
	// ofOther opens a question about something that the rows have: "in which town is each", "who wrote it".
	ofOther = regexp.MustCompile(`(?i)^(?:\w+ )?(?:which|what|who|where|when)\b`)
)

// asksForShown reports whether a probe that tests nothing shows what was asked for, and is no mere join.
func (c *context) asksForShown(next *grammar.Query, f *fragment) bool {
	shown := tablesOf(next.Select...)
	_, points := f.pointer(c)
	isNamedFirst := points && showFirst.MatchString(f.text) && len(shown) > 0 && f.mentions(wholeTable(shown[0])) > 0
	if !slices.Contains(shown, c.rows()) && (ofOther.MatchString(f.text) || isNamedFirst) {
		return true
	}
	return next.Select[0].Op != grammar.Table && (next.Tables == nil || f.manner == adding)
}

// asked returns what the probe's words ask to be shown. The network shows something for any question.
func (p *probe) asked(f *fragment) (asked []*grammar.Expr) {
	tested := &grammar.Query{Where: p.query.Where, Having: p.query.Having, Order: p.query.Order}
	for _, e := range p.query.Select {
		uses := 0
		tested.WalkAll(func(other *grammar.Expr) {
			if grammar.Same(e, other) {
				uses = 1
			}
		})
		switch {
		case isFigure(e):
			if uses == 0 && (measureWords.MatchString(p.Text) || p.query.Having == nil && p.query.Order == nil) {
				asked = append(asked, e)
			}
		case e.Op == grammar.Table:
			if f.mentions(wholeTable(e.Ref.Table)) > 0 && p.query.Where == nil && p.query.Group == nil && p.query.Order == nil {
				asked = append(asked, e)
			}
		case e.Op != grammar.Column || f.mentions(e.Ref) > uses:
			asked = append(asked, e)
		}
	}
	return asked
}

func wholeTable(table int) schema.Ref { return schema.Ref{Table: table, Column: -1} }

// mentions counts the runs of words that name a table or a column. A table's name does not name its columns.
func (f *fragment) mentions(r schema.Ref) (runs int) {
	wasIn := false
	for i := range f.Tokens {
		strength := f.Strength(i, r)
		isIn := strength >= link.Similar && strength != link.IsValue &&
			(r.Column < 0 || strength == link.IsName || !f.names(i, r.Table))
		if isIn && !wasIn {
			runs++
		}
		wasIn = isIn
	}
	return runs
}

// pickHolder turns a query for the highest or the lowest value into one for the row that has it.
func pickHolder(q *grammar.Query) *grammar.Query {
	extreme := q.Select[0]
	if len(q.Select) == 1 && q.Group == nil && (extreme.Op == grammar.Max || extreme.Op == grammar.Min) {
		q.Select = extreme.Args
		q.Order = []grammar.Sort{{By: extreme.Args[0], Descending: extreme.Op == grammar.Max}}
		q.Limit = &grammar.Expr{Op: grammar.One}
	}
	return q
}

var asksForRows = regexp.MustCompile(`(?i)^(?:` + show + `|which|who) `)

// keepColumns leaves what the last query shows, and takes the groups by which the probe picks rows.
func (c *context) keepColumns(q, next *grammar.Query, f *fragment) {
	isCount := q.Group == nil && len(plainOf(q)) == 0
	switch {
	case isCount && (next.Limit != nil || next.Having != nil || asksForRows.MatchString(f.text)):
		q.Select = next.Select
		q.Group = next.Group
	case q.Group == nil:
		q.Group = next.Group
		q.Distinct = q.Distinct && next.Group == nil
	}
}

func (c *context) addColumns(q, next *grammar.Query, asked []*grammar.Expr) {
	if q.Group == nil && slices.ContainsFunc(asked, isFigure) {
		q.Group = next.Group
		if q.Group == nil && len(plainOf(q)) > 0 {
			q.Group = []*grammar.Expr{{Op: grammar.Table, Ref: schema.Ref{Table: c.rows()}}}
		}
	}
	if q.Group == nil && len(plainOf(q)) == 0 && !slices.ContainsFunc(asked, isFigure) {
		q.Group = asked
	}
	q.Select = union(q.Select, asked...)
}

// replaceColumns shows what the probe does, of the rows that the last query picked.
func (c *context) replaceColumns(q, next *grammar.Query, f *fragment) bool {
	picksGroups := q.Group != nil && (q.Having != nil || q.Limit != nil)
	isTotal := next.Group == nil && len(figuresOf(next)) > 0
	switch {
	case isTotal && q.Group != nil && (f.manner == swapping || eachWords.MatchString(f.text)):
		q.Select = append(plainOf(q), figuresOf(next)...)
		return true
	case isTotal && picksGroups:
		return false
	case isTotal || next.Group != nil:
		q.Order = nil
		q.Group = next.Group
	case !picksGroups && next.Limit == nil:
		q.Order = slices.DeleteFunc(q.Order, func(s grammar.Sort) bool { return isFigure(s.By) })
		q.Group = nil
	}
	before := q.Select
	q.Select = union(c.identifying(q, next, f), next.Select...)
	q.Distinct = next.Distinct || q.Distinct && slices.EqualFunc(before, q.Select, grammar.Same)
	_, points := f.pointer(c)
	if (points || f.manner == unsaid) && !q.KeepEmpty {
		keepJoins(q, before)
	}
	q.KeepEmpty = next.KeepEmpty
	return true
}

// keepJoins has a query go on reading the tables of what it no longer shows, which say which rows there are.
func keepJoins(q *grammar.Query, shown []*grammar.Expr) {
	for _, table := range tablesOf(shown...) {
		if !slices.Contains(q.Reads(), table) {
			q.Tables = append(q.Tables, table)
		}
	}
}

// identifying returns the columns of the last query that still say which row is which.
func (c *context) identifying(q, next *grammar.Query, f *fragment) []*grammar.Expr {
	_, points := f.pointer(c)
	shown := plainOf(c.query)
	isTotal := q.Group == nil && len(figuresOf(next)) > 0
	if !points || f.manner == narrowing || isTotal || next.Distinct {
		return nil
	}
	return slices.DeleteFunc(shown, func(e *grammar.Expr) bool {
		isGrouped := slices.ContainsFunc(q.Group, func(g *grammar.Expr) bool {
			return grammar.Same(g, e) || g.Op == grammar.Table && g.Ref.Table == e.Ref.Table
		})
		isLabel := e.Op == grammar.Column && c.Index.IsLabel(e.Ref)
		return e.Op != grammar.Column || q.Group != nil && !isGrouped || q.Group == nil && !isLabel
	})
}

var eachWords = words(`each|every|per`)

// orderByOwnFigure reads "which has the most" as the figure that the groups show.
func (c *context) orderByOwnFigure(q *grammar.Query) {
	own := figuresOf(c.query)
	if c.query.Group == nil || len(own) != 1 || len(q.Order) != 1 {
		return
	}
	by := q.Order[0].By
	isOwn := by.Op == grammar.Count && slices.Equal(tablesOf(by), tablesOf(c.query.Group...)) ||
		len(own[0].Args) == 1 && grammar.Same(by, own[0].Args[0])
	if isOwn {
		q.Order[0].By = own[0]
	}
}
