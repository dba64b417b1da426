package ask

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"sqlgloss/nl2sql/grammar"
	"sqlgloss/nl2sql/lexicon"
	"sqlgloss/nl2sql/question"
)

// readTests turns a tree's condition into filters. It drops a test that the words do not bear out, such as a negation
// where nothing negates. That loses nothing: the accounting still demands a use for every word.
func (r *reading) readTests(q *grammar.Query) error {
	for _, test := range q.Where.Conjuncts() {
		if err := r.readTest(test); err != nil {
			return err
		}
	}
	return nil
}

// completeTests adds the tests that the tree overlooks, where the words leave only one: the log has a single time
// and a single text, and a number's unit tells rows from duration.
func (r *reading) completeTests() error {
	for i, token := range r.Tokens {
		var err error
		switch span := (question.Span{First: i, Last: i}); {
		case r.used[i]:
		case r.isSought(span):
			err = r.readText(span)
		case r.mentionAt(i) >= 0:
		case token.Kind == question.Date, token.Kind == question.Year && oneOf(r.word(i-1), "in during since before"):
			err = r.readPeriod(i)
		case (token.Number != "" || r.word(i) == "a") && r.isLowerBound(i) && r.unitOf(i) != "":
			err = r.readMinimum(i)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *reading) readTest(test *grammar.Expr) error {
	if test.Op == grammar.Or { // applyMentions unites those of a list, and the accounting refuses any other "or"
		for _, side := range test.Args {
			if err := r.readTest(side); err != nil {
				return err
			}
		}
		return nil
	}
	if !test.Op.IsComparison() || test.Negated || len(test.Args) < 2 {
		return nil
	}
	for _, operand := range test.Args[1:] {
		if err := r.readComparison(test.Op, columnOf(unscaled(test.Args[0])), unscaled(operand)); err != nil {
			return err
		}
	}
	return nil
}

// unscaled drops the network's factors between units: the question names the unit.
func unscaled(e *grammar.Expr) *grammar.Expr {
	for (e.Op == grammar.Multiply || e.Op == grammar.Divide) && e.Args[1].Op.IsConstant() {
		e = e.Args[0]
	}
	return e
}

func (r *reading) readComparison(op grammar.Symbol, column string, operand *grammar.Expr) error {
	if column == rowsColumn || column == durationColumn {
		at := r.numberToken(operand)
		if op != grammar.Greater && op != grammar.GreaterEqual || at < 0 || !r.isLowerBound(at) || r.unitOf(at) == "" {
			return nil
		}
		return r.readMinimum(at)
	}
	if operand.Op != grammar.Value {
		return nil
	}
	span := r.spanOf(operand)
	switch {
	case column == timeColumn && r.Tokens[span.Last].Period != nil && r.unitOf(span.Last) == "":
		return r.readPeriod(span.Last)
	case op != grammar.Equal && op != grammar.Contains:
		return nil
	case column == textColumn && span.First == span.Last && r.isSought(span) && !r.used[span.First]:
		return r.readText(span)
	}
	at := slices.IndexFunc(r.mentions, func(m mention) bool { return m.First <= span.Last && span.First <= m.Last })
	if at < 0 {
		return nil
	}
	if m := r.mentions[at].meaningIn(column); m != nil {
		r.chosen[at] = *m
	}
	return nil
}

// isSought reports a text to look for: a word after one such as "containing", or a quoted text after "for" too.
func (w *wording) isSought(s question.Span) bool {
	lead := w.word(w.before(s.First))
	if w.Tokens[s.First].Kind == question.Quoted {
		return s.First == s.Last && (cueOf(lead) == cueText || oneOf(lead, "for with") && w.mentionAt(s.First) < 0)
	}
	c := cueOf(w.word(s.First))
	return cueOf(lead) == cueText && c != cueText && c != cueFree && w.Tokens[s.First].Kind != question.Mark
}

func (r *reading) readText(s question.Span) error {
	s = r.wholeWord(s)
	text := r.Source(s)
	if strings.Contains(text, `"`) {
		return refuse("a search cannot look for a double quote", text)
	}
	for i := s.First; i <= s.Last; i++ {
		r.used[i] = true
	}
	if strings.ContainsAny(text, " \t\n") {
		text = `"` + text + `"`
	}
	return r.set("words", text, s)
}

// unitAt returns the token of the unit after a number: "5 seconds", "5 or more rows".
func (r *reading) unitAt(number int) int {
	switch r.word(number + 1) {
	case "or":
		return number + 3
	case "+":
		return number + 2
	}
	return number + 1
}

// unitOf gives the column that a number's unit measures, or nothing.
func (r *reading) unitOf(number int) string {
	word := r.word(r.unitAt(number))
	if unit, _ := lexicon.UnitOf(word); unit.Kind == "time" {
		return durationColumn
	}
	if oneOf(word, "row rows record records") {
		return rowsColumn
	}
	return ""
}

// readMinimum reads a bound on one statement's rows or duration.
func (r *reading) readMinimum(at int) error {
	words := question.Span{First: at, Last: r.unitAt(at)}
	if r.hasWord("total altogether overall sum") {
		return refuse("a search can bound one statement, but no total", r.Source(words))
	}
	r.used[words.Last] = true
	if r.unitOf(at) == durationColumn {
		r.used[at] = true
		unit, _ := lexicon.UnitOf(r.word(words.Last))
		n, _ := strconv.ParseFloat(cmp.Or(r.Tokens[at].Number, "1"), 64)
		return r.set("min-duration", spellDuration(n*float64(unit.Size)), words)
	}
	n, err := r.lowest(at)
	if err != nil {
		return err
	}
	return r.set("min-rows", strconv.Itoa(n), words)
}

func spellDuration(millis float64) string {
	if perSecond := float64(time.Second.Milliseconds()); millis >= perSecond {
		return strconv.FormatFloat(millis/perSecond, 'f', -1, 64) + "s"
	}
	return strconv.FormatFloat(millis, 'f', -1, 64) + "ms"
}

// isLowerBound holds a comparison against the words around its number.
func (r *reading) isLowerBound(number int) bool {
	return r.isInclusive(number) || oneOf(r.word(number-1), "than over above exceeding exceed exceeded >")
}

func (r *reading) isInclusive(number int) bool {
	isOrMore := func(i int) bool { return r.word(i) == "or" && cueOf(r.word(i+1)) == cueMinimum }
	return oneOf(r.word(number-1), "least >=") || r.word(number+1) == "+" || isOrMore(number+1) || isOrMore(number+2)
}

// lowest gives the least whole number that meets a lower bound.
func (r *reading) lowest(number int) (int, error) {
	n, err := r.whole(number)
	if !r.isInclusive(number) {
		n++
	}
	return n, err
}

// readPeriod sets since and until. Which end of a period counts is taken from the word before it: a tree's
// comparison that differed from that word would have to be refused.
func (r *reading) readPeriod(at int) error {
	token, words := r.Tokens[at], question.Span{First: at, Last: at}
	if r.used[at] {
		return nil
	}
	r.used[at] = true
	leadAt := r.before(at)
	lead := r.word(leadAt)
	if r.word(leadAt-1) == "prior" {
		lead = "before"
	}
	isRangeStart := oneOf(lead, "between from") && oneOf(r.word(at+1), "and to until till through")
	isRangeEnd := oneOf(lead, "until till through to") || lead == "and" && r.word(r.before(leadAt-1)) == "between"
	isOpen := isRangeStart || isRangeEnd || oneOf(lead, "since after before")
	if hours := everyWeek(token, r.word(at-1)); hours != "" && !isOpen {
		return r.set("hours", hours, words)
	}
	start, end := bounds(token.Period, r.setting.Now)
	if start.IsZero() || start.After(r.setting.Now) && !isRangeEnd || !isOpen && !start.Before(end) {
		return refuse("this is no stretch of time in the past", r.Source(words))
	}
	since := spell(start, false)
	if ago := age(token.Period); ago != "" {
		since = ago
	}
	switch {
	case isRangeStart, lead == "since":
		return r.set("since", since, words)
	case isRangeEnd:
		return r.set("until", spell(end, true), words)
	case lead == "after":
		return r.set("since", spell(end, false), words)
	case lead == "before":
		return r.set("until", spell(start, true), words)
	}
	if r.has("since", "until") {
		return refuse(noAlternates, r.Source(words))
	}
	r.filters["since"] = since
	if end.Before(r.setting.Now) {
		r.filters["until"] = spell(end, true)
	}
	return nil
}
