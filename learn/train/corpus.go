package train

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"sqlgloss/internal/spelling"
	"sqlgloss/learn/dataset"
	"sqlgloss/learn/synth"
	"sqlgloss/nl2sql/engine"
	"sqlgloss/nl2sql/schema"
)

// excluded are variants of the Sakila and Chinook databases, which the model is measured on.
var excluded = []string{"sakila_1", "chinook_1", "store_1"}

// heldBack are the Spider databases that are kept from training, to calibrate confidence on.
var heldBack = []string{
	"apartment_rentals", "driving_school", "movie_1", "gymnast", "loan_1", "wine_1", "train_station", "products_for_hire",
}

// HeldBack returns Spider's training questions on the databases that are kept from training.
func HeldBack(dataDir string) ([]dataset.Row, error) {
	rows, err := dataset.ReadQuestions(filepath.Join(dataDir, sources[0].files[0]))
	return slices.DeleteFunc(rows, func(row dataset.Row) bool { return !slices.Contains(heldBack, row.DB) }), err
}

// Corpus is the training data.
type Corpus struct {
	Sets []Set
}

// A loader gathers a corpus.
type loader struct {
	Corpus
	dataDir string
	seed    uint64
	short   synth.ShortForms
	public  map[*schema.Database]*publicSchema
}

// LoadCorpus reads the public data sets, and generates about the given number of pairs beside them.
func LoadCorpus(dataDir string, generated int, seed uint64) (*Corpus, error) {
	l := &loader{dataDir: dataDir, seed: seed, public: map[*schema.Database]*publicSchema{}}
	var err error
	l.short, err = dataset.ShortForms(dataDir)
	if err != nil {
		return nil, err
	}
	if err := l.addPublic(); err != nil {
		return nil, err
	}
	l.addNatural()
	if err := l.addGenerated(generated); err != nil {
		return nil, err
	}
	l.Sets = slices.DeleteFunc(l.Sets, func(set Set) bool { return set.Pairs == nil })
	return &l.Corpus, nil
}

// Nouns returns the words that end the name of a table or a column in several training schemas.
func (c *Corpus) Nouns() []string {
	const leastSchemas = 3
	users := map[string]map[string]bool{}
	seen := map[*engine.Schema]bool{}
	note := func(name, user string) {
		if words := spelling.Words(name); len(words) > 0 {
			noun := schema.Singular(words[len(words)-1])
			if users[noun] == nil {
				users[noun] = map[string]bool{}
			}
			users[noun][user] = true
		}
	}
	for _, set := range c.Sets {
		for _, pair := range set.Pairs {
			for t := 0; !seen[pair.Schema] && t < len(pair.Schema.Tables); t++ {
				table, user := &pair.Schema.Tables[t], pair.Schema.Name+pair.Schema.Tables[0].Natural
				note(table.Natural, user)
				for _, column := range table.Columns {
					note(column.Natural, user)
				}
			}
			seen[pair.Schema] = true
		}
	}
	maps.DeleteFunc(users, func(noun string, schemas map[string]bool) bool {
		isNoun := len(noun) >= 3 && !strings.HasSuffix(noun, "ed") && !strings.ContainsAny(noun, "0123456789")
		return len(schemas) < leastSchemas || !isNoun
	})
	return slices.Sorted(maps.Keys(users))
}
