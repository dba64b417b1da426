package main

import (
	"bufio"
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/cookiejar"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"sqlgloss-demo": main})
}

func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{Dir: "testdata"})
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// running is a demo, with its user's keyboard, screen and browser.
type running struct {
	keys    io.Writer
	screen  *bufio.Scanner
	browser *http.Client
}

func startDemo(t *testing.T) running {
	// The demo outlives the test, to exit in its cleanup. The deadline ends a wait for a line that never comes.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(t.Context()), 5*time.Minute)
	t.Cleanup(cancel)
	demo := exec.CommandContext(ctx, "sqlgloss-demo", "-listen", "127.0.0.1:0")
	demo.Stderr = os.Stderr
	keys, err := demo.StdinPipe()
	must(t, err)
	screen, err := demo.StdoutPipe()
	must(t, err)
	must(t, demo.Start())
	t.Cleanup(func() {
		_, err := io.WriteString(keys, "exit\n")
		must(t, errors.Join(err, demo.Wait()))
	})
	jar, err := cookiejar.New(nil)
	must(t, err)
	return running{keys, bufio.NewScanner(screen), &http.Client{Jar: jar}}
}

// readTo reads the screen up to a match, and returns that.
func (r running) readTo(t *testing.T, pattern string) string {
	t.Helper()
	wanted := regexp.MustCompile(pattern)
	for r.screen.Scan() {
		t.Log(r.screen.Text())
		if found := wanted.FindString(r.screen.Text()); found != "" {
			return found
		}
	}
	t.Fatalf("the screen lacks %s", pattern)
	return ""
}

func (r running) page(t *testing.T, address string) string {
	t.Helper()
	response, err := r.browser.Get(address)
	must(t, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	must(t, err)
	if response.StatusCode != http.StatusOK {
		t.Fatalf("%s: %s", address, response.Status)
	}
	return string(text)
}

// awaitPage asks again and again, since the latest statements may not be on disk yet.
func (r running) awaitPage(t *testing.T, address, want string) {
	t.Helper()
	deadline := time.Now().Add(time.Minute)
	for !strings.Contains(r.page(t, address), want) {
		if time.Now().After(deadline) {
			t.Fatalf("%s lacks %q", address, want)
		}
		time.Sleep(200 * time.Millisecond)
	}
}

func TestTourLeadsIntoTheConsole(t *testing.T) {
	demo := startDemo(t)
	alertLink := demo.readTo(t, `http://\S+/record\S+`)
	reviewLink := demo.readTo(t, `http://\S+/review\S+`)
	console, token, _ := strings.Cut(demo.readTo(t, `http://\S+/\?token=\w+`), "/?")

	demo.awaitPage(t, alertLink+"&"+token, "no-mass-change")
	review := demo.page(t, reviewLink)
	for _, want := range []string{"GRANT ALL ON shop.* TO contractor", `action="/mark"`} {
		if !strings.Contains(review, want) {
			t.Errorf("the review lacks %q", want)
		}
	}

	for path, want := range map[string]string{
		"/feed?effect=rolled_back&user=dba&":                     "DELETE FROM web.baskets",
		"/feed?table=wishes&writes=true&person=elif&outcome=ok&": "By a cascade, it can delete from wishes.",
		"/shapes?until=2d&":                                      "SELECT name, price, stock FROM products",
		"/reports/daily?format=csv&":                             "\nevent,denials,",
		"/feed?table=orders&effect=committed&until=2d&":          "INSERT INTO orders",
		"/export?event=console&format=json&":                     `"user":"you"`,
	} {
		demo.awaitPage(t, console+path+token, want)
	}
	if unknown := demo.page(t, console+"/export?effect=unknown&until=yesterday&format=json&"+token); unknown != "" {
		t.Errorf("the week has writes of unknown effect: %.500s", unknown)
	}

	// Alerts go on after the tour.
	_, err := io.WriteString(demo.keys, "SELECT first_name, salary FROM staff LIMIT 3\n")
	must(t, err)
	demo.readTo(t, `^ +It matches the rule staff-read`)
}
