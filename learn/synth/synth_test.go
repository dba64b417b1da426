package synth_test

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/cockroachdb/datadriven"
	"github.com/pingcap/tidb/pkg/parser"

	"sqlgloss/learn/dataset"
	"sqlgloss/learn/gold"
	"sqlgloss/learn/synth"
	"sqlgloss/nl2sql/link"
	"sqlgloss/nl2sql/question"
	"sqlgloss/nl2sql/schema"
)

func fromSQL(t *testing.T, script string) *schema.Database {
	t.Helper()
	db, err := dataset.FromSQL("test", script)
	if err != nil {
		t.Fatal(err)
	}
	return db
}

// TestWording keeps a sample, so that a change of wording is a readable diff. Rewrite it with -rewrite.
func TestWording(t *testing.T) {
	var db *schema.Database
	datadriven.RunTest(t, "testdata/wording", func(t *testing.T, d *datadriven.TestData) string {
		if d.Cmd == "schema" {
			db = fromSQL(t, d.Input)
			return ""
		}
		var n int
		d.ScanArgs(t, "n", &n)
		if d.Cmd == "unanswerable" {
			return strings.Join(synth.Unanswerable(db, n, 1), "\n")
		}
		var out strings.Builder
		for _, p := range synth.Generate(db, n, 1) {
			fmt.Fprintf(&out, "%s\n  %s\n", p.Question, strings.ReplaceAll(p.SQL, "`", ""))
		}
		return out.String()
	})
}

func TestSeedDecidesEverything(t *testing.T) {
	first := synth.Schemas(7)
	second := synth.Schemas(7)
	other := synth.Schemas(8)
	if !reflect.DeepEqual(first, second) || reflect.DeepEqual(first, other) {
		t.Fatal("the schemas do not follow the seed")
	}
	for i, db := range first[:6] {
		pairs := synth.Generate(db, 50, 1)
		if !reflect.DeepEqual(pairs, synth.Generate(second[i], 50, 1)) ||
			reflect.DeepEqual(pairs, synth.Generate(db, 50, 2)) {
			t.Errorf("%s: the pairs do not follow the seed", db.Name)
		}
		if !slices.Equal(synth.Unanswerable(db, 3, 1), synth.Unanswerable(second[i], 3, 1)) {
			t.Errorf("%s: the unanswerable questions do not follow the seed", db.Name)
		}
	}
	if !reflect.DeepEqual(first, synth.Schemas(7)) {
		t.Error("generating changed a schema")
	}
}

func TestSchemasAreSound(t *testing.T) {
	for seed := range uint64(3) {
		for _, db := range synth.Schemas(seed) {
			for i, table := range db.Tables {
				if db.FindTable(table.Name) != i {
					t.Errorf("seed %d: %s has two tables %s", seed, db.Name, table.Name)
				}
				for c, column := range table.Columns {
					if table.FindColumn(column.Name) != c || len(column.Values) == 0 {
						t.Errorf("seed %d: %s.%s.%s is doubled or empty", seed, db.Name, table.Name, column.Name)
					}
				}
			}
			for _, k := range db.Keys {
				if k.To.Table < 0 || !db.Column(k.To).Unique {
					t.Errorf("seed %d: %s.%s refers to no key", seed, db.Name, db.Column(k.From).Name)
				}
			}
		}
	}
}

func TestPairsFitTheGrammar(t *testing.T) {
	const each = 12
	kinds := map[string]int{}
	var failures []string
	databases := synth.Schemas(1)
	for i, db := range databases {
		index := link.NewIndex(db)
		pairs := synth.Generate(db, each, uint64(i))
		if len(pairs) != each {
			t.Errorf("%s gives %d pairs of %d", db.Name, len(pairs), each)
		}
		for _, p := range pairs {
			kinds[p.Kind]++
			if strings.ContainsAny(p.Question, "{}|\x01\x02") || strings.Contains(p.Question, "  ") {
				t.Errorf("unfinished question %q", p.Question)
			}
			if _, err := gold.Convert(index.Link(question.Parse(p.Question)), p.SQL, p.Values); err != nil {
				failures = append(failures, fmt.Sprintf("%s: %v", p.Question, err))
			}
		}
	}
	total := each * len(databases)
	if len(failures) > total/300 {
		t.Errorf("%d of %d pairs do not convert:\n%s", len(failures), total, strings.Join(failures, "\n"))
	}
	for _, kind := range synth.Kinds() {
		if kinds[kind] == 0 || kinds[kind] > total/7 {
			t.Errorf("%d of %d pairs are of kind %q", kinds[kind], total, kind)
		}
	}
}

