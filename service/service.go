// Package service assembles a running proxy from its settings: the audit log, the
// gateway, the listeners and the monitoring endpoints.
//
// The log opens first and closes last. Its start record is on disk before a client
// is accepted, and its stop record follows that of the last connection. What only the
// audit folder's owner does is in folder.go, and handover.go passes that to another process.
package service

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"go.uber.org/zap"

	"sqlgloss/audit"
	"sqlgloss/config"
	"sqlgloss/gateway"
	"sqlgloss/observer"
	"sqlgloss/policy/alert"
	"sqlgloss/proxy"
	"sqlgloss/review/console"
	"sqlgloss/service/handover"
	"sqlgloss/ship"
)

// Options are for the program that runs a Service. Each may be nil.
type Options struct {
	// Watch is given each record of the proxy's work, in order, as it is logged.
	// Statements wait while it blocks.
	Watch func(audit.Record)
	// Log gets messages for the operator, one a line. They hold no client's text.
	Log io.Writer
	// Predecessor is the process whose place this one takes.
	Predecessor *handover.Predecessor
}

// Service is a running proxy.
type Service struct {
	messages  *zap.SugaredLogger
	watch     func(audit.Record)
	gateway   *gateway.Gateway
	proxy     *proxy.Server
	sockets   *handover.Listeners
	listeners []net.Listener
	monitor   *monitor // nil without metrics.listen
	serving   sync.WaitGroup

	// These are set only while this process owns the audit folder.
	shipper  atomic.Pointer[ship.Shipper]
	alerter  atomic.Pointer[alert.Alerter]
	observer atomic.Pointer[observer.Observer] // nil without observer.dsn
	owner    atomic.Pointer[handover.Owner]

	stopping, handedOver atomic.Bool
	unreachable          atomic.Bool // the server, at the last /readyz
	// gaveUp is set when a retired process that must stop waits no longer for the log.
	gaveUp   atomic.Bool
	retiring sync.WaitGroup
	done     chan struct{}
	finish   func() // closes done

	mu           sync.Mutex // Reload, Handover and Shutdown take turns
	config       config.Config
	log          *audit.Writer     // nil while another process has the folder
	retired      *handover.Retired // nil while this one has it
	console      *console.Console  // nil without console.listen, or without the folder
	consoleToken string
}

// Start opens the log and the listeners, and serves clients until Shutdown.
func Start(cfg config.Config, options Options) (*Service, error) {
	if err := cfg.Validate(); err != nil {
		return nil, err
	}
	s := &Service{
		config: cfg, watch: options.Watch, messages: newMessages(options.Log),
		sockets: new(handover.Listeners), done: make(chan struct{}),
	}
	s.finish = sync.OnceFunc(func() { close(s.done) })
	if err := s.open(options.Predecessor); err != nil {
		return nil, errors.Join(err, s.close())
	}
	s.startDuties()
	if old := options.Predecessor; old != nil {
		old.Ready()
		s.messages.Infof("process %d has taken over from %d", os.Getpid(), old.PID)
	}
	s.owner.Load().Reload(cfg.Backend)
	for _, l := range s.listeners {
		s.serving.Go(func() {
			if err := s.proxy.Serve(l); err != nil {
				s.messages.Errorf("no longer listening on %s: %v", l.Addr(), err)
			}
		})
		s.messages.Infof("listening on %s for %s, logging to %s", l.Addr(), cfg.Backend, cfg.Audit.Dir)
	}
	if s.monitor != nil {
		s.serving.Go(s.monitor.serve)
		s.messages.Infof("serving /metrics, /readyz and /healthz on %s", s.MetricsAddr())
	}
	if s.console != nil {
		s.messages.Infof("the console is at %s", s.ConsoleURL())
	}
	return s, nil
}

func (s *Service) open(old *handover.Predecessor) error {
	cfg := s.config
	settings, err := gatewaySettings(cfg, s.messages.Warnf)
	if err != nil {
		return err
	}
	seamless := false
	if old != nil {
		if filepath.Clean(old.Dir) != filepath.Clean(cfg.Audit.Dir) {
			return errors.New("only a restart changes audit.dir, since both processes must write one log")
		}
		s.sockets = old.Listeners
		s.consoleToken = old.ConsoleToken
		seamless = old.Prepared()
	}
	if err := s.openLog(old != nil); err != nil {
		return err
	}
	if err := s.openObserver(); err != nil {
		return err
	}
	// This may write a CA in the audit folder, so it waits for the folder's lock.
	relay, err := s.proxyOptions(cfg)
	if err != nil {
		return err
	}
	if cfg.Metrics.Listen != "" {
		s.monitor, err = newMonitor(s, listenAddress(cfg.Metrics.Listen))
		if err != nil {
			return fmt.Errorf("metrics.listen: %w", err)
		}
	}
	if err := s.openConsole(); err != nil {
		return err
	}
	hooks := gateway.Hooks{Observe: s.observe, Log: s.messages.Desugar()}
	s.gateway, err = gateway.New(s.log, settings, hooks, handover.Living(cfg.Audit.Dir)...)
	if err != nil {
		return err
	}
	s.proxy, err = proxy.New(relay, s.gateway)
	if err != nil {
		return err
	}
	if err := s.listen(); err != nil {
		return err
	}
	if err := s.noteStart(seamless); err != nil && !settings.ServeOnFailure {
		return fmt.Errorf("the audit log cannot be written: %w", err)
	}
	return nil
}

