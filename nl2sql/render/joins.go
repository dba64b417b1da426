package render

import (
	"slices"
	"strings"

	"sqlgloss/internal/spelling"
	"sqlgloss/nl2sql/grammar"
	"sqlgloss/nl2sql/layout"
	"sqlgloss/nl2sql/link"
	"sqlgloss/nl2sql/schema"
)

// source is one entry of a FROM clause.
type source struct {
	table int
	name  string      // the table's own, or an alias for its second use
	via   *schema.Ref // the key that reaches a second use

	// The first source has no link. The others join an earlier one.
	link          *layout.Edge
	child, parent *source
	optional      bool // a child stays without this parent
}

// join finds the block's sources, starting from the subject unless that is -1.
// The first key that leads to a table decides how that table is joined. Further
// keys, and a table's key to itself, each bring in another copy.
func (b *block) join(subject int) {
	tables, keys := b.q.Reads(), slices.Clone(b.q.Keys)
	b.q.Walk(func(e *grammar.Expr) {
		if e.Via != nil {
			keys = append(keys, *e.Via)
			if edge, ok := b.EdgeOf(*e.Via); !ok || b.Edges[edge].Parent != e.Ref.Table {
				b.fail("%s is no key to %s", b.Column(*e.Via).Name, b.Tables[e.Ref.Table].Name)
			}
		}
		if e.Op == grammar.Column {
			tables = append(tables, b.Column(e.Ref).Needs...)
		}
		b.qualified = b.qualified || e.Op == grammar.Some || e.Op == grammar.None
	})
	var chosen, copies []int
	for _, key := range keys {
		edge, ok := b.EdgeOf(key)
		switch {
		case !ok:
			b.fail("%s is not a key", b.Column(key).Name)
		case slices.Contains(chosen, edge) || slices.Contains(copies, edge):
		case b.Edges[edge].Parent == key.Table ||
			slices.ContainsFunc(chosen, func(i int) bool { return b.Edges[i].Parent == b.Edges[edge].Parent }):
			copies = append(copies, edge)
		default:
			chosen, tables = append(chosen, edge), append(tables, b.Edges[edge].Parent)
		}
	}
	if subject >= 0 {
		tables = append([]int{subject}, tables...)
	}
	b.connect(unique(tables), chosen)
	if b.err != nil {
		return
	}
	for _, edge := range copies {
		e := &b.Edges[edge]
		key := e.Key()
		s := &source{table: e.Parent, name: b.roleName(e), via: &key, link: e, child: b.plainSource(e.Child)}
		s.parent, b.sources = s, append(b.sources, s)
	}
	b.qualified = b.qualified || len(b.sources) > 1
}

// facts returns the tables that a block lists, totals or sorts by. Where they have keys to the others, they join them.
func (b *block) facts() []int {
	facts := &grammar.Query{Tables: b.q.Tables, Order: b.q.Order}
	b.q.Walk(func(e *grammar.Expr) {
		if e.Op.IsAggregate() {
			facts.Select = append(facts.Select, e)
		}
	})
	return facts.Reads()
}

// spokes returns the table that is grouped by, and the measured tables that have a key of their own to it.
func (b *block) spokes() (hub int, spokes []int) {
	grouped := (&grammar.Query{Group: b.q.Group}).Reads()
	if len(grouped) != 1 {
		return -1, nil
	}
	hub = grouped[0]
	var measured []int
	b.q.Walk(func(e *grammar.Expr) {
		if !e.Op.IsAggregate() {
			return
		}
		// A figure over several tables, such as a quantity times a price, needs those joined to each other.
		if tables := (&grammar.Query{Select: e.Args}).Reads(); len(tables) == 1 && e.Args[0].Via == nil {
			measured = append(measured, tables[0])
		}
	})
	for _, i := range b.Touching(hub) {
		if e := b.Edges[i]; e.Child != hub && slices.Contains(measured, e.Child) && len(b.Role(e)) == 0 {
			spokes = append(spokes, e.Child)
		}
	}
	return hub, spokes
}

func unique(list []int) []int {
	var kept []int
	for _, n := range list {
		if !slices.Contains(kept, n) {
			kept = append(kept, n)
		}
	}
	return kept
}

func (b *block) connect(tables, chosen []int) {
	hub, spokes := b.spokes()
	facts := b.facts()
	steps := b.Connect(tables, func(edge int) float64 {
		e := &b.Edges[edge]
		switch {
		case slices.Contains(chosen, edge):
			return -0.95
		case slices.Contains(spokes, e.Parent) && (e.Child == hub || slices.Contains(spokes, e.Child)):
			return 2 // a depot's vans and its trips are each its own, and not the trips of its vans
		case slices.Contains(facts, e.Child):
			return b.keyBias(e) - 0.3 // the hours on a project are those of who logged them, and not of its owner
		}
		return b.keyBias(e)
	})
	if steps == nil {
		b.fail("no key joins the tables")
	}
	for _, step := range steps {
		s := &source{table: step.Table, name: b.Tables[step.Table].Name}
		b.sources, b.Reads = append(b.sources, s), append(b.Reads, step.Table)
		if step.Edge >= 0 {
			s.link = &b.Edges[step.Edge]
			b.Joins = append(b.Joins, *s.link)
			s.child, s.parent = b.plainSource(s.link.Child), b.plainSource(s.link.Parent)
		}
	}
}

