package engine

import (
	"slices"
	"strings"

	"sqlgloss/nl2sql/grammar"
	"sqlgloss/nl2sql/layout"
	"sqlgloss/nl2sql/link"
	"sqlgloss/nl2sql/question"
	"sqlgloss/nl2sql/schema"
)

// isAccounted reports whether a token is a value of the query, names something in it, or cannot change the answer.
// The words that say how to query are judged apart, by unmetDemands.
func (b *beam) isAccounted(r *reading, u usage, i int) bool {
	l := b.links
	token := l.Tokens[i]
	inQuery, inSchema := u.strength(l, i), l.Strongest(i)
	switch {
	case token.Word == "once" || token.Word == "twice":
		return b.wordAt(i-1) == "least" && token.Word == "once" || !u.inValue[i] && !b.mustBeUsed(i, u) || b.isCounted(r, i)
	case u.inValue[i], token.Kind == question.Mark, slices.Contains(r.Units, i):
		return true
	case b.picksNamedRows(r, u, i), b.betterColumn(r, u, i) != nil:
		return false
	case inQuery >= link.InName:
		return !b.isOnlyShown(r, u, i) && !b.isReversed(r, i) && !b.isNotShown(r, i) &&
			!b.standsInForTable(u, i) && !b.isAnothersColumn(r, u, i)
	case token.Kind != question.Word || token.Period != nil:
		return !b.mustBeUsed(i, u)
	case inSchema == link.IsName && b.namesOwnMeasure(i):
		return false
	case l.IsPhrasing(i), l.IsPluralOfPhrasing(i), u.repeats(l, i), b.namesDatabase(i):
		return true
	case inSchema != link.IsValue && (l.Negates(i) && inSchema < link.InName || b.isFollowedLean(r, i)):
		return true
	case inQuery == link.Similar && (b.isAttributeOfNothing(u, i) || b.namesAbsentTable(u, i)):
		return false
	case inSchema == link.IsValue:
		return inQuery == link.Similar && (isVerb(l, i) || u.resemblesTable(l, i))
	case inSchema == link.IsName:
		return inQuery == link.Similar || b.namesNeighbour(r, i) || isVerb(l, i) && !b.namesStateOf(r, i)
	}
	return inQuery == link.Similar || manners[token.Word] || token.Word == "file" && b.wordAt(i-1) == "on" ||
		isVerb(l, i) && !b.isPredicate(r, i) ||
		b.describesName(u, i) || b.extendsName(u, i)
}

// strength returns the strongest link from a token to a name that the query reads or joins by.
func (u usage) strength(l *link.Links, token int) (strongest link.Strength) {
	for _, r := range slices.Concat(u.read, u.keys) {
		if s := l.Strength(token, r); s != link.IsValue && s != link.InValue {
			strongest = max(strongest, s)
		}
	}
	return strongest
}

// resemblesTable reports whether a token is nearly the name of a table that is read.
func (u usage) resemblesTable(l *link.Links, token int) bool {
	return slices.ContainsFunc(u.read, func(r schema.Ref) bool {
		return r.Column < 0 && l.Strength(token, r) == link.Similar
	})
}

// repeats reports whether the same word is a value of the query elsewhere.
func (u usage) repeats(l *link.Links, token int) bool {
	for i, other := range l.Tokens {
		if u.inValue[i] && schema.Singular(other.Word) == schema.Singular(l.Tokens[token].Word) {
			return true
		}
	}
	return false
}

func (b *beam) namesDatabase(token int) bool {
	name := strings.Fields(schema.Natural(b.links.Index.Name))
	return slices.Contains(name, schema.Singular(b.links.Tokens[token].Word)) && b.links.Strongest(token) < link.InName
}

