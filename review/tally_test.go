package review

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"sqlgloss/audit"
)

var tallyStart = time.Date(2026, 3, 1, 9, 0, 0, 0, time.UTC)

func pageOf(user string, after time.Duration, rows uint64) *audit.Record {
	return &audit.Record{User: user, Time: tallyStart.Add(after), Rows: &rows}
}

func TestTalliesAgreeWithASumOfEachRecord(t *testing.T) {
	limit := Limit{Rows: 1000, Within: time.Hour}
	random := rand.New(rand.NewPCG(1, 2))
	var tallies Tallies
	counted := map[string][]*audit.Record{}
	var now time.Duration
	reached := 0
	for range 5000 {
		now += time.Duration(random.IntN(400)) * time.Second
		r := pageOf(fmt.Sprint(random.IntN(3)), now, random.Uint64N(250))
		counted[r.User] = append(counted[r.User], r)
		within := func(span time.Duration) (rows uint64) {
			for _, earlier := range counted[r.User] {
				if r.Time.Sub(earlier.Time) <= span {
					rows += *earlier.Rows
				}
			}
			return rows
		}
		switch run := tallies.Add(limit, r); {
		case run == nil && within(limit.Within) >= limit.Rows:
			t.Fatalf("%d rows were missed", within(limit.Within))
		case run != nil && within(limit.Within+limit.Within/windowSteps) < limit.Rows:
			t.Fatalf("%+v is no sum of one window", run)
		case run != nil:
			reached++
			delete(counted, r.User)
		}
	}
	if reached < 100 {
		t.Fatalf("the limit was reached only %d times", reached)
	}
}

func TestARunHasAllUntilAWindowPassesUnderTheLimit(t *testing.T) {
	limit := Limit{Rows: 10_000, Within: time.Hour}
	var tallies Tallies
	var runs []*Amount
	for page := range 45 {
		if run := tallies.Add(limit, pageOf("ann", time.Duration(page)*time.Second, 500)); run != nil {
			runs = append(runs, run)
		}
	}
	later := tallies.Add(limit, pageOf("ann", 2*time.Hour, 10_000))
	want := Amount{Rows: 22_500, Statements: 45, From: tallyStart, To: tallyStart.Add(44 * time.Second)}
	if len(runs) != 2 || runs[0] != runs[1] || *runs[0] != want || later.Rows != 10_000 {
		t.Fatalf("got %v, and later %v", runs, later)
	}
}

func TestAFloodOfNamesIsBoundedAndHidesNoLargeSum(t *testing.T) {
	limit := Limit{Rows: 1000, Within: time.Hour}
	var tallies Tallies
	tallies.Add(limit, pageOf("ann", 0, 900))
	for i := range 3 * maxTallies {
		tallies.Add(limit, pageOf(fmt.Sprint(i), 0, 1))
	}
	if len(tallies.ByWhose) > maxTallies || tallies.Add(limit, pageOf("ann", 0, 100)) == nil {
		t.Fatalf("there are %d sums, and ann has %+v", len(tallies.ByWhose), tallies.ByWhose["the account ann"])
	}
}
