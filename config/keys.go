package config

import (
	"encoding"
	"errors"
	"fmt"
	"math"
	"reflect"
	"strconv"
	"strings"

	"sqlgloss/internal/spelling"
)

const envPrefix = "SQLGLOSS_"

// key is one setting of one Config.
type key struct {
	name  string // audit.segment_size
	tag   reflect.StructTag
	value reflect.Value
}

func (k key) flag() string { return strings.NewReplacer(".", "-", "_", "-").Replace(k.name) }
func (k key) env() string {
	return envPrefix + strings.ToUpper(strings.ReplaceAll(k.name, ".", "_"))
}

func (c *Config) keys() []key { return keysOf("", reflect.ValueOf(c).Elem()) }

func keysOf(prefix string, section reflect.Value) []key {
	var keys []key
	for field, value := range section.Fields() {
		name := prefix + field.Tag.Get("json")
		if value.Kind() == reflect.Struct {
			keys = append(keys, keysOf(name+".", value)...)
		} else {
			keys = append(keys, key{name, field.Tag, value})
		}
	}
	return keys
}

// Changed lists the keys whose values differ.
func Changed(a, b Config) []string {
	var names []string
	others := b.keys()
	for i, k := range a.keys() {
		// The text of a secret hides its value.
		if k.text() != others[i].text() || k.value.Kind() == reflect.String && !k.value.Equal(others[i].value) {
			names = append(names, k.name)
		}
	}
	return names
}

// Reloaded returns wanted, but with the running value of each key that only a restart can change.
func Reloaded(running, wanted Config) Config {
	old := running.keys()
	for i, k := range wanted.keys() {
		if k.needsRestart() {
			k.value.Set(old[i].value)
		}
	}
	return wanted
}

func (k key) needsRestart() bool { return k.tag.Get("restart") != "" }

// text gives the value as a flag would.
func (k key) text() string {
	if list, ok := k.value.Interface().([]string); ok {
		return strings.Join(list, ",")
	}
	if rules, ok := k.value.Interface().([]Rule); ok && len(rules) == 0 {
		return ""
	}
	if rules, ok := k.value.Interface().([]PolicyRule); ok {
		return policyText(rules)
	}
	return fmt.Sprint(k.value.Interface())
}

// parse sets target from text, as a flag or a variable gives it.
func parse(target reflect.Value, text string) error {
	text = strings.TrimSpace(text)
	switch p := target.Addr().Interface().(type) {
	case encoding.TextUnmarshaler:
		return p.UnmarshalText([]byte(text))
	case *string:
		*p = text
	case *bool:
		switch strings.ToLower(text) {
		case "true", "yes", "on", "1":
			*p = true
		case "false", "no", "off", "0":
			*p = false
		default:
			return errors.New("want true or false")
		}
	case *int:
		n, err := strconv.Atoi(text)
		if err != nil {
			return errors.New("want a whole number")
		}
		*p = n
	case *float64:
		n, err := strconv.ParseFloat(text, 64)
		if err != nil || math.IsNaN(n) {
			return errors.New("want a number, such as 0.5")
		}
		*p = n
	case *[]string:
		*p = nil
		for item := range strings.SplitSeq(text, ",") {
			item = strings.TrimSpace(item)
			if item != "" {
				*p = append(*p, item)
			}
		}
	case *[]Rule:
		node, err := decodeYAML(text)
		if err != nil {
			return errRules
		}
		return parseRules(p, node)
	case *[]PolicyRule:
		node, err := decodeYAML(text)
		if err != nil {
			return errPolicy
		}
		return parsePolicy(p, node)
	}
	return nil
}

var errRules = errors.New("want a list of rules, such as [{accounts: [monitor], kinds: [select]}]")

// parseNode sets target from a YAML value.
func parseNode(target reflect.Value, node any) error {
	if rules, ok := target.Addr().Interface().(*[]Rule); ok {
		return parseRules(rules, node)
	}
	if rules, ok := target.Addr().Interface().(*[]PolicyRule); ok {
		return parsePolicy(rules, node)
	}
	list, wantsList := target.Addr().Interface().(*[]string)
	if items, ok := node.([]any); ok && wantsList {
		*list = nil
		for _, item := range items {
			if !isScalar(item) {
				return errors.New("want a list of plain values")
			}
			*list = append(*list, fmt.Sprint(item))
		}
		return nil
	}
	if !isScalar(node) {
		return errors.New("want a plain value")
	}
	return parse(target, fmt.Sprint(node))
}

func isScalar(node any) bool {
	switch node.(type) {
	case nil, []any, map[string]any:
		return false
	}
	return true
}

func parseRules(rules *[]Rule, node any) error {
	items, ok := node.([]any)
	if !ok && node != nil {
		return errRules
	}
	*rules = nil
	for i, item := range items {
		fields, ok := item.(map[string]any)
		if !ok {
			return errRules
		}
		var rule Rule
		for name, value := range fields {
			list := map[string]*[]string{"accounts": &rule.Accounts, "kinds": &rule.Kinds}[name]
			if list == nil {
				return fmt.Errorf("rule %d has the unknown key %q; want accounts or kinds", i+1, name)
			}
			// An empty list would match everything, which is seldom what its writer meant.
			if err := parseNode(reflect.ValueOf(list).Elem(), value); err != nil || len(*list) == 0 {
				return fmt.Errorf("rule %d: %s wants a list of one or more names", i+1, name)
			}
		}
		*rules = append(*rules, rule)
	}
	return nil
}

// nearest returns the candidate that name most likely misspells, or "".
func nearest(name string, candidates []string) string {
	const maxEdits = 2
	for edits := range maxEdits + 1 {
		for _, candidate := range candidates {
			if spelling.WithinEdits(strings.ToLower(name), strings.ToLower(candidate), edits) {
				return candidate
			}
		}
	}
	return ""
}
