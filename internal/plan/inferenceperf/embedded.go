package inferenceperf

import (
	"fmt"
	"slices"

	"perfdb/internal/text/input"
	"perfdb/internal/text/lazy"
)

// An Embedded is a config inside the file with which it is deployed.
type Embedded struct {
	Root input.Node
	// File is the ConfigMap's key, from whose text the lines are then counted.
	// It is "" for a config that is part of the YAML itself, as in Helm values.
	File string
}

var loadSection = lazy.MustCompile(`(?m)^load:|^\s*\{[\s\S]*"load"\s*:`)

// Embeds returns the configs under a document's keys. One that is a config itself has none.
func Embeds(document input.Node) ([]Embedded, error) {
	if isWhole(document) {
		return nil, nil
	}
	var found []Embedded
	for _, child := range document.Items {
		more, err := configsIn(child)
		if err != nil {
			return nil, err
		}
		found = append(found, more...)
	}
	return found, nil
}

func configsIn(node input.Node) ([]Embedded, error) {
	switch {
	case node.Key == "metadata": // kubectl keeps a copy of the object there
		return nil, nil
	case isWhole(node):
		return []Embedded{{Root: node}}, nil
	case !loadSection.MatchString(node.Text):
		return Embeds(node)
	}
	documents, err := input.YAML([]byte(node.Text))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", node.Key, err)
	}
	if len(documents) == 0 || !isWhole(documents[0].Node) {
		return nil, nil
	}
	return []Embedded{{Root: documents[0].Node, File: node.Key}}, nil
}

// isWhole asks more than Matches, since a ConfigMap too has a map named data.
func isWhole(node input.Node) bool {
	isMap := func(section string) bool { return node.Get(section).Kind == input.Mapping }
	return isMap("load") && slices.ContainsFunc([]string{"data", "server", "api"}, isMap)
}
