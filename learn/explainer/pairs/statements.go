// Package pairs makes up reads and writes to train on, and changes one fact of a statement to test the check.
package pairs

import (
	_ "embed"
	"fmt"
	"math/rand/v2"
	"strings"

	"sqlgloss/sqlgraph/sqltext"
)

// Table is a table's name and those of its columns.
type Table struct {
	Name    string
	Columns []string
}

//go:embed schemas.txt
var schemas string

// InventedTables returns tables of the kind that applications have.
func InventedTables() (tables []Table) {
	for line := range strings.Lines(schemas) {
		if words := strings.Fields(line); words[0] != "#" {
			tables = append(tables, Table{words[0], words[1:]})
		}
	}
	return tables
}

// Statement makes up a read or write over some of the tables, in the forms that
// ORMs, applications, reports and migrations send. It parses, but need not run.
func Statement(tables []Table, rng *rand.Rand) string {
	g := &generator{tables: tables, rng: rng}
	switch n := rng.IntN(100); {
	case n < 60:
		g.reads = true
		return g.query()
	case n < 75:
		return g.insert()
	case n < 92:
		return g.update()
	}
	return g.delete()
}

type generator struct {
	tables       []Table
	rng          *rand.Rand
	inView       []aliased
	outer        []aliased
	depth, count int
	qualify      bool
	reads        bool
}

type aliased struct {
	Table
	alias string
}

func (g *generator) chance(percent int) bool { return g.rng.IntN(100) < percent }

func pick[T any](g *generator, options ...T) T { return options[g.rng.IntN(len(options))] }

func (g *generator) sometimes(percent int, text func() string) string {
	if g.chance(percent) {
		return text()
	}
	return ""
}

func (g *generator) word(percent int, options ...string) string {
	return either(g.chance(percent), pick(g, options...), "")
}

// few is mostly 1, 2 or 3, and now and then as many as most.
func (g *generator) few(most int) int {
	if g.chance(12) {
		return 1 + g.rng.IntN(most)
	}
	return min(most, pick(g, 1, 1, 1, 2, 2, 3))
}

func either[T any](condition bool, yes, no T) T {
	if condition {
		return yes
	}
	return no
}

func repeat(n int, separator string, text func() string) string {
	parts := make([]string, n)
	for i := range parts {
		parts[i] = text()
	}
	return strings.Join(parts, separator)
}

// table brings a table into view, and returns it as FROM names it.
func (g *generator) table() string {
	t := pick(g, g.tables...)
	if len(g.inView) > 0 && g.chance(8) {
		t = g.inView[0].Table
	}
	if len(g.outer) > 0 && g.outer[0].Name != "" && g.chance(20) {
		t = g.outer[0].Table
	}
	g.count++
	alias := fmt.Sprint("t", g.count)
	name := g.word(15, "app.", "shop.", "legacy_db.") + sqltext.QuoteName(t.Name)
	if g.chance(2) {
		name = "information_schema.columns"
	}
	if g.depth < 2 && g.reads && g.chance(3) {
		name = g.nested(g.query)
	}
	g.inView = append(g.inView, aliased{t, alias})
	return name + " " + alias
}

func (g *generator) from(joins int) string {
	text := g.table()
	g.qualify = g.chance(85)
	if joins > 0 && g.chance(10) {
		g.qualify = g.chance(30)
		return text + ", " + repeat(pick(g, joins, g.few(7)), ", ", g.table)
	}
	for range joins {
		earlier := pick(g, g.inView...)
		table := g.table()
		joined := g.inView[len(g.inView)-1]
		if g.chance(3) {
			table = "(" + table + " JOIN " + g.table() + link(joined, g.inView[len(g.inView)-1]) + ")"
		}
		text += pick(g, " JOIN ", " JOIN ", " JOIN ", " JOIN ", " JOIN ", " LEFT JOIN ", " LEFT JOIN ",
			either(g.chance(40), " RIGHT JOIN ", " JOIN ")) + table
		switch n := g.rng.IntN(100); {
		case n < 25:
			text += link(joined, earlier)
		case n < 50:
			text += link(earlier, joined)
		case n < 53:
			text += " ON " + joined.alias + ".id = " + earlier.alias + "." + pick(g, "manager_id", "parent_id", "sender_id")
		case n < 60:
			text += " USING (" + sqltext.QuoteName(pick(g, joined.Columns...)) + ")"
		case n < 76:
			text += " ON " + columnOf(g, earlier) + " = " + columnOf(g, joined)
		case n < 93:
			text += pick(g, link(joined, earlier), link(earlier, joined),
				" ON "+columnOf(g, earlier)+" = "+columnOf(g, joined)) +
				" AND " + pick(g, g.condition(1), columnOf(g, joined)+pick(g, " IS NULL", " = "+g.literal()))
		default:
			text += " ON " + columnOf(g, earlier) + " = " + columnOf(g, joined) + " CROSS JOIN " + g.table()
		}
	}
	if joins > 0 && g.chance(8) {
		text = repeat(g.few(5), ", ", g.table) + ", " + text
	}
	return text
}

