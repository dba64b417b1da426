// Package policy holds the rules that deny a statement, ask for confirmation, or alert.
package policy

import (
	"cmp"
	"slices"

	"sqlgloss/audit"
)

// Rules are those in force. They never change, and may be used by many goroutines. nil is no rules.
type Rules struct {
	all []*Rule
	// gates are the rules that deny or confirm, and alerts the others.
	gates, alerts []*Rule
	proxy         string
}

func (r *Rules) add(rule *Rule) {
	r.all = append(r.all, rule)
	if rule.Then == Alert {
		r.alerts = append(r.alerts, rule)
	} else {
		r.gates = append(r.gates, rule)
	}
}

// All lists the rules in the order of the settings.
func (r *Rules) All() []*Rule {
	if r == nil {
		return nil
	}
	return r.all
}

// Mark names in a finished record the alert rules that match it. A begin record is not finished.
func (r *Rules) Mark(rec *audit.Record) {
	if r == nil || rec.Event == audit.EventBegin {
		return
	}
	rec.Proxy = cmp.Or(rec.Proxy, r.proxy) // the log's writer would fill it too late
	for _, rule := range r.alerts {
		if rule.Matches(rec) {
			name(rec, rule)
		}
	}
}

// name never writes to the list's memory, which records share.
func name(rec *audit.Record, rule *Rule) {
	if !slices.Contains(rec.Rule, rule.Name) {
		rec.Rule = append(slices.Clip(rec.Rule), rule.Name)
	}
}
