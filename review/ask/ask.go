// Package ask turns a question in English about the audit log into an ordinary search.
//
// It lends the question to the translator of package nl2sql, for which the log is one flat table of statements:
//
//	mentions   find the log's own names, and the labels of its kinds, risks and outcomes, in the question
//	wording    refuses what no search could answer, whatever the tree
//	schema     describes the log, with those as its columns' values
//	engine     writes trees of the grammar, best first
//	reading    makes filters of a tree's condition, and a view of its columns, grouping, order and limit
//	account    holds the search against each word, and each part of the search against the words
//
// The answer is the first tree that passes. Like the engine, a reading is completed where the words leave only one
// thing to do, which in so plain a schema holds for most names, labels and periods. So the network decides mainly
// what is summed, ranked and limited, and which column an ambiguous name is of. No SQL is run, so a question
// can do only what a search can.
//
// The accounting is stricter than the translator's own. In a business's tables an unknown verb mostly just names a
// key ("who wrote it"), but in a log it is the point of the question ("who leaked it"), and to pass over it would
// name everyone. So a word must be a name, a label, a value of the search or listed in words.txt.
package ask

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"strings"
	"time"

	"sqlgloss/nl2sql/engine"
	"sqlgloss/nl2sql/question"
	"sqlgloss/review"
)

const (
	// MaxBytes is the length of the longest question.
	MaxBytes = 1000
	// recentRecords is how many of the newest records are read for their names.
	recentRecords = 20_000
	// maxLookups is how many words of a question are sought in the rest of the log.
	maxLookups = 3
	beamWidth  = 12
)

// Setting is what a question's times depend on.
type Setting struct {
	Now          time.Time // in the asker's zone
	WorkingHours string    // as [review.ParseHours] reads them
}

// Log reads a question about the logs of source. A question that it cannot turn into a search gives a [*Refusal].
func Log(ctx context.Context, source *review.Source, text string, setting Setting) (*Search, error) {
	q, err := parse(text)
	if err != nil {
		return nil, err
	}
	names, err := recentNames(ctx, source)
	if err != nil {
		return nil, err
	}
	for lookups := 0; ; lookups++ {
		search, err := translate(q, names, setting)
		refusal, isRefused := errors.AsType[*Refusal](err)
		if !isRefused || refusal.Reason != unknownWords || lookups == maxLookups {
			return search, err
		}
		// The word may be a name that only older records have.
		older, lookupErr := source.NamesWith(ctx, refusal.Words[0])
		if lookupErr != nil {
			return nil, lookupErr
		}
		if !addNames(names, older) {
			return nil, err
		}
	}
}

// These have one meaning in a log, and others in a business: a way of shipping, and an age.
var (
	overnight = regexp.MustCompile(`(?i)(^|\s)overnight([\s?.,]|$)`)
	seconds   = regexp.MustCompile(`(?i)((?:than|over|above|least|exceeding|>=?) ?[\d.]+) ?(?:s|secs?)\b`)
)

var openingQuote = regexp.MustCompile("(^|\\s)[\"'“‘`]")

func parse(text string) (*question.Question, error) {
	if len(text) > MaxBytes {
		return nil, refuse(fmt.Sprintf("a question may have at most %d bytes", MaxBytes))
	}
	// A quoted text must reach the search as it was typed.
	end := len(text)
	if at := openingQuote.FindStringIndex(text); at != nil {
		end = at[0]
	}
	plain := overnight.ReplaceAllString(text[:end], "${1}last night${2}")
	plain = seconds.ReplaceAllString(plain, "${1} seconds")
	q := question.Parse(plain + text[end:])
	if len(q.Tokens) == 0 || len(q.Tokens) > engine.MaxWords {
		return nil, refuse(fmt.Sprintf("a question has from 1 to %d words", engine.MaxWords))
	}
	return q, nil
}

func recentNames(ctx context.Context, source *review.Source) (review.Names, error) {
	quiet := *source
	quiet.Damaged = nil // the search will tell of damage in its period
	names := review.Names{}
	for e, err := range quiet.Last(ctx, review.Filter{}, recentRecords) {
		if err != nil {
			return nil, err
		}
		names.Add(e)
	}
	if len(names) == 0 {
		return names, source.WhyEmpty(ctx, review.Filter{})
	}
	return names, nil
}

// addNames reports whether any name was new.
func addNames(names, more review.Names) (grew bool) {
	for key, found := range more {
		if names[key] == nil {
			names[key] = map[string]bool{}
		}
		before := len(names[key])
		maps.Copy(names[key], found)
		grew = grew || len(names[key]) > before
	}
	return grew
}

func translate(q *question.Question, names review.Names, setting Setting) (*Search, error) {
	w := findMentions(q, names)
	if err := w.checkWords(); err != nil {
		return nil, err
	}
	model, err := engine.Shipped()
	if err != nil {
		return nil, err
	}
	request := engine.Request{Question: q.Text, BeamWidth: beamWidth}
	translation, err := model.Translate(engine.Prepare(describe(w.mentions)), request)
	if _, isUnread := errors.AsType[engine.NoReading](err); isUnread {
		return nil, refuse(noSearch, strings.TrimSpace(q.Text))
	}
	if err != nil {
		return nil, err
	}
	var first error
	for _, candidate := range translation.Candidates {
		search, err := read(w, candidate, setting)
		if err == nil {
			return search, nil
		}
		if first == nil {
			first = err
		}
	}
	return nil, first
}
