package review

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"sqlgloss/audit"
	"sqlgloss/review/store"
)

// Trust says where the keys came from that a log's seals were checked against.
type Trust string

// The origins of keys. Only the first shows anything of someone who could write to the store.
const (
	TrustGiven  Trust = "given"  // from the caller
	TrustFolder Trust = "folder" // the folder's own copy
	TrustSeals  Trust = "seals"  // each seal's own word
)

// Head names a log's last record at some moment. Kept elsewhere, it shows a cut tail later.
type Head struct {
	Log  string
	Seq  uint64
	Hash string
}

func (h Head) String() string { return fmt.Sprintf("%s:%d:%s", h.Log, h.Seq, h.Hash) }

var headForm = regexp.MustCompile(`^([0-9a-f]{16}):([1-9][0-9]{0,18}):([0-9a-f]{64})$`)

// ParseHead reads the form of [Head.String].
func ParseHead(text string) (Head, error) {
	parts := headForm.FindStringSubmatch(strings.ToLower(strings.TrimSpace(text)))
	if parts == nil {
		return Head{}, fmt.Errorf("%.120q is not a head: want LOG:NUMBER:HASH, as verify prints it", text)
	}
	seq, _ := strconv.ParseUint(parts[2], 10, 64)
	return Head{parts[1], seq, parts[3]}, nil
}

// VerifyOptions are what the checker kept, or knows, for themselves. All may be empty.
type VerifyOptions struct {
	Keys  []audit.PublicKey
	Heads []Head
	// Removed are the ids of logs that were removed on purpose.
	Removed []string
	// KeptSince is a time from which on retention must have removed nothing.
	KeptSince time.Time
	// Cores, if set, bounds a check that runs beside other work.
	Cores int
}

// Proof is the verdict on one log. If it has Damage, the rest describes the records before that.
type Proof struct {
	audit.Verdict
	Folder string `json:"folder,omitempty"`
	Proxy  string `json:"proxy,omitempty"`
	Damage string `json:"damage,omitempty"` // what is wrong and where; empty if the log is intact
	Trust  Trust  `json:"trust"`
	// DoubtedFrom is, in a damaged log, the first record that nothing vouches for.
	DoubtedFrom uint64 `json:"doubted_from,omitempty"`

	// Checked are the numbers of the kept heads that fit, and Expired of those whose record retention removed.
	Checked []uint64 `json:"heads_checked,omitempty"`
	Expired []uint64 `json:"heads_expired,omitempty"`

	// Gone are chains that this one's certificate tells of and the store lacks, where that is not damage.
	Gone []audit.Chain `json:"gone,omitempty"`

	// From and To span the time that the proxy's records cover, less Gaps. They are
	// zero for a subfolder's log, which is no work of the proxy.
	From    time.Time `json:"from,omitzero"`
	To      time.Time `json:"to,omitzero"`
	Stopped bool      `json:"stopped,omitempty"` // the last run ended in good order
	Gaps    []Gap     `json:"gaps,omitempty"`
	// Setups are the records of the proxy's starts and reloads, which hold its settings.
	Setups []audit.Record `json:"-"`
	// Observed says that the log has records of an observer, and Watches are the times that those tell of.
	Observed bool          `json:"-"`
	Watches  []audit.Watch `json:"-"`
	// Marks are the reviewers' marks in a console's log, as far as that verified.
	Marks []Mark `json:"-"`
}

// IsOfConsole is true for the chain in which a console records readings and marks.
func (p *Proof) IsOfConsole() bool { return strings.HasPrefix(p.Folder, ConsoleFolder) }

// Intact reports whether the log verified.
func (p *Proof) Intact() bool { return p.Damage == "" }

func (p *Proof) doubts(seq uint64) bool { return !p.Intact() && seq >= p.DoubtedFrom }

