package sqlgraph

import (
	"slices"
	"strings"
	"unicode/utf8"

	"sqlgloss/sqlgraph/risk"
	"sqlgloss/sqlgraph/sqlcharset"
	"sqlgloss/sqlgraph/sqlkind"
	"sqlgloss/sqlgraph/sqlsession"
	"sqlgloss/sqlgraph/sqltext"
)

// A server does not report ANSI_QUOTES, nor all that init_connect sets. Where such a doubt
// matters to the bytes in hand, each other way to read them is a rival. A rival that no server
// would accept is dropped. The facts cover the rest: a secret of any is masked, and the
// tables and risks are those of all. Most texts have no rival, and pay for one search.

// reading is one way to read a statement's bytes. Its text has their length.
type reading struct {
	text    string
	dialect sqltext.Dialect
}

// isBroken reports whether no server would run even the first statement of the text.
func (r reading) isBroken() bool {
	_, broken := sqltext.TryFirst(r.text, r.dialect)
	return broken
}

// maxVersions is how many versions of a MariaDB that hides its own are told apart.
const maxVersions = 4

// rivalDialects lists the other dialects that the session may be in, where they matter to the text.
func rivalDialects(text string, state sqlsession.State) []sqltext.Dialect {
	var rivals []sqltext.Dialect
	add := func(d sqltext.Dialect) {
		if d != state.Dialect && !slices.Contains(rivals, d) {
			rivals = append(rivals, d)
		}
	}
	for _, version := range sqltext.GuessedVersions(text, state.Dialect, maxVersions) {
		d := state.Dialect
		d.Version = version
		add(d)
	}
	// Under one rival, another doubt may come to matter.
	varyMode(text, state.Dialect, state.Doubt, add)
	for i := 0; i < len(rivals); i++ {
		varyMode(text, rivals[i], state.Doubt, add)
	}
	return rivals
}

// varyMode visits each dialect that differs from d in one doubt that matters to the text.
func varyMode(text string, d sqltext.Dialect, doubt sqlsession.Doubt, visit func(sqltext.Dialect)) {
	if doubt.Has(sqlsession.DoubtEscapes) && strings.IndexByte(text, '\\') >= 0 {
		other := d
		other.NoBackslashEscapes = !d.NoBackslashEscapes
		visit(other)
	}
	if doubt.Has(sqlsession.DoubtQuotes) && quotesMatter(text, d) {
		other := d
		other.ANSIQuotes = !d.ANSIQuotes
		other.Oracle = false
		other.MSSQL = false
		visit(other)
	}
	mayHaveANSIQuotes := d.ANSIQuotes || doubt.Has(sqlsession.DoubtQuotes)
	if !doubt.Has(sqlsession.DoubtGrammar) || !d.MariaDB || !mayHaveANSIQuotes {
		return
	}
	d.ANSIQuotes = true
	if sqltext.HasSign(text, d, '[') {
		other := d
		other.MSSQL = !d.MSSQL
		visit(other)
	}
	if sqltext.OracleMatters(text, d) {
		other := d
		other.Oracle = !d.Oracle
		visit(other)
	}
}

// quotesMatter is false where every double quote is inside a value of a read or write, as in JSON.
func quotesMatter(text string, d sqltext.Dialect) bool {
	if strings.IndexByte(text, '"') < 0 {
		return false
	}
	for _, verb := range [...]string{"SELECT", "INSERT", "UPDATE", "DELETE", "REPLACE"} {
		if _, ok := sqltext.CutOpening(text, d, verb); ok {
			return sqltext.HasSign(text, d, '"')
		}
	}
	return true // a string may hold SQL
}

// division is a way in which some charsets divide bytes into characters and words.
type division struct {
	// charset stands for those that pair bytes alike.
	charset string
	// spaces holds the bytes outside ASCII that part words.
	spaces string
	// dashes is set if such a byte makes a comment of two dashes.
	dashes bool
}

