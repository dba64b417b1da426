package interpret

import (
	"regexp"
	"slices"
	"strings"

	"sqlgloss/internal/spelling"
	"sqlgloss/nl2sql/schema"
)

// leastShare is how many of a column's sampled values another must hold, to confirm a key that names only suggest.
const leastShare = 0.9

// addKeys adds the keys that are not declared, those with the best evidence first.
func addKeys(db *schema.Database) {
	addCommentedKeys(db)
	db.InferKeys()
	addSampledKeys(db)
	addBareKeys(db)
}

var qualifiedName = regexp.MustCompile(`(\w+)(?:\.(\w+)|\((\w+)\))`)

// addCommentedKeys reads a comment such as "see people.id".
func addCommentedKeys(db *schema.Database) {
	for t, table := range db.Tables {
		for c, column := range table.Columns {
			m := qualifiedName.FindStringSubmatch(column.Comment)
			if m == nil {
				continue
			}
			from := schema.Ref{Table: t, Column: c}
			to, found := db.Find(m[1], m[2]+m[3])
			_, isKey := db.References(from)
			if found && !isKey && isUnique(db, to) && db.MayJoin(from, to) {
				db.Keys = append(db.Keys, schema.ForeignKey{From: from, To: to, Inferred: true})
			}
		}
	}
}

func isUnique(db *schema.Database, r schema.Ref) bool {
	return db.Column(r).Unique || slices.Equal(db.Tables[r.Table].PrimaryKey(), []int{r.Column})
}

var keyName = regexp.MustCompile(`\S ?(id|code|cd|key|no|num|number|ref)$`)

// addSampledKeys joins columns of the same name, such as region_code, where the name tells no table. The samples must
// show that one table alone has each value once, and that it holds nearly all the values of the other.
func addSampledKeys(db *schema.Database) {
	var names []string
	byName := map[string][]schema.Ref{}
	for t, table := range db.Tables {
		for c, column := range table.Columns {
			name := schema.Natural(column.Name)
			if table.View || table.Spare || !keyName.MatchString(name) {
				continue
			}
			if byName[name] == nil {
				names = append(names, name)
			}
			byName[name] = append(byName[name], schema.Ref{Table: t, Column: c})
		}
	}
	isKey := map[schema.Ref]bool{}
	joined := map[[2]int]bool{}
	for _, k := range db.Keys {
		isKey[k.From] = true
		joined[[2]int{k.From.Table, k.To.Table}] = true
		joined[[2]int{k.To.Table, k.From.Table}] = true
	}
	for _, name := range names {
		owners := slices.DeleteFunc(slices.Clone(byName[name]), func(r schema.Ref) bool {
			return isKey[r] || !db.Column(r).Whole || !db.Column(r).Distinct
		})
		if len(owners) != 1 {
			continue
		}
		to := owners[0]
		for _, from := range byName[name] {
			if isKey[from] || joined[[2]int{from.Table, to.Table}] || !db.MayJoin(from, to) {
				continue
			}
			if share, _ := db.Column(from).ShareIn(db.Column(to)); share >= leastShare {
				db.Keys = append(db.Keys, schema.ForeignKey{From: from, To: to, Inferred: true})
			}
		}
	}
}

// addBareKeys joins a number that has just a table's name, such as sales.buyer, if the samples show that table's keys.
func addBareKeys(db *schema.Database) {
	keys := map[string]schema.Ref{}
	for t, table := range db.Tables {
		if key := table.PrimaryKey(); len(key) == 1 && !table.Spare {
			name := strings.TrimPrefix(schema.Phrase(table.Name), "tbl")
			keys[name] = schema.Ref{Table: t, Column: key[0]}
		}
	}
	for t, table := range db.Tables {
		for c, column := range table.Columns {
			from := schema.Ref{Table: t, Column: c}
			to, isNamed := keys[strings.Join(spelling.Words(column.Name), "")]
			if !isNamed || to.Table == t || table.View || column.Class != schema.Number {
				continue
			}
			_, isKey := db.References(from)
			if share, _ := column.ShareIn(db.Column(to)); !isKey && share >= leastShare && db.MayJoin(from, to) {
				db.Keys = append(db.Keys, schema.ForeignKey{From: from, To: to, Inferred: true})
			}
		}
	}
}

var (
	copySuffix = regexp.MustCompile(`^(.+?) (bak|bk|bkp|backup|old|copy|tmp|temp|orig)( \d+)*$`)
	copyPrefix = regexp.MustCompile(`^(?:bak|bkp|backup|old|tmp|temp) (.+?)( \d+)*$`)
	// bookkeeping names the tables in which tools for schema changes keep their state.
	bookkeeping = regexp.MustCompile(`\w migrations?( history| lock)?$|^flyway |^databasechangelog|^alembic version$`)
)

// markSpareTables finds the tables that nobody means unless they name them.
func markSpareTables(db *schema.Database) {
	exists := map[string]bool{}
	for _, t := range db.Tables {
		exists[schema.Natural(t.Name)] = true
	}
	isReferenced := map[int]bool{}
	for _, k := range db.Keys {
		isReferenced[k.To.Table] = true
	}
	for t := range db.Tables {
		name := strings.Join(spelling.Words(db.Tables[t].Name), " ")
		spare := bookkeeping.MatchString(name)
		for _, pattern := range []*regexp.Regexp{copySuffix, copyPrefix} {
			m := pattern.FindStringSubmatch(name)
			spare = spare || m != nil && exists[m[1]]
		}
		db.Tables[t].Spare = spare && !isReferenced[t]
	}
}
