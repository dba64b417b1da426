package render

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"sqlgloss/internal/spelling"
	"sqlgloss/nl2sql/grammar"
	"sqlgloss/nl2sql/schema"
	"sqlgloss/sqlgraph"
	"sqlgloss/sqlgraph/sqltext"
)

var plainName = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9_]*$`)

// reserved holds the words that MySQL, MariaDB or the guard's parser does not take as a name.
var reserved = func() map[string]bool {
	words := map[string]bool{}
	for _, word := range sqlgraph.ReservedWords() {
		words[strings.ToLower(word)] = true
	}
	for _, word := range strings.Fields(`accessible asensitive before condition connection cube current_role dec declare
		delete_domain_id deterministic do_domain_ids each empty external function general get grouping ignore_domain_ids
		ignore_server_ids insensitive io_after_gtids io_before_gtids json_table lateral library loop manual master_bind
		master_demote_to_replica master_demote_to_slave master_heartbeat_period master_ssl_verify_server_cert modifies offset
		optimizer_costs page_checksum parallel parse_vcol_expr portion purge qualify read_write reads ref_system_id resignal
		return returning schema schemas sensitive separator sets signal slow specific sql_buffer_result sql_cache sql_no_cache
		stats_auto_recalc stats_persistent stats_sample_pages system tablesample undo vector`) {
		words[word] = true
	}
	return words
}()

// Name writes an identifier, in backticks only where it needs them.
func Name(name string) string {
	if plainName.MatchString(name) && !reserved[strings.ToLower(name)] {
		return name
	}
	return sqltext.QuoteName(name)
}

// outputs gives each shown expression a heading of its own, unless a column's name will do.
func (b *block) outputs(shown []*grammar.Expr, p purpose) []output {
	var list, taken []output
	for _, s := range b.sources { // a heading would hide a column of the same name from GROUP BY and ORDER BY
		for _, column := range b.Tables[s.table].Columns {
			if column.Formula == "" {
				taken = append(taken, output{heading: column.Name})
			}
		}
	}
	for i, e := range shown {
		o := output{sql: b.expr(e)}
		change, isConverted := b.conversionOf(e)
		isAsked := change.token >= 0 || e.Op != grammar.Column || slices.Contains(b.q.Select, e) // not one of a whole row
		isConverted = isConverted && p == forReading && isAsked
		if isConverted {
			o.sql = b.convert(change)
		}
		switch {
		case p == forReading && slices.ContainsFunc(list, func(other output) bool { return other.sql == o.sql }):
			continue // a measure and its total are the same
		case p == forDeriving:
			o.heading = "value"
		case p.isOneColumn():
		case isConverted:
			o.heading = unusedHeading(b.convertedHeading(change), taken)
		case e.Op != grammar.Column || b.Column(e.Ref).Formula != "" || b.Column(e.Ref).UnixTicks != 0:
			o.heading = unusedHeading(b.heading(e), taken)
		case b.sourceOf(e).via != nil || b.sharesName(shown, i):
			o.heading = unusedHeading(snake(schema.Singular(schema.Natural(b.sourceOf(e).name)))+"_"+b.heading(e), taken)
		}
		list, taken = append(list, o), append(taken, o)
		if label := b.labelOf(e); label != "" && p == forReading {
			o = output{label, unusedHeading(b.heading(e)+"_label", taken)}
			list, taken = append(list, o), append(taken, o)
		}
	}
	return list
}

func (b *block) sharesName(shown []*grammar.Expr, i int) bool {
	for j, other := range shown {
		if j != i && other.Op == grammar.Column && strings.EqualFold(b.Column(other.Ref).Name, b.Column(shown[i].Ref).Name) {
			return b.sourceOf(other).via == nil
		}
	}
	return false
}

func unusedHeading(heading string, taken []output) string {
	const limit = 56 // of the 64 characters that a derived table's column may have
	if runes := []rune(heading); len(runes) > limit {
		heading = string(runes[:limit])
	}
	candidate := heading
	for n := 2; slices.ContainsFunc(taken, func(o output) bool { return strings.EqualFold(o.heading, candidate) }); n++ {
		candidate = heading + "_" + strconv.Itoa(n)
	}
	return candidate
}

func snake(name string) string {
	if words := spelling.Words(name); words != nil {
		return strings.Join(words, "_")
	}
	return "value"
}

func (r *renderer) heading(e *grammar.Expr) string {
	if change, ok := r.conversionOf(e); ok && change.quantity != e {
		return r.convertedHeading(change)
	}
	switch {
	case e.Op == grammar.Column:
		return snake(r.Column(e.Ref).Name)
	case e.Op == grammar.Table:
		return snake(schema.Plural(r.links.InAskersWords(r.Tables[e.Ref.Table].Called())))
	case e.Op == grammar.Subquery:
		return r.heading(e.Query.Select[0])
	case e.Op == grammar.Value:
		return snake(r.number(e.Span))
	case e.Op.IsConstant():
		return e.Op.String()
	case e.Op == grammar.Count && e.Args[0].Op == grammar.When:
		return "matching"
	}
	words := strings.Split(e.Op.Operator().Heading, "_")
	if (e.Op == grammar.Min || e.Op == grammar.Max) && r.classOf(e).IsDate() {
		words[0] = map[grammar.Symbol]string{grammar.Min: "earliest", grammar.Max: "latest"}[e.Op]
	}
	for i, word := range words {
		if n, err := strconv.Atoi(word); err == nil {
			words[i] = r.heading(e.Args[n-1])
		}
	}
	heading := strings.Join(words, "_")
	switch {
	case heading == "total_total":
		return "sum_of_total"
	case strings.HasPrefix(heading, "total_total_"):
		return "sum_of_" + words[1]
	}
	return heading
}

// Qualified writes a column with its table.
func Qualified(db *schema.Database, r schema.Ref) string {
	return Name(db.Tables[r.Table].Name) + "." + Name(db.Column(r).Name)
}
