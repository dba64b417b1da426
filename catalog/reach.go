package catalog

import (
	"slices"
	"strings"

	"sqlgloss/sqlgraph"
)

// Reach is what a statement can do beyond what it says.
type Reach struct {
	// Indirect has the tables that it can use without naming them, in the order in which they are reached.
	Indirect []Access
	// Direct has those that it names, with the columns that * and renaming add.
	Direct []Access
	// Unknown says that it may reach more.
	Unknown bool
	// UnknownCode says that it runs code that is not known, which may write. It comes with Unknown.
	UnknownCode bool
	// NoRollback says that it can write a table whose engine has no transactions.
	NoRollback bool
	// Temporary has the temporary tables that it can create.
	Temporary []sqlgraph.Table
	// Risks are those of the routines that it can run.
	Risks []string
}

// Access is one thing that a statement can do to one table.
type Access struct {
	sqlgraph.Access
	// Way is the last step to the table, and Through the object in which it is taken.
	Way     Way
	Through sqlgraph.Table
	// Columns are in lower case. They may hold sqlgraph.AllColumns, and names that are no columns.
	Columns []string
}

// Way says how a table is reached. Its text is what a record holds.
type Way string

// The ways.
const (
	ByView            Way = "view"
	ByProcedure       Way = "procedure"
	ByFunction        Way = "function"
	ByTrigger         Way = "trigger"
	ByCascade         Way = "cascade"
	ByRename          Way = "rename"
	ByDroppedDatabase Way = "dropped_database"
	// ByResult and ByServerLog are what the server itself showed: in a result's columns, or in its own log.
	ByResult    Way = "result"
	ByServerLog Way = "server_log"
)

// Limits of one Reach. Past them it is Unknown.
const (
	maxIndirect = 1000
	// maxWork counts the tables and the columns that are looked at.
	maxWork = 500_000
)

// walk follows a statement through the objects that it sets off.
type walk struct {
	Reach
	snapshot *Snapshot
	session  *Session
	listed   map[listing]int
	visited  map[visit]bool
	entered  map[*Object]bool
	work     int
}

type listing struct {
	sqlgraph.Access
	way Way
}

// visit ends cycles: a table is followed once for each use that is made of it.
type visit struct {
	listing
	columns, assigned string
}

// touch is an Access on its way, with the columns that it sets.
type touch struct {
	Access
	assigned []string
}

// Reach follows what a statement uses, through any depth. session, which may be nil, has its temporary tables.
func (s *Snapshot) Reach(use *sqlgraph.Use, session *Session) *Reach {
	w := &walk{
		snapshot: s, session: session,
		listed: map[listing]int{}, visited: map[visit]bool{}, entered: map[*Object]bool{},
	}
	w.follow(use, "", sqlgraph.Table{})
	w.Unknown = w.Unknown || w.UnknownCode
	return new(w.Reach)
}

func (w *walk) spend(work int) bool {
	w.work += work
	w.Unknown = w.Unknown || w.work > maxWork
	return w.work <= maxWork
}

func (w *walk) follow(use *sqlgraph.Use, way Way, through sqlgraph.Table) {
	if use == nil {
		return
	}
	w.UnknownCode = w.UnknownCode || use.Partial
	w.Temporary = append(w.Temporary, use.Temporary...)
	w.Risks = united(w.Risks, use.Risks)
	for _, step := range use.Steps {
		for _, access := range step.Tables {
			w.touch(touch{Access{access, way, through, step.Columns}, step.Assigned})
		}
	}
	for _, call := range use.Calls {
		routines := w.snapshot.find(call.Kind, call.Name)
		w.UnknownCode = w.UnknownCode || len(routines) == 0 && !call.Unlikely
		for _, routine := range routines {
			w.enter(routine)
		}
	}
	for _, database := range use.Dropped {
		w.dropDatabase(sqlgraph.Table{Database: database})
	}
}

func (w *walk) enter(program *Object) {
	if !w.entered[program] {
		w.entered[program] = true
		w.UnknownCode = w.UnknownCode || program.Unproven
		w.follow(program.Body, Way(program.Kind), program.Name)
	}
}

