package console

import (
	"cmp"
	"fmt"
	"slices"

	"sqlgloss/review"
	"sqlgloss/review/present"
)

const shownShapes = 100

type shapesPage struct {
	Rows               []shapeRow
	Orders             []chip
	Shapes, Statements uint64
	TotalUS            int64
}

type shapeRow struct {
	*review.Shape
	Share string // of all the time
}

var orderNames = [][2]string{
	{"time", "Total time"}, {"count", "Runs"}, {"p95", "95th percentile"}, {"rows", "Rows"}, {"errors", "Errors"},
	{"new", "Newest"},
}

func (v *visit) shapeOrder() string { return cmp.Or(v.Get("sort"), "time") }

func (v *visit) checkShapes() error {
	if review.ShapeOrder(v.shapeOrder()) == nil {
		return badRequest("sort is %q: want %s.", v.shapeOrder(), review.ShapeOrders)
	}
	return v.checkDownload("csv", "json", "")
}

func (v *visit) shapes() error {
	order := v.shapeOrder()
	shapes, err := v.source.Shapes(v.r.Context(), v.filter)
	if err != nil {
		return err
	}
	slices.SortStableFunc(shapes, review.ShapeOrder(order))
	if v.Get("format") != "" {
		if v.isIncomplete() {
			return errIncomplete
		}
		format := v.downloadRows("shapes")
		return present.Shapes(v.w, shapes, 0, format, v.settings.Zone)
	}
	p := shapesPage{Shapes: uint64(len(shapes))}
	for _, s := range shapes {
		p.Statements += s.Count
		p.TotalUS += s.TotalUS
	}
	for _, s := range shapes[:min(len(shapes), shownShapes)] {
		p.Rows = append(p.Rows, shapeRow{s, fmt.Sprintf("%.1f%%", 100*float64(s.TotalUS)/float64(max(p.TotalUS, 1)))})
	}
	for _, o := range orderNames {
		p.Orders = append(p.Orders, v.chip(o[1], o[0] == order, "sort", o[0]))
	}
	v.show("shapes", p)
	return nil
}
