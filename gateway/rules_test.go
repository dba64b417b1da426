package gateway

import (
	"strings"
	"testing"
	"time"

	"sqlgloss/audit"
	"sqlgloss/policy"
	"sqlgloss/proxy"
	"sqlgloss/record"
)

func TestHeldStatementsExpireAndAreBounded(t *testing.T) {
	rules, err := policy.New(
		[]policy.Spec{{Name: "careful", When: policy.Filters{"kind": {"delete"}}, Then: policy.Confirm}},
		policy.Site{Zone: time.UTC},
	)
	must(t, err)
	r := newRig(t, t.TempDir(), Hooks{})
	settings := Settings{Records: record.Options{RulesOnly: true}, Rules: rules}
	must(t, r.Reload(settings, &audit.Record{Event: audit.EventReload}, func() error { return nil }))
	r.connect()
	start := time.Now()
	isRelayed := func(sql string, after time.Duration) bool {
		cmd := &proxy.Command{Type: proxy.Query, SQL: sql, State: r.state, Start: start.Add(after)}
		answer := r.session.Before(cmd)
		r.session.After(cmd, &proxy.Outcome{Answered: answer != nil, Results: []proxy.Result{{}}, State: r.state})
		return answer == nil
	}
	hold := func(padding int) (confirm string) {
		if isRelayed("DELETE FROM t"+strings.Repeat(" ", padding), 0) {
			t.Fatal("the statement was not held")
		}
		held := r.session.(*session).asking.held
		return "CONFIRM " + held[len(held)-1].token
	}

	if !isRelayed(hold(0), proposalLife) || isRelayed(hold(0), proposalLife+time.Second) {
		t.Error("a token does not last for just its life")
	}
	first, second := hold(0), hold(0)
	for range maxProposals - 1 {
		hold(0)
	}
	if isRelayed(first, 0) || !isRelayed(second, 0) {
		t.Error("the oldest of too many did not make room")
	}
	first, second = hold(maxHeldBytes/2), hold(maxHeldBytes/2)
	if isRelayed(first, 0) || !isRelayed(second, 0) {
		t.Error("the oldest of too much text did not make room")
	}
}
