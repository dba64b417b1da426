package explainer

import (
	"maps"
	"slices"

	"sqlgloss/explain/outline"
	"sqlgloss/explain/rules"
	"sqlgloss/internal/spelling"
	"sqlgloss/learn/dataset"
)

// usage holds, for the last word of a column's name, the scale on which people's questions compare it.
// The network is taught with it, and carries it over to other names by their word vectors. The rules never see it.
type usage map[string]rules.Scale

// cues are the words by which a question shows a scale.
var cues = map[rules.Scale][]string{
	rules.Time:   {"after", "before", "since", "latest", "earliest", "later", "earlier", "recent", "recently", "newest"},
	rules.Level:  {"above", "below", "higher", "lower", "highest", "lowest"},
	rules.Amount: {"more", "fewer", "larger", "smaller", "largest", "smallest", "bigger", "biggest"},
	rules.Text:   {"alphabetical", "alphabetically", "lexicographical", "lexicographic"},
	rules.Age:    {"over", "under", "older", "younger"},
}

// fewestVotes is how many questions must agree on a word.
const fewestVotes = 3

func hasScales(n *rules.Node) bool { return !n.IsLeaf() && n.Name != "" }

func lastWord(name string) string {
	words := spelling.Words(name)
	if len(words) == 0 {
		return ""
	}
	return words[len(words)-1]
}

// studyUsage counts the questions that compare or rank by just one column, since only there is a cue surely about it.
func studyUsage(questions []dataset.Row) usage {
	votes := map[string]map[rules.Scale]int{}
	for _, q := range questions {
		scales := scalesIn(q.Question)
		if len(scales) != 1 {
			continue
		}
		topics := topicsOf(q.Query)
		if len(topics) != 1 {
			continue
		}
		if votes[topics[0]] == nil {
			votes[topics[0]] = map[rules.Scale]int{}
		}
		votes[topics[0]][scales[0]]++
	}
	u := usage{}
	for topic, tally := range votes {
		most := fewestVotes - 1
		for _, scale := range slices.Sorted(maps.Keys(tally)) {
			if tally[scale] > most {
				u[topic] = scale
				most = tally[scale]
			}
		}
	}
	return u
}

func scalesIn(question string) (scales []rules.Scale) {
	words := spelling.Words(question)
	for scale, shown := range cues {
		if slices.ContainsFunc(shown, func(cue string) bool { return slices.Contains(words, cue) }) {
			scales = append(scales, scale)
		}
	}
	return scales
}

func topicsOf(sql string) (topics []string) {
	_, s, err := build(sql)
	if err != nil {
		return nil
	}
	for _, line := range outline.Of(s).Lines {
		line.Graph.Walk(func(n *rules.Node) {
			if hasScales(n) && !slices.Contains(topics, lastWord(n.Name)) {
				topics = append(topics, lastWord(n.Name))
			}
		})
	}
	return topics
}

// scaleOf is the scale that people use for what a node compares or ranks, or else the one that it evidently has.
func (u usage) scaleOf(n *rules.Node) rules.Scale {
	if n.Scale != rules.Plain || !hasScales(n) {
		return n.Scale
	}
	if scale := u[lastWord(n.Name)]; scale != rules.Time { // the check wants better evidence for a time
		return scale
	}
	return rules.Plain
}
