package config

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"path"
	"reflect"
	"slices"
	"strconv"
	"strings"
)

// Validate reports every setting that is missing, out of range or at odds with
// another. It opens no file.
func (c Config) Validate() error { return c.validate(nil, neededToServe) }

var neededToServe = []string{"listen", "backend", "audit.dir"}

type checker struct {
	origins map[string]string
	errs    []error
}

func (v *checker) fail(name, format string, args ...any) {
	if origin := v.origins[name]; origin != "" {
		name = origin + ": " + name
	}
	v.errs = append(v.errs, fmt.Errorf("%s %s", name, fmt.Sprintf(format, args...)))
}

func (c Config) validate(origins map[string]string, required []string) error {
	v := checker{origins: origins}
	for _, k := range c.keys() {
		v.tags(k)
		if k.text() == "" && slices.Contains(required, k.name) {
			v.fail(k.name, "is not set: give --%s, %s, or the key in a --config file", k.flag(), k.env())
		}
	}
	for _, address := range c.Listen {
		v.address("listen", address, true)
		if reaches(c.Backend, address) {
			v.fail("listen", "is %q, which is also the backend: the proxy would connect to itself", address)
		}
	}
	if c.Backend != "" {
		v.address("backend", c.Backend, true)
	}
	if c.Metrics.Listen != "" {
		v.address("metrics.listen", c.Metrics.Listen, false)
	}
	if c.Console.Listen != "" {
		v.address("console.listen", c.Console.Listen, false)
	}
	if _, err := c.Balancers(); err != nil {
		v.fail("accept_proxy_from", "%v", err)
	}
	c.validateTLS(&v)
	// The log records the settings, so they must hold no password.
	afterScheme := c.ClickHouse[strings.Index(c.ClickHouse, "/")+1:]
	if login, _, found := strings.Cut(afterScheme, "@"); found && strings.Contains(login, ":") {
		v.fail("clickhouse", "holds a password: put that in the variable CLICKHOUSE_PASSWORD")
	}
	if c.Audit.Sync == "strict" && c.Audit.OnFailure == "serve" {
		v.fail("audit.on_failure", "is serve, but audit.sync: strict runs no statement that is not on disk")
	}
	for i, rule := range c.Audit.Exclude {
		if len(rule.Accounts)+len(rule.Kinds) == 0 {
			v.fail("audit.exclude", "rule %d names no accounts and no kinds, so it would leave out everything", i+1)
		}
		v.accounts("audit.exclude", rule.Accounts)
	}
	v.accounts("ask.bare_english_users", c.Ask.BareEnglishUsers)
	v.accounts("ask.writers", c.Ask.Writers)
	v.accounts("ask.teachers", c.Ask.Teachers)
	c.Ask.Fallback.validate(&v)
	c.Observer.validate(&v)
	c.Alerts.validate(&v)
	v.accounts("report.application_accounts", c.Report.ApplicationAccounts)
	v.accounts("report.privileged_accounts", c.Report.PrivilegedAccounts)
	v.columns("mask.columns", c.Mask.Columns)
	v.columns("sensitive.columns", c.Sensitive.Columns)
	return errors.Join(v.errs...)
}

// reaches reports whether dialing backend would plainly end at a listener on listen.
func reaches(backend, listen string) bool {
	isIn := func(host string, hosts ...string) bool { return slices.Contains(hosts, host) }
	to, toPort, _ := net.SplitHostPort(backend)
	on, onPort, err := net.SplitHostPort(listen)
	return backend == listen || err == nil && toPort == onPort &&
		isIn(to, "", "localhost", "127.0.0.1") && isIn(on, "", "localhost", "127.0.0.1", "0.0.0.0", "::")
}

func (c Config) validateTLS(v *checker) {
	switch {
	case c.TLS.Cert != "" && c.TLS.Key == "":
		v.fail("tls.cert", "needs tls.key")
	case c.TLS.Key != "" && c.TLS.Cert == "":
		v.fail("tls.key", "needs tls.cert")
	case c.TLS.Cert != "" && c.TLS.Mode == "off":
		v.fail("tls.cert", "is set, but tls.mode is off")
	}
	switch {
	case c.BackendTLS.ServerName != "" && c.BackendTLS.CA == "" && c.BackendTLS.Mode == "never":
		v.fail("backend_tls.server_name", "is set, but backend_tls.mode is never")
	case c.BackendTLS.CA != "" && c.BackendTLS.Mode == "never":
		v.fail("backend_tls.ca", "is set, but backend_tls.mode is never")
	}
}

