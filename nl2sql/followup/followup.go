// Package followup carries a question on: "and by month", "only Germany", "how many of them…".
//
// A follow-up changes the tree of the last answer, so all that was understood stays understood, and the network
// never reads a sentence that has grown turn by turn. Some changes need no network: another value, a ranking, an
// average in the place of a total. A rule makes those, and only if it has a use for every word. For the rest the
// fragment is made a short question of its own, the probe: "only Germany" becomes "customers for Germany". That is
// translated and held to account like any question, and its tree then takes from the last one each clause on which
// it is silent. A word whose part of the probe is lost in that merge is reported as unused.
//
// A text of several sentences is a follow-up in several steps: "Which is the highest? Just the name."
package followup

import (
	"errors"
	"regexp"
	"slices"

	"sqlgloss/nl2sql/grammar"
	"sqlgloss/nl2sql/link"
	"sqlgloss/nl2sql/question"
)

var (
	// ErrNoContext reports a fragment with nothing before it.
	ErrNoContext = errors.New("this follows up on an earlier question, and there is none: ask the whole question")
	// ErrUnclear reports a fragment that does not fit the question before it.
	ErrUnclear = errors.New("cannot tell how this changes the last question: ask the whole question")
)

// maxWords bounds the words of all the turns that one query rests on.
const maxWords = 300

// Reading is a query, and the words at which its values point. It holds no stored value.
type Reading struct {
	Words *question.Question
	Query *grammar.Query
}

// Step is one sentence of a follow-up, and the reading that it changes.
type Step struct {
	last     *context // nil if there is no reading
	fragment *fragment
	later    []*fragment
}

// Read returns the first step of a text that follows up on an earlier question, or nil if the text stands alone.
// last is the reading of that question, or nil if there is none. An empty text asks the same again.
func Read(x *link.Index, last *Reading, text string) *Step {
	if _, isNew := WithoutNewTopic(text); isNew {
		return nil
	}
	s := &Step{}
	if last != nil {
		s.last = newContext(x, *last)
	}
	if text == "" {
		s.fragment = readFragment(x, "")
		return s
	}
	fragments := readFragments(x, text)
	if len(fragments) == 0 {
		return nil
	}
	fragments = s.last.inSteps(fragments)
	s.fragment = s.last.refined(fragments[0])
	s.later = fragments[1:]
	leans := s.fragment.leansOn(s.last) || keepsDeleted.MatchString(s.fragment.typed)
	if !leans || s.endsInOwnQuestion() {
		return nil
	}
	return s
}

// Next returns the step after this one, which changes the reading that this one came to. It is nil after the last.
func (s *Step) Next(whole Reading) *Step {
	if len(s.later) == 0 {
		return nil
	}
	last := newContext(s.last.Index, whole)
	return &Step{last: last, fragment: last.refined(s.later[0]), later: s.later[1:]}
}

// Edit is what a step does to the last reading.
type Edit struct {
	// Probe is a question for the network. If it is empty, Apply needs no reading of it.
	Probe string

	kind Kind
	step *Step
	// words are those at which an edit with no probe points.
	words *question.Question
	// apply changes a copy of the last query, and reports whether it could. next is the probe's reading.
	apply func(q *grammar.Query, next *probe) bool
}

// byRule returns an edit that needs no network.
func byRule(kind Kind, words *sentence, apply func(*grammar.Query, *probe) bool) *Edit {
	return &Edit{kind: kind, words: words.Question, apply: apply}
}

// unfit is the edit of a fragment that is understood, and cannot be said of the last query.
func unfit(f *fragment) *Edit {
	return byRule("", f.sentence, func(*grammar.Query, *probe) bool { return false })
}

// planners each return nil for a fragment that is not theirs. The last takes any.
var planners = []func(*context, *fragment) *Edit{
	planRepeat, planDeleted,
	planLimit, planThreshold, planValue, planNextPeriod, planSinceThen, planLifting, planColumn,
	planTable, planFewerColumns, planRounding, planSeries, planOpposite, planRanking, planFigure, planListing, planRest,
	planComparison, planGrouping, planSorting, planQuestion,
}

// Plan says how the step changes the last reading.
func (s *Step) Plan() (*Edit, error) {
	c := s.last
	if c == nil {
		return nil, ErrNoContext
	}
	canChange := len(c.Tokens) <= maxWords && c.query.Next == nil && len(c.query.Reads()) > 0
	if !canChange && s.fragment.text != "" {
		return nil, ErrUnclear
	}
	for _, plan := range planners {
		if edit := plan(c, s.fragment); edit != nil {
			edit.step = s
			return edit, nil
		}
	}
	return nil, ErrUnclear
}

func planRepeat(_ *context, f *fragment) *Edit {
	if f.text != "" {
		return nil
	}
	return byRule(sameAgain, f.sentence, func(*grammar.Query, *probe) bool { return true })
}

var keepsDeleted = regexp.MustCompile(`(?i)^\W*(?:(?:and|but|now|also) )*(?:` +
	`(?:include|including|with|count|keep)(?: the)? (?:soft.)?deleted(?: \w+)?(?: too| as well)?|` +
	`(?:the )?(?:soft.)?deleted(?: \w+)? (?:too|included|as well))\W*$`)

// planDeleted takes the advice of the note on deleted rows. Once the words speak of them, none is left out unasked.
func planDeleted(c *context, f *fragment) *Edit {
	if !keepsDeleted.MatchString(f.typed) {
		return nil
	}
	isOfDeletion := func(test *grammar.Expr) bool {
		return test.Op.IsComparison() && test.Args[0].Op == grammar.Column && c.Index.Column(test.Args[0].Ref).Deletion
	}
	return byRule(sameAgain, f.sentence, func(q *grammar.Query, _ *probe) bool {
		q.Where = grammar.Conjunction(slices.DeleteFunc(q.Where.Conjuncts(), isOfDeletion)...)
		return true
	})
}

// Whole is the reading of a whole question, as an edit left it.
type Whole struct {
	Reading
	Kind Kind
	// Unused are words of the fragment that the probe's reading had a use for, and the whole has not.
	Unused []string
}

// Apply returns the whole question, given a reading of the probe. It reports false if the two do not fit.
func (e *Edit) Apply(next Reading) (Whole, bool) {
	c := e.step.last
	if e.Probe == "" {
		next = Reading{Words: e.words, Query: &grammar.Query{}}
	}
	words := joined(c.Question, next.Words)
	p := newProbe(c.Index, next, len(words.Tokens)-len(next.Words.Tokens))
	usedByProbe := p.usedBy(p.query)
	q := c.query.Clone()
	if !e.apply(q, p) || len(q.Select) == 0 || len(q.Reads()) == 0 {
		return Whole{}, false
	}
	whole := Whole{Reading: Reading{words, q}, Kind: e.kind}
	if e.kind == "" {
		whole.Kind = kindOfChange(c.query, q)
	}
	whole.Unused = p.lostWords(e.step.fragment, usedByProbe, q)
	return whole, true
}

// joined puts two questions one after the other.
func joined(first, second *question.Question) *question.Question {
	const mark = ";"
	start := len(first.Text)
	both := &question.Question{Text: first.Text + mark + second.Text, Tokens: slices.Clone(first.Tokens)}
	both.Tokens = append(both.Tokens, token{Kind: question.Mark, Start: start, End: start + len(mark), Word: mark})
	for _, token := range second.Tokens {
		token.Start += start + len(mark)
		token.End += start + len(mark)
		both.Tokens = append(both.Tokens, token)
	}
	return both
}
