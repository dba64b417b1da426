package ask

import (
	"maps"
	"net/netip"
	"slices"
	"strings"
	"unicode"

	"sqlgloss/nl2sql/question"
	"sqlgloss/nl2sql/schema"
	"sqlgloss/review"
)

// mention is a run of tokens that spells a label, or a name in the log.
type mention struct {
	question.Span
	text     string
	meanings []meaning // several where one name is, say, a user's and a database's
}

func (m mention) meaningIn(column string) *meaning {
	i := slices.IndexFunc(m.meanings, func(one meaning) bool { return one.column == column })
	if i < 0 {
		return nil
	}
	return &m.meanings[i]
}

// wording is a question with what it mentions.
type wording struct {
	*question.Question
	mentions []mention
}

func oneOf(word, list string) bool { return slices.Contains(strings.Fields(list), word) }

const (
	determiners      = "a an the any their his her its own new"
	maxMentionTokens = 12
)

// word is empty outside the question, and for a quoted text.
func (w *wording) word(token int) string {
	if token < 0 || token >= len(w.Tokens) || w.Tokens[token].Kind == question.Quoted {
		return ""
	}
	return w.Tokens[token].Word
}

// before returns the token before this one, past any determiners.
func (w *wording) before(token int) int {
	token--
	for oneOf(w.word(token), determiners) {
		token--
	}
	return token
}

// mentionAt returns the number of the mention that holds a token, or -1.
func (w *wording) mentionAt(token int) int {
	return slices.IndexFunc(w.mentions, func(m mention) bool { return m.First <= token && token <= m.Last })
}

// findMentions takes the longest mention at each place, from left to right.
func findMentions(q *question.Question, names review.Names) *wording {
	w := &wording{Question: q}
	index := indexNames(names)
	for first := 0; first < len(q.Tokens); first++ {
		for last := min(first+maxMentionTokens, len(q.Tokens)) - 1; last >= first; last-- {
			span := question.Span{First: first, Last: last}
			if meanings := w.meaningsOf(span, index); meanings != nil {
				w.mentions = append(w.mentions, mention{span, q.Source(span), meanings})
				first = last
				break
			}
		}
	}
	return w
}

func (w *wording) meaningsOf(s question.Span, index nameIndex) []meaning {
	if w.Tokens[s.First].Kind == question.Mark || w.Tokens[s.Last].Kind == question.Mark || w.splitsName(s) {
		return nil
	}
	label, isLabel := labels()[w.labelWords(s)]
	if s.First == s.Last && cueOf(w.word(s.First)) != "" && !w.followsSubject(s.First) {
		isLabel = false
	}
	// Clients choose their own names, which must not take a word of English from other questions.
	isEnglish := isLabel || w.isEnglish(s)
	var names, qualified []meaning
	for _, name := range index.find(w.Source(s)) {
		switch {
		case w.Tokens[s.First].Kind == question.Quoted && !strings.EqualFold(name.flags[0].Value, w.Source(s)):
		case w.isQualified(s, name.column):
			qualified = append(qualified, name)
		case !isEnglish || w.standsAsName(s, name.column, isLabel):
			names = append(names, name)
		}
	}
	switch {
	case qualified != nil:
		return qualified
	case names != nil:
		return names
	case isLabel && !w.endsInName(s, index):
		return []meaning{label}
	}
	return nil
}

// followsSubject reports a word that can only be a verb: "did ann query".
func (w *wording) followsSubject(token int) bool {
	if schema.Singular(w.word(token)) != w.word(token) {
		return false
	}
	before := w.word(token - 1)
	return w.isActor(token-1) || oneOf(before, "anyone anybody someone somebody") || oneOf(string(cueOf(before)), actors)
}

// actors are the columns that say who ran a statement.
const actors = "user person program client"

// wholeWord widens a span over the underscores and dots that tie it to its neighbours.
func (w *wording) wholeWord(s question.Span) question.Span {
	isTied := func(left int) bool {
		if left < 0 || left+1 >= len(w.Tokens) {
			return false
		}
		between := w.Text[w.Tokens[left].End:w.Tokens[left+1].Start]
		isDot := func(i int) bool {
			return w.word(i) == "." && i > 0 && i+1 < len(w.Tokens) && w.Tokens[i+1].Start-w.Tokens[i-1].End == 1
		}
		return between != "" && strings.Trim(between, "_") == "" || isDot(left) || isDot(left+1)
	}
	for isTied(s.First - 1) {
		s.First--
	}
	for isTied(s.Last) {
		s.Last++
	}
	return s
}

// splitsName reports whether a span is only part of a name, as orders is of orders_old.
func (w *wording) splitsName(s question.Span) bool { return w.wholeWord(s) != s }

// labelWords spells a span as the keys of labels are.
func (w *wording) labelWords(s question.Span) string {
	var words []string
	for i := s.First; i <= s.Last; i++ {
		if i == s.First || i == s.Last || !oneOf(w.word(i), determiners) {
			words = append(words, schema.Singular(w.word(i)))
		}
	}
	return strings.Join(words, " ")
}

// isEnglish reports whether a span would be understood if the log had no such name.
func (w *wording) isEnglish(s question.Span) bool {
	if s.First < s.Last && !strings.Contains(w.Source(s), " ") {
		return false
	}
	for i := s.First; i <= s.Last; i++ {
		_, isLabel := labels()[schema.Singular(w.word(i))]
		if kind := w.Tokens[i].Kind; kind == question.Quoted || kind == question.Word && !isLabel && cueOf(w.word(i)) == "" {
			return false
		}
	}
	return true
}

