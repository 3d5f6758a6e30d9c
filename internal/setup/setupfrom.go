package setup

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"regexp"
	"strings"

	"github.com/tidwall/gjson"

	"perfdb/internal/setup/launch"
	"perfdb/internal/text/input"
	"perfdb/internal/text/secret"
)

const (
	maxSetupFrom  = 4 << 20
	setupFromHint = "give the output of `docker inspect CONTAINER` or `kubectl get pod NAME -o json`"
)

// ReadSetupFrom returns the text for Stated.SetupFrom.
func ReadSetupFrom(r io.Reader) ([]byte, error) {
	text, err := input.Text(r, maxSetupFrom)
	if errors.Is(err, input.TooLargeError(maxSetupFrom)) {
		return nil, fmt.Errorf("it is %w; describe one container or pod", err)
	}
	return text, err
}

// A container is one of those in a description.
type container struct {
	name, image  string
	argv         []string
	env          map[string]string
	gpu, started string
}

// parseSetupFrom finds the one server among the containers that text describes.
// Replicas with the same command count as one.
func parseSetupFrom(text []byte) (*Command, error) {
	documents, err := readDocuments(text)
	if err != nil {
		return nil, fmt.Errorf("%w; %s", err, setupFromHint)
	}
	var containers []container
	for _, document := range documents {
		containers = append(containers, containersIn(document)...)
	}
	if len(containers) == 0 {
		return nil, errors.New("it describes no container; " + setupFromHint)
	}
	var server *Command
	var names []string
	for _, c := range containers {
		command, err := launch.ParseContainer(c.image, c.argv, c.env)
		switch {
		case err != nil && len(containers) == 1:
			return nil, err
		case err != nil || command.Engine == "" && len(containers) > 1:
			continue
		case server == nil:
			server = &Command{Command: command, Origin: originSetupFrom, gpu: c.gpu, started: c.started}
		case server.Image != command.Image || server.Model != command.Model || !maps.Equal(server.Flags, command.Flags):
			return nil, fmt.Errorf("it describes different servers, %q and %q; describe only the one that is measured",
				names[0], c.name)
		}
		names = append(names, c.name)
	}
	if server == nil {
		return nil, fmt.Errorf("none of its %d containers runs a server that perfdb knows; "+
			"give the command with --launch-cmd", len(containers))
	}
	return server, nil
}

// readDocuments reads one JSON value after another, or a YAML manifest.
func readDocuments(text []byte) ([]gjson.Result, error) {
	start := bytes.TrimSpace(text)
	if !bytes.HasPrefix(start, []byte("{")) && !bytes.HasPrefix(start, []byte("[")) {
		return readManifest(text)
	}
	var documents []gjson.Result
	for decoder := json.NewDecoder(bytes.NewReader(text)); decoder.More(); {
		var value json.RawMessage
		if err := decoder.Decode(&value); err != nil {
			return nil, fmt.Errorf("it is not whole JSON: %w", err)
		}
		documents = append(documents, gjson.ParseBytes(value))
	}
	return documents, nil
}

func readManifest(text []byte) ([]gjson.Result, error) {
	documents, err := input.YAML(text)
	if err != nil {
		return nil, err
	}
	values := make([]any, len(documents))
	for i, document := range documents {
		if err := document.Decode(&values[i]); err != nil {
			return nil, err
		}
	}
	converted, err := json.Marshal(values)
	return gjson.ParseBytes(converted).Array(), err
}

func containersIn(document gjson.Result) []container {
	if items := document.Get("items"); items.IsArray() {
		document = items
	}
	var containers []container
	for _, item := range document.Array() { // an object is its own only item
		switch {
		case item.Get("Config").IsObject():
			containers = append(containers, dockerContainer(item, item.Get("Config")))
		case item.Get("Image").Exists() && item.Get("Env").Exists(): // --format '{{json .Config}}'
			containers = append(containers, dockerContainer(item, item))
		case item.Get("spec.template.spec").IsObject():
			containers = append(containers, podContainers(item, item.Get("spec.template.spec"))...)
		default:
			containers = append(containers, podContainers(item, item.Get("spec"))...)
		}
	}
	return containers
}

func dockerContainer(inspected, config gjson.Result) container {
	c := container{
		name:    strings.TrimPrefix(inspected.Get("Name").Str, "/"),
		image:   config.Get("Image").Str,
		argv:    words(config.Get("Entrypoint"), config.Get("Cmd")),
		env:     Environment(words(config.Get("Env"))),
		started: inspected.Get("State.StartedAt").Str,
	}
	if path := inspected.Get("Path"); path.Str != "" {
		c.argv = words(path, inspected.Get("Args"))
	}
	return c
}

func podContainers(pod, spec gjson.Result) []container {
	selector := spec.Get("nodeSelector").Map()
	gpu := cmp.Or(selector["nvidia.com/gpu.product"].Str, selector["cloud.google.com/gke-accelerator"].Str)
	started := map[string]string{}
	for _, status := range pod.Get("status.containerStatuses").Array() {
		started[status.Get("name").Str] = status.Get("state.running.startedAt").Str
	}
	var containers []container
	for _, entry := range spec.Get("containers").Array() {
		name := entry.Get("name").Str
		c := container{
			name: pod.Get("metadata.name").Str + "/" + name, image: entry.Get("image").Str,
			env: map[string]string{}, gpu: gpu, started: started[name],
		}
		for _, variable := range entry.Get("env").Array() {
			if value := variable.Get("value"); value.Exists() {
				c.env[variable.Get("name").Str] = value.String()
			}
		}
		c.argv = expandReferences(words(entry.Get("command"), entry.Get("args")), c.env)
		containers = append(containers, c)
	}
	return containers
}

var podReference = regexp.MustCompile(`\$\(\w+\)`)

// expandReferences fills in $(NAME) as the kubelet does, secrets excepted.
func expandReferences(argv []string, env map[string]string) []string {
	budget := maxSetupFrom
	for i, word := range argv {
		argv[i] = podReference.ReplaceAllStringFunc(word, func(reference string) string {
			name := reference[2 : len(reference)-1]
			value, set := env[name]
			budget -= len(value)
			if !set || budget < 0 || secret.IsName(name) {
				return reference
			}
			return value
		})
	}
	return argv
}

func words(lists ...gjson.Result) []string {
	var all []string
	for _, list := range lists {
		for _, word := range list.Array() {
			all = append(all, word.String())
		}
	}
	return all
}

// Environment reads variables written as NAME=value.
func Environment(assignments []string) map[string]string {
	env := map[string]string{}
	for _, assignment := range assignments {
		if name, value, ok := strings.Cut(assignment, "="); ok {
			env[name] = value
		}
	}
	return env
}
