package page

import (
	"cmp"
	"slices"
	"strings"

	"sqlgloss/audit"
	"sqlgloss/review"
)

const (
	maxText  = 1000 // bytes of a statement, a sentence or a message
	maxName  = 200  // bytes of a name or a value
	maxItems = 20   // tables or values
)

// Brief copies an entry with its long texts shortened, and its sentence as its
// explanation. The copy shares no memory with the line that e was read from.
func Brief(e *review.Entry) *review.Entry {
	b := &review.Entry{Record: e.Record, Log: e.Log, Effect: e.Effect, Unverified: e.Unverified}
	b.Explanation = e.Sentence()
	if e.Summary != "" {
		b.Summary = e.Headline()
	}
	b.SQLMode = nil
	b.Detail = nil
	b.Nonce = ""
	b.Prev = ""
	b.Signature = ""
	b.Hash = ""
	for _, f := range audit.Fields {
		switch value := f.In(&b.Record).(type) {
		case *string:
			limit := maxName
			if f.Prose {
				limit = maxText
			}
			*value = shorten(*value, limit)
		case *[]string:
			*value = first(*value, "…")
			for i, name := range *value {
				(*value)[i] = Name(name)
			}
		}
	}
	b.Tags = nil
	b.Indirect = first(b.Indirect, audit.Reach{Table: "…"})
	for i, r := range b.Indirect {
		b.Indirect[i] = audit.Reach{Table: Name(r.Table), Action: Name(r.Action), Way: Name(r.Way), Through: Name(r.Through)}
	}
	b.Params = first(b.Params, audit.Param{Kind: audit.ParamText, Value: "…"})
	for i, p := range b.Params {
		b.Params[i].Value = Name(p.Value)
	}
	return b
}

// Name copies a name, shortened as in [Brief].
func Name(name string) string { return shorten(name, maxName) }

func shorten(text string, limit int) string {
	if len(text) > limit {
		return strings.ToValidUTF8(text[:limit], "") + "…"
	}
	return strings.Clone(text)
}

// first copies the start of a list, with more in place of the rest.
func first[T any](list []T, more T) []T {
	if len(list) > maxItems {
		return append(slices.Clone(list[:maxItems]), more)
	}
	return slices.Clone(list)
}

// tag is a short label. Its tone is a class of the style sheet.
type tag struct{ Text, Tone string }

var riskWords = map[string]string{
	"no_where": "no filter on a write", "drop": "drops or empties", "whole_table": "reads a whole table",
	"server_file": "uses a server file", "injection": "looks like injection", "unanalysed": "not fully understood",
	"mass_change": "changes very many rows",
}

// tags say how an entry ended, and what is risky about it.
func tags(e *review.Entry) (all []tag) {
	add := func(applies bool, text, tone string) {
		if applies {
			all = append(all, tag{text, tone})
		}
	}
	failed := e.Outcome == audit.OutcomeError
	unknown := e.Outcome == audit.OutcomeUnknown
	add(e.Unverified, "not verified", "bad")
	add(e.Decision == audit.Denied, "refused by a rule", "bad")
	add(e.Decision == audit.Held, "held for confirmation", "warn")
	add(e.Decision == audit.Confirmed, "confirmed", "plain")
	add(e.Effect == review.NotRun && !e.WasStopped(), "not run", "plain")
	add(failed && !e.WasStopped(), "failed", "bad")
	add(unknown && e.Event == audit.EventBegin, "not finished", "warn")
	add(unknown && e.Event != audit.EventBegin, "outcome unknown", "warn")
	add(e.Effect == review.Committed, "committed", "good")
	add(e.Effect == review.RolledBack && !failed, "rolled back", "plain")
	add(e.Effect == review.EffectUnknown && !unknown, "effect unknown", "plain")
	for _, risk := range e.Risks {
		add(true, cmp.Or(riskWords[risk], strings.ReplaceAll(risk, "_", " ")), "warn")
	}
	for _, rule := range e.Rule {
		add(true, "rule: "+rule, "rule")
	}
	add(e.Event == audit.EventAsk && e.Question != "", "asked in English", "plain")
	add(e.Imported != "", "imported", "plain")
	return all
}
