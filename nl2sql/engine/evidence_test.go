package engine

import (
	"slices"
	"strings"
	"testing"

	"sqlgloss/internal/shoptest"
	"sqlgloss/learn/gold"
	"sqlgloss/nl2sql/question"
)

// beamOf makes a study in which the model has written the SQL.
func beamOf(t *testing.T, shop *Schema, text, sql string) *beam {
	t.Helper()
	b := &beam{links: shop.Link(question.Parse(text))}
	b.refs = b.links.Choose(b.links.Relevance(), wideItems)
	b.matters = slices.Repeat([]float32{1}, len(b.links.Tokens))
	query, err := gold.Convert(b.links, sql, nil)
	if err != nil {
		t.Fatalf("%s: %v", sql, err)
	}
	if b.add(query, 1); b.readings == nil {
		t.Fatalf("%s does not render", sql)
	}
	return b
}

func TestAWrongReadingShowsItsFault(t *testing.T) {
	const lines = "FROM orders JOIN order_lines ON order_lines.order_id = orders.id JOIN products ON products.id = " +
		"order_lines.product_id"
	shop := Prepare(shoptest.Schema(t, "CREATE TABLE pupils (id INT PRIMARY KEY, birth_date DATE);"))
	for _, c := range []struct {
		text, fault, wrong, right string
	}{
		{
			"cheapest product", "opposed directions", "name FROM products ORDER BY price DESC LIMIT 1",
			"name FROM products ORDER BY price LIMIT 1",
		},
		{
			"oldest pupil", "opposed directions", "id FROM pupils ORDER BY birth_date DESC LIMIT 1",
			"id FROM pupils ORDER BY birth_date LIMIT 1",
		},
		{
			"price at least 5", "opposed directions", "name FROM products WHERE price <= 5",
			"name FROM products WHERE price >= 5",
		},
		{
			"products sold out", "missed negations", "id FROM products WHERE discount > 0",
			"id FROM products WHERE discount = 0",
		},
		{
			"inactive customers", "missed negations", "id FROM customers WHERE is_active = 1",
			"id FROM customers WHERE is_active = 0",
		},
		{
			"customers with any orders", "unprompted exclusions",
			"id FROM customers WHERE id NOT IN (SELECT customer_id FROM orders)",
			"id FROM customers WHERE id IN (SELECT customer_id FROM orders)",
		},
		{
			"orders without a whisk", "missed negations", "orders.id " + lines + " WHERE products.name <> 'Whisk'",
			"id FROM orders WHERE id NOT IN (SELECT orders.id " + lines + " WHERE products.name = 'Whisk')",
		},
		{
			"products alphabetically", "missed cues", "name FROM products ORDER BY price", "name FROM products ORDER BY name",
		},
		{"list the customers", "unasked tests", "id FROM customers WHERE is_active = 1", "id FROM customers"},
		{"average price", "unasked measures", "AVG(weight_grams) FROM products", "AVG(price) FROM products"},
		{"kitchen products", "missed values", "name FROM products", "name FROM products WHERE category = 'Kitchen'"},
	} {
		wrong, right := beamOf(t, shop, c.text, "SELECT "+c.wrong), beamOf(t, shop, c.text, "SELECT "+c.right).readings[0]
		if wrong.readings[0].features[c.fault] == 0 || right.features[c.fault] != 0 {
			t.Errorf("%s: the wrong reading has %v, and the right one %v", c.text, wrong.readings[0].features, right.features)
		}
	}
}

func TestTheAnswerShowsWhatIsAskedFor(t *testing.T) {
	shop := Prepare(shoptest.Schema(t))
	for _, c := range []struct{ text, sql, want string }{
		{"names of the 2 dearest products", "SELECT name FROM products ORDER BY price DESC LIMIT 2", "SELECT name FROM"},
		{"cheapest product", "SELECT MIN(price) FROM products", "FROM products ORDER BY price LIMIT 1"},
		{"lowest price", "SELECT MIN(price) FROM products", "SELECT MIN(price)"},
		{"count products, with category", "SELECT COUNT(*) FROM products", "AS number_of_products FROM"},
		{
			"customer ids with no orders", "SELECT customer_id FROM orders JOIN customers c ON c.id = customer_id WHERE " +
				"c.id NOT IN (SELECT customer_id FROM orders)",
			"SELECT customers.id FROM customers WHERE NOT EXISTS",
		},
	} {
		if got := beamOf(t, shop, c.text, c.sql).rank(shippedCalibration())[0].SQL; !strings.Contains(got, c.want) {
			t.Errorf("%s: %s", c.text, got)
		}
	}
}

func TestAnAbsentNounLeavesNoConfidenceAndIsNamed(t *testing.T) {
	shop, sql := Prepare(shoptest.Schema(t)), "SELECT AVG(price) FROM products"
	plain := beamOf(t, shop, "average price of products", sql).translation(shippedCalibration()).Candidates[0]
	absent := beamOf(t, shop, "average altitude of products", sql).translation(shippedCalibration()).Candidates[0]
	if absent.Confidence != 0 || plain.Confidence == 0 || plain.Doubt() != "" ||
		!strings.Contains(absent.Doubt(), `"altitude"`) {
		t.Errorf("got %+v and %+v", plain, absent)
	}
}

func TestCodeSettlesTheFactorBetweenKnownUnits(t *testing.T) {
	shop := Prepare(shoptest.Schema(t))
	for _, c := range []struct{ text, sql, want string }{
		{
			"average weight in kg", "SELECT AVG(weight_grams) / 60 FROM products",
			"AVG(weight_grams) / 1000 AS average_weight_kg",
		},
		{"products over 3 kg", "SELECT name FROM products WHERE weight_grams > 3 * 60", "weight_grams > 3000"},
		{"weight over 60", "SELECT weight_grams / 60 FROM products", "weight_grams / 60"},
	} {
		if got := beamOf(t, shop, c.text, c.sql).readings[0].SQL; !strings.Contains(got, c.want) {
			t.Errorf("%s: %s", c.text, got)
		}
	}
}
