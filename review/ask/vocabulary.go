package ask

import (
	_ "embed"
	"strings"
	"sync"

	"sqlgloss/nl2sql/schema"
)

var (
	//go:embed labels.txt
	labelText string
	//go:embed words.txt
	wordText string
)

// workingHours stands in labels.txt for the setting.
const workingHours = "$hours"

// meaning is a value of one column, as the filters that select it.
type meaning struct {
	column string
	flags  []Flag
	weak   []Flag // each holds unless the search has another of its key
}

// A cue is what a word asks of a search: the name of a list in words.txt, or a key to group by.
type cue string

const (
	cueFree       cue = "free"
	cueActivity   cue = "activity"
	cueApposition cue = "apposition"
	cueStatements cue = "statements"
	cueWhen       cue = "when"
	cueSums       cue = "sums"
	cueRanks      cue = "ranks"
	cueSlowest    cue = "slowest"
	cueBiggest    cue = "biggest"
	cueRows       cue = "rows"
	cueDuration   cue = "duration"
	cueLatest     cue = "latest"
	cueEarliest   cue = "earliest"
	cueMinimum    cue = "minimum"
	cueText       cue = "text"
	cueBounds     cue = "bounds"
	cueJoint      cue = "joint"
)

// limits say why no search can follow a cue.
var limits = map[cue]string{
	"no negation":   "a search cannot leave something out",
	"no maximum":    "a search has no upper bounds, and puts only the greatest first",
	"no arithmetic": "a search only counts and adds up",
	"no sequence":   "a search judges each record alone",
	"no permission": "the log tells what was done, and not what may or will be",
	"no judgement":  "a search cannot judge that: ask for errors, or for risky statements",
}

// section is a part of a data file that starts with "= ".
type section struct {
	heading string
	lines   []string
}

func sections(text string) (all []section) {
	for _, part := range strings.Split(text, "\n= ")[1:] {
		lines := strings.Split(strings.TrimSpace(part), "\n")
		all = append(all, section{lines[0], lines[1:]})
	}
	return all
}

// labels gives the meaning of each label, by its words in the singular.
var labels = sync.OnceValue(func() map[string]meaning {
	all := map[string]meaning{}
	for _, s := range sections(labelText) {
		m := parseMeaning(s.heading)
		for label := range strings.SplitSeq(strings.Join(s.lines, ","), ",") {
			for _, words := range spellings(strings.Fields(label)) {
				all[words] = m
			}
		}
	}
	return all
})

func parseMeaning(heading string) meaning {
	fields := strings.Fields(heading)
	m := meaning{column: fields[0]}
	for _, field := range fields[1:] {
		if key, value, isWeak := strings.Cut(field, "~"); isWeak {
			m.weak = append(m.weak, Flag{key, value})
			continue
		}
		key, value, _ := strings.Cut(field, "=")
		m.flags = append(m.flags, Flag{key, value})
	}
	return m
}

// spellings takes each choice among a label's words.
func spellings(words []string) (all []string) {
	if len(words) == 0 {
		return []string{""}
	}
	for choice := range strings.SplitSeq(words[0], "/") {
		for _, rest := range spellings(words[1:]) {
			all = append(all, strings.TrimSpace(schema.Singular(choice)+" "+rest))
		}
	}
	return all
}

var cues = sync.OnceValue(func() map[string]cue {
	all := map[string]cue{}
	add := func(c cue, words string) {
		for word := range strings.FieldsSeq(words) {
			all[word] = c
		}
	}
	for _, s := range sections(wordText) {
		add(cue(s.heading), strings.Join(s.lines, " "))
	}
	for _, c := range columns {
		add(cue(c.key), c.words)
	}
	for _, unit := range timeKeys {
		add(cue(unit.key), unit.words)
	}
	add("user", "who whom whose whos")
	add("client", "where")
	return all
})

// cueOf is empty for a word that is not known.
func cueOf(word string) cue {
	if c, ok := cues()[word]; ok {
		return c
	}
	return cues()[schema.Singular(word)]
}
