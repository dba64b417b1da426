package report

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"sqlgloss/review"
)

// Settings say what is sensitive and what is normal at a site. Accounts are
// patterns for [audit.MatchAccount].
type Settings struct {
	SensitiveTables     []string     `json:"sensitive_tables"`  // table or db.table, with * for any text
	SensitiveColumns    []string     `json:"sensitive_columns"` // column, table.column or db.table.column
	ApplicationAccounts []string     `json:"application_accounts"`
	PrivilegedAccounts  []string     `json:"privileged_accounts"`
	WorkingHours        review.Hours `json:"working_hours"`
	BaselineDays        int          `json:"baseline_days"`
	LargeReadRows       int          `json:"large_read_rows"`
	DenialBurst         int          `json:"denial_burst"`
	BulkRows            int          `json:"bulk_rows"`
	BulkSeconds         int          `json:"bulk_seconds"`

	// RuleSums has the sum of each rule that rests on one.
	RuleSums map[string]review.Limit `json:"-"`

	Zone *time.Location `json:"-"`
}

// Period is the time from Since on, and before Until.
type Period struct {
	Since time.Time `json:"since"`
	Until time.Time `json:"until"`
}

var quarterForm = regexp.MustCompile(`^(\d{4})-?[Qq]([1-4])$`)

// Period reads a period as people type it, in the zone of now. whole is a day, a month or a
// quarter. What is left empty follows from the kind, and a period ends at now at the latest.
func (k *Kind) Period(whole, since, until string, now time.Time) (p Period, err error) {
	now = now.Truncate(time.Microsecond) // as records and the stated period are
	if whole != "" && since+until != "" {
		return p, errors.New("give a period, or since and until, but not both")
	}
	var f review.Filter
	if err := errors.Join(f.Set("since", since, now), f.Set("until", until, now)); err != nil {
		return p, err
	}
	p = Period{f.Since, f.Until}
	if whole != "" {
		p, err = parseWhole(whole, now)
		if err != nil {
			return p, err
		}
	}
	if p.Until.IsZero() || p.Until.After(now) {
		p.Until = now
	}
	if p.Since.IsZero() {
		p.Since = p.Until.In(now.Location()).AddDate(0, 0, -k.Days)
	}
	if !p.Since.Before(p.Until) {
		return p, errors.New("the period has not started yet")
	}
	return p, nil
}

func parseWhole(text string, now time.Time) (Period, error) {
	if m := quarterForm.FindStringSubmatch(strings.TrimSpace(text)); m != nil {
		year, _ := strconv.Atoi(m[1])
		start := time.Date(year, time.Month(3*(m[2][0]-'1')+1), 1, 0, 0, 0, 0, now.Location())
		return Period{start, start.AddDate(0, 3, 0)}, nil
	}
	start, end, err := review.ParseTime(text, now)
	if err != nil || !start.Before(end) {
		return Period{}, fmt.Errorf("the period is %.80q: want a day (2026-03-01, yesterday), "+
			"a month (2026-03) or a quarter (2026-Q1)", text)
	}
	return Period{start, end}, nil
}
