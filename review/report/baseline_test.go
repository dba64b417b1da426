package report

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"testing"
	"time"

	"sqlgloss/audit"
	"sqlgloss/internal/logtest"
	"sqlgloss/review"
	"sqlgloss/sqlgraph/sqlkind"
)

func oneOf[T any](random *rand.Rand, items ...T) T { return items[random.IntN(len(items))] }

// A field that the baseline looks at, and that baselineFields lacks, makes the two differ.
func TestBaselineIsTheSameFromASurveyAndFromASearch(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	var records []*audit.Record
	for i := range 2000 {
		reach := []audit.Reach{{Table: "a.v", Action: oneOf(random, audit.ActionRead, "delete"), Way: "view"}}
		records = append(records, &audit.Record{
			Time: monday.Add(time.Duration(i-1900) * 2 * time.Minute),
			User: oneOf(random, "", fmt.Sprint("u", i)), Client: oneOf(random, "", "10.0.0.1:5"), Digest: fmt.Sprint(i),
			Event: audit.Event(oneOf(random, "query", "query", "ask", "begin", "connect", "console", "command")),
			Kind:  oneOf(random, sqlkind.Select, sqlkind.Call, "update"), Rows: oneOf(random, nil, new(uint64(i))),
			Reads: oneOf(random, nil, []string{"a.r"}), Writes: oneOf(random, nil, []string{"a.w"}),
			Outcome:  oneOf(random, audit.OutcomeOK, audit.OutcomeError, audit.OutcomeUnknown),
			Command:  oneOf(random, "", audit.CommandPrepare, audit.CommandPropose, audit.CommandAsk),
			Indirect: oneOf(random, nil, reach), Imported: oneOf(random, "", "slow_log"),
			Decision: oneOf(random, "", audit.Denied), ErrorCode: oneOf(random, 0, 1045),
		})
	}
	log := logtest.New(t, "db-1")
	log.Add(records...)
	e, err := newEvent(request(t, "daily", JSON).Settings)
	must(t, err)
	survey := e.surveyBaseline(monday)
	_, err = log.Source().VerifyAndSurvey(t.Context(), review.VerifyOptions{}, survey)
	must(t, err)
	if !survey.Complete || len(e.baseline.reads.numbers) == 0 {
		t.Fatal("the survey learned nothing")
	}
	surveyed := *e.baseline
	survey.Complete = false
	must(t, e.finishBaseline(t.Context(), log.Source(), survey))
	if !reflect.DeepEqual(&surveyed, e.baseline) {
		t.Errorf("the baselines differ; they have %d and %d records", surveyed.Records, e.baseline.Records)
	}
}
