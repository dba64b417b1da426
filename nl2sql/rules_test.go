package nl2sql

import (
	"errors"
	"strings"
	"testing"

	"sqlgloss/internal/shoptest"
	"sqlgloss/internal/testserver"
	"sqlgloss/nl2sql/chart"
)

func TestValuesAreListedWithTheirLabels(t *testing.T) {
	testserver.Each(t, func(t *testing.T, server *testserver.Server) {
		db, s := login(t, server, "root", server.Database(t, shoptest.Freight+`
			CREATE TABLE depots (id INT PRIMARY KEY, stage VARCHAR(9) CHARACTER SET latin1);
			INSERT INTO depots VALUES (1, 'open'), (2, 'open')`))
		translator := newTranslator(t, 0.6)
		for text, want := range map[string]string{
			"what values does cargo type take":  "BK, Bulk | FZ, Frozen | HZ, Hazardous",
			"possible values of country":        "Kenya | Norway", // the customer in Chile is deleted
			"what values does depot stage take": "open",
			"what values does stage take?": "depots.stage, open, NULL | tbl_shpmt.stage, 10, booked | " +
				"tbl_shpmt.stage, 20, loaded | tbl_shpmt.stage, 30, delivered | tbl_shpmt.stage, 90, lost",
		} {
			answer, err := translator.Translate(t.Context(), s, Request{Text: text})
			must(t, err)
			rows, err := shoptest.Rows(t, db, answer.Bounded)
			must(t, err)
			if got := strings.Join(rows, " | "); got != want || answer.By != ByRules {
				t.Errorf("%s: got %s, by %s", text, got, answer.By)
			}
		}
	})
}

func TestWhatCanBeAskedIsAnsweredAndNamesNothingForbidden(t *testing.T) {
	testserver.Each(t, func(t *testing.T, server *testserver.Server) {
		name := server.Database(t, shoptest.Script)
		server.CreateUser(t, "guest", "", "SELECT ON "+name+".orders", "SELECT (id, name, hired) ON "+name+".employees")
		db, s := login(t, server, "guest", name)
		translator := newTranslator(t, 0.6)
		answer, err := translator.Translate(t.Context(), s, Request{Text: "What can I ask?"})
		must(t, err)
		questions, err := shoptest.Rows(t, db, answer.Bounded)
		must(t, err)
		if len(questions) < 4 || strings.Contains(answer.SQL, "salary") || strings.Contains(answer.SQL, "products") {
			t.Errorf("got %q", questions)
		}
		for _, text := range questions {
			if _, err := translator.Translate(t.Context(), s, Request{Text: text}); err != nil {
				t.Errorf("%s: %v", text, err)
			}
		}
	})
}

func TestAChartLastsThroughAConversation(t *testing.T) {
	server := testserver.Shared(t, testserver.MariaDB)
	db, s := login(t, server, "root", server.Database(t, shoptest.Freight))
	translator := newTranslator(t, 0)
	request := Request{MayWrite: true}
	for _, request.Text = range []string{"chart it", "chart delete all customers"} {
		answer, err := translator.Translate(t.Context(), s, request)
		if _, refused := errors.AsType[*Refusal](err); !refused {
			t.Errorf("%s: %+v, %v", request.Text, answer, err)
		}
	}
	for _, turn := range []struct {
		text  string
		marks int // in all bars
	}{
		{"number of customers by country", 0},
		{"chart that", 15 + 30},
		{"only Kenya", 30},
		{"how many customers are there", 0},
	} {
		request.Text = turn.text
		answer, err := translator.Translate(t.Context(), s, request)
		must(t, err)
		request.Previous = answer.Topic
		rows, err := shoptest.Rows(t, db, answer.Bounded)
		must(t, err)
		isChart := strings.HasSuffix(answer.Question, chart.Suffix)
		if strings.Count(strings.Join(rows, ""), "#") != turn.marks || isChart != (turn.marks > 0) {
			t.Errorf("%s, as %q: got %q", turn.text, answer.Question, rows)
		}
		if strings.Contains(answer.ToExplain(), "#") {
			t.Errorf("the bars would be read back: %s", answer.ToExplain())
		}
	}
}
