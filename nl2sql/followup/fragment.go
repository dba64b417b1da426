package followup

import (
	"regexp"
	"strings"

	"sqlgloss/nl2sql/link"
)

// fragment is a sentence of a follow-up, less the words that only say how it joins the last question.
type fragment struct {
	*sentence
	typed  string // with the words that say how it joins
	manner manner
	// isOpened is set if it began with "and", "now" or the like, goesOn if with "and", and isAmong if with "of those,".
	isOpened, goesOn, isAmong bool
	// old is what it says that it replaces, in "X rather than Y".
	old string
}

// manner is how a fragment joins the last question.
type manner uint8

const (
	unsaid    manner = iota
	narrowing        // only, just
	adding           // also, too
	swapping         // what about, instead, I meant
	excluding        // leave out, ignore
)

func whole(text string) *regexp.Regexp { return regexp.MustCompile(`(?i)^(?:` + text + `)$`) }
func words(text string) *regexp.Regexp { return regexp.MustCompile(`(?i)\b(?:` + text + `)\b`) }

// The parts of the patterns.
const (
	them    = `(?:them|those|these)(?: ones)?`
	results = `(?:(?:the|that|this|those|these) (?:previous |same |above )?` +
		`(?:results?|list|rows|records|table|information|info|output)|it|that|this|` + them + `)`
	show    = `(?:(?:show|give|tell|get)(?: me| us)?|list|find|return|display|provide)`
	keep    = `(?:keep(?:ing)?|retain|consider(?:ing)?|use|using|include|look(?:ing)? at|care about|want|need)`
	put     = `(?:add(?: in)?|include|append|(?:throw|put|stick) in)`
	besides = `(?:alongside|(?:alongside|beside|next to) (?:each(?: one)?|` + results + `)|(?:on|at) the end)`
)

// manners each keep what their groups match. The first that fits gives the manner.
var manners = []struct {
	manner
	wording *regexp.Regexp
}{
	{swapping, whole(`(?:(?:do |show )?(?:the )?same(?: thing| question| again)?,?(?: but)?|` +
		`(?:repeat|redo|rerun)(?: ` + results + `)?|(?:(?:do|run) ` + results + ` )?again) (?:for|with|in) (.+)`)},
	{swapping, whole(`(?:(?:the )?same(?: thing| question| again)?(?:,? but|,|:)|` +
		`(?:what|how) about(?: that of| the same for)?|what of|` +
		`(?:no )?i (?:meant|mean|wanted)(?: to say)?|make (?:it|that)|try|switch to) (.+)`)},
	{swapping, whole(`of ((?:the )?\w+)`)},
	{swapping, whole(`(.+?),? instead`)},
	{swapping, whole(`instead(?: of [^,]+)?, (.+)`)},
	{excluding, whole(`(?:(?:leave|take|filter) out|get rid of|exclud(?:e|ing)|except|minus|skip|ignore|omit|hide|lose|` +
		`(?:do not|don['’]t) (?:count|include|show)) (.+?)(?: from ` + results + `)?`)},
	{excluding, whole(`(?:leave|take|filter) (.+) out(?: of ` + results + `)?`)},
	{narrowing, whole(`(?:filter|narrow|limit|restrict)(?: ` + results + `)?(?: down)? (?:to|for)(?: show| include)?` +
		`(?: only| just)? (.+?)(?:,? (?:too|as well))?`)},
	{adding, whole(`(?:i )?(?:also|additionally|in addition|plus),? (?:` + put + ` )?(.+)`)},
	{adding, whole(`(?:` + show + `|put|add) also (.+)`)},
	{adding, whole(`(?:` + show + `|put|add|stick|with) (.+) ` + besides)},
	{adding, whole(put + ` (.+?)(?: (?:to|in) ` + results + `)?(?:,? (?:too|as well))?`)},
	// In "orders by town, zeros too", only the last clause is added.
	{adding, whole(`([^,]+?|.+ and [^,]+?),? (?:too|as well|also)`)},
	{narrowing, whole(`(?:i )?(?:` + keep + ` )?(?:only|just)(?: ` + keep + `)? (.+)`)},
	{narrowing, whole(`(?:keep|retain) (.+)`)},
	{narrowing, whole(`(` + show + `|count) (?:only|just)( .+)`)},
	{narrowing, whole(`(?:` + keep + ` )?([^,.:?]+) (?:only|alone)(?: will do)?`)},
}

