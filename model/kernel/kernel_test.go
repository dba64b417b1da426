package kernel

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func random(rng *rand.Rand, n int) []float32 {
	x := make([]float32, n)
	for i := range x {
		x[i] = float32(rng.NormFloat64())
	}
	return x
}

// instructionSets lists those that the processor has.
func instructionSets() []instructionSet {
	if bestInstructionSet() == avx512 {
		return []instructionSet{plainGo, avx2, avx512}
	}
	return slices.Compact([]instructionSet{plainGo, bestInstructionSet()})
}

func with(set instructionSet, f func()) {
	defer func(old instructionSet) { active = old }(active)
	active = set
	f()
}

func requireClose(t *testing.T, what string, got, want []float32, tolerance float64) {
	t.Helper()
	for i := range want {
		if !(math.Abs(float64(got[i]-want[i])) <= tolerance*(1+math.Abs(float64(want[i])))) {
			t.Fatalf("%s: element %d is %g, want %g", what, i, got[i], want[i])
		}
	}
}

func TestProductsMatchTheDefinition(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	padded := func(rows, cols int) Matrix {
		stride := cols + rng.IntN(3)
		return Matrix{random(rng, rows*stride), rows, cols, stride}
	}
	shapes := [][3]int{{1, 1, 1}, {0, 3, 3}, {3, 0, 3}, {6, 128, 64}, {500, 130, 70}, {97, 300, 129}}
	for range 150 {
		shapes = append(shapes, [3]int{1 + rng.IntN(20), 1 + rng.IntN(40), 1 + rng.IntN(140)})
	}
	for _, shape := range shapes {
		m, k, n := shape[0], shape[1], shape[2]
		a := padded(m, k)
		transposed := padded(k, m)
		b := padded(k, n)
		c := padded(m, n)
		Transpose(transposed, a)
		want := slices.Clone(c.Data) // with the padding, which must not change
		for i := range m {
			for j := range n {
				for d := range k {
					want[i*c.Stride+j] += a.Row(i)[d] * b.Row(d)[j]
				}
			}
		}
		for _, set := range instructionSets() {
			with(set, func() {
				got := Matrix{slices.Clone(c.Data), m, n, c.Stride}
				MatMulAdd(got, a, b)
				requireClose(t, fmt.Sprint(set, shape), got.Data, want, 1e-4)
				copy(got.Data, c.Data)
				TransposedMatMulAdd(got, transposed, b)
				requireClose(t, fmt.Sprint(set, shape, " transposed"), got.Data, want, 1e-4)
			})
		}
	}
}

func TestVectorKernelsMatchTheirTwins(t *testing.T) {
	if bestInstructionSet() == plainGo {
		t.Log("this processor runs only the twins")
	}
	kernels := map[string]func(y, a, b, c []float32){
		"AddScaled":         func(y, a, _, _ []float32) { AddScaled(y, a, 0.3) },
		"AddProduct":        func(y, a, b, _ []float32) { AddProduct(y, a, b) },
		"Affine":            func(y, a, _, _ []float32) { Affine(y, a, 2, -1) },
		"Dot":               func(y, a, b, _ []float32) { y[0] = Dot(a, b) },
		"Sum":               func(y, a, _, _ []float32) { y[0] = Sum(a) },
		"Max":               func(y, a, _, _ []float32) { y[0] = Max(a) },
		"KeepWherePositive": func(y, a, _, _ []float32) { KeepWherePositive(y, a) },
		"Exp":               func(y, _, _, _ []float32) { Exp(y, 20, 1) },
		"Softmax":           func(y, _, _, _ []float32) { y[0] = -1e30; Softmax(y[:max(len(y), 1)], 0.5) },
		"Sigmoid":           func(y, _, _, _ []float32) { Affine(y, y, 40, 0); Sigmoid(y) },
		"Tanh":              func(y, _, _, _ []float32) { Tanh(y) },
		"Adam": func(y, a, b, c []float32) {
			for i := range c {
				c[i] *= c[i]
			}
			Adam(y, a, b, c, &AdamStep{GradScale: 0.5, Beta1: 0.9, Beta2: 0.98, Alpha: 0.1, Epsilon: 1e-8, Keep: 0.99})
		},
	}
	for name, run := range kernels {
		for n := 2; n < 70; n++ {
			result := func(set instructionSet) []float32 {
				all := random(rand.New(rand.NewPCG(2, uint64(n))), 4*n)
				with(set, func() { run(all[:n], all[n:2*n], all[2*n:3*n], all[3*n:]) })
				return all
			}
			requireClose(t, fmt.Sprint(name, " of ", n), result(bestInstructionSet()), result(plainGo), 2e-5)
		}
	}
}

func TestActivationsMatchMath(t *testing.T) {
	x := random(rand.New(rand.NewPCG(3, 3)), 64)
	tanh := slices.Clone(x)
	sigmoid := slices.Clone(x)
	Tanh(tanh)
	Sigmoid(sigmoid)
	for i, v := range x {
		want := []float32{float32(math.Tanh(float64(v))), float32(1 / (1 + math.Exp(-float64(v))))}
		requireClose(t, "tanh, sigmoid", []float32{tanh[i], sigmoid[i]}, want, 1e-5)
	}
}

func BenchmarkMatMul(b *testing.B) {
	rng := rand.New(rand.NewPCG(4, 4))
	for _, set := range instructionSets() {
		for _, s := range [][3]int{{1200, 192, 576}, {1200, 576, 192}, {5, 192, 576}, {50, 32, 56}} {
			x := Dense(random(rng, s[0]*s[1]), s[0], s[1])
			w := Dense(random(rng, s[1]*s[2]), s[1], s[2])
			y := Dense(Aligned(s[0]*s[2]), s[0], s[2])
			b.Run(fmt.Sprint(set, s), func(b *testing.B) {
				with(set, func() {
					for b.Loop() {
						MatMulAdd(y, x, w)
					}
				})
				b.ReportMetric(2*float64(s[0]*s[1]*s[2]*b.N)/float64(b.Elapsed()), "GFLOP/s")
			})
		}
	}
}
