package record

import (
	"slices"
	"strings"
	"time"

	"github.com/go-mysql-org/go-mysql/mysql"

	"sqlgloss/audit"
	"sqlgloss/catalog"
	"sqlgloss/proxy"
	"sqlgloss/sqlgraph"
	"sqlgloss/sqlgraph/risk"
	"sqlgloss/sqlgraph/sqlcharset"
	"sqlgloss/sqlgraph/sqlkind"
	"sqlgloss/sqlgraph/sqltext"
)

// schema is one connection's view of the catalog.
type schema struct {
	catalog   *catalog.Catalog // nil if there is none
	maker     *Maker
	temporary catalog.Session
	// known has the two methods below, bound once.
	known sqlgraph.Known
	// isBehind is set amid a batch that has changed a definition, until that has run.
	isBehind bool
	// isGuarded is set where rules can stop a statement.
	isGuarded bool
	// forecast is set while such a batch is read for rules, which cannot wait until it has run.
	forecast *catalog.Forecast
	// last spares a statement its second look-up.
	lastUse *sqlgraph.Use
	last    *reach
	ordered orderedColumns
	// written has the reach of the open transaction's writes, unless they are too many to tell anything.
	written []*catalog.Reach
}

// forMasking is nil if there is no catalog.
func (s *schema) forMasking() *sqlgraph.Known {
	if s.catalog == nil {
		return nil
	}
	return &s.known
}

// open starts a command.
func (s *schema) open(style Style) {
	s.catalog = style.Catalog
	s.maker = style.Maker
	s.isBehind = false
	s.isGuarded = style.Rules.HasGates()
	s.forecast = nil
	s.lastUse = nil
	s.last = nil
	if s.catalog != nil && s.known.Aliases == nil {
		s.known = sqlgraph.Known{Destinations: s.destinations, Aliases: s.aliases}
	}
}

func (s *schema) destinations(kind sqltext.DestinationKind, database, name string) []string {
	snapshot := s.catalog.Snapshot()
	object := sqlgraph.Table{Database: database, Name: name}
	switch {
	case s.isBehind:
		return nil
	case kind == sqltext.TableColumns:
		return s.columnsOf(snapshot, object)
	case kind == sqltext.ProcedureParameters:
		return snapshot.ParametersInOrder(sqlgraph.ProcedureObject, object, s.maker.Masker().MasksColumn)
	}
	return snapshot.ParametersInOrder(sqlgraph.FunctionObject, object, s.maker.Masker().MasksColumn)
}

// orderedColumns is the last answer of catalog.Snapshot.ColumnsInOrder.
type orderedColumns struct {
	serial uint64
	table  sqlgraph.Table
	names  []string
}

// columnsOf remembers its last answer, since masking asks for it several times.
func (s *schema) columnsOf(snapshot *catalog.Snapshot, table sqlgraph.Table) []string {
	if !s.temporary.IsEmpty() {
		return snapshot.ColumnsInOrder(table, &s.temporary)
	}
	if s.ordered.serial != snapshot.Serial() || s.ordered.table != table {
		names := snapshot.ColumnsInOrder(table, nil)
		if names == nil {
			return nil
		}
		table.Database = strings.Clone(table.Database) // or it would keep the statement in memory
		table.Name = strings.Clone(table.Name)
		s.ordered = orderedColumns{snapshot.Serial(), table, names}
	}
	return s.ordered.names
}

func (s *schema) aliases(use *sqlgraph.Use) []sqltext.Alias {
	s.last = s.maker.reachOf(use, s.catalog.Snapshot(), &s.temporary)
	s.lastUse = use
	return s.last.aliases
}

// add gives a record the reach of its statement, and returns that.
func (s *schema) add(rec *audit.Record, f *sqlgraph.Facts) *reach {
	if s.catalog == nil {
		return nil
	}
	r := s.last
	if s.forecast != nil && f.Use != nil {
		r = s.maker.newReach(f.Use, s.forecast.Snapshot(), nil)
	} else if f.Use != s.lastUse {
		r = s.maker.reachOf(f.Use, s.catalog.Snapshot(), &s.temporary)
	}
	// Code may have dropped a temporary table unseen, so for rules it hides nothing.
	if s.isGuarded && f.Use != nil && s.temporary.Hides(f.Use) {
		if behind := s.maker.newReach(f.Use, s.catalog.Snapshot(), nil); len(behind.Indirect) > len(r.Indirect) {
			r = behind
		}
	}
	s.lastUse = nil
	s.last = nil
	addReach(rec, r, f.Doubts)
	return r
}

// foresee lets the rest of a batch reach what a statement of it defines.
func (s *schema) foresee(definitions []sqlgraph.Definition) {
	if s.catalog == nil || !s.isGuarded || len(definitions) == 0 {
		return
	}
	if s.forecast == nil {
		s.forecast = s.catalog.Snapshot().Forecast()
	}
	s.forecast.Add(definitions)
}

