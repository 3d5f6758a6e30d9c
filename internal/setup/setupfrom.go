package setup

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"perfdb/internal/setup/deployment"
	"perfdb/internal/setup/launch"
	"perfdb/internal/text/input"
	"perfdb/internal/text/lazy"
	"perfdb/internal/text/secret"
)

const (
	maxSetupFrom  = 4 << 20
	setupFromHint = "give the output of `docker inspect CONTAINER` or `kubectl get pods -o json`, " +
		"a manifest, a Compose file or a launch script"
)

// ReadSetupFrom returns the text for Stated.SetupFrom.
func ReadSetupFrom(r io.Reader) ([]byte, error) {
	text, err := input.Text(r, maxSetupFrom)
	if errors.Is(err, input.TooLargeError(maxSetupFrom)) {
		return nil, fmt.Errorf("it is %w; describe only the deployment that is measured", err)
	}
	return text, err
}

// A text with such a key is a description, however damaged, and not a script.
var describesContainers = lazy.MustCompile(`(?im)(^[ \t-]*|")(kind|services|image|containers|command|cmd|args)"?:`)

// parseSetupFrom finds the one deployment that text describes. The command is
// that of the server which makes the tokens, and its fleet has the rest. Where
// several models are served, model chooses one.
func parseSetupFrom(text []byte, model string) (*Command, error) {
	containers, err := deployment.Read(text)
	if len(containers) == 0 && !describesContainers.Match(text) {
		if script, err := launch.Parse(string(text)); err == nil && script.Engine != "" {
			return &Command{Command: script, Origin: originLaunch}, nil
		}
	}
	switch {
	case err != nil && bytes.Contains(text, []byte("{{")) && bytes.Contains(text, []byte(".Values")):
		return nil, errors.New("it is a chart's template; give the output of `helm template`")
	case err != nil:
		return nil, fmt.Errorf("%w; %s", err, setupFromHint)
	case len(containers) == 0:
		return nil, errors.New("it describes no container; " + setupFromHint)
	}
	members, err := readMembers(containers)
	if err != nil {
		return nil, err
	}
	pools, err := poolsOf(members, model)
	if err != nil {
		return nil, err
	}
	command := pools[0].Command
	command.fleet = newFleet(pools, frontendOf(members, pools[0]))
	for _, other := range pools[1:] {
		for _, doubt := range other.doubts() {
			command.Doubts = append(command.Doubts, "of the "+other.role+" workers: "+doubt)
		}
	}
	return &command, nil
}

// A member is a container with its command read.
type member struct {
	deployment.Container
	command Command
	role    string
}

func readMembers(containers []deployment.Container) ([]member, error) {
	var members []member
	for _, c := range containers {
		command, err := commandIn(c)
		if err != nil && len(containers) == 1 {
			return nil, err
		}
		c.Name = secret.Redact(c.Name)
		members = append(members, member{
			Container: c,
			command:   Command{Command: command, Origin: originSetupFrom, gpu: c.GPU, started: c.Started},
			role:      roleOf(command, c.Role),
		})
	}
	return members, nil
}

func commandIn(c deployment.Container) (launch.Command, error) {
	image := c.Image
	if c.Digest != "" && !strings.Contains(image, "@") {
		image += "@" + c.Digest // a tag such as latest moves
	}
	command, err := launch.ParseContainer(image, c.Argv, c.Env)
	for _, word := range c.Argv {
		if script, isMounted := c.Files[word]; isMounted && err == nil && command.Engine == "" {
			command, err = launch.ParseContainer(image, []string{"sh", "-c", script}, c.Env)
			break
		}
	}
	if err != nil {
		return command, err
	}
	command.Partial = command.Partial || len(c.Argv) == 0 // the image's own command runs
	command.MergeMounted(c.Files)
	command.Defaults = append(command.Defaults, c.Defaults...)
	isPlace := strings.TrimSuffix(command.Model, "/") == deployment.ModelMount
	if c.Model != "" && (isPlace || launch.Unresolved(command.Model)) {
		command.Model = secret.Redact(c.Model)
	}
	return command, nil
}

func (m member) isServer() bool {
	return m.command.Engine != "" && m.role != deployment.Frontend
}

func (m member) serves(model string) bool {
	return model != "" && (m.command.Model == model || m.command.hasServedName(model))
}

// follows reports whether the container is a further node of a server whose port is elsewhere.
func (m member) follows() bool {
	flags := m.command.Flags
	return flags["headless"] == "true" || ParallelSize(flags["node-rank"]) != nil && !balancesExternally(flags)
}

