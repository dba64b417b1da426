package report

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"sqlgloss/audit"
	"sqlgloss/review"
	"sqlgloss/review/present"
)

// Chain is the verdict on the logs, each from end to end.
type Chain struct {
	Control  string         `json:"control"`
	Intact   bool           `json:"intact"`
	Findings uint64         `json:"findings"` // the logs that failed
	Logs     []review.Proof `json:"logs"`
}

// Coverage is the times of the period that a proxy's log does not cover.
type Coverage struct {
	Control  string       `json:"control"`
	Findings uint64       `json:"findings"`
	Gaps     []review.Gap `json:"gaps"`
}

// maxIdle is how long a proxy may have been silent before that is a finding.
const maxIdle = time.Hour

func isFinding(g review.Gap) bool { return g.Cause != review.GapSilent || g.To.Sub(g.From) > maxIdle }

const disclaimer = "This report is evidence from the audit log. " +
	"It does not state or certify compliance with any standard."

var blindSpots = []string{
	"Connections that go straight to the server, past the proxy. " +
		"Only the network's rules and the server's accounts can rule them out.",
	"Scheduled events and replication. Of views, routines, triggers and cascades, a record says what they can " +
		"reach by the definitions that the catalog had, and not what they did.",
	"The rows themselves. The log has each statement and its number of rows, " +
		"and not the data that was returned or replaced.",
	"The person behind a shared account or an application, beyond what its client claims, " +
		"and access to the server's files and backups.",
}

// prove fills in what the report rests on.
func (r *Report) prove(ctx context.Context, source *review.Source, q Request, survey *review.Survey) error {
	kind := q.Kind
	proofs, err := source.VerifyAndSurvey(ctx, q.Kept, survey)
	if err != nil {
		return err
	}
	if len(proofs) == 0 {
		return errors.New("there is no audit log here")
	}
	r.Chain = Chain{Control: kind.integrity, Logs: proofs}
	for _, p := range proofs {
		if !p.Intact() {
			r.Chain.Findings++
		}
		r.noteSetups(p.Setups, kind)
	}
	r.Chain.Intact = r.Chain.Findings == 0
	gaps := review.Uncovered(proofs, r.Period.Since, r.Period.Until)
	r.Coverage = Coverage{Control: kind.coverage, Gaps: append([]review.Gap{}, gaps...)}
	for _, g := range r.Coverage.Gaps {
		if isFinding(g) {
			r.Coverage.Findings++
		}
	}
	r.Activity.Gaps = r.Coverage.Gaps
	return nil
}

// noteSetups states the proxy's settings that bear on the period and weaken its log.
func (r *Report) noteSetups(setups []audit.Record, kind *Kind) {
	isShort := false
	for i, setup := range setups {
		if !setup.Time.Before(r.Period.Until) || i+1 < len(setups) && !setups[i+1].Time.After(r.Period.Since) {
			continue
		}
		var detail struct {
			Settings struct {
				Audit struct {
					Exclude       []struct{ Accounts, Kinds []string }
					RetentionDays int `json:"retention_days"`
				}
				Mask struct{ Cards *bool }
			}
		}
		if json.Unmarshal(setup.Detail, &detail) != nil {
			r.caveat("The settings of the proxy %s in record %d could not be read.", setup.Proxy, setup.Seq)
		}
		for _, rule := range detail.Settings.Audit.Exclude {
			r.caveat("The proxy %s was set to leave out successful statements, for some or all of the period. "+
				"Accounts: %s. Kinds: %s.",
				setup.Proxy, listOr(rule.Accounts, "all"), listOr(rule.Kinds, "all"))
		}
		if days := detail.Settings.Audit.RetentionDays; days > 0 && days < kind.keptDays && !isShort {
			isShort = true
			r.ShortRetention++
			r.shortRetentions = append(r.shortRetentions,
				fmt.Sprintf("The proxy %s is set to remove its log after %s.", setup.Proxy, present.Count(uint64(days), "day")))
			r.caveat("A finding: the proxy %s was set to remove its log after %s, and the standard wants it kept for %d. "+
				"Show that a copy is kept elsewhere.", setup.Proxy, present.Count(uint64(days), "day"), kind.keptDays)
		}
		if cards := detail.Settings.Mask.Cards; cards != nil && !*cards {
			r.caveat("The proxy %s was set not to mask card numbers, for some or all of the period.", setup.Proxy)
		}
	}
}

func (r *Report) noteRecords() {
	if r.Imported > 0 {
		r.caveat("Imported from other logs: %s. The proxy did not see them, and they cover no time.",
			present.Count(r.Imported, "record"))
	}
	if r.Unanalysed > 0 {
		r.caveat("Not understood in full: %s. They may belong in sections that do not list them; "+
			"audit search --risk unanalysed finds them.",
			present.Count(r.Unanalysed, "statement"))
	}
	if r.UnknownReach > 0 {
		r.caveat("%s They may belong in sections that do not list them; audit search --unknown-reach finds them.",
			present.Unseen(r.unseen))
	}
	if r.Skipped > 0 {
		r.caveat("Damaged and skipped: %s of the log.", present.Count(r.Skipped, "place"))
	}
}

func (r *Report) caveat(format string, args ...any) {
	if text := fmt.Sprintf(format, args...); !slices.Contains(r.Caveats, text) {
		r.Caveats = append(r.Caveats, text)
	}
}

func listOr(items []string, none string) string {
	if len(items) == 0 {
		return none
	}
	return strings.Join(items, ", ")
}
