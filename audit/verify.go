package audit

import (
	"bytes"
	"cmp"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"time"
)

// Range is a run of records, by their numbers. The zero value is empty.
type Range struct {
	From    uint64 `json:"from"`
	Through uint64 `json:"through"`
}

// join gives the smallest range that holds both.
func (r Range) join(other Range) Range {
	if r == (Range{}) || other == (Range{}) {
		return cmp.Or(r, other)
	}
	return Range{min(r.From, other.From), max(r.Through, other.Through)}
}

func (r Range) overlaps(other Range) bool { return r.From <= other.Through && other.From <= r.Through }

// LateSeal says that records lay unsealed on the disk until the writer next started.
type LateSeal struct {
	Range
	Signed time.Time `json:"signed"`
}

// Verdict describes a chain, as far as it verified.
type Verdict struct {
	Log   string `json:"log"`   // see [LogID]
	First uint64 `json:"first"` // the number of its first record; 0 if it has none
	Last  uint64 `json:"last"`
	Head  string `json:"hash"`           // the last record's hash
	Torn  bool   `json:"torn,omitempty"` // an unfinished line follows the last record

	Seals    int         `json:"seals"`
	Keys     []PublicKey `json:"keys,omitempty"`     // the roots that the seals lead to
	Unsealed Range       `json:"unsealed,omitzero"`  // the records after the last seal
	Late     []LateSeal  `json:"late,omitempty"`     // after a crash, or when seals were first used
	Retained uint64      `json:"retained,omitempty"` // retention removed the records up to this one
	// KeptSince is the first day that retention left, if it removed any. All from that day on is vouched for.
	KeptSince    time.Time     `json:"kept_since,omitzero"`
	Disturbances []Disturbance `json:"disturbances,omitempty"`

	// Certified is the chain that its certificate says this is, and Known are those that the folder had then.
	// The caller, who sees the whole folder, compares them. A log from before working keys has neither.
	Certified *Chain  `json:"-"`
	Known     []Chain `json:"-"`
}

// Verifier checks a chain and its seals. The log must be sealed throughout, but for what a crash can leave at its end.
type Verifier struct {
	// Keys are the roots that the seals must lead to. With none, any root will do,
	// which shows damage but not forgery.
	Keys []PublicKey
	// Visit, if set, is given each record whose hash fits, up to the first fault. Its error ends the check.
	Visit func(h Header, line []byte) error
	// Skim, if set, gives a Skimmer for each stretch of the log. Visit may then be spared the lines that it does not need.
	Skim func() Skimmer
	// Cores is how many segments are read at once. The default is one for each core.
	Cores int

	sealsOptional bool
}

// Verify checks the hashes of the log in dir, and such seals as it has. It is for logs that may have none.
func Verify(dir string) (Verdict, error) { return Verifier{sealsOptional: true}.Folder(dir) }

// Folder checks the log in dir. It gives a *Damage for the first record or segment that
// was edited, removed, inserted or moved. Records missing from the end show only
// against a Verdict that was kept elsewhere.
func (v Verifier) Folder(dir string) (Verdict, error) {
	segments, err := Segments(dir)
	if err != nil {
		return Verdict{}, err
	}
	c := check{Verifier: v, place: Damage{Path: dir}}
	for s := range v.skimAll(segments) {
		if err := c.segment(s, s.Segment == segments[len(segments)-1]); err != nil {
			return c.conclude(err)
		}
		s.Done()
	}
	return c.conclude(nil)
}

// Lines checks a copy of a log, whose lines each gives in order. Damage is placed at name.
func (v Verifier) Lines(name string, each func(visit func(line []byte) error) error) (Verdict, error) {
	c := check{Verifier: v, place: Damage{Path: name}}
	skimmer := v.skimmer()
	err := each(func(line []byte) error {
		h, err := c.line(line)
		if err == nil {
			skimmer.Line(h, line)
		}
		return err
	})
	if err == nil {
		skimmer.Done()
	}
	return c.conclude(err)
}

// check is one run of a Verifier.
type check struct {
	Verifier
	found Verdict
	chain chain
	keys  succession

	place    Damage // of the current line
	start    Damage // of the first record
	open     Damage // of the first record after the last seal
	sealed   uint64 // the last seal's number
	stopped  uint64 // a stop record after it
	retained uint64 // what a retention record after it says

	firstTime     time.Time
	earliest      Header // the record with the earliest time
	earliestPlace Damage

	holes      []hole
	beforeHole Verdict
}

func (d Damage) because(format string, args ...any) error {
	d.Err = fmt.Errorf(format, args...)
	return &d
}

