package ask

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"sqlgloss/nl2sql/engine"
	"sqlgloss/nl2sql/grammar"
	"sqlgloss/nl2sql/question"
	"sqlgloss/review"
)

// The reasons for a refusal that several steps give.
const (
	noSearch     = "no search was found for this"
	unknownWords = "this is no name in the log, and no word that is understood"
	unusedWords  = "found no use for this"
	noAlternates = "one search cannot find all of these: ask for each alone"
)

// reading is one tree on its way to a search.
type reading struct {
	*wording
	setting Setting
	tokens  []question.Token // that the tree points at; the translator may have lifted some of the question's out

	chosen  map[int]meaning // by the number of a mention
	used    map[int]bool    // tokens that are values of the search
	filters map[string]string
	view    review.View
	notes   []string
	// showsEnds is set where the groups' first or last time is the answer.
	showsEnds bool
	isRanked  bool // the tree sorts by a measure
}

func read(w *wording, candidate engine.Candidate, setting Setting) (*Search, error) {
	r := &reading{
		wording: w, setting: setting, tokens: candidate.Words.Tokens,
		chosen: map[int]meaning{}, used: map[int]bool{}, filters: map[string]string{},
	}
	if candidate.Query.Next != nil {
		return nil, r.unfit()
	}
	for _, step := range []func(*grammar.Query) error{r.readTests, r.readView} {
		if err := step(candidate.Query); err != nil {
			return nil, err
		}
	}
	for _, step := range []func() error{r.completeTests, r.applyMentions, r.account} {
		if err := step(); err != nil {
			return nil, err
		}
	}
	search := r.search()
	if _, _, err := search.Parse(setting.Now); err != nil {
		return nil, refuse(err.Error())
	}
	return search, nil
}

// unfit is the refusal of a tree that is no search.
func (r *reading) unfit() error { return refuse(noSearch, strings.TrimSpace(r.Text)) }

// spanOf returns the question's tokens that a value points at.
func (r *reading) spanOf(value *grammar.Expr) question.Span {
	place := func(i int) int {
		return slices.IndexFunc(r.Tokens, func(t question.Token) bool { return t.Start == r.tokens[i].Start })
	}
	return question.Span{First: place(value.Span.First), Last: place(value.Span.Last)}
}

// columnOf is empty for anything but a column.
func columnOf(e *grammar.Expr) string {
	if e.Op != grammar.Column {
		return ""
	}
	return columns[e.Ref.Column].name
}

// numberToken returns the token that holds a value's or a constant's number, or -1.
func (r *reading) numberToken(e *grammar.Expr) int {
	span := question.Span{Last: len(r.Tokens) - 1}
	if e.Op == grammar.Value {
		span = r.spanOf(e)
	}
	for i := span.First; i <= span.Last; i++ {
		number := r.Tokens[i].Number
		fits := e.Op == grammar.Value || e.Op.IsConstant() && e.Op.String() == number
		if e.Op == grammar.One && r.word(i) == "a" && r.unitOf(i) == durationColumn {
			return i
		}
		if fits && number != "" && r.Tokens[i].Kind != question.Ordinal && !r.used[i] {
			return i
		}
	}
	return -1
}

// whole takes the whole number at a token.
func (r *reading) whole(token int) (int, error) {
	if token < 0 {
		return 0, r.unfit()
	}
	n, err := strconv.ParseUint(r.Tokens[token].Number, 10, 31)
	if err != nil {
		return 0, refuse("want a whole number", r.Tokens[token].Word)
	}
	r.used[token] = true
	return int(n), nil
}

// set gives the search a filter. Two values of one filter would mean either, and not both.
func (r *reading) set(key, value string, words question.Span) error {
	old, isSet := r.filters[key]
	if isSet && old != value && key != "words" {
		return refuse(noAlternates, r.Source(words))
	}
	if key == "words" {
		value = strings.TrimSpace(old + " " + value)
	}
	r.filters[key] = value
	return nil
}

func (r *reading) has(keys ...string) bool {
	return slices.ContainsFunc(keys, func(key string) bool {
		_, isSet := r.filters[key]
		return isSet
	})
}

// applyMentions sets the filters of the names and labels. One that the tree overlooks can mean only one test, as
// long as nothing negates it, and [wording.checkWords] has seen to that.
func (r *reading) applyMentions() error {
	var weak []Flag
	for first := 0; first < len(r.mentions); first++ {
		if r.used[r.mentions[first].First] {
			continue // it is a text to search for
		}
		list, err := r.meaningOf(first)
		words := r.mentions[first].Span
		for err == nil && r.continuesList(first) {
			first++
			words.Last = r.mentions[first].Last
			list, err = r.unite(list, first, words)
		}
		if err != nil {
			return err
		}
		for i := words.First; i <= words.Last; i++ {
			r.used[i] = true
		}
		for _, flag := range list.flags {
			value := strings.ReplaceAll(flag.Value, workingHours, r.setting.WorkingHours)
			if err := r.set(flag.Key, value, words); err != nil {
				return err
			}
		}
		weak = append(weak, list.weak...)
	}
	for _, flag := range weak {
		if !r.has(flag.Key) {
			r.filters[flag.Key] = flag.Value
		}
	}
	r.tidy()
	return nil
}

