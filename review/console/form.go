package console

import (
	"slices"

	"sqlgloss/review"
	"sqlgloss/sqlgraph/sqlkind"
)

var fieldLabels = func() map[string]string {
	labels := map[string]string{
		"db": "database", "writes": "only writes", "min-duration": "at least this long", "min-rows": "at least these rows",
		"digest": "shape", "conn": "connection id", "txn": "transaction", "seq": "record number",
		"unknown-reach": "only unknown reach", "hours": "within hours", "outside-hours": "outside hours",
	}
	for _, key := range review.FilterKeys {
		if labels[key.Name] == "" {
			labels[key.Name] = key.Name
		}
	}
	return labels
}()

// field is one filter in the form.
type field struct {
	Name, Label, Value, Help string
	Switch                   bool
	Choices                  []string
}

var fieldChoices = map[string][]string{
	"kind":     sqlkind.Names(),
	"outcome":  {"ok", "error", "unknown"},
	"effect":   {"committed", "rolled_back", "unknown", "not_run"},
	"decision": {"denied", "held", "confirmed"},
	"since":    {"today", "yesterday", "2h"},
	"until":    {"yesterday", "2h"},
}

// MoreFields are the filters that the form's first row lacks.
func (v *visit) MoreFields() (fields []field) {
	for _, key := range review.FilterKeys {
		if !slices.Contains([]string{"words", "user", "table"}, key.Name) {
			fields = append(fields, field{
				Name: key.Name, Label: fieldLabels[key.Name], Value: v.Get(key.Name), Help: key.Help,
				Switch: key.Value == "", Choices: fieldChoices[key.Name],
			})
		}
	}
	return fields
}

// chip is a link that sets or clears a filter.
type chip struct {
	Text, Link string
	On         bool
}

// Path is the page that the form and the chips lead to.
func (v *visit) Path() string { return "/" + v.Tab }

func (v *visit) chip(text string, on bool, pairs ...string) chip {
	return chip{text, v.Link(v.Path(), append(pairs, "page", "", "top", "", "format", "")...), on}
}

// Periods are the common lengths of time.
func (v *visit) Periods() (chips []chip) {
	for _, p := range [][2]string{{"Hour", "1h"}, {"Day", "24h"}, {"Week", "7d"}, {"30 days", "30d"}, {"All", ""}} {
		chips = append(chips, v.chip(p[0], v.Get("since") == p[1] && v.Get("until") == "", "since", p[1], "until", ""))
	}
	return chips
}

var shortcuts = []struct{ text, key, value string }{
	{"Writes", "writes", "true"}, {"Risky", "risk", "*"}, {"Failed", "outcome", "error"},
	{"Slow", "min-duration", "250ms"}, {"Rules", "rule", "*"},
}

// Chips are the common filters, and then each other one that is set out of sight.
func (v *visit) Chips() (chips []chip) {
	shown := map[string]bool{"since": slices.ContainsFunc(v.Periods(), func(c chip) bool { return c.On })}
	for _, s := range shortcuts {
		shown[s.key] = v.Get(s.key) == s.value
		if shown[s.key] {
			chips = append(chips, v.chip(s.text, true, s.key, ""))
		} else {
			chips = append(chips, v.chip(s.text, false, s.key, s.value))
		}
	}
	for _, f := range v.MoreFields() {
		if f.Value != "" && !shown[f.Name] {
			chips = append(chips, v.chip(f.Label+": "+f.Value, true, f.Name, ""))
		}
	}
	return chips
}
