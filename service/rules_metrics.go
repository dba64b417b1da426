package service

import (
	"github.com/prometheus/client_golang/prometheus"

	"sqlgloss/audit"
	"sqlgloss/policy"
	"sqlgloss/sqlgraph/risk"
)

// ruleMetrics counts rules and risks. Each series is there before its first record, or no alert would see that one.
type ruleMetrics struct {
	matches, risks *prometheus.CounterVec
	inForce        func() *policy.Rules
}

func newRuleMetrics(inForce func() *policy.Rules) *ruleMetrics {
	vector := func(name, help, label string) *prometheus.CounterVec {
		return prometheus.NewCounterVec(prometheus.CounterOpts{Name: "sqlgloss_" + name, Help: help}, []string{label})
	}
	m := &ruleMetrics{
		matches: vector("rule_matches_total", "Records that a rule matched, in a dry run too.", "rule"),
		risks:   vector("risks_total", "Statements that had a risk, stopped and excluded ones too.", "risk"),
		inForce: inForce,
	}
	for _, name := range risk.All.Names() {
		m.risks.WithLabelValues(name)
	}
	return m
}

func (m *ruleMetrics) observe(r *audit.Record) {
	if r.Event == audit.EventBegin {
		return // its statement has another record
	}
	for _, name := range r.Rule {
		m.matches.WithLabelValues(name).Inc()
	}
	for _, name := range r.Risks {
		m.risks.WithLabelValues(name).Inc()
	}
}

// Describe implements prometheus.Collector.
func (m *ruleMetrics) Describe(out chan<- *prometheus.Desc) {
	m.matches.Describe(out)
	m.risks.Describe(out)
}

// Collect implements prometheus.Collector.
func (m *ruleMetrics) Collect(out chan<- prometheus.Metric) {
	for _, rule := range m.inForce().All() {
		m.matches.WithLabelValues(rule.Name)
	}
	m.matches.Collect(out)
	m.risks.Collect(out)
}
