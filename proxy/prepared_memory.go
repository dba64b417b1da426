package proxy

import (
	"context"
	"strings"
	"time"
)

const (
	// preparedAllowance is what each connection's prepared statements may hold whatever the others do.
	preparedAllowance = 256 << 10

	// preparedPatience is how long a prepare waits for others to close theirs, as drivers do after one run.
	preparedPatience = 10 * time.Second

	statementOverhead   = 256
	placeholderOverhead = 128 // its type, its long data's entry, and its value at an execute
	maxPlaceholders     = 1<<16 - 1
)

// preparedMemory counts what a session's prepared statements hold between commands.
type preparedMemory struct {
	size  int64
	claim claim // on what passes the allowance
}

func preparedCost(sql string) int64 {
	placeholders := min(strings.Count(sql, "?"), maxPlaceholders)
	return int64(len(sql) + statementOverhead + placeholders*placeholderOverhead)
}

// tryHold counts more memory, if there is room now.
func (s *session) tryHold(more int64) bool {
	m := &s.preparedMemory
	if m.claim.size == 0 {
		m.claim = s.proxy.budgets.prepared.claimFor(s.state.User)
	}
	if !m.claim.tryGrow(m.size + more - preparedAllowance - m.claim.size) {
		return false
	}
	m.size += more
	return true
}

// hold also waits a while for room. It gives up mu meanwhile, so the session must be idle.
func (s *session) hold(more int64) bool {
	if s.tryHold(more) {
		return true
	}
	m := &s.preparedMemory
	needed := m.size + more - preparedAllowance
	if needed > m.claim.budget.share {
		return false
	}
	ctx, cancel := context.WithTimeout(s.ctx, preparedPatience)
	defer cancel()
	s.mu.Unlock()
	s.sockets.Leave()
	err := m.claim.take(ctx, needed)
	s.mu.Lock()
	return err == nil && s.tryHold(more)
}

func (m *preparedMemory) free(size int64) {
	m.size -= size
	m.claim.shrink(max(m.size-preparedAllowance, 0))
}
