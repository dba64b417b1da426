package nl2sql

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cockroachdb/datadriven"

	"sqlgloss/catalog/dbconn"
	"sqlgloss/internal/shoptest"
	"sqlgloss/internal/testserver"
)

// patient takes the time limits off, so that a loaded machine gives the same samples and trials.
type patient struct{ Session }

var timeLimit = regexp.MustCompile(`^SET STATEMENT max_statement_time=\S+ FOR|/\*\+ MAX_EXECUTION_TIME\(\d+\) \*/`)

func (p patient) Query(ctx context.Context, sql string) (Result, error) {
	return p.Session.Query(ctx, timeLimit.ReplaceAllString(sql, ""))
}

func login(t *testing.T, server *testserver.Server, user, database string) (*sql.DB, Session) {
	const strict = "?sql_mode='ONLY_FULL_GROUP_BY'&time_zone='%2B00:00'"
	db, err := sql.Open("mysql", fmt.Sprintf("%s@tcp(%s)/%s%s", user, server.Addr, database, strict))
	must(t, err)
	conn, err := db.Conn(t.Context())
	must(t, err)
	t.Cleanup(func() {
		conn.Close()
		db.Close()
	})
	s, err := dbconn.New(t.Context(), conn)
	must(t, err)
	return db, patient{s}
}

func newTranslator(t *testing.T, minConfidence float64) *Translator {
	translator, err := New(Options{MinConfidence: minConfidence, MaxRows: 100, Timeout: time.Minute})
	must(t, err)
	return translator
}

// Each line of a case is a turn of one conversation. New weights change the file: keep the change only if it is right.
func TestAnOldSystem(t *testing.T) {
	testserver.Each(t, func(t *testing.T, server *testserver.Server) {
		db, s := login(t, server, "root", server.Database(t, shoptest.Freight))
		careful, bold := newTranslator(t, 0.6), newTranslator(t, 0)
		datadriven.RunTest(t, "testdata/freight", func(t *testing.T, d *datadriven.TestData) string {
			var out []string
			request, translator := Request{MayWrite: true}, careful
			if d.Cmd == "guess" {
				translator = bold
			}
			for request.Text = range strings.SplitSeq(d.Input, "\n") {
				answer, err := translator.Translate(t.Context(), s, request)
				if err != nil {
					out = append(out, "refused: "+err.Error())
					continue
				}
				request.Previous = answer.Topic
				if answer.Question != request.Text {
					out = append(out, "as: "+answer.Question)
				}
				out = append(append(out, answer.SQL), answer.Notes...)
				if answer.Write == nil {
					rows, err := shoptest.Rows(t, db, answer.SQL)
					must(t, err)
					out = append(out, strings.Join(slices.Sorted(slices.Values(rows)), " | "))
				}
			}
			return strings.Join(out, "\n")
		})
	})
}

func TestARefusalSuggestsAQuestionThatIsAnswered(t *testing.T) {
	server := testserver.Shared(t, testserver.MariaDB)
	_, s := login(t, server, "root", server.Database(t, shoptest.Freight))
	careful, bold := newTranslator(t, 0.01), newTranslator(t, 0)
	request := Request{Text: "how many wombats were lost"}
	_, err := careful.Translate(t.Context(), s, request)
	refusal, refused := errors.AsType[*Refusal](err)
	if !refused || !slices.Equal(refusal.Unused, []string{"wombats"}) || refusal.BestGuess == "" {
		t.Fatalf("got %#v", err)
	}
	if _, err := careful.Translate(t.Context(), s, Request{Text: refusal.Suggestion}); err != nil {
		t.Errorf("the suggestion %q: %v", refusal.Suggestion, err)
	}
	answer, err := bold.Translate(t.Context(), s, request)
	if err != nil || answer.SQL != refusal.Guess || answer.Confidence != 0 ||
		!slices.Equal(answer.Unused, refusal.Unused) {
		t.Errorf("without a least confidence: %+v, %v", answer, err)
	}
}

func TestWhatAnAccountMayNotReadIsNotAnsweredFromANeighbour(t *testing.T) {
	testserver.Each(t, func(t *testing.T, server *testserver.Server) {
		name := server.Database(t, shoptest.Script)
		server.CreateUser(t, "clerk", "",
			"SELECT ON "+name+".orders", "SELECT ON "+name+".order_lines",
			"SELECT (id, name, hired) ON "+name+".employees", "SELECT (id, name, category) ON "+name+".products")
		_, s := login(t, server, "clerk", name)
		translator := newTranslator(t, 0.6)
		for _, text := range []string{
			"how many customers are there", "list the customers", "how many different customers do we have",
			"names of the customers", "how many cities are there", "average salary of employees",
			"which employee has the highest salary", "what is the weight of the kettle", "average discount of products",
		} {
			answer, err := translator.Translate(t.Context(), s, Request{Text: text})
			if _, refused := errors.AsType[*Refusal](err); !refused {
				t.Errorf("%s: %+v, %v", text, answer, err)
			}
		}
		for _, text := range []string{"how many orders are there", "number of orders for each customer id"} {
			if _, err := translator.Translate(t.Context(), s, Request{Text: text}); err != nil {
				t.Errorf("%s: %v", text, err)
			}
		}
	})
}
