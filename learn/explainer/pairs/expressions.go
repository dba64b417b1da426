package pairs

import (
	"fmt"
	"strings"

	"sqlgloss/sqlgraph/sqltext"
)

func columnOf(g *generator, t aliased) string {
	return t.alias + "." + sqltext.QuoteName(pick(g, t.Columns...))
}

func (g *generator) column() string {
	t := pick(g, g.inView...)
	if g.qualify {
		return columnOf(g, t)
	}
	return sqltext.QuoteName(pick(g, t.Columns...))
}

func (g *generator) number() string {
	return fmt.Sprint(g.word(4, "-"), g.rng.IntN(500), g.word(10, ".5"))
}

func (g *generator) text() string { return fmt.Sprintf("'v%d'", g.rng.IntN(500)) }

func (g *generator) date() string {
	return fmt.Sprintf("'2025-0%d-1%d%s'", 1+g.rng.IntN(9), g.rng.IntN(10), g.word(40, " 08:30:00"))
}

func (g *generator) literal() string {
	return pick(g, g.number, g.number, g.number, g.text, g.text, g.text, g.date, func() string {
		return pick(g, "?", "0", "1")
	})()
}

func (g *generator) setting() string {
	return pick(g, "@@time_zone", "@@session.sql_mode", "@@global.read_only", "@last", "VERSION()", "DATABASE()", "NOW()",
		"LAST_INSERT_ID()")
}

func (g *generator) moment() string {
	now := pick(g, "NOW()", "CURDATE()", g.date(), "DATE("+g.date()+")")
	return now + g.sometimes(60, func() string {
		return pick(g, " - ", " - ", " + ") + "INTERVAL " + pick(g, "1 ", "7 ", "30 ") + pick(g, "DAY", "MONTH", "HOUR")
	})
}

// calls have $ for a column and # for any other operand.
var calls = []string{
	"LOWER($)", "UPPER($)", "LENGTH($)", "ABS(#)", "YEAR($)", "DATE($)", "MD5(#)", "TRIM($)", "ROUND(#)",
	"CONCAT(#, #)", "CONCAT(#, #, #)", "CONCAT(#, #, #, #)", "COALESCE($, #)", "IFNULL($, #)", "GREATEST(#, #)",
	"UNIX_TIMESTAMP()", "NULLIF($, #)", "ISNULL($)", "ROUND(#, 2)", "TRUNCATE($, 2)", "POW($, 2)", "LEFT($, 3)",
	"RIGHT($, 3)", "SUBSTRING($, 2)", "SUBSTRING($, 1, 2)", "QUOTE($)",
	"SUBSTRING($, 2, 5)", "REPLACE($, 'a', 'b')", "REPLACE(#, #, #)", "LOCATE(#, $)",
	"INSTR($, #)", "FIND_IN_SET(#, $)", "DATEDIFF($, #)", "TIMESTAMPDIFF(DAY, $, #)", "EXTRACT(YEAR FROM $)",
	"DATE_FORMAT($, '%Y')", "JSON_EXTRACT($, 'path')", "CONVERT($ USING utf8mb4)", "CAST(# AS CHAR)",
	"CAST($ AS SIGNED)", "RAND()", "UUID()", "NOW(6)", "FROM_UNIXTIME($)", "SLEEP(2)", "GET_LOCK(#, 10)",
	"RELEASE_LOCK(#)", "(# COLLATE utf8mb4_bin)", "(-$)", "SUBSTRING_INDEX($, '.', 1)", "CONCAT_WS('-', $, #)",
	"CONCAT_WS('-', $, #, #)", "FIELD($, #, #)", "FIELD($, #, #, #)", "SHA2(#, 256)", "LPAD($, 8, '0')",
	"STR_TO_DATE($, '%Y')", "SOUNDEX($)", "MAKE_SET($, 8, '0')", "ELT($, #, #)", "ATAN2(#, 256)", "app.score($, #)",
	"PI()", "TRIM(LEADING '0' FROM $)", "TRIM('/' FROM $)", "RAND(3)", "LOAD_FILE(#)", "BENCHMARK(10, #)",
	"NEXTVAL(ids)", "DATE_FORMAT($, '%d.%m.')", "JSON_UNQUOTE(JSON_EXTRACT($, 'path'))", "CONVERT_TZ(#, #, #)",
	"JSON_CONTAINS($, #)", "JSON_SET($, #, #)", "TIMEDIFF($, #)", "FORMAT($, 2)", "REPEAT(#, 2)",
}

