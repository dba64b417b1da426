package alert

import (
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"sqlgloss/internal/logtest"
	"sqlgloss/internal/testserver"
	"sqlgloss/review"
)

func hostile() *Alert {
	const pings = "<!channel> <@U01> <https://x.example|here> @everyone &lt; \xff\n"
	e := &review.Entry{Record: *logtest.Hostile(time.Now())}
	e.Seq = 7
	e.Log.ID = "0123456789abcdef"
	e.User = pings
	e.Explanation = pings + e.Explanation
	return ofEntry(e, kindRule, "watch", "It matches the rule watch.")
}

func TestSlackGetsUsersTextAsText(t *testing.T) {
	slack := newReceiver(t)
	s := testSettings(nil)
	s.Receivers = map[string]*url.URL{Slack: slack.url}
	_, err := Send(t.Context(), s, hostile())
	must(t, err)
	message := struct {
		Text   string
		Mrkdwn bool
	}{Mrkdwn: true}
	must(t, json.Unmarshal([]byte(slack.taken()[0]), &message))
	lines := strings.Split(message.Text, "\n")
	if message.Mrkdwn || strings.ContainsAny(message.Text, "<>"+logtest.Controls[:1]+"\u202e\r") || len(lines) != 5 ||
		strings.Contains(message.Text, "@everyone") || !strings.Contains(message.Text, "&amp;lt;") ||
		!strings.HasPrefix(lines[0], "&lt;!channel&gt;") ||
		lines[4] != "http://127.0.0.1:3380/record?log=0123456789abcdef&amp;seq=7" {
		t.Fatalf("got %+v", message)
	}
}

func TestAFailureNamesItsCauseAndNoPartOfTheURL(t *testing.T) {
	elsewhere := newReceiver(t)
	secure := httptest.NewUnstartedServer(nil)
	secure.Config.ErrorLog = log.New(io.Discard, "", 0)
	secure.StartTLS()
	defer secure.Close()
	raw := func(answer string) *url.URL {
		return serve(t, func(w http.ResponseWriter, r *http.Request) {
			_, _ = io.Copy(io.Discard, r.Body)
			if conn, _, err := http.NewResponseController(w).Hijack(); err == nil {
				fmt.Fprint(conn, answer)
				conn.Close()
			}
		})
	}
	for want, to := range map[string]*url.URL{
		"connection refused":         parse(t, "http://ann:s3cret@"+testserver.FreeAddr(t)+secretPath),
		"unknown authority":          parse(t, secure.URL+secretPath),
		"hangs up":                   raw(""),
		"not answer in the protocol": raw("POST " + secretPath + " HTTP/1.1\r\n\r\n"),
		"404 Not Found":              raw("HTTP/1.1 404 " + secretPath + "\r\n\r\n" + secretPath),
		"redirects are not followed": raw("HTTP/1.1 307 \r\nLocation: " + elsewhere.url.String() + "\r\n\r\n"),
	} {
		f := testSettings(to).post(t.Context(), Webhook, *Test())
		if f == nil || !strings.Contains(f.cause, want) || strings.Contains(f.cause, "s3cret") ||
			strings.Contains(f.cause, "127.0.0.1") {
			t.Errorf("got %v, want %s", f, want)
		}
	}
	if len(elsewhere.taken()) > 0 {
		t.Error("a redirect was followed")
	}
}

func TestRetryAfterIsObeyed(t *testing.T) {
	s := testSettings(serve(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Retry-After", "30")
		w.WriteHeader(http.StatusTooManyRequests)
	}))
	var out outbox
	out.add(Test())
	out.settle(out.Waiting[0], s.post(t.Context(), Webhook, *Test()), nine)
	if out.next(nine.Add(29*time.Second)) != nil || out.next(nine.Add(30*time.Second)) == nil {
		t.Fatalf("it waits until %v", out.downUntil)
	}
}

// startAlertmanager runs one that is in no cluster, and passes its alerts on to a webhook.
func startAlertmanager(t *testing.T, address string, onTo *url.URL) {
	dir := t.TempDir()
	settings := fmt.Sprintf("route: {receiver: next, group_by: [alertname], group_wait: 0s}\n"+
		"receivers: [{name: next, webhook_configs: [{url: %q}]}]\n", onTo)
	must(t, os.WriteFile(filepath.Join(dir, "settings.yml"), []byte(settings), 0o600))
	cmd := exec.CommandContext(t.Context(), testserver.Tool(t, "prometheus-alertmanager"),
		"--config.file", filepath.Join(dir, "settings.yml"), "--storage.path", dir, "--log.level", "warn",
		"--web.listen-address", address, "--web.external-url", "http://"+address, "--cluster.listen-address=")
	cmd.Stderr = t.Output()
	must(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() }) // the test's end kills it
}

func TestAlertmanagerThatStartsLatePassesAlertsOn(t *testing.T) {
	pager, address := newReceiver(t), testserver.FreeAddr(t)
	s := testSettings(nil)
	s.Receivers = map[string]*url.URL{Alertmanager: parse(t, "http://"+address)}
	r := start(t, t.TempDir(), s)
	old, ahead := matched("watch"), hostile()
	old.Time = time.Now().Add(-3 * time.Hour)
	ahead.Rule = "odd one: é"
	ahead.Since = time.Now().Add(time.Hour)
	r.add(old)
	r.Raise(ahead)
	eventually(t, "a try has failed", func() bool { return r.Stats(Alertmanager).Failures > 0 })
	startAlertmanager(t, address, pager.url)
	eventually(t, "both have been passed on", func() bool { return len(pager.taken()) >= 2 })

	type passed struct {
		Status, GeneratorURL string
		Labels, Annotations  map[string]string
	}
	byName := map[string]passed{}
	for _, body := range pager.taken() {
		var message struct{ Alerts []passed }
		must(t, json.Unmarshal([]byte(body), &message))
		byName[message.Alerts[0].Labels["alertname"]] = message.Alerts[0]
	}
	if a := byName["watch"]; a.Status != "firing" || a.Annotations["summary"] != "Deletes every order." ||
		a.Labels["user"] != "ann" || a.Labels["severity"] != "warning" || !strings.Contains(a.GeneratorURL, "/record?") {
		t.Errorf("got %+v", a)
	}
	if a := byName[ahead.Rule]; !strings.HasPrefix(a.Labels["user"], "‹!channel›") ||
		a.Annotations["summary"] != ahead.Summary {
		t.Errorf("got %+v", a)
	}
	s = testSettings(nil)
	s.Receivers = map[string]*url.URL{Alertmanager: parse(t, "http://"+address+alertsPath)}
	_, err := Send(t.Context(), s, Test())
	must(t, err)
}