// betterColumn returns a column of the query's tables that a token names more
// closely than anything which the query reads, where it reads a look-alike. It is nil if there is none.
func (b *beam) betterColumn(r *reading, u usage, token int) *schema.Ref {
	l := b.links
	inQuery := u.strength(l, token)
	if inQuery != link.Similar && inQuery != link.InName || l.IsPhrasing(token) || isVerb(l, token) ||
		b.lookAlike(u, token) == nil || b.tableNamed(token) >= 0 {
		return nil
	}
	var better []schema.Ref
	for _, column := range l.Linked(token, inQuery+1) {
		_, isKey := l.Index.EdgeOf(column)
		if column.Column >= 0 && !isKey && l.Strength(token, column) != link.IsValue &&
			slices.Contains(r.Reads, column.Table) {
			better = append(better, column)
		}
	}
	if len(better) != 1 {
		return nil
	}
	return &better[0]
}

// lookAlike returns a column that the query reads, which a token resembles and no word names outright, or nil.
func (b *beam) lookAlike(u usage, token int) *schema.Ref {
	i := slices.IndexFunc(u.columns, func(r schema.Ref) bool {
		return b.links.Strength(token, r) >= link.Similar && b.links.Best(r) < link.IsValue
	})
	if i < 0 {
		return nil
	}
	return &u.columns[i]
}

// isCounted reports whether a token is a value that is compared with anything but a key.
func (b *beam) isCounted(r *reading, token int) bool {
	return find(r.query, func(e *grammar.Expr) bool {
		isValue := func(e *grammar.Expr) bool { return e.Op == grammar.Value && e.Span.First == token }
		return e.Op.IsComparison() && holds(e, isValue) && (e.Args[0].Op != grammar.Column || b.isQuantity(e.Args[0].Ref))
	}) != nil
}

// isPredicate reports whether a verb ends its clause, and so says something of the rows themselves, where the query has
// no second table for it to lead to: "how many customers defected".
func (b *beam) isPredicate(r *reading, token int) bool {
	l := b.links
	word := l.Tokens[token].Word
	endsClause := token+1 == len(l.Tokens) || l.Tokens[token+1].PartsClauses()
	isAboutRows := token > 0 && (b.tableNamed(token-1) >= 0 || auxiliaries[b.wordAt(token-1)])
	isAboutValue := slices.ContainsFunc(r.query.Select, func(e *grammar.Expr) bool { return e.Op == grammar.Column })
	return endsClause && isAboutRows && !isAboutValue && len(r.Reads) == 1 && isParticiple(word) && !existing[word]
}

// picksNamedRows reports whether a token is a value in a table that the question names, which the query does not test,
// and either stands before that name or has been taken for a column of a table that no word names.
func (b *beam) picksNamedRows(r *reading, u usage, token int) bool {
	l := b.links
	isNamed := func(t int) bool { return l.Best(wholeTable(t)) == link.IsName }
	explains := func(read schema.Ref) bool {
		return l.Strength(token, read) >= link.InName && l.Strength(token, read) != link.IsValue && isNamed(read.Table)
	}
	if l.IsPhrasing(token) || slices.ContainsFunc(u.read, explains) || u.repeats(l, token) {
		return false
	}
	return slices.ContainsFunc(l.Linked(token, link.IsValue), func(holder schema.Ref) bool {
		if l.Strength(token, holder) != link.IsValue || !slices.Contains(r.Reads, holder.Table) || tests(r.query, holder) {
			return false
		}
		standsBefore := token+1 < len(l.Tokens) && l.Strength(token+1, wholeTable(holder.Table)) == link.IsName
		isTakenForFlag := slices.ContainsFunc(statesNamed(l, token), func(s schema.Ref) bool { return tests(r.query, s) })
		return standsBefore && u.strength(l, token) < link.InName || isTakenForFlag && isNamed(holder.Table)
	})
}

