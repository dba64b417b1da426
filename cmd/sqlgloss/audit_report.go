package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/google/renameio/v2"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"golang.org/x/term"

	"sqlgloss/config"
	"sqlgloss/review"
	"sqlgloss/review/report"
	"sqlgloss/service"
)

// findingsStatus is the exit status under --fail-on-findings. Any other failure gives 1.
const findingsStatus = 2

// reportMode is as private as the log that a report quotes.
const reportMode = 0o600

// reviewFlags are what report and console share: the logs, what was kept to check them, and the settings.
type reviewFlags struct {
	source   sourceFlags
	kept     proofFlags
	settings pflag.FlagSet // all of serve's flags, of which the command shows a few
	// recordDir is where a console keeps its chain, if not in the audit folder.
	recordDir string
}

// ownFolder is where a console keeps its chain if it was told to, or has no audit folder.
func (f *reviewFlags) ownFolder() (string, error) {
	if f.recordDir != "" {
		return f.recordDir, nil
	}
	dir, err := os.UserConfigDir()
	if err != nil {
		return "", fmt.Errorf("give --record-dir, for the record of readings: %w", err)
	}
	return filepath.Join(dir, "sqlgloss"), nil
}

func (f *reviewFlags) add(cmd *cobra.Command) {
	f.source.add(cmd)
	f.kept.add(cmd)
	config.AddFlags(&f.settings)
	f.settings.VisitAll(func(flag *pflag.Flag) {
		section, _, _ := strings.Cut(flag.Name, "-")
		if section == "config" || section == "sensitive" || section == "report" && flag.Name != "report-timezone" {
			cmd.Flags().AddFlag(flag)
		}
	})
}

// reviewing is what reviewFlags come to.
type reviewing struct {
	config  config.Config
	reports report.Settings
	source  *review.Source
	kept    review.VerifyOptions
}

func (f *reviewFlags) open() (r reviewing, err error) {
	r.config, err = config.LoadPartial(&f.settings, os.Environ())
	if err != nil {
		return r, err
	}
	r.reports, err = service.ReportSettings(r.config)
	if err != nil {
		return r, err
	}
	if f.source.timezone != "" {
		r.reports.Zone, err = f.source.zone()
		if err != nil {
			return r, err
		}
	}
	r.kept, err = f.kept.options()
	if err != nil {
		return r, err
	}
	f.source.dir = cmp.Or(f.source.dir, r.config.Audit.Dir)
	r.config.Audit.Dir = f.source.dir
	r.source, err = f.source.open()
	return r, err
}

type reportCommand struct {
	reviewFlags
	period, since, until, out string
	json, csv, failOnFindings bool
	maxListed                 uint
}

func init() {
	var c reportCommand
	cmd := &cobra.Command{
		Use:   "report daily|pci|sox|hipaa --audit-dir DIR [--period PERIOD] [--out FILE]",
		Short: "Write the daily review, or evidence for PCI DSS, SOX or HIPAA",
		Long: `Verify the log, and report on a period: by default the last 24 hours for daily,
and the last 90 days for the others. The report is one HTML file that prints well,
or CSV or JSON. It is evidence, and claims no compliance.

Name your sensitive data and your accounts in the --config file of serve, or with the flags below.`,
		Example: `  sqlgloss audit report daily --config sqlgloss.yaml --period yesterday --out daily.html --fail-on-findings
  sqlgloss audit report pci --audit-dir ./audit --sensitive-tables cards --period 2026-Q1 --out pci.html`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 {
				return errors.New("name one report: daily, pci, sox or hipaa")
			}
			return nil
		},
		RunE: c.run,
	}
	for _, kind := range report.Kinds {
		cmd.ValidArgs = append(cmd.ValidArgs, kind.Name)
	}
	flags := cmd.Flags()
	flags.StringVar(&c.period, "period", "", "a `day`, month or quarter: yesterday, 2026-03-01, 2026-03, 2026-Q1")
	flags.StringVar(&c.since, "since", "", "or from this `time` on: 2026-03-01, '2026-03-01 22:00', 7d")
	flags.StringVar(&c.until, "until", "", "and before this `time`; a date means up to the end of that day")
	flags.StringVarP(&c.out, "out", "o", "",
		"write to this `file`; .csv or .json chooses that form (default: standard output)")
	flags.BoolVar(&c.json, "json", false, "write JSON")
	flags.BoolVar(&c.csv, "csv", false, "write CSV, with every event")
	flags.UintVar(&c.maxListed, "max-listed", report.DefaultListed,
		"list at most `N` events of a section in HTML and JSON")
	flags.BoolVar(&c.failOnFindings, "fail-on-findings", false,
		fmt.Sprintf("exit with status %d if there is any finding", findingsStatus))
	flags.StringVar(&c.recordDir, "record-dir", "",
		"also take reviewers' marks from this `folder`, as given to the console")
	c.add(cmd)
	cmd.MarkFlagsMutuallyExclusive("json", "csv")
	auditCommand.AddCommand(cmd)
}

