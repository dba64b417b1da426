package wire

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"net/netip"
	"strconv"
	"strings"
)

// The two versions of HAProxy's PROXY protocol:
//
//	1   PROXY TCP4 source destination source-port destination-port CR LF
//	2   signature (12) | version and command | family and transport | length (2) | addresses | extensions
const (
	proxyWord      = "PROXY "
	maxProxyLine   = 107
	proxySignature = "\r\n\r\n\x00\r\nQUIT\n"

	proxyLocal   = 0x20
	proxyRelayed = 0x21
	proxyNone    = 0x00
	proxyTCP4    = 0x11
	proxyTCP6    = 0x21
	proxySocket  = 0x31
)

// ErrProxyHeader says that what was read is no valid PROXY header.
var ErrProxyHeader = errors.New("it is not valid")

// ProxyHeader has the two ends of the connection that a load balancer relays.
// They are zero where it names none, as in its own health check.
type ProxyHeader struct{ Client, Listener netip.AddrPort }

// StartsProxyHeader reports whether what should be a packet's header is the start of a PROXY header.
func StartsProxyHeader(header Packet) bool {
	start := string(header[:HeaderSize])
	return start == proxyWord[:HeaderSize] || start == proxySignature[:HeaderSize]
}

// ReadProxyHeader reads a header of either version, and no byte beyond it.
func ReadProxyHeader(r io.Reader) (ProxyHeader, error) {
	start := make([]byte, len(proxyWord))
	if _, err := io.ReadFull(r, start); err != nil {
		return ProxyHeader{}, err
	}
	switch string(start) {
	case proxyWord:
		return readProxyLine(r)
	case proxySignature[:len(start)]:
		return readProxyBlock(io.MultiReader(bytes.NewReader(start), r))
	}
	return ProxyHeader{}, ErrProxyHeader
}

func readProxyLine(r io.Reader) (ProxyHeader, error) {
	line := append(make([]byte, 0, maxProxyLine), proxyWord...)
	for line[len(line)-1] != '\n' && len(line) < maxProxyLine {
		line = append(line, 0)
		if _, err := io.ReadFull(r, line[len(line)-1:]); err != nil {
			return ProxyHeader{}, err
		}
	}
	text, ended := strings.CutSuffix(string(line[len(proxyWord):]), "\r\n")
	words := strings.Split(text, " ")
	if ended && words[0] == "UNKNOWN" {
		return ProxyHeader{}, nil
	}
	if !ended || len(words) != 5 {
		return ProxyHeader{}, ErrProxyHeader
	}
	h := ProxyHeader{parseProxyEnd(words[0], words[1], words[3]), parseProxyEnd(words[0], words[2], words[4])}
	if !h.Client.IsValid() || !h.Listener.IsValid() {
		return ProxyHeader{}, ErrProxyHeader
	}
	return h, nil
}

// parseProxyEnd gives zero for text that is no address and port of the family.
func parseProxyEnd(family, host, port string) netip.AddrPort {
	ip, hostErr := netip.ParseAddr(host)
	number, portErr := strconv.ParseUint(port, 10, 16)
	inFamily := family == "TCP4" && ip.Is4() || family == "TCP6" && ip.Is6()
	if hostErr != nil || portErr != nil || !inFamily || ip.Zone() != "" {
		return netip.AddrPort{}
	}
	return netip.AddrPortFrom(ip.Unmap(), uint16(number))
}

func readProxyBlock(r io.Reader) (ProxyHeader, error) {
	var fixed struct {
		Signature       [len(proxySignature)]byte
		Command, Family byte
		Length          uint16
	}
	if err := binary.Read(r, binary.BigEndian, &fixed); err != nil {
		return ProxyHeader{}, err
	}
	if string(fixed.Signature[:]) != proxySignature || fixed.Command != proxyLocal && fixed.Command != proxyRelayed {
		return ProxyHeader{}, ErrProxyHeader
	}
	rest := make([]byte, fixed.Length)
	if _, err := io.ReadFull(r, rest); err != nil {
		return ProxyHeader{}, err
	}
	switch {
	case fixed.Command == proxyLocal, fixed.Family == proxyNone, fixed.Family == proxySocket:
		return ProxyHeader{}, nil
	case fixed.Family == proxyTCP4:
		return parseProxyAddresses(rest, 4)
	case fixed.Family == proxyTCP6:
		return parseProxyAddresses(rest, 16)
	}
	return ProxyHeader{}, ErrProxyHeader
}

// parseProxyAddresses reads two addresses of this size, and then their ports.
func parseProxyAddresses(data []byte, size int) (ProxyHeader, error) {
	const portSize = 2
	if len(data) < 2*(size+portSize) {
		return ProxyHeader{}, ErrProxyHeader
	}
	end := func(i int) netip.AddrPort {
		ip, _ := netip.AddrFromSlice(data[i*size:][:size])
		return netip.AddrPortFrom(ip.Unmap(), binary.BigEndian.Uint16(data[2*size+i*portSize:]))
	}
	return ProxyHeader{end(0), end(1)}, nil
}
