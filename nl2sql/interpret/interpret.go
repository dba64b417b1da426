// Package interpret reads a schema as a person would after a day with it, from its names, comments, types and sampled
// values: what the short forms stand for, what the codes mean, which unit a number is in, and which keys were never
// declared. The network is shown that view, and package render turns it back into what is stored.
//
// A wrong reading is worse than none, so each rule asks for evidence from two sides where it can, such as a name and
// the values. The stored names always stay usable.
package interpret

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"sqlgloss/internal/spelling"
	"sqlgloss/nl2sql/lexicon"
	"sqlgloss/nl2sql/schema"
)

// Schema adds its findings to db, which has its samples and the glossary's terms.
func Schema(db *schema.Database) {
	markSpareTables(db)
	addKeys(db)
	nameAll(db)
	shared := sharedCodeLists(db)
	isKey := map[schema.Ref]bool{}
	isParent, isChild := map[int]bool{}, map[int]bool{}
	for _, k := range db.Keys {
		isKey[k.From] = true
		isParent[k.To.Table] = true
		isChild[k.From.Table] = true
	}
	for t := range db.Tables {
		table := &db.Tables[t]
		for c := range table.Columns {
			column := &table.Columns[c]
			if column.Formula != "" || isKey[schema.Ref{Table: t, Column: c}] || column.Primary {
				continue
			}
			readCodes(column)
			readSharedCodes(column, shared)
			readUnixTime(column)
			readUnit(column)
			canMark := column.Class == schema.Flag || column.Class.IsDate() && column.Nullable
			column.Deletion = canMark && deletionName.MatchString(column.Called())
		}
		table.Lookup = isParent[t] && !isChild[t] && isCodeList(table)
	}
}

var (
	deletionName = regexp.MustCompile(`^(is |date )?(soft )?(deleted?|removed|discarded|trashed)( at| on| date| time)?$`)
	timeName     = regexp.MustCompile(`(\b(at|on|epoch|unix|when)|time|date|stamp|ed|\blogin|\bseen|expir\w+)( ms)?$|` +
		`^(time|date)`)
	commentUnit = regexp.MustCompile(`(?i)(?:^|\bin |\(|\bunits?: ?)([a-z]+)\b`)
	minorUnits  = regexp.MustCompile(`(?i)\b(minor|smallest currency) units?\b`)
)

// readUnixTime finds a time that is kept as a count of seconds, or of milliseconds, since 1970.
func readUnixTime(c *schema.Column) {
	const year1980, year2100 = 315532800, 4102444800
	comment := strings.ToLower(c.Comment)
	isSaid := strings.Contains(comment, "unix") || strings.Contains(comment, "epoch")
	if c.Class != schema.Number || !strings.Contains(c.Type, "int") || !isSaid && !timeName.MatchString(c.Called()) {
		return
	}
	set := slices.DeleteFunc(slices.Clone(c.Values), func(value string) bool { return value == "0" })
	for _, ticks := range []int{1, 1000} {
		isOutside := func(value string) bool {
			n, err := strconv.ParseInt(value, 10, 64)
			return err != nil || n/int64(ticks) < year1980 || n/int64(ticks) > year2100
		}
		if len(set) > 0 && !slices.ContainsFunc(set, isOutside) {
			c.Class = schema.DateTime
			c.UnixTicks = ticks
			c.Nullable = c.Nullable || len(set) < len(c.Values) // 0 stands for no time
			return
		}
	}
}

// readUnit takes a number's unit from the end of its name, or else from its comment.
func readUnit(c *schema.Column) {
	if c.Class != schema.Number {
		return
	}
	name := spelling.Words(c.Name)
	if len(name) == 0 {
		return
	}
	last := name[len(name)-1]
	unit, ok := lexicon.UnitOf(last)
	switch {
	case last == "m" && len(name) > 1 && lengthName.MatchString(c.Called()):
		unit, ok = lexicon.UnitOf("metre")
	case !ok && slices.Contains([]string{"days", "hours", "minutes", "weeks", "months"}, name[0]): // "days open"
		c.Unit = strings.TrimSuffix(name[0], "s")
		return
	}
	// A birth_year or a week is a point in time, and a price_min is a lowest price.
	isPoint := slices.Contains([]string{"year", "month", "week", "day", "hour"}, last)
	isLowest := last == "min" && !lengthOfTime.MatchString(c.Called())
	if ok && !isPoint && !isLowest {
		c.Unit = unit.Name
		if bare := strings.TrimSuffix(strings.TrimSuffix(c.Called(), " "+last), " in"); bare != c.Called() {
			c.Aliases = append(c.Aliases, bare)
		}
		return
	}
	if minorUnits.MatchString(c.Comment) {
		c.Unit = lexicon.Cent
	}
	for _, found := range commentUnit.FindAllStringSubmatch(c.Comment, -1) {
		unit, ok := lexicon.UnitOf(found[1])
		isPlural := strings.HasSuffix(found[1], "s") || len(found[1]) == 2 // and not "Year of birth"
		if ok && isPlural && c.Unit == "" {
			c.Unit = unit.Name
		}
	}
}

var (
	lengthOfTime = regexp.MustCompile(`duration|length|time|wait|delay|elapsed`)
	lengthName   = regexp.MustCompile(`length|height|width|depth|distance|altitude|elevation|radius|diameter`)
)

// isCodeList reports whether a table has little but codes and their descriptions.
func isCodeList(table *schema.Table) bool {
	const maxColumns = 3
	key := table.PrimaryKey()
	if len(key) != 1 || len(table.Columns) > maxColumns {
		return false
	}
	isDescribed := slices.ContainsFunc(table.Columns, func(c schema.Column) bool {
		return c.Class == schema.Text && !c.Primary && descriptionName.MatchString(c.Called())
	})
	isCoded := table.Columns[key[0]].Class == schema.Text || lookupName.MatchString(table.Called())
	return isDescribed && isCoded
}

var (
	descriptionName = regexp.MustCompile(`\b(description|name|label|title|text)$`)
	lookupName      = regexp.MustCompile(`\b(status|statuses|states?|types?|kinds?|codes?|reasons?)$`)
)