// Records is the number of records that verified, seals included.
func (p *Proof) Records() uint64 {
	if p.Last == 0 {
		return 0
	}
	return p.Last - p.First + 1
}

// CurrentHead is what to keep for the next check.
func (p *Proof) CurrentHead() Head { return Head{p.Log, p.Last, p.Head} }

// Verify checks every log from end to end. Damage is no error: it stands in the log's Proof.
// A log that is gone gets a Proof of its own, if a kept head or another log's certificate tells of it.
func (s *Source) Verify(ctx context.Context, opts VerifyOptions) ([]Proof, error) {
	return s.VerifyAndSurvey(ctx, opts, nil)
}

// VerifyAndSurvey is Verify, and feeds survey on the way, unless that is nil.
func (s *Source) VerifyAndSurvey(ctx context.Context, opts VerifyOptions, survey *Survey) ([]Proof, error) {
	if survey != nil {
		survey.Complete = true
	}
	chains, err := s.chains(ctx)
	if err != nil {
		return nil, err
	}
	proofs, trust, err := s.verify(ctx, chains, opts, survey)
	if err != nil {
		return nil, err
	}
	proofs = addGoneChains(proofs, opts.Removed)
	for _, head := range opts.Heads {
		if !slices.ContainsFunc(proofs, func(p Proof) bool { return p.Log == head.Log }) {
			damage := fmt.Sprintf("the log of the kept head, with %d records or more, was removed or replaced", head.Seq)
			proofs = append(proofs, Proof{Verdict: audit.Verdict{Log: head.Log}, Trust: trust, Damage: damage})
		}
	}
	for _, p := range proofs {
		if !p.Intact() && s.Unverified != nil {
			s.Unverified(p)
		}
	}
	return proofs, nil
}

// VerifyConsoles checks only the consoles' chains, against the store's own key.
func (s *Source) VerifyConsoles(ctx context.Context) ([]Proof, error) {
	chains, err := s.chains(ctx)
	if err != nil {
		return nil, err
	}
	isOther := func(c store.Chain) bool { return !strings.HasPrefix(c.Log().Folder, ConsoleFolder) }
	chains = slices.DeleteFunc(chains, isOther)
	proofs, _, err := s.verify(ctx, chains, VerifyOptions{}, nil)
	return proofs, err
}

func (s *Source) verify(
	ctx context.Context, chains []store.Chain, opts VerifyOptions, survey *Survey,
) (_ []Proof, _ Trust, err error) {
	trust := TrustGiven
	if len(opts.Keys) == 0 {
		trust = TrustFolder
		opts.Keys, err = s.store.PublicKeys()
	}
	if err != nil {
		return nil, "", err
	}
	if len(opts.Keys) == 0 {
		trust = TrustSeals
	}
	var proofs []Proof
	for _, c := range chains {
		p := Proof{Folder: c.Log().Folder, Trust: trust}
		if err := p.check(ctx, c, opts, survey); err != nil {
			return nil, "", err
		}
		proofs = append(proofs, p)
	}
	return proofs, trust, nil
}

// addGoneChains looks for each chain that a certificate tells of. Whoever has the folder can begin
// a new chain in the place of an old one, but not without its certificate naming the old one.
func addGoneChains(proofs []Proof, removed []string) []Proof {
	seen := map[audit.Chain]bool{}
	for _, p := range proofs {
		seen[audit.Chain{Folder: p.Folder, Log: p.Log}] = true
	}
	var failed []Proof
	for i := range proofs {
		p := &proofs[i]
		for _, known := range p.Known {
			if seen[known] {
				continue
			}
			seen[known] = true
			// Without a kept key, a forger need not have left the certificate, so this is the owner's doing.
			if p.Trust != TrustGiven || slices.Contains(removed, known.Log) {
				p.Gone = append(p.Gone, known)
				continue
			}
			damage := fmt.Sprintf("it was removed or replaced, yet was there when log %s was certified. "+
				"If that was meant, give --removed %s", p.Log, known.Log)
			failed = append(failed,
				Proof{Verdict: audit.Verdict{Log: known.Log}, Folder: known.Folder, Trust: p.Trust, Damage: damage})
		}
	}
	return append(proofs, failed...)
}

