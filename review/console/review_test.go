package console

import (
	"bytes"
	"encoding/json"
	"html"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"sqlgloss/audit"
	"sqlgloss/internal/logtest"
	"sqlgloss/internal/testserver"
	"sqlgloss/review"
	"sqlgloss/review/report"
)

const (
	annsToken, bobsToken = "aaaaaaaaaaaaaaaa", "bbbbbbbbbbbbbbbb"
	shopDay              = "/review?day=2026-03-09"
)

var formFields = regexp.MustCompile(`name="subject" value="([^"]*)"><input type="hidden" name="seal" value="([^"]*)"`)

// formAfter gives the first form of a page that follows a text.
func formAfter(t *testing.T, page, text, verdict, note string) url.Values {
	t.Helper()
	_, rest, _ := strings.Cut(page, text)
	fields := formFields.FindStringSubmatch(rest)
	if fields == nil {
		t.Fatalf("no form follows %q in\n%s", text, page)
	}
	return url.Values{"subject": {fields[1]}, "seal": {fields[2]}, "verdict": {verdict}, "note": {note}}
}

func (c *running) posting(form url.Values) *http.Request {
	r := c.request("POST", "/mark")
	r.Body = io.NopCloser(strings.NewReader(form.Encode()))
	r.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	return r
}

func (c *running) post(form url.Values, status int) string {
	c.t.Helper()
	got, body := send(c.t, http.DefaultClient, c.posting(form))
	if got != status {
		c.t.Fatalf("a mark gets status %d, want %d:\n%s", got, status, body)
	}
	return body
}

func withReviewer(t *testing.T) (Options, *logtest.Log) {
	o, shop := withTokenFile(t)
	must(t, os.WriteFile(o.TokenFile, []byte(annsToken+" Ann Abbott\n"+bobsToken+" Bob\n"), 0o600))
	o.Reviewers = []string{"ann abbott"}
	return o, shop
}

func (c *running) pci() (states map[string]string, unreviewed float64) {
	var r struct {
		Review struct {
			Findings float64
			Days     []struct{ Day, State string }
			Groups   []struct {
				State    string
				Sections []string
			}
		}
	}
	must(c.t, json.Unmarshal([]byte(c.want("/reports/pci?period=2026-03-09&format=json", http.StatusOK)), &r))
	states = map[string]string{"day": r.Review.Days[0].State}
	for _, g := range r.Review.Groups {
		states[g.Sections[0]] = g.State
	}
	return states, r.Review.Findings
}

func TestAReviewCanBeFinished(t *testing.T) {
	for _, store := range []string{"files", "own folder", "ClickHouse"} {
		t.Run(store, func(t *testing.T) {
			o, shop := withReviewer(t)
			shop.Script("2026-03-09T15:00 bob@10.0.1.6 | DROP TABLE tmp_1\n2026-03-09T15:01 bob@10.0.1.6 | DROP TABLE tmp_2")
			ship := func() {}
			if store != "files" {
				o.Dir = t.TempDir()
			}
			if store == "ClickHouse" {
				server := testserver.StartClickHouse(t)
				ship = func() { o.Source = shop.Ship(server.URL) }
			}
			ship()
			ann := start(t, o).as(annsToken)
			want := func(drops, day string, unreviewed float64) {
				t.Helper()
				if got, n := ann.pci(); got["schema_changes"] != drops || got["day"] != day || n != unreviewed {
					t.Fatalf("got %v and %v days as findings, want %s, %s and %v", got, n, drops, day, unreviewed)
				}
			}
			want("open", "open", 1)

			page := ann.want(shopDay, http.StatusOK)
			link := regexp.MustCompile(`href="(/finding[^"]*)">2 events`).FindStringSubmatch(page)[1]
			if rows := rowsOf(ann.want(html.UnescapeString(link), http.StatusOK, "tmp_1", "tmp_2")); len(rows) != 2 {
				t.Errorf("the finding has the records %v", rows)
			}
			stale := formAfter(t, page, "DROP TABLE tmp_1", "expected", "nightly job, card 4111111111111111")
			page = ann.post(stale, http.StatusOK)
			ann.post(formAfter(t, page, `id="sign-off"`, "signed_off", "=done"), http.StatusOK)
			want("expected", "signed_off", 0)
			for _, format := range []string{"html", "csv", "json"} {
				text := ann.want("/reports/daily?period=2026-03-09&format="+format, http.StatusOK,
					"Ann Abbott", "nightly job", "=done")
				if strings.Contains(text, "41111111") || strings.Contains(text, ",=done") {
					t.Errorf("%s has a card number or a formula from a note", format)
				}
			}

			// A late record bears a time among the others. A page from before it cannot mark it.
			shop.Script("2026-03-09T15:00:30 bob@10.0.1.6 | DROP TABLE tmp_3")
			ship()
			want("grown", "grown", 1)
			page = ann.post(stale, http.StatusOK)
			want("grown", "grown", 1)
			ann.post(formAfter(t, page, "DROP TABLE tmp_1", "needs_action", ""), http.StatusOK)
			want("needs_action", "grown", 1)

			// The marks outlast the console, and its forms do not.
			must(t, ann.Close())
			ann = start(t, o).as(annsToken)
			want("needs_action", "grown", 1)
			ann.post(stale, http.StatusForbidden)
		})
	}
}

