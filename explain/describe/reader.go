package describe

import (
	"strings"

	"sqlgloss/sqlgraph"
	"sqlgloss/sqlgraph/sqlkind"
	"sqlgloss/sqlgraph/sqltext"
)

// reader is a place in a statement. A copy of it is a point to go back to.
type reader struct {
	*sqltext.Statement
	at       int
	values   *sqlgraph.Reading
	found    Description
	useModel bool
	depth    int
	// inProgram is set in a block, where a bare name may be a local variable.
	inProgram bool
	// parameters and variables are the names that the program has declared so far.
	parameters, variables []string
	// defines is set in a query that defines a view or table, where aliases name its columns.
	defines bool
}

// over returns a reader of a part of the statement. The caller takes back its findings.
func (r *reader) over(part *sqltext.Statement) *reader {
	inner := *r
	inner.Statement, inner.at = part, 0
	inner.depth++
	return &inner
}

// within reads a part of the statement with read.
func (r *reader) within(part *sqltext.Statement, read func(*reader) string) string {
	inner := r.over(part)
	text := read(inner)
	r.found = inner.found
	return text
}

func (r *reader) done() bool { return r.at >= len(r.Tokens) }

func (r *reader) take(words ...string) bool {
	if !r.Is(r.at, words...) || r.Hidden(r.at) {
		return false
	}
	r.at += len(words)
	return true
}

// upTo reads the tokens before end.
func (r *reader) upTo(end int) *sqltext.Statement {
	part := r.Slice(r.at, end)
	r.at = min(end, len(r.Tokens))
	return part
}

// group reads a pair of parentheses, and returns what is between them.
func (r *reader) group() (*sqltext.Statement, bool) {
	if !r.Is(r.at, "(") {
		return nil, false
	}
	end := r.Close(r.at)
	inner := r.Slice(r.at+1, end)
	r.at = end + 1
	return inner, end < len(r.Tokens)
}

func (r *reader) commaList(item func() (string, bool)) []string {
	var items []string
	for end := r.at; ; end = r.at {
		if items != nil && !r.take(",") {
			return items
		}
		text, ok := item()
		if !ok {
			r.at = end
			return items
		}
		items = append(items, text)
	}
}

// rawName reads a name, which may be written as a string.
func (r *reader) rawName() (string, bool) {
	i := r.at
	if !r.IsName(i) && r.Kind(i) != sqltext.String {
		return "", false
	}
	r.at++
	switch {
	case r.Hidden(i):
		return sqltext.Mask, true
	case r.Kind(i) == sqltext.String:
		return r.values.At(r.Statement, i).Text(), true
	}
	return r.Name(i), true
}

func (r *reader) name(string) (string, bool) {
	name, ok := r.rawName()
	return sqltext.ShowName(name), ok
}

// object reads a name that may have its database or table before it.
func (r *reader) object(string) (string, bool) {
	r.take(".")
	text, ok := r.name("")
	for parts := 1; ok && parts < 3 && r.Is(r.at, ".") && r.IsName(r.at+1); parts++ {
		r.at++
		next, _ := r.name("")
		text += "." + next
	}
	return text, ok
}

// objects reads a list of names, and puts a noun before it.
func (r *reader) objects(noun string) (string, bool) {
	names := r.commaList(func() (string, bool) { return r.object("") })
	return named(strings.ReplaceAll(noun, "_", " "), names), names != nil
}

// summarised reads a list of a part, and tells a long one by its length.
func (r *reader) summarised(argument string) (string, bool) {
	part, plural, _ := strings.Cut(argument, ":")
	items := r.commaList(func() (string, bool) { return r.part(part, "") })
	return summary(items, plural), items != nil
}

// serial reads one or more of a part, with no commas between, as a series.
func (r *reader) serial(part string) (string, bool) {
	var items []string
	for {
		text, ok := r.match(part)
		if !ok {
			return series(items), items != nil
		}
		items = append(items, strings.TrimPrefix(text, ", "))
	}
}

// value reads a literal or a ? mark, with its sign or character set.
func (r *reader) value(string) (string, bool) {
	sign := ""
	switch next := r.Kind(r.at + 1); {
	case next == sqltext.Number && r.take("-"):
		sign = "-"
	case next == sqltext.Number && r.take("+"):
	case r.IsIntroducer(r.at):
		r.at++
	}
	if r.Kind(r.at) < sqltext.String {
		return "", false
	}
	r.at++
	return sign + r.values.At(r.Statement, r.at-1).Slot(), true
}

