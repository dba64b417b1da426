package synth

import "strings"

// Written returns the pairs that no shape made, by the name of their schema among the PlainSchemas.
// One without SQL is a question to decline.
func Written() map[string][]Pair {
	pairs := map[string][]Pair{}
	for _, lines := range sections("data/written") {
		for i := 1; i+1 < len(lines); i += 2 {
			pairs[lines[0]] = append(pairs[lines[0]], writtenPair(lines[i], lines[i+1]))
		}
	}
	return pairs
}

// writtenPair reads DECLINE, or SQL that may end in "-- value: the question's words for it; ...".
func writtenPair(question, answer string) Pair {
	p := Pair{Question: question, Kind: "written"}
	if answer == "DECLINE" {
		return p
	}
	sql, paraphrases, isParaphrased := strings.Cut(answer, " -- ")
	p.SQL = sql
	if isParaphrased {
		p.Values = map[string]string{}
		for paraphrase := range strings.SplitSeq(paraphrases, "; ") {
			value, words, _ := strings.Cut(paraphrase, ": ")
			p.Values[value] = words
		}
	}
	return p
}
