// Package link finds what the words of a question may refer to in a schema: by
// name, by meaning, by stored value and despite typing slips. From these links
// it chooses the part of a large schema that the model reads, and writes the
// model's input.
//
// An Index is immutable and may be shared. Links belong to one question.
package link

import (
	"slices"
	"strings"
	"sync"

	"sqlgloss/nl2sql/layout"
	"sqlgloss/nl2sql/lexicon"
	"sqlgloss/nl2sql/question"
	"sqlgloss/nl2sql/schema"
)

const (
	maxValueBytes   = 120 // longer texts are prose, which nobody types whole
	maxCommentWords = 12
	maxTitleWords   = 3 // a comment that opens with no more than these gives another name
)

// Index is a schema prepared for linking. Tables and columns are numbered
// together as elements: each table, then its columns.
type Index struct {
	*layout.Layout

	elements []element
	start    []int // by table: its element
	terms    []term
	termIDs  map[string]int
	states   map[string]bool // the stems in the names of flags and dates

	phrases    []func() []Phrase  // by element: its sampled values, prepared on first use
	values     map[string][]int32 // folded value to the elements that hold it
	valueWords map[string][]int32 // a word to the elements that hold it within a value
	numbers    map[string][]int32
	categories []term // the values, of one word, of columns that have few
}

type element struct {
	ref     schema.Ref // Column is -1 for a table
	names   [][]int    // terms of the name, then of each synonym
	comment []int
}

func (e *element) isTable() bool { return e.ref.Column < 0 }

// NewIndex prepares db, in time linear in its names and sampled values.
func NewIndex(db *schema.Database) *Index {
	x := &Index{
		Layout: layout.New(db), termIDs: map[string]int{}, states: map[string]bool{}, values: map[string][]int32{},
		valueWords: map[string][]int32{}, numbers: map[string][]int32{},
	}
	known := map[string][]int{}
	for t, table := range db.Tables {
		x.start = append(x.start, len(x.elements))
		names := namesOf(table.Name, table.Naming, table.Synonyms)
		x.addElement(known, schema.Ref{Table: t, Column: -1}, names, table.Comment)
		x.phrases = append(x.phrases, nil)
		for c, column := range table.Columns {
			comment := column.Comment
			if column.Codes != nil || column.Unit != "" && len(strings.Fields(comment)) == 1 {
				comment = "" // it has been read, and does not name the column
			}
			x.addElement(known, schema.Ref{Table: t, Column: c}, namesOf(column.Name, column.Naming, column.Synonyms), comment)
			for _, id := range x.elements[len(x.elements)-1].names[0] {
				if column.Class == schema.Flag || column.Class.IsDate() {
					x.states[x.terms[id].stem] = true
					for _, reading := range lexicon.Readings(x.terms[id].word) {
						x.states[stem(reading.Word)] = true
					}
				}
			}
			values := column.Values
			x.phrases = append(x.phrases, sync.OnceValue(func() []Phrase { return newPhrases(values) }))
			if column.Class == schema.Text {
				x.addValues(int32(len(x.elements)-1), column.Values)
				x.addCategories(column)
			} else if column.Class == schema.Number && !column.Primary {
				x.addNumbers(int32(len(x.elements)-1), column.Values)
			}
		}
	}
	return x
}

// namesOf lists all that a table or a column is called. The network reads the first.
func namesOf(stored string, naming schema.Naming, synonyms []string) []string {
	names := slices.Concat([]string{stored}, naming.Aliases, synonyms)
	if naming.Plain != "" {
		return slices.Insert(names, 0, naming.Plain)
	}
	return names
}

func (x *Index) addElement(known map[string][]int, ref schema.Ref, names []string, comment string) {
	e := element{ref: ref}
	title := strings.TrimSpace(comment[:strings.IndexAny(comment+".", ".,;:(\n")])
	if title != "" && len(strings.Fields(title)) <= maxTitleWords {
		names = append(names, title)
	}
	for _, text := range names {
		if known[text] == nil {
			known[text] = x.intern(nameTerms(text))
		}
		e.names = append(e.names, known[text])
	}
	for _, word := range question.Fields(comment) {
		if !stopWords[word] && len(e.comment) < maxCommentWords {
			e.comment = append(e.comment, x.intern([]term{newTerm(word)})...)
		}
	}
	x.elements = append(x.elements, e)
}

func (x *Index) intern(terms []term) []int {
	ids := make([]int, len(terms))
	for i, t := range terms {
		id, ok := x.termIDs[t.word]
		if !ok {
			id = len(x.terms)
			x.termIDs[t.word], x.terms = id, append(x.terms, t)
		}
		ids[i] = id
	}
	return ids
}

func (x *Index) addValues(element int32, values []string) {
	note := func(index map[string][]int32, key string) {
		if holders := index[key]; len(holders) == 0 || holders[len(holders)-1] != element {
			index[key] = append(holders, element)
		}
	}
	for _, value := range values {
		fields := question.Fields(value[:min(len(value), maxValueBytes)])
		if len(fields) > 0 && len(value) <= maxValueBytes {
			note(x.values, strings.Join(fields, ""))
		}
		for _, word := range fields {
			if len(fields) > 1 && len(word) > 2 && !stopWords[word] {
				note(x.valueWords, word)
			}
		}
	}
}

func (x *Index) addCategories(column schema.Column) {
	if !column.Complete || len(column.Values) > fewValues {
		return
	}
	for _, value := range column.Values {
		if fields := question.Fields(value); len(fields) == 1 && vectorOf(fields[0]) != 0 {
			x.categories = append(x.categories, newTerm(fields[0]))
		}
	}
}

// addNumbers notes a column's numbers, but for short ones, which are everywhere.
func (x *Index) addNumbers(element int32, values []string) {
	for _, value := range values {
		if strings.Contains(value, ".") {
			value = strings.TrimSuffix(strings.TrimRight(value, "0"), ".")
		}
		if len(value) > 3 {
			x.numbers[value] = append(x.numbers[value], element)
		}
	}
}

// elementOf numbers a column, or a table if r.Column is -1.
func (x *Index) elementOf(r schema.Ref) int { return x.start[r.Table] + 1 + r.Column }

func (x *Index) hasWord(element int, list map[string]bool) bool {
	return slices.ContainsFunc(x.elements[element].names[0], func(t int) bool { return list[x.terms[t].word] })
}

var (
	timeWords  = set("year yr date time day month season born founded")
	moneyWords = set("amount price total cost revenue sales fee salary value payment paid charge quantity")
)

// IsTimely reports whether a date or a year could be compared with the column.
func (x *Index) IsTimely(r schema.Ref) bool { return x.isTimely(x.elementOf(r)) }

func (x *Index) isTimely(element int) bool {
	e := x.elements[element]
	return !e.isTable() && (x.Column(e.ref).Class.IsDate() || x.hasWord(element, timeWords))
}
