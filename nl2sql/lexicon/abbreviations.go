// Package lexicon knows the words of schemas: their short forms, and units of measure.
package lexicon

import (
	_ "embed"
	"strconv"
	"strings"
	"sync"

	"sqlgloss/model/words"
)

// settled are the short forms that mean the same in any schema, and in a question.
var settled = map[string]string{
	"qty": "quantity", "amt": "amount", "num": "number", "nbr": "number", "cnt": "count", "dept": "department",
	"emp": "employee", "cust": "customer", "addr": "address", "desc": "description", "descr": "description",
	"dob": "birth date", "fname": "first name", "lname": "last name", "mname": "middle name", "dt": "date",
	"pct": "percent", "avg": "average", "prod": "product", "acct": "account", "txn": "transaction", "tel": "telephone",
	"mgr": "manager", "stu": "student", "org": "organization", "loc": "location", "yr": "year", "ts": "timestamp",
	"lat": "latitude", "lng": "longitude", "lon": "longitude", "bal": "balance", "crs": "course", "tbl": "",
	"apt": "apartment", "prof": "professor", "img": "image", "msg": "message", "nm": "name", "cd": "code",
	"ref": "reference", "refs": "references", "qtr": "quarter", "mth": "month", "hrs": "hours", "dsc": "description",
	"hdr": "", "mst": "", "mstr": "", "dtl": "detail", "trn": "transaction", "sts": "status", "qry": "",
}

// Settled returns the words for a short form that has only one reading. They are empty for one that says nothing.
func Settled(short string) (long string, ok bool) {
	long, ok = settled[short]
	return long, ok
}

//go:embed abbreviations.txt
var abbreviationsText string

// Reading is a word that a short form can stand for.
type Reading struct {
	Word   string
	Weight int // grows with how often it does
}

var readings = sync.OnceValue(func() map[string][]Reading {
	table := map[string][]Reading{}
	for line := range strings.Lines(abbreviationsText) {
		fields := strings.Fields(line)
		if fields[0] == "#" {
			continue
		}
		for _, field := range fields[1:] {
			word, weight, _ := strings.Cut(field, ":")
			n, _ := strconv.Atoi(weight)
			table[fields[0]] = append(table[fields[0]], Reading{word, n})
		}
	}
	return table
})

// Readings returns what a short form has been seen to stand for, the likeliest first.
func Readings(short string) []Reading { return readings()[short] }

// MayBeShort reports whether a word of a name is uncommon enough to be a short form.
func MayBeShort(word string) bool {
	const everyday, longest = 4000, 6
	id := words.Lookup(word)
	isLetters := strings.Trim(word, "abcdefghijklmnopqrstuvwxyz") == ""
	return isLetters && len(word) > 1 && len(word) <= longest && (id == 0 || id > everyday)
}

// Shortens reports whether people could have made a short form from a word: by cutting off its end ("cust"), by
// leaving out its middle ("dept"), or by leaving out its vowels ("mgr").
func Shortens(short, word string) bool {
	leastSaved := 2
	if len(short) > 3 && !strings.ContainsAny(short[1:], "aeiouy") {
		leastSaved = 1 // "shft"
	}
	if len(word) < len(short)+leastSaved || short[0] != word[0] {
		return false
	}
	last := len(short) - 1
	keepsEnd := short[last] == word[len(word)-1]
	switch {
	case len(short) == 2:
		return keepsEnd
	case strings.HasPrefix(word, short), keepsEnd && strings.HasPrefix(word, short[:last]):
		return true
	case strings.ContainsAny(short[1:], "aeiou"):
		return false
	}
	for _, letter := range short {
		var found bool
		_, word, found = strings.Cut(word, string(letter))
		if !found {
			return false
		}
	}
	return true
}
