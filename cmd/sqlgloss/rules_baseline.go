package main

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"sqlgloss/audit"
	"sqlgloss/internal/logtext"
	"sqlgloss/policy"
	"sqlgloss/record"
	"sqlgloss/review"
	"sqlgloss/review/present"
	"sqlgloss/sqlgraph"
	"sqlgloss/sqlgraph/risk"
	"sqlgloss/sqlgraph/sqltext"
)

func init() {
	cmd := asQuery(&cobra.Command{
		Use:   "baseline --audit-dir DIR [filters] > FILE",
		Short: "List in English the shapes of statement that each account has used",
		Long: `Print a baseline: each account, with the shapes of the statements that it ran with
success. Read it, remove what should not be allowed, and name the file in a rule:

  - name: known-shapes-only
    when: {user: app}
    unless: {baseline: /etc/sqlgloss/baseline.yaml}
    then: deny

It takes the filters of audit search.`,
		Example: "  sqlgloss rules baseline --audit-dir ./audit --user app --since 14d > baseline.yaml",
	}, takeBaseline)
	for _, name := range []string{"json", "csv"} {
		cmd.Flags().Lookup(name).Hidden = true
	}
	rulesCommand.AddCommand(cmd)
}

func takeBaseline(cmd *cobra.Command, q *query) error {
	if q.format == present.JSON || q.format == present.CSV {
		return errors.New("a baseline is always YAML")
	}
	maker, err := record.NewMaker(record.Options{RulesOnly: true})
	if err != nil {
		return err
	}
	survey := policy.Survey{Describe: func(rec *audit.Record) (string, string) { return describeShape(maker, rec) }}
	if err := q.source.Each(cmd.Context(), q.filter, func(e *review.Entry) { survey.Add(&e.Record) }); err != nil {
		return err
	}
	if survey.Shapes() == 0 {
		empty := errors.New("no statement that succeeded matches, so the baseline would allow nothing")
		return cmp.Or(q.source.WhyEmpty(cmd.Context(), q.filter), empty)
	}
	text, err := survey.File()
	if err != nil {
		return err
	}
	_, err = cmd.OutOrStdout().Write(text)
	return err
}

// describeShape puts ? for each value, since a shape allows any. Where the English needs
// the values, as for the text of a PREPARE, it is that of the one record.
func describeShape(maker *record.Maker, rec *audit.Record) (english, sql string) {
	var in sqlgraph.Input
	in.State.DB = rec.DB
	in.State.Dialect = sqltext.RecordedDialect(rec.SQLMode)
	s := sqltext.Scan(cmp.Or(rec.Prepared, rec.SQL), in.State.Dialect)
	var text strings.Builder
	for i, token := range s.Tokens {
		if i > 0 && token.Start > s.Tokens[i-1].End {
			text.WriteByte(' ')
		}
		if token.Value >= 0 {
			text.WriteByte('?')
		} else {
			text.WriteString(s.Raw(i))
		}
	}
	in.Text = text.String()
	english = cmp.Or(rec.Summary, rec.Explanation)
	general := maker.Describe(in)
	if general.Digest == rec.Digest && !slices.Contains(general.Risks, risk.Unanalysed.Name()) {
		english = general.Explanation
	}
	return shortLine(english), shortLine(in.Text)
}

func shortLine(text string) string {
	const longest = 400
	text = present.Line(text)
	if len(text) > longest {
		return logtext.Cut(text, longest) + "…"
	}
	return text
}
