package followup

import (
	"regexp"
	"slices"
	"strings"

	"sqlgloss/nl2sql/link"
	"sqlgloss/nl2sql/question"
)

// What people say around a follow-up changes nothing: "Thanks!", "It's for the audit."

const interjection = `ok|okay|sorry|oops|no|nope|yes|yeah|great|good|nice|fine|cool|perfect|excellent|right|alright|` +
	`well|wait|hm+|wow|ah|oh(?: \w+)?|interesting|i see|got it|go on|why|thanks|thank you(?: (?:very|so) much)?|` +
	`my \w+|wrong \w+|(?:i beg your )?pardon(?: me)?|excuse me`

var (
	opener = regexp.MustCompile(`(?i)^(?:(?:and|now|but|then|so|actually|furthermore)[, ]+|` +
		`(?:next|` + interjection + `)[,.!] *|(?:ok|okay|oh|sorry|oops) )+`)
	courtesy = regexp.MustCompile(`(?i)^(?:(?:can|could|would) you |(?:please|kindly),? |` +
		`(?:can|could|may) i (?:see|have|get) |i (?:want|would like) to (?:know|see) )+|,? please\b|,? now[?.!]*$|[?.!？ ]+$`)
	newTopic = regexp.MustCompile(`(?i)^(?:(?:on )?(?:an?|one) )?(?:(?:another|different|new|separate|unrelated|other) ` +
		`(?:question|topic|subject|note|thing|one)|separately|unrelated|by the way|btw)[,:.] *`)

	interjections = whole(`(?:(?:` + interjection + `)[,.!? ]*)+`)
	// statement opens a sentence that tells, and does not ask.
	statement = regexp.MustCompile(`(?i)^(?:(?:that|it|this|these|those|they)` +
		`(?:['’](?:s|re)| is| was| are| were| looks?| seems?)|i['’]m|i am|we['’]re|we are) `)
	picksSome   = words(`only|just|ones|not|except|without`)
	sentenceEnd = regexp.MustCompile(`[.?!]+ +`)
	shortForm   = regexp.MustCompile(`(?:\b[A-Z][a-z]{0,3}|\.\w|\b(?:incl|excl|approx|etc|vs))\.$`)
)

// WithoutNewTopic returns a question less an opening such as "Another question:", and whether it had one.
func WithoutNewTopic(text string) (string, bool) {
	rest := newTopic.ReplaceAllString(text, "")
	return rest, rest != text && rest != ""
}

// readFragments reads each sentence of a text that is more than a remark.
func readFragments(x *link.Index, text string) (fragments []*fragment) {
	parts := sentences(text)
	for i, part := range parts {
		if len(parts) > 1 && isRemark(x, part, parts[i+1:]) {
			continue
		}
		if f := readFragment(x, part); len(f.Tokens) > 0 {
			fragments = append(fragments, f)
		}
	}
	return fragments
}

// sentences divides a text, but not after a short form such as "St." or within quotes.
func sentences(text string) (parts []string) {
	tokens := question.Parse(text).Tokens
	start := 0
	for _, end := range sentenceEnd.FindAllStringIndex(text, -1) {
		isInToken := slices.ContainsFunc(tokens, func(t token) bool { return t.Start < end[0] && end[0] < t.End })
		if !isInToken && !shortForm.MatchString(text[start:end[0]+1]) {
			parts = append(parts, strings.TrimSpace(text[start:end[1]]))
			start = end[1]
		}
	}
	return append(parts, text[start:])
}

// isRemark reports whether one sentence of several changes nothing.
func isRemark(x *link.Index, text string, later []string) bool {
	if interjections.MatchString(text) {
		return true
	}
	if !statement.MatchString(text) {
		return false
	}
	if _, isPreface := read(x, text+" "+strings.Join(later, " ")).Preface(); isPreface {
		return true
	}
	s := read(x, text)
	return !s.hasValue() && !s.hasName() && !picksSome.MatchString(text)
}
