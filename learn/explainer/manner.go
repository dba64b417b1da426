package explainer

import (
	"slices"

	"sqlgloss/explain/rules"
)

// manner is how the sentences that code did not write choose among a concept's wordings. They are too few to train
// on alone, so the generated lessons follow them. The rules never see it.
type manner struct {
	votes map[setting][]int // for each of the concept's forms
	usage usage
}

// setting is what a choice of wording may depend on: the concept, the kind of its first operand, and the last word
// of the column that it is about. A setting without that word stands for all columns.
type setting struct{ concept, operand, word string }

func settingsOf(n *rules.Node) (byName, byForm setting) {
	byForm = setting{concept: n.Concept}
	if len(n.Args) == 0 {
		return byForm, byForm
	}
	operand := n.Args[0]
	byForm.operand = operand.Concept
	if operand.Concept == "own" || operand.Concept == "kin" || operand.Concept == "kin-bare" {
		operand = operand.Args[1]
	}
	byName = byForm
	if hasScales(n) {
		byName = setting{concept: n.Concept, word: lastWord(n.Name)}
	} else if operand.IsLeaf() {
		byName.word = lastWord(operand.Name)
	}
	return byName, byForm
}

// dependsOnName reports whether a column's name can decide a node's wording.
func dependsOnName(n *rules.Node) bool {
	if n.IsLeaf() || len(rules.Forms(n)) == 1 {
		return false
	}
	byName, _ := settingsOf(n)
	return byName.word != ""
}

func studyManner(sentences []sentence, u usage) manner {
	m := manner{votes: map[setting][]int{}, usage: u}
	for _, s := range sentences {
		s.graph.Walk(func(n *rules.Node) {
			if n.IsLeaf() || rules.Forms(n)[s.forms[n]].Scale == rules.Time { // that is no choice
				return
			}
			byName, byForm := settingsOf(n)
			for _, key := range slices.Compact([]setting{byName, byForm}) {
				if m.votes[key] == nil {
					m.votes[key] = make([]int, len(rules.Forms(n)))
				}
				if len(m.votes[key]) > 1 { // a series has one form
					m.votes[key][s.forms[n]]++
				}
			}
		})
	}
	return m
}

func (m manner) word(graph *rules.Node) []rules.Token { return rules.WordWith(graph, m.choose) }

// choose takes the wording that most sentences have in the narrowest setting that any has. Only a column's own name
// tells its scale.
func (m manner) choose(n *rules.Node) rules.Form {
	forms := rules.Forms(n)
	byName, byForm := settingsOf(n)
	hasScaledForms := slices.ContainsFunc(forms, func(f rules.Form) bool { return f.Scale != rules.Plain })
	votes := m.votes[byName]
	switch scale := m.usage.scaleOf(n); {
	case hasScaledForms && (scale != rules.Plain || !hasScales(n) || votes == nil):
		return rules.FormOn(n, scale)
	case votes == nil:
		votes = m.votes[byForm]
	}
	if votes == nil {
		return forms[0]
	}
	return forms[slices.Index(votes, slices.Max(votes))]
}
