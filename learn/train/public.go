package train

import (
	"path/filepath"
	"slices"
	"strings"

	"sqlgloss/learn/dataset"
	"sqlgloss/learn/synth"
	"sqlgloss/nl2sql/engine"
	"sqlgloss/nl2sql/interpret"
	"sqlgloss/nl2sql/schema"
	"sqlgloss/sqlgraph/sqltext"
)

// The weights of all sets add up to about 100.
var sources = []struct {
	name   string
	weight float64
	files  []string
}{
	{"Spider", 11, []string{"spider/train.jsonl"}},
	{"Spider's other sets", 1, []string{"spider/train-others.jsonl"}},
	{"Spider-Syn", 3.5, []string{"more-questions/spider-syn-train.jsonl"}},
	{"SParC and CoSQL", 3, []string{"more-questions/sparc-first-turns.jsonl", "more-questions/cosql-first-turns.jsonl"}},
	{"BIRD", 6, []string{"more-questions/bird-train.jsonl"}},
	{"Gretel", 2, []string{"more-questions/gretel.jsonl"}},
}

const analyticWeight, naturalWeight = 0.5, 48

// publicSchema is a schema that has questions written for it.
type publicSchema struct {
	plain   *engine.Schema
	mangled []*engine.Schema
}

// Prepare reads a schema as the translator would on a server.
func Prepare(db *schema.Database) *engine.Schema {
	interpret.Schema(db)
	return engine.Prepare(db)
}

func (l *loader) pairOf(db *schema.Database, row dataset.Row) Pair {
	const manglings = 8
	s := l.public[db]
	if s == nil {
		s = &publicSchema{plain: Prepare(db)}
		for i := range uint64(manglings) {
			seed := l.seed<<40 + uint64(nameHash(db.Name))<<8 + i
			s.mangled = append(s.mangled, engine.Prepare(synth.Mangled(db, l.short, seed)))
		}
		l.public[db] = s
	}
	return Pair{Schema: s.plain, Mangled: s.mangled, Question: row.Question, SQL: row.Query}
}

func (l *loader) addPublic() error {
	spider, err := dataset.Spider(l.dataDir)
	if err != nil {
		return err
	}
	bird, err := dataset.Bird(l.dataDir)
	if err != nil {
		return err
	}
	for _, source := range sources {
		var rows []dataset.Row
		for _, file := range source.files {
			more, err := dataset.ReadQuestions(filepath.Join(l.dataDir, file))
			if err != nil {
				return err
			}
			rows = append(rows, more...)
		}
		databases := spider
		if source.name == "BIRD" {
			databases = bird
		}
		l.addRows(Set{Name: source.name, Weight: source.weight}, rows, databases)
	}
	rows, databases, err := dataset.Analytic(l.dataDir)
	if err != nil {
		return err
	}
	l.addRows(Set{Name: "analytic", Weight: analyticWeight}, rows, databases)
	return nil
}

func (l *loader) addRows(set Set, rows []dataset.Row, databases map[string]*schema.Database) {
	for _, row := range rows {
		if db := databases[row.DB]; db != nil && l.public[db] == nil {
			sampleLiterals(db, row.Query)
		}
	}
	seen := map[dataset.Row]bool{}
	for _, row := range rows {
		if seen[row] || slices.Contains(excluded, row.DB) || slices.Contains(heldBack, row.DB) {
			continue
		}
		seen[row] = true
		var pair Pair
		if db := databases[row.DB]; db != nil {
			pair = l.pairOf(db, row)
		} else if db, err := dataset.FromSQL("gretel", row.Context); err == nil {
			pair = Pair{Schema: Prepare(db), Question: row.Question, SQL: row.Query}
		} else {
			continue
		}
		set.Pairs = append(set.Pairs, pair)
	}
	l.Sets = append(l.Sets, set)
}

// addNatural takes the pairs that were written one by one for the generator's schemas.
func (l *loader) addNatural() {
	set := Set{Name: "written for the invented schemas", Weight: naturalWeight}
	written := synth.Written()
	for _, db := range synth.PlainSchemas() {
		for _, p := range written[db.Name] {
			sampleLiterals(db, p.SQL)
		}
		for _, p := range written[db.Name] {
			pair := l.pairOf(db, dataset.Row{Question: p.Question, Query: p.SQL})
			pair.Spoken = p.Values
			set.Pairs = append(set.Pairs, pair)
		}
		delete(l.public, db) // it is not one to borrow
	}
	l.Sets = append(l.Sets, set)
}

// sampleLiterals stands in for the rows that a schema lacks, with the values that its queries look for.
func sampleLiterals(db *schema.Database, sql string) {
	s := sqltext.Scan(sql, sqltext.Dialect{})
	for i := range s.Tokens {
		if !s.IsName(i) || !s.Is(i+1, "=") || s.Kind(i+2) != sqltext.String || s.Name(i+2) == "" {
			continue
		}
		value := s.Name(i + 2)
		var open []*schema.Column
		isKnown := false
		for t := range db.Tables {
			table := &db.Tables[t]
			c := table.FindColumn(s.Name(i))
			if c < 0 || !strings.Contains(strings.ToLower(sql), strings.ToLower(table.Name)) {
				continue
			}
			column := &table.Columns[c]
			isKnown = isKnown || slices.Contains(column.Values, value)
			if column.Class == schema.Text && (table.Rows == 0 || !column.Complete) {
				open = append(open, column)
			}
		}
		if isKnown {
			continue
		}
		for _, column := range open {
			column.Values = append(slices.Clip(column.Values), value)
			column.Complete = false
		}
	}
}
