package main

import (
	"context"
	"database/sql"
	"fmt"
	"net"
	"regexp"
	"strings"
	"time"

	"sqlgloss/internal/tabular"
	"sqlgloss/review/present"
	"sqlgloss/service"
)

const (
	alertPatience = time.Minute
	shownFindings = 3
)

const opening = `sqlgloss is in front of a made-up shop: customers, products, orders, order_lines, staff.
Its visitors and its past week are made up. Every answer below is the proxy's own, given just now.

`

const closing = `Your turn. Type SQL or English, one to a line. Ctrl-D ends the demo. Try:

  top 5 customers by total of orders
  DELETE FROM orders WHERE id = 1
  SELECT first_name, salary FROM staff LIMIT 3
  audit ask what did contractor do yesterday?

  The console:      %s?token=%s
                    Open it first, and the alerts' links need no token.
  Your own client:  mysql -h %s -P %s -u root shop
  The audit log:    %s (removed on exit)

`

var confirmation = regexp.MustCompile(`CONFIRM \w+`)

// tour types a few lines at the prompt, and shows what comes of them. Only its headings are its own words.
type tour struct {
	screen *prompt
	db     *sql.DB
	alerts *receiver
	proxy  *service.Service
	token  string // the console's
	dir    string // the log's
}

func (t tour) run(ctx context.Context) error {
	fmt.Fprint(t.screen, opening)

	t.heading("1. Ask the database in English. Every statement is logged, in SQL and in English.")
	t.enter(ctx, "how many customers are in Germany?")

	t.heading("2. A rule refuses a statement before the server sees it, and says why.")
	t.enter(ctx, "DELETE FROM orders")

	t.heading("3. Another rule holds a change until you confirm it. (The mysql client gets a table instead.)")
	refusal := t.enter(ctx, "UPDATE products SET price = price - 0.50 WHERE category = 'Audio'")
	confirm := confirmation.FindString(refusal)
	if confirm == "" {
		return fmt.Errorf("the change was not held: %q", refusal)
	}
	t.enter(ctx, confirm)

	t.heading("4. Both are alerts, for Slack, Alertmanager or a webhook. The demo's webhook has received:")
	if err := t.showAlerts(ctx, 2); err != nil {
		return fmt.Errorf("wait for an alert: %w", err)
	}

	t.heading("5. Each day's findings wait for a reviewer, gravest first.")
	if err := t.showFindings(ctx); err != nil {
		return fmt.Errorf("review yesterday: %w", err)
	}

	t.heading("6. Ask the log in English. The question becomes a search that you can check.")
	t.enter(ctx, askLog+"who deleted from orders yesterday?")

	host, port, _ := net.SplitHostPort(t.proxy.Addr())
	fmt.Fprintf(t.screen, closing, t.proxy.ConsoleURL(), t.token, host, port, t.dir)
	return nil
}

func (t tour) heading(text string) { fmt.Fprintf(t.screen, "== %s\n", text) }

// enter types a line, and returns the text of its error, if it has one.
func (t tour) enter(ctx context.Context, line string) string {
	fmt.Fprintln(t.screen, promptText+line)
	if err := t.screen.send(ctx, t.db, line); err != nil {
		return err.Error()
	}
	return ""
}

func (t tour) showAlerts(ctx context.Context, count int) error {
	ctx, cancel := context.WithTimeout(ctx, alertPatience)
	defer cancel()
	for range count {
		if err := t.alerts.printNext(ctx, t.screen); err != nil {
			return err
		}
	}
	fmt.Fprintln(t.screen)
	return nil
}

func (t tour) showFindings(ctx context.Context) error {
	yesterday := time.Now().AddDate(0, 0, -1)
	findings, err := t.screen.log.findings(ctx, yesterday)
	if err != nil {
		return err
	}
	fmt.Fprintf(t.screen, "Yesterday has %s. The gravest:\n", present.Count(uint64(len(findings)), "finding"))
	for _, f := range findings[:min(shownFindings, len(findings))] {
		fmt.Fprintf(t.screen, "  %-6s  %s\n", f.Gravity.Level(), tabular.Printable(f.About()))
	}
	review := "/review?day=" + yesterday.Format(time.DateOnly)
	console := strings.TrimSuffix(t.proxy.ConsoleURL(), "/")
	fmt.Fprintf(t.screen, "Open them, mark them and sign off the day:\n  %s%s&token=%s\n\n", console, review, t.token)
	return nil
}
