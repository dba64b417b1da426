package render

import (
	"cmp"
	"fmt"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"sqlgloss/nl2sql/grammar"
	"sqlgloss/nl2sql/lexicon"
	"sqlgloss/nl2sql/schema"
)

// inUnitOf writes a number of the question in the column's unit:
// "5 minutes" against duration_ms, "$5" against cents, or "15%" against a fraction.
func (b *block) inUnitOf(subject *grammar.Expr, token int) string {
	number := b.links.Tokens[token].Number
	subject = quantityOf(subject)
	value, ok := new(big.Rat).SetString(number)
	if subject.Op != grammar.Column || !ok {
		return number
	}
	stored := b.storedUnit(subject)
	said, at := b.unitAfter(token)
	switch {
	case b.links.Tokens[token].Percent && holdsFractions(b.Column(subject.Ref)):
		value.Quo(value, big.NewRat(100, 1))
	case stored.Kind != "" && said.Kind == stored.Kind:
		b.Units = append(b.Units, at)
		value.Mul(value, big.NewRat(said.Size, stored.Size))
	case stored.Name == lexicon.Cent && !b.links.Mentions(lexicon.Cent):
		dollar, _ := lexicon.UnitOf(lexicon.Dollar)
		value.Mul(value, big.NewRat(dollar.Size, stored.Size))
		b.TakenAsWhole = append(b.TakenAsWhole, subject.Ref)
	default:
		return number
	}
	digits, exact := value.FloatPrec()
	if !exact {
		digits = 6
	}
	return value.FloatString(digits)
}

// unitAfter returns the unit that follows a number, or the range that it opens, and the unit's token.
func (r *renderer) unitAfter(number int) (lexicon.Unit, int) {
	tokens := r.links.Tokens
	next := number + 1
	if next+2 < len(tokens) && (tokens[next].Word == "and" || tokens[next].Word == "to") && tokens[next+1].Number != "" {
		next += 2
	}
	if number < 0 || next >= len(tokens) {
		return lexicon.Unit{}, next
	}
	unit, _ := lexicon.UnitOf(tokens[next].Word)
	return unit, next
}

func holdsFractions(column *schema.Column) bool {
	return len(column.Values) > 0 && !slices.ContainsFunc(column.Values, func(text string) bool {
		value, err := strconv.ParseFloat(text, 64)
		return err != nil || value > 1
	})
}

// quantityOf looks through the operations that leave a unit as it is.
func quantityOf(e *grammar.Expr) *grammar.Expr {
	switch e.Op {
	case grammar.Sum, grammar.Avg, grammar.Min, grammar.Max, grammar.Median, grammar.Percentile,
		grammar.Running, grammar.Moving, grammar.Change:
		return quantityOf(e.Args[0])
	case grammar.When:
		return quantityOf(e.Args[1])
	}
	return e
}

func (r *renderer) storedUnit(e *grammar.Expr) lexicon.Unit {
	e = quantityOf(e)
	switch e.Op {
	case grammar.Column:
		unit, _ := lexicon.UnitOf(r.Column(e.Ref).Unit)
		return unit
	case grammar.Add, grammar.Subtract:
		if unit := r.storedUnit(e.Args[0]); unit == r.storedUnit(e.Args[1]) {
			return unit
		}
	case grammar.Multiply, grammar.Divide: // a price times a quantity, or a total for each of so many
		left, right := r.storedUnit(e.Args[0]), r.storedUnit(e.Args[1])
		if left.Name == lexicon.Cent && right.Name != lexicon.Cent && !e.Args[1].Op.IsConstant() {
			return left
		}
		if e.Op == grammar.Multiply && right.Name == lexicon.Cent && left.Name != lexicon.Cent {
			return right
		}
	}
	return lexicon.Unit{}
}

// unscaled returns e without the constants that multiply or divide it.
func unscaled(e *grammar.Expr, op grammar.Symbol) *grammar.Expr {
	for e.Op == op && e.Args[1].Op.IsConstant() {
		e = e.Args[0]
	}
	return e
}

// conversion changes a quantity to the unit that a token asks for.
type conversion struct {
	quantity *grammar.Expr
	from, to lexicon.Unit
	token    int // -1 if none does
}

// conversionOf finds whether the question wants e in another unit than its column's. It takes the place
// of any division by constants, whose factor the model may have mistaken.
func (r *renderer) conversionOf(e *grammar.Expr) (conversion, bool) {
	quantity := unscaled(e, grammar.Divide)
	stored := r.storedUnit(quantity)
	for i := range r.links.Tokens {
		said, asked := r.links.AskedUnit(i)
		if asked && said.Kind == stored.Kind && said != stored {
			return conversion{quantity, stored, said, i}, true
		}
	}
	if stored.Name == lexicon.Cent && !r.links.Mentions(lexicon.Cent) { // nobody thinks in cents
		dollar, _ := lexicon.UnitOf(lexicon.Dollar)
		return conversion{quantity, stored, dollar, -1}, true
	}
	return conversion{}, false
}

func (b *block) convert(c conversion) string {
	if c.token >= 0 {
		b.Units = append(b.Units, c.token)
	} else {
		b.ShownAsWhole = true
	}
	if c.to.Size < c.from.Size {
		return fmt.Sprintf("%s * %d", b.operand(c.quantity), c.from.Size/c.to.Size)
	}
	return fmt.Sprintf("%s / %d", b.operand(c.quantity), c.to.Size/c.from.Size)
}

func (r *renderer) convertedHeading(c conversion) string {
	words := strings.Split(r.heading(c.quantity), "_")
	if _, endsInUnit := lexicon.UnitOf(words[len(words)-1]); endsInUnit {
		words = words[:len(words)-1]
	}
	if c.token >= 0 {
		words = append(words, r.links.Tokens[c.token].Word)
	}
	return cmp.Or(strings.Join(words, "_"), "amount")
}

// withOwnUnit drops the model's factors from a number whose unit, and whose subject's, are both known.
func (b *block) withOwnUnit(subject, operand *grammar.Expr) *grammar.Expr {
	value := unscaled(operand, grammar.Multiply)
	stored := b.storedUnit(subject)
	if value.Op != grammar.Value || stored.Kind == "" {
		return operand
	}
	if said, _ := b.unitAfter(b.numberToken(value.Span)); said.Kind == stored.Kind || stored.Name == lexicon.Cent {
		return value
	}
	return operand
}
