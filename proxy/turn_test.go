package proxy_test

import (
	"strings"
	"testing"

	"sqlgloss/internal/testserver"
	"sqlgloss/proxy"
	"sqlgloss/proxy/wire"
)

func TestSessionsThatWaitHoldUpNobody(t *testing.T) {
	s := testserver.Shared(t, testserver.MariaDB)
	certificate, _ := generatedTLS(t)
	for _, caps := range []wire.Caps{0, wire.CapTLS, wire.CapZlib, wire.CapTLS | wire.CapZlib} {
		r := startRelay(t, proxy.Options{Backend: s.Addr, ClientTLS: certificate})
		open := func() *client {
			c := connect(t, r.addr, wire.Login{Caps: caps, Database: "mysql"})
			c.value("DO 1")
			return c
		}
		bystander, inHook, deaf, midPacket := open(), open(), open(), open()
		held, release := make(chan struct{}), make(chan struct{})
		r.set(func() {
			r.before = func(c *proxy.Command) proxy.Answer {
				if strings.Contains(c.SQL, "held") {
					close(held)
					<-release
				}
				return nil
			}
		})

		inHook.send(inHook.text("SELECT 'held'"))
		<-held
		deaf.send(deaf.text("SELECT TO_BASE64(RANDOM_BYTES(1000)) FROM seq_1_to_1000000000"))
		finish := midPacket.sendHalf("SELECT 'whole'")
		eventually(t, "the server to wait for the client that does not read", func() bool {
			const stuck = "SELECT 1 FROM information_schema.processlist WHERE state = 'Writing to net' AND info LIKE '%BASE64%'"
			return strings.HasPrefix(bystander.value(stuck), "1")
		})
		want(t, "a bystander's statement", bystander.value("SELECT 1"), "1")
		want(t, "a new login", open().value("SELECT 2"), "2")

		close(release)
		want(t, "the statement whose hook waited", inHook.receive(wire.Results).String(), "held")
		finish()
		want(t, "the one that came in halves", midPacket.receive(wire.Results).String(), "whole")
		deaf.conn.Close()
	}
}
