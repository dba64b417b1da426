package catalog

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"sqlgloss/sqlgraph"
)

// apply changes a draft as a definition that succeeded changed the server.
func (s *Snapshot) apply(d sqlgraph.Definition) {
	if d.Conditional || d.Name.Database == "" {
		s.suspect(d)
		return
	}
	s.doubtOtherSpellings(d.Kind, d.Name)
	switch d.Verb {
	case sqlgraph.Create:
		s.drop(d.Kind, d.Name) // whatever had the name is gone
		s.put(s.created(d))
	case sqlgraph.Alter:
		s.put(altered(s.table(d.Name), d))
		if d.Other.Name != "" && d.Other != d.Name {
			s.rename(d.Name, d.Other)
		}
	case sqlgraph.Rename:
		s.rename(d.Name, d.Other)
	case sqlgraph.Drop:
		// DROP VIEW IF EXISTS succeeds on a table, and leaves it.
		if old := s.exact(d.Kind, d.Name); old != nil && old.Kind != d.Kind {
			s.doubt(old)
		} else {
			s.drop(d.Kind, d.Name)
		}
	}
}

// suspect takes in a definition that may or may not be in force. What it adds to a statement's
// reach counts, and nothing that it would take away or unmask.
func (s *Snapshot) suspect(d sqlgraph.Definition) {
	if d.Name.Database == "" { // the session's is not known
		for _, o := range s.where(func(o *Object) bool { return strings.EqualFold(o.Name.Name, d.Name.Name) }) {
			s.doubt(o)
		}
		return
	}
	s.doubtOtherSpellings(d.Kind, d.Name)
	old := s.exact(d.Kind, d.Name)
	switch {
	case d.Verb == sqlgraph.Drop:
		s.disorder(old)
	case d.Verb == sqlgraph.Create && old == nil:
		o := s.created(d)
		o.Ordered = false
		o.Unproven = true
		s.put(o)
	case d.Verb == sqlgraph.Create:
		s.suspectOther(old, s.created(d))
	case d.Verb == sqlgraph.Alter:
		o := s.table(d.Name)
		s.put(either(o, altered(o, d)))
	}
	if d.Verb != sqlgraph.Create && d.Other.Name != "" {
		s.disorder(s.exact(d.Kind, d.Name))
		moved := either(s.table(d.Other), s.table(d.Name))
		moved.Former = withFormer(moved.Former, d.Name, d.Other)
		moved.Unproven = true
		s.put(moved)
	}
}

// suspectOther takes in a second definition of an object. Applications repeat theirs at each start.
func (s *Snapshot) suspectOther(old, other *Object) {
	both := either(old, other)
	sameName := func(a, b sqlgraph.Column) bool { return strings.EqualFold(a.Name, b.Name) }
	sameBody := reflect.DeepEqual(old.Body, other.Body)
	both.Ordered = old.Ordered && sameBody && slices.EqualFunc(old.Columns, other.Columns, sameName)
	if !reflect.DeepEqual(old, both) {
		s.put(both)
	}
}

// either returns an object, with the name of a, that can do what a or b can.
func either(a, b *Object) *Object {
	o := *a
	o.Ordered = false
	if b.lacksTransactions() {
		o.Engine = b.Engine
	}
	if !hasAllOf(a.Body, b.Body) {
		o.Body = a.Body.Join(b.Body)
	}
	o.Keys = united(a.Keys, b.Keys)
	o.Fires = united(a.Fires, b.Fires)
	o.Updatable = united(a.Updatable, b.Updatable)
	o.Columns = unitedColumns(a.Columns, b.Columns)
	return &o
}

func hasAllOf(a, b *sqlgraph.Use) bool {
	if a == nil || b == nil {
		return b == nil
	}
	return len(united(a.Steps, b.Steps)) == len(a.Steps) && len(united(a.Calls, b.Calls)) == len(a.Calls) &&
		len(united(a.Dropped, b.Dropped)) == len(a.Dropped) && (a.Partial || !b.Partial) &&
		len(united(a.Risks, b.Risks)) == len(a.Risks)
}

// maxColumnsKept bounds the columns of an object. No server takes more.
const maxColumnsKept = 4096

// united never writes to the memory of its lists.
func united[T any](a, b []T) []T {
	isThere := map[string]bool{}
	for _, item := range a {
		isThere[fmt.Sprintf("%#v", item)] = true
	}
	a = slices.Clip(a)
	for _, item := range b {
		if !isThere[fmt.Sprintf("%#v", item)] {
			a = append(a, item)
		}
	}
	return a
}