// Validate is for a command that takes these settings alone.
func (f Fallback) Validate() error {
	var v checker
	f.validate(&v)
	return errors.Join(v.errs...)
}

func (f Fallback) validate(v *checker) {
	if f.URL == "" {
		if f.Model != "" {
			v.fail("ask.fallback.model", "needs ask.fallback.url, which has no default")
		}
		return
	}
	// The URL may hold a key, so it is not repeated.
	switch u, err := url.Parse(f.URL); {
	case err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "":
		v.fail("ask.fallback.url", "wants the form http://HOST:PORT/v1, or https")
	case u.User != nil || strings.ContainsAny(f.URL, "?#"):
		v.fail("ask.fallback.url",
			"has a login or a query, which the log would record: put the key in ask.fallback.key_file")
	case f.Model == "":
		v.fail("ask.fallback.url", "needs ask.fallback.model")
	}
}

func (o Observer) validate(v *checker) {
	if _, err := o.DSN.Parse(); o.DSN != "" && err != nil {
		v.fail("observer.dsn", "%v", err)
	}
	v.accounts("observer.expected_accounts", o.ExpectedAccounts)
	for _, table := range o.ExpectedTables {
		if _, err := path.Match(table, ""); err != nil || table == "" {
			v.fail("observer.expected_tables", "has %.80q: want table or db.table, with * for any text", table)
		}
	}
	for _, id := range o.ExpectedServers {
		if _, err := strconv.ParseUint(id, 10, 32); err != nil {
			v.fail("observer.expected_servers", "has %.80q: want a server_id, which is a number", id)
		}
	}
}

// tags checks the oneof, min and max of a field.
func (v *checker) tags(k key) {
	if choices := strings.Fields(k.tag.Get("oneof")); len(choices) > 0 && !slices.Contains(choices, k.text()) {
		v.fail(k.name, "is %.80q: want one of %s", k.text(), strings.Join(choices, ", "))
	}
	number := func(value reflect.Value) float64 { return value.Convert(reflect.TypeFor[float64]()).Float() }
	bound := reflect.New(k.value.Type()).Elem()
	if text, ok := k.tag.Lookup("min"); ok && (parse(bound, text) != nil || number(k.value) < number(bound)) {
		v.fail(k.name, "is %s: want at least %s", k.text(), text)
	}
	if text, ok := k.tag.Lookup("max"); ok && (parse(bound, text) != nil || number(k.value) > number(bound)) {
		v.fail(k.name, "is %s: want at most %s", k.text(), text)
	}
}

func (v *checker) address(name, address string, socket bool) {
	want := "HOST:PORT"
	if socket {
		want += ", or a socket's path with a slash in it"
	}
	// A URL or a DSN may hold a password, so it is not repeated.
	if strings.Contains(address, "://") || strings.Contains(address, "@") && !strings.HasPrefix(address, "/") {
		v.fail(name, "looks like a URL or a DSN: want %s; the proxy needs no account", want)
		return
	}
	if socket && strings.Contains(address, "/") {
		return
	}
	_, port, splitErr := net.SplitHostPort(address)
	if _, err := strconv.ParseUint(port, 10, 16); err != nil || splitErr != nil {
		v.fail(name, "is %.80q: want %s", address, want)
	}
}

func (v *checker) accounts(name string, patterns []string) {
	for _, pattern := range patterns {
		user := pattern
		if at := strings.LastIndexByte(pattern, '@'); at >= 0 {
			user = pattern[:at]
			host := pattern[at+1:]
			_, addressErr := netip.ParseAddr(host)
			_, prefixErr := netip.ParsePrefix(host)
			if host != "*" && host != "unix" && addressErr != nil && prefixErr != nil {
				v.fail(name, "has %.80q: after the @ want an address, a range such as 10.0.0.0/8, unix or *", pattern)
			}
		}
		if _, err := path.Match(user, ""); err != nil || user == "" || strings.ContainsAny(user, "'`%") {
			v.fail(name, "has %.80q: want a user's name without quotes, with * for any text", pattern)
		}
	}
}

func (v *checker) columns(name string, columns []string) {
	for _, column := range columns {
		if parts := strings.Split(column, "."); len(parts) > 3 || slices.Contains(parts, "") {
			v.fail(name, "has %.80q: want column, table.column or db.table.column", column)
		}
	}
}
