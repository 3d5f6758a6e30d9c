package tool

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"perfdb/ingest/internal/jsondoc"
	"perfdb/ingest/internal/record"
	"perfdb/internal/setup/launch"
	"perfdb/internal/text/spelling"
	"perfdb/schema"
)

// An llmdServer is one engine of a deployment, which may have several.
type llmdServer struct {
	accelerator, args *jsondoc.Value
	replicas          int
}

func llmdHosts(scenario *jsondoc.Value) schema.Setup {
	var servers []llmdServer
	for _, accelerator := range scenario.Get("host.accelerator").All() {
		servers = append(servers, llmdServer{
			accelerator, scenario.Get("platform.engine." + strconv.Itoa(len(servers)) + ".args"), 1,
		})
	}
	setup := llmdSetup(servers)
	setup.Model, setup.Quantization = scenario.Text("model.name"), strings.ToLower(scenario.Text("model.quantization"))
	setEngine(&setup, scenario.Text("platform.engine.0.name"), scenario.Text("platform.engine.0.version"))
	return setup
}

func llmdStack(stack *jsondoc.Value) schema.Setup {
	var servers []llmdServer
	first := stack.Get("none")
	for _, part := range stack.All() {
		if engine := part.Get("standardized"); engine.Text("kind") == "inference_engine" {
			if servers == nil {
				first = engine
			}
			servers = append(servers, llmdServer{
				engine.Get("accelerator"), part.Get("native.args"), record.ValueOr(engine.Count("replicas"), 1),
			})
		}
	}
	setup := llmdSetup(servers)
	setup.Model = first.Text("model.name")
	setEngine(&setup, first.Text("tool"), first.Text("tool_version"))
	return setup
}

// setEngine files a name or a version that is really an image as one.
func setEngine(setup *schema.Setup, name, version string) {
	for column, value := range map[*string]string{&setup.Engine: strings.ToLower(name), &setup.EngineVersion: version} {
		if !strings.Contains(value, "/") && !spelling.IsBlank(value) {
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
	first := servers[0]
	var gpus, replicas int
	var models []string
	for _, server := range servers {
		gpus += server.replicas * record.ValueOr(server.accelerator.Count("count"), 0)
		replicas += server.replicas
		models = append(models, server.accelerator.Text("model"))
	}
	slices.Sort(models)
	setup.GPU, setup.GPUCount = strings.Join(slices.DeleteFunc(slices.Compact(models), spelling.IsBlank), " + "), &gpus
	if !slices.ContainsFunc(servers, func(s llmdServer) bool {
		return s.accelerator.Raw != first.accelerator.Raw || s.args.Raw != first.args.Raw
	}) {
		sizes := first.accelerator.Get("parallelism")
		setup.TP = sizes.Count("tp")
		setup.DP = sizes.Count("dp")
		setup.PP = sizes.Count("pp")
		setup.GPUMemoryGB, setup.Flags = first.accelerator.Number("memory"), llmdFlags(first.args)
	}
	if replicas > 1 {
		setup.Flags = record.With(setup.Flags, "servers", strconv.Itoa(replicas))
	}
	return setup
}

func llmdFlags(args *jsondoc.Value) map[string]string {
	var argv []string
	values := args.Map()
	for _, name := range slices.Sorted(maps.Keys(values)) {
		if flag := "--" + strings.TrimLeft(name, "-"); values[name].Type == gjson.Null || values[name].String() == "" {
			argv = append(argv, flag)
		} else {
			argv = append(argv, flag+"="+values[name].String())
		}
	}
	return launch.ImportedArgs(argv)
}
