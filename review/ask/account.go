package ask

import (
	"slices"
	"strings"

	"sqlgloss/nl2sql/lexicon"
	"sqlgloss/nl2sql/question"
	"sqlgloss/nl2sql/schema"
	"sqlgloss/review"
)

// cueAt is empty for a token that is no word, or is part of a mention.
func (w *wording) cueAt(token int) cue {
	if w.mentionAt(token) >= 0 || w.word(token) == "" || w.Tokens[token].Kind != question.Word {
		return ""
	}
	word := w.word(token)
	switch {
	case word == "least" && w.word(token-1) != "at":
		return "no maximum"
	case oneOf(word, "can could would") && !oneOf(w.word(token+1), "you i we") && !oneOf(w.word(token-1), "i we you"),
		oneOf(word, "has have had") && w.word(token+1) == "access":
		return "no permission"
	case word == "only" && oneOf(w.word(token-1), "who that which ever has have had"):
		return "no negation"
	case word == "most" && cueOf(w.word(token+1)) == cueLatest, word == "where" && token > 0 && w.word(token-1) != "from":
		return cueFree
	case word == "who" && token > 0 && cueOf(w.word(token-1)) == "person":
		return cueFree
	case word == "week" && w.word(w.before(token)) == "of",
		word == "day" && w.word(token+1) == "of" && (w.word(token+2) == "week" || w.word(token+3) == "week"):
		return "weekday"
	}
	return cueOf(word)
}

func (w *wording) says(wanted ...cue) bool {
	for i := range w.Tokens {
		if slices.Contains(wanted, w.cueAt(i)) {
			return true
		}
	}
	return false
}

// checkWords refuses a question for a word that no tree could account for.
func (w *wording) checkWords() error {
	var unknown []string
	for i, token := range w.Tokens {
		whole := w.wholeWord(question.Span{First: i, Last: i})
		_, isUnit := lexicon.UnitOf(token.Word)
		switch {
		case w.mentionAt(i) >= 0, i != whole.First, w.isSought(whole):
		case limits[w.cueAt(i)] != "":
			return refuse(limits[w.cueAt(i)], w.Source(whole))
		case w.isPassive(i):
			return refuse(`a search knows who acted: try "create user", "drop user" or "grants"`, token.Word)
		case token.Kind == question.Mark && oneOf(token.Word, "!= <> < <= * % + ="):
			return refuse(unusedWords, token.Word)
		case whole.First < whole.Last, token.Kind == question.Quoted, w.standsForName(i),
			token.Kind == question.Word && w.cueAt(i) == "" && !isUnit:
			unknown = append(unknown, w.Source(whole))
		}
	}
	if unknown != nil {
		return refuse(unknownWords, unknown...)
	}
	return w.checkSubject()
}

// standsForName reports an everyday word in the place of a name: "what did she do", "who deleted the history".
func (w *wording) standsForName(token int) bool {
	word := w.word(token)
	if oneOf(word, "he she his her my") || word == "i" && oneOf(w.word(token-1), "did have") {
		return !w.mentionsAny(actors)
	}
	at := w.mentionAt(token - 2)
	isObject := at >= 0 && w.mentions[at].meaningIn(actionColumn) != nil && w.word(token-1) == "the"
	return isObject && oneOf(schema.Singular(word), "log audit trail history report review")
}

func (w *wording) mentionsAny(columns string) bool {
	return slices.ContainsFunc(w.mentions, func(m mention) bool { return oneOf(m.meanings[0].column, columns) })
}

// isPassive reports a word for accounts that are acted on, and do not act: "were any users dropped".
func (w *wording) isPassive(token int) bool {
	verb := token + 1
	for oneOf(w.word(verb), "was were got has have been") {
		verb++
	}
	at := w.mentionAt(verb)
	if at < 0 || w.cueAt(token) != "user" || !strings.HasSuffix(w.word(verb), "ed") {
		return false
	}
	m := w.mentions[at].meaningIn(actionColumn)
	isChange := m != nil && len(m.flags) > 0 && m.flags[0].Key != "event"
	return isChange && (oneOf(w.word(verb-1), "was were got been") || oneOf(w.word(w.before(token)), "was were"))
}

// checkSubject refuses a command, and a question about what the tables hold: "how many customers do we have".
func (w *wording) checkSubject() error {
	first := 0
	if w.word(0) == "please" {
		first++
	}
	const commands = "delete remove drop truncate wipe update change insert add create alter rename grant revoke kill"
	if at := w.mentionAt(first); at >= 0 && oneOf(w.word(first), commands) {
		if next := w.cueAt(w.mentions[at].Last + 1); next != cueStatements && next != cueActivity && next != cueJoint {
			return refuse("the log can only be read", w.word(first))
		}
	}
	switch {
	case w.says(cueActivity, cueStatements), w.mentionsAny("action risk outcome effect"):
	case w.mentionsAny("table"), w.mentions == nil && !slices.ContainsFunc(review.GroupKeys, w.asksFor):
		return refuse("this does not ask what was done, which is all that the log knows", strings.TrimSpace(w.Text))
	}
	return nil
}

// asksFor reports whether the question wants to know the values of a key: "who", "which tables", "per day".
func (w *wording) asksFor(key string) bool {
	for i := range w.Tokens {
		if w.cueAt(i) == cue(key) && !w.onlyQualifies(i) {
			return true
		}
	}
	return false
}