// isReversed reports whether a token names a flag or a date that the query wants unset, although no word negates.
func (b *beam) isReversed(r *reading, token int) bool {
	// In "active users with no phone" it is not the flag that is negated.
	isPlainAdjective := token+1 < len(b.links.Tokens) && b.tableNamed(token+1) >= 0
	for i := 0; i <= token && isPlainAdjective; i++ {
		isPlainAdjective = !b.links.Negates(i) && !b.skips(i) && !exceptionWords[b.wordAt(i)]
	}
	isPlainAdjective = isPlainAdjective && !slices.ContainsFunc(b.links.Tokens[:token], question.Token.PartsClauses)
	return (isPlainAdjective || !b.mayExclude()) && find(r.query, func(e *grammar.Expr) bool {
		isUnset := e.Op == grammar.IsFalse || e.Op == grammar.IsNull && strings.HasSuffix(b.wordAt(token), "ed")
		return isUnset && !e.Negated && slices.Contains(statesNamed(b.links, token), e.Args[0].Ref)
	}) != nil
}

// isNotShown reports whether a token stands in a list of columns to show, and its column is only tested.
func (b *beam) isNotShown(r *reading, token int) bool {
	l := b.links
	isShown := func(i int) bool {
		return i >= 0 && i < len(l.Tokens) && slices.ContainsFunc(r.query.Select, func(e *grammar.Expr) bool {
			return e.Op == grammar.Table || b.refersTo(question.Span{First: i, Last: i}, e)
		})
	}
	isSeparator := func(i int) bool { return b.wordAt(i) == "," || b.wordAt(i) == "and" }
	return b.tableNamed(token) < 0 && isSeparator(token-1) && isSeparator(token+1) && isShown(token-2) && !isShown(token)
}

// isFollowedLean reports a word such as "busiest" that some order or comparison of the query follows.
func (b *beam) isFollowedLean(r *reading, token int) bool {
	return b.links.Lean(token) != 0 && slopesOf(r.query) != nil
}

// isAttributeOfNothing reports whether a token asks for something "of" the rows, and merely resembles a table's name.
func (b *beam) isAttributeOfNothing(u usage, token int) bool {
	l := b.links
	return b.wordAt(token+1) == "of" && !slices.ContainsFunc(u.read, func(r schema.Ref) bool {
		return l.Strength(token, r) == link.Similar && (r.Column >= 0 || l.IsSynonym(token, r))
	})
}

// namesAbsentTable reports whether a token is taken for a table that it only resembles, while a key of its very name
// shows that it has a table of its own, which is not there or may not be read.
func (b *beam) namesAbsentTable(u usage, token int) bool {
	l := b.links
	return u.resemblesTable(l, token) && slices.ContainsFunc(l.Linked(token, link.InName), func(r schema.Ref) bool {
		return r.Column >= 0 && l.Index.IsLooseKey(r)
	})
}

// namesStateOf reports whether a token names a flag, or a date that may be missing, of a table that is read.
func (b *beam) namesStateOf(r *reading, token int) bool {
	return slices.ContainsFunc(statesNamed(b.links, token), func(state schema.Ref) bool {
		return slices.Contains(r.Reads, state.Table)
	})
}

// namesNeighbour reports whether a token names a table that every row which is read belongs to, and only says whose
// the rows are: "the rooms of the hotels".
func (b *beam) namesNeighbour(r *reading, token int) bool {
	l := b.links
	isFirst := true // the first table that a question names is what it is about
	for i := range token {
		isFirst = isFirst && l.Strongest(i) < link.InName
	}
	isWanted := isFirst || wanting[b.wordAt(token-1)]
	return (!isWanted || qualifiesNext(l, token)) && slices.ContainsFunc(l.Index.Edges, func(e layout.Edge) bool {
		return slices.Contains(r.Reads, e.Child) && l.Strength(token, wholeTable(e.Parent)) == link.IsName
	})
}

// describesName reports whether a token is related in meaning to the very thing that the word beside it names:
// "zip" in "zip code" for a postal_code.
func (b *beam) describesName(u usage, token int) bool {
	l := b.links
	return slices.ContainsFunc(u.read, func(r schema.Ref) bool {
		names := func(i int) bool { return i >= 0 && i < len(l.Tokens) && l.Strength(i, r) >= link.InName }
		return l.Strength(token, r) == link.Related && (r.Column >= 0 && names(token+1) || names(token-1))
	})
}

