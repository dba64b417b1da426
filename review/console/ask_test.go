package console

import (
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"sqlgloss/internal/logtest"
)

func asking(question string) string { return "/ask?question=" + url.QueryEscape(question) }

func TestAskFillsTheForm(t *testing.T) {
	c, _ := startShop(t)
	body := c.want(asking("who deleted from orders?"), http.StatusOK,
		`name="table" value="orders"`, `name="kind" value="delete"`, `name="group-by" value="user"`, `action="/groups"`,
		`<a href="/feed?kind=delete&amp;table=orders&amp;user=bob&amp;writes=true">`)
	if strings.Contains(body, "<bdi>ann</bdi>") {
		t.Error("ann deleted nothing")
	}
	body = c.want(asking("show failed logins"), http.StatusOK, `name="outcome" value="error"`, `action="/feed"`)
	if got := rowsOf(body); !slices.Equal(got, []string{"6"}) {
		t.Errorf("the failed logins are %v", got)
	}
	c.want(asking("who leaked orders?"), http.StatusUnprocessableEntity, "&#34;leaked&#34;", `value="who leaked orders?"`)
	c.want(asking(strings.Repeat("errors ", 200)), http.StatusBadRequest, "at most 1000 bytes")
	c.as("").want(asking("show failed logins"), http.StatusUnauthorized)

	recorded := c.recorded()
	for i, want := range []string{
		"Asks about the log in the console, with question = who deleted from orders?.",
		"Sums up the log in the console, with group-by = user, kind = delete, table = orders, writes = true.",
	} {
		if recorded[i].Explanation != want {
			t.Errorf("reading %d is recorded as %q", i, recorded[i].Explanation)
		}
	}
}

func TestGroups(t *testing.T) {
	c, _ := startShop(t)
	c.want("/groups", http.StatusOK, "3 groups.", `name="group-by" value="user"`)
	c.want("/groups?group-by=day&user=bob&format=csv", http.StatusOK, "\n2026-03-09,2,0,9,")
	c.want("/groups?count=true&writes=true", http.StatusOK, "1 record in all")
	if got := rowsOf(c.want("/groups?sort=rows&top=2", http.StatusOK)); !slices.Equal(got, []string{"4", "3"}) {
		t.Errorf("the largest statements are %v", got)
	}
	for _, query := range []string{"group-by=colour", "last=1&count=true", "last=1&format=csv", "format=xml"} {
		c.want("/groups?"+query, http.StatusBadRequest)
	}
}

func TestAskInChromium(t *testing.T) {
	b := startBrowser(t)
	c, log := startShop(t)
	log.Add(logtest.Hostile(time.Now().Add(-time.Hour)))
	b.resize(1280)
	b.open(c.base + "/feed")
	b.enter("[name=token]", c.token)
	b.expect(`$(".ask")`)
	b.enter("[name=question]", "who deleted from orders?")
	b.expect(`$(".groups a")?.textContent == "bob" && $("[name=table]").value == "orders"`)

	// The answer is edited as any search is.
	b.act("[name=group-by]", "/clear", object{})
	b.enter("[name=group-by]", "client")
	b.expect(`location.pathname == "/groups" && $(".groups a")?.textContent == "10.0.1.6"`)
	b.click(".groups a")
	b.expect(`location.pathname == "/feed" && document.querySelectorAll(".entry").length == 1`)

	for _, path := range []string{"/groups?group-by=user,table", asking(`show queries containing '` + logtest.Markup)} {
		b.visit(c.base + path)
		b.expect(`!window.hacked && !$("img") && !/[\x1b\u202e\u009b]/.test(text)`)
		b.resize(360)
		b.expect(`document.documentElement.scrollWidth <= innerWidth`)
	}
}