func (g *generator) joins(percent int) int {
	if g.chance(percent) {
		return pick(g, 1, 1, 1, g.few(7))
	}
	return 0
}

// nested makes a subquery, which may refer to the tables now in view.
func (g *generator) nested(query func() string) string {
	inner := *g
	defer func() { inner.count = g.count; *g = inner }()
	g.outer, g.inView = g.inView, nil
	g.depth++
	return "(" + query() + ")"
}

func (g *generator) query() string {
	switch n := g.rng.IntN(100); {
	case n < 4:
		operator := pick(g, " UNION ", " UNION ", " UNION ALL ", " UNION ALL ", " INTERSECT ", " EXCEPT ")
		operand := func() string { return g.nested(g.selection) }
		return repeat(1+g.few(4), operator, operand) +
			g.sometimes(15, func() string { return pick(g, " UNION ", " EXCEPT ") + operand() }) +
			g.word(20, " ORDER BY name", " ORDER BY total DESC", " ORDER BY created_at DESC, id") + g.sometimes(20, g.limit)
	case n < 8 && g.depth == 0:
		g.inView = []aliased{{Table: Table{Columns: []string{"x"}}}}
		return "SELECT " + repeat(g.few(6), ", ",
			func() string { return pick(g, g.literal, g.setting, g.setting, g.function, g.column)() }) + g.word(20, " LIMIT 1")
	case n < 12 && g.depth == 0:
		return "SELECT 1 AS one FROM " + g.from(g.joins(20)) + g.where(90) + " LIMIT 1"
	case n < 16:
		return g.ranking()
	case n < 20:
		return g.tally()
	case n < 22:
		from := g.unmatched()
		return "SELECT " + pick(g, g.inView[0].alias+".*", "COUNT(*)", repeat(g.few(4), ", ", g.column)) + from +
			g.sometimes(40, func() string { return " AND " + g.condition(1) }) + g.order(20, g.column) + g.sometimes(15, g.limit)
	case n < 23 && g.depth == 0:
		return g.common()
	case n < 25:
		return g.unique()
	case n < 40:
		return g.report()
	case n < 43 && g.depth == 0:
		return g.layered()
	case n < 46 && g.depth == 0:
		return g.related()
	case n < 48 && g.depth == 0:
		return g.siblings()
	case n < 49 && g.depth == 0:
		return "SELECT SLEEP(2) FROM " + g.from(0) + g.where(50)
	case n < 58:
		return g.chosen()
	case n < 61 && g.depth == 0:
		return g.annotated()
	}
	return g.selection()
}

// relatives joins some tables to the first one in view, or to each other, and tests mostly those.
func (g *generator) relatives(join string) (joins, filter string) {
	first := g.inView[0]
	g.qualify = true
	var tests []string
	joins = repeat(g.few(3), "", func() string {
		earlier := pick(g, g.inView...)
		table := g.table()
		joined := g.inView[len(g.inView)-1]
		all := g.inView
		g.inView = []aliased{pick(g, joined, joined, joined, first)}
		for range g.few(4) {
			tests = append(tests, pick(g, g.column()+" = "+g.literal(), g.test(2)))
		}
		g.inView = all
		return join + table + pick(g, link(joined, earlier), link(earlier, joined), link(earlier, joined),
			" ON "+columnOf(g, earlier)+" = "+columnOf(g, joined))
	})
	g.inView = g.inView[:1]
	return joins, " WHERE " + strings.Join(tests[g.rng.IntN(len(tests)):], either(join == " JOIN ", " AND ", " OR "))
}