// onlyQualifies reports the word for a column that says what a name is, or means no value in particular:
// "the orders table", "user ann", "anything in the database".
func (w *wording) onlyQualifies(token int) bool {
	key := w.cueAt(token)
	if w.isAskedFor(token) || oneOf(w.word(token), "who whom whose whos where") {
		return false
	}
	isBeside := func(step int) bool {
		i := token + step
		for w.cueAt(i) == key || oneOf(w.word(i), "is named called : ,") {
			i += step
		}
		at := w.mentionAt(i)
		return at >= 0 && slices.ContainsFunc(w.mentions[at].meanings, func(m meaning) bool {
			return cue(columnNamed(m.column).key) == key
		})
	}
	isGeneral := oneOf(w.word(token-1), "a an any some") || key == "db" && oneOf(w.word(token-1), "the our my")
	isActivity := oneOf(w.word(token), "action actions") && w.word(token-1) != "by"
	return isBeside(-1) || isBeside(1) || isGeneral || isActivity || oneOf(w.word(token+1), "activity account accounts")
}

// account refuses a search that leaves a word open, or that does what no word asks for.
func (r *reading) account() error {
	var open []string
	for i, token := range r.Tokens {
		if !r.used[i] && token.Kind != question.Mark && !r.follows(i) {
			open = append(open, r.Source(question.Span{First: i, Last: i}))
		}
	}
	if open != nil {
		return refuse(unusedWords, open...)
	}
	if !r.isPrompted() {
		return r.unfit()
	}
	if strings.Contains(r.filters["event"], "connect") && r.has("kind", "writes", "table", "risk", "effect") {
		return refuse("a login or a logout is no statement, so one search cannot find both", r.Text)
	}
	return nil
}

// follows reports whether the search does what the word at a token asks.
func (r *reading) follows(token int) bool {
	v := r.view
	isGrouped := v.GroupBy != nil
	picksRecords := !isGrouped && (v.Last > 0 || v.Top > 0 || v.Sort != "")
	switch c := r.cueAt(token); c {
	case "":
		return r.word(token) == "once" || r.word(token) == "one" && !r.isLowerBound(token)
	case cueFree, cueActivity, cueStatements, cueWhen:
		return true
	case cueSums:
		return isGrouped || v.Count && !oneOf(r.word(token), "per each group grouped breakdown split")
	case cueRanks:
		return r.isRanked && !v.Count
	case cueSlowest:
		return picksRecords && v.Sort == review.ByTime
	case cueBiggest:
		return picksRecords && v.Sort == review.ByRows
	case cueRows:
		return !r.says(cueRanks) || v.Sort == review.ByRows || r.has("min-rows")
	case cueDuration:
		return v.Sort == review.ByTime || r.has("min-duration") || v.Sums() && !r.says(cueRanks)
	case cueLatest:
		return v.Last > 0 || r.showsEnds
	case cueEarliest:
		return picksRecords && v.Top > 0 && v.Sort == "" || r.showsEnds
	case cueMinimum:
		return r.has("min-rows", "min-duration") || v.MinCount > 0
	case cueText:
		return r.has("words")
	case cueBounds:
		return r.leadsPeriod(token)
	case cueJoint:
		return r.joinsSafely(token)
	default:
		isShown := (picksRecords || r.says(cueWhen) && !v.Sums()) && !oneOf(r.word(token-1), "per each every")
		return r.onlyQualifies(token) || slices.Contains(v.GroupBy, string(c)) || isShown
	}
}

func (r *reading) leadsPeriod(token int) bool {
	next := token + 1
	for oneOf(r.word(next), "to the") {
		next++
	}
	return r.used[next] && r.Tokens[next].Period != nil
}

// joinsSafely is false for an "and" or an "or" that starts another search, or another question.
func (r *reading) joinsSafely(token int) bool {
	next := token + 1
	for oneOf(r.word(next), determiners+" by per then") {
		next++
	}
	switch c := r.cueAt(next); {
	case r.word(token) == "or":
		return c == cueMinimum
	case next < len(r.Tokens) && r.Tokens[next].Period != nil:
		return r.has("since") && r.has("until")
	default:
		return c == cueWhen || slices.Contains(r.view.GroupBy, string(c)) || r.word(next) == "how" && r.view.Sums()
	}
}

// isPrompted reports whether some word asks for each part of the view.
func (r *reading) isPrompted() bool {
	v := r.view
	isGrouped := v.GroupBy != nil
	switch {
	case slices.ContainsFunc(v.GroupBy, func(key string) bool { return !r.asksFor(key) }),
		v.Count && !r.says(cueSums, cueDuration),
		v.Last > 0 && !r.says(cueLatest),
		v.Top > 0 && !r.says(cueRanks, cueSlowest, cueBiggest, cueEarliest),
		v.Sort == review.ByRows && !r.says(cueRows, cueBiggest) && !r.hasWord("data records"),
		v.Sort == review.ByTime && !r.says(cueDuration, cueSlowest) && !r.hasWord("time"),
		v.Sort != "" && !isGrouped && !r.says(cueRanks, cueSlowest, cueBiggest),
		v.Sort == "" && r.says(cueRanks) && r.hasWord("time data records"):
		return false
	}
	return true
}

func (w *wording) hasWord(list string) bool {
	for i := range w.Tokens {
		if w.mentionAt(i) < 0 && oneOf(w.word(i), list) {
			return true
		}
	}
	return false
}
