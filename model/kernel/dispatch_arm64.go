package kernel

// Every arm64 processor that Go runs on has NEON.
func bestInstructionSet() instructionSet { return neon }

// tile is the argument of the assembly, which adds a·b to six rows of c.
type tile struct {
	a, c         [tileRows]*float32
	b            *float32
	depth        int
	aStep, bStep int // in bytes
}

// NEON has no masks. So tiles of two widths take the columns that fill a vector, and the twin takes the rest.
const (
	wideCols   = 16
	narrowCols = 4
)

func multiplyPanel(c Matrix, a left, b Matrix) {
	if active == plainGo {
		multiplyPanelGo(c, a, b)
		return
	}
	tiled := c.Cols - c.Cols%narrowCols
	t := tile{depth: b.Rows, aStep: 4 * a.depthStep, bStep: 4 * b.Stride}
	for row := 0; row < c.Rows; row += tileRows {
		for col := 0; col < tiled; {
			for i := range tileRows {
				// A short tile repeats its last row, which then gets the same sum twice.
				r := min(row+i, c.Rows-1)
				t.a[i] = &a.data[r*a.rowStep]
				t.c[i] = &c.Data[r*c.Stride+col]
			}
			t.b = &b.Data[col]
			if col+wideCols <= tiled {
				tile16NEON(&t)
				col += wideCols
			} else {
				tile4NEON(&t)
				col += narrowCols
			}
		}
	}
	if rest := c.Cols - tiled; rest > 0 {
		multiplyPanelGo(c.Block(0, tiled, c.Rows, rest), a, b.Block(0, tiled, b.Rows, rest))
	}
}

//go:noescape
func tile16NEON(t *tile)

//go:noescape
func tile4NEON(t *tile)
