package query

import (
	"slices"
	"strings"
)

// equated returns the columns of a test a.x = b.y that compares s with an
// earlier source, that of s first.
func equated(e *Expr, s *Source, earlier []*Source) (own, other *Expr) {
	if e == nil || e.Kind != Test || e.Op != "=" || e.Not || e.Args[0].Kind != Column || e.Args[1].Kind != Column {
		return nil, nil
	}
	own, other = e.Args[0], e.Args[1]
	if own.Source != s {
		own, other = other, own
	}
	if own.Source != s || !slices.Contains(earlier, other.Source) {
		return nil, nil
	}
	return own, other
}

// liftJoins moves the conditions of comma joins out of WHERE, and returns the rest.
func liftJoins(sources []*Source, where *Expr) *Expr {
	if slices.ContainsFunc(sources, func(s *Source) bool { return s.Join == Right }) {
		return where
	}
	tests := Conjuncts(where)
	for i, s := range sources {
		if s.Join != Inner || s.On != nil || s.Using != nil || s.Natural {
			continue
		}
		at := slices.IndexFunc(tests, func(e *Expr) bool { own, _ := equated(e, s, sources[:i]); return own != nil })
		if at >= 0 {
			s.On = tests[at]
			tests = slices.Delete(tests, at, at+1)
		}
	}
	return Conjunction(tests)
}

// nameJoins recognises the joins that can be told without their equality.
func nameJoins(sources []*Source) {
	for i, s := range sources {
		nameJoins(s.Nested)
		switch {
		case s.On == nil:
			if i == 1 && len(s.Using) == 1 {
				s.Link = linkOn(s, s.Using[0], sources[0], s.Using[0])
				if s.Link != nil {
					s.Using = nil
				}
			}
		case s.On.Kind == Logic && s.On.Op == "and":
			takeLink(s, sources[:i])
		default:
			own, other := equated(s.On, s, sources[:i])
			if own == nil {
				continue
			}
			s.On.Args = []*Expr{own, other}
			s.Link = linkOn(s, own.Name, other.Source, other.Name)
			if s.Link != nil {
				s.On = nil
			} else if i == 1 && sameName(own.Name, other.Name) {
				s.On = nil
				s.Using = []string{own.Name}
			}
		}
	}
}

// takeLink moves the first link among a join's several conditions out of them.
func takeLink(s *Source, earlier []*Source) {
	for i, test := range s.On.Args {
		own, other := equated(test, s, earlier)
		if own == nil {
			continue
		}
		s.Link = linkOn(s, own.Name, other.Source, other.Name)
		if s.Link != nil {
			s.On = Conjunction(slices.Delete(s.On.Args, i, i+1))
			return
		}
	}
}

// linkOn returns the link that s.own = to.onto makes, if just one of the columns is named after the other's table.
func linkOn(s *Source, own string, to *Source, onto string) *Link {
	child := refersTo(own, to.Table, onto)
	if child == refersTo(onto, s.Table, own) || s.NeedsAlias || to.NeedsAlias {
		return nil
	}
	return &Link{To: to, Child: child, Own: own, Onto: onto}
}

// refersTo reports whether column is named after table, and key is that
// table's id or has the column's own name.
func refersTo(column, table, key string) bool {
	fold := func(name string) string { return strings.ReplaceAll(strings.ToLower(name), "_", "") }
	column = fold(column)
	table = fold(table)
	key = fold(key)
	stem, ok := strings.CutSuffix(column, "id")
	if !ok || stem == "" || key != "id" && key != column {
		return false
	}
	return table == stem || table == stem+"s" || table == stem+"es" || table == strings.TrimSuffix(stem, "y")+"ies"
}

// tightenJoins makes an outer join an inner one where the filter or a later
// join throws away all its unmatched rows, so that no wording promises them.
func tightenJoins(sources []*Source, where *Expr) {
	required := []*Expr{where}
	for i, s := range slices.Backward(sources) {
		padded := sources[i : i+1]
		if s.Join == Right {
			padded = sources[:i]
		}
		for _, condition := range required {
			if i > 0 && condition != nil && NeedsRow(condition, padded) {
				s.Join = Inner
			}
		}
		if s.Join == Inner {
			required = append(required, s.On)
		}
	}
}

// NeedsRow reports whether a condition is sure not to hold when all the columns of some sources are NULL.
func NeedsRow(e *Expr, sources []*Source) bool {
	ofSources := func(operand *Expr) bool {
		return (operand.Kind == Column || operand.Kind == List) && slices.Contains(sources, operand.Source)
	}
	switch e.Op {
	case "and":
		return slices.ContainsFunc(e.Args, func(part *Expr) bool { return NeedsRow(part, sources) })
	case "or":
		return !slices.ContainsFunc(e.Args, func(part *Expr) bool { return !NeedsRow(part, sources) })
	case "=", "<", "<=", ">", ">=": // but ALL holds of an empty result
		return slices.ContainsFunc(e.Args, ofSources) && e.Args[1].Op != "all"
	case In: // and so does NOT IN
		return ofSources(e.Args[0]) && (!e.Not || e.Args[1].Kind != Subquery)
	case Between, Starts, Ends, Contains, Like, Regexp, Nonzero:
		return ofSources(e.Args[0])
	case IsNull:
		return e.Not && ofSources(e.Args[0])
	case IsTrue, IsFalse:
		return !e.Not && ofSources(e.Args[0])
	}
	return false
}
