package ocsf_test

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/cockroachdb/datadriven"

	"sqlgloss/audit"
	"sqlgloss/internal/logtest"
	"sqlgloss/review/ocsf"
)

// A case's input is the fields of a record, on any number of lines.
func TestEvents(t *testing.T) {
	datadriven.RunTest(t, "testdata/events", func(t *testing.T, d *datadriven.TestData) string {
		r := audit.Record{V: audit.Version, Seq: 9, Time: time.Date(2026, 3, 1, 9, 0, 0, 0, time.UTC), Hash: "ab"}
		logtest.Must(t, json.Unmarshal([]byte("{"+d.Input+"}"), &r))
		return string(ocsf.Encode(&r))
	})
}

func TestUsersTextStaysOneLineOfJSON(t *testing.T) {
	for _, name := range audit.Events() {
		r := logtest.Hostile(time.Now())
		r.Event = audit.Event(name)
		if line := ocsf.Encode(r); !json.Valid(line) || strings.ContainsAny(string(line), "\r\n\x1b") {
			t.Errorf("%s gives %s", name, line)
		}
	}
}
