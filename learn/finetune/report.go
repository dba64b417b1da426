package finetune

import (
	"fmt"
	"strings"
	"text/tabwriter"
)

var origins = map[string]string{
	"generated":    "generated over this schema",
	"log":          "worded from the log's reads",
	"taught":       "taught",
	"unanswerable": "that this schema cannot answer",
	"general":      "written for other schemas",
}

// report is YAML comments, so that with the mined terms after it the whole is a glossary. It gives figures only for
// questions that people wrote: a model gains much on pairs that are made like its training, and its users see little.
func report(sources []*source, people *score, verdict string) string {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "# pairs\toffered\ttrained on\theld back")
	for _, s := range sources {
		if s.offered > 0 {
			fmt.Fprintf(table, "# %s\t%d\t%d\t%d\n", origins[s.name], s.offered, len(s.trained), len(s.heldBack))
		}
	}
	_ = table.Flush() // to memory
	fmt.Fprintf(&text, "#\n# %s\n", verdict)
	if people == nil || people.pairs == 0 {
		fmt.Fprintf(&text, "# Only questions that people wrote can tell what users will gain, and it is often little.\n"+
			"# TEACH %d or more, and one in %d is held back to measure it.\n", leastTaught, holdTaughtEvery)
		return text.String()
	}
	fmt.Fprintf(&text, "# Of %d taught questions that it was not trained on, the built-in model gets %d right, "+
		"and the new one %d.\n", people.pairs, people.before, people.after)
	return text.String()
}
