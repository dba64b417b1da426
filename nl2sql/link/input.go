package link

import (
	"math/rand/v2"
	"slices"
	"strings"
	"unicode"

	"sqlgloss/model/transformer"
	"sqlgloss/nl2sql/grammar"
	"sqlgloss/nl2sql/question"
	"sqlgloss/nl2sql/schema"
)

// WordSlots counts an item's bags of words: its own; the previous word, or the
// table's name; the next word, or the name's last word.
const WordSlots = 3

// The features of an item. FeatureNames lists them in this order.
const (
	featKind       = 0
	featForm       = featKind + question.NumKinds
	featClass      = featForm + question.NumForms
	featToTable    = featClass + schema.NumClasses
	featToColumn   = featToTable + numStrengths
	featLinked     = featToColumn + numStrengths
	featTableLink  = featLinked + numStrengths
	featPosition   = featTableLink + numStrengths
	featFirstFlags = featPosition + 4
)

const (
	featCapital = featFirstFlags + iota
	featUpper
	featUnknown
	featPlural
	featSuperlative
	featDigits
	featFraction
	featSmall
	featOne
	featTable
	featView
	featLinkTable
	featHasChildren
	featHasParents
	featPrimary
	featForeign
	featAmbiguous
	featSelfKey
	featReferenced
	featLabel
	featPartLabel
	featMoney
	featHoldsValue
	featLow
	featHigh
	featAge
	featNegation
	featTimeOfEvent
	featBirth
	featNullable
	featDeletion
	featCategory
	featIdentifier
	featUnit
	featFirstSentence
	featLaterSentence
	featAsks
	featCommon // the first of the common words
)

// The relations between two items. Trained weights depend on this order.
const (
	maxDistance     = 5
	relDistance     = maxDistance // the centre
	relWordColumn   = 2*maxDistance + 1
	relColumnWord   = relWordColumn + numStrengths
	relWordTable    = relColumnWord + numStrengths
	relTableWord    = relWordTable + numTableLinks
	relWithinSchema = relTableWord + numTableLinks

	numTableLinks = 6
)

const (
	relSelf = relWithinSchema + iota
	relSibling
	relKeyTo
	relKeyFrom
	relColumnsJoined
	relColumnsApart
	relMemberOf
	relHasMember
	relPointsAt
	relPointedAtBy
	relColumnOfChild
	relColumnOfParent
	relColumnApart
	relChildHasColumn
	relParentHasColumn
	relTableApart
	relChildOf
	relParentOf
	relTwoSteps
	relTablesApart
	relEarlierSentence
	relLaterSentence

	// NumRelations counts the relations.
	NumRelations
)

// tableLinks numbers the strengths that a table can have. IsValue is a value in any of its columns.
var tableLinks = [numStrengths]int{Related: 1, Similar: 2, InName: 3, IsValue: 4, IsName: 5}

// Vocabulary numbers the words that are common enough to get a learned embedding.
type Vocabulary map[string]int32

// NewVocabulary numbers a list of words.
func NewVocabulary(list []string) Vocabulary {
	v := Vocabulary{}
	for i, word := range list {
		v[word] = int32(i)
	}
	return v
}

// NumFeatures counts the features of a model with this vocabulary.
func (v Vocabulary) NumFeatures() int { return featCommon + len(v) }

// Input is what the model reads: the question's tokens, then Refs.
type Input struct {
	transformer.Input
	Words int
	Refs  []schema.Ref // a table has Column -1
}

// Action returns what one of the model's outputs stands for.
func (in *Input) Action(token int32) grammar.Action {
	item := int(token) - int(grammar.NumSymbols)
	switch {
	case item < 0:
		return grammar.Action{Symbol: grammar.Symbol(token)}
	case item < in.Words:
		return grammar.Action{Symbol: grammar.Value, Word: item}
	case in.Refs[item-in.Words].Column < 0:
		return grammar.Action{Symbol: grammar.Table, Ref: schema.Ref{Table: in.Refs[item-in.Words].Table}}
	}
	return grammar.Action{Symbol: grammar.Column, Ref: in.Refs[item-in.Words]}
}

// Token is the inverse of Action. What a pointer points at must be in the input.
func (in *Input) Token(a grammar.Action) int32 {
	if a.Symbol == grammar.Value {
		return int32(int(grammar.NumSymbols) + a.Word)
	}
	if r, ok := Target(a); ok {
		return int32(int(grammar.NumSymbols) + in.Words + slices.Index(in.Refs, r))
	}
	return int32(a.Symbol)
}

