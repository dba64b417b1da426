package review

import (
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"sqlgloss/audit"
	"sqlgloss/sqlgraph/risk"
	"sqlgloss/sqlgraph/sqlkind"
)

// Filter selects entries. An entry must meet every field that is set, and any one
// item of a list. Items ignore case, and * in one stands for any text.
// Seals are left out unless Events asks for them.
type Filter struct {
	Since, Until time.Time // from Since on, and before Until

	Logs      []string
	Proxies   []string
	Users     []string
	Persons   []string // as the client claims
	Programs  []string // likewise
	Clients   []string // an address, or a range such as 10.0.0.0/8
	Databases []string // the current one, or that of a table
	Tables    []string // table or db.table, named or reached
	Events    []string
	Kinds     []string
	Risks     []string
	Outcomes  []string
	Effects   []string
	Digests   []string
	Rules     []string // that matched
	Decisions []string

	// Hours and OutsideHours are read on the clock of Zone.
	Hours, OutsideHours Hours
	Zone                *time.Location

	Conn, Session, Txn, Seq uint64

	Writes       bool // only writes; Tables then means the tables written
	NoConsole    bool // leaves out the console's records of who read the log
	UnknownReach bool // only statements that may reach more tables than their records list
	MinDuration  time.Duration
	MinRows      uint64
	Words        []string // all must occur in the SQL, values, question, explanation or error

	mayWrite bool // only writes, and statements that run unknown code
	typed    bool // a person gave the times or the number, and means statements rather than records: see running.go
}

// IsEmpty is true for a filter that asks for nothing.
func (f Filter) IsEmpty() bool { return reflect.ValueOf(f).IsZero() }

// onlyWrites is true if f can select nothing but writes.
func (f Filter) onlyWrites() bool {
	return f.Writes || len(f.Effects) > 0 && !anyOf(f.Effects)(string(NotRun))
}

// FilterKey is one of the names that [Filter.Set] takes, as a flag or in a URL.
type FilterKey struct{ Name, Value, Help string }

// FilterKeys lists them all. One with no Value is a switch.
var FilterKeys = []FilterKey{
	{"since", "TIME", "from this time on: 2026-03-01, '2026-03-01 22:00', yesterday, or 2h, 7d ago"},
	{"until", "TIME", "before this time; a date means up to the end of that day"},
	{"hours", "HOURS", "within these hours of the week, such as 'Mon-Fri 08:00-18:00, Sat 09:00-13:00'"},
	{"outside-hours", "HOURS", "outside these hours of the week"},
	{"user", "NAME", "the account's name, or name@address"},
	{"person", "NAME", "who the client says is at work"},
	{"program", "NAME", "the program that the client says it is"},
	{"client", "ADDRESS", "the client's address, or a range such as 10.0.0.0/8"},
	{"db", "NAME", "the current database, or that of a table used"},
	{"table", "NAME", "a table read or written, also through a view, routine, trigger or cascade: orders or shop.orders"},
	{"writes", "", "only writes; --table then means the table written"},
	{"unknown-reach", "", "only statements that may reach tables which their records do not list"},
	{"kind", "KIND", "the kind of statement, such as update or drop_*"},
	{"risk", "RISK", "a risk, such as no_where; * for any"},
	{"rule", "NAME", "a rule that matched; * for any"},
	{"decision", "DECISION", "what a rule did to the statement: denied, held or confirmed"},
	{"outcome", "OUTCOME", "ok, error or unknown"},
	{"effect", "EFFECT", "what became of a write: committed, rolled_back or unknown; not_run if only shown, or stopped"},
	{"min-duration", "DURATION", "statements that took at least this long, such as 500ms"},
	{"min-rows", "N", "statements that returned or changed at least this many rows"},
	{"words", "TEXT", "words that must all occur; \"double quotes\" keep a phrase together"},
	{"event", "EVENT", "the record's event, such as connect or seal"},
	{"digest", "DIGEST", "a statement shape, by its digest or the start of it"},
	{"conn", "N", "the server's connection id"},
	{"session", "N", "one connection, from login to end"},
	{"txn", "N", "one transaction"},
	{"seq", "N", "one record, by its number"},
	{"proxy", "NAME", "the proxy's name"},
	{"log", "ID", "the log's id"},
}

const maxFilterValue = 4096

// Set adds one of [FilterKeys] to f. A list takes items with commas between, and grows
// with each call. Times are read in the zone of now. An empty value changes nothing.
func (f *Filter) Set(key, value string, now time.Time) error {
	if len(value) > maxFilterValue {
		return fmt.Errorf("%s is longer than %d bytes", key, maxFilterValue)
	}
	value = strings.TrimSpace(value)
	if value == "" {
		return nil
	}
	if err := f.set(key, value, now); err != nil {
		return fmt.Errorf("%s is %.80q: %w", key, value, err)
	}
	return nil
}