// is reads a value that has the given text.
func (r *reader) is(text string) (string, bool) {
	r.at++
	return "", r.Kind(r.at-1) >= sqltext.String && r.values.At(r.Statement, r.at-1).Is(text)
}

// empty reads the text with no characters.
func (r *reader) empty(string) (string, bool) {
	if r.Kind(r.at) != sqltext.String || r.Kind(r.at+1) == sqltext.String {
		return "", false
	}
	return r.is("")
}

func (r *reader) variable(string) (string, bool) {
	i := r.at
	r.at++
	switch {
	case r.Kind(i) != sqltext.Variable || strings.HasPrefix(r.Raw(i), "@@"):
		return "", false
	case r.Hidden(i):
		return "the variable @" + sqltext.ShowName(sqltext.Mask), true
	}
	return "the variable @" + sqltext.ShowName(r.Name(i)), true
}

// secret reads a password or a hash, and shows nothing of it.
func (r *reader) secret(string) (string, bool) {
	if _, ok := r.value(""); ok {
		return "", true
	}
	if r.IsAny(r.at, "PASSWORD", "OLD_PASSWORD") {
		r.at++
		_, ok := r.group()
		return "", ok
	}
	return "", false
}

// end matches, and reads nothing, where the tokens end or a comma or semicolon follows.
func (r *reader) end(string) (string, bool) { return "", r.done() || r.IsAny(r.at, ",", ";") }

// before matches, and reads nothing, where one of the keywords follows.
func (r *reader) before(keywords string) (string, bool) {
	for alternative := range strings.SplitSeq(keywords, "|") {
		if r.Is(r.at, strings.Split(alternative, "+")...) {
			return "", true
		}
	}
	return "", false
}

func (r *reader) notBefore(keywords string) (string, bool) {
	_, found := r.before(keywords)
	return "", !found
}

// blockBegin reads nothing, and matches before the BEGIN of a block, as against that of a transaction.
func (r *reader) blockBegin(string) (string, bool) {
	return "", r.Is(r.at, "BEGIN") && sqlgraph.KindOf(r.Slice(r.at, len(r.Tokens))) == sqlkind.Block
}

// unseen reads nothing, and notes that the statement does more than its text shows.
func (r *reader) unseen(string) (string, bool) {
	r.found.Partial = true
	return "", true
}

// skipped passes over a pair of parentheses.
func (r *reader) skipped(string) (string, bool) {
	_, ok := r.group()
	r.found.Partial = true
	return "", ok
}

// sameName reads a name that is given twice.
func (r *reader) sameName(string) (string, bool) {
	first, _ := r.object("")
	second, ok := r.object("")
	return first, ok && first == second
}

// builtIns are the parts of patterns that are written in Go.
var builtIns map[string]func(r *reader, argument string) (string, bool)

func init() {
	builtIns = map[string]func(*reader, string) (string, bool){
		"name":        (*reader).name,
		"object":      (*reader).object,
		"the":         (*reader).objects,
		"list":        (*reader).summarised,
		"value":       (*reader).value,
		"is":          (*reader).is,
		"variable":    (*reader).variable,
		"empty":       (*reader).empty,
		"secret":      (*reader).secret,
		"end":         (*reader).end,
		"before":      (*reader).before,
		"block-begin": (*reader).blockBegin,
		"not-before":  (*reader).notBefore,
		"same-name":   (*reader).sameName,
		"series":      (*reader).serial,
		"unseen":      (*reader).unseen,
		"skipped":     (*reader).skipped,
		"indented":    (*reader).indented,

		"expression":     (*reader).expression,
		"condition":      (*reader).condition,
		"parenthesised":  (*reader).parenthesised,
		"nested":         (*reader).nested,
		"query":          (*reader).query,
		"dynamic":        (*reader).dynamic,
		"steps":          (*reader).steps,
		"body":           (*reader).body,
		"parameter-name": (*reader).parameterName,
		"declared":       (*reader).declared,

		"account":     (*reader).account,
		"dropped":     (*reader).dropped,
		"rights":      (*reader).rights,
		"assignments": (*reader).assignments,
		"definition":  (*reader).definition,
		"changes":     (*reader).changes,
		"rows":        (*reader).rows,
	}
}
