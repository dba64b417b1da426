package console

import (
	"slices"
	"strings"

	"sqlgloss/review"
	"sqlgloss/review/page"
	"sqlgloss/review/present"
)

// shownRows bounds the groups or records on one page.
const shownRows = 200

var groupsRoute = route{
	action: "Sums up the log", tab: "groups", filters: true, options: append(viewKeyNames(), "format", "unverified"),
	check: (*visit).checkGroups, serve: (*visit).groups,
}

func viewKeyNames() (names []string) {
	for _, key := range review.ViewKeys {
		names = append(names, key.Name)
	}
	return names
}

// withoutView gives pairs for [visit.Link] that leave only the filters.
func withoutView() (pairs []string) {
	for _, name := range append(viewKeyNames(), "format") {
		pairs = append(pairs, name, "")
	}
	return pairs
}

// view is by user where the query asks for none.
func (v *visit) view() (view review.View, err error) {
	if !slices.ContainsFunc(viewKeyNames(), v.query.Has) {
		v.query.Set("group-by", "user")
	}
	for _, name := range viewKeyNames() {
		if !v.query.Has(name) {
			continue
		}
		if err := view.Set(name, v.Get(name)); err != nil {
			return view, badRequest("%v.", err)
		}
	}
	if err := view.Check(); err != nil {
		return view, badRequest("%v.", err)
	}
	return view, nil
}

func (v *visit) checkGroups() error {
	view, err := v.view()
	switch {
	case err != nil:
		return err
	case view.Sums():
		return v.checkDownload("csv", "json", "")
	case v.query.Has("format"):
		return badRequest("Only groups and counts can be downloaded here.")
	}
	return nil
}

// ViewFields are the form's fields for what is shown of the matches.
func (v *visit) ViewFields() (fields []field) {
	labels := map[string]string{
		"last": "only the last", "group-by": "group by", "count": "only count", "min-count": "groups of at least",
		"sort": "greatest first by", "top": "only the first",
	}
	choices := map[string][]string{"group-by": review.GroupKeys, "sort": {review.ByCount, review.ByRows, review.ByTime}}
	for _, key := range review.ViewKeys {
		fields = append(fields, field{
			Name: key.Name, Label: labels[key.Name], Value: v.Get(key.Name), Help: key.Help,
			Switch: key.Value == "", Choices: choices[key.Name],
		})
	}
	return fields
}

type groupsPage struct {
	Sums    bool
	Keys    []string
	Rows    []groupRow
	Totals  string
	Entries []*review.Entry
	IsCut   bool
	Unseen  string
}

type groupRow struct {
	*review.Group
	Link string // to its records, if filters can name them
}

func (v *visit) groups() error {
	view, err := v.view()
	if err != nil {
		return err
	}
	source, countUnseen := v.source.WatchUnseen(v.filter)
	p := groupsPage{Sums: view.Sums()}
	if p.Sums {
		grouping, err := source.Groups(v.r.Context(), v.filter, view, v.settings.Zone)
		if err != nil {
			return err
		}
		if v.query.Has("format") {
			return v.downloadGroups(grouping)
		}
		v.addGroups(&p, grouping)
	} else if err := v.addPicked(&p, source, view); err != nil {
		return err
	}
	unseen, err := countUnseen(v.r.Context())
	if err != nil {
		return err
	}
	p.Unseen = present.Unseen(unseen)
	v.show("groups", p)
	return nil
}

func (v *visit) downloadGroups(grouping *review.Grouping) error {
	if v.isIncomplete() {
		return errIncomplete
	}
	format := v.downloadRows("groups")
	return present.Groups(v.w, grouping, format, v.settings.Zone)
}

func (v *visit) addGroups(p *groupsPage, grouping *review.Grouping) {
	p.Keys = grouping.Keys
	p.Totals = present.GroupTotals(grouping)
	p.IsCut = len(grouping.Groups) > shownRows
	for _, group := range grouping.Groups[:min(len(grouping.Groups), shownRows)] {
		p.Rows = append(p.Rows, groupRow{group, v.recordsOf(grouping.Keys, group)})
	}
}

func (v *visit) recordsOf(keys []string, group *review.Group) string {
	var pairs []string
	for i, key := range keys {
		if fieldLabels[key] == "" || strings.ContainsAny(group.Values[i], ",*") {
			return ""
		}
		pairs = append(pairs, key, group.Values[i])
	}
	return v.Search("/feed", pairs...)
}

func (v *visit) addPicked(p *groupsPage, source *review.Source, view review.View) error {
	p.IsCut = view.Last > shownRows
	view.Last = min(view.Last, shownRows)
	for e, err := range source.Pick(v.r.Context(), v.filter, view) {
		if err != nil {
			return err
		}
		if len(p.Entries) == shownRows {
			p.IsCut = true
			break
		}
		p.Entries = append(p.Entries, page.Brief(e))
	}
	if view.Last > 0 {
		slices.Reverse(p.Entries) // as in the feed
	}
	return nil
}