func TestOnlyAReviewersOwnFormMarks(t *testing.T) {
	o, _ := withReviewer(t)
	ann := start(t, o).as(annsToken)
	bob := ann.as(bobsToken)
	if page := bob.want(shopDay, http.StatusOK, "You may read."); strings.Contains(page, `action="/mark"`) {
		t.Error("a reader is offered a form")
	}
	page := ann.want(shopDay, http.StatusOK)
	form := func(key, value string) url.Values {
		form := formAfter(t, page, "DELETE FROM orders", "expected", "")
		form.Set(key, value)
		return form
	}
	bob.post(form("note", ""), http.StatusForbidden)
	ann.as("").post(form("note", ""), http.StatusUnauthorized)
	ann.post(form("seal", ""), http.StatusForbidden)
	ann.post(form("subject", formAfter(t, page, `id="sign-off"`, "", "").Get("subject")), http.StatusForbidden)
	ann.post(form("verdict", "signed_off"), http.StatusBadRequest)
	ann.post(form("note", strings.Repeat("é", maxNote+1)), http.StatusBadRequest)
	fromAnotherPort := ann.posting(form("note", ""))
	fromAnotherPort.Header.Set("Sec-Fetch-Site", "same-site")
	if status, _ := send(t, http.DefaultClient, fromAnotherPort); status != http.StatusForbidden {
		t.Errorf("a form from another port gets status %d", status)
	}
	o.Reviewers = []string{"Bob"}
	must(t, ann.Reload(o))
	ann.post(form("note", ""), http.StatusForbidden)
	bob.post(form("note", ""), http.StatusForbidden)
	if rows := rowsOf(ann.want("/feed?event=review", http.StatusOK)); len(rows) > 0 {
		t.Errorf("marks were recorded: %v", rows)
	}
	ann.want("/feed?event=console&user=bob&outcome=error", http.StatusOK, "Is refused a mark")
	for _, day := range []string{"2026-03", "2h", "2999-01-01"} {
		ann.want("/review?day="+day, http.StatusBadRequest)
	}
}

func TestAnEditedMarkDoesNotCount(t *testing.T) {
	o, _ := withReviewer(t)
	ann := start(t, o).as(annsToken)
	ann.post(formAfter(t, ann.want(shopDay, http.StatusOK), "DELETE FROM orders", "needs_action", ""), http.StatusOK)
	must(t, ann.Close())
	paths, _ := filepath.Glob(filepath.Join(ann.RecordsIn(), "*.jsonl"))
	text, err := os.ReadFile(paths[0])
	must(t, err)
	must(t, os.WriteFile(paths[0], bytes.Replace(text, []byte(`:"needs_action"`), []byte(`:"expected"`), 1), 0o600))
	now := time.Date(2026, 3, 11, 0, 0, 0, 0, time.UTC)
	r, err := report.Make(t.Context(), o.Source, report.Request{
		Kind: report.Whole, Period: report.DayOf(now.AddDate(0, 0, -2)), Settings: o.Reports, Now: now, Reviews: o.Source,
	})
	must(t, err)
	if r.Review.Expected+r.Review.NeedsAction > 0 || r.Review.Groups[0].Sections[0] != "chain" {
		t.Errorf("the tally is %+v, and the gravest finding %+v", r.Review.Tally, r.Review.Groups[0])
	}
}

