package review

import (
	"slices"
	"time"

	"sqlgloss/audit"
)

// Survey sums up a period while the logs are verified, which spares reading it again. It gets the entries
// that [Source.Each] gives for that period with NoConsole, but in no order, and on many goroutines.
type Survey struct {
	Since, Until time.Time
	// Fields are those that the sum needs, as for [audit.NewPicker]. Seq, Time and Event are always set.
	Fields []string
	// NewPart starts the sum of one part of a log. add is called on that part's goroutine, and must keep
	// nothing of the entry. Then done is called, for one part after another.
	NewPart func() (add func(*Entry), done func())
	// Complete is set if all logs were intact, and each entry could be read. If not, the sum is of no use.
	Complete bool
}

// logSurvey is a Survey's work on one log.
type logSurvey struct {
	*Survey
	log     Log
	running map[uint64]string // the begin records that nothing has cited so far
}

// partSurvey is its work on one part.
type partSurvey struct {
	*logSurvey
	add    func(*Entry)
	done   func()
	picker *audit.Picker
	entry  Entry

	first      uint64
	begun      map[uint64]string // the part's own begin records that it has not cited so far
	cited      []uint64          // those of earlier parts that it cites
	unreadable bool
}

func (t *logSurvey) newPart() *partSurvey {
	p := &partSurvey{logSurvey: t, picker: audit.NewPicker(t.Fields...), begun: map[uint64]string{}}
	p.add, p.done = t.NewPart()
	p.entry.Log = t.log
	return p
}

func (p *partSurvey) take(h *audit.Header, line []byte) {
	if p.first == 0 {
		p.first = h.Seq
	}
	if h.Begin >= p.first {
		delete(p.begun, h.Begin)
	} else if h.Begin != 0 {
		p.cited = append(p.cited, h.Begin)
	}
	switch {
	case h.Time.Before(p.Since), !h.Time.Before(p.Until):
	case h.Event == audit.EventSeal, h.Event == audit.EventConsole:
	case h.Event == audit.EventBegin:
		p.begun[h.Seq] = string(line)
	case p.picker.Pick(h, line, &p.entry.Record) != nil:
		p.unreadable = true
	default:
		p.add(&p.entry)
	}
}

// end joins the part to those before it.
func (p *partSurvey) end() {
	p.done()
	p.Complete = p.Complete && !p.unreadable
	for _, seq := range p.cited {
		delete(p.running, seq)
	}
	for seq, line := range p.begun {
		p.running[seq] = line
	}
}

// addUnfinished adds the statements that have only a begin record.
func (t *logSurvey) addUnfinished() {
	add, done := t.NewPart()
	defer done()
	for _, line := range t.running {
		var e Entry
		if e.decode(t.log, line) != nil {
			t.Complete = false
			return
		}
		add(&e)
	}
}

// skimmer lets the check pass over the records that tell p nothing but their time. heads are those of p's log.
func (p *Proof) skimmer(heads []Head, survey *logSurvey) audit.Skimmer {
	var part *partSurvey
	done := func() {}
	if survey != nil {
		part = survey.newPart()
		done = part.end
	}
	sawChange := false
	take := func(h audit.Header, line []byte) (visit bool) {
		if part != nil {
			part.take(&h, line)
		}
		switch h.Event {
		case audit.EventQuery, audit.EventBegin, audit.EventAsk, audit.EventCommand, audit.EventTransaction,
			audit.EventConnect, audit.EventChangeUser, audit.EventDisconnect:
		case audit.EventChange:
			visit = !sawChange
			sawChange = true
		default:
			visit = true
		}
		return visit || slices.ContainsFunc(heads, func(head Head) bool { return head.Seq == h.Seq })
	}
	return audit.Skimmer{Line: take, Passed: p.coverUntil, Done: done}
}
