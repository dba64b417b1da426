package link

import (
	"slices"
	"strings"

	"sqlgloss/nl2sql/question"
	"sqlgloss/nl2sql/schema"
)

// settleRivals weakens a whole name that the words beside it give to another
// element: "name" in "store name", or "unit" in "unit price".
func (l *Links) settleRivals() {
	x := l.Index
	named := make([][]int, len(l.Tokens)) // by token: the elements that it names
	for e := range x.elements {
		for i, s := range l.row(e) {
			if s == IsName {
				named[i] = append(named[i], e)
			}
		}
	}
	type place struct{ element, token int }
	var beaten []place
	for i, elements := range named {
		var winners []int
		for _, e := range elements {
			if l.isQualified(e, i) {
				winners = append(winners, e)
			}
		}
		for _, e := range elements {
			run := l.nameAround(e, i)
			if run.First == run.Last && winners != nil && !slices.Contains(winners, e) && !l.ownsAny(e, winners) {
				beaten = append(beaten, place{e, i})
			}
		}
	}
	for _, p := range beaten {
		l.row(p.element)[p.token] = InName
	}
}

// nameAround returns the run of tokens about one that name the element.
func (l *Links) nameAround(element, token int) question.Span {
	run, row := question.Span{First: token, Last: token}, l.row(element)
	for run.First > 0 && row[run.First-1] == IsName {
		run.First--
	}
	for run.Last+1 < len(row) && row[run.Last+1] == IsName {
		run.Last++
	}
	return run
}

// isQualified reports whether an element is named by several words, or a column beside its table.
func (l *Links) isQualified(element, token int) bool {
	own := &l.Index.elements[element]
	run, table := l.nameAround(element, token), l.row(l.Index.start[own.ref.Table])
	if own.isTable() {
		return run.First < run.Last && !l.Index.IsPairing(own.ref.Table)
	}
	before, after := run.First-1, run.Last+1
	if before > 0 && l.Tokens[before].Word == "'s" {
		before--
	}
	if run.First < run.Last || before >= 0 && table[before] == IsName {
		return true
	}
	if after >= len(l.Tokens) || l.Tokens[after].Word != "of" {
		return false
	}
	for after < len(l.Tokens) && slices.Contains([]string{"of", "the", "each", "all", "every"}, l.Tokens[after].Word) {
		after++
	}
	return after < len(l.Tokens) && table[after] == IsName
}

// IsQualified reports whether a token names a column together with other words, or beside its table.
func (l *Links) IsQualified(token int, r schema.Ref) bool {
	return r.Column >= 0 && l.Strength(token, r) == IsName && l.isQualified(l.Index.elementOf(r), token)
}

// ownsAny reports whether an element is a table that holds one of the columns, or that one points at.
func (l *Links) ownsAny(element int, columns []int) bool {
	x, own := l.Index, l.Index.elements[element]
	return own.isTable() && slices.ContainsFunc(columns, func(c int) bool {
		edge, foreign := x.EdgeOf(x.elements[c].ref)
		return x.elements[c].ref.Table == own.ref.Table || foreign && x.Edges[edge].Parent == own.ref.Table
	})
}

// linkInitials links "gross domestic product" to a column called gdp, and "purchase order" to po_date.
func (l *Links) linkInitials() {
	const longest = 4
	for first, opening := range l.terms {
		var initials strings.Builder
		for last := first; last < min(first+longest, len(l.terms)) && !opening.stop && l.Tokens[last].Kind == question.Word &&
			l.terms[last].word != ""; last++ {
			initials.WriteByte(l.terms[last].word[0])
			id, known := l.Index.termIDs[initials.String()]
			span := question.Span{First: first, Last: last}
			if known && !l.terms[last].stop && l.mayHaveInitials(span, l.Index.terms[id]) {
				l.linkTerm(id, span)
			}
		}
	}
}

// mayHaveInitials asks more of two letters, which fit very many pairs of words.
func (l *Links) mayHaveInitials(span question.Span, initials term) bool {
	if len(initials.word) != 2 {
		return len(initials.word) > 2 && isUncommon(initials.vector)
	}
	_, isName := l.Index.termIDs[l.terms[span.First].word]
	return !isName && !initials.stop && initials.word != "id" && isUncommon(initials.vector)
}

func (l *Links) linkTerm(id int, span question.Span) {
	for e, element := range l.Index.elements {
		switch name := element.names[0]; {
		case slices.Equal(name, []int{id}):
			l.raise(e, span, IsName)
		case len(name) > 0 && name[0] == id: // further on, it is more likely a unit
			l.raise(e, span, InName)
		}
	}
}

func isUncommon(vector int32) bool { return vector == 0 || vector > commonWords }

// genericHeads add nothing to the name before them: "email address", "phone number".
var genericHeads = set("address addresses number numbers name names")

// settleSiblings weakens links that a column of the same table has the better claim to.
func (l *Links) settleSiblings() {
	x := l.Index
	for t, table := range x.Tables {
		first, end := x.start[t]+1, x.start[t]+1+len(table.Columns)
		for i := range l.Tokens {
			plainHint, namedBefore := false, false
			for e := first; e < end; e++ {
				plainHint = plainHint || l.row(e)[i] == Similar && len(x.elements[e].names[0]) == 1
				namedBefore = namedBefore ||
					i > 0 && l.row(e)[i-1] == IsName && l.row(e)[i] < InName && l.row(first - 1)[i-1] < InName
			}
			for e := first; e < end && (plainHint || namedBefore); e++ {
				switch row, words := l.row(e), len(x.elements[e].names[0]); {
				case plainHint && row[i] == Similar && words > 1 &&
					slices.Max(row) == Similar: // "heavy" is weight before it is box_weight
					row[i] = Related
				case namedBefore && row[i] == IsName && words == 1 && genericHeads[l.terms[i].word]:
					row[i] = Related
				}
			}
		}
	}
}

// linkRoles links the words of a key's role, as in sales_agent_id, to the table that plays it.
func (l *Links) linkRoles() {
	x := l.Index
	for _, edge := range x.Edges {
		key := x.elementOf(edge.Key())
		if edge.Child == edge.Parent || slices.Max(l.row(key)) < InName {
			continue
		}
		role := x.Role(edge)
		if len(role) == 0 || slices.ContainsFunc(role, func(word string) bool { return !l.Mentions(word) }) {
			continue
		}
		for i, said := range l.terms {
			if said.stem == stem(role[len(role)-1]) && l.row(x.start[edge.Child])[i] < InName {
				l.raise(x.start[edge.Parent], question.Span{First: i, Last: i}, InName)
			}
		}
	}
}
