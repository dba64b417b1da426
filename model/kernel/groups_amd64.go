package kernel

// On amd64 the groups of eight go to AVX2, also where products use AVX-512.

func addScaledGroups(y, x *float32, n int, scale float32)     { addScaledAVX2(y, x, n, scale) }
func addProductGroups(y, a, b *float32, n int)                { addProductAVX2(y, a, b, n) }
func affineGroups(y, x *float32, n int, scale, shift float32) { affineAVX2(y, x, n, scale, shift) }
func dotGroups(a, b *float32, n int) float32                  { return dotAVX2(a, b, n) }
func sumGroups(x *float32, n int) float32                     { return sumAVX2(x, n) }
func maxGroups(x *float32, n int) float32                     { return maxAVX2(x, n) }
func keepWherePositiveGroups(y, gate *float32, n int)         { keepWherePositiveAVX2(y, gate, n) }
func expGroups(x *float32, n int, scale, shift float32)       { expAVX2(x, n, scale, shift) }

func overOnePlusGroups(x *float32, n int, numerator, shift float32) {
	overOnePlusAVX2(x, n, numerator, shift)
}

func adamGroups(weights, grad, mean, square *float32, n int, s *AdamStep) {
	adamAVX2(weights, grad, mean, square, n, s)
}
