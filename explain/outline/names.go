package outline

import (
	"maps"
	"slices"
	"strings"

	"sqlgloss/explain/prose"
	"sqlgloss/explain/rules"
	"sqlgloss/internal/spelling"
	"sqlgloss/sqlgraph/query"
)

// maxPrefix is the longest prefix that is taken for a table's initials, as in ol_amount.
const maxPrefix = 3

func prefixOf(column string) string {
	prefix, rest, _ := strings.Cut(strings.ToLower(column), "_")
	if rest == "" || len(prefix) > maxPrefix {
		return ""
	}
	return prefix
}

// abbreviates reports whether a prefix is the table's first letter, and others of its letters in their order.
func abbreviates(prefix, table string) bool {
	if prefix == "" || !strings.HasPrefix(table, prefix[:1]) {
		return false
	}
	for _, letter := range prefix {
		var found bool
		_, table, found = strings.Cut(table, string(letter))
		if !found {
			return false
		}
	}
	return true
}

// studyNames finds the nouns that two tables would share, and the table that each prefix of columns stands for.
func (p *planner) studyNames(s *query.Statement) {
	p.clashes = map[string]bool{}
	p.families = map[string]int{}
	tables := map[string]bool{}
	prefixes := map[string]bool{}
	tableOfNoun := map[string]string{}
	p.tableOfNoun = tableOfNoun
	for _, b := range s.Blocks {
		for _, source := range b.AllSources() {
			p.uses[source.Block]++
			tables[strings.ToLower(source.Table)] = true
			noun, _ := prose.Nouns(source.Table)
			if other, seen := tableOfNoun[noun]; seen && other != prose.Table(source) {
				p.clashes[noun] = true
			}
			tableOfNoun[noun] = prose.Table(source)
			if family, _, isLong := strings.Cut(noun, " "); isLong {
				p.families[family]++
			}
		}
		b.Walk(func(e *query.Expr) {
			if e.Kind == query.Column {
				prefixes[prefixOf(e.Name)] = true
			}
		})
	}
	// A short noun must not be another table's noun, short or whole.
	for noun := range tableOfNoun {
		family, short, _ := strings.Cut(noun, " ")
		for other := range tableOfNoun {
			if _, otherShort, _ := strings.Cut(other, " "); other != noun && (other == short || otherShort == short) {
				delete(p.families, family)
			}
		}
	}
	p.prefixes = matchPrefixes(slices.Sorted(maps.Keys(prefixes)), slices.Sorted(maps.Keys(tables)))
}

// matchPrefixes pairs by elimination: once ps is part_supplier, p can only be part. One pair alone is no custom.
func matchPrefixes(prefixes, tables []string) map[string]string {
	matched := map[string]string{}
	for before := -1; before < len(matched); {
		before = len(matched)
		for _, prefix := range prefixes {
			fits := func(table string) bool { return abbreviates(prefix, table) }
			at := slices.IndexFunc(tables, fits)
			if matched[prefix] == "" && at >= 0 && !slices.ContainsFunc(tables[at+1:], fits) {
				matched[prefix] = tables[at]
				tables = slices.Delete(tables, at, at+1)
			}
		}
	}
	if len(matched) < 2 {
		return nil
	}
	return matched
}

// followsPrefixes reports whether each table of the block has initials, and each bare column starts with some.
func (b *block) followsPrefixes() bool {
	known := slices.Collect(maps.Values(b.prefixes))
	hasNone := func(s *query.Source) bool { return !slices.Contains(known, strings.ToLower(s.Table)) }
	follows := b.prefixes != nil && !slices.ContainsFunc(b.sources, hasNone)
	b.Walk(func(e *query.Expr) {
		if follows && e.Kind == query.Column && !e.Qualified {
			follows = b.byPrefix(e) != nil
		}
	})
	return follows
}

