package serverlog

import (
	"hash/maphash"
	"strconv"
	"strings"
	"time"

	"github.com/go-mysql-org/go-mysql/mysql"

	"sqlgloss/sqlgraph/sqltext"
)

// An entry of a slow log:
//
//	# Time: 2026-03-01T10:00:00.123456Z      or 260301 10:00:00, and then only when it changes
//	# User@Host: ann[ann] @ host [10.0.0.7]  Id: 8
//	# Query_time: 0.5  Rows_sent: 1 ...      more lines like it, by server and settings
//	use shop;                                only if there is one, and it differs from the last named
//	SET timestamp=1772359199;
//	SELECT ...;                              or # administrator command: Quit;
const (
	timeHeader  = "# Time: "
	userHeader  = "# User@Host:"
	costHeader  = "# Query_time: "
	adminPrefix = "# administrator command: "
)

func isSlowHeader(text string) bool {
	return strings.HasPrefix(text, userHeader) || strings.HasPrefix(text, costHeader) ||
		strings.HasPrefix(text, timeHeader) && strings.Contains(text, userHeader)
}

// slowReader holds what an entry leaves to the next ones.
type slowReader struct {
	*Log
	now   time.Time
	stamp string
	db    string // the last that was named
	// inDatabase tells which sessions were shown to have one.
	inDatabase recent[slowSession, bool]
	body       []line
}

// slowSession has the account too, since old servers do not give the connection.
type slowSession struct {
	conn    uint64
	account uint64
}

// slowEntry is an Entry whose header is being read.
type slowEntry struct {
	Entry
	clock            string // of the Time line
	timed, isMariaDB bool
	fault            string
	counts           [3]uint64 // the memory of Sent, Affected and Examined
}

func (l *Log) readSlow() {
	r := slowReader{Log: l}
	first := true
	for next := range l.rest() {
		switch {
		case next.isBlank():
		case l.isBanner(next.text):
			r.inDatabase = recent[slowSession, bool]{} // a new server uses the same numbers
		default:
			l.unread(next)
			r.entry(next, first)
			first = false
		}
	}
}

// entry reads one entry. The log's first may lack the start of its header, as after tail.
func (r *slowReader) entry(start line, first bool) {
	e := &slowEntry{Entry: Entry{Line: start.number, Command: Query, Dialect: r.dialect}}
	headed := r.header(e)
	body, cut := r.statementLines()
	switch {
	case !headed:
		r.damaged(e.Line, strayText)
		return
	case !e.timed && (!first || e.Mark != ""):
		e.fault = "the entry has no Query_time"
	}
	body = r.preamble(e, body)
	end := len(body)
	for end > 0 && !endsStatement(body[end-1].text) && !cut {
		end--
	}
	_, more := r.peek()
	switch {
	case e.fault != "":
		r.damaged(e.Line, e.fault)
	case len(body) == 0:
		r.damaged(e.Line, "the entry has no statement")
	case end == 0 && (more || body[len(body)-1].last || r.broken()):
		r.damaged(e.Line, "the entry ends amid its statement")
	case end == 0:
		r.finish(e, body, true)
	default:
		r.finish(e, body[:end], cut)
		if end < len(body) {
			r.damaged(body[end].number, strayText)
		}
	}
}

func endsStatement(text string) bool { return strings.HasSuffix(strings.TrimRight(text, " \t"), ";") }

// header reads the lines that start with #, and reports whether there were any.
func (r *slowReader) header(e *slowEntry) (found bool) {
	for next := range r.rest() {
		text := next.text
		isTime := strings.HasPrefix(text, "# Time:")
		isUser := strings.HasPrefix(text, userHeader)
		isStatement := !strings.HasPrefix(text, "#") || strings.HasPrefix(text, adminPrefix)
		isNextEntry := isTime && found || isUser && (e.Mark != "" || e.timed)
		if isStatement || isNextEntry {
			r.unread(next)
			break
		}
		found = true
		if isTime {
			e.clock, text, isUser = strings.Cut(text[len("# Time:"):], userHeader)
			e.clock = strings.TrimSpace(e.clock)
		}
		switch {
		case isUser:
			e.account(strings.TrimPrefix(text, userHeader))
		case !isTime && !strings.HasPrefix(text, "# explain:"):
			e.attributes(text[1:])
		}
	}
	return found
}