var (
	replacing = whole(`(.+?),? (?:rather than|instead of) (?:the )?([^,]+)`)
	among     = regexp.MustCompile(`(?i)^(?:out )?(?:of|among|amongst|from|for|in) (?:all )?` +
		`(?:` + them + `|that|this|(?:the|those|these) results?),? `)
	ofWhich  = regexp.MustCompile(`(?i)^of (?:which|whom),? (how many) `)
	someRows = whole(`(?:limit(?: ` + results + `)?(?: to)?|show(?: me)?(?: only| just)?) ` +
		`(\d{1,3})(?: rows| of ` + them + `)?`)
	// anyRows are other ways to say "those", once the manner is known.
	anyRows = regexp.MustCompile(`(?i)^(count )?(?:(?:any|every)(?:one|body|thing)|stuff|things|ones|any|whoever) `)
	whoHas  = regexp.MustCompile(`(?i)^(?:who|which) (?:has|have|is|are) `)
	andWord = words(`and`)
	addUp   = regexp.MustCompile(`(?i)^((?:and |now |please )*)add (?:up|together) `)
	em      = regexp.MustCompile(`(?i)\b(of|show|list|count|name|sort) ['’]?em\b`)
)

func readFragment(x *link.Index, text string) *fragment {
	text = em.ReplaceAllString(strings.TrimSpace(text), "$1 them")
	text = addUp.ReplaceAllString(text, "${1}total ")
	text = courtesy.ReplaceAllString(text, "")
	bare := courtesy.ReplaceAllString(opener.ReplaceAllString(text, ""), "")
	f := &fragment{typed: text, isOpened: bare != text, goesOn: andWord.MatchString(opener.FindString(text))}
	bare = someRows.ReplaceAllString(bare, "first $1")
	bare = ofWhich.ReplaceAllString(bare, "$1 of them ")
	// In "of those staff who…" there is no such opening.
	opening := among.FindString(bare)
	f.isAmong = strings.HasSuffix(opening, ", ") || opening != "" && asking.MatchString(bare[len(opening):])
	if f.isAmong {
		bare = bare[len(opening):]
	}
	for _, m := range manners {
		if groups := m.wording.FindStringSubmatch(bare); groups != nil {
			bare = strings.Join(groups[1:], "")
			if f.manner == unsaid {
				f.manner = m.manner
			}
		}
	}
	f.manner, bare = settle(f.manner, bare)
	if groups := replacing.FindStringSubmatch(bare); groups != nil {
		bare = groups[1]
		f.old = groups[2]
		f.manner = swapping
	}
	if f.manner == narrowing || f.manner == excluding {
		bare = anyRows.ReplaceAllString(bare, "${1}those ")
		bare = whoHas.ReplaceAllString(bare, "those $0")
	}
	f.sentence = read(x, bare)
	return f
}

var (
	// sameFor is "do this for Norway", and not "show them for each town".
	sameFor   = whole(`(?:(?:do |` + show + ` )?` + results + ` for|that of) (.+)`)
	whichOf   = regexp.MustCompile(`(?i)^(?:which|who|how many of) `)
	laterAlso = whole(`(for each[^,]*,) also (.+)`)
)

// settle has the last word on a fragment's manner, and its text.
func settle(how manner, text string) (manner, string) {
	if how == adding && whichOf.MatchString(text) {
		return unsaid, text // "also, which of them are late" does not widen
	}
	if groups := laterAlso.FindStringSubmatch(text); groups != nil {
		return adding, groups[1] + " " + groups[2]
	}
	groups := sameFor.FindStringSubmatch(text)
	if groups != nil && !eachWords.MatchString(text) && (how == swapping || strings.HasPrefix(text, "that of")) {
		return swapping, groups[1]
	}
	return how, text
}

// reworded returns the fragment with other words.
func (f *fragment) reworded(text string) *fragment {
	other := *f
	other.sentence = read(f.Index, text)
	return &other
}
