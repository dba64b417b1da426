package ask

import (
	"cmp"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"sqlgloss/internal/logtest"
	"sqlgloss/review"
)

var (
	questionFile = flag.String("questions", "", "score the questions in this JSON Lines `file`")
	showMisses   = flag.Bool("misses", false, "print each question that is not answered right")
	onlyCheck    = flag.Bool("check", false, "only check that the file's searches are valid")
)

// example is a question with the flags of audit search that answer it, or with null if it must be refused.
type example struct {
	Question string   `json:"question"`
	Search   []string `json:"search"`
}

func readExamples(t *testing.T, path string) (all []example) {
	text, err := os.ReadFile(path)
	logtest.Must(t, err)
	for i, line := range strings.Split(strings.TrimSpace(string(text)), "\n") {
		var e example
		err := json.Unmarshal([]byte(line), &e)
		if err == nil {
			_, _, err = searchOf(e.Search).Parse(setting.Now)
		}
		if err != nil {
			t.Fatalf("%s, line %d: %v", path, i+1, err)
		}
		all = append(all, e)
	}
	return all
}

func searchOf(args []string) *Search {
	s := &Search{}
	for _, arg := range args {
		if key, isFlag := strings.CutPrefix(arg, "--"); isFlag || s.Flags == nil {
			s.Flags = append(s.Flags, Flag{Key: key})
		} else {
			s.Flags[len(s.Flags)-1].Value += arg
		}
	}
	return s
}

// judge compares searches by what they find in the generated log.
type judge struct {
	t       *testing.T
	entries []*review.Entry
}

func newJudge(t *testing.T, source *review.Source) *judge {
	j := &judge{t: t}
	for e, err := range source.Entries(t.Context(), review.Filter{}) {
		logtest.Must(t, err)
		j.entries = append(j.entries, e)
	}
	return j
}

// essence is equal for two searches that have the same period and view, and whose other filters select the same
// records in the whole log. Where they select none, the filters themselves must be the same.
func (j *judge) essence(s *Search) string {
	f, v, err := s.Parse(setting.Now)
	logtest.Must(j.t, err)
	if !f.Until.Before(setting.Now) {
		f.Until = time.Time{}
	}
	switch {
	case v.Sums() && (v.Top == 0 || v.Sort == review.ByCount):
		v.Sort = ""
	case v.Sort != "":
		v.Top = cmp.Or(v.Top, someRecords)
	}
	slices.Sort(v.GroupBy)
	essence := fmt.Sprint(f.Since, f.Until, v)
	f.Since = time.Time{}
	f.Until = time.Time{}
	var found []uint64
	matcher := review.NewMatcher(f)
	for _, e := range j.entries {
		isShown := !slices.Contains(v.GroupBy, "table") || len(e.Reads)+len(e.Writes) > 0
		if isShown && matcher.Matches(&e.Record) && (f.Effects == nil || slices.Contains(f.Effects, string(e.Effect))) {
			found = append(found, e.Seq)
		}
	}
	if found == nil {
		return fmt.Sprint(essence, f)
	}
	return fmt.Sprint(essence, found)
}

type score struct {
	right, wrong, refused int
	mustRefuse, didRefuse int
}

// scoreFile counts a refusal as right where the file asks for one.
func scoreFile(t *testing.T, path string) (s score) {
	const size = 15_000 // all are among the recent records, so no name has to be looked up
	source := generateLog(t, size).Source()
	names := namesOf(t, source)
	j := newJudge(t, source)
	for _, e := range readExamples(t, path) {
		var got *Search
		q, err := parse(e.Question)
		if err == nil {
			got, err = translate(q, names, setting)
		}
		if _, isRefused := errors.AsType[*Refusal](err); !isRefused {
			logtest.Must(t, err)
		}
		if e.Search == nil {
			s.mustRefuse++
		}
		switch {
		case got == nil && e.Search == nil:
			s.right++
			s.didRefuse++
		case got == nil:
			s.refused++
			miss("refused: %s\n  %v", e.Question, err)
		case e.Search != nil && j.essence(got) == j.essence(searchOf(e.Search)):
			s.right++
		default:
			s.wrong++
			miss("WRONG: %s\n  got  %s\n  want %s", e.Question, got, searchOf(e.Search))
		}
	}
	return s
}

func miss(format string, args ...any) {
	if *showMisses {
		fmt.Printf(format+"\n", args...)
	}
}

func (s score) String() string {
	return fmt.Sprintf("%d questions: %d right, %d wrong, %d refused. Of %d that must be refused, %d were.",
		s.right+s.wrong+s.refused, s.right, s.wrong, s.refused, s.mustRefuse, s.didRefuse)
}

// TestScore prints only totals, so that a set of questions can stay unread.
func TestScore(t *testing.T) {
	if *onlyCheck {
		fmt.Println(len(readExamples(t, *questionFile)), "lines are valid.")
		return
	}
	if *questionFile != "" {
		fmt.Println(scoreFile(t, *questionFile))
		return
	}
	// The floor leaves room for other weights.
	s := scoreFile(t, "testdata/development.jsonl")
	if all := s.right + s.wrong + s.refused; s.right < all*3/4 || s.wrong > all*3/100 {
		t.Errorf("%s -misses lists the others.", s)
	}
}
