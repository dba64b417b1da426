package console

import (
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"sqlgloss/audit"
	"sqlgloss/internal/logtest"
	"sqlgloss/internal/testserver"
)

func TestInChromium(t *testing.T) {
	b := startBrowser(t)
	c, log := startShop(t)
	for range 12 {
		log.Add(logtest.Hostile(time.Now().Add(-time.Hour)))
	}
	b.resize(1280)

	// A shared address asks for the token, and then shows what it names.
	b.open(c.base + "/feed?user=bob")
	b.enter("[name=token]", c.URL())
	b.expect(`location.search == "?user=bob" && document.querySelectorAll(".entry").length == 2 && document.cookie == ""`)
	b.call("/refresh", object{}, nil)
	b.expect(`location.pathname == "/feed" && document.querySelectorAll(".entry").length == 2`)

	// The SQL is a click away, and the graph another.
	b.expect(`!text.includes("DELETE FROM orders")`)
	b.click(".entry:last-child summary")
	b.expect(`text.includes("DELETE FROM orders")`)
	b.click(".entry[open] .links a")
	b.expect(`$(".graph svg").textContent.includes("orders") && $(".graph svg").getBoundingClientRect().height > 0`)

	// The form and the chart lead to plain addresses.
	b.visit(c.base + "/feed")
	b.enter("[name=table]", "customers")
	b.expect(`location.search == "?table=customers" && document.querySelectorAll(".entry").length == 1 && $(".chart")`)
	b.click(".chart a")
	b.expect(`location.search.includes("since=2026-03-09") && document.querySelectorAll(".entry").length == 1`)

	// A chip keeps what was typed.
	b.visit(c.base + "/feed")
	b.act("[name=table]", "/value", object{"text": "orders"})
	b.click(".segments a:nth-child(3)")
	b.expect(`location.search == "?since=7d&table=orders"`)

	reviewOfADay(b, c)
	anotherPort(t, b, c)
	liveFeed(b, c, log)
	hostileText(t, b, c)
	for _, complaint := range b.complaints() {
		if !strings.Contains(complaint.Message, "401 (Unauthorized)") { // as a plain address first gives
			t.Errorf("the browser complains: %v", complaint)
		}
	}

	log = logtest.New(t, "db-1")
	log.Script(shopLog)
	o := options(t, log)
	o.Source = log.Ship(testserver.StartClickHouse(t).URL)
	o.Dir = t.TempDir()
	overTable := start(t, o)
	b.visit(overTable.URL())
	reviewOfADay(b, overTable)
}

func reviewOfADay(b *browser, c *running) {
	b.visit(c.base + "/review?day=2026-03-09")
	b.act(".finding [name=name]", "/value", object{"text": "Ann"})
	b.act(".finding textarea", "/value", object{"text": logtest.Markup})
	b.click(".finding .bad[name=verdict]")
	b.expect(`$(".finding .mark").innerText.includes(arguments[0]) && !window.hacked && !$("img")`, logtest.Markup)
	b.click("#sign-off button")
	b.expect(`$("#sign-off .mark").innerText.includes("Ann (as claimed) signed off")`)

	b.visit(c.base + "/reports")
	const chooseDay = `document.querySelectorAll("[type=date]").forEach(field => field.value = "2026-03-09")`
	b.call("/execute/sync", object{"script": chooseDay, "args": []any{}}, nil)
	b.click(".reports button")
	b.expect(`$("#findings").innerText.includes(arguments[0]) && !window.hacked`, logtest.Markup)
	b.click(".groups a")
	b.expect(`location.pathname == "/record" && text.includes("DELETE FROM orders")`)
}

// anotherPort is a page of another local user, who knows every address that the reader could have copied.
func anotherPort(t *testing.T, b *browser, c *running) {
	var cookies atomic.Int32
	other := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		cookies.Add(int32(len(r.Cookies())))
		_, _ = io.WriteString(w, "another port")
	}))
	defer other.Close()
	for _, path := range []string{"/feed?user=bob", "/reports/daily"} {
		b.visit(c.base + path)
		b.expect(`!document.documentElement.outerHTML.includes(localStorage.session) && localStorage.session`)
		b.open(other.URL + path)
		b.expect(`text == "another port" && localStorage.length == 0 && document.cookie == ""`)
	}
	if cookies.Load() > 0 {
		t.Error("another port was sent the cookie")
	}
}

