package review

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strconv"
	"strings"
)

// View says what is shown of a search's matches: all of them, some of them, or their sums.
type View struct {
	GroupBy  []string // some of [GroupKeys]
	Count    bool     // only the sum of all matches
	MinCount int      // of a group's records
	Sort     string   // one of the measures, by which the greatest comes first
	Top      int
	Last     int
}

// The measures.
const (
	ByCount = "count"
	ByRows  = "rows"
	ByTime  = "time"
)

const (
	// A sorted search holds its records in memory.
	defaultSorted, maxSorted = 10, 1000
	maxGroupKeys             = 3
)

// ViewKeys lists the names that [View.Set] takes.
var ViewKeys = []FilterKey{
	{"group-by", "KEY", "sum up the matches by up to three of: " + strings.Join(GroupKeys, ", ")},
	{"count", "", "only sum up all matches"},
	{"min-count", "N", "only groups of at least this many records"},
	{"sort", "MEASURE", "the greatest first, by rows or time; groups also by count"},
	{"top", "N", "only the first N groups or matches"},
	{"last", "N", "only the last N matches"},
}

// IsViewKey reports whether name is one of [ViewKeys].
func IsViewKey(name string) bool {
	return slices.ContainsFunc(ViewKeys, func(key FilterKey) bool { return key.Name == name })
}

// Set gives v one of [ViewKeys]. [View.Check] must follow the last call.
func (v *View) Set(key, value string) error {
	if err := v.set(key, strings.TrimSpace(value)); err != nil {
		return fmt.Errorf("%s is %.80q: %w", key, value, err)
	}
	return nil
}

func (v *View) set(key, value string) error {
	numbers := map[string]*int{"last": &v.Last, "top": &v.Top, "min-count": &v.MinCount}
	switch {
	case numbers[key] != nil:
		n, err := strconv.Atoi(value)
		if err != nil || n < 0 {
			return errors.New("want a whole number")
		}
		*numbers[key] = n
	case key == "count":
		count, err := strconv.ParseBool(value)
		if err != nil {
			return errors.New("want true or false")
		}
		v.Count = count
	case key == "sort":
		if value != ByCount && value != ByRows && value != ByTime {
			return errors.New("want count, rows or time")
		}
		v.Sort = value
	case key == "group-by":
		return v.addGroupKeys(value)
	default:
		return errors.New("there is no such option")
	}
	return nil
}

func (v *View) addGroupKeys(list string) error {
	for key := range strings.SplitSeq(list, ",") {
		key = strings.TrimSpace(key)
		if !slices.Contains(GroupKeys, key) {
			return fmt.Errorf("want some of %s", strings.Join(GroupKeys, ", "))
		}
		if !slices.Contains(v.GroupBy, key) {
			v.GroupBy = append(v.GroupBy, key)
		}
	}
	if len(v.GroupBy) > maxGroupKeys {
		return fmt.Errorf("want at most %d keys", maxGroupKeys)
	}
	return nil
}

// Check refuses options that do not go together.
func (v View) Check() error {
	isGrouped := len(v.GroupBy) > 0
	isRanked := v.Sort != "" || v.Top > 0
	switch {
	case v.Last > 0 && (v.Sums() || isRanked):
		return errors.New("last cannot go with group-by, count, sort or top")
	case v.Count && (isGrouped || isRanked):
		return errors.New("count cannot go with group-by, sort or top")
	case !isGrouped && (v.MinCount > 0 || v.Sort == ByCount):
		return errors.New("min-count, and a sort by count, need group-by")
	case !isGrouped && v.Sort != "" && v.Top > maxSorted:
		return fmt.Errorf("top is at most %d where records are sorted", maxSorted)
	}
	return nil
}

// Sums reports whether the view is one for [Source.Groups], and not for [Source.Pick].
func (v View) Sums() bool { return v.Count || len(v.GroupBy) > 0 }

// Pick is Entries for those that v shows, in its order.
func (s *Source) Pick(ctx context.Context, f Filter, v View) iter.Seq2[*Entry, error] {
	switch {
	case v.Last > 0:
		return s.Last(ctx, f, v.Last)
	case v.Sort != "":
		return greatest(s.Entries(ctx, f), v.Sort, cmp.Or(v.Top, defaultSorted))
	case v.Top > 0:
		return window(s.Entries(ctx, f), 0, v.Top)
	}
	return s.Entries(ctx, f)
}

// greatest gives the n statements with the most rows or time, and the earlier of equals.
func greatest(entries iter.Seq2[*Entry, error], measure string, n int) iter.Seq2[*Entry, error] {
	size := func(e *Entry) uint64 {
		var one Sum
		one.add(e)
		return one.measure(measure)
	}
	return pushed(func(emit func(*Entry) error) error {
		var best []*Entry
		for e, err := range entries {
			if err != nil {
				return err
			}
			at := len(best)
			for at > 0 && size(best[at-1]) < size(e) {
				at--
			}
			if at < n && (e.IsStatement() || e.Rows != nil) {
				best = slices.Insert(best[:min(len(best), n-1)], at, e)
			}
		}
		for _, e := range best {
			if err := emit(e); err != nil {
				return err
			}
		}
		return nil
	})
}
