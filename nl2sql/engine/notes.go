package engine

import (
	"fmt"
	"slices"
	"strings"

	"sqlgloss/nl2sql/grammar"
	"sqlgloss/nl2sql/layout"
	"sqlgloss/nl2sql/lexicon"
	"sqlgloss/nl2sql/link"
	"sqlgloss/nl2sql/question"
	"sqlgloss/nl2sql/schema"
)

// notes says which reading a query took, wherever the question left a choice.
func (b *beam) notes(r *reading) []string {
	u := b.usageOf(r)
	var notes []string
	for _, note := range slices.Concat(b.wordNotes(r, u), b.dateNotes(u), b.keyNotes(r), b.deletionNotes(r, u),
		b.moneyNotes(r), monthNotes(r), b.prefaceNotes(), excuseNotes(r)) {
		if !slices.Contains(notes, note) {
			notes = append(notes, note)
		}
	}
	return notes
}

func (b *beam) nameOf(r schema.Ref) string {
	x := b.links.Index
	if r.Column < 0 {
		return x.Tables[r.Table].Name
	}
	return x.Tables[r.Table].Name + "." + x.Column(r).Name
}

// wordNotes tell of the nouns that were taken for a name which they only resemble.
func (b *beam) wordNotes(r *reading, u usage) (notes []string) {
	l := b.links
	for i := range l.Tokens {
		short, isSpelt := l.SpellsOut(i)
		isSpelt = isSpelt && len(short) == 2 // longer forms leave little doubt
		strength := u.strength(l, i)
		isGuess := strength == link.Similar && !l.IsPhrasing(i) && !isVerb(l, i) && l.Lean(i) == 0
		at := slices.IndexFunc(u.read, func(r schema.Ref) bool { return l.Strength(i, r) == strength })
		if (isGuess || isSpelt && strength >= link.InName) && at >= 0 && !u.inValue[i] && !slices.Contains(r.Units, i) {
			word := l.Source(question.Span{First: i, Last: i})
			notes = append(notes, fmt.Sprintf("%q is taken to mean %s.", word, b.nameOf(u.read[at])))
		}
	}
	return notes
}

// dateNotes tell of a date that no word names, in a table that has others.
func (b *beam) dateNotes(u usage) (notes []string) {
	l := b.links
	for _, r := range u.columns {
		if !l.Index.Column(r).Class.IsDate() || l.Index.Column(r).Deletion || b.isSingledOut(r) {
			continue
		}
		var others []string
		for c, column := range l.Index.Tables[r.Table].Columns {
			if column.Class.IsDate() && !column.Deletion && !slices.Contains(u.columns, schema.Ref{Table: r.Table, Column: c}) {
				others = append(others, column.Name)
			}
		}
		if others != nil {
			notes = append(notes, fmt.Sprintf("The date is %s, not %s.", b.nameOf(r), alternatives(others)))
		}
	}
	return notes
}

// isSingledOut reports whether a word other than "date" or its table's name is part of a column's name.
func (b *beam) isSingledOut(r schema.Ref) bool {
	l := b.links
	for i := range l.Tokens {
		if l.Strength(i, r) >= link.InName && !l.IsPhrasing(i) && l.Strength(i, wholeTable(r.Table)) < link.InName {
			return true
		}
	}
	return false
}

// keyNotes tell of a key that no word names, where another joins the same two tables.
func (b *beam) keyNotes(r *reading) (notes []string) {
	x := b.links.Index
	for _, taken := range r.Joins {
		var others []string
		for _, i := range x.Touching(taken.Child) {
			other := x.Edges[i]
			isTaken := slices.ContainsFunc(r.Joins, func(e layout.Edge) bool { return e.Key() == other.Key() })
			if other.Other(taken.Child) == taken.Parent && !isTaken {
				others = append(others, b.nameOf(other.Key()))
			}
		}
		if others != nil && !slices.ContainsFunc(x.Role(taken), b.links.Mentions) {
			notes = append(notes, fmt.Sprintf("The join is by %s, not %s.", b.nameOf(taken.Key()), alternatives(others)))
		}
	}
	return notes
}

