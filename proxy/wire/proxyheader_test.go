package wire

import (
	"bytes"
	"io"
	"strings"
	"testing"
	"testing/iotest"
)

const (
	noEnds    = "invalid AddrPort invalid AddrPort"
	twoIPv4   = "\xc0\x00\x02\x01\xc0\x00\x02\x02\x00\x07\x0c\xea"
	mappedTop = "\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\xff\xff"
)

// proxyHeaders has the ends of each header, or "" if it is refused.
var proxyHeaders = map[string]string{
	"PROXY TCP4 192.0.2.1 192.0.2.2 7 3306\r\n":   "192.0.2.1:7 192.0.2.2:3306",
	"PROXY TCP6 2001:db8::1 ::1 7 3306\r\n":       "[2001:db8::1]:7 [::1]:3306",
	"PROXY TCP6 ::ffff:192.0.2.1 ::1 7 3306\r\n":  "192.0.2.1:7 [::1]:3306",
	"PROXY UNKNOWN\r\n":                           noEnds,
	"PROXY UNKNOWN a b\r\n":                       noEnds,
	"PROXY TCP4 192.0.2.1 192.0.2.2 7 3306\n":     "",
	"PROXY TCP4 192.0.2.1 192.0.2.2 7 65536\r\n":  "",
	"PROXY TCP4 ::1 ::1 7 3306\r\n":               "",
	"PROXY TCP6 fe80::1%<b> ::1 7 3306\r\n":       "",
	"PROXY TCP4 192.0.2.1\r\n":                    "",
	"PROXY " + strings.Repeat("x", 200) + "\r\n":  "",
	"GET / HTTP/1.0\r\n":                          "",
	proxySignature + "\x21\x11\x00\x0c" + twoIPv4: "192.0.2.1:7 192.0.2.2:3306",
	proxySignature + "\x20\x00\x00\x00":           noEnds,
	proxySignature + "\x20\x11\x00\x0c" + twoIPv4: noEnds,
	proxySignature + "\x21\x21\x00\x0c" + twoIPv4: "",
	proxySignature + "\x21\x12\x00\x0c" + twoIPv4: "",
	proxySignature + "\x31\x11\x00\x0c" + twoIPv4: "",

	proxySignature + "\x21\x11\x00\x10" + twoIPv4 + "\x04\x00\x01\x00":                      "192.0.2.1:7 192.0.2.2:3306",
	proxySignature + "\x21\x21\x00\x24" + mappedTop + twoIPv4[:4] + mappedTop + twoIPv4[4:]: "192.0.2.1:7 192.0.2.2:3306",
}

func TestProxyHeaders(t *testing.T) {
	for header, ends := range proxyHeaders {
		in := strings.NewReader(header + "login")
		h, err := ReadProxyHeader(iotest.HalfReader(in))
		rest, _ := io.ReadAll(in)
		got := ""
		if err == nil {
			got = h.Client.String() + " " + h.Listener.String()
		}
		if got != ends || err == nil && string(rest) != "login" {
			t.Errorf("%q: got %q, %v, and left %q; want %q", header, got, err, rest, ends)
		}
	}
}

func FuzzProxyHeader(f *testing.F) {
	for header := range proxyHeaders {
		f.Add([]byte(header))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		h, err := ReadProxyHeader(bytes.NewReader(data))
		if h.Client.IsValid() != h.Listener.IsValid() || err != nil && h.Client.IsValid() {
			t.Errorf("%v, %v", h, err)
		}
	})
}
