package console

import (
	"bytes"
	"cmp"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log"
	"os"
	"strings"
	"sync"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	minToken     = 16
	maxTokenFile = 1 << 20
)

// tokenID stands for a token until the console stops.
// Neither it nor the time of its look-up tells anything of the token.
type tokenID string

// tokens know who may read. Their file is read at each question, so a token ends when its line is removed.
type tokens struct {
	own    string // the token that the console made, if it has no file
	path   string // empty if there is nothing to read again
	secret []byte
	errors *log.Logger

	mu      sync.Mutex
	text    []byte // what holders was made from
	holders map[tokenID]string
	trouble string // the last that was reported
}

func loadTokens(path, own string, errorLog *log.Logger) (*tokens, error) {
	t := &tokens{path: path, secret: []byte(rand.Text()), errors: errorLog}
	if path == "" {
		t.own = cmp.Or(own, rand.Text())
		t.holders = map[tokenID]string{t.idOf(t.own): ""}
		return t, nil
	}
	err := t.read()
	if errors.Is(err, fs.ErrNotExist) {
		err = os.WriteFile(path, []byte(rand.Text()+"\n"), 0o600)
		if err == nil {
			err = t.read()
		}
	}
	if err != nil {
		return nil, fmt.Errorf("token file: %w", err)
	}
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		t.path = "" // a pipe gives its text once
	}
	return t, nil
}

// sign gives a code for text that only this run of the console can make.
func (t *tokens) sign(purpose, text string) string {
	mac := hmac.New(sha256.New, t.secret)
	mac.Write([]byte(purpose + "\n" + text))
	return hex.EncodeToString(mac.Sum(nil))
}

func (t *tokens) idOf(token string) tokenID { return tokenID(t.sign("token", token)) }

// holder gives the name that goes with a token, which may be empty.
func (t *tokens) holder(id tokenID) (name string, ok bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.path != "" {
		t.refresh()
	}
	name, ok = t.holders[id]
	return name, ok
}

// refresh lets nobody in while the file is bad, since the edit that spoilt it may have been meant to shut someone out.
func (t *tokens) refresh() {
	err := t.read()
	if err == nil {
		t.trouble = ""
		return
	}
	t.text = nil
	t.holders = nil
	if err.Error() != t.trouble {
		t.trouble = err.Error()
		t.errors.Printf("the console lets nobody in until its token file is mended: %v", err)
	}
}

func (t *tokens) read() error {
	f, err := os.Open(t.path)
	if err != nil {
		return err
	}
	defer f.Close()
	text, err := io.ReadAll(io.LimitReader(f, maxTokenFile+1))
	switch {
	case err != nil:
		return err
	case len(text) > maxTokenFile:
		return fmt.Errorf("%s is larger than 1 MiB", t.path)
	case t.holders != nil && bytes.Equal(text, t.text):
		return nil
	}
	t.text = text
	t.holders, err = t.parse(text)
	return err
}

func (t *tokens) parse(text []byte) (map[tokenID]string, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", t.path, err)
	}
	holders := map[tokenID]string{}
	for i, line := range strings.Split(string(text), "\n") {
		fields := strings.Fields(line)
		if len(fields) == 0 || strings.HasPrefix(fields[0], "#") {
			continue
		}
		if len(fields[0]) < minToken {
			return nil, fmt.Errorf("%s:%d: want a token of %d characters or more, and then its holder's name",
				t.path, i+1, minToken)
		}
		id := t.idOf(fields[0])
		if _, taken := holders[id]; taken {
			return nil, fmt.Errorf("%s:%d: an earlier line has the same token", t.path, i+1)
		}
		holders[id] = strings.Join(fields[1:], " ")
	}
	if len(holders) == 0 {
		return nil, fmt.Errorf("%s holds no token", t.path)
	}
	return holders, nil
}