// chosen reads one table, and joins others only to choose its rows.
func (g *generator) chosen() string {
	from := g.table()
	isSearch := g.chance(15)
	joins, filter := g.relatives(either(isSearch, " LEFT JOIN ", " JOIN "))
	items := pick(g, g.inView[0].alias+".*", g.aggregate(), repeat(g.few(6), ", ", g.column))
	return "SELECT " + g.word(either(isSearch, 100, 20), "DISTINCT ") + items + " FROM " + from + joins + filter +
		g.order(20, g.column) + g.sometimes(15, g.limit)
}

// annotated gives each row a value from its children.
func (g *generator) annotated() string {
	from := g.table()
	parent := g.inView[0]
	value := g.nested(func() string {
		rest := " FROM " + g.table() + " WHERE " + foreignKey(g.inView[0], parent) + " = " + parent.alias + ".id" +
			g.sometimes(40, func() string { return " AND " + g.test(2) })
		if g.chance(50) {
			return "SELECT " + pick(g, "COUNT(*)", g.aggregate()) + rest
		}
		return "SELECT " + g.column() + rest +
			g.order(80, func() string { return pick(g, g.column(), "created_at") }) + " LIMIT 1"
	})
	return "SELECT " + repeat(g.few(4), ", ", g.column) + ", " + value + " FROM " + from + g.where(40)
}

func (g *generator) where(percent int) string {
	if g.chance(2) {
		return pick(g, " WHERE 0 = 1", " WHERE FALSE", " WHERE "+g.test(2)+" OR 1 = 1", " WHERE "+g.test(2)+" AND 1 = 0")
	}
	if g.chance(percent / 16) {
		return g.dated()
	}
	return g.sometimes(percent, func() string { return " WHERE " + g.condition(0) })
}

// dated is a filter on a time that is named like a verb.
func (g *generator) dated() string {
	event := g.inView[0].alias + "." + pick(g, "placed", "created", "updated", "shipped", "issued", "hired", "opened",
		"published", "modified")
	return " WHERE " + event + pick(g, " > ", " < ", " >= ", " <= ") + pick(g, g.date(), g.moment())
}

func (g *generator) selection() string {
	if g.chance(2) { // a table joined to itself
		g.tables = []Table{pick(g, g.tables...)}
	}
	from := g.from(g.joins(either(len(g.tables) == 1, 90, 25)))
	var items string
	switch n := g.rng.IntN(100); {
	case n < 18:
		items = pick(g, "*", g.inView[0].alias+".*") + g.sometimes(15, func() string { return ", " + g.item() })
	case n < 26:
		items = "COUNT(*)"
	case n < 40:
		items = repeat(g.few(4), ", ", func() string { return g.aggregate() + g.alias() })
	case n < 42:
		items = repeat(g.few(6), ", ", func() string { return pick(g, g.literal(), "NULL") }) + ", " +
			repeat(g.few(3), ", ", g.aggregate)
	case n < 52:
		table := pick(g, g.inView...)
		items = repeat(4+g.rng.IntN(14), ", ", func() string { return columnOf(g, table) }) +
			g.sometimes(25, func() string { return ", " + g.item() })
	default:
		items = repeat(g.few(9), ", ", g.item)
	}
	return "SELECT " + g.word(9, "DISTINCT ") + g.word(4, "SQL_CALC_FOUND_ROWS ") + items + " FROM " + from + g.where(75) +
		g.order(28, g.key) + g.sometimes(28, g.limit) +
		g.word(5, " FOR UPDATE", " FOR UPDATE", " LOCK IN SHARE MODE", " FOR UPDATE SKIP LOCKED", " FOR UPDATE NOWAIT") +
		g.word(either(g.depth == 0, 1, 0), " INTO OUTFILE '/tmp/rows'")
}

func (g *generator) alias() string {
	return g.word(either(g.depth > 0, 35, 10), " AS total", " AS n", " AS label")
}

func (g *generator) item() string {
	switch n := g.rng.IntN(100); {
	case n < 78:
		return g.column() + g.word(8, " AS label")
	case n < 80:
		return pick(g, g.inView...).alias + ".*"
	case n < 83:
		return g.test(2) + g.alias()
	case n < 86:
		return g.windowed() + g.alias()
	}
	return g.expression(0) + g.alias()
}

