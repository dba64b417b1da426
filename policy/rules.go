package policy

import (
	"cmp"
	"slices"

	"sqlgloss/audit"
	"sqlgloss/review"
	"sqlgloss/sqlgraph/sqlkind"
)

// Rules are those in force. They never change, and may be used by many goroutines. nil is no rules.
type Rules struct {
	all []*Rule
	// gates are the rules that deny or confirm, and alerts the others.
	gates, alerts []*Rule
	proxy         string
	// words has a search for each word of any rule.
	words     map[string]*review.Matcher
	baselines map[string]*baseline // by path

	confirms, readsEnglish bool
}

func (r *Rules) add(rule *Rule) {
	r.all = append(r.all, rule)
	if rule.Then == Alert {
		r.alerts = append(r.alerts, rule)
	} else {
		r.gates = append(r.gates, rule)
	}
	r.confirms = r.confirms || rule.Then == Confirm && !rule.DryRun
	for _, s := range rule.searches() {
		rule.hasBaseline = rule.hasBaseline || len(s.baselines) > 0
		r.readsEnglish = r.readsEnglish || s.readsEnglish()
		for _, word := range s.filter.Words {
			r.words[word] = review.NewMatcher(review.Filter{Words: []string{word}})
		}
	}
}

// All lists the rules in the order of the settings.
func (r *Rules) All() []*Rule {
	if r == nil {
		return nil
	}
	return r.all
}

// HasGates reports whether any rule is judged before a statement runs.
func (r *Rules) HasGates() bool { return r != nil && len(r.gates) > 0 }

// Confirms reports whether any rule can hold a statement.
func (r *Rules) Confirms() bool { return r != nil && r.confirms }

// ReadsEnglish reports whether any rule rests on a record's explanation, which must then be there.
func (r *Rules) ReadsEnglish() bool { return r != nil && r.readsEnglish }

// Baselines gives the SHA-256 of each baseline file as it was read, by its path.
func (r *Rules) Baselines() map[string]string {
	if r == nil {
		return nil
	}
	sums := map[string]string{}
	for path, b := range r.baselines {
		sums[path] = b.sum
	}
	return sums
}

// Verdict is what the gates make of a statement. The zero Verdict lets it run.
type Verdict struct {
	// Matched names all that match, dry runs too.
	Matched []string
	// Rule is the first that denies, or else the first that wants confirmation.
	Rule *Rule
	// InDoubt says that Rule matches only because the statement could not be read in full.
	InDoubt bool
}

// Outweighs reports whether v stops a statement more firmly than the other does.
func (v Verdict) Outweighs(other Verdict) bool {
	return v.Rule != nil && (other.Rule == nil || v.Rule.Then == Deny && other.Rule.Then != Deny)
}

// Judge applies the gates to the record of a statement that has not run yet.
func (r *Rules) Judge(rec *audit.Record, in *Inside) (verdict Verdict) {
	if !r.HasGates() {
		return verdict
	}
	rec.Proxy = cmp.Or(rec.Proxy, r.proxy) // the log's writer would fill it too late
	doubts := doubtsIn(rec, in)
	letsGo := doubts&doubtAll == 0 && onlyLetsGo(rec)
	for _, rule := range r.gates {
		if letsGo && len(rule.when.filter.Kinds) == 0 {
			continue
		}
		isSure := rule.matches(rec, in)
		if !isSure && (doubts == 0 || !rule.mayMatch(rec, in, doubts)) {
			continue
		}
		verdict.Matched = append(verdict.Matched, rule.Name)
		if !rule.DryRun && (Verdict{Rule: rule}).Outweighs(verdict) {
			verdict.Rule = rule
			verdict.InDoubt = !isSure
		}
	}
	return verdict
}

// onlyLetsGo is true for what a client must be able to do when all else is refused: give up its locks and its login.
func onlyLetsGo(rec *audit.Record) bool {
	return rec.Kind == sqlkind.Rollback || rec.Kind == sqlkind.Unlock ||
		rec.Command == "reset_connection" || rec.Command == string(audit.EventChangeUser)
}

// Mark names in a finished record the alert rules that match it. A begin record is not finished.
func (r *Rules) Mark(rec *audit.Record, in *Inside) {
	if r == nil || rec.Event == audit.EventBegin {
		return
	}
	rec.Proxy = cmp.Or(rec.Proxy, r.proxy)
	for _, rule := range r.alerts {
		if !slices.Contains(rec.Rule, rule.Name) && rule.matches(rec, in) {
			rec.Rule = append(slices.Clip(rec.Rule), rule.Name) // records share the list's memory
		}
	}
}
