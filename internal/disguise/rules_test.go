package disguise

import (
	"slices"
	"testing"

	"sqlgloss/audit"
	"sqlgloss/config"
)

// A rule denies writes to half of the tables of one database. None of those may change, and the others still must.
func TestNoDisguiseGetsPastARule(t *testing.T) {
	eachStage(t, func(t *testing.T, s *stage) {
		var guarded []string
		for i, table := range s.tables {
			if table.db == s.databases[0] && i%2 == 0 {
				guarded = append(guarded, table.String())
			}
		}
		when := config.Filters{"table": guarded, "writes": {"true"}}
		s.rules = []config.PolicyRule{{Name: "frozen", When: when, Then: "deny"}}
		isGuarded := func(changed table) bool { return slices.Contains(guarded, changed.String()) }
		isDenied := func(r audit.Record) bool { return r.Decision == audit.Denied }
		var sent, denied, changed int
		for seed := *firstSeed; seed < *firstSeed+uint64(*rounds); seed++ {
			g := newGenerator(s, seed)
			sessions := make([]*session, sessionsInRound)
			for i := range sessions {
				sessions[i] = g.session()
			}
			if leaks := s.play(t, sessions); len(leaks) > 0 {
				t.Errorf("seed %d: a password is in %v", seed, leaks)
			}
			for _, session := range sessions {
				for i, c := range session.commands {
					sent++
					wasDenied := slices.ContainsFunc(c.records, isDenied)
					switch {
					case slices.ContainsFunc(c.changed, isGuarded), wasDenied && (len(c.changed) > 0 || c.err == nil):
						t.Errorf("seed %d: it changed %v\n%s", seed, c.changed, session.story(i))
					case wasDenied && holdsSecret(c.err.Error()):
						t.Errorf("seed %d: a password is in the error\n%s", seed, session.story(i))
					case wasDenied:
						denied++
					case len(c.changed) > 0:
						changed++
					}
				}
			}
		}
		t.Logf("of %d commands, %d were denied, and %d changed another table", sent, denied, changed)
		if min(denied, changed) < sent/20 {
			t.Error("that is too few to show anything")
		}
	})
}
