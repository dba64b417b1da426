package alert

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"time"
)

const (
	// A group's first alert goes at once. Repeats are counted for firstWait, and then for twice as long each time.
	firstWait = 10 * time.Second
	maxWait   = 10 * time.Minute
	// damageWait is for damage, which stays for good, and which every later check finds again.
	damageWait = 24 * time.Hour
	// lingers is how long a group outlives a wait in which nothing came.
	lingers = 5 * time.Minute

	// Past this many groups of one rule, an account's further alerts share one, and then everybody's do.
	maxGroupsOfUser = 10
	maxGroups       = 30
)

// groups has the alerts that are held back as repeats, by their name and then by their group.
type groups map[string]map[string]*group

type group struct {
	User string        `json:"user,omitempty"`
	Wait time.Duration `json:"wait_ns"`
	Next time.Time     `json:"next"`
	Held *Alert        `json:"held,omitempty"`
}

// add gives the alert to send now, or nil.
func (all groups) add(a *Alert) *Alert {
	name := string(a.Kind) + " " + a.Rule
	if all[name] == nil {
		all[name] = map[string]*group{}
	}
	open := all[name]
	maps.DeleteFunc(open, func(_ string, g *group) bool { return g.hasEnded(a.Time) })
	a.Group = groupOf(a, open)
	g := open[a.Group]
	if g == nil {
		wait := firstWait
		if a.Kind == kindVerifyFailed {
			wait = damageWait
		}
		open[a.Group] = &group{User: a.User, Wait: wait, Next: a.Time.Add(wait)}
		return a
	}
	a.Repeat = true
	if g.Held != nil {
		a.follow(g.Held)
	}
	g.Held = a
	return g.release(a.Time)
}

func groupOf(a *Alert, open map[string]*group) string {
	id := func(parts ...string) string {
		hash := sha256.Sum256(fmt.Appendf(nil, "%q %q %q", a.Kind, a.Rule, parts))
		return fmt.Sprintf("%x", hash[:6])
	}
	ofUser := 0
	for _, g := range open {
		if g.User == a.User {
			ofUser++
		}
	}
	own := id(a.User, a.sort)
	if open[own] == nil && ofUser >= maxGroupsOfUser {
		own = id(a.User)
	}
	if open[own] == nil && len(open) >= maxGroups {
		return id()
	}
	return own
}

// due gives the counts whose wait is over, oldest first, and forgets the groups that have ended.
func (all groups) due(now time.Time) (alerts []*Alert) {
	for name, open := range all {
		for id, g := range open {
			if a := g.release(now); a != nil {
				alerts = append(alerts, a)
			} else if g.hasEnded(now) {
				delete(open, id)
			}
		}
		if len(open) == 0 {
			delete(all, name)
		}
	}
	slices.SortFunc(alerts, func(a, b *Alert) int { return a.Time.Compare(b.Time) })
	return alerts
}

func (g *group) release(now time.Time) *Alert {
	clockWentBack := g.Next.Sub(now) > g.Wait+lingers
	if g.Held == nil || now.Before(g.Next) && !clockWentBack {
		return nil
	}
	a := g.Held
	g.Held = nil
	g.Wait = max(g.Wait, min(2*g.Wait, maxWait))
	g.Next = now.Add(g.Wait)
	return a
}

func (g *group) hasEnded(now time.Time) bool { return g.Held == nil && now.Sub(g.Next) > lingers }
