package engine

import (
	_ "embed"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"sqlgloss/model/transformer"
	"sqlgloss/nl2sql/grammar"
	"sqlgloss/nl2sql/link"
)

// InputVersion numbers the meaning of the model's features, relations and symbols. Raise it with any change that
// would make older weights misread them. A new feature or symbol is no such change: weights name theirs.
const InputVersion = "4"

//go:embed weights.safetensors
var shippedWeights []byte

// Model is a network with the words that it has embeddings for.
type Model struct {
	Network    *transformer.Network
	Vocabulary link.Vocabulary
	// IsTuned marks one that was trained further on one database. That makes it surer than it makes it right.
	IsTuned bool
}

// Load reads the weights that a Model's Network saved.
func Load(data []byte) (*Model, error) {
	network, err := transformer.Load(data)
	if err != nil {
		return nil, err
	}
	if input := network.Notes["input"]; input != InputVersion || network.Config.Relations != link.NumRelations {
		return nil, fmt.Errorf("the weights read input format %q, and this release writes %q: train them again",
			input, InputVersion)
	}
	common := strings.Fields(network.Notes["vocabulary"])
	symbols := strings.Fields(network.Notes["symbols"])
	features := strings.Fields(network.Notes["features"])
	if len(symbols) != network.Config.Symbols || len(features) != network.Config.Features {
		return nil, errors.New("the weights do not name all their symbols and features")
	}
	if !slices.Equal(symbols, grammar.Names()) || !slices.Equal(features, link.FeatureNames(common)) {
		network = network.Rearranged(placesIn(symbols, grammar.Names()), placesIn(features, link.FeatureNames(common)))
	}
	return NewModel(network, common), nil
}

// NewModel notes, in a network of this release's symbols and features, what they are.
func NewModel(network *transformer.Network, commonWords []string) *Model {
	network.Notes["input"] = InputVersion
	network.Notes["vocabulary"] = strings.Join(commonWords, " ")
	network.Notes["symbols"] = strings.Join(grammar.Names(), " ")
	network.Notes["features"] = strings.Join(link.FeatureNames(commonWords), " ")
	return &Model{Network: network, Vocabulary: link.NewVocabulary(commonWords)}
}

func placesIn(known, names []string) []int {
	places := make([]int, len(names))
	for i, name := range names {
		places[i] = slices.Index(known, name)
	}
	return places
}

var shipped = sync.OnceValues(LoadShipped)

// Shipped returns the embedded model. All callers share it, so it must not be trained.
func Shipped() (*Model, error) { return shipped() }

// LoadShipped returns a copy of the embedded model, to be trained further.
func LoadShipped() (*Model, error) { return Load(shippedWeights) }
