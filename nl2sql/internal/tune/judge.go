package tune

import (
	"time"

	"sqlgloss/nl2sql/internal/engine"
)

// score is how many held-back pairs of a source each model got right.
type score struct{ pairs, before, after int }

// judge tries both models on the same held-back pairs, a few of each source in turn, until a time.
func (r *run) judge(before, after *engine.Model, sources []*source, until time.Time) map[*source]*score {
	const atOnce = 16
	scores := map[*source]*score{}
	for _, s := range sources {
		scores[s] = &score{}
	}
	for from := 0; from < maxHeldBack && r.server.broken == nil && (from == 0 || time.Now().Before(until)); from += atOnce {
		for _, s := range sources {
			pairs := s.heldBack[min(from, len(s.heldBack)):min(from+atOnce, len(s.heldBack))]
			old, tuned := translate(r.server.ctx, before, pairs), translate(r.server.ctx, after, pairs)
			for i, p := range pairs {
				scores[s].pairs++
				scores[s].before += r.credit(old[i], p)
				scores[s].after += r.credit(tuned[i], p)
			}
		}
		r.tell(false, "comparing the models on held-back pairs")
	}
	return scores
}

func (r *run) credit(reading *engine.Candidate, p pair) int {
	if reading != nil && (reading.Covers(p.statement) || p.Schema == r.index && r.server.agrees(reading.SQL, p.statement.SQL)) {
		return 1
	}
	return 0
}

// isBetter asks for a gain on this database that outweighs any loss on the others.
func isBetter(scores map[*source]*score, general *source) bool {
	own, all := 0, 0
	for s, score := range scores {
		if all += score.after - score.before; s != general {
			own += score.after - score.before
		}
	}
	return own > 0 && all > 0
}
