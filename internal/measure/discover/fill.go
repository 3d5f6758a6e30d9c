package discover

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"perfdb/internal/setup/launch"
	"perfdb/internal/text/secret"
	"perfdb/schema"
)

// Fill completes a setup without I/O. What setup holds is kept, with a warning
// where stated differs. Its gaps are filled from stated, then from the launch
// command (setup's own, if it has one), then from the model's name. Columns
// that follow from others, such as gpu_count, and the ids are recomputed.
func Fill(setup *schema.Setup, stated Stated) (warnings []string) {
	command, err := stated.launch()
	if err != nil {
		warnings = append(warnings, err.Error())
	}
	own := forget(*setup, isDerived)
	if checkpoint := command.explicit().Model; checkpoint != "" && own.Model != checkpoint && command.hasServedName(own.Model) {
		own.ServedModel, own.Model = own.Model, "" // a client knows a model only by its served name
	}
	warnings = append(warnings, conflicts(own, merge(stated.columns(), command.explicit()))...)
	if own.LaunchCmd != "" {
		// A command that cannot be read is still worth keeping as text.
		parsed, _ := launch.Parse(own.LaunchCmd)
		if command != nil && command.Text != parsed.Text {
			warnings = append(warnings, "the result has a launch command of its own, which is kept; `perfdb tag REF launch_cmd=…` replaces it")
		}
		own.LaunchCmd = secret.Redact(own.LaunchCmd)
		command = &launched{Command: parsed, origin: OriginLaunch}
	}
	*setup = derive(merge(own, stated.columns(), command.explicit(), command.implied()))
	return warnings
}

// Rederive recomputes what follows from a column that was just corrected.
func Rederive(setup *schema.Setup) {
	*setup = derive(forget(*setup, isDerived))
}

func isDerived(_, origin string) bool { return origin == originSizes || origin == originModelName }

// SetLaunch replaces a setup's launch command, with the flags and the columns
// that came from the old one. Columns that the user typed stay. Empty text
// removes the command. After an error the setup is as it was.
func SetLaunch(setup *schema.Setup, text string) error {
	var command *launched
	if strings.TrimSpace(text) != "" {
		parsed, err := launch.Parse(text)
		if err != nil {
			return err
		}
		command = &launched{Command: parsed, origin: OriginLaunch}
	}
	fromLaunch := []string{OriginLaunch, originDefault, originImageTag, originSizes, originModelName}
	rest := forget(*setup, func(column, origin string) bool {
		return column == "launch_cmd" || column == "flags" ||
			column != "model" && column != "engine" && slices.Contains(fromLaunch, origin)
	})
	typed := forget(rest, func(column, origin string) bool { return origin != OriginUser && column != "engine" })
	if command != nil {
		command.Env = overlay(rest.Env, command.Env)
	}
	*setup = derive(merge(typed, command.explicit(), rest, command.implied()))
	return nil
}

// explicit returns the columns that the command spells out.
func (l *launched) explicit() schema.Setup {
	if l == nil {
		return schema.Setup{}
	}
	env := maps.Clone(l.Env)
	maps.DeleteFunc(env, func(name, _ string) bool { return !schema.VariableAffectsSpeed(name) })
	servedName, _, _ := strings.Cut(l.Flags["served-model-name"], " ")
	return merge(from(cmp.Or(l.imageOrigin, l.origin), schema.Setup{Image: literal(l.Image)}), from(l.origin, schema.Setup{
		Engine: l.Engine, LaunchCmd: l.Text, Flags: l.Flags, Env: env,
		Model: literal(l.Model), ModelRevision: literal(l.Flags["revision"]), ServedModel: literal(servedName),
		KVCacheDtype: literal(l.Flags["kv-cache-dtype"]),
		TP:           size(l.Flags["tensor-parallel-size"]),
		DP:           size(l.Flags["data-parallel-size"]),
		PP:           size(l.Flags["pipeline-parallel-size"]),
	}))
}

var (
	releaseTag = regexp.MustCompile(`(?:vllm-openai|sglang):v(\d+\.\d+\.\d+(?:rc\d+|\.post\d+)?)(?:$|[-@])`)
	commitTag  = regexp.MustCompile(`vllm[^:]*:(?:[\w.]+-)*([0-9a-f]{40})(?:$|[-@])`)
)