// isQualified reports a name beside the word for its column: "user report", "the users table".
func (w *wording) isQualified(s question.Span, column string) bool {
	names := func(token int) bool { return oneOf(w.word(token), columnNamed(column).words) }
	if !w.isEnglish(s) {
		return names(s.First-1) || names(s.Last+1)
	}
	isAsked := w.isAskedFor(s.First-1) || w.isAskedFor(s.First)
	return !isAsked && (names(s.Last+1) && w.word(s.First-1) == "the" || names(s.First-1) && column == "table")
}

// isAskedFor reports whether the word before a token asks for it: "which users".
func (w *wording) isAskedFor(token int) bool {
	return oneOf(w.word(token-1), "which what each every per many")
}

// standsAsName reports whether a name that is also a word of English stands where only a name would.
func (w *wording) standsAsName(s question.Span, column string, isLabel bool) bool {
	previous := w.before(s.First)
	word := w.word(previous)
	if column != "table" && column != "database" {
		isLed := oneOf(word, "did does has was is by from for as with using through and or") && previous == s.First-1
		isNamed := oneOf(w.word(s.First-1), columnNamed(column).words) && !w.isAskedFor(s.First-1)
		return !isLabel && w.isNoun(s) && (isLed || isNamed || s.First == 0 || w.word(s.Last+1) == "'s")
	}
	if oneOf(word, "of and or ,") && w.mentionAt(previous-1) >= 0 {
		previous--
	}
	if at := w.mentionAt(previous); at >= 0 && !isLabel && w.isNoun(s) {
		isSingleWord := oneOf(w.word(s.First), columnNamed(column).words+" user account")
		return !isSingleWord && (w.mentions[at].meaningIn(actionColumn) != nil || previous < w.before(s.First))
	}
	return oneOf(word, "from into on to in against") && w.isNoun(s) && cueOf(w.word(s.First)) != "db" &&
		!oneOf(w.word(s.First), "user account client")
}

// isNoun is false for the little words that hold a question together, and those that say what it asks.
func (w *wording) isNoun(s question.Span) bool {
	word := w.word(s.First)
	return s.First < s.Last || len(word) > 2 && slices.Contains(nounCues, cueOf(word)) && !oneOf(word, littleWords)
}

const littleWords = `the all any some who whom what which that this these those anything everything something anyone
	someone data from into user show list did done doing run ran use used made`

var nounCues = []cue{"", cueFree, cueActivity, "user", "person", "program", "client", "kind", "risk", "outcome"}

// endsInName reports a label whose last word is a table's name after all: "dropped the users table".
func (w *wording) endsInName(s question.Span, index nameIndex) bool {
	return s.First < s.Last && w.word(s.Last+1) == "table" && index.find(w.word(s.Last)) != nil
}

// nameIndex holds a log's names by their letters and digits.
type nameIndex map[string][]Flag

func indexNames(names review.Names) nameIndex {
	index := nameIndex{}
	add := func(key, name string) {
		folded := question.Fold(name)
		if folded != "" && !strings.ContainsFunc(name, isUnsafe) && !slices.Contains(index[folded], Flag{key, name}) {
			index[folded] = append(index[folded], Flag{key, name})
		}
	}
	for _, key := range review.NameKeys {
		for _, name := range slices.Sorted(maps.Keys(names[key])) {
			add(key, name)
			if _, bare, isQualified := strings.Cut(name, "."); isQualified && key == "table" {
				add(key, bare)
			}
		}
	}
	return index
}

// isUnsafe is true for what a filter would read as a list or a pattern, or a command line could not show.
func isUnsafe(r rune) bool { return r == ',' || r == '*' || !unicode.IsGraphic(r) }

// find gives what a text names. Its very spelling goes first, then any with its letters, then a table's plural.
func (x nameIndex) find(text string) (meanings []meaning) {
	if isAddress(text) {
		return []meaning{{column: "client", flags: []Flag{{"client", text}}}}
	}
	folded := question.Fold(text)
	found := slices.DeleteFunc(slices.Clone(x[folded]), func(f Flag) bool { return !strings.EqualFold(f.Value, text) })
	if user, host, isAccount := strings.Cut(text, "@"); isAccount && !strings.Contains(user, " ") && isAddress(host) {
		return []meaning{{column: "user", flags: []Flag{{"user", user}, {"client", host}}}}
	}
	if len(found) == 0 {
		found = slices.DeleteFunc(slices.Clone(x[folded]), func(f Flag) bool { return isAddress(f.Value) })
	}
	if len(found) == 0 && cueOf(folded) == "" {
		found = slices.DeleteFunc(slices.Clone(x[schema.Plural(folded)]), func(f Flag) bool { return f.Key != "table" })
	}
	for i, f := range found {
		if i > 0 && found[i-1].Key == f.Key {
			meanings[len(meanings)-1].flags[0].Value += "," + f.Value
			continue
		}
		meanings = append(meanings, meaning{column: columnWithKey(f.Key).name, flags: []Flag{f}})
	}
	return meanings
}

func isAddress(text string) bool {
	_, addressErr := netip.ParseAddr(text)
	_, rangeErr := netip.ParsePrefix(text)
	return addressErr == nil || rangeErr == nil
}