var errNotTheHead = errors.New("its hash is not that of the kept head: it, or a record before it, was changed")

func (p *Proof) check(ctx context.Context, c store.Chain, opts VerifyOptions, survey *Survey) error {
	heads := slices.DeleteFunc(slices.Clone(opts.Heads), func(h Head) bool { return h.Log != c.Log().ID })
	slices.SortFunc(heads, func(a, b Head) int { return cmp.Compare(a.Seq, b.Seq) })
	visit := func(h audit.Header, line []byte) error {
		p.cover(h, line)
		if h.Event == audit.EventReview && p.IsOfConsole() {
			p.keepMark(line, c.Log())
		}
		for ; len(heads) > 0 && heads[0].Seq <= h.Seq; heads = heads[1:] {
			switch head := heads[0]; {
			case head.Seq < h.Seq:
				p.Expired = append(p.Expired, head.Seq)
			case strings.HasSuffix(string(line), head.Hash+`"}`):
				p.Checked = append(p.Checked, head.Seq)
			default:
				return &audit.Damage{Path: fmt.Sprint("record ", h.Seq), Err: errNotTheHead}
			}
		}
		return nil
	}
	var sum *logSurvey
	if survey != nil {
		sum = &logSurvey{Survey: survey, log: c.Log(), running: map[uint64]string{}}
	}
	allHeads := heads
	skim := func() audit.Skimmer { return p.skimmer(allHeads, sum) }
	verdict, err := c.Verify(ctx, audit.Verifier{Keys: opts.Keys, Visit: visit, Skim: skim, Cores: opts.Cores})
	if sum != nil {
		sum.addUnfinished()
		sum.Complete = sum.Complete && err == nil
	}
	p.Verdict = verdict
	p.Log = c.Log().ID
	damage, damaged := errors.AsType[*audit.Damage](err)
	unsealed := cmp.Or(p.Unsealed.From, p.Last+1) // whoever edits a record can redo the hashes up to the next seal
	switch {
	case damaged && errors.Is(damage.Err, errNotTheHead):
		p.Damage = damage.Error()
	case damaged:
		p.Damage = damage.Error()
		p.DoubtedFrom = unsealed
	case err != nil:
		return err
	case len(heads) > 0:
		p.Damage = fmt.Sprintf("the tail was cut: the log ends at record %d, but the kept head is record %d",
			p.Last, heads[len(heads)-1].Seq)
		p.DoubtedFrom = unsealed
	case verdict.Log != p.Log:
		p.Damage = "its records are those of another log, " + verdict.Log
	case p.Trust == TrustGiven && p.Certified != nil && p.Certified.Folder != p.Folder:
		p.Damage = fmt.Sprintf("it was certified for %s/ of the audit folder, and is elsewhere. "+
			"Put it back, and verify the whole folder", cmp.Or(p.Certified.Folder, "."))
	case !opts.KeptSince.IsZero() && p.KeptSince.After(opts.KeptSince):
		p.Damage = "retention removed more than it should: the log starts on " + p.KeptSince.Format(time.DateOnly)
		p.DoubtedFrom = p.Last + 1
	}
	if !p.Intact() {
		p.DoubtedFrom = max(p.DoubtedFrom, 1)
	}
	p.Marks = slices.DeleteFunc(p.Marks, func(m Mark) bool { return p.doubts(m.Seq) })
	return nil
}

func (p *Proof) keepMark(line []byte, log Log) {
	var r audit.Record
	if audit.Decode(string(line), &r) != nil {
		return
	}
	if m, ok := MarkOf(&r, log.ID); ok {
		p.Marks = append(p.Marks, m)
	}
}
