package review

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"

	"sqlgloss/audit"
	"sqlgloss/review/store"
	"sqlgloss/sqlgraph/sqlkind"
)

// prefilter rules lines out by their bytes, which is several times as fast as decoding
// them. Every line that the filter wants passes, and others may.
type prefilter struct {
	// needles are sets of folded text. A line must hold one of each set.
	needles [][][]byte
	// words is how many of the first needles are words, which may be in a sentence that the line lacks.
	words int

	writes                 bool
	unknownReach, mayWrite bool
	duration               uint64
	rows                   uint64
}

func newPrefilter(f Filter) prefilter {
	p := prefilter{writes: f.onlyWrites(), duration: uint64(minMicros(f.MinDuration)), rows: f.MinRows}
	p.unknownReach = f.UnknownReach
	p.mayWrite = f.mayWrite
	for _, word := range f.Words {
		p.require(word)
	}
	p.words = len(p.needles)
	for key, n := range map[string]uint64{"conn": f.Conn, "session": f.Session} {
		if n != 0 {
			p.needles = append(p.needles, [][]byte{fold(nil, fmt.Appendf(nil, `%s":%d`, key, n))})
		}
	}
	if len(f.Risks) > 0 {
		p.require("risks")
	}
	// A range of addresses, and IPv6, have other spellings. A begin record has no outcome.
	clients := f.Clients
	if slices.ContainsFunc(clients, func(item string) bool { return strings.ContainsAny(item, "/:[") }) {
		clients = nil
	}
	outcomes := f.Outcomes
	if anyOf(outcomes)(string(audit.OutcomeUnknown)) {
		outcomes = nil
	}
	for _, items := range [][]string{
		f.Digests, f.Tables, f.Risks, clients, withoutHosts(f.Users), f.Kinds, f.Events, outcomes, f.Databases, f.Proxies,
		f.Persons, f.Programs, f.Rules, f.Decisions,
	} {
		p.require(items...)
	}
	return p
}

// require asks for the longest run of any one item that JSON spells as it is.
func (p *prefilter) require(items ...string) {
	var set [][]byte
	for _, item := range items {
		runs := strings.FieldsFunc(item, func(r rune) bool { return r == '*' || !store.IsVerbatim(string(r)) })
		if len(runs) == 0 {
			return
		}
		longest := slices.MaxFunc(runs, func(a, b string) int { return len(a) - len(b) })
		set = append(set, fold(nil, []byte(longest)))
	}
	if len(set) > 0 {
		p.needles = append(p.needles, set)
	}
}

// fold sets the bit that tells small letters from capitals, in every byte.
func fold(dst, text []byte) []byte {
	dst = append(dst[:0], text...)
	rest := dst
	for ; len(rest) >= 8; rest = rest[8:] {
		binary.LittleEndian.PutUint64(rest, binary.LittleEndian.Uint64(rest)|0x2020202020202020)
	}
	for i := range rest {
		rest[i] |= 0x20
	}
	return dst
}

// passes may use the memory of folded.
func (p *prefilter) passes(event audit.Event, line []byte, folded *[]byte) bool {
	if p.writes && isPlainRead(line) || p.unknownReach && !mayHaveUnknownReach(line) {
		return false
	}
	if p.mayWrite && isPlainRead(line) && !bytes.Contains(line, []byte(audit.UnknownRoutine+`"`)) {
		return false
	}
	if !mayReach(line, `duration_us":`, p.duration) || !mayReach(line, `rows":`, p.rows) {
		return false
	}
	needles := p.needles
	if isWordedWhenRead(event) {
		needles = needles[p.words:]
	}
	if len(needles) > 0 {
		*folded = fold(*folded, line)
	}
	for _, set := range needles {
		if !slices.ContainsFunc(set, func(needle []byte) bool { return bytes.Contains(*folded, needle) }) {
			return false
		}
	}
	return true
}

// isPlainRead knows the commonest line that is no write. Any other takes the way of [audit.Record.IsWrite].
func isPlainRead(line []byte) bool {
	return !bytes.Contains(line, []byte(`writes":[`)) && bytes.Contains(line, []byte(`kind":"`+sqlkind.Select+`"`)) &&
		!bytes.Contains(line, []byte(`direct":[`))
}

// mayReach reports whether a number of at least least follows the key anywhere in line.
func mayReach(line []byte, key string, least uint64) bool {
	for found := true; found && least > 0; {
		var n uint64
		_, line, found = bytes.Cut(line, []byte(key))
		for i := 0; i < len(line) && line[i]-'0' <= 9; i++ {
			n = n*10 + uint64(line[i]-'0')
			if n >= least {
				return true
			}
		}
	}
	return least == 0
}
