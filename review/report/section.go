package report

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"sqlgloss/audit"
	"sqlgloss/review"
	"sqlgloss/review/page"
	"sqlgloss/review/present"
)

// maxAccounts bounds a section's sums. Accounts that come later share the row with no name.
const maxAccounts = 1000

// Section is the events of one topic.
type Section struct {
	ID       string   `json:"id"`
	Title    string   `json:"title"`
	Control  string   `json:"control"`
	About    string   `json:"about"`
	Warnings []string `json:"warnings,omitempty"`

	Count    uint64         `json:"count"`
	Findings uint64         `json:"findings"`
	Accounts []*Account     `json:"accounts"`
	Activity *page.Timeline `json:"-"`

	Events    []Event `json:"events"`
	NotListed uint64  `json:"not_listed"`

	topic    *topic
	accounts map[string]*Account
	// sorts has those of its events so far, and no listed event has less claim than leastClaim.
	sorts      memory
	leastClaim Gravity
}

// Event is an entry in a section, with long texts shortened.
type Event struct {
	Entry *review.Entry `json:"record"`
	Note  string        `json:"note,omitempty"`
	// Finding is the ID of its group, and State says whether a reviewer has seen this event of that.
	Finding string `json:"finding,omitempty"`
	State   State  `json:"state,omitempty"`

	claim Gravity
	burst *run // that it starts
}

// Account sums up one account's events in a section.
type Account struct {
	User   string    `json:"user"`
	Events uint64    `json:"events"`
	Failed uint64    `json:"failed"`
	Rows   uint64    `json:"rows"`
	First  time.Time `json:"first"`
	Last   time.Time `json:"last"`
}

func newSection(p part, period Period, zone *time.Location) *Section {
	return &Section{
		ID: p.id, Title: p.title, Control: p.control, About: p.about, Events: []Event{},
		Activity: page.NewTimeline(period.Since, period.Until, zone), topic: p.topic, accounts: map[string]*Account{},
	}
}

func (s *Section) add(event *event, listed Event, maxListed int) {
	e := event.Entry
	s.Count++
	if s.topic.findings {
		s.Findings++
	}
	if maxListed > 0 && !s.topic.summed {
		s.list(event, listed, maxListed)
	}
	s.NotListed = s.Count - uint64(len(s.Events))
	bar := barOf(e)
	s.Activity.Add(bar)
	a := s.account(e)
	a.Events++
	a.Failed += bar.Errors
	if e.Rows != nil {
		a.Rows += *e.Rows
	}
	if a.First.IsZero() || e.Time.Before(a.First) {
		a.First = e.Time
	}
	if e.Time.After(a.Last) {
		a.Last = e.Time
	}
}

func (s *Section) list(e *event, listed Event, maxListed int) {
	listed.claim = s.claim(e)
	if len(s.Events) < maxListed || s.makeRoom(listed.claim) {
		listed.Entry = page.Brief(e.Entry)
		if s.topic == denialBursts {
			listed.burst = e.bursts.current
		}
		s.Events = append(s.Events, listed)
	}
}

// sumUpBursts adds what was not known when each began.
func (s *Section) sumUpBursts() {
	for i, e := range s.Events {
		if e.burst != nil {
			s.Events[i].Note += " The whole burst has " + present.Count(e.burst.denials, "denial") + "."
		}
	}
}

func (s *Section) account(e *review.Entry) *Account {
	if a := s.accounts[e.User]; a != nil {
		return a
	}
	name := page.Name(e.User)
	if s.accounts[name] == nil && len(s.accounts) >= maxAccounts {
		name = ""
	}
	if s.accounts[name] == nil {
		s.accounts[name] = &Account{User: name}
	}
	return s.accounts[name]
}

func barOf(e *review.Entry) page.Bar {
	bar := page.Bar{Start: e.Time, Records: 1}
	if e.IsWrite() {
		bar.Writes = 1
	}
	if e.Outcome == audit.OutcomeError {
		bar.Errors = 1
	}
	return bar
}

func (s *Section) sortAccounts() {
	s.Accounts = slices.AppendSeq([]*Account{}, maps.Values(s.accounts))
	slices.SortFunc(s.Accounts, func(a, b *Account) int {
		return cmp.Or(cmp.Compare(b.Events, a.Events), cmp.Compare(a.User, b.User))
	})
}

// warn says what the section lacked, so that an empty one is not taken for a clean one.
func (s *Section) warn(e *event) {
	add := func(needed need, lacking bool, text string) {
		if s.topic.needs&needed != 0 && lacking {
			s.Warnings = append(s.Warnings, text)
		}
	}
	add(needsSensitive, len(e.SensitiveTables)+len(e.SensitiveColumns) == 0,
		"No table or column is named as sensitive (sensitive.tables, sensitive.columns), "+
			"so this has only what the proxy marked as it logged.")
	add(needsApplications, len(e.ApplicationAccounts) == 0,
		"No application account is named (report.application_accounts), so every account counts as a person's.")
	add(needsPrivileged, len(e.PrivilegedAccounts) == 0, "No privileged account is named (report.privileged_accounts).")
	add(needsBaseline, e.baseline.Records == 0, "The log has no records in the baseline, so everything counts as new.")
	add(needsBaseline, e.baseline.overflowed(),
		"There were too many different names or shapes to remember, so some that are listed may not be new.")
}
