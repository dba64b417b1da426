package sqlgraph

import (
	"errors"
	"slices"

	"sqlgloss/sqlgraph/risk"
	"sqlgloss/sqlgraph/sqlkind"
	"sqlgloss/sqlgraph/sqlsession"
	"sqlgloss/sqlgraph/sqltext"
)

// structure is the part of Facts that statements of one shape share. It holds no value.
type structure struct {
	digest        string
	kind          sqlkind.Kind
	runs          []sqlkind.Kind
	reads, writes []string
	risks         risk.Set
	doubts        Doubt
	cut           bool
	use           *Use
	// several is set for a text that is more than one statement.
	several   bool
	showsPlan bool
	// rejected is set if the parser finds a syntax error in a part of it.
	rejected bool
}

func (s *structure) size() int {
	const fixed, perName = 128, 32
	size := fixed + s.use.Size()
	for _, name := range slices.Concat(s.reads, s.writes) {
		size += perName + len(name)
	}
	return size
}

// maxRunDepth is how deep statements may run one another. Only text in a string or after
// ANALYZE and the like counts, and masking hides strings that nest deeper than three.
const maxRunDepth = 8

// survey finds the tables and risks of all that a statement runs. What it only stores,
// such as the body of a procedure, has neither.
type survey struct {
	db        string
	sensitive []sqltext.ColumnName

	tables   tableSets
	risks    risk.Set
	doubts   Doubt
	tooLarge bool
	rejected bool
	// runsText is set by an EXECUTE IMMEDIATE, and changesState by a change of database, charset or mode.
	runsText, changesState bool
	// firstWrite is the kind of the first statement that writes.
	firstWrite sqlkind.Kind
	kinds      []sqlkind.Kind
}

// withKinds never writes to the memory of its list, which is shared.
func withKinds(list []sqlkind.Kind, kinds ...sqlkind.Kind) []sqlkind.Kind {
	for _, kind := range kinds {
		if !slices.Contains(list, kind) {
			list = append(slices.Clip(list), kind)
		}
	}
	return list
}

// structureOf works out the structure of a masked statement, whose values r reads.
func structureOf(s *sqltext.Statement, r *Reading, db string, sensitive []sqltext.ColumnName) *structure {
	v := &survey{db: db, sensitive: sensitive}
	kind := KindOf(s)
	several := v.whole(s, r, 0)
	if several && kind == sqlkind.Select && v.firstWrite != "" {
		kind = v.firstWrite // several statements are no mere read if one of them writes
	}
	// What a block runs from a string is read in the state of that moment.
	if s.Guessed || v.runsText && v.changesState {
		v.doubts |= DoubtTables
	}
	if s.Cut || v.tooLarge || v.doubts.Has(DoubtTables) {
		v.risks |= risk.Unanalysed
	}
	return &structure{
		digest:    s.Digest(),
		kind:      kind,
		runs:      slices.DeleteFunc(v.kinds, func(other sqlkind.Kind) bool { return other == kind }),
		reads:     tableNames(v.tables.reads),
		writes:    tableNames(v.tables.writes),
		risks:     v.risks | risksOfWrites(v.tables.writes),
		doubts:    v.doubts,
		use:       useOf(s, r, db, several),
		cut:       s.Cut || v.tooLarge,
		several:   several,
		showsPlan: kind.Has(sqlkind.ChangesRows) && showsPlan(s),
		rejected:  v.rejected || kind == sqlkind.Unknown,
	}
}

func tableNames(tables []Table) []string {
	var names []string
	for _, table := range tables {
		names = append(names, table.String())
	}
	return slices.Clip(names)
}

