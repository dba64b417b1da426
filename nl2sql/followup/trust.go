package followup

import (
	"slices"

	"sqlgloss/nl2sql/grammar"
)

// Kind is a sort of edit.
type Kind string

const (
	sameAgain    Kind = "same again"
	otherValue   Kind = "value"
	otherOrder   Kind = "order"
	otherFigure  Kind = "figure"
	otherGroups  Kind = "grouping"
	otherRows    Kind = "rows"    // by a probe, which may change the columns too
	otherColumns Kind = "columns" // by a probe
	noChange     Kind = "no change"
)

// measured has how many follow-ups of each kind were right, of those that were answered after a right answer.
// They are from samples of SParC's and CoSQL's training sets, and 72 model-written conversations on messy databases.
// To count anew, have Trust return 1, and run `sqlgloss eval nl2sql` on conversations at the default confidence.
var measured = map[Kind]struct{ right, answered float64 }{
	otherValue:   {30, 31},
	otherOrder:   {37, 40},
	otherFigure:  {34, 37},
	otherGroups:  {8, 8},
	otherRows:    {123, 146},
	otherColumns: {182, 206},
	noChange:     {1, 3},
}

// Trust is the chance that an edit of this kind gives the right rows, if the last answer did.
// One more right case and one more wrong keep a short count from claiming too much.
func (k Kind) Trust() float64 {
	if k == sameAgain {
		return 1
	}
	return (measured[k].right + 1) / (measured[k].answered + 2)
}

// kindOfChange says what a probe has done to a query.
func kindOfChange(before, after *grammar.Query) Kind {
	shown := func(q *grammar.Query) []grammar.Action {
		return (&grammar.Query{Select: q.Select, Distinct: q.Distinct}).Actions()
	}
	rows := func(q *grammar.Query) []grammar.Action {
		return (&grammar.Query{Where: q.Where, Having: q.Having, Limit: q.Limit}).Actions()
	}
	switch {
	case slices.Equal(before.Actions(), after.Actions()):
		return noChange
	case !slices.Equal(shown(before), shown(after)) && slices.Equal(rows(before), rows(after)):
		return otherColumns
	}
	return otherRows
}
