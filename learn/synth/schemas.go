package synth

import (
	"cmp"
	"embed"
	"io/fs"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"sqlgloss/nl2sql/schema"
)

var (
	//go:embed data/schemas data/written
	folders embed.FS
	//go:embed data/pools.txt
	poolText string
	//go:embed data/aliases.txt
	aliasText string
	//go:embed data/extras.txt
	extraText string
)

// Schemas returns the invented business schemas, with sample values. Each seed
// gives them other names, lookup tables, views and values under the same
// database names.
func Schemas(seed uint64) []*schema.Database { return newDesigner(seed, false).buildAll() }

// PlainSchemas returns them under the names of data/schemas, with nothing added.
func PlainSchemas() []*schema.Database { return newDesigner(0, true).buildAll() }

// outlines are the schemas as data/schemas gives them: a name, then a line for each table.
var outlines = sync.OnceValue(func() [][]string { return sections("data/schemas") })

func newDesigner(seed uint64, plain bool) *designer {
	return &designer{
		rng:   rand.New(rand.NewPCG(seed, 1)),
		pools: parseLists(poolText, "|"), aliases: parseLists(aliasText, ", "), extras: parseLists(extraText, ", "),
		plain: plain,
	}
}

func (d *designer) buildAll() (databases []*schema.Database) {
	for _, outline := range outlines() {
		databases = append(databases, d.build(outline))
	}
	return databases
}

// sections returns the parts of a folder's files that start with "= name". The name is each one's first line.
func sections(folder string) [][]string {
	var all [][]string
	paths, _ := fs.Glob(folders, folder+"/*.txt")
	for _, path := range paths {
		text, _ := fs.ReadFile(folders, path) // it is embedded
		for _, source := range strings.Split(string(text), "\n= ")[1:] {
			all = append(all, dataLines(source))
		}
	}
	return all
}

func parseLists(text, separator string) map[string][]string {
	lists := map[string][]string{}
	for _, line := range dataLines(text) {
		name, values, _ := strings.Cut(line, ": ")
		lists[name] = strings.Split(values, separator)
	}
	return lists
}

// A designer builds one schema at a time, in one style.
type designer struct {
	rng                    *rand.Rand
	pools, aliases, extras map[string][]string
	plain                  bool // it leaves nothing to chance but the values

	style
	db    *schema.Database
	plans []plan // one for each table, in order; lookup tables join the end
}

// A plan is a table yet to be built.
type plan struct {
	id, name string // in data/schemas, and as this schema has it
	columns  []string
}

func (d *designer) chance(p float64) bool { return !d.plain && d.rng.Float64() < p }

func (d *designer) build(outline []string) *schema.Database {
	tables := outline[1:]
	d.db = &schema.Database{Name: outline[0]}
	if !d.plain {
		d.style = newStyle(d.rng)
	}
	d.plans = nil
	for _, line := range tables {
		id, columns, _ := strings.Cut(line, ": ")
		d.plans = append(d.plans, plan{id, id, strings.Split(columns, ", ")})
	}
	for i, p := range d.plans {
		d.plans[i].columns = d.enrich(p)
		d.plans[i].name = d.alias(titleCase(p.id[:1])+p.id[1:], p.id, func(name string) bool { return d.planned(name) >= 0 })
	}
	for i := 0; i < len(d.plans); i++ {
		d.table(d.plans[i], i < len(tables))
	}
	if d.chance(.3) {
		d.addViews()
	}
	return d.db
}

func senseOf(p plan) sense { return tableLexicon().find(singular(schema.Natural(p.id))) }

