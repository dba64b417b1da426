package report

import (
	"strings"
	"testing"
	"time"
)

func TestPeriod(t *testing.T) {
	daily := request(t, "daily", HTML)
	now := time.Date(2026, 3, 9, 10, 30, 0, 0, daily.Settings.Zone)
	for _, c := range [][4]string{
		{"", "", "", "03-08 10:30 EDT to 03-09 10:30 EDT"},
		{"yesterday", "", "", "03-08 00:00 EST to 03-09 00:00 EDT"},
		{"today", "", "", "03-09 00:00 EDT to 03-09 10:30 EDT"},
		{"2026-02", "", "", "02-01 00:00 EST to 03-01 00:00 EST"},
		{"2025-q4", "", "", "10-01 00:00 EDT to 01-01 00:00 EST"},
		{"", "", "2026-03-01", "03-01 00:00 EST to 03-02 00:00 EST"},
		{"", "2h", "", "03-09 08:30 EDT to 03-09 10:30 EDT"},
		{"2026-Q2", "", "", "has not started"},
		{"2h", "", "", "want a day"},
		{"today", "2h", "", "not both"},
		{"", "today", "yesterday", "since must be before until"},
	} {
		p, err := daily.Kind.Period(c[0], c[1], c[2], now)
		got := p.Since.Format("01-02 15:04 MST") + " to " + p.Until.Format("01-02 15:04 MST")
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, c[3]) {
			t.Errorf("%q: got %s", c, got)
		}
	}
}
