package console

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/rivo/uniseg"

	"sqlgloss/review"
	"sqlgloss/review/present"
	"sqlgloss/sqlgraph"
	"sqlgloss/sqlgraph/query"
	"sqlgloss/sqlgraph/sqltext"
)

// Sizes in pixels, for a monospaced font of 12.
const (
	cellWidth  = 7.2
	boxPadding = 9
	boxHeight  = 24
	rowHeight  = 32
	arrowWidth = 40

	maxLabel = 44 // cells
	maxBoxes = 400
)

// picture is a query graph laid out from left to right, as a tree with a few more arrows.
type picture struct {
	Width, Height float64
	Boxes         []*box
	Arrows        []arrow
}

type box struct {
	X, Y, Width      float64 // Y is its middle
	TextWidth        float64
	Text, Full, Tone string

	next   []link
	placed bool
}

type link struct {
	to     *box
	dashed bool // to another block
}

type arrow struct {
	Path   string
	Dashed bool
}

// pictureOf is nil for a statement that is no read or write, that does not parse, or that is too large to draw.
func pictureOf(e *review.Entry) *picture {
	tree, err := sqlgraph.ParseText(cmp.Or(e.Prepared, e.SQL), sqltext.RecordedDialect(e.SQLMode))
	if err != nil || e.Cut || e.Escaped {
		return nil
	}
	statement, err := query.Build(tree)
	if err != nil {
		return nil
	}
	p := new(picture)
	p.addBlocks(statement, tree)
	if len(p.Boxes) > maxBoxes {
		return nil
	}
	for _, b := range p.Boxes {
		if !b.placed {
			p.place(b, 1)
		}
	}
	for _, b := range p.Boxes {
		for _, l := range b.next {
			p.Arrows = append(p.Arrows, arrow{curve(b, l.to), l.dashed})
		}
	}
	return p
}

// curve is an SVG path that leaves one box and reaches the other level.
func curve(from, to *box) string {
	start := from.X + from.Width
	end := to.X - 2
	return fmt.Sprintf("M%.0f %.0fC%.0f %.0f %.0f %.0f %.0f %.0f",
		start, from.Y, start+arrowWidth/2, from.Y, end-arrowWidth*2/3, to.Y, end, to.Y)
}

func (p *picture) addBlocks(s *query.Statement, tree *sqlgraph.Tree) {
	value := func(e *query.Expr) string {
		if e.Not {
			return "-" + tree.Fill(e.Value.Slot)
		}
		return tree.Fill(e.Value.Slot)
	}
	roots := map[*query.Block]*box{}
	readers := map[*box]*query.Block{}
	for _, block := range s.Blocks {
		g := block.Graph()
		first := len(p.Boxes)
		for _, n := range g.Nodes {
			b := newBox(labelOf(n, block, value), toneOf(n))
			p.Boxes = append(p.Boxes, b)
			readers[b] = n.Target()
		}
		boxes := p.Boxes[first:]
		roots[block] = boxes[0]
		for _, edge := range g.Edges {
			boxes[edge[0]].next = append(boxes[edge[0]].next, link{to: boxes[edge[1]]})
		}
	}
	for b, block := range readers {
		if root := roots[block]; root != nil {
			b.next = append(b.next, link{root, true})
		}
	}
}

func toneOf(n query.Node) string {
	switch {
	case n.Role == query.ActionNode:
		return "action"
	case n.Role == query.TableNode, n.Role == query.OwnerNode, n.Role == query.KeptNode:
		return "table"
	case n.Role == query.ConstraintNode, n.Role == query.ExprNode && n.Expr.Kind == query.Literal:
		return "value"
	case n.Role == query.ExprNode && n.Expr.Kind == query.Column:
		return "column"
	}
	return "clause"
}

func newBox(label, tone string) *box {
	b := &box{Full: present.Line(strings.TrimSpace(label)), Tone: tone}
	b.Text = shorten(b.Full, maxLabel)
	b.TextWidth = float64(uniseg.StringWidth(b.Text)) * cellWidth
	b.Width = b.TextWidth + 2*boxPadding
	return b
}

// shorten cuts text between two characters, so that with its mark it takes at most so many cells.
func shorten(text string, cells int) string {
	for characters := uniseg.NewGraphemes(text); characters.Next(); {
		cells -= characters.Width()
		if cells < 1 {
			start, _ := characters.Positions()
			return text[:start] + "…"
		}
	}
	return text
}

// place gives each leaf a row of its own, and puts every other box level with the middle of those that it placed.
func (p *picture) place(b *box, x float64) {
	b.placed = true
	b.X = x
	p.Width = max(p.Width, x+b.Width+arrowWidth/2)
	var own []*box
	for _, l := range b.next {
		if !l.to.placed {
			p.place(l.to, x+b.Width+arrowWidth)
			own = append(own, l.to)
		}
	}
	if len(own) == 0 {
		b.Y = p.Height + rowHeight/2
		p.Height += rowHeight
	} else {
		b.Y = (own[0].Y + own[len(own)-1].Y) / 2
	}
}

// Top is the upper edge of a box.
func (b *box) Top() float64 { return b.Y - boxHeight/2 }