// implied returns what the command suggests, and any better source overrules.
func (l *launched) implied() schema.Setup {
	if l == nil {
		return schema.Setup{}
	}
	return merge(
		from(l.origin, schema.Setup{Quantization: precisionOfMethod(l.Flags["quantization"])}),
		from(originSetupFrom, schema.Setup{GPU: l.gpu}),
		from(originImageTag, schema.Setup{EngineVersion: submatch(releaseTag, l.Image), EngineCommit: submatch(commitTag, l.Image)}),
		from(originDefault, schema.Setup{
			TP: l.defaultSize("tensor-parallel-size"), DP: l.defaultSize("data-parallel-size"), PP: l.defaultSize("pipeline-parallel-size"),
		}))
}

// whole reports whether the command shows every flag of its server.
func (l *launched) whole() bool {
	_, unreadFile := l.Flags["config"]
	return l.Engine != "" && !l.Partial && !unreadFile
}

// defaultSize is 1 where the command is whole and does not set the flag.
func (l *launched) defaultSize(flag string) *int {
	_, set := l.Flags[flag]
	if set || !l.whole() || !slices.Contains([]string{launch.VLLM, launch.SGLang, launch.TRTLLM}, l.Engine) {
		return nil
	}
	return new(1)
}

// derive adds the columns that follow from the others.
func derive(setup schema.Setup) schema.Setup {
	setup = merge(setup, from(originServedName, schema.Setup{Model: setup.ServedModel}))
	setup = merge(setup,
		from(originModelName, schema.Setup{Quantization: precisionOfName(setup.Model)}),
		from(originSizes, schema.Setup{GPUCount: gpusInUse(setup)}))
	setup.Identify()
	return setup
}

// gpusInUse multiplies the parallel sizes. A lone worker that was only observed
// may as well run on a CPU, so it counts once its GPU is known.
func gpusInUse(setup schema.Setup) *int {
	if setup.TP == nil || setup.DP == nil || setup.PP == nil || onCPU(setup.Flags, setup.Env) {
		return nil
	}
	count := *setup.TP * *setup.PP
	if setup.Flags["enable-dp-attention"] != "true" { // there SGLang's dp divides tp
		count *= *setup.DP
	}
	if pcp := size(setup.Flags["prefill-context-parallel-size"]); pcp != nil {
		count *= *pcp
	}
	origin := setup.Origins["launch_cmd"]
	described := setup.LaunchCmd != "" && origin != originProcess && origin != originOnlyProcess
	if count == 1 && setup.GPU == "" && !described {
		return nil
	}
	return positive(int64(count))
}

func onCPU(flags, env map[string]string) bool {
	return flags["device"] == "cpu" || flags["n-gpu-layers"] == "0" || env["VLLM_TARGET_DEVICE"] == "cpu" ||
		env["VLLM_CPU_KVCACHE_SPACE"] != "" || env["VLLM_CPU_OMP_THREADS_BIND"] != ""
}

// Missing returns one line that names the tags that a comparison will lack and
// the flags that give them, or "".
func Missing(setup schema.Setup) string {
	var tags, flags []string
	for _, tag := range []struct {
		missing    bool
		name, flag string
	}{
		{setup.LaunchCmd == "" && len(setup.Flags) == 0, "launch flags", "--launch-cmd (or --setup-from)"},
		{setup.GPU == "" && !onCPU(setup.Flags, setup.Env), "GPU", "--gpu"},
		{setup.GPUCount == nil && !onCPU(setup.Flags, setup.Env), "GPU count", "--gpus"},
		{setup.Quantization == "", "quantization", "--quantization"},
		{setup.EngineVersion == "" && setup.EngineCommit == "", "engine commit", "--engine-commit"},
	} {
		if tag.missing {
			tags, flags = append(tags, tag.name), append(flags, tag.flag)
		}
	}
	if len(tags) == 0 || setup.Engine == launch.Sim {
		return ""
	}
	return fmt.Sprintf("not found: %s; give %s, or use `perfdb tag` later", strings.Join(tags, ", "), strings.Join(flags, ", "))
}

// literal drops a value that is only a variable or a placeholder.
func literal(value string) string {
	if strings.HasPrefix(value, "$") && !strings.Contains(value, "/") || strings.HasSuffix(value, ">") || strings.HasSuffix(value, "}") {
		return ""
	}
	return value
}

// size reads a parallel size; 16 bits keep a product of them from overflowing.
func size(text string) *int {
	n, err := strconv.ParseInt(text, 10, 16)
	if err != nil {
		return nil
	}
	return positive(n)
}

func submatch(pattern *regexp.Regexp, text string) string {
	if match := pattern.FindStringSubmatch(text); match != nil {
		return match[1]
	}
	return ""
}