func (c *check) verdict() Verdict {
	v := c.found
	if v.Last > c.sealed {
		v.Unsealed = Range{max(c.sealed+1, v.First), v.Last}
	}
	if v.Last > 0 {
		v.Head = hex.EncodeToString(c.chain.head[:])
	}
	if v.First > 1 {
		v.KeptSince = cmp.Or(c.keys.firstDay, c.firstTime.UTC().Truncate(day))
	}
	return v
}

func (c *check) segment(s *skim, newest bool) error {
	var times span
	err := s.each(func(p *piece) error {
		c.place = Damage{Path: s.Path, Line: p.number}
		if p.run.last != 0 {
			c.pass(&p.run, s.Skimmer)
			times.add(p.run.earliest.time)
			times.add(p.run.latest)
			return nil
		}
		if p.number == 1 {
			if err := c.segmentName(s.Segment, p.line); err != nil {
				return err
			}
		}
		h, err := c.line(p.line)
		if err == nil && !h.Time.Before(s.Day.Add(day)) {
			return c.place.because("the file's name does not fit the time of record %d", h.Seq)
		}
		times.add(h.Time)
		return err
	})
	whole := Damage{Path: s.Path, Line: 1}
	switch stored := s.storedSpan(); {
	case newest && !s.compressed() && errors.Is(err, errTorn):
		c.found.Torn = true
	case err != nil:
		return err
	case !newest && !times.set:
		return whole.because("the segment is empty")
	case stored.set && stored != times:
		return whole.because("the range of times at the file's end does not fit its records, so a search could miss them")
	}
	return nil
}

// pass takes a run, which follows the line that was taken last.
func (c *check) pass(r *routine, skimmer Skimmer) {
	c.chain.seq = r.last
	c.chain.head = r.head
	c.found.Last = r.last
	if r.earliest.time.Before(c.earliest.Time) {
		c.earliest = Header{Seq: r.earliest.seq, Time: r.earliest.time}
		c.earliestPlace = Damage{Path: c.place.Path, Line: r.earliest.line}
	}
	if len(c.holes) == 0 {
		skimmer.Passed(r.latest)
	}
}

// segmentName compares a segment's name with its first line. One that has lost its start is left to be found as a hole.
func (c *check) segmentName(s Segment, line []byte) error {
	l, err := parseLink(line)
	if err != nil || l.seq == s.First {
		return nil
	}
	if _, opens := statedPrev(l.body); !opens && l.seq > max(s.First, c.chain.seq+1) {
		return nil
	}
	return c.place.because("the file's name does not fit its first record, %d", l.seq)
}

func (c *check) line(line []byte) (Header, error) {
	h, err := Peek(line)
	if err != nil {
		return h, c.place.because("%w", err)
	}
	l, err := parseLink(line)
	if err != nil {
		return h, c.place.because("%w", err)
	}
	prev, opens := statedPrev(l.body)
	if c.found.First == 0 {
		c.begin(h, l, prev)
	}
	const misplaced = "record %d stands where record %d belongs"
	switch want := c.chain.seq + 1; {
	case c.found.Last == 0 && l.seq > 1 && !opens:
		c.crossHole(l, 1, fmt.Errorf("the records before %d are missing", l.seq))
	case l.seq > want:
		c.crossHole(l, want, fmt.Errorf(misplaced, l.seq, want))
	case l.seq < want:
		err = c.place.because(misplaced, l.seq, want)
	default:
		err = c.extend(h, l, line, opens)
	}
	if err != nil {
		return h, err
	}
	c.observe(h, line)
	if c.Visit != nil && len(c.holes) == 0 {
		err = c.Visit(h, line)
	}
	return h, err
}

// begin takes the first record's word for where the chain stood.
func (c *check) begin(h Header, l link, prev digest) {
	c.found.First = l.seq
	c.chain.seq = l.seq - 1
	c.start = c.place
	c.firstTime = h.Time
	if l.seq == 1 {
		c.found.Log = logID(l.hash)
	} else {
		c.chain.head = prev
	}
}

// extend takes the record that comes next.
func (c *check) extend(h Header, l link, line []byte, opens bool) (err error) {
	switch {
	case c.chain.hashWith(l.body) != l.hash:
		err = c.place.because("record %d does not match its hash", l.seq)
	case h.Event == EventSeal:
		err = c.seal(l)
	default:
		err = c.unsealed(h, line, opens)
	}
	if err != nil {
		return err
	}
	c.chain.seq, c.chain.head = l.seq, l.hash
	c.found.Last = l.seq
	return nil
}

func (c *check) observe(h Header, line []byte) {
	if c.earliest.Seq == 0 || h.Time.Before(c.earliest.Time) {
		c.earliest, c.earliestPlace = h, c.place
	}
	if h.Event != EventRecovery {
		return
	}
	if d := detailOf[Disturbance](line); d.Cause != "" {
		d.Seq, d.Time = h.Seq, h.Time
		c.found.Disturbances = append(c.found.Disturbances, d)
	}
}