// whole surveys a text, and reports whether it is several statements.
func (v *survey) whole(s *sqltext.Statement, r *Reading, depth int) (several bool) {
	several = sqltext.FirstEnd(s.Text, s.Dialect) < len(s.Text)
	if several {
		for step := range s.Steps() {
			v.addTables(step)
		}
		v.block(s, r, depth)
	} else {
		v.addTables(s)
		v.statement(s, r, depth)
	}
	v.risks |= when(s.CommentsOutQuote(), risk.Injection)
	v.risks |= sensitiveUse(s, v.sensitive, v.tables.reads, v.tables.writes)
	v.risks |= when(fillsSensitive(s, v.sensitive, v.tables.writes), risk.SensitiveColumn)
	return several
}

func (v *survey) statement(s *sqltext.Statement, r *Reading, depth int) {
	if depth > maxRunDepth {
		v.tooLarge = true
		return
	}
	if start := Unwrap(s); start > 0 {
		v.changesState = v.changesState || hasOwnMode(s)
		v.risks |= risksOfSettings(s.Slice(0, start))
		v.subqueries(s.Slice(0, start), r)
		v.statement(s.Slice(start, len(s.Tokens)), r, depth+1)
		return
	}
	kind := KindOf(s)
	if kind == sqlkind.Block {
		v.block(s, r, depth)
		return
	}
	v.kinds = withKinds(v.kinds, kind)
	if v.firstWrite == "" && kind.Has(sqlkind.Writes) {
		v.firstWrite = kind
	}
	v.risks |= risksOfKind(s, kind)
	if kind.Has(sqlkind.Data) {
		v.risks |= v.data(s, r)
		return
	}
	if kind == sqlkind.Set || kind == sqlkind.Use {
		v.changesState = v.changesState || sqlsession.ChangeOf(s) != sqlsession.Change{}
	}
	switch {
	case kind == sqlkind.Unknown, s.Is(0, "BINLOG"):
		v.risks |= risk.Unanalysed
	case kind == sqlkind.Execute:
		v.dynamic(s, r, depth)
	case kind == sqlkind.CreateEvent, kind == sqlkind.AlterEvent:
		v.scheduled(s, r, depth)
	case kind == sqlkind.CreateTable:
		v.filling(s, r)
	case !kind.Has(sqlkind.ChangesSchema | sqlkind.OnlyNames):
		v.subqueries(s, r)
	}
}

func (v *survey) block(s *sqltext.Statement, r *Reading, depth int) {
	for step, isStatement := range s.Steps() {
		switch {
		case s.Cut: // r has no values for the steps past the cut
			v.risks |= when(isStatement, risksOfKind(step, KindOf(step)))
		case isStatement && KindOf(step) != sqlkind.Unknown && KindOf(step) != sqlkind.Block:
			v.statement(step, r, depth+1)
		default: // a condition, or a step that only programs have
			v.subqueries(step, r)
		}
	}
}

// data returns the risks of a read or write.
func (v *survey) data(s *sqltext.Statement, r *Reading) risk.Set {
	parsed := r.ParseData(s)
	risks := risksOfCalls(s)
	if parsed.Err == nil {
		return risks | risksOfTree(parsed.Tree)&^when(hasOwnLimit(s, r, parsed.Extras), risk.WholeTable)
	}
	kind := KindOf(s)
	if kind == sqlkind.Update || kind == sqlkind.Delete {
		risks |= when(s.Find(0, "WHERE", "BEFORE") == len(s.Tokens) && !s.Cut, risk.NoWhere)
	}
	tooLarge := errors.Is(parsed.Err, ErrTooComplex)
	v.rejected = v.rejected || !tooLarge
	switch {
	case tooLarge && insertsPlainRows(s):
	case tooLarge:
		v.tooLarge = true
	case !deletesHistory(s) && (!s.Is(0, "VALUES") || has(s, "SELECT")):
		risks |= risk.Unanalysed
	}
	return risks
}

// insertsPlainRows reports an INSERT of which the tokens tell all, however long it is.
func insertsPlainRows(s *sqltext.Statement) bool {
	return s.IsAny(0, "INSERT", "REPLACE") && s.Find(0, "VALUES", "VALUE") < len(s.Tokens) &&
		!has(s, "SELECT") && !has(s, "TABLE")
}

