package sqltext

import (
	"regexp"
	"slices"
	"strings"
)

// Secrets is what masking took out of a statement. It prints as nothing.
type Secrets struct{ each func(visit func(string)) }

// Secrets returns what masking took out of s. It outlives Reset.
func (s *Statement) Secrets() Secrets {
	return secretsOf(s.secrets)
}

func secretsOf(texts []string) Secrets {
	if len(texts) == 0 {
		return Secrets{}
	}
	return Secrets{func(visit func(string)) {
		for _, text := range texts {
			visit(text)
		}
	}}
}

// Join returns the secrets of both.
func (s Secrets) Join(other Secrets) Secrets {
	if other.IsEmpty() {
		return s
	}
	if s.IsEmpty() {
		return other
	}
	return Secrets{func(visit func(string)) {
		s.each(visit)
		other.each(visit)
	}}
}

// Each visits the secrets.
func (s Secrets) Each(visit func(string)) {
	if s.each != nil {
		s.each(visit)
	}
}

// IsEmpty reports whether masking took nothing.
func (s Secrets) IsEmpty() bool { return s.each == nil }

// Latest returns a copy of the last few secrets, small enough to keep for as long as a connection lasts.
func (s Secrets) Latest() Secrets {
	// A server cuts an error message at maxBytes.
	const maxCount, maxBytes = 32, 512
	if s.IsEmpty() {
		return s
	}
	var texts []string
	s.each(func(text string) {
		text = text[:min(len(text), maxBytes)]
		texts = slices.DeleteFunc(texts, func(earlier string) bool { return earlier == text })
		texts = append(texts[max(len(texts)+1-maxCount, 0):], text)
	})
	copies := make([]string, len(texts))
	for n, text := range texts {
		copies[n] = strings.Clone(text)
	}
	return secretsOf(copies)
}

var (
	// quotedSyntax is the part of a syntax error that quotes the client's text.
	quotedSyntax = regexp.MustCompile(`(?s)(near ')(.*)(' at line \d+$)|(near ')(.*)$`)
	// quotedData is the part of other errors that quotes a value, perhaps
	// converted, cut short, or read from a row.
	quotedData = regexp.MustCompile(`(?s)((?:[Dd]uplicate entry|[Vv]alue:?|value of|character string:?|out of range in|` +
		`record|XPATH syntax error:|in argument \d+ to function \w+:) ['"])` +
		`(.*)(['"](?: for (?:key|column|function) .*| at (?:row|position) .*|[^'"]*)$)`)
	dataTail = regexp.MustCompile(`['"] for (?:key|column|function) `)
)

// MaskError hides the secrets in a server's error message, given the masked
// text and the secrets of the statement that drew it.
func (m *Masker) MaskError(message, maskedText string, secrets Secrets) string {
	// The quoted text may run on into later statements, or stop amid a secret.
	// It stays only if the masked statement shows all of it anyway.
	if at := quotedSyntax.FindStringSubmatchIndex(message); at != nil {
		quoted := span{max(at[4], at[10]), max(at[5], at[11])}
		shown := strings.TrimRight(strings.TrimSuffix(message[quoted.start:quoted.end], "..."), "; \t\r\n")
		if !strings.Contains(maskedText, shown) {
			return message[:quoted.start] + Mask + message[quoted.end:]
		}
		if at[4] >= 0 && secrets.IsEmpty() && !m.allValues {
			return m.maskString(message[:quoted.start]) + message[quoted.start:]
		}
	}
	if at := quotedData.FindStringSubmatchIndex(message); at != nil && m.mayQuoteSecret(message, maskedText, secrets) {
		quoted := span{at[4], at[5]}
		if tails := dataTail.FindAllStringIndex(message[quoted.start:], -1); tails != nil {
			quoted.end = quoted.start + tails[len(tails)-1][0]
		}
		message = message[:quoted.start] + Mask + message[quoted.end:]
	}
	// This note is no secret, though it reads like one.
	for _, note := range []string{" (using password: YES)", " (using password: NO)"} {
		if before, after, found := strings.Cut(message, note); found {
			return m.maskString(secrets.remove(before, false)) + note + m.maskString(secrets.remove(after, false))
		}
	}
	return m.maskString(secrets.remove(message, false))
}

