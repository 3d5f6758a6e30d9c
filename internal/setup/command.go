package setup

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"perfdb/internal/setup/launch"
	"perfdb/internal/text/lazy"
	"perfdb/schema"
)

// A Command is a server's command, with what its source knows beside it.
type Command struct {
	launch.Command
	Origin      string
	imageOrigin string // where it is not Origin
	gpu         string // the accelerator that a pod asks for
	started     string // when a container started
	fleet       fleet  // the other servers of its deployment
}

// inherit completes c from another account of the same launch, which may be nil.
func (c *Command) inherit(other *Command) {
	if other == nil {
		return
	}
	c.Env = overlay(other.Env, c.Env)
	c.gpu = cmp.Or(c.gpu, other.gpu)
	c.started = other.started
	if other.Origin == originSetupFrom {
		c.fleet = other.fleet
	}
	c.resolveFrom(other)
	if c.Image == "" {
		c.Image, c.imageOrigin = other.Image, other.Origin
	}
	if c.Engine == "" { // a wrapper script shows only some of the server's flags
		c.Engine, c.Flags = other.Engine, overlay(other.Flags, c.Flags)
	}
}

// explicit returns the columns that the command spells out.
func (c *Command) explicit() schema.Setup {
	if c == nil {
		return schema.Setup{}
	}
	flags, env := c.known(c.Flags), c.known(c.Env)
	maps.Copy(flags, c.fleet.flags)
	env = (&schema.Setup{Env: env}).SpeedEnv()
	servedName, _, _ := strings.Cut(c.Flags["served-model-name"], " ")
	image := From(cmp.Or(c.imageOrigin, c.Origin), schema.Setup{Image: literal(c.Image)})
	return Merge(image, From(c.Origin, schema.Setup{
		Engine:        c.Engine,
		LaunchCmd:     launch.Trim(c.Text),
		Flags:         flags,
		Env:           env,
		Model:         literal(c.Model),
		ModelRevision: literal(c.Flags["revision"]),
		ServedModel:   literal(servedName),
		KVCacheDtype:  literal(c.Flags["kv-cache-dtype"]),
		TP:            ParallelSize(c.Flags["tensor-parallel-size"]),
		DP:            ParallelSize(c.Flags["data-parallel-size"]),
		PP:            ParallelSize(c.Flags["pipeline-parallel-size"]),
	}))
}

var (
	releaseTag = lazy.MustCompile(`(?:(?:vllm-openai(?:-[a-z]+)?|sglang):v|tensorrt-llm/release:)` +
		`(\d+\.\d+\.\d+(?:rc\d+)?(?:\.post\d+)?)(?:$|[-@])`)
	commitTag = lazy.MustCompile(`vllm[^:]*:(?:[\w.]+-)*([0-9a-f]{40})(?:$|[-@])`)
)

// implied returns what the command suggests, and any better source overrules.
func (c *Command) implied() schema.Setup {
	if c == nil {
		return schema.Setup{}
	}
	return Merge(
		From(c.Origin, schema.Setup{Quantization: PrecisionOfMethod(c.Flags["quantization"])}),
		From(originSetupFrom, schema.Setup{GPU: c.gpu}),
		From(originImageTag, schema.Setup{
			EngineVersion: submatch(releaseTag, c.Image),
			EngineCommit:  submatch(commitTag, c.Image),
		}),
		From(originDefault, schema.Setup{
			TP: c.defaultSize("tensor-parallel-size"),
			DP: c.defaultSize("data-parallel-size"),
			PP: c.defaultSize("pipeline-parallel-size"),
		}))
}

// whole reports whether the command shows every flag of its server.
func (c *Command) whole() bool {
	return c.Engine != "" && !c.Partial && c.ConfigFile() == ""
}

// defaultSize is 1 where the command is whole and does not set the flag.
func (c *Command) defaultSize(flag string) *int {
	_, set := c.Flags[flag]
	if set || !c.whole() || c.sizesAreElsewhere() || !slices.Contains([]string{launch.VLLM, launch.SGLang, launch.TRTLLM}, c.Engine) {
		return nil
	}
	return new(1)
}

// sizesAreElsewhere reports whether the command only lists workers that were started on their own.
func (c *Command) sizesAreElsewhere() bool {
	return c.IsDisaggregated() && c.Flags["tensor-parallel-size"] == ""
}

// Serves reports whether the command can be the one behind an endpoint. A
// tunnel of another user's looks just like Docker's proxy.
func (c *Command) Serves(server schema.Setup, adapter string) bool {
	namesModels := c.Engine == launch.VLLM && c.Flags["served-model-name"] != ""
	if namesModels && adapter == "" && !c.hasServedName(server.ServedModel) {
		return false
	}
	return c.Model == "" || server.Model == "" || Agree("model", c.Model, server.Model) || c.hasServedName(server.Model)
}

func (c *Command) hasServedName(name string) bool {
	return slices.Contains(strings.Fields(c.Flags["served-model-name"]), name)
}
