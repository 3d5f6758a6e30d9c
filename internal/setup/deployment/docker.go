package deployment

import (
	"strings"

	"perfdb/internal/setup/launch"
	"perfdb/internal/text/input"
	"perfdb/internal/text/lazy"
	"perfdb/internal/text/secret"
	"perfdb/schema"
)

// inspected reads what docker inspect says of a container.
func inspected(node, config input.Node) Container {
	c := Container{
		Name:    strings.TrimPrefix(node.Get("Name").Text, "/"),
		Image:   config.Get("Image").Text,
		Argv:    texts(config.Get("Entrypoint"), config.Get("Cmd")),
		Env:     launch.Environment(texts(config.Get("Env"))),
		Started: at(node, "State", "StartedAt").Text,
		Idle:    at(node, "State", "Running").Text == "false",
	}
	if program := node.Get("Path").Text; program != "" {
		c.Argv = append([]string{program}, texts(node.Get("Args"))...)
	}
	for _, request := range at(node, "HostConfig", "DeviceRequests").Items {
		c.GPUs += requestedGPUs(request.Get("Count"), request.Get("DeviceIDs"))
	}
	return c
}

// requestedGPUs is 0 for "all".
func requestedGPUs(number, ids input.Node) int {
	list, _ := interpolate(strings.Join(texts(ids), ","))
	if list == "" || strings.Contains(list, "$") || list == "all" {
		return count(number)
	}
	return strings.Count(list, ",") + 1
}

// composeService reads a service of a Compose file.
func composeService(node input.Node) Container {
	c := Container{Env: map[string]string{}, Idle: node.Get("profiles").IsSet()}
	resolve := func(text string) string {
		resolved, defaults := interpolate(text)
		c.Defaults = append(c.Defaults, defaults...)
		return resolved
	}
	c.Image = resolve(node.Get("image").Text)
	for _, part := range []input.Node{node.Get("entrypoint"), node.Get("command")} {
		c.Argv = append(c.Argv, launch.Split(resolve(part.Text))...)
		for _, word := range part.Items {
			c.Argv = append(c.Argv, resolve(word.Text))
		}
	}
	line := strings.Join(c.Argv, " ")
	environment := node.Get("environment")
	for _, entry := range environment.Items {
		name, value, given := entry.Key, entry.Text, entry.IsSet()
		if environment.Kind == input.Sequence {
			name, value, given = strings.Cut(entry.Text, "=")
		}
		if !given { // it is passed on from the host
			value = "${" + name + "}"
		}
		if schema.VariableAffectsSpeed(name) || strings.Contains(line, name) {
			c.Env[name] = resolve(value)
		} else { // its default is worth no remark
			c.Env[name], _ = interpolate(value)
		}
	}
	for _, device := range first(at(node, "deploy", "resources", "reservations", "devices"), node.Get("gpus")).Items {
		c.GPUs += requestedGPUs(device.Get("count"), device.Get("device_ids"))
	}
	return c
}

// A default may hold one more level of braces: another variable, or JSON.
var composeReference = lazy.MustCompile(`\$\$|\$\{(\w+):?-((?:[^{}]|\{[^{}]*\})*)\}`)

// interpolate does what Compose does on a host that sets no variable, but leaves
// those without a default as they are. It also returns the names of those with one.
func interpolate(text string) (resolved string, defaults []string) {
	resolved = composeReference.ReplaceAllStringFunc(text, func(reference string) string {
		match := composeReference.FindStringSubmatch(reference)
		name := match[1]
		switch {
		case name == "":
			return "$"
		case secret.IsName(name):
			return "${" + name + "}"
		}
		value, inner := interpolate(match[2])
		defaults = append(append(defaults, name), inner...)
		return value
	})
	return resolved, defaults
}
