package review

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"sqlgloss/audit"
)

var transactionEnds = map[audit.TxnEnd]string{
	audit.TxnCommit:           "The transaction is committed.",
	audit.TxnRollback:         "The transaction is rolled back.",
	audit.TxnImplicitCommit:   "The server commits the open transaction.",
	audit.TxnImplicitRollback: "The server rolls back the open transaction.",
	audit.TxnUnknown:          "The transaction ends, and the proxy cannot tell how.",
}

// Sentence says in English what the entry is about: a statement's explanation, or
// what happened in another event. It may hold users' text, and several lines.
func (e *Entry) Sentence() string {
	if e.NotRun() {
		return e.notRunSentence()
	}
	if e.Explanation != "" {
		return e.Explanation
	}
	var detail struct {
		Lost, Refused, Through, Bytes uint64
		File, Cause, Action, Backend  string
		From, To                      any
	}
	_ = json.Unmarshal(e.Detail, &detail) // most records have none
	failed := e.Outcome == audit.OutcomeError
	switch e.Event {
	case audit.EventConnect:
		return either(failed, "Fails to log in.", "Logs in.")
	case audit.EventChangeUser:
		user := either[any](detail.To == nil, e.User, detail.To)
		return fmt.Sprintf(either(failed, "Fails to log in again as %v.", "Logs in again as %v."), user)
	case audit.EventDisconnect:
		return strings.TrimSpace("Disconnects. " + transactionEnds[e.TxnEnd])
	case audit.EventTransaction:
		return transactionEnds[e.TxnEnd]
	case audit.EventCommand:
		return "Sends the command " + e.Command + "."
	case audit.EventQuery, audit.EventBegin, audit.EventAsk:
		return either(e.Question != "", "Asks a question.", "Sends a statement that has no explanation.")
	case audit.EventStart:
		return either(audit.IsHandover(e.Detail), "Another process of the proxy takes over.", "The proxy starts.")
	case audit.EventStop:
		return either(audit.IsHandover(e.Detail), "A process that had handed over ends.", "The proxy stops.")
	case audit.EventReload:
		return either(failed, "The proxy fails to reload its settings.", "The proxy reloads its settings.")
	case audit.EventGap:
		return fmt.Sprintf("The log can be written again after failing since %v. Records lost: %d. Requests refused: %d.",
			detail.From, detail.Lost, detail.Refused)
	case audit.EventCertificate:
		return fmt.Sprintf("The certificate of the server at %s is %s.", detail.Backend, detail.Action)
	case audit.EventRecovery:
		if detail.Cause != "" {
			return fmt.Sprintf("Finds that %s was %s, and restores what it can.", detail.File, detail.Cause)
		}
		return fmt.Sprintf("Sets aside %d bytes of an unfinished record, left by a crash.", detail.Bytes)
	case audit.EventRetention:
		return fmt.Sprintf("Retention removes the records up to number %d.", detail.Through)
	case audit.EventSeal:
		return "Seals the records before this one."
	}
	return "Records the event " + string(e.Event) + "."
}

// isExplained is true if the sentence is the record's own explanation.
func (e *Entry) isExplained() bool { return e.Explanation != "" && !e.NotRun() }

// isWordedWhenRead is true for the events whose records may lack their sentence, so that no line can be
// ruled out by its words.
func isWordedWhenRead(event audit.Event) bool {
	return event != audit.EventQuery && event != audit.EventBegin
}

// Headline is like Sentence, with the summary in the place of a long explanation.
func (e *Entry) Headline() string {
	if e.Summary == "" {
		return e.Sentence()
	}
	brief := *e
	brief.Explanation = e.Summary
	return brief.Sentence()
}

var notRunOpenings = map[string]string{
	audit.CommandShowEnglish: "Not run, only explained: ",
	audit.CommandShowSQL:     "Not run, only shown: ",
	audit.CommandPropose:     "Not run, only proposed: ",
	audit.CommandTeach:       "Not run, only taught: ",
}

func (e *Entry) notRunSentence() string {
	refused := e.Outcome == audit.OutcomeError
	switch {
	case e.Explanation == "" && refused:
		return "Nothing was run: the request was refused."
	case e.Command == audit.CommandShowTaught:
		return "Lists the taught questions."
	case e.Command == audit.CommandUnteach:
		return "Withdraws the taught answer to a question."
	case e.Explanation == "":
		return "Nothing was run."
	case refused:
		return "Not run, refused: " + e.Explanation
	}
	return cmp.Or(notRunOpenings[e.Command], "Not run: ") + e.Explanation
}

func either[T any](first bool, a, b T) T {
	if first {
		return a
	}
	return b
}
