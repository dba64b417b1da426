package present

import (
	"bufio"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"time"

	"sqlgloss/audit"
	"sqlgloss/review"
)

// Proofs writes the verdict on each log, as Text or as JSON.
func Proofs(w io.Writer, proofs []review.Proof, format Format, zone *time.Location) error {
	out := bufio.NewWriter(w) // it keeps the first error for Flush
	for i, p := range proofs {
		if format == JSON {
			verdict := struct {
				Intact bool `json:"intact"`
				review.Proof
				Head string `json:"head,omitempty"`
			}{Intact: p.Intact(), Proof: p}
			if p.Intact() {
				verdict.Head = p.CurrentHead().String()
			}
			text, _ := json.Marshal(verdict)
			_, _ = out.Write(append(EscapeControls(text), '\n'))
			continue
		}
		if i > 0 {
			fmt.Fprintln(out)
		}
		fmt.Fprintln(out, Line(Verdict(&p)))
		for _, note := range Notes(&p, zone) {
			fmt.Fprintln(out, " ", Line(note))
		}
		for _, g := range p.Gaps {
			fmt.Fprintf(out, "  Not covered from %s to %s: %s.\n", stamp(g.From, zone), stamp(g.To, zone), g.Cause.Text())
		}
		if p.Intact() {
			fmt.Fprintln(out, "  head:", Line(p.CurrentHead().String()))
		}
	}
	return out.Flush()
}

// Verdict says in a sentence whether a log is intact.
func Verdict(p *review.Proof) string {
	name := "the log"
	if p.Log != "" {
		name = "log " + p.Log
	}
	if p.Folder != "" {
		name += " in " + p.Folder + "/"
	} else if p.Proxy != "" {
		name += " of " + p.Proxy
	}
	if !p.Intact() {
		return fmt.Sprintf("FAILED: %s: %s", name, p.Damage)
	}
	return fmt.Sprintf("OK: %s is intact: %s (%d to %d), %s.",
		name, Count(p.Records(), "record"), p.First, p.Last, Count(uint64(p.Seals), "seal"))
}

// Notes are the sentences that qualify a verdict: whose key it rests on, and what no seal covers.
func Notes(p *review.Proof, zone *time.Location) (notes []string) {
	add := func(applies bool, format string, args ...any) {
		if applies {
			notes = append(notes, fmt.Sprintf(format, args...))
		}
	}
	const advice = "To rule that out, give --public-key with a copy kept elsewhere."
	add(p.Trust == review.TrustGiven && p.Intact(), "The seals fit the given public key.")
	add(p.Trust == review.TrustFolder,
		"Used the folder's own copy of the public key, %s, which whoever can rewrite the log can replace. %s",
		audit.PublicKeyFile, advice)
	add(p.Trust == review.TrustSeals && p.Seals > 0,
		"Used the public key that each seal names, so the log could have been signed anew. %s", advice)
	for _, d := range p.Disturbances {
		add(true, "Record %d, of %s, says that %s.", d.Seq, stamp(d.Time, zone), d)
	}
	if !p.Intact() {
		add(p.DoubtedFrom > 0, "Nothing vouches for the records from number %d on.", p.DoubtedFrom)
		return notes
	}
	add(p.Unsealed.From > 0, "Unsealed: records %d to %d. Until a seal follows, they could be changed without trace.",
		p.Unsealed.From, p.Unsealed.Through)
	add(p.Torn, "An unfinished line follows the last record: it is being written, or a crash left it.")
	for _, late := range p.Late {
		add(true, "Sealed late: records %d to %d had no seal until the log was opened again on %s.",
			late.From, late.Through, stamp(late.Signed, zone))
	}
	add(p.First > 1, "Retention removed records 1 to %d, and recorded that. The log now starts on %s (UTC).",
		p.First-1, p.KeptSince.Format(time.DateOnly))
	for _, gone := range p.Gone {
		add(true, "Log %s was in %s/ when this one was certified, and is gone.", gone.Log, cmp.Or(gone.Folder, "."))
	}
	for _, seq := range p.Checked {
		add(true, "The kept head at record %d fits: nothing up to it was changed or cut.", seq)
	}
	for _, seq := range p.Expired {
		add(true, "The kept head at record %d was not checked: retention removed that record.", seq)
	}
	return notes
}
