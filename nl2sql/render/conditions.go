package render

import (
	"slices"
	"strings"

	"sqlgloss/nl2sql/grammar"
	"sqlgloss/nl2sql/schema"
)

func (b *block) condition(e *grammar.Expr) string {
	switch e.Op {
	case grammar.And, grammar.Or:
		parts := make([]string, len(e.Args))
		for i, arg := range e.Args {
			parts[i] = b.conjunct(arg)
			if slices.Contains(parts[:i], parts[i]) {
				b.Oddness++
			}
		}
		return strings.Join(parts, " "+e.Op.String()+" ")
	case grammar.Some, grammar.None:
		return b.related(e)
	}
	subject := e.Args[0]
	if !readsRows(subject) && subject.Op != grammar.Subquery {
		return b.fail("a condition needs a column")
	}
	switch e.Op {
	case grammar.IsNull:
		return b.isNull(subject, e.Negated)
	case grammar.IsTrue, grammar.IsFalse:
		return b.flag(subject, (e.Op == grammar.IsTrue) != e.Negated)
	case grammar.Contains, grammar.StartsWith, grammar.EndsWith:
		return b.like(e)
	}
	if e.Op == grammar.In || e.Args[1].Op == grammar.Subquery && len(e.Args) == 2 {
		return b.withSubquery(e)
	}
	return negate(b.compare(e), e.Negated)
}

// conjunct writes a condition so that it can stand beside an AND. Only the
// grammar's OR is ever written without its brackets.
func (b *block) conjunct(e *grammar.Expr) string {
	if e.Op == grammar.Or {
		return "(" + b.condition(e) + ")"
	}
	return b.condition(e)
}

// allOf writes tests that must all hold. It is empty for none.
func (b *block) allOf(tests []*grammar.Expr) string {
	if len(tests) == 0 {
		return ""
	}
	return b.condition(grammar.Conjunction(tests...))
}

func negate(condition string, wanted bool) string {
	if wanted {
		return "NOT (" + condition + ")"
	}
	return condition
}

func not(wanted bool) string {
	if wanted {
		return "NOT "
	}
	return ""
}

func anyOf(conditions []string) string {
	if len(conditions) == 1 {
		return conditions[0]
	}
	return "(" + strings.Join(conditions, " OR ") + ")"
}

func (b *block) isNull(subject *grammar.Expr, negated bool) string {
	text := b.expr(subject)
	if subject.Op == grammar.Column && b.Column(subject.Ref).Class == schema.Text &&
		slices.Contains(b.Column(subject.Ref).Values, "") {
		if negated {
			return text + " <> ''"
		}
		return "(" + text + " IS NULL OR " + text + " = '')"
	}
	return text + " IS " + not(negated) + "NULL"
}

var truthWords = map[bool][]string{true: {"yes", "y", "true", "t", "1"}, false: {"no", "n", "false", "f", "0"}}

func (b *block) flag(subject *grammar.Expr, wanted bool) string {
	if subject.Op != grammar.Column {
		return b.fail("only a column can be true or false")
	}
	column, text := b.Column(subject.Ref), b.expr(subject)
	stored := column.False
	if wanted {
		stored = column.True
	}
	i := slices.IndexFunc(column.Values, func(v string) bool {
		return slices.Contains(truthWords[wanted], strings.ToLower(v))
	})
	if stored == "" && i >= 0 {
		stored = column.Values[i]
	}
	switch {
	case column.Formula != "":
		return not(!wanted) + text
	case column.Codes != nil:
		return b.fail("%s is neither true nor false", column.Name)
	case column.Class == schema.Number && wanted:
		return text + " <> 0"
	case column.Class == schema.Number:
		return text + " = 0"
	case (stored == "0" || stored == "1") && schema.ClassOf(column.Type) != schema.Text:
		return text + " = " + stored
	case stored != "":
		return text + " = " + Quote(stored)
	case column.Class.IsDate():
		return b.isNull(subject, wanted)
	case len(column.Values) > 0:
		b.Absent++
	}
	return text + " IN ('" + strings.Join(truthWords[wanted], "', '") + "')"
}

