package kernel

import "golang.org/x/sys/cpu"

func bestInstructionSet() instructionSet {
	switch {
	case !cpu.X86.HasAVX2 || !cpu.X86.HasFMA:
		return plainGo
	case cpu.X86.HasAVX512F:
		return avx512
	}
	return avx2
}

// tile is the argument of the assembly, which adds a·b to six rows of c.
type tile struct {
	a, c         [tileRows]*float32
	b            *float32
	depth        int
	aStep, bStep int // in bytes
	cols         int
}

func multiplyPanel(c Matrix, a left, b Matrix) {
	if active == plainGo {
		multiplyPanelGo(c, a, b)
		return
	}
	width := 16
	if active == avx512 {
		width = 32
		if c.Cols == panelCols {
			width = panelCols
		}
	}
	t := tile{depth: b.Rows, aStep: 4 * a.depthStep, bStep: 4 * b.Stride}
	for row := 0; row < c.Rows; row += tileRows {
		for col := 0; col < c.Cols; col += width {
			for i := range tileRows {
				// A short tile repeats its last row, which then gets the same sum twice.
				r := min(row+i, c.Rows-1)
				t.a[i] = &a.data[r*a.rowStep]
				t.c[i] = &c.Data[r*c.Stride+col]
			}
			t.b = &b.Data[col]
			t.cols = min(width, c.Cols-col)
			switch width {
			case panelCols:
				tile64AVX512(&t)
			case 32:
				tile32AVX512(&t)
			default:
				tile16AVX2(&t)
			}
		}
	}
}

//go:noescape
func tile64AVX512(t *tile)

//go:noescape
func tile32AVX512(t *tile)

//go:noescape
func tile16AVX2(t *tile)
