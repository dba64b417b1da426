package alert

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"sqlgloss/audit"
	"sqlgloss/review"
)

func TestWhatMakesAnAlert(t *testing.T) {
	hook := newReceiver(t)
	r := start(t, t.TempDir(), testSettings(hook.url))
	decided := func(decision audit.Decision, rules ...string) *audit.Record {
		rec := matched(rules...)
		rec.Decision = decision
		return rec
	}
	quoting := matched()
	quoting.SQL = `SELECT '"rule":["watch"]'`
	r.add(
		matched("watch"), matched("draft", "draft-deny"), quoting,
		decided(audit.Denied, "draft-deny", "no-drop"), decided(audit.Held, "ask-first"),
		decided(audit.Confirmed, "ask-first"),
		decided(audit.Denied), decided(audit.Denied, "draft-deny"), decided(audit.Confirmed), // the rest of a batch
		matched("busy"), matched("busy"), matched("busy"), matched("busy"),
		&audit.Record{Event: audit.EventChange}, &audit.Record{Event: audit.EventBypass},
		&audit.Record{Event: audit.EventRecovery, Detail: json.RawMessage(`{"bytes":7}`)},
		&audit.Record{Event: audit.EventRecovery, Detail: json.RawMessage(`{"file":".","cause":"cut"}`)},
		&audit.Record{Event: audit.EventGap}, matched("last"),
	)
	alerts := hook.await(t, "last")
	wantNames(t, alerts, "watch no-drop ask-first busy bypass log_disturbed log_recovered last")
	first := alerts[0]
	id, err := audit.LogID(r.dir)
	must(t, err)
	link := fmt.Sprintf("http://127.0.0.1:3380/record?log=%s&seq=%d", id, first.Seq)
	if first.Summary != "Deletes every order." || first.Link != link || first.User != "ann" || first.Count != 1 {
		t.Errorf("got %+v", first)
	}
	if alerts[1].Kind != kindDenied || alerts[2].Kind != kindConfirmed || alerts[3].Sum.Statements != 3 {
		t.Errorf("got %+v", alerts[1:4])
	}
}

func TestSensitiveRowsAddUpAcrossARestart(t *testing.T) {
	hook, dir := newReceiver(t), t.TempDir()
	r := start(t, dir, testSettings(hook.url))
	r.add(pages("ann", "shop.cards", 12)...)
	r.add(pages("bob", "shop.cards", 19)...)
	r.add(pages("bob", "shop.postcards", 40)...)
	r.add(pages("app", "shop.cards", 40)...)
	r.stop()

	r = start(t, dir, testSettings(hook.url))
	rest := pages("ann", "shop.people", 8)
	for i, rec := range rest {
		rec.Risks = []string{"sensitive_column"}
		rec.Person = fmt.Sprint("claim ", i)
	}
	behindApp := pages("app", "shop.cards", 20)
	for _, rec := range behindApp {
		rec.Person = "eve"
	}
	r.add(append(rest, behindApp...)...)
	r.add(matched("last"))
	alerts := hook.await(t, "last")
	wantNames(t, alerts, "bulk_read bulk_read last")
	for i, whose := range []string{"the account ann", "the person eve"} {
		if !strings.Contains(alerts[i].Reason, "10,000 rows in 20 statements of "+whose) {
			t.Errorf("got %q", alerts[i].Reason)
		}
	}
}

func TestAnOutageAndARestartLoseAndDoubleNothing(t *testing.T) {
	hook, dir := newReceiver(t), t.TempDir()
	hook.answer(http.StatusServiceUnavailable)
	r := start(t, dir, testSettings(hook.url))
	const many = maxWaiting + 50
	var records []*audit.Record
	for i := range many {
		records = append(records, matched(fmt.Sprint("rule-", i)))
	}
	r.add(records...)
	eventually(t, "the outbox is full", func() bool {
		stats := r.Stats(Webhook)
		return stats.Waiting > maxWaiting/2 && stats.Unread > 0 && stats.Failures > 0
	})
	if !r.Needed(records[many-1].Seq) {
		t.Error("retention may remove what is not judged")
	}
	r.stop()

	hook.answer(http.StatusOK)
	start(t, dir, testSettings(hook.url))
	alerts := hook.await(t, fmt.Sprint("rule-", many-1))
	for i, a := range alerts {
		if a.Rule != fmt.Sprint("rule-", i) {
			t.Fatalf("alert %d is of %s", i, a.Rule)
		}
	}
}

