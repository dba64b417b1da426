package record

import (
	"bytes"
	"cmp"
	"maps"
	"slices"
	"strings"

	"sqlgloss/audit"
	"sqlgloss/catalog"
	"sqlgloss/internal/logtext"
	"sqlgloss/sqlgraph"
	"sqlgloss/sqlgraph/sqlkind"
	"sqlgloss/sqlgraph/sqltext"
)

// History follows the schema through statements that have already run, in the order of their log.
// It belongs to one goroutine.
type History struct {
	style Style
	// sessions has only those that differ from a new one.
	sessions map[uint64]catalog.Session
}

const maxHistorySessions = 10_000

// NewHistory starts from what the catalog knows, and teaches it.
func NewHistory(m *Maker, c *catalog.Catalog) *History {
	return &History{style: Style{Maker: m, Catalog: c}, sessions: map[uint64]catalog.Session{}}
}

// Follow gives an imported record its reach, and learns from it.
func (h *History) Follow(rec *audit.Record, g Gist) {
	if g.facts == nil {
		if rec.Event == audit.EventConnect || rec.Event == audit.EventDisconnect || rec.Event == audit.EventChangeUser {
			delete(h.sessions, rec.Conn)
		}
		return
	}
	h.follow(rec, g.facts, rec.Conn)
	addOpened(rec, sqlgraph.Reads, g.reads)
	addOpened(rec, sqlgraph.Writes, g.writes)
}

func (h *History) follow(rec *audit.Record, f *sqlgraph.Facts, session uint64) {
	s := schema{catalog: h.style.Catalog, maker: h.style.Maker, temporary: h.sessions[session]}
	s.learn(rec, f, s.add(rec, f))
	delete(h.sessions, session)
	if !s.temporary.IsEmpty() && len(h.sessions) < maxHistorySessions {
		h.sessions[session] = s.temporary
	}
}

// addOpened adds the tables that a server's log shows for a statement, and that the record lacks.
func addOpened(rec *audit.Record, action sqlgraph.Action, tables []string) {
	for _, table := range logtext.EscapeAll(tables) {
		// A log shows a table that is changed as read, too.
		isListed := slices.Contains(rec.AllWrites(), table) ||
			action == sqlgraph.Reads && slices.Contains(rec.AllReads(), table)
		if !isListed {
			opened := audit.Reach{Table: table, Action: string(action), Way: string(catalog.ByServerLog)}
			rec.Indirect = append(slices.Clip(rec.Indirect), opened)
		}
	}
}

// definingKinds start the kinds of the records that Replay reads.
var definingKinds = []string{"create_", "alter_", "drop_", "rename_", string(sqlkind.Block)}

func mayDefine(line []byte) bool {
	_, kind, _ := bytes.Cut(line, []byte(`"kind":"`))
	return slices.ContainsFunc(definingKinds, func(start string) bool { return bytes.HasPrefix(kind, []byte(start)) })
}

// Replay learns from the definitions in the proxy's own log that come after a position.
func (h *History) Replay(dir string, after catalog.Position) error {
	running := map[uint64]*audit.Record{} // by the number of their begin records
	cursor := audit.Cursor{Dir: dir, Last: after.Seq}
	err := cursor.Read(func(header audit.Header, line []byte) error {
		delete(running, header.Begin)
		if header.Event != audit.EventQuery && header.Event != audit.EventBegin || !mayDefine(line) {
			return nil
		}
		rec := new(audit.Record)
		switch {
		case audit.Decode(string(line), rec) != nil, rec.Command == audit.CommandPrepare:
		case rec.Event == audit.EventBegin:
			running[rec.Seq] = rec
		case rec.Outcome == audit.OutcomeUnknown || rec.Time.After(after.Time):
			h.replay(rec)
		}
		return nil
	})
	for _, seq := range slices.Sorted(maps.Keys(running)) {
		h.replay(running[seq])
	}
	return err
}

// Learn follows a record that another process of the proxy made.
func (h *History) Learn(rec *audit.Record) {
	defines := slices.ContainsFunc(definingKinds, func(start string) bool {
		return strings.HasPrefix(string(rec.Kind), start)
	})
	if defines && rec.Event == audit.EventQuery && rec.Command != audit.CommandPrepare {
		h.replay(rec)
	}
}

func (h *History) replay(rec *audit.Record) {
	if strings.HasPrefix(rec.Error, notRun) {
		return
	}
	f := h.style.Maker.Read(inputOf(rec))
	defer f.Release()
	if rec.Cut || rec.Escaped || slices.Contains(rec.Unknown, "reads") {
		f.Misread()
	}
	h.follow(rec, f, rec.Session)
}

// inputOf gives the statement of a record, as far as that tells it.
func inputOf(rec *audit.Record) sqlgraph.Input {
	in := sqlgraph.Input{Text: cmp.Or(rec.Prepared, rec.SQL)}
	in.State.DB = rec.DB
	in.State.Dialect = sqltext.RecordedDialect(rec.SQLMode)
	for _, p := range rec.Params {
		in.Params = append(in.Params, valueOf(p))
	}
	return in
}
