// Package outline decides what is said of a read or write, and in what order. It makes a small graph for each
// line: one sentence where that is short, and else numbered steps under a summary. It chooses no words. The network
// or package rules words each graph, and Text lays the results out.
//
//	names.go       whose column is it, and what is a table's row called
//	joins.go       the joins, wherever they are written, as relations from one table
//	relatives.go   joins and subqueries that only choose rows, as conditions on that table
//	values.go      expressions, and their idioms
//	conditions.go  tests
//	subqueries.go  in place, or under a name
//	copies.go      INSERT .. SELECT, with each column beside its value
//	reads.go, writes.go, summary.go
//
// It knows of a value only what package query has asked, so an outline holds for every statement of its shape.
package outline

import (
	"fmt"
	"slices"
	"strings"

	"sqlgloss/explain/prose"
	"sqlgloss/explain/rules"
	"sqlgloss/sqlgraph/query"
)

// Lengths in words.
const (
	// sentenceWords is the most that a whole statement takes as one sentence.
	sentenceWords = 32
	// inlineWords is the most that a series takes before each member gets a line.
	inlineWords = 22
	// valueWords is the most that an expression takes before its parts get names.
	valueWords = 24
	// placeWords is the most that a subquery takes in its place.
	placeWords = 24
)

type node = rules.Node

// Line is one line of an explanation.
type Line struct {
	Graph *rules.Node
	// Before is the indent with the step's number or the dash, and After the closing mark.
	Before, After string
}

// Outline is all that is said of a statement.
type Outline struct {
	Lines []Line
	// Summary is the graph of the only line, where that is short enough.
	Summary *rules.Node
	// Essentials are what the summary is held to.
	Essentials Essentials
}

// Essentials are the facts of a statement that no summary may hide or change.
type Essentials struct {
	Action query.Action
	// Changed names the tables that a write changes.
	Changed []string
	// Conditions must all hold of a row. Each is given with its table's noun and without.
	// There are none if the filter is always true, or never.
	Conditions [][2]*rules.Node
	// IsDistinct is set for a SELECT DISTINCT, and IsRanked where a sort decides which rows a limit keeps.
	IsDistinct, IsRanked bool
	// HidesKey is set where the rows are grouped by a value that is not returned.
	HidesKey bool
}

// Of outlines a statement.
func Of(s *query.Statement) *Outline {
	p := newPlanner(s)
	main := p.block(s.Blocks[0], nil)
	o := &Outline{Essentials: main.essentials()}
	sentence := main.sentence()
	if sentence != nil && sentence.Words <= sentenceWords {
		o.Lines = []Line{{Graph: sentence, After: "."}}
	} else {
		o.Lines = layOut(main.steps(), "")
	}
	o.Lines = p.withNotes(o.Lines)
	if len(o.Lines) == 1 && o.Lines[0].Graph.Words <= prose.SummaryWords {
		o.Summary = o.Lines[0].Graph
	} else {
		o.Summary = main.summary()
	}
	return o
}

// OfExpression outlines the one item of a statement: a test as a clause, and anything else as a noun phrase.
// The first line is that, and any others explain the names in it.
func OfExpression(s *query.Statement) *Outline {
	p := newPlanner(s)
	b := &block{Block: s.Blocks[0], planner: p}
	e := b.Items[0]
	var graph *node
	if e.Kind == query.Test || e.Kind == query.Logic {
		graph = b.condition(e)
	} else {
		graph = b.value(e)
	}
	lines := p.withNotes([]Line{{Graph: graph}})
	return &Outline{Lines: lines}
}

// Text lays out a sentence for each line.
func (o *Outline) Text(sentences []string) string {
	lines := make([]string, len(sentences))
	for i, line := range o.Lines {
		sentence := sentences[i]
		if line.After != "" && !strings.HasSuffix(line.Before, dash) {
			sentence = prose.Capital(sentence)
		}
		lines[i] = line.Before + sentence + line.After
	}
	return strings.Join(lines, "\n")
}