func (s *Service) listen() error {
	earlier := map[string]int{} // port 0 can be named many times
	for _, address := range s.config.Listen {
		address = listenAddress(address)
		name := fmt.Sprint("listen ", address, " ", earlier[address])
		earlier[address]++
		l, err := s.sockets.Listen(name, func() (net.Listener, error) { return proxy.Listen(address) })
		if err != nil {
			return err
		}
		s.listeners = append(s.listeners, l)
		if err := s.proxy.Add(l); err != nil {
			return err
		}
	}
	return nil
}

// Addr returns the address of the first listener.
func (s *Service) Addr() string { return s.listeners[0].Addr().String() }

// MetricsAddr returns the address of /metrics, /readyz and /healthz, or "" if they are off.
func (s *Service) MetricsAddr() string {
	if s.monitor == nil {
		return ""
	}
	return s.monitor.listener.Addr().String()
}

// lastWords is how long past shutdown_timeout a retired process has to get its records into the log.
const lastWords = 5 * time.Second

// Shutdown stops accepting, lets running statements and open transactions end until shutdown_timeout has passed
// or ctx ends, and writes every record. It stops the retired processes too. An error says that records were
// lost. Later calls do nothing.
func (s *Service) Shutdown(ctx context.Context) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.stopping.Swap(true) {
		return nil
	}
	s.finish()
	s.sockets.Close()
	timeout := time.Duration(s.config.ShutdownTimeout)
	last, cancelLast := context.WithTimeout(ctx, timeout+lastWords)
	defer cancelLast()
	if retired := s.retired; retired != nil {
		defer context.AfterFunc(last, func() {
			s.gaveUp.Store(true)
			retired.Close()
		})()
	}
	owner := s.owner.Load()
	if owner != nil {
		owner.Stop()
	}

	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	drained := s.proxy.Shutdown(ctx) == nil
	if !drained {
		s.messages.Warn("statements or transactions were still open at the deadline, and are cut")
	}
	alone := owner == nil || owner.Wait(last)
	if o := s.observer.Load(); o != nil && alone {
		o.Stop()
	}
	err := s.closeDuties()
	detail := map[string]any{"drained": drained}
	if s.handedOver.Load() {
		detail["handover"] = true
		detail["pid"] = os.Getpid()
	}
	// Closing the log tries the disk again, and reports what is lost.
	if noteErr := s.gateway.Note(note(audit.EventStop, detail)); noteErr != nil && s.log == nil {
		err = errors.Join(err, errors.New("records are left in the journal, for the next start to log"))
	}
	return errors.Join(err, s.close())
}

// close releases whatever was opened.
func (s *Service) close() error {
	s.sockets.Close()
	for _, l := range s.listeners {
		l.Close()
	}
	if s.monitor != nil {
		s.monitor.close()
	}
	err := s.closeDuties()
	s.serving.Wait()
	if s.gateway != nil {
		s.gateway.Close()
	}
	s.retiring.Wait()
	if s.retired != nil {
		s.retired.Close()
	}
	err = errors.Join(err, s.closeLog())
	s.closeFollowers()
	return err
}

func (s *Service) observe(r *audit.Record) {
	if o := s.observer.Load(); o != nil {
		o.Observe(r)
	}
	if s.monitor != nil {
		s.monitor.metrics.observe(r)
	}
	if s.watch != nil && r.Seq != 0 {
		kept := *r
		kept.Params = slices.Clone(r.Params)
		if r.Rows != nil {
			kept.Rows = new(*r.Rows)
		}
		s.watch(kept)
	}
}

func (s *Service) notify(trouble error) {
	if trouble == nil {
		s.messages.Info("the audit log can be written again")
	} else {
		s.messages.Errorf("audit log: %v", trouble)
	}
}

// note makes one of the service's own records. Its detail holds only plain values, which always encode.
func note(event audit.Event, detail map[string]any) *audit.Record {
	text, _ := json.Marshal(detail)
	return &audit.Record{Event: event, Detail: text}
}

func version() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		return info.Main.Version
	}
	return ""
}