func (g *generator) function() string { return g.call(1) }

func (g *generator) call(depth int) string {
	var text strings.Builder
	for _, r := range pick(g, calls...) {
		switch r {
		case '$':
			text.WriteString(g.column())
		case '#':
			text.WriteString(pick(g, g.column(), g.operand(depth+1)))
		default:
			text.WriteRune(r)
		}
	}
	return text.String()
}

func (g *generator) aggregate() string {
	if g.chance(28) {
		return "COUNT(*)"
	}
	argument := either(g.chance(85), g.column(), g.expression(1))
	name := pick(g, "COUNT", "SUM", "SUM", "AVG", "MIN", "MAX")
	text := name + "(" + either(g.chance(50) && name == "COUNT" || g.chance(3), "DISTINCT ", "") + argument + ")"
	switch n := g.rng.IntN(100); {
	case n < 4:
		return text + pick(g, " / ", " - ", " * ") + pick(g, "COUNT(*)", "SUM("+g.column()+")", g.number())
	case n >= 84 && n < 88:
		column := g.column()
		some := "SUM(CASE WHEN " + g.test(2) + " THEN "
		return g.word(70, "100 * ") + pick(g, text+" / COUNT(*)", some+"1 ELSE 0 END) / COUNT(*)",
			some+column+" ELSE 0 END) / SUM("+column+")")
	case n >= 88 && n < 92:
		return "SUM(CASE WHEN " + g.condition(2) + " THEN " + pick(g, "1", g.column()) + " ELSE 0 END)"
	case n == 92:
		return "BIT_XOR(CRC32(CONCAT_WS('#', " + repeat(g.few(15), ", ", g.column) + ")))"
	case n >= 96:
		return "GROUP_CONCAT(" + g.word(40, "DISTINCT ") + argument + g.word(50, " SEPARATOR '; '") + ")"
	case n < 7:
		return pick(g, "COALESCE("+text+", 0)", "ROUND("+text+", 2)")
	}
	return text
}

func (g *generator) windowed() string {
	function := pick(g, "ROW_NUMBER()", "RANK()", "DENSE_RANK()", "COUNT(*)", "SUM($)", "AVG($)", "LAG($)", "LEAD($)")
	return strings.Replace(function, "$", g.column(), 1) + " OVER (" +
		g.sometimes(65, func() string { return "PARTITION BY " + g.column() }) + g.order(80, g.column) +
		g.word(15, " ROWS 2 PRECEDING", " ROWS UNBOUNDED PRECEDING") + ")"
}

// operand is mostly a literal.
func (g *generator) operand(depth int) string {
	if depth > 2 || g.chance(78) {
		return g.literal()
	}
	return g.expression(depth)
}

func (g *generator) expression(depth int) string {
	switch n := g.rng.IntN(100); {
	case depth > 2 || n < 22:
		return g.column()
	case n < 28:
		return g.literal()
	case n < 31:
		return "(" + repeat(3+g.rng.IntN(2), pick(g, " * ", " + "),
			func() string { return pick(g, g.number(), g.column()) }) + ")"
	case n < 50:
		return "(" + g.expression(depth+2) + pick(g, " + ", " - ", " * ", " / ",
			either(g.chance(50), pick(g, " % ", " & "), " * ")) + pick(g, g.number(), g.expression(depth+1)) + ")"
	case n < 80:
		return g.call(depth)
	case n < 85:
		return g.setting()
	case n < 89:
		return "(" + g.moment() + ")"
	case n < 96 || g.depth > 1:
		branch := func() string { return " WHEN " + g.condition(2) + " THEN " + g.operand(depth+2) }
		return "CASE" + repeat(pick(g, 1, g.few(4)), "", branch) +
			g.sometimes(80, func() string { return " ELSE " + g.operand(depth+2) }) + " END"
	}
	return g.subquery(g.aggregate)
}

