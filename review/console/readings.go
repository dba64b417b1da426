package console

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"sqlgloss/audit"
	"sqlgloss/review"
	"sqlgloss/review/page"
	"sqlgloss/review/present"
)

const (
	maxConsoles = 32 // at once on a folder; each has a subfolder, since a chain has one writer
	// maxRefusals a minute get a record each. The rest are counted, so that they cannot fill the disk.
	maxRefusals = 10
)

// ErrUnrecorded says that the console does not start, because it cannot open its own chain.
var ErrUnrecorded = errors.New("readings cannot be recorded")

// readings is the console's own chain.
type readings struct {
	dir string
	log *audit.Writer

	mu         sync.Mutex
	minute     time.Time
	refusals   int    // recorded in that minute
	unrecorded uint64 // since the last refusal that was recorded
}

func openReadings(o Options) (*readings, error) {
	for n := 1; ; n++ {
		name := review.ConsoleFolder
		if n > 1 {
			name = fmt.Sprint(review.ConsoleFolder, "-", n)
		}
		log, err := audit.OpenSubfolder(o.Dir, name, o.Log)
		if err == nil {
			return &readings{dir: filepath.Join(o.Dir, name), log: log}, nil
		}
		if !errors.Is(err, audit.ErrLocked) || n == maxConsoles {
			return nil, fmt.Errorf("%w: %w", ErrUnrecorded, err)
		}
	}
}

func recordOf(r *http.Request) *audit.Record {
	browser := page.Name(strings.ToValidUTF8(r.UserAgent(), "?"))
	return &audit.Record{Event: audit.EventConsole, User: readerOf(r).name, Client: r.RemoteAddr, Program: browser}
}

// record returns once the reading is on disk. action is a sentence without its end.
func (l *readings) record(r *http.Request, action string, query url.Values, mask func(string) string) error {
	asked := map[string]string{}
	var terms []string
	for _, key := range slices.Sorted(maps.Keys(query)) {
		asked[key] = strings.ToValidUTF8(mask(query.Get(key)), "?")
		terms = append(terms, key+" = "+present.Line(asked[key]))
	}
	action += " in the console"
	if len(terms) > 0 {
		action += ", with " + strings.Join(terms, ", ")
	}
	rec := recordOf(r)
	rec.Outcome = audit.OutcomeOK
	rec.Explanation = action + "."
	rec.Detail, _ = json.Marshal(map[string]any{"path": r.URL.Path, "query": asked}) // strings always encode
	return l.write(rec)
}

// write returns once rec is on disk.
func (l *readings) write(rec *audit.Record) error {
	if err := l.log.Admit(); err != nil {
		return err
	}
	if err := l.log.Append(rec); err != nil {
		return err
	}
	return l.log.Sync()
}

// refuse records a refusal. Its sentence must not have a wrong token, which may be a mistyped right one.
func (l *readings) refuse(rec *audit.Record, sentence string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if minute := time.Now().Truncate(time.Minute); !minute.Equal(l.minute) {
		l.minute = minute
		l.refusals = 0
	}
	l.refusals++
	if l.refusals > maxRefusals {
		l.unrecorded++
		return
	}
	l.recordUnrecorded()
	l.appendRefusal(rec, sentence)
}

func (l *readings) recordUnrecorded() {
	if l.unrecorded > 0 {
		sentence := "The console was given " + present.Count(l.unrecorded, "more wrong token") +
			", or other requests that it refused."
		l.appendRefusal(&audit.Record{Event: audit.EventConsole}, sentence)
		l.unrecorded = 0
	}
}

func (l *readings) appendRefusal(rec *audit.Record, sentence string) {
	rec.Outcome = audit.OutcomeError
	rec.Explanation = sentence
	_ = l.log.Append(rec) // the writer reports a failing disk, and counts what it loses
}

func (l *readings) close() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.recordUnrecorded()
	return l.log.Close()
}
