package proxy

import (
	"bytes"
	"io"
	"net"
	"testing"
	"time"

	"sqlgloss/proxy/wire"
)

// TestDistrustedServerCannotAskForAPassword has requests that no honest server sends.
func TestDistrustedServerCannotAskForAPassword(t *testing.T) {
	to := func(plugin string) string { return "\xfe" + plugin + "\x0001234567890123456789\x00" }
	const full, fast, clearText = "\x01\x04", "\x01\x03", "mysql_clear_password"
	for name, test := range map[string]struct {
		plugin  string
		packets []string
		passed  int // how many of them the client gets
	}{
		"a challenge":            {pluginCachingSHA2, []string{to(pluginEd25519)}, 1},
		"a warm cache":           {pluginNative, []string{to(pluginCachingSHA2), fast}, 2},
		"several rounds":         {pluginNative, []string{to("parsec"), "\x01salt"}, 2},
		"clear text":             {pluginNative, []string{to(clearText)}, 0},
		"PAM":                    {pluginNative, []string{to("dialog")}, 0},
		"the old hash":           {pluginNative, []string{"\xfe"}, 0},
		"a second factor":        {pluginNative, []string{"\x02" + clearText + "\x00"}, 0},
		"no mark":                {pluginCachingSHA2, []string{"\x04"}, 0},
		"a key":                  {pluginSHA256, []string{"\x01-----BEGIN PUBLIC KEY-----"}, 0},
		"hidden behind a switch": {pluginCachingSHA2, []string{full, to(pluginNative)}, 0},
		"a second switch":        {pluginNative, []string{to(pluginCachingSHA2), to("parsec"), "\x04"}, 1},
	} {
		t.Run(name, func(t *testing.T) {
			near, far := net.Pipe()
			defer near.Close()
			go io.Copy(io.Discard, far) //nolint:errcheck // it ends with the pipe
			s := &session{caps: wire.CapMultiFactor, distrust: &Error{}}
			s.client = newLeg(&s.sockets.Client, near)
			s.server = newLeg(&s.sockets.Server, near)
			s.mu.Pair = &s.sockets
			s.state = &State{}
			login := wire.Login{Plugin: test.plugin, AuthData: []byte("secret")}
			s.startAuth(&login, time.Hour)
			defer s.auth.discard()
			if test.plugin == pluginSHA256 && login.AuthData != nil {
				t.Error("the first packet keeps its password")
			}
			var want []byte
			for i, payload := range test.packets {
				p, _ := wire.AppendPacket(nil, byte(i), []byte(payload))
				if i < test.passed {
					want = append(want, p...)
				}
				if err := s.authFromServer(p); err != nil {
					t.Fatal(err)
				}
			}
			if refused := s.auth.refusal != nil; !bytes.Equal(s.out, want) || refused != (test.passed < len(test.packets)) {
				t.Errorf("the client gets %q, want %q; refused: %t", s.out, want, refused)
			}
		})
	}
}
