package interpret

import (
	"slices"
	"strings"

	"sqlgloss/internal/spelling"
	"sqlgloss/model/words"
	"sqlgloss/nl2sql/lexicon"
	"sqlgloss/nl2sql/schema"
)

// The words of a name that only say what sort of thing it names.
var (
	tableMarks = []string{"t", "tb", "tbl", "lk", "lkp", "lkup", "lu", "dim", "fct", "fact", "stg", "v", "vw"}
	flagMarks  = []string{"flag", "flg", "fl", "yn", "ind", "indicator"}
)

// nameAll gives each table and column the name that a person would say.
func nameAll(db *schema.Database) {
	vocabulary := vocabularyOf(db)
	prefixes := prefixesOf(db)
	for t := range db.Tables {
		table := &db.Tables[t]
		name := spelling.Words(table.Name)
		if len(name) > 1 && prefixes[name[0]] {
			name = name[1:]
		}
		table.Plain = differing(vocabulary.expand(name), table.Name)
		shared := sharedPrefix(table)
		for c := range table.Columns {
			if column := &table.Columns[c]; column.Formula == "" {
				nameColumn(column, shared, vocabulary)
			}
		}
	}
}

func nameColumn(c *schema.Column, sharedPrefix string, v vocabulary) {
	name := spelling.Words(c.Name)
	if len(name) > 1 && name[0] == sharedPrefix {
		name = name[1:]
	}
	if last := len(name) - 1; last > 0 && c.Class == schema.Flag && slices.Contains(flagMarks, name[last]) {
		name = name[:last]
	}
	plain := v.expand(name)
	c.Plain = differing(plain, c.Name)
	// People ask for the status, not for its code.
	if bare, isCode := strings.CutSuffix(plain, " code"); isCode && c.Plain != "" {
		c.Aliases = append(c.Aliases, bare)
	}
}

func differing(plain, stored string) string {
	if plain == schema.Natural(stored) {
		return ""
	}
	return plain
}

// sharedPrefix returns the letters that begin every column of a table, as "o" does in o_orderdate.
func sharedPrefix(t *schema.Table) string {
	const leastColumns, longest = 3, 2
	prefix := ""
	for _, c := range t.Columns {
		name := spelling.Words(c.Name)
		switch {
		case c.Formula != "":
		case len(name) < 2, len(name[0]) > longest, prefix != "" && name[0] != prefix:
			return ""
		default:
			prefix = name[0]
		}
	}
	if len(t.Columns) < leastColumns {
		return ""
	}
	return prefix
}

// prefixesOf finds the first words of table names that are not part of what the table holds: a mark such as "tbl", or
// the name of an application. The keys tell which: shop_basket is a basket if they call it basket_id.
func prefixesOf(db *schema.Database) map[string]bool {
	prefixes := map[string]bool{}
	for _, mark := range tableMarks {
		prefixes[mark] = true
	}
	isTable := map[string]bool{}
	begins := map[string]int{}
	for _, t := range db.Tables {
		name := spelling.Words(t.Name)
		isTable[schema.Singular(strings.Join(name, " "))] = true
		if len(name) > 1 {
			begins[name[0]]++
		}
	}
	const leastTables = 3
	for word, n := range begins {
		prefixes[word] = prefixes[word] || n == len(db.Tables) && n >= leastTables
	}
	for _, k := range db.Keys {
		table := spelling.Words(db.Tables[k.To.Table].Name)
		key := spelling.Words(db.Column(k.From).Name)
		if len(table) < 2 || len(key) < 2 {
			continue
		}
		rest := schema.Singular(strings.Join(table[1:], " "))
		if rest == strings.Join(key[:len(key)-1], " ") && !isTable[rest] && !isTable[schema.Singular(table[0])] {
			prefixes[table[0]] = true
		}
	}
	return prefixes
}

// vocabulary has the words that a schema spells out, in the singular.
type vocabulary map[string]bool

func vocabularyOf(db *schema.Database) vocabulary {
	v := vocabulary{}
	note := func(text string) {
		for _, word := range spelling.Words(text) {
			v[schema.Singular(word)] = true
		}
	}
	for _, t := range db.Tables {
		note(t.Name + " " + t.Comment)
		for _, c := range t.Columns {
			note(c.Name + " " + c.Comment)
		}
	}
	return v
}

func (v vocabulary) expand(name []string) string {
	var long []string
	for _, word := range name {
		for _, piece := range splitShortForms(word) {
			if meaning, isSettled := lexicon.Settled(piece); !isSettled || meaning != "" {
				long = append(long, v.expandWord(piece))
			}
		}
	}
	if long == nil {
		long = name
	}
	return strings.Join(long, " ")
}

// splitShortForms parts a name such as "vndmst", whose end is a settled short form and whose start may be another.
func splitShortForms(word string) []string {
	const endLength, shortestStart, longestStart = 3, 2, 4
	at := len(word) - endLength
	if at < shortestStart || at > longestStart || words.Lookup(word) != 0 || lexicon.Readings(word) != nil {
		return []string{word}
	}
	if _, isSettled := lexicon.Settled(word[at:]); !isSettled {
		return []string{word}
	}
	return []string{word[:at], word[at:]}
}

// expandWord spells out a short form if the schema does so elsewhere, or if one reading is far the likeliest.
// It leaves any other for a question to settle.
func (v vocabulary) expandWord(word string) string {
	if long, ok := lexicon.Settled(word); ok && long != "" {
		return long
	}
	const rare = 7000 // commoner words are taken as they stand
	_, isUnit := lexicon.UnitOf(word)
	readings := lexicon.Readings(word)
	if id := words.Lookup(word); readings == nil || isUnit || word == "id" || id != 0 && id < rare && len(word) > 2 {
		return word
	}
	total := 0
	for _, r := range readings {
		if v[schema.Singular(r.Word)] && len(word) > 2 {
			return r.Word
		}
		total += r.Weight
	}
	const dominant = 0.8
	leastWeight := 6
	if len(word) == 2 {
		leastWeight = 30
	}
	if first := readings[0]; first.Weight >= leastWeight && float64(first.Weight) >= dominant*float64(total) {
		return first.Word
	}
	return word
}
