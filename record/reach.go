package record

import (
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"sqlgloss/audit"
	"sqlgloss/catalog"
	"sqlgloss/explain"
	"sqlgloss/internal/logtext"
	"sqlgloss/sqlgraph"
	"sqlgloss/sqlgraph/risk"
	"sqlgloss/sqlgraph/sqltext"
)

// reach is a catalog.Reach made ready for the records of one shape, under one snapshot.
type reach struct {
	*catalog.Reach
	serial      uint64
	indirect    []audit.Reach
	sentence    string
	isSensitive bool
	redefines   bool
	mayWrite    bool
	aliases     []sqltext.Alias
	keys        *sqlgraph.Keys
	// nextLook is when the columns of a result are next looked at, in Unix nanoseconds.
	nextLook atomic.Int64
}

// reachCache has the reach of shapes, by their *sqlgraph.Use. When it is full it starts afresh.
type reachCache struct {
	byUse sync.Map
	bytes atomic.Int64
}

const (
	reachCacheSize = 16 << 20
	// maxListedColumns bounds the columns in one record's indirect. Past it, a table has only *.
	maxListedColumns = 1000
)

// reachOf returns nil for a statement that can reach nothing.
func (m *Maker) reachOf(use *sqlgraph.Use, snapshot *catalog.Snapshot, session *catalog.Session) *reach {
	if use == nil {
		return nil
	}
	if session.Hides(use) {
		return m.newReach(use, snapshot, session)
	}
	cached, _ := m.reaches.byUse.Load(use)
	if r, ok := cached.(*reach); ok && r.serial == snapshot.Serial() {
		return r
	}
	r := m.newReach(use, snapshot, nil)
	if m.reaches.bytes.Add(int64(use.Size()+r.size())) > reachCacheSize {
		m.reaches.bytes.Store(0)
		m.reaches.byUse.Clear()
	}
	m.reaches.byUse.Store(use, r)
	return r
}

func (r *reach) size() int {
	const fixed, perTable, perName = 400, 400, 64
	size := fixed + perName*len(r.aliases)
	for _, a := range slices.Concat(r.Direct, r.Indirect) {
		size += perTable + perName*len(a.Columns)
	}
	return size
}

func (m *Maker) newReach(use *sqlgraph.Use, snapshot *catalog.Snapshot, session *catalog.Session) *reach {
	r := &reach{Reach: snapshot.Reach(use, session), serial: snapshot.Serial()}
	r.redefines = r.Redefines()
	isWrite := func(a catalog.Access) bool { return a.Action != sqlgraph.Reads }
	r.mayWrite = r.UnknownCode || slices.ContainsFunc(r.Direct, isWrite) || slices.ContainsFunc(r.Indirect, isWrite)
	r.aliases = m.Masker().SecretAliases(snapshot.Aliases(use))
	r.sentence = logtext.Escape(sayReach(r.Indirect))
	r.isSensitive = m.isSensitive(r.Direct) || m.isSensitive(r.Indirect)
	r.indirect = listed(r.Indirect)
	if session == nil { // else a name may mean a temporary table
		r.keys = sqlgraph.NewKeys(snapshot.KeysOf(r.Direct))
	}
	return r
}

func (m *Maker) isSensitive(accesses []catalog.Access) bool {
	return slices.ContainsFunc(accesses, func(a catalog.Access) bool { return m.IsSensitive(a.Table, a.Columns) })
}

// listed gives accesses the form that they have in a record.
func listed(accesses []catalog.Access) (list []audit.Reach) {
	room := maxListedColumns
	for _, a := range accesses {
		through := a.Through.String()
		if a.Through.Name == "" {
			through = a.Through.Database
		}
		room -= len(a.Columns)
		if room < 0 && len(a.Columns) > 0 {
			a.Columns = []string{sqlgraph.AllColumns}
		}
		list = append(list, audit.Reach{
			Table: logtext.Escape(a.Table.String()), Action: string(a.Action), Way: string(a.Way),
			Through: logtext.Escape(through), Columns: logtext.EscapeAll(a.Columns),
		})
	}
	return slices.Clip(list)
}

// These spare most records a list of their own.
var (
	unknownReach        = []string{audit.UnknownReach}
	unknownReachAndMode = []string{audit.UnknownReach, "sql_mode"}
)

// addReach adds what the catalog knows of a statement. r may be nil.
func addReach(rec *audit.Record, r *reach, doubts sqlgraph.Doubt) {
	switch {
	case doubts.Has(sqlgraph.DoubtTables), r != nil && r.UnknownCode:
		markUnknown(rec, audit.UnknownReach)
		markUnknown(rec, audit.UnknownRoutine)
	case r == nil || !r.Unknown:
	case rec.Unknown == nil:
		rec.Unknown = unknownReach
	default:
		markUnknown(rec, audit.UnknownReach)
	}
	if r == nil {
		return
	}
	if r.NoRollback {
		markUnknown(rec, audit.UnknownRollback)
	}
	if r.isSensitive {
		rec.Risks = with(rec.Risks, risk.SensitiveColumn.Name())
	}
	for _, name := range r.Risks {
		rec.Risks = with(rec.Risks, name)
	}
	rec.Indirect = r.indirect
	rec.AddedByRules = r.sentence
	if rec.Explanation != "" {
		appendAdded(rec)
	}
}

// appendAdded ends the explanation with the sentence on the statement's reach. The model did not
// write that, so the record of a model's sentence goes on saying which part is not its own.
func appendAdded(rec *audit.Record) {
	if rec.AddedByRules == "" {
		return
	}
	separator := " "
	if strings.Contains(rec.Explanation, "\n") {
		separator = "\n"
	}
	if whole := rec.Explanation + separator + rec.AddedByRules; !explain.NeedsSummary(whole) {
		rec.Explanation = whole
	} else { // the summary must not hide the reach, and so is no longer the model's alone
		english := explain.Explanation{Text: rec.Explanation, Summary: rec.Summary}
		english.Extend(rec.AddedByRules, "can reach other tables")
		rec.Explanation = english.Text
		rec.Summary = english.Summary
		rec.ExplainedBy = english.By
	}
	if rec.ExplainedBy == explain.ByRules {
		rec.AddedByRules = ""
	}
}