// serversAmong narrows the members down by each test that some of them pass.
func serversAmong(members []member, model string) []member {
	if len(members) == 1 {
		return members // even a script that perfdb does not know
	}
	servers := slices.DeleteFunc(slices.Clone(members), func(m member) bool { return m.command.Engine == "" })
	if len(servers) == 0 { // a script, in the only container that has GPUs
		servers = slices.DeleteFunc(slices.Clone(members), func(m member) bool { return m.GPUs == 0 || m.command.Text == "" })
	}
	for _, passes := range []func(member) bool{
		member.isServer,
		func(m member) bool { return m.serves(model) },
		func(m member) bool { return !m.Idle },
		func(m member) bool { return m.command.Text != "" }, // a sidecar may share the server's image
		func(m member) bool { return !m.follows() },
	} {
		kept := slices.DeleteFunc(slices.Clone(servers), func(m member) bool { return !passes(m) })
		if len(kept) > 0 {
			servers = kept
		}
	}
	return servers
}

// poolsOf returns the servers by role, first those that make the tokens.
func poolsOf(members []member, model string) ([]pool, error) {
	groups := map[string][]member{}
	for _, m := range members {
		groups[m.Group] = append(groups[m.Group], m)
	}
	var pools []pool
	counted := map[string]bool{}
	for _, server := range serversAmong(members, model) {
		next := newPool(server, groups[server.Group])
		if next.spansPods && counted[server.Group] {
			continue
		}
		counted[server.Group] = true
		at := slices.IndexFunc(pools, func(p pool) bool { return p.role == next.role })
		switch {
		case at < 0:
			pools = append(pools, next)
		case pools[at].isReplicaOf(next):
			pools[at].replicas += next.replicas
			pools[at].isGuess = pools[at].isGuess || next.isGuess
			pools[at].autoscaled = pools[at].autoscaled || next.autoscaled
		default:
			return nil, differentServers(pools[at], next)
		}
	}
	if len(pools) == 0 {
		return nil, fmt.Errorf("none of its %d containers runs a server that perfdb knows; "+
			"give the command with --launch-cmd", len(members))
	}
	return orderPools(pools)
}

func newPool(server member, group []member) pool {
	p := pool{Command: server.command, name: server.Name, replicas: server.Replicas, autoscaled: server.Autoscaled}
	if server.role == deployment.Prefill || server.role == deployment.Encode {
		p.role = server.role
	}
	pods := map[string]int{}
	for _, m := range group {
		p.reserved += m.GPUs * m.Pods
		pods[m.Pod] = m.Pods
	}
	p.spansPods = len(pods) > 1 || server.Pods > 1
	if !p.spansPods {
		p.reserved = server.GPUs
	}
	// In a StatefulSet each node of a server is a replica, and only a variable tells them apart.
	if nodes := size(ParallelSize(server.command.Flags["nnodes"])); nodes > 1 && !p.spansPods {
		p.replicas = (p.replicas + nodes - 1) / nodes
		p.reserved *= nodes
		p.spansPods = true
	}
	p.isGuess = p.replicas == 0
	p.replicas = max(p.replicas, 1)
	return p
}

func orderPools(pools []pool) ([]pool, error) {
	slices.SortFunc(pools, func(a, b pool) int { return cmp.Compare(a.role, b.role) })
	for _, other := range pools[1:] {
		if literal(other.Model) != "" && literal(pools[0].Model) != "" && !Agree("model", other.Model, pools[0].Model) {
			return nil, differentServers(pools[0], other)
		}
	}
	if len(pools) > 1 && pools[0].role == "" {
		pools[0].role = deployment.Decode
	}
	return pools, nil
}

func differentServers(a, b pool) error {
	advice := "describe only the one that is measured"
	if a.Model != b.Model && literal(a.Model) != "" {
		advice = fmt.Sprintf("choose one by its model, as with --model %s", a.Model)
	}
	return fmt.Errorf("it describes different servers, %q and %q; %s", a.name, b.name, advice)
}

// frontendOf returns the command of what routes requests to the workers, or nil.
func frontendOf(members []member, main pool) *Command {
	for _, m := range members {
		isKnown := m.command.Engine != "" && m.command.Text != main.Text
		if m.role == deployment.Frontend && isKnown && !m.Idle {
			return &m.command
		}
	}
	return nil
}
