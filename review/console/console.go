// Package console serves a web console over a [review.Source].
//
//	request -> its address and name -> token, or sign-on header -> record the reading, on disk -> page
//
// It answers only loopback, and the addresses of a single sign-on proxy. Its one write is its own chain,
// which has each reading before any of the log is sent, and the reviewers' marks. Pages are made on the
// server, so a URL holds all that a page shows.
//
// # Sessions
//
// A program sends its token with each request. A browser gives it once, and gets a session.
// A cookie alone cannot be that session: browsers send a host's cookies to all its ports,
// and on loopback any local user may listen on one. So a session has two halves:
//
//	a path      /s/KEY, with a random KEY, under which all the pages are served
//	a cookie    for that path alone, and signed together with it
//
// Another port does not know the path, so it is not sent the cookie, and could not use it if
// it were. The path without the cookie, as in a browser's list of downloads, opens nothing either.
// static/session.js keeps the path in the browser's storage, which belongs to one port, and
// shows people only plain addresses, which can be shared. The server stores nothing of a
// session. It ends when its token leaves the file, or the console stops.
package console

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"html/template"
	"log"
	"net"
	"net/http"
	"net/netip"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"sqlgloss/audit"
	"sqlgloss/review"
	"sqlgloss/review/page"
	"sqlgloss/review/report"
	"sqlgloss/sqlgraph/sqltext"
)

const (
	maxScans   = 4  // pages and downloads under way; more wait
	maxStreams = 16 // live feeds; more are refused
)

// Options set up a Console.
type Options struct {
	Source *review.Source
	// Listen is a HOST:PORT, which must be on loopback unless there is SSO.
	Listen string
	// Listener and Token, if set, are those of a console that this one replaces.
	Listener net.Listener
	Token    string
	// TokenFile has a token on each line, then perhaps its holder's name. It is made
	// if it is missing. Without one, the console makes a token that only its URL shows.
	TokenFile string
	SSO       SSO
	// Reviewers may mark findings and sign off days: tokens' holders and signed-on users by name, and group:NAME.
	Reviewers []string

	// Dir is the folder in whose subfolder readings are recorded, and Log is for that chain.
	Dir string
	Log audit.Options
	// Masking applies to what readers search for, before that is recorded.
	Masking sqltext.Masking

	// Rows, if set, lets a record's page show the rows that it changed.
	Rows review.RowReader

	Reports report.Settings
	Kept    review.VerifyOptions
	// Errors gets messages for the operator. If nil, the standard logger does.
	Errors *log.Logger
}

// Console is a running console.
type Console struct {
	source     *review.Source
	tokens     *tokens
	readings   *readings
	reloadable atomic.Pointer[reloadable]
	checker    checker

	// ownFolder has the console's chain, whose marks may reach the source late or never.
	ownFolder *review.Source
	kept      atomic.Pointer[keptReview]
	typedName atomic.Pointer[string] // of the holder of a token that has none

	listener       net.Listener
	server         *http.Server
	scans, streams chan struct{}

	ctx     context.Context // ends at Close
	stop    context.CancelFunc
	running sync.WaitGroup
}

// reloadable is what a reload can change.
type reloadable struct {
	settings  report.Settings
	kept      review.VerifyOptions
	templates *template.Template
	maskText  func(string) string
	masking   sqltext.Masking
	rows      review.RowReader
	access    *access
}

// Start listens, and serves until Close.
func Start(o Options) (_ *Console, err error) {
	errorLog := cmp.Or(o.Errors, log.Default())
	c := &Console{source: o.Source, scans: make(chan struct{}, maxScans), streams: make(chan struct{}, maxStreams)}
	if err := c.Reload(o); err != nil {
		return nil, err
	}
	c.listener = o.Listener
	if c.listener == nil {
		c.listener, err = Listen(o)
	} else if _, err := addressOf(o); err != nil { // the settings that allowed it may have gone
		return nil, errors.Join(err, c.listener.Close())
	}
	if err != nil {
		return nil, err
	}
	c.tokens, err = loadTokens(o.TokenFile, o.Token, errorLog)
	if err == nil {
		c.readings, err = openReadings(o)
	}
	if err != nil {
		return nil, errors.Join(err, c.listener.Close())
	}
	c.ownFolder, err = review.OpenFolder(o.Dir)
	if err != nil {
		return nil, errors.Join(err, c.listener.Close(), c.readings.close())
	}
	c.ctx, c.stop = context.WithCancel(context.Background())
	c.server = &http.Server{
		Handler: c.routes(), ErrorLog: errorLog, BaseContext: func(net.Listener) context.Context { return c.ctx },
		ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute, MaxHeaderBytes: 64 << 10,
	}
	c.running.Go(func() {
		if err := c.server.Serve(c.listener); !errors.Is(err, http.ErrServerClosed) {
			errorLog.Printf("no longer serving the console: %v", err)
		}
	})
	return c, nil
}

// Listen listens on the address in o, which must be on loopback unless there is single sign-on.
func Listen(o Options) (net.Listener, error) {
	address, err := addressOf(o)
	if err != nil {
		return nil, err
	}
	return net.Listen("tcp", address)
}

func addressOf(o Options) (string, error) {
	address := o.Listen
	host, port, err := net.SplitHostPort(address)
	if host == "" || host == "localhost" {
		host = "127.0.0.1"
	}
	if err != nil || !isLoopback(host) && o.SSO.Header == "" {
		return "", fmt.Errorf("the address is %.80q: want one on loopback, such as 127.0.0.1:3380; "+
			"reach it from elsewhere with ssh -L, or set console.sso", address)
	}
	return net.JoinHostPort(host, port), nil
}

func isLoopback(host string) bool {
	address, err := netip.ParseAddr(strings.Trim(host, "[]"))
	return strings.EqualFold(host, "localhost") || err == nil && address.IsLoopback()
}

// URL is the console's address, with the token if the console made that itself.
func (c *Console) URL() string {
	url := "http://" + c.listener.Addr().String() + "/"
	if c.tokens.own != "" {
		url += "?token=" + c.tokens.own
	}
	return url
}

// Token is the one that the console made, or "" if it has a file of them.
func (c *Console) Token() string { return c.tokens.own }

// RecordsIn is the folder in which readings are recorded.
func (c *Console) RecordsIn() string { return c.readings.dir }

// Reload puts Masking, Reports, Kept, Rows, SSO and Reviewers in force, or after an error none of them.
func (c *Console) Reload(o Options) error {
	masker, err := sqltext.NewMasker(o.Masking)
	if err != nil {
		return err
	}
	access, err := newAccess(o.SSO, o.Reviewers)
	if err != nil {
		return err
	}
	c.kept.Store(nil)
	c.reloadable.Store(&reloadable{
		access:    access,
		settings:  o.Reports,
		kept:      o.Kept,
		templates: page.Templates(files, "pages/*.html", o.Reports.Zone),
		maskText:  masker.MaskText,
		masking:   o.Masking,
		rows:      o.Rows,
	})
	return nil
}

// Close ends all requests, and seals the record of readings.
func (c *Console) Close() error {
	c.stop()
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	if c.server.Shutdown(ctx) != nil { // a browser may hold a connection that it has not used yet
		c.server.Close()
	}
	c.checker.wait()
	c.running.Wait()
	return c.readings.close()
}