func TestASlowReviewIsKeptWhileItIsMarked(t *testing.T) {
	o, _ := withReviewer(t)
	ann := start(t, o).as(annsToken)
	now := time.Now()
	day := report.DayOf(time.Date(2026, 3, 9, 0, 0, 0, 0, time.UTC))
	q := report.Request{Kind: report.Whole, Period: day, Settings: o.Reports, Now: now}
	r, err := report.Make(t.Context(), o.Source, q)
	must(t, err)
	form := formAfter(t, ann.want(shopDay, http.StatusOK), "DELETE FROM orders", "expected", "a drill")
	ann.kept.Store(&keptReview{"2026-03-09", r})
	if page := ann.post(form, http.StatusOK); !strings.Contains(page, "as of") || !strings.Contains(page, "a drill") ||
		r.Review.Expected != 0 {
		t.Errorf("after the mark, the page is\n%s", page)
	}
}

func TestSingleSignOn(t *testing.T) {
	const proxy = "127.0.0.2"
	o, _ := withReviewer(t)
	o.SSO = SSO{
		Header: "X-User", GroupsHeader: "X-Groups", From: []string{proxy}, Hosts: []string{"audit.example"},
		Readers: []string{"*@example.org"},
	}
	o.Reviewers = []string{"group:dba"}
	c := start(t, o).as("")
	from := func(address string, r *http.Request, headers ...string) (int, string) {
		for i := 0; i < len(headers); i += 2 {
			r.Header.Add(headers[i], headers[i+1])
		}
		r.Host = r.Header.Get("Host")
		dialer := net.Dialer{LocalAddr: &net.TCPAddr{IP: net.ParseIP(address)}}
		return send(t, &http.Client{Transport: &http.Transport{DialContext: dialer.DialContext, DisableKeepAlives: true}}, r)
	}
	for _, test := range []struct {
		address string
		headers []string
		status  int
	}{
		{proxy, []string{"X-User", "cy@example.org", "Host", "audit.example"}, http.StatusOK},
		{proxy, []string{"X-User", "cy@example.org", "Authorization", "Bearer the-proxys-own"}, http.StatusOK},
		{proxy, []string{"X-User", "cy@example.org", "Host", "rebound.example"}, http.StatusMisdirectedRequest},
		{proxy, []string{"X-User", "cy@example.com"}, http.StatusForbidden},
		{proxy, []string{"X-User", "group:dba"}, http.StatusForbidden},
		{proxy, []string{"X-User", "cy@example.org", "X-User", "di@example.org"}, http.StatusForbidden},
		{proxy, []string{"X-User", ""}, http.StatusForbidden},
		{proxy, nil, http.StatusUnauthorized},
		{"127.0.0.1", []string{"X-User", "cy@example.org", "X-Forwarded-For", proxy}, http.StatusForbidden},
		{"127.0.0.1", []string{"Authorization", "Bearer " + bobsToken}, http.StatusOK},
	} {
		status, body := from(test.address, c.request("GET", shopDay), test.headers...)
		if status != test.status || strings.Contains(body, `action="/mark"`) ||
			strings.Contains(body, "DELETE") != (status == http.StatusOK) {
			t.Errorf("%v from %s gets status %d, and\n%.300s", test.headers, test.address, status, body)
		}
	}
	dba := []string{"X-User", "di", "X-Groups", "staff, DBA"}
	_, page := from(proxy, c.request("GET", shopDay), dba...)
	_, page = from(proxy, c.posting(formAfter(t, page, `id="sign-off"`, "signed_off", "")), dba...)
	if !strings.Contains(page, "<bdi>di</bdi></b> signed off with") {
		t.Errorf("after the sign-off, the page is\n%s", page)
	}
	if first := c.recorded()[0]; first.User != "cy@example.org" || first.Outcome != audit.OutcomeOK {
		t.Errorf("the first reading is recorded as %+v", first)
	}

	elsewhere := &http.Request{RemoteAddr: "192.0.2.1:5", Host: "127.0.0.1"}
	if c.reloadable.Load().access.checkWay(elsewhere) == nil {
		t.Error("another machine than the proxy's is let in")
	}
	for want, sso := range map[string]SSO{
		"needs console.sso.from": {Header: "X-User"},
		"needs its header":       {From: []string{proxy}},
		"want the proxy's":       {Header: "X-User", GroupsHeader: "X-Groups", From: []string{"0.0.0.0/0"}},
		"groups_header":          {Header: "X-User", From: []string{proxy}},
	} {
		o.SSO = sso
		if err := c.Reload(o); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v: %v", sso, err)
		}
	}
}

