package sqlgraph

import "sqlgloss/sqlgraph/sqltext"

// IsNarrowed reports an UPDATE or DELETE whose tokens alone show that its WHERE is not always true: it
// demands that a column has one of some listed values. That holds where the rest is too long or odd to parse.
func (f *Facts) IsNarrowed() bool {
	if f.source == nil || f.IsSeveral {
		return false
	}
	s := &f.source.statement
	if s.Cut || !s.IsAny(0, "UPDATE", "DELETE") || s.Find(0, ";") < len(s.Tokens) {
		return false
	}
	where := s.Find(0, "WHERE")
	return narrows(s.Slice(where+1, s.Find(where, "ORDER", "LIMIT", "RETURNING")), 0)
}

func narrows(condition *sqltext.Statement, depth int) bool {
	end := len(condition.Tokens)
	// These bind less tightly than AND, or may hold an AND of their own.
	if depth > maxDepth || condition.Find(0, "OR", "||", "XOR", ":=", "CASE", "SELECT") < end {
		return false
	}
	for _, part := range condition.List("AND") {
		last := len(part.Tokens) - 1
		isGroup := part.Is(0, "(") && part.Close(0) == last
		if isGroup && narrows(part.Slice(1, last), depth+1) || listsValues(part) {
			return true
		}
		if part.Find(0, "BETWEEN") <= last {
			return false // the next AND is its own
		}
	}
	return false
}

// listsValues is true for column = value, and for column IN (values).
func listsValues(s *sqltext.Statement) bool {
	if !s.IsName(0) || s.IsAny(0, "TRUE", "FALSE") {
		return false
	}
	operator := 1
	for s.Is(operator, ".") && s.IsName(operator+1) {
		operator += 2
	}
	last := len(s.Tokens) - 1
	if s.Is(operator, "=") {
		return operator+1 == last && s.Tokens[last].Value >= 0
	}
	if !s.Is(operator, "IN", "(") || s.Close(operator+1) != last {
		return false
	}
	for i := operator + 2; i < last; i++ {
		if s.Tokens[i].Value < 0 && !s.IsAny(i, ",", "-") {
			return false
		}
	}
	return true
}