func (e *slowEntry) account(text string) {
	e.Mark = "@" + strings.TrimSpace(text)
	if at := strings.LastIndex(text, " Id:"); at > strings.LastIndexByte(text, ']') {
		e.Conn, _ = strconv.ParseUint(strings.TrimSpace(text[at+len(" Id:"):]), 10, 64)
		text = text[:at]
	}
	e.User, e.Host = splitAccount(strings.TrimSpace(text))
}

// attributes reads pairs of the form "Name: value". Only Schema can be empty.
func (e *slowEntry) attributes(text string) {
	at := 0
	until := func(end byte) string {
		for at < len(text) && text[at] == ' ' {
			at++
		}
		start := at
		for at < len(text) && text[at] != end {
			at++
		}
		at++
		return text[start : at-1]
	}
	for name := until(':'); at <= len(text); name = until(':') {
		if name == "Schema" { // it may have a space in it
			value, _, _ := strings.Cut(strings.TrimPrefix(text[at:], " "), "  ")
			e.attribute(name, value)
			at = min(at+1+len(value), len(text))
			continue
		}
		e.attribute(name, until(' '))
		if at > len(text) {
			return
		}
	}
}

func (e *slowEntry) attribute(name, value string) {
	ok := true
	count := func(into *uint64) *uint64 {
		n, err := strconv.ParseUint(value, 10, 64)
		if err != nil {
			return nil
		}
		*into = n
		return into
	}
	switch name {
	case "Query_time":
		e.Micros, ok = parseMicros(value)
		e.timed = true
	case "Lock_time":
		e.LockMicros, ok = parseMicros(value)
	case "Rows_sent":
		e.Sent = count(&e.counts[0])
	case "Rows_affected":
		e.Affected = count(&e.counts[1])
	case "Rows_examined":
		e.Examined = count(&e.counts[2])
	case "Thread_id":
		e.Conn, _ = strconv.ParseUint(value, 10, 64)
	case "Schema":
		e.HasDB = true
		if !strings.Contains(value, ": ") {
			e.DB = strings.TrimSpace(value)
		}
	case "Errno", "Last_errno":
		code, err := strconv.ParseUint(value, 10, 16)
		e.Code = int(code)
		e.HasStatus = err == nil
	case "QC_hit":
		e.isMariaDB = true
	}
	if !ok {
		e.fault = name + " is not a number of seconds"
	}
}

// startsEntry reports whether next, which was just read, begins an entry or a banner.
func (r *slowReader) startsEntry(next line) bool {
	if !strings.HasPrefix(next.text, "#") {
		return r.isBanner(next.text)
	}
	if isSlowHeader(next.text) {
		return true
	}
	after, ok := r.peek()
	return strings.HasPrefix(next.text, "# Time:") && (!ok || isSlowHeader(after.text))
}

// statementLines reads up to the next entry. A header inside a string of the statement is
// text, which shows only when the string closes before the statement's semicolon.
func (r *slowReader) statementLines() (body []line, cut bool) {
	const (
		maxQuoted    = 200 // lines after such a header, which bounds what is read twice
		lineOverhead = 40
	)
	body = r.body[:0]
	size := 0
	inner := 0 // where the first such header stands
	for next := range r.rest() {
		if inner > 0 && len(body) > inner+maxQuoted {
			r.unread(next)
			break
		}
		if r.startsEntry(next) {
			isComplete := len(body) == 0 || cut || endsStatement(body[len(body)-1].text)
			if isComplete || inner == 0 && !endsInString(join(body)) {
				r.unread(next)
				break
			}
			if inner == 0 {
				inner = len(body)
			}
		}
		cut = cut || size > maxEntry
		if !cut {
			body = append(body, next)
			size += len(next.text) + lineOverhead
			cut = next.cut
		}
	}
	if inner > 0 && (endsInString(join(body)) || len(body) > inner+maxQuoted) {
		r.unread(body[inner:]...)
		body = body[:inner]
		cut = false
	}
	for len(body) > 0 && body[len(body)-1].isBlank() {
		body = body[:len(body)-1]
	}
	r.body = body
	return body, cut
}

func endsInString(sql string) bool {
	s := sqltext.Scan(sql, sqltext.Dialect{})
	return len(s.Tokens) > 0 && s.Tokens[len(s.Tokens)-1].Open
}

