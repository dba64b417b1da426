package sqlgraph

import (
	"cmp"
	"slices"
	"strings"

	"sqlgloss/sqlgraph/sqlkind"
	"sqlgloss/sqlgraph/sqltext"
)

// Use is what a statement, or the body of a view or a stored program, does with tables and routines.
// It holds only names, and never changes. The catalog's file stores it.
type Use struct {
	Steps []Step `json:"steps,omitempty"`
	Calls []Call `json:"calls,omitempty"`
	// Temporary has the temporary tables that it creates.
	Temporary []Table `json:"temporary,omitempty"`
	// Dropped has the databases that it drops.
	Dropped []string `json:"dropped,omitempty"`
	// Risks are those of a routine's body, by name.
	Risks []string `json:"risks,omitempty"`
	// Partial says that it may do more: it runs text that it builds, or was not read whole.
	Partial bool `json:"partial,omitempty"`
}

// Step is one plain statement of a Use.
type Step struct {
	Tables []Access `json:"tables,omitempty"`
	// Columns has, in lower case, each name that may be a column of one of the tables, and perhaps AllColumns.
	Columns []string `json:"columns,omitempty"`
	// Assigned has those that it sets in rows that are there.
	Assigned []string `json:"assigned,omitempty"`
	// Nested says that it has several query blocks.
	Nested bool `json:"nested,omitempty"`
}

// AllColumns stands for every column of a table.
const AllColumns = "*"

// Access is one thing that is done to one table.
type Access struct {
	Table  Table  `json:"table"`
	Action Action `json:"action"`
}

// Action is what is done to a table. Its text is what a record holds.
type Action string

// The actions.
const (
	Reads     Action = "read"
	Inserts   Action = "insert"
	Updates   Action = "update"
	Deletes   Action = "delete"
	Truncates Action = "truncate"
	Alters    Action = "alter"
	Drops     Action = "drop"
	// Writes is any change, where a server's log does not say which.
	Writes Action = "write"
)

// IsOnRows is true for the actions that pass through a view.
func (a Action) IsOnRows() bool { return a == Reads || a == Inserts || a == Updates || a == Deletes }

// Call is the call of a stored routine.
type Call struct {
	Kind ObjectKind `json:"kind"`
	Name Table      `json:"name"`
	// Unlikely is set for a name before a parenthesis that is more likely a keyword or a built-in function.
	Unlikely bool `json:"unlikely,omitempty"`
}

// Limits of a Use.
const (
	maxSteps       = 2000
	maxCalls       = 1000
	maxStepColumns = 1000
	// maxUseNames bounds the tables and columns of all steps together.
	maxUseNames = 20_000
	// maxNameBytes is the longest name that a server takes: 64 characters.
	maxNameBytes = 256
)

// IsEmpty reports whether it can reach nothing.
func (u *Use) IsEmpty() bool {
	return u == nil || len(u.Steps)+len(u.Calls)+len(u.Dropped)+len(u.Temporary) == 0 && !u.Partial
}

// Size is about the memory that it holds.
func (u *Use) Size() int {
	if u == nil {
		return 0
	}
	const fixed, perItem = 112, 48
	size := fixed + namesSize(u.Dropped)
	for _, step := range u.Steps {
		size += fixed + namesSize(step.Columns) + namesSize(step.Assigned)
		for _, access := range step.Tables {
			size += perItem + access.Table.size()
		}
	}
	for _, call := range u.Calls {
		size += perItem + call.Name.size()
	}
	for _, table := range u.Temporary {
		size += perItem + table.size()
	}
	return size
}

func (t Table) size() int { return len(t.Database) + len(t.Name) }

func namesSize(names []string) (size int) {
	const perName = 20
	for _, name := range names {
		size += perName + len(name)
	}
	return size
}

