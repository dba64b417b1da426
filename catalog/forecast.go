package catalog

import "sqlgloss/sqlgraph"

// Forecast is a snapshot with definitions that have not run yet, such as those of a batch that is being read.
// They may fail, so they only add to what a statement can reach. It belongs to one goroutine.
type Forecast struct{ draft *Snapshot }

// Forecast starts one from the snapshot.
func (s *Snapshot) Forecast() *Forecast { return &Forecast{s.draft()} }

// Add takes in a statement's definitions.
func (f *Forecast) Add(definitions []sqlgraph.Definition) {
	for _, d := range definitions {
		if !d.Temporary && d.Verb != sqlgraph.SetEngine {
			f.draft.suspect(d)
		}
	}
}

// Snapshot is valid until the next Add. Its serial stays the same, so nothing may be cached by it.
func (f *Forecast) Snapshot() *Snapshot { return f.draft }
