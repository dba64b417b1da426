package evaluate

import (
	"maps"
	"math"
	"slices"

	"sqlgloss/nl2sql/engine"
)

// choice is a set of options, at least one of them right.
type choice []option

type option struct {
	features engine.Features
	right    bool
	offset   float64 // the log odds that are fixed already
}

// fit finds the weights under which a softmax over each choice gives the right
// options the most probability. With two options, one without features, that is
// logistic regression.
func fit(choices []choice) engine.Features {
	const rounds, rate, decay = 600, 1, 1
	present := engine.Features{}
	for _, c := range choices {
		for _, o := range c {
			maps.Copy(present, o.features)
		}
	}
	names := slices.Sorted(maps.Keys(present))
	vectors := make([][][]float64, len(choices)) // by choice, option and name
	for i, c := range choices {
		for _, o := range c {
			vector := make([]float64, len(names))
			for k, name := range names {
				vector[k] = o.features[name]
			}
			vectors[i] = append(vectors[i], vector)
		}
	}
	weights := make([]float64, len(names))
	squares := make([]float64, len(names))
	for range rounds {
		gradient := make([]float64, len(names))
		for i, c := range choices {
			c.addGradient(gradient, vectors[i], weights)
		}
		for k, g := range gradient { // AdaGrad, since the features differ widely in scale
			g -= decay * weights[k]
			squares[k] += g * g
			weights[k] = min(weights[k]+rate*g/math.Sqrt(squares[k]+1e-9), ceiling(names[k]))
		}
	}
	fitted := engine.Features{}
	for k, name := range names {
		if weight := math.Round(1000*weights[k]) / 1000; weight != 0 {
			fitted[name] = weight
		}
	}
	return fitted
}

func (c choice) addGradient(gradient []float64, vectors [][]float64, weights []float64) {
	odds := make([]float64, len(c))
	var all, right float64
	for i, vector := range vectors {
		odds[i] = c[i].offset
		for k, value := range vector {
			odds[i] += weights[k] * value
		}
		odds[i] = math.Exp(max(-300, min(300, odds[i])))
		all += odds[i]
		if c[i].right {
			right += odds[i]
		}
	}
	for i, vector := range vectors {
		pull := -odds[i] / all
		if c[i].right {
			pull += odds[i] / right
		}
		for k, value := range vector {
			gradient[k] += pull * value
		}
	}
}

// ceiling is the highest weight that a fit may give a feature. A fault never counts in
// favour, and a grave one counts against even where the fit's data seldom show it.
func ceiling(feature string) float64 {
	switch feature {
	case "bias", "log probability", "share", "certainty", "steps":
		return math.Inf(1)
	case "absent values", "missed values", "unused literals", "contradicted comparisons":
		return -1.5
	case "odd operations", "missed negations", "opposed directions", "unprompted exclusions":
		return -0.8
	case "gaps", "missed cues", "absent subject nouns", "unknown modifiers":
		return -0.5
	}
	return 0
}