func TestAReportsDownloadsAgreeWithItsPage(t *testing.T) {
	c, log := startShop(t)
	log.Add(log.Statement(time.Now(), "ann@10.0.1.5", "DROP TABLE shown"))
	page := c.want("/reports/daily", http.StatusOK, `href="/review?day=`, `href="/record?log=`, ">Feed</a>")
	log.Add(log.Statement(time.Now(), "ann@10.0.1.5", "DROP TABLE later"))
	period := regexp.MustCompile(`from 2[^<]* UTC, and before [^<]* UTC`).FindString(page)
	link := regexp.MustCompile(`href="([^"]*format=csv)"`).FindStringSubmatch(page)[1]
	if sheet := c.want(html.UnescapeString(link), http.StatusOK, period, "shown"); strings.Contains(sheet, "later") {
		t.Error("the file has more than the page")
	}
	c.want("/reports/pci?period=2026-Q1&since=2026-01-05", http.StatusBadRequest, "not both", `value="2026-01-05"`)

	names := map[string]bool{}
	for _, path := range []string{
		"/reports/pci?period=2026-03-09", "/reports/pci?period=2026-03",
		"/reports/pci?since=2026-03-09+01:00&until=2026-03-09",
		"/export?until=2026-03-09", "/export?until=2026-03-10",
	} {
		response, err := http.DefaultClient.Do(c.request("GET", path+"&format=csv"))
		must(t, err)
		must(t, response.Body.Close())
		names[response.Header.Get("Content-Disposition")] = true
	}
	if len(names) != 5 || !names["attachment; filename=sqlgloss-pci-2026-03-09.csv"] {
		t.Errorf("the files are named %v", names)
	}
}

func TestAForgedRecordIsMarked(t *testing.T) {
	c, log := startShop(t)
	c.want("/feed", http.StatusOK)
	log.Close()
	paths, _ := filepath.Glob(filepath.Join(log.Dir, "*.jsonl"))
	text, err := os.ReadFile(paths[0])
	must(t, err)
	must(t, os.WriteFile(paths[0], bytes.Replace(text, []byte("FROM orders\""), []byte("FROM forged\""), 1), 0o600))
	for _, path := range []string{"/chain", "/feed?words=forged", "/record?seq=4", "/reports/daily?period=2026-03-09"} {
		page := c.want(path, http.StatusOK, "Chain failed")
		if strings.Contains(page, "every record") || strings.Contains(page, "records run from") ||
			path != "/chain" && !strings.Contains(page, ">not verified<") {
			t.Errorf("%s is\n%s", path, page)
		}
	}
	c.want("/shapes", http.StatusOK, "changed or damaged")
	c.want("/shapes?format=json", http.StatusInternalServerError, "Download it anyway")
	c.want("/export?format=json&seq=4&unverified=true", http.StatusOK, `"unverified":true`)
}

func TestGraphsSpeakSQL(t *testing.T) {
	sql := "SELECT EXISTS (SELECT 1 FROM a LEFT JOIN b ON b.a_id = a.id WHERE b.x IS NULL), COUNT(*) FROM c GROUP BY d"
	var labels []string
	for _, b := range pictureOf(&review.Entry{Record: audit.Record{SQL: sql}}).Boxes {
		labels = append(labels, b.Full)
	}
	got := strings.Join(labels, "|")
	internal := regexp.MustCompile(`probe|owner|linked|kept|child|parent|column|aggregate|table|result`)
	if internal.MatchString(got) || !strings.Contains(got, "|left join") || !strings.Contains(got, "|is null") {
		t.Errorf("the labels are %s", got)
	}
}
