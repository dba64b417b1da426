package question

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/cockroachdb/datadriven"
)

func describe(t Token) string {
	text := describeWhole(t)
	if t.Kind == Date && t.Period.Latest {
		text += "latest"
	}
	if t.Kind == Date && t.Period.End != 0 {
		text += fmt.Sprintf("[%g..%gh]", t.Period.Start.Hours(), t.Period.End.Hours())
	}
	return text
}

func describeWhole(t Token) string {
	switch p := t.Period; {
	case t.Kind == Date && p.Form <= Instant:
		return fmt.Sprintf("<%s..%s>", p.From.Format(time.DateOnly), p.To.Format(time.DateOnly))
	case t.Kind == Date:
		forms, units := strings.Fields("- - calendar rolling ago to-date recurring weekdays"), strings.Fields(`minutes
			hours days weeks months quarters years`)
		return fmt.Sprintf("<%s %d %s>", forms[p.Form], p.N, units[p.Unit])
	case t.Kind == Quoted:
		return "«" + t.Word + "»"
	case t.Number != "":
		return "#" + t.Number
	}
	return t.Word
}

func TestTokens(t *testing.T) {
	datadriven.RunTest(t, "testdata/tokens", func(_ *testing.T, d *datadriven.TestData) string {
		var out strings.Builder
		for line := range strings.Lines(d.Input) {
			var tokens []string
			for _, token := range Parse(line).Tokens {
				tokens = append(tokens, describe(token))
			}
			fmt.Fprintln(&out, strings.Join(tokens, " "))
		}
		return out.String()
	})
}

// A token's Number is written into SQL as it is.
func FuzzParse(f *testing.F) {
	for _, seed := range []string{
		`top 5 of "a" in Q1 2021`, "1,200.5k -.5 '-3' twenty two", "Ann's 5th of May, don't", "'\xff' 0000-01",
		"between 11 and 1pm last night, since monday of last week at 3:30 pm",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		end := 0
		for _, token := range Parse(text).Tokens {
			if token.Start < end || token.End < token.Start || token.End > len(text) {
				t.Fatalf("token %+v follows offset %d", token, end)
			}
			if digits := strings.Replace(strings.TrimPrefix(token.Number, "-"), ".", "", 1); token.Number != "" &&
				(digits == "" || strings.Trim(digits, "0123456789") != "") {
				t.Fatalf("the number %q", token.Number)
			}
			end = token.End
		}
	})
}
