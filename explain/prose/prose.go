// Package prose holds how names, values and functions are shown, what a name suggests,
// and how long a text may be.
package prose

import (
	"fmt"
	"slices"
	"strings"

	"sqlgloss/internal/spelling"
	"sqlgloss/sqlgraph/query"
	"sqlgloss/sqlgraph/sqltext"
)

// Name shows an identifier so that it cannot pass for prose.
func Name(name string) string { return sqltext.ShowName(name) }

// Qualified shows a name with its qualifier, if it has one.
func Qualified(qualifier, name string) string {
	if qualifier == "" {
		return Name(name)
	}
	return Name(qualifier) + "." + Name(name)
}

// Table shows a table's name.
func Table(s *query.Source) string { return Qualified(s.Schema, s.Table) }

// Constant shows NULL, TRUE, FALSE or DEFAULT.
func Constant(e *query.Expr) string {
	switch {
	case e.Name == "null" && e.Op == "stored":
		return "no value (NULL)"
	case e.Name == "null":
		return "NULL"
	case e.Name == "default":
		return "its default"
	}
	return e.Name
}

// Capital starts a sentence, whose first word is never a name.
func Capital(sentence string) string { return strings.ToUpper(sentence[:1]) + sentence[1:] }

// Column shows a column without its source.
func Column(e *query.Expr) string { return Qualified(e.Op, e.Name) }

// Value shows a literal.
func Value(e *query.Expr) string {
	if e.Not {
		return "-" + e.Value.Slot
	}
	return e.Value.Slot
}

// Variable names a user or system variable, or a stored program's own.
func Variable(e *query.Expr) string {
	switch e.Op {
	case "user":
		return "variable @" + Name(e.Name)
	case "local":
		return "variable " + Name(e.Name)
	case "parameter":
		return "parameter " + Name(e.Name)
	}
	// Without a scope it is the connection's value, or the server's where there is no other.
	scope := map[string]string{"system": "current", "session": "connection's", "global": "server-wide"}[e.Op]
	return scope + " value of the setting " + Name(e.Name)
}

// Unit is the unit of an interval.
func Unit(e *query.Expr) string {
	if e.Args[0].Is(query.One) || strings.Contains(e.Name, "_") {
		return e.Name
	}
	return e.Name + "s"
}

// Summary tells a long list by its length.
func Summary(list *query.Expr) string {
	if len(list.Args) == 0 && list.Op == "and" {
		return fmt.Sprintf("%d given values", list.Count)
	} else if len(list.Args) == 0 {
		return fmt.Sprintf("one of %d listed values", list.Count)
	}
	first := []string{Column(list.Args[0]), Column(list.Args[1]), Column(list.Args[2])}
	return fmt.Sprintf("%d columns (%s, ...)", list.Count, strings.Join(first, ", "))
}

// Series joins phrases as "a, b and c".
func Series(phrases []string, conjunction string) string {
	if len(phrases) < 2 {
		return strings.Join(phrases, "")
	}
	last := len(phrases) - 1
	return strings.Join(phrases[:last], ", ") + " " + conjunction + " " + phrases[last]
}

// IsPlural guesses from the spelling whether a table's name can stand for its rows. A wrong guess costs only grammar.
func IsPlural(table string) bool {
	words := spelling.Words(table)
	if Name(table) != table || len(words) == 0 {
		return false
	}
	return singular(words[len(words)-1]) != words[len(words)-1]
}

func singular(word string) string {
	ends := func(suffixes ...string) bool {
		return slices.ContainsFunc(suffixes, func(suffix string) bool { return strings.HasSuffix(word, suffix) })
	}
	switch {
	case word == "people":
		return "person"
	case word == "children":
		return "child"
	case len(word) <= 3 || !ends("s") || ends("ss", "us", "is", "news", "series", "species"):
		return word
	case ends("ies") && !ends("movies", "cookies") && len(word) > 4:
		return strings.TrimSuffix(word, "ies") + "y"
	case ends("elves", "halves"):
		return strings.TrimSuffix(word, "ves") + "f"
	case ends("sses", "xes", "tches", "nches", "aches", "shes", "tuses"):
		return strings.TrimSuffix(word, "es")
	}
	return strings.TrimSuffix(word, "s")
}

// Nouns returns what one row of a table is called, and what several are: "order line" and "order lines".
// Both are empty for a name that is not a few plain words, or that could pass for part of a sentence.
func Nouns(table string) (one, many string) {
	const mostWords, shortest = 4, 3
	words := spelling.Words(table)
	isOdd := func(word string) bool {
		return Name(word) != word || Name(singular(word)) != singular(word) ||
			strings.Trim(word, "abcdefghijklmnopqrstuvwxyz") != ""
	}
	if Name(table) != table || len(table) < shortest || len(words) == 0 || len(words) > mostWords ||
		slices.ContainsFunc(words, isOdd) {
		return "", ""
	}
	words = slices.Compact(words) // a table that links users to user_roles is often user_user_roles
	many = strings.Join(words, " ")
	if IsParticiple(table) {
		return many + " row", many + " rows"
	}
	if !IsPlural(table) {
		return many, many + " rows"
	}
	words[len(words)-1] = singular(words[len(words)-1])
	return strings.Join(words, " "), many
}