// step is a line, and the list under it.
type step struct {
	graph *node
	list  []step
}

func say(concept string, args ...*node) step { return step{graph: rules.New(concept, args...)} }

func listed(heading *node, members []*node) step {
	s := step{graph: heading}
	for _, member := range members {
		s.list = append(s.list, step{graph: unbracketed(member)})
	}
	return s
}

// inlineOrListed says a concept of a series in one line if that is short, and else lists the members.
func inlineOrListed(concept string, joined *node, members []*node, before ...*node) step {
	if len(members) == 1 || joined.Words <= inlineWords && !isOpen(joined) {
		return say(concept, append(before, joined)...)
	}
	return listed(rules.New(concept+"-these", before...), members)
}

const dash = "- "

func layOut(steps []step, indent string) (lines []Line) {
	for i, s := range steps {
		number := ""
		if len(steps) > 1 {
			number = fmt.Sprint(i+1, ". ")
		}
		line := Line{Graph: s.graph, Before: indent + number, After: "."}
		if s.list != nil {
			line.After = ":"
		}
		lines = append(lines, line)
		lines = appendList(lines, s.list, indent+"   ")
	}
	return lines
}

func appendList(lines []Line, list []step, indent string) []Line {
	for _, s := range list {
		line := Line{Graph: s.graph, Before: indent + dash}
		if s.list != nil {
			line.After = ":"
		}
		lines = append(lines, line)
		lines = appendList(lines, s.list, indent+"  ")
	}
	return lines
}

// planner holds what the blocks of one statement share.
type planner struct {
	prefixes    map[string]string // the table that each prefix of columns stands for
	clashes     map[string]bool   // nouns that two tables would share
	tableOfNoun map[string]string
	families    map[string]int // how many sources start with each word
	blocks      map[*query.Block]*block
	named       []note
	references  map[*node]int                  // the place in named that each reference points to
	uses        map[*query.Block]int           // how many sources read each block
	isSet       map[*query.Block]bool          // the subqueries of IN, whose order and repeats do not count
	isFigure    map[*node]bool                 // the members of a series that have an aggregate
	roles       map[*query.Source]string       // "supplier's nation", for a table that is joined twice
	targets     map[*query.Block][]*query.Expr // the columns that an INSERT fills with a block's items
}

func newPlanner(s *query.Statement) *planner {
	p := &planner{
		references: map[*node]int{},
		uses:       map[*query.Block]int{},
		isSet:      map[*query.Block]bool{},
		isFigure:   map[*node]bool{},
		blocks:     map[*query.Block]*block{},
		roles:      map[*query.Source]string{},
		targets:    map[*query.Block][]*query.Expr{},
	}
	p.studyNames(s)
	return p
}

// block is a query block, with the graphs of its parts. Each is made once, as making one may name a subquery.
type block struct {
	*query.Block
	*planner
	outer *block

	sources    []*query.Source // without the parenthesised joins around them
	isPrefixed bool            // each bare column's prefix tells its table
	depends    []*query.Source // the rows of enclosing blocks that it uses
	name       *name
	told       *node // its result, as the enclosing block has it
	// sole owns every column of the calculation that is being told, and is said only for the first.
	sole       *query.Source
	isSoleSaid bool

	isInPlace  bool    // its steps are told as the first of the block that reads it
	isOuterRow bool    // the subject is the enclosing block's own row, found again by its id
	feeder     *block  // the SELECT of an INSERT, if its items are paired with the columns
	copies     []*node // those pairs, which a feeder has in place of items

	subject    *query.Source
	relations  []*node
	links      []link
	isFolded   bool                       // the joins are told among the conditions
	isRepeated bool                       // and each row is returned once for each of its matches
	joinedOn   map[*query.Source][]string // the columns by which an optional table is matched
	filter     []*query.Expr
	conditions []*node // one for each of filter
	absence    int     // the place of the condition that the only other table has no match, or -1
	verdict    verdict
	briefly    []*node // the conditions as a summary has them

	measure                      *query.Expr // the only aggregate of a grouped join, which a step introduces
	measured                     *node
	grouped                      *query.Expr // the only key, if it is too long to be said again
	lastAggregate                *node       // the graph that was made last for an aggregate
	perKey                       *node       // the grouping, if it can follow "for each"
	items, keys, having, sorting []*node
	results, sets, upserts       []*node
	given, computed              []*node
	limit, offset                *node
}