func (g *generator) subquery(item func() string) string {
	return g.nested(func() string {
		from := g.from(g.joins(15))
		where := g.where(55)
		if len(g.outer) > 0 && g.outer[0].alias != "" && g.chance(45) {
			outer := pick(g, g.outer...)
			where = " WHERE " +
				pick(g, g.column()+" = "+columnOf(g, outer), foreignKey(g.inView[0], outer)+" = "+outer.alias+".id") +
				g.sometimes(40, func() string { return " AND " + g.test(1) })
		}
		if g.chance(12) {
			g.inView = nil
			from = g.table()
			joins, filter := g.relatives(" JOIN ")
			return "SELECT " + item() + " FROM " + from + joins + filter
		}
		return "SELECT " + item() + " FROM " + from + where +
			g.sometimes(15, func() string { return either(where == "", "", " AND "+g.condition(0)) })
	})
}

func (g *generator) condition(depth int) string {
	n := g.rng.IntN(100)
	if depth > 2 || n < 45+20*depth {
		return g.test(depth)
	}
	conjunction := pick(g, " AND ", " AND ", " AND ", " OR ")
	if depth > 0 {
		conjunction = pick(g, " AND ", " OR ", " OR ")
	}
	if g.chance(7) { // one constraint on several columns
		constraint := pick(g, " = ", " > ", " < ", " >= ") + g.literal()
		return "(" + repeat(1+g.few(3), conjunction, func() string { return g.column() + constraint }) + ")"
	}
	return g.word(5, "NOT ") + "(" + repeat(1+g.few(max(2, 8-5*depth)), conjunction, func() string {
		if g.chance(40) {
			return g.condition(depth + 1)
		}
		return g.test(depth)
	}) + ")"
}

func (g *generator) test(depth int) string {
	subject := either(g.chance(93), g.column(), g.expression(depth+1))
	not := g.word(30, " NOT")
	ordering := pick(g, " > ", " < ", " >= ", " <= ")
	switch n := g.rng.IntN(100); {
	case n < 2:
		return subject + pick(g, " = NULL", " IS TRUE", " IS NOT TRUE", " IS FALSE", " <=> "+g.literal(), " IN (1, NULL)")
	case n < 33:
		return subject + " = " + g.operand(depth+1)
	case n < 37:
		return subject + pick(g, " = ", " = ", " <> ") + pick(g, "TRUE", "FALSE", g.column())
	case n < 43:
		return subject + " <> " + g.operand(depth+1)
	case n < 57:
		return subject + ordering + pick(g, g.number(), g.operand(depth+1))
	case n < 63:
		return subject + ordering + pick(g, g.date(), g.moment())
	case n < 71:
		return subject + " IS" + g.word(40, " NOT") + " NULL"
	case n < 79:
		return subject + not + " IN (" + repeat(1+g.few(24), ", ",
			pick(g, g.number, g.text, g.text, g.number, func() string { return g.operand(2) })) + ")"
	case n < 82:
		return subject + not + " BETWEEN " + g.operand(depth+1) + " AND " + g.operand(depth+1)
	case n < 89:
		return subject + not + pick(g, " LIKE 'a%'", " LIKE '%a'", " LIKE '%a%'", " LIKE '%a%'", " LIKE 'a_b'", " LIKE ?",
			" REGEXP '^a'")
	case n < 91:
		return not + " " + g.column()
	case n < 92 || g.depth > 1:
		return "(" + g.column() + ", " + g.column() + ")" + pick(g, " = (1, 2)", " > (1, 2)", " IN ((1, 2), (3, 4))")
	case n < 94:
		return subject + not + " IN " + g.subquery(g.column)
	case n < 96:
		return subject + pick(g, " = ", ordering) +
			either(g.chance(70), g.subquery(g.aggregate), pick(g, "ANY ", "ALL ")+g.subquery(g.column))
	}
	return g.word(50, " NOT") + " EXISTS " + g.subquery(func() string { return "1" })
}