// byPrefix finds the one table in view, the nearest first, that a column's prefix stands for.
func (b *block) byPrefix(e *query.Expr) *query.Source {
	table := b.prefixes[prefixOf(e.Name)]
	isNamed := func(s *query.Source) bool { return strings.EqualFold(s.Table, table) }
	for in := b; in != nil && table != "" && e.Op == ""; in = in.outer {
		at := slices.IndexFunc(in.sources, isNamed)
		if at < 0 {
			continue
		}
		if slices.ContainsFunc(in.sources[at+1:], isNamed) {
			return nil
		}
		return in.sources[at]
	}
	return nil
}

// owner returns the source of a column, or nil if only the schema could tell.
func (b *block) owner(e *query.Expr) *query.Source {
	if b.isPrefixed && !e.Qualified && e.Kind == query.Column {
		if s := b.byPrefix(e); s != nil {
			return s
		}
	}
	return e.Source
}

func (b *block) isJoin() bool { return len(b.sources) > 1 && !b.isFolded }

func (b *block) holds(s *query.Source) bool { return slices.Contains(b.sources, s) }

// shortName is a column's name without the initials of its table, where the table is said anyway.
func (b *block) shortName(e *query.Expr) string {
	s := b.owner(e)
	isInitialled := s != nil && s.Table != "" && strings.EqualFold(b.prefixes[prefixOf(e.Name)], s.Table)
	if b.isPrefixed && isInitialled || b.isHandedOn(e) {
		return e.Name[len(prefixOf(e.Name))+1:]
	}
	return e.Name
}

// isHandedOn reports a column that a subquery returns under its own name, and tells without its initials.
func (b *block) isHandedOn(e *query.Expr) bool {
	if e.Source == nil || b.blocks[e.Source.Block] == nil || e.Source.Block.Renamed != nil || e.Source.Block.Recursive {
		return false
	}
	inner := b.blocks[e.Source.Block]
	return slices.ContainsFunc(flattened(inner.Items), func(item *query.Expr) bool {
		return item.Kind == query.Column && item.Alias == "" && item.Name == e.Name && inner.shortName(item) != e.Name
	})
}

// nouns returns what one row of a source is called, and what several are.
func (b *block) nouns(s *query.Source) (one, many string) {
	one, many = prose.Nouns(s.Table)
	switch {
	case s.Block != nil:
		one, many = b.nameOf(s.Block).one, b.nameOf(s.Block).many
	case one == "" || s.Schema != "" || b.clashes[one]:
		one, many = prose.Table(s)+" row", prose.Table(s)+" rows"
	}
	if role := b.roles[s]; role != "" {
		return role, role + " rows"
	}
	if s.NeedsAlias && b.needsAlias(s) {
		return one + " " + prose.Name(s.Alias), many + " " + prose.Name(s.Alias)
	}
	return one, many
}

// needsAlias is false for the only table of this block or the next one out: "that product" tells those apart.
// It is also false where the table's one twin is called by its role.
func (b *block) needsAlias(s *query.Source) bool {
	isOnly := func(in *block) bool { return in != nil && in.holds(s) && !in.hasTwin(s) }
	isPair := b.outer == nil && len(b.sources) == 2 && b.holds(s)
	hasRole := func(other *query.Source) bool { return b.roles[other] != "" }
	return !isOnly(b) && !isOnly(b.outer) && (!isPair || !slices.ContainsFunc(b.sources, hasRole))
}

// takeRole calls a table that is joined twice after the column that points to its id, as "manager" for manager_id.
// It reports whether it could.
func (b *block) takeRole(s *query.Source, tie *query.Expr) bool {
	words := spelling.Words(tie.Args[1].Name)
	if !b.hasTwin(s) || s.Table == "" || fold(tie.Args[0].Name) != "id" || len(words) < 2 || words[len(words)-1] != "id" {
		return false
	}
	role, _ := prose.Nouns(strings.Join(words[:len(words)-1], "_"))
	if noun, _ := prose.Nouns(s.Table); role != "" && noun != "" && role != noun && b.tableOfNoun[role] != "" {
		role += " " + noun // a table has the role's name
	}
	isTaken := slices.Contains(slices.Collect(maps.Values(b.roles)), role) || b.tableOfNoun[role] != ""
	if role == "" || isTaken {
		return false
	}
	b.roles[s] = role
	return true
}