// IsTime reports whether e is evidently a point in time, so that "after" and
// "latest" may stand for "greater than" and "highest".
func IsTime(e *query.Expr) bool {
	switch e.Kind {
	case query.Literal:
		return e.Is(query.Date)
	case query.Column:
		return namesTime(e.Name)
	case query.Arithmetic:
		return e.Args[1].Kind == query.Interval
	case query.Function:
		return e.Op == "" && functions[e.Name].time
	case query.Aggregate:
		return (e.Name == "min" || e.Name == "max") && IsTime(e.Args[0])
	case query.Subquery:
		return e.Block.Inline && IsTime(e.Block.Items[0])
	}
	return false
}

// namesTime reads past the numbers and acronyms that only tell like columns apart.
func namesTime(name string) bool {
	isNumber := func(word string) bool { return strings.Trim(word, "0123456789") == "" }
	words := spelling.Words(name)
	for len(words) > 0 && isNumber(words[len(words)-1]) { // date_of_birth2
		words = words[:len(words)-1]
	}
	if len(words) == 0 {
		return false
	}
	first, last := words[0], words[len(words)-1]
	if len(words) == 1 && slices.Contains([]string{"at", "born", "dob"}, last) {
		return true
	}
	if last == "at" || last == "on" {
		event := words[slices.IndexFunc(words, isNumber)+1:] // step2completed_at
		startsWithAcronym := strings.HasPrefix(name, strings.ToUpper(first)) && name != strings.ToUpper(name)
		if len(event) == 3 && startsWithAcronym { // UTCCreatedAt
			event = event[1:]
		}
		return len(event) == 2 && IsParticiple(event[0])
	}
	endsInDate := len(last) > len("date") && strings.HasSuffix(last, "date") && // shipdate
		!slices.Contains([]string{"update", "lastupdate", "candidate", "validate", "invalidate", "mandate"}, last)
	return endsInDate || slices.Contains([]string{"date", "datetime", "timestamp"}, last) ||
		first == "date" && (IsParticiple(last) || len(words) == 3 && words[1] == "of")
}

// ComparesTimes reports whether a test orders points in time: its bound is
// one, or its subject is and the bound is no number.
func ComparesTimes(test *query.Expr) bool {
	return len(test.Args) > 1 && (IsTime(test.Args[1]) || IsTime(test.Args[0]) && !test.Args[1].Is(query.Number))
}

// IsParticiple reports whether a name reads like "placed" in "orders placed after".
func IsParticiple(name string) bool {
	endsInEd := strings.HasSuffix(name, "ed") && !strings.HasSuffix(name, "eed")
	return endsInEd && len(name) > 4 && len(spelling.Words(name)) == 1
}

// IsNoun reports whether a column's name can follow "the" by itself.
func IsNoun(name string) bool {
	return !IsParticiple(name) &&
		!slices.Contains([]string{"at", "on", "by", "born", "sent", "paid"}, strings.ToLower(name))
}

// SpillsOver reports whether e, in a series, needs brackets to keep it from
// swallowing the next member.
func SpillsOver(e *query.Expr) bool {
	return e.Kind == query.Test || e.Kind == query.Logic || e.Kind == query.Variable && e.Args != nil ||
		e.Kind == query.Function && len(e.Args) > 1 && (Label(e) != "" || strings.Contains(Template(e), " and $")) ||
		e.Kind == query.Aggregate && len(e.Args) > 1 && e.Name != "group_concat"
}

func isNull(e *query.Expr) bool { return e.Kind == query.Constant && e.Name == "null" }

// ListsNull reports an IN with NULL in its list, which matches nothing.
func ListsNull(test *query.Expr) bool {
	return test.Op == query.In && slices.ContainsFunc(test.Args[1].Args, isNull)
}

// NeverHolds reports a test that NULL keeps from being true of any row.
func NeverHolds(test *query.Expr) bool {
	switch test.Op {
	case "=", "<", "<=", ">", ">=":
		return slices.ContainsFunc(test.Args, isNull)
	case query.In:
		return test.Not && ListsNull(test)
	}
	return false
}

// NeedsBrackets reports whether operand i of a function, aggregate or
// arithmetic would otherwise run into the words around it.
func NeedsBrackets(parent *query.Expr, i int) bool {
	e := parent.Args[i]
	switch e.Kind {
	case query.Arithmetic: // "a times b times c" is read from the left, as it is computed
		last := e.Args[1].Kind
		return i > 0 || parent.Kind != query.Arithmetic || parent.Op != e.Op || last != query.Literal && last != query.Column
	case query.Test, query.Logic:
		return true
	case query.Variable:
		return e.Args != nil
	case query.Subquery:
		return e.Block.Inline && !comesLast(parent, i)
	case query.Function, query.Aggregate:
		if e.Kind == query.Function && Label(e) == "" {
			return Template(e) != "" && len(e.Args) > 0
		}
		if len(e.Args) > 1 || e.Window != nil {
			return true
		}
		peers := parent.Kind == query.Arithmetic && e.Kind == query.Aggregate && parent.Args[1].Kind == query.Aggregate
		return len(e.Args) == 1 && !comesLast(parent, i) && !peers
	}
	return false
}

// comesLast reports whether the words for an expression end with operand i.
func comesLast(parent *query.Expr, i int) bool {
	if parent.Kind == query.Function && Template(parent) != "" {
		return strings.HasSuffix(Template(parent), fmt.Sprint("$", i+1))
	}
	return i == len(parent.Args)-1
}
