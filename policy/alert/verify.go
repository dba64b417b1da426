package alert

import (
	"time"

	"sqlgloss/review"
)

// restShare times as long as a verification took passes before the next, so a long log does not take a core for good.
const restShare = 20

// verifyInTurn verifies the folder at the start and at intervals, while there is a receiver to tell.
func (a *Alerter) verifyInTurn() {
	kept := review.VerifyOptions{Cores: 1} // the others are the clients'
	var ended time.Time
	var took time.Duration
	ticker := time.NewTicker(time.Second)
	defer ticker.Stop()
	for {
		select {
		case <-a.closing:
			return
		case <-ticker.C:
		}
		s := a.settings.Load()
		if len(s.Receivers) == 0 || s.VerifyInterval == 0 || time.Since(ended) < max(s.VerifyInterval, restShare*took) {
			continue
		}
		started := time.Now()
		if err := a.verify(&kept); err != nil && a.ctx.Err() == nil {
			a.Raise(Unverified(review.Proof{Damage: "it cannot be read: " + err.Error()}))
		}
		ended = time.Now()
		took = ended.Sub(started)
	}
}

// verify keeps the head of the proxy's log for the next time. That is in memory, where
// whoever can write to the folder cannot change it, so a log that was signed anew fails too.
func (a *Alerter) verify(kept *review.VerifyOptions) error {
	source, err := review.OpenFolder(a.dir)
	if err != nil {
		return err
	}
	proofs, err := source.Verify(a.ctx, *kept)
	for _, p := range proofs {
		if !p.Intact() {
			a.Raise(Unverified(p))
		} else if p.Folder == "" && p.Last > 0 {
			kept.Heads = []review.Head{p.CurrentHead()}
		}
	}
	return err
}
