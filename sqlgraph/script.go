package sqlgraph

import (
	"slices"
	"strings"

	"sqlgloss/sqlgraph/sqlcharset"
	"sqlgloss/sqlgraph/sqlkind"
	"sqlgloss/sqlgraph/sqlsession"
	"sqlgloss/sqlgraph/sqltext"
)

// Script hands out the facts of a command's statements one by one. The server reads each
// under the state that the ones before it left, so the caller gives the state each time.
type Script struct {
	// Known and WillWait are as in Input.
	Known    *Known
	WillWait func()

	reader *Reader
	text   string
	cut    bool
	place  Place

	// divisions holds the text under each division that has been needed.
	divisions map[division]string
	// compared counts the bytes that were searched for rivals.
	compared int
	// resolved counts the bytes that prepared names and variables have stood for.
	resolved int
}

// Place is a point between two statements of a Script.
type Place struct {
	offset int
	done   bool
	// afterSecret is set once a statement had something masked.
	afterSecret bool
}

// Script starts on the text of a command. cut says that it went on past its end here.
func (r *Reader) Script(text string, cut bool) Script { return Script{reader: r, text: text, cut: cut} }

// Done reports whether the last statement has been handed out.
func (s *Script) Done() bool { return s.place.done }

// Place returns where the next statement starts.
func (s *Script) Place() Place { return s.place }

// Seek goes back to a place, to read on from there in another state.
func (s *Script) Seek(place Place) {
	s.place = place
	s.compared = 0
	s.resolved = 0
}

func (s *Script) isLong() bool { return s != nil && len(s.text) > smallText }

// Next reads a statement. A lone or last one keeps its spacing and its semicolon.
func (s *Script) Next(state sqlsession.State, session *Session) *Facts {
	end, agreed := s.firstEnd(state)
	f := s.read(end, Input{State: state, Session: session, several: !agreed})
	if !agreed {
		f.Misread()
	}
	return f
}

// Rest reads all that is left as one statement.
func (s *Script) Rest(state sqlsession.State, session *Session) *Facts {
	return s.read(len(s.text), Input{State: state, Session: session, several: true})
}

const spaces = " \t\r\n\v\f"

func (s *Script) read(end int, in Input) *Facts {
	text := s.text[s.place.offset:end]
	s.place.done = end == len(s.text)
	if !s.place.done {
		text = strings.Trim(text, spaces)
		s.place.offset = len(s.text) - len(strings.TrimLeft(s.text[end+1:], spaces))
	}
	if len(s.text) > largeText && len(text) <= largeText {
		text = strings.Clone(text) // or its record would keep the whole command in memory
	}
	in.Text = text
	in.Cut = s.cut && s.place.done
	in.batch = s
	in.Known = s.Known
	in.WillWait = s.WillWait
	f := s.reader.Read(in)
	// In IDENTIFIED BY 'it's;mine' the semicolon falls outside the quotes. What follows it is
	// no statement, nor anything that masking would know for a password.
	if s.place.afterSecret && f.Kind == sqlkind.Unknown {
		f.Release()
		*f = Facts{
			Bytes: f.Bytes, Kind: f.Kind, Risks: f.Risks, Change: f.Change, Doubts: DoubtText,
			state: in.State, effect: f.effect, masker: f.masker,
		}
	}
	s.place.afterSecret = s.place.afterSecret || !s.place.done && f.SQL != text
	return f
}

// firstEnd returns where the next statement ends. If two possible readings end it in different places,
// nothing tells which results belong to which text, so all that is left counts as one statement.
func (s *Script) firstEnd(state sqlsession.State) (end int, agreed bool) {
	start := s.place.offset
	if strings.IndexByte(s.text[start:], ';') < 0 {
		return len(s.text), true
	}
	chosen := way{division{charset: state.Charset}, state.Dialect}
	length := sqltext.FirstEnd(s.divided(chosen.division)[start:], chosen.dialect)

	// Two readings agree up to the first byte that is in doubt, so it is among those that one has read.
	horizon := length
	ways := s.addRivals(nil, state, horizon)
	if len(ways) == 0 {
		return start + length, true
	}
	ways = slices.Insert(ways, 0, chosen)
	possibleEnd := -1
	for i := 0; i < len(ways); i++ {
		theirs, broken := sqltext.TryFirst(s.divided(ways[i].division)[start:], ways[i].dialect)
		if !broken && possibleEnd < 0 {
			chosen = ways[i]
			possibleEnd = theirs
		}
		s.compared += max(theirs-length, 0)
		if !broken && theirs != possibleEnd || s.compared > maxComparisons*len(s.text) || i == maxTries {
			return len(s.text), false
		}
		if theirs > horizon {
			horizon = theirs
			ways = s.addRivals(ways, state, horizon)
		}
	}
	return start + sqltext.FirstEnd(s.divided(chosen.division)[start:], chosen.dialect), true
}

// maxComparisons keeps the search for rivals linear, although each may run to the end of the text.
const maxComparisons = 64

// addRivals adds the other ways to read on, in the doubts that matter to the next length bytes.
func (s *Script) addRivals(ways []way, state sqlsession.State, length int) []way {
	add := func(w way) {
		if !slices.Contains(ways, w) {
			ways = append(ways, w)
		}
	}
	next := func(d division) string { return s.divided(d)[s.place.offset:][:length] }
	assumed := division{charset: state.Charset}
	for _, d := range rivalDialects(next(assumed), state) {
		add(way{assumed, d})
	}
	for _, other := range rivalDivisions(next(division{}), state) {
		for _, d := range append(rivalDialects(next(other), state), state.Dialect) {
			add(way{other, d.WithCharset("")})
		}
	}
	return ways
}

// way names a reading of the whole text.
type way struct {
	division division
	dialect  sqltext.Dialect
}

// divided returns the text under a division.
func (s *Script) divided(d division) string {
	if d.spaces == "" && !d.dashes && !sqlcharset.HidesASCII(d.charset) {
		return s.text
	}
	if s.divisions == nil {
		s.divisions = map[division]string{}
	}
	if _, ok := s.divisions[d]; !ok {
		s.divisions[d] = d.apply(s.text)
	}
	return s.divisions[d]
}
