package deployment

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"perfdb/internal/setup/launch"
	"perfdb/internal/text/compact"
	"perfdb/internal/text/input"
)

// A declaredModel is a model that a file names for an operator or a chart to
// serve with vLLM, so that the command is not in the file.
type declaredModel struct {
	uri, servedName string
	parallelism     input.Node
}

func modelURI(node input.Node) input.Node {
	return first(at(node, "model", "uri"), at(node, "modelArtifacts", "uri"), node.Get("storageUri"))
}

// declaresModel reports whether a map asks for a server even if it has no container.
func declaresModel(node input.Node) bool {
	return at(node, "model", "uri").IsSet() || node.Key == Prefill && node.Get("replicas").IsSet()
}

func (m declaredModel) inside(node input.Node) declaredModel {
	if uri := modelURI(node); uri.IsSet() {
		m.uri = uri.Text
		m.servedName = first(at(node, "model", "name"), at(node, "modelArtifacts", "name")).Text
	}
	if sizes := first(node.Get("parallelism"), node.Get("workerSpec")); sizes.Kind == input.Mapping {
		m.parallelism = sizes
	}
	return m
}

// name is the checkpoint. Of one on a volume or in a bucket, the served name says more than the place.
func (m declaredModel) name() string {
	if repository, onHub := strings.CutPrefix(m.uri, "hf://"); onHub {
		repository, _, _ = strings.Cut(repository, ":")
		return repository
	}
	return cmp.Or(m.servedName, m.uri)
}

// pods is how many of them KServe gives one replica.
func (m declaredModel) pods() int {
	ranks := count(m.parallelism.Get("data")) / max(count(m.parallelism.Get("dataLocal")), 1)
	return max(ranks, count(m.parallelism.Get("pipeline")), 1)
}

// startsIn reports whether the operator supplies a container's command.
func (m declaredModel) startsIn(container input.Node) bool {
	if container.Get("command").IsSet() {
		return false
	}
	if format := at(container, "modelFormat", "name"); format.IsSet() {
		return slices.Contains([]string{"huggingface", "vllm"}, strings.ToLower(format.Text))
	}
	isMain := container.Get("name").Text == "main" || container.Get("modelCommand").Text == "vllmServe"
	return m.uri != "" && (isMain || !container.IsSet())
}

var parallelismFlags = map[string]string{
	"tensor": "--tensor-parallel-size", "tensorParallelSize": "--tensor-parallel-size",
	"pipeline": "--pipeline-parallel-size", "pipelineParallelSize": "--pipeline-parallel-size",
	"data": "--data-parallel-size", "dataLocal": "--data-parallel-size-local", "expert": "--enable-expert-parallel",
}

// What KServe's own runtime calls two of vLLM's flags.
var runtimeFlags = strings.NewReplacer("--model_id", "--model", "--model_name", "--served-model-name")

// command is what the operator runs, less the flags that only wire it up.
func (m declaredModel) command(args []string, env map[string]string) []string {
	argv := []string{"vllm", "serve"}
	if name := m.name(); name != "" {
		argv = append(argv, name)
	}
	if m.servedName != "" {
		argv = append(argv, "--served-model-name="+m.servedName)
	}
	if revision, pinned := strings.CutPrefix(m.uri, "hf://"+m.name()+":"); pinned {
		argv = append(argv, "--revision="+revision)
	}
	for _, size := range m.parallelism.Items {
		if flag := parallelismFlags[size.Key]; flag != "" && size.Text != "false" {
			argv = append(argv, flag+"="+size.Text)
		}
	}
	argv = append(argv, launch.Split(env["VLLM_ADDITIONAL_ARGS"])...)
	delete(env, "VLLM_ADDITIONAL_ARGS") // they are flags now
	for _, arg := range args {
		argv = append(argv, runtimeFlags.Replace(arg))
	}
	return argv
}

// The keys of a modelSpec and of its vllmConfig that the chart turns into flags of the same name.
var chartFlags = strings.Fields(`enableChunkedPrefill enablePrefixCaching maxModelLen dtype tensorParallelSize
	maxNumSeqs gpuMemoryUtilization maxLoras runner convert toolCallParser`)

// addModelSpec reads one model in the Helm values of the vLLM production stack.
func (f *finder) addModelSpec(spec input.Node, s scope) {
	config := spec.Get("vllmConfig")
	c := Container{
		Image: strings.Trim(spec.Get("repository").Text+":"+spec.Get("tag").Text, ":"),
		Argv:  []string{"vllm", "serve", spec.Get("modelURL").Text},
		Env:   f.variables(spec, s),
		GPUs:  count(spec.Get("requestGPU")),
	}
	known := chartFlags
	if ray := spec.Get("raySpec"); ray.IsSet() && ray.Get("enabled").Text != "false" {
		// The replicas are then Ray's workers, which make one server with its head.
		known = append(slices.Clone(known), "pipelineParallelSize")
		c.GPUs = c.GPUs*s.replicas + count(at(ray, "headNode", "requestGPU"))
		s.replicas = 1
	}
	for _, setting := range slices.Concat(config.Items, spec.Items) {
		if slices.Contains(known, setting.Key) && setting.IsSet() {
			c.Argv = append(c.Argv, "--"+kebab(setting.Key)+"="+setting.Text)
		}
	}
	c.Argv = append(c.Argv, otherChartFlags(spec)...)
	for _, arg := range texts(config.Get("extraArgs")) {
		c.Argv = append(c.Argv, f.expand(arg, c.Env))
	}
	if config.Get("v0").Text == "1" {
		c.Env["VLLM_USE_V1"] = "0"
	}
	f.add(c, s)
}

func otherChartFlags(spec input.Node) []string {
	var flags []string
	if spec.Get("enableLoRA").Text == "true" {
		flags = append(flags, "--enable-lora")
	}
	if spec.Get("enableTool").Text == "true" {
		flags = append(flags, "--enable-auto-tool-choice")
	}
	if revision := spec.Get("modelRevision"); revision.IsSet() {
		flags = append(flags, "--revision="+revision.Text)
	}
	if cache := spec.Get("lmcacheConfig"); cache.Get("enabled").Text == "true" {
		role := cmp.Or(cache.Get("kvRole").Text, "kv_both")
		transfer := map[string]string{"kv_connector": "LMCacheConnectorV1", "kv_role": role}
		flags = append(flags, "--kv-transfer-config="+compact.Text(transfer))
	}
	return flags
}

func kebab(camel string) string {
	var name strings.Builder
	for _, letter := range camel {
		if unicode.IsUpper(letter) {
			name.WriteByte('-')
		}
		name.WriteRune(unicode.ToLower(letter))
	}
	return name.String()
}
