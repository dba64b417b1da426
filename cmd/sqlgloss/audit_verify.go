package main

import (
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"sqlgloss/audit"
	"sqlgloss/review"
	"sqlgloss/review/present"
)

// proofFlags are what a checker has kept or knows, which whoever can write to the log cannot change.
type proofFlags struct {
	keys, heads, removed []string
	keptSince            string
}

func (f *proofFlags) add(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringArrayVar(&f.keys, "public-key", nil,
		"your own copy of the log's seal.pub; repeat the flag for each `file`")
	flags.StringArrayVar(&f.heads, "head", nil,
		"a `head` that verify printed earlier, which the log must still hold; may be repeated")
	flags.StringArrayVar(&f.removed, "removed", nil,
		"the id of a `log` that was removed on purpose, such as an earlier import; may be repeated")
	flags.StringVar(&f.keptSince, "kept-since", "",
		"a `time` from which on retention must have removed nothing, such as 365d")
}

func (f *proofFlags) options() (opts review.VerifyOptions, err error) {
	for _, path := range f.keys {
		keys, err := audit.ReadPublicKeys(path)
		if err != nil {
			return opts, fmt.Errorf("--public-key: %w", err)
		}
		opts.Keys = append(opts.Keys, keys...)
	}
	for _, text := range f.heads {
		head, err := review.ParseHead(text)
		if err != nil {
			return opts, fmt.Errorf("--head: %w", err)
		}
		opts.Heads = append(opts.Heads, head)
	}
	opts.Removed = f.removed
	if f.keptSince != "" {
		opts.KeptSince, _, err = review.ParseTime(f.keptSince, time.Now().UTC())
	}
	if err != nil {
		return opts, fmt.Errorf("--kept-since is %q: %w", f.keptSince, err)
	}
	return opts, nil
}

func init() {
	var c verifyCommand
	cmd := &cobra.Command{
		Use:   "verify --audit-dir DIR [--public-key FILE] [--head HEAD]",
		Short: "Check that no record was edited, removed, inserted or reordered",
		Long: `Check every record's hash and every seal, in the folder and its subfolders. If
anything was changed, name the place and exit with status 1.

Only a public key that you kept elsewhere shows a log that was signed anew, and
only a head that you kept shows a cut tail. Keep the head that each run prints.

If the settings name receivers of alerts, they are told of a log that fails.`,
		Example: "  sqlgloss audit verify --audit-dir ./audit --public-key ~/db-1.pub",
		Args:    cobra.NoArgs,
		RunE:    c.run,
	}
	c.source.add(cmd)
	c.source.addConfig(cmd)
	c.kept.add(cmd)
	cmd.Flags().BoolVar(&c.json, "json", false, "print a line of JSON for each log")
	auditCommand.AddCommand(cmd)
}

type verifyCommand struct {
	source sourceFlags
	kept   proofFlags
	json   bool
}

func (c *verifyCommand) run(cmd *cobra.Command, _ []string) error {
	zone, zoneErr := c.source.zone()
	opts, keptErr := c.kept.options()
	if err := errors.Join(zoneErr, keptErr); err != nil {
		return err
	}
	alert := damageAlert(cmd, c.source.settings)
	proofs, err := c.verify(cmd, opts)
	if err != nil {
		// To remove the whole log must be no quieter than to edit it.
		if isNamed := c.source.folder()+c.source.clickhouse != ""; isNamed && cmd.Context().Err() == nil {
			alert(review.Proof{Damage: "it cannot be read: " + err.Error()})
		}
		return err
	}
	for _, p := range proofs {
		if !p.Intact() {
			alert(p)
		}
	}
	format := present.Text
	if c.json {
		format = present.JSON
	}
	if err := present.Proofs(cmd.OutOrStdout(), proofs, format, zone); err != nil {
		return err
	}
	for _, p := range proofs {
		if !p.Intact() {
			return errors.New("the log does not verify: " + present.Line(p.Damage))
		}
	}
	return nil
}

func (c *verifyCommand) verify(cmd *cobra.Command, opts review.VerifyOptions) ([]review.Proof, error) {
	source, err := c.source.open()
	if err != nil {
		return nil, err
	}
	proofs, err := source.Verify(cmd.Context(), opts)
	if err == nil && len(proofs) == 0 {
		err = errors.New("there is no audit log here")
	}
	return proofs, err
}
