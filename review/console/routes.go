package console

import (
	"embed"
	"errors"
	"io"
	"net/http"
	"strings"
	"time"

	"sqlgloss/review/page"
	"sqlgloss/review/report"
)

//go:embed pages static
var files embed.FS

const policy = "default-src 'none'; style-src 'self'; script-src 'self'; connect-src 'self'; img-src 'self'; " +
	"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

// route is an address that shows some of the log.
type route struct {
	action  string   // what the record of a reading says
	tab     string   // where it stands in the page's menu
	filters bool     // it takes the filters of search
	options []string // and these
	live    bool     // it lasts as long as the page is open
	// check, if set, refuses a request before it is recorded as a reading.
	check func(*visit) error
	// serve may return a problem only before it has written.
	serve func(*visit) error
}

func (c *Console) routes() http.Handler {
	pages := http.NewServeMux()
	add := func(path string, r route) { pages.HandleFunc("GET "+path, c.reading(r)) }
	add("/feed", route{
		action: "Reads the log", tab: "feed", filters: true, options: []string{"page", "top"},
		check: (*visit).checkPage, serve: (*visit).feed,
	})
	add("/live", route{
		action: "Follows the log", tab: "feed", filters: true, options: []string{"from"}, live: true, serve: (*visit).live,
	})
	add("/record", route{action: "Reads a record", tab: "feed", filters: true, serve: (*visit).record})
	add("/export", route{
		action: "Downloads records", tab: "feed", filters: true, options: []string{"format", "unverified"},
		check: func(v *visit) error { return v.checkDownload("csv", "json") }, serve: (*visit).export,
	})
	add("/shapes", route{
		action: "Reads the summary by shape", tab: "shapes", filters: true,
		options: []string{"sort", "format", "unverified"}, check: (*visit).checkShapes, serve: (*visit).shapes,
	})
	add("/review", route{
		action: "Reads a day's findings", tab: "review", options: []string{"day", "kept"},
		check: (*visit).checkDay, serve: (*visit).review,
	})
	add("/finding", route{
		action: "Reads a finding's events", tab: "review", options: []string{"day", "id", "page"},
		check: (*visit).checkDay, serve: (*visit).finding,
	})
	pages.HandleFunc("POST /mark", func(w http.ResponseWriter, r *http.Request) {
		v := c.newVisit(w, r, "review")
		if err := v.mark(); err != nil {
			v.fail(err)
		}
	})
	// A mark whose session had ended leads here, after the sign-in.
	pages.HandleFunc("GET /mark", func(w http.ResponseWriter, r *http.Request) {
		c.newVisit(w, r, "review").fail(badRequest("Nothing was recorded. Open the review, and mark it again."))
	})
	add("/groups", groupsRoute)
	add("/ask", askRoute)
	add("/chain", route{action: "Verifies the log", tab: "chain", serve: (*visit).chain})
	for _, kind := range report.Kinds {
		add("/reports/"+kind.Name, route{
			action: "Makes the " + kind.Name + " report", tab: "reports",
			options: []string{"period", "since", "until", "format"},
			check:   func(v *visit) error { return v.checkReport(kind) },
			serve:   func(v *visit) error { return v.report(kind) },
		})
	}
	pages.HandleFunc("GET /reports", func(w http.ResponseWriter, r *http.Request) {
		c.newVisit(w, r, "reports").reports("")
	})
	pages.HandleFunc("GET /{$}", func(w http.ResponseWriter, r *http.Request) { c.newVisit(w, r, "feed").home() })
	pages.HandleFunc("GET /", func(w http.ResponseWriter, r *http.Request) {
		c.newVisit(w, r, "").fail(problem{http.StatusNotFound, "There is no such page."})
	})

	all := http.NewServeMux()
	all.Handle("/", c.guard(pages))
	for _, name := range []string{"console.css", "menu.css", "feed.js", "forms.js", "session.js", "icon.svg"} {
		all.HandleFunc("GET /static/"+name, func(w http.ResponseWriter, r *http.Request) {
			http.ServeFileFS(w, r, files, "static/"+name)
		})
	}
	all.HandleFunc("GET /static/page.css", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/css; charset=utf-8")
		_, _ = io.WriteString(w, page.Style)
	})
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		h := w.Header()
		h.Set("Content-Security-Policy", policy)
		h.Set("X-Content-Type-Options", "nosniff")
		h.Set("Referrer-Policy", "no-referrer")
		h.Set("Cross-Origin-Resource-Policy", "same-origin")
		h.Set("Cache-Control", "no-store")
		if p, refused := errors.AsType[problem](c.reloadable.Load().access.checkWay(r)); refused {
			http.Error(w, p.text, p.status)
			return
		}
		all.ServeHTTP(w, r)
	})
}

// reading checks a request's query, records the reading, and only then serves it.
func (c *Console) reading(route route) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		v := c.newVisit(w, r, route.tab)
		err := v.readQuery(route)
		if err == nil && route.check != nil {
			err = route.check(v)
		}
		if err != nil {
			v.fail(err)
			return
		}
		// A form sends its empty fields too, which would clutter an address that is shared.
		if v.tidied || strings.Contains(r.URL.RawQuery+"&", "=&") {
			v.redirect(v.Link(r.URL.Path))
			return
		}
		places := c.scans
		if route.live {
			places = c.streams
			if len(places) == cap(places) {
				v.fail(problem{http.StatusServiceUnavailable, "Too many live feeds are open."})
				return
			}
		}
		select {
		case places <- struct{}{}:
			defer func() { <-places }()
		case <-r.Context().Done():
			return
		}
		if err := c.readings.record(r, route.action, v.query, v.maskText); err != nil {
			text := "This reading cannot be recorded, so it is refused: " + err.Error()
			v.fail(problem{http.StatusServiceUnavailable, text})
			return
		}
		if last := v.Badge(); last != nil {
			v.source = v.source.Doubting(last.Proofs)
		}
		if err := route.serve(v); err != nil {
			v.fail(err)
		}
	}
}

// guardedWriter sends each piece at once. It gives up on a reader that has stopped reading, which
// would else hold its place for good, and on one whose token was revoked amid a feed or a download.
type guardedWriter struct {
	http.ResponseWriter
	allowed func() bool
	started bool
}

var errRevoked = errors.New("the token was revoked")

func (w *guardedWriter) Write(data []byte) (int, error) {
	w.started = true
	if !w.allowed() {
		return 0, errRevoked
	}
	control := http.NewResponseController(w.ResponseWriter)
	_ = control.SetWriteDeadline(time.Now().Add(time.Minute)) // our own server supports it
	n, err := w.ResponseWriter.Write(data)
	if err == nil {
		err = control.Flush()
	}
	_ = control.SetWriteDeadline(time.Time{})
	return n, err
}
