package main

import (
	"path/filepath"

	"sqlgloss/config"
)

// shopRules stop none of the visitors' statements.
var shopRules = []config.PolicyRule{
	{Name: "no-mass-change", When: config.Filters{"risk": {"no_where"}, "table": {"shop.*"}}, Then: "deny"},
	{Name: "confirm-product-change", When: config.Filters{"writes": {"true"}, "table": {"products"}}, Then: "confirm"},
	{Name: "staff-read", When: config.Filters{"kind": {"select"}, "table": {"staff"}}, Then: "alert"},
}

// shopSettings are all but the addresses. Their files lie in dir.
func shopSettings(dir string) config.Config {
	cfg := config.Default()
	cfg.Name = "demo"
	cfg.Audit.Dir = filepath.Join(dir, "audit")
	cfg.Rules = shopRules
	cfg.Ask.BareEnglishUsers = []string{promptUser}
	cfg.Console.TokenFile = filepath.Join(dir, "tokens") // so that readings and reviews bear a name
	cfg.Console.Reviewers = []string{promptUser}
	cfg.Sensitive.Tables = []string{"customers", "staff"}
	cfg.Report.ApplicationAccounts = []string{website.user}
	cfg.Report.PrivilegedAccounts = []string{admin.user, "root"}
	return cfg
}
