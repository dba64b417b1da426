package review

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math/bits"
	"slices"
	"time"

	"sqlgloss/audit"
)

// Limit is an amount of rows or of statements within a sliding window of time.
type Limit struct {
	Rows, Statements uint64 // one of them is set
	Within           time.Duration
	// Per says whose records add up: one of the Per constants. The default is PerUser.
	Per string
}

// Whose records add up.
const (
	PerUser   = "user"
	PerPerson = "person" // or the account, for a record that names none
	PerClient = "client"
	PerAll    = "all"
)

const (
	minWithin = time.Second
	maxWithin = 31 * 24 * time.Hour
	// windowSteps is how finely a window slides. A record counts for up to one step too long, and never too short.
	windowSteps = 20
	maxTallies  = 5000
)

// Check says what is wrong with a limit.
func (l Limit) Check() error {
	switch {
	case (l.Rows == 0) == (l.Statements == 0):
		return errors.New("want either rows or statements, as in {rows: 10000, within: 1h}")
	case l.Within < minWithin || l.Within > maxWithin:
		return errors.New("want within from 1s to 744h, as in {rows: 10000, within: 1h}")
	case !slices.Contains([]string{"", PerUser, PerPerson, PerClient, PerAll}, l.Per):
		return fmt.Errorf("per is %.80q: want user, person, client or all", l.Per)
	}
	return nil
}

// Whose names the sum that a record adds to, such as "the account ann".
func (l Limit) Whose(r *audit.Record) string {
	switch {
	case l.Per == PerAll:
		return "all clients"
	case l.Per == PerClient:
		return fmt.Sprintf("the address %.100s", r.Host())
	case l.Per == PerPerson && r.Person != "":
		return fmt.Sprintf("the person %.100s", r.Person)
	}
	return fmt.Sprintf("the account %.100s", r.User)
}

// Amount is what some records add up to.
type Amount struct {
	Rows       uint64    `json:"rows"`
	Statements uint64    `json:"statements"`
	From       time.Time `json:"from"`
	To         time.Time `json:"to"`
}

func (a *Amount) add(b Amount) {
	if a.Statements == 0 || b.From.Before(a.From) {
		a.From = b.From
	}
	a.To = later(a.To, b.To)
	a.Rows += b.Rows
	a.Statements += b.Statements
}

// Tallies add up records over a window, for alerts and for reports. The zero value is empty.
// It is kept as JSON over a restart, so its form is a stored format.
type Tallies struct {
	ByWhose map[string]*tally `json:"by_whose,omitempty"`
}

type tally struct {
	// Steps have what came since the limit was last reached, oldest first.
	Steps []Amount `json:"steps,omitempty"`
	// Run has all since the limit was first reached. It ends once a whole window passes without that.
	Run     *Amount   `json:"run,omitempty"`
	Reached time.Time `json:"reached,omitzero"`
}

// Add counts a record. Each time that the limit is reached, it gives the run, and counts afresh.
// A run is the same value for as long as it lasts, and grows with each later record.
func (s *Tallies) Add(l Limit, r *audit.Record) (run *Amount) {
	amount := Amount{Statements: 1, From: r.Time, To: r.Time}
	if r.Rows != nil {
		amount.Rows = *r.Rows
	}
	if l.Rows > 0 && amount.Rows == 0 {
		return nil
	}
	t := s.of(l, r)
	t.expire(l, r.Time)
	if len(t.Steps) == 0 || r.Time.Sub(t.Steps[len(t.Steps)-1].From) > l.Within/windowSteps {
		t.Steps = append(t.Steps, Amount{})
	}
	t.Steps[len(t.Steps)-1].add(amount)
	if t.Run != nil {
		t.Run.add(amount)
	}
	sum := t.sum()
	if sum.Rows < l.Rows || sum.Statements < l.Statements {
		return nil
	}
	t.Steps = nil
	t.Reached = r.Time
	t.Run = cmp.Or(t.Run, new(sum))
	return t.Run
}

func (s *Tallies) of(l Limit, r *audit.Record) *tally {
	whose := l.Whose(r)
	if s.ByWhose == nil {
		s.ByWhose = map[string]*tally{}
	}
	if s.ByWhose[whose] == nil {
		s.makeRoom(l, r.Time)
		s.ByWhose[whose] = new(tally)
	}
	return s.ByWhose[whose]
}

// makeRoom forgets the smallest sums in a flood of names.
func (s *Tallies) makeRoom(l Limit, now time.Time) {
	if len(s.ByWhose) < maxTallies {
		return
	}
	s.Expire(l, now)
	for size := 0; len(s.ByWhose) > maxTallies/2; size++ {
		for whose, t := range s.ByWhose {
			if len(s.ByWhose) > maxTallies/2 && bits.Len64(t.progress(l)) <= size {
				delete(s.ByWhose, whose)
			}
		}
	}
}

// Expire forgets what has left the window by now.
func (s *Tallies) Expire(l Limit, now time.Time) {
	maps.DeleteFunc(s.ByWhose, func(_ string, t *tally) bool {
		t.expire(l, now)
		return len(t.Steps) == 0 && t.Run == nil
	})
}

// expire also drops what lies far ahead, as after a clock was set back.
func (t *tally) expire(l Limit, now time.Time) {
	t.Steps = slices.DeleteFunc(t.Steps, func(step Amount) bool { return now.Sub(step.To).Abs() > l.Within })
	if now.Sub(t.Reached).Abs() > l.Within {
		t.Run = nil
	}
}

func (t *tally) sum() (sum Amount) {
	for _, step := range t.Steps {
		sum.add(step)
	}
	return sum
}

func (t *tally) progress(l Limit) uint64 {
	sum := t.sum()
	return either(l.Rows > 0, sum.Rows, sum.Statements)
}
