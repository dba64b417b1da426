package nl2sql

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"unicode/utf8"

	"sqlgloss/catalog/dbconn"
	"sqlgloss/nl2sql/about"
	"sqlgloss/nl2sql/change"
	"sqlgloss/nl2sql/chart"
	"sqlgloss/nl2sql/engine"
	"sqlgloss/nl2sql/followup"
	"sqlgloss/nl2sql/guard"
	"sqlgloss/nl2sql/live"
	"sqlgloss/nl2sql/schema"
)

// Translate returns the SQL for a request. Beside the session's errors, it returns ErrNoDatabase or a *Refusal.
func (t *Translator) Translate(ctx context.Context, s Session, r Request) (*Answer, error) {
	text, err := checkQuestion(r.Text)
	if err != nil {
		return nil, err
	}
	var db *database
	var answer *Answer
	asked := asking{plain: text}
	err = t.withDatabase(ctx, s, asked.with(r.Previous), func(opened *database) (err error) {
		db = opened
		asked = t.readAsking(db, r.Previous, text)
		switch {
		case !asked.followsUp():
			answer, err = t.answer(ctx, db, asked.plain, r.MayWrite && asked.plain == text)
		case r.Previous == nil:
			err = refuse("%v", followup.ErrNoContext)
		default:
			answer, err = t.followUp(ctx, db, r.Previous, asked)
		}
		return err
	})
	whole := asked.plain
	if asked.followsUp() {
		whole = asked.with(r.Previous)
	}
	if _, tooLong := checkQuestion(whole); tooLong != nil && err != nil && asked.plain != "" {
		return nil, err
	}
	// The larger model is asked once the session is as it was, so that it holds no lock while the endpoint thinks.
	refusal, refused := errors.AsType[*Refusal](err)
	if refused && refusal.byModel && t.fallback != nil && !change.IsCommand(whole) {
		answer, err = t.askLargerModel(ctx, db, whole, refusal)
	}
	if err == nil && asked.wantsChart {
		err = t.addBars(ctx, db, answer)
	}
	if refusal, refused := errors.AsType[*Refusal](err); refused {
		refusal.Question = text
		if asked.followsUp() {
			refusal.Question = whole
		}
	}
	if err != nil {
		return nil, err
	}
	asked.conclude(answer, text, whole)
	return answer, nil
}

// asking is how a text stands to the conversation.
type asking struct {
	plain      string         // without the wish for a chart
	step       *followup.Step // nil unless it follows up
	wantsChart bool
}

func (a asking) followsUp() bool { return a.step != nil }

// readAsking takes neither a command nor a taught question for a follow-up.
func (t *Translator) readAsking(db *database, previous *Topic, text string) asking {
	if change.IsCommand(text) || t.findTaught(db, text).SQL != "" {
		return asking{plain: text}
	}
	var a asking
	a.plain, a.wantsChart = chart.Cut(db.Index, text)
	a.step = followup.Read(db.Index, previous.readingIn(db), a.plain)
	a.wantsChart = a.wantsChart || a.followsUp() && previous != nil && previous.hasChart
	a.plain, _ = followup.WithoutNewTopic(a.plain)
	return a
}

// with gives the text after the question before it, which may be nil.
func (a asking) with(previous *Topic) string {
	switch {
	case previous == nil:
		return a.plain
	case a.plain == "":
		return previous.question
	}
	return strings.TrimRight(previous.question, "?. ") + "; " + a.plain
}

// conclude gives an answer its whole question, and its topic.
func (a asking) conclude(answer *Answer, typed, whole string) {
	if answer.Topic == nil {
		answer.Topic = &Topic{question: whole}
	}
	answer.Topic.hasChart = a.wantsChart
	switch {
	case !a.followsUp():
		answer.Question = typed
	case a.wantsChart:
		answer.Question = strings.TrimRight(answer.Topic.question, "?. ") + chart.Suffix
	default:
		answer.Question = answer.Topic.question
	}
	if answer.Write != nil {
		answer.Topic = nil
	}
}

func checkQuestion(text string) (string, error) {
	text = strings.TrimSpace(text)
	switch {
	case strings.Trim(text, "?.; \t\r\n") == "":
		return "", refuse("the question is empty")
	case len(text) > utf8.UTFMax*MaxQuestion || utf8.RuneCountInString(text) > MaxQuestion:
		return "", refuse("a question may have at most %d characters", MaxQuestion)
	case !utf8.ValidString(text):
		return "", refuse("the question is not valid text in the connection's character set")
	}
	return text, nil
}

