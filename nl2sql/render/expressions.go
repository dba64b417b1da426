package render

import (
	"fmt"
	"slices"
	"strings"

	"sqlgloss/nl2sql/grammar"
	"sqlgloss/nl2sql/schema"
	"sqlgloss/sqlgraph/sqltext"
)

func (b *block) expr(e *grammar.Expr) string {
	switch {
	case e.Op.IsConstant():
		return e.Op.String()
	case isOverSubquery(e) && e.Op != grammar.Tally:
		return "(" + b.overSubquery(e, forComparing).String() + ")"
	case e.Op.IsAggregate():
		return b.aggregate(e)
	case e.Op.IsDatePart():
		if b.classOf(e.Args[0]) == schema.Number &&
			(e.Op == grammar.Year || e.Op == grammar.MonthOfYear || e.Op == grammar.Month) {
			b.Oddness++
			return b.expr(e.Args[0]) // it is the year, or the month, already
		}
		if e.Op == grammar.Quarter && strings.Contains(strings.ToLower(b.links.Text), "quarter number") {
			return "QUARTER(" + b.date(e.Args[0]) + ")"
		}
		return fmt.Sprintf(e.Op.Operator().SQL, b.date(e.Args[0]))
	case e.Op.IsSeries():
		return b.series(e)
	case e.Op.IsDateDifference():
		return b.difference(e)
	}
	switch e.Op {
	case grammar.Column:
		return fromUnixTime(b.Column(e.Ref), b.read(b.sourceOf(e), e.Ref.Column))
	case grammar.Value:
		return b.number(e.Span)
	case grammar.Subquery:
		return "(" + b.query(e.Query, forComparing) + ")"
	case grammar.When:
		return "CASE WHEN " + b.condition(e.Args[0]) + " THEN " + b.expr(e.Args[1]) + " END"
	case grammar.Add, grammar.Subtract, grammar.Multiply, grammar.Divide:
		return b.arithmetic(e)
	case grammar.Percent, grammar.Rise, grammar.Step:
		return format(e, b.operand)
	case grammar.OfTotal:
		if part := b.operand(e.Args[0]); b.aggregates(e.Args[0]) == (b.q.Group != nil) {
			return "100 * " + part + " / SUM(" + part + ") OVER ()"
		}
	case grammar.Round:
		if change, ok := b.conversionOf(e.Args[0]); ok {
			return fmt.Sprintf(e.Op.Operator().SQL, b.convert(change), b.expr(e.Args[1]))
		}
		return format(e, b.expr)
	case grammar.Abs, grammar.Length, grammar.Now:
		return format(e, b.expr)
	case grammar.Band:
		return b.band(e)
	case grammar.PeerAvg:
		return b.peerAverage(e)
	case grammar.FullName:
		if names := b.nameParts(e); names != nil {
			return "CONCAT_WS(' ', " + b.expr(names[0]) + ", " + b.expr(names[1]) + ")"
		}
		return b.expr(e.Args[0])
	}
	return b.fail("%s makes no sense here", e.Op)
}

// format writes an operator by its row of the grammar's table.
func format(e *grammar.Expr, write func(*grammar.Expr) string) string {
	var operands []any
	for _, arg := range e.Args {
		operands = append(operands, write(arg))
	}
	return fmt.Sprintf(e.Op.Operator().SQL, operands...)
}

// read writes a column of a source.
func (b *block) read(s *source, c int) string {
	column := &b.Tables[s.table].Columns[c]
	text := Name(column.Name)
	switch {
	case column.Formula != "" && (s.name != b.Tables[s.table].Name || column.Aggregate && b.derived != nil):
		return b.fail("%s cannot be computed over this join", column.Name)
	case column.Formula != "":
		text = "(" + column.Formula + ")"
	case b.qualified:
		text = Name(s.name) + "." + text
	}
	if b.derived == nil {
		return text
	}
	return b.derive(text, column.Name)
}

// derive makes an expression a column of the block's derived table, and reads it from there.
func (b *block) derive(sql, heading string) string {
	i := slices.IndexFunc(b.derived, func(o output) bool { return o.sql == sql })
	if i < 0 {
		i = len(b.derived)
		b.derived = append(b.derived, output{sql, unusedHeading(heading, b.derived)})
	}
	return b.derivedName + "." + Name(b.derived[i].heading)
}