// rivalDivisions lists the ways in which the session's real charset may divide a text, where they
// matter: a character may end in what looks like a backslash or a backtick, and a byte may be a space.
func rivalDivisions(text string, state sqlsession.State) []division {
	if !state.Doubt.Has(sqlsession.DoubtCharset) || sqlcharset.IsASCII(text) {
		return nil
	}
	var rivals []division
	pairs := hasHighByteBefore(text, "\\`[]")
	if pairs {
		rivals = append(rivals, division{charset: "gbk"}, division{charset: "sjis"}, division{charset: "big5"})
	}
	assumesUTF8 := state.Charset == "" || sqlcharset.IsUTF8(state.Charset)
	if !assumesUTF8 {
		rivals = append(rivals, division{})
	}
	dashes := hasHighByteAfterDashes(text)
	if dashes {
		rivals = append(rivals, division{dashes: true})
	}
	if assumesUTF8 && utf8.ValidString(text) {
		return rivals // in a single-byte charset, a space would have to follow a letter such as Â
	}
	// Those of latin1 and its kin, of cp866 and its kin, and of latin2_czech_cs.
	for _, spaces := range [...]string{"\xa0", "\xff", "\x88\x89\x8a\x8b\x8c\x9f"} {
		if slices.ContainsFunc([]byte(spaces), func(c byte) bool { return strings.IndexByte(text, c) >= 0 }) {
			rivals = append(rivals, division{spaces: spaces, dashes: dashes})
		}
	}
	return rivals
}

func hasHighByteBefore(text, signs string) bool {
	for i := 1; i < len(text); i++ {
		if text[i-1] >= utf8.RuneSelf && strings.IndexByte(signs, text[i]) >= 0 {
			return true
		}
	}
	return false
}

func hasHighByteAfterDashes(text string) bool {
	for i := 2; i < len(text); i++ {
		if text[i] >= utf8.RuneSelf && text[i-2:i] == "--" {
			return true
		}
	}
	return false
}

// apply gives a text of the same length, which a lexer that knows of no charset divides in this way.
func (d division) apply(text string) string {
	if d.spaces == "" && !d.dashes {
		return sqlcharset.Shield(text, d.charset)
	}
	out := []byte(text)
	for i, c := range out {
		followsDashes := d.dashes && i >= 2 && text[i-2:i] == "--"
		if c >= utf8.RuneSelf && (followsDashes || strings.IndexByte(d.spaces, c) >= 0) {
			out[i] = ' '
		}
	}
	return string(out)
}

// The search for rivals lexes a text at most maxTries times, and at most maxRivals are then masked
// and analysed. A long text gets fewer of each, down to minRivals.
const (
	maxTries      = 512
	maxTriedText  = 64 << 20
	maxRivals     = 64
	maxRivalsText = 1 << 20
	minRivals     = 4
)

// shareOf returns how often a text may be worked on, within a count and a number of bytes.
func shareOf(text string, count, bytes int) int {
	return min(max(bytes/(len(text)+1), minRivals), count)
}

// readingsOf lists the ways to read a text, the assumed one first, and reports whether that is all
// of them. They are compared by offset, so where charsets differ the text stays in its bytes.
// Those that fail the test are left out, unless all do.
func readingsOf(
	text string, state sqlsession.State, possible func(reading) bool,
) (first reading, rivals []reading, all bool) {
	first = reading{sqlcharset.Decode(text, state.Charset), state.Dialect}
	search := rivalSearch{possible: possible, tries: shareOf(text, maxTries, maxTriedText)}
	if divisions := rivalDivisions(text, state); len(divisions) > 0 {
		assumed := sqlcharset.Shield(text, state.Charset)
		for _, division := range divisions {
			search.addDivided(assumed, division.apply(text), state)
		}
		if len(search.found) > 0 {
			first.text = assumed
		}
	}
	divided := search.found
	search.found = nil
	search.tries = max(search.tries, shareOf(text, maxRivals, maxTriedText))
	for _, d := range rivalDialects(first.text, state) {
		search.try(reading{first.text, d})
	}
	rivals = append(search.found, divided...)
	if len(rivals) > 0 && !possible(first) {
		first, rivals = rivals[0], rivals[1:]
	}
	kept := min(len(rivals), shareOf(text, maxRivals, maxRivalsText))
	return first, rivals[:kept], !search.gaveUp && kept == len(rivals)
}

type rivalSearch struct {
	possible func(reading) bool
	found    []reading
	tries    int
	gaveUp   bool
}

