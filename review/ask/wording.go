package ask

import (
	"slices"
	"strings"

	"sqlgloss/nl2sql/lexicon"
	"sqlgloss/nl2sql/question"
	"sqlgloss/nl2sql/schema"
	"sqlgloss/review"
)

// cueAt gives what a word asks where it stands. It is empty for a token that is no word, or is part of a mention.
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
	case cueOf(word) == "user" && w.word(token-1) == "end", word == "who" && w.namesOne("user"):
		return "person"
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

// namesOne reports whether the question has a single name of a column. It then cannot ask for that column's values.
func (w *wording) namesOne(column string) bool {
	n := 0
	for _, m := range w.mentions {
		if len(m.meanings) == 1 && m.meanings[0].column == column {
			n++
		}
	}
	return n == 1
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
		case w.cueAt(i) == cueApposition && !w.isApposition(i):
			unknown = append(unknown, token.Word)
		case token.Kind == question.Mark && oneOf(token.Word, "!= <> < <= * %"):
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

// isApposition reports a word that says what the name beside it is: "the etl job", "subnet 10.0.0.0/8".
func (w *wording) isApposition(token int) bool { return w.isActor(token-1) || w.isActor(token+1) }

func (w *wording) isActor(token int) bool {
	at := w.mentionAt(token)
	return at >= 0 && oneOf(w.mentions[at].meanings[0].column, actors)
}

// isActedOn reports an account that a statement concerns, and that did not run it: "grants to bob", "who dropped bob".
func (w *wording) isActedOn(m mention) bool {
	if m.meaningIn("user") == nil {
		return false
	}
	lead := w.before(m.First)
	if w.cueAt(lead) == "user" && w.word(lead) != "who" {
		lead = w.before(lead)
	}
	if at := w.mentionAt(lead); at >= 0 && !w.isActor(lead) && strings.HasSuffix(w.word(w.mentions[at].First), "ed") {
		return true
	}
	isOwner := w.word(m.Last+1) == "'s" && oneOf(schema.Singular(w.word(m.Last+2)), holdings+" account")
	return (isOwner || oneOf(w.word(lead), "to from for of on")) && slices.ContainsFunc(w.mentions, concernsAccounts)
}

const holdings = "password credential privilege permission"

func concernsAccounts(m mention) bool {
	return slices.ContainsFunc(m.meanings[0].flags, func(f Flag) bool {
		const values = "grant revoke create_user alter_user drop_user privilege_change credential_change"
		return oneOf(f.Key, "kind risk") && oneOf(f.Value, values)
	})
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
	if at := slices.IndexFunc(w.mentions, w.isActedOn); at >= 0 {
		return refuse(`a search knows who acted; to find an account in the SQL, say containing "name"`, w.mentions[at].text)
	}
	if !w.isAboutActivity() {
		return refuse("this does not ask what was done, which is all that the log knows", strings.TrimSpace(w.Text))
	}
	return nil
}

func (w *wording) isAboutActivity() bool {
	isHolding := func(m mention) bool { return oneOf(schema.Singular(strings.ToLower(m.text)), holdings) }
	hasPeriod := slices.ContainsFunc(w.Tokens, func(t question.Token) bool { return t.Period != nil })
	switch {
	case w.says(cueActivity, cueStatements), w.mentionsAny(actionColumn), w.hasWord("busiest"):
		return true
	case slices.ContainsFunc(w.mentions, isHolding):
		return false
	case w.mentionsAny("risk outcome effect"):
		return true
	case w.mentionsAny("table"):
		return false
	case w.asksFor("table"), w.asksFor("db"):
		return hasPeriod || w.mentionsAny(actors)
	}
	return w.mentions != nil || w.askedKeys() != nil
}

// asksFor reports whether the question wants to know the values of a key: "who", "which tables", "per day".
func (w *wording) asksFor(key string) bool { return slices.Contains(w.askedKeys(), key) }

func (w *wording) askedKeys() (keys []string) {
	for i := range w.Tokens {
		key := string(w.cueAt(i))
		if slices.Contains(review.GroupKeys, key) && !w.onlyQualifies(i) && !slices.Contains(keys, key) {
			keys = append(keys, key)
		}
	}
	return keys
}

// onlyQualifies reports the word for a column that says what a name is, or means no value in particular:
// "the orders table", "user ann", "anything in the database".
func (w *wording) onlyQualifies(token int) bool {
	key := w.cueAt(token)
	isTime := slices.ContainsFunc(timeKeys, func(t timeKey) bool { return cue(t.key) == key })
	if isTime || w.isAskedFor(token) || oneOf(w.word(token), "who whom whose whos where") {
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
	isApposition := oneOf(string(key), actors) && w.isActor(token-1) && schema.Singular(w.word(token)) == w.word(token)
	isModifier := oneOf(w.word(token+1), "activity account accounts")
	return isApposition || isBeside(-1) || isBeside(1) || isGeneral || isActivity || isModifier
}

func (w *wording) hasWord(list string) bool {
	for i := range w.Tokens {
		if w.mentionAt(i) < 0 && oneOf(w.word(i), list) {
			return true
		}
	}
	return false
}