// statedPrev reads the prev field, which only a segment's first record has.
func statedPrev(body []byte) (prev digest, ok bool) {
	const open = `,"prev":"`
	if bytes.HasSuffix(body, []byte(`=="`)) {
		body = body[:max(0, bytes.LastIndex(body, []byte(signatureOpen)))]
	}
	at := len(body) - len(open) - 2*len(prev) - 1
	if at < 0 || string(body[at:at+len(open)]) != open {
		return prev, false
	}
	_, err := hex.Decode(prev[:], body[at+len(open):len(body)-1])
	return prev, err == nil
}

func (c *check) seal(l link) error {
	f := &c.found
	seal, err := openSeal(c.chain.head, l.body)
	if err != nil {
		return c.place.because("seal %d %w (it is the first seal after record %d)", l.seq, err, c.sealed)
	}
	if err := c.vouch(seal, l.seq); err != nil {
		return c.place.because("seal %d %w", l.seq, err)
	}
	if f.Log != "" && seal.Log != f.Log {
		return c.place.because("seal %d names another log, %.16s", l.seq, seal.Log)
	}
	if seal.Reason == sealRestart && l.seq > f.First {
		f.Late = append(f.Late, LateSeal{Range{max(c.sealed+1, f.First), l.seq - 1}, seal.Signed})
	}
	f.Log = seal.Log
	f.Retained = max(f.Retained, c.retained)
	f.Seals++
	c.sealed = l.seq
	c.stopped = 0
	return nil
}

// unsealed takes a record that waits for its seal, and fails where the writer would have made one.
func (c *check) unsealed(h Header, line []byte, opens bool) error {
	if h.Seq == max(c.sealed+1, c.found.First) {
		c.open = c.place
	}
	switch h.Event {
	case EventStop:
		c.stopped = h.Seq
	case EventRetention:
		c.retained = detailOf[retentionDetail](line).Through
	}
	overdue := h.Seq > c.sealed+1 && (opens || h.Seq-c.sealed > maxUnsealed)
	if !c.sealsOptional && c.sealed > 0 && overdue {
		return c.open.because("seals were removed: records %d to %d have none, which no crash explains", c.sealed+1, h.Seq)
	}
	return nil
}

// conclude gives the result of a check that has read all, or that err has ended.
func (c *check) conclude(err error) (Verdict, error) {
	if _, damaged := errors.AsType[*Damage](err); err != nil && !damaged {
		return c.verdict(), err
	}
	verdict := c.beforeHole
	crossed := len(c.holes) > 0
	if err == nil {
		c.checkStart()
	}
	if !crossed {
		verdict = c.verdict()
	}
	verdict.Disturbances = c.found.Disturbances
	switch {
	case len(c.holes) > 0:
		err = c.explainHoles(err)
	case err == nil:
		err = c.finish()
	}
	return verdict, err
}

// checkStart takes the records before the first for a hole, unless retention removed them.
func (c *check) checkStart() {
	f := &c.found
	if c.sealsOptional {
		f.Retained = max(f.Retained, c.retained)
	}
	if f.Certified != nil && f.Certified.Folder != "" {
		f.Retained = 0 // retention does not touch subfolders
	}
	if f.First <= f.Retained+1 || len(c.holes) > 0 && c.holes[0].From < f.First {
		return
	}
	missing := hole{Range{f.Retained + 1, f.First - 1}, c.start}
	missing.place.Err = fmt.Errorf("records %d to %d are missing, and no sealed retention record accounts for them",
		missing.From, missing.Through)
	c.holes = slices.Insert(c.holes, 0, missing)
}

func (c *check) finish() error {
	f := &c.found
	firstDay := c.keys.firstDay
	switch {
	case c.keys.unvouched != nil:
		return c.keys.unvouched
	case !firstDay.IsZero() && firstDay.Sub(c.earliest.Time) > daySlack:
		return c.earliestPlace.because("record %d is dated before %s, and so in the time that retention removed",
			c.earliest.Seq, firstDay.Format(time.DateOnly))
	case c.sealsOptional:
		return nil
	case f.Last == 0:
		return c.place.because("the log has no records")
	case f.Seals == 0:
		return c.start.because("records %d to %d have no seal: the seals were removed, or the log is older than its key",
			f.First, f.Last)
	case c.stopped > 0 && (!f.Torn || c.stopped < f.Last):
		return c.open.because("seals were removed: the proxy stopped in good order at record %d, but no seal follows",
			c.stopped)
	}
	return nil
}
