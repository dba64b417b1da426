// Package check judges what the network writes. A sentence passes only if it says every node of its graph, in the
// right place and in one of the wordings that package rules lists for it, and says nothing else. It therefore errs
// towards rejecting a right sentence.
package check

import (
	"slices"
	"strconv"

	"sqlgloss/explain/outline"
	"sqlgloss/explain/rules"
	"sqlgloss/sqlgraph/query"
)

// States reports whether a sentence says just what a graph holds.
func States(sentence []rules.Token, graph *rules.Node) bool {
	rest, ok := read(sentence, graph)
	return ok && len(rest) == 0
}

// read takes the words for n off the front of a sentence.
func read(sentence []rules.Token, n *rules.Node) (rest []rules.Token, ok bool) {
	if n.IsLeaf() {
		return take(sentence, rules.Token{Text: n.Text, IsLeaf: true})
	}
	for _, form := range rules.Forms(n) {
		if !form.Suits(n) {
			continue
		}
		if rest, ok := readForm(sentence, form, n.Args); ok {
			return rest, true
		}
	}
	return nil, false
}

func readForm(sentence []rules.Token, form rules.Form, operands []*rules.Node) (rest []rules.Token, ok bool) {
	for _, part := range form.Parts {
		if part == rules.Operand {
			sentence, ok = read(sentence, operands[0])
			operands = operands[1:]
		} else {
			sentence, ok = take(sentence, rules.Token{Text: part})
		}
		if !ok {
			return nil, false
		}
	}
	return sentence, true
}

func take(sentence []rules.Token, wanted rules.Token) (rest []rules.Token, ok bool) {
	if len(sentence) == 0 || sentence[0] != wanted {
		return nil, false
	}
	return sentence[1:], true
}

// verbs holds the concepts that can tell each kind of write.
var verbs = map[query.Action][]string{
	query.Insert:  {"adds", "adds-with", "adds-some", "merges", "merges-some"},
	query.Replace: {"swaps", "replacing"},
	query.Update:  {"updates", "changes", "changes-in", "changes-none", "marks", "marks-brief"},
	query.Delete:  {"deletes", "deletes-none"},
}

// Summarises holds a summary to its rule: it says nothing false, it names the action and each changed table,
// and it shows what it leaves out.
func Summarises(sentence []rules.Token, o *outline.Outline) bool {
	summary := o.Summary
	if !States(sentence, summary) {
		return false
	}
	if wanted := verbs[o.Essentials.Action]; wanted != nil && !slices.ContainsFunc(wanted, summary.Has) {
		return false
	}
	for _, table := range o.Essentials.Changed {
		if !slices.Contains(sentence, rules.Token{Text: table, IsLeaf: true}) {
			return false
		}
	}
	isWhole := len(o.Lines) == 1 && o.Lines[0].Graph == summary
	return isWhole || tellsResult(summary, o.Essentials) && accountsFor(summary, o.Essentials.Conditions)
}

// orders holds the concepts that show that the rows are sorted.
var orders = []string{"sorted", "sorted-first", "in-order", "top", "top-one", "top-for", "top-one-for"}

// tellsResult reports whether a summary keeps what decides the rows returned, and names no other value as the answer.
func tellsResult(summary *rules.Node, e outline.Essentials) bool {
	switch {
	case e.IsDistinct && !summary.Has("unique"):
		return false
	case e.IsRanked && !slices.ContainsFunc(orders, summary.Has):
		return false
	}
	return !e.HidesKey || !summary.Has("top") && !summary.Has("top-one")
}

// accountsFor reports whether a summary has a sign that it is one, and spells out or counts each condition.
func accountsFor(summary *rules.Node, conditions [][2]*rules.Node) bool {
	told := 0
	hasSign := summary.Concept == "brief" || summary.Has("adds-some")
	for _, ways := range conditions {
		if spellsOut(summary, ways[0]) || spellsOut(summary, ways[1]) {
			told++
		}
	}
	summary.Walk(func(n *rules.Node) {
		switch n.Concept {
		case "filtered":
			told += len(conditions)
		case "more-one", "meeting-one":
			told++
		case "more", "meeting":
			counted, _ := strconv.Atoi(n.Args[len(n.Args)-1].Text)
			told += counted
		}
	})
	isOfNoTable := summary.Has("returns")
	return hasSign && (told == len(conditions) || isOfNoTable && summary.Has("some-groups"))
}

// spellsOut reports whether a graph holds a condition, or what stands for it after a noun: "whose", "that has".
func spellsOut(graph, condition *rules.Node) bool {
	found := false
	graph.Walk(func(n *rules.Node) { found = found || n == condition || n.Restates == condition })
	return found || condition.Concept == "any" && spellsOut(graph, condition.Args[0])
}
