package ask

import (
	"cmp"
	"slices"

	"sqlgloss/nl2sql/grammar"
	"sqlgloss/nl2sql/schema"
	"sqlgloss/review"
)

// someRecords is how many "the latest errors" are.
const someRecords = 10

// readView turns all of a tree but its condition into a view.
func (r *reading) readView(q *grammar.Query) error {
	if q.Nth != nil || q.Each != nil || q.KeepEmpty || len(q.Order) > 1 {
		return r.unfit()
	}
	for _, e := range q.Group {
		if keyOf(e) == "" {
			return r.unfit()
		}
		r.groupBy(keyOf(e))
	}
	for _, step := range []func(*grammar.Query) error{r.readSelect, r.readHaving, r.readOrder} {
		if err := step(q); err != nil {
			return err
		}
	}
	r.completeGroups()
	r.isRanked = r.view.Sort != ""
	r.view.Count = r.view.Count && r.view.GroupBy == nil
	if r.view.Count || r.view.Sort == review.ByCount && (r.view.Top > 0 || !r.groupsByTime()) {
		r.view.Sort = "" // it would change nothing
	}
	return nil
}

// completeGroups mends the two things that follow from single words. The groups are those that the question names:
// the network may answer "who" with whole rows, as it would on a table of people. And a ranking without a number has
// one winner, unless its noun is a plural.
func (r *reading) completeGroups() {
	v := &r.view
	listsAll := v.Sort == "" && v.Top+v.Last == 0 && !r.says(cueWhen)
	ranksOthers := v.Sort != "" && r.says(cueRanks) && !r.says(cueSlowest, cueBiggest)
	if asked := r.askedKeys(); asked != nil && (v.Sums() || listsAll || ranksOthers) {
		v.GroupBy = asked
	}
	if v.GroupBy == nil || v.Sort == "" || v.Top > 1 || !r.says(cueRanks) {
		return
	}
	v.Top = 1
	for i := range r.Tokens {
		isPlural := schema.Singular(r.word(i)) != r.word(i) && r.word(i) != "whos"
		if isPlural && slices.Contains(v.GroupBy, string(r.cueAt(i))) || r.word(i) == "are" && r.word(i-1) == "who" {
			v.Top = 0
		}
	}
}

func (r *reading) groupBy(key string) {
	if !slices.Contains(r.view.GroupBy, key) {
		r.view.GroupBy = append(r.view.GroupBy, key)
	}
}

func (r *reading) groupsByTime() bool {
	return slices.ContainsFunc(timeKeys, func(t timeKey) bool { return slices.Contains(r.view.GroupBy, t.key) })
}

// keyOf is empty for an expression that a search cannot group by.
func keyOf(e *grammar.Expr) string {
	if e.Op == grammar.Column {
		return columns[e.Ref.Column].key
	}
	i := slices.IndexFunc(timeKeys, func(t timeKey) bool { return t.op == e.Op })
	if i < 0 || columnOf(e.Args[0]) != timeColumn {
		return ""
	}
	return timeKeys[i].key
}

// measureOf is empty for an expression that is no sum of a search.
func measureOf(e *grammar.Expr) string {
	e = unscaled(e)
	switch {
	case e.Op == grammar.Count && !e.Distinct:
		return review.ByCount
	case e.Op == grammar.Sum:
		return sizeOf(e.Args[0])
	}
	return ""
}

// sizeOf is empty for an expression that is no measure of one record.
func sizeOf(e *grammar.Expr) string {
	return map[string]string{rowsColumn: review.ByRows, durationColumn: review.ByTime}[columnOf(e)]
}

// readSelect reads what is shown. A search shows whole records, or all the sums of groups. So a column that the
// question asks for becomes a grouping, and any other is shown anyway.
func (r *reading) readSelect(q *grammar.Query) error {
	picksRecords := len(q.Order) == 1 && q.Group == nil
	for _, e := range q.Select {
		switch {
		case keyOf(e) != "" && r.asksFor(keyOf(e)) && !picksRecords:
			r.groupBy(keyOf(e))
		case e.Op == grammar.Table, e.Op == grammar.Column:
		case e.Op == grammar.Count && keyOf(e.Args[0]) != "" && r.asksFor(keyOf(e.Args[0])):
			if q.Group != nil {
				return r.unfit()
			}
			r.groupBy(keyOf(e.Args[0])) // the groups are counted
		case measureOf(e) != "":
			r.view.Count = true
			if measureOf(e) != review.ByCount {
				r.view.Sort = measureOf(e)
			}
		case e.Op == grammar.Max || e.Op == grammar.Min:
			if err := r.readExtreme(q, e); err != nil {
				return err
			}
		default:
			return r.unfit()
		}
	}
	return nil
}

// readExtreme shows the record that has the extreme. Each group has its first and last time.
func (r *reading) readExtreme(q *grammar.Query, e *grammar.Expr) error {
	if q.Group == nil {
		return r.pick(grammar.Sort{By: e.Args[0], Descending: e.Op == grammar.Max}, 1)
	}
	if columnOf(e.Args[0]) != timeColumn {
		return r.unfit()
	}
	r.showsEnds = true
	return nil
}

func (r *reading) readHaving(q *grammar.Query) error {
	test := q.Having
	if test == nil {
		return nil
	}
	if test.Op != grammar.Greater && test.Op != grammar.GreaterEqual || measureOf(test.Args[0]) != review.ByCount {
		return r.unfit()
	}
	at := r.numberToken(test.Args[1])
	if at < 0 || !r.isLowerBound(at) || r.countsOther(at+1) {
		return r.unfit()
	}
	n, err := r.lowest(at)
	r.view.MinCount = n
	return err
}

// countsOther reports whether a word for anything but records stands at a token: "more than 3 tables".
func (r *reading) countsOther(token int) bool {
	if oneOf(r.word(token), "different distinct unique") {
		return true
	}
	return r.mentionAt(token) < 0 &&
		!slices.Contains([]cue{cueFree, cueActivity, cueStatements, cueJoint}, cmp.Or(cueOf(r.word(token)), "unit")) &&
		token < len(r.Tokens)
}

func (r *reading) readOrder(q *grammar.Query) error {
	limit, err := r.limit(q)
	switch {
	case err != nil:
		return err
	case q.Order == nil && limit > 0:
		return r.unfit()
	case q.Order == nil:
		return nil
	case q.Group == nil:
		return r.pick(q.Order[0], limit)
	case keyOf(q.Order[0].By) != "" && limit == 0:
		return nil
	case measureOf(q.Order[0].By) == "" || !q.Order[0].Descending:
		return r.unfit()
	}
	r.view.Sort = measureOf(q.Order[0].By)
	r.view.Top = limit
	return nil
}

// limit is 0 for none. The only one that the question need not spell is 1.
func (r *reading) limit(q *grammar.Query) (int, error) {
	if q.Limit == nil {
		return 0, nil
	}
	at := r.numberToken(q.Limit)
	if at < 0 && q.Limit.Op == grammar.One {
		return 1, nil
	}
	n, err := r.whole(at)
	if err == nil && n == 0 {
		return 0, r.unfit()
	}
	return n, err
}

// pick shows the first few records in an order.
func (r *reading) pick(order grammar.Sort, limit int) error {
	isByTime := columnOf(order.By) == timeColumn
	switch {
	case isByTime && order.Descending:
		r.view.Last = cmp.Or(limit, someRecords)
	case isByTime:
		r.view.Top = limit
	case sizeOf(order.By) != "" && order.Descending:
		r.view.Sort = sizeOf(order.By)
		r.view.Top = limit
	default:
		return r.unfit()
	}
	return nil
}
