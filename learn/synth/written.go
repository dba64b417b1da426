package synth

// Written returns the pairs that no shape made, by the name of their schema among the PlainSchemas.
func Written() map[string][]Pair {
	pairs := map[string][]Pair{}
	for _, lines := range sections("data/written") {
		for i := 1; i+1 < len(lines); i += 2 {
			pair := Pair{Question: lines[i], SQL: lines[i+1], Kind: "written"}
			pairs[lines[0]] = append(pairs[lines[0]], pair)
		}
	}
	return pairs
}