func (c *reportCommand) format() report.Format {
	switch extension := strings.ToLower(filepath.Ext(c.out)); {
	case c.json, extension == ".json" && !c.csv:
		return report.JSON
	case c.csv, extension == ".csv":
		return report.CSV
	}
	return report.HTML
}

func (c *reportCommand) run(cmd *cobra.Command, args []string) error {
	kind, err := report.Find(args[0])
	if err != nil {
		return err
	}
	if c.out == "" && c.format() == report.HTML && term.IsTerminal(int(os.Stdout.Fd())) {
		return fmt.Errorf("the report is an HTML file: give --out %s.html, or --csv or --json", kind.Name)
	}
	in, err := c.open()
	if err != nil {
		return err
	}
	collectLazily()
	in.source.Unverified = damageAlert(cmd, &c.settings)
	request := report.Request{
		Kind: kind, Settings: in.reports, Format: c.format(), MaxListed: int(c.maxListed), Kept: in.kept,
		Now: time.Now().In(in.reports.Zone),
	}
	request.Period, err = kind.Period(c.period, c.since, c.until, request.Now)
	if err != nil {
		return err
	}
	request.Reviews, err = c.consoleFolder(in)
	if err != nil {
		return err
	}
	var r *report.Report
	err = c.output(cmd, func(w io.Writer) (err error) {
		r, err = report.Write(cmd.Context(), w, in.source, request)
		return err
	})
	switch {
	case err != nil:
		return err
	case c.failOnFindings && r.Findings > 0:
		return statusError{errors.New(r.Summary()), findingsStatus}
	case !r.Chain.Intact:
		cmd.PrintErrln("sqlgloss: the log does not verify; the report says where")
	}
	return nil
}

// consoleFolder opens the folder in which a console with the same flags records marks. It is nil
// if that is the source itself, or if no console has run.
func (c *reportCommand) consoleFolder(in reviewing) (*review.Source, error) {
	switch {
	case c.recordDir != "":
		return review.OpenFolder(c.recordDir)
	case c.source.clickhouse == "":
		return nil, nil
	}
	dir := in.config.Audit.Dir
	if dir == "" {
		dir, _ = c.ownFolder() // without a home there is none
	}
	if _, err := os.Stat(filepath.Join(dir, review.ConsoleFolder)); dir == "" || err != nil {
		return nil, nil
	}
	return review.OpenFolder(dir)
}

// output replaces a file only with a whole report.
func (c *reportCommand) output(cmd *cobra.Command, write func(io.Writer) error) error {
	if c.out == "" {
		return write(cmd.OutOrStdout())
	}
	if info, err := os.Lstat(c.out); err == nil && !info.Mode().IsRegular() {
		// A link, a pipe or a device such as /dev/stdout must stay what it is.
		f, err := os.OpenFile(c.out, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, reportMode)
		if err != nil {
			return fmt.Errorf("--out: %w", err)
		}
		return errors.Join(write(f), f.Close())
	}
	beside := renameio.WithTempDir(filepath.Dir(c.out))
	f, err := renameio.NewPendingFile(c.out, beside, renameio.WithPermissions(reportMode))
	if err != nil {
		return fmt.Errorf("--out: %w", err)
	}
	if err := write(f); err != nil {
		return errors.Join(err, f.Cleanup())
	}
	return errors.Join(f.CloseAtomicallyReplace(), f.Cleanup())
}
