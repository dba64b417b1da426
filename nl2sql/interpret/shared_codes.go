package interpret

import (
	"regexp"
	"slices"
	"strings"

	"sqlgloss/internal/spelling"
	"sqlgloss/nl2sql/schema"
)

// A codeList is one kind of code in a table that explains many kinds, as old systems have.
type codeList struct {
	table *schema.Table
	kind  string
	codes []schema.Code
}

var codeTableName = regexp.MustCompile(`\b(codes?|lookups?|references?|enums?|domains?|dictionary)\b|^cd|^lk|^lov`)

func sharedCodeLists(db *schema.Database) (lists []codeList) {
	for t := range db.Tables {
		table := &db.Tables[t]
		if !codeTableName.MatchString(table.Called()) {
			continue
		}
		places := map[string]int{}
		for _, row := range table.CodeRows {
			kind, code, label := row[0], row[1], row[2]
			if _, known := places[kind]; !known {
				places[kind] = len(lists)
				lists = append(lists, codeList{table: table, kind: kind})
			}
			list := &lists[places[kind]]
			list.codes = append(list.codes, schema.Code{Label: label, Stored: []string{code}})
		}
	}
	return lists
}

// readSharedCodes gives a column the one list that explains all its values, and that its name or comment points to.
func readSharedCodes(c *schema.Column, lists []codeList) {
	if c.Codes != nil || len(c.Values) == 0 || c.Class != schema.Text && c.Class != schema.Number {
		return
	}
	fitting := slices.DeleteFunc(slices.Clone(lists), func(list codeList) bool {
		return !list.isNamedBy(c) || !list.explains(c.Values) || !list.fitsType(c)
	})
	if len(fitting) != 1 {
		return
	}
	fitting[0].table.Spare = true // its labels are now values of the columns that use them
	c.Class = schema.Text
	c.Codes = fitting[0].codes
	c.Values = nil
	for _, code := range c.Codes {
		c.Values = append(c.Values, code.Label)
	}
	c.Complete = true
}

func (l codeList) isNamedBy(c *schema.Column) bool {
	squash := func(name string) string { return strings.Join(spelling.Words(name), "") }
	kind := squash(l.kind)
	if kind == "" {
		return false
	}
	name := strings.TrimSuffix(strings.TrimSuffix(squash(c.Name), "cd"), "code")
	isInName := len(name) > 2 && (strings.HasSuffix(kind, name) || strings.Contains(name, kind))
	return isInName || strings.Contains(squash(c.Comment), kind)
}

var integer = regexp.MustCompile(`^-?\d+$`)

// fitsType also keeps a row's text out of SQL, where the code of a numeric column is not quoted.
func (l codeList) fitsType(c *schema.Column) bool {
	isText := func(code schema.Code) bool { return !integer.MatchString(code.Stored[0]) }
	return schema.ClassOf(c.Type) == schema.Text || !slices.ContainsFunc(l.codes, isText)
}

func (l codeList) explains(values []string) bool {
	return !slices.ContainsFunc(values, func(value string) bool {
		return value != "" && !slices.ContainsFunc(l.codes, func(code schema.Code) bool { return code.Stored[0] == value })
	})
}
