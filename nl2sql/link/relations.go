package link

import "sqlgloss/nl2sql/schema"

// kinship is how one table stands to another.
type kinship uint8

const (
	apart kinship = iota
	twoSteps
	parentOf
	childOf
	same
)

// relations gives, for each ordered pair of items, how the first stands to the second.
func (b *inputBuilder) relations() []uint8 {
	words := len(b.Tokens)
	n := words + len(b.refs)
	table := make([]uint8, n*n)
	for i := range words {
		for j := range words {
			table[i*n+j] = uint8(b.wordRelation(i, j))
		}
	}
	kin := b.kinships()
	targets := make([]schema.Ref, len(b.refs))
	for i, r := range b.refs {
		targets[i].Table = -1
		if edge, ok := b.Index.EdgeOf(r); ok {
			targets[i] = b.Index.Edges[edge].Pairs[0].To
		}
	}
	for i, r := range b.refs {
		at := words + i
		for w, s := range b.links[i] {
			if r.Column < 0 {
				table[w*n+at], table[at*n+w] = uint8(relWordTable+tableLinks[s]), uint8(relTableWord+tableLinks[s])
			} else {
				table[w*n+at], table[at*n+w] = uint8(relWordColumn+int(s)), uint8(relColumnWord+int(s))
			}
		}
		for j, other := range b.refs {
			table[at*n+words+j] = uint8(schemaRelation(r, other, targets[i], targets[j], kin[r.Table][other.Table]))
		}
	}
	return table
}

// wordRelation gives the distance from one token to another. Of a far one it also says whether a sentence ends between.
func (b *inputBuilder) wordRelation(from, to int) int {
	switch sentence := b.sentences[from]; {
	case to <= from-maxDistance && to < sentence.First:
		return relEarlierSentence
	case to >= from+maxDistance && to > sentence.Last:
		return relLaterSentence
	}
	return relDistance + max(-maxDistance, min(maxDistance, to-from))
}

func (b *inputBuilder) kinships() map[int][]kinship {
	x := b.Index
	kin := map[int][]kinship{}
	for t := range b.tableAt {
		row := make([]kinship, len(x.Tables))
		for _, i := range x.Touching(t) {
			next := x.Edges[i].Other(t)
			row[next] = max(row[next], parentOf)
			if x.Edges[i].Child == t {
				row[next] = childOf
			}
			for _, j := range x.Touching(next) {
				far := x.Edges[j].Other(next)
				row[far] = max(row[far], twoSteps)
			}
		}
		row[t] = same
		kin[t] = row
	}
	return kin
}

// schemaRelation relates a to b, given the columns that they reference and how their tables stand.
func schemaRelation(a, b, aTarget, bTarget schema.Ref, kin kinship) int {
	switch aTable, bTable := a.Column < 0, b.Column < 0; {
	case a == b:
		return relSelf
	case aTable && bTable:
		return [...]int{relTablesApart, relTwoSteps, relParentOf, relChildOf, relSelf}[kin]
	case bTable && kin != same && aTarget.Table == b.Table:
		return relPointsAt
	case bTable:
		return [...]int{relColumnApart, relColumnApart, relColumnOfParent, relColumnOfChild, relMemberOf}[kin]
	case aTable && kin != same && bTarget.Table == a.Table:
		return relPointedAtBy
	case aTable:
		return [...]int{relTableApart, relTableApart, relChildHasColumn, relParentHasColumn, relHasMember}[kin]
	case aTarget == b:
		return relKeyTo
	case bTarget == a:
		return relKeyFrom
	}
	return [...]int{relColumnsApart, relColumnsApart, relColumnsJoined, relColumnsJoined, relSibling}[kin]
}
