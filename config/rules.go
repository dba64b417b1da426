package config

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
)

// PolicyRule is one of the setting rules. Package policy says what it means, and checks that.
type PolicyRule struct {
	Name            string    `json:"name"`
	When            Filters   `json:"when,omitempty"`
	Unless          []Filters `json:"unless,omitempty"`
	Then            string    `json:"then"`
	DryRun          bool      `json:"dry_run,omitempty"`
	UnknownRoutines bool      `json:"unknown_routines,omitempty"`
	Sum             *Sum      `json:"sum,omitempty"`
}

// Sum makes a rule alert only once its matches add up.
type Sum struct {
	Rows       int      `json:"rows,omitempty"`
	Statements int      `json:"statements,omitempty"`
	Within     Duration `json:"within"`
	Per        string   `json:"per,omitempty"`
}

// Filters are those of one search, with their values.
type Filters = map[string][]string

var errPolicy = errors.New("want a list of rules, such as [{name: no-drop, when: {risk: drop}, then: deny}]")

// policyText gives rules as JSON, which is also YAML.
func policyText(rules []PolicyRule) string {
	if len(rules) == 0 {
		return ""
	}
	text, _ := json.Marshal(rules) // they hold only plain values
	return string(text)
}

func parsePolicy(rules *[]PolicyRule, node any) error {
	items, ok := node.([]any)
	if !ok && node != nil {
		return errPolicy
	}
	*rules = nil
	for i, item := range items {
		fields, ok := item.(map[string]any)
		if !ok {
			return errPolicy
		}
		var rule PolicyRule
		if err := parseFields(reflect.ValueOf(&rule).Elem(), fields); err != nil {
			if name, ok := fields["name"].(string); ok {
				return fmt.Errorf("rule %.80q: %w", name, err)
			}
			return fmt.Errorf("rule %d: %w", i+1, err)
		}
		*rules = append(*rules, rule)
	}
	return nil
}

// parseFields fills a struct from a YAML map, by its json tags.
func parseFields(target reflect.Value, fields map[string]any) error {
	var names []string
	for field := range target.Type().Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		names = append(names, name)
	}
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		at := slices.Index(names, name)
		if at < 0 {
			return fmt.Errorf("unknown key %.80q; want one of %s", name, strings.Join(names, ", "))
		}
		if err := parseField(target.Field(at), fields[name]); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return nil
}

func parseField(target reflect.Value, node any) (err error) {
	switch p := target.Addr().Interface().(type) {
	case *Filters:
		*p, err = parseFilters(node)
		return err
	case **Sum:
		fields, ok := node.(map[string]any)
		if !ok {
			return errors.New("want an amount and a time, such as {rows: 10000, within: 1h}")
		}
		*p = new(Sum)
		err = parseFields(reflect.ValueOf(*p).Elem(), fields)
		if err == nil && min((*p).Rows, (*p).Statements) < 0 {
			return errors.New("an amount cannot be negative")
		}
		return err
	case *[]Filters:
		for _, item := range asList(node) {
			filters, err := parseFilters(item)
			if err != nil {
				return err
			}
			*p = append(*p, filters)
		}
		return nil
	}
	return parseNode(target, node)
}

func parseFilters(node any) (Filters, error) {
	fields, ok := node.(map[string]any)
	if !ok {
		return nil, errors.New("want filters, such as {user: ann, kind: [update, delete]}")
	}
	filters := Filters{}
	for name, value := range fields {
		filters[name] = []string{}
		for _, item := range asList(value) {
			if !isScalar(item) {
				return nil, fmt.Errorf("%.80s wants a value, or a list of values", name)
			}
			filters[name] = append(filters[name], fmt.Sprint(item))
		}
	}
	return filters, nil
}

func asList(node any) []any {
	if items, ok := node.([]any); ok {
		return items
	}
	return []any{node}
}
