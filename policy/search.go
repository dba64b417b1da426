package policy

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"sqlgloss/audit"
	"sqlgloss/review"
	"sqlgloss/sqlgraph/risk"
)

// search is a rule's when, or one of its exceptions.
type search struct {
	filter  review.Filter
	matcher *review.Matcher
	// wordings has a search for each item of words, of which any will do. To a filter they are all one list.
	wordings []*review.Matcher
	// baselines, if there are any, must have the statement's shape in one of them.
	baselines []*baseline

	// sender has the filters on who sends a statement and when. readsStatement says that there are others.
	sender         *review.Matcher
	readsStatement bool
	// places has the filters on tables and databases, if there are any.
	places *review.Matcher
}

// working, as the value of hours or outside-hours, stands for Site.WorkingHours.
const working = "working"

const baselineKey = "baseline"

var (
	// afterwards has the filters that only a finished record can answer.
	afterwards = []string{"outcome", "min-duration", "min-rows", "event", "rule", "decision"}
	// inTheLog has those that only the log can answer, once it has numbered the record or has later ones.
	inTheLog = []string{"effect", "seq", "session", "txn", "log"}
	// ofTheSender has those that hold whatever the statement says.
	ofTheSender = []string{
		"user", "person", "program", "client", "conn", "proxy", "since", "until", "hours", "outside-hours",
	}
	// single has those that take one value.
	single = []string{"since", "until", "min-duration", "min-rows", "conn", "writes", "unknown-reach"}
)

func (r *Rules) newSearch(filters Filters, action Action, site Site) (*search, error) {
	s := &search{}
	var sender search
	for _, name := range slices.Sorted(maps.Keys(filters)) {
		key, values := strings.ReplaceAll(name, "_", "-"), filters[name]
		var err error
		if key == baselineKey {
			s.baselines, err = r.readBaselines(values)
		} else {
			err = s.set(key, values, action, site)
		}
		if err != nil {
			return nil, err
		}
		if slices.Contains(ofTheSender, key) {
			_ = sender.set(key, values, action, site) // it has been taken once
		} else {
			s.readsStatement = true
		}
	}
	wordless := s.filter
	wordless.Words = nil
	s.matcher = review.NewMatcher(wordless)
	s.sender = review.NewMatcher(sender.filter)
	if places := (review.Filter{Tables: s.filter.Tables, Databases: s.filter.Databases}); !places.IsEmpty() {
		s.places = review.NewMatcher(places)
	}
	return s, nil
}

// readBaselines reads each file once for all rules.
func (r *Rules) readBaselines(paths []string) (baselines []*baseline, err error) {
	if len(paths) == 0 {
		return nil, errors.New("baseline has an empty list")
	}
	for _, path := range paths {
		b := r.baselines[path]
		if b == nil {
			b, err = readBaseline(path)
		}
		if err != nil {
			return nil, fmt.Errorf("baseline is %.200q: %w", path, err)
		}
		r.baselines[path] = b
		baselines = append(baselines, b)
	}
	return baselines, nil
}

func (s *search) set(key string, values []string, action Action, site Site) error {
	if err := checkKey(key, action); err != nil {
		return err
	}
	if len(values) == 0 {
		return fmt.Errorf("%s has an empty list", key)
	}
	if len(values) > 1 && slices.Contains(single, key) {
		return fmt.Errorf("%s takes one value", key)
	}
	now := time.Now().In(site.Zone)
	for _, value := range values {
		if strings.HasSuffix(key, "hours") && value == working {
			value = site.WorkingHours
		}
		earlier := len(s.filter.Words)
		if err := s.filter.Set(key, value, now); err != nil {
			return err
		}
		if words := s.filter.Words[earlier:]; len(words) > 0 {
			s.wordings = append(s.wordings, review.NewMatcher(review.Filter{Words: words}))
		}
		if err := checkValue(key, value, action, now); err != nil {
			return fmt.Errorf("%s is %.80q: %w", key, value, err)
		}
	}
	return nil
}

func checkKey(key string, action Action) error {
	known := []string{baselineKey}
	for _, k := range review.FilterKeys {
		if !slices.Contains(inTheLog, k.Name) {
			known = append(known, k.Name)
		}
	}
	isLate := slices.Contains(afterwards, key) || slices.Contains(inTheLog, key)
	switch {
	case action != Alert && isLate:
		return fmt.Errorf("%s cannot be known before a statement runs, so it cannot %s one", key, action)
	case slices.Contains(inTheLog, key):
		return fmt.Errorf("%s cannot be known when a record is written; outcome can", key)
	case !slices.Contains(known, key):
		return fmt.Errorf("there is no filter %.80q; want one of %s", key, strings.Join(known, ", "))
	}
	return nil
}

// checkValue refuses what a search takes, but a rule would not do as its writer meant.
func checkValue(key, value string, action Action, now time.Time) error {
	var f, later review.Filter
	_ = f.Set(key, value, now) // it has been taken once
	_ = later.Set(key, value, now.AddDate(0, 0, 1))
	switch {
	case f.IsEmpty():
		return errors.New("that filters nothing; leave it out, or put its opposite under unless")
	case !f.Since.Equal(later.Since), !f.Until.Equal(later.Until):
		return errors.New("a rule stays in force, so it wants a date; for times of day use hours")
	case action != Alert && slices.ContainsFunc(f.Risks, isOnlyKnownAfterwards):
		return fmt.Errorf("that cannot be known before a statement runs, so it cannot %s one; no_where can", action)
	case slices.ContainsFunc(slices.Concat(f.Tables, f.Databases, f.Users), hasPercent):
		return errors.New("write * for any text in a name, and not %")
	case action != Alert && f.NamesHost():
		return errors.New("the proxy sees addresses, and no host names; want one such as 127.0.0.1, 10.0.0.0/8 or unix")
	}
	return nil
}

func hasPercent(name string) bool { return strings.Contains(name, "%") }

func isOnlyKnownAfterwards(item string) bool {
	beforehand := &audit.Record{Risks: (risk.All &^ risk.MassChange).Names()}
	return !review.NewMatcher(review.Filter{Risks: []string{item}}).Matches(beforehand)
}

func (s *search) finds(rec *audit.Record) bool {
	if !s.matcher.Matches(rec) {
		return false
	}
	if len(s.wordings) > 0 && !slices.ContainsFunc(s.wordings, func(m *review.Matcher) bool { return m.Matches(rec) }) {
		return false
	}
	return len(s.baselines) == 0 || slices.ContainsFunc(s.baselines, func(b *baseline) bool { return b.has(rec) })
}

// findsSender is finds for a statement that may be any.
func (s *search) findsSender(rec *audit.Record) bool { return s.sender.Matches(rec) }

// readsEnglish is true for a search that rests on the explanation: its words, or that it is not complete.
func (s *search) readsEnglish() bool {
	unexplained := &audit.Record{Risks: risk.Unanalysed.Names()}
	return len(s.filter.Words) > 0 ||
		len(s.filter.Risks) > 0 && review.NewMatcher(review.Filter{Risks: s.filter.Risks}).Matches(unexplained)
}
