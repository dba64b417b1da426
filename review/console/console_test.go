package console

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"sqlgloss/audit"
	"sqlgloss/internal/logtest"
	"sqlgloss/internal/testserver"
	"sqlgloss/review"
	"sqlgloss/review/report"
)

var must = logtest.Must

const shopLog = `
2026-03-09T12:00 start
2026-03-09T12:01 ann@10.0.1.5 rows=2 | SELECT name FROM customers WHERE age > 30 AND id IN ` +
	`(SELECT buyer FROM orders WHERE total < -5)
2026-03-09T12:02 bob@10.0.1.6 rows=9 txn=90 | DELETE FROM orders
2026-03-09T12:03 bob@10.0.1.6 txn=90 end=rollback | ROLLBACK
2026-03-09T12:04 eve@10.9.9.9 error=1045 | login
2026-03-09T13:00 stop
2026-03-09T14:00 start`

// dataPages is each address that shows some of the log.
var dataPages = []string{
	"/feed", "/feed?writes=true&table=orders", "/record?seq=3", "/export?format=csv", "/export?format=json",
	"/shapes", "/shapes?sort=count&format=csv", "/chain",
	"/reports/daily?period=2026-03-09", "/reports/pci?period=2026-03-09&format=csv",
	"/reports/sox?period=2026-03-09&format=json", "/review?day=2026-03-09",
}

type running struct {
	*Console
	t           *testing.T
	base, token string
}

func options(t *testing.T, log *logtest.Log) Options {
	hours, err := review.ParseHours("08:00-18:00")
	must(t, err)
	return Options{
		Source: log.Source(), Listen: ":0", Dir: log.Dir,
		Reports: report.Settings{WorkingHours: hours, BaselineDays: 7, LargeReadRows: 1000, DenialBurst: 5, Zone: time.UTC},
	}
}

func start(t *testing.T, o Options) *running {
	c, err := Start(o)
	must(t, err)
	t.Cleanup(func() { c.Close() })
	base, token, _ := strings.Cut(c.URL(), "/?token=")
	return &running{c, t, strings.TrimSuffix(base, "/"), token}
}

func startShop(t *testing.T) (*running, *logtest.Log) {
	log := logtest.New(t, "db-1")
	log.Script(shopLog)
	return start(t, options(t, log)), log
}

func (c *running) request(method, path string) *http.Request {
	r, err := http.NewRequestWithContext(c.t.Context(), method, c.base+path, nil)
	must(c.t, err)
	if c.token != "" {
		r.Header.Set("Authorization", "Bearer "+c.token)
	}
	return r
}