// keyBias breaks ties between paths: towards tables that the question names,
// and away from a key with a role, such as manager_id, that it does not mention.
func (b *block) keyBias(e *layout.Edge) float64 {
	bias := 0.001 * float64(min(e.Key().Column, 20)) // the earlier of two keys is the owner's
	for _, t := range []int{e.Child, e.Parent} {
		if b.links.Best(schema.Ref{Table: t, Column: -1}) == link.IsName {
			bias -= 0.08
		}
	}
	child := schema.Natural(b.Tables[e.Child].Name)
	switch role := b.Role(*e); {
	case slices.ContainsFunc(role, func(word string) bool {
		return b.links.Mentions(word) && !strings.Contains(child, word)
	}):
		bias -= 0.4 // more than the usual key is spared
	case len(role) > 0 && b.ArePaired(e.Child, e.Parent):
		bias += 1.3 // the members of a club are not its founder
	case len(role) > 0:
		bias += 0.2 // more than naming its two tables takes off
	}
	return bias
}

// roleName names a table's second use after the key that leads to it.
func (b *block) roleName(e *layout.Edge) string {
	words := slices.DeleteFunc(spelling.Words(b.Column(e.Key()).Name), func(w string) bool { return w == "id" })
	name := strings.Join(words, "_")
	for name == "" || b.FindTable(name) >= 0 ||
		slices.ContainsFunc(b.sources, func(s *source) bool { return s.name == name }) {
		name = strings.TrimSuffix("other_"+name, "_")
	}
	return name
}

func (b *block) plainSource(table int) *source {
	return b.sources[slices.IndexFunc(b.sources, func(s *source) bool { return s.table == table && s.via == nil })]
}

// sourceOf returns the source of a column or a table.
func (b *block) sourceOf(e *grammar.Expr) *source {
	for _, s := range b.sources {
		if e.Via != nil && s.via != nil && *s.via == *e.Via {
			return s
		}
	}
	return b.plainSource(e.Ref.Table)
}

func (b *block) declare(s *source) string {
	if table := b.Tables[s.table].Name; table != s.name {
		return Name(table) + " AS " + Name(s.name)
	}
	return Name(s.name)
}

func (b *block) on(s *source) string {
	var tests []string
	for _, pair := range s.link.Pairs {
		from := Name(s.child.name) + "." + Name(b.Column(pair.From).Name)
		to := Name(s.parent.name) + "." + Name(b.Column(pair.To).Name)
		tests = append(tests, from+" = "+to)
	}
	return strings.Join(tests, " AND ")
}

func (b *block) from(sources []*source) string {
	text := b.declare(sources[0])
	for _, s := range sources[1:] {
		if s.optional {
			text += " LEFT"
		}
		if slices.Contains(sources, s.child) && slices.Contains(sources, s.parent) {
			text += " JOIN " + b.declare(s) + " ON " + b.on(s)
		} else {
			text += " CROSS JOIN " + b.declare(s)
		}
	}
	return text
}

// related tests whether a row of the outer block has related rows that meet e's clauses.
func (b *block) related(e *grammar.Expr) string {
	if q := e.Query; q.Group != nil || q.Having != nil || q.Order != nil || q.Limit != nil || b.derived != nil {
		return b.fail("related rows can only be filtered")
	}
	inner := &block{renderer: b.renderer, q: e.Query, qualified: true}
	if edge := b.selfEdge(e); edge != nil {
		// The inner rows are those of the same table that point at the outer row.
		outer := b.plainSource(e.Ref.Table)
		s := &source{table: outer.table, name: "other_" + outer.name, link: edge, parent: outer}
		s.child, inner.sources = s, []*source{{table: -1}, s}
	} else {
		inner.join(e.Ref.Table)
	}
	if b.err != nil || len(inner.sources) < 2 {
		return b.fail("no related table is named")
	}
	if e.Op == grammar.None {
		return "NOT " + inner.exists()
	}
	return inner.exists()
}

func (b *block) selfEdge(e *grammar.Expr) *layout.Edge {
	t := e.Ref.Table
	if slices.ContainsFunc(e.Query.Reads(), func(other int) bool { return other != t }) {
		return nil
	}
	for _, i := range b.Touching(t) {
		if edge := &b.Edges[i]; edge.Child == edge.Parent && (e.Query.Keys == nil || e.Query.Keys[0] == edge.Key()) {
			return edge
		}
	}
	return nil
}

// exists writes the block as a subquery that is correlated with its first source.
func (b *block) exists() string {
	inner := b.sources[1:]
	var tests []string
	for _, s := range inner {
		if !slices.Contains(inner, s.child) || !slices.Contains(inner, s.parent) {
			tests = append(tests, b.on(s))
		}
	}
	if b.aggregates(b.q.Where) {
		return b.fail("related rows cannot be filtered by a total")
	}
	for _, test := range b.q.Where.Conjuncts() {
		tests = append(tests, b.conjunct(test))
	}
	return "EXISTS (SELECT 1 FROM " + b.from(inner) + " WHERE " + strings.Join(tests, " AND ") + ")"
}
