package engine

import (
	"slices"
	"strings"

	"sqlgloss/model/words"
	"sqlgloss/nl2sql/link"
	"sqlgloss/nl2sql/question"
)

// This file guesses at parts of speech, from a word's form and its neighbours. A verb that the schema does not know
// mostly just names a key: "who wrote it". An unknown noun or adjective names data that is not there.

var (
	// nounOpeners are followed by a noun, or by its adjectives.
	nounOpeners = set(`a an the each every all any some no their its his her our my your 's of by per in on at for from
		with without which what many much average avg mean total sum highest lowest most least best max min maximum minimum`)
	pastForms = set(`went gone came took taken gave given wrote written won held led ran sent spent built bought sold
		brought taught paid met left kept found saw seen said told began begun became drove driven flew flown grew grown
		sang sung spoke spoken chose chosen drew drawn knew known shown done gotten put set lent heard felt stood sat`)
	// manners are ways of speaking that change no answer.
	manners = set(`people person persons thing things item items kind kinds sort way ways place places stuff anywhere
		here again else too very really actually exactly simply basically approximately roughly around about respectively
		specific particular certain given various following whole entire full complete individual possible
		am m re ve d ll t ok okay thank hello kindly curious wondering interested question answer result results
		should must might may shall while because though although like such via against upon onto toward towards
		own ever always already previously once summary overview table tables entry instance instances quick terms
		someone somebody anybody instead inclusive moment
side column columns separate separately figure figures numbers line fine enough cheers sorry hmm
meeting presentation boss sanity idea rush ignore ignoring ignored skip skipping omit excluded counted counts included
regardless whatever break median percentile cumulative`)
	emptyHeads  = set("member history list listing log level figure product")
	figureWords = set("average avg mean total sum count")
	auxiliaries = set("is are was were has have had been got")
	// existing are verbs that say no more than that rows are there.
	existing = set("offered held stored registered kept known mentioned included given represented provided created")
	// wanting words stand before a name that is asked for, or grouped by.
	wanting = set("each every per by which what many and")
)

func isWord(word string) bool { return words.Lookup(word) != 0 }

// canBeVerb reports whether the word table has the forms that a verb would have.
func canBeVerb(word string) bool {
	if pastForms[word] || len(word) > 4 && (strings.HasSuffix(word, "ed") || strings.HasSuffix(word, "ing")) {
		return true
	}
	bases := []string{word, strings.TrimSuffix(word, "s"), strings.TrimSuffix(word, "es")}
	return slices.ContainsFunc(bases, func(base string) bool {
		return base != "" && (isWord(strings.TrimSuffix(base, "e")+"ing") || isWord(base+base[len(base)-1:]+"ing"))
	})
}

// isVerb reports whether a token seems to act as a verb or an adverb here.
func isVerb(l *link.Links, i int) bool {
	token := l.Tokens[i]
	isName := i > 0 && l.Source(question.Span{First: i, Last: i}) != token.Word && !l.Tokens[i-1].PartsClauses()
	if isName || token.Kind != question.Word {
		return false
	}
	if adjective, ok := strings.CutSuffix(token.Word, "ly"); ok && (isWord(adjective) || len(adjective) > 6) {
		return true
	}
	if !canBeVerb(token.Word) {
		return false
	}
	if i == 0 || l.Tokens[i-1].PartsClauses() { // a command, unless it describes what follows: "approved loans"
		return !qualifiesNext(l, i) || !isParticiple(token.Word)
	}
	before := l.Tokens[i-1].Word
	if i > 1 && l.Tokens[i-2].Word == "much" && auxiliaries[before] && strings.HasSuffix(token.Word, "ing") {
		return false // "how much is shipping"
	}
	if before == "most" || before == "least" { // "the most visited city" ranks, and picks no rows
		return isParticiple(token.Word)
	}
	isRelative := before == "which" && i > 1 && !l.IsPhrasing(i-2) && !l.Tokens[i-2].PartsClauses()
	return (!nounOpeners[before] || isRelative) &&
		(!isParticiple(token.Word) || !qualifiesNext(l, i) || followsSubject(l, i))
}

func isParticiple(word string) bool {
	return pastForms[word] || strings.HasSuffix(word, "ed") || strings.HasSuffix(word, "ing")
}

// qualifiesNext reports whether the next token names a table, a column or a figure: "weighted average".
func qualifiesNext(l *link.Links, i int) bool {
	if i+1 == len(l.Tokens) {
		return false
	}
	return figureWords[l.Tokens[i+1].Word] || l.Strongest(i+1) >= link.InName && l.Strongest(i+1) != link.IsValue
}

var subjects = set("who whose that which have has had we they not never ever")

// followsSubject reports whether what stands before a token could be doing it.
func followsSubject(l *link.Links, i int) bool {
	return subjects[l.Tokens[i-1].Word] || l.Strongest(i-1) >= link.InName
}
