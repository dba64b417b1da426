package explain

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"sqlgloss/explain/prose"
	"sqlgloss/sqlgraph"
	"sqlgloss/sqlgraph/risk"
	"sqlgloss/sqlgraph/sqlkind"
	"sqlgloss/sqlgraph/sqltext"
)

// The signs by which a summary shows what it leaves out.
const (
	omitted     = " (details omitted)"
	andMore     = ", and more"
	unread      = " (not fully analysed)"
	touchesFile = " (uses a server file)"
)

// summarise sets the summary of an explanation whose values are filled in.
func (w *wording) summarise(f *sqlgraph.Facts, e *Explanation) {
	sign := omitted
	switch {
	case e.Coverage != Full:
		sign = unread
	case f.Risks&risk.ServerFile != 0:
		sign = touchesFile
	}
	if w.Summary == "" {
		text := e.Text
		if f.Kind == sqlkind.Grant {
			text = briefGrant(text)
		}
		e.Summary = headline(text, f.Writes, sign)
		return
	}
	var room [256]byte
	e.Summary = prose.Shorten(string(f.Shape().Fill(room[:0], w.Summary)), prose.SummaryWords)
	if w.lacksClauses || e.Coverage != Full || prose.Exceeds(e.Summary, prose.SummaryWords) {
		e.Summary = abridge(e.Summary, sign)
		e.By = ByRules
	}
}

// The parts of a grant's first line. A name is taken with the noun before it, so that it cannot pass for a verb.
const (
	grantWord = "(?:`(?:\\\\.|[^`\\\\])*`|[^ `])+"
	grantees  = `(?: (?:the (?:current|anonymous) account|(?:the account or role|the account|the host) ` + grantWord +
		`|` + grantWord + `))+?`
	grantVerb  = `(?:read|add rows to|change rows of|delete rows from|use)\b`
	grantPlace = `every table on the server|the whole server|(?:every table in )?the current database|` +
		`(?:every table in|the (?:database|table|procedure|function|package body|package)) ` + grantWord
)

var grantLine = regexp.MustCompile(`^Lets(` + grantees + `) ` + grantVerb + `.*? (` + grantPlace + `)`)

// wholePlaces name what holds the tables, as a grant's other privileges may reach further than their rows.
var wholePlaces = strings.NewReplacer(
	"every table on the server", "the whole server",
	"every table in the current database", "the current database",
	"every table in ", "the database ",
)

// briefGrant leaves out the privileges of a grant that is too long for a summary. A cut list would sound narrow.
func briefGrant(text string) string {
	first, _, _ := strings.Cut(text, "\n")
	first = prose.WithoutAsides(first)
	if !prose.Exceeds(first+omitted, prose.SummaryWords) {
		return text
	}
	parts := grantLine.FindStringSubmatch(first)
	if parts == nil {
		return text
	}
	place := wholePlaces.Replace(strings.TrimRight(parts[2], ",."))
	return "Gives privileges on " + place + " to" + strings.TrimSuffix(parts[1], ",")
}

// NeedsSummary reports whether an explanation is long enough to get one.
func NeedsSummary(text string) bool { return prose.Exceeds(text, prose.SummaryWords) }

// Extend adds a line by rules to an explanation, and a note of a few words to its summary.
func (e *Explanation) Extend(line, note string) {
	lead := cmp.Or(e.Summary, e.Text)
	e.Text += "\n" + prose.FitLines(line)
	e.By = ByRules
	if NeedsSummary(e.Text) {
		e.Summary = abridge(strings.ReplaceAll(lead, "\n", " "), " ("+note+")")
	}
}

// SummariseSeveral is the summary for the explanations of several statements together, if they need one.
func SummariseSeveral(text string, statements int, writes []string) string {
	if !NeedsSummary(text) {
		return ""
	}
	lead := fmt.Sprintf("Sends %d statements", statements)
	if len(writes) > 0 {
		lead += ", which affect " + firstAndCount(writes)
	}
	return abridge(lead, omitted)
}

// abridge ends a sentence with a sign, and cuts it where there is no room for both.
func abridge(sentence, sign string) string {
	room := prose.SummaryWords - len(strings.Fields(strings.TrimPrefix(sign, ",")))
	sentence = strings.TrimSuffix(strings.TrimRight(sentence, ".:"), omitted)
	sentence = prose.Shorten(sentence, room)
	if !prose.Exceeds(sentence, room) {
		return sentence + sign + "."
	}
	const cutSign = " … and more"
	sign = strings.Replace(strings.TrimSuffix(sign, omitted), andMore, "", 1)
	start, _ := prose.Cut(sentence, prose.SummaryWords-len(strings.Fields(cutSign+sign)))
	return withoutLooseEnd(start) + cutSign + sign + "."
}

// looseEnds are the words that need another after them.
var looseEnds = []string{"a", "an", "the", "and", "or", "of", "to", "from", "in", "on", "with", "for", "whose", "is"}

