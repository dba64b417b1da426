package service

import (
	"errors"
	"fmt"
	"net"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"sqlgloss/proxy"
)

// monitor serves /metrics, /readyz and /healthz.
type monitor struct {
	listener net.Listener
	server   *http.Server
	metrics  *metrics
}

func newMonitor(s *Service, address string) (*monitor, error) {
	listen := func() (net.Listener, error) { return net.Listen("tcp", address) }
	listener, err := s.sockets.Listen("metrics "+address, listen)
	if err != nil {
		return nil, err
	}
	metrics := newMetrics(s)
	addMemoryGauges(metrics.registry, s)
	addAlertMetrics(metrics.registry, s)
	if s.config.Observer.DSN != "" {
		metrics.registry.MustRegister(observerMetrics(s.observerStats)...)
	}
	routes := http.NewServeMux()
	routes.Handle("GET /metrics", promhttp.HandlerFor(metrics.registry, promhttp.HandlerOpts{}))
	routes.HandleFunc("GET /healthz", s.health)
	routes.HandleFunc("GET /readyz", s.readiness)
	return &monitor{listener: listener, metrics: metrics, server: &http.Server{
		Handler: routes, ErrorLog: s.httpLog(),
		ReadTimeout: 10 * time.Second, WriteTimeout: 30 * time.Second, IdleTimeout: 2 * time.Minute,
	}}, nil
}

// addMemoryGauges shows when the limits on clients' memory should be raised.
func addMemoryGauges(registry *prometheus.Registry, s *Service) {
	gauge := func(name, help string, read func(proxy.Stats) int64) {
		options := prometheus.GaugeOpts{Namespace: "sqlgloss", Name: name, Help: help}
		registry.MustRegister(prometheus.NewGaugeFunc(options, func() float64 { return float64(read(s.proxy.Stats())) }))
	}
	gauge("in_flight_bytes", "Taken of limits.in_flight.", func(s proxy.Stats) int64 { return s.InFlight })
	gauge("commands_waiting", "Large commands that wait for memory.", func(s proxy.Stats) int64 { return s.Waiting })
	gauge("spooled_bytes", "Slow senders' commands that wait on disk.", func(s proxy.Stats) int64 { return s.Spooled })
	gauge("prepared_bytes", "Taken of limits.prepared_size.", func(s proxy.Stats) int64 { return s.Prepared })
}

func (m *monitor) serve() {
	err := m.server.Serve(m.listener)
	if !errors.Is(err, http.ErrServerClosed) && !errors.Is(err, net.ErrClosed) {
		m.server.ErrorLog.Printf("no longer serving /metrics, /readyz and /healthz: %v", err)
	}
}

// leave sends the next requests to the process that has taken over.
func (m *monitor) leave() {
	m.listener.Close()
	m.server.SetKeepAlivesEnabled(false)
}

func (m *monitor) close() {
	m.server.Close()
	m.listener.Close() // in case it was never served
}

// readiness is health, and that the server can be reached.
func (s *Service) readiness(w http.ResponseWriter, r *http.Request) {
	err := s.proxy.Reach()
	if s.unreachable.Swap(err != nil) != (err != nil) {
		s.tellReach(err)
	}
	if err != nil { // it names addresses, and anyone may ask here
		http.Error(w, "the server cannot be reached", http.StatusServiceUnavailable)
		return
	}
	s.health(w, r)
}

func (s *Service) tellReach(err error) {
	if err == nil {
		s.messages.Info("the server can be reached again")
	} else {
		s.messages.Warnf("the server cannot be reached: %v", err)
	}
}

// health leaves the server out of it: to restart the proxy would not bring that back.
func (s *Service) health(w http.ResponseWriter, _ *http.Request) {
	switch {
	case s.stopping.Load():
		http.Error(w, "shutting down", http.StatusServiceUnavailable)
	case s.gateway.Refusing():
		http.Error(w, "the audit log cannot be written", http.StatusServiceUnavailable)
	case s.gateway.LogErr() != nil:
		fmt.Fprintln(w, "serving, but the audit log cannot be written")
	default:
		fmt.Fprintln(w, "ok")
	}
}
