package audit

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"
)

// verifiesAlike holds a check that passes over runs to one that takes each line whole, as a Visit makes it.
func (l *sealedLog) verifiesAlike() error {
	l.Helper()
	l.save()
	var wantLatest, latest time.Time
	raise := func(latest *time.Time, t time.Time) {
		if t.After(*latest) {
			*latest = t
		}
	}
	visitor := func(latest *time.Time) func(Header, []byte) error {
		return func(h Header, _ []byte) error {
			raise(latest, h.Time)
			return nil
		}
	}
	skim := func() Skimmer {
		s := Verifier{}.skimmer()
		s.Passed = func(t time.Time) { raise(&latest, t) }
		return s
	}
	want, wantErr := Verifier{Keys: l.keys, Visit: visitor(&wantLatest)}.Folder(l.dir)
	got, err := Verifier{Keys: l.keys, Visit: visitor(&latest), Skim: skim}.Folder(l.dir)
	if fmt.Sprint(err) != fmt.Sprint(wantErr) || !reflect.DeepEqual(got, want) || !latest.Equal(wantLatest) {
		l.Fatalf("got %+v, %v, until %v\nwant %+v, %v, until %v", got, err, latest, want, wantErr, wantLatest)
	}
	return err
}

// lengthen repeats a record of each day, and signs the log anew.
func (l *sealedLog) lengthen(key *secret, times ...int) {
	routine := l.days[0][2]
	for day, n := range times {
		line := strings.Replace(routine, "2026-03-01", fmt.Sprint("2026-03-0", day+1), 1)
		l.days[day] = slices.Insert(l.days[day], len(l.days[day])-2, slices.Repeat([]string{line}, n)...)
	}
	l.rechain(key)
	l.keys = []PublicKey{key.public()}
}

func TestSkimmingChangesNoVerdict(t *testing.T) {
	l := newSealedLog(t)
	key := new(secret)
	l.lengthen(key, 30, 120, 20)
	must(t, l.verifiesAlike())
	days := l.days
	names := l.names
	random := rand.New(rand.NewPCG(1, 0))
	failed := 0
	for range 300 {
		l.names = slices.Clone(names)
		l.days = [][]string{slices.Clone(days[0]), slices.Clone(days[1]), slices.Clone(days[2])}
		for range 1 + random.IntN(2) {
			l.spoil(random, key)
		}
		if l.verifiesAlike() != nil {
			failed++
		}
	}
	if failed < 150 || failed == 300 {
		t.Errorf("%d of 300 logs failed: the changes are too alike to test much", failed)
	}
}

func (l *sealedLog) spoil(random *rand.Rand, key *secret) {
	day := random.IntN(len(l.days))
	lines := l.days[day]
	if len(lines) < 2 {
		return
	}
	at := random.IntN(len(lines))
	switch random.IntN(9) {
	case 0:
		text := []byte(lines[at])
		text[len(text)-1-random.IntN(len(text)>>random.IntN(2))] = "0aA\"x"[random.IntN(5)]
		lines[at] = string(text)
		return
	case 1:
		l.days[day] = slices.Delete(lines, at, min(at+1+random.IntN(3), len(lines)))
	case 2:
		l.days[day] = slices.Insert(lines, at, lines[random.IntN(len(lines))])
	case 3:
		lines[at] = strings.Replace(lines[at], "T12", fmt.Sprint("T", 10+random.IntN(14)), 1)
	case 4:
		lines[at] = strings.Replace(lines[at], "2026-03", fmt.Sprint("2026-0", 2+random.IntN(3)), 1)
	case 5:
		event := []string{"stop", "retention", "recovery", "seal", "connect"}[random.IntN(5)]
		lines[at] = strings.Replace(lines[at], "query", event, 1)
	case 6:
		l.stripSeals(day)
	case 7:
		l.days[day] = lines[at:]
	case 8:
		l.days[day] = lines[:len(lines)-1] // its last seal
	}
	if how := random.IntN(3); how > 0 {
		l.rechain([]*secret{nil, key}[how-1])
	}
}

func TestSkimmingFindsTooLongARunWithoutASeal(t *testing.T) {
	l := newSealedLog(t)
	l.lengthen(new(secret), 0, maxUnsealed+50)
	if err := l.verifiesAlike(); err == nil || !strings.Contains(err.Error(), "seals were removed") {
		t.Fatalf("got %v", err)
	}
}