// Target returns the column, or the table with Column -1, that an action points at.
func Target(a grammar.Action) (schema.Ref, bool) {
	if a.Symbol == grammar.Table {
		return schema.Ref{Table: a.Ref.Table, Column: -1}, true
	}
	return a.Ref, a.Symbol == grammar.Column
}

// Noise spoils a training input, so that the model leans on no single clue.
type Noise struct {
	Rand         *rand.Rand
	Words, Links float64 // the chances that a word, or a link, is dropped
	LowerCase    bool
	NoValues     bool
}

func (n Noise) drops(chance float64) bool { return n.Rand != nil && n.Rand.Float64() < chance }

// Input writes the model's input over the chosen tables and columns.
func (l *Links) Input(refs []schema.Ref, common Vocabulary, noise Noise) *Input {
	b := inputBuilder{Links: l, common: common, noise: noise, refs: refs, tableAt: map[int]int{}}
	b.sentences = l.Sentences()
	b.gatherLinks()
	in := &Input{Words: len(l.Tokens), Refs: refs}
	in.Items = b.wordItems()
	for i := range refs {
		in.Items = append(in.Items, b.schemaItem(i))
	}
	in.Relations = b.relations()
	return in
}

type inputBuilder struct {
	*Links
	common  Vocabulary
	noise   Noise
	refs    []schema.Ref
	links   [][]Strength // [ref][token], after noise
	tableAt map[int]int  // a table's place in refs

	sentences []question.Span // by token
}

func (b *inputBuilder) gatherLinks() {
	for at, r := range b.refs {
		row := slices.Clone(b.row(b.Index.elementOf(r)))
		if r.Column < 0 {
			b.tableAt[r.Table] = at
		}
		dropped := b.noise.drops(b.noise.Links)
		for i, s := range row {
			if dropped || b.noise.NoValues && (s == IsValue || s == InValue) {
				row[i] = Unlinked
			} else if s == IsValue {
				table := b.links[b.tableAt[r.Table]]
				table[i] = max(table[i], IsValue)
			}
		}
		b.links = append(b.links, row)
	}
}

type features []int32

func (f *features) add(feature int) { *f = append(*f, int32(feature)) }

func (f *features) addIf(present bool, feature int) {
	if present {
		f.add(feature)
	}
}

func (f *features) addWord(common Vocabulary, word string) {
	id, ok := common[word]
	f.addIf(ok, featCommon+int(id))
}

func (b *inputBuilder) wordItems() []transformer.Item {
	n := len(b.Tokens)
	bags := make([][]int32, n+2)
	items := make([]transformer.Item, n)
	for i, token := range b.Tokens {
		var f features
		f.add(featKind + int(token.Kind))
		f.addIf(i < 3, featPosition+i)
		f.addIf(i == n-1, featPosition+3)
		sentence := b.sentences[i]
		f.addIf(sentence.First == 0 && sentence.Last < n-1, featFirstSentence)
		f.addIf(sentence.First > 0, featLaterSentence)
		f.addIf(b.Tokens[sentence.Last].Word == "?", featAsks)
		var toTable, toColumn Strength
		for at, r := range b.refs {
			if s := b.links[at][i]; r.Column >= 0 {
				toColumn = max(toColumn, s)
			} else {
				toTable = max(toTable, s)
			}
		}
		f.add(featToTable + int(toTable))
		f.add(featToColumn + int(toColumn))
		b.addShape(&f, i)
		f.addIf(b.Lean(i) < 0, featLow)
		f.addIf(b.Lean(i) > 0, featHigh)
		f.addIf(b.IsAboutAge(i), featAge)
		f.addIf(b.Negates(i), featNegation)
		chance := b.noise.Words
		if b.IsPhrasing(i) {
			chance /= 4 // without these, the query would be a guess
		}
		if !b.noise.drops(chance) {
			bags[i+1] = b.bag(i)
			if token.Kind == question.Word || token.Kind == question.Mark {
				f.addWord(b.common, b.terms[i].word)
			}
		}
		items[i].Features = f
	}
	for i := range items {
		items[i].Words = [][]int32{bags[i+1], bags[i], bags[i+2]}
	}
	return items
}

func (b *inputBuilder) bag(token int) []int32 {
	var bag []int32
	switch t := b.Tokens[token]; t.Kind {
	case question.Word, question.Mark:
		bag = []int32{b.terms[token].vector}
	case question.Number: // its size must not matter, and a neighbour should see that it is one
		bag = []int32{vectorOf("5")}
	case question.Year:
		bag = []int32{vectorOf("year")}
	default:
		for _, word := range question.Fields(t.Word) {
			bag = append(bag, vectorOf(word))
		}
	}
	return slices.DeleteFunc(bag, func(id int32) bool { return id == 0 })
}

