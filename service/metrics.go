package service

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"sqlgloss/audit"
	"sqlgloss/explain"
	"sqlgloss/policy"
	"sqlgloss/sqlgraph/sqlkind"
)

// metrics counts records. No label holds a client's text, so the series are few.
type metrics struct {
	registry *prometheus.Registry
	rules    *ruleMetrics

	statements, explanations, logins, questions *prometheus.CounterVec
	excluded                                    prometheus.Counter
	latency                                     prometheus.Histogram

	// counters spares each statement the hashing of its labels. Only observe touches it.
	counters map[statementLabels][]prometheus.Counter
}

type statementLabels struct{ kind, outcome, explainedBy string }

func newMetrics(s *Service) *metrics {
	m := &metrics{registry: prometheus.NewRegistry(), counters: map[statementLabels][]prometheus.Counter{}}
	m.registry.MustRegister(collectors.NewGoCollector())
	m.registry.MustRegister(collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	m.rules = newRuleMetrics(func() *policy.Rules { return s.gateway.Rules() })
	m.registry.MustRegister(m.rules)
	add := promauto.With(prometheus.WrapRegistererWithPrefix("sqlgloss_", m.registry))
	vector := func(name, help string, labels ...string) *prometheus.CounterVec {
		return add.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, labels)
	}
	counter := func(name, help string, read func() uint64) {
		add.NewCounterFunc(prometheus.CounterOpts{Name: name, Help: help}, func() float64 { return float64(read()) })
	}
	gauge := func(name, help string, read func() int) {
		add.NewGaugeFunc(prometheus.GaugeOpts{Name: name, Help: help}, func() float64 { return float64(read()) })
	}

	m.statements = vector("statements_total", "Statements that ended, excluded ones too.", "kind", "outcome")
	m.explanations = vector("explanations_total", "Statements by what worded their explanation.", "source")
	m.logins = vector("logins_total", "Logins and changes of user.", "outcome")
	m.questions = vector("questions_total", "Statements that the proxy answered itself, such as ASK.", "outcome")
	m.excluded = add.NewCounter(prometheus.CounterOpts{
		Name: "statements_excluded_total", Help: "Statements that a rule left out of the log.",
	})
	m.latency = add.NewHistogram(prometheus.HistogramOpts{
		Name: "statement_duration_seconds", Help: "Time from a statement's arrival to the end of its reply.",
		Buckets: prometheus.ExponentialBuckets(50e-6, 4, 11),
	})

	gauge("connections", "Open client connections, logins in progress included.",
		func() int { return s.proxy.Stats().Open })
	counter("connections_total", "Client connections accepted.",
		func() uint64 { return s.proxy.Stats().Accepted })
	counter("connections_abandoned_total", "Clients that left amid the login, such as TCP health checks.",
		func() uint64 { return s.proxy.Stats().Abandoned })
	counter("backend_dial_failures_total", "Clients for which the server could not be reached.",
		func() uint64 { return s.proxy.Stats().DialFailures })
	gauge("queue_depth", "Records that wait for the log.",
		func() int { return s.gateway.Stats().Queued })
	counter("explanation_cache_hits_total", "Statements whose shape was known.",
		func() uint64 { return s.gateway.Stats().Cache.Hits })
	counter("explanation_cache_misses_total", "Statements whose shape was new.",
		func() uint64 { return s.gateway.Stats().Cache.Misses })
	counter("audit_refusals_total", "Statements and logins turned away because the log could not be written.",
		func() uint64 { return s.gateway.Stats().Refused })
	counter("internal_errors_total", "Faults of the proxy's own that it contained.",
		func() uint64 { return s.gateway.Stats().Faults })
	gauge("sinks_failing", "How many of ClickHouse, syslog and standard output cannot be sent to.",
		s.failingSinks)
	gauge("retired_processes", "Processes that have handed over, and still serve their sessions.", s.retiredProcesses)
	gauge("audit_writable", "1 while the log can be written, else 0.", func() int {
		if s.gateway.LogErr() != nil {
			return 0
		}
		return 1
	})
	m.startSeries()
	return m
}

// startSeries has each series exist at 0, or a query for its increase would miss its first count.
func (m *metrics) startSeries() {
	for _, outcome := range []audit.Outcome{audit.OutcomeOK, audit.OutcomeError, audit.OutcomeUnknown} {
		m.logins.WithLabelValues(string(outcome))
		m.questions.WithLabelValues(string(outcome))
		for _, kind := range sqlkind.Names() {
			m.statements.WithLabelValues(kind, string(outcome))
		}
	}
	for _, source := range []string{explain.ByModel, explain.ByRules} {
		m.explanations.WithLabelValues(source)
	}
}

func (s *Service) failingSinks() int {
	if shipper := s.shipper.Load(); shipper != nil {
		return shipper.Failing()
	}
	return 0
}

func (s *Service) retiredProcesses() int {
	if owner := s.owner.Load(); owner != nil {
		return owner.Count()
	}
	return 0
}

func (m *metrics) observe(r *audit.Record) {
	m.rules.observe(r)
	switch r.Event {
	case audit.EventConnect, audit.EventChangeUser:
		m.logins.WithLabelValues(string(r.Outcome)).Inc()
	case audit.EventAsk:
		m.questions.WithLabelValues(string(r.Outcome)).Inc()
	case audit.EventQuery, audit.EventCommand:
		for _, counter := range m.countersOf(statementLabels{string(r.Kind), string(r.Outcome), r.ExplainedBy}) {
			counter.Inc()
		}
		m.latency.Observe(float64(r.DurationUS) / 1e6)
		if r.Seq == 0 {
			m.excluded.Inc()
		}
	}
}

func (m *metrics) countersOf(labels statementLabels) []prometheus.Counter {
	counters, ok := m.counters[labels]
	if !ok {
		counters = append(counters, m.statements.WithLabelValues(labels.kind, labels.outcome))
		if labels.explainedBy != "" {
			counters = append(counters, m.explanations.WithLabelValues(labels.explainedBy))
		}
		m.counters[labels] = counters
	}
	return counters
}
