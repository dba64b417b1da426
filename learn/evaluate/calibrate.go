package evaluate

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"

	"sqlgloss/learn/dataset"
	"sqlgloss/learn/rows"
	"sqlgloss/learn/train"
	"sqlgloss/nl2sql/engine"
	"sqlgloss/nl2sql/learned"
)

// Calibration describes the fitting of the ranking and the confidence.
type Calibration struct {
	DataDir   string
	Questions []string // files of further questions, on databases that training never saw
	DSN       string   // a server that holds those databases, and Spider's
	Weights   string   // empty for the shipped ones
	Learned   []string // files that `learn` wrote for some of the databases, to fit a tuned model's confidence too
	Out       string
}

// trial is a held-back question, with the means to judge its readings.
type trial struct {
	translate  func(*engine.Calibration) ([]engine.Candidate, error)
	candidates []engine.Candidate // under the shipped calibration
	isRight    func(engine.Candidate) bool
}

// Calibrate fits on databases that training never saw, and reports how well the confidence holds there.
func Calibrate(ctx context.Context, o Calibration, report io.Writer) error {
	questions, err := o.questions()
	if err != nil {
		return err
	}
	corpus, err := train.LoadCorpus(o.DataDir, 0, 1)
	if err != nil {
		return err
	}
	builtIn, err := newAsker(ctx, Options{DSN: o.DSN, Weights: o.Weights})
	if err != nil {
		return err
	}
	defer builtIn.close()
	trials, err := builtIn.tryAll(ctx, questions)
	if err != nil {
		return err
	}
	tuned, err := newAsker(ctx, Options{DSN: o.DSN, Learned: o.Learned})
	if err != nil {
		return err
	}
	defer tuned.close()
	questions, err = o.onLearnedDatabases(questions)
	if err != nil {
		return err
	}
	tunedTrials, err := tuned.tryAll(ctx, questions)
	if err != nil {
		return err
	}
	c := &engine.Calibration{
		Version: engine.CalibrationVersion,
		Ranking: fitRanking(trials),
		Nouns:   strings.Join(corpus.Nouns(), " "),
	}
	firsts, err := firstReadings(trials, c)
	if err != nil {
		return err
	}
	tunedFirsts, err := firstReadings(tunedTrials, c)
	if err != nil {
		return err
	}
	accounted, tunedAccounted := withoutGaps(firsts), withoutGaps(tunedFirsts)
	c.Confidence = fit(accounted)
	maps.Copy(c.Confidence, fitTuned(c.Confidence, tunedAccounted))
	reportRanking(report, trials, firsts)
	reportBands(report, "built-in", c, accounted)
	if tunedFirsts != nil {
		reportBands(report, "tuned", c, tunedAccounted)
	}
	text, err := json.MarshalIndent(c, "", "  ")
	if err != nil {
		return err
	}
	return os.WriteFile(o.Out, append(text, '\n'), 0o644)
}

// firstReadings ranks each trial anew, and gives the choice between its first reading being right and being wrong.
func firstReadings(trials []trial, c *engine.Calibration) (firsts []choice, err error) {
	for _, t := range trials {
		candidates, err := t.translate(c)
		if err != nil {
			return nil, err
		}
		if candidates != nil {
			right := t.isRight(candidates[0])
			firsts = append(firsts, choice{{features: candidates[0].ConfidenceFeatures, right: right}, {right: !right}})
		}
	}
	return firsts, nil
}

// withoutGaps leaves out the readings whose confidence is 0 whatever the fit.
func withoutGaps(firsts []choice) []choice {
	return slices.DeleteFunc(slices.Clone(firsts), func(first choice) bool { return first[0].features["gaps"] > 0 })
}

// onLearnedDatabases returns the questions that a tuned model would answer.
func (o Calibration) onLearnedDatabases(questions []dataset.Row) ([]dataset.Row, error) {
	isTuned := map[string]bool{}
	for _, path := range o.Learned {
		file, err := learned.Read(path)
		if err != nil {
			return nil, err
		}
		isTuned[file.Database] = len(file.Weights) > 0
	}
	return slices.DeleteFunc(slices.Clone(questions), func(row dataset.Row) bool { return !isTuned[row.DB] }), nil
}