func (b *inputBuilder) addShape(f *features, i int) {
	token := b.Tokens[i]
	if token.Period != nil {
		f.add(featForm + int(token.Period.Form))
	}
	f.addIf(strings.Contains(token.Number, ".") || token.Percent, featFraction)
	f.addIf(len(token.Number) == 1 || len(token.Number) == 2, featSmall)
	f.addIf(token.Number == "1", featOne)
	if token.Kind != question.Word {
		return
	}
	text, word := b.Text[token.Start:token.End], b.terms[i].word
	cased := !b.noise.LowerCase && strings.ContainsFunc(text, unicode.IsUpper)
	f.addIf(cased && i > 0, featCapital)
	f.addIf(cased && text == strings.ToUpper(text), featUpper)
	f.addIf(b.terms[i].vector == 0, featUnknown)
	f.addIf(!b.terms[i].stop && schema.Singular(word) != word, featPlural)
	f.addIf(len(word) > 5 && strings.HasSuffix(word, "est"), featSuperlative)
	f.addIf(strings.ContainsFunc(word, unicode.IsDigit), featDigits)
}

func (l *Links) vectors(terms []int) []int32 {
	var bag []int32
	for _, t := range terms {
		vector := l.Index.terms[t].vector
		if token, isSpelt := l.spelt[t]; isSpelt {
			vector = vectorOf(schema.Singular(l.terms[token].word))
		}
		if vector != 0 {
			bag = append(bag, vector)
		}
	}
	return bag
}

func (b *inputBuilder) schemaItem(at int) transformer.Item {
	x, r := b.Index, b.refs[at]
	e := x.elementOf(r)
	name := x.elements[e].names[0]
	head := name[max(len(name)-1, 0):]
	own := b.vectors(name)
	if len(own) == 0 { // a name in code or in another language: what is said about it has to do
		own = b.vectors(slices.Concat(slices.Concat(x.elements[e].names...), x.elements[e].comment))
	}
	item := transformer.Item{Words: [][]int32{own, nil, b.vectors(head)}}
	var f features
	f.add(featLinked + int(slices.Max(b.links[at])))
	f.addIf(slices.Contains(b.links[at], IsValue), featHoldsValue)
	if r.Column < 0 {
		x.addTableFeatures(&f, r.Table)
	} else {
		item.Words[1] = b.vectors(x.elements[x.start[r.Table]].names[0])
		f.add(featTableLink + int(slices.Max(b.links[b.tableAt[r.Table]])))
		x.addColumnFeatures(&f, r)
	}
	if b.noise.drops(b.noise.Words / 2) {
		item.Words[0], item.Words[2] = nil, nil
	}
	item.Features = f
	return item
}

func (x *Index) addTableFeatures(f *features, t int) {
	parents, children := 0, 0
	for _, edge := range x.Touching(t) {
		if x.Edges[edge].Child == t {
			parents++
		} else {
			children++
		}
	}
	f.add(featTable)
	f.addIf(x.Tables[t].View, featView)
	f.addIf(x.IsPairing(t), featLinkTable)
	f.addIf(children > 0, featHasChildren)
	f.addIf(parents > 0, featHasParents)
	f.addIf(len(x.Labels(t)) > 0, featLabel)
}

// fewValues is the most that a column has if it sorts rows into categories.
const fewValues = 12

func (x *Index) addColumnFeatures(f *features, r schema.Ref) {
	column := x.Column(r)
	edge, foreign := x.EdgeOf(r)
	f.add(featClass + int(column.Class))
	f.addIf(column.Primary, featPrimary)
	f.addIf(foreign, featForeign)
	f.addIf(foreign && x.IsAmbiguous(edge), featAmbiguous)
	f.addIf(foreign && x.Edges[edge].Parent == r.Table, featSelfKey)
	f.addIf(x.IsReferenced(r), featReferenced)
	f.addIf(x.IsLabel(r), featLabel)
	f.addIf(x.IsLabel(r) && len(x.Labels(r.Table)) > 1, featPartLabel)
	f.addIf(column.Class == schema.Number && x.hasWord(x.elementOf(r), moneyWords), featMoney)
	f.addIf(x.IsTimely(r), featTimeOfEvent)
	f.addIf(x.hasWord(x.elementOf(r), birthWords), featBirth)
	f.addIf(column.Nullable, featNullable)
	f.addIf(column.Deletion, featDeletion)
	f.addIf(column.Class == schema.Text && column.Complete && len(column.Values) <= fewValues && !x.IsLabel(r),
		featCategory)
	f.addIf(column.Class == schema.Number && !x.IsQuantity(r), featIdentifier)
	f.addIf(column.Unit != "", featUnit)
}