func TestAwkwardSchemas(t *testing.T) {
	databases := []*schema.Database{{}, {Tables: []schema.Table{{Name: "empty"}}}}
	for _, script := range []string{
		"CREATE TABLE `_` (`_` INT PRIMARY KEY, `?` TEXT, `1` DATE)",
		"CREATE TABLE blobs (a BLOB, b JSON)",
		"CREATE TABLE `{x|y} $9` (id INT PRIMARY KEY, `na``me` TEXT, name TEXT, `größe` INT);" +
			"INSERT INTO `{x|y} $9` VALUES (1, '{a|b', '$7 }', 3), (2, 'é', 'it''s', -4), (3, '東京', '\\\\ %', 0), " +
			"(4, '@', 'a@', 1e9)",
		"CREATE TABLE a (id INT PRIMARY KEY, b_id INT, a_id INT, name TEXT); CREATE TABLE b " +
			"(id INT PRIMARY KEY, a_id INT, name TEXT)",
	} {
		databases = append(databases, fromSQL(t, script))
	}
	for _, db := range databases {
		for _, p := range synth.Generate(db, 150, 1) {
			if _, err := parser.New().ParseOneStmt(p.SQL, "", ""); err != nil || p.Question == "" {
				t.Errorf("%q: %s: %v", p.Question, p.SQL, err)
			}
		}
		synth.Unanswerable(db, 3, 1)
	}
}

func TestUsesATeamsOwnWords(t *testing.T) {
	db := fromSQL(t, "CREATE TABLE cst (id INT PRIMARY KEY, name TEXT, lmt INT, city TEXT); INSERT INTO cst VALUES "+
		"(1, 'Vertex', 90, 'Lyon'), (2, 'Orbit', 40, 'Porto')")
	table := &db.Tables[0]
	table.Synonyms = []string{"stockist"}
	table.Columns[2].Comment = "Credit ceiling"
	table.Columns = append(table.Columns,
		schema.Column{
			Name:      "exposure",
			Natural:   "exposure",
			Class:     schema.Number,
			Formula:   "SUM(`cst`.`lmt`)",
			Aggregate: true,
		},
		schema.Column{Name: "trusted", Natural: "trusted", Class: schema.Flag, Formula: "`cst`.`lmt` > 50"})
	pairs := synth.Generate(db, 400, 1)
	for words, sql := range map[string]string{
		"stockist":       "`cst`",
		"credit ceiling": "`lmt`",
		"exposure":       "SUM(`cst`.`exposure`)",
		"trusted":        "`trusted` = TRUE",
	} {
		if !slices.ContainsFunc(pairs, func(p synth.Pair) bool {
			return strings.Contains(p.Question, words) && strings.Contains(p.SQL, sql)
		}) {
			t.Errorf("no question says %q for %s", words, sql)
		}
	}
}

func TestATeamsRevenueIsAskedForInEveryWay(t *testing.T) {
	db := fromSQL(t, "CREATE TABLE orders (id INT PRIMARY KEY, total INT, fee INT, placed DATE, city TEXT); INSERT INTO "+
		"orders VALUES (1, 90, 1, '2020-01-01', 'Lyon'), (2, 40, 2, '2021-01-01', 'Porto')")
	db.Tables[0].Columns = append(db.Tables[0].Columns,
		schema.Column{
			Name:      "revenue",
			Natural:   "revenue",
			Class:     schema.Number,
			Formula:   "SUM(`orders`.`total` - `orders`.`fee`)",
			Aggregate: true,
		})
	pairs := synth.Generate(db, 3000, 1)
	for words, sql := range map[string]string{"sales": "SUM(`orders`.`revenue`)", "revenue": "THEN `orders`.`revenue`"} {
		if !slices.ContainsFunc(pairs, func(p synth.Pair) bool {
			return strings.Contains(p.Question, words) && strings.Contains(p.SQL, sql)
		}) {
			t.Errorf("no question says %q for %s", words, sql)
		}
	}
}

func BenchmarkGenerate(b *testing.B) {
	databases := synth.Schemas(1)
	for i := 0; b.Loop(); i++ {
		synth.Generate(databases[i%len(databases)], 100, uint64(i))
	}
}
