package audit

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Recover appends what dead processes left in their journals and not in the log, and returns how many
// records that was. living names the journals of other processes that still run. complete may amend each
// record first. It can be cut short and run again: what the log already has is found there, and not added twice.
func (j *Journal) Recover(log *Writer, living []string, complete func(JournalEntry)) (recovered int, err error) {
	journals, err := listJournals(log.dir)
	if err != nil {
		return 0, err
	}
	for _, name := range slices.Sorted(maps.Keys(journals)) {
		if name == j.name || slices.Contains(living, name) {
			continue
		}
		err := log.recoverJournal(journals[name], func(e JournalEntry) {
			complete(e)
			recovered++
		})
		if err != nil {
			return recovered, err
		}
	}
	return recovered, nil
}

func (w *Writer) recoverJournal(paths []string, complete func(JournalEntry)) error {
	entries, after, err := readJournal(paths)
	if err != nil {
		return err
	}
	replay, err := w.newReplay(entries, after)
	if err != nil {
		return err
	}
	latest := map[uint64]int{}
	for i, e := range entries {
		latest[e.Statement] = i
	}
	for i, e := range entries {
		if e.Pending && latest[e.Statement] != i {
			continue
		}
		_, err := replay.take(e, func() error {
			complete(e)
			return w.Append(e.Record)
		})
		if err != nil {
			return err
		}
	}
	if err := w.Sync(); err != nil {
		return err
	}
	for _, path := range paths {
		err = errors.Join(err, os.Remove(path))
	}
	return err
}

// listJournals gives the paths of each journal's files, by its name.
func listJournals(dir string) (map[string][]string, error) {
	listed, err := os.ReadDir(dir)
	journals := map[string][]string{}
	for _, entry := range listed {
		numbers, ok := strings.CutPrefix(entry.Name(), journalPrefix)
		if ok && strings.Trim(numbers, "0123456789-") == "" && entry.Type().IsRegular() {
			name := numbers[:max(0, strings.LastIndex(numbers, "-"))]
			journals[name] = append(journals[name], filepath.Join(dir, entry.Name()))
		}
	}
	return journals, err
}

// readJournal gives the entries of one journal's files in order, and the last record from before them.
func readJournal(paths []string) (entries []JournalEntry, after uint64, err error) {
	var files [][]byte
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			return nil, 0, err
		}
		isOurs := bytes.HasPrefix(data, []byte(journalMagic))
		if !isOurs && bytes.HasPrefix(data, []byte(journalMagic[:len(journalMagic)-2])) {
			return nil, 0, fmt.Errorf("%s was %w", path, errNewer)
		}
		if isOurs && len(data) >= firstEntryAt && generationOf(data) != 0 {
			files = append(files, data)
		}
	}
	slices.SortFunc(files, func(a, b []byte) int { return cmp.Compare(generationOf(a), generationOf(b)) })
	after = Self
	for _, data := range files {
		after = min(after, binary.LittleEndian.Uint64(data[afterAt:]))
		entries = append(entries, decodeJournal(data)...)
	}
	return entries, after, nil
}

func generationOf(file []byte) uint64 { return binary.LittleEndian.Uint64(file[generationAt:]) }

// decodeJournal reads a file's entries, up to the first that is not whole.
func decodeJournal(file []byte) (entries []JournalEntry) {
	for rest := file[firstEntryAt:]; len(rest) >= entryFrame; {
		length := int64(binary.LittleEndian.Uint32(rest))
		if length < entryKeys || length > int64(len(rest)-entryFrame) {
			break
		}
		body := rest[entryFrame:][:length]
		e := JournalEntry{
			Record:    new(Record),
			Pending:   body[0] != 0,
			Statement: binary.LittleEndian.Uint64(body[1:]),
			Session:   binary.LittleEndian.Uint64(body[9:]),
			Txn:       binary.LittleEndian.Uint64(body[17:]),
		}
		isWhole := binary.LittleEndian.Uint32(rest[4:]) == entryChecksum(file, body)
		if !isWhole || !unpack(body[entryKeys:], e.Record) {
			break
		}
		entries = append(entries, e)
		rest = rest[entryFrame+length:]
	}
	return entries
}

// identity tells a record from all others but its like in the same command. The event is
// left out, since a statement that had not ended may be logged as either of two.
type identity struct {
	micros int64
	conn   uint64
	digest string
}

func identityOf(r *Record) identity {
	return identity{r.Time.UnixMicro(), r.Conn, strings.Clone(r.Digest)}
}

// Numbers are what other records may cite of one that is in the log.
type Numbers struct{ Seq, Session, Txn uint64 }

func numbersOf(r *Record) Numbers { return Numbers{r.Seq, r.Session, r.Txn} }

// replay adds entries to a log that may have some of them.
type replay struct {
	// logged has the numbers of those that it has. Each can be taken once.
	logged map[identity][]Numbers

	// These map the journal's keys to the numbers that the log has for them.
	// An entry may cite a number that was given out but never reached the log. The record that
	// was to have it is then an earlier entry, so what is learnt here overrules what an entry says.
	sessions, txns, begins map[uint64]uint64
}

// newReplay looks for the entries among the records that follow after, which may be Self for none.
func (w *Writer) newReplay(entries []JournalEntry, after uint64) (*replay, error) {
	r := &replay{map[identity][]Numbers{}, map[uint64]uint64{}, map[uint64]uint64{}, map[uint64]uint64{}}
	if after == Self || len(entries) == 0 {
		return r, nil
	}
	times := map[int64]bool{}
	for _, e := range entries {
		times[e.Record.Time.UnixMicro()] = true
	}
	if err := w.Sync(); err != nil { // so that the files have all that was appended
		return nil, err
	}
	// It passes over damage, which is for verification to report. At worst a record is added twice.
	cursor := Cursor{Dir: w.dir, Last: after}
	err := cursor.Read(func(h Header, line []byte) error {
		var found Record
		if times[h.Time.UnixMicro()] && h.Event != EventSeal && Decode(string(line), &found) == nil {
			id := identityOf(&found)
			r.logged[id] = append(r.logged[id], numbersOf(&found))
		}
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("compare the journal with the log: %w", err)
	}
	return r, nil
}

// take returns an entry's numbers. If the log lacks it, it is given its citations, and add must append it.
func (r *replay) take(e JournalEntry, add func() error) (Numbers, error) {
	var numbers Numbers
	id := identityOf(e.Record)
	if alike := r.logged[id]; len(alike) > 0 {
		numbers = alike[0]
		r.logged[id] = alike[1:]
	} else {
		r.cite(e)
		if err := add(); err != nil || e.Record.Seq == 0 {
			return numbers, err
		}
		numbers = numbersOf(e.Record)
	}
	r.sessions[e.Session] = numbers.Session
	r.txns[e.Txn] = numbers.Txn
	if e.Record.Event == EventBegin {
		r.begins[e.Statement] = numbers.Seq
	}
	return numbers, nil
}

func (r *replay) cite(e JournalEntry) {
	rec := e.Record
	if e.Session != 0 {
		rec.Session = cmp.Or(r.sessions[e.Session], rec.Session, Self)
	}
	if e.Txn != 0 {
		rec.Txn = cmp.Or(r.txns[e.Txn], rec.Txn, Self)
	}
	if e.Statement != 0 {
		rec.Begin = cmp.Or(r.begins[e.Statement], rec.Begin)
	}
}
