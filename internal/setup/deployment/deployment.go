// Package deployment finds the containers in a description of a deployment: Kubernetes
// objects of any kind, Compose files, Helm values and the output of docker inspect.
// A container is known by its shape, and what lies around it says how many there are.
package deployment

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/tidwall/gjson"

	"perfdb/internal/text/input"
)

// A Container is one container, or the template of several that are alike. Its
// command, variables and files are as the description has them, secrets included.
type Container struct {
	Name   string
	Image  string
	Digest string // of the image that a pod really runs
	// Argv and Env keep a variable that the description does not resolve as $(NAME) or ${NAME}.
	Argv     []string
	Env      map[string]string
	Defaults []string          // variables that were taken at their default, as in ${TP:-2}
	Files    map[string]string // mounted from the description's ConfigMaps, by path
	Model    string            // what an operator puts at ModelMount

	Role string // Prefill, Decode, Encode or Frontend, where a name or a label says so
	// Group is the same for the containers that together make one replica.
	Group    string
	Pod      string // and this for those of them that share a pod
	Replicas int    // 0 where that is a variable or a template
	Pods     int    // of this container in each replica
	// Autoscaled says that Replicas may have been another number during a run.
	Autoscaled bool

	GPUs    int    // that each pod reserves; 0 if it does not say
	GPU     string // the accelerator that a pod asks for
	Started string
	Idle    bool // it is scaled to zero, has ended, or is in a profile that Compose leaves off
}

// Values of Container.Role.
const (
	Prefill  = "prefill"
	Decode   = "decode"
	Encode   = "encode"
	Frontend = "frontend"
)

// ModelMount is where KServe puts the model that a service names.
const ModelMount = "/mnt/models"

const (
	maxDepth      = 100
	maxContainers = 5000
	// What references to variables and ConfigMaps may expand to, in bytes.
	maxExpansion = 4 * input.MaxYAML
)

// Read returns the containers in JSON or YAML text, in the text's order.
func Read(text []byte) ([]Container, error) {
	documents, err := readDocuments(text)
	if err != nil {
		return nil, err
	}
	objects := distinct(unwrapLists(documents))
	f := finder{configMaps: configMapsIn(objects), budget: maxExpansion}
	autoscalers := autoscalersIn(objects)
	for i, object := range withoutRepeats(objects) {
		before := len(f.found)
		f.walk(object, scopeOf(object, i))
		autoscale(f.found[before:], object, autoscalers)
	}
	switch {
	case len(f.found) > maxContainers:
		return nil, fmt.Errorf("it is over the limit of %d containers", maxContainers)
	case f.budget < 0:
		return nil, fmt.Errorf("it is %w, references expanded", input.TooLargeError(maxExpansion))
	}
	return f.found, nil
}

// readDocuments reads one JSON value after another, or YAML documents.
func readDocuments(text []byte) ([]input.Node, error) {
	start := bytes.TrimSpace(text)
	if bytes.HasPrefix(start, []byte("{")) || bytes.HasPrefix(start, []byte("[")) {
		return readJSON(text)
	}
	documents, err := input.YAML(text)
	roots := make([]input.Node, len(documents))
	for i, document := range documents {
		roots[i] = document.Node
	}
	return roots, err
}

func readJSON(text []byte) ([]input.Node, error) {
	var roots []input.Node
	for decoder := json.NewDecoder(bytes.NewReader(text)); decoder.More(); {
		var value json.RawMessage
		if err := decoder.Decode(&value); err != nil {
			return nil, fmt.Errorf("it is not whole JSON: %w", err)
		}
		roots = append(roots, nodeOf(gjson.ParseBytes(value), 0))
	}
	return roots, nil
}

// nodeOf gives JSON the form that YAML has. No container lies as deep as what it leaves out.
func nodeOf(value gjson.Result, depth int) input.Node {
	var node input.Node
	switch {
	case value.Type == gjson.Null || depth > maxDepth:
		return node
	case value.IsObject():
		node.Kind = input.Mapping
	case value.IsArray():
		node.Kind = input.Sequence
	default:
		return input.Node{Kind: input.Scalar, Text: value.String()}
	}
	for key, child := range value.ForEach {
		item := nodeOf(child, depth+1)
		item.Key = key.Str
		node.Items = append(node.Items, item)
	}
	return node
}

func unwrapLists(nodes []input.Node) []input.Node {
	var objects []input.Node
	for _, node := range nodes {
		if items := node.Get("items"); items.Kind == input.Sequence {
			node = items
		}
		if node.Kind == input.Sequence {
			objects = append(objects, unwrapLists(node.Items)...)
		} else {
			objects = append(objects, node)
		}
	}
	return objects
}

// distinct drops an object that is listed again. One without a name cannot be told to be.
func distinct(objects []input.Node) []input.Node {
	seen := map[string]bool{}
	return slices.DeleteFunc(objects, func(object input.Node) bool {
		name := at(object, "metadata", "name").Text + object.Get("Id").Text
		id := at(object, "metadata", "namespace").Text + "/" + object.Get("kind").Text + "/" + name
		again := seen[id] && name != ""
		seen[id] = true
		return again
	})
}

// withoutRepeats keeps one account of each pod, where `kubectl get all` gives three.
// The pods themselves are the truest, and after them the object that owns the rest.
func withoutRepeats(objects []input.Node) []input.Node {
	listed := map[string]bool{}
	hasOwnedPods := false
	for _, object := range objects {
		listed[object.Get("kind").Text+"/"+at(object, "metadata", "name").Text] = true
		hasOwnedPods = hasOwnedPods || isPod(object) && at(object, "metadata", "ownerReferences").IsSet()
	}
	return slices.DeleteFunc(objects, func(object input.Node) bool {
		if hasOwnedPods {
			return !isPod(object)
		}
		return slices.ContainsFunc(at(object, "metadata", "ownerReferences").Items, func(owner input.Node) bool {
			return listed[owner.Get("kind").Text+"/"+owner.Get("name").Text]
		})
	})
}

func isPod(object input.Node) bool { return object.Get("kind").Text == "Pod" }

func namespaceOf(object input.Node) string { return at(object, "metadata", "namespace").Text }

// An index has parts of objects by name, and then by namespace.
type index map[string]map[string]input.Node

func (x index) add(namespace, name string, part input.Node) {
	if x[name] == nil {
		x[name] = map[string]input.Node{}
	}
	x[name][namespace] = part
}

// find stays within a namespace. An object that names none may be applied to any.
func (x index) find(namespace, name string) input.Node {
	named := x[name]
	if namespace == "" && len(named) == 1 {
		for _, only := range named {
			return only
		}
	}
	if part, found := named[namespace]; found {
		return part
	}
	return named[""]
}

// configMapsIn returns each ConfigMap's data. Secrets are never looked into.
func configMapsIn(objects []input.Node) index {
	configMaps := index{}
	for _, object := range objects {
		if object.Get("kind").Text == "ConfigMap" {
			configMaps.add(namespaceOf(object), at(object, "metadata", "name").Text, object.Get("data"))
		}
	}
	return configMaps
}

func at(node input.Node, path ...string) input.Node {
	for _, key := range path {
		node = node.Get(key)
	}
	return node
}

// first returns the first of the nodes that is set.
func first(nodes ...input.Node) input.Node {
	for _, node := range nodes {
		if node.IsSet() {
			return node
		}
	}
	return input.Node{}
}

func texts(lists ...input.Node) []string {
	var all []string
	for _, list := range lists {
		for _, item := range list.Items {
			all = append(all, item.Text)
		}
	}
	return all
}
