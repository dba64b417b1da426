package bench

import (
	"bufio"
	"bytes"
	"fmt"
	"os"
	"strings"
	"testing"

	"sqlgloss/audit"
)

// tally describes the statements in a log.
type tally struct {
	succeeded, byModel, bytes int
	withTLS                   int // logins that had it on both legs
	packed, unpacked          int // the sizes of the compressed segments
}

// stopAndCount ends the proxy, and fails unless its chain holds and each of the
// statements that succeeded has a record with an explanation.
func (p *process) stopAndCount(b *testing.B, statements int) (t tally) {
	b.Helper()
	p.stop(b)
	_, err := audit.Verify(p.log)
	must(b, err)
	segments, err := audit.Segments(p.log)
	must(b, err)
	for _, segment := range segments {
		before := t.bytes
		t.add(b, segment)
		if info, err := os.Stat(segment.Path); err == nil && strings.HasSuffix(segment.Path, ".zst") {
			t.packed += int(info.Size())
			t.unpacked += t.bytes - before
		}
	}
	if t.succeeded != statements {
		b.Fatalf("%d statements succeeded, but %d have a record with an explanation", statements, t.succeeded)
	}
	return t
}

// add searches the text, since decoding millions of records would take longer than making them.
func (t *tally) add(b *testing.B, segment audit.Segment) {
	f, err := segment.Open()
	must(b, err)
	defer f.Close()
	lines := bufio.NewScanner(f)
	lines.Buffer(make([]byte, 1<<20), 1<<20)
	for lines.Scan() {
		has := func(text string) bool { return bytes.Contains(lines.Bytes(), []byte(text)) }
		t.bytes += len(lines.Bytes()) + 1
		if has(`"tls":true`) && has(`"backend_tls":true`) {
			t.withTLS++
		}
		if has(`"event":"query"`) && has(`"outcome":"ok"`) && has(`"explanation":"`) {
			t.succeeded++
			if has(`"explained_by":"graph2seq"`) {
				t.byModel++
			}
		}
	}
	must(b, lines.Err())
}

func (t tally) String() string {
	text := fmt.Sprintf("all %d logged, %d%% worded by the model; %d bytes each", t.succeeded, 100*t.byModel/t.succeeded,
		t.bytes/t.succeeded)
	if t.packed > 0 {
		text += fmt.Sprintf(", %d compressed", t.bytes/t.succeeded*t.packed/t.unpacked)
	}
	return text
}
