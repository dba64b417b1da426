// Package ocsf gives a record as an event of the Open Cybersecurity Schema Framework.
//
// Each record is one event, so a gap in metadata.sequence shows a loss. What has no
// attribute of its own is under unmapped, by the name that it has in the log.
package ocsf

import (
	"bytes"
	"cmp"
	"encoding/json"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"sqlgloss/audit"
	"sqlgloss/review"
	"sqlgloss/sqlgraph"
)

// Version is that of the schema.
const Version = "1.3.0"

type event struct {
	ClassUID     int    `json:"class_uid"`
	ClassName    string `json:"class_name"`
	CategoryUID  int    `json:"category_uid"`
	ActivityID   int    `json:"activity_id"`
	ActivityName string `json:"activity_name"`
	TypeUID      int    `json:"type_uid"`

	Time         int64  `json:"time"`
	Duration     int64  `json:"duration,omitempty"`
	Message      string `json:"message"`
	SeverityID   int    `json:"severity_id"`
	StatusID     int    `json:"status_id"`
	Status       string `json:"status"`
	StatusCode   string `json:"status_code,omitempty"`
	StatusDetail string `json:"status_detail,omitempty"`

	ActionID      int `json:"action_id,omitempty"`
	DispositionID int `json:"disposition_id,omitempty"`

	Actor   *actor    `json:"actor,omitempty"`
	User    *entity   `json:"user,omitempty"`
	Session *entity   `json:"session,omitempty"`
	Source  *endpoint `json:"src_endpoint,omitempty"`
	Target  *endpoint `json:"dst_endpoint,omitempty"`

	TypeID   int      `json:"type_id,omitempty"`
	Database *entity  `json:"database,omitempty"`
	Table    *entity  `json:"table,omitempty"`
	Query    *query   `json:"query_info,omitempty"`
	App      *product `json:"app,omitempty"`

	Metadata metadata     `json:"metadata"`
	Unmapped audit.Record `json:"unmapped"`
}

type entity struct {
	Name   string `json:"name,omitempty"`
	UID    string `json:"uid,omitempty"`
	TypeID int    `json:"type_id,omitempty"`
}

type actor struct {
	User    *entity `json:"user"`
	Session *entity `json:"session,omitempty"`
	AppName string  `json:"app_name,omitempty"`
}

type endpoint struct {
	IP   string `json:"ip,omitempty"`
	Port uint16 `json:"port,omitempty"`
	Name string `json:"name,omitempty"`
}

type query struct {
	Text string `json:"query_string"`
	UID  string `json:"uid"`
}

type product struct {
	Name   string `json:"name"`
	Vendor string `json:"vendor_name"`
}

type metadata struct {
	Version  string   `json:"version"`
	Product  *product `json:"product"`
	UID      string   `json:"uid,omitempty"`
	Sequence uint64   `json:"sequence"`
	Provider string   `json:"log_provider,omitempty"`
	Profiles []string `json:"profiles,omitempty"`
}

var sqlgloss = &product{Name: "sqlgloss", Vendor: "sqlgloss"}

// unknown stands in an attribute that the schema requires, and that the record lacks.
const unknown = "unknown"

// Encode gives the event on one line.
func Encode(r *audit.Record) []byte {
	class, activity := classify(r)
	status := statusOf(r)
	e := event{
		ClassUID: class.id, ClassName: class.name, CategoryUID: class.id / 1000,
		ActivityID: activity.id, ActivityName: activity.name, TypeUID: class.id*100 + activity.id,
		Time: r.Time.UnixMilli(), Duration: r.DurationUS / 1000, Message: (&review.Entry{Record: *r}).Headline(),
		SeverityID: severityOf(r), StatusID: status.id, Status: status.name, StatusDetail: r.Error,
		Metadata: metadata{Version: Version, Product: sqlgloss, UID: r.Hash, Sequence: r.Seq, Provider: r.Proxy},
		Unmapped: *r,
	}
	if r.ErrorCode != 0 {
		e.StatusCode = strconv.Itoa(r.ErrorCode)
	}
	switch class {
	case datastoreActivity:
		e.addStatement(r)
	case authentication:
		e.addLogin(r)
	case applicationLifecycle:
		e.App = sqlgloss
	}
	e.leaveOutMapped()
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(&e) // a record was decoded from JSON
	return bytes.TrimSpace(text.Bytes())
}

func (e *event) addStatement(r *audit.Record) {
	e.Actor = &actor{User: &entity{Name: cmp.Or(r.User, unknown)}, Session: sessionOf(r), AppName: r.Program}
	e.Source = endpointOf(r.Client)
	e.Target = endpointOf(r.Backend)
	e.TypeID = storeDatabase
	e.Database = &entity{Name: cmp.Or(r.DB, unknown), TypeID: relational}
	if tables := slices.Concat(r.Writes, r.Reads); len(tables) > 0 {
		table := sqlgraph.ParseTable(tables[0])
		e.Database.Name = cmp.Or(table.Database, e.Database.Name)
		if table.Name != "" {
			e.TypeID = storeTable
			e.Table = &entity{Name: table.Name}
		}
	}
	if r.SQL != "" {
		e.Query = &query{Text: r.SQL, UID: cmp.Or(r.Digest, unknown)}
	}
	if r.WasStopped() {
		e.Metadata.Profiles = []string{"security_control"}
		e.ActionID = actionDenied
		e.DispositionID = dispositionBlocked
	}
}

func (e *event) addLogin(r *audit.Record) {
	var change struct{ To string }
	if r.Event == audit.EventChangeUser {
		_ = json.Unmarshal(r.Detail, &change) // without it the record's user stands
	}
	e.User = &entity{Name: cmp.Or(change.To, r.User, unknown)}
	e.Session = sessionOf(r)
	e.Source = endpointOf(r.Client)
	e.Target = endpointOf(r.Backend)
}

// leaveOutMapped spares the event a second copy of the long texts.
func (e *event) leaveOutMapped() {
	rest := &e.Unmapped
	rest.Error = ""
	rest.Hash = ""
	if e.Query != nil {
		rest.SQL = ""
	}
	if rest.Summary == e.Message {
		rest.Summary = ""
	}
	if rest.Explanation == e.Message {
		rest.Explanation = ""
	}
}

func sessionOf(r *audit.Record) *entity {
	if r.Session == 0 {
		return nil
	}
	return &entity{UID: strconv.FormatUint(r.Session, 10)}
}

// endpointOf takes HOST:PORT, an address alone, or a name such as a socket's.
func endpointOf(text string) *endpoint {
	if at, err := netip.ParseAddrPort(text); err == nil {
		return &endpoint{IP: at.Addr().WithZone("").String(), Port: at.Port()}
	}
	if ip, err := netip.ParseAddr(strings.Trim(text, "[]")); err == nil {
		return &endpoint{IP: ip.WithZone("").String()}
	}
	return &endpoint{Name: cmp.Or(text, unknown)}
}
