package link

import (
	"strconv"
	"strings"
)

// featureGroups gives where each run of numbered features ends.
var featureGroups = []struct {
	name string
	end  int
}{
	{"kind", featForm}, {"form", featClass}, {"class", featToTable}, {"to-table", featToColumn},
	{"to-column", featLinked}, {"linked", featTableLink}, {"table-link", featPosition}, {"position", featFirstFlags},
}

const flagNames = `capital upper unknown plural superlative digits fraction small one table view link-table
has-children has-parents primary foreign ambiguous self-key referenced label part-label money holds-value low high
age negation time-of-event birth nullable deletion category identifier unit first-sentence later-sentence asks`

// FeatureNames names the features of a model with these common words. Weights keep the names, so that they still
// load when a feature is added.
func FeatureNames(common []string) []string {
	var names []string
	for _, group := range featureGroups {
		for i := 0; len(names) < group.end; i++ {
			names = append(names, group.name+"-"+strconv.Itoa(i))
		}
	}
	names = append(names, strings.Fields(flagNames)...)
	for _, word := range common {
		names = append(names, "word:"+word)
	}
	return names
}
