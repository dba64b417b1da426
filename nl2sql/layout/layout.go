// Package layout infers what a schema does not declare: which columns name a
// row to a person, and by which keys a set of tables is best joined.
package layout

import (
	"slices"
	"strings"

	"sqlgloss/internal/spelling"
	"sqlgloss/nl2sql/schema"
)

// Layout is a database with what was inferred about it. It is immutable.
type Layout struct {
	*schema.Database
	Edges []Edge

	touching [][]int // by table: indexes of Edges
	byKey    map[schema.Ref]int
	labels   [][]int
	identity [][]int
}

// Edge is one foreign key, of one column or several.
type Edge struct {
	Child, Parent int
	Pairs         []schema.ForeignKey
	OneToOne      bool // a parent row has at most one child
	ManyToMany    bool // the key points at columns that may repeat
}

// Key returns the column by which the grammar names the edge.
func (e Edge) Key() schema.Ref { return e.Pairs[0].From }

// Other returns the table at the far end from t.
func (e Edge) Other(t int) int { return e.Child + e.Parent - t }

// New studies db.
func New(db *schema.Database) *Layout {
	n := len(db.Tables)
	l := &Layout{
		Database: db, touching: make([][]int, n), byKey: map[schema.Ref]int{}, labels: make([][]int, n),
		identity: make([][]int, n),
	}
	groups := map[[3]int]int{}
	for _, key := range slices.Concat(db.Keys, guessKeys(db)) {
		group := [3]int{key.From.Table, key.To.Table, key.Group}
		i, ok := groups[group]
		if !ok || key.Group == 0 {
			i = len(l.Edges)
			groups[group] = i
			l.Edges = append(l.Edges, Edge{Child: key.From.Table, Parent: key.To.Table})
			l.touching[key.From.Table] = append(l.touching[key.From.Table], i)
			if key.To.Table != key.From.Table {
				l.touching[key.To.Table] = append(l.touching[key.To.Table], i)
			}
		}
		l.Edges[i].Pairs = append(l.Edges[i].Pairs, key)
		if _, taken := l.byKey[key.From]; !taken {
			l.byKey[key.From] = i
		}
	}
	for i := range l.Edges {
		e := &l.Edges[i]
		e.OneToOne = len(e.Pairs) == 1 && l.IsUnique(e.Key())
		to := e.Pairs[0].To
		target := db.Column(to)
		mayRepeat := target.Primary || target.Whole && !target.Distinct && len(target.Values) > 1 ||
			!target.Whole && target.Indexed
		e.ManyToMany = len(e.Pairs) == 1 && mayRepeat && !l.IsUnique(to)
	}
	for t := range db.Tables {
		l.identity[t] = l.findIdentity(t)
		l.labels[t] = l.findLabels(t)
	}
	return l
}

// IsUnique reports whether no two rows share a value of the column.
func (l *Layout) IsUnique(r schema.Ref) bool {
	c := l.Column(r)
	return c.Unique || c.Primary && len(l.Tables[r.Table].PrimaryKey()) == 1
}

// EdgeOf returns the index of the edge that the column is a foreign key of.
func (l *Layout) EdgeOf(r schema.Ref) (int, bool) {
	i, ok := l.byKey[r]
	return i, ok
}

// IsLooseKey reports whether a column is named like a foreign key, and leads nowhere.
func (l *Layout) IsLooseKey(r schema.Ref) bool {
	if r.Column < 0 {
		return false
	}
	_, isKey := l.byKey[r]
	return !isKey && !l.IsUnique(r) && strings.HasSuffix(l.Column(r).Called(), " id")
}

// IsQuantity reports whether a column holds numbers that identify nothing.
func (l *Layout) IsQuantity(r schema.Ref) bool {
	_, isKey := l.EdgeOf(r)
	return l.Column(r).Class == schema.Number && !isKey && !l.Column(r).Primary && !l.IsLooseKey(r) &&
		!l.IsSerial(r)
}

// IsSerial reports a column such as "Sample No" or "Notice #", which numbers the rows of a table without a key.
func (l *Layout) IsSerial(r schema.Ref) bool {
	c := l.Column(r)
	return c.Distinct && (strings.HasSuffix(c.Name, "#") || hasSuffix(" "+c.Called(), " no", " number", " id"))
}

// IsPersonal reports whether a column says something of its own row alone, as an email does and a country does not.
func (l *Layout) IsPersonal(r schema.Ref) bool { return l.Column(r).Distinct && !l.IsLabel(r) }

// IsPairing reports whether a table does little but link two others, whose names it often joins.
func (l *Layout) IsPairing(t int) bool {
	parents := 0
	for _, edge := range l.touching[t] {
		if l.Edges[edge].Child == t {
			parents++
		}
	}
	return parents >= 2 && len(l.Tables[t].Columns) <= parents+2
}

