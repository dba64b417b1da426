package console

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"mime"
	"net/http"
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"sqlgloss/review"
	"sqlgloss/review/present"
)

// visit is one request. Its exported parts are for the templates.
type visit struct {
	*reloadable
	console *Console
	source  *review.Source
	w       *guardedWriter
	r       *http.Request
	status  int
	now     time.Time

	query   url.Values // one value for each key, and none empty
	filter  review.Filter
	skipped atomic.Uint64 // damaged lines
	tidied  bool          // query is not quite what was asked, and the address should show that
	checked *check        // see Badge

	Tab   string
	Data  any
	Asked *asked
}

// problem is an error with its HTTP status.
type problem struct {
	status int
	text   string
}

func (p problem) Error() string { return p.text }

var errIncomplete = problem{
	http.StatusInternalServerError,
	"The log was changed or damaged, so the file would be incomplete or untrue. To have it anyway, add unverified=true.",
}

func badRequest(format string, args ...any) error {
	return problem{http.StatusBadRequest, fmt.Sprintf(format, args...)}
}

func (c *Console) newVisit(w http.ResponseWriter, r *http.Request, tab string) *visit {
	v := &visit{
		reloadable: c.reloadable.Load(), console: c, source: new(*c.source), r: r,
		status: http.StatusOK, query: url.Values{}, Tab: tab,
	}
	v.w = &guardedWriter{ResponseWriter: w, allowed: v.stillAllowed}
	v.now = time.Now().In(v.settings.Zone)
	v.source.Damaged = func(error) { v.skipped.Add(1) }
	return v
}

// stillAllowed is also true for the sign-in page, which has no reader.
func (v *visit) stillAllowed() bool {
	who := readerOf(v.r)
	if who.signedOn {
		_, err := v.console.reloadable.Load().access.signedOn(v.r)
		return err == nil
	}
	if who.token == "" {
		return true
	}
	_, ok := v.console.tokens.holder(who.token)
	return ok
}

// redirect leads to another page in the same session.
func (v *visit) redirect(address string) {
	http.Redirect(v.w, v.r, readerOf(v.r).base+address, http.StatusSeeOther)
}

// maxOption bounds a value of the query that is no filter.
const maxOption = 100

// readQuery fills query and filter. A key that it does not know
// is an error, since a typing error must not widen a search.
func (v *visit) readQuery(route route) error {
	given, err := url.ParseQuery(v.r.URL.RawQuery)
	if err != nil {
		return badRequest("The address cannot be read: %v.", err)
	}
	for key, values := range given {
		between := ","
		if key == "words" {
			between = " "
		}
		if value := strings.TrimSpace(strings.Join(values, between)); value != "" {
			v.query.Set(key, value)
		}
	}
	if route.filters {
		v.readPasted()
	}
	for _, key := range slices.Sorted(maps.Keys(v.query)) {
		value := v.query.Get(key)
		now := v.now
		if key == "since" {
			now = now.Truncate(time.Minute) // the chart counts whole minutes
		}
		switch {
		case slices.Contains(route.options, key):
			if len(value) > maxOption && key != questionKey {
				return badRequest("%s is too long.", key)
			}
		case !route.filters || fieldLabels[key] == "":
			return badRequest("This page has no filter %.80q.", key)
		default:
			if err := v.filter.Set(key, value, now); err != nil {
				return badRequest("%v.", err)
			}
		}
	}
	// Else each click would add a line to the feed.
	v.filter.NoConsole = len(v.filter.Events)+len(v.filter.Logs) == 0
	return nil
}

var (
	pastedNumber = regexp.MustCompile(`^#\d+$`)
	pastedTime   = regexp.MustCompile(`^\d{4}-\d\d-\d\d \d\d:\d\d:\d\d( \S+)?$`)
)

// readPasted turns words that are all one record's number, account or time, as the pages show them, into that filter.
// In quotes they stay words.
func (v *visit) readPasted() {
	words := v.Get("words")
	at, _, notTime := review.ParseTime(words, v.now)
	_, notAddress := netip.ParseAddr(words[strings.LastIndexByte(words, '@')+1:])
	switch {
	case pastedNumber.MatchString(words):
		v.query.Set("seq", words[1:])
		v.query.Del("since")
		v.query.Del("until")
	case pastedTime.MatchString(words) && notTime == nil:
		v.query.Set("since", at.Format(time.RFC3339))
		v.query.Set("until", at.Add(time.Second).Format(time.RFC3339))
	case strings.Index(words, "@") > 0 && notAddress == nil && !strings.ContainsAny(words, `" `):
		v.query.Set("user", words)
	default:
		return
	}
	v.query.Del("words")
	v.tidied = true
}