func (b *block) withSubquery(e *grammar.Expr) string {
	subject, operand := b.expr(e.Args[0]), e.Args[1]
	if operand.Op != grammar.Subquery {
		return b.fail("IN needs a subquery")
	}
	q := operand.Query
	if (b.classOf(e.Args[0]) == schema.Text) != (b.classOf(operand) == schema.Text) {
		b.Oddness++
	}
	isTotal := q.Group == nil && (b.aggregates(q.Select[0]) || isOverSubquery(q.Select[0]))
	single := q.Next == nil && (q.Limit != nil && q.Limit.Op == grammar.One || isTotal)
	if single && e.Op != grammar.In {
		return negate(subject+" "+e.Op.String()+" "+b.expr(operand), e.Negated)
	}
	excluded := (e.Op == grammar.NotEqual) != e.Negated
	var list string
	switch {
	case q.Limit != nil || q.Next != nil && q.Next.Limit != nil: // neither server takes a LIMIT directly under IN
		list = "SELECT value FROM (" + b.query(q, forDeriving) + ") AS found WHERE value IS NOT NULL"
	case excluded:
		list = b.query(q, forExcluding)
	default:
		list = b.query(q, forComparing)
	}
	if e.Op == grammar.In || e.Op == grammar.Equal || e.Op == grammar.NotEqual {
		return subject + " " + not(excluded) + "IN (" + list + ")"
	}
	if b.saysAll() && q.Limit == nil && q.Next == nil {
		return negate(subject+" "+e.Op.String()+" ALL ("+b.query(q, forExcluding)+")", e.Negated)
	}
	return negate(subject+" "+e.Op.String()+" ANY ("+list+")", e.Negated)
}

// saysAll reports a question with "than all" or "than every".
func (r *renderer) saysAll() bool {
	tokens := r.links.Tokens
	for i := 1; i < len(tokens); i++ {
		if tokens[i-1].Word == "than" && slices.Contains([]string{"all", "every", "each"}, tokens[i].Word) {
			return true
		}
	}
	return false
}

func (b *block) compare(e *grammar.Expr) string {
	subject, operands := e.Args[0], e.Args[1:]
	if text, ok := b.compareDates(e); ok {
		return text
	}
	if len(operands) == 1 {
		subject, operands = b.inDays(subject, operands[0]), []*grammar.Expr{b.inDays(operands[0], subject)}
	}
	if e.Op == grammar.Equal || e.Op == grammar.NotEqual {
		return b.among(subject, operands, e.Op == grammar.NotEqual)
	}
	if b.classOf(subject) == schema.Text {
		b.Oddness++
	}
	text := b.expr(subject) + " " + e.Op.String() + " " + b.comparand(subject, operands[0])
	if e.Op == grammar.Between {
		text += " AND " + b.comparand(subject, operands[1])
	}
	return text
}

// inDays cuts a moment to its day where it is compared with a day, or noon would be after its own date.
func (b *block) inDays(e, other *grammar.Expr) *grammar.Expr {
	if e.Op == grammar.Column && b.classOf(e) == schema.DateTime && b.classOf(other) == schema.Date {
		return &grammar.Expr{Op: grammar.Day, Args: []*grammar.Expr{e}}
	}
	return e
}

// among tests whether the subject is one of the operands.
func (b *block) among(subject *grammar.Expr, operands []*grammar.Expr, negated bool) string {
	var values, others []string
	for _, operand := range operands {
		if codes := b.codesOf(subject, operand); codes != nil {
			values = append(values, codes...)
		} else if operand.Op != grammar.Value || b.classOf(subject) != schema.Text && b.classOf(subject) != schema.Flag {
			values = append(values, b.comparand(subject, operand))
		} else if value, test := b.text(subject, operand.Span); test != "" {
			others = append(others, test)
		} else {
			values = append(values, value)
		}
	}
	list := func(negated bool) string {
		switch {
		case len(values) > 1:
			return b.expr(subject) + " " + not(negated) + "IN (" + strings.Join(values, ", ") + ")"
		case negated:
			return b.expr(subject) + " <> " + values[0]
		}
		return b.expr(subject) + " = " + values[0]
	}
	if others == nil {
		return list(negated)
	}
	if values != nil {
		others = append(others, list(false))
	}
	return negate(anyOf(others), negated)
}
