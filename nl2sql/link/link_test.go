package link_test

import (
	"slices"
	"strings"
	"testing"

	"sqlgloss/internal/shoptest"
	"sqlgloss/nl2sql/link"
	"sqlgloss/nl2sql/question"
	"sqlgloss/nl2sql/schema"
)

func find(db *schema.Database, name string) schema.Ref {
	table, column, _ := strings.Cut(name, ".")
	r, _ := db.Find(table, column)
	return r
}

func TestLinks(t *testing.T) {
	db := shoptest.Schema(t, "CREATE TABLE regions (id INT PRIMARY KEY, gdp INT, email TEXT, address TEXT, weight "+
		"INT, cargo_weight INT, steward_id INT, x7 INT,"+
		" pH INT, crft_no INT, tq_date DATE, rain_ml INT,"+
		" FOREIGN KEY (steward_id) REFERENCES employees (id));")
	db.Column(find(db, "regions.x7")).Comment = "Coast length, in miles"
	index := link.NewIndex(db)
	for _, c := range []struct {
		text, name string
		want       link.Strength
	}{
		{"order line", "order_lines", link.IsName},
		{"custmers", "customers", link.IsName},
		{"price of a unit", "order_lines.unit_price", link.IsName},
		{"active", "customers.is_active", link.IsName},
		{"weight", "products.weight_grams", link.IsName},
		{"weight", "regions.cargo_weight", link.InName},
		{"heaviest", "products.weight_grams", link.Similar},
		{"clients", "customers", link.Similar},
		{"irish", "customers.country", link.IsValue},
		{"jurgen", "customers.first_name", link.IsValue},
		{"vouchrs", "products.category", link.IsValue},
		{"wool", "products.name", link.InValue},
		{"last week", "orders.placed", link.Typed},
		{"inactive", "customers.is_active", link.IsName},
		{"product name", "products.name", link.IsName},
		{"product name", "cities.name", link.InName},
		{"name of each city", "products.name", link.InName},
		{"unit price", "products.price", link.InName},
		{"email address", "regions.address", link.Similar},
		{"heaviest", "regions.cargo_weight", link.Related},
		{"steward", "employees", link.InName},
		{"gross domestic product", "regions.gdp", link.IsName},
		{"coast length", "regions.x7", link.IsName},
		{"ph", "regions.pH", link.IsName},
		{"craft", "regions.crft_no", link.InName},
		{"mystic level", "regions.rain_ml", link.Unlinked},
		{"tariff quota", "regions.tq_date", link.InName},
		{"zebra", "orders.total", link.Unlinked},
	} {
		if got := index.Link(question.Parse(c.text)).Best(find(db, c.name)); got != c.want {
			t.Errorf("%q links to %s with strength %d, want %d", c.text, c.name, got, c.want)
		}
	}
}

func TestAViewIsReadOnlyForWhatNoTableHas(t *testing.T) {
	db := shoptest.Schema(t, "CREATE TABLE product_list (name TEXT, price INT, markup INT);")
	view := find(db, "product_list")
	db.Tables[view.Table].View = true
	index := link.NewIndex(db)
	for text, want := range map[string]bool{
		"price of each product": false, "markup of each product": true, "rows of the product list": true,
	} {
		links := index.Link(question.Parse(text))
		if got := slices.Contains(links.Choose(links.Relevance(), 80), view); got != want {
			t.Errorf("%q reads the view: %v", text, got)
		}
	}
}

func TestAValueIsNotTakenForItsNeighbour(t *testing.T) {
	db := shoptest.Schema(t)
	for _, text := range []string{"Spain", "spain", "'Austria'"} {
		links := link.NewIndex(db).Link(question.Parse(text))
		if value, match := links.Resolve(question.Span{}, find(db, "customers.country")); match != link.NoMatch {
			t.Errorf("%s is taken for %s", text, value)
		}
	}
}

func TestAWordNearSeveralValuesMeansNone(t *testing.T) {
	db := shoptest.Schema(t, `CREATE TABLE devices (platform TEXT, carrier TEXT);
		INSERT INTO devices VALUES ('ios', 'automobile'), ('android', 'ferry');`)
	for _, c := range []struct{ text, column, want string }{
		{"iphone", "devices.platform", "iphone"},
		{"car", "devices.carrier", "automobile"},
	} {
		links := link.NewIndex(db).Link(question.Parse(c.text))
		if value, _ := links.Resolve(question.Span{}, find(db, c.column)); value != c.want {
			t.Errorf("%s is taken for %s", c.text, value)
		}
	}
}

func TestAPrefaceOnlySaysWhyOneAsks(t *testing.T) {
	index := link.NewIndex(shoptest.Schema(t))
	for text, want := range map[string]bool{
		"I am writing the annual report. How many customers are there?":    true,
		"The customers seem restless. How many customers are there?":       true,
		"I only care about the big ones. How many customers are there?":    false,
		"We had a bad time in 2021. How many orders were placed then?":     false,
		"The auditor is looking at Germany. How many customers are there?": false,
		"Some products sell badly. Which of them were never ordered?":      false,
		"List the things we sell. Give the name and the price.":            false,
	} {
		if _, got := index.Link(question.Parse(text)).Preface(); got != want {
			t.Errorf("%q has a preface: %v", text, got)
		}
	}
}
