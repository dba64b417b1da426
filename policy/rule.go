package policy

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"time"

	"sqlgloss/review"
)

// Action is what a rule does with a statement that it matches.
type Action string

// The actions.
const (
	Deny    Action = "deny"
	Confirm Action = "confirm"
	Alert   Action = "alert"
)

// Spec is a rule as the settings give it.
type Spec struct {
	Name string
	When Filters
	// Unless has the exceptions, of which any one will do.
	Unless []Filters
	Then   Action
	// DryRun only records that the rule matched.
	DryRun bool
	// UnknownRoutines takes a routine whose body is not known for one that may do anything.
	UnknownRoutines bool
	// Sum, if set, holds an alert back until the matches add up to it.
	Sum *review.Limit
}

// Filters are those of one search, by the names of review.FilterKeys.
type Filters = map[string][]string

// Site is what rules need of the other settings.
type Site struct {
	Proxy        string
	Zone         *time.Location
	WorkingHours string
}

// Rule is a Spec made ready for use.
type Rule struct {
	Spec
	when   *search
	unless []*search

	hasBaseline bool
}

// maxRules bounds the work for a statement, and the metrics' series.
const maxRules = 1000

// A name stands in errors, labels and a search's list as it is.
var nameForm = regexp.MustCompile(`^[\p{L}\p{N}][\p{L}\p{M}\p{N} ._:/-]{0,63}$`)

// New checks the specs, and reads the files that they name. An error names each bad rule and its cause.
func New(specs []Spec, site Site) (*Rules, error) {
	if len(specs) > maxRules {
		return nil, fmt.Errorf("rules: there are %d, and the most is %d", len(specs), maxRules)
	}
	if len(specs) == 0 {
		return nil, nil
	}
	rules := &Rules{proxy: site.Proxy, words: map[string]*review.Matcher{}, baselines: map[string]*baseline{}}
	var errs []error
	for i, spec := range specs {
		if spec.Name == "" {
			errs = append(errs, fmt.Errorf("rules: rule %d has no name", i+1))
			continue
		}
		rule, err := rules.newRule(spec, site)
		if slices.ContainsFunc(specs[:i], func(other Spec) bool { return other.Name == spec.Name }) {
			err = errors.New("an earlier rule has the same name")
		}
		if err != nil {
			errs = append(errs, fmt.Errorf("rules: rule %.80q: %w", spec.Name, err))
			continue
		}
		rules.add(rule)
	}
	if len(errs) == 0 {
		errs = rules.checkReferences()
	}
	if len(errs) > 0 {
		return nil, errors.Join(errs...)
	}
	return rules, nil
}

// checkReferences finds each filter on rules that can never hold. An alert sees the gates, and the alerts above it.
func (r *Rules) checkReferences() (errs []error) {
	var seen []string
	for _, gate := range r.gates {
		seen = append(seen, gate.Name)
	}
	for _, rule := range r.alerts {
		for _, s := range rule.searches() {
			for _, item := range s.filter.Rules {
				if !slices.ContainsFunc(seen, review.AnyName([]string{item})) {
					const cause = "no rule of that name denies, confirms, or stands above this one"
					errs = append(errs, fmt.Errorf("rules: rule %.80q: rule is %.80q: %s", rule.Name, item, cause))
				}
			}
		}
		seen = append(seen, rule.Name)
	}
	return errs
}

func (r *Rule) searches() []*search { return append([]*search{r.when}, r.unless...) }

func (r *Rules) newRule(spec Spec, site Site) (*Rule, error) {
	if err := spec.prepareSum(); err != nil {
		return nil, fmt.Errorf("sum: %w", err)
	}
	switch {
	case !nameForm.MatchString(spec.Name):
		return nil, errors.New("want a name of at most 64 letters, digits and hyphens, such as no-mass-change")
	case spec.Then != Deny && spec.Then != Confirm && spec.Then != Alert:
		return nil, fmt.Errorf("then is %.80q: want deny, confirm or alert", spec.Then)
	case len(spec.When)+len(spec.Unless) == 0:
		return nil, errors.New("it has no when, so it would match everything")
	}
	when, err := r.newSearch(spec.When, spec.Then, site)
	if err != nil {
		return nil, fmt.Errorf("when: %w", err)
	}
	rule := &Rule{Spec: spec, when: when}
	for _, filters := range spec.Unless {
		if len(filters) == 0 {
			return nil, errors.New("unless has no filters, so the rule would match nothing")
		}
		unless, err := r.newSearch(filters, spec.Then, site)
		if err != nil {
			return nil, fmt.Errorf("unless: %w", err)
		}
		rule.unless = append(rule.unless, unless)
	}
	return rule, nil
}