func TestACrashGivesTheSameAlertsAgain(t *testing.T) {
	hook, dir := newReceiver(t), t.TempDir()
	r := start(t, dir, testSettings(hook.url))
	atStart, err := os.ReadFile(statePath(dir, Webhook))
	must(t, err)
	r.add(append(pages("ann", "shop.cards", 20), matched("first"))...)
	hook.await(t, "first")
	r.stop()
	must(t, os.WriteFile(statePath(dir, Webhook), atStart, 0o600))

	start(t, dir, testSettings(hook.url)).add(matched("last"))
	alerts := hook.await(t, "last")
	wantNames(t, alerts, "bulk_read first bulk_read first last")
	if alerts[0].ID != alerts[2].ID || alerts[1].ID != alerts[3].ID || alerts[0].ID == alerts[1].ID {
		t.Errorf("got %+v", alerts)
	}
}

func TestAReceiverStartsAtTheEndEachTimeThatItIsTurnedOn(t *testing.T) {
	hook := newReceiver(t)
	on, off := testSettings(hook.url), testSettings(nil)
	off.Receivers = nil
	r := start(t, t.TempDir(), off)
	for _, name := range []string{"first", "second"} {
		r.add(matched("past"))
		r.reload(on)
		r.add(matched(name))
		hook.await(t, name)
		r.reload(off)
	}
	wantNames(t, hook.await(t, "second"), "first second")
}

func TestARuleThatAReloadRemovesIsStillKnown(t *testing.T) {
	hook := newReceiver(t)
	r := start(t, t.TempDir(), testSettings(hook.url))
	bare := testSettings(hook.url)
	bare.Rules = nil
	r.reload(bare)
	r.add(matched("draft", "busy"), matched("last"))
	wantNames(t, hook.await(t, "last"), "last")
}

func TestOneReceiverWaitsForNoOther(t *testing.T) {
	hook := newReceiver(t)
	asked := make(chan struct{}, 1)
	hanging, answer := context.WithCancel(t.Context())
	defer answer()
	s := testSettings(hook.url)
	s.Receivers[Slack] = serve(t, func(http.ResponseWriter, *http.Request) {
		select {
		case asked <- struct{}{}:
		default:
		}
		<-hanging.Done()
	})
	r := start(t, t.TempDir(), s)
	r.add(matched("first"))
	<-asked
	r.add(matched("second"))
	hook.await(t, "second")
	if stats := r.Stats(Slack); stats.Sent > 0 || stats.Waiting == 0 {
		t.Errorf("got %+v", stats)
	}
}

func TestAnAlertThatIsRefusedBlocksNoOther(t *testing.T) {
	hook := newReceiver(t)
	hook.answerBy(func(body string) int {
		switch {
		case strings.Contains(body, "malformed"):
			return http.StatusBadRequest
		case strings.Contains(body, "disliked"):
			return http.StatusForbidden
		}
		return http.StatusOK
	})
	r := start(t, t.TempDir(), testSettings(hook.url))
	r.add(matched("malformed"), matched("disliked"), matched("good"))
	wantNames(t, hook.await(t, "good"), "good")
	hook.answer(http.StatusOK)
	wantNames(t, hook.await(t, "disliked"), "good disliked")
	r.stop()
	if stats := r.Stats(Webhook); stats.Rejected != 1 || stats.Sent != 2 || stats.Waiting != 0 {
		t.Errorf("got %+v", stats)
	}
	if !strings.Contains(r.said(), "400 Bad Request, so the alert") {
		t.Errorf("it said:\n%s", r.said())
	}
}

