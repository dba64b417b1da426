package audit

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"math/rand/v2"
	"os"
	"runtime/debug"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"
)

// The journal's files are named journalPrefix, the journal's name and a random number. Each is mapped into memory:
//
//	header  "sqlgloss jrnl 1\n" | generation | after                 little-endian, 8 bytes each
//	entry   length (4) | CRC-32C (4) | pending (1) | statement | session | txn | a packed record
//
// generation orders the files, and is 0 in one that holds nothing. It also seeds the checksums,
// so the entries of a file's earlier use need not be wiped. after is a record that the log had
// before any of the entries was made.
const (
	journalPrefix = "journal-"
	journalMagic  = "sqlgloss jrnl 1\n"
	generationAt  = len(journalMagic)
	afterAt       = generationAt + 8
	firstEntryAt  = afterAt + 8
	entryFrame    = 4 + 4
	entryKeys     = 1 + 3*8

	usualEntryBytes  = 1 << 10
	journalFileBytes = 256 << 10
	// maxJournalBytes is only reached while the log cannot be written and the proxy serves on.
	maxJournalBytes = 256 << 20
	maxSpareFiles   = 32
)

var (
	castagnoli     = crc32.MakeTable(crc32.Castagnoli)
	errJournalFull = errors.New("the journal is full")
)

// Journal keeps what is on its way to the log in files that outlive the process: a statement from
// before the server sees it, and then its record, until the log has that. So the records may be
// made at leisure, and kill -9 loses none. It holds masked text only, as much as a record keeps.
//
// Adding to it is a copy into shared memory, with no system call. It is never synced, so it is no
// help after a power cut. Its files are emptied in order, each when the log has all its records.
// It is safe for concurrent use.
type Journal struct {
	name      string
	delivered atomic.Uint64 // the last record that another process has confirmed

	mu         sync.Mutex
	log        *Writer
	live       []*journalFile // oldest first; entries go to the last
	spare      []*journalFile
	generation uint64
	bytes      int // of the live files
}

// JournalEntry is a record that the log may not have yet.
type JournalEntry struct {
	Record *Record
	// Pending marks a statement that has not ended. A later entry with the same Statement replaces it.
	Pending bool
	// Statement, Session and Txn tell which entries belong together, where the record's own
	// numbers are not known yet. They mean nothing outside the journal. 0 is none.
	Statement, Session, Txn uint64
}

type journalFile struct {
	path string
	info os.FileInfo
	data []byte
	used int
	// open counts the entries whose Ticket is not done.
	open atomic.Int64
	// last is the highest number that the log gave to any of the entries.
	last atomic.Uint64
}

// Ticket stands for an entry until it is no longer needed. The zero Ticket stands for none.
type Ticket struct{ file *journalFile }

// Done says that the log gave the entry's record this number, or with 0 that it needs none.
// Numbers must come in order.
func (t Ticket) Done(seq uint64) {
	if t.file == nil {
		return
	}
	if seq != 0 {
		t.file.last.Store(seq)
	}
	t.file.open.Add(-1)
}

// NewJournal returns the journal of a log. Recover comes first.
func NewJournal(log *Writer) *Journal {
	name := fmt.Sprintf("%d-%d", os.Getpid(), rand.Uint32()) // containers use one pid again and again
	return &Journal{name: name, log: log, generation: uint64(time.Now().UnixNano())}
}

// Name tells the journal from those of other processes in the folder. It is digits and a dash.
func (j *Journal) Name() string { return j.name }

// Follow takes the log after it has been opened anew.
func (j *Journal) Follow(log *Writer) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.log = log
}

// Delivered says that the log, which another process now writes, has all records through seq.
func (j *Journal) Delivered(seq uint64) { j.delivered.Store(seq) }

// Written gives the last record that the log is known to have.
func (j *Journal) Written() uint64 {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.written()
}

func (j *Journal) written() uint64 { return max(j.log.Written(), j.delivered.Load()) }

// Add keeps an entry. It keeps no part of e itself.
func (j *Journal) Add(e JournalEntry) (Ticket, error) {
	var room [usualEntryBytes]byte
	packed := appendPacked(room[:0], e.Record)
	j.mu.Lock()
	defer j.mu.Unlock()
	f, err := j.fileWithRoom(entryFrame + entryKeys + len(packed))
	if err == nil {
		err = j.touch(f, func() { f.put(e, packed) })
	}
	if err != nil {
		return Ticket{}, fmt.Errorf("journal: %w", err)
	}
	f.open.Add(1)
	return Ticket{f}, nil
}

