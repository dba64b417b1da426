package policy

import (
	"errors"
	"maps"

	"sqlgloss/audit"
)

// prepareSum checks a sum, and leaves logins and the like out of it unless the rule asks for their event.
func (s *Spec) prepareSum() error {
	if s.Sum == nil {
		return nil
	}
	if s.Then == Deny || s.Then == Confirm {
		return errors.New("it is known only after the statements have run, so it can only alert")
	}
	when := Filters{"event": {string(audit.EventQuery), string(audit.EventAsk), string(audit.EventCommand)}}
	maps.Copy(when, s.When)
	s.When = when
	return s.Sum.Check()
}
