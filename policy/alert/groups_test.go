package alert

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"testing"
	"time"
)

var nine = time.Date(2026, 3, 1, 9, 0, 0, 0, time.UTC)

func occurrence(after time.Duration, user, sort string) *Alert {
	a := newAlert(kindRule, nine.Add(after), "Something.", "")
	a.User = user
	a.sort = sort
	return a
}

func TestTheFirstGoesAtOnceAndThenACount(t *testing.T) {
	all := groups{}
	if all.add(occurrence(0, "ann", "a")) == nil {
		t.Fatal("the first is held")
	}
	for range 99 {
		if all.add(occurrence(time.Second, "ann", "a")) != nil {
			t.Fatal("a repeat is sent")
		}
	}
	if all.add(occurrence(time.Second, "ann", "b")) == nil || all.add(occurrence(time.Second, "bob", "a")) == nil {
		t.Fatal("another statement, or another account's, is held")
	}
	if early := all.due(nine.Add(firstWait - 1)); len(early) > 0 {
		t.Fatalf("got %+v", early)
	}
	if due := all.due(nine.Add(firstWait)); len(due) != 1 || due[0].Count != 99 || !due[0].Repeat {
		t.Fatalf("got %+v", due)
	}
	if late := all.due(nine.Add(time.Hour)); len(late)+len(all) > 0 {
		t.Fatalf("got %+v, and %+v is left", late, all)
	}
}

func TestAFloodIsBoundedAndCountedInFull(t *testing.T) {
	const occurrences = 20_000 // in an hour
	random := rand.New(rand.NewPCG(3, 4))
	all := groups{}
	var out outbox
	sent := 0
	send := func(alerts ...*Alert) {
		for _, a := range alerts {
			if a != nil {
				sent++
				out.add(a)
			}
		}
	}
	for i := range occurrences {
		after := time.Hour * time.Duration(i) / occurrences
		send(all.add(occurrence(after, fmt.Sprint(random.IntN(50)), fmt.Sprint(random.Int()))))
		send(all.due(nine.Add(after))...)
	}
	send(all.due(nine.Add(2 * time.Hour))...)
	var counted uint64
	for _, w := range out.Waiting {
		counted += w.Alert.Count
	}
	if counted != occurrences || sent > 500 || len(out.Waiting) >= sent {
		t.Fatalf("%d alerts, of which %d wait in an outage, count %d", sent, len(out.Waiting), counted)
	}
}

func TestARefusedAlertIsGivenUpOnlyWhileOthersAreTaken(t *testing.T) {
	var out outbox
	out.add(occurrence(0, "ann", ""))
	refused, refusal := out.Waiting[0], &failure{connected: true, status: http.StatusNotFound}
	for range 1000 {
		if out.settle(refused, refusal, nine) {
			t.Fatal("it is given up, though the receiver takes nothing")
		}
	}
	for passed := 1; passed <= maxPassed; passed++ {
		out.add(occurrence(0, "bob", ""))
		out.settle(out.next(nine), nil, nine)
		if out.settle(refused, refusal, nine) != (passed == maxPassed) {
			t.Fatalf("wrong after %d others", passed)
		}
	}
}
