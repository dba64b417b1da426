package sqlgraph

import (
	"slices"
	"strings"

	"sqlgloss/sqlgraph/sqlkind"
	"sqlgloss/sqlgraph/sqltext"
)

// readView reads what follows the name in a CREATE VIEW.
func (d *Definition) readView(s *sqltext.Statement, db string) {
	listed, next := namesInside(s, 0)
	query := s.Slice(next+1, len(s.Tokens))
	for query.Is(0, "(") && query.Close(0) == len(query.Tokens)-1 && next < maxDepth {
		query = query.Slice(1, len(query.Tokens)-1)
		next++
	}
	r := &useReader{db: db}
	r.add(query, TablesOf(query, db), sqlkind.Select)
	d.Body = new(r.Use)
	d.Updatable = TablesOf(query.Slice(0, query.Find(0, "WHERE")), db).Reads
	if len(d.Body.Steps) == 0 {
		return
	}
	step := &d.Body.Steps[0]
	if query.Is(0, "SELECT") {
		from := query.Find(0, "FROM")
		for _, item := range query.Slice(1, from).List(",") {
			d.Columns = append(d.Columns, viewColumn(item))
		}
		step.Columns = columnsIn(query.Slice(from, len(query.Tokens)), sqlkind.Select)
	}
	hasStar := slices.ContainsFunc(d.Columns, func(c Column) bool { return c.Name == AllColumns })
	if len(listed) == len(d.Columns) && !hasStar {
		for i, name := range listed {
			d.Columns[i].Name = name
		}
	} else if len(listed) > 0 { // which column is which is not known, so each may be any
		step.Columns = columnsIn(query, sqlkind.Select)
		d.Columns = nil
	}
}

// viewColumn reads an item of a select list. Its name is its last word: the alias, or the column itself.
func viewColumn(item *sqltext.Statement) Column {
	last := len(item.Tokens) - 1
	if item.Is(last, "*") {
		return Column{Name: AllColumns}
	}
	column := Column{From: columnsIn(item, sqlkind.Select)}
	if item.IsName(last) || item.Kind(last) == sqltext.String && item.Is(last-1, "AS") {
		column.Name = cloneName(nameAt(item, last))
	}
	return column
}

// readRoutine reads a CREATE PROCEDURE or CREATE FUNCTION, in which rest follows the name.
func (d *Definition) readRoutine(whole, rest *sqltext.Statement) {
	d.Body = bodyOf(whole, d.Name.Database)
	d.Body.Risks = risksOfBody(whole, d.Name.Database, d.Body.Temporary, 0).Names()
	items, next := inside(rest, 0)
	// A loadable function, or one in another language, may do anything.
	isOpaque := rest.Find(next, "SONAME") < len(rest.Tokens) || has(rest, "LANGUAGE", "JAVASCRIPT")
	d.Body.Partial = d.Body.Partial || isOpaque
	parameters := map[string]bool{}
	for _, item := range items {
		name := 0
		for item.IsAny(name, "IN", "OUT", "INOUT") {
			name++
		}
		column := columnAt(item, name)
		d.Columns = append(d.Columns, column)
		parameters[strings.ToLower(column.Name)] = true
	}
	d.Ordered = !d.Body.Partial
	unclear := followValues(whole, true, func(s *sqltext.Statement, i int) int {
		if s.IsName(i) && !s.Is(i-1, ".") && !s.IsAny(i+1, ".", "(") && parameters[strings.ToLower(s.Name(i))] {
			return 1
		}
		return 0
	})
	for i := range d.Columns {
		d.Columns[i].Unclear = unclear.seen[strings.ToLower(d.Columns[i].Name)] || unclear.seen[AllColumns]
	}
}

var triggerEvents = map[string]Action{"INSERT": Inserts, "UPDATE": Updates, "DELETE": Deletes}

// readTrigger reads a CREATE TRIGGER, in which rest follows the name.
func (d *Definition) readTrigger(whole, rest *sqltext.Statement, db string) {
	on := rest.Find(0, "ON")
	table, _ := nameIfAny(rest, on+1, d.Name.Database)
	if d.Name.Database == db {
		d.Name.Database = table.Database // a trigger is always in its table's
	}
	for i := range on {
		if action := triggerEvents[rest.Keyword(i)]; action != "" {
			d.Fires = append(d.Fires, Access{table, action})
		}
	}
	d.Body = bodyOf(whole, d.Name.Database)
	const rowDotColumn = 3
	secret := followValues(whole, false, func(s *sqltext.Statement, i int) int {
		if isNewRow(s, i) {
			return rowDotColumn
		}
		return 0
	})
	for _, name := range secret.list {
		d.Columns = append(d.Columns, Column{Name: name, Unclear: true})
	}
}

// probe is a text that a secret name of any grade masks, and nothing else does.
const probe = "q7Zt3Xv9Lk2Wm8Rb5Nc4Hd6J"

// defaultMasker masks what is always masked, and if strict what goes to an unknown destination.
func defaultMasker(strict bool) *sqltext.Masker {
	masker, _ := sqltext.NewMasker(sqltext.Masking{UnknownDestinations: strict}) // only columns can be wrong
	return masker
}

// followValues tells which of a program's inputs would be masked if they stood in its body as bound
// values. If strict, so is one that is copied to where it cannot be followed. inputAt counts the
// tokens of the input that starts at token i, of which the last is its name.
func followValues(program *sqltext.Statement, strict bool, inputAt func(s *sqltext.Statement, i int) int) nameSet {
	var masked nameSet
	masker := defaultMasker(strict)
	for step := range program.Steps() {
		var text strings.Builder
		var inputs []string
		var values []sqltext.Value
		listEnd := step.ColumnListEnd()
		copiesUpTo := copiesBefore(step)
		for i := 0; i < len(step.Tokens); i++ {
			length := inputAt(step, i)
			if length == 0 || i < listEnd {
				text.WriteString(step.Raw(i))
				if i+1 == len(step.Tokens) || !step.Touches(i+1) {
					text.WriteByte(' ')
				}
				continue
			}
			i += length - 1
			if strict && i < copiesUpTo {
				masked.add(step.Name(i))
			}
			if length == 1 { // it may as well be a column of the parameter's name
				text.WriteString(step.Raw(i) + " + ")
			}
			text.WriteString("? ")
			inputs = append(inputs, step.Name(i))
			values = append(values, sqltext.Value{Kind: sqltext.String, Text: probe})
		}
		if len(inputs) == 0 {
			continue
		}
		bound := sqltext.Scan(text.String(), step.Dialect)
		bound.Bind(values)
		masker.Mask(bound)
		for n, value := range bound.Bound(len(values)) {
			if value.Masked {
				masked.add(inputs[n])
			}
		}
	}
	return masked
}

// copiesBefore gives the token up to which a step of a program may put a value into a variable.
func copiesBefore(step *sqltext.Statement) int {
	switch kind := KindOf(step); {
	case kind == sqlkind.Select && step.Find(0, "INTO") < len(step.Tokens) && !isNested(step):
		return step.Find(0, "FROM")
	case kind == sqlkind.Select && has(step, "INTO"), has(step, ":="):
	case kind.Has(sqlkind.Data):
		return 0
	case kind == sqlkind.Unknown && !step.IsAny(0, "DECLARE", "OPEN", "CURSOR") && !has(step, "SELECT"):
		return 0 // a condition, or RETURN
	}
	return len(step.Tokens)
}
