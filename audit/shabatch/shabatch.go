// Package shabatch gives the SHA-256 of many short messages.
//
// Each round of one hash waits for the round before it, which leaves a processor's SHA unit idle half of the
// time. So where there is such a unit on amd64, two messages go through it together. Elsewhere this is crypto/sha256.
package shabatch

import (
	"crypto/sha256"
	"encoding/binary"
	"slices"
)

// Sum is one hash.
type Sum = [sha256.Size]byte

const (
	blockSize   = sha256.BlockSize
	lengthBytes = 8
	endMark     = 0x80
)

// Batch holds copies of messages. The zero value is empty.
type Batch struct {
	data     []byte // each message, padded to whole blocks as SHA-256 pads it
	messages []message
	sums     []Sum
}

// message is a place in data.
type message struct{ start, end, paddedEnd int }

var zeros [blockSize]byte

// Add adds one message, given in two parts.
func (b *Batch) Add(head, rest []byte) {
	m := message{start: len(b.data)}
	data := append(b.data, head...)
	data = append(data, rest...)
	m.end = len(data)
	data = append(data, endMark)
	data = append(data, zeros[:-(len(data)+lengthBytes)&(blockSize-1)]...)
	b.data = binary.BigEndian.AppendUint64(data, 8*uint64(m.end-m.start))
	m.paddedEnd = len(b.data)
	b.messages = append(b.messages, m)
}

// Size is about the sum of the messages' lengths.
func (b *Batch) Size() int { return len(b.data) }

// Message gives the message that was added as number i, counting from 0.
func (b *Batch) Message(i int) []byte { return b.data[b.messages[i].start:b.messages[i].end] }

// Reset empties the batch, whose messages and sums are then invalid.
func (b *Batch) Reset() {
	b.data = b.data[:0]
	b.messages = b.messages[:0]
}

// Sums gives the hash of each message.
func (b *Batch) Sums() []Sum {
	b.sums = slices.Grow(b.sums[:0], len(b.messages))[:len(b.messages)]
	b.hash()
	return b.sums
}

func (b *Batch) hashSingly() {
	for i := range b.messages {
		b.sums[i] = sha256.Sum256(b.Message(i))
	}
}