// answer takes the first source that has one: a person, the rules, the network.
func (t *Translator) answer(ctx context.Context, db *database, text string, mayWrite bool) (*Answer, error) {
	pair := t.findTaught(db, text)
	isTaught, err := db.mayRun(ctx, pair)
	if err != nil {
		return nil, err
	}
	if isTaught {
		answer := t.newAnswer(db, pair.SQL, 1, ByTeaching)
		answer.Topic = &Topic{question: text}
		return answer, nil
	}

	if change.IsCommand(text) {
		if !mayWrite {
			return nil, refuse("this asks to change data, and commands that write are off for this account")
		}
		return t.write(ctx, db, text)
	}

	sql, err := t.byRules(ctx, db, text)
	if err != nil {
		return nil, err
	}
	if sql != "" {
		scope := db.scope()
		scope.Catalog = true
		if err := guard.Read(db.inDialect(sql), db.session.Dialect(), scope); err != nil {
			return nil, refuse("the translation cannot be used: %v", err)
		}
		return t.newAnswer(db, sql, 1, ByRules), nil
	}

	best, err := t.askModel(ctx, db, text, nil)
	if err != nil {
		return nil, err
	}
	return t.modelAnswer(db, text, best), nil
}

func (t *Translator) modelAnswer(db *database, question string, best *engine.Candidate) *Answer {
	answer := t.newAnswer(db, best.SQL, best.Confidence, ByModel)
	answer.Notes = best.Notes
	answer.Unused = wordsOf(best.Gaps)
	answer.Topic = topicOf(db, question, best)
	return answer
}

// byRules returns the SQL for a question about the database itself, or nothing for any other.
func (t *Translator) byRules(ctx context.Context, db *database, text string) (string, error) {
	if examples, asked := about.Examples(db.Index, text); asked {
		return t.examplesSQL(ctx, db, examples)
	}
	return about.SQL(db.Index, db.Hidden, text), nil
}

func (t *Translator) newAnswer(db *database, sql string, confidence float64, by string) *Answer {
	sql = db.inDialect(sql)
	bounded := dbconn.Bound(sql, db.session.Dialect(), t.options.MaxRows+1, t.options.Timeout)
	return &Answer{SQL: sql, Bounded: bounded, Confidence: confidence, By: by}
}

// askModel returns the likeliest reading that the guard and the server accept. For a command, it must also fit.
func (t *Translator) askModel(
	ctx context.Context, db *database, text string, fits func(engine.Candidate) bool,
) (*engine.Candidate, error) {
	tried := trials{}
	translation, err := db.translate(ctx, text, tried)
	if err != nil {
		return nil, err
	}
	return t.choose(ctx, db, translation, fits, tried)
}

// Readings returns all the network's readings of a question, or nil. They are for fitting a calibration, and have
// not passed the guard. A nil calibration is the shipped one.
func (t *Translator) Readings(
	ctx context.Context, s Session, text string, calibration *engine.Calibration,
) (readings []engine.Candidate, err error) {
	err = t.withDatabase(ctx, s, text, func(db *database) error {
		db.calibration = calibration
		translation, err := db.translate(ctx, text, trials{})
		if err == nil {
			readings = translation.Candidates
		}
		return err
	})
	if _, refused := errors.AsType[*Refusal](err); refused {
		return nil, nil
	}
	return readings, err
}

// translate returns the network's readings of a question, or a *Refusal if it has none.
func (db *database) translate(ctx context.Context, text string, tried trials) (*engine.Translation, error) {
	if err := db.refuseHidden(text); err != nil {
		return nil, err
	}
	model, err := db.model()
	if err != nil {
		return nil, err
	}
	var rejection error // of the first reading that had one
	translation, err := model.Translate(db.Index, engine.Request{
		Question:    text,
		Calibration: db.calibration,
		Lookup: func(columns []schema.Ref, texts []string) (map[schema.Ref][]string, error) {
			return live.Lookup(ctx, db.session, db.Index.Database, text, columns, texts)
		},
		Probe: func(sql string) (engine.Outcome, error) {
			trial, err := tried.of(ctx, db, sql, 1)
			rejection = cmp.Or(rejection, trial.rejection)
			return trial.outcome, err
		},
	})
	if _, noReading := errors.AsType[engine.NoReading](err); noReading {
		if rejection != nil {
			return nil, modelRefuses("", "the translation cannot be used: %v", rejection)
		}
		return nil, modelRefuses("", "%v", err)
	}
	return translation, err
}

func (t *Translator) choose(
	ctx context.Context, db *database, translation *engine.Translation, fits func(engine.Candidate) bool, tried trials,
) (*engine.Candidate, error) {
	guess := db.inDialect(translation.Candidates[0].SQL)
	var rejection error
	for _, c := range translation.Candidates {
		if fits != nil && !fits(c) {
			continue
		}
		if c.Confidence < t.options.MinConfidence {
			if rejection != nil {
				break
			}
			var suggestion string
			if fits == nil { // a command is not helped by a question
				var err error
				suggestion, err = t.suggest(ctx, db, &c, tried)
				if err != nil {
					return nil, err
				}
			}
			return nil, t.unsure(&c, guess, suggestion)
		}
		trial, err := tried.of(ctx, db, c.SQL, 0)
		if err != nil {
			return nil, err
		}
		if trial.rejection == nil {
			return &c, nil
		}
		rejection = cmp.Or(rejection, trial.rejection)
	}
	if rejection != nil {
		return nil, modelRefuses(guess, "the translation cannot be used: %v", rejection)
	}
	return nil, modelRefuses(guess, "cannot tell which rows to change: name one table and a condition")
}
