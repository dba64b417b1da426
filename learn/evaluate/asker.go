package evaluate

import (
	"context"
	"os"
	"time"

	"sqlgloss/catalog/dbconn"
	"sqlgloss/nl2sql"
)

// asker is a translator, and the connection on which it is asked.
type asker struct {
	*server
	session    nl2sql.Session
	translator *nl2sql.Translator
}

func newAsker(ctx context.Context, e Options) (a *asker, err error) {
	options := nl2sql.Options{MinConfidence: e.MinConfidence, MaxRows: 1_000_000, Timeout: time.Minute, Learned: e.Learned}
	if e.Weights != "" {
		options.Weights, err = os.ReadFile(e.Weights)
		if err != nil {
			return nil, err
		}
	}
	a = &asker{}
	a.translator, err = nl2sql.New(options)
	if err != nil {
		return nil, err
	}
	a.server, err = connect(ctx, e.DSN)
	if err != nil {
		return nil, err
	}
	a.session, err = dbconn.New(ctx, a.conn)
	if err != nil {
		a.close()
		return nil, err
	}
	return a, nil
}
