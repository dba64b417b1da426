package config

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"reflect"
	"slices"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/spf13/pflag"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	fileFlag    = "config"
	fileEnv     = envPrefix + "CONFIG"
	maxFileSize = 1 << 20
)

// AddFlags adds --config, and a flag for every key.
func AddFlags(flags *pflag.FlagSet) {
	flags.String(fileFlag, "", "a YAML `file` of settings")
	defaults := Default()
	for _, k := range defaults.keys() {
		help := flagHelp[k.name]
		if choices := k.tag.Get("oneof"); choices != "" {
			help += ": " + strings.ReplaceAll(choices, " ", ", ")
		}
		flag := flags.VarPF(&flagText{key: k, text: k.text()}, k.flag(), "", help)
		if k.value.Kind() == reflect.Bool {
			flag.NoOptDefVal = "true"
		}
	}
}

// flagText keeps a flag's text for Load, which may run many times.
type flagText struct {
	key  key
	text string
	set  bool
}

func (f *flagText) String() string {
	if f.text == "false" && !f.set {
		return "" // keeps "(default false)" out of the help
	}
	return f.text
}

func (f *flagText) Set(text string) error {
	if _, isList := f.key.value.Interface().([]string); isList && f.set {
		text = f.text + "," + text
	}
	f.text = text
	f.set = true
	return nil
}

func (f *flagText) Type() string {
	switch t := f.key.value.Type(); t.Kind() {
	case reflect.Slice:
		return "list"
	case reflect.Float64:
		return "number"
	default:
		return strings.ToLower(t.Name())
	}
}

// Load reads and validates the settings. The flags come from AddFlags, and environ
// is as os.Environ gives it. The file is the one named by --config or SQLGLOSS_CONFIG.
func Load(flags *pflag.FlagSet, environ []string) (Config, error) {
	return loadRequiring(neededToServe, flags, environ)
}

// LoadPartial is Load for a command that only reads the log, and so requires no key.
func LoadPartial(flags *pflag.FlagSet, environ []string) (Config, error) {
	return loadRequiring(nil, flags, environ)
}

func loadRequiring(required []string, flags *pflag.FlagSet, environ []string) (Config, error) {
	c := Default()
	l := loader{keys: c.keys(), origins: map[string]string{}}
	env := map[string]string{}
	for _, entry := range environ {
		if name, value, _ := strings.Cut(entry, "="); strings.HasPrefix(name, envPrefix) && value != "" {
			env[name] = value
		}
	}
	path := env[fileEnv]
	if flags.Changed(fileFlag) {
		path = flags.Lookup(fileFlag).Value.String()
	}
	if path != "" {
		if err := l.readFile(path); err != nil {
			return Config{}, err
		}
	}
	l.readEnv(env)
	for _, k := range l.keys {
		if flags.Changed(k.flag()) {
			text := flags.Lookup(k.flag()).Value.String()
			l.took(k, "--"+k.flag(), text, parse(k.value, text))
		}
	}
	if len(l.errs) > 0 {
		return Config{}, errors.Join(l.errs...)
	}
	return c, c.validate(l.origins, required)
}

type loader struct {
	keys    []key
	origins map[string]string // where each key was last set
	errs    []error
}

func (l *loader) took(k key, origin string, value any, err error) {
	l.origins[k.name] = origin
	switch {
	case err != nil && isScalar(value):
		l.errs = append(l.errs, fmt.Errorf("%s: %s is %.80q: %w", origin, k.name, fmt.Sprint(value), err))
	case err != nil:
		l.errs = append(l.errs, fmt.Errorf("%s: %s: %w", origin, k.name, err))
	}
}

func (l *loader) unknown(what, name, guess string) {
	if guess != "" {
		guess = "; did you mean " + guess + "?"
	}
	l.errs = append(l.errs, fmt.Errorf("%s %.80q%s", what, hideURLs(name), guess))
}

func (l *loader) readFile(path string) error {
	f, err := os.Open(path)
	if err != nil {
		return fmt.Errorf("read the settings: %w", err)
	}
	defer f.Close()
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(f, unicode.BOMOverride(transform.Nop)), maxFileSize+1))
	if err != nil {
		return fmt.Errorf("read the settings: %w", err)
	}
	if len(text) > maxFileSize {
		return fmt.Errorf("%s: a file of settings may have at most %s", path, Size(maxFileSize))
	}
	document, err := decodeYAML(string(text))
	if err != nil {
		return fmt.Errorf("%s: %s", path, hideURLs(yaml.FormatError(err, false, true)))
	}
	section, ok := document.(map[string]any)
	if !ok && document != nil {
		return fmt.Errorf("%s: want lines of the form \"key: value\"", path)
	}
	l.readSection(path, "", section)
	return nil
}

func (l *loader) readSection(path, prefix string, section map[string]any) {
	for _, field := range slices.Sorted(maps.Keys(section)) {
		name, node := prefix+field, section[field]
		i := slices.IndexFunc(l.keys, func(k key) bool { return k.name == name })
		isSection := slices.ContainsFunc(l.keys, func(k key) bool { return strings.HasPrefix(k.name, name+".") })
		inner, isMap := node.(map[string]any)
		switch {
		case node == nil && (i >= 0 || isSection):
		case i >= 0:
			l.took(l.keys[i], path, node, parseNode(l.keys[i].value, node))
		case isSection && isMap:
			l.readSection(path, name+".", inner)
		case isSection:
			l.errs = append(l.errs, fmt.Errorf("%s: %s is a section: put its keys on indented lines below it", path, name))
		default:
			l.unknown(path+": unknown key", name, l.guess(name, field))
		}
	}
}

// guess finds the key that was misspelled, or put in the wrong section.
func (l *loader) guess(name, field string) string {
	var names []string
	for _, k := range l.keys {
		section, _, _ := strings.Cut(k.name, ".")
		names = append(names, k.name, section)
	}
	if near := nearest(name, names); near != "" {
		return near
	}
	if i := slices.IndexFunc(names, func(n string) bool { return strings.HasSuffix("."+n, "."+field) }); i >= 0 {
		return names[i]
	}
	return ""
}

func (l *loader) readEnv(env map[string]string) {
	names, sections := []string{fileEnv}, []string{}
	for _, k := range l.keys {
		names = append(names, k.env())
		if section, _, ok := strings.Cut(k.name, "."); ok {
			sections = append(sections, envPrefix+strings.ToUpper(section)+"_")
		}
		if text, ok := env[k.env()]; ok {
			l.took(k, k.env(), text, parse(k.value, text))
		}
	}
	// Other programs use the prefix too: Kubernetes sets SQLGLOSS_PORT for a service
	// of that name. So only a variable that looks like one of ours is an error.
	for _, name := range slices.Sorted(maps.Keys(env)) {
		guess := nearest(name, names)
		inSection := slices.ContainsFunc(sections, func(s string) bool { return strings.HasPrefix(name, s) })
		fromKubernetes := strings.Contains(name, "_SERVICE_") || strings.Contains(name, "_PORT")
		if guess != name && (guess != "" || inSection && !fromKubernetes) {
			l.unknown("unknown variable", name, guess)
		}
	}
}
