package outline

import (
	"slices"
	"strconv"
	"strings"

	"sqlgloss/explain/prose"
	"sqlgloss/explain/rules"
	"sqlgloss/sqlgraph/query"
)

// value is an expression as a noun phrase.
func (b *block) value(e *query.Expr) *node {
	if b.grouped != nil && query.Alike(e, b.grouped) {
		return rules.New("group-value")
	}
	switch e.Kind {
	case query.Column:
		return b.column([]*query.Expr{e}, "")
	case query.Star:
		return b.star(e)
	case query.Literal, query.Constant:
		return plain(e)
	case query.Keyword:
		return label(e.Name)
	case query.Variable:
		if e.Args != nil {
			return rules.New("stored", b.operand(e, 0), label(prose.Variable(e)))
		}
		return rules.New("the", label(prose.Variable(e)))
	case query.Incoming:
		return rules.New("new", rules.Leaf("column", prose.Name(e.Args[0].Name)))
	case query.List:
		return b.list(e)
	case query.Row:
		if isGiven(e) {
			return plain(e)
		}
		return bracket(join("commas", each(e.Args, b.member)))
	case query.Arithmetic:
		if ratio := b.ratio(e); ratio != nil {
			return ratio
		}
		return b.calculation(e)
	case query.Interval:
		return rules.New("span", b.operand(e, 0), label(prose.Unit(e)))
	case query.Function:
		return b.function(e)
	case query.Called:
		return rules.New("bare-call", label(prose.Call(e)))
	case query.Aggregate:
		if b.measured != nil && query.Alike(e, b.measure) {
			return shorthand(e)
		}
		b.lastAggregate = b.aggregate(e)
		return b.windowed(b.lastAggregate, e)
	case query.Case:
		return b.cases(e.Args)
	case query.Subquery:
		return b.subquery(e)
	}
	return rules.New("whether", b.condition(e))
}

func (b *block) calculation(e *query.Expr) *node {
	if b.sole == nil && b.isJoin() {
		if owners := b.ownersOf([]*query.Expr{e}); len(owners) == 1 {
			b.sole = owners[0]
			b.isSoleSaid = false
			defer func() { b.sole = nil }()
		}
	}
	return rules.New(strings.Replace(e.Op, "|", "bit-or", 1), b.operands(e)...)
}

// ratio tells a division as a percentage or a share, or returns nil.
func (b *block) ratio(e *query.Expr) *node {
	division, isPercent := e, false
	if rest := timesHundred(e); rest != nil {
		division, isPercent = rest, true
	}
	if division.Kind != query.Arithmetic || division.Op != "/" {
		return nil
	}
	part := division.Args[0]
	whole := division.Args[1]
	if rest := timesHundred(part); rest != nil && !isPercent {
		part, isPercent = rest, true
	}
	unit := label("share")
	if isPercent {
		unit = label("percentage")
	}
	isSum := whole.Kind == query.Aggregate && whole.Name == "sum" && !whole.Distinct
	switch branches := conditionalBranches(part); {
	case branches == nil || part.Window != nil || whole.Window != nil:
	case branches[1].Spells("1") && whole.CountsRows():
		return rules.New("share-where", unit, b.condition(branches[0]))
	case isSum && query.Alike(branches[1], whole.Args[0]):
		return rules.New("part-where", unit, b.value(whole), b.condition(branches[0]))
	}
	if !isPercent {
		return nil
	}
	quotient := &query.Expr{Kind: query.Arithmetic, Op: "/", Args: []*query.Expr{part, whole}}
	return rules.New("percent", b.operands(quotient)...)
}

// timesHundred returns what e multiplies by 100, or nil.
func timesHundred(e *query.Expr) *query.Expr {
	if e.Kind != query.Arithmetic || e.Op != "*" {
		return nil
	}
	for i, factor := range e.Args {
		if factor.Spells("100") || factor.Spells("100.0") || factor.Spells("100.00") {
			return e.Args[1-i]
		}
	}
	return nil
}

func (b *block) star(e *query.Expr) *node {
	switch {
	case e.Qualified && !b.isFolded:
		return rules.New("everything-of", b.noun(e.Source))
	case e.Op != "":
		return rules.New("everything-of", label(prose.Name(e.Op)))
	}
	return rules.New("everything")
}

