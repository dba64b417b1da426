package review

import (
	"strings"
	"testing"
	"time"
)

func TestHours(t *testing.T) {
	for _, c := range []struct{ hours, in, out string }{
		{"Mon-Fri 08:00-18:00", "Mon 08:00,Fri 17:59", "Mon 07:59,Fri 18:00,Sat 12:00,Sun 12:00"},
		{"monday - thursday 9:00–17:30, Sat 09:00-13:00", "Thu 17:29,Sat 09:00", "Fri 10:00,Sat 13:00"},
		{"Sat-Mon 22:00-06:00", "Sat 22:00,Sun 05:59,Mon 01:00,Tue 05:00", "Sat 05:00,Tue 22:00,Sun 06:00"},
		{"00:00-24:00", "Sun 00:00,Sat 23:59", ""},
	} {
		h, err := ParseHours(c.hours)
		must(t, err)
		for want, list := range map[bool]string{true: c.in, false: c.out} {
			for _, when := range strings.FieldsFunc(list, func(r rune) bool { return r == ',' }) {
				clock, err := time.Parse("15:04", when[4:])
				must(t, err)
				at := time.Date(2026, 3, 1+weekday(strings.ToLower(when[:3])), clock.Hour(), clock.Minute(), 0, 0,
					time.UTC) // the 1st is a Sunday
				if h.Include(at) != want {
					t.Errorf("%q includes %s: want %v", c.hours, when, want)
				}
			}
		}
	}
	for _, bad := range []string{
		"", "9-5", "Mon", "Mo 08:00-18:00", "Mon-Fry 08:00-18:00", "08:00-08:00", "08:00-25:00", "24:00-08:00", "08:60-18:00",
	} {
		if _, err := ParseHours(bad); err == nil {
			t.Errorf("%q was taken", bad)
		}
	}
}
