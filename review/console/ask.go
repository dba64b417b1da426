package console

import (
	"errors"
	"net/http"
	"net/url"
	"slices"

	"sqlgloss/review"
	"sqlgloss/review/ask"
)

const questionKey = "question"

// asked is the question that a page answers.
type asked struct {
	Question string
	Search   *ask.Search // nil if it was refused
}

var askRoute = route{
	action: "Asks about the log", tab: "feed", options: []string{questionKey},
	check: (*visit).checkQuestion, serve: (*visit).ask,
}

func (v *visit) checkQuestion() error {
	if len(v.Get(questionKey)) > ask.MaxBytes {
		return badRequest("A question may have at most %d bytes.", ask.MaxBytes)
	}
	return nil
}

// ask shows the ordinary page of the search that a question means, so its form and links know only that search.
func (v *visit) ask() error {
	v.Asked = &asked{Question: v.Get(questionKey)}
	v.query = url.Values{}
	setting := ask.Setting{Now: v.now, WorkingHours: v.settings.WorkingHours.String()}
	search, err := ask.Log(v.r.Context(), v.source, v.Asked.Question, setting)
	if refusal, isRefused := errors.AsType[*ask.Refusal](err); isRefused {
		return problem{http.StatusUnprocessableEntity, "Not answered: " + refusal.Error() + "."}
	}
	if err != nil {
		return err
	}
	v.Asked.Search = search

	next := route{action: "Reads the log", tab: "feed", filters: true, serve: (*visit).feed}
	if slices.ContainsFunc(search.Flags, func(f ask.Flag) bool { return review.IsViewKey(f.Key) }) {
		next = groupsRoute
	}
	v.Tab = next.tab
	v.r = v.r.Clone(v.r.Context())
	v.r.URL.Path = v.Path()
	v.r.URL.RawQuery = search.Query().Encode()
	if err := v.readQuery(next); err != nil {
		return err
	}
	// The question alone would not tell an auditor what was read.
	if err := v.console.readings.record(v.r, next.action, v.query, v.maskText); err != nil {
		return problem{http.StatusServiceUnavailable, "This reading cannot be recorded, so it is refused: " + err.Error()}
	}
	return next.serve(v)
}
