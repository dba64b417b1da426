package gateway

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"runtime"
	"strconv"
	"strings"
	"time"

	"sqlgloss/audit"
	"sqlgloss/internal/logtext"
	"sqlgloss/nl2sql"
	"sqlgloss/proxy"
	"sqlgloss/record"
	"sqlgloss/sqlgraph"
	"sqlgloss/sqlgraph/sqlkind"
	"sqlgloss/sqlgraph/sqlsession"
	"sqlgloss/sqlgraph/sqltext"
)

// AskSettings configure an Asker.
type AskSettings struct {
	nl2sql.Options
	// BareEnglishUsers may leave out ASK in any client, Writers may ask for changes, and Teachers
	// may TEACH. All list accounts as audit.MatchAccount reads them.
	BareEnglishUsers, Writers, Teachers []string
	// FollowUps lets a fragment build on the connection's last question.
	FollowUps bool
	// Warn is told of what the translator has to do without.
	Warn func(string)
}

// Asker answers the proxy's own statements, and bare English, for all connections.
type Asker struct {
	AskSettings
	translator *nl2sql.Translator
	now        func() time.Time
}

// NewAsker reads the files that the settings name.
func NewAsker(s AskSettings) (*Asker, error) {
	s.AtOnce = max(runtime.GOMAXPROCS(0)/2, 1) // the other processors are left to statements
	translator, err := nl2sql.New(s.Options)
	if err != nil {
		return nil, err
	}
	for _, warning := range translator.Warnings() {
		s.Warn(warning)
	}
	return &Asker{s, translator, time.Now}, nil
}

// asker is an Asker at work on one statement of one connection.
type asker struct {
	*Asker
	*conversation
	link
	maker *record.Maker
	// person is who the client says is asking.
	person string
}

func (a *asker) isAmong(accounts []string) bool {
	return audit.MatchAccount(accounts, a.takeover.State().User, a.conn.Client)
}

func (a *asker) ask(ctx context.Context, r reply, question string) reply {
	answer, err := a.translate(ctx, question)
	if refusal, ok := errors.AsType[*nl2sql.Refusal](err); ok {
		r.showWhole(refusal.Question)
		r.Guess = refusal.Guess
		if refusal.FellBack {
			r.Detail["model"] = a.Fallback.Model
		}
	}
	if err != nil {
		return r.refused(err)
	}
	r.remarks = remarksOn(answer, question)
	r.showWhole(answer.Question)
	r.answer = answer
	r.SQL = answer.SQL
	r.Guess = answer.Guess
	r.Detail["translated_by"] = answer.By
	if answer.SentUnmasked {
		r.Detail["sent_unmasked"] = true
	}
	if answer.By == nl2sql.ByFallback {
		r.Detail["model"] = a.Fallback.Model
	} else {
		r.Detail["confidence"] = json.Number(confidenceOf(answer))
	}
	switch {
	case r.Command == audit.CommandShowSQL:
		row := []string{answer.SQL, a.english(answer.ToExplain()), confidenceOf(answer)}
		return r.showing(a.withWarnings(a.table([]string{"sql", "english", "confidence"}, row), r.remarks))
	case answer.Write != nil && r.page != nil:
		return r.refused(refuse("a command that writes takes no LIMIT: say which rows are meant"))
	case answer.Write != nil:
		return a.propose(r, answer)
	}
	return a.read(r, answer)
}

func confidenceOf(answer *nl2sql.Answer) string {
	if answer.By == nl2sql.ByFallback {
		return "unknown"
	}
	return strconv.FormatFloat(answer.Confidence, 'f', 2, 64)
}

// cutQuestion spares the log's masking a text that is refused for its length anyway.
func cutQuestion(question string) string {
	if len(question) <= maxBareEnglish {
		return question
	}
	return strings.Clone(logtext.TrimCut(logtext.Cut(question, maxBareEnglish)))
}

// read is the reply that runs an answer's SQL, and relays its rows.
func (a *asker) read(r reply, answer *nl2sql.Answer) reply {
	sql, err := a.encode(answer.Bounded)
	if err != nil {
		return r.refused(err)
	}
	const cutWarning = "sqlgloss: the answer was cut at %d rows; narrow the question, or run its SQL (see SHOW SQL FOR)"
	how := proxy.Relay{MaxRows: uint64(a.MaxRows), Page: r.page, CutWarning: fmt.Sprintf(cutWarning, a.MaxRows)}
	if atPrompt(a.conn, a.takeover.State()) {
		how.Preface = a.table([]string{headingOf(answer)}, []string{answer.SQL}, []string{a.english(answer.ToExplain())})
		how.CutNotice = a.table([]string{"warning"}, []string{how.CutWarning})
		for _, remark := range r.remarks {
			how.Preface.Rows = append(how.Preface.Rows, a.cells([]string{remark}))
		}
	} else {
		how.Warnings = uint16(len(r.remarks))
	}
	if open, autocommit := a.Transaction(); !open && !autocommit {
		how.Then = nl2sql.Rollback
	}
	r.Runs = true
	r.act = func(_ context.Context, q *record.Question) error {
		relayed, err := a.takeover.Relay(sql, how)
		if err == nil || relayed.Rows > 0 {
			q.Rows = &relayed.Rows
		}
		if err == nil && how.Warnings > 0 {
			a.warnings = r.remarks
		}
		if relayed.Cut {
			q.Detail["cut"] = true
		}
		return err
	}
	return r
}

func headingOf(answer *nl2sql.Answer) string {
	switch answer.By {
	case nl2sql.ByTeaching:
		return "as taught"
	case nl2sql.ByFallback:
		return "understood by the larger model as (confidence unknown)"
	}
	return "understood as (confidence " + confidenceOf(answer) + ")"
}

// maxExplained is how many statements one SHOW ENGLISH FOR takes.
const maxExplained = 100

func (a *asker) showEnglish(r reply, own ownStatement) reply {
	text := own.text
	if unquoted, ok := wholeString(text, a.Dialect()); ok {
		text = unquoted
	}
	tooLong := refuse(fmt.Sprintf("SHOW ENGLISH FOR takes at most %d statements and 64 MiB", maxExplained))
	if own.cut {
		return r.refused(tooLong)
	}
	var rows [][]string
	first := ""
	for _, sql := range sqltext.Split(text, a.Dialect()) {
		rec := a.describe(sql)
		switch {
		case rec.Kind == sqlkind.Empty:
			continue
		case len(rows) == maxExplained:
			return r.refused(tooLong)
		case len(rows) == 0:
			first = sql
		}
		rows = append(rows, []string{rec.Explanation, strings.Join(rec.Risks, ", "), rec.ExplainedBy, rec.Summary})
	}
	if len(rows) == 0 {
		return r.refused(refuse("SHOW ENGLISH FOR needs a statement"))
	}
	r.SQL = first
	if len(rows) > 1 {
		r.Detail["statements"] = len(rows)
	}
	return r.showing(a.table([]string{"english", "risks", "explained_by", "summary"}, rows...))
}

// input is for SQL in UTF-8, in the connection's database and dialect.
func (a *asker) input(sql string) sqlgraph.Input {
	state := a.state()
	return sqlgraph.Input{Text: sql, State: sqlsession.State{DB: state.DB, Dialect: state.Dialect}}
}

func (a *asker) describe(sql string) audit.Record { return a.maker.Describe(a.input(sql)) }

func (a *asker) english(sql string) string {
	rec := a.describe(sql)
	return rec.English()
}
