// Package page is what the reports and the console share: the style sheet, the
// chart of activity, and the way an entry and a proof are shown.
//
// Templates pass a client's text through line or lines, so that besides being
// escaped as HTML it cannot hide or reorder what stands around it.
package page

import (
	"embed"
	"html/template"
	"io/fs"
	"strings"
	"time"

	"sqlgloss/audit"
	"sqlgloss/review"
	"sqlgloss/review/present"
	"sqlgloss/sqlgraph/sqlkind"
)

// Style is the part of the style sheet that all pages have.
//
//go:embed page.css
var Style string

//go:embed page.html
var shared embed.FS

// Templates parses the files that match pattern, together with the shared templates. Times show in zone.
func Templates(files fs.FS, pattern string, zone *time.Location) *template.Template {
	format := func(layout string) func(time.Time) string {
		return func(t time.Time) string { return t.In(zone).Format(layout) }
	}
	t := template.New("").Funcs(template.FuncMap{
		"line": present.Line, "lines": lines,
		"list":   func(items []string) string { return present.Line(strings.Join(items, ", ")) },
		"number": present.Number, "count": present.Count, "duration": present.Duration,
		"reach":   func(indirect []audit.Reach) string { return strings.Join(present.Reach(indirect), ", ") },
		"claims":  func(tags map[string]string) string { return strings.Join(present.Tags(tags), ", ") },
		"account": present.Account, "values": present.Values, "tags": tags, "span": span,
		"date": format(time.DateOnly), "clock": format(time.TimeOnly), "stamp": format("2006-01-02 15:04:05 MST"),
		"said":     present.Said,
		"hasGraph": func(kind sqlkind.Kind) bool { return kind.Has(sqlkind.Data) },
		"verdict":  present.Verdict, "notes": func(p *review.Proof) []string { return present.Notes(p, zone) },
	})
	return template.Must(template.Must(t.ParseFS(shared, "page.html")).ParseFS(files, pattern))
}

// lines is present.Line for text whose line ends and indents are to stay.
func lines(text string) string {
	all := strings.Split(strings.ReplaceAll(text, "\t", "    "), "\n")
	for i, line := range all {
		all[i] = present.Line(line)
	}
	return strings.Join(all, "\n")
}

// span gives the time between two instants in its two largest units.
func span(from, to time.Time) string {
	left := to.Sub(from).Round(time.Second)
	units := []struct {
		size time.Duration
		name string
	}{{24 * time.Hour, "day"}, {time.Hour, "hour"}, {time.Minute, "minute"}, {time.Second, "second"}}
	for i, unit := range units {
		if left < unit.size {
			continue
		}
		text := present.Count(uint64(left/unit.size), unit.name)
		if i+1 < len(units) && left%unit.size >= units[i+1].size {
			text += " " + present.Count(uint64(left%unit.size/units[i+1].size), units[i+1].name)
		}
		return text
	}
	return "under a second"
}
