package observer

import (
	"context"
	"maps"
	"slices"
	"strconv"
	"sync"
	"time"

	"sqlgloss/internal/logtext"
	"sqlgloss/observer/binlog"
	"sqlgloss/proxy"
	"sqlgloss/record"
)

const (
	// remember is how long a session is known after the server last listed it.
	remember = time.Minute
	// loginLag is how long after the server the proxy may learn that a login has succeeded.
	loginLag = 900 * time.Millisecond
	// maxKnown bounds the ended sessions that are remembered.
	maxKnown = 500_000
)

// sessions tells the sessions that went round the proxy from all others that the server lists.
// One is judged a poll after it was listed, when the proxy must have heard of it if it is the proxy's.
type sessions struct {
	mu sync.Mutex
	// ended has the proxy's sessions that are over for the proxy. The server may still be at work for them.
	ended map[uint64]time.Time
	// own has the observer's connections.
	own map[uint64]time.Time

	// The rest belongs to the follower.
	listed   map[uint64]record.Party
	listedAt time.Time
	unjudged []directSession
	direct   map[uint64]directSession
	// strangers counts the polls in a row at which the server listed none of the proxy's sessions.
	strangers int
}

type directSession struct {
	record.Party
	lastListed time.Time
}

func newSessions() *sessions {
	return &sessions{ended: map[uint64]time.Time{}, own: map[uint64]time.Time{}, direct: map[uint64]directSession{}}
}

func (s *sessions) noteEnded(id uint64, at time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.ended) >= maxKnown {
		maps.DeleteFunc(s.ended, func(_ uint64, ended time.Time) bool { return time.Since(ended) > 2*pollEvery })
	}
	s.ended[id] = at
}

func (s *sessions) noteOwn(id uint32) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.own[uint64(id)] = time.Now()
}

// serverStarted forgets the ids from before a start of the server, which gives them out again.
func (s *sessions) serverStarted(at time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	maps.DeleteFunc(s.ended, func(_ uint64, ended time.Time) bool { return ended.Before(at) })
	maps.DeleteFunc(s.direct, func(_ uint64, d directSession) bool { return d.lastListed.Before(at) })
}

var (
	// A session has these users or commands while it logs in, or if it is one of the server's own threads.
	// MySQL lists one that reads information_schema under the views' definer, and under its own name at the next poll.
	serverUsers    = []string{"system user", "unauthenticated user", "event_scheduler", "mysql.infoschema"}
	serverCommands = []string{"Connect", "Daemon"}
)

// list asks the server for its sessions.
func (s *sessions) list(ctx context.Context, server *binlog.Server) error {
	at := time.Now()
	rows, err := server.Rows(ctx, "SELECT ID, USER, HOST, DB, COMMAND FROM information_schema.PROCESSLIST")
	if err != nil {
		return err
	}
	s.listedAt = at
	s.listed = make(map[uint64]record.Party, len(rows))
	for _, row := range rows {
		id, _ := strconv.ParseUint(row[0], 10, 64)
		user, host, db, command := row[1], row[2], row[3], row[4]
		// The stream of an observer that has stopped lingers until its next heartbeat.
		isOldStream := command == "Binlog Dump" && user == server.User()
		if !isOldStream && !slices.Contains(serverUsers, user) && !slices.Contains(serverCommands, command) {
			s.listed[id] = record.Party{Conn: id, User: logtext.Name(user), Client: logtext.Name(host), DB: logtext.Name(db)}
		}
	}
	return nil
}

// judge returns the sessions of earlier lists that are newly known to be direct. before and after are the
// proxy's sessions around this list, and the gateway's queue has been emptied since. stopped says that
// the proxy has no clients any more.
func (s *sessions) judge(before, after []proxy.Activity, ownUser string, stopped bool) (found []record.Party) {
	proxied := make(map[uint64]bool, len(after))
	for _, a := range after {
		proxied[uint64(a.Conn.ID)] = true
	}
	s.checkServer(before, proxied)
	s.mu.Lock()
	defer s.mu.Unlock()
	isKnown := func(p record.Party) bool {
		_, ended := s.ended[p.Conn]
		_, own := s.own[p.Conn]
		return proxied[p.Conn] || ended || own && p.User == ownUser
	}
	waiting := map[uint64]bool{}
	s.unjudged = slices.DeleteFunc(s.unjudged, func(d directSession) bool {
		switch {
		case isKnown(d.Party):
		case stopped || time.Since(d.lastListed) > loginLag:
			s.direct[d.Conn] = d
			found = append(found, d.Party)
		default:
			waiting[d.Conn] = true
		}
		return !waiting[d.Conn]
	})
	for _, id := range slices.Sorted(maps.Keys(s.listed)) {
		p := s.listed[id]
		if d, ok := s.direct[id]; ok && d.User == p.User && d.Client == p.Client {
			s.direct[id] = directSession{p, s.listedAt}
		} else if !isKnown(p) && !waiting[id] {
			s.unjudged = append(s.unjudged, directSession{p, s.listedAt})
		}
	}
	isOld := func(id uint64, at time.Time) bool {
		_, listed := s.listed[id]
		return !listed && time.Since(at) > remember
	}
	maps.DeleteFunc(s.ended, isOld)
	maps.DeleteFunc(s.own, isOld)
	maps.DeleteFunc(s.direct, func(id uint64, d directSession) bool { return isOld(id, d.lastListed) })
	return found
}

// checkServer looks whether the server has the sessions that the proxy had all the while.
func (s *sessions) checkServer(before []proxy.Activity, after map[uint64]bool) {
	lasted := false
	for _, a := range before {
		id := uint64(a.Conn.ID)
		if _, listed := s.listed[id]; listed {
			s.strangers = 0
			return
		}
		lasted = lasted || after[id]
	}
	if lasted {
		s.strangers++
	}
}

// isOtherServer reports whether the proxy's clients are on another server than the observer.
func (s *sessions) isOtherServer() bool { return s.strangers >= 2 }

// outsider gives the session of an id, if the server has listed one that is not known as the proxy's.
func (s *sessions) outsider(id uint64) (record.Party, bool) {
	if at := slices.IndexFunc(s.unjudged, func(d directSession) bool { return d.Conn == id }); at >= 0 {
		return s.unjudged[at].Party, true
	}
	d, ok := s.direct[id]
	return d.Party, ok
}

// anyOutsider reports whether such a session passes a test.
func (s *sessions) anyOutsider(test func(record.Party) bool) bool {
	for _, d := range s.direct {
		if test(d.Party) {
			return true
		}
	}
	return slices.ContainsFunc(s.unjudged, func(d directSession) bool { return test(d.Party) })
}
