package spec

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"perfdb/datasets"
	"perfdb/internal/text/suggest"
)

// Load reads a preset, or else a perfdb spec or inference-perf config from a
// file. The name "-" reads stdin.
func Load(name string, stdin io.Reader) (Spec, error) {
	if text, ok := datasets.Preset(name); ok {
		return Parse(name, text)
	}
	if name == "-" {
		return read("standard input", stdin, "")
	}
	file, err := os.Open(name)
	if errors.Is(err, fs.ErrNotExist) {
		hint := suggest.Hint(name, datasets.PresetNames())
		if hint == "" {
			hint = "; the presets are " + strings.Join(datasets.PresetNames(), ", ")
		}
		return Spec{}, fmt.Errorf("%s is neither a file nor a preset%s", name, hint)
	} else if err != nil {
		return Spec{}, err
	}
	defer file.Close()
	return read(name, file, filepath.Dir(name))
}

func read(name string, source io.Reader, dir string) (Spec, error) {
	decoded := transform.NewReader(source, unicode.BOMOverride(unicode.UTF8.NewDecoder()))
	text, err := io.ReadAll(io.LimitReader(decoded, maxFile+1))
	if err != nil {
		return Spec{}, err
	}
	return document{name, dir}.parse(text)
}

// Parse reads a spec's text, such as the JSON of a stored run. The name is for messages.
func Parse(name string, text []byte) (Spec, error) {
	return document{name: name}.parse(text)
}

// A document is a file that is being read.
type document struct {
	name string
	dir  string // what its relative paths start from
}

func (d document) where(n node) string {
	return fmt.Sprintf("%s: line %d: %s", d.name, n.line, n.key)
}

func (d document) errorf(n node, format string, args ...any) error {
	return fmt.Errorf("%s: line %d: %w", d.name, n.line, fmt.Errorf(format, args...))
}

func (d document) parse(text []byte) (Spec, error) {
	if len(text) > maxFile {
		return Spec{}, fmt.Errorf("%s: %w", d.name, errTooLarge)
	}
	// The parser counts some CRLFs as two lines.
	root, err := parseYAML([]byte(strings.ReplaceAll(string(text), "\r\n", "\n")))
	switch {
	case err != nil:
		return Spec{}, fmt.Errorf("%s: %w", d.name, err)
	case root.shape != mapping:
		return Spec{}, fmt.Errorf("%s: not a spec; it should be YAML with lines such as \"concurrency: [1, 16]\"", d.name)
	case isInferencePerf(root):
		return d.inferencePerf(root)
	}
	return d.perfdb(root)
}

func (d document) perfdb(root node) (Spec, error) {
	s := Spec{top: settings{}}
	for _, entry := range root.items {
		var err error
		switch Canonical(entry.key) {
		case keyStage:
			s.workloads, err = d.workloads(entry)
		case keyRecorded:
			s.Recorded = readRecorded(entry)
		default:
			err = d.add(s.top, entry, false)
		}
		if err != nil {
			return Spec{}, err
		}
	}
	return s, nil
}

func (d document) workloads(list node) ([]settings, error) {
	const form = "%s must be a list of maps, as \"- concurrency: 16\""
	if list.shape != sequence || len(list.items) == 0 {
		return nil, d.errorf(list, form, list.key)
	}
	var workloads []settings
	for _, item := range list.items {
		if item.shape != mapping {
			return nil, d.errorf(item, form, list.key)
		}
		workload := settings{}
		for _, entry := range item.items {
			if err := d.add(workload, entry, true); err != nil {
				return nil, err
			}
		}
		workloads = append(workloads, workload)
	}
	return workloads, nil
}

func (d document) add(to settings, entry node, inWorkload bool) error {
	key, err := keyNamed(entry.key, inWorkload)
	if err != nil {
		return d.errorf(entry, "%w", err)
	}
	if to.has(key.Name) {
		return d.errorf(entry, "%s is set twice", key.fileName())
	}
	if entry.shape == sequence && !entry.isSet() && key.Kind == List {
		return d.errorf(entry, "%s: the list is empty", entry.key)
	}
	if !entry.isSet() {
		return nil
	}
	texts, err := key.texts(entry)
	if err != nil {
		return d.errorf(entry, "%s: %w", entry.key, err)
	}
	if key.namesFile(texts[0]) && !filepath.IsAbs(texts[0]) && d.dir != "" {
		texts[0] = filepath.Join(d.dir, texts[0])
	}
	to[key.Name] = key.setting(texts, d.where(entry))
	return nil
}

func (k Key) namesFile(text string) bool {
	return k.Name == keyDataset && isFile(text) || k.Name == "setup-from" && text != "" && !strings.ContainsAny(text[:1], "-{[")
}

// texts returns a YAML value as the key's flag would be given it.
func (k Key) texts(value node) ([]string, error) {
	switch {
	case value.shape == scalar:
		return []string{value.text}, nil
	case k.Kind == Object && value.shape == mapping:
		encoded, err := json.Marshal(value.plain())
		return []string{string(encoded)}, err
	case k.Kind == Pairs && value.shape == mapping:
		var pairs []string
		for _, entry := range value.items {
			values, err := scalars(entry)
			if err != nil {
				return nil, err
			}
			pairs = append(pairs, entry.key+"="+strings.Join(values, ","))
		}
		return pairs, nil
	case k.Kind == Pairs || k.Kind == List:
		return scalars(value)
	}
	return nil, errors.New("takes one value")
}

func scalars(value node) ([]string, error) {
	if value.shape == scalar || value.shape == null {
		return []string{value.text}, nil
	}
	var texts []string
	for _, item := range value.items {
		if value.shape != sequence || item.shape != scalar {
			return nil, errors.New("takes a value or a list of values, as [1, 16]")
		}
		texts = append(texts, item.text)
	}
	return texts, nil
}
