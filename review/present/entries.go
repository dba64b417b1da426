package present

import (
	"bufio"
	"bytes"
	"encoding/csv"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"sqlgloss/audit"
	"sqlgloss/review"
	"sqlgloss/review/ocsf"
)

// Format is a form of output.
type Format int

// The formats.
const (
	Text  Format = iota // for people
	Story               // for people: entries under their connection, with transactions drawn
	JSON                // JSON Lines
	CSV
	OCSF // JSON Lines, for entries alone
)

// Printer writes entries. Its output is whole only after Flush.
type Printer struct {
	// Steps shows people the whole explanation under each summary.
	Steps bool

	out    *bufio.Writer
	format Format
	zone   *time.Location
	table  *csv.Writer
	story  story
	buffer []byte
}

// NewPrinter gives a Printer that shows people the times in zone. JSON and CSV have UTC.
func NewPrinter(w io.Writer, format Format, zone *time.Location) *Printer {
	p := &Printer{out: bufio.NewWriterSize(w, 64<<10), format: format, zone: zone}
	if format == CSV {
		p.table = csv.NewWriter(p.out)
		_ = p.table.Write(EntryColumns) // an error stays in the buffer, for Flush
	}
	return p
}

// Print writes one entry.
func (p *Printer) Print(e *review.Entry) error {
	if e.Summary != "" && (p.format == Text || p.format == Story) {
		e = p.underSummary(e)
	}
	switch p.format {
	case CSV:
		return p.table.Write(EntryCells(e))
	case JSON:
		p.buffer = append(EscapeControls(e.AppendJSON(p.buffer[:0])), '\n')
	case OCSF:
		p.buffer = append(EscapeControls(ocsf.Encode(&e.Record)), '\n')
	case Story:
		p.buffer = p.story.append(p.buffer[:0], e, p.zone)
	default:
		p.buffer = appendText(p.buffer[:0], e, p.zone)
	}
	_, err := p.out.Write(p.buffer)
	return err
}

func (p *Printer) underSummary(e *review.Entry) *review.Entry {
	shown := *e
	shown.Explanation = e.Summary
	if p.Steps {
		shown.Explanation = e.English()
	}
	return &shown
}

// Flush writes what is held back.
func (p *Printer) Flush() error { return p.out.Flush() }

func appendText(dst []byte, e *review.Entry, zone *time.Location) []byte {
	dst = e.Time.In(zone).AppendFormat(dst, "2006-01-02 15:04:05 MST")
	dst = appendFact(dst, "", Account(e))
	dst = appendFact(dst, "person ", e.Person)
	dst = appendFact(dst, "program ", e.Program)
	dst = appendFact(dst, "db ", e.DB)
	dst = appendResult(dst, e)
	dst = appendFact(dst, "via ", e.Proxy)
	dst = appendID(dst, "session ", e.Session)
	dst = appendID(dst, "txn ", e.Txn)
	dst = append(appendID(dst, "seq ", e.Seq), '\n')
	return appendBody(dst, e, "    ", "    ")
}

// Account gives the user and the host that an entry came from.
func Account(e *review.Entry) string {
	if e.Client == "" {
		return e.User
	}
	return e.User + "@" + e.Host()
}

func appendFact(dst []byte, label, value string) []byte {
	if value == "" {
		return dst
	}
	return append(append(append(dst, "  "...), label...), Line(value)...)
}

func appendID(dst []byte, label string, id uint64) []byte {
	if id == 0 {
		return dst
	}
	return strconv.AppendUint(append(append(dst, "  "...), label...), id, 10)
}

var effectWords = map[review.Effect]string{
	review.Committed: "committed", review.RolledBack: "rolled back", review.EffectUnknown: "effect unknown",
	review.NotRun: "not run",
}

// appendResult says how a statement went.
func appendResult(dst []byte, e *review.Entry) []byte {
	switch {
	case e.Event == audit.EventBegin:
		dst = append(dst, "  not finished"...)
	case e.Outcome == audit.OutcomeError:
		dst = append(dst, "  failed"...)
	case e.Outcome == audit.OutcomeUnknown:
		dst = append(dst, "  outcome unknown"...)
	}
	dst = appendFact(dst, "", effectWords[e.Effect])
	if e.Rows != nil {
		dst = appendFact(dst, "", Count(*e.Rows, "row"))
	}
	if e.DurationUS > 0 {
		dst = append(append(dst, "  "...), Duration(e.DurationUS)...)
	}
	dst = appendFact(dst, "risk: ", strings.Join(e.Risks, ", "))
	dst = appendFact(dst, "", string(e.Decision))
	dst = appendFact(dst, "rule: ", strings.Join(e.Rule, ", "))
	if slices.Contains(e.Unknown, "time") {
		dst = append(dst, "  time unknown"...)
	}
	return appendFact(dst, "imported from ", e.Imported)
}

// appendBody writes the sentence after first, and all further lines after indent.
func appendBody(dst []byte, e *review.Entry, first, indent string) []byte {
	line := func(label, text string) {
		if text != "" {
			dst = append(append(append(append(dst, first...), label...), Line(text)...), '\n')
			first = indent
		}
	}
	for sentence := range strings.SplitSeq(e.Sentence(), "\n") {
		line("", sentence)
	}
	line("  question: ", e.Question)
	line("  sql: ", e.SQL)
	line("  prepared: ", e.Prepared)
	line("  values: ", Values(e.Params))
	line("  indirect: ", strings.Join(Reach(e.Indirect), ", "))
	if e.ErrorCode != 0 {
		line("  error ", strings.TrimSuffix(strconv.Itoa(e.ErrorCode)+": "+e.Error, ": "))
	} else {
		line("  error: ", e.Error)
	}
	if e.Cut {
		line("  ", "(the log has only the start of this statement)")
	}
	return dst
}

// Values gives bound values as they would stand in SQL.
func Values(params []audit.Param) string {
	var list []string
	for _, p := range params {
		value := p.Value
		switch p.Kind {
		case audit.ParamNull:
			value = "NULL"
		case audit.ParamUnknown:
			value = "(unknown)"
		case audit.ParamText:
			value = "'" + strings.ReplaceAll(value, "'", "''") + "'"
		case audit.ParamBinary:
			value = "x'" + value + "'"
		}
		if p.Bytes > 0 {
			value += "…"
		}
		list = append(list, value)
	}
	return strings.Join(list, ", ")
}

// EscapeControls escapes the controls that JSON allows in a string and a terminal may obey.
func EscapeControls(text []byte) []byte {
	const hex = "0123456789abcdef"
	if bytes.IndexByte(text, 0xc2) < 0 && bytes.IndexByte(text, 0xe2) < 0 { // their first bytes
		return text
	}
	var safe []byte
	for _, r := range string(text) {
		if 0x80 <= r && r <= 0x9f || 0x202a <= r && r <= 0x202e || 0x2066 <= r && r <= 0x2069 {
			safe = append(safe, '\\', 'u', hex[r>>12], hex[r>>8&15], hex[r>>4&15], hex[r&15])
		} else {
			safe = utf8.AppendRune(safe, r)
		}
	}
	return safe
}
