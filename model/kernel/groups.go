//go:build amd64 || arm64

package kernel

// The assembly takes whole groups of eight. On amd64 it is AVX2, also where products use AVX-512.

func vectorPart(x []float32) int {
	if active == plainGo {
		return 0
	}
	return len(x) &^ 7
}

//go:noescape
func addScaledGroups(y, x *float32, n int, scale float32)

//go:noescape
func addProductGroups(y, a, b *float32, n int)

//go:noescape
func affineGroups(y, x *float32, n int, scale, shift float32)

//go:noescape
func dotGroups(a, b *float32, n int) float32

//go:noescape
func sumGroups(x *float32, n int) float32

//go:noescape
func maxGroups(x *float32, n int) float32

//go:noescape
func keepWherePositiveGroups(y, gate *float32, n int)

//go:noescape
func expGroups(x *float32, n int, scale, shift float32)

//go:noescape
func overOnePlusGroups(x *float32, n int, numerator, shift float32)

//go:noescape
func adamGroups(weights, grad, mean, square *float32, n int, s *AdamStep)