func (w *walk) dropDatabase(name sqlgraph.Table) {
	database := w.snapshot.exact(sqlgraph.DatabaseObject, name)
	w.Unknown = w.Unknown || database == nil || database.Unproven || w.snapshot.full
	tables := w.snapshot.where(func(o *Object) bool {
		isTable := o.Kind == sqlgraph.TableObject || o.Kind == sqlgraph.ViewObject
		return isTable && strings.EqualFold(o.Name.Database, name.Database)
	})
	for _, o := range tables {
		dropped := sqlgraph.Access{Table: o.Name, Action: sqlgraph.Drops}
		w.touch(touch{Access: Access{Access: dropped, Way: ByDroppedDatabase, Through: name}})
	}
}

func (w *walk) touch(t touch) {
	if !w.spend(1 + len(t.Columns)) {
		return
	}
	v := visit{listing{t.Access.Access, t.Way}, strings.Join(t.Columns, "\x00"), strings.Join(t.assigned, "\x00")}
	if w.visited[v] {
		return
	}
	w.visited[v] = true
	writesRows := t.Action.IsOnRows() && t.Action != sqlgraph.Reads
	if temporary := w.session.find(t.Table); temporary != nil && (t.Way == "" || t.Way == ByProcedure) {
		w.NoRollback = w.NoRollback || writesRows && temporary.lacksTransactions()
		if !temporary.Unproven {
			return
		}
	}
	objects := w.snapshot.find(sqlgraph.TableObject, t.Table)
	if len(objects) == 0 && !slices.Contains(w.Temporary, t.Table) {
		w.list(t.Access)
		w.Unknown = w.Unknown || t.Action.IsOnRows() && !w.needsNoDefinition(t.Table)
	}
	for _, o := range objects {
		w.Unknown = w.Unknown || t.Action.IsOnRows() && o.Unproven && !w.needsNoDefinition(t.Table)
		w.Unknown = w.Unknown || writesRows && (o.HiddenTriggers || w.snapshot.full)
		w.NoRollback = w.NoRollback || writesRows && o.lacksTransactions()
		w.listKnown(t.Access, o)
		if o.Body != nil && t.Action.IsOnRows() {
			w.passView(t, o)
		}
	}
	if writesRows {
		w.setOff(t)
	}
}

// needsNoDefinition is true for the server's own tables, and for temporary ones.
func (w *walk) needsNoDefinition(table sqlgraph.Table) bool {
	return isSystem(table.Database) || slices.Contains(w.Temporary, table)
}

var systemDatabases = []string{"information_schema", "mysql", "performance_schema", "sys"}

func isSystem(database string) bool {
	return slices.Contains(systemDatabases, strings.ToLower(database))
}

func (w *walk) listKnown(a Access, o *Object) {
	w.spend(len(o.Columns))
	a.Columns = o.usedColumns(a.Columns)
	w.list(a)
	for _, former := range o.Former {
		w.list(Access{sqlgraph.Access{Table: former, Action: a.Action}, ByRename, o.Name, a.Columns})
	}
}

// usedColumns spells out AllColumns, adds earlier names, and leaves out the names that are known to be no columns.
func (o *Object) usedColumns(names []string) (used []string) {
	named := setOf(names)
	if !o.Ordered {
		used = slices.Clone(names)
	} else if named[sqlgraph.AllColumns] {
		used = []string{sqlgraph.AllColumns}
	}
	for _, c := range o.Columns {
		name := strings.ToLower(c.Name)
		if name == "" || !named[name] && !named[sqlgraph.AllColumns] {
			continue
		}
		used = append(used, name)
		if o.Kind == sqlgraph.TableObject {
			used = append(used, c.From...)
		}
	}
	return sortedSet(used)
}

func setOf(names []string) map[string]bool {
	set := make(map[string]bool, len(names))
	for _, name := range names {
		set[name] = true
	}
	return set
}

// sortedSet sorts a list that is the caller's own, and drops what is repeated.
func sortedSet(names []string) []string {
	slices.Sort(names)
	return slices.Clip(slices.Compact(names))
}

func (w *walk) list(a Access) {
	list := &w.Indirect
	if a.Way == "" {
		list = &w.Direct
	}
	entry := listing{a.Access, a.Way}
	at, isListed := w.listed[entry]
	switch {
	case isListed:
		w.spend(len((*list)[at].Columns))
		(*list)[at].Columns = sortedSet(slices.Concat((*list)[at].Columns, a.Columns))
	case a.Way != "" && len(*list) == maxIndirect:
		w.Unknown = true
	default:
		w.listed[entry] = len(*list)
		*list = append(*list, a)
	}
}

