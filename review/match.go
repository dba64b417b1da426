package review

import (
	"slices"
	"strings"
	"time"

	"sqlgloss/audit"
	"sqlgloss/review/store"
)

// Matcher is a [Filter] made ready for use. It knows nothing of stores or of other
// records, never changes, and may be used by many goroutines.
type Matcher struct {
	filter  Filter
	tests   []nameTest
	words   []string // in lower case
	logs    func(id string) bool
	effects func(effect string) bool
}

// nameTest is one of a filter's lists of names.
type nameTest struct {
	store.Test
	names namesOf
}

// namesOf reports whether accepts holds for any of a record's names of one kind.
type namesOf func(r *audit.Record, accepts func(name string) bool) bool

// NewMatcher prepares f.
func NewMatcher(f Filter) *Matcher {
	m := &Matcher{filter: f, logs: anyOf(f.Logs), effects: anyOf(f.Effects)}
	add := func(items []string, accepts func(string) bool, attribute store.Attribute, names namesOf) {
		if len(items) > 0 {
			m.tests = append(m.tests, nameTest{store.Test{Attribute: attribute, Accepts: accepts}, names})
		}
	}
	add(f.Proxies, anyOf(f.Proxies), store.Proxy, one(func(r *audit.Record) string { return r.Proxy }))
	add(f.Users, anyOf(withoutHosts(f.Users)), store.User, usersOf(f.Users))
	add(f.Persons, anyOf(f.Persons), store.Person, one(func(r *audit.Record) string { return r.Person }))
	add(f.Programs, anyOf(f.Programs), store.Program, one(func(r *audit.Record) string { return r.Program }))
	add(f.Events, anyOf(f.Events), store.Event, one(func(r *audit.Record) audit.Event { return r.Event }))
	add(f.Outcomes, anyOf(f.Outcomes), store.Outcome, one(func(r *audit.Record) audit.Outcome { return r.Outcome }))
	add(f.Kinds, anyOf(f.Kinds), store.Kind, kindThatRan)
	add(f.Digests, anyOf(f.Digests, "%*"), store.Digest, digestThatRan)
	add(f.Risks, anyOf(f.Risks), store.Risk, risksOf)
	add(f.Rules, anyOf(f.Rules), store.Rule, rulesOf)
	add(f.Decisions, anyOf(f.Decisions), store.Decision, one(func(r *audit.Record) audit.Decision { return r.Decision }))
	add(f.Databases, anyOf(f.Databases, "%.*"), store.DatabaseOrTable, databaseOrTables)
	if f.Writes {
		add(f.Tables, AnyTable(f.Tables), store.WrittenTable, writtenTables)
	} else {
		add(f.Tables, AnyTable(f.Tables), store.Table, usedTables)
	}
	add(f.Clients, anyHost(f.Clients), store.Host, one((*audit.Record).Host)) // the slowest
	for _, word := range f.Words {
		m.words = append(m.words, strings.ToLower(word))
	}
	return m
}

func one[T ~string](name func(*audit.Record) T) namesOf {
	return func(r *audit.Record, accepts func(string) bool) bool { return accepts(string(name(r))) }
}

// usersOf tests a record's user, and for the items that have an @ also its user@host.
func usersOf(items []string) namesOf {
	if !namesHosts(items) {
		return one(func(r *audit.Record) string { return r.User })
	}
	names := anyOf(items)
	accounts := anyOf(slices.DeleteFunc(slices.Clone(items), func(item string) bool { return !namesHost(item) }))
	inRange := accountsInRanges(items)
	return func(r *audit.Record, _ func(string) bool) bool {
		if r.User == "" {
			return false
		}
		return names(r.User) || accounts(r.User+"@"+r.Host()) || accounts(r.User+"@"+r.Client) || inRange(r)
	}
}

// accountsInRanges tests a record against the items of the form app@10.0.0.0/8.
func accountsInRanges(items []string) func(*audit.Record) bool {
	type account struct{ name, host func(string) bool }
	var accounts []account
	for _, item := range items {
		if name, host := splitAccount(item); strings.Contains(host, "/") {
			accounts = append(accounts, account{anyOf([]string{name}), anyHost([]string{host})})
		}
	}
	return func(r *audit.Record) bool {
		return slices.ContainsFunc(accounts, func(a account) bool { return a.name(r.User) && a.host(r.Host()) })
	}
}

func kindThatRan(r *audit.Record, accepts func(string) bool) bool {
	kind, _ := r.Ran()
	return accepts(string(kind))
}

func digestThatRan(r *audit.Record, accepts func(string) bool) bool {
	_, digest := r.Ran()
	return accepts(digest)
}

func risksOf(r *audit.Record, accepts func(string) bool) bool {
	return slices.ContainsFunc(r.Risks, accepts)
}

func rulesOf(r *audit.Record, accepts func(string) bool) bool {
	return slices.ContainsFunc(r.Rule, accepts)
}