// noun refers to a row that has been introduced. It drops the database,
// and a first word that several tables share, such as "wp".
func (b *block) noun(s *query.Source) *node {
	one, _ := b.nouns(s)
	whole, _ := prose.Nouns(s.Table)
	if whole == "" || b.clashes[whole] || b.roles[s] != "" {
		return rules.Leaf("noun", one)
	}
	if s.Schema != "" {
		one = strings.Replace(one, prose.Table(s)+" row", whole, 1)
	}
	if family, short, _ := strings.Cut(one, " "); b.families[family] > 1 && strings.Contains(whole, " ") {
		one = short
	}
	return rules.Leaf("noun", one)
}

// withoutOwner turns "the order's total" into "total", at the start of a test or alone. Anything else stays as it is.
func (b *block) withoutOwner(n *node, s *query.Source) *node {
	isOwned := func(n *node) bool { return s != nil && n.Concept == "own" && n.Args[0].Text == b.noun(s).Text }
	switch {
	case isOwned(n):
		return n.Args[1]
	case len(n.Args) == 0 || !isOwned(n.Args[0]):
		return n
	}
	bare := rules.New(n.Concept, append([]*node{n.Args[0].Args[1]}, n.Args[1:]...)...)
	if !isOwn(bare) {
		return n
	}
	return bare
}

// introduce is the first mention of a source in a join.
func (b *block) introduce(s *query.Source, isPlural bool) *node {
	if s.Nested != nil {
		s = &query.Source{Block: &query.Block{Action: query.Select, Items: []*query.Expr{{Kind: query.Star}},
			Sources: s.Nested}}
		if inner := b.block(s.Block, b); len(inner.relations) == 1 && inner.conditions == nil {
			return rules.New("together", inner.introduce(inner.subject, isPlural), inner.relations[0])
		}
	}
	text, many := b.nouns(s)
	if isPlural {
		text = many
	}
	if s.Block != nil {
		return b.refer(text, b.nameOf(s.Block).at)
	}
	return inPartitions(rules.Leaf("noun", text), s)
}

// introduceParent is like introduce, and from then on calls a table that is joined twice by its role, not its alias.
func (b *block) introduceParent(s, from *query.Source) *node {
	if !s.NeedsAlias || s.Table == "" || from.NeedsAlias || from.Table == "" {
		return b.introduce(s, false)
	}
	unaliased := *s
	unaliased.NeedsAlias = false
	role := b.noun(from).Text + "'s " + b.noun(&unaliased).Text
	if slices.Contains(slices.Collect(maps.Values(b.roles)), role) {
		return b.introduce(s, false)
	}
	b.roles[s] = role
	return b.introduce(&unaliased, false)
}

func inPartitions(n *node, s *query.Source) *node {
	if s.Partitions == nil {
		return n
	}
	return rules.New("partition", n, names(s.Partitions))
}

func names(list []string) *node {
	shown := make([]string, len(list))
	for i, name := range list {
		shown[i] = prose.Name(name)
	}
	return label(prose.Series(shown, "and"))
}

// table names a source exactly.
func (b *block) table(s *query.Source) *node {
	if s.Block != nil || s.Nested != nil {
		return rules.New("the", b.introduce(s, true))
	}
	return inPartitions(rules.Leaf("table", prose.Table(s)), s)
}

// rowsOf is "customers" or "film rows", with the table's exact name.
func (b *block) rowsOf(s *query.Source) *node {
	switch {
	case s.Block != nil || s.Nested != nil:
		return b.introduce(s, true)
	case s.Schema == "" && prose.IsPlural(s.Table):
		return b.table(s)
	case s.Partitions != nil:
		return rules.New("rows-of", b.table(s))
	}
	return rules.New("named-rows", b.table(s))
}