// Join returns a Use that does what either does.
func (u *Use) Join(other *Use) *Use {
	if u == nil || other == nil {
		return cmp.Or(u, other)
	}
	if len(u.Steps)+len(other.Steps) > maxSteps || len(u.Calls)+len(other.Calls) > maxCalls {
		cut := *u
		cut.Partial = true
		return &cut
	}
	return &Use{
		Steps:     slices.Concat(u.Steps, other.Steps),
		Calls:     slices.Concat(u.Calls, other.Calls),
		Temporary: slices.Concat(u.Temporary, other.Temporary),
		Dropped:   slices.Concat(u.Dropped, other.Dropped),
		Risks:     union(u.Risks, other.Risks),
		Partial:   u.Partial || other.Partial,
	}
}

// besides marks a Use as partial if another reading of its text calls more. It takes
// no names from that one, to which a secret may be a name.
func (u *Use) besides(rival *Use) *Use {
	isNew := func(call Call) bool { return u == nil || !slices.Contains(u.Calls, call) }
	if rival == nil || !slices.ContainsFunc(rival.Calls, isNew) {
		return u
	}
	return u.Join(&Use{Partial: true})
}

// useReader gathers a Use.
type useReader struct {
	Use
	db string
	// values is set where the result is cached by shape.
	values *Reading
	// prepared is set once a step has prepared a text that could be read.
	prepared bool
	names    int
}

// useOf returns nil for a statement that can reach nothing.
func useOf(s *sqltext.Statement, values *Reading, db string, several bool) *Use {
	r := &useReader{db: db, values: values}
	if several {
		r.block(s, 0)
	} else {
		r.statement(s, 0)
	}
	if r.IsEmpty() {
		return nil
	}
	return new(r.Use)
}

// bodyOf reads the body of a stored program, given its whole definition.
func bodyOf(definition *sqltext.Statement, db string) *Use {
	r := &useReader{db: db}
	r.block(definition, 0)
	return new(r.Use)
}

func (r *useReader) block(s *sqltext.Statement, depth int) {
	if s.Cut {
		r.values = nil // it has none for the steps past the cut, and they are hidden
	}
	for step, isStatement := range s.Steps() {
		switch kind := KindOf(step); {
		case !isStatement || kind == sqlkind.Unknown || kind == sqlkind.Block:
			sets := &tableSets{db: r.db}
			sets.addFragment(step)
			r.add(step, sets.use(), sqlkind.Select)
		case kind == sqlkind.Prepare:
			r.prepared = r.text(step, step.Find(2, "FROM")+1, depth)
		default:
			r.statement(step, depth)
		}
	}
}

func (r *useReader) statement(whole *sqltext.Statement, depth int) {
	s, _ := wrapped(whole)
	switch kind := KindOf(s); {
	case kind == sqlkind.Block:
		r.block(s, depth)
	case kind == sqlkind.Execute && s.Is(1, "IMMEDIATE"):
		r.text(s, 2, depth)
		r.addCalls(s)
	case kind == sqlkind.Execute:
		r.Partial = r.Partial || !r.prepared
		r.addCalls(s)
	case kind == sqlkind.DropDatabase, kind == sqlkind.CreateDatabase && s.Is(1, "OR"):
		r.Dropped = append(r.Dropped, objectName(s, "").Name)
	case kind == sqlkind.CreateTable && isTemporary(s):
		r.Temporary = append(r.Temporary, objectName(s, r.db))
		r.add(s, TableUse{Reads: TablesOf(s, r.db).Reads}, kind)
	case kind == sqlkind.DropTable && isTemporary(s):
	case kind == sqlkind.CreateView, kind == sqlkind.AlterView: // they read no rows
		r.add(s, TableUse{Writes: TablesOf(s, r.db).Writes}, kind)
	case kind == sqlkind.Handler, kind.Has(sqlkind.OnlyNames | sqlkind.ChangesAccounts):
	default:
		r.add(s, TablesOf(whole, r.db), kind)
	}
}

// text reads the SQL that stands as one string at token i, and reports whether it does.
func (r *useReader) text(s *sqltext.Statement, i, depth int) bool {
	isLiteral := s.Kind(i) == sqltext.String && !s.Hidden(i) && (len(s.Tokens) == i+1 || s.Is(i+1, "USING"))
	if !isLiteral || depth == maxRunDepth {
		r.Partial = true
		return false
	}
	text := s.Values[s.Tokens[i].Value].Text
	outer := r.values
	if outer != nil {
		text = outer.At(s, i).Text()
	}
	r.values = nil // all of the text is assumed by now
	r.block(sqltext.Scan(text, s.Dialect), depth+1)
	r.values = outer
	return true
}

