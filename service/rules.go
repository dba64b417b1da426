package service

import (
	"cmp"

	"sqlgloss/config"
	"sqlgloss/policy"
)

// Rules makes the settings' rules ready, and reads the baselines that they name.
func Rules(cfg config.Config) (*policy.Rules, error) {
	reports, err := ReportSettings(cfg)
	if err != nil {
		return nil, err
	}
	var specs []policy.Spec
	for _, rule := range cfg.Rules {
		specs = append(specs, policy.Spec{
			Name: rule.Name, When: rule.When, Unless: rule.Unless, Then: policy.Action(rule.Then),
			DryRun: rule.DryRun, UnknownRoutines: rule.UnknownRoutines, Sum: limitOf(rule.Sum),
		})
	}
	site := policy.Site{Proxy: cmp.Or(cfg.Name, hostname()), Zone: reports.Zone, WorkingHours: cfg.Report.WorkingHours}
	return policy.New(specs, site)
}

// withBaselines tells the record of a start or a reload which baselines were read. The settings have only paths.
func withBaselines(rules *policy.Rules, detail map[string]any) map[string]any {
	if sums := rules.Baselines(); len(sums) > 0 {
		detail["baselines"] = sums
	}
	return detail
}
