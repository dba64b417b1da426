package audit

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

func TestParcelIsTakenOnceWhereverItsFirstTryEnds(t *testing.T) {
	now := time.Now()
	var parcel Parcel
	parcel.Add(JournalEntry{Record: &Record{Time: now, Event: EventConnect}, Session: 7}, false)
	parcel.Add(JournalEntry{Record: &Record{Time: now, Event: EventQuery, Digest: "left out"}}, true)
	for _, event := range []Event{EventBegin, EventQuery} { // these two differ in nothing else
		r := &Record{Time: now, Event: event, Digest: "d"}
		parcel.Add(JournalEntry{Record: r, Session: 7, Txn: 8, Statement: 9}, false)
	}
	errDied := errors.New("the owner died")
	for taken := range len(parcel.Entries) + 1 {
		dir := t.TempDir()
		w, err := Open(dir, Options{})
		if err != nil {
			t.Fatal(err)
		}
		left := taken
		add := func(r *Record, excluded bool) error {
			left--
			if left == -1 && !parcel.Again {
				return errDied
			}
			if excluded {
				return nil
			}
			return w.Append(r)
		}
		parcel.Again = false
		_, _ = w.Receive(&parcel, add) // its receipt, if any, is lost
		parcel.Again = true
		receipt, err := w.Receive(&parcel, add)
		if err := errors.Join(err, w.Close()); err != nil {
			t.Fatal(err)
		}
		got := []string{fmt.Sprint(receipt)}
		for r := range Records(dir) {
			got = append(got, fmt.Sprint(r.Event, " ", r.Session, r.Txn, r.Begin))
		}
		want := []string{"{3 [{1 1 0} {0 0 0} {2 1 2} {3 1 2}]}", "connect 1 0 0", "begin 1 2 0", "query 1 2 2"}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("after %d entries: %s", taken, diff)
		}
	}
}