func writtenTables(r *audit.Record, accepts func(string) bool) bool {
	return slices.ContainsFunc(r.AllWrites(), accepts)
}

func usedTables(r *audit.Record, accepts func(string) bool) bool {
	return writtenTables(r, accepts) || slices.ContainsFunc(r.AllReads(), accepts)
}

func databaseOrTables(r *audit.Record, accepts func(string) bool) bool {
	return accepts(r.DB) || usedTables(r, accepts)
}

// Matches reports whether r meets the filter. It leaves out the two things that
// no record tells alone: which log it is in, and which effect it had.
func (m *Matcher) Matches(r *audit.Record) bool {
	// Rules ask this of every statement, and a name settles most of them.
	for i := range m.tests {
		if test := &m.tests[i]; !test.names(r, test.Accepts) {
			return false
		}
	}
	f := &m.filter
	switch {
	case !m.matchesHeader(&audit.Header{Seq: r.Seq, Time: r.Time, Event: r.Event, Txn: r.Txn}),
		f.NoConsole && r.Event == audit.EventConsole,
		f.Conn != 0 && r.Conn != f.Conn,
		f.Session != 0 && r.Session != f.Session,
		f.Writes && !r.IsWrite(),
		f.UnknownReach && !r.HasUnknownReach(),
		f.mayWrite && !mayWrite(r),
		len(f.Effects) > 0 && !r.IsWrite() && !r.NotRun() && !r.WasStopped(),
		f.MinDuration > 0 && (!r.IsStatement() || r.DurationUS < minMicros(f.MinDuration)),
		f.MinRows > 0 && (r.Rows == nil || *r.Rows < f.MinRows):
		return false
	}
	for _, word := range m.words {
		if !hasWord(r, word) {
			return false
		}
	}
	return true
}

// matchesHeader is the part of Matches that needs only the start of a line.
func (m *Matcher) matchesHeader(h *audit.Header) bool {
	f := &m.filter
	switch {
	case h.Time.Before(f.Since),
		!f.Until.IsZero() && !h.Time.Before(f.Until),
		f.Hours.isSet() && !f.Hours.Include(h.Time.In(f.Zone)),
		f.OutsideHours.isSet() && f.OutsideHours.Include(h.Time.In(f.Zone)),
		h.Event == audit.EventSeal && !m.showsSeals(),
		f.Seq != 0 && h.Seq != f.Seq,
		f.Txn != 0 && h.Txn != f.Txn:
		return false
	}
	return true
}

func (m *Matcher) showsSeals() bool { return len(m.filter.Events) > 0 || m.filter.Seq != 0 }

func (m *Matcher) matchesLog(log Log) bool { return len(m.filter.Logs) == 0 || m.logs(log.ID) }

func (m *Matcher) matchesEffect(effect Effect) bool {
	return len(m.filter.Effects) == 0 || m.effects(string(effect))
}

// minMicros is 0 only for no bound.
func minMicros(bound time.Duration) int64 {
	if bound <= 0 {
		return 0
	}
	return max(1, bound.Microseconds())
}

var proseFields = slices.DeleteFunc(slices.Clone(audit.Fields), func(f *audit.Field) bool { return !f.Prose })

func hasWord(r *audit.Record, word string) bool {
	for _, f := range proseFields {
		if containsLower(f.Text(r), word) {
			return true
		}
	}
	if isWordedWhenRead(r.Event) && containsLower((&Entry{Record: *r}).Sentence(), word) {
		return true
	}
	return slices.ContainsFunc(r.Params, func(p audit.Param) bool { return containsLower(p.Value, word) })
}

// query tells a store what it may leave out. A field of Filter that
// it cannot pass on must set Partial, or the store's sums would ignore it.
func (m *Matcher) query() store.Query {
	f := &m.filter
	q := store.Query{
		Since: f.Since, Until: f.Until, Conn: f.Conn, Session: f.Session, Txn: f.Txn, Seq: f.Seq,
		NoSeals: !m.showsSeals(), NoConsole: f.NoConsole,
		OnlyWrites: f.onlyWrites(), OnlyWithEffect: len(f.Effects) > 0,
		MinDurationUS: minMicros(f.MinDuration), MinRows: f.MinRows,
		Words: m.words, Partial: len(f.Effects) > 0 || f.UnknownReach || f.Hours.isSet() || f.OutsideHours.isSet(),
		UnknownReach: f.UnknownReach, MayWrite: f.mayWrite,
	}
	q.Partial = q.Partial || namesHosts(f.Users)
	for _, names := range [][]string{f.Persons, f.Programs, f.Rules, f.Decisions} { // a store may have no column for these
		if len(names) == 1 {
			q.Words = slices.Concat(q.Words, newPattern(names[0]))
		}
	}
	if len(f.Logs) > 0 {
		q.Tests = append(q.Tests, store.Test{Attribute: store.LogID, Accepts: m.logs})
	}
	for _, test := range m.tests {
		q.Tests = append(q.Tests, test.Test)
	}
	return q
}
