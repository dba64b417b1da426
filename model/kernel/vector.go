package kernel

import "math"

// Each kernel here gives whole groups of eight elements to the assembly, and the
// rest to its Go twin.

// AddScaled computes y += scale·x.
func AddScaled(y, x []float32, scale float32) {
	x = x[:len(y)]
	n := vectorPart(y)
	if n > 0 {
		addScaledGroups(&y[0], &x[0], n, scale)
	}
	addScaledGo(y[n:], x[n:], scale)
}

func addScaledGo(y, x []float32, scale float32) {
	for i := range y {
		y[i] += scale * x[i]
	}
}

// Add computes y += x.
func Add(y, x []float32) { AddScaled(y, x, 1) }

// AddProduct computes y += a∘b.
func AddProduct(y, a, b []float32) {
	a, b = a[:len(y)], b[:len(y)]
	n := vectorPart(y)
	if n > 0 {
		addProductGroups(&y[0], &a[0], &b[0], n)
	}
	for i := n; i < len(y); i++ {
		y[i] += a[i] * b[i]
	}
}

// Affine computes y = scale·x + shift.
func Affine(y, x []float32, scale, shift float32) {
	x = x[:len(y)]
	n := vectorPart(y)
	if n > 0 {
		affineGroups(&y[0], &x[0], n, scale, shift)
	}
	for i := n; i < len(y); i++ {
		y[i] = scale*x[i] + shift
	}
}

// Dot returns a·b.
func Dot(a, b []float32) (sum float32) {
	b = b[:len(a)]
	n := vectorPart(a)
	if n > 0 {
		sum = dotGroups(&a[0], &b[0], n)
	}
	for i := n; i < len(a); i++ {
		sum += a[i] * b[i]
	}
	return sum
}

// Sum adds up x.
func Sum(x []float32) (sum float32) {
	n := vectorPart(x)
	if n > 0 {
		sum = sumGroups(&x[0], n)
	}
	for _, v := range x[n:] {
		sum += v
	}
	return sum
}

// Max returns the largest element of x.
func Max(x []float32) float32 {
	n := vectorPart(x)
	largest := x[0]
	if n > 0 {
		largest = maxGroups(&x[0], n)
	}
	for _, v := range x[n:] {
		if v > largest {
			largest = v
		}
	}
	return largest
}

// KeepWherePositive zeroes y wherever gate is not positive. With y as its own
// gate it is ReLU; with ReLU's output as the gate it is ReLU's gradient.
func KeepWherePositive(y, gate []float32) {
	gate = gate[:len(y)]
	n := vectorPart(y)
	if n > 0 {
		keepWherePositiveGroups(&y[0], &gate[0], n)
	}
	for i := n; i < len(y); i++ {
		if gate[i] <= 0 {
			y[i] = 0
		}
	}
}

// The assembly has the same limits. Exact zeros below the lower one keep
// gradients from becoming denormal, which is a hundred times slower.
const expLow, expHigh = -30, 30

func exp(x float32) float32 {
	if x < expLow {
		return 0
	}
	return float32(math.Exp(float64(min(x, expHigh))))
}

// Exp computes x = exp(scale·x + shift).
func Exp(x []float32, scale, shift float32) {
	n := vectorPart(x)
	if n > 0 {
		expGroups(&x[0], n, scale, shift)
	}
	for i := n; i < len(x); i++ {
		x[i] = exp(scale*x[i] + shift)
	}
}

// Softmax turns scale·x into probabilities, in place.
func Softmax(x []float32, scale float32) {
	Exp(x, scale, -scale*Max(x))
	Affine(x, x, 1/Sum(x), 0)
}

// Sigmoid computes x = 1 / (1 + exp(-x)).
func Sigmoid(x []float32) {
	Exp(x, -1, 0)
	overOnePlus(x, 1, 0)
}

// Tanh computes x = tanh(x).
func Tanh(x []float32) {
	Exp(x, -2, 0)
	overOnePlus(x, 2, -1)
}

// overOnePlus computes x = numerator/(1+x) + shift.
func overOnePlus(x []float32, numerator, shift float32) {
	n := vectorPart(x)
	if n > 0 {
		overOnePlusGroups(&x[0], n, numerator, shift)
	}
	for i := n; i < len(x); i++ {
		x[i] = numerator/(1+x[i]) + shift
	}
}

// AdamStep holds the numbers of one AdamW update.
type AdamStep struct {
	GradScale, Beta1, Beta2 float32
	Alpha, Epsilon          float32
	Keep                    float32 // the share of a weight that decay leaves
}

// gradFloor keeps the moments of unused weights from decaying into denormals.
const gradFloor = 1e-15

// Adam updates weights and both moments in one pass.
func Adam(weights, grad, mean, square []float32, s *AdamStep) {
	grad = grad[:len(weights)]
	mean = mean[:len(weights)]
	square = square[:len(weights)]
	n := vectorPart(weights)
	if n > 0 {
		adamGroups(&weights[0], &grad[0], &mean[0], &square[0], n, s)
	}
	for i := n; i < len(weights); i++ {
		g := grad[i]*s.GradScale + gradFloor
		mean[i] = g + s.Beta1*(mean[i]-g)
		square[i] = g*g + s.Beta2*(square[i]-g*g)
		weights[i] = s.Keep*weights[i] - s.Alpha*mean[i]/(float32(math.Sqrt(float64(square[i])))+s.Epsilon)
	}
}
