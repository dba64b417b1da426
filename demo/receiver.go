package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"time"

	"sqlgloss/internal/tabular"
	"sqlgloss/policy/alert"
)

const maxAlertBytes = 1 << 20

// receiver is the webhook to which the proxy posts its alerts.
type receiver struct {
	url      string
	server   *http.Server
	received chan alert.Alert
}

// startReceiver listens on a free loopback port.
func startReceiver() (*receiver, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	r := &receiver{url: "http://" + listener.Addr().String() + "/alerts", received: make(chan alert.Alert, 16)}
	routes := http.NewServeMux()
	routes.HandleFunc("POST /alerts", r.receive)
	r.server = &http.Server{Handler: routes, ReadTimeout: time.Minute}
	go r.server.Serve(listener) //nolint:errcheck // it ends when closed
	return r, nil
}

func (r *receiver) close() { r.server.Close() }

func (r *receiver) receive(w http.ResponseWriter, request *http.Request) {
	var a alert.Alert
	if err := json.NewDecoder(io.LimitReader(request.Body, maxAlertBytes)).Decode(&a); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	select {
	case r.received <- a:
	default:
		w.WriteHeader(http.StatusServiceUnavailable) // the proxy sends it again
	}
}

// printNext waits for an alert, and prints it.
func (r *receiver) printNext(ctx context.Context, screen io.Writer) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case a := <-r.received:
		about := a.Severity
		if a.User != "" {
			about += ", " + a.User
		}
		_, err := fmt.Fprintf(screen, "alert  %s: %s\n       %s\n       %s\n",
			tabular.Printable(about), tabular.Printable(a.Summary), tabular.Printable(a.Reason), tabular.Printable(a.Link))
		return err
	}
}

// printAll prints alerts as they come, until ctx ends.
func (r *receiver) printAll(ctx context.Context, screen io.Writer) {
	for r.printNext(ctx, screen) == nil {
		fmt.Fprintln(screen)
	}
}