// enrich returns p's columns with some of those that its sort of table often has.
func (d *designer) enrich(p plan) []string {
	isLine := func(other plan) bool {
		return senseOf(other).is("line") && strings.TrimLeft(other.columns[0], ">") == p.id
	}
	var extras []string
	switch s := senseOf(p); {
	case slices.ContainsFunc(d.plans, isLine):
		extras = d.extras["header"]
	case !s.is("line") && slices.ContainsFunc(p.columns,
		func(spec string) bool { return meaning(spec) == meaning("price") }) && strings.Contains(p.columns[0], "~"):
		extras = d.extras["goods"]
	case s.is("staff") && !strings.HasPrefix(p.columns[0], ">>"): // a manager needs an id to point at
		extras = d.extras["staff"]
	case s.is("payer") && slices.Contains(p.columns, "@person"):
		extras = d.extras["payer"]
		if staff := slices.IndexFunc(d.plans, func(other plan) bool { return senseOf(other).is("staff") }); staff >= 0 {
			extras = append(slices.Clone(extras), "account_manager>"+d.plans[staff].id+"?")
		}
	}
	if flags := d.extras["any"]; len(p.columns) > 2 && d.chance(.3) {
		extras = append(slices.Clone(extras), flags[d.rng.IntN(len(flags))])
	}
	columns := p.columns
	for _, extra := range extras {
		extra = strings.Replace(extra, ">self", ">"+p.id, 1)
		isAlike := func(spec string) bool { return meaning(spec) == meaning(extra) || spec == "is_"+extra }
		if d.chance(.3) && !slices.ContainsFunc(columns, isAlike) {
			columns = append(columns, extra)
		}
	}
	return columns
}

// meaning is the same for two columns of which a table would have only one.
func meaning(spec string) string {
	spec = strings.TrimSuffix(spec, "?")
	if _, target, ok := strings.Cut(spec, ">"); ok {
		return target
	}
	name := schema.Natural(spec[:strings.IndexAny(spec+"=", "=~:!@+")])
	s := columnLexicon().find(strings.TrimPrefix(name, "is "))
	switch {
	case !s.is("birth") && datePattern.MatchString(spec):
		return "a date"
	case s.words == nil:
		return name
	}
	return strconv.Itoa(s.rank)
}

var datePattern = regexp.MustCompile(`(_at|_on|_date|@)$`)

// planned returns the index of the table with that name, or -1.
func (d *designer) planned(name string) int {
	return slices.IndexFunc(d.plans, func(p plan) bool { return p.id == name || p.name == name })
}

func (d *designer) alias(entry, name string, taken func(string) bool) string {
	if aliases := d.aliases[entry]; aliases != nil && d.chance(d.renamed) {
		if alias := aliases[d.rng.IntN(len(aliases))]; !taken(alias) {
			return alias
		}
	}
	return name
}

func (d *designer) last() *schema.Table { return &d.db.Tables[len(d.db.Tables)-1] }

func (d *designer) addTable(name string) {
	table := schema.Table{Natural: schema.Natural(name), Rows: 1000}
	if d.singular {
		table.Natural = singular(table.Natural)
	}
	table.Name, table.Comment = d.spell(d.prefix + " " + table.Natural)
	d.db.Tables = append(d.db.Tables, table)
}

func (d *designer) add(name, declared string, values []string) *schema.Column {
	c := schema.Column{Natural: schema.Natural(name), Type: declared, Class: schema.ClassOf(declared), Values: values}
	c.Name, c.Comment = d.spell(name)
	t := d.last()
	t.Columns = append(t.Columns, c)
	return &t.Columns[len(t.Columns)-1]
}

