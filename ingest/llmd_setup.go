package ingest

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"perfdb/internal/setup/launch"
	"perfdb/schema"
)

// An llmdServer is one engine of a deployment, which may have several.
type llmdServer struct {
	accelerator, args *node
	replicas          int
}

func llmdHosts(scenario *node) schema.Setup {
	var servers []llmdServer
	for _, accelerator := range scenario.get("host.accelerator").all() {
		servers = append(servers, llmdServer{accelerator, scenario.get("platform.engine." + strconv.Itoa(len(servers)) + ".args"), 1})
	}
	setup := llmdSetup(servers)
	setup.Model, setup.Quantization = scenario.text("model.name"), strings.ToLower(scenario.text("model.quantization"))
	setEngine(&setup, scenario.text("platform.engine.0.name"), scenario.text("platform.engine.0.version"))
	return setup
}

func llmdStack(stack *node) schema.Setup {
	var servers []llmdServer
	first := stack.get("none")
	for _, part := range stack.all() {
		if engine := part.get("standardized"); engine.text("kind") == "inference_engine" {
			if servers == nil {
				first = engine
			}
			servers = append(servers, llmdServer{engine.get("accelerator"), part.get("native.args"), valueOr(engine.count("replicas"), 1)})
		}
	}
	setup := llmdSetup(servers)
	setup.Model = first.text("model.name")
	setEngine(&setup, first.text("tool"), first.text("tool_version"))
	return setup
}

// setEngine files a name or a version that is really an image as one.
func setEngine(setup *schema.Setup, name, version string) {
	for column, value := range map[*string]string{&setup.Engine: strings.ToLower(name), &setup.EngineVersion: version} {
		if !strings.Contains(value, "/") && !isBlank(value) {
			*column = value
		}
	}
	for _, value := range []string{name, version} {
		if strings.Contains(value, "/") {
			setup.Image = value
		}
	}
}

// llmdSetup counts the GPUs of every server, and keeps the sizes and flags if the servers agree.
func llmdSetup(servers []llmdServer) (setup schema.Setup) {
	if len(servers) == 0 {
		return setup
	}
	first, gpus, replicas := servers[0], 0, 0
	var models []string
	for _, server := range servers {
		gpus += server.replicas * valueOr(server.accelerator.count("count"), 0)
		replicas += server.replicas
		models = append(models, server.accelerator.text("model"))
	}
	slices.Sort(models)
	setup.GPU, setup.GPUCount = strings.Join(slices.DeleteFunc(slices.Compact(models), isBlank), " + "), &gpus
	if !slices.ContainsFunc(servers, func(s llmdServer) bool {
		return s.accelerator.Raw != first.accelerator.Raw || s.args.Raw != first.args.Raw
	}) {
		sizes := first.accelerator.get("parallelism")
		setup.TP, setup.DP, setup.PP = sizes.count("tp"), sizes.count("dp"), sizes.count("pp")
		setup.GPUMemoryGB, setup.Flags = first.accelerator.number("memory"), llmdFlags(first.args)
	}
	if replicas > 1 {
		setup.Flags = with(setup.Flags, "servers", strconv.Itoa(replicas))
	}
	return setup
}

func llmdFlags(args *node) map[string]string {
	argv := []string{"vllm", "serve"}
	values := args.Map()
	for _, name := range slices.Sorted(maps.Keys(values)) {
		if flag := "--" + strings.TrimLeft(name, "-"); values[name].Type == gjson.Null || values[name].String() == "" {
			argv = append(argv, flag)
		} else {
			argv = append(argv, flag+"="+values[name].String())
		}
	}
	command, _ := launch.ParseArgs(argv, nil) // arguments that cannot be read stay unknown
	return command.Flags
}