func liveFeed(b *browser, c *running, log *logtest.Log) {
	b.visit(c.base + "/feed?since=24h")
	b.expect(`$("#live").textContent == "Live"`)
	slow := log.Statement(time.Now(), "carl@10.0.0.1", "UPDATE t SET a = 1 WHERE b = 2")
	slow.Event = audit.EventBegin
	slow.Outcome = ""
	log.Add(slow)
	b.expect(`$(".entry").innerText.includes("not finished")`)
	slow.Event = audit.EventQuery
	slow.Outcome = audit.OutcomeOK
	slow.Begin = slow.Seq
	log.Add(slow)
	b.expect(`$(".entry").innerText.includes("committed") && !text.includes("not finished")`)

	open := log.Statement(time.Now(), "carl@10.0.0.1", "DELETE FROM t WHERE b = 2")
	open.Txn = audit.Self
	log.Add(open)
	b.expect(`$(".entry").innerText.includes("effect unknown")`)
	end := log.Statement(time.Now(), "carl@10.0.0.1", "ROLLBACK")
	end.Txn = open.Txn
	end.TxnEnd = audit.TxnRollback
	log.Add(end)
	b.expect(`$(".entry:nth-child(2)").innerText.includes("rolled back")`)

	// The row that the keyboard is on stays.
	b.act(".downloads a:last-child", "/value", object{"text": "\uE004"})
	b.expect(`$("#live").textContent == "Paused" && document.activeElement == $(".entry summary")`)

	b.click(".entry summary")
	log.Add(logtest.Hostile(time.Now()))
	b.expect(`$("#live").textContent == "Paused, 1 new" && $(".entry").open`)
	b.click("#live")
	b.expect(`$(".entry").innerText.includes(arguments[0]) && !window.hacked && !$("img")`, logtest.Markup)

	var flood []*audit.Record
	for range 3 * pageRows {
		flood = append(flood, log.Statement(time.Now(), "flood@10.0.0.1", "SELECT 1"))
	}
	log.Add(flood...)
	b.expect(`$(".entry").id.endsWith("-" + arguments[0]) && $("#entries").children.length == 100`,
		flood[len(flood)-1].Seq)
	b.click("#older")
	b.expect(`$(".entry").id.endsWith("-" + arguments[0])`, flood[len(flood)-1-pageRows].Seq)
	b.click(".pager a")
	b.expect(`location.search == "?since=24h" && $("#live").textContent == "Live"`)
}

func hostileText(t *testing.T, b *browser, c *running) {
	saved := filepath.Join(t.TempDir(), "daily.html")
	must(t, os.WriteFile(saved, []byte(c.want("/reports/daily?format=html", 200)), 0o600))
	for _, address := range []string{
		c.base + "/feed?risk=drop&db=" + url.QueryEscape(logtest.Markup+"*"),
		c.base + "/feed?event=console", c.base + "/record?risk=drop", c.base + "/shapes", c.base + "/reports/pci",
		c.base + "/review?day=" + time.Now().Add(-time.Hour).UTC().Format(time.DateOnly),
		"file://" + saved,
	} {
		b.visit(address)
		b.expect(`document.querySelectorAll("details").forEach(d => d.open = true) || text.includes(arguments[0])`,
			logtest.Markup)
		b.expect(`!window.hacked && !$("img") && !$("script:not([src^='/static/'])")`)
		b.expect(`!/[\x1b\u202e\u009b]/.test(text)`)
		b.expect(`performance.getEntriesByType("resource").every(r => r.name.startsWith(location.origin + "/"))`)
		for _, width := range []int{360, 1280} {
			b.resize(width)
			if !b.holds(`document.documentElement.scrollWidth <= innerWidth`) {
				t.Errorf("%s is wider than a window of %d", address, width)
			}
		}
	}
}