func (g *generator) key() string {
	switch n := g.rng.IntN(100); {
	case n < 3:
		return "RAND()"
	case n < 7:
		return g.test(2)
	case n < 15:
		return pick(g, g.function, func() string { return g.column() + " + " + g.expression(1) })()
	}
	return g.column()
}

func (g *generator) order(percent int, key func() string) string {
	return g.sometimes(percent, func() string {
		return " ORDER BY " + repeat(pick(g, 1, g.few(4)), ", ", func() string { return key() + g.word(50, " DESC") })
	})
}

func (g *generator) limit() string {
	return " LIMIT " + pick(g, "1", "1", "1", "1", "5", "10", "25", "100", "?") +
		g.word(15, " OFFSET 20", " OFFSET 50", " OFFSET 1", " OFFSET ?")
}

func (g *generator) report() string {
	from := g.from(g.joins(35))
	keys := repeat(pick(g, 1, g.few(8)), ", ", func() string {
		period := pick(g, "YEAR", "MONTH", "DATE") + "(" + g.column() + ")"
		return either(g.chance(78), g.column(), pick(g, period, period, g.function(), g.expression(0)))
	})
	measure := g.aggregate()
	measures := measure + g.alias() + g.sometimes(25, func() string { return ", " + repeat(g.few(6), ", ", g.aggregate) })
	items := pick(g, keys+", "+measures, keys+", "+measures, keys+", "+measures, measures+", "+keys, keys, g.column(),
		g.item()+", "+measures)
	having := g.sometimes(30, func() string {
		return " HAVING " + repeat(pick(g, 1, 1, 1, 2), pick(g, " AND ", " OR "), func() string {
			return pick(g, "COUNT(*)", g.aggregate()) + pick(g, " > ", " >= ", " < ", " <= ", " = ") +
				pick(g, "1", g.number(), g.number(), g.operand(2))
		})
	})
	return "SELECT " + g.word(2, "DISTINCT ") + items + " FROM " + from + g.where(45) + " GROUP BY " + keys + having +
		g.order(50, func() string { return pick(g, measure, measure, g.aggregate(), g.column()) }) + g.sometimes(35, g.limit)
}

// common reads a common table expression, which may be recursive.
func (g *generator) common() string {
	definition := g.nested(g.selection)
	if g.chance(30) {
		definition = "(SELECT 1 AS n UNION ALL SELECT n + 1 FROM found WHERE n < 9)"
	}
	g.inView = []aliased{{Table{"found", []string{"n", "total"}}, "found"}}
	return "WITH RECURSIVE found " + g.word(30, "(n) ") + "AS " + definition + " SELECT " + pick(g, "*", g.item()) +
		" FROM found" + g.where(50)
}

// layered reads nothing but a subquery.
func (g *generator) layered() string {
	inner := g.nested(pick(g, g.selection, g.report, g.unique, g.distinct))
	g.inView = []aliased{{Table{"found", []string{"n", "total", "label"}}, "found"}}
	return "SELECT " + pick(g, "COUNT(*)", g.aggregate(), g.item()) + " FROM " + inner + " found" + g.where(30) +
		g.word(40, " GROUP BY label")
}

func (g *generator) distinct() string {
	from := g.from(g.joins(40))
	return "SELECT DISTINCT " + repeat(g.few(4), ", ", g.item) + " FROM " + from + g.where(60)
}

// related tests a row's children by finding the row again, as ORMs do.
func (g *generator) related() string {
	from := g.from(0)
	outer := g.inView[0]
	items := pick(g, "COUNT(*)", "*", repeat(g.few(6), ", ", g.column))
	again := aliased{outer.Table, "again"}
	table, _, _ := strings.Cut(from, " "+outer.alias)
	probe := g.nested(func() string {
		joins := repeat(g.few(4), "", func() string {
			return pick(g, " JOIN ", " JOIN ", " LEFT JOIN ") + g.table() + link(g.inView[len(g.inView)-1], again)
		})
		g.qualify = true
		return "SELECT 1 FROM " + table + " again" + joins + " WHERE again.id = " + outer.alias + ".id AND " + g.test(2)
	})
	return "SELECT " + items + " FROM " + from + " WHERE " + g.word(20, "NOT ") + "EXISTS " + probe + g.order(30, g.key)
}

