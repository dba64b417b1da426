package alert

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"go.uber.org/goleak"

	"sqlgloss/audit"
	"sqlgloss/internal/logtest"
	"sqlgloss/policy"
	"sqlgloss/review"
	"sqlgloss/sqlgraph/sqlkind"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

var must = logtest.Must

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("waited in vain until %s", what)
		}
	}
}

const secretPath = "/T000/s3cret"

// receiver keeps the bodies that it took.
type receiver struct {
	url *url.URL

	mu     sync.Mutex
	status func(body string) int
	bodies []string
}

func newReceiver(t *testing.T) *receiver {
	r := &receiver{}
	r.answer(http.StatusOK)
	r.url = serve(t, func(w http.ResponseWriter, request *http.Request) {
		body, _ := io.ReadAll(request.Body)
		r.mu.Lock()
		defer r.mu.Unlock()
		status := r.status(string(body))
		if status == http.StatusOK {
			r.bodies = append(r.bodies, string(body))
		}
		w.WriteHeader(status)
	})
	return r
}

func serve(t *testing.T, handler http.HandlerFunc) *url.URL {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return parse(t, server.URL+secretPath)
}

func parse(t *testing.T, text string) *url.URL {
	u, err := url.Parse(text)
	must(t, err)
	return u
}

func (r *receiver) answer(status int) { r.answerBy(func(string) int { return status }) }

func (r *receiver) answerBy(status func(body string) int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.status = status
}

func (r *receiver) taken() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.bodies)
}

// await gives all that a webhook took, once it has taken the alert of rule.
func (r *receiver) await(t *testing.T, rule string) (alerts []Alert) {
	t.Helper()
	eventually(t, rule+" has arrived", func() bool {
		alerts = nil
		for _, body := range r.taken() {
			var a Alert
			must(t, json.Unmarshal([]byte(body), &a))
			alerts = append(alerts, a)
		}
		return slices.ContainsFunc(alerts, func(a Alert) bool { return a.name() == rule })
	})
	return alerts
}

func wantNames(t *testing.T, alerts []Alert, want string) {
	t.Helper()
	var names []string
	for _, a := range alerts {
		names = append(names, a.name())
	}
	if got := strings.Join(names, " "); got != want {
		t.Fatalf("got the alerts %q, want %q", got, want)
	}
}

func testSettings(webhook *url.URL) *Settings {
	return &Settings{
		Receivers: map[string]*url.URL{Webhook: webhook}, Console: "http://127.0.0.1:3380", Proxy: "db1",
		Rules: []policy.Spec{
			{Name: "watch", Then: policy.Alert},
			{Name: "draft", Then: policy.Alert, DryRun: true},
			{Name: "draft-deny", Then: policy.Deny, DryRun: true},
			{Name: "no-drop", Then: policy.Deny},
			{Name: "ask-first", Then: policy.Confirm},
			{Name: "busy", Then: policy.Alert, Sum: &review.Limit{Statements: 3, Within: time.Minute}},
		},
		SumsReads: true, SensitiveTables: []string{"cards"},
		Bulk: review.Bulk{Rows: 10_000, Within: time.Hour, Applications: []string{"app"}},
	}
}

// running is an Alerter with its log.
type running struct {
	*Alerter
	t *testing.T

	stop     func()
	messages struct {
		sync.Mutex
		text string
	}
}

func start(t *testing.T, dir string, s *Settings) *running {
	r := &running{t: t}
	var err error
	r.Alerter, err = New(dir, s, func(format string, args ...any) {
		r.messages.Lock()
		defer r.messages.Unlock()
		r.messages.text += fmt.Sprintf(format+"\n", args...)
	})
	must(t, err)
	log, err := audit.Open(dir, audit.Options{Proxy: "db1", Seal: true})
	must(t, err)
	r.Start(log)
	r.stop = sync.OnceFunc(func() {
		_ = log.Close() // one test breaks it
		r.Close()
	})
	t.Cleanup(r.stop)
	return r
}

func (r *running) add(records ...*audit.Record) {
	for _, rec := range records {
		must(r.t, r.log.Append(rec))
	}
	must(r.t, r.log.Sync())
}

func (r *running) reload(s *Settings) {
	commit, err := r.Prepare(s)
	must(r.t, err)
	commit()
}

func (r *running) said() string {
	r.messages.Lock()
	defer r.messages.Unlock()
	return r.messages.text
}

// matched is a statement of ann that these rules match. One that the settings lack alerts.
func matched(rules ...string) *audit.Record {
	return &audit.Record{
		Event: audit.EventQuery, User: "ann", Client: "10.0.0.5:4000", DB: "shop", SQL: "DELETE FROM orders", Digest: "d1",
		Kind: sqlkind.Delete, Writes: []string{"shop.orders"}, Summary: "Deletes every order.", Explanation: "At length.",
		Rule: rules, Outcome: audit.OutcomeOK,
	}
}

func pages(user, table string, n int) (records []*audit.Record) {
	for range n {
		records = append(records, &audit.Record{
			Event: audit.EventQuery, User: user, Kind: sqlkind.Select, Reads: []string{table}, Rows: new(uint64(500)),
			Explanation: "Lists 500 rows.", Outcome: audit.OutcomeOK,
		})
	}
	return records
}
