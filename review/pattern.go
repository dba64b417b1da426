package review

import (
	"net/netip"
	"slices"
	"strings"
	"unicode/utf8"

	"sqlgloss/audit"
)

// pattern is lower-case text, split where it had a *.
type pattern []string

func newPattern(text string) pattern { return strings.Split(strings.ToLower(text), "*") }

func (p pattern) matches(value string) bool { return p.matchesLower(strings.ToLower(value)) }

func (p pattern) matchesLower(value string) bool {
	if len(p) == 1 {
		return value == p[0]
	}
	value, ok := strings.CutPrefix(value, p[0])
	for _, middle := range p[1 : len(p)-1] {
		if ok {
			_, value, ok = strings.Cut(value, middle)
		}
	}
	return ok && strings.HasSuffix(value, p[len(p)-1])
}

// anyOf is true for a value that matches an item in any of the forms, where % stands for the item.
func anyOf(items []string, forms ...string) func(string) bool {
	var patterns []pattern
	for _, item := range items {
		patterns = append(patterns, newPattern(item))
		for _, form := range forms {
			patterns = append(patterns, newPattern(strings.Replace(form, "%", item, 1)))
		}
	}
	return func(value string) bool {
		value = toLower(value)
		for _, p := range patterns {
			if value != "" && p.matchesLower(value) {
				return true
			}
		}
		return false
	}
}

// toLower is strings.ToLower, and quicker for the commonest names, which it leaves as they are.
func toLower(text string) string {
	for i := range len(text) {
		if c := text[i]; c-'A' < 26 || c >= utf8.RuneSelf {
			return strings.ToLower(text)
		}
	}
	return text
}

// AnyName is true for a name that matches an item, as in a filter's list.
func AnyName(items []string) func(name string) bool { return anyOf(items) }

// AnyTable gives the test that [Filter.Tables] makes of a name in a record's reads or writes.
func AnyTable(items []string) func(name string) bool { return anyOf(items, "*.%") }

func namesHost(user string) bool { return strings.Contains(user, "@") }

func namesHosts(users []string) bool { return slices.ContainsFunc(users, namesHost) }

// splitAccount takes name@host apart. The host is empty if there is none.
func splitAccount(user string) (name, host string) {
	at := strings.LastIndexByte(user, '@')
	if at < 0 {
		return user, ""
	}
	return user[:at], user[at+1:]
}

// plainAccount reads an account as the server writes it: 'app'@'10.0.%' is app@10.0.*, and 'app'@'%' is app.
func plainAccount(user string) string {
	name, host := splitAccount(user)
	if name == "" || host == "" {
		return unquoted(user)
	}
	name = unquoted(name)
	host = unquoted(host)
	if host == "%" {
		return name
	}
	return name + "@" + plainHost(host)
}

// plainHost reads the server's % as *, but for the % before the zone of an IPv6 address.
func plainHost(host string) string {
	if _, isAddress := parseRange((&audit.Record{Client: host}).Host()); isAddress {
		return host
	}
	return strings.ReplaceAll(host, "%", "*")
}

func unquoted(text string) string {
	last := len(text) - 1
	if last > 1 && text[0] == text[last] && strings.IndexByte("'\"`", text[0]) >= 0 {
		return text[1:last]
	}
	return text
}

// withoutHosts adds the name of each item that may be name@host. A name itself may have an @, so the items stay.
func withoutHosts(users []string) []string {
	all := slices.Clone(users)
	for _, user := range users {
		if namesHost(user) {
			name, _ := splitAccount(user)
			all = append(all, name)
		}
	}
	return all
}

func parseRange(text string) (netip.Prefix, bool) {
	if address, err := netip.ParseAddr(text); err == nil {
		return netip.PrefixFrom(address, address.BitLen()), true
	}
	prefix, err := netip.ParsePrefix(text)
	return prefix, err == nil
}

func anyHost(items []string) func(string) bool {
	var ranges []netip.Prefix
	for _, item := range items {
		if prefix, ok := parseRange((&audit.Record{Client: item}).Host()); ok {
			ranges = append(ranges, prefix)
		}
	}
	named := anyOf(items)
	return func(host string) bool {
		if named(host) {
			return true
		}
		address, err := netip.ParseAddr(host)
		return err == nil && slices.ContainsFunc(ranges, func(p netip.Prefix) bool { return p.Contains(address.Unmap()) })
	}
}

// containsLower looks for a lower-case word in text of any case. A word of plain ASCII
// matches only ASCII, as it does in ClickHouse.
func containsLower(text, word string) bool {
	if !isPlainText(word) {
		return strings.Contains(strings.ToLower(text), word)
	}
	for start := 0; start+len(word) <= len(text); start++ {
		n := 0
		for n < len(word) && lowerASCII(text[start+n]) == word[n] {
			n++
		}
		if n == len(word) {
			return true
		}
	}
	return false
}

func lowerASCII(c byte) byte {
	if c-'A' < 26 {
		return c + 'a' - 'A'
	}
	return c
}