func (f *Filter) set(key, value string, now time.Time) (err error) {
	f.typed = f.typed || key == "since" || key == "until" || key == "seq"
	lists := map[string]*[]string{
		"log": &f.Logs, "proxy": &f.Proxies, "user": &f.Users, "client": &f.Clients, "db": &f.Databases,
		"table": &f.Tables, "event": &f.Events, "kind": &f.Kinds, "risk": &f.Risks, "outcome": &f.Outcomes,
		"effect": &f.Effects, "digest": &f.Digests, "person": &f.Persons, "program": &f.Programs,
		"rule": &f.Rules, "decision": &f.Decisions,
	}
	numbers := map[string]*uint64{
		"conn": &f.Conn, "session": &f.Session, "txn": &f.Txn, "seq": &f.Seq, "min-rows": &f.MinRows,
	}
	switches := map[string]*bool{"writes": &f.Writes, "unknown-reach": &f.UnknownReach}
	hours := map[string]*Hours{"hours": &f.Hours, "outside-hours": &f.OutsideHours}
	switch {
	case hours[key] != nil:
		f.Zone = now.Location()
		*hours[key], err = ParseHours(strings.TrimPrefix(hours[key].text+", "+value, ", "))
	case lists[key] != nil:
		return addItems(lists[key], key, value)
	case numbers[key] != nil:
		*numbers[key], err = parseNumber(value)
	case key == "since":
		f.Since, _, err = ParseTime(value, now)
	case key == "until":
		_, f.Until, err = ParseTime(value, now)
	case key == "min-duration":
		f.MinDuration, err = parseDuration(value)
	case key == "words":
		f.Words = append(f.Words, splitWords(value)...)
	case switches[key] != nil:
		*switches[key], err = parseSwitch(value)
	default:
		return errors.New("there is no such filter")
	}
	if err == nil && !f.Until.IsZero() && !f.Since.Before(f.Until) {
		return errors.New("since must be before until")
	}
	return err
}

// parseSwitch also takes the words that a settings file does.
func parseSwitch(text string) (bool, error) {
	switch strings.ToLower(text) {
	case "true", "t", "yes", "on", "1":
		return true, nil
	case "false", "f", "no", "off", "0":
		return false, nil
	}
	return false, errors.New("want true or false")
}

var groupedDigits = regexp.MustCompile(`^\d{1,3}(,\d{3})+$`)

// parseNumber also takes a number as the console and the reports show it: #37, or 2,000.
func parseNumber(text string) (uint64, error) {
	text = strings.TrimPrefix(text, "#")
	if groupedDigits.MatchString(text) {
		text = strings.ReplaceAll(text, ",", "")
	}
	n, err := strconv.ParseUint(text, 10, 64)
	if err != nil {
		return 0, errors.New("want a whole number")
	}
	return n, nil
}

// choices are the values of the keys that have a fixed set, where a typing error would else find nothing.
func choices(key string) []string {
	switch key {
	case "outcome":
		return []string{string(audit.OutcomeOK), string(audit.OutcomeError), string(audit.OutcomeUnknown)}
	case "effect":
		return []string{string(Committed), string(RolledBack), string(EffectUnknown), string(NotRun)}
	case "decision":
		return []string{string(audit.Denied), string(audit.Held), string(audit.Confirmed)}
	case "kind":
		return sqlkind.Names()
	case "risk":
		return risk.All.Names()
	case "event":
		return audit.Events()
	}
	return nil
}

func addItems(list *[]string, key, value string) error {
	known := choices(key)
	for item := range strings.SplitSeq(value, ",") {
		item = strings.TrimSpace(item)
		if item == "" {
			continue
		}
		switch key {
		case "kind", "effect", "risk", "event":
			item = strings.NewReplacer("-", "_", " ", "_").Replace(item)
		case "table", "db":
			item = strings.ReplaceAll(item, "`", "")
		case "user":
			item = plainAccount(item)
			if _, host := splitAccount(item); strings.Index(host, "/") > 0 && isBrokenAddress(host) {
				return errors.New("want a range such as app@10.0.0.0/8")
			}
		case "client":
			item = plainHost(item)
			if isBrokenAddress(item) {
				return errors.New("want an address, or a range such as 10.0.0.0/8")
			}
		}
		if known != nil && !slices.ContainsFunc(known, newPattern(item).matches) {
			return fmt.Errorf("want one of %s", strings.Join(known, ", "))
		}
		*list = append(*list, item)
	}
	return nil
}

// NamesHost is true for a filter that gives a host by its name. After an @ only
// localhost is sure to be one, since an account's own name may be a mail address.
func (f Filter) NamesHost() bool {
	isLocal := func(user string) bool {
		_, host := splitAccount(user)
		return strings.EqualFold(host, "localhost")
	}
	return slices.ContainsFunc(f.Clients, isHostName) || slices.ContainsFunc(f.Users, isLocal)
}

// isHostName is true for a client that is no address, range, pattern or "unix".
func isHostName(client string) bool {
	_, ok := parseRange((&audit.Record{Client: client}).Host())
	return !ok && !strings.Contains(client, "*") && !strings.EqualFold(client, "unix")
}

// isBrokenAddress is true for a client that no host in an imported log could be named either.
func isBrokenAddress(client string) bool {
	numeric := strings.Trim(client, "0123456789.") == ""
	return isHostName(client) && (numeric || strings.Index(client, "/") > 0 || strings.ContainsAny(client, ":@ "))
}

func splitWords(text string) (words []string) {
	for i, part := range strings.Split(text, `"`) {
		if i%2 == 0 {
			words = append(words, strings.Fields(part)...)
		} else if part != "" {
			words = append(words, part)
		}
	}
	return words
}