// column is a column or a list of them, with its owner where there is a choice.
func (b *block) column(columns []*query.Expr, conjunction string) *node {
	shown := make([]string, len(columns))
	for i, e := range columns {
		shown[i] = prose.Qualified(e.Op, b.shortName(e))
	}
	first := columns[0]
	leaf := rules.Leaf("columns", prose.Series(shown, conjunction))
	if len(columns) == 1 {
		leaf.Concept = "column"
	}
	leaf.Name = first.Name
	s := b.owner(first)
	switch row := strings.ToLower(first.Op); {
	case row == "new" || row == "old": // in a trigger
		return rules.New("own", label(row+" row"), rules.Leaf("column", prose.Name(first.Name)))
	case s != nil && !b.holds(s) && b.outer != nil:
		b.dependOn(s)
		if slices.ContainsFunc(b.sources, func(own *query.Source) bool { return b.noun(own).Text == b.noun(s).Text }) {
			return rules.New("original", b.noun(s), leaf)
		}
		return rules.New("outer", b.noun(s), leaf)
	case s != nil && b.isJoin() && (s != b.sole || !b.isSoleSaid):
		b.isSoleSaid = s == b.sole
		return rules.New("own", b.noun(s), leaf)
	}
	return leaf
}

// dependOn notes that each block from here out to the source's own is worked out again for each of its rows.
func (b *block) dependOn(s *query.Source) {
	for in := b; in != nil && !in.holds(s); in = in.outer {
		if !slices.Contains(in.depends, s) {
			in.depends = append(in.depends, s)
		}
	}
}

func isColumn(n *node) bool { return n.Concept == "column" || n.Concept == "columns" }

func isDefinite(n *node) bool {
	return (n.Concept == "the" || n.Concept == "the-value") && isColumn(n.Args[0])
}

// definite gives a bare column its article, and a noun if its name is none.
func definite(n *node) *node {
	if n.Concept == "column" && !prose.IsNoun(n.Name) {
		return rules.New("the-value", n)
	}
	if isColumn(n) {
		return rules.New("the", n)
	}
	return n
}

// keyEndings end the name of a column that identifies a row.
var keyEndings = []string{"id", "key"}

// How well a column is named after a table.
const (
	unrelated = iota
	byStart   // custkey and customer
	byEnd     // user_id and auth_users
	byWhole
)

func fold(name string) string {
	return strings.ToLower(strings.NewReplacer("_", "", " ", "").Replace(name))
}

func namedAfter(column string, s *query.Source) int {
	const shortestStart = 4
	noun, _ := prose.Nouns(s.Table)
	for _, ending := range keyEndings {
		stem, found := strings.CutSuffix(fold(column), ending)
		switch {
		case !found || stem == "" || noun == "":
		case stem == fold(noun) || stem == fold(s.Table):
			return byWhole
		case endsInWords(noun, stem):
			return byEnd
		case ending == "key" && len(stem) >= shortestStart && strings.HasPrefix(fold(noun), stem):
			return byStart
		}
	}
	return unrelated
}

func endsInWords(noun, stem string) bool {
	for found := true; found; {
		_, noun, found = strings.Cut(noun, " ")
		if fold(noun) == stem {
			return true
		}
	}
	return false
}

// refersTo reports whether an equality makes the owner of key the row that column points to.
func (b *block) refersTo(column, key *query.Expr) bool {
	from := b.owner(column)
	to := b.owner(key)
	if refers, isDeclared := byDeclaredKey(from, to, column, key); isDeclared {
		return refers
	}
	name := fold(b.shortName(column))
	keyName := fold(b.shortName(key))
	if keyName == "id" {
		return namedAfter(name, to) > unrelated
	}
	return keyName == name && namedAfter(name, to) > namedAfter(name, from)
}

// identifies reports whether e is the key of its table in a join.
func (b *block) identifies(e *query.Expr) bool {
	s := b.owner(e)
	if e.Kind != query.Column || s == nil || !b.isJoin() || s.Table == "" {
		return false
	}
	return fold(b.shortName(e)) == "id" || namedAfter(b.shortName(e), s) == byWhole
}