// table builds p; a main table is one of data/schemas, not a lookup table.
func (d *designer) table(p plan, main bool) {
	d.addTable(p.name)
	one := singular(schema.Natural(p.name))
	columns := p.columns
	if !strings.HasPrefix(columns[0], ">>") {
		key := d.add(either(d.namedIDs, one+" id", "id"), "int", d.numbers("1-300"))
		key.Primary = true
		key.Unique = true
		key.Indexed = true
		if main && d.chance(.1) {
			columns = append(slices.Clone(columns), []string{"uuid~code", "external_ref~code?", "remarks?"}[d.rng.IntN(3)])
		}
	}
	if d.chance(.3) { // vary which of two columns comes first
		rest := columns[min(2, len(columns)):]
		d.rng.Shuffle(len(rest), func(i, j int) { rest[i], rest[j] = rest[j], rest[i] })
	}
	if main {
		columns = d.normalise(one, columns)
	}
	taken := func(name string) bool {
		return slices.ContainsFunc(columns, func(spec string) bool { return strings.HasPrefix(spec, name) }) ||
			slices.ContainsFunc(d.last().Columns, func(c schema.Column) bool { return c.Natural == schema.Natural(name) })
	}
	for _, spec := range columns {
		spec, optional := strings.CutSuffix(spec, "?")
		c := d.column(one, spec, taken)
		// Many schemas declare nearly everything nullable.
		c.Nullable = optional || !c.Primary && d.chance(.2)
	}
	if main && d.deletion != "" && !taken("deleted") && !taken("is_deleted") && d.chance(.5) {
		d.addDeletion()
	}
	if d.audit != "" && !taken(d.audit) {
		d.add(d.audit, "timestamp", d.dates(time.DateTime))
	}
}

func (d *designer) addDeletion() {
	if d.deletion != "deleted_at" {
		d.flag(d.deletion).Deletion = true
		return
	}
	c := d.add(d.deletion, "datetime", d.dates(time.DateTime))
	c.Nullable = true
	c.Deletion = true
}

var lookedUp = regexp.MustCompile(`^(status|type|category|priority|stage|channel|method|segment|tier|level|reason|` +
	`role|language|color)(=.*|~.*|)$`)

// normalise moves some categories and places into tables of their own.
func (d *designer) normalise(table string, columns []string) []string {
	lookup := func(name string, columns ...string) string {
		name = strings.ReplaceAll(plural(name), " ", "_")
		if d.planned(name) < 0 {
			d.plans = append(d.plans, plan{name, name, columns})
		}
		return ">" + name
	}
	columns = slices.Clone(columns)
	city := slices.Index(columns, "city")
	country := slices.Index(columns, "country")
	if city >= 0 && country >= 0 && table != "city" && d.planned("cities") < 0 && d.chance(d.normalised) {
		columns[city] = lookup("city", "name~city", lookup("country", "name~country"))
		if d.chance(.5) {
			columns[city] = lookup("address", "street~address", "postcode?", columns[city])
		}
		columns = slices.Delete(columns, country, country+1)
	}
	for i, spec := range columns {
		if m := lookedUp.FindStringSubmatch(strings.TrimSuffix(spec, "?")); m != nil && d.chance(d.normalised) {
			columns[i] = lookup(either(m[2] == "", m[1], table+" "+m[1]), "name"+cmp.Or(m[2], "~"+m[1]))
		}
	}
	return columns
}

// addViews adds reports over the tables: they share the tables' words, and questions seldom mean them.
func (d *designer) addViews() {
	for _, t := range d.rng.Perm(len(d.db.Tables))[:min(len(d.db.Tables), 1+d.rng.IntN(3))] {
		base := d.db.Tables[t]
		one := singular(base.Natural)
		totals := d.chance(.4)
		d.addTable(either(totals, "revenue by "+one,
			one+" "+[]string{"overview", "summary", "report", "listing view"}[d.rng.IntN(4)]))
		d.last().View = true
		for _, c := range base.Columns {
			if c.Class == schema.Text && d.chance(.7) || c.Class == schema.Number && !totals && !c.Indexed {
				c.Nullable = true
				d.last().Columns = append(d.last().Columns, c)
			}
		}
		if totals || d.last().Columns == nil {
			d.add("total_revenue", "decimal(12,2)", d.numbers(".90-90000"))
		}
	}
}