// isGiven reports whether e is nothing but values.
func isGiven(e *query.Expr) bool {
	if e.Kind == query.List || e.Kind == query.Row {
		return len(e.Args) > 0 && !slices.ContainsFunc(e.Args, func(member *query.Expr) bool { return !isGiven(member) })
	}
	return e.Kind == query.Literal || e.Kind == query.Constant
}

// plain makes one leaf of a value, or of a list or row of them.
func plain(e *query.Expr) *node {
	switch e.Kind {
	case query.Constant:
		return rules.Leaf("constant", prose.Constant(e))
	case query.Literal:
		leaf := rules.Leaf(string(e.Value.Trait), prose.Value(e))
		if e.Value.Trait != query.Number && e.Value.Trait != query.One {
			leaf.Words = max(leaf.Words, prose.TextWords)
		}
		return leaf
	}
	members := each(e.Args, plain)
	shown := make([]string, len(members))
	leaf := &node{Concept: "values", Words: 1}
	for i, member := range members {
		shown[i] = member.Text
		leaf.Words += member.Words
	}
	leaf.Text = prose.Series(shown, e.Op)
	if e.Kind == query.Row {
		leaf.Text = "(" + strings.Join(shown, ", ") + ")"
	}
	return leaf
}

func (b *block) list(e *query.Expr) *node {
	isOtherwise := func(member *query.Expr) bool {
		return member.Kind != query.Column || member.Op != "" || b.owner(member) != b.owner(e.Args[0])
	}
	switch {
	case e.Count > 0 && e.Qualified:
		return rules.New("many-of", label(prose.Summary(e)), b.noun(e.Source))
	case e.Count > 0:
		return label(prose.Summary(e))
	case isGiven(e):
		return plain(e)
	case !slices.ContainsFunc(e.Args, isOtherwise):
		return b.column(e.Args, e.Op)
	}
	return join(e.Op, each(e.Args, b.member))
}

// member is a value that stands in a series, where it must not swallow the next.
func (b *block) member(e *query.Expr) *node {
	n := b.value(e)
	if prose.SpillsOver(e) && len(n.Args) > 0 && n.Concept != "checksum" {
		return bracket(n)
	}
	return n
}

func (b *block) operand(e *query.Expr, i int) *node {
	n := b.value(e.Args[i])
	if prose.NeedsBrackets(e, i) && n.Concept != "the-day" && !n.IsLeaf() && len(n.Args) > 0 || n.Concept == "of-rows" ||
		n.Concept == "among-rows" {
		return bracket(n)
	}
	if e.Args[i].Kind == query.Subquery && len(n.Args) > 1 {
		return bracket(n)
	}
	return closed(n)
}

// operands gives names to the longest operands until the rest are short enough to read as one.
func (b *block) operands(e *query.Expr) []*node {
	const worthNaming = 6
	operands := make([]*node, len(e.Args))
	words := 0
	for i := range operands {
		operands[i] = b.operand(e, i)
		if words+operands[i].Words > valueWords && operands[i].Words >= worthNaming {
			operands[i] = b.define(operands[i])
		}
		words += operands[i].Words
	}
	return operands
}

// template makes a node of a phrase with $1, $2 and so on in it.
func template(phrase string, operands []*node) *node {
	parts := strings.Fields(strings.NewReplacer("(", "( ", ")", " )", ",", " ,").Replace(phrase))
	var args []*node
	for i, part := range parts {
		if number, err := strconv.Atoi(strings.TrimPrefix(part, "$")); err == nil && part[0] == '$' {
			parts[i] = rules.Operand
			args = append(args, operands[number-1])
		}
	}
	return rules.New(strings.Join(parts, " "), args...)
}

func (b *block) function(e *query.Expr) *node {
	if idiom := b.idiom(e); idiom != nil {
		return idiom
	}
	operands := b.operands(e)
	if calls(e, query.Cast, 2) && typeNouns[e.Args[1].Name] != "" {
		operands[1] = label(typeNouns[e.Args[1].Name])
	}
	if phrase := prose.Template(e); phrase != "" {
		return template(phrase, operands)
	}
	switch name := prose.Label(e); {
	case name == "":
		return call(e, operands)
	case len(operands) == 0:
		return rules.New("the", label(name))
	default:
		return rules.New("label-of", label(name), join("and", operands))
	}
}