// unitedColumns is united for columns, which go by their names.
func unitedColumns(a, b []sqlgraph.Column) []sqlgraph.Column {
	places := map[string]int{}
	for at, c := range a {
		places[strings.ToLower(c.Name)] = at
	}
	a = slices.Clone(a)
	for _, c := range b {
		if at, isThere := places[strings.ToLower(c.Name)]; isThere {
			a[at].From = united(a[at].From, c.From)
		} else if len(a) < maxColumnsKept {
			a = append(a, c)
		}
	}
	return a
}

// table gives what is known of a table, which may be only its name.
func (s *Snapshot) table(name sqlgraph.Table) *Object {
	if o := s.exact(sqlgraph.TableObject, name); o != nil {
		return o
	}
	return &Object{Object: sqlgraph.Object{Kind: sqlgraph.TableObject, Name: name}, Unproven: true}
}

func (s *Snapshot) created(d sqlgraph.Definition) *Object {
	o := &Object{Object: d.Object}
	o.Keys = withKeys(nil, d.Keys, d.Name)
	if d.Other.Name != "" {
		like := s.table(d.Other)
		o.Columns = like.Columns
		o.Ordered = like.Ordered
		o.Engine = like.Engine
	}
	return o
}

// disorder forgets that the order of an object's columns is known, so that values given by position are masked.
func (s *Snapshot) disorder(o *Object) {
	if o != nil && o.Ordered {
		doubted := *o
		doubted.Ordered = false
		s.put(&doubted)
	}
}

// doubt notes that an object may have been changed in any way.
func (s *Snapshot) doubt(o *Object) {
	if o.Ordered || !o.Unproven {
		doubted := *o
		doubted.Ordered = false
		doubted.Unproven = true
		s.put(&doubted)
	}
}

// doubtNamed doubts what a definition names, and the tables that it would add to the reach of.
func (s *Snapshot) doubtNamed(d sqlgraph.Definition) {
	for _, o := range s.objects.get(keyOf(d.Kind, d.Name)) {
		s.doubt(o)
	}
	for _, table := range append(slices.Collect((&Object{Object: d.Object}).parents()), d.Other) {
		for _, o := range s.objects.get(keyOf(sqlgraph.TableObject, table)) {
			s.doubt(o)
		}
	}
	if d.Kind == sqlgraph.DatabaseObject {
		for _, o := range s.where(func(o *Object) bool { return o.Name.Database == d.Name.Database }) {
			s.disorder(o)
		}
	}
}

// doubtOtherSpellings is for a server on which ORDERS is orders.
func (s *Snapshot) doubtOtherSpellings(kind sqlgraph.ObjectKind, name sqlgraph.Table) {
	own := s.exact(kind, name)
	for _, o := range s.objects.get(keyOf(kind, name)) {
		if o != own {
			s.doubt(o)
		}
	}
}

func (s *Snapshot) drop(kind sqlgraph.ObjectKind, name sqlgraph.Table) {
	if kind == sqlgraph.DatabaseObject {
		for _, o := range s.where(func(o *Object) bool { return strings.EqualFold(o.Name.Database, name.Database) }) {
			if o.Name.Database == name.Database {
				s.remove(o)
			} else {
				s.doubt(o)
			}
		}
		return
	}
	s.remove(s.exact(kind, name))
	if kind != sqlgraph.TableObject {
		return
	}
	for _, o := range s.dependentsOf(name) {
		if slices.ContainsFunc(o.Fires, func(event sqlgraph.Access) bool { return event.Table == name }) {
			s.remove(o)
		}
	}
}

// rename moves a table with its triggers and its children's keys. Views and programs keep to the old name.
func (s *Snapshot) rename(from, to sqlgraph.Table) {
	moved := *s.table(from)
	s.remove(s.exact(sqlgraph.TableObject, from))
	s.doubtOtherSpellings(sqlgraph.TableObject, to)
	s.drop(sqlgraph.TableObject, to)
	moved.Name = to
	moved.Former = withFormer(moved.Former, from, to)
	s.put(&moved)
	for _, old := range s.dependentsOf(from) {
		o := *old
		o.Keys = slices.Clone(o.Keys)
		o.Fires = slices.Clone(o.Fires)
		for i := range o.Keys {
			if o.Keys[i].To == from {
				o.Keys[i].To = to
			}
		}
		for i := range o.Fires {
			if o.Fires[i].Table == from {
				o.Fires[i].Table = to
			}
		}
		s.put(&o)
	}
}

// maxFormer bounds the earlier names of a table or a column. The first ones and the last are kept.
const maxFormer = 4

func withFormer[T comparable](former []T, from, to T) []T {
	former = slices.DeleteFunc(slices.Clone(former), func(name T) bool { return name == from || name == to })
	if from == to {
		return former
	}
	return append(former[:min(len(former), maxFormer-1)], from)
}