// withoutLooseEnd takes a cut sentence back to the end of a phrase.
func withoutLooseEnd(start string) string {
	for {
		start = strings.TrimSuffix(start, ",")
		space := strings.LastIndexByte(start, ' ')
		if space < 0 || !slices.Contains(looseEnds, start[space+1:]) {
			return start
		}
		start = start[:space]
	}
}

// weighty are the words that mark the part of a statement which a reader must not miss, the gravest first.
var weighty = []string{"Drops", "Deletes", "Empties", "Removes", "whole server", "password", "Renames"}

// headline summarises a statement that is no read or write: its first line, with the weightiest of its parts
// and the tables that it changes.
func headline(text string, writes []string, sign string) string {
	first, rest, _ := strings.Cut(text, "\n")
	lead := prose.FirstSentence(strings.TrimSuffix(first, " that:"))
	const longestOpening = 16
	opening := prose.WithoutAsides(first)
	if part := weightiest(partsOf(rest)); part != "" && strings.HasSuffix(first, ":") &&
		!prose.Exceeds(opening, longestOpening) {
		lead = joinPart(opening, part)
		if strings.Contains(rest, "\n") {
			sign = moreLike(part, partsOf(rest)) + strings.TrimSuffix(sign, omitted)
		}
	}
	if prose.Exceeds(lead+sign, prose.SummaryWords) || strings.HasSuffix(lead, ").") {
		lead = prose.WithoutAsides(lead)
	}
	summary := abridge(lead, sign)
	isMissing := func(table string) bool { return !mentions(summary, table) }
	if slices.ContainsFunc(writes, isMissing) {
		affects := " (affects " + firstAndCount(writes)
		if sign == omitted {
			return abridge(lead, affects+"; details omitted)")
		}
		return abridge(lead, sign+affects+")")
	}
	return summary
}

// notedSetting finds a change to a setting that matters to an auditor: only those have their meaning in brackets.
var notedSetting = regexp.MustCompile(`^Changes the setting (\w+) \(`)

// otherSettings names the noted settings that all but one of the parts change. It may be empty.
func otherSettings(part string, parts []string) string {
	const mostNamed = 3
	var names []string
	for _, other := range parts {
		found := notedSetting.FindStringSubmatch(other)
		if found != nil && other != part && !slices.Contains(names, found[1]) {
			names = append(names, found[1])
		}
	}
	if len(names) > mostNamed {
		names = append(names[:mostNamed-1], fmt.Sprint(len(names)-mostNamed+1, " others"))
	}
	if names == nil {
		return ""
	}
	return prose.Series(names, "and")
}

// moreLike is the sign for the other parts. It names the noted settings, and counts the parts that drop something too.
func moreLike(part string, parts []string) string {
	if settings := otherSettings(part, parts); settings != "" {
		return andMore + " (also changes " + settings + ")"
	}
	isOther := func(other string) bool { return !strings.HasPrefix(other, "Drops") }
	if drops := len(slices.DeleteFunc(parts, isOther)); drops > 1 && !isOther(part) {
		return fmt.Sprintf("%s (%d drops in all)", andMore, drops)
	}
	return andMore
}

func joinPart(opening, part string) string {
	if opening == "Does the following:" {
		return part
	}
	part = strings.ToLower(part[:1]) + part[1:]
	if strings.HasSuffix(opening, " that:") || strings.HasSuffix(opening, ", it:") {
		return strings.TrimSuffix(opening, ":") + " " + part
	}
	return strings.Replace(opening, " as follows:", ":", 1) + " " + part
}

// partsOf lists the whole sentences that are one level in: no numbered step, and none that opens a list.
func partsOf(lines string) (parts []string) {
	for line := range strings.SplitSeq(lines, "\n") {
		part, isInside := strings.CutPrefix(line, "  ")
		if isInside && strings.HasSuffix(part, ".") && part[0] >= 'A' && part[0] <= 'Z' {
			parts = append(parts, part)
		}
	}
	return parts
}

func weightiest(parts []string) string {
	for _, word := range weighty {
		if at := slices.IndexFunc(parts, func(part string) bool { return strings.Contains(part, word) }); at >= 0 {
			return parts[at]
		}
	}
	if parts == nil {
		return ""
	}
	return parts[max(0, slices.IndexFunc(parts, notedSetting.MatchString))]
}

func bareName(table string) string { return table[strings.LastIndexByte(table, '.')+1:] }

func mentions(summary, table string) bool {
	name := bareName(table)
	if strings.ContainsFunc(name, partsNames) {
		return name == "*" || strings.Contains(strings.ToLower(summary), strings.ToLower(name))
	}
	return slices.ContainsFunc(strings.FieldsFunc(summary, partsNames), func(word string) bool {
		return strings.EqualFold(word, name)
	})
}

func partsNames(r rune) bool {
	return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r)
}

func firstAndCount(tables []string) string {
	const longestName = 6
	first := sqltext.ShowName(bareName(tables[0]))
	if prose.Exceeds(first, longestName) {
		first = "a table"
	}
	if len(tables) == 1 {
		return first
	}
	return fmt.Sprintf("%s and %d more", first, len(tables)-1)
}
