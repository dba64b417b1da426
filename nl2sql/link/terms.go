package link

import (
	"slices"
	"strings"
	"unicode"

	"sqlgloss/internal/spelling"
	"sqlgloss/model/words"
	"sqlgloss/nl2sql/lexicon"
	"sqlgloss/nl2sql/question"
	"sqlgloss/nl2sql/schema"
)

// term is a word of a question or of a name, ready to be compared.
type term struct {
	word, stem string
	vector     int32
	stop       bool // too common to link on its own
	negated    bool // the stem is that of the word without its negating prefix
}

func newTerm(word string) term {
	return term{word: word, stem: stem(word), vector: vectorOf(word), stop: stopWords[word]}
}

func vectorOf(word string) int32 {
	if id := words.Lookup(word); id != 0 || len(word) < 4 {
		return id
	}
	if id := words.Lookup(schema.Singular(word)); id != 0 {
		return id
	}
	return words.Lookup(word + "s")
}

// stem is crude on purpose: "shipped", "shipping" and "ships" only have to meet.
func stem(word string) string {
	word = schema.Singular(word)
	for _, suffix := range []string{"ing", "ed", "e"} {
		if cut, ok := strings.CutSuffix(word, suffix); ok && len(cut) >= 3 {
			word = cut
			break
		}
	}
	if n := len(word); n > 3 && word[n-1] == word[n-2] && unicode.IsLetter(rune(word[n-1])) {
		return word[:n-1]
	}
	return word
}

func set(list string) map[string]bool {
	members := map[string]bool{}
	for _, word := range strings.Fields(list) {
		members[word] = true
	}
	return members
}

var stopWords = set(`a an the of in on at to for from by with and or not no is are was were be been being do does did
	has have had what which who whom whose when where how why that this these those there their they them it its his her
	he she we our us i me my you your all each every any some many much more most less least than as per show list give
	find tell return get display please can could would will also both either but if so s 's up out about only other`)

// littleWords may be left out when a name is said: "date of birth" for birth_date, "active" for is_active.
var littleWords = set("a an the of in on at to for from by with and or is has per s")

// nameTerms splits an identifier, or a phrase, into words.
func nameTerms(name string) []term {
	var terms []term
	parts := spelling.Words(name)
	if len(name) == 2 && len(parts) == 2 { // "pH" is one word
		parts = []string{strings.ToLower(name)}
	}
	for i, part := range parts {
		part = question.Fold(part)
		pieces := []string{part}
		if long, ok := lexicon.Settled(part); ok {
			pieces = strings.Fields(long)
		} else if part == "no" && i > 0 {
			pieces = []string{"number"}
		} else if split := splitCompound(part); split != nil {
			pieces = split
		}
		for _, piece := range pieces {
			terms = append(terms, newTerm(piece))
		}
	}
	if terms == nil && len(parts) > 0 { // it is all a mark such as "mst"
		return []term{newTerm(parts[0])}
	}
	return terms
}

// Unjoined parts the words that a name runs together, as a server that folds case makes of OrderLine.
func Unjoined(natural string) string {
	parts := strings.Fields(natural)
	for i, part := range parts {
		if split := splitCompound(part); len(split) > 0 && strings.Join(split, "") == part && len(split[0]) > 1 {
			parts[i] = strings.Join(split, " ")
		}
	}
	return strings.Join(parts, " ")
}

// splitCompound parts a run-together name, such as "invoicedate", into its two likeliest words.
func splitCompound(word string) []string {
	if len(word) < 5 || len(word) > 40 ||
		vectorOf(word) != 0 && !slices.Contains([]string{"firstname", "lastname", "userid"}, word) {
		return nil
	}
	// The table lists common words first, so the lower id is the likelier word.
	rank := func(piece string) (string, int32) {
		if long, ok := lexicon.Settled(piece); ok && len(piece) > 2 {
			return long, 3000
		}
		if id := vectorOf(piece); id != 0 && (len(piece) > 2 || piece == "id" || piece == "is") {
			return piece, id
		}
		return piece, 1 << 20
	}
	var best []string
	bestRank := int32(30000)
	for i := 2; i <= len(word)-2; i++ {
		left, a := rank(word[:i])
		right, b := rank(word[i:])
		if a+b < bestRank {
			best, bestRank = strings.Fields(left+" "+right), a+b
		}
	}
	if best == nil && vectorOf(word[1:]) != 0 { // a table's initial, as in "cname"
		return []string{word[:1], word[1:]}
	}
	return best
}

// isTypo reports whether two words differ by a slip of the fingers: one edit
// or swap, or two in a long word.
func isTypo(a, b string) bool {
	allowed := 1
	switch n := max(len(a), len(b)); {
	case n < 5 || n > 60 || min(len(a), len(b)) < 4 || strings.ContainsAny(a, "0123456789") ||
		strings.ContainsAny(b, "0123456789"):
		return false
	case n >= 10:
		allowed = 2
	}
	return spelling.WithinEdits(a, b, allowed)
}
