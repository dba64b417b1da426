package followup

import (
	"slices"
	"strings"

	"sqlgloss/nl2sql/grammar"
	"sqlgloss/nl2sql/schema"
)

// The edits here change what is shown, and need no network.

// planColumn reads "weight rather than price".
func planColumn(c *context, f *fragment) *Edit {
	if f.old == "" {
		return nil
	}
	old, added := read(c.Index, f.old).onlyColumns(), f.onlyColumns()
	var used []schema.Ref
	c.query.WalkAll(func(e *grammar.Expr) {
		if e.Op == grammar.Column && slices.Contains(old, e.Ref) && !slices.Contains(used, e.Ref) {
			used = append(used, e.Ref)
		}
	})
	if len(used) != 1 {
		return nil
	}
	added = slices.DeleteFunc(added, func(r schema.Ref) bool {
		return r.Table != used[0].Table || c.Index.Column(r).Class != c.Index.Column(used[0]).Class
	})
	if len(added) != 1 {
		return nil
	}
	return byRule(otherFigure, f.sentence, func(q *grammar.Query, _ *probe) bool {
		q.WalkAll(func(e *grammar.Expr) {
			if e.Op == grammar.Column && e.Ref == used[0] {
				e.Ref = added[0]
			}
		})
		return true
	})
}

// planTable reads "what about suppliers", where those have each column that the last query reads of its one table.
func planTable(c *context, f *fragment) *Edit {
	subject, namesTable := f.subject()
	reads := c.query.Reads()
	if f.manner != swapping || !namesTable || len(reads) != 1 || c.reads(f, subject.Last) ||
		!f.saysOnly(at(subject.Last), littleWords, func(int) bool { return false }) {
		return nil
	}
	table := 0
	for !f.names(subject.Last, table) {
		table++
	}
	q := c.query.Clone()
	isAlike := true
	q.WalkAll(func(e *grammar.Expr) {
		switch {
		case e.Query != nil, e.Via != nil:
			isAlike = false
		case e.Op == grammar.Table:
			e.Ref.Table = table
		case e.Op == grammar.Column:
			name := c.Index.Column(e.Ref).Called()
			column := slices.IndexFunc(c.Index.Tables[table].Columns, func(other schema.Column) bool {
				return other.Called() == name
			})
			isAlike = isAlike && column >= 0
			e.Ref = schema.Ref{Table: table, Column: column}
		}
	})
	if !isAlike || q.Tables != nil || q.Keys != nil {
		return nil
	}
	return byRule(otherFigure, f.sentence, func(last *grammar.Query, _ *probe) bool {
		*last = *q.Clone()
		return true
	})
}

var (
	asShare = whole(`(?:(?:(?:what is|what['’]s|` + show + `) ` + results + ` )?(?:as|in) )?(?:an? )?` +
		`(?:percent(?:ages?)?|%|shares?|proportions?)(?: of (?:the )?(?:total|whole|all(?: of them)?|them all))?`)
	cumulative = whole(`(?:as an? |make (?:it|that) )?(?:cumulative(?:ly)?|running total)`)
)

// planSeries reads "as a percentage" and "cumulative", where each group has one count or total.
func planSeries(_ *context, f *fragment) *Edit {
	isShare := asShare.MatchString(f.text)
	if !isShare && !cumulative.MatchString(f.text) {
		return nil
	}
	return byRule(otherFigure, f.sentence, func(q *grammar.Query, _ *probe) bool {
		figures := figuresOf(q)
		if len(q.Group) != 1 || picksRows(q) || len(figures) != 1 {
			return false
		}
		derived := &grammar.Expr{Op: grammar.Running, Args: figures}
		if isShare {
			derived.Op = grammar.OfTotal
		}
		q.Select = append(q.Select, derived)
		addsUp := figures[0].Op == grammar.Sum || figures[0].Op == grammar.Count && !figures[0].Distinct
		return addsUp && (isShare || q.Group[0].Op.IsDatePart())
	})
}

var rounding = whole(`round(?:ed)?(?: ` + results + `)?(?: off)? to \w+ (?:decimals?|decimal places?|places?|dp)`)

// planRounding reads "round to 1 decimal".
func planRounding(_ *context, f *fragment) *Edit {
	if !rounding.MatchString(f.text) || f.number() < 0 {
		return nil
	}
	return byRule(otherFigure, f.sentence, func(q *grammar.Query, p *probe) bool {
		for i, e := range q.Select {
			if e.Op == grammar.Round {
				e = e.Args[0]
			}
			if isFigure(e) && e.Op != grammar.Count {
				q.Select[i] = &grammar.Expr{Op: grammar.Round, Args: []*grammar.Expr{e, p.value(at(f.number()))}}
			}
		}
		return slices.ContainsFunc(q.Select, func(e *grammar.Expr) bool { return e.Op == grammar.Round })
	})
}

// planFewerColumns reads "just the name", where that is among what is shown.
func planFewerColumns(c *context, f *fragment) *Edit {
	if f.manner != narrowing || f.hasValue() {
		return nil
	}
	var kept []int
	isShown := func(token int) bool {
		var named []int
		for i, e := range c.query.Select {
			if isPlain(e) && namesExpr(f.Links, token, e) {
				named = append(named, i)
			}
		}
		kept = append(kept, named...)
		return len(named) == 1
	}
	if !f.saysOnly(noSpan, []string{"the", "and", "show", "me"}, isShown) || kept == nil {
		return nil
	}
	return byRule(otherFigure, f.sentence, func(q *grammar.Query, _ *probe) bool {
		all := q.Select
		q.Select = nil
		for _, i := range kept {
			q.Select = union(q.Select, all[i])
		}
		keepJoins(q, all)
		return true
	})
}