func (p *planner) block(q *query.Block, outer *block) *block {
	if b := p.blocks[q]; b != nil {
		return b
	}
	b := &block{Block: q, planner: p, outer: outer, absence: -1}
	p.blocks[q] = b
	b.sources = slices.DeleteFunc(q.AllSources(), func(s *query.Source) bool { return s.Nested != nil })
	b.isPrefixed = b.followsPrefixes()
	for _, s := range b.sources {
		if s.Block != nil {
			b.nameOf(s.Block)
		}
	}
	b.findJoins()
	b.readFilter()
	b.fold()
	b.briefly = each(b.conditions, func(c *node) *node { return b.withoutOwner(c, b.subject) })
	b.readResult()
	b.readWrite()
	return b
}

func (b *block) sentence() *node {
	switch b.Action {
	case query.Insert, query.Replace:
		return b.insertSentence()
	case query.Update, query.Delete:
		return b.changeSentence()
	}
	return b.readSentence()
}

func (b *block) steps() []step {
	switch b.Action {
	case query.Insert, query.Replace:
		return b.insertSteps()
	case query.Update, query.Delete:
		return b.changeSteps()
	}
	return b.readSteps()
}

func each[T any](list []T, graph func(T) *node) []*node {
	var graphs []*node
	for _, member := range list {
		graphs = append(graphs, graph(member))
	}
	return graphs
}

// mapped is n with each operand changed.
func mapped(n *node, change func(*node) *node) *node {
	changed := rules.New(n.Concept, each(n.Args, change)...)
	changed.Name = n.Name
	changed.Scale = n.Scale
	return changed
}

// replaced is n with one part in the place of another.
func replaced(n, old, part *node) *node {
	switch {
	case unbracketed(n) == old:
		return part
	case len(n.Args) == 0:
		return n
	}
	return mapped(n, func(arg *node) *node { return replaced(arg, old, part) })
}

func count(n int) *node { return rules.Leaf("number", fmt.Sprint(n)) }

func label(text string) *node { return rules.Leaf("label", text) }

func bracket(n *node) *node {
	if n.Concept == "bracket" {
		return n
	}
	return rules.New("bracket", n)
}

func unbracketed(n *node) *node {
	if n.Concept == "bracket" {
		return n.Args[0]
	}
	return n
}

// isOpen reports whether n has a condition of its own, which could seem to go on into the words after it.
func isOpen(n *node) bool {
	switch n.Concept {
	case "bracket", "false-that":
		return false
	case "whose", "where", "count-where", "sum-where", "having-one", "having-none", "has-one", "has-none",
		"share-where", "part-where":
		return true
	}
	return slices.ContainsFunc(n.Args, isOpen)
}

func closed(n *node) *node {
	if isOpen(n) {
		return bracket(n)
	}
	return n
}

// join makes a series in which no member runs into the next.
func join(concept string, members []*node) *node {
	members = slices.Clone(members)
	for i := range len(members) - 1 {
		members[i] = closed(members[i])
	}
	return rules.New(concept, members...)
}

// and makes a series, with a comma before its last member if any has an "and" of its own.
func and(members []*node) *node {
	if slices.ContainsFunc(members, func(n *node) bool { return n.Has("columns") }) {
		return join("and-long", members)
	}
	return join("and", members)
}