func (r *useReader) add(s *sqltext.Statement, tables TableUse, kind sqlkind.Kind) {
	r.Partial = r.Partial || tables.Incomplete
	usesRows := !kind.Has(sqlkind.ChangesSchema) || kind == sqlkind.CreateTable && len(tables.Reads) > 0
	var step Step
	if usesRows {
		r.addCalls(s)
		step.Assigned = assignedColumns(s, kind)
	}
	for _, action := range actionsOf(s, kind) {
		for _, table := range tables.Writes {
			step.Tables = append(step.Tables, Access{table, action})
		}
	}
	if s.InsertsByPosition() { // it fills every column, but does not read every column of its query's tables
		step.Columns = []string{AllColumns}
		r.addStep(step)
		step.Columns = nil
		step.Tables = slices.DeleteFunc(slices.Clone(step.Tables), func(a Access) bool { return a.Action != Updates })
	}
	for _, table := range slices.Concat(tables.Reads, tables.Unsure) {
		step.Tables = append(step.Tables, Access{table, Reads})
	}
	if len(step.Tables)+len(step.Assigned) == 0 {
		return
	}
	if usesRows {
		step.Columns = columnsIn(s, kind)
		step.Nested = isNested(s)
	}
	r.addStep(step)
}

func (r *useReader) addStep(step Step) {
	r.names += len(step.Tables) + len(step.Columns) + len(step.Assigned)
	if len(r.Steps) == maxSteps || r.names > maxUseNames {
		r.Partial = true
		return
	}
	r.Steps = append(r.Steps, step)
}

// actionsOf says what a statement does to the tables that it writes.
func actionsOf(s *sqltext.Statement, kind sqlkind.Kind) []Action {
	switch {
	case kind == sqlkind.Replace, kind == sqlkind.LoadData && has(s, "REPLACE", "INTO"):
		return []Action{Inserts, Deletes}
	case kind == sqlkind.Insert && (s.Cut || has(s, "DUPLICATE", "KEY", "UPDATE")):
		return []Action{Inserts, Updates}
	case kind == sqlkind.Insert, kind == sqlkind.LoadData:
		return []Action{Inserts}
	case kind == sqlkind.Delete:
		return []Action{Deletes}
	case kind == sqlkind.Truncate:
		return []Action{Truncates}
	case kind == sqlkind.DropTable, kind == sqlkind.DropView, kind == sqlkind.DropSequence:
		return []Action{Drops}
	case kind.Has(sqlkind.ChangesSchema), kind == sqlkind.Maintenance:
		return []Action{Alters}
	}
	return []Action{Updates} // also of a sequence that is moved on
}

func (r *useReader) addCalls(s *sqltext.Statement) {
	first := 0
	if s.Is(0, "CALL") {
		var name Table
		name, first = tableAt(s, 1)
		r.addCall(Call{Kind: ProcedureObject, Name: name})
	}
	for i := first; i < len(s.Tokens); i++ {
		may, likely := s.MayCallFunction(i)
		if !may {
			continue
		}
		name := Table{Name: nameAt(s, i)}
		if s.Is(i-1, ".") {
			name.Database = nameAt(s, i-2)
		}
		r.addCall(Call{Kind: FunctionObject, Name: name, Unlikely: !likely})
	}
}

func (r *useReader) addCall(call Call) {
	call.Name.Database = cmp.Or(call.Name.Database, r.db)
	switch {
	case len(r.Calls) == maxCalls:
		r.Partial = true
	case !slices.Contains(r.Calls, call):
		call.Name = call.Name.clone()
		r.Calls = append(r.Calls, call)
	}
}

// clone lets a name outlive the statement's text.
func (t Table) clone() Table { return Table{cloneName(t.Database), cloneName(t.Name)} }

func cloneName(name string) string { return strings.Clone(name[:min(len(name), maxNameBytes)]) }
