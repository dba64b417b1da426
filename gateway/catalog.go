package gateway

import (
	"errors"
	"os"
	"path/filepath"
	"sync"
	"time"

	"go.uber.org/zap"

	"sqlgloss/audit"
	"sqlgloss/catalog"
	"sqlgloss/record"
)

const (
	// keepEvery is how often the catalog is saved if it has changed, and dumps are looked for.
	keepEvery = 250 * time.Millisecond
	// keepRest keeps saving to a twentieth of the time, however large the catalog is.
	keepRest = 19
	// maxUnsaved is how many records a start after a crash may have to look through for definitions.
	maxUnsaved = 1_000_000
	// maxReplayed bounds that where there is no catalog yet.
	maxReplayed = 10_000_000
)

// keeper keeps the catalog in the audit folder. The log has every definition, so the file may run behind.
type keeper struct {
	catalog *catalog.Catalog
	dir     string
	warn    func(message string, fields ...zap.Field)

	mu sync.Mutex
	// log is nil while another process has the folder. That one saves the catalog, and this one reads it.
	log  *audit.Writer
	read time.Time // of the file that was read last

	savedSerial, savedSeq uint64
	failing               bool
	stop, done            chan struct{}
}

// openCatalog reads the saved catalog, and brings it up to date with the log.
func openCatalog(log *audit.Writer, maker *record.Maker, server string, messages *zap.Logger) (*keeper, error) {
	known, position, err := catalog.Open(log.Dir())
	if errors.Is(err, catalog.ErrDamaged) {
		messages.Warn("the catalog is made anew from the log", zap.Error(err))
		known = catalog.New()
	} else if err != nil {
		return nil, err
	}
	k := &keeper{
		catalog: known, dir: log.Dir(), log: log, warn: messages.Warn,
		stop: make(chan struct{}), done: make(chan struct{}),
	}
	k.savedSerial = known.Snapshot().Serial()
	k.savedSeq = position.Seq
	last := log.Written()
	if last < position.Seq || last > position.Seq+maxReplayed { // it is another log's, or far behind
		known.Missed()
		position.Seq = last - min(last, maxReplayed)
	}
	if err := record.NewHistory(maker, known).Replay(log.Dir(), position); err != nil {
		messages.Warn("the catalog may lack definitions that the log has", zap.Error(err))
		known.Missed()
	}
	known.SetServer(server)
	k.keep()
	go k.run()
	return k, nil
}

func (k *keeper) run() {
	defer close(k.done)
	for rest := keepEvery; ; {
		select {
		case <-k.stop:
			k.keep()
			return
		case <-time.After(rest):
		}
		started := time.Now()
		k.keep()
		rest = max(keepEvery, keepRest*time.Since(started))
	}
}

func (k *keeper) close() {
	close(k.stop)
	<-k.done
}

// use changes the log, or with nil leaves the folder to another process, which starts from what is saved now.
func (k *keeper) use(log *audit.Writer) {
	k.keep()
	k.mu.Lock()
	defer k.mu.Unlock()
	k.log = log
	if info, err := os.Stat(filepath.Join(k.dir, catalog.FileName)); err == nil {
		k.read = info.ModTime()
	}
}

func (k *keeper) follow() error {
	info, err := os.Stat(filepath.Join(k.dir, catalog.FileName))
	if err != nil || info.ModTime().Equal(k.read) {
		return nil // nothing new has been saved
	}
	k.read = info.ModTime()
	return k.catalog.Reread(k.dir)
}

func (k *keeper) keep() {
	k.mu.Lock()
	defer k.mu.Unlock()
	step := k.save
	if k.log == nil {
		step = k.follow
	}
	err := step()
	if err != nil && !k.failing {
		k.warn("the catalog's files cannot be kept up", zap.Error(err))
	}
	k.failing = err != nil
}

func (k *keeper) save() error {
	dumps, dumpErr := k.catalog.TakeDumps(k.log.Dir())
	seq := k.log.Written() // first, since the catalog learns from a statement before the log has it
	serial := k.catalog.Snapshot().Serial()
	if serial != k.savedSerial || seq > k.savedSeq+maxUnsaved || len(dumps) > 0 {
		if err := k.catalog.Save(k.log.Dir(), seq); err != nil {
			return err
		}
		k.savedSerial = serial
		k.savedSeq = seq
	}
	for _, path := range dumps {
		dumpErr = errors.Join(dumpErr, os.Remove(path))
	}
	return dumpErr
}

// Catalog returns what is known of the server's schema.
func (g *Gateway) Catalog() *catalog.Catalog { return g.keeper.catalog }
