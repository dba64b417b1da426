package alert

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"strings"
	"time"

	"sqlgloss/audit"
	"sqlgloss/policy"
	"sqlgloss/review"
	"sqlgloss/review/present"
)

// sums are the windows of one follower.
type sums struct {
	Bulk  review.Tallies             `json:"bulk"`
	Rules map[string]*review.Tallies `json:"rules,omitempty"`
}

func (s *sums) of(rule string) *review.Tallies {
	if s.Rules == nil {
		s.Rules = map[string]*review.Tallies{}
	}
	if s.Rules[rule] == nil {
		s.Rules[strings.Clone(rule)] = new(review.Tallies)
	}
	return s.Rules[rule]
}

// judge says which alerts a record makes under one set of settings.
type judge struct {
	*Settings
	rules     map[string]policy.Spec
	sensitive *review.SensitiveReads
	sums      *sums
}

func newJudge(s *Settings, sums *sums) *judge {
	j := &judge{
		Settings: s, rules: map[string]policy.Spec{}, sensitive: review.NewSensitiveReads(s.SensitiveTables), sums: sums,
	}
	for _, rule := range s.Rules {
		j.rules[rule.Name] = rule
	}
	return j
}

// ruleKey can stand in a line only as a key, since a quote within a text is escaped.
var ruleKey = []byte(`rule":[`)

// mayAlert rules nearly all lines out, without decoding them.
func (j *judge) mayAlert(event audit.Event, line []byte) bool {
	switch event {
	case audit.EventBegin, audit.EventSeal:
		return false
	case audit.EventBypass, audit.EventGap, audit.EventRecovery:
		return true
	}
	// All that matters is in lists, and the long texts before them seldom have a bracket.
	at := bytes.IndexByte(line, '[')
	if at < len(ruleKey) {
		return false
	}
	lists := line[at-len(ruleKey):]
	return bytes.Contains(lists, ruleKey) || j.SumsReads && j.sensitive.MayBe(event, lists)
}

// alerts also adds the entry to the sums.
func (j *judge) alerts(e *review.Entry) (alerts []*Alert) {
	add := func(a *Alert) {
		if a != nil {
			alerts = append(alerts, a)
		}
	}
	add(ofEvent(e))
	add(j.ofDecision(e))
	add(j.ofBulk(e))
	for _, name := range e.Rule {
		add(j.ofRule(e, name))
	}
	return alerts
}

func ofEvent(e *review.Entry) *Alert {
	switch e.Event {
	case audit.EventBypass:
		return ofEntry(e, kindBypass, "", "The change went round the proxy.")
	case audit.EventGap:
		return ofEntry(e, kindLogRecovered, "", "The audit log was failing.")
	case audit.EventRecovery:
		var d audit.Disturbance
		if json.Unmarshal(e.Detail, &d) == nil && d.Cause != "" { // else it is what a crash leaves
			return ofEntry(e, kindLogDisturbed, "", "The audit log's files were interfered with.")
		}
	}
	return nil
}

// ofDecision leaves out what was only held: nothing has happened yet, and its client knows.
// Every statement of a batch has its decision, but only one that a rule matched is told.
func (j *judge) ofDecision(e *review.Entry) *Alert {
	if rule := j.actedOn(e, policy.Deny); e.Decision == audit.Denied && rule != "" {
		return ofEntry(e, kindDenied, rule, "The rule "+rule+" denied it, so it did not run.")
	}
	if rule := j.actedOn(e, policy.Confirm); e.Decision == audit.Confirmed && rule != "" {
		return ofEntry(e, kindConfirmed, rule, "The rule "+rule+" held it, and the client confirmed it.")
	}
	return nil
}

// actedOn names the first of the entry's rules that acts so, or else one that may have and is no longer known.
func (j *judge) actedOn(e *review.Entry, action policy.Action) (gone string) {
	for _, name := range e.Rule {
		rule, known := j.rules[name]
		if !known {
			gone = cmp.Or(gone, name)
		} else if rule.Then == action && !rule.DryRun {
			return name
		}
	}
	// The error shows that this very statement was denied, though a reload has since changed what the rule does.
	if action == policy.Deny && e.ErrorCode != 0 && len(e.Rule) > 0 {
		return cmp.Or(gone, e.Rule[0])
	}
	return gone
}

// ofRule takes a rule that it does not know, as after a restart without it, for one that alerts.
func (j *judge) ofRule(e *review.Entry, name string) *Alert {
	rule, known := j.rules[name]
	switch {
	case known && (rule.Then != policy.Alert || rule.DryRun), !known && e.Decision != "":
		return nil
	case rule.Sum == nil:
		return ofEntry(e, kindRule, name, "It matches the rule "+name+".")
	}
	run := j.sums.of(name).Add(*rule.Sum, &e.Record)
	if run == nil {
		return nil
	}
	return ofRun(e, kindRule, name, "The rule "+name+" has counted", *rule.Sum, *run)
}

func (j *judge) ofBulk(e *review.Entry) *Alert {
	limit, counts := j.Bulk.Limit(e)
	if !counts || !j.sensitive.Is(&e.Record) {
		return nil
	}
	run := j.sums.Bulk.Add(limit, &e.Record)
	if run == nil {
		return nil
	}
	return ofRun(e, kindBulkRead, "", "Sensitive data is read in bulk:", limit, *run)
}

func ofRun(e *review.Entry, kind Kind, rule, opening string, limit review.Limit, run review.Amount) *Alert {
	amount := present.Amount(limit, run, e)
	whose := limit.Whose(&e.Record)
	reason := fmt.Sprintf("%s %s of %s since %s.", opening, amount, whose, run.From.UTC().Format(timeLayout))
	a := ofEntry(e, kind, rule, reason)
	a.Sum = &run
	a.sort = whose
	return a
}

// expire forgets what has left the windows, and the sums of rules that are gone.
func (j *judge) expire(now time.Time) {
	j.sums.Bulk.Expire(review.Limit{Within: j.Bulk.Within}, now)
	maps.DeleteFunc(j.sums.Rules, func(name string, tallies *review.Tallies) bool {
		limit := j.rules[name].Sum
		if limit == nil {
			return true
		}
		tallies.Expire(*limit, now)
		return len(tallies.ByWhose) == 0
	})
}
