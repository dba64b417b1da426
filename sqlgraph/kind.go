package sqlgraph

import (
	"slices"
	"strings"

	"sqlgloss/sqlgraph/sqltext"
)

// The kinds that are no keyword of SQL.
const (
	// KindEmpty is text with no code, such as a comment.
	KindEmpty = "empty"
	// KindUnknown is text that starts like no statement.
	KindUnknown = "unknown"
	// KindBlock is a compound statement outside a stored program.
	KindBlock = "block"
)

// kindByWords maps the first one or two words of a statement to its kind.
var kindByWords = map[string]string{
	"SELECT": "select", "TABLE": "select", "VALUES": "select",
	"INSERT": "insert", "REPLACE": "replace", "UPDATE": "update", "DELETE": "delete",
	"LOAD": "load_data", "LOAD INDEX": "maintenance", "IMPORT": "create_table", "TRUNCATE": "truncate",
	"CALL": "call", "DO": "do", "HANDLER": "handler",
	"RENAME": "rename_table", "RENAME USER": "rename_user", "GRANT": "grant", "REVOKE": "revoke",
	"BEGIN": "begin", "START TRANSACTION": "begin", "COMMIT": "commit", "ROLLBACK": "rollback",
	"SAVEPOINT": "savepoint", "RELEASE": "savepoint", "XA": "xa", "LOCK": "lock", "UNLOCK": "unlock",
	"SET": "set", "SET PASSWORD": "set_password", "SET ROLE": "set_role", "USE": "use",
	"SHOW": "show", "HELP": "show", "GET": "show", "EXPLAIN": "explain", "DESCRIBE": "explain", "DESC": "explain",
	"PREPARE": "prepare", "EXECUTE": "execute", "DEALLOCATE": "deallocate", "DROP PREPARE": "deallocate",
	"ANALYZE": "maintenance", "CHECK": "maintenance", "CHECKSUM": "maintenance", "OPTIMIZE": "maintenance",
	"REPAIR": "maintenance", "CACHE": "maintenance",
	"CHANGE": "replication", "START": "replication", "STOP": "replication", "PURGE": "replication", "BINLOG": "replication",
	"FLUSH": "flush", "RESET": "reset", "KILL": "kill", "SHUTDOWN": "shutdown", "RESTART": "shutdown",
	"INSTALL": "install", "UNINSTALL": "uninstall", "BACKUP": "backup", "CLONE": "backup",
	"SIGNAL": "signal", "RESIGNAL": "signal",
	"BEGIN NOT": KindBlock, "IF": KindBlock, "CASE": KindBlock, "LOOP": KindBlock, "WHILE": KindBlock,
	"REPEAT": KindBlock, "FOR": KindBlock, "DECLARE": KindBlock,
}

// objectByWord maps the word that names what CREATE, ALTER or DROP acts on to
// the second half of the kind.
var objectByWord = map[string]string{
	"DATABASE": "database", "SCHEMA": "database", "TABLE": "table", "TABLES": "table", "INDEX": "index", "VIEW": "view",
	"PROCEDURE": "procedure", "FUNCTION": "function", "PACKAGE": "package", "TRIGGER": "trigger", "EVENT": "event",
	"SEQUENCE": "sequence", "USER": "user", "ROLE": "role", "SERVER": "server", "TABLESPACE": "tablespace",
	"LOGFILE": "object", "RESOURCE": "object", "REFERENCE": "object", "LIBRARY": "object", "INSTANCE": "object",
}

// Kinds lists every kind, in order.
func Kinds() []string {
	kinds := []string{KindEmpty, KindUnknown}
	for _, kind := range kindByWords {
		kinds = append(kinds, kind)
	}
	for _, object := range objectByWord {
		kinds = append(kinds, "create_"+object, "drop_"+object)
		if !neverAltered(object) {
			kinds = append(kinds, "alter_"+object)
		}
	}
	slices.Sort(kinds)
	return slices.Compact(kinds)
}

func neverAltered(object string) bool {
	return object == "index" || object == "trigger" || object == "role" || object == "package"
}

// KindOf returns the kind of a statement. One that runs another, such as
// EXPLAIN ANALYZE, has the kind of the one that it runs.
func KindOf(s *sqltext.Statement) string {
	if len(s.Tokens) == 0 {
		return KindEmpty
	}
	s = s.Slice(Unwrap(s), len(s.Tokens))
	verb := Verb(s)
	first := s.Keyword(verb)
	switch {
	case s.Is(1, ":"):
		return KindBlock
	case s.Is(0, "SET", "DEFAULT", "ROLE"):
		return "set_role"
	case s.Is(0, "ROLLBACK") && s.Find(0, "TO") <= 2 && len(s.Tokens) > 2:
		return "savepoint"
	case s.Is(0, "SET", "ROLE", "="):
		return "set"
	}
	if kind, ok := kindByWords[first+" "+s.Keyword(verb+1)]; ok {
		return kind
	}
	if at := objectWord(s); at > 0 {
		if object := objectByWord[s.Keyword(at)]; first != "ALTER" || !neverAltered(object) {
			return strings.ToLower(first) + "_" + object
		}
	}
	if kind, ok := kindByWords[first]; ok {
		return kind
	}
	return KindUnknown
}

// Verb returns the token that holds the statement's verb: the first one, but
// for opening parentheses and common table expressions.
func Verb(s *sqltext.Statement) int {
	i := 0
	for s.IsAny(i, "(", "{") {
		i++
	}
	if !s.Is(i, "WITH") {
		return i
	}
	if verb := s.Find(i, "SELECT", "UPDATE", "DELETE", "INSERT", "REPLACE", "TABLE", "VALUES"); verb < len(s.Tokens) {
		return verb
	}
	for i < len(s.Tokens) && !s.Is(i, "SELECT") { // the main query is in parentheses
		i++
	}
	return i
}

// Unwrap returns where the statement that s runs begins: after SET STATEMENT …
// FOR, EXPLAIN ANALYZE or MariaDB's ANALYZE. It returns 0 for any other.
func Unwrap(s *sqltext.Statement) int {
	i := 0
	for s.Is(i, "SET", "STATEMENT") {
		i = s.Find(i, "FOR") + 1
	}
	start := i
	if s.IsAny(i, "EXPLAIN", "DESCRIBE", "DESC") {
		i++
	}
	if s.Is(i, "ANALYZE") {
		if i++; s.Is(i, "FORMAT", "=") {
			i += 3
		}
		if s.IsAny(i, "SELECT", "WITH", "UPDATE", "DELETE", "INSERT", "REPLACE", "VALUES", "(") || s.Is(i, "TABLE") && !s.Is(start, "ANALYZE") {
			start = i
		}
	}
	if start >= len(s.Tokens) {
		return 0
	}
	return start
}

// objectWord returns the token that says what a CREATE, ALTER or DROP acts on,
// past options such as OR REPLACE and DEFINER. It returns 0 if there is none.
func objectWord(s *sqltext.Statement) int {
	if !s.IsAny(0, "CREATE", "ALTER", "DROP") {
		return 0
	}
	for i := 1; i < min(len(s.Tokens), 24); i++ {
		if objectByWord[s.Keyword(i)] != "" && !s.Is(i-1, "=") {
			return i
		}
	}
	return 0
}
