package main

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"sqlgloss/config"
	"sqlgloss/policy"
	"sqlgloss/review"
	"sqlgloss/review/present"
	"sqlgloss/service"
)

func init() {
	var top uint
	settings := pflag.NewFlagSet("settings", pflag.ContinueOnError)
	config.AddFlags(settings)
	cmd := asQuery(&cobra.Command{
		Use:   "replay --config DRAFT --audit-dir DIR [filters]",
		Short: "Say what a draft of rules would have stopped",
		Long: `Apply the rules of a settings file to the past log, and print for each rule what it
matches, by account and shape. The file may hold nothing but rules. --json and --csv print
each record that matches, with the rule and the decision that it would have had.

It takes the filters of audit search. It changes nothing.`,
		Example: `  sqlgloss rules replay --config draft.yaml --audit-dir ./audit --since 30d
  sqlgloss rules replay --rules '[{name: no-drop, when: {risk: drop}, then: deny}]' --audit-dir ./audit`,
	}, func(cmd *cobra.Command, q *query) error {
		rules, err := draftRules(cmd, settings)
		if err != nil {
			return err
		}
		return replay(cmd, q, rules, int(top))
	})
	cmd.Flags().AddFlag(settings.Lookup("rules"))
	cmd.Flags().UintVar(&top, "top", 10, "print only the `N` commonest shapes of each rule; 0 is all")
	rulesCommand.AddCommand(cmd)
}

func draftRules(cmd *cobra.Command, settings *pflag.FlagSet) (*policy.Rules, error) {
	for flag, setting := range map[string]string{"config": "config", "timezone": "report-timezone"} {
		if given := cmd.Flags().Lookup(flag); given.Changed {
			_ = settings.Set(setting, given.Value.String()) // both take any text
		}
	}
	cfg, err := config.LoadPartial(settings, os.Environ())
	if err != nil {
		return nil, err
	}
	if len(cfg.Rules) == 0 {
		return nil, errors.New("there are no rules: give --config FILE with rules in it, or --rules YAML")
	}
	return service.Rules(cfg)
}

func replay(cmd *cobra.Command, q *query, rules *policy.Rules, top int) error {
	replay, err := policy.NewReplay(rules)
	if err != nil {
		return err
	}
	printsEach := q.format == present.JSON || q.format == present.CSV
	out := present.NewPrinter(cmd.OutOrStdout(), q.format, q.zone)
	result := replayResult{zone: q.zone, byRule: map[string]*ruleMatches{}}
	for _, rule := range rules.All() {
		result.byRule[rule.Name] = &ruleMatches{sum: rule.Sum, groups: map[shapeOfUser]*matchGroup{}}
	}
	for stored, err := range q.source.Entries(cmd.Context(), q.filter) {
		if err != nil {
			return err
		}
		e := &review.Entry{Record: stored.Record, Log: stored.Log, Effect: stored.Effect}
		replay.Apply(&e.Record)
		result.add(e)
		if !printsEach || len(e.Rule) == 0 {
			continue
		}
		e.Prev = "" // it is no longer the record that was chained
		e.Hash = ""
		if err := out.Print(e); err != nil {
			return err
		}
	}
	if result.records == 0 {
		return cmp.Or(q.source.WhyEmpty(cmd.Context(), q.filter), errors.New("no record matches, so nothing was replayed"))
	}
	if printsEach {
		return out.Flush()
	}
	return result.print(cmd.OutOrStdout(), rules, top)
}

type replayResult struct {
	zone        *time.Location
	records     uint64
	first, last time.Time
	byRule      map[string]*ruleMatches
}

type ruleMatches struct {
	count  uint64
	groups map[shapeOfUser]*matchGroup

	// reached counts the times that the matches add up to the rule's sum, if it has one.
	sum     *review.Limit
	tallies review.Tallies
	reached uint64
}

type shapeOfUser struct{ user, shape string }

// matchGroup is shown by its first record.
type matchGroup struct {
	count, seq     uint64
	time           time.Time
	user, sentence string
}

// maxGroups bounds the memory of one rule. Matches past it are counted, and not listed.
const maxGroups = 10_000

func (r *replayResult) add(e *review.Entry) {
	if r.records == 0 {
		r.first = e.Time
	}
	r.last = e.Time
	r.records++
	for _, name := range e.Rule {
		matches := r.byRule[name]
		matches.count++
		if matches.sum != nil && matches.tallies.Add(*matches.sum, &e.Record) != nil {
			matches.reached++
		}
		key := shapeOfUser{strings.Clone(e.User), strings.Clone(cmp.Or(e.Digest, e.Command, string(e.Event)))}
		group := matches.groups[key]
		if group == nil && len(matches.groups) < maxGroups {
			sentence := strings.Clone(shortLine(cmp.Or(e.Summary, e.Sentence())))
			group = &matchGroup{seq: e.Seq, time: e.Time, user: present.Line(key.user), sentence: sentence}
			matches.groups[key] = group
		}
		if group != nil {
			group.count++
		}
	}
}

var replayVerbs = map[policy.Action]string{policy.Deny: "denied", policy.Confirm: "held", policy.Alert: "matched"}

func (r *replayResult) print(w io.Writer, rules *policy.Rules, top int) error {
	out := bufio.NewWriter(w)
	fmt.Fprintf(out, "Replayed %s, from %s to %s.\n",
		present.Count(r.records, "record"), r.show(r.first), r.show(r.last))
	for _, rule := range rules.All() {
		matches := r.byRule[rule.Name]
		noun, remark := "statement", ""
		if rule.Then == policy.Alert {
			noun = "record"
		}
		if rule.Sum != nil {
			remark = ", and reached its sum " + present.Count(matches.reached, "time")
		}
		if rule.DryRun && rule.Then != policy.Alert {
			remark = ", but for dry_run"
		}
		fmt.Fprintf(out, "\n%s would have %s %s%s.\n",
			rule.Name, replayVerbs[rule.Then], present.Count(matches.count, noun), remark)
		r.printGroups(out, matches, top)
	}
	return out.Flush()
}

func (r *replayResult) printGroups(out io.Writer, matches *ruleMatches, top int) {
	groups := slices.SortedFunc(maps.Values(matches.groups), func(a, b *matchGroup) int {
		return cmp.Or(cmp.Compare(b.count, a.count), a.time.Compare(b.time), cmp.Compare(a.seq, b.seq))
	})
	if top > 0 && len(groups) > top {
		groups = groups[:top]
	}
	rest := matches.count
	for _, g := range groups {
		fmt.Fprintf(out, "%9s  %s, first at %s (#%d): %s\n",
			present.Number(g.count), cmp.Or(g.user, "no account"), r.show(g.time), g.seq, g.sentence)
		rest -= g.count
	}
	if rest > 0 {
		fmt.Fprintf(out, "%9s  of other shapes; --json lists all\n", present.Number(rest))
	}
}

func (r *replayResult) show(t time.Time) string { return t.In(r.zone).Format(time.DateTime) }
