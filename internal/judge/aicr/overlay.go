// Package aicr reads and writes the inference-perf thresholds in the recipe
// overlays of NVIDIA's aicr validator. It takes bytes and returns bytes.
package aicr

import (
	"errors"
	"fmt"
	"slices"

	"perfdb/internal/text/input"
	"perfdb/internal/text/lazy"
)

// MaxSize is the largest overlay, in bytes with its aliases expanded.
const MaxSize = input.MaxYAML

// The names that aicr gives its check and that check's constraints.
const (
	checkName       = "inference-perf"
	throughputName  = "inference-throughput"
	ttftName        = "inference-ttft-p99"
	modelName       = "inference-model"
	concurrencyName = "inference-concurrency-per-gpu"
)

const overlayKind = "RecipeMetadata"

// An Overlay is what one file says of the inference-perf check. What it
// inherits from its base is not in it. The zero Overlay demands nothing.
type Overlay struct {
	criteria    criteria
	performance performance
}

type criteria struct {
	Accelerator string `yaml:"accelerator"`
	Intent      string `yaml:"intent"`
	Platform    string `yaml:"platform"`
}

type performance struct {
	Checks      []string     `yaml:"checks"`
	Constraints []constraint `yaml:"constraints"`
}

type constraint struct {
	Name  string `yaml:"name"`
	Value string `yaml:"value"`
}

var kindLine = lazy.MustCompile(`\bkind["']?\s*:\s*["']?` + overlayKind + `\b`)

// IsOverlay reports whether a text claims to be an overlay.
func IsOverlay(text []byte) bool { return kindLine.Match(text) }

// Parse reads an overlay from UTF-8 text.
func Parse(text []byte) (*Overlay, error) {
	root, err := parseTree(text)
	if err != nil {
		return nil, err
	}
	var file struct {
		Kind string `yaml:"kind"`
		Spec struct {
			Criteria   criteria `yaml:"criteria"`
			Validation struct {
				Performance performance `yaml:"performance"`
			} `yaml:"validation"`
		} `yaml:"spec"`
	}
	if err := root.Decode(&file); err != nil {
		return nil, err
	}
	if file.Kind != overlayKind {
		return nil, errors.New("this is no aicr overlay, which has the line `kind: RecipeMetadata`")
	}
	return &Overlay{criteria: file.Spec.Criteria, performance: file.Spec.Validation.Performance}, nil
}

func parseTree(text []byte) (input.Document, error) {
	documents, err := input.YAML(text)
	if err != nil {
		return input.Document{}, err
	}
	if len(documents) != 1 {
		return input.Document{}, fmt.Errorf("an overlay is one YAML document, and this file has %d", len(documents))
	}
	return documents[0], nil
}

// index finds a constraint as aicr does: by exact name, and the first wins.
func (p performance) index(name string) int {
	return slices.IndexFunc(p.Constraints, func(c constraint) bool { return c.Name == name })
}

func (p performance) value(name string) (string, bool) {
	if i := p.index(name); i >= 0 {
		return p.Constraints[i].Value, true
	}
	return "", false
}