// siblings looks for another row of the same table that is alike in one column and differs in another.
func (g *generator) siblings() string {
	from := g.table()
	first := g.inView[0]
	table, _, _ := strings.Cut(from, " "+first.alias)
	g.qualify = true
	compare := func(operator string) string {
		column := sqltext.QuoteName(pick(g, first.Columns...))
		return "twin." + column + operator + first.alias + "." + column
	}
	tests := compare(" = ") + " AND " + compare(" <> ") + g.sometimes(50, func() string {
		return " AND " + columnOf(g, aliased{first.Table, "twin"}) + pick(g, " > ", " = ") + g.literal()
	})
	others := g.sometimes(60, func() string { return g.test(2) + " AND " })
	return "SELECT " + g.item() + " FROM " + from + " WHERE " + others +
		g.word(40, "NOT ") + "EXISTS (SELECT 1 FROM " + table + " twin WHERE " + tests + ")"
}

// copying is the column list and the SELECT of an INSERT, with an item for each column.
func (g *generator) copying(width int) string {
	var columns []string
	selection := g.nested(func() string {
		from := g.from(g.joins(15))
		items := repeat(width, ", ", func() string {
			column := sqltext.QuoteName(pick(g, g.inView[0].Columns...))
			columns = append(columns, column)
			return pick(
				g,
				column,
				column,
				g.column(),
				pick(g, g.literal(), g.literal(), "NULL"),
				either(g.chance(25), g.aggregate(), g.expression(1)),
			)
		})
		return "SELECT " + items + " FROM " + from + g.where(70) +
			g.sometimes(10, func() string { return " GROUP BY " + g.column() }) + g.order(8, g.column)
	})
	return " (" + strings.Join(columns, ", ") + ") " + selection
}

// unique keeps one row for each row of the first table, as ORMs do after a join.
func (g *generator) unique() string {
	from := g.from(g.joins(80))
	first := g.inView[0]
	return "SELECT " + g.word(30, "SQL_CALC_FOUND_ROWS ") + pick(g, first.alias+".*", columnOf(g, first)) +
		" FROM " + from + g.where(80) + " GROUP BY " + first.alias + ".id" + g.order(60, g.key) + g.sometimes(50, g.limit)
}

// tally asks how often the values of a column occur.
func (g *generator) tally() string {
	from := g.from(0)
	key := g.column()
	text := "SELECT " + key + g.word(45, ", COUNT(*)") + " FROM " + from + g.where(35) + " GROUP BY " + key
	if g.chance(50) {
		return text + " ORDER BY COUNT(*)" + g.word(75, " DESC") + " LIMIT " + pick(g, "1", "1", "5")
	}
	return text + " HAVING COUNT(*)" + pick(g, " > ", " > ", " >= ", " < ", " <= ", " = ") + pick(g, "1", g.number()) +
		g.order(25, func() string { return pick(g, key, "COUNT(*)") })
}

// unmatched is the FROM and WHERE that find the rows of a table with no match in another.
func (g *generator) unmatched() string {
	from := g.table() + " LEFT JOIN " + g.table()
	kept, other := g.inView[0], g.inView[1]
	g.inView, g.qualify = g.inView[:1], true
	if g.chance(50) {
		return " FROM " + from + link(kept, other) + " WHERE " + other.alias + ".id IS NULL"
	}
	return " FROM " + from + link(other, kept) + " WHERE " +
		pick(g, foreignKey(other, kept), foreignKey(other, kept), other.alias+".id") + " IS NULL"
}

func foreignKey(child, parent aliased) string {
	return child.alias + "." + sqltext.QuoteName(strings.TrimSuffix(parent.Name, "s")+"_id")
}

func link(child, parent aliased) string {
	return " ON " + foreignKey(child, parent) + " = " + parent.alias + ".id"
}

// ranking asks for the top rows of a table by an aggregate over their children.
func (g *generator) ranking() string {
	from := g.table() + pick(g, " JOIN ", " JOIN ", " LEFT JOIN ") + g.table()
	parent, child := g.inView[0], g.inView[1]
	measure := pick(g, "COUNT(*)", "COUNT(*)", "COUNT("+pick(g, child, child, parent).alias+".id)",
		"SUM("+columnOf(g, child)+")", "AVG("+columnOf(g, child)+")")
	items := repeat(g.few(4), ", ", func() string { return columnOf(g, parent) }) + g.word(60, ", "+measure)
	from += link(child, parent)
	from += g.sometimes(25, func() string { return " JOIN " + g.table() + link(g.inView[2], parent) })
	g.inView, g.qualify = g.inView[1:], true
	return fmt.Sprintf("SELECT %s FROM %s%s GROUP BY %s ORDER BY %s DESC LIMIT %s", items, from,
		pick(g, g.where(60), g.where(60), g.dated()),
		pick(g, parent.alias+".id", parent.alias+".id", foreignKey(child, parent), columnOf(g, parent)),
		measure, pick(g, "1", "3", "10"))
}

