package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"runtime/debug"
	"strings"
	"time"
	_ "time/tzdata" // --timezone must work in an image that has only this binary

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"sqlgloss/config"
	"sqlgloss/review"
	"sqlgloss/review/present"
)

var auditCommand = newGroupCommand("audit", "Search, prove and report from the audit log")

func init() { root.AddCommand(auditCommand) }

// sourceFlags say which logs to read, and in which time zone.
type sourceFlags struct {
	dir, clickhouse, timezone string
	settings                  *pflag.FlagSet // set by addConfig
}

func (f *sourceFlags) add(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVar(&f.dir, "audit-dir", "", "the log's `folder` (default: $SQLGLOSS_AUDIT_DIR)")
	flags.StringVar(&f.clickhouse, "clickhouse", "", "read all proxies' logs from ClickHouse at this `URL` instead")
	flags.StringVar(&f.timezone, "timezone", "",
		"the `zone` of times typed and shown, such as Europe/Paris (default: the system's)")
}

// addConfig is for a command that needs only the folder of the proxy's settings.
func (f *sourceFlags) addConfig(cmd *cobra.Command) {
	f.settings = pflag.NewFlagSet("settings", pflag.ContinueOnError)
	config.AddFlags(f.settings)
	cmd.Flags().AddFlag(f.settings.Lookup("config"))
}

// folder is the audit folder, or "" if none was named.
func (f *sourceFlags) folder() string { return cmp.Or(f.dir, os.Getenv("SQLGLOSS_AUDIT_DIR")) }

func (f *sourceFlags) open() (*review.Source, error) {
	if f.dir == "" && f.settings != nil && f.settings.Changed("config") {
		cfg, err := config.LoadPartial(f.settings, os.Environ())
		if err != nil {
			return nil, err
		}
		f.dir = cfg.Audit.Dir
	}
	switch {
	case f.clickhouse != "":
		return review.OpenClickHouse(f.clickhouse)
	case f.folder() != "":
		return review.OpenFolder(f.folder())
	}
	return nil, errors.New("give --audit-dir DIR, or --clickhouse URL")
}

func (f *sourceFlags) zone() (*time.Location, error) {
	zone, err := time.LoadLocation(cmp.Or(f.timezone, "Local"))
	if err != nil {
		return nil, fmt.Errorf("--timezone is %.80q: want a name such as UTC or Europe/Paris", f.timezone)
	}
	return zone, nil
}

// filterFlags keeps the filters as typed, since times can be read only once the zone is known.
type filterFlags struct{ given [][2]string }

func (f *filterFlags) add(cmd *cobra.Command) {
	for _, key := range review.FilterKeys {
		flag := cmd.Flags().VarPF(&filterFlag{f, key}, key.Name, "", key.Help)
		if key.Value == "" {
			flag.NoOptDefVal = "true"
		}
	}
}

// filter also takes the command's arguments, as words to look for.
func (f *filterFlags) filter(words []string, zone *time.Location) (review.Filter, error) {
	filter := review.Filter{Words: words}
	now := time.Now().In(zone)
	for _, pair := range f.given {
		// An unset shell variable must not widen a search.
		if strings.Trim(pair[1], " ,") == "" {
			return filter, fmt.Errorf("--%s is empty", pair[0])
		}
		if err := filter.Set(pair[0], pair[1], now); err != nil {
			return filter, fmt.Errorf("--%w", err)
		}
	}
	return filter, nil
}

type filterFlag struct {
	all *filterFlags
	key review.FilterKey
}

func (f *filterFlag) String() string { return "" }
func (f *filterFlag) Type() string   { return cmp.Or(f.key.Value, "boolfunc") }

func (f *filterFlag) Set(value string) error {
	f.all.given = append(f.all.given, [2]string{f.key.Name, value})
	return nil
}

// query is what tail, search and summary share.
type query struct {
	flags   *sourceFlags
	source  *review.Source
	filter  review.Filter
	format  present.Format
	zone    *time.Location
	skipped uint64
}

// collectLazily is for a search, which makes much garbage and keeps little. The collector can wait, up to a limit.
func collectLazily() {
	debug.SetGCPercent(400)
	debug.SetMemoryLimit(130 << 20)
}

// asQuery gives cmd the flags of a query, and lets it fail after run if lines had to be skipped.
func asQuery(cmd *cobra.Command, run func(cmd *cobra.Command, q *query) error) *cobra.Command {
	return asReading(cmd, new(filterFlags), run)
}

// asReading is asQuery for a command that may have no filters.
func asReading(cmd *cobra.Command, filters *filterFlags, run func(cmd *cobra.Command, q *query) error) *cobra.Command {
	var source sourceFlags
	source.add(cmd)
	source.addConfig(cmd)
	if filters != nil {
		filters.add(cmd)
	}
	asJSON := cmd.Flags().Bool("json", false, "print JSON Lines")
	asCSV := cmd.Flags().Bool("csv", false, "print CSV")
	cmd.MarkFlagsMutuallyExclusive("json", "csv")
	cmd.RunE = func(cmd *cobra.Command, words []string) (err error) {
		collectLazily()
		q := &query{flags: &source}
		q.zone, err = source.zone()
		if err != nil {
			return err
		}
		if filters != nil {
			q.filter, err = filters.filter(words, q.zone)
		}
		if err != nil {
			return err
		}
		q.source, err = source.open()
		if err != nil {
			return err
		}
		const maxWarnings = 10
		q.source.Damaged = func(err error) {
			q.skipped++
			if q.skipped <= maxWarnings {
				cmd.PrintErrln("sqlgloss: skipped", present.Line(err.Error()))
			}
		}
		switch {
		case *asJSON:
			q.format = present.JSON
		case *asCSV:
			q.format = present.CSV
		case q.filter.Conn != 0 || q.filter.Session != 0 || q.filter.Txn != 0:
			q.format = present.Story
		}
		err = run(cmd, q)
		if err == nil && q.skipped > 0 {
			err = fmt.Errorf("the log is damaged in %s, so this may be incomplete; run sqlgloss audit verify",
				present.Count(q.skipped, "place"))
		}
		return err
	}
	return cmd
}