// meaningOf gives what a mention means in this reading.
func (r *reading) meaningOf(at int) (meaning, error) {
	m := r.mentions[at]
	if len(m.meanings) == 1 {
		return m.meanings[0], nil
	}
	var all []string
	for _, one := range m.meanings {
		all = append(all, one.column)
	}
	chosen, isChosen := r.chosen[at]
	if !isChosen {
		return chosen, refuse("say whether this is the "+strings.Join(all, " or the "), m.text)
	}
	r.notes = append(r.notes, fmt.Sprintf("%q can be the %s, and is taken as the %s.",
		m.text, strings.Join(all, " or the "), chosen.column))
	return chosen, nil
}

// continuesList reports whether "and", "or" or a comma ties a mention to the next, which is of its column.
func (r *reading) continuesList(at int) bool {
	if at+1 == len(r.mentions) {
		return false
	}
	this, next := r.mentions[at], r.mentions[at+1]
	i := slices.IndexFunc(this.meanings, func(m meaning) bool { return next.meaningIn(m.column) != nil })
	isJoined := false
	for token := this.Last + 1; token < next.First && i >= 0; token++ {
		word := r.word(token)
		switch {
		case oneOf(word, "and or , / &"):
			isJoined = true
		case oneOf(word, "the from by to into on in at 's"), cueOf(word) == cueStatements:
		case oneOf(word, columnNamed(this.meanings[i].column).words):
		default:
			return false
		}
	}
	return isJoined
}

// unite gives the meaning of a list with one more item. It is a search only if they differ in the values of one filter.
func (r *reading) unite(list meaning, at int, words question.Span) (meaning, error) {
	item, err := r.meaningOf(at)
	if err != nil {
		return list, err
	}
	a, b := slices.Concat(list.flags, list.weak), slices.Concat(item.flags, item.weak)
	includes := func(wide, narrow []Flag) bool {
		return !slices.ContainsFunc(wide, func(f Flag) bool { return !slices.Contains(narrow, f) })
	}
	switch {
	case includes(a, b):
		return list, nil
	case includes(b, a):
		return item, nil
	case a[0].Key != b[0].Key || !slices.Equal(sideFlags(a), sideFlags(b)):
		return list, refuse(noAlternates, r.Source(words))
	}
	values := strings.Split(a[0].Value, ",")
	for value := range strings.SplitSeq(b[0].Value, ",") {
		if !slices.Contains(values, value) {
			values = append(values, value)
		}
	}
	united := meaning{column: list.column, flags: append([]Flag{{a[0].Key, strings.Join(values, ",")}}, sideFlags(a)...)}
	if slices.Contains(a, onlyWrites) && slices.Contains(b, onlyWrites) {
		united.flags = append(united.flags, onlyWrites)
	}
	return united, nil
}

var onlyWrites = Flag{Key: "writes"}

// sideFlags are those that the items of a list must share.
func sideFlags(flags []Flag) []Flag {
	return slices.DeleteFunc(slices.Clone(flags[1:]), func(f Flag) bool { return f == onlyWrites })
}

// tidy adds what the wording implies, and drops what other filters imply.
func (r *reading) tidy() {
	// "Which tables were dropped" does not ask for dropped indexes or accounts.
	if kinds := r.filters["kind"]; r.says("table") && !r.has("table") && strings.Count(kinds, ",") < 2 && kinds != "" {
		r.filters["kind"] = strings.ReplaceAll(kinds, "_*", "_table")
	}
	if r.has("kind") && !r.has("table") && !slices.Contains(r.view.GroupBy, "table") {
		delete(r.filters, onlyWrites.Key)
	}
	isOfStatements := r.has("kind", "event", "writes", "table", "risk", "effect", "min-duration", "min-rows", "decision")
	if r.says(cueStatements) && !isOfStatements {
		r.filters["kind"] = "*" // logins are records too
	}
}

func (r *reading) search() *Search {
	s := &Search{Notes: r.notes}
	for _, key := range review.FilterKeys {
		if value, isSet := r.filters[key.Name]; isSet {
			s.Flags = append(s.Flags, Flag{key.Name, value})
		}
	}
	add := func(applies bool, key, value string) {
		if applies {
			s.Flags = append(s.Flags, Flag{key, value})
		}
	}
	v := r.view
	add(v.GroupBy != nil, "group-by", strings.Join(v.GroupBy, ","))
	add(v.Count, "count", "")
	add(v.MinCount > 0, "min-count", strconv.Itoa(v.MinCount))
	add(v.Sort != "", "sort", v.Sort)
	add(v.Top > 0, "top", strconv.Itoa(v.Top))
	add(v.Last > 0, "last", strconv.Itoa(v.Last))
	return s
}