var figureWords = map[string]grammar.Symbol{
	"average": grammar.Avg, "avg": grammar.Avg, "mean": grammar.Avg, "median": grammar.Median,
	"total": grammar.Sum, "sum": grammar.Sum, "maximum": grammar.Max, "max": grammar.Max,
	"minimum": grammar.Min, "min": grammar.Min, "many": grammar.Count, "count": grammar.Count,
	"add": grammar.Sum, "altogether": grammar.Sum,
}

var besideFigures = strings.Fields("what is are was the and of them those these that their its it show me give find " +
	"list tell how there in all among , ' s 's value values number amount one ones do does we have whats up to on")

// figures returns the aggregates that a fragment asks for, if it says nothing else.
func (f *fragment) figures() (ops []grammar.Symbol) {
	for _, token := range f.Tokens {
		if op, isFigure := figureWords[token.Word]; isFigure {
			ops = append(slices.DeleteFunc(ops, func(other grammar.Symbol) bool { return other == op }), op)
		} else if !slices.Contains(besideFigures, token.Word) {
			return nil
		}
	}
	if slices.Contains(ops, grammar.Count) { // "how many in total"
		return []grammar.Symbol{grammar.Count}
	}
	return ops
}

// planFigure reads "how many", "and the average" and "the minimum too".
func planFigure(c *context, f *fragment) *Edit {
	ops := f.figures()
	if ops == nil || f.manner == excluding {
		return nil
	}
	return byRule(otherFigure, f.sentence, func(q *grammar.Query, _ *probe) bool {
		var figures []*grammar.Expr
		for _, op := range ops {
			figures = append(figures, c.figure(q, op))
		}
		keepsGroups := f.manner == adding || f.manner == swapping
		if q.Having != nil && !keepsGroups && ops[0] == grammar.Count && c.pin(q) {
			q.Select = []*grammar.Expr{{Op: grammar.Count, Distinct: true, Args: c.picked().Args[:1]}}
			return true
		}
		if q.Limit != nil && q.Group == nil && !keepsGroups && !c.pin(q) {
			return false
		}
		switch {
		case slices.Contains(figures, nil), q.Limit != nil, q.Group != nil && !keepsGroups:
			return false // it would be a figure of the answer's rows, and not of the table's
		case f.manner == adding && (q.Group != nil || len(plainOf(q)) == 0):
			q.Select = append(q.Select, figures...)
		case q.Group != nil:
			q.Select = append(plainOf(q), figures...)
		default:
			shown := q.Select
			*q = grammar.Query{Select: figures, Where: q.Where, Tables: q.Tables, Keys: q.Keys}
			keepJoins(q, shown)
		}
		return true
	})
}

var (
	listing = whole(`which(?: ones?)?|who|(?:what|which|who) (?:are|were) (?:they|` + them + `)|` +
		`(?:name|` + show + `) (?:all of )?` + them + `(?: all)?`)
	once = whole(`(?:` + show + ` )?(?:the )?(?:(?:distinct|unique|different)(?: ones| results| values)?` +
		`(?: (?:among|of) ` + them + `)?|(?:without|no) (?:duplicates|repeats|repetition)|each (?:only )?once|once each)`)
)

// planListing reads "which are they" after a count, and "without duplicates".
func planListing(_ *context, f *fragment) *Edit {
	isOnce := once.MatchString(f.text)
	if !isOnce && !listing.MatchString(f.text) {
		return nil
	}
	return byRule(otherFigure, f.sentence, func(q *grammar.Query, _ *probe) bool {
		count := q.Select[0]
		switch {
		case count.Op != grammar.Count || len(q.Select) > 1 || q.Group != nil:
			q.Distinct = q.Distinct || isOnce
			return len(figuresOf(q)) == 0
		case isOnce:
			count.Distinct = true
		default:
			q.Select = count.Args
			q.Distinct = count.Distinct
		}
		return true
	})
}

// figure returns an aggregate of what a query lists or sums up, or nil if that is not plain.
func (c *context) figure(q *grammar.Query, op grammar.Symbol) *grammar.Expr {
	if op == grammar.Count {
		counted := &grammar.Expr{Op: grammar.Table, Ref: schema.Ref{Table: c.facts()}}
		isOfValues := q.Distinct && len(q.Select) == 1 && q.Select[0].Op == grammar.Column
		if isOfValues {
			counted = q.Select[0]
		}
		return &grammar.Expr{Op: op, Distinct: isOfValues, Args: []*grammar.Expr{counted}}
	}
	var amounts []*grammar.Expr
	for _, e := range q.Select {
		if e.Op.IsAggregate() && e.Op != grammar.Count && len(e.Args) == 1 {
			e = e.Args[0]
		} else if !c.isQuantity(e) {
			continue
		}
		amounts = union(amounts, e)
	}
	if len(amounts) != 1 {
		return nil
	}
	return &grammar.Expr{Op: op, Args: amounts}
}

// union appends those of more that the list lacks.
func union(list []*grammar.Expr, more ...*grammar.Expr) []*grammar.Expr {
	for _, e := range more {
		if !has(list, e) {
			list = append(list, e)
		}
	}
	return list
}

func has(list []*grammar.Expr, e *grammar.Expr) bool {
	return slices.ContainsFunc(list, func(other *grammar.Expr) bool { return grammar.Same(e, other) })
}