// nameParts returns the first and the last name, if e is a full name or either part of one.
func (b *block) nameParts(e *grammar.Expr) []*grammar.Expr {
	if e.Op == grammar.FullName {
		e = e.Args[0]
	}
	if e.Op != grammar.Column || !b.IsLabel(e.Ref) || len(b.Labels(e.Ref.Table)) != 2 {
		return nil
	}
	return columnsOf(e, b.Labels(e.Ref.Table))
}

// classOf gives the kind of value that e yields.
func (r *renderer) classOf(e *grammar.Expr) schema.Class {
	switch e.Op {
	case grammar.Column:
		if column := r.Column(e.Ref); column.Codes != nil {
			return schema.ClassOf(column.Type)
		}
		return r.Column(e.Ref).Class
	case grammar.Min, grammar.Max:
		return r.classOf(e.Args[0])
	case grammar.When:
		return r.classOf(e.Args[1])
	case grammar.Subquery:
		return r.classOf(e.Query.Select[0])
	case grammar.Day:
		return schema.Date
	case grammar.Now:
		return schema.DateTime
	case grammar.Table, grammar.Band, grammar.FullName, grammar.Quarter, grammar.Month, grammar.Week, grammar.Weekday:
		return schema.Text
	}
	return schema.Number
}

// ordered writes e for sorting: numbers that are kept as text sort as numbers.
func (b *block) ordered(e *grammar.Expr) string {
	if e.Op == grammar.Column {
		column := b.Column(e.Ref)
		if column.Class == schema.Number && column.Formula == "" && schema.ClassOf(column.Type) == schema.Text {
			return b.expr(e) + " + 0"
		}
	}
	return b.expr(e)
}

func (b *block) aggregate(e *grammar.Expr) string {
	arg := e.Args[0]
	switch {
	case arg.Op == grammar.Column && b.Column(arg.Ref).Aggregate && e.Op == grammar.Sum:
		return b.expr(arg)
	case arg.Op == grammar.When && e.Op == grammar.Sum && !b.aggregates(arg.Args[0]) && arg.Args[1].Op == grammar.Column &&
		b.aggregates(arg.Args[1]):
		return "SUM(CASE WHEN " + b.condition(arg.Args[0]) + " THEN " + b.summand(arg.Args[1]) + " END)"
	case b.aggregates(arg):
		return b.fail("a total of a total needs a subquery")
	case isQuantile(e):
		return b.quantile(e)
	case e.Op == grammar.Tally:
		return b.fail("a tally needs a subquery")
	case e.Op == grammar.Share:
		counted := b.countedBy(e)
		return "100 * " + b.count(counted, b.condition(arg)) + " / " + b.count(counted, "")
	case e.Op == grammar.Count && arg.Op == grammar.Table:
		return b.count(b.countedBy(e), "")
	case e.Op == grammar.Count && !e.Distinct && arg.Op == grammar.When && isRow(arg.Args[1]):
		return b.count(b.countedBy(e), b.condition(arg.Args[0]))
	case !readsRows(arg) || arg.Op == grammar.Table:
		return b.fail("%s needs a column", e.Op)
	case e.Distinct:
		return "COUNT(DISTINCT " + b.expr(arg) + ")"
	case e.Op == grammar.Min || e.Op == grammar.Max:
		return e.Op.String() + "(" + b.ordered(arg) + ")"
	case e.Op != grammar.Count && b.classOf(arg).IsDate():
		return b.fail("dates cannot be added up")
	case e.Op != grammar.Count && !b.meetInOneRow(b.measured(e)):
		return b.fail("the join would pair each row of one table with each of another")
	case e.Op != grammar.Count:
		b.expectQuantity(arg)
		if e.Op == grammar.Sum && b.isRate(quantityOf(arg)) {
			b.Oddness++ // it lacks the quantity that it is to be multiplied by
		}
	case b.derivedName != distinctRows && b.repeats(b.measured(e)...):
		return b.count(b.countedBy(e), b.expr(arg)+" IS NOT NULL")
	}
	if e.Op == grammar.Count {
		return "COUNT(" + b.expr(arg) + ")"
	}
	if e.Op == grammar.Sum && (b.outer != nil || arg.Op == grammar.When && b.q.Group != nil) {
		return "COALESCE(SUM(" + b.firstCopy(e) + "), 0)"
	}
	return e.Op.String() + "(" + b.firstCopy(e) + ")"
}

