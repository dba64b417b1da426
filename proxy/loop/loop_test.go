package loop

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"net"
	"strings"
	"sync"
	"testing"
	"time"

	"go.uber.org/goleak"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// patience bounds every wait, so that a hang fails with a message.
const patience = 60 * time.Second

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func start(t testing.TB) *Group {
	g, err := Start()
	must(t, err)
	t.Cleanup(g.Close)
	return g
}

// adopted returns a pair, and the far ends of its client and its server.
func adopted(t testing.TB, g *Group) (p *Pair, client, server net.Conn) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer listener.Close()
	connect := func(near *Socket) net.Conn {
		far, err := net.Dial("tcp", listener.Addr().String())
		must(t, err)
		must(t, far.SetDeadline(time.Now().Add(patience)))
		near.Conn, err = listener.Accept()
		must(t, err)
		t.Cleanup(func() {
			near.Close()
			far.Close()
		})
		return far
	}
	p = new(Pair)
	client = connect(&p.Client)
	server = connect(&p.Server)
	must(t, g.Adopt(p))
	return p, client, server
}

// forward passes what the client sends to the server, and calls before ahead of each write.
func forward(p *Pair, before func()) {
	buffer := make([]byte, 1000)
	p.Client.Serve(func() bool {
		for {
			n, err := p.Client.Read(buffer)
			if errors.Is(err, ErrEmpty) {
				return true
			}
			if err == nil {
				before()
				_, err = p.Server.Write(buffer[:n])
			}
			if err != nil {
				_ = p.Server.CloseWrite()
				return false
			}
		}
	})
}

func passes(t testing.TB, client, server net.Conn, message []byte) {
	got := make([]byte, len(message))
	_, err := client.Write(message)
	if err == nil {
		_, err = io.ReadFull(server, got)
	}
	if err != nil || !bytes.Equal(got, message) {
		t.Errorf("a message of %d bytes did not pass: %v", len(message), err)
	}
}

// converse has many pairs relay at once. Their turns leave, and are left by others, at any moment.
func converse(t *testing.T, g *Group) {
	var talking sync.WaitGroup
	for i := range uint64(16) {
		p, client, server := adopted(t, g)
		inTurn, outside := rand.New(rand.NewPCG(i, 1)), rand.New(rand.NewPCG(i, 2))
		forward(p, func() {
			if inTurn.IntN(8) == 0 {
				p.Leave()
			}
		})
		talking.Go(func() {
			for round := 0; round < 200 && !t.Failed(); round++ {
				passes(t, client, server, bytes.Repeat([]byte{byte(i), byte(round)}, 250*(1+outside.IntN(5))))
				p.Leave()
			}
		})
	}
	talking.Wait()
}

func TestNothingIsLostWhenTurnsLeave(t *testing.T) { converse(t, start(t)) }

func TestTurnsThatBlockWithNoWarningHoldUpNobody(t *testing.T) {
	g := start(t)
	p, client, server := adopted(t, g)
	forward(p, func() {})
	blocked, release := make(chan struct{}), make(chan struct{})
	for _, idle := range []time.Duration{0, 300 * time.Millisecond} { // the overseer is awake, and then asleep
		stuck, stuckClient, stuckServer := adopted(t, g)
		turns := 0
		forward(stuck, func() {
			turns++
			if turns == 3 {
				blocked <- struct{}{}
				<-release
			}
		})
		passes(t, stuckClient, stuckServer, []byte("off the loop, perhaps"))
		passes(t, stuckClient, stuckServer, []byte("on it"))
		time.Sleep(idle)
		var waiting sync.WaitGroup
		waiting.Go(func() { passes(t, stuckClient, stuckServer, []byte("held")) })
		<-blocked
		passes(t, client, server, []byte("meanwhile"))
		release <- struct{}{}
		waiting.Wait()
		passes(t, stuckClient, stuckServer, []byte("afterwards"))
	}
}

func TestHangUpThatComesWithTheLastBytes(t *testing.T) {
	g := start(t)
	for range 50 {
		p, client, server := adopted(t, g)
		forward(p, func() {})
		passes(t, client, server, []byte("first"))
		_, err := client.Write([]byte("last"))
		must(t, err)
		client.Close()
		if got, err := io.ReadAll(server); err != nil || string(got) != "last" {
			t.Fatalf("got %q: %v", got, err)
		}
	}
}

// A reply can set off the next write before the last one has returned. These also fill the socket.
func TestOverlappingWritesAllArrive(t *testing.T) {
	const writers, rounds = 4, 50
	message := strings.Repeat("one whole message", 6000) + "."
	p, client, _ := adopted(t, start(t))
	var writing sync.WaitGroup
	for range writers {
		writing.Go(func() {
			for range rounds {
				if _, err := p.Client.Write([]byte(message)); err != nil {
					t.Error(err)
					return
				}
			}
		})
	}
	got := make([]byte, len(message))
	for i := range writers * rounds {
		if _, err := io.ReadFull(client, got); err != nil || string(got) != message {
			t.Fatalf("message %d is not whole: %v", i, err)
		}
	}
	writing.Wait()
}

func TestCloseEndsEveryWait(t *testing.T) {
	g := start(t)
	idle, _, _ := adopted(t, g)
	busy, _, _ := adopted(t, g)
	var waits sync.WaitGroup
	serve := func(s *Socket, awaits bool) {
		waits.Add(1)
		s.Serve(func() bool {
			_, err := s.Read(make([]byte, 1))
			for awaits && errors.Is(err, ErrEmpty) {
				s.Await()
				_, err = s.Read(make([]byte, 1))
			}
			if errors.Is(err, ErrEmpty) {
				return true
			}
			waits.Done()
			return false
		})
	}
	serve(&idle.Client, false)
	serve(&busy.Client, true)
	waits.Go(func() {
		for {
			if _, err := busy.Server.Write(make([]byte, 1<<20)); err != nil {
				return
			}
		}
	})
	time.Sleep(50 * time.Millisecond)
	idle.Client.Close()
	busy.Client.Close()
	busy.Server.Close()
	waits.Wait()
}
