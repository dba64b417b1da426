package ocsf

import (
	"cmp"
	"strings"

	"sqlgloss/audit"
	"sqlgloss/sqlgraph/sqlkind"
)

// term is a value of one of the schema's enumerations, with its caption.
type term struct {
	id   int
	name string
}

// other is in every enumeration, and takes a caption of ours.
const other = 99

var (
	baseEvent            = term{0, "Base Event"}
	authentication       = term{3002, "Authentication"}
	applicationLifecycle = term{6002, "Application Lifecycle"}
	datastoreActivity    = term{6005, "Datastore Activity"}

	logon  = term{1, "Logon"}
	logoff = term{2, "Logoff"}

	appStart = term{3, "Start"}
	appStop  = term{4, "Stop"}

	storeUpdate  = term{2, "Update"}
	storeConnect = term{3, "Connect"}
	storeQuery   = term{4, "Query"}
	storeWrite   = term{5, "Write"}
	storeCreate  = term{6, "Create"}
	storeDelete  = term{7, "Delete"}
)

const (
	storeDatabase, storeTable = 1, 3 // an event's type_id
	relational                = 1    // a database's
	actionDenied              = 2
	dispositionBlocked        = 2

	informational, low, medium, high = 1, 2, 3, 4
)

// classify counts each statement as one activity: its begin and its change have only a name.
func classify(r *audit.Record) (class, activity term) {
	named := term{other, string(r.Event)}
	if r.Event == audit.EventStop && audit.IsHandover(r.Detail) { // the proxy goes on
		return applicationLifecycle, term{other, "handover"}
	}
	switch r.Event {
	case audit.EventConnect, audit.EventChangeUser:
		return authentication, logon
	case audit.EventDisconnect:
		return authentication, logoff
	case audit.EventStart:
		return applicationLifecycle, appStart
	case audit.EventStop:
		return applicationLifecycle, appStop
	case audit.EventReload:
		return applicationLifecycle, named
	case audit.EventQuery, audit.EventAsk, audit.EventCommand:
		return datastoreActivity, activityOf(r)
	case audit.EventBypass:
		return datastoreActivity, storeWrite
	case audit.EventDirectSession:
		return datastoreActivity, storeConnect
	case audit.EventBegin, audit.EventChange, audit.EventTransaction:
		return datastoreActivity, named
	}
	return baseEvent, named
}

func activityOf(r *audit.Record) term {
	kind := r.Kind
	switch {
	case r.NotRun() && !r.WasStopped(), r.Command == audit.CommandPrepare, kind == "":
		return term{other, cmp.Or(r.Command, string(r.Event))}
	case kind == sqlkind.Select:
		return storeQuery
	case kind == sqlkind.Update, strings.HasPrefix(string(kind), "alter_"):
		return storeUpdate
	case kind == sqlkind.Delete, kind.Has(sqlkind.Drops), strings.HasPrefix(string(kind), "drop_"):
		return storeDelete
	case kind.Has(sqlkind.ChangesRows):
		return storeWrite
	case strings.HasPrefix(string(kind), "create_"):
		return storeCreate
	}
	return term{other, string(kind)}
}

func statusOf(r *audit.Record) term {
	switch {
	case r.Outcome == audit.OutcomeError:
		return term{2, "Failure"}
	case r.Outcome == audit.OutcomeUnknown, r.Event == audit.EventBegin, r.Outcome == "" && r.Imported != "":
		return term{0, "Unknown"}
	}
	return term{1, "Success"}
}

func severityOf(r *audit.Record) int {
	switch {
	case r.Event == audit.EventBypass, r.Event == audit.EventGap:
		return high
	case len(r.Rule) > 0, r.Event == audit.EventRecovery:
		return medium
	case len(r.Risks) > 0:
		return low
	}
	return informational
}