// typeNouns says what a cast makes of a value.
var typeNouns = map[string]string{
	"SIGNED": "a whole number", "UNSIGNED": "a whole number without a sign", "CHAR": "text", "BINARY": "bytes",
	"DATE": "a date", "DATETIME": "a date and time", "TIME": "a time", "DOUBLE": "a number",
}

func call(e *query.Expr, operands []*node) *node {
	if len(operands) == 0 {
		return rules.New("bare-call", label(prose.Call(e)))
	}
	return rules.New("call", label(prose.Call(e)), bracket(join("commas", operands)))
}

// periods are the formats that cut a date down to a period.
var periods = map[string]string{
	"%Y-%m-01": "month", "%Y-%m-01 00:00:00": "month", "%Y-%m": "year and month",
	"%Y-01-01": "calendar year", "%Y-01-01 00:00:00": "calendar year", "%Y": "year",
	"%Y-%m-%d": "day", "%Y-%m-%d 00:00:00": "day",
}

func calls(e *query.Expr, name string, operands int) bool {
	return e.Kind == query.Function && e.Op == "" && e.Name == name && len(e.Args) == operands
}

// idiom says what a nest of functions is for, or returns nil.
func (b *block) idiom(e *query.Expr) *node {
	if columns := checksummed(e); columns != nil {
		if len(columns) > query.MaxListed {
			return rules.New("checksum", rules.New("n-columns", count(len(columns))))
		}
		return rules.New("checksum", b.list(&query.Expr{Kind: query.List, Op: "and", Args: columns}))
	}
	if calls(e, "json_unquote", 1) && calls(e.Args[0], "json_extract", 2) {
		return template("the text at $2 in $1", b.operands(e.Args[0]))
	}
	switch isSubstring := calls(e, "substring", 3) || calls(e, "substr", 3); {
	case isSubstring && e.Args[1].Spells("1"):
		return template("the first $3 characters of $1", b.operands(e))
	case calls(e, "name_const", 2): // a routine's variable, as the binary log writes it
		return b.value(e.Args[1])
	case calls(e, "date", 1) && e.Args[0].IsDate():
		return rules.New("the-day", plain(e.Args[0]))
	case e.Op == "" && e.Name == "concat" && len(e.Args) > 1:
		return rules.New("followed", b.operands(e)...)
	}
	isCast := calls(e, query.Cast, 2) && strings.HasPrefix(e.Args[1].Name, "DATE")
	if isCast {
		e = e.Args[0]
	}
	if !calls(e, "date_format", 2) || !e.Args[1].Is(query.Text) {
		return nil
	}
	format := e.Args[1].Value.Given().Text
	if isWholeDate := strings.Count(format, "-") == 2; periods[format] == "" || isCast && !isWholeDate {
		return nil
	}
	return rules.New("label-of", label(periods[format]), b.operand(e, 0))
}

var (
	hashes = []string{"crc32", "md5", "sha", "sha1", "sha2"}
	// reformats only change how a value is written, so a checksum can hide them.
	reformats = []string{
		"coalesce", "lower", "conv", "concat", "concat_ws", "lpad", "substring", "convert", "unix_timestamp", query.Cast,
	}
)

// checksummed lists the columns of a hash that is folded over all rows, or returns nil if e is something else.
func checksummed(e *query.Expr) (columns []*query.Expr) {
	var folds, hashed, other bool
	e.Walk(func(x *query.Expr) {
		switch x.Kind {
		case query.Aggregate:
			folds = true
			other = other || x.Name != "bit_xor" || x.Window != nil
		case query.Function:
			isHash := slices.Contains(hashes, x.Name)
			hashed = hashed || isHash
			other = other || x.Op != "" || !isHash && !slices.Contains(reformats, x.Name)
		case query.Column:
			isSame := func(seen *query.Expr) bool { return query.Equal(seen, x) }
			if !other && !slices.ContainsFunc(columns, isSame) {
				columns = append(columns, x)
			}
		case query.Subquery, query.Variable, query.Case:
			other = true
		}
	})
	if !folds || !hashed || other {
		return nil
	}
	return columns
}