// summand returns what a glossary's measure adds up, so that it can be added up over some rows.
func (b *block) summand(measure *grammar.Expr) string {
	text := b.expr(measure) // in brackets
	s := sqltext.Scan(text, sqltext.Dialect{})
	last := len(s.Tokens) - 2
	if !s.Is(1, "SUM") || s.Is(3, "DISTINCT") || s.Is(3, "ALL") || s.Close(2) != last {
		return b.fail("%s is no plain sum, so it cannot be split", b.Column(measure.Ref).Name)
	}
	return text[s.Tokens[2].End:s.Tokens[last].Start]
}

// isRate reports a column that gives an amount for each unit of something else, such as rent_per_acre.
func (b *block) isRate(e *grammar.Expr) bool {
	return e.Op == grammar.Column && strings.Contains(b.Column(e.Ref).Called(), " per ") && !b.saysAny("per")
}

func (b *block) expectQuantity(e *grammar.Expr) {
	_, foreign := b.EdgeOf(e.Ref)
	class := b.classOf(e)
	isCode := e.Op == grammar.Column &&
		(foreign || b.IsReferenced(e.Ref) || b.Column(e.Ref).Codes != nil || b.IsSerial(e.Ref))
	if class != schema.Number && class != schema.Flag || isCode {
		b.Oddness++
	}
}

func (b *block) operand(e *grammar.Expr) string {
	b.expectQuantity(e)
	isArithmetic := e.Op >= grammar.Add && e.Op <= grammar.Percent || e.Op == grammar.Rise || e.Op == grammar.Step
	if isArithmetic || e.Op == grammar.Share || e.Op == grammar.OfTotal || e.Op.IsSeries() {
		return "(" + b.expr(e) + ")"
	}
	return b.expr(e)
}

func (b *block) arithmetic(e *grammar.Expr) string {
	if change, ok := b.conversionOf(e); ok && change.quantity != e {
		return b.convert(change)
	}
	x, y := e.Args[0], e.Args[1]
	switch {
	case e.Op == grammar.Subtract && b.classOf(x).IsDate() && b.classOf(y).IsDate():
		return b.difference(&grammar.Expr{Op: grammar.DaysBetween, Args: e.Args})
	case b.classOf(x).IsDate() || b.classOf(y).IsDate():
		return b.fail("a date is not a number")
	case grammar.Same(x, y):
		b.Oddness++
	case b.takesPercent(e):
		return b.operand(x) + " * " + b.operand(y) + " / 100"
	case e.Op == grammar.Divide && y.Op == grammar.Hundred && b.takesPercent(x):
		return b.expr(x)
	}
	left, right := b.operand(x), b.operand(y)
	if e.Op == grammar.Subtract { // a negative difference of unsigned integers is an error
		left, right = b.signed(x, left), b.signed(y, right)
	}
	return left + " " + e.Op.String() + " " + right
}

// takesPercent reports a product with a value such as "15%", whose sign already divides it by 100.
func (b *block) takesPercent(e *grammar.Expr) bool {
	return e.Op == grammar.Multiply && slices.ContainsFunc(e.Args, func(factor *grammar.Expr) bool {
		return factor.Op == grammar.Value && b.links.Tokens[factor.Span.First].Percent
	})
}

func (b *block) signed(e *grammar.Expr, text string) string {
	if e.Op == grammar.Column {
		declared := b.Column(e.Ref).Type
		if strings.Contains(declared, "int") && strings.Contains(declared, "unsigned") ||
			strings.HasPrefix(declared, "year") {
			return "CAST(" + text + " AS SIGNED)"
		}
	}
	return text
}

func (b *block) difference(e *grammar.Expr) string {
	later, earlier := e.Args[0], e.Args[1]
	if grammar.Same(later, earlier) {
		b.Oddness++
	}
	if e.Op == grammar.YearsBetween && earlier.Op == grammar.Column && b.classOf(earlier) == schema.Number {
		if later.Op == grammar.Now {
			return "(YEAR(NOW()) - " + b.signed(earlier, b.expr(earlier)) + ")"
		}
		return "(" + b.expr(later) + " - " + b.signed(earlier, b.expr(earlier)) + ")"
	}
	return fmt.Sprintf(e.Op.Operator().SQL, b.date(later), b.date(earlier))
}

// date writes an operand that must be a date.
func (b *block) date(e *grammar.Expr) string {
	if e.Op == grammar.Value {
		if p := b.periodOf(e); p != nil && isRange(p) {
			start, _ := bounds(p)
			return start
		}
	}
	switch class := b.classOf(e); {
	case class == schema.Text:
		b.Oddness++
	case !class.IsDate() && class != schema.Time:
		return b.fail("a number is not a date")
	}
	return b.expr(e)
}
