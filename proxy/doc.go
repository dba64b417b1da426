// Package proxy relays MySQL connections and tells a [Handler] what passes.
//
// Each client gets a server connection of its own. The server's greeting and
// the login pass through, so the proxy needs no password and connection ids
// stay real. After the login two pumps copy bytes, one in each direction:
//
//	client --> command --> Session.Before --> server
//	client <-- Session.After <-- reply tracker <-- server
//
// Results are never re-encoded. The tracker reads just enough of a reply to
// know its outcome and where it ends. One command is in flight at a time; a
// pipelined command waits for the reply before it.
//
// The proxy sends no query of its own, except for an [Answer] and for an observer (gtid.go). It learns the
// session's [State] from status flags, from session tracking (which it turns
// on for the server leg, and hides from a client that did not ask for it) and
// from the commands that succeeded. What these do not tell is unknown.
//
// Standing between the two must not let anyone in whom the server would keep out. source.go keeps other
// hosts' clients from passing for localhost, and server_tls.go keeps passwords from an unproven server.
//
// # Turns and goroutines
//
// Each direction has a pump. The client's reads the client, starts each command, and writes it to the server.
// The server's reads the server, finishes each command, and writes the reply to the client.
//
// A pump is no goroutine. It runs in turns, each of which takes what has come and returns, and package loop
// gives it one when there is more. So a small command and its reply cost two reads and two writes on a loop
// that serves many sessions, and an idle session has no goroutine.
//
// A turn is still plain blocking code, the same for TLS, compression and every system. Before anything that
// waits or takes long it calls sockets.Leave, and goes on as a goroutine of its own: for a packet of a login, for
// more than quickBytes of SQL or of compression, for a budget, for the phase, and for a peer or a lock that is
// not ready. Hooks do the same with Conn.WillWait. To forget it costs others up to 20 ms, and nothing else.
//
// These always have a goroutine of their own:
//
//   - The handshake, before the pumps start, and the last calls, after they have ended.
//   - An [Answer], since it needs the server's pump to go on reading for it.
//   - Session.Slow, for which the Server's sweeper starts one. That spares each command a timer.
//
// One pump that wrote a command and then read its reply would be simpler, and wrong. Either end may
// speak out of turn: a client hangs up or pipelines while a statement runs, a replica acknowledges amid a
// binlog dump, and a server sends an error before it closes an idle connection. Each must be seen at once.
//
// The session's phase says whose turn it is. The client's pump moves it away from idle, and whoever ends
// the reply moves it back. A command that comes early waits in awaitPhase, unread by the server, so a
// statement can never run before its hooks have heard of it.
//
// # Locks
//
// There are two, taken in this order:
//
//	delivering   held from deciding what the client gets until it is written
//	mu           guards the phase and all state, and is held for every call to the Session
//
// mu is why a Session needs no lock of its own: its calls never overlap, whichever goroutine makes them.
// Past the login no socket is read or written under mu. A client that does not read can block the server's
// pump for as long as it likes, and the client's pump, Slow and a shutdown must still get at the state.
//
// That leaves a gap between choosing the bytes and writing them, in which a second goroutine could write
// its own first: the end of an Answer could overtake its rows. delivering closes the gap. Every write to
// the client goes through deliver, which takes both locks, runs one step, lets go of mu, and writes.
//
// Writes to the server need no lock, because the phase gives them to one goroutine at a time.
//
// Whatever ends a session cancels its context. That closes both sockets, which ends both pumps. Only when
// both pumps and any Answer have ended does reportEnd make the last calls, so Disconnect really is the last.
//
// # Memory
//
// A connection borrows one buffer of 128 KiB in each direction while it has bytes, so a small command never waits.
// Rows, files and long data that are larger pass through that buffer piece by piece. Only a large command must be
// held whole, because the hooks read it before the server does. Its memory comes from a budget that all
// clients share (budget.go), and a sender that is too slow to deserve it waits on disk (arrival.go). It is
// copied once, from the buffer, and that copy is both Command.SQL and what the server is sent.
//
// Prepared statements (prepared_memory.go) and logins (login_memory.go) have budgets of their own. No wait
// for a budget holds the session's locks.
package proxy