// aggregates holds the phrases of the rarer aggregates and window functions, by their number of operands.
var aggregates = map[string][]string{
	"json_arrayagg":  {1: "the JSON array of $1"},
	"json_objectagg": {2: "the JSON object that pairs $1 and $2"},
	"bit_and":        {1: "the bitwise-and of $1"},
	"bit_or":         {1: "the bitwise-or of $1"},
	"bit_xor":        {1: "the bitwise-xor of $1"},
	"stddev_pop":     {1: "the standard deviation of $1"},
	"stddev_samp":    {1: "the sample standard deviation of $1"},
	"var_pop":        {1: "the variance of $1"},
	"var_samp":       {1: "the sample variance of $1"},
	"row_number":     {"the row number"},
	"rank":           {"the rank"},
	"dense_rank":     {"the rank without gaps"},
	"percent_rank":   {"the relative rank"},
	"cume_dist":      {"the cumulative share of rows"},
	"ntile":          {1: "the bucket number out of $1"},
	"first_value":    {1: "the first value of $1"},
	"last_value":     {1: "the last value of $1"},
	"nth_value":      {2: "the value of $1 in row number $2"},
	"lag": {
		1: "$1 in the previous row", 2: "$1 from $2 rows earlier", 3: "$1 from $2 rows earlier ($3 if there is no such row)",
	},
	"lead": {1: "$1 in the next row", 2: "$1 from $2 rows later", 3: "$1 from $2 rows later ($3 if there is no such row)"},
}

func (b *block) aggregate(e *query.Expr) *node {
	if len(e.Args) == 0 && e.Name == "count" {
		return rules.New("count-rows")
	}
	if idiom := b.conditionalSum(e); idiom != nil {
		return idiom
	}
	if counted := e.Args; e.Name == "count" && !e.Distinct && len(counted) == 1 && calls(counted[0], "nullif", 2) {
		test, unless := counted[0].Args[0], counted[0].Args[1]
		if test.Kind == query.Test && unless.Kind == query.Constant && unless.Name == "false" {
			return rules.New("count-where", b.condition(test))
		}
	}
	if e.Name == "count" && !e.Distinct && len(e.Args) == 1 && b.isID(e.Args[0]) {
		return b.countOf(b.owner(e.Args[0]))
	}
	if checksummed(e) != nil {
		return b.idiom(e)
	}
	operands := b.operands(e)
	if e.Name == "count" && e.Distinct {
		return rules.New("count-distinct", join("and", operands))
	}
	if e.Distinct && len(operands) > 0 && e.Name != "min" && e.Name != "max" {
		operands[0] = rules.New("different", operands[0])
	}
	switch phrases := aggregates[e.Name]; {
	case e.Name == "group_concat":
		last := len(operands) - 1
		list := rules.New("joined-list", join("followed", operands[:last]), operands[last])
		if e.Order != nil {
			return rules.New("noted", list, rules.New("sorted", join("then", each(e.Order, b.sortKey))))
		}
		return list
	case len(operands) < len(phrases) && phrases[len(operands)] != "":
		return template(phrases[len(operands)], operands)
	case len(operands) != 1:
	case e.Name == "count" || e.Name == "sum" || e.Name == "avg":
		return rules.New(e.Name, operands[0])
	case e.Name == "min" || e.Name == "max":
		return extreme(e.Name, e.Args[0], operands[0])
	}
	return call(e, operands)
}

func (b *block) isID(e *query.Expr) bool {
	return b.identifies(e) && b.holds(b.owner(e))
}

// countOf is the count of a joined table's ids. That is the number of its rows only if the joins repeat none of them.
func (b *block) countOf(s *query.Source) *node {
	isOnlyChild := s != b.subject && len(b.relations) == 1 && b.relations[0].Has("children")
	if isOnlyChild || s == b.subject && !b.isMultiplied() {
		_, many := b.nouns(s)
		return rules.New("count-of", rules.Leaf("noun", many))
	}
	if s.Join != query.Left && canReorder(b.Sources) { // every match has one
		return rules.New("count-rows")
	}
	return rules.New("count-matched", b.noun(s))
}

// extreme is the highest or the lowest of a value.
func extreme(concept string, e *query.Expr, value *node) *node {
	if !isColumn(value) {
		value = rules.New("value-of", value)
	}
	return about(e, prose.IsTime(e), rules.New(concept, value))
}

