package shabatch

import (
	"encoding/binary"

	"golang.org/x/sys/cpu"
)

var hasSHA = cpu.X86.HasAVX && extendedFeatures()&shaBit != 0 // AVX shows that CPUID has that leaf

const (
	shaBit = 1 << 29
	// maxStep keeps each call short, since the scheduler cannot interrupt assembly.
	maxStep = 1024 * blockSize
)

// state has the eight words of a hash in the order that the instructions want: F E B A, H G D C.
type state [8]uint32

var initialState = state{
	0x9b05688c, 0x510e527f, 0xbb67ae85, 0x6a09e667, 0x5be0cd19, 0x1f83d9ab, 0xa54ff53a, 0x3c6ef372,
}

var roundConstants = [64]uint32{ //nolint:unused // the assembly reads it
	0x428a2f98, 0x71374491, 0xb5c0fbcf, 0xe9b5dba5, 0x3956c25b, 0x59f111f1, 0x923f82a4, 0xab1c5ed5,
	0xd807aa98, 0x12835b01, 0x243185be, 0x550c7dc3, 0x72be5d74, 0x80deb1fe, 0x9bdc06a7, 0xc19bf174,
	0xe49b69c1, 0xefbe4786, 0x0fc19dc6, 0x240ca1cc, 0x2de92c6f, 0x4a7484aa, 0x5cb0a9dc, 0x76f988da,
	0x983e5152, 0xa831c66d, 0xb00327c8, 0xbf597fc7, 0xc6e00bf3, 0xd5a79147, 0x06ca6351, 0x14292967,
	0x27b70a85, 0x2e1b2138, 0x4d2c6dfc, 0x53380d13, 0x650a7354, 0x766a0abb, 0x81c2c92e, 0x92722c85,
	0xa2bfe8a1, 0xa81a664b, 0xc24b8b70, 0xc76c51a3, 0xd192e819, 0xd6990624, 0xf40e3585, 0x106aa070,
	0x19a4c116, 0x1e376c08, 0x2748774c, 0x34b0bcb5, 0x391c0cb3, 0x4ed8aa4a, 0x5b9cca4f, 0x682e6ff3,
	0x748f82ee, 0x78a5636f, 0x84c87814, 0x8cc70208, 0x90befffa, 0xa4506ceb, 0xbef9a3f7, 0xc67178f2,
}

func (s *state) put(sum *Sum) {
	binary.BigEndian.PutUint64(sum[0:], uint64(s[3])<<32|uint64(s[2]))
	binary.BigEndian.PutUint64(sum[8:], uint64(s[7])<<32|uint64(s[6]))
	binary.BigEndian.PutUint64(sum[16:], uint64(s[1])<<32|uint64(s[0]))
	binary.BigEndian.PutUint64(sum[24:], uint64(s[5])<<32|uint64(s[4]))
}

// lane is one of the two hashes in progress. It is idle if it has no rest.
type lane struct {
	state state
	rest  []byte
	sum   *Sum
}

func (b *Batch) hash() {
	if !hasSHA {
		b.hashSingly()
		return
	}
	var x, y lane
	next := 0
	refill := func(l *lane) {
		if len(l.rest) == 0 && next < len(b.messages) {
			m := b.messages[next]
			l.state = initialState
			l.rest = b.data[m.start:m.paddedEnd]
			l.sum = &b.sums[next]
			next++
		}
	}
	for {
		refill(&x)
		refill(&y)
		switch {
		case len(x.rest)+len(y.rest) == 0:
			return
		case len(x.rest) == 0:
			x = y // the last message goes through both
		case len(y.rest) == 0:
			y = x
		}
		n := min(len(x.rest), len(y.rest), maxStep)
		hashPair(&x.state, &y.state, &x.rest[0], &y.rest[0], n)
		x.advance(n)
		y.advance(n)
	}
}

func (l *lane) advance(n int) {
	l.rest = l.rest[n:]
	if len(l.rest) == 0 {
		l.state.put(l.sum)
	}
}

// hashPair takes n bytes of each message, which is one or more whole blocks.
//
//go:noescape
func hashPair(x, y *state, xData, yData *byte, n int)

// extendedFeatures gives EBX of CPUID's leaf 7.
func extendedFeatures() uint32
