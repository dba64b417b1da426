package followup

import (
	"regexp"
	"slices"
	"strings"

	"sqlgloss/nl2sql/grammar"
	"sqlgloss/nl2sql/link"
	"sqlgloss/nl2sql/schema"
)

// The edits here have the network read a short question.

var grouping = whole(`(?:(?:split|break ?down|break|divide|group|show|do|count)(?: (?:` + results +
	`|his|hers|theirs|(?:the|that) (?:number|count|total|figure)s?))?(?: down| up| out)? |` +
	`(?:` + show + ` )?` + results + ` |` +
	`(?:what are |` + show + ` )(?:these|those) (?:numbers|values|figures) )?` +
	`(?:(?:grouped |broken down |split )?(?:by|per|(?:for|in) (?:each|every)|in terms of(?: each| different)?) (.+)|` +
	`((?:month|year|quarter|week)ly|daily|annually|(?:day|week|month|quarter|year) by \w+)\b(.*))`)

var periodOf = strings.NewReplacer("daily", "day", "annually", "year", "ly", "")

// isGrouping reports "by month". "By month, the number of orders" is a whole question.
func (f *fragment) isGrouping() bool {
	groups := grouping.FindStringSubmatch(f.text)
	if groups == nil {
		return false
	}
	by, rest, _ := strings.Cut(strings.ReplaceAll(groups[1], ":", ","), ",")
	after := read(f.Index, rest+groups[3])
	asksMore := asking.MatchString(strings.TrimSpace(rest)) || after.hasName()
	isWhole := measureWords.MatchString(strings.TrimSuffix(by, " number")+rest+groups[3]) || askingWords.MatchString(by) ||
		asksMore && !remark.MatchString(rest)
	return !isWhole && !strings.HasPrefix(by, "of ")
}

var (
	remark      = regexp.MustCompile(`(?i)^ *(?:only|but|where|for those|including|excluding)\b`)
	onlySome    = words(`only|just`)
	askingWords = words(show + `|what|which|who`)
)

// planGrouping splits the last query's figures, or counts its rows, by something.
func planGrouping(c *context, f *fragment) *Edit {
	if !f.isGrouping() {
		return nil
	}
	groups := grouping.FindStringSubmatch(f.text)
	period, _, _ := strings.Cut(strings.ToLower(groups[2]), " ")
	text := "number of " + c.noun(c.facts()) + " by " + groups[1] + periodOf.Replace(period) + groups[3]
	return &Edit{Probe: text, kind: otherGroups, apply: func(q *grammar.Query, p *probe) bool {
		next := p.query
		if next.Group == nil || next.Next != nil || q.Limit != nil {
			return false
		}
		c.useOwnDate(p)
		figures := figuresOf(q)
		if len(figures) == 0 {
			figures = []*grammar.Expr{c.figure(q, grammar.Count)}
		}
		if next.Having != nil || next.Limit != nil {
			return false // they would test the probe's count, and not the figure that was asked for
		}
		var shown []*grammar.Expr
		if q.Group != nil && f.manner != swapping {
			shown = plainOf(q)
		} else {
			q.Group = nil
			q.Having = nil
		}
		q.Select = append(union(shown, plainOf(next)...), figures...)
		q.Group = union(q.Group, next.Group...)
		q.Order = slices.DeleteFunc(q.Order, func(s grammar.Sort) bool { return isPlain(s.By) })
		q.Distinct = false
		q.KeepEmpty = next.KeepEmpty && !onlySome.MatchString(f.text)
		c.narrow(q, next, f.manner)
		return true
	}}
}

// useOwnDate gives a probe that names no date the one that the last query has.
func (c *context) useOwnDate(p *probe) {
	isDate := func(e *grammar.Expr) bool { return e.Op == grammar.Column && c.Index.Column(e.Ref).Class.IsDate() }
	var own []*grammar.Expr
	for _, e := range slices.Concat(c.query.Group, c.query.Where.Conjuncts()) {
		if !isState(e) {
			e.Walk(func(part *grammar.Expr) {
				if isDate(part) {
					own = union(own, part)
				}
			})
		}
	}
	if len(own) != 1 {
		return
	}
	p.query.Walk(func(e *grammar.Expr) {
		for _, arg := range e.Args {
			if isDate(arg) && !isState(e) && !p.singlesOut(arg.Ref) {
				*arg = *own[0]
			}
		}
	})
}

func isState(test *grammar.Expr) bool {
	return test.Op == grammar.IsNull || test.Op == grammar.IsTrue || test.Op == grammar.IsFalse
}

// singlesOut reports whether a word of the probe is part of a column's name, and not of its table's.
func (p *probe) singlesOut(r schema.Ref) bool {
	for i := range p.Tokens {
		isTable := p.Strength(i, schema.Ref{Table: r.Table, Column: -1}) >= link.InName
		if p.Strength(i, r) >= link.Similar && !p.IsPhrasing(i) && !isTable {
			return true
		}
	}
	return false
}

var (
	hasMore    = words(`(?:with|ha(?:ve|s|d)) (?:(?:more|fewer|less) than|at (?:least|most)|over|under)`)
	verbFirst  = regexp.MustCompile(`(?i)^(?:are|is|was|were|have|has|had|do|does|did)(?:n['’]t)?\b`)
	whichFirst = regexp.MustCompile(`(?i)^(which|who|what|how many)(?: ones?| of)?( .*)?$`)
	showFirst  = regexp.MustCompile(`(?i)^(?:` + show + `|what (?:is|are))(?: ` + results + ` (?:for|of))? `)
)

