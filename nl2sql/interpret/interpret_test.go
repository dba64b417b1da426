package interpret

import (
	"fmt"
	"strings"
	"testing"

	"sqlgloss/nl2sql/schema"
)

func column(name, declared, comment string, values ...string) schema.Column {
	c := schema.Column{
		Name: name, Natural: schema.Natural(name), Type: declared, Class: schema.ClassOf(declared), Comment: comment,
		Values: values, Complete: true, Whole: true, Distinct: true, Nullable: true,
	}
	c.Settle()
	return c
}

func interpreted(c schema.Column) *schema.Column {
	db := &schema.Database{Tables: []schema.Table{{Name: "things", Columns: []schema.Column{c}}}}
	Schema(db)
	return &db.Tables[0].Columns[0]
}

func TestCodesAsCommentsWriteThem(t *testing.T) {
	for comment, want := range map[string]string{
		"1=new, 2=sent, 3=on hold":            "[{new [1]} {sent [2]} {on hold [3]}]",
		"Stage: 1 - new; 2 - sent; 3 - held":  "[{new [1]} {sent [2]} {held [3]}]",
		"1=new 2=sent 3=held":                 "[{new [1]} {sent [2]} {held [3]}]",
		"1 (new) | 2 (sent) | 3 (held)":       "[{new [1]} {sent [2]} {held [3]}]",
		"stage (1:new,2:sent,3:held)":         "[{new [1]} {sent [2]} {held [3]}]",
		"1=new, 2=sent, 3=held. 1-2 = active": "[{new [1]} {sent [2]} {held [3]} {active [1 2]}]",
		"1=poor, 3=good":                      "[]", // a scale
		"How many were sent, 3 at most":       "[]",
	} {
		if got := fmt.Sprint(interpreted(column("stage", "int", comment, "1", "2", "3")).Codes); got != want {
			t.Errorf("%q: got %s, want %s", comment, got, want)
		}
	}
	letters := interpreted(column("side", "char(1)", "B=buy, S=sell", "B", "S"))
	if got := fmt.Sprint(letters.CodeFor("Sell")); got != "[S]" {
		t.Errorf("letters: got %s", got)
	}
	if flag := interpreted(column("gift", "int", "0=no, 1=yes", "0", "1")); flag.Class != schema.Flag {
		t.Errorf("a flag became %s", flag.Class)
	}
}

func TestShortFormsThatAreRunTogether(t *testing.T) {
	for name, want := range map[string]string{"EMPMST": "employee", "TAXAMT": "tax amount", "MST": "mst"} {
		if got := interpreted(column(name, "int", "")).Called(); got != want {
			t.Errorf("%s is called %q", name, got)
		}
	}
}

func TestCodesThatOneTableExplainsForAll(t *testing.T) {
	rows := [][3]string{
		{"STAGE", "A", "Agreed"}, {"STAGE", "B", "Billed"}, {"GRADE", "A", "Best"}, {"GRADE", "B", "Fair"},
		{"LEVEL", "1", "Low"}, {"LEVEL", "2 OR 1", "High"},
	}
	for _, c := range []struct {
		column schema.Column
		want   string
	}{
		{column("stage_cd", "char(1)", "", "A", "B"), "[Agreed Billed]"},
		{column("quality", "char(1)", "see codes, kind GRADE", "A"), "[Best Fair]"},
		{column("wing", "char(1)", "", "A", "B"), "[A B]"},
		{column("stage", "char(1)", "", "A", "Z"), "[A Z]"},
		{column("level", "int", "", "1"), "[1]"}, // its other code would reach the SQL unquoted
	} {
		db := &schema.Database{Tables: []schema.Table{
			{Name: "things", Columns: []schema.Column{c.column}},
			{Name: "sys_codes", CodeRows: rows},
		}}
		Schema(db)
		if got := fmt.Sprint(db.Tables[0].Columns[0].Values); got != c.want {
			t.Errorf("%s has the values %s, want %s", c.column.Name, got, c.want)
		}
	}
}

func TestUnitsAndUnixTimes(t *testing.T) {
	for _, c := range []struct {
		column schema.Column
		unit   string
		ticks  int
	}{
		{column("priceInCents", "int", "", "250"), "cent", 0},
		{column("amount", "int", "in minor units", "250"), "cent", 0},
		{column("wait", "int", "Time on hold, in seconds", "250"), "second", 0},
		{column("length_min", "int", "", "250"), "minute", 0},
		{column("price_min", "int", "", "250"), "", 0},
		{column("Depth (m)", "int", "", "25"), "metre", 0},
		{column("size_m", "int", "", "25"), "", 0},
		{column("Days Open", "int", "", "25"), "day", 0},
		{column("birth_year", "int", "Year of birth", "1980"), "", 0},
		{column("created", "int", "", "1700000000", "0"), "", 1},
		{column("seenAt", "bigint", "", "1700000000000"), "", 1000},
		{column("phone", "bigint", "", "1700000000"), "", 0},
		{column("run_time", "int", "", "90"), "", 0},
	} {
		if got := interpreted(c.column); got.Unit != c.unit || got.UnixTicks != c.ticks {
			t.Errorf("%s: unit %q, ticks %d", got.Name, got.Unit, got.UnixTicks)
		}
	}
}

func TestNamesAndKeys(t *testing.T) {
	id := column("id", "int", "", "1", "2", "3")
	id.Primary = true
	repeated := func(c schema.Column) schema.Column {
		c.Distinct = false
		return c
	}
	db := &schema.Database{Tables: []schema.Table{
		{Name: "shop_basket", Columns: []schema.Column{id, column("CRTD_DT", "date", "")}},
		{Name: "shop_voucher", Columns: []schema.Column{id, repeated(column("basket_id", "int", "", "2", "3"))}},
		{Name: "shop_voucher_bak_2020", Columns: []schema.Column{id}},
		{Name: "owners", Columns: []schema.Column{id, column("zone_code", "text", "", "N1", "S2")}},
		{Name: "pets", Columns: []schema.Column{repeated(column("owner_id", "int", "", "70", "80"))}},
		{Name: "tbl_rates", Columns: []schema.Column{repeated(column("zone_code", "text", "", "S2"))}},
	}}
	db.Keys = []schema.ForeignKey{{From: schema.Ref{Table: 1, Column: 1}, To: schema.Ref{}}}
	Schema(db)
	var got []string
	for _, table := range db.Tables {
		got = append(got, fmt.Sprint(table.Called(), " ", table.Spare))
	}
	// The values of owner_id are no owner's, and those of zone_code are.
	for _, k := range db.Keys {
		got = append(got, db.Tables[k.From.Table].Name+" -> "+db.Tables[k.To.Table].Name)
	}
	want := "basket false, voucher false, voucher bak 2020 true, owners false, pets false, rates false, " +
		"shop_voucher -> shop_basket, tbl_rates -> owners"
	if strings.Join(got, ", ") != want {
		t.Errorf("got %s", strings.Join(got, ", "))
	}
}

func FuzzParseCodes(f *testing.F) {
	f.Add("1=a, 2-9999=b; 'X' - c")
	f.Fuzz(func(t *testing.T, comment string) {
		for _, code := range parseCodes(comment) {
			// A code of a numeric column goes into SQL as it is.
			for _, stored := range code.Stored {
				if strings.Trim(stored, "-0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ") != "" {
					t.Errorf("%q has the code %q", comment, stored)
				}
			}
		}
	})
}