func (s *rivalSearch) spend() bool {
	s.tries--
	s.gaveUp = s.gaveUp || s.tries < 0
	return s.tries >= 0
}

func (s *rivalSearch) try(r reading) {
	if s.spend() && s.possible(r) {
		s.found = append(s.found, r)
	}
}

// addDivided tries the text of another charset in each dialect in which that makes a difference.
func (s *rivalSearch) addDivided(assumed, text string, state sqlsession.State) {
	for _, d := range append(rivalDialects(text, state), state.Dialect) {
		other := reading{text, d.WithCharset("")}
		dividesAlike := func(r reading) bool {
			return r.dialect.WithCharset("") == other.dialect && sqltext.DivideAlike(r.text, r.dialect, text, other.dialect)
		}
		if s.spend() && !dividesAlike(reading{assumed, d}) && !slices.ContainsFunc(s.found, dividesAlike) {
			s.try(other)
		}
	}
}

func isPossible(r reading) bool { return !r.isBroken() }

func isAny(reading) bool { return true }

// withChangesInside adds the doubts that a text of several statements may bring on itself.
func withChangesInside(text string, state sqlsession.State) (wider sqlsession.State, changes bool) {
	text = strings.ToLower(text)
	var added sqlsession.Doubt
	if strings.Contains(text, "sql_mode") {
		added |= sqlsession.DoubtMode
	}
	if !sqlcharset.IsASCII(text) && (strings.Contains(text, "names") || strings.Contains(text, "char")) {
		added |= sqlsession.DoubtCharset
	}
	state.Doubt |= added
	return state, added != 0
}

// maskHeldSQL masks the SQL in the values of a statement, as it reads in any state.
func (r *Reader) maskHeldSQL(s *sqltext.Statement) {
	isVariable := func(t sqltext.Token) bool { return t.Kind == sqltext.Variable }
	if s.IsAny(0, "SELECT", "INSERT", "UPDATE", "DELETE", "REPLACE") && !slices.ContainsFunc(s.Tokens, isVariable) {
		return // most statements: they can hand no text on
	}
	anyState := sqlsession.State{Dialect: s.Dialect, Doubt: sqlsession.DoubtMode | sqlsession.DoubtCharset}
	for held := range s.HeldSQL() {
		first, rivals, _ := readingsOf(held.Text, anyState, isPossible)
		for _, as := range append(rivals, first) {
			if held.IsOneString() && as == (reading{held.Text, s.Dialect}) {
				continue
			}
			inner := sqltext.Scan(as.text, as.dialect)
			r.masker.Mask(inner)
			held.HideLike(inner)
		}
	}
}

// disagree reports whether a rival has other tokens, or other text in them.
func disagree(first *source, rivals []*source) bool {
	return slices.ContainsFunc(rivals, func(rival *source) bool {
		s := &first.statement
		return !s.HasSameTokens(&rival.statement) || !s.HasSameStrings(&rival.statement)
	})
}

// hasDoubtfulName reports a table whose name rests on a charset that is not known, or has no decoder.
func hasDoubtfulName(f *Facts, in *Input) bool {
	isSure := !in.State.Doubt.Has(sqlsession.DoubtCharset) || sqlcharset.IsUTF8(in.State.Charset)
	isDoubtful := func(name string) bool {
		name = strings.TrimPrefix(name, in.State.DB)
		return !sqlcharset.IsASCII(name) && (!isSure || !utf8.ValidString(name))
	}
	return slices.ContainsFunc(f.Writes, isDoubtful) || slices.ContainsFunc(f.Reads, isDoubtful)
}

