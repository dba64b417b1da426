package ask

import (
	"slices"
	"strings"

	"sqlgloss/nl2sql/question"
	"sqlgloss/review"
)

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
	if err := r.checkGroups(); err != nil {
		return err
	}
	if !r.isPrompted() {
		return r.unfit()
	}
	if strings.Contains(r.filters["event"], "connect") && r.has("kind", "writes", "table", "risk", "effect") {
		return refuse("a login or a logout is no statement, so one search cannot find both", r.Text)
	}
	return nil
}

// checkGroups refuses groups that would answer another question.
func (r *reading) checkGroups() error {
	keys := r.view.GroupBy
	for i := range r.Tokens {
		key := string(r.cueAt(i))
		if !slices.Contains(keys, key) || r.onlyQualifies(i) {
			continue
		}
		isCounted := oneOf(r.word(i-1), "many different distinct unique") || r.word(i-1) == "of" && r.cueAt(i-2) == cueSums
		if len(keys) > 1 && (isCounted || r.says(cueRanks)) {
			return refuse("a search cannot count or rank groups within groups", r.word(i))
		}
		if key == "user" && r.namesOne(key) {
			return refuse("a search knows who acted, and the question names that account already", r.word(i))
		}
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
	case cueFree, cueApposition, cueActivity, cueStatements, cueWhen:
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
