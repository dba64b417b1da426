package audit

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"strconv"
)

const (
	hashOpen  = `,"hash":"`
	hashClose = `"}`
	hashLen   = len(hashOpen) + 2*sha256.Size + len(hashClose)
)

type digest = [sha256.Size]byte

// chain is the running hash of a log.
type chain struct {
	seq    uint64
	head   digest
	hasher hash.Hash
	sum    digest // room for a result, which spares an allocation
}

// hashWith gives the hash that body has as the next record.
func (c *chain) hashWith(body []byte) digest {
	if c.hasher == nil {
		c.hasher = sha256.New()
	}
	c.hasher.Reset()
	c.hasher.Write(c.head[:])
	c.hasher.Write(body)
	c.hasher.Sum(c.sum[:0])
	return c.sum
}

// appendLine extends the chain by body, and appends the finished line to dst.
func (c *chain) appendLine(dst, body []byte) []byte {
	c.head = c.hashWith(body)
	c.seq++
	dst = append(append(dst, body...), hashOpen...)
	dst = hex.AppendEncode(dst, c.head[:])
	return append(dst, hashClose+"\n"...)
}

// link is what the chain needs of a line. It is read without decoding the JSON.
type link struct {
	seq  uint64
	body []byte
	hash digest
}

var (
	errNotRecord = errors.New("the line is not a record")
	errNewer     = errors.New("written by a newer version of sqlgloss")
)

// parseLink reads a line that has no line end.
func parseLink(line []byte) (link, error) {
	var l link
	var ok bool
	l.body, l.hash, ok = cutHash(line)
	if !ok {
		return l, errNotRecord
	}
	version, rest, ok := cutNumber(l.body, `{"v":`)
	if !ok {
		return l, errNotRecord
	}
	if version > Version {
		return l, fmt.Errorf("format %d was %w", version, errNewer)
	}
	l.seq, _, ok = cutNumber(rest, `"seq":`)
	if !ok {
		return l, errNotRecord
	}
	return l, nil
}

// cutHash divides a line into its body and the hash that it states.
func cutHash(line []byte) (body []byte, stated digest, ok bool) {
	if len(line) < hashLen {
		return nil, stated, false
	}
	body = line[:len(line)-hashLen]
	tail := (*[hashLen]byte)(line[len(body):])
	var faults uint64
	for i := 0; i < len(stated); i += 4 {
		value, fault := unhex(binary.LittleEndian.Uint64(tail[len(hashOpen)+2*i:]))
		binary.LittleEndian.PutUint32(stated[i:], value)
		faults |= fault
	}
	isFramed := string(tail[:len(hashOpen)]) == hashOpen && string(tail[hashLen-len(hashClose):]) == hashClose
	return body, stated, isFramed && faults == 0
}

// unhex reads eight digits at once. fault is 0 if their values are written just so, with no capitals.
func unhex(digits uint64) (value uint32, fault uint64) {
	n := digits&(0x0f*ones) + 9*(digits>>6&ones)
	isLetter := (n + 6*ones) >> 4 & ones
	written := n + '0'*ones + ('a'-'0'-10)*isLetter
	v := (n<<4 | n>>8) & 0x00ff00ff00ff00ff
	v = (v | v>>8) & 0x0000ffff0000ffff
	return uint32(v | v>>16), written ^ digits | n&(0x10*ones)
}

// cutNumber reads key, a number and a comma from the start of text.
func cutNumber(text []byte, key string) (n uint64, rest []byte, ok bool) {
	text, ok = bytes.CutPrefix(text, []byte(key))
	if !ok {
		return 0, nil, false
	}
	digits, rest, _ := bytes.Cut(text, []byte(","))
	n, err := strconv.ParseUint(string(digits), 10, 64)
	return n, rest, err == nil
}
