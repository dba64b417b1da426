package main

import (
	"context"
	"fmt"
	"io"
	"time"

	"sqlgloss/config"
	"sqlgloss/review"
	"sqlgloss/review/ask"
	"sqlgloss/review/present"
	"sqlgloss/review/report"
	"sqlgloss/service"
)

// maxRecords is how many records of an answer are printed.
const maxRecords = 10

// auditLog reads the demo's log, as the audit commands do.
type auditLog struct {
	source   *review.Source
	settings report.Settings
}

func openLog(cfg config.Config) (*auditLog, error) {
	settings, err := service.ReportSettings(cfg)
	if err != nil {
		return nil, err
	}
	source, err := review.OpenFolder(cfg.Audit.Dir)
	if err != nil {
		return nil, err
	}
	return &auditLog{source, settings}, nil
}

// findings gives those of a day's review, gravest first.
func (l *auditLog) findings(ctx context.Context, day time.Time) ([]report.Finding, error) {
	request := report.Request{Kind: report.Whole, Period: report.DayOf(day), Settings: l.settings, Now: time.Now()}
	made, err := report.Make(ctx, l.source, request)
	if err != nil {
		return nil, err
	}
	return made.Review.Groups, nil
}

// ask prints the search that a question means, and what that finds.
func (l *auditLog) ask(ctx context.Context, screen io.Writer, question string) error {
	now := time.Now()
	search, err := ask.Log(ctx, l.source, question, ask.Setting{Now: now, WorkingHours: l.settings.WorkingHours.String()})
	if err != nil {
		return err
	}
	for _, note := range search.Notes {
		fmt.Fprintln(screen, present.Line(note))
	}
	fmt.Fprintln(screen, "sqlgloss audit search", present.Line(search.String()))
	filter, view, err := search.Parse(now)
	if err != nil {
		return err
	}
	if !view.Sums() {
		return l.printRecords(ctx, screen, filter, view)
	}
	groups, err := l.source.Groups(ctx, filter, view, now.Location())
	if err != nil {
		return err
	}
	return present.Groups(screen, groups, present.Text, now.Location())
}

func (l *auditLog) printRecords(ctx context.Context, screen io.Writer, filter review.Filter, view review.View) error {
	out := present.NewPrinter(screen, present.Text, time.Local)
	printed := 0
	ending := "No record matches.\n"
	for e, err := range l.source.Pick(ctx, filter, view) {
		if err != nil {
			return err
		}
		if printed == maxRecords {
			ending = "More records match. The console shows them all.\n"
			break
		}
		if err := out.Print(e); err != nil {
			return err
		}
		printed++
		ending = ""
	}
	if err := out.Flush(); err != nil {
		return err
	}
	_, err := io.WriteString(screen, ending)
	return err
}
