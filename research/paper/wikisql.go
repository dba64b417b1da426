package paper

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
)

type wikiRow struct {
	Question string
	Header   []string
	SQL      struct {
		Sel, Agg int
		Conds    [][3]any // column, operator, value
	}
}

var (
	aggregates = []string{"", "max", "min", "count", "sum", "avg"}
	operators  = []string{"=", ">", "<"}
)

// ReadWikiSQL reads one of WikiSQL's splits.
func ReadWikiSQL(path string) ([]Pair, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var pairs []Pair
	for line := range bytes.Lines(data) {
		var row wikiRow
		if err := json.Unmarshal(line, &row); err != nil {
			return nil, fmt.Errorf("%s:%d: %w", path, len(pairs)+1, err)
		}
		pairs = append(pairs, row.pair())
	}
	return pairs, nil
}

func (row wikiRow) column(index int) []string {
	if name := tokenise(row.Header[index]); len(name) > 0 {
		return name
	}
	return []string{"column"}
}

func (row wikiRow) pair() Pair {
	p := Pair{SQL: []string{"select"}, Values: map[string][]string{}}
	parent := p.addNode([]string{"select"})
	selected := p.addNode(row.column(row.SQL.Sel), parent)
	if aggregate := aggregates[row.SQL.Agg]; aggregate != "" {
		p.SQL = append(p.SQL, aggregate)
		p.addNode([]string{aggregate}, selected)
	}
	p.SQL = append(p.SQL, p.Nodes[selected]...)
	if len(row.SQL.Conds) > 1 {
		parent = p.addNode([]string{"and"}, parent)
	}
	var values []string
	ends := []int{len(p.SQL)} // of the select list, and of each condition
	for i, cond := range row.SQL.Conds {
		value := strings.Join(tokenise(fmt.Sprint(cond[2])), " ")
		if !slices.Contains(values, value) {
			values = append(values, value)
		}
		placeholder := fmt.Sprint("val_", slices.Index(values, value))
		p.Values[placeholder] = strings.Fields(value)
		name := row.column(int(cond[0].(float64)))
		constraint := []string{operators[int(cond[1].(float64))], placeholder}
		p.SQL = slices.Concat(p.SQL, []string{[]string{"where", "and"}[min(i, 1)]}, name, constraint)
		ends = append(ends, len(p.SQL))

		column := p.addNode(name, parent)
		shared := slices.IndexFunc(p.Nodes, func(label []string) bool { return slices.Equal(label, constraint) })
		if shared >= 0 {
			p.Edges = append(p.Edges, [2]int{column, shared})
		} else {
			p.addNode(constraint, column)
		}
	}
	p.parse(ends)
	p.Conditions = len(row.SQL.Conds)
	p.Text = withPlaceholders(tokenise(row.Question), p.Values)
	return p
}

// parse makes the tree: a query is its select list and its filter, and a filter its conditions.
func (p *Pair) parse(ends []int) {
	var parts []int
	word := 0
	for _, end := range ends {
		var words []int
		for ; word < end; word++ {
			words = append(words, word)
		}
		parts = append(parts, p.addPhrase(words...))
	}
	if len(parts) > 1 {
		parts = []int{parts[0], p.addPhrase(parts[1:]...)}
	}
	p.addPhrase(parts...)
}

// withPlaceholders replaces, at each place, the longest value that stands there.
func withPlaceholders(text []string, values map[string][]string) []string {
	var out []string
	for len(text) > 0 {
		word, length := text[0], 0
		for placeholder, value := range values {
			if len(value) > length && len(value) <= len(text) && slices.Equal(text[:len(value)], value) {
				word, length = placeholder, len(value)
			}
		}
		out = append(out, word)
		text = text[max(length, 1):]
	}
	return out
}

var templateWords = map[string]string{
	"select": "which", "count": "how many", "max": "maximum", "min": "minimum", "avg": "average",
	"=": "is", ">": "is more than", "<": "is less than",
}

// Template words a query by replacing each keyword, with no training.
func Template(pair Pair) []string {
	var text []string
	for i, word := range pair.SQL {
		if i == 0 && pair.SQL[1] == "count" {
			continue
		}
		text = append(text, strings.Fields(cmp.Or(templateWords[word], word))...)
	}
	return append(text, "?")
}