func (o Calibration) questions() ([]dataset.Row, error) {
	all, err := train.HeldBack(o.DataDir)
	if err != nil {
		return nil, err
	}
	for _, path := range o.Questions {
		more, err := dataset.ReadQuestions(path)
		if err != nil {
			return nil, err
		}
		all = append(all, more...)
	}
	return all, nil
}

func (a *asker) tryAll(ctx context.Context, questions []dataset.Row) (trials []trial, err error) {
	for _, row := range questions {
		t, err := a.try(ctx, row)
		if err != nil {
			return nil, fmt.Errorf("%s: %q: %w", row.DB, row.Question, err)
		}
		if t != nil {
			trials = append(trials, *t)
		}
	}
	return trials, nil
}

// try returns nil for a question that cannot be judged, or that gets no reading.
func (a *asker) try(ctx context.Context, row dataset.Row) (*trial, error) {
	fetched := map[string]*rows.Table{} // nil for what the server rejects
	fetch := func(sql string) *rows.Table {
		if _, known := fetched[sql]; !known && a.use(ctx, row.DB) == nil {
			fetched[sql], _ = a.fetch(ctx, sql)
		}
		return fetched[sql]
	}
	t := &trial{}
	t.isRight = func(c engine.Candidate) bool {
		return row.Query != "" && fetch(c.SQL) != nil && fetch(c.SQL).Matches(fetch(row.Query), rows.IsOrdered(row.Query))
	}
	t.translate = func(c *engine.Calibration) ([]engine.Candidate, error) {
		if err := a.use(ctx, row.DB); err != nil {
			return nil, err
		}
		return a.translator.Readings(ctx, a.session, row.Question, c)
	}
	var err error
	t.candidates, err = t.translate(nil)
	isTelling := row.Query == "" || fetch(row.Query).Outcome() == engine.Found // any wrong query can come out empty
	if err != nil || t.candidates == nil || !isTelling {
		return nil, err
	}
	return t, nil
}

func fitRanking(trials []trial) engine.Features {
	var choices []choice
	for _, t := range trials {
		var c choice
		for _, r := range t.candidates {
			c = append(c, option{features: r.RankingFeatures, right: t.isRight(r)})
		}
		if slices.ContainsFunc(c, func(o option) bool { return o.right }) {
			choices = append(choices, c)
		}
	}
	return fit(choices)
}

// fitTuned fits how far a tuned model's log odds lie below those that the built-in one's weights give.
func fitTuned(builtIn engine.Features, firsts []choice) engine.Features {
	var choices []choice
	for _, first := range firsts {
		all := first[0].features
		own := engine.Features{"tuned": all["tuned"], "tuned certainty": all["tuned certainty"]}
		choices = append(choices, choice{{features: own, right: first[0].right, offset: builtIn.Dot(all)}, first[1]})
	}
	return fit(choices)
}

func reportRanking(w io.Writer, trials []trial, firsts []choice) {
	var decoded, ranked, found int
	for _, first := range firsts {
		if first[0].right {
			ranked++
		}
	}
	for _, t := range trials {
		likeliest := slices.MaxFunc(t.candidates, func(a, b engine.Candidate) int {
			return cmp.Compare(a.RankingFeatures["log probability"], b.RankingFeatures["log probability"])
		})
		if t.isRight(likeliest) {
			decoded++
		}
		if slices.ContainsFunc(t.candidates, t.isRight) {
			found++
		}
	}
	fmt.Fprintf(w, "of %d questions, right: the decoder's first %d, the ranking's first %d, any reading %d\n",
		len(trials), decoded, ranked, found)
}

func reportBands(w io.Writer, model string, c *engine.Calibration, firsts []choice) {
	const bands = 5
	var all, good [bands]int
	for _, first := range firsts {
		band := min(int(bands*c.Chance(first[0].features)), bands-1)
		all[band]++
		if first[0].right {
			good[band]++
		}
	}
	for band := range bands {
		from, to := float64(band)/bands, float64(band+1)/bands
		fmt.Fprintf(w, "%s, confidence %.1f to %.1f: %d right of %d\n", model, from, to, good[band], all[band])
	}
}
