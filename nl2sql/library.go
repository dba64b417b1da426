package nl2sql

import (
	"fmt"

	"sqlgloss/nl2sql/engine"
	"sqlgloss/nl2sql/glossary"
	"sqlgloss/nl2sql/learned"
	"sqlgloss/nl2sql/taught"
	"sqlgloss/sqlgraph/sqltext"
)

// knowledge is what is known of a database beside its schema.
type knowledge struct {
	glossary.Layers
	model       func() (*engine.Model, error) // the shipped one is loaded by the first question
	calibration *engine.Calibration           // nil for the shipped one
	taught      taught.Set
}

// library has the knowledge of each database. It is immutable.
type library struct {
	general  knowledge
	learned  map[string]knowledge // by database
	warnings []string
}

func newLibrary(o Options) (*library, error) {
	hidden, err := sqltext.ParseColumnNames(o.Hidden)
	if err != nil {
		return nil, err
	}
	l := &library{general: knowledge{model: engine.Shipped}, learned: map[string]knowledge{}}
	l.general.Own, err = glossary.Load(o.Glossary)
	if err != nil {
		return nil, err
	}
	l.general.Own.Hide(hidden)
	if o.Weights != nil {
		if err := l.general.useWeights(o.Weights, false); err != nil {
			return nil, err
		}
	}
	for _, path := range o.Learned {
		if err := l.add(path, o.Glossary == "", hidden); err != nil {
			return nil, err
		}
	}
	return l, nil
}

func (l *library) add(path string, withGlossary bool, hidden []sqltext.ColumnName) error {
	file, err := learned.Read(path)
	if err != nil {
		return err
	}
	if _, repeated := l.learned[file.Database]; repeated {
		return fmt.Errorf("%s is a second learned file for the database %q", path, file.Database)
	}
	k := l.general
	k.taught = file.Taught
	if file.Glossary != "" {
		copied, err := glossary.Parse(file.Glossary)
		if err != nil {
			return fmt.Errorf("%s: its glossary: %w", path, err)
		}
		if withGlossary {
			copied.Hide(hidden)
			k.Own = copied
		} else if shown := k.Own.Unhides(copied, file.Database); shown != nil {
			l.warnings = append(l.warnings, fmt.Sprintf("the glossary in force does not hide %q, as the copy in %s does", shown,
				path))
		}
	}
	if file.Mined != "" {
		k.Mined, err = glossary.Parse(file.Mined)
		if err != nil {
			return fmt.Errorf("%s: its mined terms: %w", path, err)
		}
	}
	if len(file.Weights) > 0 && k.useWeights(file.Weights, true) != nil {
		l.warnings = append(l.warnings, fmt.Sprintf(
			"this release cannot use the weights in %s, only its terms and taught questions: run `sqlgloss learn` again", path))
	}
	l.learned[file.Database] = k
	return nil
}

func (k *knowledge) useWeights(weights []byte, isTuned bool) error {
	model, err := engine.Load(weights)
	if err == nil {
		model.IsTuned = isTuned
		k.model = func() (*engine.Model, error) { return model, nil }
	}
	return err
}

func (l *library) of(database string) knowledge {
	if k, ok := l.learned[database]; ok {
		return k
	}
	return l.general
}