func (f *journalFile) put(e JournalEntry, packed []byte) {
	entry := f.data[f.used:]
	body := entry[entryFrame : entryFrame+entryKeys+len(packed)]
	body[0] = 0
	if e.Pending {
		body[0] = 1
	}
	binary.LittleEndian.PutUint64(body[1:], e.Statement)
	binary.LittleEndian.PutUint64(body[9:], e.Session)
	binary.LittleEndian.PutUint64(body[17:], e.Txn)
	copy(body[entryKeys:], packed)
	binary.LittleEndian.PutUint32(entry, uint32(len(body)))
	binary.LittleEndian.PutUint32(entry[4:], entryChecksum(f.data, body))
	f.used += entryFrame + len(body)
}

func entryChecksum(file, body []byte) uint32 {
	return crc32.Update(binary.LittleEndian.Uint32(file[generationAt:]), castagnoli, body)
}

// touch runs code that uses a file's memory. If someone has cut the file short, or the disk has
// no room for a page, that is a fault, which would otherwise end the process.
func (j *Journal) touch(f *journalFile, use func()) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if recover() != nil {
			f.used = len(f.data) // so that the next entry gets another file
			err = fmt.Errorf("%s was cut short, or its disk is full", f.path)
		}
	}()
	use()
	return nil
}

func (j *Journal) fileWithRoom(size int) (*journalFile, error) {
	if n := len(j.live); n > 0 && j.live[n-1].used+size <= len(j.live[n-1].data) {
		return j.live[n-1], nil
	}
	j.retire()
	size = max(firstEntryAt+size, journalFileBytes)
	if j.bytes > maxJournalBytes {
		return nil, errJournalFull
	}
	f, err := j.emptyFile(size)
	if err != nil {
		return nil, err
	}
	j.generation++
	f.used = firstEntryAt
	f.last.Store(0)
	j.live = append(j.live, f)
	j.bytes += len(f.data)
	return f, j.touch(f, func() {
		binary.LittleEndian.PutUint64(f.data[afterAt:], j.written())
		binary.LittleEndian.PutUint64(f.data[generationAt:], j.generation)
	})
}

func (j *Journal) emptyFile(size int) (*journalFile, error) {
	for size == journalFileBytes && len(j.spare) > 0 {
		f := j.spare[len(j.spare)-1]
		j.spare = j.spare[:len(j.spare)-1]
		if f.isInPlace() {
			return f, nil
		}
		f.remove()
	}
	return createJournalFile(j.log.dir, journalPrefix+j.name+"-", size, j.log.opts.Mode)
}

func createJournalFile(dir, prefix string, size int, mode os.FileMode) (*journalFile, error) {
	file, err := os.CreateTemp(dir, prefix)
	if err != nil {
		return nil, err
	}
	defer file.Close() // the mapping keeps it
	f := &journalFile{path: file.Name()}
	// Real bytes, since a hole may find no room when it is first touched.
	empty := make([]byte, size)
	copy(empty, journalMagic)
	_, err = file.Write(empty)
	err = errors.Join(err, file.Chmod(mode))
	if err == nil {
		f.info, err = file.Stat()
	}
	if err == nil {
		f.data, err = unix.Mmap(int(file.Fd()), 0, size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
	}
	if err != nil {
		return nil, errors.Join(err, os.Remove(f.path))
	}
	return f, nil
}

// isInPlace is false once the file was removed, replaced or cut, as the log's own may be.
func (f *journalFile) isInPlace() bool {
	info, err := os.Stat(f.path)
	return err == nil && os.SameFile(info, f.info) && info.Size() == f.info.Size()
}

func (f *journalFile) remove() {
	_ = unix.Munmap(f.data) // fails only for memory that is not mapped
	_ = os.Remove(f.path)   // one that stays is found empty, or recovered, at the next start
}

// retire empties the oldest files, as far as the log has their records.
func (j *Journal) retire() {
	for len(j.live) > 0 {
		f := j.live[0]
		if f.open.Load() > 0 || f.last.Load() > j.written() {
			return
		}
		j.live = slices.Delete(j.live, 0, 1)
		j.bytes -= len(f.data)
		err := j.touch(f, func() { binary.LittleEndian.PutUint64(f.data[generationAt:], 0) })
		if err == nil && len(f.data) == journalFileBytes && len(j.spare) < maxSpareFiles {
			j.spare = append(j.spare, f)
		} else {
			f.remove()
		}
	}
}

// Tidy lets go of what the log has, and reports whether that was all.
func (j *Journal) Tidy() (empty bool) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.retire()
	return len(j.live) == 0
}

// Close removes the files. Those with records that the log could not take stay for the next start.
// No other call may be under way, or follow.
func (j *Journal) Close() {
	j.retire()
	for _, f := range j.spare {
		f.remove()
	}
	for _, f := range j.live {
		_ = unix.Munmap(f.data)
	}
	j.spare = nil
	j.live = nil
}
