package setup

import (
	"slices"
	"strconv"
	"strings"

	"perfdb/internal/setup/launch"
	"perfdb/internal/text/lazy"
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
	checkpoint := command.explicit().Model
	if checkpoint != "" && own.Model != checkpoint && command.hasServedName(own.Model) {
		own.ServedModel, own.Model = own.Model, "" // a client knows a model only by its served name
	}
	warnings = append(warnings, conflicts(own, Merge(stated.columns(), command.explicit()))...)
	if own.LaunchCmd != "" {
		// A command that cannot be read is still worth keeping as text.
		parsed, _ := launch.Parse(own.LaunchCmd)
		if command != nil && command.Text != parsed.Text {
			warnings = append(warnings, "the result has a launch command of its own, which is kept; "+
				"`perfdb tag REF launch_cmd=…` replaces it")
		}
		own.LaunchCmd = launch.Trim(own.LaunchCmd)
		command = &Command{Command: parsed, Origin: originLaunch}
	}
	merged := Merge(own, stated.columns(), command.explicit(), command.implied())
	count := countGPUs(forget(merged, isGPUCount), command, reach{})
	if merged.GPUCount == nil {
		warnings = append(warnings, count.notes...)
	} else if stated.GPUs == 0 && count.origin == originFleet {
		warnings = append(warnings, conflicts(own, count.column())...)
	}
	*setup = identify(Merge(merged, count.column()))
	return warnings
}

// rederive recomputes what follows from a column that was just corrected.
func rederive(setup *schema.Setup) {
	*setup = derive(forget(*setup, isDerived))
}

func isDerived(_, origin string) bool { return origin == originSizes || origin == originModelName }

// setLaunch replaces a setup's launch command, with the flags and the columns
// that came from the old one. Columns that the user typed stay. Empty text
// removes the command. After an error the setup is as it was.
func setLaunch(setup *schema.Setup, text string) error {
	var command *Command
	if strings.TrimSpace(text) != "" {
		parsed, err := launch.Parse(text)
		if err != nil {
			return err
		}
		command = &Command{Command: parsed, Origin: originLaunch}
	}
	fromLaunch := []string{originLaunch, originDefault, originImageTag, originSizes, originRanks, originModelName}
	rest := forget(*setup, func(column, origin string) bool {
		return column == "launch_cmd" || column == "flags" ||
			column != "model" && column != "engine" && slices.Contains(fromLaunch, origin)
	})
	typed := forget(rest, func(column, origin string) bool { return origin != OriginUser && column != "engine" })
	if command != nil {
		command.Env = overlay(rest.Env, command.Env)
	}
	*setup = derive(Merge(typed, command.explicit(), rest, command.implied()))
	return nil
}

// derive adds the columns that follow from the others.
func derive(setup schema.Setup) schema.Setup {
	return identify(Merge(setup, From(originSizes, schema.Setup{GPUCount: GPUsInUse(setup)})))
}

// identify is derive for a setup whose GPUs are counted already.
func identify(setup schema.Setup) schema.Setup {
	setup = Merge(setup, From(originServedName, schema.Setup{Model: setup.ServedModel}))
	setup = Merge(setup, From(originModelName, schema.Setup{Quantization: precisionOfName(setup.Model)}))
	// An exported row comes with its id, and keeps what it says of its own reading.
	if setup.ConfigID == "" && (setup.LaunchCmd != "" || isReported(&setup)) {
		setup.Origins["config_id"] = schema.OriginSecondRules
	}
	setup.Identify()
	return setup
}

// OnCPU reports whether a server's flags or variables keep it off the GPUs.
func OnCPU(flags, env map[string]string) bool {
	return flags["device"] == "cpu" || flags["n-gpu-layers"] == "0" || env["VLLM_TARGET_DEVICE"] == "cpu" ||
		env["VLLM_CPU_KVCACHE_SPACE"] != "" || env["VLLM_CPU_OMP_THREADS_BIND"] != ""
}

// ParallelSize reads a parallel size; 16 bits keep a product of them from overflowing.
func ParallelSize(text string) *int {
	n, err := strconv.ParseInt(text, 10, 16)
	if err != nil {
		return nil
	}
	return positive(n)
}

func submatch(pattern *lazy.Regexp, text string) string {
	if match := pattern.FindStringSubmatch(text); match != nil {
		return match[1]
	}
	return ""
}