// passView takes a use of a view on to the view's tables.
func (w *walk) passView(t touch, view *Object) {
	columns := view.origins(t.Columns)
	assigned := view.origins(t.assigned)
	for _, step := range view.Body.Steps {
		used := sortedSet(slices.Concat(step.Columns, columns))
		for _, access := range step.Tables {
			if slices.Contains(view.Updatable, access.Table) {
				access.Action = t.Action
			}
			w.touch(touch{Access{access, ByView, view.Name, used}, assigned})
		}
	}
	if !w.entered[view] {
		w.entered[view] = true
		w.follow(&sqlgraph.Use{Calls: view.Body.Calls, Partial: view.Body.Partial}, ByView, view.Name)
	}
}

// origins gives the names that some of a view's columns are made of.
func (o *Object) origins(names []string) (origins []string) {
	named := setOf(names)
	// A column with no alias is named by its expression.
	wantsAll := slices.ContainsFunc(names, func(name string) bool { return strings.ContainsAny(name, "*( +-/|&") })
	if len(o.Columns) == 0 {
		return names
	}
	for _, c := range o.Columns {
		switch {
		case c.Name == sqlgraph.AllColumns:
			origins = append(origins, names...)
		case wantsAll || named[strings.ToLower(c.Name)]:
			origins = append(origins, c.From...)
		}
	}
	return sortedSet(origins)
}

// setOff follows the triggers and cascades of a change to a table's rows. A cascade fires no trigger.
func (w *walk) setOff(t touch) {
	dependents := w.snapshot.dependentsOf(t.Table)
	w.spend(len(dependents))
	isOwn := w.namesOf(t.Table)
	fires := func(event sqlgraph.Access) bool { return event.Action == t.Action && isOwn(event.Table) }
	assigned := slices.Clip(t.assigned)
	for _, o := range dependents {
		if t.Way == ByCascade || !slices.ContainsFunc(o.Fires, fires) {
			continue
		}
		w.enter(o)
		for _, step := range o.Body.Steps {
			if len(step.Tables) == 0 { // SET NEW.column
				assigned = append(assigned, step.Assigned...)
			}
		}
	}
	// A key still has the names that its columns had when it was made.
	assigned = append(assigned, w.snapshot.table(t.Table).usedColumns(assigned)...)
	for _, child := range dependents {
		for _, k := range child.Keys {
			action := cascadeOf(k, t.Action, assigned)
			if action == "" || !isOwn(k.To) || child.lacksTransactions() { // such an engine ignores keys
				continue
			}
			next := touch{Access: Access{sqlgraph.Access{Table: child.Name, Action: action}, ByCascade, t.Table, nil}}
			if action == sqlgraph.Updates {
				next.Columns = lowered(k.Columns)
				next.assigned = next.Columns
			}
			w.touch(next)
		}
	}
}

// namesOf returns a test for the spellings of a table's name that are not known to be another table's.
func (w *walk) namesOf(table sqlgraph.Table) func(sqlgraph.Table) bool {
	isDefined := func(name sqlgraph.Table) bool { return w.snapshot.exact(sqlgraph.TableObject, name) != nil }
	own := keyOf(sqlgraph.TableObject, table)
	return func(name sqlgraph.Table) bool {
		return name == table || keyOf(sqlgraph.TableObject, name) == own && (!isDefined(name) || !isDefined(table))
	}
}

// cascadeOf says what a key does to its own table when this is done to its parent.
func cascadeOf(k sqlgraph.ForeignKey, action sqlgraph.Action, assigned []string) sqlgraph.Action {
	isAssigned := func(column string) bool { return slices.Contains(assigned, strings.ToLower(column)) }
	switch {
	case action == sqlgraph.Deletes:
		return k.OnDelete
	case action != sqlgraph.Updates:
		return ""
	case len(k.ToColumns) == 0, isAssigned(sqlgraph.AllColumns), slices.ContainsFunc(k.ToColumns, isAssigned):
		return k.OnUpdate
	}
	return ""
}

func lowered(names []string) []string {
	lower := make([]string, len(names))
	for i, name := range names {
		lower[i] = strings.ToLower(name)
	}
	return lower
}
