package review

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"sqlgloss/audit"
)

func TestAWindowHasWhatRanInIt(t *testing.T) {
	dir := t.TempDir()
	w := openWriter(t, dir, audit.Options{})
	add := func(minute int, r audit.Record) uint64 {
		r.Time = march.Add(time.Duration(minute) * time.Minute)
		must(t, w.Append(&r))
		return r.Seq
	}
	add(0, audit.Record{Event: audit.EventBegin, SQL: "crashed"})
	add(1, audit.Record{Event: audit.EventStart})
	begin := add(10, audit.Record{Event: audit.EventBegin, SQL: "long"})
	add(11, audit.Record{Event: audit.EventBegin, SQL: "running"})
	add(15, audit.Record{Event: audit.EventConnect, User: "ann", Client: "10.0.0.1:5", Outcome: audit.OutcomeError})
	add(40, audit.Record{Event: audit.EventQuery, SQL: "long", Begin: begin, DurationUS: 30 * 60e6, User: "a@b.org"})
	add(41, audit.Record{Event: audit.EventQuery, SQL: "later", DurationUS: 60e6, User: "ann", Client: "10.0.0.2:5"})
	must(t, w.Close())
	source := openSource(t, dir)
	for pairs, want := range map[string]string{
		"since=00:20; until=00:21":                   "running long",
		"since=00:20; until=00:21; min-duration=10m": "long",
		"since=00:05; until=00:11":                   "long",
		"since=00:02; until=00:09":                   "",
		"since=00:41; until=00:42":                   "running later",
		fmt.Sprint("seq=#", begin):                   "long",
		"words=fails to log in":                      "connect",
		"user=ann@10.0.0.2":                          "later",
		"user=a@b.org, ann@10.0.0.1:5":               "connect long",
	} {
		f, err := filterOf(pairs, march)
		must(t, err)
		for _, entries := range [][]*Entry{
			collect(t, source.Entries(t.Context(), f)), collect(t, source.Last(t.Context(), f, 5)),
		} {
			var got []string
			for _, e := range entries {
				got = append(got, either(e.SQL != "", e.SQL, string(e.Event)))
			}
			if strings.Join(got, " ") != want {
				t.Errorf("%s: got %q, want %s", pairs, got, want)
			}
		}
	}
	login := collect(t, source.Entries(t.Context(), Filter{Events: []string{"connect"}}))[0]
	if text := string(login.AppendJSON(nil)); !strings.Contains(text, `"sentence":"Fails to log in."`) {
		t.Errorf("the JSON is %s", text)
	}
}

func TestAWatcherLearnsWhatBecameOfAWrite(t *testing.T) {
	for effects, want := range map[string]string{
		"":          "early:unknown/0 kept:unknown/0 lost:unknown/0 early:committed/1 kept:committed/1 lost:rolled_back/1",
		"committed": "early:committed/0 kept:committed/0",
		"unknown":   "early:unknown/0 kept:unknown/0 lost:unknown/0 early:committed/2 kept:committed/2 lost:rolled_back/2",
	} {
		dir := t.TempDir()
		w := openWriter(t, dir, audit.Options{})
		write := func(sql string, txn uint64, end audit.TxnEnd) uint64 {
			r := &audit.Record{Event: audit.EventQuery, SQL: sql, Txn: txn, TxnEnd: end, Outcome: audit.OutcomeOK}
			if end == "" {
				r.Kind = "delete"
			}
			must(t, w.Append(r))
			must(t, w.Sync())
			return r.Seq
		}
		f, err := filterOf("writes=true; effect="+effects, time.Now())
		must(t, err)
		var got []string
		watcher := watcher{search: openSource(t, dir).newSearch(f), settles: true, logs: map[Log]*watched{}}
		watcher.tell = func(e *Entry, news News) error {
			got = append(got, fmt.Sprintf("%s:%s/%d", e.SQL, e.Effect, news))
			return nil
		}
		ctx := t.Context()
		early := write("early", audit.Self, "")
		chains, err := watcher.chains(ctx)
		must(t, err)
		must(t, watcher.start(ctx, chains, 10, time.Time{}))
		kept := write("kept", audit.Self, "")
		lost := write("lost", audit.Self, "")
		must(t, watcher.poll(ctx, chains[0]))
		write("COMMIT", early, audit.TxnCommit)
		write("COMMIT", kept, audit.TxnCommit)
		write("ROLLBACK", lost, audit.TxnRollback)
		must(t, watcher.poll(ctx, chains[0]))
		if log := watcher.of(chains[0].Log()); strings.Join(got, " ") != want || len(log.open)+log.bytes > 0 {
			t.Errorf("effect=%s: got %q, and %d transactions are kept", effects, got, len(log.open))
		}
	}
}