func TestAFailingLogIsToldWithoutTheLog(t *testing.T) {
	hook := newReceiver(t)
	parent := filepath.Join(t.TempDir(), "volume")
	r := start(t, filepath.Join(parent, "audit"), testSettings(hook.url))
	r.add(matched())
	// With a file in the place of its parent, the folder cannot be put back.
	eventually(t, "the folder is gone", func() bool {
		return os.RemoveAll(parent) == nil && os.WriteFile(parent, nil, 0o600) == nil
	})
	must(t, r.log.Append(matched()))
	hook.await(t, string(kindLogFailing))
	must(t, os.Remove(parent))
	hook.await(t, string(kindLogRecovered))
}

func TestDamageIsFoundAtTheStartAndToldOnce(t *testing.T) {
	hook, dir := newReceiver(t), t.TempDir()
	s := testSettings(hook.url)
	s.VerifyInterval = time.Hour
	r := start(t, dir, &Settings{})
	r.add(matched())
	r.stop()
	segments, err := audit.Segments(dir)
	must(t, err)
	text, err := os.ReadFile(segments[0].Path)
	must(t, err)
	must(t, os.WriteFile(segments[0].Path, []byte(strings.Replace(string(text), "ann", "bob", 1)), 0o600))

	r = start(t, dir, s)
	a := hook.await(t, string(kindVerifyFailed))[0]
	if !strings.Contains(a.Reason, filepath.Base(segments[0].Path)) || a.Link != "http://127.0.0.1:3380/chain" {
		t.Errorf("got %+v", a)
	}
	r.stop()
	r = start(t, dir, s)
	must(t, r.verify(new(review.VerifyOptions)))
	r.add(matched("last"))
	wantNames(t, hook.await(t, "last"), "verify_failed last")
}

// The sample has 6,000 rows of ann, two counted repeats and one unsent alert, all of 2026-03-01 at 09:00.
func TestSampleGoesOn(t *testing.T) {
	hook, dir := newReceiver(t), t.TempDir()
	must(t, os.CopyFS(dir, os.DirFS("testdata/v1")))
	s, err := loadState(dir, Webhook)
	must(t, err)
	e := &review.Entry{Record: *pages("ann", "shop.cards", 1)[0]}
	e.Time = time.Date(2026, 3, 1, 9, 30, 0, 0, time.UTC)
	e.Rows = new(uint64(4000))
	if alerts := newJudge(testSettings(nil), &s.Sums).alerts(e); len(alerts) != 1 || alerts[0].Sum.Rows != 10_000 {
		t.Errorf("the sum gives %+v", alerts)
	}
	start(t, dir, testSettings(hook.url)).add(matched("last"))
	eventually(t, "the count has arrived too", func() bool { return len(hook.taken()) == 3 })
	var count uint64
	for _, a := range hook.await(t, "last") {
		count += a.Count
	}
	if count != 4 {
		t.Errorf("got %s", hook.taken())
	}
}

func TestAFileOfALaterVersionIsRefused(t *testing.T) {
	dir := t.TempDir()
	must(t, os.WriteFile(statePath(dir, Slack), []byte(`{"v":2,"groups":{}}`), 0o600))
	_, err := New(dir, &Settings{Receivers: map[string]*url.URL{Slack: {}}}, t.Logf)
	if err == nil || !strings.Contains(err.Error(), "alerts-slack.position cannot be read") {
		t.Fatal(err)
	}
}

// BenchmarkFollow is the cost of a record that makes no alert, from the file on.
func BenchmarkFollow(b *testing.B) {
	const records = 20_000
	log, err := audit.Open(b.TempDir(), audit.Options{})
	must(b, err)
	for _, rec := range pages("ann", "shop.orders", records) {
		rec.SQL = strings.Repeat("SELECT c FROM orders WHERE id = 1 ", 8)
		must(b, log.Append(rec))
	}
	must(b, log.Close())
	for _, sums := range []bool{false, true} {
		b.Run(fmt.Sprint("sensitive=", sums), func(b *testing.B) {
			s := testSettings(nil)
			s.SumsReads = sums
			a, err := New(log.Dir(), s, b.Logf)
			must(b, err)
			a.log = log
			f := a.followers[Webhook]
			for b.Loop() {
				f.cursor = audit.Cursor{Dir: log.Dir()}
				f.read()
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*records), "ns/record")
		})
	}
}
