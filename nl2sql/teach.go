package nl2sql

import (
	"context"
	"slices"
	"time"

	"sqlgloss/nl2sql/internal/guard"
	"sqlgloss/nl2sql/internal/taught"
)

// Taught is a question, and the read that a person gave as its answer.
type Taught struct {
	Question, SQL string
	By            string
	Time          time.Time
}

// Teach makes p.SQL the answer to p.Question in the session's database, for every
// account that may read all that it names. It returns once the pair is on disk.
func (t *Translator) Teach(ctx context.Context, s Session, p Taught) error {
	question, err := checkQuestion(p.Question)
	if err != nil {
		return err
	}
	sql, err := guard.Plain(p.SQL, s.Dialect())
	if err != nil {
		return refuse("the SQL cannot be taught: %v", err)
	}
	pair := taught.Pair{Question: question, SQL: sql, By: p.By, Time: p.Time}
	err = t.work(ctx, s, "", func(j *job) error {
		if err := j.check(sql); err != nil {
			return refuse("the SQL cannot be taught: %v", err)
		}
		pair.Database, pair.Needs = j.snapshot.Index.Name, guard.NeedsOf(sql, j.snapshot.Index.Database)
		if len(pair.Needs) == 0 {
			return refuse("the SQL cannot be taught: it reads no table")
		}
		return nil
	})
	if err != nil {
		return err
	}
	return t.store.Put(pair)
}

// Unteach withdraws the answer to p.Question, also one that a learned file holds.
func (t *Translator) Unteach(ctx context.Context, s Session, p Taught) error {
	question, err := checkQuestion(p.Question)
	if err != nil {
		return err
	}
	withdrawal := taught.Pair{Question: question, By: p.By, Time: p.Time}
	err = t.work(ctx, s, "", func(j *job) error {
		if _, found := j.findTaught(question); !found {
			return refuse("this question was not taught: see SHOW TAUGHT")
		}
		withdrawal.Database = j.snapshot.Index.Name
		return nil
	})
	if err != nil {
		return err
	}
	return t.store.Put(withdrawal)
}

// ListTaught returns the pairs of the session's database whose SQL the account may read.
func (t *Translator) ListTaught(ctx context.Context, s Session) (list []Taught, err error) {
	err = t.work(ctx, s, "", func(j *job) error {
		current, err := t.store.Set()
		pairs := j.taught.With(current.Pairs()...).Of(j.snapshot.Index.Name)
		for _, p := range slices.DeleteFunc(pairs, func(p taught.Pair) bool { return !j.maySee(p) }) {
			list = append(list, Taught{p.Question, j.inDialect(p.SQL), p.By, p.Time})
		}
		return err
	})
	return list, err
}

func (j *job) findTaught(question string) (taught.Pair, bool) {
	current, _ := j.store.Set() // a file that was spoilt a moment ago must not stop every question
	p, found := current.Find(j.snapshot.Index.Name, question)
	if !found {
		p, found = j.taught.Find(j.snapshot.Index.Name, question)
	}
	return p, found && j.maySee(p)
}

func (j *job) maySee(p taught.Pair) bool {
	return p.SQL != "" && p.Needs.AreMet(j.snapshot.Index.Database) && guard.Read(j.inDialect(p.SQL), j.session.Dialect(), j.scope()) == nil
}

// recall returns the taught answer, or nil. One that this account cannot run is passed
// over in silence, since the reason would tell of names that it may not know.
func (j *job) recall(question string) *Answer {
	p, found := j.findTaught(question)
	if !found {
		return nil
	}
	if j.check(p.SQL) != nil {
		delete(j.trials, p.SQL)
		return nil
	}
	return j.answer(p.SQL, 1, ByTeaching)
}
