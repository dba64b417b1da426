package render

import (
	"regexp"
	"slices"

	"sqlgloss/nl2sql/grammar"
	"sqlgloss/nl2sql/schema"
)

// The text has the asides too, which the tokens may have lost.
var deletionWords = regexp.MustCompile(`(?i)delet|\b(?:removed|discarded|trashed)\b`)

// withoutDeleted returns the tests that leave out rows which are marked as deleted, as their application does.
// That holds for the rows that a block lists or measures. A row that is asked for by name is found all the same,
// and so are the payments of a deleted customer.
func (r *renderer) withoutDeleted(q *grammar.Query) (tests []*grammar.Expr) {
	if deletionWords.MatchString(r.links.Text) {
		return nil
	}
	for _, t := range q.Reads() {
		c := slices.IndexFunc(r.Tables[t].Columns, func(c schema.Column) bool { return c.Deletion })
		mark := schema.Ref{Table: t, Column: c}
		if c < 0 || !r.isSubject(q, t) || r.isSettled(q, mark) {
			continue
		}
		column := &grammar.Expr{Op: grammar.Column, Ref: mark}
		test := &grammar.Expr{Op: grammar.IsFalse, Args: []*grammar.Expr{column}}
		if r.Column(mark).Class == schema.Flag && r.Column(mark).Nullable { // a flag that was never set
			unset := &grammar.Expr{Op: grammar.IsNull, Args: []*grammar.Expr{column}}
			test = &grammar.Expr{Op: grammar.Or, Args: []*grammar.Expr{test, unset}}
		}
		tests = append(tests, test)
		r.Undeleted = append(r.Undeleted, mark)
	}
	return tests
}

// isSubject reports whether a block lists the rows of a table, or works out a figure over them.
func (r *renderer) isSubject(q *grammar.Query, table int) bool {
	results := slices.Clone(q.Select)
	for _, sort := range q.Order {
		results = append(results, sort.By)
	}
	isOwn := func(e *grammar.Expr) bool {
		return (e.Op == grammar.Table || e.Op == grammar.Column) && e.Ref.Table == table && e.Via == nil
	}
	for i, e := range append(results, q.Having.Conjuncts()...) {
		isListed := i == 0 && isOwn(e) && (q.Group == nil || e.Op == grammar.Table || r.IsLabel(e.Ref))
		isMeasured := false
		e.Walk(func(e *grammar.Expr) {
			if e.Op.IsAggregate() {
				e.Walk(func(e *grammar.Expr) { isMeasured = isMeasured || isOwn(e) })
			}
		})
		if isListed || isMeasured {
			return true
		}
	}
	return false
}

// isSettled reports whether a block reads the mark itself, or picks a row of its table by name or by key.
func (r *renderer) isSettled(q *grammar.Query, mark schema.Ref) (settled bool) {
	q.Walk(func(e *grammar.Expr) {
		settled = settled || e.Op == grammar.Column && e.Ref == mark
		if e.Op == grammar.Equal && !e.Negated {
			e.Args[0].Walk(func(e *grammar.Expr) {
				isOwn := e.Op == grammar.Column && e.Ref.Table == mark.Table && e.Via == nil
				settled = settled || isOwn && (r.IsLabel(e.Ref) || r.IsUnique(e.Ref))
			})
		}
	})
	return settled
}
