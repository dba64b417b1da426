package gateway

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"sqlgloss/audit"
	"sqlgloss/proxy"
	"sqlgloss/record"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// rig is a gateway with one session, and no server.
type rig struct {
	*Gateway
	dir     string
	session proxy.Session
	state   *proxy.State
	stop    func()
}

func newRig(t *testing.T, dir string, hooks Hooks) *rig {
	log, err := audit.Open(dir, audit.Options{})
	must(t, err)
	g, err := New(log, Settings{Records: record.Options{RulesOnly: true}}, hooks)
	must(t, err)
	r := &rig{Gateway: g, dir: dir, state: &proxy.State{User: "ann", Database: "shop", Charset: "utf8mb4"}}
	r.stop = sync.OnceFunc(func() {
		g.Close()
		must(t, log.Close())
	})
	t.Cleanup(r.stop)
	return r
}

func (r *rig) connect() { r.session, _ = r.Connect(&proxy.Conn{ID: 7}, r.state) }

func (r *rig) start(t *testing.T, sql string) *proxy.Command {
	cmd := &proxy.Command{Type: proxy.Query, SQL: sql, State: r.state, Start: time.Now()}
	if r.session.Before(cmd) != nil {
		t.Fatalf("%.40s was not relayed", sql)
	}
	return cmd
}

func (r *rig) run(t *testing.T, sql string, statements int, status proxy.Status) {
	results := slices.Repeat([]proxy.Result{{State: r.state, Status: status}}, statements)
	r.session.After(r.start(t, sql), &proxy.Outcome{Results: results, State: r.state, Duration: time.Millisecond})
}

func records(t *testing.T, dir string) (all []audit.Record) {
	for r, err := range audit.Records(dir) {
		must(t, err)
		all = append(all, r)
	}
	return all
}

// copyFiles stands for kill -9: the copy has what the system had of the files at that moment.
func copyFiles(t *testing.T, from, to, pattern string) {
	paths, _ := filepath.Glob(filepath.Join(from, pattern))
	for _, path := range paths {
		data, err := os.ReadFile(path)
		must(t, err)
		must(t, os.WriteFile(filepath.Join(to, filepath.Base(path)), data, 0o600))
	}
}

func TestWhatWasOnItsWayIsRecoveredOnce(t *testing.T) {
	reached, resume := make(chan bool), make(chan bool)
	r := newRig(t, t.TempDir(), Hooks{Observe: func(rec *audit.Record) {
		if rec.SQL == "DO 1" {
			close(reached)
			<-resume
		}
	}})
	r.connect()
	r.run(t, "DO 1", 1, 0)
	<-reached
	must(t, r.outlet.Load().log.Sync())
	const inTransaction = 1
	r.run(t, "BEGIN", 1, inTransaction)
	r.run(t, "UPDATE users SET password = 'hunter2' WHERE id = 3", 1, inTransaction)
	r.start(t, "DELETE FROM orders WHERE id = 4; COMMIT")
	killed := t.TempDir()
	copyFiles(t, r.dir, killed, "*")
	journal := t.TempDir()
	copyFiles(t, r.dir, journal, "journal-*")
	close(resume)

	paths, _ := filepath.Glob(filepath.Join(journal, "*"))
	for _, path := range paths {
		if data, _ := os.ReadFile(path); strings.Contains(string(data), "hunter2") {
			t.Errorf("%s has the password", path)
		}
	}
	want := []string{
		"1 connect session 1 txn 0 ok ",
		"2 query session 1 txn 0 ok Works out 1, and returns nothing.",
		"3 query session 1 txn 3 ok Starts a transaction.",
		"4 query session 1 txn 3 ok Sets password to [masked] in the users whose id is 3.",
		"5 query session 1 txn 3 unknown Deletes the orders whose id is 4.",
		"6 query session 1 txn 0 unknown Commits the open transaction, making its changes permanent.",
	}
	// The second time, the process has died again before it could remove the journal.
	for _, wantRecovered := range []int{4, 0} {
		next := newRig(t, killed, Hooks{})
		next.stop()
		var got []string
		for _, rec := range records(t, killed) {
			got = append(got, fmt.Sprint(rec.Seq, " ", rec.Event, " session ", rec.Session, " txn ", rec.Txn, " ",
				rec.Outcome, " ", rec.Explanation))
		}
		if diff := cmp.Diff(want, got); diff != "" || next.Stats().Recovered != wantRecovered {
			t.Errorf("%d were recovered:\n%s", next.Stats().Recovered, diff)
		}
		if left, _ := filepath.Glob(filepath.Join(killed, "journal-*")); len(left) > 0 {
			t.Errorf("%v is left", left)
		}
		copyFiles(t, journal, killed, "journal-*")
	}
}

func TestAJournalThatIsCutShortStopsNothing(t *testing.T) {
	r := newRig(t, t.TempDir(), Hooks{})
	r.connect()
	running := r.start(t, "DO 1")
	paths, _ := filepath.Glob(filepath.Join(r.dir, "journal-*"))
	for _, path := range paths {
		must(t, os.Truncate(path, 0))
	}
	r.session.After(running, &proxy.Outcome{Results: []proxy.Result{{}}, State: r.state})
	r.run(t, "DO 2", 1, 0)
	r.stop()
	if all := records(t, r.dir); len(paths) == 0 || len(all) != 3 || all[2].SQL != "DO 2" {
		t.Errorf("%d files were cut, and the log has %+v", len(paths), all)
	}
}

func TestEachStatementOfALongBatchHasItsBeginRecordAndItsEnd(t *testing.T) {
	const statements = 6000
	r := newRig(t, t.TempDir(), Hooks{})
	r.connect()
	var batch strings.Builder
	for i := range statements {
		fmt.Fprintf(&batch, "DO %d;", i)
	}
	r.run(t, batch.String(), statements, 0)
	r.stop()
	all := records(t, r.dir)
	if len(all) != 1+2*statements {
		t.Fatalf("%d records", len(all))
	}
	for _, end := range all[1+statements:] {
		if end.Outcome != audit.OutcomeOK || end.Begin == 0 || all[end.Begin-1].SQL != end.SQL {
			t.Fatalf("%+v", end)
		}
	}
}

func TestAFaultAtTheEndStillLeavesARecord(t *testing.T) {
	r := newRig(t, t.TempDir(), Hooks{})
	r.connect()
	r.session.After(r.start(t, "DROP TABLE t"), nil)
	r.run(t, "DO 1", 1, 0)
	r.stop()
	all := records(t, r.dir)
	if len(all) != 3 || all[1].SQL != "DROP TABLE t" || all[1].Event != audit.EventBegin || r.Stats().Faults != 1 {
		t.Errorf("%d faults, and %+v", r.Stats().Faults, all)
	}
}
