package deployment

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"perfdb/internal/setup/launch"
	"perfdb/internal/text/input"
	"perfdb/internal/text/lazy"
)

// A finder collects the containers of one description.
type finder struct {
	configMaps index
	budget     int // bytes that references may still expand to
	found      []Container
}

// A scope is what the maps around a container say of it.
type scope struct {
	isObject  bool       // the outermost of them has a kind, as in Kubernetes
	status    input.Node // of that object
	namespace string
	name      string
	role      string
	group     string
	pod       string
	replicas  int
	pods      int
	groupSize int // pods in one replica, where there may be several
	idle      bool
	isService bool // directly under Compose's "services"
	isListed  bool // directly under "containers"

	gpus    int
	gpu     string
	env     []input.Node
	volumes input.Node
	model   declaredModel
}

func scopeOf(object input.Node, index int) scope {
	metadata := object.Get("metadata")
	labels := metadata.Get("labels")
	phase := at(object, "status", "phase").Text
	s := scope{
		isObject:  object.Get("kind").IsSet(),
		status:    object.Get("status"),
		namespace: namespaceOf(object),
		name:      metadata.Get("name").Text,
		role:      roleIn(metadata.Get("name").Text),
		group:     cmp.Or(labels.Get("leaderworkerset.sigs.k8s.io/group-key").Text, strconv.Itoa(index)),
		pod:       strconv.Itoa(index),
		replicas:  1,
		pods:      1,
	}
	s.idle = metadata.Get("deletionTimestamp").IsSet() || isPod(object) && phase != "" && phase != "Running"
	if object.Get("kind").Text == "DaemonSet" {
		s.replicas = count(at(object, "status", "numberReady"))
	}
	return s
}

// Keys under which a command or an image is not that of a container that serves.
var skippedKeys = []string{
	"metadata", "status", "initContainers", "initContainer", "ephemeralContainers", "volumes", "lifecycle",
	"livenessProbe", "readinessProbe", "startupProbe", "router", "routerSpec", "openAPIV3Schema",
}

func (f *finder) walk(node input.Node, s scope) {
	if !node.IsSet() || len(f.found) > maxContainers || f.budget < 0 {
		return
	}
	if node.Kind == input.Mapping {
		s = s.inside(node)
		if f.read(node, s) {
			return
		}
	}
	before := len(f.found)
	for i, child := range node.Items {
		// Compose keeps its anchors under keys that begin with x-.
		if !slices.Contains(skippedKeys, child.Key) && !strings.HasPrefix(child.Key, "x-") {
			f.walk(child, s.under(node, child, i))
		}
	}
	inner := f.found[before:]
	switch {
	case len(inner) == 0 && declaresModel(node):
		f.add(f.podContainer(input.Node{}, s), s)
	case namesServerImage(node) && !slices.ContainsFunc(inner, isServer):
		f.add(f.podContainer(node, s), s)
	}
}

// namesServerImage reports whether Helm values give an engine's image in parts, and leave the command to the chart.
func namesServerImage(node input.Node) bool {
	image := node.Get("image")
	return image.Kind == input.Mapping && isServer(Container{Image: imageOf(image)})
}

func isServer(c Container) bool {
	command, _ := launch.ParseContainer(c.Image, c.Argv, nil) // one that cannot be read has no engine
	return command.Engine != ""
}

// read takes a map that has the shape of a container, and reports whether it had.
func (f *finder) read(node input.Node, s scope) bool {
	switch {
	case node.Get("Config").Kind == input.Mapping:
		f.add(inspected(node, node.Get("Config")), s)
	case node.Get("Image").IsSet() && node.Get("Env").IsSet(): // docker inspect --format '{{json .Config}}'
		f.add(inspected(node, node), s)
	case node.Get("modelURL").IsSet():
		f.addModelSpec(node, s)
	case !s.isListed && !isContainer(node):
		return false
	case s.isService:
		f.add(composeService(node), s)
	default:
		f.add(f.podContainer(node, s), s)
	}
	return true
}

func isContainer(node input.Node) bool {
	if node.Get("containers").IsSet() {
		return false
	}
	return node.Get("image").Kind == input.Scalar ||
		first(node.Get("command"), node.Get("args"), node.Get("entrypoint"), node.Get("modelFormat")).IsSet()
}

func (f *finder) add(c Container, s scope) {
	if s.pods == 0 { // the workers of a group of one
		return
	}
	c.Name = cmp.Or(c.Name, s.name)
	c.Role = cmp.Or(roleIn(c.Name[strings.LastIndex(c.Name, "/")+1:]), s.role)
	c.Group = s.group
	c.Pod = s.pod
	c.Replicas = s.replicas
	c.Pods = s.pods
	c.GPUs = cmp.Or(c.GPUs, s.gpus)
	c.GPU = s.gpu
	c.Idle = c.Idle || s.idle
	f.found = append(f.found, c)
}

