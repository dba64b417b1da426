package alert

import (
	"cmp"
	"fmt"
	"net/url"
	"strings"
	"time"

	"sqlgloss/audit"
	"sqlgloss/internal/logtext"
	"sqlgloss/review"
	"sqlgloss/review/present"
)

// version is that of an alert's JSON.
const version = 1

// Kind says what an alert is about.
type Kind string

const (
	kindRule         Kind = "rule"
	kindDenied       Kind = "denied"
	kindConfirmed    Kind = "confirmed"
	kindBulkRead     Kind = "bulk_read"
	kindBypass       Kind = "bypass"
	kindLogFailing   Kind = "log_failing"
	kindLogRecovered Kind = "log_recovered"
	kindLogDisturbed Kind = "log_disturbed"
	kindVerifyFailed Kind = "verify_failed"
	kindTest         Kind = "test"
)

func (k Kind) severity() string {
	switch k {
	case kindBypass, kindLogFailing, kindLogDisturbed, kindVerifyFailed:
		return "critical"
	case kindConfirmed, kindTest:
		return "info"
	}
	return "warning"
}

// Alert is what a webhook gets, and what a follower's file keeps. Each text is one line, with no controls.
type Alert struct {
	V        int       `json:"v"`
	ID       string    `json:"id"`
	Summary  string    `json:"summary"`
	Reason   string    `json:"reason"`
	Kind     Kind      `json:"kind"`
	Rule     string    `json:"rule,omitempty"`
	Severity string    `json:"severity"`
	Time     time.Time `json:"time"`
	Proxy    string    `json:"proxy,omitempty"`
	Link     string    `json:"link,omitempty"` // set as it is sent

	// Count is how many occurrences it stands for, from Since on. The other fields are of the latest.
	Count  uint64    `json:"count"`
	Since  time.Time `json:"since"`
	Group  string    `json:"group"`
	Repeat bool      `json:"repeat,omitempty"` // it is not the first of its group

	Log     string         `json:"log,omitempty"`
	Seq     uint64         `json:"seq,omitempty"`
	User    string         `json:"user,omitempty"`
	Person  string         `json:"person,omitempty"`
	Client  string         `json:"client,omitempty"`
	DB      string         `json:"db,omitempty"`
	SQL     string         `json:"sql,omitempty"`
	Reads   []string       `json:"reads,omitempty"`
	Writes  []string       `json:"writes,omitempty"`
	Risks   []string       `json:"risks,omitempty"`
	Outcome audit.Outcome  `json:"outcome,omitempty"`
	Error   string         `json:"error,omitempty"`
	Rows    *uint64        `json:"rows,omitempty"`
	Sum     *review.Amount `json:"sum,omitempty"`

	// sort is the same for its repeats.
	sort string
}

// The most bytes of a text and of a name, and the most names in a list.
const (
	maxText  = 1000
	maxName  = 200
	maxNames = 20
)

func newAlert(kind Kind, at time.Time, summary, reason string) *Alert {
	at = at.UTC().Truncate(time.Microsecond)
	return &Alert{
		V: version, ID: fmt.Sprintf("%s:%d", kind, at.UnixMicro()), Kind: kind, Severity: kind.severity(),
		Summary: shown(summary, maxText), Reason: shown(reason, maxText), Time: at, Count: 1, Since: at,
	}
}

// ofEntry makes the alert of one record. rule may be empty.
func ofEntry(e *review.Entry, kind Kind, rule, reason string) *Alert {
	a := newAlert(kind, e.Time, e.Headline(), reason)
	a.Rule = shown(rule, maxName)
	a.ID = fmt.Sprintf("%s:%d:%s", e.Log.ID, e.Seq, strings.TrimSuffix(string(kind)+":"+a.Rule, ":"))
	a.Proxy = shown(e.Proxy, maxName)
	a.Log = e.Log.ID
	a.Seq = e.Seq
	a.User = shown(e.User, maxName)
	a.Person = shown(e.Person, maxName)
	a.Client = shown(e.Host(), maxName)
	a.DB = shown(e.DB, maxName)
	a.SQL = shown(e.SQL, maxText)
	a.Reads = shownList(e.AllReads())
	a.Writes = shownList(e.AllWrites())
	a.Risks = shownList(e.Risks)
	a.Outcome = audit.Outcome(shown(string(e.Outcome), maxName))
	a.Error = shown(e.Error, maxText)
	if e.Rows != nil {
		a.Rows = new(*e.Rows)
	}
	a.sort = fmt.Sprintf("%q", []any{e.Event, e.Digest, a.Outcome, a.Person, a.Client, a.DB, a.Writes})
	return a
}

// Unverified makes the alert of a log that does not verify.
func Unverified(p review.Proof) *Alert {
	a := newAlert(kindVerifyFailed, time.Now(), "The audit log does not verify.", "Found: "+p.Damage)
	a.Log = shown(p.Log, maxName)
	a.Proxy = shown(p.Proxy, maxName)
	a.ID += ":" + a.Log
	a.sort = a.Log + a.Reason
	return a
}

// Failing makes the alert of a log that cannot be written.
func Failing(cause error) *Alert {
	return newAlert(kindLogFailing, time.Now(), "The audit log cannot be written.", "The cause: "+cause.Error())
}

// Test makes an alert that says that nothing is wrong.
func Test() *Alert {
	return newAlert(kindTest, time.Now(), "This is a test of sqlgloss's alerts.", "Nothing is wrong.")
}

// shown copies its text, which would else keep a whole line of the log in memory.
func shown(text string, size int) string {
	if len(text) > size {
		text = logtext.Cut(text, size) + "…"
	}
	return strings.Clone(present.Line(text))
}

func shownList(names []string) (list []string) {
	for _, name := range names[:min(len(names), maxNames)] {
		list = append(list, shown(name, maxName))
	}
	return list
}

// name is what people call it.
func (a *Alert) name() string { return cmp.Or(a.Rule, string(a.Kind)) }

// follow makes a stand for an earlier alert too.
func (a *Alert) follow(earlier *Alert) {
	a.Count += earlier.Count
	a.Since = earlier.Since
}

// page is the address in the console that tells more.
func (a *Alert) page() string {
	switch {
	case a.Seq != 0:
		return fmt.Sprintf("/record?log=%s&seq=%d", url.QueryEscape(a.Log), a.Seq)
	case a.Kind == kindTest:
		return "/"
	}
	return "/chain"
}

const timeLayout = "2006-01-02 15:04:05 MST"

// description is all but the summary and the link, in lines for people.
func (a *Alert) description() string {
	lines := []string{a.Reason}
	if a.Error != "" && a.Kind != kindDenied {
		lines = append(lines, "Error: "+a.Error)
	}
	if a.Count > 1 {
		since := a.Since.Format(timeLayout)
		lines = append(lines, fmt.Sprintf("This is the latest of %s since %s.", present.Number(a.Count), since))
	}
	facts := []string{a.Time.Format(timeLayout)}
	for _, fact := range [][2]string{
		{"user", a.User}, {"person", a.Person}, {"from", a.Client}, {"db", a.DB}, {"proxy", a.Proxy},
	} {
		if fact[1] != "" {
			facts = append(facts, fact[0]+" "+fact[1])
		}
	}
	if a.Rows != nil {
		facts = append(facts, present.Count(*a.Rows, "row"))
	}
	return strings.Join(append(lines, strings.Join(facts, ", ")), "\n")
}
