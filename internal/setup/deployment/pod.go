package deployment

import (
	"cmp"
	"path"
	"strconv"
	"strings"

	"perfdb/internal/text/input"
	"perfdb/internal/text/lazy"
	"perfdb/internal/text/secret"
)

// podContainer reads a container in Kubernetes' own form.
func (f *finder) podContainer(node input.Node, s scope) Container {
	name := node.Get("name").Text
	c := Container{
		Name:  strings.Trim(s.name+"/"+name, "/"),
		Image: imageOf(node.Get("image")),
		Env:   f.variables(node, s),
		Files: f.mountedFiles(node, s),
		Model: s.model.name(),
	}
	c.Argv = texts(node.Get("command"), node.Get("args"))
	if s.model.startsIn(node) {
		c.Argv = s.model.command(c.Argv, c.Env)
	}
	for i, word := range c.Argv {
		c.Argv[i] = f.expand(word, c.Env)
	}
	for _, status := range s.status.Get("containerStatuses").Items {
		if status.Get("name").Text == name {
			c.Started = at(status, "state", "running", "startedAt").Text
			_, c.Digest, _ = strings.Cut(status.Get("imageID").Text, "@")
		}
	}
	return c
}

// imageOf also puts together an image that Helm values give in parts.
func imageOf(image input.Node) string {
	if image.Kind != input.Mapping {
		return image.Text
	}
	name := first(image.Get("repository"), image.Get("name")).Text
	if name == "" {
		return ""
	}
	name = strings.TrimPrefix(image.Get("registry").Text+"/"+name, "/")
	name = strings.TrimSuffix(name+":"+image.Get("tag").Text, ":")
	return strings.TrimSuffix(name+"@"+image.Get("digest").Text, "@")
}

// variables returns a container's environment. One whose value is elsewhere is a
// reference to itself, so that a script's ${NAME:-default} does not take it for unset.
func (f *finder) variables(node input.Node, s scope) map[string]string {
	env := map[string]string{}
	if s.groupSize > 0 {
		env["LWS_GROUP_SIZE"] = strconv.Itoa(s.groupSize)
	}
	for _, source := range node.Get("envFrom").Items {
		for _, entry := range f.configMap(source.Get("configMapRef"), s).Items {
			env[source.Get("prefix").Text+entry.Key] = f.spend(entry.Text)
		}
	}
	for _, list := range s.env {
		for _, variable := range list.Items {
			// Helm values often have a map of names to values.
			name := f.spend(cmp.Or(variable.Key, variable.Get("name").Text))
			reference := at(variable, "valueFrom", "configMapKeyRef")
			stored, isStored := f.configMap(reference, s).Find(reference.Get("key").Text)
			_, isElsewhere := variable.Find("valueFrom")
			switch {
			case name == "":
			case isStored:
				env[name] = f.spend(stored.Text)
			case isElsewhere:
				env[name] = "$(" + name + ")"
			default:
				env[name] = f.expand(first(variable.Get("value"), variable).Text, env)
			}
		}
	}
	return env
}

func (f *finder) configMap(reference input.Node, s scope) input.Node {
	if !reference.IsSet() {
		return input.Node{}
	}
	return f.configMaps.find(s.namespace, reference.Get("name").Text)
}

// spend charges text to the budget, since a short file can refer to a long value very often.
func (f *finder) spend(text string) string {
	const overhead = 16
	f.budget -= len(text) + overhead
	if f.budget < 0 {
		return ""
	}
	return text
}

var podReference = lazy.MustCompile(`\$\(\w+\)`)

// expand fills in $(NAME) as the kubelet does, secrets excepted.
func (f *finder) expand(text string, env map[string]string) string {
	return podReference.ReplaceAllStringFunc(text, func(reference string) string {
		name := reference[2 : len(reference)-1]
		value, set := env[name]
		if !set || secret.IsName(name) {
			return reference
		}
		return f.spend(value)
	})
}

func (f *finder) mountedFiles(node input.Node, s scope) map[string]string {
	files := map[string]string{}
	for _, mount := range node.Get("volumeMounts").Items {
		folder := mount.Get("mountPath").Text
		only := mount.Get("subPath").Text
		for name, text := range f.volume(s, mount.Get("name").Text) {
			switch only {
			case "":
				files[path.Join(folder, name)] = text
			case name:
				files[folder] = text
			}
		}
	}
	return files
}

// volume returns the files of a volume that is one of the description's ConfigMaps.
func (f *finder) volume(s scope, name string) map[string]string {
	files := map[string]string{}
	for _, volume := range s.volumes.Items {
		if f.spend(volume.Get("name").Text) != name || f.budget < 0 {
			continue
		}
		source := volume.Get("configMap")
		paths := map[string]string{}
		for _, item := range source.Get("items").Items {
			paths[item.Get("key").Text] = f.spend(item.Get("path").Text)
		}
		for _, entry := range f.configMap(source, s).Items {
			files[cmp.Or(paths[entry.Key], entry.Key)] = f.spend(entry.Text)
		}
	}
	return files
}
