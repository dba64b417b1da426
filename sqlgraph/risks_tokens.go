package sqlgraph

import (
	"slices"
	"strings"

	"sqlgloss/sqlgraph/risk"
	"sqlgloss/sqlgraph/sqlkind"
	"sqlgloss/sqlgraph/sqltext"
)

func has(s *sqltext.Statement, words ...string) bool {
	for i := range s.Tokens {
		if s.Is(i, words...) {
			return true
		}
	}
	return false
}

func mentions(s *sqltext.Statement, part string) bool {
	for i := range s.Tokens {
		if s.IsName(i) && strings.Contains(strings.ToLower(s.Name(i)), part) {
			return true
		}
	}
	return false
}

// risksOfKind finds the risks that a statement's keywords show.
func risksOfKind(s *sqltext.Statement, kind sqlkind.Kind) risk.Set {
	login := when(has(s, "IDENTIFIED") || has(s, "FACTOR"), risk.CredentialChange)
	folder := when(has(s, "DATA", "DIRECTORY") || has(s, "INDEX", "DIRECTORY"), risk.ServerFile)
	switch kind {
	case sqlkind.Grant, sqlkind.Revoke, sqlkind.CreateUser:
		return risk.PrivilegeChange | login
	case sqlkind.AlterUser:
		changesRights := login == 0 || has(s, "ROLE") || has(s, "ACCOUNT") || has(s, "REQUIRE")
		return login | when(changesRights, risk.PrivilegeChange) | when(has(s, "OLD", "PASSWORD"), risk.CredentialChange)
	case sqlkind.DropUser, sqlkind.RenameUser, sqlkind.CreateRole, sqlkind.DropRole:
		return risk.PrivilegeChange
	case sqlkind.SetRole:
		return when(s.Is(1, "DEFAULT"), risk.PrivilegeChange)
	case sqlkind.SetPassword:
		return risk.CredentialChange | risksOfSettings(s)
	case sqlkind.Set:
		return risksOfSettings(s) | when(has(s, ",", "PASSWORD"), risk.CredentialChange)
	case sqlkind.CreateServer, sqlkind.AlterServer:
		return when(has(s, "PASSWORD"), risk.CredentialChange)
	case sqlkind.Replication:
		return when(s.Is(0, "CHANGE") && mentions(s, "_password"), risk.CredentialChange) |
			when(s.Is(0, "PURGE"), risk.LoggingChange)
	case sqlkind.Reset:
		return when(has(s, "MASTER") || has(s, "BINARY"), risk.LoggingChange)
	case sqlkind.Flush:
		return when(has(s, "LOGS"), risk.LoggingChange) | when(has(s, "PRIVILEGES"), risk.PrivilegeChange)
	case sqlkind.Install:
		return risk.ServerFile | when(mentions(s, "audit"), risk.LoggingChange)
	case sqlkind.Uninstall:
		// A file or component is named in a string, and may be any plugin's.
		return when(mentions(s, "audit") || !s.Is(1, "PLUGIN"), risk.LoggingChange)
	case sqlkind.LoadData:
		return when(!has(s, "LOCAL", "INFILE"), risk.ServerFile)
	case sqlkind.Backup:
		return when(s.Is(0, "CLONE"), risk.ServerFile) | when(s.Is(0, "CLONE") && folder == 0, risk.Drop)
	case sqlkind.CreateFunction:
		return when(has(s, "SONAME"), risk.ServerFile)
	case sqlkind.CreateTable, sqlkind.CreateDatabase:
		return folder | when(s.Is(0, "IMPORT"), risk.ServerFile) | when(s.Is(1, "OR") && !s.Is(3, "TEMPORARY"), risk.Drop)
	case sqlkind.AlterTable:
		return folder | when(dropsData(s), risk.Drop) | when(has(s, "IMPORT") && has(s, "TABLESPACE"), risk.ServerFile)
	case sqlkind.CreateTablespace, sqlkind.AlterTablespace:
		return when(has(s, "DATAFILE"), risk.ServerFile)
	case sqlkind.AlterObject:
		return when(has(s, "REDO_LOG"), risk.LoggingChange) | when(has(s, "ROTATE"), risk.CredentialChange)
	}
	return when(kind.Has(sqlkind.Drops) && !s.Is(1, "TEMPORARY"), risk.Drop)
}

