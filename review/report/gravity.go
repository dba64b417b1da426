package report

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"sqlgloss/audit"
)

// Gravity orders findings, from 1 to 100.
type Gravity int

const (
	damagedLog    Gravity = 100
	gravestRisk   Gravity = 90 // and 2 less for each next one
	high          Gravity = 70
	ofOtherTopics Gravity = 60
	uncoveredTime Gravity = 50
	medium        Gravity = 40
	newLog        Gravity = 15

	// onlyTried comes off the gravity of a risk in a statement that failed or was stopped.
	onlyTried Gravity = 18
)

var topicGravity = map[string]Gravity{
	"bypasses": 95, "direct_sessions": 72, "sensitive_in_bulk": 70, "moved_applications": 65, "unusual_reads": 55,
	"rule_matches": 55, "sensitive_by_privileged": 50, "sensitive_after_hours": 50, "interactive_applications": 48,
	"new_accounts": 45, "schema_changes": 42, "new_addresses": 35, "data_changes_by_people": 30, "new_shapes": 10,
	"sensitive_in_pages": 70,
}

var gravestRisks = []string{
	"injection", "logging_change", "drop", "privilege_change", "credential_change", "server_file", "mass_change",
	"no_where",
}

// Level is high, medium or low.
func (g Gravity) Level() string {
	switch {
	case g >= high:
		return "high"
	case g >= medium:
		return "medium"
	}
	return "low"
}

// MarshalJSON gives the level, since the numbers are no promise.
func (g Gravity) MarshalJSON() ([]byte, error) { return []byte(strconv.Quote(g.Level())), nil }

// gravityIn is that of the topic or of the event's gravest risk, and a little more if it writes to a sensitive table.
func (e *event) gravityIn(t *topic) Gravity {
	gravity := cmp.Or(topicGravity[t.id], ofOtherTopics)
	if t == denialBursts {
		return gravity
	}
	if at := slices.IndexFunc(gravestRisks, func(risk string) bool { return e.hasRisk(risk) }); at >= 0 {
		ofRisk := gravestRisk - 2*Gravity(at)
		if e.Outcome == audit.OutcomeError || e.WasStopped() {
			ofRisk -= onlyTried
		}
		gravity = max(gravity, ofRisk)
	}
	if slices.ContainsFunc(e.AllWrites(), e.sensitiveTable) {
		gravity++
	}
	return gravity
}

// claim says how much an event deserves its place in a full list. The first of its sort comes before any repeat.
func (s *Section) claim(e *event) Gravity {
	claim := e.gravityIn(s.topic)
	if s.sorts.isNew(e.User, sortOf(e)) {
		claim += damagedLog
	}
	return claim
}

// sortOf is the same for the events of a routine job, whose tables may differ in a number or a date.
func sortOf(e *event) string {
	parts := slices.Concat([]string{string(e.Event), string(e.Kind), string(e.Outcome)}, e.Risks, e.Writes, e.Reads)
	return withoutDigits(strings.Join(parts, " "))
}

func withoutDigits(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsDigit(r) {
			return -1
		}
		return r
	}, text)
}

// makeRoom drops the latest of the events with the least claim, if that is less than a new one's.
func (s *Section) makeRoom(claim Gravity) bool {
	if len(s.Events) == 0 || claim <= s.leastClaim {
		return false
	}
	least := 0
	for i, listed := range s.Events {
		if listed.claim <= s.Events[least].claim {
			least = i
		}
	}
	s.leastClaim = s.Events[least].claim
	if claim <= s.leastClaim {
		return false
	}
	s.Events = slices.Delete(s.Events, least, least+1)
	return true
}