func (g *generator) stored() string {
	switch n := g.rng.IntN(100); {
	case n < 72:
		return g.literal()
	case n < 88:
		return pick(g, "NULL", "NULL", "TRUE", "FALSE", "DEFAULT", "NOW()")
	}
	return g.expression(1)
}

func (g *generator) assignment() string {
	column := g.column()
	if g.chance(7) {
		return pick(g, "deleted_at = NOW()", "is_deleted = 1", "password = ''")
	}
	if g.chance(18) {
		return column + " = " + column + pick(g, " + ", " + ", " - ", " - ", " * ", " / ") + g.operand(1)
	}
	return column + " = " + either(g.chance(80), g.stored(), g.expression(0))
}

func (g *generator) insert() string {
	t := pick(g, g.tables...)
	g.inView = []aliased{{Table: t}}
	if g.chance(1) {
		return "INSERT INTO " + sqltext.QuoteName(t.Name) + pick(g, " () VALUES ()", " (login, password) VALUES (1, '')")
	}
	width := pick(g, g.few(12), 1+g.rng.IntN(15))
	verb := pick(g, "INSERT", "INSERT", "INSERT", "INSERT", "INSERT IGNORE", either(g.chance(60), "REPLACE", "INSERT"))
	into := verb + " INTO " + g.word(15, "app.") + sqltext.QuoteName(t.Name)
	text := into + g.sometimes(82, func() string { return " (" + repeat(width, ", ", g.column) + ")" })
	value := pick(g, g.literal, g.stored, g.stored)
	if g.chance(18) {
		text = into + g.copying(1+g.rng.IntN(8))
	} else if g.chance(12) {
		text += " " + g.nested(g.selection)
	} else {
		text += " VALUES " + repeat(pick(g, 1, 1, 1, 1, 1, 2, 3, 9), ", ", func() string {
			return "(" + repeat(width, ", ", value) + ")"
		})
	}
	if verb != "REPLACE" && g.chance(15) {
		text += " ON DUPLICATE KEY UPDATE " + repeat(g.few(5), ", ", func() string {
			column := g.column()
			return pick(g, column+" = VALUES("+column+")", column+" = VALUES("+column+")",
				column+" = "+column+" + VALUES("+column+")", g.assignment())
		})
	}
	return text
}

func (g *generator) update() string {
	joins := g.joins(15)
	if g.chance(5) { // an ORM saves a whole row
		return "UPDATE " + g.from(0) + " SET " + repeat(13, ", ", func() string { return g.column() + " = " + g.literal() }) +
			g.where(95)
	}
	if g.chance(8) {
		from := g.table()
		joined, filter := g.relatives(" JOIN ")
		return "UPDATE " + from + joined + " SET " + repeat(g.few(3), ", ", g.assignment) + filter
	}
	return "UPDATE " + g.word(3, "IGNORE ") + g.from(joins) + " SET " + repeat(g.few(20), ", ", g.assignment) +
		g.where(82) + g.batch(joins)
}

func (g *generator) delete() string {
	if g.chance(8) {
		from := g.unmatched()
		return "DELETE " + g.inView[0].alias + from
	}
	joins := g.joins(20)
	if g.chance(8) {
		g.tables = []Table{pick(g, g.tables...)}
		joins = 1
	}
	from := g.from(joins)
	targets := either(joins == 0, "", pick(g, g.inView...).alias+g.word(40, ", "+g.inView[0].alias))
	return "DELETE " + g.word(8, "IGNORE ") + targets + " FROM " + from + g.where(88) + g.batch(joins)
}

// batch limits a write to some rows, which the servers allow on one table.
func (g *generator) batch(joins int) string {
	if joins > 0 || !g.chance(15) {
		return ""
	}
	return g.order(60, g.column) + g.word(90, " LIMIT 1", " LIMIT 1", " LIMIT 100", " LIMIT 1000", " LIMIT ?")
}