func send(t *testing.T, client *http.Client, r *http.Request) (status int, body string) {
	t.Helper()
	response, err := client.Do(r)
	must(t, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	must(t, err)
	return response.StatusCode, string(text)
}

func (c *running) get(path string) (status int, body string) {
	c.t.Helper()
	return send(c.t, http.DefaultClient, c.request("GET", path))
}

// want fails unless the page has that status and all the texts.
func (c *running) want(path string, status int, texts ...string) string {
	c.t.Helper()
	got, body := c.get(path)
	for _, text := range texts {
		if !strings.Contains(body, text) {
			c.t.Errorf("%s lacks %q:\n%.3000s", path, text, body)
		}
	}
	if got != status {
		c.t.Errorf("%s has status %d, want %d", path, got, status)
	}
	return body
}

func (c *running) as(token string) *running { return &running{c.Console, c.t, c.base, token} }

func (c *running) recorded() (all []audit.Record) {
	must(c.t, c.readings.log.Sync())
	for r, err := range audit.Records(c.RecordsIn()) {
		must(c.t, err)
		if r.Event == audit.EventConsole {
			all = append(all, r)
		}
	}
	return all
}

var rowID = regexp.MustCompile(`<details class="entry" id="r-\w+-(\d+)"`)

func rowsOf(page string) (seqs []string) {
	for _, m := range rowID.FindAllStringSubmatch(page, -1) {
		seqs = append(seqs, m[1])
	}
	return seqs
}

func TestNothingShowsWithoutTheToken(t *testing.T) {
	c, _ := startShop(t)
	for _, token := range []string{"", "wrong", c.token[1:]} {
		for _, path := range append([]string{"/", "/live", "/reports", "/nothing", "/static/../feed", "/s/KEY/feed"},
			dataPages...) {
			body := c.as(token).want(path, http.StatusUnauthorized)
			if strings.Contains(body, "DELETE") || strings.Contains(body, c.source.String()) {
				t.Errorf("%s shows some of the log", path)
			}
		}
	}
	must(t, c.Close())
	wrong := 0
	for _, r := range c.recorded() {
		n := 1
		_, _ = fmt.Sscanf(r.Explanation, "The console was given %d", &n) // the others stand for one
		wrong += n
		if r.Outcome != audit.OutcomeError || strings.Contains(fmt.Sprint(r), c.token[1:]) {
			t.Errorf("a refusal is recorded as %+v", r)
		}
	}
	if all := 2 * (6 + len(dataPages)); wrong != all || len(c.recorded()) >= all {
		t.Errorf("%d wrong tokens are counted as %d, in %d records", all, wrong, len(c.recorded()))
	}
}

func TestOnlyLoopbackAndOnlyReading(t *testing.T) {
	c, log := startShop(t)
	for _, address := range []string{"0.0.0.0:0", "[::]:0", "192.0.2.1:0", "example.com:0", "3380"} {
		o := options(t, log)
		o.Listen = address
		if _, err := Start(o); err == nil || !strings.Contains(err.Error(), "loopback") {
			t.Errorf("%s: %v", address, err)
		}
	}
	r := c.request("GET", "/feed")
	r.Host = "rebound.example:80"
	if status, _ := send(t, http.DefaultClient, r); status != http.StatusMisdirectedRequest {
		t.Errorf("another name gets status %d", status)
	}
	for _, method := range []string{"POST", "PUT", "DELETE"} {
		if status, _ := send(t, http.DefaultClient, c.request(method, "/feed")); status != http.StatusMethodNotAllowed {
			t.Errorf("%s gets status %d", method, status)
		}
	}
}

func TestEachReadingIsRecordedFirst(t *testing.T) {
	c, log := startShop(t)
	for i, path := range dataPages {
		c.want(path, http.StatusOK)
		r := c.recorded()
		if len(r) != i+1 || !strings.Contains(string(r[i].Detail), strings.Split(path, "?")[0]) ||
			r[i].Host() != "127.0.0.1" {
			t.Fatalf("after %s the records are %+v", path, r)
		}
	}
	for _, refused := range []string{"/reports/pci?format=pdf", "/reports/pci?since=never", "/export?format=xml"} {
		c.want(refused, http.StatusBadRequest)
	}
	c.want("/feed?page=0", http.StatusBadRequest)
	c.want("/shapes?sort=size", http.StatusBadRequest)
	if len(c.recorded()) != len(dataPages) {
		t.Error("a refused request is recorded as a reading")
	}
	c.want("/feed?words=4111111111111111", http.StatusOK)
	if last := c.recorded()[len(dataPages)]; strings.Contains(last.Explanation+string(last.Detail), "41111111") {
		t.Errorf("a card number is in %+v", last)
	}
	c.want("/reports/pci", http.StatusOK, "Reads the log in the console, with table = orders, writes = true.")
	c.want("/feed?event=console", http.StatusOK, "Verifies the log in the console.")
	if body := c.want("/feed", http.StatusOK); strings.Contains(body, "in the console.") {
		t.Error("readings clutter the feed")
	}

	must(t, c.readings.log.Close())
	if body := c.want("/feed", http.StatusServiceUnavailable, "cannot be recorded"); len(rowsOf(body)) > 0 {
		t.Error("the log shows although the reading is not recorded")
	}
	proofs, err := log.Source().Verify(t.Context(), review.VerifyOptions{})
	must(t, err)
	if p := proofs[1]; p.Folder != "console" || !p.Intact() || p.Unsealed.From != 0 {
		t.Errorf("the console's chain is %+v", p)
	}
}

func TestPages(t *testing.T) {
	c, _ := startShop(t)
	c.want("/", http.StatusOK, "DELETE FROM orders", "rolled back", "no filter on a write", "Fails to log in.",
		"7 records", "1 write", "1 failure")
	c.want("/record?seq=3", http.StatusOK, ">&gt; 30</text>", ">&lt; -5</text>", `class="dashed"`)
	c.want("/record?seq=5", http.StatusOK, "There is none.")
	c.want("/shapes", http.StatusOK, "3 shapes", "33.3%")
	c.want("/chain", http.StatusOK, "The chain is intact.", "the proxy was stopped", "1 hour")
	c.want("/reports", http.StatusOK, "HIPAA evidence", "Chain intact")
	c.want("/feed?user=ann", http.StatusOK, "From 2026-03-09 12:01 UTC: 1 record,")
	c.want("/feed?user=nobody", http.StatusOK, `data-rows="100"></div>`)
	for query, want := range map[string]string{
		"user=bob": "5 4", "user=bob&user=ann": "5 4 3", "writes=true&effect=rolled_back": "4", "client=10.9.0.0/16": "6",
		"since=2026-03-09+12:02&until=2026-03-09+12:04&user=&words=": "5 4", "words=CUSTOMERS+age": "3",
		"words=bob@10.0.1.6": "5 4", "words=%234&since=1h": "4", "words=2026-03-09+12:02:00+UTC": "4",
		"words=Fails+to+log+in": "6", "since=2026-03-09+12:04:00+UTC&user=eve@10.9.9.9": "6",
	} {
		if got := strings.Join(rowsOf(c.want("/feed?"+query, http.StatusOK)), " "); got != want {
			t.Errorf("%s gives the records %s, want %s", query, got, want)
		}
	}
	for path, want := range map[string]string{
		"/feed?usr=bob": "no filter", "/feed?since=soon": "want a date", "/feed?page=11": "from 1 to 10",
		"/feed?a=%zz":       "cannot be read",
		"/shapes?sort=size": "want time", "/export": "want csv", "/reports/pci?user=bob": "no filter",
		"/reports/pci?period=2h":  "want a day",
		"/reports/pci?format=pdf": "want html", "/feed?words=" + strings.Repeat("x", 5000): "longer than",
	} {
		c.want(path, http.StatusBadRequest, want)
	}
	c.want("/record?seq=999", http.StatusNotFound, "No record matches")
	c.want("/reports/gdpr", http.StatusNotFound)
}

func TestDamageShows(t *testing.T) {
	c, log := startShop(t)
	c.want("/chain", http.StatusOK, "Chain intact")
	log.Close() // a running writer would put the file right
	paths, _ := filepath.Glob(filepath.Join(log.Dir, "*.jsonl"))
	text, err := os.ReadFile(paths[0])
	must(t, err)
	must(t, os.WriteFile(paths[0], []byte(strings.Replace(string(text), `{"v":1,"seq":4`, "junk", 1)), 0o600))
	c.want("/chain", http.StatusOK, "changed or damaged", ".jsonl:4")
	c.want("/feed", http.StatusOK, "Chain failed", "had to be skipped")
	c.want("/export?format=csv", http.StatusInternalServerError, "would be incomplete")
	c.want("/shapes?format=csv", http.StatusInternalServerError, "would be incomplete")
}

func TestNoLogIsNotAnIntactOne(t *testing.T) {
	o := options(t, logtest.New(t, "db-1"))
	var err error
	o.Source, err = review.OpenFolder(t.TempDir())
	must(t, err)
	c := start(t, o)
	c.want("/chain", http.StatusInternalServerError, "there is no audit log here")
	c.want("/", http.StatusOK, "Chain not checked")
}

// All records have the same second, as in an imported log, and more come while the pages are turned.
func TestPagesLoseNoRecord(t *testing.T) {
	log := logtest.New(t, "db-1")
	log.Script(strings.Repeat("2026-03-09T12:00 ann@10.0.1.5 | SELECT 1\n", 250))
	c := start(t, options(t, log))
	var seen []string
	for path := "/feed"; path != ""; {
		body := c.want(path, http.StatusOK)
		seen = append(seen, rowsOf(body)...)
		path = ""
		if m := regexp.MustCompile(`id="older" href="([^"]*)">`).FindStringSubmatch(body); m != nil {
			path = strings.ReplaceAll(m[1], "&amp;", "&")
		}
		log.Script("2026-03-09T12:01 ann@10.0.1.5 | SELECT 2")
	}
	slices.Sort(seen)
	if len(seen) != 250 || len(slices.Compact(seen)) != 250 {
		t.Errorf("the pages have %d rows", len(seen))
	}
}

func TestCloseEndsALiveFeed(t *testing.T) {
	c, log := startShop(t)
	response, err := http.DefaultClient.Do(c.request("GET", "/live?user=carl"))
	must(t, err)
	defer response.Body.Close()
	log.Add(log.Statement(time.Now(), "ann@10.0.0.1", "SELECT 'other'"),
		log.Statement(time.Now(), "carl@10.0.0.1", "SELECT 'mine'"))
	lines := bufio.NewScanner(response.Body)
	for lines.Scan() && !strings.Contains(lines.Text(), "SELECT") {
	}
	if got := lines.Text(); !strings.Contains(got, "mine") || strings.Contains(got, "other") {
		t.Errorf("the stream has %s", got)
	}
	must(t, c.Close())
	_, _ = io.Copy(io.Discard, response.Body) // it must end
}

func TestGraphBoxesDoNotOverlap(t *testing.T) {
	for _, sql := range []string{
		"SELECT c.name, SUM(o.total) s FROM customers c JOIN orders o ON o.customer_id = c.id " +
			"WHERE o.a > 1 OR o.b > 1 GROUP BY c.id ORDER BY s DESC LIMIT 5",
		"WITH RECURSIVE n AS (SELECT 1 AS i UNION ALL SELECT i + 1 FROM n WHERE i < 9) " +
			"SELECT * FROM n JOIN n AS m USING (i)",
		"INSERT INTO 注文 (a, b) SELECT a, '" + strings.Repeat("長", 90) + "' FROM t ON DUPLICATE KEY UPDATE a = a + ?",
	} {
		p := pictureOf(&review.Entry{Record: audit.Record{SQL: sql}})
		if p == nil || len(p.Arrows) < len(p.Boxes)-1 {
			t.Fatalf("%s gives %+v", sql, p)
		}
		for i, a := range p.Boxes {
			for _, b := range p.Boxes[:i] {
				if a.X < b.X+b.Width && b.X < a.X+a.Width && a.Top() < b.Top()+boxHeight && b.Top() < a.Top()+boxHeight {
					t.Errorf("%q overlaps %q", a.Text, b.Text)
				}
			}
			if a.X+a.Width > p.Width || a.Top()+boxHeight > p.Height {
				t.Errorf("%q is out of the picture", a.Text)
			}
		}
	}
}

func TestClickHouseGivesTheSamePages(t *testing.T) {
	server := testserver.StartClickHouse(t)
	log := logtest.New(t, "db-1")
	log.Script(shopLog + "\n2026-03-09T15:00 ann@127.0.0.1 event=console | SELECT 'a reading'\n2026-03-09T16:00 stop")
	log.Close()
	keys, err := audit.ReadPublicKeys(filepath.Join(log.Dir, audit.PublicKeyFile))
	must(t, err)
	var consoles []*running
	for _, source := range []*review.Source{log.Source(), log.Ship(server.URL)} {
		o := options(t, log)
		o.Source = source
		o.Dir = t.TempDir()
		o.Kept.Keys = keys
		consoles = append(consoles, start(t, o))
		consoles[len(consoles)-1].want("/chain", http.StatusOK)
	}
	// What depends on the time of the request.
	now := regexp.MustCompile(`<a id="badge".*|data-live="[^"]*"|checked at .*|` +
		`Made: .*|<dt>Made.*|"generated".*|data-label="to">.*|name="seal" value="\w*"`)
	for _, path := range dataPages {
		var pages [2]string
		for i, c := range consoles {
			pages[i] = now.ReplaceAllString(strings.ReplaceAll(c.want(path, http.StatusOK), c.source.String(), ""), "")
		}
		if pages[0] != pages[1] {
			t.Errorf("%s on files:\n%s\nand on ClickHouse:\n%s", path, pages[0], pages[1])
		}
	}
}
