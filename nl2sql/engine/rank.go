package engine

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"sqlgloss/nl2sql/grammar"
)

// Features are named pieces of evidence. A Calibration weighs them.
type Features map[string]float64

func count(present bool) float64 {
	if present {
		return 1
	}
	return 0
}

// rankingFeatures returns the evidence by which readings of one question are compared.
func (r *reading) rankingFeatures() Features {
	features := Features{
		"log probability": math.Log(r.probability + 1e-30),
		"absent values":   float64(r.Absent), "unseen values": float64(r.Unseen), "loose values": float64(r.Loose),
		"odd operations": float64(r.Oddness), "tables": float64(len(r.Reads)), "no rows": count(r.outcome == Empty),
	}
	features["gaps"] = float64(len(r.gaps))
	maps.Copy(features, r.features)
	return features
}

// best returns the reading that leads so far, or nil.
func (b *beam) best() (best *reading) {
	top := math.Inf(-1)
	for _, r := range b.readings {
		if score := shippedCalibration().Ranking.Dot(r.rankingFeatures()); score > top {
			best, top = r, score
		}
	}
	return best
}

const maxProbes = 4

// probe tries the best reading on the server, until the best is one that was tried.
func (b *beam) probe(try func(sql string) (Outcome, error)) error {
	tried := map[*reading]bool{}
	for len(tried) < maxProbes && len(b.readings) > 0 {
		best := b.best()
		if tried[best] {
			break
		}
		outcome, err := try(best.SQL)
		if err != nil {
			return err
		}
		tried[best] = true
		best.outcome = outcome
		for _, r := range b.readings {
			if best.outcome == Empty && r.rows() == best.rows() && r.query.Group == nil && !r.Totals && !best.Totals {
				r.outcome = Empty
			}
		}
		b.readings = slices.DeleteFunc(b.readings, func(r *reading) bool { return r.outcome == Failed })
	}
	return nil
}

// rows names the rows of a reading, whichever of their columns it shows.
func (r *reading) rows() string {
	if r.Body == "" {
		return r.SQL
	}
	return r.Body
}

// ranked is a reading in its place, with the evidence for its confidence.
type ranked struct {
	*reading
	evidence Features
	share    float64
	mass     float64 // the network's probability of it, and of those merged into it
}

// rank orders the readings. One that only lacks some columns of a likelier one adds its weight to that.
func (b *beam) rank(c *Calibration) []ranked {
	var all, merged []ranked
	total := 0.0
	for _, r := range b.readings {
		features := r.rankingFeatures()
		share := math.Exp(c.Ranking.Dot(features))
		all = append(all, ranked{r, features, share, r.probability})
		total += share
	}
	byShare := func(x, y ranked) int { return cmp.Compare(y.share, x.share) }
	slices.SortStableFunc(all, byShare)
	for _, r := range all {
		i := slices.IndexFunc(merged, func(m ranked) bool { return b.givesAllOf(m.reading, r.reading) })
		if i < 0 {
			merged = append(merged, r)
			continue
		}
		merged[i].share += r.share
		merged[i].mass += r.probability
	}
	slices.SortStableFunc(merged, byShare)
	for _, r := range merged {
		r.evidence["log probability"] = math.Log(r.mass + 1e-30)
		r.evidence["share"] = r.share / total
		r.evidence["certainty"] = -math.Log(1.01 - min(1, r.mass))
		r.evidence["declined"] = b.refusal
		r.evidence["log declined"] = math.Log(b.refusal + 1e-3)
		r.evidence["bias"] = 1
		r.evidence["tuned"] = count(b.isTuned)
		r.evidence["tuned certainty"] = count(b.isTuned) * r.evidence["certainty"]
		b.addAbsenceFeatures(r, c.Nouns)
		b.addDifficulty(r)
	}
	merged[0].reading = cmp.Or(b.withHolder(merged[0].reading), merged[0].reading)
	return merged
}

// addDifficulty adds the evidence that a question is one of those which the network gets wrong more often.
func (b *beam) addDifficulty(r ranked) {
	u := b.usageOf(r.reading)
	r.evidence["words"] = float64(len(b.links.Tokens)) / 10
	r.evidence["open choices"] = float64(len(b.dateNotes(u)) + len(b.keyNotes(r.reading)))
	r.evidence["unexplained words"] = float64(len(r.unexplained))
	r.evidence["blocks"] = float64(len(blocksOf(r.query)) - 1)
	r.evidence["analysis"] = count(r.query.Each != nil || r.query.KeepEmpty || find(r.query, isAnalytic) != nil)
}

func isAnalytic(e *grammar.Expr) bool {
	return e.Op.IsSeries() || slices.Contains([]grammar.Symbol{
		grammar.When, grammar.Share, grammar.Percent, grammar.Rise, grammar.OfTotal, grammar.Band, grammar.PeerAvg,
	}, e.Op)
}

// givesAllOf reports whether a reading has the rows of another, and all its figures.
func (b *beam) givesAllOf(r, other *reading) bool {
	lacks := func(e *grammar.Expr) bool { return e.Args != nil && !shows(r.query, e) }
	return r.rows() == other.rows() && r.Totals == other.Totals && !slices.ContainsFunc(other.query.Select, lacks)
}
