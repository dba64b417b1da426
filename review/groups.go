package review

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"sqlgloss/audit"
)

// maxGroups bounds the memory of a grouping.
const maxGroups = 100_000

// GroupKeys lists what records can be grouped by. Those before "hour" are also the names of filters.
var GroupKeys = []string{
	"user", "person", "program", "client", "db", "table", "kind", "risk", "rule", "outcome", "effect", "event", "proxy",
	"hour", "day", "week", "month", "weekday",
}

// timeLayouts spell the keys of time, so that they sort as text. A week is named for its Monday.
var timeLayouts = map[string]string{
	"hour": "2006-01-02 15:00", "day": time.DateOnly, "week": time.DateOnly, "month": "2006-01",
}

// Sum adds up some records.
type Sum struct {
	Count   uint64    `json:"count"`
	Errors  uint64    `json:"errors"`
	Rows    uint64    `json:"rows"` // returned or changed
	TotalUS int64     `json:"total_us"`
	First   time.Time `json:"first_seen,omitzero"`
	Last    time.Time `json:"last_seen,omitzero"`
}

func (s *Sum) add(e *Entry) {
	s.Count++
	s.Errors += oneIf(e.Outcome == audit.OutcomeError)
	if e.Rows != nil {
		s.Rows += *e.Rows
	}
	if e.IsStatement() {
		s.TotalUS += max(e.DurationUS, 0)
	}
	if s.First.IsZero() || e.Time.Before(s.First) {
		s.First = e.Time
	}
	s.Last = later(s.Last, e.Time)
}

func (s *Sum) measure(name string) uint64 {
	switch name {
	case ByRows:
		return s.Rows
	case ByTime:
		return uint64(s.TotalUS)
	}
	return s.Count
}

// Group is the records that share a value for each key of a view.
type Group struct {
	Values []string
	Sum
}

// Grouping is the sums that a view asks for.
type Grouping struct {
	Keys   []string
	Groups []*Group // those that the view shows, in its order
	Found  int      // the number of groups before the view's Top
	Total  Sum      // of all matches, each once
	// Keyless counts the matches that are in no group, as a login has no table.
	Keyless uint64
}

// Groups sums up what f selects. A record with two tables, or two risks, is in the group of each.
// Hours and days are those of zone.
func (s *Source) Groups(ctx context.Context, f Filter, v View, zone *time.Location) (*Grouping, error) {
	g := &Grouping{Keys: v.GroupBy}
	keys := groupKeys{writes: f.Writes, zone: zone, wanted: wantedValues(f)}
	groups := map[[maxGroupKeys]string]*Group{}
	search := s.newSearch(f)
	search.skipEffects = len(f.Effects) == 0 && !slices.Contains(v.GroupBy, "effect")
	for e, err := range search.entries(ctx) {
		if err != nil {
			return nil, err
		}
		g.Total.add(e)
		if len(v.GroupBy) == 0 {
			continue
		}
		all := keys.combinations(e, v.GroupBy)
		g.Keyless += oneIf(len(all) == 0)
		for _, values := range all {
			group := groups[values]
			if group == nil {
				for i, value := range values {
					values[i] = strings.Clone(value) // so that the record's line can be freed
				}
				group = &Group{Values: slices.Clone(values[:len(v.GroupBy)])}
				groups[values] = group
			}
			group.add(e)
		}
		if len(groups) > maxGroups {
			return nil, fmt.Errorf("there are over %d groups: narrow the search, or group by less", maxGroups)
		}
	}
	g.arrange(slices.Collect(maps.Values(groups)), v)
	return g, nil
}

// arrange puts the greatest group first. Periods keep their own order, unless the view ranks them.
func (g *Grouping) arrange(groups []*Group, v View) {
	groups = slices.DeleteFunc(groups, func(group *Group) bool { return group.Count < uint64(v.MinCount) })
	isRanked := v.Sort != "" || v.Top > 0 || len(groups) > 0 && timeLayouts[v.GroupBy[0]] == ""
	slices.SortFunc(groups, func(a, b *Group) int {
		if isRanked && a.measure(v.Sort) != b.measure(v.Sort) {
			return cmp.Compare(b.measure(v.Sort), a.measure(v.Sort))
		}
		return slices.Compare(a.Values, b.Values)
	})
	g.Found = len(groups)
	g.Groups = groups
	if v.Top > 0 {
		g.Groups = groups[:min(v.Top, len(groups))]
	}
}

// groupKeys finds a record's values.
type groupKeys struct {
	writes bool
	zone   *time.Location
	wanted map[string]func(string) bool
}

// wantedValues gives the filter's tests of the keys of which a record may have several values. A search
// for two tables that is grouped by table must not show the others that they were joined with.
func wantedValues(f Filter) map[string]func(string) bool {
	wanted := map[string]func(string) bool{}
	for key, items := range map[string][]string{"db": f.Databases, "risk": f.Risks, "rule": f.Rules} {
		if len(items) > 0 {
			wanted[key] = anyOf(items)
		}
	}
	if len(f.Tables) > 0 {
		wanted["table"] = AnyTable(f.Tables)
	}
	return wanted
}

func (k groupKeys) combinations(e *Entry, keys []string) [][maxGroupKeys]string {
	all := make([][maxGroupKeys]string, 1)
	for i, key := range keys {
		var longer [][maxGroupKeys]string
		for _, value := range slices.Compact(slices.Sorted(slices.Values(k.values(e, key)))) {
			if wanted := k.wanted[key]; value == "" || wanted != nil && !wanted(value) {
				continue
			}
			for _, values := range all {
				values[i] = value
				longer = append(longer, values)
			}
		}
		all = longer
	}
	return all
}

// values may give a value twice, and an empty one.
func (k groupKeys) values(e *Entry, key string) []string {
	switch key {
	case "table":
		if k.writes {
			return e.AllWrites()
		}
		return slices.Concat(e.AllReads(), e.AllWrites())
	case "db":
		databases := []string{e.DB}
		for _, table := range slices.Concat(e.AllReads(), e.AllWrites()) {
			if db, _, isQualified := strings.Cut(table, "."); isQualified {
				databases = append(databases, db)
			}
		}
		return databases
	case "risk":
		return e.Risks
	case "rule":
		return e.Rule
	}
	return []string{k.value(e, key)}
}

func (k groupKeys) value(e *Entry, key string) string {
	switch key {
	case "user":
		return e.User
	case "person":
		return e.Person
	case "program":
		return e.Program
	case "client":
		return e.Host()
	case "kind":
		kind, _ := e.Ran()
		return string(kind)
	case "outcome":
		return string(e.Outcome)
	case "effect":
		return string(e.Effect)
	case "event":
		return string(e.Event)
	case "proxy":
		return e.Proxy
	}
	at := e.Time.In(k.zone)
	switch key {
	case "weekday":
		return at.Weekday().String()
	case "week":
		at = at.AddDate(0, 0, -(int(at.Weekday())+6)%7)
	}
	return at.Format(timeLayouts[key])
}
