package spec

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"perfdb/datasets"
	"perfdb/internal/plan/inferenceperf"
	"perfdb/internal/text/compact"
	"perfdb/internal/text/input"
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
	text, err := input.Text(source, input.MaxYAML)
	if err != nil {
		return Spec{}, fmt.Errorf("%s: %w", name, err)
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

func (d document) where(n input.Node) string {
	return fmt.Sprintf("%s: line %d: %s", d.name, n.Line, n.Key)
}

func (d document) errorf(n input.Node, format string, args ...any) error {
	return fmt.Errorf("%s: line %d: %w", d.name, n.Line, fmt.Errorf(format, args...))
}

func (d document) parse(text []byte) (Spec, error) {
	documents, err := input.YAML(text)
	documents = slices.DeleteFunc(documents, func(document input.Document) bool { return !document.IsSet() })
	if err != nil {
		return Spec{}, fmt.Errorf("%s: %w", d.name, err)
	}
	embedded, err := embeddedConfigs(documents)
	switch {
	case err != nil:
		return Spec{}, fmt.Errorf("%s: %w", d.name, err)
	case len(embedded) > 1:
		return Spec{}, fmt.Errorf("%s: it holds %d configs of inference-perf; give a file with one", d.name, len(embedded))
	case len(embedded) == 1:
		if file := embedded[0].File; file != "" {
			d.name += ": " + file
		}
		return d.inferencePerf(embedded[0].Root)
	case len(documents) > 0 && documents[0].Get("apiVersion").IsSet() && documents[0].Get("kind").IsSet():
		return Spec{}, fmt.Errorf("%s: it is a Kubernetes manifest with no config of inference-perf in it; "+
			"to record the server that it describes, give it as --setup-from", d.name)
	case len(documents) > 1:
		return Spec{}, d.errorf(documents[1].Node, "a second YAML document; a spec is one")
	case len(documents) == 0 || documents[0].Kind != input.Mapping:
		return Spec{}, fmt.Errorf(`%s: not a spec; it should be YAML with lines such as "concurrency: [1, 16]"`, d.name)
	case inferenceperf.Matches(documents[0].Node):
		return d.inferencePerf(documents[0].Node)
	}
	return d.perfdb(documents[0].Node)
}

func embeddedConfigs(documents []input.Document) ([]inferenceperf.Embedded, error) {
	var all []inferenceperf.Embedded
	for _, document := range documents {
		found, err := inferenceperf.Embeds(document.Node)
		if err != nil {
			return nil, err
		}
		all = append(all, found...)
	}
	return all, nil
}

func (d document) inferencePerf(root input.Node) (Spec, error) {
	config, err := inferenceperf.Read(root)
	if err != nil {
		return Spec{}, fmt.Errorf("%s: %w", d.name, err)
	}
	var s Spec
	for _, note := range config.Notes {
		s.Notes = append(s.Notes, d.name+": "+note)
	}
	for _, stage := range config.Stages {
		workload, err := d.settings(stage)
		if err != nil {
			return Spec{}, err
		}
		s.workloads = append(s.workloads, workload)
	}
	s.top, err = d.settings(config.Settings)
	return s, err
}

// settings leaves a path as it is, since inference-perf reads it from the working folder.
func (d document) settings(from []inferenceperf.Setting) (settings, error) {
	all := settings{}
	for _, given := range from {
		key, err := keyNamed(given.Key, false)
		if err != nil {
			return nil, err
		}
		texts, err := key.texts(given.Value)
		if err != nil {
			return nil, d.errorf(given.Value, "%s: %w", given.Value.Key, err)
		}
		all[key.Name] = key.setting(texts, d.where(given.Value))
	}
	return all, nil
}

func (d document) perfdb(root input.Node) (Spec, error) {
	s := Spec{top: settings{}}
	for _, entry := range root.Items {
		var err error
		switch Canonical(entry.Key) {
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

func (d document) workloads(list input.Node) ([]settings, error) {
	const form = "%s must be a list of maps, as \"- concurrency: 16\""
	if list.Kind != input.Sequence || len(list.Items) == 0 {
		return nil, d.errorf(list, form, list.Key)
	}
	var workloads []settings
	for _, item := range list.Items {
		if item.Kind != input.Mapping {
			return nil, d.errorf(item, form, list.Key)
		}
		workload := settings{}
		for _, entry := range item.Items {
			if err := d.add(workload, entry, true); err != nil {
				return nil, err
			}
		}
		workloads = append(workloads, workload)
	}
	return workloads, nil
}

func (d document) add(to settings, entry input.Node, inWorkload bool) error {
	key, err := keyNamed(entry.Key, inWorkload)
	if err != nil {
		return d.errorf(entry, "%w", err)
	}
	if to.has(key.Name) {
		return d.errorf(entry, "%s is set twice", key.FileName())
	}
	if entry.Kind == input.Sequence && !entry.IsSet() && key.Kind == List {
		return d.errorf(entry, "%s: the list is empty", entry.Key)
	}
	if !entry.IsSet() {
		return nil
	}
	texts, err := key.texts(entry)
	if err != nil {
		return d.errorf(entry, "%s: %w", entry.Key, err)
	}
	if key.namesFile(texts[0]) && !filepath.IsAbs(texts[0]) && d.dir != "" {
		texts[0] = filepath.Join(d.dir, texts[0])
	}
	to[key.Name] = key.setting(texts, d.where(entry))
	return nil
}

func (k Key) namesFile(text string) bool {
	if k.Name == keySetupFrom {
		return text != "" && !strings.ContainsAny(text[:1], "-{[")
	}
	return k.Name == keyTrace || k.Name == keyDataset && isFile(text)
}

// texts returns a YAML value as the key's flag would be given it.
func (k Key) texts(value input.Node) ([]string, error) {
	switch {
	case value.Kind == input.Scalar:
		return []string{value.Text}, nil
	case k.Kind == Object && value.Kind == input.Mapping:
		encoded, err := compact.JSON(value.Plain()) // which leaves the mark of a redacted secret to be seen
		return []string{encoded}, err
	case k.Kind == Pairs && value.Kind == input.Mapping:
		var pairs []string
		for _, entry := range value.Items {
			values, err := scalars(entry)
			if err != nil {
				return nil, err
			}
			pairs = append(pairs, entry.Key+"="+strings.Join(values, ","))
		}
		return pairs, nil
	case k.Kind == Pairs || k.Kind == List:
		return scalars(value)
	}
	return nil, errors.New("takes one value")
}

func scalars(value input.Node) ([]string, error) {
	if value.Kind == input.Scalar || value.Kind == input.Null {
		return []string{value.Text}, nil
	}
	var texts []string
	for _, item := range value.Items {
		if value.Kind != input.Sequence || item.Kind != input.Scalar {
			return nil, errors.New("takes a value or a list of values, as [1, 16]")
		}
		texts = append(texts, item.Text)
	}
	return texts, nil
}