func join(lines []line) string {
	if len(lines) == 1 {
		return lines[0].text
	}
	size := 0
	for _, line := range lines {
		size += len(line.text) + 1
	}
	var b block
	b.text.Grow(size)
	for _, line := range lines {
		b.add(line)
	}
	return b.text.String()
}

// preamble takes the lines that the server put before the statement, and settles the time and the database.
func (r *slowReader) preamble(e *slowEntry, body []line) []line {
	for len(body) > 0 && body[0].isBlank() {
		body = body[1:]
	}
	if len(body) > 1 && r.readUse(body[0].text) {
		e.DB = r.db
		e.HasDB = r.db != ""
		*r.inDatabase.of(e.session()) = true
		body = body[1:]
	} else if !e.HasDB {
		r.inferDatabase(e)
	}
	seconds := ""
	if len(body) > 0 {
		if settings, ok := serverSettings(body[0].text); ok {
			_, seconds, _ = strings.Cut(settings, "timestamp=")
			body = body[1:]
		}
	}
	r.setTime(e, seconds)
	return body
}

// readUse takes the database from the server's line "use name;". Only MariaDB quotes the name.
func (r *slowReader) readUse(text string) bool {
	const verb = "use "
	if len(text) <= len(verb) || !strings.EqualFold(text[:len(verb)], verb) || !endsStatement(text) {
		return false
	}
	r.db = strings.TrimSuffix(strings.TrimSpace(text[len(verb):]), ";")
	if strings.HasPrefix(r.db, "`") {
		r.db, _ = usedDatabase(text)
	}
	return true
}

// inferDatabase is for an entry that names none. Its session is in the last one that was named, or in none at all.
func (r *slowReader) inferDatabase(e *slowEntry) {
	switch {
	case e.Code == mysql.ER_NO_DB_ERROR:
		e.HasDB = true
	case r.db == "":
	case *r.inDatabase.of(e.session()): // no session goes back to having none
		e.DB = r.db
		e.HasDB = true
	case e.passedParser():
		e.DB = r.db
		e.DBIfAny = true
	}
}

var accountSeed = maphash.MakeSeed()

func (e *slowEntry) session() slowSession {
	return slowSession{e.Conn, maphash.String(accountSeed, e.Mark)}
}

// passedParser reports whether the statement got further than one does that lacks its database.
func (e *slowEntry) passedParser() bool {
	const longestRefusal = 10_000 // microseconds
	if e.HasStatus {
		return e.Code != mysql.ER_PARSE_ERROR
	}
	return e.counts != [3]uint64{} || e.LockMicros > 0 || e.Micros > longestRefusal
}

// serverSettings recognises SET last_insert_id=1,insert_id=2,timestamp=3; with any of the three.
func serverSettings(text string) (settings string, ok bool) {
	settings, ok = strings.CutPrefix(strings.TrimRight(text, " \t"), "SET ")
	settings, ended := strings.CutSuffix(settings, ";")
	for setting := range strings.SplitSeq(settings, ",") {
		name, value, _ := strings.Cut(setting, "=")
		isKnown := name == "timestamp" || name == "insert_id" || name == "last_insert_id"
		ok = ok && isKnown && strings.Trim(value, "0123456789.") == ""
	}
	return settings, ok && ended
}

// setTime finds when the statement ended. It prefers what needs no time zone.
func (r *slowReader) setTime(e *slowEntry, seconds string) {
	since1970, hasSeconds := parseMicros(seconds)
	switch {
	case strings.Contains(e.clock, "T"), e.clock != "" && !hasSeconds:
		t, ok := r.time(e.clock)
		if !ok {
			e.fault = badTime
			return
		}
		r.now = t
		r.stamp = e.clock
	case hasSeconds:
		r.now = time.UnixMicro(since1970)
		r.stamp = seconds
		if e.isMariaDB { // it gives the start
			r.now = r.now.Add(time.Duration(e.Micros/1e6) * time.Second)
		}
	}
	e.Time = r.now
	e.Stamp = r.stamp
}

func (r *slowReader) finish(e *slowEntry, body []line, cut bool) {
	e.Text = strings.TrimSuffix(strings.TrimSpace(join(body)), ";")
	e.Cut = cut
	if name, ok := strings.CutPrefix(e.Text, adminPrefix); ok && commandWords.MatchString(name) {
		e.Command = commandName(name)
		e.Text = ""
	}
	r.emit(&e.Entry)
}