// inside adds what a map says of everything in it.
func (s scope) inside(node input.Node) scope {
	replicas := first(node.Get("replicas"), node.Get("replicaCount"), node.Get("minReplicas"), node.Get("scale"),
		at(node, "deploy", "replicas"))
	if node.Key == "spec" && replicas.IsSet() {
		replicas = first(s.status.Get("readyReplicas"), replicas)
	}
	if replicas.Kind == input.Scalar {
		s = s.scaled(replicas)
	}
	s.idle = s.idle || first(node.Get("create"), node.Get("enabled")).Text == "false" // a chart's switch
	if nodes := count(at(node, "multinode", "nodeCount")); nodes > 0 {
		s.pods = nodes
	}
	if node.Get("workerTemplate").IsSet() {
		s.groupSize = max(count(node.Get("size")), 1)
	}
	s.model = s.model.inside(node)
	if node.Get("worker").IsSet() && s.model.uri != "" {
		s.groupSize = s.model.pods()
	}
	for _, key := range []string{"componentType", "subComponentType", "type"} {
		s.role = cmp.Or(roleIn(node.Get(key).Text), s.role)
	}
	for _, label := range at(node, "metadata", "labels").Items {
		if strings.HasSuffix(label.Key, "role") || strings.HasSuffix(label.Key, "component-type") {
			s.role = cmp.Or(roleIn(label.Text), s.role)
		}
	}
	s.gpus = cmp.Or(reservedGPUs(node.Get("resources")), s.gpus)
	s.gpu = cmp.Or(selectedGPU(node), s.gpu)
	s.env = slices.Concat(s.env, []input.Node{node.Get("envs"), node.Get("env"), node.Get("extraEnv"),
		node.Get("extraEnvVars")})
	s.volumes = first(node.Get("volumes"), s.volumes)
	return s
}

func (s scope) scaled(replicas input.Node) scope {
	switch {
	case replicas.Text == "0" && replicas.Key != "minReplicas":
		s.idle = true
	case replicas.Text != "0":
		s.replicas = min(s.replicas*count(replicas), maxCount)
	}
	return s
}

// under adds what a child's place in its parent says of it.
func (s scope) under(parent, child input.Node, index int) scope {
	s.isService = parent.Key == "services" && !s.isObject
	s.isListed = parent.Key == "containers"
	isOwnPart := parent.Kind == input.Sequence && parent.Key != "containers" || parent.Key == "services"
	switch {
	case isOwnPart:
		name := cmp.Or(child.Key, child.Get("name").Text, child.Get("groupName").Text, strconv.Itoa(index))
		s.name = strings.TrimPrefix(s.name+"/"+name, "/")
		s.group += "/" + name
		s.role = cmp.Or(roleIn(name), s.role)
	case child.Key == Prefill || child.Key == Decode:
		// KServe's prefill lies inside the decoding workload, and takes nothing from it but the model.
		s.name = strings.TrimPrefix(s.name+"/"+child.Key, "/")
		s.group += "/" + child.Key
		s.role = child.Key
		s.replicas = 1
		s.groupSize = 0
		s.model.parallelism = input.Node{}
	case s.groupSize > 0 && (child.Key == "workerTemplate" || child.Key == "worker"):
		s.pod += "/worker"
		s.pods = s.groupSize
		if first(parent.Get("leaderTemplate"), parent.Get("template")).IsSet() {
			s.pods--
		}
	}
	return s
}

// Features of one server, whose names hold that of a role.
var featureName = lazy.MustCompile(`(chunk(ed)?|partial)[-_.]?prefill|(spec(ulative)?|guided|eagle\d?|mtp|ngram)[-_.]?decode`)

// roleIn finds a role in a name. One that has two, as "prefill-decode", names the whole.
func roleIn(name string) string {
	name = featureName.ReplaceAllString(strings.ToLower(name), "")
	found := ""
	for _, role := range []string{Prefill, Decode, Encode, Frontend} {
		if strings.Contains(name, role) {
			if found != "" {
				return ""
			}
			found = role
		}
	}
	return found
}

// reservedGPUs reads nvidia.com/gpu and its like, and Dynamo's plain gpu.
func reservedGPUs(resources input.Node) int {
	for _, entry := range slices.Concat(resources.Get("limits").Items, resources.Get("requests").Items) {
		if entry.Key == "gpu" || strings.HasSuffix(entry.Key, "/gpu") || strings.HasPrefix(entry.Key, "nvidia.com/mig-") {
			return count(entry)
		}
	}
	return 0
}

func selectedGPU(pod input.Node) string {
	selector := pod.Get("nodeSelector")
	return first(selector.Get("nvidia.com/gpu.product"), selector.Get("cloud.google.com/gke-accelerator")).Text
}

// maxCount keeps a product of counts from overflowing.
const maxCount = 1 << 15

// count is 0 for anything but a whole number from 1 to maxCount.
func count(node input.Node) int {
	text, _ := interpolate(node.Text)
	n, err := strconv.Atoi(text)
	if err != nil || n < 0 || n > maxCount {
		return 0
	}
	return n
}