// deletionNotes tell whether rows which are marked as deleted count, where the question does not speak of them.
func (b *beam) deletionNotes(r *reading, u usage) (notes []string) {
	x := b.links.Index
	for _, t := range r.Reads {
		mark := slices.IndexFunc(x.Tables[t].Columns, func(c schema.Column) bool { return c.Deletion })
		isTested := slices.ContainsFunc(u.columns, func(r schema.Ref) bool { return r.Table == t && x.Column(r).Deletion })
		if mark < 0 || isTested {
			continue
		}
		name := x.Tables[t].Columns[mark]
		word := markWord(name.Called())
		if slices.Contains(r.Undeleted, schema.Ref{Table: t, Column: mark}) {
			const leftOut = `Rows of %s that are marked in %s are left out: add "including %s" to keep them.`
			notes = append(notes, fmt.Sprintf(leftOut, x.Tables[t].Name, name.Name, word))
		} else if !strings.Contains(strings.ToLower(b.links.Text), word) {
			notes = append(notes, fmt.Sprintf("Rows of %s that are marked in %s are included: add \"excluding %s\" to leave "+
				"them out.",
				x.Tables[t].Name, name.Name, word))
		}
	}
	return notes
}

// markWord returns the longest word of a name: "deleted" of "is deleted".
func markWord(name string) string {
	return slices.MaxFunc(strings.Fields(name), func(a, b string) int { return len(a) - len(b) })
}

func (b *beam) moneyNotes(r *reading) (notes []string) {
	for _, column := range r.TakenAsWhole {
		notes = append(notes, fmt.Sprintf("%s holds cents, so the amount is multiplied by 100.", b.nameOf(column)))
	}
	if b.links.Mentions(lexicon.Cent) || r.Units != nil {
		return notes
	}
	shown := &grammar.Query{Select: r.query.Select}
	for _, sort := range r.query.Order {
		shown.Select = append(slices.Clip(shown.Select), sort.By)
	}
	for _, e := range find(shown, func(e *grammar.Expr) bool { return e.Op == grammar.Column }) {
		switch {
		case b.links.Index.Column(e.Ref).Unit != lexicon.Cent:
		case r.ShownAsWhole:
			notes = append(notes, fmt.Sprintf("%s holds cents, and is shown divided by 100.", b.nameOf(e.Ref)))
		case shows(r.query, e) || r.Totals:
			notes = append(notes, fmt.Sprintf("%s is in cents: add \"in dollars\" to divide by 100.", b.nameOf(e.Ref)))
		}
	}
	return notes
}

// prefaceNotes do not quote the sentence, since notes hold nothing that a log would have to mask.
func (b *beam) prefaceNotes() []string {
	if !slices.ContainsFunc(b.asides, func(a aside) bool { return a.isPreface }) {
		return nil
	}
	return []string{"What stands before the question is taken as background, and picks no rows."}
}

// excuseNotes quote nothing either.
func excuseNotes(r *reading) []string {
	if r.excused == nil {
		return nil
	}
	return []string{"Some words have no part of their own in the query, and are taken for a paraphrase or background."}
}

func monthNotes(r *reading) []string {
	isOfAnyYear := slices.ContainsFunc(r.query.Group, func(e *grammar.Expr) bool { return e.Op == grammar.MonthOfYear })
	if !isOfAnyYear || uses(r.query, grammar.Year, grammar.Value) {
		return nil
	}
	return []string{"Each month takes in that month of every year."}
}

func alternatives(names []string) string {
	const limit = 3
	if len(names) > limit {
		return strings.Join(names[:limit], ", ") + " or another"
	}
	return strings.Join(names, " or ")
}
