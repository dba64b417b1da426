package main

import (
	"bufio"
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/term"

	"sqlgloss/audit"
	"sqlgloss/internal/tabular"
)

const (
	promptUser    = "you"
	promptProgram = "sqlgloss-demo"
	promptText    = "shop> "
	askLog        = "audit ask " // the prompt takes this command too
	screenWidth   = 100
)

// prompt is a small client. It also shows the records of every other client, but for the made-up visitors.
type prompt struct {
	terminal atomic.Pointer[term.Terminal] // redraws the line being typed after other output
	own      chan audit.Record
	log      *auditLog
}

func newPrompt(log *auditLog) *prompt { return &prompt{own: make(chan audit.Record, 16), log: log} }

func (p *prompt) Write(text []byte) (int, error) {
	if t := p.terminal.Load(); t != nil {
		return t.Write(text)
	}
	return os.Stdout.Write(text)
}

// show prints a statement's record. The prompt's own wait until their rows are printed.
func (p *prompt) show(r audit.Record) {
	isVisitor := slices.ContainsFunc(visitors, func(v visitor) bool { return v.user == r.User && v.program == r.Program })
	if isVisitor || r.Event != audit.EventQuery && r.Event != audit.EventAsk {
		return
	}
	if r.User == promptUser {
		select {
		case p.own <- r:
			return
		default:
		}
	}
	p.printRecord(r)
}

func (p *prompt) printRecord(r audit.Record) {
	var text strings.Builder
	if r.User != promptUser || r.Event == audit.EventAsk && r.SQL != "" {
		fmt.Fprintf(&text, "log  %s: %s\n", tabular.Printable(r.User), tabular.Printable(cmp.Or(r.SQL, r.Question)))
	}
	// The user has just read a stopped statement's English, in its error.
	if r.Explanation != "" && (r.User != promptUser || !r.WasStopped()) {
		notes := strings.Join(append([]string{r.ExplainedBy}, r.Risks...), ", ")
		if r.Decision != "" {
			notes += ", " + string(r.Decision)
		}
		english := strings.TrimSpace(strings.TrimSuffix(r.English(), r.AddedByRules)) + "  [" + notes + "]"
		if r.AddedByRules != "" {
			english += "\n" + r.AddedByRules + "  [rules]"
		}
		for line := range strings.SplitSeq(english, "\n") {
			fmt.Fprintln(&text, "log ", tabular.Printable(line))
		}
	}
	fmt.Fprintln(p, text.String())
}

// run reads statements until the input ends. With no input at all, it serves other clients until ctx ends.
func (p *prompt) run(ctx context.Context, db *sql.DB) error {
	read := p.readPiped()
	stdin := int(os.Stdin.Fd())
	interactive := term.IsTerminal(stdin)
	if interactive {
		cooked, err := term.MakeRaw(stdin)
		if err != nil {
			return err
		}
		defer fmt.Println()               // the shell's prompt starts a line of its own
		defer term.Restore(stdin, cooked) //nolint:errcheck // the demo is ending
		t := term.NewTerminal(struct {
			io.Reader
			io.Writer
		}{os.Stdin, os.Stdout}, promptText)
		if width, height, err := term.GetSize(stdin); err == nil && width > 0 {
			_ = t.SetSize(width, height) // nothing is on the line yet, so nothing is written
		}
		p.terminal.Store(t)
		read = t.ReadLine
	}
	ended := make(chan error, 1)
	go func() {
		for lines := 0; ; lines++ {
			line, err := read()
			line = strings.TrimRight(strings.TrimSpace(line), "; ")
			switch {
			case errors.Is(err, io.EOF) && lines == 0 && !interactive:
				return
			case errors.Is(err, io.EOF), line == "exit", line == "quit":
				ended <- nil
				return
			case err != nil:
				ended <- err
				return
			case line != "":
				_ = p.send(ctx, db, line) // it has been printed
			}
		}
	}()
	select {
	case err := <-ended:
		return err
	case <-ctx.Done():
		return nil
	}
}

func (p *prompt) readPiped() func() (string, error) {
	lines := bufio.NewScanner(os.Stdin)
	return func() (string, error) {
		if !lines.Scan() {
			return "", cmp.Or(lines.Err(), io.EOF)
		}
		fmt.Fprintln(p, promptText+tabular.Printable(lines.Text()))
		return lines.Text(), nil
	}
}

// send runs a line, and prints its answer or error, and then its record.
func (p *prompt) send(ctx context.Context, db *sql.DB, line string) error {
	if question, isAboutLog := strings.CutPrefix(line, askLog); isAboutLog {
		err := p.log.ask(ctx, p, unquote(strings.TrimSpace(question)))
		p.printError(err)
		fmt.Fprintln(p)
		return err
	}
	err := p.printRows(ctx, db, line)
	p.printError(err)
	select {
	case r := <-p.own:
		p.printRecord(r)
	case <-ctx.Done():
	case <-time.After(5 * time.Second):
	}
	return err
}

// unquote takes off the quotes that a shell would.
func unquote(text string) string {
	for _, quote := range []string{`"`, `'`} {
		if strings.HasPrefix(text, quote) && strings.HasSuffix(text[1:], quote) {
			return text[1 : len(text)-1]
		}
	}
	return text
}

// printError breaks a long message between its words.
func (p *prompt) printError(err error) {
	if err == nil {
		return
	}
	line := ""
	for word := range strings.FieldsSeq(tabular.Printable(err.Error())) {
		if line != "" && len(line)+len(word) > screenWidth {
			fmt.Fprintln(p, strings.TrimRight(line, " "))
			line = "  "
		}
		line += word + " "
	}
	fmt.Fprintln(p, strings.TrimRight(line, " "))
}

func (p *prompt) printRows(ctx context.Context, db *sql.DB, line string) error {
	rows, err := db.QueryContext(ctx, line)
	if err != nil {
		return err
	}
	defer rows.Close()
	table, err := tabular.Read(rows)
	if err != nil {
		return err
	}
	if len(table.Columns) == 0 {
		_, err = fmt.Fprintln(p, "OK")
		return err
	}
	return table.WriteText(p)
}
