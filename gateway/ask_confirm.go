package gateway

import (
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	"sqlgloss/audit"
	"sqlgloss/nl2sql"
	"sqlgloss/proxy"
	"sqlgloss/record"
)

const (
	proposalLife = 2 * time.Minute
	maxProposals = 16 // on one connection; the oldest makes room
	tokenLength  = 6  // a token guards against haste: it is no secret, and serves on one connection only
)

// proposal is an answer that was shown, and waits for CONFIRM: a write, or a read that a rule holds.
type proposal struct {
	token, question string
	answer          *nl2sql.Answer
	page            *proxy.Page
	database        string
	expires         time.Time
	// under is the Asker that allowed it. A reload voids it, since the account may no longer write.
	under *Asker
}

func newToken() string { return rand.Text()[:tokenLength] }

// tokenIn reads what follows CONFIRM.
func tokenIn(text string) string { return strings.ToUpper(strings.Trim(text, "'\"; \t\r\n")) }

// keep lets an answer wait for CONFIRM.
func (a *asker) keep(r reply) proposal {
	p := proposal{
		token: newToken(), question: r.Text, answer: r.answer, page: r.page,
		database: a.takeover.State().Database, expires: a.now().Add(proposalLife), under: a.Asker,
	}
	a.proposals = append(a.proposals[max(len(a.proposals)+1-maxProposals, 0):], p)
	return p
}

func (a *asker) propose(r reply, answer *nl2sql.Answer) reply {
	p := a.keep(r)
	r.Command = audit.CommandPropose
	r.Detail["token"] = p.token
	r.Detail["would_touch"] = answer.Write.Rows
	row := []string{answer.SQL, a.english(answer.SQL), strconv.FormatUint(answer.Write.Rows, 10), "CONFIRM " + p.token}
	return r.showing(a.withWarnings(a.table([]string{"sql", "english", "rows", "confirm"}, row), r.remarks))
}

func (a *asker) confirm(r reply, token string) reply {
	token = tokenIn(token)
	i := slices.IndexFunc(a.proposals, func(p proposal) bool { return p.token == token && p.under == a.Asker })
	if i < 0 {
		return r.refused(refuse("no write waits for this token: a token works once, on the connection that got it"))
	}
	p := a.proposals[i]
	a.proposals = slices.Delete(a.proposals, i, i+1)
	r.Text = p.question
	r.SQL = p.answer.SQL
	r.Detail["token"] = p.token
	if a.now().After(p.expires) {
		return r.refused(refuse("the token has expired: ask again"))
	}
	if p.answer.Write == nil {
		if p.database != a.takeover.State().Database {
			return r.refused(refuse("the database has changed since the answer was shown: ask again"))
		}
		r.page = p.page
		return a.read(r, p.answer)
	}
	r.Runs = true
	r.act = func(ctx context.Context, q *record.Question) error {
		changed, err := p.answer.Write.Run(ctx, a.link)
		if _, refused := errors.AsType[*nl2sql.Refusal](err); refused {
			q.Runs = false // nothing was changed
		}
		if err != nil {
			return err
		}
		q.Rows = &changed
		return a.takeover.Send(&proxy.Table{Affected: changed})
	}
	return r
}
