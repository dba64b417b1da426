package present

import (
	"fmt"

	"sqlgloss/review"
)

// Said gives what a reviewer did, as the words that follow their name.
func Said(m review.Mark) string {
	switch m.Verdict {
	case review.Expected:
		return "marked it as expected"
	case review.NeedsAction:
		return "marked it as needing action"
	}
	return "signed off" + Leaving(m.Tally)
}

// Leaving says what a sign-off left undone, as the end of a sentence. It is empty if nothing was.
func Leaving(t *review.Tally) string {
	switch {
	case t == nil || t.Open+t.NeedsAction == 0:
		return ""
	case t.NeedsAction == 0:
		return " with " + Count(t.Open, "finding") + " not reviewed"
	case t.Open == 0:
		return " with " + Count(t.NeedsAction, "finding") + " needing action"
	}
	return fmt.Sprintf(" with %s not reviewed and %s needing action", Count(t.Open, "finding"), Number(t.NeedsAction))
}