// refusals are the errors after which even stored code is taken to have changed no definition.
var refusals = []int{
	mysql.ER_PARSE_ERROR, mysql.ER_SYNTAX_ERROR, mysql.ER_DBACCESS_DENIED_ERROR, mysql.ER_TABLEACCESS_DENIED_ERROR,
	mysql.ER_PROCACCESS_DENIED_ERROR, mysql.ER_SPECIFIC_ACCESS_DENIED_ERROR,
}

// mayRedefine reports whether a statement can change what the catalog says of those after it.
func mayRedefine(f *sqlgraph.Facts, r *reach) bool {
	return len(f.Definitions) > 0 || r != nil && r.redefines && f.Kind != sqlkind.Maintenance
}

// learn lets the catalog follow a statement that reached the server. A definition that failed teaches nothing.
func (s *schema) learn(rec *audit.Record, f *sqlgraph.Facts, r *reach) {
	if s.catalog == nil || !mayRedefine(f, r) {
		return
	}
	isWhole := !f.Doubts.Has(sqlgraph.DoubtTables | sqlgraph.DoubtFlavour)
	isPlainDefinition := isWhole && f.Kind.Has(sqlkind.ChangesSchema)
	if rec.Outcome == audit.OutcomeError && (isPlainDefinition || slices.Contains(refusals, rec.ErrorCode)) {
		return
	}
	lesson := catalog.Lesson{
		Definitions: f.Definitions, IsSure: isWhole && rec.Outcome == audit.OutcomeOK, Digest: f.Digest, Time: rec.Time,
	}
	lesson.MayBeDenied = rec.Outcome != audit.OutcomeOK && rec.Imported == ""
	if !isPlainDefinition && r != nil {
		lesson.Ran = r.Reach
	}
	s.catalog.Learn(&s.temporary, lesson)
}

const maxWritten = 16

// followWrites lets the catalog learn from a ROLLBACK that could not undo everything.
func (s *schema) followWrites(d *Draft, r *reach) {
	switch {
	case d.txn == nil || d.TxnEnd != "":
		isPartial := d.TxnEnd == audit.TxnRollback && d.Warnings > 0
		if isPartial && len(s.written) > 0 && len(s.written) < maxWritten {
			s.catalog.NotUndone(&s.temporary, s.written)
		}
		clear(s.written)
		s.written = s.written[:0]
	case r != nil && r.mayWrite && len(s.written) < maxWritten && !slices.Contains(s.written, r.Reach):
		s.written = append(s.written, r.Reach)
	}
}

// lookEvery is how often the columns of one shape's results are compared with the catalog.
const lookEvery = time.Second

// wantsColumns reports whether the definitions of a statement's result are worth their cost.
func wantsColumns(f *sqlgraph.Facts, r *reach, now time.Time) bool {
	switch {
	case r == nil:
		return false
	case f.Kind == sqlkind.Call:
		return true
	case r.nextLook.Load() > now.UnixNano() || f.Kind != sqlkind.Select:
		return false
	}
	r.nextLook.Store(now.Add(lookEvery).UnixNano())
	return true
}

// seeColumns takes in the real tables and columns that a statement's results named.
func (s *schema) seeColumns(rec *audit.Record, f *sqlgraph.Facts, columns []proxy.Column, charset string) {
	var tables []sqlgraph.Table
	names := map[sqlgraph.Table][]string{}
	for _, c := range columns {
		table := sqlgraph.Table{Database: sqlcharset.Decode(c.Database, charset), Name: sqlcharset.Decode(c.Table, charset)}
		name := sqlcharset.Decode(c.Name, charset)
		// A derived table or a view may name a column after the text of a value.
		if !isPlainName(name) || s.maker.Masker().MaskText(name) != name {
			continue
		}
		if names[table] == nil {
			tables = append(tables, table)
		}
		names[table] = append(names[table], name)
	}
	for _, table := range tables {
		shown := catalog.Access{Access: sqlgraph.Access{Table: table, Action: sqlgraph.Reads}, Way: catalog.ByResult}
		for _, name := range names[table] {
			shown.Columns = append(shown.Columns, strings.ToLower(name))
		}
		if s.maker.IsSensitive(table, shown.Columns) {
			rec.Risks = with(rec.Risks, risk.SensitiveColumn.Name())
		}
		if f.Kind == sqlkind.Call && !slices.Contains(rec.AllReads(), table.String()) {
			rec.Indirect = slices.Concat(rec.Indirect, listed([]catalog.Access{shown}))
		}
		// With a derived table, aliases pass for real names.
		if steps := f.Use.Steps; len(steps) == 1 && !steps[0].Nested && slices.Contains(steps[0].Tables, shown.Access) {
			s.catalog.See(&s.temporary, table, names[table], isStarAlone(steps[0], names[table]))
		}
	}
}

func isPlainName(name string) bool { return !strings.ContainsAny(name, `'"(`) }

// isStarAlone reports whether a table's columns in a result can have come only from one *.
func isStarAlone(step sqlgraph.Step, columns []string) bool {
	distinct := slices.Compact(slices.Sorted(slices.Values(columns)))
	return len(step.Tables) == 1 && slices.Contains(step.Columns, sqlgraph.AllColumns) && len(distinct) == len(columns)
}