func (v *survey) addTables(s *sqltext.Statement) {
	use := TablesOf(s, v.db)
	for _, table := range use.Reads {
		v.tables.read(table)
	}
	for _, table := range use.Writes {
		v.tables.write(table)
	}
	if len(use.Unsure) > 0 {
		v.doubts |= DoubtWrites
	}
	if use.Incomplete || v.tables.incomplete {
		v.doubts |= DoubtTables
		v.risks |= risk.Unanalysed
	}
}

// subqueries surveys the expressions in text that is no read or write itself.
func (v *survey) subqueries(s *sqltext.Statement, r *Reading) {
	v.risks |= risksOfCalls(s)
	for i := 0; i < len(s.Tokens); i++ {
		if s.Is(i, "(") && s.IsAny(i+1, "SELECT", "WITH") {
			end := s.Close(i)
			// Its rows go into an expression, and not to the client.
			v.risks |= v.data(s.Slice(i+1, end), r) &^ risk.WholeTable
			i = end
		}
	}
}

// filling surveys the query of a CREATE TABLE.
func (v *survey) filling(s *sqltext.Statement, r *Reading) {
	if query := s.Slice(queryStart(s, objectWord(s)), len(s.Tokens)); len(query.Tokens) > 0 {
		v.risks |= v.data(query, r)
	}
}

// scheduled surveys the body of an event. It will run unseen, so its risks count
// now; its tables are not touched yet.
func (v *survey) scheduled(s *sqltext.Statement, r *Reading, depth int) {
	body := survey{db: v.db}
	body.block(s.Slice(s.Find(objectWord(s)+2, "DO")+1, len(s.Tokens)), r, depth)
	v.risks |= body.risks
	v.kinds = withKinds(v.kinds, body.kinds...)
	v.tooLarge = v.tooLarge || body.tooLarge
}

// immediateText is the token that holds the text of an EXECUTE IMMEDIATE.
const immediateText = 2

// runsLiteral reports an EXECUTE IMMEDIATE of one string.
func runsLiteral(s *sqltext.Statement) bool {
	const next = immediateText + 1
	return s.Is(0, "EXECUTE", "IMMEDIATE") && s.Kind(immediateText) == sqltext.String && !s.Hidden(immediateText) &&
		(len(s.Tokens) == next || s.Is(next, "USING"))
}

// dynamic surveys an EXECUTE that its session could not resolve, or one in a block.
func (v *survey) dynamic(s *sqltext.Statement, r *Reading, depth int) {
	v.subqueries(s, r)
	if !runsLiteral(s) {
		v.doubts |= DoubtPrepared
		v.risks |= risk.Unanalysed
		return
	}
	inner := sqltext.Scan(r.At(s, immediateText).Text(), s.Dialect)
	v.runsText = v.runsText || depth > 0
	v.risks |= when(depth > 0 && mayConvert(inner.Text), risk.Unanalysed)
	v.whole(inner, NewReading(inner), depth+1)
	if inner.Guessed {
		v.doubts |= DoubtTables
	}
}

// queryStart returns where the query of a CREATE TABLE or of a view begins, or
// len(s.Tokens) if it has none.
func queryStart(s *sqltext.Statement, from int) int {
	for i := from + 2; i < len(s.Tokens); i++ {
		inner := i
		for s.Is(inner, "(") && inner < i+maxDepth {
			inner++
		}
		if s.IsAny(inner, "SELECT", "TABLE") || s.Is(inner, "VALUES") && s.Is(i-1, "AS") ||
			s.Is(inner, "WITH") && !s.IsAny(inner+1, "SYSTEM", "CHECK", "CASCADED", "LOCAL") {
			return i
		}
		if s.Is(i, "(") {
			i = s.Close(i)
		}
	}
	return len(s.Tokens)
}