// ArePaired reports whether a table exists to link two others.
func (l *Layout) ArePaired(a, b int) bool {
	return a != b && slices.ContainsFunc(l.touching[a], func(i int) bool {
		pairs := l.Edges[i].Child
		return pairs != a && pairs != b && l.IsPairing(pairs) &&
			slices.ContainsFunc(l.touching[pairs], func(j int) bool { return l.Edges[j].Parent == b })
	})
}

// Touching returns the indexes of the edges from and to a table.
func (l *Layout) Touching(t int) []int { return l.touching[t] }

// IsReferenced reports whether a foreign key points at the column.
func (l *Layout) IsReferenced(r schema.Ref) bool {
	return slices.ContainsFunc(l.touching[r.Table], func(i int) bool { return l.Edges[i].Pairs[0].To == r })
}

// IsAmbiguous reports whether naming an edge's two tables does not name the
// edge. Of two keys in opposite directions, such as a person's department and a
// department's manager, the one without a role goes without saying.
// So does a table of pairs beside a key with a role: a club's members, and its founder.
func (l *Layout) IsAmbiguous(edge int) bool {
	e := l.Edges[edge]
	if e.Child == e.Parent || l.ArePaired(e.Child, e.Parent) && len(l.Role(e)) > 0 {
		return true
	}
	return slices.ContainsFunc(l.touching[e.Child], func(i int) bool {
		other := l.Edges[i]
		return other.Parent == e.Parent && other.Child == e.Child && other.Key() != e.Key() ||
			other.Child == e.Parent && other.Parent == e.Child && len(l.Role(e)) > 0
	})
}

// Role returns the words by which a key's name says more than what it points at: "manager" in manager_staff_id.
func (l *Layout) Role(e Edge) []string {
	plain := squash(l.Tables[e.Parent].Name) + " " + squash(l.Column(e.Pairs[0].To).Name) + " id"
	return slices.DeleteFunc(spelling.Words(l.Column(e.Key()).Name), func(word string) bool {
		return strings.Contains(plain, schema.Singular(strings.TrimSuffix(word, "id")))
	})
}

// Identity returns the columns that tell a table's rows apart, if any do.
func (l *Layout) Identity(t int) []int { return l.identity[t] }

func (l *Layout) findIdentity(t int) []int {
	if key := l.Tables[t].PrimaryKey(); len(key) > 0 {
		return key
	}
	for c, column := range l.Tables[t].Columns {
		if column.Unique && !column.Nullable || l.IsReferenced(schema.Ref{Table: t, Column: c}) ||
			strings.EqualFold(column.Name, "id") {
			return []int{c}
		}
	}
	return nil
}

// Labels returns the columns that people know a row by: a name, a title, or a
// first and a last name, in that order.
func (l *Layout) Labels(t int) []int { return l.labels[t] }

// IsLabel reports whether the column is among its table's Labels.
func (l *Layout) IsLabel(r schema.Ref) bool { return slices.Contains(l.labels[r.Table], r.Column) }

func (l *Layout) findLabels(t int) []int {
	table := &l.Tables[t]
	entity := squash(table.Called())
	first, last, best, bestScore := -1, -1, -1, 0
	for c, column := range table.Columns {
		_, foreign := l.byKey[schema.Ref{Table: t, Column: c}]
		if column.Class != schema.Text || foreign || column.Formula != "" || column.Codes != nil {
			continue
		}
		name := strings.ReplaceAll(column.Called(), " ", "")
		score := labelScore(name, entity)
		if table.Lookup && hasSuffix(name, "description") {
			score = 1
		}
		switch {
		case first < 0 && hasSuffix(name, "firstname", "fname", "givenname", "forename", "namefirst"):
			first = c
		case last < 0 && hasSuffix(name, "lastname", "lname", "familyname", "surname", "namelast") &&
			!hasSuffix(name, "fullname"):
			last = c
		case score > bestScore:
			best, bestScore = c, score
		}
	}
	switch {
	case first >= 0 && last >= 0:
		return []int{first, last}
	case best >= 0:
		return []int{best}
	case max(first, last) >= 0:
		return []int{max(first, last)}
	}
	return nil
}

func labelScore(name, entity string) int {
	owner, named := strings.CutSuffix(name, "name")
	if !named {
		owner, named = strings.CutSuffix(name, "title")
	}
	switch {
	case name == "name" || name == "fullname":
		return 6
	case named && owner != "" && strings.Contains(entity, owner):
		return 5
	case name == "title" || name == entity:
		return 4
	case name == "username" || name == "displayname" || name == "companyname":
		return 3
	case name == "label" || name == "subject" || name == "headline":
		return 2
	case named, name == "reference" || name == entity+"number":
		return 1
	}
	return 0
}

func hasSuffix(s string, suffixes ...string) bool {
	return slices.ContainsFunc(suffixes, func(suffix string) bool { return strings.HasSuffix(s, suffix) })
}
