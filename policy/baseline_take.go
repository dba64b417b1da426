package policy

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/goccy/go-yaml"

	"sqlgloss/audit"
)

const maxShapes = 20_000

// Survey takes a baseline from the records of a log.
type Survey struct {
	// Describe gives a statement in English and in SQL, without its values.
	Describe func(*audit.Record) (english, sql string)

	shapes      map[use]*BaselineShape
	first, last time.Time
}

// Add counts a record, if it is of a statement that succeeded. One that failed may have been an attack.
func (s *Survey) Add(rec *audit.Record) {
	u := useIn(rec)
	hasRun := rec.Outcome == audit.OutcomeOK ||
		rec.Imported != "" && rec.Outcome != audit.OutcomeError // some logs never say
	if !rec.IsStatement() || !hasRun || u.shape == "" || doubtsIn(rec, nil)&doubtAll != 0 {
		return
	}
	if s.shapes == nil {
		s.shapes = map[use]*BaselineShape{}
		s.first = rec.Time
	}
	s.last = rec.Time
	shape := s.shapes[u]
	if shape == nil {
		if len(s.shapes) > maxShapes {
			return
		}
		shape = s.newShape(rec)
		s.shapes[use{strings.Clone(u.user), strings.Clone(u.shape)}] = shape // or they would keep the record's line
	}
	shape.Runs++
	for _, name := range rec.Risks {
		if !slices.Contains(shape.Risks, name) {
			shape.Risks = append(shape.Risks, strings.Clone(name))
		}
	}
}

func (s *Survey) newShape(rec *audit.Record) *BaselineShape {
	english, sql := s.Describe(rec)
	shape := &BaselineShape{English: strings.Clone(english), SQL: strings.Clone(sql), Digest: strings.Clone(rec.Digest)}
	if rec.Digest == "" {
		shape.Command = strings.Clone(rec.Command)
	}
	return shape
}

// Shapes is how many it has, counting those of each account.
func (s *Survey) Shapes() int { return len(s.shapes) }

const baselineHeading = `# The shapes of statement that each account has used. A rule names this file as its baseline.
# Remove a shape that should not be allowed. Only user, digest and command count; the rest is for the reader.
`

// File gives the text of the baseline. Its order rests on the shapes alone, so that two versions can be compared.
func (s *Survey) File() ([]byte, error) {
	if len(s.shapes) > maxShapes {
		return nil, fmt.Errorf("there are over %d shapes; take a baseline for fewer accounts", maxShapes)
	}
	file := BaselineFile{Version: baselineVersion, First: s.first.UTC(), Last: s.last.UTC()}
	inOrder := func(a, b use) int {
		return cmp.Or(cmp.Compare(a.user, b.user), cmp.Compare(s.shapes[a].English, s.shapes[b].English),
			cmp.Compare(a.shape, b.shape))
	}
	for i, u := range slices.SortedFunc(maps.Keys(s.shapes), inOrder) {
		if i == 0 || file.Accounts[len(file.Accounts)-1].User != u.user {
			file.Accounts = append(file.Accounts, BaselineAccount{User: u.user})
		}
		account := &file.Accounts[len(file.Accounts)-1]
		account.Shapes = append(account.Shapes, *s.shapes[u])
	}
	// Every text is quoted, so that a user's can never be read as part of the file.
	quoted := yaml.CustomMarshaler(func(text string) ([]byte, error) { return []byte(strconv.Quote(text)), nil })
	text, err := yaml.MarshalWithOptions(file, quoted, yaml.IndentSequence(true))
	if len(text)+len(baselineHeading) > maxBaselineSize {
		return nil, errTooLarge
	}
	return append([]byte(baselineHeading), text...), err
}