// extendsName reports a noun that adds nothing to the table's name before it: "staff member", "order history".
func (b *beam) extendsName(u usage, token int) bool {
	return token > 0 && emptyHeads[schema.Singular(b.wordAt(token))] && u.strength(b.links, token-1) >= link.InName
}

// isOnlyShown reports whether a token picks rows, as "active" does in "active users", and the query just shows its
// column.
func (b *beam) isOnlyShown(r *reading, u usage, token int) bool {
	l := b.links
	if token+1 == len(l.Tokens) || b.tableNamed(token+1) < 0 {
		return false
	}
	states := statesNamed(l, token)
	isOtherwiseRead := slices.ContainsFunc(u.read, func(read schema.Ref) bool {
		return l.Strength(token, read) >= link.InName && !slices.Contains(states, read)
	})
	return !isOtherwiseRead && !slices.ContainsFunc(states, func(state schema.Ref) bool {
		return len(find(r.query, isColumn(state))) > 1 || !shows(r.query, columnAt(state)) && slices.Contains(u.read, state)
	})
}

// tableNamed returns a table whose whole name a token is part of, or -1.
func (b *beam) tableNamed(token int) int {
	for _, r := range b.links.Linked(token, link.IsName) {
		if r.Column < 0 {
			return r.Table
		}
	}
	return -1
}

// standsInForTable reports whether a token is only found in a key to a table that is not there, or that the account
// may not read, and no other word leads to the key's own table. "How many vendors" is not answered by vendor_id.
func (b *beam) standsInForTable(u usage, token int) bool {
	l := b.links
	for _, r := range u.read {
		if l.Strength(token, r) >= link.InName && (l.Strength(token, r) == link.IsName || !l.Index.IsLooseKey(r)) {
			return false
		}
	}
	for i := range l.Tokens {
		if i != token && (u.inValue[i] || !l.IsPhrasing(i) && u.strength(l, i) >= link.Related) {
			return false
		}
	}
	return !slices.ContainsFunc(u.keys, func(r schema.Ref) bool { return l.Strength(token, r) >= link.InName })
}

// isAnothersColumn reports whether a token's column is shown from a table that no word names, and that merely shares
// a parent or a child with the named one. "Email of the vendors" is not that of the buyers who ordered from them.
func (b *beam) isAnothersColumn(r *reading, u usage, token int) bool {
	l := b.links
	isNamed := func(t int) bool { return l.Best(wholeTable(t)) >= link.Similar }
	for _, e := range r.query.Select {
		if e.Op != grammar.Column || e.Via != nil || l.Strength(token, e.Ref) != link.IsName || isNamed(e.Ref.Table) {
			continue
		}
		owner := b.ownerOf(token)
		if owner >= 0 && slices.Contains(r.Reads, owner) && !descends(r.Joins, owner, e.Ref.Table) &&
			!descends(r.Joins, e.Ref.Table, owner) && l.Index.IsPersonal(e.Ref) {
			return true
		}
	}
	return false
}

// ownerOf returns the table that stands right beside a column's name, as in "vendor email" or "email of each vendor".
func (b *beam) ownerOf(token int) int {
	l := b.links
	for _, before := range []int{token - 1, token - 2} {
		if before >= 0 && b.tableNamed(before) >= 0 && (before == token-1 || l.Tokens[token-1].Word == "'s") {
			return b.tableNamed(before)
		}
	}
	after := token + 1
	for after < len(l.Tokens)-1 && slices.Contains([]string{"of", "the", "all", "each", "our"}, l.Tokens[after].Word) {
		after++
	}
	if after > token+1 && l.Tokens[token+1].Word == "of" {
		return b.tableNamed(after)
	}
	return -1
}

// descends reports whether the joins lead from a table up to another by keys alone.
func descends(joins []layout.Edge, from, to int) bool {
	reached := []int{from}
	for i := 0; i < len(reached); i++ {
		for _, e := range joins {
			if e.Child == reached[i] && !slices.Contains(reached, e.Parent) {
				reached = append(reached, e.Parent)
			}
		}
	}
	return slices.Contains(reached, to)
}
