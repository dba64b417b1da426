package console

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"sqlgloss/review"
	"sqlgloss/review/page"
)

const (
	batchEvery = 400 * time.Millisecond
	maxHeld    = 10 * pageRows
	quietBeats = 50 // batches without news, after which one is sent anyway to keep the connection
)

// batch is one server-sent event.
type batch struct {
	Rows []string `json:"rows"` // HTML, oldest first
	// Settled are rows that the page may have with an unknown effect, and Gone the ids of those that it should drop.
	Settled []string `json:"settled,omitempty"`
	Gone    []string `json:"gone,omitempty"`
	Until   string   `json:"until,omitempty"` // for the link to older entries
	Error   string   `json:"error,omitempty"`
}

type told struct {
	entry *review.Entry
	news  review.News
}

// live streams new entries. However fast they come, a batch has only the last that fit on a page.
func (v *visit) live() error {
	from := v.filter.Since
	if v.Get("from") != "" {
		var err error
		from, err = v.instant("from")
		if err != nil {
			return err
		}
	}
	ctx, cancel := context.WithCancel(v.r.Context())
	news := make(chan told, pageRows)
	ended := make(chan error, 1)
	go func() {
		defer close(ended)
		ended <- v.source.Watch(ctx, v.filter, pageRows, from, func(e *review.Entry, why review.News) error {
			select {
			case news <- told{e, why}:
				return nil
			case <-ctx.Done():
				return ctx.Err()
			}
		})
	}()
	defer func() {
		cancel()
		<-ended
	}()

	v.w.Header().Set("Content-Type", "text/event-stream")
	ticker := time.NewTicker(batchEvery)
	defer ticker.Stop()
	var held []told
	beats := 0
	err := v.send(nil, nil)
	for err == nil {
		select {
		case t := <-news:
			held = append(held, t)
			if len(held) > maxHeld {
				held = lastOfPage(held)
			}
		case <-ticker.C:
			beats++
			if len(held) > 0 || beats >= quietBeats {
				err = v.send(held, nil)
				held = nil
				beats = 0
			}
		case failure := <-ended:
			_ = v.send(held, failure) // the reader may have left
			return nil
		}
	}
	return nil
}

// lastOfPage keeps the last of the new entries that fit on a page, and as many of the other news.
func lastOfPage(held []told) (kept []told) {
	var counts [review.Withdrawn + 1]int
	for _, t := range slices.Backward(held) {
		counts[t.news]++
		if counts[t.news] <= pageRows {
			kept = append(kept, t)
		}
	}
	slices.Reverse(kept)
	return kept
}

func (v *visit) send(held []told, failure error) error {
	b := batch{Rows: []string{}}
	var added []*review.Entry
	for _, t := range lastOfPage(held) {
		var row strings.Builder
		if err := v.templates.ExecuteTemplate(&row, "entry", page.Brief(t.entry)); err != nil {
			return err
		}
		switch t.news {
		case review.Added:
			b.Rows = append(b.Rows, row.String())
			added = append(added, t.entry)
		case review.Settled:
			b.Settled = append(b.Settled, row.String())
		case review.Withdrawn:
			b.Gone = append(b.Gone, fmt.Sprintf("r-%s-%d", t.entry.Log.ID, t.entry.Seq))
		}
	}
	if len(added) > 0 {
		b.Until = after(added)
	}
	if failure != nil {
		b.Error = failure.Error()
	}
	text, _ := json.Marshal(b) // strings always encode
	_, err := fmt.Fprintf(v.w, "data: %s\n\n", text)
	return err
}