// reconcile chooses the reading that a record shows, and gives it a structure that covers all.
func (r *Reader) reconcile(first *source, found *structure, rivals []*source, in *Input) (*source, *structure) {
	all := append([]*source{first}, rivals...)
	structures := []*structure{found}
	for _, rival := range rivals {
		structures = append(structures, r.structure(rival, in))
	}
	best := slices.IndexFunc(structures, func(s *structure) bool {
		return !s.risks.Has(risk.Unanalysed) && s.coversAll(structures)
	})
	best = max(best, 0)
	chosen := all[best]
	unsure := !structures[best].coversAll(structures)

	hidMore := false
	for i, other := range all {
		if other != chosen && chosen.statement.HideLike(&other.statement, !structures[i].rejected) {
			hidMore = true
			// What is a secret to one reading may be code to the other.
			unsure = unsure || !chosen.statement.HasSameTokens(&other.statement)
		}
	}
	merged := *structures[best]
	if hidMore {
		chosen.reading.Store(nil) // its trees have the values that are now masked
		masked := r.structure(chosen, in)
		merged.digest = masked.digest
		merged.use = masked.use
	}
	for i, other := range structures {
		isAnother := other.kind != merged.kind && other.kind != sqlkind.Unknown ||
			other.doubts.Has(DoubtTables|DoubtPrepared)
		unsure = unsure || isAnother && !chosen.statement.HasSameTokens(&all[i].statement)
		unsure = unsure || other.several != merged.several
	}
	for _, other := range structures {
		if unsure || !other.risks.Has(risk.Unanalysed) {
			merged.add(other)
		}
	}
	named := len(merged.reads) + len(merged.writes)
	merged.reads = withoutMaskedNames(merged.reads, &chosen.statement)
	merged.writes = withoutMaskedNames(merged.writes, &chosen.statement)
	if unsure || len(merged.reads)+len(merged.writes) < named {
		merged.doubts |= DoubtTables
		merged.risks |= risk.Unanalysed
	}
	return chosen, &merged
}

// withoutMaskedNames drops each table whose quoted name holds a string that the statement does not show.
// What is a name to one reading may be code with a secret to another.
func withoutMaskedNames(tables []string, s *sqltext.Statement) []string {
	hasString := func(table string) bool { return strings.ContainsAny(table, `'"`) }
	if !slices.ContainsFunc(tables, hasString) {
		return tables
	}
	shown := s.MaskedText()
	return slices.DeleteFunc(slices.Clone(tables), func(table string) bool {
		_, name, _ := strings.Cut(table, ".")
		isShown := strings.Contains(shown, table) || hasString(name) && strings.Contains(shown, name)
		return hasString(table) && !isShown
	})
}

// coversAll reports whether s has every table that any of the readings writes, and every
// table that one reads which parses.
func (s *structure) coversAll(readings []*structure) bool {
	for _, other := range readings {
		if !containsAll(s.writes, other.writes) {
			return false
		}
		if !other.risks.Has(risk.Unanalysed) && !containsAll(s.reads, other.reads) {
			return false
		}
	}
	return true
}

func containsAll(list, names []string) bool { return len(union(list, names)) == len(list) }

// union never writes to the memory of its lists, which are shared.
func union(list, names []string) []string {
	if len(names) == 0 || slices.Equal(list, names) {
		return list
	}
	listed := make(map[string]bool, len(list))
	for _, name := range list {
		listed[name] = true
	}
	list = slices.Clip(list)
	for _, name := range names {
		if !listed[name] {
			listed[name] = true
			list = append(list, name)
		}
	}
	return slices.Clip(list)
}

func (s *structure) add(other *structure) {
	s.reads = union(s.reads, other.reads)
	s.writes = union(s.writes, other.writes)
	s.risks |= other.risks
	s.runs = withKinds(s.runs, other.runs...)
	s.use = s.use.besides(other.use)
	s.doubts |= other.doubts & DoubtWrites
	if len(other.writes) > 0 && s.kind == sqlkind.Select {
		s.kind = other.kind
	}
}

// mixesFlavours is the test for DoubtFlavour.
func mixesFlavours(s *sqltext.Statement) bool {
	if !s.Executable || s.Dialect.Version != 0 || s.Dialect.MariaDB {
		return false
	}
	skipsSome := func(mariaDB bool, version int) bool {
		d := s.Dialect
		d.MariaDB = mariaDB
		d.Version = version
		return len(sqltext.Scan(s.Text, d).Tokens) < len(s.Tokens)
	}
	// The highest versions that a comment can ask of each: all nines means never.
	const newestMySQL, newestMariaDB = 99998, 999998
	return skipsSome(false, newestMySQL) && skipsSome(true, newestMariaDB)
}
