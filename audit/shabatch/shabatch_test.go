package shabatch

import (
	"bytes"
	"crypto/sha256"
	"math/rand/v2"
	"testing"
)

func TestSumsAreThoseOfTheStandardLibrary(t *testing.T) {
	source := rand.NewChaCha8([32]byte{})
	random := rand.New(source)
	var b Batch
	for round := range 300 {
		var messages [][]byte
		b.Reset()
		for range round % 8 {
			// Short lengths try the forms of padding, and long ones take many steps.
			m := make([]byte, []int{round, random.IntN(700), random.IntN(200_000)}[random.IntN(21)/10])
			_, _ = source.Read(m)
			cut := random.IntN(len(m) + 1)
			b.Add(m[:cut], m[cut:])
			messages = append(messages, m)
		}
		sums := b.Sums()
		if len(sums) != len(messages) {
			t.Fatalf("%d sums of %d messages", len(sums), len(messages))
		}
		for i, m := range messages {
			if sums[i] != sha256.Sum256(m) || !bytes.Equal(b.Message(i), m) {
				t.Fatalf("round %d: message %d, of %d bytes, or its sum is wrong", round, i, len(m))
			}
		}
	}
}

func BenchmarkRecords(b *testing.B) {
	var batch Batch
	for i := range 64 {
		batch.Add(nil, make([]byte, 300+i*37%400))
	}
	batch.Sums()
	for name, hash := range map[string]func(){"best": batch.hash, "singly": batch.hashSingly} {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(batch.Size()))
			for b.Loop() {
				hash()
			}
		})
	}
}