// planQuestion reads any other fragment as a question about the last query's rows.
func planQuestion(c *context, f *fragment) *Edit {
	saysSomething := f.hasValue() || f.hasLean() || f.hasColumn() || measureWords.MatchString(f.text) ||
		ofOther.MatchString(f.text)
	if f.isOnlyWording() && !saysSomething || versus.MatchString(f.text) {
		return unfit(f) // the network would make something up
	}
	merge := c.merge
	if f.manner == excluding {
		merge = c.exclude
	}
	return &Edit{Probe: c.probeFor(f), apply: func(q *grammar.Query, p *probe) bool { return merge(q, p, f) }}
}

var (
	thanThat = regexp.MustCompile(`(?i)\b(than|above|below|over|under) (that|this|it|him|her)` +
		`(?: (?:value|number|amount|figure|average|mean|median|total|one))?$`)
)

// isComparedWith reports "more than that".
func (c *context) isComparedWith(f *fragment) bool {
	groups := thanThat.FindStringSubmatch(f.text)
	return groups != nil && (strings.HasPrefix(groups[2], "th") || groups[1] == "than" && !f.hasValue())
}

// planComparison reads "who earns more than that", after a question for one figure, or for one row's amount.
func planComparison(c *context, f *fragment) *Edit {
	if !c.isComparedWith(f) {
		return nil
	}
	text := thanThat.ReplaceAllString(f.text, "$1 25")
	return &Edit{Probe: text, kind: otherRows, apply: func(q *grammar.Query, p *probe) bool {
		_, isOneRow := c.singledOut()
		measured := q.Select[len(q.Select)-1]
		isOneFigure := len(q.Select) == 1 && q.Group == nil && (isFigure(measured) || isOneRow && c.isQuantity(measured))
		tests := testsOf(p.query, func(test *grammar.Expr) bool {
			bound := test.Args[len(test.Args)-1]
			return bound.Op == grammar.Value && bound.Span == p.shift(at(len(p.Tokens)-1))
		})
		if !isOneFigure || len(tests) != 1 || len(measured.Args) > 1 {
			return false
		}
		if isFigure(measured) {
			measured = measured.Args[0]
		}
		if measured.Op == grammar.Column && isPlain(tests[0].Args[0]) {
			tests[0].Args[0] = measured
		}
		tests[0].Args[1] = &grammar.Expr{Op: grammar.Subquery, Query: q.Clone()}
		*q = *p.query
		return true
	}}
}

func (c *context) probeFor(f *fragment) string {
	rows := c.them(f)
	isOfGroups := measureWords.MatchString(strings.TrimPrefix(f.text, "count")) || hasMore.MatchString(f.text)
	if (f.manner == narrowing || f.manner == excluding) && !isOfGroups {
		rows = c.noun(c.facts())
	}
	if groups := someOnes.FindStringSubmatch(f.text); groups != nil && !asking.MatchString(groups[1]) {
		return "list the " + groups[1] + rows
	}
	if groups := superlative.FindStringSubmatch(f.text); f.isSuperlative() {
		return strings.Join(strings.Fields("the "+groups[1]+groups[3]+" "+groups[2]+" "+rows), " ")
	}
	if groups := byHowMany.FindStringSubmatch(f.text); groups != nil {
		return groups[1] + " of " + c.noun(c.facts())
	}
	if anyOf.MatchString(f.text) {
		return rows + " " + anyOf.ReplaceAllString(f.text, "$1 ")
	}
	if f.wordAt(0) == "any" && f.hasValue() && len(f.Tokens) > 1 {
		f = f.reworded(f.from(1))
	}
	if pointer, found := f.pointer(c); found {
		return f.withRows(pointer, rows)
	}
	if subject, namesTable := f.subject(); namesTable && c.reads(f, subject.Last) && !conditional.MatchString(f.text) {
		return f.text
	}
	if groups := whichFirst.FindStringSubmatch(f.text); groups != nil && !showFirst.MatchString(f.text) {
		if _, namesTable := f.subject(); namesTable && !verbFirst.MatchString(strings.TrimSpace(groups[2])) {
			return f.text
		}
		if strings.EqualFold(groups[1], "how many") {
			return "how many " + rows + groups[2]
		}
		return "which " + rows + groups[2]
	}
	text, facts := showFirst.ReplaceAllString(f.text, ""), c.noun(c.facts())
	switch next := read(c.Index, text); {
	case f.manner == adding && next.endsInColumn() && next.number() < 0:
		return "show " + strings.TrimPrefix(text, "with ") + " of " + rows
	case conditional.MatchString(text):
		return facts + " " + text
	case next.isOneValue() && next.Tokens[0].Period != nil:
		return facts + " in " + text
	case next.isOneValue():
		return facts + " for " + text
	case verbFirst.MatchString(text):
		return facts + " that " + text
	case next.hasValue() || next.hasState() && f.manner != adding || f.manner == excluding:
		return facts + " " + next.connective() + " " + text
	case f.manner == swapping && len(figuresOf(c.query)) > 0 && !measureWords.MatchString(text):
		return c.figureWord(next) + " " + text
	}
	if _, namesTable := f.subject(); namesTable && (measureWords.MatchString(text) || f.manner == swapping) {
		return text
	}
	return "show " + text + " of " + rows
}

// figureWord words the last query's figure, for a fragment that gives only what it is of.
func (c *context) figureWord(next *sentence) string {
	if _, namesTable := next.subject(); namesTable {
		return "number of"
	}
	switch figuresOf(c.query)[0].Op {
	case grammar.Avg:
		return "average"
	case grammar.Min:
		return "minimum"
	case grammar.Max:
		return "maximum"
	}
	return "total"
}