// about notes what a comparison or a ranking is of.
func about(e *query.Expr, isTime bool, n *node) *node {
	if e.Kind == query.Column {
		n.Name = e.Name
	}
	if isTime {
		n.Scale = rules.Time
	}
	return n
}

// conditionalBranches returns c, x and 0 of SUM(CASE WHEN c THEN x ELSE 0 END), or nil for anything else.
func conditionalBranches(e *query.Expr) []*query.Expr {
	if e.Kind != query.Aggregate || e.Name != "sum" || e.Distinct || len(e.Args) != 1 || e.Args[0].Kind != query.Case {
		return nil
	}
	branches := e.Args[0].Args
	if len(branches) != 3 || !branches[2].Spells("0") {
		return nil
	}
	return branches
}

// conditionalSum tells such a sum, or returns nil.
func (b *block) conditionalSum(e *query.Expr) *node {
	branches := conditionalBranches(e)
	if branches == nil {
		return nil
	}
	condition := b.condition(branches[0])
	if branches[1].Spells("1") {
		return rules.New("count-where", condition)
	}
	return rules.New("sum-where", b.operand(e.Args[0], 1), condition)
}

// shorthand refers to the aggregate that an earlier step has introduced.
func shorthand(e *query.Expr) *node {
	if e.Name == "sum" || e.Name == "count" || e.Name == "avg" {
		return rules.New("the-" + e.Name)
	}
	if e.Name == "group_concat" {
		return rules.New("the-list")
	}
	return rules.New("the-figure")
}

// unframed are the window functions that do not stop at the present row for want of a frame.
var unframed = []string{
	"row_number", "rank", "dense_rank", "percent_rank", "cume_dist", "ntile", "lag", "lead", "first_value",
}

func (b *block) windowed(n *node, e *query.Expr) *node {
	w := e.Window
	if w == nil {
		return n
	}
	parts := []*node{rules.New("over-all")}
	if w.Partition != nil {
		parts[0] = rules.New("over-same", join("and", each(w.Partition, b.member)))
	}
	if w.Order != nil {
		parts = append(parts, rules.New("sorted", join("then", each(w.Order, b.sortKey))))
	}
	if w.Frame != "" {
		parts = append(parts, rules.New("frame", b.frameEnd(w.Start, w.Frame), b.frameEnd(w.End, w.Frame)))
	} else if w.Order != nil && !slices.Contains(unframed, e.Name) {
		n = rules.New("so-far", closed(n))
	}
	return rules.New("noted", n, join("commas", parts))
}

func (b *block) frameEnd(end query.Bound, frame string) *node {
	side, edge := "after", "last-row"
	if end.Side == "preceding" {
		side, edge = "before", "first-row"
	}
	switch {
	case end.Side == "current" && frame == "rows":
		return rules.New("this-row")
	case end.Side == "current":
		return rules.New("this-tie")
	case end.Distance == nil:
		return rules.New(edge)
	case frame == "rows":
		return rules.New("rows-"+side, b.member(end.Distance))
	}
	return rules.New("value-"+side, b.member(end.Distance))
}

func (b *block) cases(args []*query.Expr) *node {
	var branches []*node
	for ; len(args) > 1; args = args[2:] {
		branches = append(branches, rules.New("if", closed(b.member(args[1])), b.condition(args[0])))
	}
	otherwise := rules.Leaf("constant", "NULL")
	if len(args) == 1 {
		otherwise = b.member(args[0])
	}
	branches = append(branches, otherwise)
	if whole := bracket(rules.New("branches", branches...)); whole.Words <= inlineWords {
		return whole
	}
	return b.defineChoice(branches)
}

func (b *block) sortKey(key query.Key) *node {
	if calls(key.Expr, "rand", 0) {
		return rules.New("chance")
	}
	direction := "asc"
	if key.Descending {
		direction = "desc"
	}
	if key.Expr.Kind == query.Test || key.Expr.Kind == query.Logic {
		place := map[string]string{"asc": "true-last", "desc": "true-first"}[direction]
		return rules.New(place, bracket(b.condition(key.Expr)))
	}
	sorted := about(key.Expr, prose.IsTime(key.Expr), rules.New(direction, closed(b.side(key.Expr))))
	if sorted.Scale == rules.Plain && key.Expr.Kind == query.Aggregate {
		sorted.Scale = rules.Level
	}
	return sorted
}
