package ask

import (
	"cmp"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"sqlgloss/review"
)

// Flag is one of [review.FilterKeys] or [review.ViewKeys]. A switch has no value.
type Flag struct{ Key, Value string }

// Search is what a question means.
type Search struct {
	Flags []Flag
	Notes []string // which reading it took, where the words allow several
}

// Parse gives the filter and the view that the flags set.
func (s *Search) Parse(now time.Time) (f review.Filter, v review.View, err error) {
	for _, flag := range s.Flags {
		value := cmp.Or(flag.Value, "true")
		if review.IsViewKey(flag.Key) {
			err = v.Set(flag.Key, value)
		} else {
			err = f.Set(flag.Key, value, now)
		}
		if err != nil {
			return f, v, err
		}
	}
	return f, v, v.Check()
}

// Query gives the flags as the console's addresses have them.
func (s *Search) Query() url.Values {
	query := url.Values{}
	for _, flag := range s.Flags {
		query.Add(flag.Key, cmp.Or(flag.Value, "true"))
	}
	return query
}

// String gives the flags as a shell reads them.
func (s *Search) String() string {
	words := make([]string, len(s.Flags))
	for i, flag := range s.Flags {
		words[i] = "--" + flag.Key
		if flag.Value != "" {
			words[i] += " " + quote(flag.Value)
		}
	}
	return strings.Join(words, " ")
}

var plainWord = regexp.MustCompile(`^[\w@%+:,./-]+$`)

func quote(text string) string {
	if plainWord.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}

// Refusal is the error for a question that is not understood, or that no search answers.
type Refusal struct {
	Words  []string // as they were typed
	Reason string
}

func (r *Refusal) Error() string {
	var quoted []string
	for _, words := range r.Words {
		quoted = append(quoted, fmt.Sprintf("%.80q", words))
	}
	if quoted == nil {
		return r.Reason
	}
	return strings.Join(slices.Compact(quoted), ", ") + ": " + r.Reason
}

func refuse(reason string, words ...string) error { return &Refusal{words, reason} }
