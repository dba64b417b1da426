// Package evaluate runs the translator's answers on a server, and compares their
// rows with those of the right query. Accuracy reports how often they agree, and
// Calibrate fits the ranking and the confidence to the same verdicts.
package evaluate

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"time"

	"sqlgloss/learn/dataset"
	"sqlgloss/learn/rows"
	"sqlgloss/nl2sql"
)

// Options describe a measurement of execution accuracy.
type Options struct {
	Questions     string   // JSON Lines of db_id, question, query and kind; without a query, only a refusal is right
	DSN           string   // a server that holds each db_id as a database
	Weights       string   // empty for the shipped ones
	Learned       []string // files that sqlgloss learn wrote
	MinConfidence float64
	Every         int       // take every Nth line
	Misses        io.Writer // gets a JSON line for each; may be nil
}

// The verdicts on an answer.
const (
	exact   = "exact"
	right   = "right" // with more columns than the gold query has
	wrong   = "wrong"
	refused = "refused"
)

// line is a question, or the turns of a conversation.
type line struct {
	dataset.Row
	Turns []dataset.Row `json:"turns"`
}

type result struct {
	dataset.Row
	// Of a turn: the whole question as it was understood, the one before it, and whether that was answered rightly.
	Whole      string `json:"whole_question,omitempty"`
	Before     string `json:"before,omitempty"`
	AfterRight bool   `json:"after_right,omitempty"`
	Edit       string `json:"edit,omitempty"`

	Verdict    string  `json:"verdict"`
	SQL        string  `json:"sql,omitempty"`
	Confidence float64 `json:"confidence,omitempty"`
	Reason     string  `json:"reason,omitempty"`

	took time.Duration
}

func (r result) isGood() bool { return r.Verdict == exact || r.Verdict == right }

// Accuracy asks each question as a user would, compares the rows with those of
// the gold query, and writes a report.
func Accuracy(ctx context.Context, e Options, report io.Writer) error {
	lines, err := dataset.ReadJSON[line](e.Questions)
	if err != nil {
		return err
	}
	if len(lines) == 0 || e.Every < 1 {
		return fmt.Errorf("%s: no question to ask", e.Questions)
	}
	a, err := newAsker(ctx, e)
	if err != nil {
		return err
	}
	defer a.close()
	var results []result
	for i := 0; i < len(lines); i += e.Every {
		judged, err := a.judgeLine(ctx, lines[i])
		if err != nil {
			return fmt.Errorf("%s, question %d: %w", e.Questions, i+1, err)
		}
		results = append(results, judged...)
		if err := writeMisses(e.Misses, judged); err != nil {
			return err
		}
	}
	if len(results) == 0 {
		return fmt.Errorf("%s: no conversation has a second turn", e.Questions)
	}
	return summarise(report, results)
}

func writeMisses(w io.Writer, results []result) error {
	if w == nil {
		return nil
	}
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	for _, r := range results {
		if r.isGood() {
			continue
		}
		if err := encoder.Encode(r); err != nil {
			return err
		}
	}
	return nil
}

// judgeLine returns the verdict on a question, or on each turn of a conversation after its first.
func (a *asker) judgeLine(ctx context.Context, l line) ([]result, error) {
	if err := a.use(ctx, l.DB); err != nil {
		return nil, err
	}
	var conversation nl2sql.Conversation
	if len(l.Turns) == 0 {
		r, err := a.judge(ctx, &conversation, l.Row)
		return []result{r}, err
	}
	var results []result
	var last result
	for _, turn := range l.Turns {
		turn.DB = l.DB
		r, err := a.judge(ctx, &conversation, turn)
		if err != nil {
			return nil, err
		}
		r.Before = cmp.Or(last.Whole, last.Question)
		r.AfterRight = last.isGood()
		results = append(results, r)
		last = r
	}
	return results[1:], nil
}

func (a *asker) judge(ctx context.Context, conversation *nl2sql.Conversation, row dataset.Row) (result, error) {
	r := result{Row: row, Verdict: wrong}
	start := time.Now()
	answer, err := conversation.Translate(ctx, a.translator, a.session, nl2sql.Request{Text: row.Question})
	r.took = time.Since(start)
	var got *rows.Table
	if err == nil {
		r.SQL = answer.SQL
		r.Confidence = answer.Confidence
		if nl2sql.IsFollowUp(row.Question, answer.Question) {
			r.Whole = answer.Question
			r.Edit = answer.Topic.Edit()
		}
		got, err = a.fetch(ctx, answer.Bounded)
	}
	if _, isRefusal := errors.AsType[*nl2sql.Refusal](err); isRefusal || isRejection(err) {
		r.Verdict = refused
		r.Reason = err.Error()
		if row.Query == "" {
			r.Verdict = exact
		}
		return r, nil
	}
	if err != nil || row.Query == "" {
		return r, err
	}
	gold, err := a.fetch(ctx, row.Query)
	if err != nil {
		return r, fmt.Errorf("the gold query: %w", err)
	}
	if got.Matches(gold, rows.IsOrdered(row.Query)) {
		r.Verdict = right
		if gold.Rows == 0 || len(gold.Columns) == len(got.Columns) {
			r.Verdict = exact
		}
	}
	return r, nil
}

func summarise(w io.Writer, results []result) error {
	var kinds []string
	var times []time.Duration
	good := map[string]int{}
	all := map[string]int{}
	verdicts := map[string]int{}
	answered, answeredWell := 0, 0
	for _, r := range results {
		if r.Kind != "" && all[r.Kind] == 0 {
			kinds = append(kinds, r.Kind)
		}
		all[r.Kind]++
		verdicts[r.Verdict]++
		times = append(times, r.took)
		if r.isGood() {
			good[r.Kind]++
		}
		if r.Reason == "" {
			answered++
			if r.isGood() {
				answeredWell++
			}
		}
	}
	text := ""
	for _, kind := range kinds {
		text += fmt.Sprintf("%s: %d/%d\n", kind, good[kind], all[kind])
	}
	text += summariseTurns(results)
	slices.Sort(times)
	n := len(results)
	percent := func(part, whole int) float64 { return 100 * float64(part) / float64(cmp.Or(whole, 1)) }
	const format = "%sright %.1f%% of %d (exact %.1f%%), wrong %d, refused %d, median %d ms, p95 %d ms\n" +
		"answered %.1f%%, of which right %.1f%%\n"
	_, err := fmt.Fprintf(w, format,
		text, percent(verdicts[exact]+verdicts[right], n), n, percent(verdicts[exact], n), verdicts[wrong], verdicts[refused],
		times[n/2].Milliseconds(), times[n*95/100].Milliseconds(), percent(answered, n), percent(answeredWell, answered))
	return err
}

// summariseTurns says how often an answer is right where the turn before was, for each kind of edit. Those shares
// are what package followup trusts each kind by.
func summariseTurns(results []result) (text string) {
	good := map[string]int{}
	answered := map[string]int{}
	for _, r := range results {
		if !r.AfterRight || r.Reason != "" {
			continue
		}
		edit := cmp.Or(r.Edit, "none")
		answered[edit]++
		if r.isGood() {
			good[edit]++
		}
	}
	for _, edit := range slices.Sorted(maps.Keys(answered)) {
		text += fmt.Sprintf("answered after a right turn, edit %q: %d/%d\n", edit, good[edit], answered[edit])
	}
	return text
}