// dropsData reports whether an ALTER TABLE drops or empties any part of the table. A default, a foreign key and a
// check hold no data, and frameworks drop and add them again at each change of a column.
func dropsData(s *sqltext.Statement) bool {
	for i := range s.Tokens {
		empties := s.IsAny(i, "TRUNCATE", "DISCARD") && s.IsAny(i+1, "PARTITION", "TABLESPACE")
		if empties || s.Is(i, "DROP") && !s.IsAny(i+1, "DEFAULT", "FOREIGN", "CHECK") {
			return true
		}
	}
	return false
}

// risksOfSettings judges the settings that a SET assigns.
func risksOfSettings(s *sqltext.Statement) (risks risk.Set) {
	for i := range s.Tokens {
		if !s.IsAny(i+1, "=", ":=") || !s.IsName(i) && !strings.HasPrefix(s.Raw(i), "@@") {
			continue
		}
		name := strings.ToLower(s.Name(i))
		name = name[strings.LastIndexByte(name, '.')+1:]
		if name == "binlog_format" && isOwnSetting(s) {
			continue // its changes are logged all the same, and checksum tools need it
		}
		for part := range strings.SplitSeq(name, "_") {
			isLog := part == "log" || part == "logs" || part == "binlog" || part == "audit"
			risks |= when(isLog && !strings.HasPrefix(name, "innodb_") || name == "long_query_time", risk.LoggingChange)
		}
		isAuditFile := strings.HasSuffix(name, "_file_path") && strings.Contains(name, "audit")
		risks |= when(isAuditFile || strings.HasSuffix(name, "_log_file"), risk.ServerFile)
	}
	return risks
}

// isOwnSetting reports a SET in which nothing reaches beyond the connection.
func isOwnSetting(s *sqltext.Statement) bool {
	for i := range s.Tokens {
		word := strings.ToLower(s.Raw(i))
		if strings.Contains(word, "global") || strings.Contains(word, "persist") {
			return false
		}
	}
	return true
}

// risksOfCalls judges the functions and clauses of a read, a write or an expression.
func risksOfCalls(s *sqltext.Statement) (risks risk.Set) {
	for i := range s.Tokens {
		if s.Is(i, "INTO") && s.IsAny(i+1, "OUTFILE", "DUMPFILE") && (s.Kind(i+2) == sqltext.String || s.Is(i+2, "S3")) {
			risks |= risk.ServerFile
		}
		if s.IsName(i) && (s.Is(i+1, "(") || s.Is(0, "CALL") && i == len(s.Tokens)-1) {
			name := strings.ToLower(s.Name(i))
			risks |= when(name == "load_file", risk.ServerFile)
			risks |= when(changesLogging(name), risk.LoggingChange)
			risks |= when(slices.Contains(listingAggregates, name), risk.RowsInOneValue)
		}
	}
	return risks
}

// changesLogging knows the routines by which audit plugins and managed servers change their logs.
func changesLogging(routine string) bool {
	if strings.HasPrefix(routine, "audit_log_") {
		return !strings.HasPrefix(routine, "audit_log_read") && !strings.HasSuffix(routine, "_get")
	}
	isManaged := strings.HasPrefix(routine, "rds_") || strings.HasPrefix(routine, "az_")
	words := strings.Split(routine, "_")
	changes := slices.ContainsFunc(words, func(word string) bool {
		return word == "rotate" || word == "purge" || word == "enable" || word == "disable" || word == "set"
	})
	return isManaged && changes && (slices.Contains(words, "log") || slices.Contains(words, "binlog"))
}

// hasOwnLimit reports a limit on the whole statement among the clauses that its tree lacks.
func hasOwnLimit(s *sqltext.Statement, r *Reading, extras []Extra) bool {
	limit := s.Find(0, "FETCH", "LIMIT")
	return slices.ContainsFunc(extras, func(e Extra) bool {
		if e.Start != limit || s.Is(limit+1, "ROWS", "EXAMINED") {
			return false
		}
		count := limit + 2
		return !s.Is(limit, "FETCH") || s.Tokens[count].Value < 0 || !r.At(s, count).AtLeast(noRealLimit)
	})
}