func (m *Masker) mayQuoteSecret(message, maskedText string, secrets Secrets) bool {
	return m.allValues || len(m.columns) > 0 || !secrets.IsEmpty() || namesSecret(message) || namesSecret(maskedText) ||
		m.unknownDestinations && userVariable.MatchString(maskedText)
}

// userVariable finds a user variable, whose value may be anything, but no address or account.
var userVariable = regexp.MustCompile(`[\s(,=<>+|]@[^@\s]`)

// namesSecret reports whether text names a column or a table that holds
// credentials. An error may then quote one from a row.
func namesSecret(text string) bool {
	for start := 0; start < len(text); start++ {
		end := skipWord(text, start)
		if word := text[start:end]; mayHoldStem(word) && (IsSecretName(word) || idSecrecy(word) != notSecret) {
			return true
		}
		start = end
	}
	return false
}

// minFragment is the shortest start of a secret that counts as a leak of it.
const minFragment = 6

// remove hides each secret, and each start of one, where it occurs in text.
// A short secret counts only as a whole word.
func (s Secrets) remove(text string, anyCase bool) string {
	// overlap is how far a secret is followed that starts inside another.
	const overlap = 64
	if s.IsEmpty() {
		return text
	}
	search := text
	if anyCase {
		search = lowerASCII(text)
	}
	short, long := s.candidates(search, anyCase)
	f := secretFinder{text: text}
	hiddenUntil := 0
	for i := range len(search) {
		rest := search[i:]
		if i < hiddenUntil {
			rest = rest[:min(len(rest), overlap)]
		}
		if n := longestStart(long, rest); n >= minFragment {
			hiddenUntil = max(hiddenUntil, f.add(i, i+n))
		}
		if len(short) == 0 || wordBytes[byteAt(text, i-1)] {
			continue
		}
		for n := 1; n < minFragment && n <= len(rest); n++ {
			if !wordBytes[byteAt(text, i+n)] && short[rest[:n]] {
				f.add(i, i+n)
			}
		}
	}
	if len(f.found) == 0 {
		return text
	}
	f.merge()
	return strings.ToValidUTF8(replaceSpans(text, f.found), "")
}

// candidates returns the short secrets, and in order those long ones whose start occurs in text.
func (s Secrets) candidates(text string, anyCase bool) (short map[string]bool, long []string) {
	short = make(map[string]bool)
	fragments := make(map[string]bool)
	for i := 0; i+minFragment <= len(text); i++ {
		fragments[text[i:i+minFragment]] = true
	}
	s.each(func(secret string) {
		if anyCase {
			secret = strings.Trim(secret, "%")
			secret = lowerASCII(secret[:min(len(secret), max(len(text), minFragment))])
		}
		switch {
		case len(secret) >= minFragment:
			if fragments[secret[:minFragment]] {
				long = append(long, secret)
			}
		case len(secret) > 1 || secret != "" && wordBytes[secret[0]]:
			short[secret] = true
		}
	})
	slices.Sort(long)
	return short, long
}

// longestStart returns the length of the longest start that text shares with one of the sorted secrets.
func longestStart(secrets []string, text string) int {
	at, _ := slices.BinarySearch(secrets, text)
	longest := 0
	for _, neighbour := range secrets[max(at-1, 0):min(at+1, len(secrets))] {
		n := 0
		for n < len(neighbour) && n < len(text) && neighbour[n] == text[n] {
			n++
		}
		longest = max(longest, n)
	}
	return longest
}

func lowerASCII(text string) string {
	lower := []byte(text)
	for i, c := range lower {
		if isLetter(c) {
			lower[i] = c | 0x20
		}
	}
	return string(lower)
}
