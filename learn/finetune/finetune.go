// Package finetune fits the shipped model to one database.
//
//	catalog -> mine the log -> make and check pairs -> train -> judge -> learned.File
//
// Each stage has a share of the time, so a run ends on time on any machine and any
// database. Every query passes the guard, and runs with a row cap and a time limit.
package finetune

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"time"

	"sqlgloss/catalog/dbconn"
	"sqlgloss/learn/mine"
	"sqlgloss/nl2sql/engine"
	"sqlgloss/nl2sql/glossary"
	"sqlgloss/nl2sql/guard"
	"sqlgloss/nl2sql/learned"
	"sqlgloss/nl2sql/live"
	"sqlgloss/nl2sql/taught"
	"sqlgloss/sqlgraph/sqltext"
)

// seed differs from the shipped model's, so the pairs are new to it.
const seed = 7

// Job is what to learn from.
type Job struct {
	Session  dbconn.Session
	Glossary *glossary.Glossary
	Taught   taught.Set
	Reads    [][]string // by shape, in the default sql_mode
	// Earlier are the pairs of the file that this run replaces. The log that gave them may be gone.
	Earlier []learned.Pair
	// IsMasked reports a column whose values must not be printed.
	IsMasked func(table, column string) bool
	Explain  func(sql string) string
	Mine     bool
	Deadline time.Time
	Progress io.Writer
}

type run struct {
	Job
	index  *engine.Schema
	server *server
	told   time.Time
}

// Run returns what was learned, and a report for a person.
func Run(ctx context.Context, job Job) (*learned.File, string, error) {
	r := &run{Job: job}
	start := time.Now()
	span := time.Until(job.Deadline)
	by := func(percent time.Duration) time.Time { return start.Add(span * percent / 100) }

	terms := &glossary.Layers{Own: job.Glossary}
	if err := r.readCatalog(ctx, *terms, by(8)); err != nil {
		return nil, "", err
	}
	file := &learned.File{Database: r.index.Name, Time: start.UTC().Truncate(time.Second), Glossary: job.Glossary.Text}
	file.Taught = taught.Set{}.With(job.Taught.Of(file.Database)...)
	reads := r.allowed(job.Reads)
	if job.Mine {
		file.Mined = mine.Glossary(r.index.Database, slices.Concat(reads, sqlOf(file.Taught)))
	}
	if file.Mined != "" {
		var err error
		terms.Mined, err = glossary.Parse(file.Mined)
		if err != nil {
			return nil, "", fmt.Errorf("the mined terms: %w", err)
		}
		if err := r.readCatalog(ctx, *terms, by(12)); err != nil {
			return nil, "", err
		}
	}

	var others, declined *source
	var aside sync.WaitGroup // these need no server
	making, cancel := context.WithDeadline(ctx, by(24))
	defer cancel()
	aside.Go(func() {
		others = general(making)
		declined = unanswerable(making, r.index)
	})
	fromPeople := r.taught(file.Taught.Pairs(), by(14))
	fromLog := r.logged(reads, by(16))
	r.keepEarlier(fromLog, by(17))
	own := []*source{r.generated(by(24)), fromLog, fromPeople}
	aside.Wait()
	sources := append(slices.Clone(own), declined, others)
	for _, s := range own {
		file.Pairs = append(file.Pairs, s.forFile()...)
	}

	scores, verdict, err := r.fit(file, sources, by(90))
	if err = cmp.Or(ctx.Err(), r.server.broken, err); err != nil {
		return nil, "", err
	}
	text := report(sources, scores[fromPeople], verdict) + blanks(r.index.Database, job.IsMasked)
	return file, text + cmp.Or(file.Mined, glossary.Empty), nil
}

// fit trains, and puts the weights in file if they are better.
// The first source is the generated one, and the last the general.
func (r *run) fit(file *learned.File, sources []*source, until time.Time) (map[*source]*score, string, error) {
	if len(sources[0].trained) < batch || r.server.broken != nil {
		const verdict = "There were too few pairs to train on, so the built-in model stays. " +
			"Are the tables empty, or was the time short?"
		return nil, verdict, nil
	}
	shipped, err := engine.Shipped()
	if err != nil {
		return nil, "", err
	}
	tuned, examples, err := r.train(sources, until)
	if err != nil {
		return nil, "", err
	}
	tuned.Network.MoveToward(shipped.Network, 1-kept)
	scores := r.judge(shipped, tuned, sources, r.Deadline)
	if !isBetter(scores, sources[len(sources)-1]) {
		return scores, fmt.Sprintf("After %d examples the new model is no better, so the built-in one stays.", examples), nil
	}
	file.Weights, err = tuned.Network.MarshalBinary()
	return scores, fmt.Sprintf("After %d examples the new model did better, and the file holds it.", examples), err
}

// readCatalog reads again while that brings more samples, since each reading spends a few seconds at most.
func (r *run) readCatalog(ctx context.Context, terms glossary.Layers, until time.Time) error {
	r.tell(false, "reading the schema and samples of its values")
	var snapshot *live.Snapshot
	cache := live.NewCache(func(string) glossary.Layers { return terms })
	for snapshot == nil || time.Now().Before(until) {
		next, err := cache.Read(ctx, r.Session, "")
		if err != nil {
			return err
		}
		if snapshot != nil && next.Index == snapshot.Index {
			break
		}
		snapshot = next
	}
	r.index = snapshot.Index
	if len(r.index.Tables) == 0 {
		return errors.New("the database has no table that this account may read")
	}
	for _, entry := range snapshot.UnusedTerms {
		if r.server == nil {
			r.tell(true, "warning: the glossary's %s names something that this account cannot see", sqltext.ShowLine(entry))
		}
	}
	scope := guard.Scope{DB: r.index.Database, Hidden: snapshot.Hidden}
	r.server = &server{ctx: ctx, session: r.Session, scope: scope, slow: map[string]int{}}
	return nil
}

// allowed keeps the reads that pass the guard, in plain form.
func (r *run) allowed(reads [][]string) (kept [][]string) {
	for _, texts := range reads {
		var plain []string
		for _, text := range texts {
			if sql, err := guard.Plain(text, sqltext.Dialect{}); err == nil && r.server.allows(sql) {
				plain = append(plain, sql)
			}
		}
		if plain != nil {
			kept = append(kept, plain)
		}
	}
	return kept
}

func sqlOf(pairs taught.Set) (reads [][]string) {
	for _, p := range pairs.Pairs() {
		reads = append(reads, []string{p.SQL})
	}
	return reads
}

// tell prints a line of progress, if it must or if the last is some seconds old.
func (r *run) tell(must bool, format string, args ...any) {
	const every = 10 * time.Second
	if must || time.Since(r.told) > every {
		r.told = time.Now()
		left := max(0, time.Until(r.Deadline)).Round(time.Second)
		fmt.Fprintf(r.Progress, "%s (at most %s left)\n", fmt.Sprintf(format, args...), left)
	}
}