// Get gives a value of the query.
func (v *visit) Get(key string) string { return v.query.Get(key) }

// Link gives path with this visit's query, changed by pairs of key and value. An empty value removes its key.
func (v *visit) Link(path string, pairs ...string) string {
	query := maps.Clone(v.query)
	for pair := range slices.Chunk(pairs, 2) {
		query.Del(pair[0])
		if pair[1] != "" {
			query.Set(pair[0], pair[1])
		}
	}
	return (&url.URL{Path: path, RawQuery: query.Encode()}).String()
}

var keysOfAPage = []string{"page", "", "top", "", "format", "", "unverified", "", questionKey, ""}

// Search is Link with only the filters.
func (v *visit) Search(path string, pairs ...string) string {
	if !slices.Contains([]string{"feed", "shapes", "groups"}, v.Tab) || v.r.URL.Path == "/record" {
		return path + "?since=24h"
	}
	return v.Link(path, slices.Concat(keysOfAPage, withoutView(), pairs)...)
}

// Source says where the logs are.
func (v *visit) Source() string { return v.source.String() }

// Zone names the zone in which times show.
func (v *visit) Zone() string { return v.now.Format("MST") }

// Skipped is the number of damaged lines that were met so far.
func (v *visit) Skipped() uint64 { return v.skipped.Load() }

func (v *visit) render(name string, data any) []byte {
	v.Data = data
	var text bytes.Buffer
	if err := v.templates.ExecuteTemplate(&text, name, v); err != nil {
		panic(err) // the server logs it, and drops the connection
	}
	return text.Bytes()
}

// show sends a page, or its next part.
func (v *visit) show(name string, data any) {
	text := v.render(name, data)
	if !v.w.started {
		v.w.Header().Set("Content-Type", "text/html; charset=utf-8")
		v.w.WriteHeader(v.status)
	}
	_, _ = v.w.Write(text) // the reader may have left
}

func (v *visit) fail(err error) {
	if v.w.started || v.r.Context().Err() != nil {
		panic(http.ErrAbortHandler) // so that a download that was cut short does not pass for a whole one
	}
	p, ok := errors.AsType[problem](err)
	if !ok {
		p = problem{http.StatusInternalServerError, "The log cannot be read: " + err.Error()}
	}
	v.status = p.status
	v.w.Header().Del("Content-Disposition")
	v.w.Header().Set("Content-Security-Policy", policy)
	if v.Tab == "reports" {
		v.reports(p.text)
		return
	}
	anyway := ""
	if p == errIncomplete {
		anyway = v.Link(v.r.URL.Path, "unverified", "true")
	}
	v.show("problem", map[string]string{"Text": p.text, "Anyway": anyway})
}

// download makes the reply a file to save.
func (v *visit) download(name, extension string) {
	types := map[string]string{
		"html": "text/html", "csv": "text/csv", "json": "application/json", "jsonl": "application/jsonl",
	}
	v.w.Header().Set("Content-Type", types[extension]+"; charset=utf-8")
	file := map[string]string{"filename": "sqlgloss-" + name + "." + extension}
	v.w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", file))
}

// checkFormat refuses any other format.
func (v *visit) checkFormat(allowed ...string) error {
	if format := v.Get("format"); !slices.Contains(allowed, format) {
		names := slices.DeleteFunc(allowed, func(name string) bool { return name == "" })
		last := len(names) - 1
		return badRequest("format is %q: want %s or %s.", format, strings.Join(names[:last], ", "), names[last])
	}
	return nil
}

// checkDownload also refuses a file of rows from a log that failed, since such a file has no place to say so.
func (v *visit) checkDownload(formats ...string) error {
	if err := v.checkFormat(formats...); err != nil || v.Get("format") == "" {
		return err
	}
	if v.Badge() == nil {
		if _, err := v.awaitCheck(); err != nil {
			return err
		}
	}
	if v.isIncomplete() {
		return errIncomplete
	}
	return nil
}

func (v *visit) isIncomplete() bool { return v.Damaged() && v.Get("unverified") != "true" }

// downloadRows is download for what search and summary print.
func (v *visit) downloadRows(name string) present.Format {
	name += v.periodName(v.filter.Since, v.end())
	if v.Damaged() {
		name += "-unverified"
	}
	if v.Get("format") == "csv" {
		v.download(name, "csv")
		return present.CSV
	}
	v.download(name, "jsonl")
	return present.JSON
}