func (d *designer) column(table, spec string, taken func(string) bool) *schema.Column {
	if role, target, ok := strings.Cut(spec, ">"); ok {
		return d.foreignKey(d.alias(role, role, taken), target)
	}
	if spec == "@person" {
		if d.chance(.2) {
			return d.add([]string{"name", "full_name", table + " name"}[d.rng.IntN(3)], "varchar(80)", d.texts("fullname"))
		}
		names := [2]string{"first_name", "last_name"}
		if d.chance(.17) {
			names = [][2]string{{"given_name", "family_name"}, {"forename", "surname"}}[d.rng.IntN(2)]
		}
		d.add(names[0], "varchar(40)", d.texts("first_name"))
		return d.add(names[1], "varchar(40)", d.texts("last_name"))
	}
	planned := spec
	kind := byte(0)
	detail := ""
	if i := strings.IndexAny(spec, "=~:!@+"); i >= 0 {
		planned = spec[:i]
		kind = spec[i]
		detail = spec[i+1:]
	}
	name := d.alias(planned, planned, taken)
	if d.namedNames && (name == "name" || name == "status" || name == "type") {
		name = table + " " + name
	} else if name == "name" && d.bareNames &&
		(table == "city" || table == "country" || tableLexicon().find(table).is("kind")) {
		name = table
	}
	switch {
	case kind == '=':
		if d.constants && planned != "name" {
			detail = strings.ToUpper(strings.ReplaceAll(detail, " ", "_"))
		}
		c := d.add(name, "varchar(30)", strings.Split(detail, "|"))
		c.Complete = true
		return c
	case kind == '+':
		return d.set(name, strings.Split(detail, "|"))
	case kind == '~' && strings.Contains(detail, "|"):
		return d.add(name, "varchar(100)", strings.Split(detail, "|"))
	case kind == '~':
		return d.add(name, "varchar(100)", d.texts(detail))
	case kind == ':' && detail[0] == '.':
		return d.add(name, "decimal(10,2)", d.numbers(detail))
	case kind == ':':
		return d.add(name, "int", d.numbers(detail))
	case kind == '!':
		return d.flag(name)
	case strings.HasSuffix(planned, "_at"), strings.HasSuffix(planned, "_date") && d.chance(.4):
		return d.add(name, "datetime", d.dates(time.DateTime))
	case kind == '@', strings.HasSuffix(planned, "_date"), strings.HasSuffix(planned, "_on"):
		return d.add(name, "date", d.dates(time.DateOnly))
	case d.pools[planned] != nil:
		return d.add(name, "varchar(100)", d.texts(planned))
	}
	return d.add(name, "text", d.texts("text"))
}

func (d *designer) set(name string, members []string) *schema.Column {
	return d.add(name, "set('"+strings.Join(members, "','")+"')", sample(func() string {
		first := d.rng.IntN(len(members))
		return strings.Join(members[first:min(len(members), first+1+d.rng.IntN(3))], ",")
	}))
}

func (d *designer) flag(name string) *schema.Column {
	if !strings.HasPrefix(name, "is_") && !strings.HasPrefix(name, "has_") && d.chance(.4) {
		name = either(d.chance(.85), "is_"+name, name+"_flag")
	}
	c := d.add(name, "tinyint(1)", []string{"1", "0"})
	if d.yesNo {
		c.Type = "char(1)"
		c.Values = []string{"Y", "N"}
	}
	c.True = c.Values[0]
	c.False = c.Values[1]
	c.Complete = true
	return c
}

func (d *designer) foreignKey(role, target string) *schema.Column {
	target, primary := strings.CutPrefix(target, ">")
	to := d.planned(target)
	name := role + " id"
	switch {
	case role == "":
		name = singular(schema.Natural(d.plans[to].name)) + " id"
	case strings.HasSuffix(role, "_to"), strings.HasSuffix(role, "_by"):
		name = role
	}
	c := d.add(name, "int", d.numbers("1-300"))
	c.Primary, c.Indexed = primary, true
	d.db.Keys = append(d.db.Keys, schema.ForeignKey{
		From:     schema.Ref{Table: len(d.db.Tables) - 1, Column: len(d.last().Columns) - 1},
		To:       schema.Ref{Table: to},
		Inferred: d.undeclared,
	})
	return c
}
