// Package kernel is the arithmetic under the layers. Each kernel has a plain Go
// twin, and assembly that is chosen when the program starts. On amd64, matrix products
// use AVX-512 or AVX2, and the vector kernels, which memory bounds, use AVX2. On arm64 all use NEON.
//
// The Go wrappers check every length, so the assembly never has to.
package kernel

type instructionSet int

const (
	plainGo instructionSet = iota
	avx2
	avx512
	neon
)

func (s instructionSet) String() string { return [...]string{"Go", "AVX2", "AVX-512", "NEON"}[s] }

// active is a variable so that tests can run each set that the processor has.
var active = bestInstructionSet()

// Name says which instructions are in use.
func Name() string { return active.String() }
