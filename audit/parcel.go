package audit

import (
	"bytes"
	"errors"
)

// After a handover the old process still makes records, and the new one has the chain. So the old one
// sends them in parcels, and keeps them in its journal until a receipt says that they are on disk.
// Whichever of the two dies, that journal or a second sending has them, and the log takes each once.

// Parcel is a run of records for the process that has the chain. Later releases must be able to read it.
type Parcel struct {
	// After is a record that the log had before any of these was first sent.
	After uint64
	// Again says that the parcel was sent before, so the log may have some of it.
	Again   bool
	Entries []ParcelEntry
}

// ParcelEntry is a packed record, with the keys of a JournalEntry.
type ParcelEntry struct {
	Record                  []byte
	Statement, Session, Txn uint64
	// Excluded marks a record that is counted, and left out of the log.
	Excluded bool `json:",omitempty"`
}

// Receipt says that a parcel is on disk, with all records up to Through.
type Receipt struct {
	Through uint64
	Numbers []Numbers // of each entry; zero for one that the log does not have
}

// Add keeps no part of e.
func (p *Parcel) Add(e JournalEntry, excluded bool) {
	p.Entries = append(p.Entries, ParcelEntry{appendPacked(nil, e.Record), e.Statement, e.Session, e.Txn, excluded})
}

// Receive adds a parcel to the log. add is given each record that the log lacks, and appends it unless it
// is excluded. An error of add ends the work, and the parcel must then be sent again.
func (w *Writer) Receive(p *Parcel, add func(r *Record, excluded bool) error) (Receipt, error) {
	entries := make([]JournalEntry, len(p.Entries))
	for i, e := range p.Entries {
		entries[i] = JournalEntry{Record: new(Record), Statement: e.Statement, Session: e.Session, Txn: e.Txn}
		if !unpack(e.Record, entries[i].Record) {
			return Receipt{}, errors.New("a record of another process cannot be read")
		}
	}
	after := uint64(Self)
	if p.Again {
		after = p.After
	}
	replay, err := w.newReplay(entries, after)
	if err != nil {
		return Receipt{}, err
	}
	receipt := Receipt{Numbers: make([]Numbers, len(entries))}
	for i, e := range entries {
		if p.Entries[i].Excluded {
			err = add(e.Record, true)
		} else {
			receipt.Numbers[i], err = replay.take(e, func() error { return add(e.Record, false) })
		}
		if err != nil {
			return Receipt{}, err
		}
	}
	if err := w.Sync(); err != nil {
		return Receipt{}, err
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	receipt.Through = w.durable
	return receipt, nil
}

var handoverMark = []byte(`"handover":true`)

// IsHandover reports whether a start or a stop record, or its detail, is part of a handover.
// The proxy then serves without a break, and sessions and transactions go on past the record.
func IsHandover(line []byte) bool { return bytes.Contains(line, handoverMark) }
