package review

import (
	"encoding/json"
	"strings"

	"sqlgloss/audit"
	"sqlgloss/review/store"
)

// Effect says what became of a write, or that SQL was not run.
type Effect string

// The effects.
const (
	Committed     Effect = "committed"
	RolledBack    Effect = "rolled_back"
	EffectUnknown Effect = "unknown"
	NotRun        Effect = "not_run" // see [audit.Record.NotRun]
)

// Log names one chain of records.
type Log = store.Log

// Entry is a record as readers see it. A statement is one entry: its begin record
// shows only if no later record cites it, and then with the outcome unknown.
type Entry struct {
	audit.Record
	Log    Log
	Effect Effect // set only for writes, and for what was not run
	// Unverified says that a verification found the log damaged, and could not vouch for this record.
	Unverified bool

	line string
}

// AppendJSON appends the record as it stands in the log, followed by log, folder and effect,
// by the sentence if that is not the explanation, and by unverified.
func (e *Entry) AppendJSON(dst []byte) []byte {
	line := e.line
	if line == "" {
		text, _ := json.Marshal(&e.Record) // every field encodes
		line = string(text)
	} else if e.Event == audit.EventBegin && !strings.Contains(line, `,"outcome":"`) {
		line = strings.TrimSuffix(line, "}") + `,"outcome":"unknown"}`
	}
	dst = append(dst, line[:strings.LastIndexByte(line, '}')]...)
	dst = appendField(dst, "log", e.Log.ID)
	dst = appendField(dst, "folder", e.Log.Folder)
	dst = appendField(dst, "effect", string(e.Effect))
	if e.line != "" && !e.isExplained() {
		dst = appendField(dst, "sentence", e.Sentence())
	}
	if e.Unverified {
		dst = append(dst, `,"unverified":true`...)
	}
	return append(dst, '}')
}

// MarshalJSON gives the form of AppendJSON.
func (e Entry) MarshalJSON() ([]byte, error) { return e.AppendJSON(nil), nil }

func appendField(dst []byte, key, value string) []byte {
	if value == "" {
		return dst
	}
	dst = append(append(append(dst, `,"`...), key...), `":`...)
	if isPlainText(value) {
		return append(append(append(dst, '"'), value...), '"')
	}
	quoted, _ := json.Marshal(value)
	return append(dst, quoted...)
}

// isPlainText is true for text that stands in JSON as it is.
func isPlainText(text string) bool {
	for i := range len(text) {
		if c := text[i]; c < ' ' || c > '~' || c == '"' || c == '\\' {
			return false
		}
	}
	return true
}
